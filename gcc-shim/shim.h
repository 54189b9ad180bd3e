/* The C interface between GCC and the Rust code. bindgen reads only this file.  Handles and cs_text values
   point into GCC's garbage-collected memory, and are valid until the callback that obtained them returns.  */

#ifndef CLONESCAN_SHIM_H
#define CLONESCAN_SHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cs_symbol cs_symbol;       /* cgraph_node */
typedef struct cs_body cs_body;           /* function */
typedef struct cs_block cs_block;         /* basic_block_def */
typedef struct cs_statement cs_statement; /* gimple */
typedef struct cs_tree cs_tree;           /* tree_node */

/* A borrowed string of LENGTH bytes.  DATA is null if the string is absent.  */
typedef struct {
  const char *data;
  size_t length;
} cs_text;

/* A location_t without its block, valid for the whole translation unit.  0 is UNKNOWN_LOCATION.  */
typedef uint64_t cs_location;

/* ---- plugin.cc: loading, passes, diagnostics, dumps ---- */

typedef struct {
  cs_text version, date, configuration;
} cs_release;

typedef enum {
  CS_EVENT_GIMPLE_PASS,
  CS_EVENT_FIRST_PASS,
  CS_EVENT_SOURCE_OPENED,
  CS_EVENT_IPA_START,
  CS_EVENT_IPA_PASS,
  CS_EVENT_FUNCTION_START,
  CS_EVENT_BEFORE_FINAL,
  CS_EVENT_AFTER_FINAL,
  CS_EVENT_UNIT_END,
  CS_EVENT_EXIT,
} cs_event;

typedef enum { CS_UNCHANGED, CS_CHANGED, CS_DISCARD } cs_outcome;

/* BODY is null for events that apply to the whole translation unit.  */
typedef cs_outcome (*cs_handler)(cs_event event, cs_body *body);

typedef enum { CS_NOTE, CS_WARNING, CS_ERROR } cs_severity;

typedef struct {
  cs_text source;
  bool writes_only_lto; /* This compiler run emits no machine code.  */
  bool writes_lto, reads_lto, is_partition;
  uint32_t dwarf; /* The DWARF version, or 0 without debug information.  */
  bool writes_call_graph, has_register_variables;
  bool uses_cfi_directives; /* Unwind and line tables come from .cfi and .loc.  */
} cs_unit_info;

/* These four functions are safe to call under any GCC, including one that the shim was not built for.  */
cs_release cs_get_build_release(void);
typedef int (*cs_entry)(const void *info, const void *version);
/* Returns the value of `exported_plugin` in the linked library, or null.  */
cs_entry cs_get_exported_entry(void);
cs_release cs_get_release(const void *version);
void cs_report_load_error(const char *message);

cs_text cs_get_plugin_name(const void *info);
bool cs_get_plugin_argument(const void *info, size_t index, cs_text *key, cs_text *value);
void cs_register_handler(const void *info, cs_handler handler);
void cs_set_plugin_info(const char *version, const char *help);
void cs_enable_function_events(void);
/* Enables CS_EVENT_SOURCE_OPENED, which only C-family front ends raise, and CS_EVENT_EXIT.  */
void cs_enable_preprocessor_events(void);
bool cs_has_gimple_pass(const char *name);
/* NAME and AFTER must outlive the compiler.  */
void cs_add_gimple_pass(const char *name, const char *after);
/* Adds a second GIMPLE pass, without a dump, that runs after inlining and before the per-function
   optimizations.  */
void cs_add_first_pass(void);
void cs_add_ipa_pass(const char *name, const char *after);
cs_unit_info cs_get_unit_info(void);
/* Adds PATH to the output of -M, -MD and the like.  Does nothing without such an option.  */
void cs_add_dependency(const char *path);
/* Adds a top-level asm statement, which LTO streams to the link.  */
void cs_add_toplevel_asm(const char *text);

