//! Models which variant a resolver selects on each CPU.
//!
//! A resolver selects the first variant whose test passes, and an additional CPU feature never makes a test fail.
//! So if some CPU selects `a` from one target list and `b` from another, then so does the *minimal CPU* of `a` and
//! `b`, which has only the features of those two and of the default variant. Pairs of variants thus cover all CPUs.
//!
//! ```text
//! dispatch order             avx2, popcnt, default
//! minimal CPU of a, b        matching variants          selected
//! popcnt, default            popcnt, default            popcnt
//! avx2, popcnt               avx2, popcnt, default      avx2
//! ```

use super::UnitAnalysis;
use crate::ir::{GroupId, Selector, VariantId};

pub struct Dispatch<'a, 'u> {
    analysis: &'a UnitAnalysis<'u>,
    /// The variants in the order in which the resolver tests them. Empty without a resolver.
    pub test_order: Vec<VariantId>,
}

impl<'a, 'u> Dispatch<'a, 'u> {
    pub fn new(analysis: &'a UnitAnalysis<'u>, group: GroupId) -> Self {
        let find_variant = |target: &String| {
            analysis.list_variants(group).find(|&id| analysis.get_variant(id).target == *target)
        };
        let order = analysis.unit.groups[group].dispatch_order.iter().filter_map(find_variant).collect();
        Self { analysis, test_order: order }
    }

    /// Lists the variants whose tests pass on the minimal CPU of `a` and `b`, in dispatch order.
    pub fn list_matching_variants(&self, a: VariantId, b: VariantId) -> impl Iterator<Item = VariantId> {
        let get_features = |id: VariantId| self.analysis.get_variant(id).features;
        let cpu_features =
            get_features(a) | get_features(b) | get_features(self.analysis.get_default_sibling(a));
        self.test_order.iter().copied().filter(move |&id| {
            let variant = self.analysis.get_variant(id);
            let matches_features =
                variant.selector == Selector::Features && variant.features.is_subset_of(cpu_features);
            id == a || id == b || matches_features
        })
    }

    /// Whether one CPU can pass the tests of both variants. It cannot if they test for different CPU models.
    pub fn can_share_cpu(&self, a: VariantId, b: VariantId) -> bool {
        a == b || [a, b].iter().any(|&id| self.analysis.get_variant(id).selector != Selector::Model)
    }

    /// Returns the variant that the resolver selects on the minimal CPU of `a` and `b`.
    pub fn select_variant(&self, a: VariantId, b: VariantId) -> Option<VariantId> {
        self.list_matching_variants(a, b).next()
    }

    /// Lists the variants that some CPU selects. The default variant is included, as the resolver's fallback.
    pub fn list_selectable(&self) -> Vec<VariantId> {
        let is_selectable = |&id: &VariantId| {
            self.select_variant(id, id) == Some(id) || self.analysis.get_variant(id).is_default()
        };
        self.test_order.iter().copied().filter(is_selectable).collect()
    }

    /// Yields the matching variants of each minimal CPU.
    pub fn enumerate_cpus(&self) -> impl Iterator<Item = Vec<VariantId>> {
        let pairs = self
            .test_order
            .iter()
            .enumerate()
            .flat_map(|(index, &a)| self.test_order[index..].iter().map(move |&b| (a, b)));
        pairs
            .filter(|&(a, b)| self.can_share_cpu(a, b))
            .map(|(a, b)| self.list_matching_variants(a, b).collect())
    }
}
