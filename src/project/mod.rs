//! Analyzes the translation units of a whole build, and lists each function once.
//!
//! A function with external linkage can be defined in many units. Its definitions become one [`Function`] if their
//! variants have the same code profiles and verdicts:
//!
//! ```text
//! a.o   dot<float> (dot.h:3)   default, avx2   \  one Function
//! b.o   dot<float> (dot.h:3)   default, avx2   /
//! c.o   dot<float> (dot.h:3)   default, avx       another Function
//! ```

pub mod container;
mod error;
mod gaps;
pub mod gate;
pub mod input;
mod linkage;
mod merge;
pub mod output_file;
pub mod plan;
pub mod requirements;
pub mod sources;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{UnitAnalysis, Verdict};
use crate::ir::{AutoCopy, EmissionStatus, Group, GroupId, Rejection, Size, Unit, Variant, VariantId, names};
use crate::lint::advice::{Advice, AdvisedFunction, compute_advice};
use crate::lint::{self, Finding};
pub use error::{FileError, ProjectError};
use input::Input;

pub struct Project<'u> {
    /// Parallel to [`Input::units`].
    analyses: Vec<(UnitAnalysis<'u>, Vec<Finding>)>,
    /// Sorted by source location.
    functions: Vec<FunctionEntry>,
    pub copies: Vec<&'u AutoCopy>,
    pub rejections: BTreeSet<&'u Rejection>,
}

/// Refers to the first definition of a function.
struct FunctionEntry {
    unit_index: usize,
    group_id: GroupId,
    repeat_count: u64,
}

#[derive(Clone, Copy)]
pub struct Function<'p, 'u> {
    pub analysis: &'p UnitAnalysis<'u>,
    pub group: &'u Group,
    pub findings: &'p [Finding],
    /// An index into [`Input::units`].
    pub unit_index: usize,
    /// The number of other units whose instances of the same variants also remain after linking.
    pub repeat_count: u64,
    group_id: GroupId,
}

impl<'u> Project<'u> {
    pub fn new(input: &'u Input) -> Self {
        let units = &input.units;
        let analyze_unit = |unit| {
            let analysis = UnitAnalysis::new(unit);
            let findings = analysis.collect_findings(&format_display_name);
            (analysis, findings)
        };
        let mut analyses: Vec<_> = units.par_iter().map(analyze_unit).collect();
        lint::reconcile_instances(analyses.iter_mut().map(|(analysis, findings)| (&*analysis, findings)));

        let mut functions = deduplicate_functions(&analyses, input);
        functions.sort_by_key(|entry| {
            let group = &units[entry.unit_index].groups[entry.group_id];
            (&group.location, &group.name)
        });
        let rejections = units.iter().flat_map(|unit| &unit.rejections).collect();
        Self { analyses, functions, copies: deduplicate_copies(units), rejections }
    }

    pub fn count_units(&self) -> usize {
        self.analyses.len()
    }

    pub fn list_functions(&self) -> impl ExactSizeIterator<Item = Function<'_, 'u>> {
        self.functions.iter().map(|&FunctionEntry { unit_index, group_id, repeat_count }| {
            let (analysis, unit_findings) = &self.analyses[unit_index];
            let start = unit_findings.partition_point(|finding| finding.group_id < group_id);
            let end = unit_findings.partition_point(|finding| finding.group_id <= group_id);
            let (group, findings) = (&analysis.unit.groups[group_id], &unit_findings[start..end]);
            Function { analysis, group, findings, unit_index, repeat_count, group_id }
        })
    }

    pub fn compute_advice(&self) -> Vec<Advice<'_, 'u>> {
        compute_advice(self.list_functions().map(
            |Function { analysis, group_id, findings, repeat_count, .. }| AdvisedFunction {
                analysis,
                group_id,
                findings,
                repeat_count,
            },
        ))
    }
}