void cs_emit_diagnostic(cs_severity severity, cs_location location, const char *message);
/* With SUPPRESS false, restores the state that the user's -w selected.  */
void cs_suppress_warnings(bool suppress);
cs_text cs_expand_location(cs_location location, uint32_t *line);
cs_text cs_remap_file(const char *file);
/* Returns a string that the caller must free, or null if NAME is not mangled.  */
char *cs_demangle(const char *name);

/* Returns the INDEXth -fdump- option that GCC rejected before it loaded plugins.  */
cs_text cs_get_rejected_dump_option(size_t index);
void cs_decrement_error_count(void);
void cs_enable_dump(const char *option);
/* Stops the pass manager from writing the GIMPLE pass's dump.  Returns false if that dump is disabled.  */
bool cs_claim_dump(bool *details);
bool cs_write_claimed_dump(cs_text text);
/* Writes TEXT to the current pass's dump, if it is enabled.  */
void cs_write_pass_dump(cs_text text);

/* ---- options.cc: the command line, and each function's own options ---- */

typedef struct {
  cs_text text; /* In its canonical spelling, with any joined argument.  */
  cs_text argument;
  bool is_warning, is_parameter, is_for_front_end;
} cs_decoded_option;

typedef struct {
  int64_t value;
  bool exists, is_explicit;
} cs_option_state;

/* Stores the INDEXth decoded option in OPTION.  Returns false if INDEX is out of range.  The text of an input
   file is null.  */
bool cs_get_decoded_option(size_t index, cs_decoded_option *option);
/* Replaces the spelling that DW_AT_producer, -frecord-gcc-switches and LTO objects record.  */
void cs_set_recorded_option(size_t index, const char *text);
/* Returns the state of option NAME (without dash or argument) for the current function, or for the command
   line if there is none.  */
cs_option_state cs_get_option_state(const char *name);
/* Makes BODY's options and target the current ones, until the matching cs_pop_function.  */
void cs_push_function(cs_body *body);
void cs_pop_function(void);
/* Adds COUNT OPTIONS to BODY's optimization options.  Unless OVERRIDE is true, skips those that the user set
   explicitly.  Returns false if this GCC does not know one of them.  */
bool cs_add_options(cs_body *body, const char *const *options, size_t count, bool override);

/* ---- symbols.cc: the call graph ---- */

typedef struct {
  cs_text name, source_name, comdat_group, section;
  cs_text visibility; /* As the assembler spells it, and null for the default.  */
  cs_location location;
  bool is_defined, is_alias, is_public, is_shared, is_artificial, is_preserved;
  bool is_ifunc, has_aliases, has_source, is_builtin, is_merged, is_noreturn;
} cs_symbol_info;

/* Iterates over the functions.  Pass null for the first; returns null after the last.  */
cs_symbol *cs_get_next_symbol(cs_symbol *previous);
cs_symbol *cs_get_body_symbol(cs_body *body);
cs_symbol_info cs_get_symbol_info(cs_symbol *symbol);
cs_text cs_get_symbol_unit(cs_symbol *symbol);
cs_symbol *cs_get_alias_target(cs_symbol *symbol);
cs_symbol *cs_get_first_version(cs_symbol *symbol);
cs_symbol *cs_get_next_version(cs_symbol *symbol);
/* INDEX counts the attributes of SYMBOL's declaration, then those of its type.  */
cs_text cs_get_attribute_name(cs_symbol *symbol, size_t index);
bool cs_has_attribute(cs_symbol *symbol, const char *name);
cs_text cs_get_attribute_argument(cs_symbol *symbol, const char *name, size_t index);
/* INDEX 0 is the return type, and the parameter types follow.  Returns null if INDEX is out of range.  */
cs_tree *cs_get_signature_type(cs_symbol *symbol, size_t index);
/* Visits each caller of SYMBOL and each symbol that refers to it.  USER is null for a variable.  */
void cs_visit_users(cs_symbol *symbol, void (*visit)(void *context, cs_symbol *user), void *context);
/* Includes the calls of inlined callees.  CALLEE is null for an indirect call.  */
void cs_visit_callees(cs_symbol *symbol, void (*visit)(void *context, cs_symbol *callee), void *context);

/* ---- gimple.cc: blocks, statements and trees ---- */

