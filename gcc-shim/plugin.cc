// Loading, passes, diagnostics and dumps.

#include "handles.h"

namespace {

const char *plugin_name;
cs_handler handler;
opt_pass *gimple_pass;
int claimed_dump_state;

class function_pass : public gimple_opt_pass {
public:
  function_pass(const char *name, cs_event event)
      : gimple_opt_pass({GIMPLE_PASS, name, OPTGROUP_NONE, TV_PLUGIN_RUN, PROP_cfg, 0, 0, 0, 0}, g),
        event(event) {}

  unsigned execute(function *body) final {
    switch (handler(event, wrap_handle(body))) {
    case CS_CHANGED:
      return TODO_update_ssa | TODO_cleanup_cfg;
    case CS_DISCARD:
      // cgraph_node::expand asserts that the function's assembly was written.
      TREE_ASM_WRITTEN(body->decl) = true;
      return TODO_discard_function;
    default:
      return 0;
    }
  }

private:
  cs_event event;
};

class unit_pass : public simple_ipa_opt_pass {
public:
  unit_pass(const char *name)
      : simple_ipa_opt_pass({SIMPLE_IPA_PASS, name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0}, g) {}

  // Run the handler in the gate and return false. After an executed IPA pass, GCC switches to each function's
  // target in turn, which is slow in a unit with many clones. -fdump-passes also calls each gate, with no
  // current pass.
  bool gate(function *) final {
    if (current_pass == this)
      handler(CS_EVENT_IPA_PASS, nullptr);
    return false;
  }
};

opt_pass *add_pass(opt_pass *pass, const char *after) {
  register_pass_info position = {pass, after, 1, PASS_POS_INSERT_AFTER};
  register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
  return pass;
}

void on_pass(void *data, void *) {
  static bool in_final;
  const opt_pass *pass = static_cast<opt_pass *>(data);
  if (in_final)
    handler(CS_EVENT_AFTER_FINAL, wrap_handle(cfun));
  in_final = pass->tv_id == TV_FINAL && strcmp(pass->name, "final") == 0;
  if (in_final)
    handler(CS_EVENT_BEFORE_FINAL, wrap_handle(cfun));
}

void on_function_start(void *, void *) { handler(CS_EVENT_FUNCTION_START, wrap_handle(cfun)); }

void on_unit_end(void *, void *) { handler(CS_EVENT_UNIT_END, nullptr); }
void on_ipa_start(void *, void *) { handler(CS_EVENT_IPA_START, nullptr); }
void on_source_opened(void *, void *) { handler(CS_EVENT_SOURCE_OPENED, nullptr); }
void on_compiler_exit(void *, void *) { handler(CS_EVENT_EXIT, nullptr); }

dump_file_info *get_gimple_pass_dump() {
  return g->get_dumps()->get_dump_file_info(gimple_pass->static_pass_number);
}

} // namespace

// Hidden, because GCC makes each plugin's symbols visible to the plugins that it loads later.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const cs_entry exported_plugin;

cs_entry cs_get_exported_entry() { return &exported_plugin ? exported_plugin : nullptr; }

cs_release cs_get_build_release() { return cs_get_release(&gcc_version); }

cs_release cs_get_release(const void *version) {
  auto *release = static_cast<const plugin_gcc_version *>(version);
  return {to_text(release->basever), to_text(release->datestamp),
          to_text(release->configuration_arguments)};
}

void cs_report_load_error(const char *message) { error("%s", message); }

cs_text cs_get_plugin_name(const void *info) {
  return to_text(static_cast<const plugin_name_args *>(info)->base_name);
}

bool cs_get_plugin_argument(const void *info, size_t index, cs_text *key, cs_text *value) {
  auto *plugin = static_cast<const plugin_name_args *>(info);
  if (index >= size_t(plugin->argc))
    return false;
  *key = to_text(plugin->argv[index].key);
  *value = to_text(plugin->argv[index].value);
  return true;
}

void cs_register_handler(const void *info, cs_handler new_handler) {
  plugin_name = cs_get_plugin_name(info).data;
  handler = new_handler;
  register_callback(plugin_name, PLUGIN_ALL_IPA_PASSES_START, on_ipa_start, nullptr);
  register_callback(plugin_name, PLUGIN_FINISH_UNIT, on_unit_end, nullptr);
}

void cs_set_plugin_info(const char *version, const char *help) {
  plugin_info info = {xstrdup(version), xstrdup(help)};
  register_callback(plugin_name, PLUGIN_INFO, nullptr, &info);
}

