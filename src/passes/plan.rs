//! Applies a plan to the variants of a `target_clones` list.
//!
//! A variant that the plan omits is never compiled, so its code is unknown. Its replacement is the last built
//! variant whose features are a subset of its own, which is correct for any plan.
//!
//! ```text
//! target_clones list    default   popcnt   avx2     avx512f
//! plan builds           default   popcnt
//! replacement           none      none     popcnt   popcnt
//! ```

use std::collections::BTreeMap;

use typed_index_collections::TiVec;

use super::prune::{self, PruneLevel, Removals, UnitLinkage};
use crate::analysis::UnitAnalysis;
use crate::ir::function::{ReplacementConstraints, VariantList};
use crate::ir::plan::PlanEntry;
use crate::ir::{Features, GroupId, Unit, Variant, names};

/// Selects the replacement for a variant with `features`. `built` is sorted like the variants of a group, so
/// `built[0]` is the default variant, which runs on every CPU.
fn select_replacement<'v>(features: Features, built: &[&'v Variant]) -> &'v Variant {
    let default = built[0];
    built
        .iter()
        .copied()
        .rfind(|variant| variant.features.runs_wherever(features, default.features))
        .unwrap_or(default)
}

/// Returns, for each variant of `list`, the symbol of its replacement under `entry`, or `None` if the variant is compiled. A variant that `prune` cannot replace is compiled even if `entry` omits it.
pub fn find_replacements<'l>(list: &'l VariantList, entry: &PlanEntry) -> Vec<Option<&'l str>> {
    let is_compatible = |constraints: &ReplacementConstraints, replacement: &Variant| {
        let listed = list.variants.iter().find(|(variant, _)| variant.symbol == replacement.symbol);
        listed.is_some_and(|(_, replacement_constraints)| {
            prune::find_incompatibility(constraints, replacement_constraints, false).is_none()
        })
    };
    let mut built: Vec<&Variant> = Vec::new();
    let mut replacements = Vec::new();
    for (variant, constraints) in &list.variants {
        let is_required = built.is_empty()
            || entry.builds_variant(&variant.target)
            || prune::find_pin_reason(constraints).is_some();
        if !is_required
            && let replacement = select_replacement(variant.features, &built)
            && is_compatible(constraints, replacement)
        {
            replacements.push(Some(replacement.symbol.as_str()));
        } else {
            built.push(variant);
            replacements.push(None);
        }
    }
    replacements
}

/// If `symbol` is a SIMD clone of an omitted variant, returns the matching SIMD clone of that variant's replacement.
pub fn find_simd_replacement(
    symbol: &str,
    replacements: &BTreeMap<String, String>,
    get_constraints: impl Fn(&str) -> Option<ReplacementConstraints>,
) -> Option<String> {
    let scalar_symbol = names::strip_simd_prefix(symbol);
    let prefix = symbol.strip_suffix(scalar_symbol).filter(|prefix| !prefix.is_empty())?;
    let replacement = format!("{prefix}{}", replacements.get(scalar_symbol)?);
    let (constraints, replacement_constraints) = (get_constraints(symbol)?, get_constraints(&replacement)?);
    let is_replaceable = prune::find_pin_reason(&constraints).is_none()
        && prune::find_incompatibility(&constraints, &replacement_constraints, false).is_none();
    is_replaceable.then_some(replacement)
}

/// Lists, for each group, the targets that a plan must build so that every CPU runs the same code as under `prune`.
pub fn list_required_targets(unit: &Unit) -> TiVec<GroupId, Vec<String>> {
    let analysis = UnitAnalysis::new(unit);
    let removals =
        Removals::compute(&analysis, &UnitLinkage::create_unconstrained(&analysis), PruneLevel::Redundant);
    let list_group_targets = |group: GroupId| {
        let mut built: Vec<&Variant> = Vec::new();
        for id in analysis.list_variants(group) {
            let variant = analysis.get_variant(id);
            let replacement_resolves_to = |expected| {
                let replacement = select_replacement(variant.features, &built);
                analysis.list_variants(group).any(|other| {
                    analysis.get_variant(other).symbol == replacement.symbol
                        && analysis.resolve_redundant(other) == expected
                })
            };
            if built.is_empty() || !removals.resolve_variant(id).is_none_or(replacement_resolves_to) {
                built.push(variant);
            }
        }
        built.iter().map(|variant| variant.target.clone()).collect()
    };
    unit.groups.keys().map(list_group_targets).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::tests::{add_loop_operation, create_group, create_unit, create_variant};

    #[test]
    fn required_targets_include_redundant_variant_when_replacement_differs() {
        let create_useful_variant =
            |target, features| add_loop_operation(create_variant("f", target, features, 2), "popcnt");
        let group = create_group(
            "f",
            [
                create_variant("f", "default", 0, 1),
                create_useful_variant("a", 1),
                create_useful_variant("ab", 3),
                create_variant("f", "abc", 7, 1),
                create_variant("f", "abcd", 15, 1),
            ],
        );
        assert_eq!(list_required_targets(&create_unit([group])).raw[0], ["default", "a", "abc"]);
    }
}
