// A function's optimization and instrumentation options, its exceptions, and source locations.

#include "handles.h"

uint32_t cs_get_major_version() { return GCCPLUGIN_VERSION_MAJOR; }

bool cs_is_in_system_header(cs_location location) { return expand_location(location).sysp; }

cs_compile_context cs_get_compile_context(cs_body *body) {
  tree decl = unwrap_handle(body)->decl;
  cs_compile_context context = {};
  context.optimizes = opt_for_fn(decl, optimize) && !opt_for_fn(decl, optimize_debug);
  context.optimizes_for_size = opt_for_fn(decl, optimize_size);
  context.vectorizes_loops = opt_for_fn(decl, flag_tree_loop_vectorize);
  context.vectorizes_only_cheaply = opt_for_fn(decl, flag_vect_cost_model) == VECT_COST_MODEL_VERY_CHEAP;
  context.sanitizes_threads = flag_sanitize & SANITIZE_THREAD;
  context.sanitizes_other = flag_sanitize & (SANITIZE_ADDRESS | SANITIZE_HWADDRESS | SANITIZE_UNDEFINED);
  context.counts_branches = profile_arc_flag;
  context.profiles_values = profile_arc_flag && flag_profile_values;
  return context;
}

bool cs_may_throw(cs_body *body) {
  function *fun = unwrap_handle(body);
  if (!flag_exceptions || TREE_NOTHROW(fun->decl))
    return false;
  basic_block block;
  FOR_EACH_BB_FN(block, fun)
    for (gimple_stmt_iterator gsi = gsi_start_bb(block); !gsi_end_p(gsi); gsi_next(&gsi))
      if (stmt_can_throw_external(fun, gsi_stmt(gsi)))
        return true;
  return false;
}

cs_location cs_get_include_location(cs_location location) {
  const line_map_ordinary *map = nullptr;
  linemap_resolve_location(line_table, location, LRK_MACRO_EXPANSION_POINT, &map);
  return map ? linemap_included_from(map) : UNKNOWN_LOCATION;
}

cs_location cs_get_inlined_call_location(cs_statement *statement) {
  for (tree block = gimple_block(unwrap_handle(statement)); block && TREE_CODE(block) == BLOCK;
       block = BLOCK_SUPERCONTEXT(block))
    if (inlined_function_outer_scope_p(block))
      return strip_location_block(BLOCK_SOURCE_LOCATION(block));
  return UNKNOWN_LOCATION;
}

void cs_visit_source_files(void (*visit)(void *, cs_text), void *context) {
  for (size_t index = 0; index < LINEMAPS_ORDINARY_USED(line_table); index++)
    visit(context, to_text(ORDINARY_MAP_FILE_NAME(LINEMAPS_ORDINARY_MAP_AT(line_table, index))));
}
