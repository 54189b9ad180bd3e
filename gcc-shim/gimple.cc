// Read access to blocks, statements, trees and types.

#include "handles.h"

namespace {

cs_code to_shim_code(tree_code code) {
  switch (code) {
#define CS_CASE(name) \
  case name:          \
    return CS_##name;
    CS_CODES(CS_CASE)
  default:
    return TREE_CODE_CLASS(code) == tcc_constant ? CS_OTHER_CONSTANT : CS_OTHER_CODE;
  }
}

cs_edge to_shim_edge(edge e, basic_block other_block) {
  return {wrap_handle(other_block), bool(e->flags & EDGE_TRUE_VALUE), bool(e->flags & EDGE_FALSE_VALUE),
          bool(e->flags & EDGE_COMPLEX)};
}

bool is_ignored_statement(gimple *statement) {
  switch (gimple_code(statement)) {
  case GIMPLE_DEBUG:
  case GIMPLE_LABEL:
  case GIMPLE_NOP:
  case GIMPLE_PREDICT:
    return true;
  case GIMPLE_PHI:
    return virtual_operand_p(gimple_phi_result(statement));
  default:
    return false;
  }
}

void set_operation_info(cs_statement_info &info, cs_statement_kind kind, tree_code code) {
  info.kind = kind;
  info.code = to_shim_code(code);
  info.code_number = code;
  info.is_commutative = commutative_tree_code(code) || commutative_ternary_tree_code(code);
}

} // namespace

cs_body_info cs_get_body_info(cs_body *body) {
  tree decl = unwrap_handle(body)->decl;
  cs_body_info info = {};
  info.optimization_level = opt_for_fn(decl, optimize);
  info.reassociates_floats =
      opt_for_fn(decl, flag_associative_math) || opt_for_fn(decl, flag_reciprocal_math);
  info.optimizes_for_speed = opt_for_fn(decl, optimize) && !opt_for_fn(decl, optimize_debug) &&
                              optimize_function_for_speed_p(unwrap_handle(body));
  info.has_simd_loops = unwrap_handle(body)->has_simduid_loops || unwrap_handle(body)->has_force_vectorize_loops;
  info.can_be_copied = tree_versionable_function_p(decl) && !cgraph_node::get(decl)->simdclone;
  return info;
}

bool cs_may_be_hot(cs_body *body, cs_block *block) { return maybe_hot_bb_p(unwrap_handle(body), unwrap_handle(block)); }

double cs_get_block_frequency(cs_body *body, cs_block *block) {
  return unwrap_handle(block)->count.to_sreal_scale(ENTRY_BLOCK_PTR_FOR_FN(unwrap_handle(body))->count).to_double();
}

cs_block *cs_get_next_block(cs_body *body, cs_block *previous) {
  basic_block next = unwrap_handle(previous ? previous : cs_get_entry_block(body))->next_bb;
  return next == EXIT_BLOCK_PTR_FOR_FN(unwrap_handle(body)) ? nullptr : wrap_handle(next);
}

cs_block *cs_get_entry_block(cs_body *body) { return wrap_handle(ENTRY_BLOCK_PTR_FOR_FN(unwrap_handle(body))); }

cs_block_info cs_get_block_info(cs_block *block) {
  basic_block bb = unwrap_handle(block);
  const class loop *loop = bb->loop_father;
  const class loop *outer = loop ? loop_outer(loop) : nullptr;
  return {uint32_t(bb->index), uint32_t(loop ? loop->num : 0), uint32_t(outer ? outer->num : 0)};
}

cs_edge cs_get_successor(cs_block *block, size_t index) {
  basic_block bb = unwrap_handle(block);
  return index < EDGE_COUNT(bb->succs) ? to_shim_edge(EDGE_SUCC(bb, index), EDGE_SUCC(bb, index)->dest) : cs_edge{};
}

cs_edge cs_get_predecessor(cs_block *block, size_t index) {
  basic_block bb = unwrap_handle(block);
  return index < EDGE_COUNT(bb->preds) ? to_shim_edge(EDGE_PRED(bb, index), EDGE_PRED(bb, index)->src) : cs_edge{};
}

cs_statement *cs_get_next_statement(cs_block *block, cs_statement *previous) {
  basic_block bb = unwrap_handle(block);
  gimple *statement = unwrap_handle(previous);
  do {
    bool is_in_phis = !statement || gimple_code(statement) == GIMPLE_PHI;
    statement = statement ? statement->next : phi_nodes(bb);
    if (!statement && is_in_phis)
      statement = bb_seq(bb);
  } while (statement && is_ignored_statement(statement));
  return wrap_handle(statement);
}

