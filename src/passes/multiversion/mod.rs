//! Decides which functions get copies, and which copies are kept.
//!
//! A *copy* is a clone of a function for a higher ISA level, which a *guard* at the entry of the *original* selects
//! at run time. `auto` keeps the copies that the cost model accepts, `trial` keeps all safe copies, and `plan` keeps
//! the listed ones. All three apply the same safety checks. Each check runs as early as possible, so that a rejected
//! copy costs little compile time:
//!
//! ```text
//! after inlining        select_candidates, create_clone_spec   source-level safety and profitability
//! after cloning         Candidate::check_features              the copy's features match the guard
//! after vectorization   Candidate::check_vectorized            vector cost model, floating-point operations
//! after both are final  Candidate::select_copies               verification against the original, gain
//! at the unit's end     apply_budget                           total code size
//! ```

mod calls;
mod candidate;
mod floats;
mod loops;
mod options;
mod profitability;
mod safety;
mod version;

use rustc_hash::FxHashMap;

pub use calls::{is_errno_sqrt, is_fma_call, is_self_contained_builtin, is_vectorizable};
pub use candidate::{Candidate, CloneSpec, CopyDecision, FeatureBits, KeptCopy};
pub use floats::classify_float_operation;
pub use loops::LoopRole;
pub use options::{CopyOptions, find_unit_rejection_reason};
pub use version::{InvalidCopyLabel, OptimizationProfile, Version};

use crate::analysis::thresholds::DEFAULT_BUDGET_BYTES;
use crate::arch::guard::{Guards, Level};
use crate::graph;
use crate::ir::function::Function;
use crate::ir::plan::Plan;
use crate::ir::{RejectionReason, names};
use candidate::SelectionMode;

/// The plugin arguments that control multiversioning.
#[derive(Clone, Default)]
pub struct Request {
    pub mode: Mode,
    /// `None` on an architecture that has no guards.
    pub guards: Option<&'static dyn Guards>,
    /// In ascending order. Empty if the arguments name no level.
    pub levels: Vec<Level>,
    /// Allows floating-point results to depend on the CPU.
    pub allows_fma: bool,
    pub budget: Option<Budget>,
    /// The name patterns of `auto-force`.
    pub forced_patterns: Vec<String>,
    /// The name patterns of `auto-exclude`.
    pub excluded_patterns: Vec<String>,
}

/// The total size limit for the copies of one translation unit.
#[derive(Clone, Copy)]
pub enum Budget {
    Bytes(u64),
    /// Relative to the unit's other code, so it does not depend on how a program is divided into files.
    Percent(u32),
}

#[derive(Clone, Default)]
pub enum Mode {
    #[default]
    Auto,
    Trial {
        /// Whether functions that have no `target_clones` list are included.
        includes_unversioned: bool,
    },
    Planned(Plan),
}

impl Request {
    /// Returns false if the function or variant list `name` cannot get a copy, so its body need not be analyzed.
    pub fn may_copy(&self, name: &str) -> bool {
        let Mode::Planned(plan) = &self.mode else { return true };
        plan.list_entries_by_name(name).any(|entry| !entry.copies.is_empty())
    }
}

/// Returns a candidate for each of the unit's `functions` that `request` applies to, including rejected ones.
pub fn select_candidates(
    functions: Vec<Function>,
    request: &Request,
    get_feature_bits: FeatureBits<'_>,
) -> Vec<Candidate> {
    let Some(guards) = request.guards else { return Vec::new() };
    let called_in_loop = mark_functions_called_in_loop(&functions);
    let mut candidates = Vec::new();
    for (function, is_called_in_loop) in functions.into_iter().zip(called_in_loop) {
        let Some((selection_mode, versions)) = select_versions(&function, is_called_in_loop, request, guards)
        else {
            continue;
        };
        let may_round_differently =
            request.allows_fma || safety::has_cpu_dependent_rounding(&function, guards, get_feature_bits);
        let rejection = if matches_any_pattern(&function, &request.excluded_patterns) {
            Some(RejectionReason::Excluded)
        } else {
            safety::find_rejection_reason(&function, &request.mode, guards, may_round_differently)
                .or_else(|| selection_mode.find_rejection_reason(&function))
        };
        candidates.push(Candidate { function, versions, rejection, selection_mode, may_round_differently });
    }
    candidates
}

