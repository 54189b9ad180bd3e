//! Decides which variants `prune` removes, and their replacements. Every rule that keeps a redundant variant is here.
//!
//! The pass traverses the call graph from its roots: the variants that a resolver can select, and those that are
//! externally referenced or pinned. A visited variant is kept or replaced, and the traversal continues from the code
//! that then runs. An unvisited variant is dropped.
//!
//! ```text
//! f.default   selectable, calls g.default          Kept
//! f.avx2      selectable, useful, calls g.avx2     Kept
//! g.default   g has no resolver                    Kept
//! g.avx2      equivalent to g.default              Replaced(g.default)
//! g.avx512f   has no caller                        Dropped
//! ```

use typed_index_collections::{TiVec, ti_vec};

use crate::analysis::UnitAnalysis;
use crate::ir::function::{Convention, ReplacementConstraints, UnitOptions};
use crate::ir::{GroupId, GroupKind, RejectionReason, VariantId};

#[derive(Clone, Copy, PartialEq)]
pub enum PruneLevel {
    Redundant,
    Marginal,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Removal {
    Kept,
    /// The verdict allows removal, but the variant is kept for this reason.
    Blocked(RejectionReason),
    Replaced(VariantId),
    /// The variant is unreachable.
    Dropped,
}

/// The symbol table and calling convention facts that `prune` needs. Records do not store them.
pub struct UnitLinkage {
    pub variants: TiVec<VariantId, ReplacementConstraints>,
    /// For each group, whether only calls in this translation unit use its resolver, so that it can be removed.
    pub has_private_resolver: TiVec<GroupId, bool>,
    /// Whether the assembly of every variant was parsed. An unparsed variant may call any other.
    pub is_fully_parsed: bool,
}

impl UnitLinkage {
    /// Creates a linkage with no constraints, so that the verdicts alone decide.
    pub fn create_unconstrained(analysis: &UnitAnalysis<'_>) -> Self {
        let variants = analysis.list_all_variants().map(|_| ReplacementConstraints::default()).collect();
        Self {
            variants,
            has_private_resolver: ti_vec![false; analysis.unit.groups.len()],
            is_fully_parsed: true,
        }
    }
}

pub struct Removals {
    pub variants: TiVec<VariantId, Removal>,
    /// The groups whose resolver is removed, because it could select only the default variant's code.
    pub direct_groups: Vec<GroupId>,
}

/// Returns the reason why no function can be removed from the translation unit, if there is one.
pub fn find_unit_rejection_reason(
    options: &UnitOptions,
    is_architecture_known: bool,
) -> Option<RejectionReason> {
    if !is_architecture_known {
        Some(RejectionReason::UnknownArchitecture)
    } else if !options.uses_cfi_directives {
        Some(RejectionReason::NoFrameDirectives)
    } else if options.writes_call_graph {
        Some(RejectionReason::CallGraphFile)
    } else {
        None
    }
}

impl Removals {
    pub fn compute(analysis: &UnitAnalysis<'_>, linkage: &UnitLinkage, level: PruneLevel) -> Self {
        let mut removals =
            Self { variants: compute_variant_removals(analysis, linkage, level), direct_groups: Vec::new() };
        let can_remove_resolver = |&group: &GroupId| {
            let default = analysis.get_group_default(group);
            linkage.has_private_resolver[group]
                && analysis
                    .list_selectable(group)
                    .into_iter()
                    .all(|id| removals.resolve_variant(id) == Some(default))
                && find_keep_reason(analysis, linkage, default).is_none()
        };
        // This includes groups without verdicts, because a plan may have omitted all but the default variant.
        let groups = analysis.unit.groups.iter_enumerated().filter(|(_, group)| !group.variants.is_empty());
        removals.direct_groups = groups.map(|(group, _)| group).filter(can_remove_resolver).collect();
        removals
    }

