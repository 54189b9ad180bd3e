//! Remedies that depend on the advice, and therefore on all the functions that share a target list.
//!
//! The `redundant` rule sees one function, and recommends the advised list. That list can retain the redundant
//! target, in which case the remedy is `prune`.
//!
//! ```text
//! add and scale share "default", "avx2". avx2 is redundant in add and useful in scale.
//! add: UseAdvisedList becomes PruneRetainedTargets { SharedList { function: "scale" }: ["avx2"] }
//! ```

use std::collections::BTreeMap;
use std::ptr;

use rustc_hash::FxHashMap;

use crate::diagnostics::remedy::format_remedies;
use crate::ir::Group;
use crate::lint::advice::{Advice, AdviceKind, AdvisedFunction, apply_replacements};
use crate::lint::{Finding, Remedy, RetentionReason, Rule};
use crate::project::{Function, format_display_name};

/// The remedy for the `redundant` finding of each function that has advice, keyed by the group's address.
pub struct Remedies(FxHashMap<*const Group, Remedy>);

impl Remedies {
    pub fn new(advice: &[Advice<'_, '_>]) -> Self {
        let mut remedies = FxHashMap::default();
        for recommendation in advice.iter().flat_map(|advice| &advice.recommendations) {
            let distinct_variants = index_distinct_variants(&recommendation.members);
            for &member in &recommendation.members {
                let Some(finding) = member.findings.iter().find(|finding| finding.rule == Rule::Redundant)
                else {
                    continue;
                };
                let remedy = match &recommendation.kind {
                    AdviceKind::Blocked(_) => Remedy::UnblockAdvice,
                    AdviceKind::Lists { changes, lists } => {
                        let advised_targets = apply_replacements(&lists[0].targets, changes);
                        select_remedy(member, finding, &advised_targets, &distinct_variants)
                    }
                };
                remedies.insert(ptr::from_ref(member.get_group()), remedy);
            }
        }
        Self(remedies)
    }

    /// Returns the remedy text of `finding`, with [`Remedy::UseAdvisedList`] replaced by the remedy for `function`.
    pub fn format_remedy(&self, function: Function<'_, '_>, finding: &Finding) -> String {
        let advised_remedy = self.0.get(&ptr::from_ref(function.group)).unwrap_or(&Remedy::UsePrune);
        format_remedies(finding.occurrences.iter().map(|(_, occurrence)| match &occurrence.remedy {
            Remedy::UseAdvisedList => advised_remedy,
            remedy => remedy,
        }))
    }
}

/// Maps each target to the symbol of the first function whose variant for it is not redundant.
fn index_distinct_variants<'u>(members: &[AdvisedFunction<'_, 'u>]) -> FxHashMap<&'u str, &'u str> {
    let mut symbols = FxHashMap::default();
    for member in members {
        let analysis = member.analysis;
        for id in analysis.list_variants(member.group_id) {
            if analysis.get_verdict(id).get_duplicate_of().is_none() {
                symbols.entry(&*analysis.get_variant(id).target).or_insert(&*member.get_group().name);
            }
        }
    }
    symbols
}

/// Finds the variants of `finding` that are still redundant with `advised_targets`, and why each is retained.
fn select_remedy(
    member: AdvisedFunction<'_, '_>,
    finding: &Finding,
    advised_targets: &[&str],
    distinct_variants: &FxHashMap<&str, &str>,
) -> Remedy {
    let analysis = member.analysis;
    let is_advised = |id| advised_targets.contains(&&*analysis.get_variant(id).target);
    let has_advised_duplicate = |id| {
        let class_leader = analysis.resolve_redundant(id);
        analysis.list_variants(member.group_id).any(|other| {
            other != id && is_advised(other) && analysis.resolve_redundant(other) == class_leader
        })
    };
    let mut targets_by_reason: BTreeMap<RetentionReason, Vec<String>> = BTreeMap::new();
    for id in finding.list_variants().filter(|&id| is_advised(id) && has_advised_duplicate(id)) {
        let target = &*analysis.get_variant(id).target;
        let reason = match distinct_variants.get(target) {
            Some(symbol) => RetentionReason::SharedList { function: format_display_name(symbol) },
            None if member.get_group().dispatch_order.is_empty() => RetentionReason::CallerList,
            None => RetentionReason::FallThrough,
        };
        targets_by_reason.entry(reason).or_default().push(target.to_owned());
    }
    let retained_count: usize = targets_by_reason.values().map(Vec::len).sum();
    if retained_count == 0 {
        return Remedy::UseAdvisedList;
    }
    Remedy::PruneRetainedTargets {
        targets_by_reason,
        has_removable_targets: retained_count < finding.occurrences.len(),
    }
}
