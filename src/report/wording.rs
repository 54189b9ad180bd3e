//! The text that the terminal report and the HTML page share: the summary, rejections and recommendations.
//! Only lines derived from a plan's timings make a claim about speed.
//!
//! ```text
//! 3 variants of 1 function in 1 unit: 72 bytes
//! 1 useful, 0 marginal, 1 redundant; 24 bytes wasted
//! ```

use std::collections::BTreeSet;

use serde::Serialize;

use super::measured::{Speedup, estimate_speedups};
use super::symbols::{demangle_symbols, format_symbol};
use super::totals::VerdictCounts;
use crate::diagnostics::advice::{
    UNCHANGED_OUTCOME, format_attribute, format_blocked_outcome, format_heading, format_outcome,
    format_shorter_outcome,
};
pub use crate::diagnostics::size::format_bytes;
use crate::ir::plan::Plan;
use crate::ir::{DEFAULT_TARGET, Rejection, Size};
use crate::lint::advice::{self, Advice, AdviceKind, TargetList, apply_replacements};
use crate::project::{Project, format_display_name};
use crate::text::format_count;

/// An [`advice::Recommendation`] as text. The field names are JSON keys.
#[derive(Serialize)]
pub struct Recommendation {
    pub heading: String,
    /// The target list in the source.
    pub current: String,
    /// The source locations of the attributes.
    #[serde(rename = "places")]
    pub locations: Vec<String>,
    /// The new attribute, if the list changes and has a non-default target.
    pub attribute: Option<String>,
    pub outcome: String,
    pub shorter: Vec<ShorterList>,
}

/// A list with one target fewer than the previous list.
#[derive(Serialize)]
pub struct ShorterList {
    pub attribute: Option<String>,
    pub outcome: String,
}

/// Returns the lines that summarize the build. The first line is the headline.
pub fn format_summary(project: &Project<'_>, totals: &VerdictCounts, plan: &Plan) -> Vec<String> {
    let unit_count = format_count(project.count_units(), "unit");
    let mut lines = summarize_plan(project, plan);
    lines.extend(summarize_variants(project, totals, &unit_count));
    lines.extend(summarize_copies(project, plan, &unit_count));
    if lines.is_empty() && project.count_units() > 0 {
        lines.push(format!(
            "This build has no clones: no function in its {unit_count} has more than one version"
        ));
    }
    lines.extend(summarize_rejections(project));
    if !plan.functions.is_empty() || project.count_units() == 0 {
        let timed_count = plan.functions.iter().filter(|function| !function.timings.is_empty()).count();
        lines.push(format!(
            "The plan lists {}, and has timings for {timed_count}",
            format_count(plan.functions.len(), "function")
        ));
    }
    lines
}

/// Describes the result of `plan`: the estimated speed of each workload, and the versions that it selects.
fn summarize_plan(project: &Project<'_>, plan: &Plan) -> Vec<String> {
    let format_speedup = |Speedup { cpu, workload, speed }| {
        format!("Estimated speed with the plan: {speed:.2} times the default's, for {workload} on {cpu}")
    };
    let mut lines: Vec<String> = estimate_speedups(plan).into_iter().map(format_speedup).collect();
    let version_counts = plan.functions.iter().map(|function| {
        let variants = function.variants.iter().flatten().filter(|&target| target != DEFAULT_TARGET);
        function.copies.len() + variants.count()
    });
    let version_counts: Vec<usize> = version_counts.filter(|&version_count| version_count > 0).collect();
    let has_versions = project.list_functions().len() > 0 || !project.copies.is_empty();
    if !version_counts.is_empty() {
        lines.push(format!(
            "The plan selects {} of {}, besides the defaults",
            format_count(version_counts.iter().sum(), "version"),
            format_count(version_counts.len(), "function")
        ));
        if !has_versions && project.count_units() > 0 {
            lines.push(
                "This build has none of the plan's versions: compile it with the plugin's plan argument"
                    .to_owned(),
            );
        }
    } else if !plan.functions.is_empty() && !has_versions {
        lines.push("The plan builds only default versions".to_owned());
    }
    lines
}

fn summarize_variants(project: &Project<'_>, totals: &VerdictCounts, unit_count: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if totals.variants > 0 {
        lines.push(format!(
            "{} of {} in {unit_count}: {}",
            format_count(totals.variants, "variant"),
            format_count(project.list_functions().len(), "function"),
            format_bytes(totals.bytes)
        ));
        lines.push(format!(
            "{} useful, {} marginal, {} redundant; {} wasted",
            totals.useful,
            totals.marginal,
            totals.identical + totals.equivalent,
            format_bytes(totals.wasted_bytes)
        ));
    }
    if totals.removed > 0 {
        lines.push(format!(
            "prune removed {}, saving {}",
            format_count(totals.removed, "variant"),
            format_bytes(totals.removed_bytes)
        ));
    }
    if totals.repeated_bytes.bytes > 0 {
        lines.push(format!(
            "{} {} repeated: GCC emits a cloned template or inline function again in each translation unit that \
             uses it",
            format_bytes(totals.repeated_bytes),
            if totals.repeated_bytes.bytes == 1 { "is" } else { "are" }
        ));
    }
    lines
}