    /// Returns the variant whose code runs when `id` is called, or `None` if `id` is dropped.
    pub fn resolve_variant(&self, id: VariantId) -> Option<VariantId> {
        match self.variants[id] {
            Removal::Kept | Removal::Blocked(_) => Some(id),
            Removal::Replaced(replacement) => Some(replacement),
            Removal::Dropped => None,
        }
    }

    /// Returns the variant that the symbol of the removed variant `id` becomes an alias of. A resolver references
    /// even the variants that it never selects, so those resolve to the default variant.
    pub fn find_alias_target(&self, analysis: &UnitAnalysis<'_>, id: VariantId) -> Option<VariantId> {
        let has_resolver = !analysis.get_group(id).dispatch_order.is_empty();
        match self.resolve_variant(id) {
            None if has_resolver => self.resolve_variant(analysis.get_default_sibling(id)),
            target => target,
        }
    }

    /// Finds a kept variant in the group of the removed variant `id`, preferably its replacement. If `id` is in
    /// a comdat group, the result is in the same one, so the linker keeps or discards their sections together.
    pub fn find_kept_sibling(
        &self,
        analysis: &UnitAnalysis<'_>,
        linkage: &UnitLinkage,
        id: VariantId,
    ) -> Option<VariantId> {
        let get_comdat_group = |id: VariantId| &linkage.variants[id].placement.comdat_group;
        std::iter::once(id)
            .chain(analysis.list_variants(analysis.get_group_id(id)))
            .filter_map(|sibling| self.resolve_variant(sibling))
            .find(|&kept| get_comdat_group(id).is_none() || get_comdat_group(id) == get_comdat_group(kept))
    }
}

fn compute_variant_removals(
    analysis: &UnitAnalysis<'_>,
    linkage: &UnitLinkage,
    level: PruneLevel,
) -> TiVec<VariantId, Removal> {
    let mut removals = ti_vec![Removal::Dropped; analysis.list_all_variants().len()];
    let mut is_jump_target: TiVec<VariantId, bool> = ti_vec![false; removals.len()];
    for target in analysis.list_all_variants().filter_map(|id| analysis.find_jump_target(id)) {
        is_jump_target[target] = true;
    }
    let is_root = |&id: &VariantId| {
        let is_referenced =
            analysis.get_variant(id).has_external_users || linkage.variants[id].placement.is_public;
        is_referenced || find_keep_reason(analysis, linkage, id).is_some()
    };
    // Each element is a reachable variant, and whether it is reached by a direct call.
    let selectable = analysis.unit.groups.keys().flat_map(|group| analysis.list_selectable(group));
    let mut worklist: Vec<(VariantId, bool)> = selectable.map(|id| (id, false)).collect();
    worklist.extend(analysis.list_all_variants().filter(is_root).map(|id| (id, true)));

    let decide_removal = |id: VariantId, is_called_directly: bool| {
        let replacement = match level {
            PruneLevel::Redundant => analysis.resolve_redundant(id),
            PruneLevel::Marginal => analysis.resolve_marginal(id),
        };
        if replacement == id {
            return Removal::Kept;
        }
        let (constraints, replacement_constraints) = (&linkage.variants[id], &linkage.variants[replacement]);
        let is_identical = analysis.are_identical(id, replacement);
        if let Some(reason) = find_keep_reason(analysis, linkage, id)
            .or_else(|| find_incompatibility(constraints, replacement_constraints, is_identical))
        {
            Removal::Blocked(reason)
        } else if is_called_directly
            && !is_convention_compatible(
                &constraints.convention,
                &replacement_constraints.convention,
                is_identical,
            )
        {
            Removal::Blocked(RejectionReason::CallerAssumptions)
        } else if is_jump_target[id] && analysis.find_jump_target(replacement).is_some() {
            Removal::Blocked(RejectionReason::ReplacementMayLoop)
        } else {
            Removal::Replaced(replacement)
        }
    };
    while let Some((id, is_called_directly)) = worklist.pop() {
        // A replaced variant is decided again, because a direct call can block its replacement.
        if matches!(removals[id], Removal::Kept | Removal::Blocked(_)) {
            continue;
        }
        removals[id] = decide_removal(id, is_called_directly);
        match removals[id] {
            Removal::Replaced(replacement) => worklist.push((replacement, false)),
            _ => worklist.extend(analysis.list_callees(id).map(|callee| (callee, true))),
        }
    }
    removals
}

/// Returns the reason why variant `id` must be kept regardless of its replacement, if there is one.
fn find_keep_reason(
    analysis: &UnitAnalysis<'_>,
    linkage: &UnitLinkage,
    id: VariantId,
) -> Option<RejectionReason> {
    // Replacements and the resolver's selections are computed relative to the default variant.
    let has_default = analysis.get_group(id).kind == GroupKind::Derived
        || analysis.get_variant(analysis.get_default_sibling(id)).is_default();
    let is_incomplete = !linkage.is_fully_parsed || !has_default;
    find_pin_reason(&linkage.variants[id]).or(is_incomplete.then_some(RejectionReason::IncompleteGroup))
}

/// Returns the reason why a variant is *pinned*, which means that it needs its own body.
pub(super) fn find_pin_reason(constraints: &ReplacementConstraints) -> Option<RejectionReason> {
    let placement = &constraints.placement;
    if placement.is_aliased {
        Some(RejectionReason::Aliased)
    } else if placement.has_used_attribute {
        Some(RejectionReason::Used)
    } else if placement.is_public && placement.is_shared {
        Some(RejectionReason::DefinedElsewhere)
    } else {
        constraints.strip_blocker.clone()
    }
}

/// Returns the reason why `replacement` cannot replace `variant`, for direct calls and resolvers alike.
pub(super) fn find_incompatibility(
    variant: &ReplacementConstraints,
    replacement: &ReplacementConstraints,
    is_identical: bool,
) -> Option<RejectionReason> {
    if replacement.placement.comdat_group.is_some()
        && replacement.placement.comdat_group != variant.placement.comdat_group
    {
        Some(RejectionReason::OtherComdatGroup)
    } else if variant.placement.section.is_some()
        && variant.placement.section != replacement.placement.section
    {
        Some(RejectionReason::OtherSection)
    } else if variant.passes_wide_vectors && !is_identical {
        Some(RejectionReason::OtherVectorConvention)
    } else {
        None
    }
}

/// Whether `replacement` clobbers no more registers and needs no more stack alignment than `variant`. Direct callers
/// rely on both under `-fipa-ra` and `-fipa-stack-alignment`.
fn is_convention_compatible(variant: &Convention, replacement: &Convention, is_identical: bool) -> bool {
    // GCC marks the registers that a target lacks as fixed and clobbered, but only a callee could modify them.
    let preserves_fixed = is_identical || replacement.is_leaf;
    let clobbers_subset = |index: usize| {
        let preserved = if preserves_fixed { replacement.fixed_registers[index] } else { 0 };
        replacement.clobbered_registers[index] & !preserved & !variant.clobbered_registers[index] == 0
    };
    (0..variant.clobbered_registers.len()).all(clobbers_subset)
        && replacement.stack_alignment <= variant.stack_alignment
}

#[cfg(test)]
mod tests {
    use super::Removal::{Blocked, Dropped, Kept, Replaced};
    use super::*;
    use crate::analysis::tests::{
        add_call, add_jump, create_group, create_id, create_unit, create_variant, perturb_digest,
    };
    use crate::ir::Unit;