/// Equal definitions of a shared function get one entry. Definitions that differ come from different builds.
fn deduplicate_functions(analyses: &[(UnitAnalysis<'_>, Vec<Finding>)], input: &Input) -> Vec<FunctionEntry> {
    let mut entries: Vec<FunctionEntry> = Vec::new();
    let (mut shared_indices, mut emitted) = (FxHashMap::default(), FxHashSet::default());
    for (unit_index, (analysis, _)) in analyses.iter().enumerate() {
        let summarize_variant = |id| {
            let (variant, verdict) = (analysis.get_variant(id), analysis.get_verdict(id).as_str());
            (
                &variant.target,
                &variant.code.profile.regions,
                verdict,
                variant.emission == EmissionStatus::Emitted,
            )
        };
        for (group_id, group) in analysis.list_analyzed_groups() {
            let mut entry_index = entries.len();
            if group.is_shared {
                let variants = Vec::from_iter(analysis.list_variants(group_id).map(summarize_variant));
                let key = (&group.name, group.location.get_file_name(), group.location.line, variants);
                entry_index = *shared_indices.entry(key).or_insert(entry_index);
            }
            if entry_index == entries.len() {
                entries.push(FunctionEntry { unit_index, group_id, repeat_count: 0 });
            }
            // Two unlinked objects of one source file may belong to different programs, so only an inline function
            // or a template counts as repeated there.
            let linked_file = input.find_linked_file(unit_index);
            let is_inline = group.location.file != analysis.unit.source
                || names::get_template_prefix(&group.name) != group.name;
            let can_repeat = group.is_duplicated_per_unit && (linked_file.is_some() || is_inline);
            if can_repeat && !emitted.insert((entry_index, linked_file)) {
                entries[entry_index].repeat_count += 1;
            }
        }
    }
    entries
}

/// Returns the copies sorted by source location, with each shared copy once.
fn deduplicate_copies(units: &[Unit]) -> Vec<&AutoCopy> {
    let mut copies: Vec<&AutoCopy> = units.iter().flat_map(|unit| &unit.copies).collect();
    let mut seen = FxHashSet::default();
    copies.retain(|copy| {
        !copy.is_shared || seen.insert((&copy.symbol, copy.location.get_file_name(), copy.location.line))
    });
    copies.sort_by_key(|copy| (&copy.location, &copy.symbol));
    copies
}

impl<'u> Function<'_, 'u> {
    pub fn format_name(&self) -> String {
        demangle(&self.group.name)
    }

    pub fn format_short_name(&self) -> String {
        format_display_name(&self.group.name)
    }

    pub fn list_variants(self) -> impl Iterator<Item = (VariantId, &'u Variant, Verdict)> {
        self.analysis
            .list_variants(self.group_id)
            .map(move |id| (id, self.analysis.get_variant(id), self.analysis.get_verdict(id)))
    }

    /// Returns the total size of the redundant variants that were emitted.
    pub fn compute_wasted_size(self) -> Size {
        let is_wasted = |(_, variant, verdict): &(VariantId, &Variant, Verdict)| {
            verdict.get_duplicate_of().is_some() && variant.emission == EmissionStatus::Emitted
        };
        self.list_variants()
            .filter(is_wasted)
            .map(|(_, variant, _)| variant.size.multiply(1 + self.repeat_count))
            .sum()
    }

    pub fn format_finding(&self, finding: &Finding) -> String {
        self.analysis.format_finding(finding, &format_display_name)
    }
}

/// Returns `symbol` unchanged unless it is a valid mangled C++ name.
pub fn demangle(symbol: &str) -> String {
    if symbol.starts_with("_Z")
        && let Ok(parsed) = cpp_demangle::Symbol::new(symbol)
        && let Ok(name) = parsed.demangle()
    {
        return name;
    }
    symbol.to_owned()
}

/// Returns the short name that reports show for `symbol`.
pub fn format_display_name(symbol: &str) -> String {
    names::format_display_name(symbol, &demangle(symbol))
}

/// Prevents text from an input file from injecting terminal escape sequences.
pub fn escape_control_characters(text: impl AsRef<str>) -> String {
    text.as_ref().replace(char::is_control, "\u{fffd}")
}