cs_statement_info cs_get_statement_info(cs_statement *handle) {
  gimple *statement = unwrap_handle(handle);
  cs_statement_info info = {};
  info.code = CS_OTHER_CODE;
  info.location = strip_location_block(gimple_location(statement));
  info.operand_count = gimple_num_ops(statement);
  info.reads_memory = gimple_vuse(statement);
  info.writes_memory = gimple_vdef(statement);
  switch (gimple_code(statement)) {
  case GIMPLE_PHI:
    info.kind = CS_PHI;
    info.result = wrap_handle(gimple_phi_result(statement));
    info.operand_count = gimple_phi_num_args(statement);
    break;
  case GIMPLE_ASSIGN:
    set_operation_info(info, CS_ASSIGN, gimple_assign_rhs_code(statement));
    info.result = wrap_handle(gimple_assign_lhs(statement));
    info.operand_count--;
    break;
  case GIMPLE_CALL:
    info.kind = CS_CALL;
    info.result = wrap_handle(gimple_call_lhs(statement));
    info.operand_count = 1 + gimple_call_num_args(statement);
    info.is_tail_call = gimple_call_tail_p(as_a<gcall *>(statement));
    info.must_be_tail_call = gimple_call_must_tail_p(as_a<gcall *>(statement));
    if (gimple_call_internal_p(statement)) {
      internal_fn callee = gimple_call_internal_fn(statement);
      info.name = to_text(internal_fn_name(callee));
      info.is_commutative = first_commutative_argument(callee) == 0;
      info.operand_count--;
    }
    break;
  case GIMPLE_COND:
    set_operation_info(info, CS_COND, gimple_cond_code(statement));
    info.operand_count = 2;
    break;
  case GIMPLE_SWITCH:
    info.kind = CS_SWITCH;
    break;
  case GIMPLE_ASM:
    info.kind = CS_ASM;
    info.name = to_text(gimple_asm_string(as_a<gasm *>(statement)));
    break;
  case GIMPLE_RETURN:
    info.kind = CS_RETURN;
    break;
  default:
    info.kind = CS_OTHER_STATEMENT;
    info.code_number = gimple_code(statement);
  }
  return info;
}

cs_tree *cs_get_statement_operand(cs_statement *handle, size_t index) {
  gimple *statement = unwrap_handle(handle);
  switch (gimple_code(statement)) {
  case GIMPLE_PHI:
    return wrap_handle(gimple_phi_arg_def(statement, index));
  case GIMPLE_ASSIGN:
    return wrap_handle(gimple_op(statement, index + 1));
  case GIMPLE_CALL:
    if (gimple_call_internal_p(statement))
      return wrap_handle(gimple_call_arg(statement, index));
    return wrap_handle(index ? gimple_call_arg(statement, index - 1) : gimple_call_fn(statement));
  case GIMPLE_ASM:
    return wrap_handle(TREE_VALUE(gimple_op(statement, index)));
  default:
    return wrap_handle(gimple_op(statement, index));
  }
}

cs_symbol *cs_get_callee(cs_statement *statement) {
  tree callee = is_gimple_call(unwrap_handle(statement)) ? gimple_call_fndecl(unwrap_handle(statement)) : NULL_TREE;
  return callee ? wrap_handle(cgraph_node::get(callee)) : nullptr;
}

void cs_print_statement(cs_statement *statement, void *stream) {
  print_gimple_stmt(static_cast<FILE *>(stream), unwrap_handle(statement), 0, TDF_SLIM);
}

cs_tree_info cs_get_tree_info(cs_tree *handle) {
  tree t = unwrap_handle(handle);
  cs_tree_info info = {};
  info.code = to_shim_code(TREE_CODE(t));
  info.code_number = TREE_CODE(t);
  info.type = wrap_handle(TREE_TYPE(t));
  if (TREE_CODE(t) == SSA_NAME)
    info.number = SSA_NAME_VERSION(t);
  else if (TREE_CODE(t) == INTEGER_CST)
    info.number = TREE_INT_CST_LOW(t);
  else if (CONSTANT_CLASS_P(t))
    info.number = iterative_hash_expr(t, 0);
  else if (TREE_CODE(t) == CONSTRUCTOR)
    info.operand_count = CONSTRUCTOR_NELTS(t);
  else if (TREE_CODE(t) == CASE_LABEL_EXPR)
    info.operand_count = 3; // Omit CASE_CHAIN, whose order is not stable.
  else if (EXPR_P(t))
    info.operand_count = TREE_OPERAND_LENGTH(t);
  else if (TREE_CODE(t) == LABEL_DECL) {
    basic_block bb = cfun && DECL_CONTEXT(t) == cfun->decl && LABEL_DECL_UID(t) >= 0
                         ? (*label_to_block_map_for_fn(cfun))[LABEL_DECL_UID(t)]
                         : nullptr;
    info.number = bb ? bb->index : 0;
  } else if (TREE_CODE(t) == FIELD_DECL)
    info.number = TREE_CODE(DECL_FIELD_OFFSET(t)) == INTEGER_CST ? int_bit_position(t) : 0;
  else if (DECL_P(t))
    info.name = get_decl_name(t);
  return info;
}