    fn compute_removals(unit: &Unit, edit: impl Fn(&mut UnitLinkage)) -> Vec<Removal> {
        let analysis = UnitAnalysis::new(unit);
        let mut linkage = UnitLinkage::create_unconstrained(&analysis);
        edit(&mut linkage);
        Removals::compute(&analysis, &linkage, PruneLevel::Redundant).variants.raw
    }

    /// Creates the example in this module's header.
    fn create_caller_and_callee() -> Unit {
        let f = [
            add_call(create_variant("f", "default", 0, 1), "g.default"),
            add_call(create_variant("f", "avx2", 1, 2), "g.avx2"),
        ];
        let mut g = create_group(
            "g",
            [
                create_variant("g", "default", 0, 3),
                perturb_digest(create_variant("g", "avx2", 1, 3)),
                create_variant("g", "avx512f", 3, 4),
            ],
        );
        g.dispatch_order.clear();
        create_unit([create_group("f", f), g])
    }

    #[test]
    fn prune_replaces_redundant_and_drops_unreachable_variants() {
        assert_eq!(
            compute_removals(&create_caller_and_callee(), |_| ()),
            [Kept, Kept, Kept, Replaced(create_id(2)), Dropped]
        );
        assert_eq!(
            compute_removals(&create_caller_and_callee(), |linkage| linkage.variants[create_id(4)]
                .placement
                .is_public = true)[4],
            Kept
        );
    }

