//! Compares a plan with a build, in both directions: the build must have what the plan lists, and nothing else.
//!
//! ```text
//! plan entry                          unit                                  mismatch
//! blend: variants = [default, avx]    blend.default, blend.avx, blend.fma   ExtraVariants [fma]
//! mix: copies = [x86-64-v3, sve2]     an x86 unit with no copy of mix       MissingVersions [x86-64-v3]
//! none                                scale.auto_x86_64_v3                  ExtraCopy
//! ```

use std::collections::{BTreeMap, BTreeSet};

use crate::arch;
use crate::arch::guard::Guards;
use crate::ir::plan::{Plan, PlanEntry};
use crate::ir::{BuildMode, DEFAULT_TARGET, GroupKind, SourceLocation, Unit};
use crate::passes::multiversion::Version;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlanMismatch {
    TrialUnit {
        source: String,
    },
    /// The unit has versions, and was compiled without the `plan` argument.
    UnplannedUnit {
        source: String,
    },
    UnlistedFunction {
        function: String,
        location: SourceLocation,
    },
    ExtraVariants {
        function: String,
        location: SourceLocation,
        targets: Vec<String>,
    },
    ExtraCopy {
        function: String,
        location: SourceLocation,
        label: String,
    },
    MissingVersions {
        function: String,
        labels: Vec<String>,
    },
}

/// The `name` and `file` of a [`PlanEntry`].
type EntryKey<'p> = (&'p str, Option<&'p str>);

fn get_entry_key(entry: &PlanEntry) -> EntryKey<'_> {
    (&entry.name, entry.file.as_deref())
}

fn find_guards(unit: &Unit) -> Option<&'static dyn Guards> {
    arch::find_architecture(&unit.architecture)?.get_guards()
}

/// Lists the labels of the copies that `entry` requests on the architecture of `unit`.
pub fn list_expected_copies(entry: &PlanEntry, unit: &Unit) -> Vec<String> {
    let versions = find_guards(unit).map(|guards| Version::parse_labels(&entry.copies, guards));
    versions.unwrap_or_default().iter().map(Version::to_string).collect()
}

/// Lists the variants and copies that `entry` requests on the architecture of `unit`.
fn list_expected_versions(entry: &PlanEntry, unit: &Unit) -> Vec<String> {
    let mut labels: Vec<String> = entry.variants.iter().flatten().cloned().collect();
    labels.retain(|label| !Version::is_other_architecture_label(label, find_guards(unit)));
    labels.extend(list_expected_copies(entry, unit));
    labels
}

/// Returns the mismatches between `plan` and the units, sorted.
pub fn find_mismatches(plan: &Plan, units: &[Unit]) -> BTreeSet<PlanMismatch> {
    let mut mismatches = BTreeSet::new();
    for unit in units {
        check_unit(plan, unit, &mut mismatches);
    }
    for entry in list_unmatched_entries(plan, units) {
        let labels: BTreeSet<String> =
            units.iter().flat_map(|unit| list_expected_versions(entry, unit)).collect();
        let labels = if labels.is_empty() { vec![DEFAULT_TARGET.to_owned()] } else { Vec::from_iter(labels) };
        mismatches.insert(PlanMismatch::MissingVersions { function: entry.name.clone(), labels });
    }
    mismatches
}

/// Lists the entries that request a version on the architecture of `units`, for a function that no unit records.
pub fn list_unmatched_entries<'p>(plan: &'p Plan, units: &[Unit]) -> Vec<&'p PlanEntry> {
    let matched: BTreeSet<_> =
        units.iter().flat_map(|unit| collect_built_versions(plan, unit).into_keys()).collect();
    let is_applicable = |entry: &PlanEntry| {
        units.iter().any(|unit| entry.variants.is_some() || !list_expected_copies(entry, unit).is_empty())
    };
    plan.functions
        .iter()
        .filter(|entry| !matched.contains(&get_entry_key(entry)) && is_applicable(entry))
        .collect()
}

/// Maps each entry that matches a function recorded in `unit` to the labels of the versions that were built.
fn collect_built_versions<'p, 'u>(
    plan: &'p Plan,
    unit: &'u Unit,
) -> BTreeMap<EntryKey<'p>, (&'p PlanEntry, Vec<&'u str>)> {
    let mut built = BTreeMap::new();
    let mut add_versions =
        |symbol: &str, location: &SourceLocation, labels: &mut dyn Iterator<Item = &'u str>| {
            if let Some(entry) = plan.find_entry(symbol, location) {
                built.entry(get_entry_key(entry)).or_insert((entry, Vec::new())).1.extend(labels);
            }
        };
    for group in unit.groups.iter().filter(|group| group.kind == GroupKind::Cloned) {
        add_versions(
            &group.name,
            &group.location,
            &mut group.variants.iter().map(|variant| &*variant.target),
        );
    }
    for copy in &unit.copies {
        add_versions(&copy.function, &copy.location, &mut std::iter::once(&*copy.target));
    }
    for rejection in &unit.rejections {
        add_versions(&rejection.function, &rejection.location, &mut std::iter::empty());
    }
    built
}

fn check_unit(plan: &Plan, unit: &Unit, mismatches: &mut BTreeSet<PlanMismatch>) {
    let list_cloned_groups = || unit.groups.iter().filter(|group| group.kind == GroupKind::Cloned);
    let source = unit.source.clone();
    match unit.mode {
        BuildMode::Trial => {
            mismatches.insert(PlanMismatch::TrialUnit { source });
            return;
        }
        BuildMode::Scan | BuildMode::Auto
            if list_cloned_groups().next().is_some() || !unit.copies.is_empty() =>
        {
            mismatches.insert(PlanMismatch::UnplannedUnit { source });
        }
        _ => {}
    }

    for group in list_cloned_groups() {
        let (function, location) = (group.name.clone(), group.location.clone());
        let Some(entry) = plan.find_entry(&group.name, &group.location) else {
            mismatches.insert(PlanMismatch::UnlistedFunction { function, location });
            continue;
        };
        let mut targets: Vec<String> = group.variants.iter().map(|variant| variant.target.clone()).collect();
        targets.retain(|target| !entry.names_variant(target) && !group.required_targets.contains(target));
        if !targets.is_empty() {
            mismatches.insert(PlanMismatch::ExtraVariants { function, location, targets });
        }
        // An entry with no `variants` requests every target that the resolver tests.
        let is_built = |target: &String| group.variants.iter().any(|variant| variant.target == *target);
        let mut labels = group.dispatch_order.clone();
        labels.retain(|target| entry.variants.is_none() && !is_built(target));
        if !labels.is_empty() {
            mismatches.insert(PlanMismatch::MissingVersions { function: entry.name.clone(), labels });
        }
    }
    for copy in &unit.copies {
        let entry = plan.find_entry(&copy.function, &copy.location);
        if !entry.is_some_and(|entry| list_expected_copies(entry, unit).contains(&copy.target)) {
            let (function, location, label) =
                (copy.function.clone(), copy.location.clone(), copy.target.clone());
            mismatches.insert(PlanMismatch::ExtraCopy { function, location, label });
        }
    }
    for (entry, built) in collect_built_versions(plan, unit).into_values() {
        let mut labels = list_expected_versions(entry, unit);
        labels.retain(|label| !built.contains(&label.as_str()));
        if !labels.is_empty() {
            mismatches.insert(PlanMismatch::MissingVersions { function: entry.name.clone(), labels });
        }
    }
}
