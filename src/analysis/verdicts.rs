//! Assigns a verdict to each variant of a translation unit.
//!
//! Groups are visited callees first, and their variants in order of increasing feature count. Each variant is
//! compared with the earlier ones that are not *redundant*, that is, neither identical nor equivalent to another.
//!
//! ```text
//! default   Base
//! sse3      Identical(default)     the same normalized assembly
//! popcnt    Useful(default)        it has an operation that default lacks
//! avx       Marginal(popcnt)       popcnt runs on every avx CPU, with no more operations
//! avx2      Equivalent(avx)        the same operations, in different registers
//! ```

use rustc_hash::FxHashMap;
use typed_index_collections::{TiVec, ti_vec};

use super::dispatch::Dispatch;
use super::equivalence::{self, Partition};
use super::gain::Gain;
use super::thresholds::MAX_JUMP_CHAIN_LENGTH;
use crate::graph;
use crate::ir::{Features, Group, GroupId, GroupKind, Unit, Variant, VariantId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The first variant of its group, which is the default variant.
    Base,
    Identical(VariantId),
    Equivalent(VariantId),
    /// Saves nothing but register moves over the given variant, which can replace it.
    Marginal(VariantId),
    /// May gain over the given variant, which is the best alternative for the CPUs that select it.
    Useful(VariantId),
}

impl Verdict {
    /// Returns the kept variant that makes this one redundant.
    pub fn get_duplicate_of(self) -> Option<VariantId> {
        match self {
            Self::Identical(duplicate) | Self::Equivalent(duplicate) => Some(duplicate),
            _ => None,
        }
    }

    /// Returns the variant that this one was compared with.
    pub fn get_reference(self) -> Option<VariantId> {
        match self {
            Self::Base => None,
            Self::Identical(other)
            | Self::Equivalent(other)
            | Self::Marginal(other)
            | Self::Useful(other) => Some(other),
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Base => "default",
            Self::Identical(_) => "identical",
            Self::Equivalent(_) => "equivalent",
            Self::Marginal(_) => "marginal",
            Self::Useful(_) => "useful",
        }
    }
}

/// The variants of a translation unit, with their call graph and their verdicts.
pub struct UnitAnalysis<'u> {
    pub unit: &'u Unit,
    nodes: TiVec<VariantId, VariantNode<'u>>,
    defaults: TiVec<GroupId, VariantId>,
    /// Maps each variant to the first variant of its group that has the same machine code.
    pub(crate) identical_leaders: Partition,
    /// An element is `None` only while [`new`](Self::new) runs.
    verdicts: TiVec<VariantId, Option<Verdict>>,
}

struct VariantNode<'u> {
    variant: &'u Variant,
    group: GroupId,
    /// For each element of `variant.calls`, the callee if it is a variant.
    call_targets: Vec<Option<VariantId>>,
}

impl<'u> UnitAnalysis<'u> {
    /// The variants of each group must be sorted by [`Group::sort_variants`].
    pub fn new(unit: &'u Unit) -> Self {
        let mut nodes = TiVec::<VariantId, _>::new();
        let mut defaults = TiVec::new();
        for (group, Group { variants, .. }) in unit.groups.iter_enumerated() {
            defaults.push(nodes.next_key());
            nodes.extend(variants.iter().map(|variant| VariantNode {
                variant,
                group,
                call_targets: Vec::new(),
            }));
        }
        let ids_by_symbol: FxHashMap<&str, VariantId> =
            nodes.iter_enumerated().map(|(id, node)| (node.variant.symbol.as_str(), id)).collect();
        for node in &mut nodes {
            node.call_targets = node
                .variant
                .calls
                .iter()
                .map(|call| ids_by_symbol.get(call.symbol.as_str()).copied())
                .collect();
        }
        let verdicts = ti_vec![None; nodes.len()];
        let mut analysis = Self { unit, nodes, defaults, identical_leaders: TiVec::new(), verdicts };

        let call_edges = analysis.list_call_edges();
        analysis.identical_leaders = equivalence::partition_identical(&analysis, &call_edges);
        let equivalent_leaders = equivalence::partition_equivalent(&analysis, &call_edges);
        let edges: Vec<_> =
            call_edges.iter().map(|(caller, callee)| (caller.index(), callee.index())).collect();
        let components = graph::compute_components(unit.groups.len(), &edges);
        let mut callees_first: Vec<GroupId> = unit.groups.keys().collect();
        callees_first.sort_by_key(|group| components[group.index()]);
        for group in callees_first {
            for id in analysis.list_variants(group) {
                analysis.verdicts[id] = Some(analysis.compute_verdict(id, &equivalent_leaders));
            }
        }
        analysis
    }

