//! Removes findings that contradict each other, in one function and among the functions that share an attribute.
//!
//! ```text
//! At -O0, variant avx2 is identical to the default variant.
//! Before: unoptimised, single-body (remove the attribute), redundant (use the advised list)
//! After:  unoptimised, redundant (fix the unoptimised finding first)
//! ```

use rustc_hash::FxHashSet;

use super::{Finding, ListEffect, Remedy, Rule};
use crate::analysis::UnitAnalysis;
use crate::ir::VariantId;

/// Keeps the occurrences that report a root cause. `findings` belong to the function whose default variant is
/// `default`.
pub fn reconcile_function(findings: &mut [Finding], default: VariantId) {
    remove_suppressed_occurrences(findings, default);
    redirect_redundant_remedies(findings);
}

fn remove_suppressed_occurrences(findings: &mut [Finding], default: VariantId) {
    let causes: Vec<(Rule, VariantId)> =
        findings.iter().flat_map(|finding| finding.list_variants().map(|id| (finding.rule, id))).collect();
    for finding in findings {
        let suppressed_by = finding.rule.get_definition().suppressed_by;
        finding.occurrences.retain(|&(id, _)| {
            !causes.iter().any(|&(cause_rule, cause_id)| {
                // An occurrence in the default variant applies to the whole function, so it overlaps every other.
                // One unreachable variant, however, implies nothing about the whole function.
                let overlaps = id == cause_id
                    || cause_id == default
                    || (id == default && cause_rule != Rule::Unreachable);
                overlaps && suppressed_by.contains(&cause_rule)
            })
        });
    }
}

/// Where another finding keeps or replaces the target of a redundant variant, the remedy refers to that finding.
fn redirect_redundant_remedies(findings: &mut [Finding]) {
    let mut causes = Vec::new();
    for finding in findings.iter() {
        for (id, occurrence) in &finding.occurrences {
            if matches!(occurrence.effect, ListEffect::Keep | ListEffect::Replace(_)) {
                causes.push((finding.rule, *id));
            }
        }
    }
    for finding in findings.iter_mut().filter(|finding| finding.rule == Rule::Redundant) {
        for (id, occurrence) in &mut finding.occurrences {
            if let Some(&(rule, _)) = causes.iter().find(|(_, cause_id)| cause_id == id) {
                occurrence.remedy = Remedy::FixOtherFinding(rule);
            }
        }
    }
}

/// Removes each `single-body` finding whose attribute another function in `units` needs: another instance of
/// the same template, or an outlined OpenMP region.
pub fn reconcile_instances<'a, 'u: 'a>(
    units: impl Iterator<Item = (&'a UnitAnalysis<'u>, &'a mut Vec<Finding>)>,
) {
    let mut units: Vec<_> = units.collect();
    let mut needed_attributes = FxHashSet::default();
    for (analysis, findings) in &units {
        let single_body_groups: FxHashSet<_> = findings
            .iter()
            .filter(|finding| finding.rule == Rule::SingleBody)
            .map(|finding| finding.group_id)
            .collect();
        for (group_id, group) in analysis.list_analyzed_groups() {
            if !single_body_groups.contains(&group_id) && !group.is_resolver_removed {
                needed_attributes.insert(analysis.get_attribute_key(group_id));
            }
        }
    }
    for (analysis, findings) in &mut units {
        findings.retain(|finding| {
            finding.rule != Rule::SingleBody
                || !needed_attributes.contains(&analysis.get_attribute_key(finding.group_id))
        });
    }
}
