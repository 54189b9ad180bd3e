// Transformations of GIMPLE and of the call graph.

#include "handles.h"

namespace {

tree get_wide_type() { return build_nonstandard_integer_type(128, false); }

bool is_wide(cs_tree *value) { return value && TREE_TYPE(unwrap_handle(value)) == get_wide_type(); }

tree limit_access_alignment(tree *operand, int *walk_operands, void *bits) {
  tree access = *operand;
  unsigned max_bits = *static_cast<uint32_t *>(bits);
  // Skip an ADDR_EXPR: it implies no alignment, and may be shared with other functions.
  *walk_operands = !IS_TYPE_OR_DECL_P(access) && TREE_CODE(access) != ADDR_EXPR;
  if ((TREE_CODE(access) == MEM_REF || TREE_CODE(access) == TARGET_MEM_REF) && TYPE_ALIGN(TREE_TYPE(access)) > max_bits)
    TREE_TYPE(access) = build_aligned_type(TREE_TYPE(access), max_bits);
  return NULL_TREE;
}

using operand_list = vec<tree, va_gc>;

tree build_c_string(const char *text) { return build_string(strlen(text) + 1, text); }

operand_list *build_asm_operands(const char *constraint, const tree (&values)[2]) {
  operand_list *list = nullptr;
  for (tree value : values)
    vec_safe_push(list, build_tree_list(build_tree_list(NULL_TREE, build_c_string(constraint)), value));
  return list;
}

gasm *build_volatile_asm(const char *text, operand_list *inputs, operand_list *outputs,
                         const char *const *clobbers, size_t count) {
  operand_list *clobbered = nullptr;
  for (size_t i = 0; i < count; i++)
    vec_safe_push(clobbered, build_tree_list(NULL_TREE, build_c_string(clobbers[i])));
  gasm *statement = gimple_build_asm_vec(text, inputs, outputs, clobbered, nullptr);
  gimple_asm_set_volatile(statement, true);
  return statement;
}

} // namespace

cs_body *cs_get_inlined_body(cs_symbol *symbol) {
  cgraph_node *node = unwrap_handle(symbol);
  if (cfun || !node->has_gimple_body_p() || node->in_other_partition || DECL_EXTERNAL(node->decl))
    return nullptr;
  node->get_body();
  return wrap_handle(DECL_STRUCT_FUNCTION(node->decl));
}

void cs_join_comdat_group(cs_symbol *symbol, cs_symbol *member) {
  cgraph_node *node = unwrap_handle(symbol);
  if (node->same_comdat_group || !unwrap_handle(member)->get_comdat_group() || symbol == member)
    return;
  node->add_to_same_comdat_group(unwrap_handle(member));
  node->calls_comdat_local = node->check_calls_comdat_local_p();
  for (cgraph_edge *call = node->callers; call; call = call->next_caller) {
    cgraph_node *caller = call->caller->inlined_to ? call->caller->inlined_to : call->caller;
    caller->calls_comdat_local = caller->same_comdat_group && caller->check_calls_comdat_local_p();
  }
}

cs_symbol *cs_clone_function(cs_symbol *symbol, const char *suffix, const char *target) {
  cgraph_node *original = unwrap_handle(symbol);
  cgraph_node *copy =
      clone_for_target(original, suffix, make_attribute("target", target, DECL_ATTRIBUTES(original->decl)));
  if (copy)
    cs_join_comdat_group(wrap_handle(copy), symbol);
  return wrap_handle(copy);
}

void cs_force_output(cs_symbol *symbol) {
  cgraph_node *node = unwrap_handle(symbol);
  node->force_output = true;
  node->local = false;
  node->no_reorder = true;
}

void cs_remove_function(cs_symbol *symbol) { unwrap_handle(symbol)->remove(); }

void cs_redirect_calls(cs_symbol *from, cs_symbol *to) {
  if (flags_from_decl_or_type(unwrap_handle(from)->decl) != flags_from_decl_or_type(unwrap_handle(to)->decl))
    return;
  for (cgraph_edge *next, *call = unwrap_handle(from)->callers; call; call = next) {
    next = call->next_caller;
    cgraph_node *caller = call->caller;
    bool is_final = !caller->inlined_to && !caller->clone_of && !caller->ipa_transforms_to_apply.exists();
    if (is_final && call->call_stmt && !call->speculative) {
      call->redirect_callee(unwrap_handle(to));
      cgraph_edge::redirect_call_stmt_to_callee(call);
    }
  }
}

void cs_disable_loop_vectorization(cs_block *block) {
  if (class loop *loop = unwrap_handle(block)->loop_father)
    loop->dont_vectorize = true;
}

void cs_unroll_loop(cs_block *block, uint16_t factor) {
  class loop *loop = unwrap_handle(block)->loop_father;
  if (loop && !loop->unroll)
    loop->unroll = factor;
}