fn summarize_copies(project: &Project<'_>, plan: &Plan, unit_count: &str) -> Option<String> {
    if project.copies.is_empty() {
        return None;
    }
    let size: Size = project.copies.iter().map(|copy| copy.size).sum();
    let functions: BTreeSet<_> = project.copies.iter().map(|copy| (&copy.function, &copy.location)).collect();
    Some(format!(
        "{} added {} of {} in {unit_count}: {}",
        if plan.functions.is_empty() { "auto" } else { "The plan" },
        format_count(project.copies.len(), "version"),
        format_count(functions.len(), "function"),
        format_bytes(size)
    ))
}

/// A rejection with an empty function name applies to a whole translation unit.
fn summarize_rejections(project: &Project<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rejected_functions = BTreeSet::new();
    for rejection in &project.rejections {
        if rejection.function.is_empty() {
            let reason = demangle_symbols(&rejection.reason.to_string());
            lines.push(format!("auto skipped a translation unit: {reason}"));
        } else {
            rejected_functions.insert((&rejection.function, &rejection.location));
        }
    }
    if !rejected_functions.is_empty() {
        let function_count = format_count(rejected_functions.len(), "function");
        lines.insert(0, format!("auto rejected copies of {function_count}"));
    }
    lines
}

/// Returns the sentence that states the limits of the advice, which depend on whether `plan` has timings.
pub fn get_caveat(plan: &Plan) -> &'static str {
    if plan.functions.iter().all(|function| function.timings.is_empty()) {
        "This report has no timing data. To measure each version, build with the plugin's trial argument and run \
         `clonescan tune -o PLAN -- COMMAND`."
    } else {
        "Verdicts and advice are based only on the generated code. Where the plan has timings, prefer those."
    }
}

pub fn format_rejection(Rejection { location, function, target, reason }: &Rejection) -> String {
    let reason = demangle_symbols(&reason.to_string());
    match (&**function, &**target) {
        ("", _) => format!("a whole translation unit: {reason}"),
        (_, "") => format!("{} at {location}: {reason}", format_symbol(function)),
        _ => format!("{} for {target} at {location}: {reason}", format_symbol(function)),
    }
}

impl Recommendation {
    pub fn list_all(advice: &Advice<'_, '_>) -> Vec<Self> {
        advice.recommendations.iter().map(|recommendation| Self::new(advice, recommendation)).collect()
    }

    fn new(advice: &Advice<'_, '_>, recommendation: &advice::Recommendation<'_, '_>) -> Self {
        let members = &recommendation.members;
        let locations: BTreeSet<_> = members.iter().map(|member| member.get_location()).collect();
        let locations: Vec<String> = locations.iter().map(ToString::to_string).collect();
        let heading = format_heading(members, advice.function_count, &locations, &format_display_name);
        let (attribute, outcome, shorter) = match &recommendation.kind {
            AdviceKind::Blocked(blocking_rules) => (None, format_blocked_outcome(blocking_rules), Vec::new()),
            AdviceKind::Lists { changes, lists } => {
                let targets = apply_replacements(&lists[0].targets, changes);
                let has_new_target = targets != lists[0].targets;
                // The code for a target that was never built is unknown, so shorter lists cannot be evaluated.
                let shorter = if has_new_target { Vec::new() } else { ShorterList::list_all(lists) };
                if has_new_target || targets.len() != advice.current_targets.len() {
                    (format_attribute(&targets), format_outcome(&lists[0], changes), shorter)
                } else {
                    (None, UNCHANGED_OUTCOME.to_owned(), shorter)
                }
            }
        };
        Self { heading, current: advice.current_targets.join(", "), locations, attribute, outcome, shorter }
    }
}

impl ShorterList {
    /// Describes each of `lists` after the first.
    fn list_all(lists: &[TargetList<'_, '_>]) -> Vec<Self> {
        let describe_step = |[previous_list, list]: &[TargetList<'_, '_>; 2]| Self {
            attribute: format_attribute(&list.targets),
            outcome: format_shorter_outcome(previous_list, list, &format_display_name),
        };
        lists.array_windows().map(describe_step).collect()
    }
}
