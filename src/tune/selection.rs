//! Chooses the versions to build from their measured speeds.
//!
//! Versions are visited in order of increasing feature count. Each is compared with its *fallback*: the version that
//! its CPUs would run without it. It is built if it is faster in some timing and slower in none.
//!
//! ```text
//! default     1.00            always built
//! avx         0.67 ± 0.02     slower than default
//! avx2        1.90 ± 0.02     built
//! x86-64-v3   1.92 ± 0.02     equal to avx2, within the error
//! avx512f     not measured    built, and left to prune
//! ```

use std::collections::BTreeMap;

use crate::analysis::thresholds::{MAX_COPY_COUNT, MAX_TIE_ERROR, MIN_TIME_SAVING, MIN_TIME_SAVING_PER_BYTE};
use crate::ir::plan::{Plan, PlanEntry, Timing};
use crate::ir::trial::{TrialFunction, TrialVersion};
use crate::passes::multiversion::Version;

/// One function's result in one `tune` session.
pub struct Measurement<'t> {
    pub function: &'t TrialFunction,
    pub timing: Timing,
    pub is_too_noisy: bool,
}

#[derive(PartialEq)]
enum Comparison {
    Faster,
    /// The speeds are equal within the error, or a copy saves too little time for its size.
    Tie,
    Slower,
    /// The error is too large to establish a tie.
    Inconclusive,
}

/// Returns the plan that replaces `previous`. With `is_additive`, it keeps everything that `measurements` do not
/// supersede. Otherwise it keeps only the earlier decisions that were too noisy to measure again.
pub fn update_plan(previous: Plan, measurements: Vec<Measurement<'_>>, is_additive: bool) -> Plan {
    let mut previous_entries: BTreeMap<_, _> = previous
        .functions
        .into_iter()
        .map(|entry| ((entry.name.clone(), entry.file.clone()), entry))
        .collect();
    let mut entries = Vec::new();
    for measurement in measurements {
        let function = measurement.function;
        let previous_entry = previous_entries.remove(&(function.name.clone(), function.file.clone()));
        let entry = update_entry(previous_entry, measurement, is_additive);
        // A function without `target_clones` that takes no time needs no entry.
        if function.has_target_clones
            || entry.has_effect()
            || entry.timings.iter().any(|timing| timing.share > 0.0)
        {
            entries.push(entry);
        }
    }
    if is_additive {
        entries.extend(previous_entries.into_values());
    }
    Plan::new(entries)
}

fn update_entry(previous: Option<PlanEntry>, measurement: Measurement<'_>, is_additive: bool) -> PlanEntry {
    let Measurement { function, timing, is_too_noisy } = measurement;
    let has_large_error = timing.speeds.iter().any(|speed| speed.error > MAX_TIE_ERROR);
    let is_measured = timing.speeds.len() > 1;
    match previous {
        Some(mut entry) if is_additive || is_too_noisy || has_large_error => {
            if !is_measured && entry.has_effect() {
                if is_additive && !entry.timings.iter().any(|other| other.has_same_conditions(&timing)) {
                    entry.timings.push(timing);
                }
                return entry;
            }
            let mut timings = if is_additive { entry.timings.clone() } else { Vec::new() };
            timings.retain(|other| !other.has_same_conditions(&timing));
            timings.push(timing);
            create_plan_entry(function, timings, Some(&entry))
        }
        _ => create_plan_entry(function, vec![timing], None),
    }
}

/// `timings` can come from any number of workloads and machines. For a version that they leave undecided, the entry
/// repeats the decision in `previous`.
pub fn create_plan_entry(
    function: &TrialFunction,
    timings: Vec<Timing>,
    previous: Option<&PlanEntry>,
) -> PlanEntry {
    let (mut variants, mut copies) = (Vec::new(), Vec::new());
    for index in select_versions(&function.versions, &timings, previous) {
        match function.versions.get(index) {
            Some(version) if version.is_copy => copies.push(version.name.clone()),
            Some(version) => variants.push(version.name.clone()),
            None => {}
        }
    }
    let is_measured = timings.iter().any(|timing| timing.speeds.len() > 1);
    let mut entry = PlanEntry {
        name: function.name.clone(),
        file: function.file.clone(),
        variants: (function.has_target_clones && is_measured).then_some(variants),
        listed: previous.and_then(|previous| previous.listed.clone()),
        copies,
        timings,
    };
    if let Some(previous) = previous {
        keep_absent_versions(&mut entry, previous, &function.versions);
    }
    entry
}

