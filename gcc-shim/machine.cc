// The target, and what the function being emitted refers to and clobbers.

#include "handles.h"

namespace {

using byte_vector = auto_vec<target_unit, 64>;

void append_bytes(byte_vector &out, const void *data, size_t length) {
  out.reserve(length);
  for (size_t i = 0; i < length; i++)
    out.quick_push(static_cast<const target_unit *>(data)[i]);
}

// Appends to OUT the contents of the constant pool entry SYMBOL. Returns false if SYMBOL is not a pool entry,
// or if its contents cannot be encoded.
bool encode_pool_entry(const_rtx symbol, byte_vector &out) {
  if (TREE_CONSTANT_POOL_ADDRESS_P(symbol)) {
    tree value = DECL_INITIAL(SYMBOL_REF_DECL(symbol));
    int size = value && value != error_mark_node ? int_size_in_bytes(TREE_TYPE(value)) : 0;
    if (size <= 0)
      return false;
    unsigned start = out.length();
    out.safe_grow_cleared(start + size);
    return native_encode_initializer(value, &out[start], size) == size;
  }
  if (!CONSTANT_POOL_ADDRESS_P(symbol))
    return false;
  rtx value = get_pool_constant(symbol);
  if (GET_CODE(value) == SYMBOL_REF) {
    // The entry holds an address, as in POWER's TOC.
    append_bytes(out, "address of ", strlen("address of "));
    if (CONSTANT_POOL_ADDRESS_P(value) || TREE_CONSTANT_POOL_ADDRESS_P(value))
      return encode_pool_entry(value, out);
    append_bytes(out, XSTR(value, 0), strlen(XSTR(value, 0)));
    return true;
  }
  unsigned size = GET_MODE_SIZE(as_a<fixed_size_mode>(get_pool_mode(symbol)));
  out.reserve(size);
  return native_encode_rtx(get_pool_mode(symbol), value, out, 0, size);
}

void copy_registers(uint64_t (&out)[4], const HARD_REG_SET &registers) {
  static_assert(FIRST_PSEUDO_REGISTER <= 256, "cs_convention holds 256 registers");
  for (unsigned i = 0; i < FIRST_PSEUDO_REGISTER; i++)
    out[i / 64] |= uint64_t(TEST_HARD_REG_BIT(registers, i)) << i % 64;
}

} // namespace

cs_target cs_get_current_target() {
  cs_target target = {};
  target.pointer_bits = POINTER_SIZE;
  fill_target_info(target);
  return target;
}

cs_features cs_find_feature(const char *name) { return find_feature(name); }

void *cs_get_assembly_stream() { return &asm_out_file; }

void *cs_get_stack_usage_stream() { return &stack_usage_file; }

void cs_visit_references(void (*visit)(void *, const cs_reference *), void *context) {
  if (!cfun || !(cfun->curr_properties & PROP_rtl))
    return;
  hash_set<const char *, false, nofree_string_hash> seen;
  subrtx_iterator::array_type stack;
  for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
    if (!NONDEBUG_INSN_P(insn))
      continue;
    FOR_EACH_SUBRTX(part, stack, PATTERN(insn), ALL) {
      const_rtx symbol = *part;
      if (!symbol || GET_CODE(symbol) != SYMBOL_REF || seen.add(XSTR(symbol, 0)))
        continue;
      tree decl = SYMBOL_REF_DECL(symbol);
      byte_vector contents;
      cs_reference reference = {};
      reference.name = strip_verbatim_prefix(XSTR(symbol, 0));
      reference.is_public = decl && DECL_P(decl) && TREE_PUBLIC(decl);
      if (encode_pool_entry(symbol, contents)) {
        reference.kind = CS_REFERENCE_CONSTANT;
        reference.contents = {reinterpret_cast<const char *>(contents.address()), contents.length()};
      } else if (SYMBOL_REF_FUNCTION_P(symbol)) {
        reference.kind = CS_REFERENCE_FUNCTION;
        reference.function = decl && TREE_CODE(decl) == FUNCTION_DECL ? wrap_handle(cgraph_node::get(decl)) : nullptr;
      } else
        reference.kind = CS_REFERENCE_DATA;
      visit(context, &reference);
    }
  }
}

cs_convention cs_get_current_convention() {
  cs_convention convention = {};
  if (!cfun)
    return convention;
  const cgraph_rtl_info *info = cgraph_node::rtl_info(current_function_decl);
  copy_registers(convention.clobbered, info->function_used_regs);
  copy_registers(convention.fixed, fixed_reg_set);
  convention.stack_alignment = MAX(crtl->preferred_stack_boundary, crtl->stack_alignment_needed);
  convention.is_leaf = crtl->is_leaf;
  return convention;
}

uint64_t cs_get_frame_size() {
  if (!cfun || !cfun->su || current_function_static_stack_size < 0)
    return 0;
  return current_function_static_stack_size + constant_lower_bound(current_function_pushed_stack_size);
}

void cs_enable_stack_usage() { flag_stack_usage_info = true; }