#define CS_CODES(X)                                                                                \
  X(SSA_NAME) X(INTEGER_CST) X(VAR_DECL) X(PARM_DECL) X(RESULT_DECL) X(FUNCTION_DECL)              \
  X(FIELD_DECL) X(LABEL_DECL) X(ADDR_EXPR) X(PLUS_EXPR) X(MINUS_EXPR) X(MULT_EXPR)                 \
  X(TRUNC_DIV_EXPR) X(MAX_EXPR) X(BIT_AND_EXPR) X(BIT_IOR_EXPR) X(NOP_EXPR) X(NEGATE_EXPR)         \
  X(CONSTRUCTOR) X(BIT_FIELD_REF) X(VEC_PERM_EXPR) X(VIEW_CONVERT_EXPR) X(CONVERT_EXPR)            \
  X(POINTER_PLUS_EXPR) X(LSHIFT_EXPR) X(TRUNC_MOD_EXPR) X(RDIV_EXPR) X(COND_EXPR)                          \
  X(LT_EXPR) X(LE_EXPR) X(GT_EXPR) X(GE_EXPR) X(EQ_EXPR) X(NE_EXPR)

/* The tree codes that have an enumerator in Rust.  The others are identified by code_number.  */
#define CS_ENUMERATOR(code) CS_##code,
typedef enum { CS_CODES(CS_ENUMERATOR) CS_OTHER_CONSTANT, CS_OTHER_CODE } cs_code;

typedef enum {
  CS_PHI, CS_ASSIGN, CS_CALL, CS_COND, CS_SWITCH, CS_ASM, CS_RETURN, CS_OTHER_STATEMENT
} cs_statement_kind;

typedef enum { CS_INTEGER, CS_FLOAT, CS_POINTER, CS_RECORD, CS_OTHER_TYPE } cs_type_kind;

typedef struct {
  uint32_t optimization_level;
  bool reassociates_floats, optimizes_for_speed, has_simd_loops, can_be_copied;
} cs_body_info;

typedef struct {
  uint32_t index;
  uint32_t loop; /* The innermost loop's number, or 0.  */
  uint32_t outer_loop; /* The number of that loop's parent, or 0.  */
} cs_block_info;

typedef struct {
  cs_block *block;
  bool is_true, is_false, is_abnormal;
} cs_edge;

typedef struct {
  cs_statement_kind kind;
  cs_code code;
  uint32_t code_number, operand_count;
  cs_location location;
  cs_tree *result;
  cs_text name; /* An internal function's name, or an asm's template.  */
  bool is_commutative; /* In its first two operands.  */
  bool reads_memory, writes_memory;
  bool is_tail_call, must_be_tail_call;
} cs_statement_info;

typedef struct {
  cs_code code;
  uint32_t code_number, operand_count;
  /* An SSA version, an integer's low bits, a field's bit offset, a label's block,
     or a hash of any other constant.  */
  uint64_t number;
  cs_tree *type;
  cs_text name;
} cs_tree_info;

typedef struct {
  cs_type_kind kind;  /* Of the element, in a vector or complex type.  */
  uint32_t precision; /* Also of the element.  */
  uint64_t bits;      /* The size, or its lower bound if scalable.  */
  uint32_t alignment; /* In bits.  */
  cs_tree *array_element;
  bool is_unsigned, is_vector, is_mask, is_scalable, is_complex;
} cs_type_info;

cs_body_info cs_get_body_info(cs_body *body);
/* Uses profile feedback if available, and otherwise GCC's static estimate.  */
bool cs_may_be_hot(cs_body *body, cs_block *block);
/* Returns the execution count of BLOCK per call of BODY, from the same data as cs_may_be_hot.  */
double cs_get_block_frequency(cs_body *body, cs_block *block);
/* Iterates over BODY's blocks, except entry and exit.  Pass null for the first; returns null after the
   last.  */