/// Returns the indices of the versions to build, starting with 0 for the default.
fn select_versions(
    versions: &[TrialVersion],
    timings: &[Timing],
    previous: Option<&PlanEntry>,
) -> Vec<usize> {
    let mut candidates: Vec<usize> = (1..versions.len()).collect();
    candidates.sort_by_key(|&index| (versions[index].feature_count, versions[index].is_copy));
    let mut selected = vec![0];
    for index in candidates {
        let candidate = &versions[index];
        let fallbacks: Vec<usize> = selected
            .iter()
            .rev()
            .copied()
            .filter(|other| candidate.subset_versions.contains(other))
            .collect();
        // Only one copy for an ISA level can run, so the candidate would replace a selected one.
        let same_level_copy = fallbacks.iter().copied().find(|&other| {
            candidate.is_copy && versions[other].is_copy && versions[other].subset_versions.contains(&index)
        });
        let added_bytes =
            candidate.bytes.saturating_sub(same_level_copy.map_or(0, |other| versions[other].bytes));

        // Each timing compares the candidate with the most specific fallback that it measured.
        let compare_with_fallback = |timing| {
            fallbacks
                .iter()
                .find_map(|&other| compare_speeds(timing, candidate, &versions[other], added_bytes))
        };
        let comparisons: Vec<Comparison> = timings.iter().filter_map(compare_with_fallback).collect();
        let is_faster =
            comparisons.contains(&Comparison::Faster) && !comparisons.contains(&Comparison::Slower);
        let is_undecided = comparisons.iter().all(|comparison| *comparison == Comparison::Inconclusive);
        let is_built_if_undecided = match previous {
            Some(previous) if candidate.is_copy => previous.copies.contains(&candidate.name),
            Some(previous) if previous.variants.is_some() => previous.builds_variant(&candidate.name),
            _ => comparisons.is_empty() && !candidate.is_copy,
        };
        if is_faster || (is_undecided && is_built_if_undecided) {
            selected.retain(|&other| Some(other) != same_level_copy);
            selected.push(index);
        }
    }
    // The copies with the fewest features are dropped first.
    let copies: Vec<usize> = selected[1..].iter().copied().filter(|&index| versions[index].is_copy).collect();
    let excess_copies = &copies[..copies.len().saturating_sub(MAX_COPY_COUNT)];
    selected.retain(|index| !excess_copies.contains(index));
    selected
}

/// Adds to `entry` the versions that `previous` builds and `versions` lacks. They come from another trial build,
/// such as one for another architecture.
fn keep_absent_versions(entry: &mut PlanEntry, previous: &PlanEntry, versions: &[TrialVersion]) {
    let is_absent = |label: &&String| versions.iter().all(|version| version.name != **label);
    let find_level =
        |label: &String| Version::find_in_any_architecture(label).map(|version| version.level.name);
    for label in previous.copies.iter().filter(is_absent) {
        if entry.copies.iter().all(|copy| find_level(copy) != find_level(label)) {
            entry.copies.push(label.clone());
        }
    }
    if let Some(variants) = &mut entry.variants {
        variants.extend(previous.variants.iter().flatten().filter(is_absent).cloned());
    }
}

/// Returns `None` unless `timing` has both speeds. To count as faster, a copy must also save enough of the
/// workload's time for `added_bytes`.
fn compare_speeds(
    timing: &Timing,
    candidate: &TrialVersion,
    fallback: &TrialVersion,
    added_bytes: u64,
) -> Option<Comparison> {
    let find_speed =
        |version: &TrialVersion| timing.speeds.iter().find(|speed| speed.version == version.name);
    let (candidate_speed, fallback_speed) = (find_speed(candidate)?, find_speed(fallback)?);
    let margin = 1.0 + candidate_speed.error.max(fallback_speed.error);
    let time_saving = timing.share * (1.0 / fallback_speed.speed - 1.0 / candidate_speed.speed);
    let is_profitable = !candidate.is_copy
        || time_saving >= MIN_TIME_SAVING.max(MIN_TIME_SAVING_PER_BYTE * added_bytes as f64);
    Some(match candidate_speed.speed / fallback_speed.speed {
        ratio if ratio > margin && is_profitable => Comparison::Faster,
        ratio if ratio < 1.0 / margin => Comparison::Slower,
        ratio if ratio <= margin && margin > 1.0 + MAX_TIE_ERROR => Comparison::Inconclusive,
        _ => Comparison::Tie,
    })
}
