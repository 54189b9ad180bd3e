//! Decides which versions a trial build times, where their counters are, and which versions `tune` can select.
//!
//! Each timed function has a *selector*, a byte that `tune` writes. The guard in an entry point jumps to the
//! version whose number, counted from 1, equals the selector. With any other value, the entry point itself runs.
//!
//! ```text
//! number  version           the guard in it can jump to
//! 1       f.default         4
//! 2       f.avx2            1, 4
//! 3       f.avx512f         1, 2, 4
//! 4       x86-64-v3 copy    (a copy has no selector guard; a jump to it also tests its level's flag)
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::version_set::VersionSet;
use crate::analysis::UnitAnalysis;
use crate::ir::function::EmittedFunction;
use crate::ir::trial::{CELL_SIZE, TrialVersion};
use crate::ir::{Features, Variant};

/// Byte offsets in the translation unit's probe data.
#[derive(Default)]
pub struct TrialLayout {
    /// By the symbol of each timed version.
    pub counter_offsets: FxHashMap<String, usize>,
    /// By the symbol of each timed function's original.
    pub selector_offsets: FxHashMap<String, usize>,
    /// The versions whose time includes tail calls to helpers, because those can safely become ordinary calls.
    pub charged_for_tail_calls: FxHashSet<String>,
    pub total_bytes: usize,
}

impl TrialLayout {
    pub fn new(sets: &[VersionSet]) -> Self {
        // The first cell holds the clock.
        let mut layout = Self { total_bytes: CELL_SIZE, ..Self::default() };
        for set in sets.iter().filter(|set| set.candidate.can_be_timed()) {
            let selector_offset = layout.allocate_cell();
            layout.selector_offsets.insert(set.get_original_symbol().to_owned(), selector_offset);
            let copy_symbols = set.list_viable_copies().map(|copy| &copy.symbol);
            for symbol in set.entry_points.iter().map(|entry_point| &entry_point.symbol).chain(copy_symbols) {
                let counter_offset = layout.allocate_cell();
                layout.counter_offsets.insert(symbol.clone(), counter_offset);
                if set.candidate.is_charged_for_tail_calls() {
                    layout.charged_for_tail_calls.insert(symbol.clone());
                }
            }
        }
        layout
    }

    fn allocate_cell(&mut self) -> usize {
        let offset = self.total_bytes;
        self.total_bytes += CELL_SIZE;
        offset
    }

    /// Returns the offsets of all selectors and counters, in ascending order.
    pub fn list_offsets(&self) -> Vec<usize> {
        let mut offsets: Vec<usize> =
            self.counter_offsets.values().chain(self.selector_offsets.values()).copied().collect();
        offsets.sort_unstable();
        offsets
    }
}

/// An entry point or a copy that GCC emitted with probes.
pub struct TimedVersion<'a> {
    /// The variant's target or the copy's label.
    name: String,
    pub symbol: &'a str,
    features: Features,
    /// For a copy, the symbol of the flag that is set if the CPU supports its level.
    pub flag_symbol: Option<String>,
    emitted_variant: &'a Variant,
}

impl TimedVersion<'_> {
    pub fn is_copy(&self) -> bool {
        self.flag_symbol.is_some()
    }
}

/// Returns the versions of `set`, the default first. The result is empty unless every entry point is in `emitted`.
pub fn list_timed_versions<'a>(
    set: &'a VersionSet,
    emitted: &'a FxHashMap<String, EmittedFunction>,
) -> Vec<TimedVersion<'a>> {
    if !set.entry_points.iter().all(|entry_point| emitted.contains_key(&entry_point.symbol)) {
        return Vec::new();
    }
    let entry_points = set.entry_points.iter().map(|entry_point| TimedVersion {
        name: entry_point.target.clone(),
        symbol: &entry_point.symbol,
        features: entry_point.features,
        flag_symbol: None,
        emitted_variant: &emitted[&entry_point.symbol].variant,
    });
    let copies = set.list_viable_copies().map(|copy| TimedVersion {
        name: copy.version.to_string(),
        symbol: &copy.symbol,
        features: copy.features,
        flag_symbol: Some(copy.version.level.format_flag_symbol()),
        emitted_variant: &emitted[&copy.symbol].variant,
    });
    entry_points.chain(copies).collect()
}