    #[test]
    fn prune_keeps_variant_for_each_rejection_reason() {
        let assert_blocked =
            |reason: RejectionReason, edit: fn(&mut ReplacementConstraints, &mut ReplacementConstraints)| {
                let edit = |linkage: &mut UnitLinkage| {
                    let [replacement, variant] = &mut linkage.variants.raw[2..4] else { unreachable!() };
                    edit(variant, replacement);
                };
                assert_eq!(compute_removals(&create_caller_and_callee(), edit)[3], Blocked(reason));
            };
        assert_blocked(RejectionReason::Aliased, |variant, _| variant.placement.is_aliased = true);
        assert_blocked(RejectionReason::Used, |variant, _| variant.placement.has_used_attribute = true);
        assert_blocked(RejectionReason::DefinedElsewhere, |variant, _| {
            (variant.placement.is_public, variant.placement.is_shared) = (true, true)
        });
        assert_blocked(RejectionReason::SideTable, |variant, _| {
            variant.strip_blocker = Some(RejectionReason::SideTable)
        });
        assert_blocked(RejectionReason::OtherComdatGroup, |_, replacement| {
            replacement.placement.comdat_group = Some("g".into())
        });
        assert_blocked(RejectionReason::OtherSection, |variant, _| {
            variant.placement.section = Some(".hot".into())
        });
        assert_blocked(RejectionReason::OtherVectorConvention, |variant, _| {
            variant.passes_wide_vectors = true
        });
        assert_blocked(RejectionReason::CallerAssumptions, |_, replacement| {
            replacement.convention.clobbered_registers[0] = 4
        });
        assert_blocked(RejectionReason::CallerAssumptions, |_, replacement| {
            replacement.convention.stack_alignment = 128
        });
        assert_eq!(
            compute_removals(&create_caller_and_callee(), |linkage| linkage.is_fully_parsed = false)[3],
            Blocked(RejectionReason::IncompleteGroup)
        );
    }

    #[test]
    fn prune_accepts_replacement_with_fewer_clobbers() {
        assert_eq!(
            compute_removals(&create_caller_and_callee(), |linkage| linkage.variants[create_id(3)]
                .convention
                .clobbered_registers[0] = 4)[3],
            Replaced(create_id(2))
        );
    }

    #[test]
    fn prune_keeps_jump_target_when_replacement_is_jump() {
        let f = create_group(
            "f",
            [add_jump(create_variant("f", "default", 0, 1), "f.mmx"), create_variant("f", "mmx", 1, 2)],
        );
        assert_eq!(
            compute_removals(&create_unit([f]), |_| ()),
            [Kept, Blocked(RejectionReason::ReplacementMayLoop)]
        );
    }
}
