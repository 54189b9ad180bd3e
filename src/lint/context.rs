//! The inputs of a rule: the function under test, and call-graph facts computed once for its translation unit.

use rustc_hash::FxHashMap;

use crate::analysis::dispatch::Dispatch;
use crate::analysis::gain::Gain;
use crate::analysis::{Demangle, UnitAnalysis, Verdict};
use crate::arch::remedies::{GenericRemedies, Remedies};
use crate::ir::{Call, Group, GroupId, GroupKind, OperationClass, Stage, Variant, VariantId, names};
use crate::text::is_listed;
use crate::{arch, graph};

/// Call-graph facts that require the whole translation unit.
pub struct UnitCallIndex<'u> {
    /// Indexed by variant.
    is_reachable: Vec<bool>,
    /// Maps the name of each cloned function to its default variant.
    defaults_by_name: FxHashMap<&'u str, VariantId>,
    /// Maps a cloned function's default variant to the first other cloned function that calls it in a loop.
    loop_callers: FxHashMap<VariantId, GroupId>,
}

/// One function under test.
pub struct LintContext<'c, 'u> {
    pub analysis: &'c UnitAnalysis<'u>,
    pub group_id: GroupId,
    pub group: &'u Group,
    pub default: VariantId,
    pub dispatch: Dispatch<'c, 'u>,
    pub remedies: &'static dyn Remedies,
    demangle: Demangle<'c>,
    call_index: &'c UnitCallIndex<'u>,
}

impl<'u> UnitCallIndex<'u> {
    pub fn new(analysis: &UnitAnalysis<'u>) -> Self {
        let list_cloned_groups =
            || analysis.list_analyzed_groups().filter(|(_, group)| group.kind == GroupKind::Cloned);
        let mut index = Self {
            is_reachable: compute_variant_reachability(analysis),
            defaults_by_name: list_cloned_groups()
                .map(|(group_id, group)| (&*group.name, analysis.get_group_default(group_id)))
                .collect(),
            loop_callers: FxHashMap::default(),
        };
        for (caller, group) in list_cloned_groups() {
            for call in group.variants.iter().flat_map(|variant| &variant.calls).filter(|call| call.in_loop) {
                if let Some(callee) = index.find_cloned_callee(&call.symbol)
                    && analysis.get_group_id(callee) != caller
                {
                    index.loop_callers.entry(callee).or_insert(caller);
                }
            }
        }
        index
    }

    /// Looks up `symbol`, then each shorter name that results from removing one `.suffix` at a time.
    fn find_cloned_callee(&self, symbol: &str) -> Option<VariantId> {
        let mut name = names::strip_simd_prefix(symbol);
        loop {
            if let Some(&default) = self.defaults_by_name.get(name) {
                return Some(default);
            }
            (name, _) = name.rsplit_once('.')?;
        }
    }
}

/// A variant is reachable if a resolver can select it, it has external users, or a reachable variant calls it.
fn compute_variant_reachability(analysis: &UnitAnalysis<'_>) -> Vec<bool> {
    // The callers of a variant in an LTO partition may be in another partition.
    let is_referenced = |&id: &VariantId| {
        analysis.unit.stage == Stage::Partition || analysis.get_variant(id).has_external_users
    };
    let selectable = analysis.unit.groups.keys().flat_map(|group_id| analysis.list_selectable(group_id));
    let roots = analysis.list_all_variants().filter(is_referenced).chain(selectable).map(VariantId::index);
    let mut call_edges = Vec::new();
    for caller in analysis.list_all_variants() {
        call_edges.extend(analysis.list_callees(caller).map(|callee| (caller.index(), callee.index())));
    }
    graph::compute_reachability(analysis.list_all_variants().len(), &call_edges, roots)
}