/// Returns the versions that the guard in `entry_point` can jump to, each with its selector value: every copy,
/// and each other variant that runs wherever `entry_point` does.
pub fn list_selector_targets<'v, 'a>(
    versions: &'v [TimedVersion<'a>],
    entry_point: &TimedVersion<'_>,
) -> Vec<(usize, &'v TimedVersion<'a>)> {
    let baseline = versions[0].features;
    let is_selectable = |version: &TimedVersion<'_>| {
        version.symbol != entry_point.symbol
            && (version.is_copy() || version.features.runs_wherever(entry_point.features, baseline))
    };
    (1..=u8::MAX.into()).zip(versions).filter(|(_, version)| is_selectable(version)).collect()
}

/// Maps the symbol of each variant to that of its replacement if it is redundant, or else to itself.
pub fn map_replacements<'a>(analysis: &'a UnitAnalysis<'_>) -> FxHashMap<&'a str, &'a str> {
    let get_symbol = |id| analysis.get_variant(id).symbol.as_str();
    analysis
        .list_all_variants()
        .map(|id| (get_symbol(id), get_symbol(analysis.resolve_redundant(id))))
        .collect()
}

/// Describes `versions[index]` for `tune`. `replacements` is the result of [`map_replacements`].
pub fn describe_version(
    versions: &[TimedVersion<'_>],
    index: usize,
    replacements: &FxHashMap<&str, &str>,
    layout: &TrialLayout,
) -> TrialVersion {
    let (version, default) = (&versions[index], &versions[0]);
    let has_same_code = |other: &TimedVersion<'_>| match replacements.get(version.symbol) {
        Some(&replacement) => replacement == other.symbol,
        // A copy also runs on CPUs that the resolver never sends to a non-default variant with the same code.
        None if !other.is_copy() && other.symbol != default.symbol => false,
        None => {
            other.emitted_variant.code.digest == version.emitted_variant.code.digest
                && other.emitted_variant.calls == version.emitted_variant.calls
        }
    };
    let is_fallback = |&other: &usize| {
        other != index && versions[other].features.runs_wherever(version.features, default.features)
    };
    TrialVersion {
        name: version.name.clone(),
        is_copy: version.is_copy(),
        subset_versions: (0..versions.len()).filter(is_fallback).collect(),
        feature_count: (version.features | default.features).0.count_ones(),
        identical_index: versions[..index].iter().position(has_same_code),
        bytes: version.emitted_variant.size.bytes,
        counters_offset: layout.counter_offsets[version.symbol],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::tests::create_variant;
    use crate::passes::version_set::tests::create_version_set;

    /// Three variants with the baseline 0b001, and a copy that has the code of `f.a`.
    fn create_emitted() -> [Variant; 4] {
        [("default", 0b001, 1), ("a", 0b010, 2), ("ab", 0b110, 3), ("copy", 0b011, 2)]
            .map(|(target, features, digest)| create_variant("f", target, features, digest))
    }

    fn create_version(emitted: &Variant) -> TimedVersion<'_> {
        TimedVersion {
            name: emitted.target.clone(),
            symbol: &emitted.symbol,
            features: emitted.features,
            flag_symbol: (emitted.target == "copy").then(|| "flag".into()),
            emitted_variant: emitted,
        }
    }

    #[test]
    fn selector_targets_are_copies_and_variants_with_subset_features() {
        let emitted = create_emitted();
        let versions = emitted.each_ref().map(create_version);
        let list_values = |index: usize| {
            Vec::from_iter(list_selector_targets(&versions, &versions[index]).iter().map(|&(value, _)| value))
        };
        assert_eq!([0, 1, 2].map(list_values), [vec![4], vec![1, 4], vec![1, 2, 4]]);
    }

    #[test]
    fn copy_is_duplicate_of_default_but_not_of_other_variant() {
        let layout = TrialLayout {
            counter_offsets: FxHashMap::from_iter([("f.copy".into(), CELL_SIZE)]),
            ..TrialLayout::default()
        };
        let describe_copy = |emitted: &[Variant; 4]| {
            describe_version(&emitted.each_ref().map(create_version), 3, &FxHashMap::default(), &layout)
        };
        let mut emitted = create_emitted();
        let description = describe_copy(&emitted);
        assert_eq!((description.identical_index, description.subset_versions), (None, vec![0, 1]));
        emitted[3].code = emitted[0].code.clone();
        assert_eq!(describe_copy(&emitted).identical_index, Some(0));
    }

    #[test]
    fn layout_has_only_clock_cell_when_no_function_is_timed() {
        let layout = TrialLayout::new(&[create_version_set()]);
        assert_eq!((layout.list_offsets(), layout.total_bytes), (vec![], CELL_SIZE));
    }
}
