// GCC's headers in the order they need, and every difference between versions and targets.

#ifndef CLONESCAN_GCC_COMPAT_H
#define CLONESCAN_GCC_COMPAT_H

#define INCLUDE_MEMORY
#include "gcc-plugin.h"
#include "plugin-version.h"

#if GCCPLUGIN_VERSION_MAJOR < 11
#error "clonescan needs GCC 11 or newer"
#endif

#include "backend.h"
#include "target.h"
#include "rtl.h"
#include "tree.h"
#include "gimple.h"
#include "tree-pass.h"
#include "memmodel.h"
#include "ssa.h"
#include "cgraph.h"
#include "emit-rtl.h"
#include "diagnostic.h"
#include "gimple-pretty-print.h"
#include "fold-const.h"
#include "gimple-iterator.h"
#include "gimplify.h"
#include "gimplify-me.h"
#include "calls.h"
#include "cfganal.h"
#include "cfgloop.h"
#include "context.h"
#include "pass_manager.h"
#include "stringpool.h"
#include "attribs.h"
#include "debug.h"
#include "file-prefix-map.h"
#include "internal-fn.h"
#include "opts.h"
#include "output.h"
#include "predict.h"
#include "rtl-iter.h"
#include "sreal.h"
#include "toplev.h"
#include "tree-cfg.h"
#include "tree-eh.h"
#include "tree-inline.h"
#include "tree-ssa.h"
#include "varasm.h"

#pragma GCC visibility push(hidden)
#include "shim.h"
#pragma GCC visibility pop

// From libiberty, whose header is not installed.  Only compilers that demangle link it in.
extern "C" char *cplus_demangle_v3(const char *, int) __attribute__((weak));
constexpr int DEMANGLE_WITH_PARAMETERS = 3;

// Each of these exists only in some front ends, and no installed header declares all of them.
extern struct cpp_reader *parse_in __attribute__((weak));
extern class mkdeps *cpp_get_deps(struct cpp_reader *) __attribute__((weak));
extern void deps_add_dep(class mkdeps *, const char *) __attribute__((weak));
extern bool gfc_cpp_makedep() __attribute__((weak));
extern void gfc_cpp_add_dep(const char *name, bool is_system) __attribute__((weak));

// toplev.cc defines it, and no header declares it.
extern FILE *stack_usage_file;

#if GCCPLUGIN_VERSION_MAJOR < 14
inline bool &get_inhibit_warnings_flag() { return global_dc->dc_inhibit_warnings; }
#else
inline bool &get_inhibit_warnings_flag() { return global_dc->m_inhibit_warnings; }
#endif

// Before GCC 12, a clone's name always has a numeric suffix.
inline cgraph_node *clone_for_target(cgraph_node *node, const char *suffix, tree attributes) {
  return node->create_version_clone_with_body(vNULL, nullptr, nullptr, nullptr, nullptr, suffix, attributes
#if GCCPLUGIN_VERSION_MAJOR >= 12
                                              , false
#endif
  );
}

// GCC 14 and newer parse -fdump- options after loading plugins. Older versions reject a plugin's dump option.
#if GCCPLUGIN_VERSION_MAJOR < 14
constexpr bool REJECTS_PLUGIN_DUMP_OPTIONS = true;
inline void decrement_error_count() { errorcount--; }
#else
constexpr bool REJECTS_PLUGIN_DUMP_OPTIONS = false;
inline void decrement_error_count() {}
#endif

// One branch per architecture. target.architecture is the name of its directory under src/arch.
#if defined(TARGET_AVX2)

inline void fill_target_info(cs_target &target) {
  target.architecture = {"x86", 3};
  target.features = {{uint64_t(ix86_isa_flags), uint64_t(ix86_isa_flags2)}};
  target.forbidden = {{uint64_t(global_options.x_ix86_isa_flags_explicit & ~ix86_isa_flags),
                       uint64_t(global_options.x_ix86_isa_flags2_explicit & ~ix86_isa_flags2)}};
  target.tuning = ix86_tune;
  target.float_unit = ix86_fpmath;
  target.intel_syntax = ix86_asm_dialect == ASM_INTEL;
}

// Finds the -mNAME option and returns the ISA flag that it sets.
inline cs_features find_feature(const char *name) {
  size_t index = find_opt(ACONCAT(("m", name, nullptr)), CL_TARGET);
  if (index >= N_OPTS || cl_options[index].var_type != CLVC_BIT_SET)
    return {};
  void *word = option_flag_var(index, &global_options);
  uint64_t bit = cl_options[index].var_value;
  return {{word == &ix86_isa_flags ? bit : 0, word == &ix86_isa_flags2 ? bit : 0}};
}

#elif defined(GCC_AARCH64_H) && GCCPLUGIN_VERSION_MAJOR >= 14

#if GCCPLUGIN_VERSION_MAJOR == 14
inline cs_features to_features(uint64_t flags) { return {{flags, 0}}; }
#else
inline cs_features to_features(aarch64_feature_flags flags) { return {{flags.val[0], flags.val[1]}}; }
#endif

inline void fill_target_info(cs_target &target) {
  target.architecture = {"aarch64", 7};
  target.features = to_features(aarch64_isa_flags);
  target.tuning = selected_tune;
}

inline cs_features find_feature(const char *name) {
#define AARCH64_OPT_EXTENSION(NAME, IDENT, ...) \
  if (strcmp(name, NAME) == 0)                  \
    return to_features(AARCH64_FL_##IDENT);
#include "config/aarch64/aarch64-option-extensions.def"
  return {};
}

#elif defined(TARGET_P9_VECTOR)

inline void fill_target_info(cs_target &target) {
  target.architecture = {"power", 5};
  target.features = {{uint64_t(rs6000_isa_flags), 0}};
  target.tuning = rs6000_tune;
}

inline cs_features find_feature(const char *) { return {}; }

#else

inline void fill_target_info(cs_target &) {}
inline cs_features find_feature(const char *) { return {}; }

#endif

#endif