cs_block *cs_get_next_block(cs_body *body, cs_block *previous);
cs_block *cs_get_entry_block(cs_body *body);
cs_block_info cs_get_block_info(cs_block *block);
cs_edge cs_get_successor(cs_block *block, size_t index);
cs_edge cs_get_predecessor(cs_block *block, size_t index);
/* Iterates over BLOCK's PHIs, then its statements.  Skips debug statements, labels, nops, branch predictions
   and virtual PHIs.  */
cs_statement *cs_get_next_statement(cs_block *block, cs_statement *previous);
cs_statement_info cs_get_statement_info(cs_statement *statement);
/* Operand 0 of a non-internal call is the callee.  A PHI's operands are in the order of its block's
   predecessors.  */
cs_tree *cs_get_statement_operand(cs_statement *statement, size_t index);
/* Returns the callee of a direct call, or null.  */
cs_symbol *cs_get_callee(cs_statement *statement);
void cs_print_statement(cs_statement *statement, void *stream);
cs_tree_info cs_get_tree_info(cs_tree *tree);
/* The name that tree.def gives to CODE_NUMBER, such as "plus_expr".  */
cs_text cs_get_code_name(uint32_t code_number);
/* Visits each element of a real, complex or vector floating-point constant, rounded to double.  */
void cs_visit_real_values(cs_tree *constant, void (*visit)(void *context, double value), void *context);
cs_tree *cs_get_tree_operand(cs_tree *tree, size_t index);
/* Returns the variable or parameter whose default definition is the SSA name NAME, or null.  */
cs_tree *cs_get_default_def_variable(cs_tree *name);
/* Returns the defining statement of the SSA name NAME, or null.  */
cs_statement *cs_get_definition(cs_tree *name);
bool cs_has_single_use(cs_tree *name);
cs_block *cs_get_statement_block(cs_statement *statement);
/* Whether BLOCK is in the innermost loop around MEMBER, or in one nested there.  */
bool cs_is_in_loop(cs_block *block, cs_block *member);
cs_type_info cs_get_type_info(cs_tree *type);
/* Iterates over the fields of the record or union TYPE.  Pass null for the first; returns null after the
   last.  */
cs_tree *cs_get_next_field(cs_tree *type, cs_tree *previous);

/* ---- machine.cc: the target and the emitted code ---- */

/* A set of ISA extensions, in GCC's own bit assignment.  */
typedef struct {
  uint64_t words[2];
} cs_features;

/* The target of the current function, or of the command line if there is none.  */
typedef struct {
  cs_text architecture; /* Null if gcc-compat.h does not support it.  */
  cs_features features;
  cs_features forbidden; /* Explicitly disabled by the user.  */
  uint32_t tuning, float_unit, pointer_bits;
  bool intel_syntax;
} cs_target;

typedef enum { CS_REFERENCE_FUNCTION, CS_REFERENCE_CONSTANT, CS_REFERENCE_DATA } cs_reference_kind;

typedef struct {
  cs_reference_kind kind;
  cs_text name;
  cs_text contents;    /* A constant's bytes.  */
  cs_symbol *function; /* Null for a library call.  */
  bool is_public;
} cs_reference;

/* What callers compiled later may assume about a function (-fipa-ra, -fipa-stack-alignment).  */
typedef struct {
  uint64_t clobbered[4], fixed[4];
  uint32_t stack_alignment;
  bool is_leaf;
} cs_convention;

cs_target cs_get_current_target(void);
/* No bit is set for a name that this GCC does not know.  */
cs_features cs_find_feature(const char *name);
/* The addresses of the `FILE *` that GCC writes assembly to, and of the one for -fstack-usage.  */
void *cs_get_assembly_stream(void);
void *cs_get_stack_usage_stream(void);
/* These two functions apply to the function being emitted.  */
void cs_visit_references(void (*visit)(void *context, const cs_reference *reference), void *context);
cs_convention cs_get_current_convention(void);
/* Static stack usage in bytes, as -fstack-usage reports it.  0 unless cs_enable_stack_usage came first.  */
uint64_t cs_get_frame_size(void);
/* Makes GCC compute the stack usage of each function that it expands from now on.  */
void cs_enable_stack_usage(void);

/* ---- edit.cc: changing code ---- */