fn matches_any_pattern(function: &Function, patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| names::matches_pattern(pattern, &function.symbol, &function.source_name))
}

/// Returns the copies to attempt and the rule for keeping them, or `None` if `request` does not apply to `function`.
fn select_versions(
    function: &Function,
    is_called_in_loop: bool,
    request: &Request,
    guards: &'static dyn Guards,
) -> Option<(SelectionMode, Vec<Version>)> {
    let is_forced = matches_any_pattern(function, &request.forced_patterns);
    let is_candidate = is_forced || profitability::is_candidate(function, is_called_in_loop);
    let has_variant_list = function.variant_list.is_some();
    match &request.mode {
        Mode::Auto => {
            let mode = if is_forced {
                SelectionMode::Forced
            } else {
                SelectionMode::CostModel { is_called_in_loop }
            };
            is_candidate.then(|| (mode, Version::list_auto_versions(request, guards)))
        }
        Mode::Trial { includes_unversioned } => {
            let is_included =
                has_variant_list || (*includes_unversioned && is_candidate && !function.has_versions);
            is_included
                .then(|| (SelectionMode::Trial, Version::list_trial_versions(function, request, guards)))
        }
        Mode::Planned(plan) => {
            let labels = &plan.find_entry(function.get_name(), &function.location)?.copies;
            let is_included = !labels.is_empty() && (has_variant_list || !function.has_versions);
            is_included.then(|| (SelectionMode::Planned, Version::parse_labels(labels, guards)))
        }
    }
}

/// Returns, for each of `functions`, whether a loop calls it directly or transitively.
fn mark_functions_called_in_loop(functions: &[Function]) -> Vec<bool> {
    let indices_by_symbol: FxHashMap<&str, usize> =
        functions.iter().enumerate().map(|(index, function)| (&*function.symbol, index)).collect();
    let (mut edges, mut roots) = (Vec::new(), Vec::new());
    for (caller, function) in functions.iter().enumerate() {
        for call in &function.calls {
            let Some(&callee) = indices_by_symbol.get(&*call.callee) else { continue };
            edges.push((caller, callee));
            if call.loop_index.is_some() {
                roots.push(callee);
            }
        }
    }
    graph::compute_reachability(functions.len(), &edges, roots.into_iter())
}

/// Rejects the copies that exceed the budget. The smallest are kept first, because the cost model does not rank
/// gains. `get_other_code_bytes` returns the size of the unit's code without its copies.
pub fn apply_budget<'c>(
    decisions: impl Iterator<Item = &'c mut CopyDecision>,
    request: &Request,
    get_other_code_bytes: impl FnOnce() -> u64,
) {
    let mut budgeted = Vec::new();
    for decision in decisions {
        if let Ok(KeptCopy { is_budgeted: true, size, .. }) = decision {
            budgeted.push((size.bytes, decision));
        }
    }
    budgeted.sort_by_key(|&(bytes, _)| bytes);
    let mut remaining_bytes = match request.budget.unwrap_or(Budget::Bytes(DEFAULT_BUDGET_BYTES)) {
        Budget::Bytes(bytes) => bytes,
        Budget::Percent(percent) => get_other_code_bytes() * u64::from(percent) / 100,
    };
    for (bytes, decision) in budgeted {
        match remaining_bytes.checked_sub(bytes) {
            Some(difference) => remaining_bytes = difference,
            None => *decision = Err(RejectionReason::Budget),
        }
    }
}
