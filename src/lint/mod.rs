//! Lint rules: problems in the variants of a function that a verdict alone does not show.
//!
//! Each rule checks each variant, and a match is an [`Occurrence`]: typed [`Evidence`], a [`Remedy`] and an effect
//! on the advised target list. A [`Finding`] holds the occurrences of one rule in one function. The text of
//! findings is in the `diagnostics` layer.
//!
//! ```text
//! target_clones("default", "fma") double poly(double a, double b, double c) { return a * b + c; }
//!
//! Finding { rule: FmaResults, occurrences: [(fma, Evidence::FmaContraction, Remedy::DisableContraction)] }
//! ```
//!
//! To add a rule, write a [`RuleDefinition`] and list it in `define_rules!`. An unlisted one is dead code.

pub mod advice;
mod build;
mod callees;
mod context;
mod dispatch;
mod evidence;
mod reconcile;
mod remedy;
mod waste;

use crate::analysis::{Demangle, UnitAnalysis};
use crate::ir::{EmissionStatus, GroupId, VariantId};
use context::{LintContext, UnitCallIndex};
pub use evidence::{BuildLimit, CrashCause, Evidence};
pub use reconcile::reconcile_instances;
pub use remedy::{Remedy, RetentionReason};

macro_rules! define_rules {
    ($($rule:ident: $definition:path,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($rule,)*
        }

        impl Rule {
            pub const ALL: [Self; [$(Self::$rule),*].len()] = [$(Self::$rule),*];

            pub fn get_definition(self) -> &'static RuleDefinition {
                match self {
                    $(Self::$rule => &$definition,)*
                }
            }
        }
    };
}

define_rules! {
    Redundant: waste::REDUNDANT,
    LostInlining: callees::LOST_INLINING,
    Shadowing: dispatch::SHADOWING,
    Unreachable: dispatch::UNREACHABLE,
    UnclonedLoop: callees::UNCLONED_LOOP,
    SingleBody: waste::SINGLE_BODY,
    FmaResults: build::FMA_RESULTS,
    ModelOnly: dispatch::MODEL_ONLY,
    WeakTarget: dispatch::WEAK_TARGET,
    DeadIfdef: build::DEAD_IFDEF,
    KnownCrash: build::KNOWN_CRASH,
    Unoptimized: build::UNOPTIMIZED,
    MissingTarget: dispatch::MISSING_TARGET,
}

pub struct RuleDefinition {
    /// The finding id. Baselines and users' scripts store it, so it must not change.
    pub id: &'static str,
    pub severity: Severity,
    /// Whether the only cost is code size, so that the rule does not apply to a variant that `prune` removed.
    /// Other rules still apply, because the CPUs of a removed variant run the same code in its replacement.
    is_size_only: bool,
    /// The rules that report a root cause of this one. An occurrence of one of them suppresses this rule for
    /// the same variant.
    suppressed_by: &'static [Rule],
    /// Runs once for each variant. An occurrence in the default variant applies to the whole function.
    check: fn(&LintContext<'_, '_>, VariantId) -> Option<Occurrence>,
}

/// The SARIF level of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Note,
    Warning,
}

/// A match of one rule in one variant.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub evidence: Evidence,
    pub remedy: Remedy,
    pub effect: ListEffect,
}

/// How an occurrence changes the advised target list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ListEffect {
    None,
    /// Keep the variant's target, because it may have a gain once the finding is fixed.
    Keep,
    /// Drop the variant's target, because it is harmful.
    Drop,
    /// Replace the variant's target with this one.
    Replace(&'static str),
    /// Add this target.
    Add(&'static str),
    /// Remove the attribute, because the function needs no target.
    RemoveAttribute,
    /// The function needs no target, but a callee in another translation unit may need the attribute.
    MoveAttribute,
}

impl ListEffect {
    pub fn removes_attribute(self) -> bool {
        matches!(self, Self::RemoveAttribute | Self::MoveAttribute)
    }
}

/// The occurrences of one rule in one function.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub group_id: GroupId,
    pub occurrences: Vec<(VariantId, Occurrence)>,
}

impl Rule {
    pub fn get_id(self) -> &'static str {
        self.get_definition().id
    }

    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rule| rule.get_id() == id)
    }
}

impl Finding {
    pub fn list_variants(&self) -> impl Iterator<Item = VariantId> {
        self.occurrences.iter().map(|&(id, _)| id)
    }
}

impl UnitAnalysis<'_> {
    /// Returns at most one finding for each function and rule. `demangle` produces the function names that
    /// evidence and remedies store.
    pub fn collect_findings(&self, demangle: Demangle<'_>) -> Vec<Finding> {
        let call_index = UnitCallIndex::new(self);
        let mut findings = Vec::new();
        for (group_id, _) in self.list_analyzed_groups() {
            findings.extend(check_function(&LintContext::new(self, group_id, &call_index, demangle)));
        }
        reconcile_instances([(self, &mut findings)].into_iter());
        findings
    }
}

/// Runs every rule on every variant of one function.
fn check_function(context: &LintContext<'_, '_>) -> Vec<Finding> {
    let run_rule = |rule: Rule| {
        let check = rule.get_definition().check;
        let variants = context.analysis.list_variants(context.group_id);
        let occurrences = variants.filter_map(|id| Some((id, check(context, id)?))).collect();
        Finding { rule, group_id: context.group_id, occurrences }
    };
    let mut findings = Vec::from(Rule::ALL.map(run_rule));
    reconcile::reconcile_function(&mut findings, context.default);
    for finding in findings.iter_mut().filter(|finding| finding.rule.get_definition().is_size_only) {
        finding.occurrences.retain(|&(id, _)| context.get_variant(id).emission == EmissionStatus::Emitted);
    }
    findings.retain(|finding| !finding.occurrences.is_empty());
    findings
}