/* Applies pending inlining to SYMBOL and returns its body.  Returns null if it has no GIMPLE body in this
   unit, or if a function is being compiled.  */
cs_body *cs_get_inlined_body(cs_symbol *symbol);
/* Adds SYMBOL to MEMBER's comdat group.  Does nothing if MEMBER has no group or SYMBOL already shares
   one.  */
void cs_join_comdat_group(cs_symbol *symbol, cs_symbol *member);
/* Creates a local clone of SYMBOL with the attribute target(TARGET), in SYMBOL's comdat group.  Returns null
   if GCC cannot clone it.  */
cs_symbol *cs_clone_function(cs_symbol *symbol, const char *suffix, const char *target);
/* Prevents GCC from removing SYMBOL or changing its calling convention, and has it compiled before other
   functions.  */
void cs_force_output(cs_symbol *symbol);
void cs_remove_function(cs_symbol *symbol);
/* Redirects direct calls of FROM to TO, in callers with no pending IPA transforms.  Does nothing unless both
   have the same ECF flags.  */
void cs_redirect_calls(cs_symbol *from, cs_symbol *to);
/* Disables vectorization of the innermost loop that contains BLOCK.  */
void cs_disable_loop_vectorization(cs_block *block);
/* Applies "#pragma GCC unroll FACTOR" to the innermost loop that contains BLOCK, unless it has such a
   pragma.  */
void cs_unroll_loop(cs_block *block, uint16_t factor);
/* Caps at BITS the alignment that each pointer and each indirect access in BODY assumes.  */
void cs_limit_alignment(cs_body *body, uint32_t bits);
/* Inserts ENTRY_ASM on BODY's entry edge, and EXIT_ASM before each of EXITS.  The two outputs of ENTRY_ASM
   are the inputs of EXIT_ASM.  Both clobber the COUNT registers in CLOBBERS.  */
void cs_insert_entry_exit_asm(cs_body *body, const char *entry_asm, const char *exit_asm,
                              const char *const *clobbers, size_t count, cs_statement *const *exits,
                              size_t exit_count);
void cs_forbid_tail_call(cs_statement *call);
/* A wide expression has a signed 128-bit type.  These functions return null if an operand is unsuitable.  */
cs_tree *cs_build_wide_constant(uint64_t high, uint64_t low);
cs_tree *cs_convert_to_wide(cs_tree *value);
cs_tree *cs_build_wide_operation(cs_code code, cs_tree *left, cs_tree *right);
/* Inserts statements before STATEMENT that compute WIDE as TYPE.  Returns null unless STATEMENT is an
   assignment or a condition.  */
cs_tree *cs_gimplify_before(cs_tree *wide, cs_tree *type, cs_statement *statement);
/* Replaces operand INDEX with VALUE.  Returns false unless STATEMENT is an assignment or a condition, and
   both operands are GIMPLE values of compatible types.  */
bool cs_set_operand(cs_statement *statement, size_t index, cs_tree *value);
/* Resets the -fipa-ra and -fipa-stack-alignment data of the function being emitted, so that callers compiled
   later assume only the ABI.  */
void cs_reset_convention(void);

/* ---- context.cc: compile options, exceptions and source locations ---- */

typedef struct {
  bool optimizes; /* Neither -O0 nor -Og.  */
  bool optimizes_for_size, vectorizes_loops, vectorizes_only_cheaply;
  bool sanitizes_threads, sanitizes_other, counts_branches, profiles_values;
} cs_compile_context;

uint32_t cs_get_major_version(void);
bool cs_is_in_system_header(cs_location location);
/* The location of the #include that read LOCATION's file, or 0.  */
cs_location cs_get_include_location(cs_location location);
/* The call site of the inlined function that STATEMENT came from, or 0.  */
cs_location cs_get_inlined_call_location(cs_statement *statement);
/* Visits the path of each file in the line table, possibly several times.  */
void cs_visit_source_files(void (*visit)(void *context, cs_text path), void *context);
cs_compile_context cs_get_compile_context(cs_body *body);
bool cs_may_throw(cs_body *body);

#ifdef __cplusplus
}
#endif

#endif
