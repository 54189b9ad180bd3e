// Conversions between GCC's types and the opaque ones in shim.h.

#ifndef CLONESCAN_HANDLES_H
#define CLONESCAN_HANDLES_H

#include "gcc-compat.h"

#define CS_HANDLE(Handle, GccType)                                                    \
  inline Handle *wrap_handle(GccType *object) { return reinterpret_cast<Handle *>(object); } \
  inline GccType *unwrap_handle(Handle *handle) { return reinterpret_cast<GccType *>(handle); }

CS_HANDLE(cs_symbol, cgraph_node)
CS_HANDLE(cs_body, function)
CS_HANDLE(cs_block, basic_block_def)
CS_HANDLE(cs_statement, gimple)
CS_HANDLE(cs_tree, tree_node)

inline cs_text to_text(const char *string) { return {string, string ? strlen(string) : 0}; }

inline cs_text to_text(tree identifier) {
  if (!identifier)
    return {};
  return {IDENTIFIER_POINTER(identifier), IDENTIFIER_LENGTH(identifier)};
}

// A leading '*' tells GCC to emit the rest of an assembler name verbatim.
inline cs_text strip_verbatim_prefix(const char *name) { return to_text(name + (*name == '*')); }

// Avoids DECL_ASSEMBLER_NAME, which assigns a name on first use and can thereby renumber other symbols.
inline cs_text get_decl_name(tree decl) {
  if (HAS_DECL_ASSEMBLER_NAME_P(decl) && DECL_ASSEMBLER_NAME_SET_P(decl))
    return strip_verbatim_prefix(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME_RAW(decl)));
  return to_text(DECL_NAME(decl));
}

// The block of an ad hoc location is a lexical scope, which GCC may garbage-collect.
inline cs_location strip_location_block(location_t location) { return LOCATION_LOCUS(location); }

#endif