impl<'c, 'u> LintContext<'c, 'u> {
    pub fn new(
        analysis: &'c UnitAnalysis<'u>,
        group_id: GroupId,
        call_index: &'c UnitCallIndex<'u>,
        demangle: Demangle<'c>,
    ) -> Self {
        Self {
            analysis,
            group_id,
            group: &analysis.unit.groups[group_id],
            default: analysis.get_group_default(group_id),
            dispatch: Dispatch::new(analysis, group_id),
            remedies: arch::find_architecture(&analysis.unit.architecture)
                .map_or(&GenericRemedies, |architecture| architecture.get_remedies()),
            demangle,
            call_index,
        }
    }

    pub fn get_variant(&self, id: VariantId) -> &'u Variant {
        self.analysis.get_variant(id)
    }

    pub fn get_gcc_version(&self) -> u32 {
        self.analysis.unit.gcc_version
    }

    /// Returns [`Remedies::get_level_pattern`] for the GCC that compiled the function.
    pub fn get_level_pattern(&self) -> Option<&'static str> {
        self.remedies.get_level_pattern(self.get_gcc_version())
    }

    /// Returns the demangled name of the source function that `symbol` was derived from.
    pub fn format_name(&self, symbol: &str) -> String {
        (self.demangle)(names::strip_suffixes(names::strip_simd_prefix(symbol)))
    }

    /// Returns the default variant of the cloned function that a call to `symbol` reaches, directly or through
    /// its resolver.
    pub fn find_cloned_callee(&self, symbol: &str) -> Option<VariantId> {
        self.call_index.find_cloned_callee(symbol)
    }

    /// Returns another cloned function that calls this one in a loop.
    pub fn find_loop_caller(&self) -> Option<&'u Group> {
        self.call_index.loop_callers.get(&self.default).map(|&caller| &self.analysis.unit.groups[caller])
    }

    /// Whether `call` reaches another cloned function that has a loop.
    pub fn calls_cloned_loop(&self, call: &Call) -> bool {
        self.find_cloned_callee(&call.symbol)
            .is_some_and(|callee| callee != self.default && self.get_variant(callee).code.has_loop)
    }

    /// Whether `id` is a non-default variant that GCC cloned from the default variant's source.
    pub fn is_clone(&self, id: VariantId) -> bool {
        id != self.default && self.group.kind == GroupKind::Cloned
    }

    pub fn is_reachable(&self, id: VariantId) -> bool {
        self.call_index.is_reachable[id.index()]
    }

    /// Whether the program runs a resolver for the function.
    pub fn is_dispatched(&self) -> bool {
        !self.group.dispatch_order.is_empty() && !self.group.is_resolver_removed
    }

    /// Whether the ISA extensions of `id` give a gain that its CPUs would not get from another variant.
    pub fn has_feature_gain(&self, id: VariantId) -> bool {
        match self.analysis.get_verdict(id) {
            Verdict::Useful(reference) => {
                self.analysis.estimate_direct_gain(id, reference).is_from_features()
            }
            _ => false,
        }
    }

    /// Whether the gain of any variant over the default variant satisfies `predicate`.
    pub fn has_any_gain(&self, predicate: fn(&Gain<'u>) -> bool) -> bool {
        let mut non_default_variants = self.analysis.list_variants(self.group_id).skip(1);
        non_default_variants.any(|id| predicate(&self.analysis.estimate_direct_gain(id, self.default)))
    }
}

impl Gain<'_> {
    /// Whether the ISA extensions gain anything besides a scalar FMA, which implies nothing about vectorization.
    pub(crate) fn exceeds_scalar_fma(&self) -> bool {
        let is_fma = |name: &str| is_listed("fmadd* fmsub* fnmadd* fnmsub*", name);
        self.wider_vectors.is_some()
            || self.avoided_call.is_some()
            || self.differing_callee.is_some()
            || self.new_operations.iter().any(|new| {
                new.requires_extension() && (new.operation.width > 0 || !is_fma(&new.operation.name))
            })
    }

    /// Whether the gain is more than one instruction that replaces two or three.
    pub(crate) fn is_significant(&self) -> bool {
        self.wider_vectors.is_some()
            || self.avoided_call.is_some()
            || self.differing_callee.is_some()
            || self.new_operations.iter().any(|new| new.operation.class == OperationClass::HighGain)
    }
}
