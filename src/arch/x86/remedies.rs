//! The x86 facts about targets that lint rules and advice need.
//!
//! A feature target enables only that feature and those that it implies. An ISA level (`arch=x86-64-vN`) enables
//! a set of features that CPUs nearly always have together, so most remedies recommend a level.
//!
//! ```text
//! avx2 variant that calls fma()             stronger target: arch=x86-64-v3
//! avx512f variant with a 256-bit vpaddb     stronger target: arch=x86-64-v4
//! avx2 combined with fma                    arch=x86-64-v3
//! ```

use super::X86;
use super::instructions::COUNT_REGISTER_SUFFIX;
use crate::arch::remedies::{Remedies, StrongerTarget, TargetDeficiency, is_gcc_at_least};
use crate::ir::Variant;
use crate::text::is_listed;

/// The oldest GCC whose resolvers can test for `arch=x86-64-vN`.
const MIN_GCC_VERSION_FOR_LEVELS: u32 = 12;

const LEVEL_V3: &str = "arch=x86-64-v3";
const LEVEL_V4: &str = "arch=x86-64-v4";

/// Each ISA level, and the features that it adds to the previous level.
const LEVELS: [(&str, &str); 3] = [
    ("arch=x86-64-v2", "sse3 ssse3 sse4.1 sse4.2 popcnt"),
    (LEVEL_V3, "avx avx2 bmi bmi2 f16c fma lzcnt movbe"),
    (LEVEL_V4, "avx512f avx512bw avx512cd avx512dq avx512vl"),
];

/// Library functions for which x86-64-v3 has an instruction, and the targets that lack the instruction although
/// their CPUs nearly always support the whole level.
const REPLACEABLE_CALLS: [(&str, &str); 2] =
    [("fma fmaf __extendhfsf2 __truncsfhf2", "avx2 bmi2"), ("__popcountdi2 __popcountsi2", "bmi2")];

impl Remedies for X86 {
    /// Maps `__SSE4_1__` to `sse4.1`. The caller asks GCC whether the result is a valid feature.
    fn map_macro_to_feature(&self, name: &str) -> Option<String> {
        let stem = name.strip_prefix("__")?.strip_suffix("__")?;
        let is_uppercase = !stem.bytes().any(|byte| byte.is_ascii_lowercase());
        is_uppercase.then(|| stem.to_ascii_lowercase().replace('_', "."))
    }

    fn get_level_pattern(&self, gcc_version: u32) -> Option<&'static str> {
        supports_levels(gcc_version).then_some("arch=x86-64-vN")
    }

    fn is_obsolete(&self, target: &str) -> bool {
        matches!(target, "fma4" | "xop")
    }

    fn combine_targets(&self, targets: [&str; 2], gcc_version: u32) -> Option<String> {
        let find_level_index = |target| {
            LEVELS.iter().position(|&(level, features)| level == target || is_listed(features, target))
        };
        let (level, _) = LEVELS[find_level_index(targets[0])?.max(find_level_index(targets[1])?)];
        supports_levels(gcc_version).then(|| level.to_owned())
    }

    fn find_missing_vector_target(&self, targets: &[&str], gcc_version: u32) -> Option<&'static str> {
        if targets.iter().any(|&target| target == LEVEL_V3 || is_listed("avx avx2 fma", target)) {
            return None;
        }
        Some(if supports_levels(gcc_version) { LEVEL_V3 } else { "avx2" })
    }

    fn find_stronger_target(&self, variant: &Variant, siblings: &[Variant]) -> Option<StrongerTarget> {
        let uses_fma = |sibling: &Variant| sibling.target == "fma" && sibling.code.profile.has_fma;
        let (target, deficiency) = match (find_replaceable_call(variant), &*variant.target) {
            (Some(symbol), _) => (LEVEL_V3, TargetDeficiency::LibraryCall { symbol: symbol.to_owned() }),
            (None, "avx2") if siblings.iter().any(uses_fma) => (LEVEL_V3, TargetDeficiency::NoFma),
            (None, "avx2") if has_variable_shift_in_loop(variant) => {
                (LEVEL_V3, TargetDeficiency::NoBmi2Shifts)
            }
            (None, "avx512f") if has_narrow_elements_in_loop(variant) => {
                (LEVEL_V4, TargetDeficiency::NoAvx512Bw)
            }
            _ => return None,
        };
        Some(StrongerTarget { deficiency, target, min_gcc_version: MIN_GCC_VERSION_FOR_LEVELS })
    }
}

fn supports_levels(gcc_version: u32) -> bool {
    is_gcc_at_least(gcc_version, MIN_GCC_VERSION_FOR_LEVELS)
}

/// Returns the first function in `REPLACEABLE_CALLS` that `variant` calls only because of its target.
fn find_replaceable_call(variant: &Variant) -> Option<&str> {
    for (functions, targets) in REPLACEABLE_CALLS {
        if is_listed(targets, &variant.target)
            && let Some(call) = variant.calls.iter().find(|call| is_listed(functions, &call.symbol))
        {
            return Some(&call.symbol);
        }
    }
    None
}

/// Whether a loop has 256-bit operations on 8-bit or 16-bit elements, whose 512-bit forms need AVX512BW.
/// Widening moves (`pmov*`) are excluded, because they only feed operations on wider elements.
fn has_narrow_elements_in_loop(variant: &Variant) -> bool {
    let mut operations = variant.code.profile.list_loops().flat_map(|region| &region.operations);
    operations.any(|(operation, _)| {
        let name = &*operation.name;
        operation.width == 256
            && name.starts_with('p')
            && name.ends_with(['b', 'w'])
            && !name.starts_with("pmov")
    })
}

fn has_variable_shift_in_loop(variant: &Variant) -> bool {
    let mut operations = variant.code.profile.list_loops().flat_map(|region| &region.operations);
    operations.any(|(operation, _)| operation.name.ends_with(COUNT_REGISTER_SUFFIX))
}
