//! The text of advice on target lists. It describes code and sizes, and makes no claim about speed.
//!
//! ```text
//! Advice for bits, at x.c:1
//! target_clones("default", "popcnt")
//! The new list gives every CPU the same or equivalent code, and saves 24 bytes.
//! ```

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::size::format_bytes;
use crate::analysis::Demangle;
use crate::lint::advice::{AdvisedFunction, ListChange, TargetList};
use crate::lint::{ListEffect, Rule};
use crate::text::{format_count, format_list};

const MAX_HEADING_LOCATIONS: usize = 2;

/// The outcome if the advised list is the current list.
pub const UNCHANGED_OUTCOME: &str = "This list is already the shortest that gives every CPU the same code.";

/// `members` are the functions of one recommendation, out of `function_count` that share the list.
pub fn format_heading(
    members: &[AdvisedFunction<'_, '_>],
    function_count: usize,
    locations: &[String],
    demangle: Demangle<'_>,
) -> String {
    let functions = match members {
        [function] => demangle(&function.get_group().name),
        _ if members.len() < function_count => {
            format!("{} of the {function_count} functions with this list", members.len())
        }
        _ => format_count(members.len(), "function"),
    };
    format!("Advice for {functions}, at {}", format_list(locations.iter(), MAX_HEADING_LOCATIONS))
}

/// Returns the attribute for `targets`, or `None` if they are only the default.
pub fn format_attribute(targets: &[&str]) -> Option<String> {
    let quoted_targets: Vec<String> = targets.iter().map(|target| format!("{target:?}")).collect();
    (targets.len() > 1).then(|| format!("target_clones({})", quoted_targets.join(", ")))
}

pub fn format_blocked_outcome(blocking_rules: &BTreeSet<Rule>) -> String {
    let ids = format_list(blocking_rules.iter().map(|rule| rule.get_id()), usize::MAX);
    let noun = if blocking_rules.len() == 1 { "finding" } else { "findings" };
    format!("Keep this list until you have fixed the {noun}: {ids}.")
}

/// Describes the result of replacing the current list with `list`, after `changes`.
pub fn format_outcome(list: &TargetList<'_, '_>, changes: &[ListChange<'_>]) -> String {
    let (saving, edits) = (format_saving(list), format_changes(changes));
    let has_new_target =
        changes.iter().any(|change| matches!(change.effect, ListEffect::Replace(_) | ListEffect::Add(_)));
    if has_new_target {
        return format!("The new list {edits}. Rebuild and scan again to analyze the new variants.");
    }
    let is_small_helper = changes
        .iter()
        .any(|change| change.rule == Rule::LostInlining && change.effect == ListEffect::RemoveAttribute);
    if is_small_helper {
        return format!(
            "Remove target_clones, so that each caller's variants inline the function (lost-inlining). That {saving}."
        );
    }
    if changes.iter().any(|change| change.effect == ListEffect::MoveAttribute) {
        return format!(
            "If the hot code is in a callee in another translation unit, move the attribute to that callee. Here \
             every CPU gets the same or equivalent code without it, which {saving}."
        );
    }
    let is_default_only = list.targets.len() == 1;
    match (is_default_only, edits.is_empty()) {
        (true, true) => {
            format!("Remove the attribute: every CPU keeps the same or equivalent code, and that {saving}.")
        }
        (true, false) => format!(
            "The new list {edits}, which leaves only the default and {saving}. To keep a target, apply the \
             finding's remedy."
        ),
        (false, true) => format!("The new list gives every CPU the same or equivalent code, and {saving}."),
        (false, false) => format!("The new list {edits}, and {saving}. Other CPUs keep their code."),
    }
}

/// Describes the step from `previous_list` to `list`, which has one target fewer. Its sizes and function counts
/// are cumulative.
pub fn format_shorter_outcome(
    previous_list: &TargetList<'_, '_>,
    list: &TargetList<'_, '_>,
    demangle: Demangle<'_>,
) -> String {
    let dropped_target =
        previous_list.targets.iter().find(|target| !list.targets.contains(target)).unwrap_or(&"");
    let prefix = format!("Also dropping {dropped_target}: in total, that {}", format_saving(list));
    if list.affected_functions.is_empty() {
        return format!("{prefix} and loses only marginal differences.");
    }
    let function_count = format_count(list.affected_functions.len(), "function");
    let mut outcome = format!("{prefix} and changes the code of {function_count}.");
    let benefits = list.affected_functions.iter().filter_map(|&function| {
        Some((function, function.estimate_target_benefit(dropped_target, &list.targets)?))
    });
    if let Some((function, benefit)) = benefits.min_by_key(|(_, benefit)| Reverse(benefit.rank)) {
        let name = demangle(&function.get_group().name);
        let differences = function.analysis.format_differences(benefit.variant, benefit.fallback, demangle);
        outcome += &format!(" {name} loses variant '{dropped_target}' ({differences}).");
    }
    outcome
}

/// Returns a predicate such as "drops avx2 (shadowing) and adds avx (missing-target)", or an empty string if no
/// change drops, replaces or adds a target.
fn format_changes(changes: &[ListChange<'_>]) -> String {
    let mut phrases = Vec::new();
    for rule in Rule::ALL {
        let drops = changes.iter().filter(|change| change.rule == rule && change.effect == ListEffect::Drop);
        let dropped_targets = format_list(drops.map(|change| change.target), usize::MAX);
        if !dropped_targets.is_empty() {
            phrases.push(format!("drops {dropped_targets} ({})", rule.get_id()));
        }
    }
    for ListChange { target, effect, rule } in changes {
        if let ListEffect::Replace(stronger_target) = effect {
            phrases.push(format!("replaces {target} with {stronger_target} ({})", rule.get_id()));
        }
    }
    // Every vectorized variant reports the same missing target, so only the first is listed.
    phrases.extend(changes.iter().find_map(|change| match change.effect {
        ListEffect::Add(missing_target) => Some(format!("adds {missing_target} ({})", change.rule.get_id())),
        _ => None,
    }));
    phrases.join(" and ")
}

fn format_saving(list: &TargetList<'_, '_>) -> String {
    match list.saved_size.bytes {
        0 => "saves only compile time (prune already removed the code)".to_owned(),
        _ => format!("saves {}", format_bytes(list.saved_size)),
    }
}