void cs_limit_alignment(cs_body *body, uint32_t bits) {
  unsigned index, alignment, misalignment, max_alignment = bits / BITS_PER_UNIT;
  tree name;
  FOR_EACH_SSA_NAME(index, name, unwrap_handle(body)) {
    ptr_info_def *info = POINTER_TYPE_P(TREE_TYPE(name)) ? SSA_NAME_PTR_INFO(name) : nullptr;
    if (info && get_ptr_info_alignment(info, &alignment, &misalignment) && alignment > max_alignment)
      set_ptr_info_alignment(info, max_alignment, misalignment % max_alignment);
  }
  basic_block bb;
  FOR_EACH_BB_FN(bb, unwrap_handle(body))
    for (gimple_stmt_iterator gsi = gsi_start_bb(bb); !gsi_end_p(gsi); gsi_next(&gsi))
      for (unsigned i = 0; !is_gimple_debug(gsi_stmt(gsi)) && i < gimple_num_ops(gsi_stmt(gsi)); i++)
        walk_tree(gimple_op_ptr(gsi_stmt(gsi), i), limit_access_alignment, &bits, nullptr);
}

void cs_insert_entry_exit_asm(cs_body *body, const char *entry_asm, const char *exit_asm,
                              const char *const *clobbers, size_t count, cs_statement *const *exits,
                              size_t exit_count) {
  const tree values[] = {make_ssa_name(uint64_type_node), make_ssa_name(uint64_type_node)};
  for (size_t i = 0; i < exit_count; i++) {
    gimple_stmt_iterator gsi = gsi_for_stmt(unwrap_handle(exits[i]));
    gasm *exit_statement = build_volatile_asm(exit_asm, build_asm_operands("r", values), nullptr, clobbers, count);
    gsi_insert_before(&gsi, exit_statement, GSI_SAME_STMT);
  }
  gasm *entry_statement = build_volatile_asm(entry_asm, nullptr, build_asm_operands("=&r", values), clobbers, count);
  for (tree value : values)
    SSA_NAME_DEF_STMT(value) = entry_statement;
  gsi_insert_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(unwrap_handle(body))), entry_statement);
}

void cs_forbid_tail_call(cs_statement *statement) {
  if (gcall *call = dyn_cast<gcall *>(unwrap_handle(statement)))
    gimple_call_set_tail(call, false);
}

void cs_reset_convention() {
  if (!cfun)
    return;
  SET_HARD_REG_SET(cgraph_node::rtl_info(current_function_decl)->function_used_regs);
  // The last RTL pass records this as the incoming stack alignment that callers must provide.
  crtl->preferred_stack_boundary = MAX(crtl->preferred_stack_boundary, unsigned(PREFERRED_STACK_BOUNDARY));
}

bool cs_set_operand(cs_statement *handle, size_t index, cs_tree *value) {
  gimple *statement = unwrap_handle(handle);
  bool is_assign = is_gimple_assign(statement);
  size_t operand_index = index + is_assign;
  if (!(is_assign || is_a<gcond *>(statement)) || operand_index >= gimple_num_ops(statement))
    return false;
  tree old_operand = gimple_op(statement, operand_index);
  if (!old_operand || !is_gimple_val(old_operand) || !is_gimple_val(unwrap_handle(value)) ||
      !types_compatible_p(TREE_TYPE(old_operand), TREE_TYPE(unwrap_handle(value))))
    return false;
  // The result's value changes, which invalidates its debug uses and its range information.
  if (is_assign && TREE_CODE(gimple_assign_lhs(statement)) == SSA_NAME) {
    reset_debug_uses(statement);
    reset_flow_sensitive_info(gimple_assign_lhs(statement));
  }
  gimple_set_op(statement, operand_index, unwrap_handle(value));
  update_stmt(statement);
  return true;
}

cs_tree *cs_build_wide_constant(uint64_t high, uint64_t low) {
  return wrap_handle(double_int_to_tree(get_wide_type(), double_int::from_pair(high, low)));
}

cs_tree *cs_convert_to_wide(cs_tree *handle) {
  tree value = unwrap_handle(handle);
  bool fits = is_gimple_val(value) && INTEGRAL_TYPE_P(TREE_TYPE(value)) && TYPE_PRECISION(TREE_TYPE(value)) <= 64;
  return fits ? wrap_handle(fold_convert(get_wide_type(), value)) : nullptr;
}

cs_tree *cs_build_wide_operation(cs_code code, cs_tree *left, cs_tree *right) {
#define CS_TREE_CODE(name) name,
  static const tree_code codes[] = {CS_CODES(CS_TREE_CODE) ERROR_MARK, ERROR_MARK};
  tree_code_class kind = TREE_CODE_CLASS(codes[code]);
  if (!is_wide(left) || !is_wide(right) || (kind != tcc_binary && kind != tcc_comparison))
    return nullptr;
  tree type = kind == tcc_comparison ? boolean_type_node : get_wide_type();
  tree result = fold_build2(codes[code], type, unwrap_handle(left), unwrap_handle(right));
  return wrap_handle(fold_convert(get_wide_type(), result));
}

cs_tree *cs_gimplify_before(cs_tree *wide, cs_tree *type, cs_statement *statement) {
  gimple *user = unwrap_handle(statement);
  if (!(is_gimple_assign(user) || is_a<gcond *>(user)) || !is_wide(wide) || !INTEGRAL_TYPE_P(unwrap_handle(type)))
    return nullptr;
  gimple_stmt_iterator gsi = gsi_for_stmt(user);
  tree value = unshare_expr(fold_convert(unwrap_handle(type), unwrap_handle(wide)));
  return wrap_handle(force_gimple_operand_gsi(&gsi, value, true, nullptr, true, GSI_SAME_STMT));
}
