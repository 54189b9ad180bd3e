//! Reads plan files, and derives a plan from a build's verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::error::{FileError, ProjectError, Result};
use super::{container, demangle};
use crate::format;
use crate::ir::plan::{Plan, PlanEntry};
use crate::ir::{GroupKind, Unit, names};
use crate::passes::plan::list_required_targets;

pub fn read_plan(path: &Path) -> Result<Plan> {
    let text = format::read_text(path).map_err(FileError::from);
    text.and_then(|text| format::plan::parse_plan(&text).map_err(FileError::from_syntax_error))
        .map_err(ProjectError::wrap_read(path))
}

/// Returns one plan with the entries of all of `paths`.
pub fn read_plans<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<Plan> {
    let mut entries = Vec::new();
    for path in paths {
        entries.append(&mut read_plan(path)?.functions);
    }
    Ok(Plan::new(entries))
}

/// A file with a plan's extension counts even if it is invalid, so that the user sees the plan parser's error.
pub fn is_plan_file(path: &Path) -> bool {
    let has_plan_extension =
        path.extension().is_some_and(|extension| extension == "toml" || extension == "plan");
    path.is_file()
        && matches!(container::detect_file_kind(path), Ok(None))
        && (has_plan_extension || read_plan(path).is_ok())
}

#[derive(Default)]
struct FunctionTargets {
    required_targets: Vec<String>,
    /// All targets in the `target_clones` attribute.
    listed_targets: BTreeSet<String>,
}

/// Returns a plan that omits the variants that `prune` would remove. If two builds of a function differ, the plan
/// keeps the targets that either requires.
pub fn format_plan_from_verdicts(units: &[Unit]) -> String {
    let mut functions: BTreeMap<_, FunctionTargets> = BTreeMap::new();
    for unit in units {
        for (group, required) in unit.groups.iter().zip(list_required_targets(unit)) {
            if group.variants.is_empty() || group.kind != GroupKind::Cloned {
                continue;
            }
            let file = (!group.is_shared).then(|| group.location.get_file_name().to_owned());
            let targets =
                functions.entry((names::strip_optimization_suffixes(&group.name), file)).or_default();
            targets.listed_targets.extend(group.variants.iter().map(|variant| variant.target.clone()));
            targets.listed_targets.extend(group.dispatch_order.iter().cloned());
            let added: Vec<_> =
                required.into_iter().filter(|target| !targets.required_targets.contains(target)).collect();
            targets.required_targets.extend(added);
        }
    }
    let entries = functions.into_iter().map(|((name, file), targets)| PlanEntry {
        name,
        file,
        variants: Some(targets.required_targets),
        listed: Some(Vec::from_iter(targets.listed_targets)),
        ..PlanEntry::default()
    });
    format::plan::format_plan(&Plan::new(entries.collect()), &demangle)
}
