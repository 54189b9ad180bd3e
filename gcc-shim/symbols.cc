// The call graph: functions, their versions, attributes and users.

#include "handles.h"

cs_symbol *cs_get_next_symbol(cs_symbol *previous) {
  cgraph_node *node = previous ? symtab->next_function(unwrap_handle(previous)) : symtab->first_function();
  while (node && node->inlined_to)
    node = symtab->next_function(node);
  return wrap_handle(node);
}

cs_symbol *cs_get_body_symbol(cs_body *body) { return wrap_handle(cgraph_node::get(unwrap_handle(body)->decl)); }

cs_symbol_info cs_get_symbol_info(cs_symbol *symbol) {
  cgraph_node *node = unwrap_handle(symbol);
  tree decl = node->decl;
  cs_symbol_info info = {};
  info.name = get_decl_name(decl);
  info.source_name = to_text(DECL_NAME(decl));
  info.comdat_group = to_text(node->get_comdat_group());
  info.section = to_text(node->implicit_section ? nullptr : node->get_section());
  static const char *const visibilities[] = {nullptr, "protected", "hidden", "internal"};
  info.visibility = to_text(visibilities[DECL_VISIBILITY(decl)]);
  info.location = strip_location_block(DECL_SOURCE_LOCATION(decl));
  info.is_defined = node->definition && !node->in_other_partition && !DECL_EXTERNAL(decl);
  info.is_alias = node->alias;
  info.is_public = TREE_PUBLIC(decl);
  info.is_shared = DECL_COMDAT(decl) || DECL_WEAK(decl);
  info.is_artificial = DECL_ARTIFICIAL(decl);
  info.is_preserved = DECL_PRESERVE_P(decl);
  info.is_ifunc = node->ifunc_resolver || lookup_attribute("ifunc", DECL_ATTRIBUTES(decl));
  info.has_source = node->definition || node->in_other_partition || DECL_DECLARED_INLINE_P(decl);
  info.has_aliases = node->has_aliases_p();
  info.is_builtin = fndecl_built_in_p(decl);
  info.is_merged = node->icf_merged;
  info.is_noreturn = TREE_THIS_VOLATILE(decl);
  return info;
}

cs_text cs_get_symbol_unit(cs_symbol *symbol) {
  const_tree unit = get_ultimate_context(unwrap_handle(symbol)->decl);
  return to_text(unit ? DECL_NAME(unit) : NULL_TREE);
}

cs_symbol *cs_get_alias_target(cs_symbol *symbol) {
  cgraph_node *node = unwrap_handle(symbol);
  return node->alias && node->analyzed ? wrap_handle(node->get_alias_target()) : nullptr;
}

cs_symbol *cs_get_first_version(cs_symbol *symbol) {
  cgraph_function_version_info *version = unwrap_handle(symbol)->function_version();
  if (!version || unwrap_handle(symbol)->dispatcher_function)
    return nullptr;
  while (version->prev)
    version = version->prev;
  return wrap_handle(version->this_node);
}

cs_symbol *cs_get_next_version(cs_symbol *symbol) {
  cgraph_function_version_info *version = unwrap_handle(symbol)->function_version();
  return version && version->next ? wrap_handle(version->next->this_node) : nullptr;
}

cs_text cs_get_attribute_name(cs_symbol *symbol, size_t index) {
  tree decl = unwrap_handle(symbol)->decl;
  size_t decl_attribute_count = list_length(DECL_ATTRIBUTES(decl));
  tree attribute = index < decl_attribute_count
                       ? chain_index(index, DECL_ATTRIBUTES(decl))
                       : chain_index(index - decl_attribute_count, TYPE_ATTRIBUTES(TREE_TYPE(decl)));
  return to_text(attribute ? get_attribute_name(attribute) : NULL_TREE);
}

bool cs_has_attribute(cs_symbol *symbol, const char *name) {
  return lookup_attribute(name, DECL_ATTRIBUTES(unwrap_handle(symbol)->decl));
}

cs_text cs_get_attribute_argument(cs_symbol *symbol, const char *name, size_t index) {
  tree attribute = lookup_attribute(name, DECL_ATTRIBUTES(unwrap_handle(symbol)->decl));
  tree argument = attribute ? chain_index(index, TREE_VALUE(attribute)) : NULL_TREE;
  if (!argument || TREE_CODE(TREE_VALUE(argument)) != STRING_CST)
    return {};
  // TREE_STRING_LENGTH does not always include the NUL terminator in strings that GCC creates.
  tree string = TREE_VALUE(argument);
  return {TREE_STRING_POINTER(string), strnlen(TREE_STRING_POINTER(string), TREE_STRING_LENGTH(string))};
}

cs_tree *cs_get_signature_type(cs_symbol *symbol, size_t index) {
  tree type = TREE_TYPE(unwrap_handle(symbol)->decl);
  if (index == 0)
    return wrap_handle(TREE_TYPE(type));
  tree parameter = chain_index(index - 1, TYPE_ARG_TYPES(type));
  return parameter ? wrap_handle(TREE_VALUE(parameter)) : nullptr;
}

void cs_visit_users(cs_symbol *symbol, void (*visit)(void *, cs_symbol *), void *context) {
  auto get_inline_root = [](cgraph_node *node) { return node && node->inlined_to ? node->inlined_to : node; };
  for (cgraph_edge *call = unwrap_handle(symbol)->callers; call; call = call->next_caller)
    visit(context, wrap_handle(get_inline_root(call->caller)));
  ipa_ref *reference;
  for (unsigned i = 0; unwrap_handle(symbol)->iterate_referring(i, reference); i++)
    visit(context, wrap_handle(get_inline_root(dyn_cast<cgraph_node *>(reference->referring))));
}

void cs_visit_callees(cs_symbol *symbol, void (*visit)(void *, cs_symbol *), void *context) {
  if (unwrap_handle(symbol)->indirect_calls)
    visit(context, nullptr);
  for (cgraph_edge *call = unwrap_handle(symbol)->callees; call; call = call->next_callee)
    if (call->callee->inlined_to)
      cs_visit_callees(wrap_handle(call->callee), visit, context);
    else
      visit(context, wrap_handle(call->callee));
}
