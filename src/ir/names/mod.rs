//! Parses the prefixes and suffixes that GCC adds to a function's symbol.
//!
//! ```text
//! f.avx2                the avx2 variant of f
//! f.avx2.constprop.0    a function derived from its parent, f.avx2
//! _ZGVbN4v_f            a SIMD clone of f
//! f.lto_priv.0          a local f that LTO promoted to a global symbol
//! ```

mod demangled;

pub use demangled::{
    format_baseline_name, format_diagnostic_name, format_display_name, matches_pattern, shorten_name,
    strip_template_arguments,
};

pub const RESOLVER_SUFFIX: &str = ".resolver";
const LTO_PRIVATE_INFIX: &str = ".lto_priv.";

/// Whether LTO made a local symbol global, for other partitions to use.
pub fn is_promoted(symbol: &str) -> bool {
    symbol.contains(LTO_PRIVATE_INFIX)
}

/// `f` for the variants `f.avx2`, `f.avx2.0`, `f._Msve2` and `f.popcnt_sse4.2`, if the suffix
/// spells `target`. A hand-written default has no suffix.
pub fn strip_target_suffix<'s>(symbol: &'s str, target: &str) -> Option<&'s str> {
    // Each architecture reorders and punctuates the target in a suffix differently, so compare only the
    // sorted lowercase letters and digits.
    let sort_letters = |text: &str| {
        let mut letters: Vec<u8> =
            text.bytes().filter(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()).collect();
        letters.sort_unstable();
        letters
    };
    let symbol = symbol.split_once(LTO_PRIVATE_INFIX).map_or(symbol, |(symbol, _)| symbol);
    let expected = sort_letters(target);
    let strip_suffix = |name: &'s str| {
        let mut dots = name.rmatch_indices('.').map(|(index, _)| index);
        dots.find(|&index| sort_letters(&name[index..]) == expected).map(|index| &name[..index])
    };
    let is_plain_default = target == super::DEFAULT_TARGET && !symbol.contains('.');
    strip_suffix(symbol)
        .or_else(|| strip_suffix(strip_number_suffix(symbol)?))
        .or(is_plain_default.then_some(symbol))
}

/// `f.avx2` for `f.avx2.constprop.0.isra.0`, and for its SIMD clone `_ZGVbN4v_f.avx2`.
pub fn find_parent_symbol(symbol: &str) -> Option<&str> {
    let find_parent = |name| {
        let stem = strip_number_suffix(name)?;
        [".constprop", ".isra", ".part", ".simdclone"].iter().find_map(|suffix| stem.strip_suffix(suffix))
    };
    let last = std::iter::successors(Some(strip_simd_prefix(symbol)), |&name| find_parent(name)).last();
    last.filter(|&parent| parent != symbol)
}

/// `f` for its vector variant `_ZGVbN4v_f`. Returns any other symbol unchanged.
pub fn strip_simd_prefix(symbol: &str) -> &str {
    symbol.strip_prefix("_ZGV").and_then(|rest| rest.split_once('_')).map_or(symbol, |(_, scalar)| scalar)
}

/// The function in the source that `symbol` came from: `f` for `f.avx2.constprop.0`.
pub fn strip_suffixes(symbol: &str) -> &str {
    symbol.split_once('.').map_or(symbol, |(stem, _)| stem)
}

/// The symbol without the suffixes that depend on GCC's optimizations: `f._omp_fn.0` for
/// `f._omp_fn.0.constprop.3`.
pub fn strip_optimization_suffixes(symbol: &str) -> String {
    let is_optimization_suffix = |part: &str| matches!(part, "constprop" | "isra" | "part" | "lto_priv");
    let suffixes = symbol.split('.').skip(1).take_while(|part| !is_optimization_suffix(part));
    std::iter::once(strip_suffixes(symbol)).chain(suffixes).collect::<Vec<_>>().join(".")
}

/// The prefix of a mangled name that all instances of its template share: `_ZN3Vec` for
/// `_ZN3VecILm3EE3sumEv`. Returns a symbol that is not mangled, or not a template instance, unchanged.
pub fn get_template_prefix(symbol: &str) -> &str {
    let Some(mut rest) = symbol.strip_prefix("_Z") else { return symbol };
    while !rest.is_empty() && !rest.starts_with('I') {
        // A mangled identifier is prefixed with its length.
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let length = rest[..digits].parse().map_or(1, |length: usize| length.saturating_add(digits));
        rest = rest.get(length..).unwrap_or_default();
    }
    &symbol[..symbol.len() - rest.len()]
}

/// Whether `symbol` ends in a numeric suffix, as GCC 11's variants do.
pub fn is_numbered(symbol: &str) -> bool {
    strip_number_suffix(symbol).is_some()
}

/// Whether the label `name` is the function `symbol` or its `.cold` part.
pub fn is_part_of(name: &[u8], symbol: &str) -> bool {
    name.strip_prefix(symbol.as_bytes()).is_some_and(|rest| rest.is_empty() || rest.starts_with(b".cold"))
}

/// Whether `symbol` is a vector variant of a function, from `omp declare simd` or libmvec.
pub fn is_vector_variant(symbol: &str) -> bool {
    symbol.starts_with("_ZGV") || symbol.contains(".simdclone")
}

fn strip_number_suffix(symbol: &str) -> Option<&str> {
    symbol.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strip_target_suffix_accepts_each_spelling() {
        for (symbol, target, function) in [
            ("f.avx2", "avx2", Some("f")),
            ("f.avx2.0", "avx2", Some("f")),
            ("f.arch_x86_64_v3.lto_priv.1", "arch=x86-64-v3", Some("f")),
            ("f._MdotprodMcrc", "crc+dotprod", Some("f")),
            ("_Z1fi.popcnt_sse4.2", "sse4.2,popcnt", Some("_Z1fi")),
            ("f._omp_fn.0.default", "default", Some("f._omp_fn.0")),
            ("_Z1fi", "default", Some("_Z1fi")),
            ("f.avx2.constprop.0", "avx2", None),
            ("fast", "avx2", None),
        ] {
            assert_eq!(strip_target_suffix(symbol, target), function, "{symbol}");
        }
    }

    #[test]
    fn template_prefix_ends_before_arguments() {
        for (symbol, start) in [
            ("_ZNK3VecILm3EE3sumEv", "_ZNK3Vec"),
            ("_Z4InitIiEvT_", "_Z4Init"),
            ("_Z1fi", "_Z1fi"),
            ("fIx", "fIx"),
        ] {
            assert_eq!(get_template_prefix(symbol), start);
        }
    }

    #[test]
    fn find_parent_symbol_strips_derived_suffixes() {
        assert_eq!(find_parent_symbol("f.avx2.constprop.0.isra.12"), Some("f.avx2"));
        assert_eq!(find_parent_symbol("_ZGVbN4vv__Z1fii.avx2"), Some("_Z1fii.avx2"));
        assert_eq!(find_parent_symbol("f.part.0.avx2"), None);
    }
}
