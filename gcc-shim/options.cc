// The command line, and each function's own options.

#include "handles.h"

namespace {

int64_t get_option_value(gcc_options &options, size_t index) {
  cl_option_state state;
  if (!get_option_state(&options, index, &state))
    return 0;
  return state.size == sizeof(int) ? *static_cast<const int *>(state.data) : *static_cast<const char *>(state.data);
}

} // namespace

bool cs_get_decoded_option(size_t index, cs_decoded_option *option) {
  if (index >= save_decoded_options_count)
    return false;
  const cl_decoded_option &decoded = save_decoded_options[index];
  *option = {};
  if (decoded.opt_index < N_OPTS) {
    unsigned flags = cl_options[decoded.opt_index].flags;
    option->text = to_text(decoded.canonical_option[0]);
    option->argument = to_text(decoded.arg);
    option->is_warning = flags & CL_WARNING;
    option->is_parameter = flags & CL_PARAMS;
    option->is_for_front_end = !(flags & (CL_COMMON | CL_TARGET));
  }
  return true;
}

void cs_set_recorded_option(size_t index, const char *text) {
  if (index >= save_decoded_options_count)
    return;
  cl_decoded_option &option = save_decoded_options[index];
  option.canonical_option[0] = option.orig_option_with_args_text = xstrdup(text);
}

cs_option_state cs_get_option_state(const char *name) {
  size_t index = find_opt(name, CL_COMMON | CL_TARGET);
  if (index >= N_OPTS || !option_flag_var(index, &global_options))
    return {};
  return {get_option_value(global_options, index), true, get_option_value(global_options_set, index) != 0};
}

void cs_push_function(cs_body *body) { push_cfun(unwrap_handle(body)); }

void cs_pop_function() { pop_cfun(); }

bool cs_add_options(cs_body *body, const char *const *arguments, size_t count, bool override) {
  cs_push_function(body);
  gcc_options options = global_options, explicit_options = global_options_set;
  cs_pop_function();
  bool all_known = true;
  for (size_t i = 0; i < count; i++) {
    const char *argv[] = {"", arguments[i]};
    cl_decoded_option *decoded;
    unsigned decoded_count;
    decode_cmdline_options_to_array(2, argv, CL_COMMON | CL_TARGET, &decoded, &decoded_count);
    const cl_decoded_option &option = decoded[1];
    // An internal option belongs to no language, so CL_ERR_WRONG_LANG is expected.
    bool is_known = option.opt_index < N_OPTS && !(option.errors & ~CL_ERR_WRONG_LANG);
    all_known &= is_known;
    if (is_known && (override || !get_option_value(explicit_options, option.opt_index)))
      set_option(&options, nullptr, option.opt_index, option.value, option.arg, 0, UNKNOWN_LOCATION, nullptr);
    free(decoded);
  }
  DECL_FUNCTION_SPECIFIC_OPTIMIZATION(unwrap_handle(body)->decl) = build_optimization_node(&options, &explicit_options);
  return all_known;
}