    /// Lists the groups whose verdicts are reported.
    pub fn list_analyzed_groups(&self) -> impl Iterator<Item = (GroupId, &'u Group)> + use<'u> {
        self.unit.groups.iter_enumerated().filter(|(_, group)| group.has_verdicts())
    }

    pub fn list_all_variants(&self) -> impl ExactSizeIterator<Item = VariantId> + use<> {
        (0..self.nodes.len()).map(VariantId::new)
    }

    /// Lists the variants of `group`, starting with the default variant.
    pub fn list_variants(
        &self,
        group: GroupId,
    ) -> impl DoubleEndedIterator<Item = VariantId> + Clone + use<> {
        let start = self.defaults[group].index();
        (start..start + self.unit.groups[group].variants.len()).map(VariantId::new)
    }

    pub fn get_variant(&self, id: VariantId) -> &'u Variant {
        self.nodes[id].variant
    }

    pub fn get_group_id(&self, id: VariantId) -> GroupId {
        self.nodes[id].group
    }

    pub fn get_group(&self, id: VariantId) -> &'u Group {
        &self.unit.groups[self.get_group_id(id)]
    }

    pub fn get_group_default(&self, group: GroupId) -> VariantId {
        self.defaults[group]
    }

    pub fn get_default_sibling(&self, id: VariantId) -> VariantId {
        self.defaults[self.get_group_id(id)]
    }

    /// Returns, for each element of the variant's `calls`, the callee if it is a variant.
    pub(crate) fn get_call_targets(&self, id: VariantId) -> &[Option<VariantId>] {
        &self.nodes[id].call_targets
    }

    /// Lists the variants that the code of `id` references.
    pub fn list_callees(&self, id: VariantId) -> impl Iterator<Item = VariantId> {
        self.get_call_targets(id).iter().flatten().copied()
    }

    /// Returns the variant that `id` jumps to, if that jump is its only instruction.
    pub(crate) fn find_jump_target(&self, id: VariantId) -> Option<VariantId> {
        if self.get_variant(id).code.profile.is_jump { self.list_callees(id).next() } else { None }
    }

    /// Returns the variant at the end of the chain of jumps from `id`. Returns `id` if it is not a jump, or if the
    /// chain is longer than [`MAX_JUMP_CHAIN_LENGTH`].
    pub(crate) fn follow_jumps(&self, id: VariantId) -> VariantId {
        let mut current = id;
        for _ in 0..=MAX_JUMP_CHAIN_LENGTH {
            match self.find_jump_target(current) {
                Some(target) => current = target,
                None => return current,
            }
        }
        id
    }

    pub fn get_verdict(&self, id: VariantId) -> Verdict {
        self.verdicts[id].expect("UnitAnalysis::new assigns every verdict")
    }

    pub fn are_identical(&self, a: VariantId, b: VariantId) -> bool {
        self.identical_leaders[a] == self.identical_leaders[b]
    }

    /// Returns the replacement of `id` if it is redundant, and otherwise `id`.
    pub fn resolve_redundant(&self, id: VariantId) -> VariantId {
        self.verdicts[id]
            .map_or(self.identical_leaders[id], |verdict| verdict.get_duplicate_of().unwrap_or(id))
    }

    /// Returns the replacement of `id` if it is redundant or marginal, and otherwise `id`.
    pub fn resolve_marginal(&self, id: VariantId) -> VariantId {
        let kept = self.resolve_redundant(id);
        match self.verdicts[kept] {
            Some(Verdict::Marginal(replacement)) => replacement,
            _ => kept,
        }
    }

    /// Lists the variants that the resolver of `group` selects on some CPU.
    pub fn list_selectable(&self, group: GroupId) -> Vec<VariantId> {
        Dispatch::new(self, group).list_selectable()
    }

    /// Computes the gain of variant `id` over `reference`, which must be in the same group.
    pub(crate) fn estimate_gain(&self, id: VariantId, reference: VariantId) -> Gain<'u> {
        let (body, reference_body) = (self.follow_jumps(id), self.follow_jumps(reference));
        let is_differing_callee = |&callee: &VariantId| {
            let mut siblings = self
                .list_callees(reference_body)
                .filter(|&other| self.get_group_id(other) == self.get_group_id(callee));
            callee != body
                && siblings.all(|sibling| self.resolve_marginal(sibling) != self.resolve_marginal(callee))
        };
        Gain {
            differing_callee: self.list_callees(body).find(is_differing_callee),
            ..Gain::compare(self.get_variant(body), self.get_variant(reference_body))
        }
    }

    /// Lists the distinct (caller, callee) pairs of groups. A jump also has the callees of its target.
    fn list_call_edges(&self) -> Vec<(GroupId, GroupId)> {
        let mut edges = Vec::new();
        for caller in self.list_all_variants() {
            for callee in self.list_callees(caller).chain(self.list_callees(self.follow_jumps(caller))) {
                edges.push((self.get_group_id(caller), self.get_group_id(callee)));
            }
        }
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// The variants before `id` in its group must already have verdicts.
    fn compute_verdict(&self, id: VariantId, equivalent_leaders: &Partition) -> Verdict {
        let default = self.get_default_sibling(id);
        if id == default {
            return Verdict::Base;
        }
        let kept_variants = self
            .list_variants(self.get_group_id(id))
            .filter(|&other| other < id && self.resolve_redundant(other) == other);
        if let Some(duplicate) = kept_variants.clone().find(|&other| self.are_identical(id, other)) {
            return Verdict::Identical(duplicate);
        }
        if self.get_group(id).kind != GroupKind::Cloned {
            return Verdict::Useful(default);
        }

        // A replacement must be executable on every CPU that can execute `id`.
        let guaranteed_features = self.get_guaranteed_features(id);
        let replacements = kept_variants.filter(|&other| {
            self.list_identical_variants(other)
                .any(|duplicate| self.get_variant(duplicate).features.is_subset_of(guaranteed_features))
        });
        let is_equivalent = |&other: &VariantId| equivalent_leaders[other] == equivalent_leaders[id];
        if let Some(duplicate) = replacements.clone().find(is_equivalent) {
            return Verdict::Equivalent(duplicate);
        }

        let mut best_first = replacements.rev().filter(|&other| self.resolve_marginal(other) == other);
        let best = best_first.clone().next().unwrap_or(default);
        match best_first.find(|&other| self.estimate_gain(id, other).is_zero()) {
            Some(replacement) => Verdict::Marginal(replacement),
            None => Verdict::Useful(best),
        }
    }

    /// Lists the variants that have the same machine code as `id`, including `id`.
    pub(crate) fn list_identical_variants(&self, id: VariantId) -> impl Iterator<Item = VariantId> {
        self.list_variants(self.get_group_id(id)).filter(move |&other| self.are_identical(id, other))
    }

    /// Returns the features of every CPU that can execute the code of `id`. Identical variants replace each other,
    /// also as callees, so only the intersection of their features is guaranteed.
    fn get_guaranteed_features(&self, id: VariantId) -> Features {
        let intersection = self
            .list_identical_variants(id)
            .fold(u128::MAX, |bits, duplicate| bits & self.get_variant(duplicate).features.0);
        Features(intersection) | self.get_variant(self.get_default_sibling(id)).features
    }
}
