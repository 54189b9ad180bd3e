//! Classifies the calls in a function. Only built-ins and internal functions are recognized by name.

use crate::ir::function::{CalleeKind, SourceCall};
use crate::text::is_listed;

/// Functions that newer CPUs implement in one instruction.
const PROFITABLE_BUILTINS: [&str; 10] =
    ["popcount", "parity", "clz", "floor", "ceil", "trunc", "rint", "round", "fma", "nearbyint"];

/// Other built-ins that do not prevent vectorization.
const VECTORIZABLE_BUILTINS: &str = "sqrt sqrtf fabs* copysign* bswap* expect* abs labs";

/// Built-ins that can call back into the program or change the floating-point environment.
const OPAQUE_BUILTINS: &str =
    "GOMP_* GOACC_* fe* ia32_ldmxcsr ia32_fxrstor* ia32_xrstor* aarch64_set_fp* apply*";

/// Returns the name of a built-in without its `__builtin_` prefix, or `None` for any other callee.
fn get_builtin_name(call: &SourceCall) -> Option<&str> {
    (call.kind == CalleeKind::Builtin).then(|| call.callee.trim_start_matches("__builtin_"))
}

pub fn is_profitable_builtin(call: &SourceCall) -> bool {
    let name = call.callee.trim_start_matches("__builtin_").to_ascii_lowercase();
    // The stem can have a type suffix, as in `floorf` and `popcountll`.
    let has_stem = |stem: &&str| matches!(name.strip_prefix(stem), Some("" | "f" | "l" | "ll"));
    call.kind != CalleeKind::Ordinary && PROFITABLE_BUILTINS.iter().any(has_stem)
}

/// Whether the call is likely to dominate the time of its loop. GCC expands small `memcpy` calls inline.
pub fn is_opaque(call: &SourceCall) -> bool {
    let is_block_operation = get_builtin_name(call).is_some_and(|name| is_listed("mem* __mem*", name));
    call.writes_memory && !is_block_operation && !is_vectorizable(call)
}

pub fn is_vectorizable(call: &SourceCall) -> bool {
    is_profitable_builtin(call)
        || get_builtin_name(call).is_some_and(|name| is_listed(VECTORIZABLE_BUILTINS, name))
        || (call.kind == CalleeKind::Internal && !call.writes_memory)
}

/// Whether `call` is a square root that sets `errno`, which the vectorizer cannot handle.
pub fn is_errno_sqrt(call: &SourceCall) -> bool {
    call.writes_memory && matches!(get_builtin_name(call), Some("sqrt" | "sqrtf"))
}

pub fn is_allocation(call: &SourceCall) -> bool {
    matches!(get_builtin_name(call), Some("malloc" | "calloc" | "realloc"))
}

pub fn is_fma_call(name: &str, kind: CalleeKind) -> bool {
    match kind {
        CalleeKind::Builtin => matches!(name, "fma" | "fmaf"),
        CalleeKind::Internal => matches!(name.trim_start_matches("COND_"), "FMA" | "FMS" | "FNMA" | "FNMS"),
        CalleeKind::Ordinary => false,
    }
}

/// Whether the built-in `name` neither calls back into the program nor changes the floating-point environment.
pub fn is_self_contained_builtin(name: &str) -> bool {
    !is_listed(OPAQUE_BUILTINS, name.trim_start_matches("__builtin_"))
}