cs_text cs_get_code_name(uint32_t code_number) {
  return code_number < MAX_TREE_CODES ? to_text(get_tree_code_name(tree_code(code_number))) : cs_text{};
}

void cs_visit_real_values(cs_tree *handle, void (*visit)(void *, double), void *context) {
  tree constant = unwrap_handle(handle);
  if (TREE_CODE(constant) == REAL_CST) {
    long words[2];
    real_to_target(words, TREE_REAL_CST_PTR(constant), DFmode);
    uint64_t bits = uint64_t(uint32_t(words[!FLOAT_WORDS_BIG_ENDIAN])) << 32 | uint32_t(words[FLOAT_WORDS_BIG_ENDIAN]);
    double value;
    memcpy(&value, &bits, sizeof value);
    visit(context, value);
  } else if (TREE_CODE(constant) == COMPLEX_CST) {
    cs_visit_real_values(wrap_handle(TREE_REALPART(constant)), visit, context);
    cs_visit_real_values(wrap_handle(TREE_IMAGPART(constant)), visit, context);
  } else if (TREE_CODE(constant) == VECTOR_CST) {
    for (unsigned index = 0; index < vector_cst_encoded_nelts(constant); index++)
      cs_visit_real_values(wrap_handle(VECTOR_CST_ENCODED_ELT(constant, index)), visit, context);
  }
}

cs_tree *cs_get_tree_operand(cs_tree *handle, size_t index) {
  tree t = unwrap_handle(handle);
  return wrap_handle(TREE_CODE(t) == CONSTRUCTOR ? CONSTRUCTOR_ELT(t, index)->value : TREE_OPERAND(t, index));
}

cs_tree *cs_get_default_def_variable(cs_tree *name) {
  tree t = unwrap_handle(name);
  return TREE_CODE(t) == SSA_NAME && SSA_NAME_IS_DEFAULT_DEF(t) ? wrap_handle(SSA_NAME_VAR(t)) : nullptr;
}

cs_statement *cs_get_definition(cs_tree *name) {
  tree t = unwrap_handle(name);
  return TREE_CODE(t) == SSA_NAME && !SSA_NAME_IS_DEFAULT_DEF(t) ? wrap_handle(SSA_NAME_DEF_STMT(t)) : nullptr;
}

bool cs_has_single_use(cs_tree *name) {
  return TREE_CODE(unwrap_handle(name)) == SSA_NAME && has_single_use(unwrap_handle(name));
}

cs_block *cs_get_statement_block(cs_statement *statement) { return wrap_handle(gimple_bb(unwrap_handle(statement))); }

bool cs_is_in_loop(cs_block *block, cs_block *member) {
  // flow_bb_inside_loop_p needs a current function, which an IPA pass lacks.
  const class loop *loop = unwrap_handle(member)->loop_father, *block_loop = unwrap_handle(block)->loop_father;
  return loop && block_loop && (block_loop == loop || flow_loop_nested_p(loop, block_loop));
}

cs_type_info cs_get_type_info(cs_tree *handle) {
  tree type = unwrap_handle(handle);
  tree element = VECTOR_TYPE_P(type) || TREE_CODE(type) == COMPLEX_TYPE ? TREE_TYPE(type) : type;
  cs_type_info info = {};
  info.kind = INTEGRAL_TYPE_P(element)       ? CS_INTEGER
               : SCALAR_FLOAT_TYPE_P(element) ? CS_FLOAT
               : POINTER_TYPE_P(element)      ? CS_POINTER
               : AGGREGATE_TYPE_P(element)    ? CS_RECORD
                                              : CS_OTHER_TYPE;
  info.precision = info.kind < CS_RECORD ? TYPE_PRECISION(element) : 0;
  info.alignment = TYPE_ALIGN(type);
  info.array_element = TREE_CODE(type) == ARRAY_TYPE ? wrap_handle(TREE_TYPE(type)) : nullptr;
  info.is_unsigned = TYPE_UNSIGNED(element);
  info.is_vector = VECTOR_TYPE_P(type);
  info.is_complex = TREE_CODE(type) == COMPLEX_TYPE;
  info.is_mask = VECTOR_BOOLEAN_TYPE_P(type);
  if (TYPE_SIZE(type) && tree_fits_poly_uint64_p(TYPE_SIZE(type))) {
    poly_uint64 bits = tree_to_poly_uint64(TYPE_SIZE(type));
    info.bits = constant_lower_bound(bits);
    info.is_scalable = !bits.is_constant();
  }
  return info;
}

cs_tree *cs_get_next_field(cs_tree *type, cs_tree *previous) {
  if (!RECORD_OR_UNION_TYPE_P(unwrap_handle(type)))
    return nullptr;
  tree field = previous ? DECL_CHAIN(unwrap_handle(previous)) : TYPE_FIELDS(unwrap_handle(type));
  while (field && TREE_CODE(field) != FIELD_DECL)
    field = DECL_CHAIN(field);
  return wrap_handle(field);
}