void cs_enable_function_events() {
  register_callback(plugin_name, PLUGIN_ALL_PASSES_START, on_function_start, nullptr);
  register_callback(plugin_name, PLUGIN_PASS_EXECUTION, on_pass, nullptr);
}

void cs_enable_preprocessor_events() {
  register_callback(plugin_name, PLUGIN_INCLUDE_FILE, on_source_opened, nullptr);
  register_callback(plugin_name, PLUGIN_FINISH, on_compiler_exit, nullptr);
}

bool cs_has_gimple_pass(const char *name) {
  return g->get_passes()->get_pass_by_name(ACONCAT(("tree-", name, nullptr)));
}

void cs_add_gimple_pass(const char *name, const char *after) {
  gimple_pass = add_pass(new function_pass(name, CS_EVENT_GIMPLE_PASS), after);
}

void cs_add_first_pass() { add_pass(new function_pass("*plugin_first", CS_EVENT_FIRST_PASS), "ehdisp"); }

void cs_add_ipa_pass(const char *name, const char *after) { add_pass(new unit_pass(name), after); }

cs_unit_info cs_get_unit_info() {
  cs_unit_info unit = {};
  unit.source = to_text(main_input_filename);
  unit.writes_lto = flag_generate_lto;
  unit.writes_only_lto = flag_generate_lto && !flag_fat_lto_objects;
  unit.reads_lto = in_lto_p;
  unit.is_partition = flag_ltrans;
  unit.dwarf = debug_info_level == DINFO_LEVEL_NONE ? 0 : dwarf_version;
  unit.writes_call_graph = flag_callgraph_info;
  unit.has_register_variables = !hard_reg_set_empty_p(global_reg_set);
  unit.uses_cfi_directives = flag_dwarf2_cfi_asm && dwarf2out_as_loc_support;
  return unit;
}

void cs_add_dependency(const char *path) {
  if (mkdeps *dependencies = &parse_in && parse_in ? cpp_get_deps(parse_in) : nullptr)
    deps_add_dep(dependencies, path);
  else if (gfc_cpp_makedep && gfc_cpp_makedep())
    gfc_cpp_add_dep(path, false);
}

void cs_add_toplevel_asm(const char *text) { symtab->finalize_toplevel_asm(build_string(strlen(text) + 1, text)); }

void cs_emit_diagnostic(cs_severity severity, cs_location location, const char *message) {
  if (severity == CS_NOTE)
    inform(location, "%s", message);
  else if (severity == CS_WARNING)
    warning_at(location, 0, "%s", message);
  else
    error_at(location, "%s", message);
}

void cs_suppress_warnings(bool suppress) {
  static const bool is_inhibited_by_user = get_inhibit_warnings_flag();
  get_inhibit_warnings_flag() = suppress || is_inhibited_by_user;
}

cs_text cs_expand_location(cs_location location, uint32_t *line) {
  expanded_location expanded = expand_location(location);
  *line = expanded.line;
  return to_text(expanded.file);
}

cs_text cs_remap_file(const char *file) { return to_text(remap_debug_filename(file)); }

char *cs_demangle(const char *name) {
  return cplus_demangle_v3 ? cplus_demangle_v3(name, DEMANGLE_WITH_PARAMETERS) : nullptr;
}

cs_text cs_get_rejected_dump_option(size_t index) {
  for (unsigned i = 0; REJECTS_PLUGIN_DUMP_OPTIONS && i < save_decoded_options_count; i++)
    if (save_decoded_options[i].opt_index == OPT_fdump_ && index-- == 0)
      return to_text(save_decoded_options[i].arg);
  return {};
}

void cs_decrement_error_count() { decrement_error_count(); }

void cs_enable_dump(const char *option) { g->get_dumps()->dump_switch_p(option); }

bool cs_claim_dump(bool *details) {
  if (!gimple_pass)
    return false;
  dump_file_info *dump = get_gimple_pass_dump();
  claimed_dump_state = dump->pstate ? dump->pstate : claimed_dump_state;
  dump->pstate = 0;
  *details = dump->pflags & TDF_DETAILS;
  return claimed_dump_state != 0;
}

bool cs_write_claimed_dump(cs_text text) {
  if (!claimed_dump_state)
    return true;
  get_gimple_pass_dump()->pstate = claimed_dump_state;
  FILE *stream = dump_begin(gimple_pass->static_pass_number, nullptr);
  if (!stream)
    return false;
  bool written = fwrite(text.data, 1, text.length, stream) == text.length && fflush(stream) == 0;
  dump_end(gimple_pass->static_pass_number, stream);
  return written;
}

void cs_write_pass_dump(cs_text text) {
  if (dump_file)
    fwrite(text.data, 1, text.length, dump_file);
}
