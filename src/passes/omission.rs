//! Selects the variants of a translation unit that are not compiled, because the plan omits them.
//!
//! ```text
//! target_clones("default", "avx2", "avx512f"), and the plan has variants = ["avx2"]
//! f.avx512f             is replaced by f.avx2
//! _ZGVbN4v_f.avx512f    its SIMD clone, is replaced by _ZGVbN4v_f.avx2
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use typed_index_collections::TiSlice;

use super::plan;
use crate::ir::function::{ReplacementConstraints, VariantList};
use crate::ir::plan::Plan;
use crate::ir::{Group, GroupId};

#[derive(Default)]
pub struct OmissionDecisions {
    /// Maps the symbol of each omitted variant to the symbol of its replacement.
    pub replacements: BTreeMap<String, String>,
    /// The targets that the plan omits, but that are compiled because no variant can replace them.
    pub pinned_targets: Vec<(GroupId, String)>,
}

/// `constraints` has an entry for the symbol of every variant and SIMD clone.
pub fn select_omissions(
    plan: &Plan,
    lists: &[VariantList],
    groups: &TiSlice<GroupId, Group>,
    constraints: &FxHashMap<&str, ReplacementConstraints>,
) -> OmissionDecisions {
    let mut decisions = OmissionDecisions::default();
    for list in lists {
        let Some(entry) = plan.find_entry(&list.name, &groups[list.group].location) else { continue };
        for ((variant, _), replacement) in list.variants.iter().zip(plan::find_replacements(list, entry)) {
            if let Some(replacement) = replacement {
                decisions.replacements.insert(variant.symbol.clone(), replacement.to_owned());
            } else if !entry.builds_variant(&variant.target) {
                decisions.pinned_targets.push((list.group, variant.target.clone()));
            }
        }
    }

    let find_constraints = |symbol: &str| constraints.get(symbol).cloned();
    let mut simd_replacements = Vec::new();
    for &symbol in constraints.keys() {
        if let Some(replacement) =
            plan::find_simd_replacement(symbol, &decisions.replacements, find_constraints)
        {
            simd_replacements.push((symbol.to_owned(), replacement));
        }
    }
    decisions.replacements.extend(simd_replacements);
    decisions
}

#[cfg(test)]
pub(super) mod tests {
    use typed_index_collections::ti_vec;

    use super::*;
    use crate::analysis::tests::create_variant;
    use crate::ir::plan::PlanEntry;

    /// The variants `f.default`, `f.a` and `f.b`.
    pub fn create_variant_list() -> VariantList {
        let variants = [("default", 0), ("a", 1), ("b", 2)]
            .map(|(target, features)| (create_variant("f", target, features, 0), Default::default()));
        VariantList {
            group: GroupId::new(0),
            name: "f".into(),
            is_externally_visible: true,
            is_only_dispatched: true,
            variants: variants.into(),
        }
    }

    #[test]
    fn unplanned_variant_is_omitted_with_simd_clone_unless_pinned() {
        let plan =
            Plan::new(vec![PlanEntry { name: "f".into(), variants: Some(vec![]), ..Default::default() }]);
        let mut list = create_variant_list();
        list.variants[2].1.placement.has_used_attribute = true;
        let constraints = FxHashMap::from_iter(
            ["_ZGVbN4v_f.default", "_ZGVbN4v_f.a"].map(|symbol| (symbol, Default::default())),
        );

        let decisions = select_omissions(&plan, &[list], &ti_vec![Group::default()], &constraints);
        let expected = [("_ZGVbN4v_f.a", "_ZGVbN4v_f.default"), ("f.a", "f.default")];
        assert_eq!(decisions.replacements, expected.map(|(from, to)| (from.into(), to.into())).into());
        assert_eq!(decisions.pinned_targets, [(GroupId::new(0), "b".into())]);
    }
}
