//! Searches for the shortest target list that gives every CPU the same or equivalent code, in all the functions
//! that share the list.
//!
//! A CPU is modeled as the targets whose tests it passes, in the resolver's order. It selects the first of them
//! that is in the list. A list is valid if that target has the same code as the one that the CPU selects now.
//!
//! ```text
//! Targets: default, sse3, avx, avx2. Code: sse3 = default, avx2 = avx.
//! CPU [avx2, avx, sse3, default]    accepts avx2 or avx
//! CPU [avx, sse3, default]          accepts only avx
//! CPU [sse3, default]               accepts sse3 or default
//! Shortest list: default, avx
//! ```

use std::collections::BTreeMap;
use std::iter;

use rustc_hash::FxHashMap;

use super::{AdvisedFunction, TargetList};
use crate::analysis::dispatch::Dispatch;
use crate::analysis::thresholds::MAX_EXHAUSTIVE_SEARCH_TARGETS;
use crate::ir::{EmissionStatus, Features, Selector, Size, VariantId};

/// An index into `ListSearch::targets`.
type TargetIndex = u8;

/// A bit set of target indices.
type TargetSet = u64;

/// The targets whose tests one CPU passes, in the resolver's order.
type Cpu = Vec<TargetIndex>;

/// The tests of a resolver, in order. Resolvers with equal tests distinguish the same CPUs.
type ResolverTests = Vec<(TargetIndex, Features, Selector)>;

pub const MAX_TARGET_COUNT: usize = TargetSet::BITS as usize;
const DEFAULT_INDEX: TargetIndex = 0;
const DEFAULT_ONLY: TargetSet = 1 << DEFAULT_INDEX;

/// The search state for the functions that share one list.
pub struct ListSearch<'a, 'u> {
    targets: Vec<&'u str>,
    /// The search starts from these targets, as if the others were not listed.
    allowed_targets: TargetSet,
    /// For each target, the total size of the variants that GCC generated.
    generated_sizes: Vec<Size>,
    /// For each target, the total size of the variants that remain after `prune`.
    emitted_sizes: Vec<Size>,
    /// For each distinct resolver, the CPUs that it distinguishes.
    cpus_by_resolver: Vec<Vec<Cpu>>,
    resolver_indices: FxHashMap<ResolverTests, usize>,
    functions_by_pattern: BTreeMap<DispatchPattern, Vec<AdvisedFunction<'a, 'u>>>,
}

/// Everything about a function that the search depends on, so that equal patterns are evaluated once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DispatchPattern {
    resolver_index: usize,
    /// For each target, the leader of the variants with identical or equivalent code.
    code_leaders: Vec<TargetIndex>,
    /// The same, with marginal differences ignored.
    gain_leaders: Vec<TargetIndex>,
}

impl<'a, 'u> ListSearch<'a, 'u> {
    /// `functions` must be non-empty and have the same targets. The default target is always allowed.
    pub fn new(functions: &[AdvisedFunction<'a, 'u>], is_allowed: &dyn Fn(&str) -> bool) -> Self {
        let targets = functions[0].list_targets();
        let allowed_targets = (0..targets.len())
            .filter(|&index| is_allowed(targets[index]))
            .fold(DEFAULT_ONLY, |set, index| set | 1 << index);
        let mut search = Self {
            allowed_targets,
            generated_sizes: vec![Size::default(); targets.len()],
            emitted_sizes: vec![Size::default(); targets.len()],
            targets,
            cpus_by_resolver: Vec::new(),
            resolver_indices: FxHashMap::default(),
            functions_by_pattern: BTreeMap::new(),
        };
        for &function in functions {
            search.add_function(function);
        }
        search
    }

    fn add_function(&mut self, function: AdvisedFunction<'a, 'u>) {
        let (analysis, group_id) = (function.analysis, function.group_id);
        let find_target_index = |target| {
            let position = self.targets.iter().position(|&listed| listed == target);
            position.map_or(DEFAULT_INDEX, |index| index as TargetIndex)
        };
        let target_indices: Vec<_> = function.list_targets().into_iter().map(find_target_index).collect();
        let first_variant_index = analysis.get_group_default(group_id).index();
        let get_target_index = |id: VariantId| target_indices[id.index() - first_variant_index];

        let mut code_leaders = vec![DEFAULT_INDEX; target_indices.len()];
        let mut gain_leaders = code_leaders.clone();
        for id in analysis.list_variants(group_id) {
            let (variant, index) = (analysis.get_variant(id), usize::from(get_target_index(id)));
            let size = variant.size.multiply(1 + function.repeat_count);
            self.generated_sizes[index] += size;
            if variant.emission == EmissionStatus::Emitted {
                self.emitted_sizes[index] += size;
            }
            code_leaders[index] = get_target_index(analysis.resolve_redundant(id));
            gain_leaders[index] = get_target_index(analysis.resolve_marginal(id));
        }
        let resolver_index = self.intern_resolver(function, &get_target_index);
        let pattern = DispatchPattern { resolver_index, code_leaders, gain_leaders };
        self.functions_by_pattern.entry(pattern).or_default().push(function);
    }

    /// Returns the index of the function's resolver in `cpus_by_resolver`, and adds the resolver if it is new.
    fn intern_resolver(
        &mut self,
        function: AdvisedFunction<'a, 'u>,
        get_target_index: &dyn Fn(VariantId) -> TargetIndex,
    ) -> usize {
        let dispatch = Dispatch::new(function.analysis, function.group_id);
        let get_test = |&id: &VariantId| {
            let variant = function.analysis.get_variant(id);
            (get_target_index(id), variant.features, variant.selector)
        };
        let tests = dispatch.test_order.iter().map(get_test).collect();
        *self.resolver_indices.entry(tests).or_insert_with(|| {
            let mut cpus = Vec::new();
            for variants in dispatch.enumerate_cpus() {
                let mut cpu: Cpu = variants.into_iter().map(get_target_index).collect();
                cpu.retain(|&target| has_target(self.allowed_targets, target));
                if !cpu.is_empty() {
                    cpus.push(cpu);
                }
            }
            cpus.sort_unstable();
            cpus.dedup();
            self.cpus_by_resolver.push(cpus);
            self.cpus_by_resolver.len() - 1
        })
    }

    /// Returns the shortest valid list, then lists with one target fewer each, down to the default alone. Each
    /// step drops the target that affects the fewest functions.
    pub fn find_lists(&self) -> Vec<TargetList<'a, 'u>> {
        let mut set = self.find_shortest_set();
        let mut lists = vec![self.build_list(set)];
        let compute_cost =
            |&set: &TargetSet| (self.list_affected_functions(set).count(), self.compute_size(set).bytes);
        while let Some(smaller_set) = list_removals(set, !DEFAULT_ONLY).min_by_key(compute_cost) {
            set = smaller_set;
            lists.push(self.build_list(set));
        }
        lists
    }

    fn build_list(&self, set: TargetSet) -> TargetList<'a, 'u> {
        let all_targets = TargetSet::MAX >> (MAX_TARGET_COUNT - self.targets.len());
        TargetList {
            targets: list_indices(set).map(|index| self.targets[index]).collect(),
            saved_size: list_indices(all_targets & !set).map(|index| self.emitted_sizes[index]).sum(),
            affected_functions: self.list_affected_functions(set).collect(),
        }
    }

    fn compute_size(&self, set: TargetSet) -> Size {
        list_indices(set).map(|index| self.generated_sizes[index]).sum()
    }

    /// Lists the functions in which some CPU loses a useful variant if only `set` is listed.
    fn list_affected_functions(&self, set: TargetSet) -> impl Iterator<Item = AdvisedFunction<'a, 'u>> {
        let is_affected = move |pattern: &DispatchPattern| {
            let get_leader = |target: TargetIndex| pattern.gain_leaders[usize::from(target)];
            self.cpus_by_resolver[pattern.resolver_index].iter().any(|cpu| {
                let current_leader = get_leader(cpu[0]);
                current_leader != DEFAULT_INDEX && get_leader(select_target(cpu, set)) != current_leader
            })
        };
        self.functions_by_pattern
            .iter()
            .filter(move |(pattern, _)| is_affected(pattern))
            .flat_map(|(_, functions)| functions.iter().copied())
    }

    /// Maps each CPU to the targets that give it its current code in every function.
    fn compute_accepted_targets(&self) -> FxHashMap<&[TargetIndex], TargetSet> {
        let mut accepted_by_cpu = FxHashMap::default();
        for pattern in self.functions_by_pattern.keys() {
            let get_leader = |target: TargetIndex| pattern.code_leaders[usize::from(target)];
            for cpu in &self.cpus_by_resolver[pattern.resolver_index] {
                let accepted = cpu
                    .iter()
                    .filter(|&&target| get_leader(target) == get_leader(cpu[0]))
                    .fold(0, |set, target| set | 1 << target);
                *accepted_by_cpu.entry(cpu.as_slice()).or_insert(TargetSet::MAX) &= accepted;
            }
        }
        accepted_by_cpu
    }

    /// The search is exhaustive up to `MAX_EXHAUSTIVE_SEARCH_TARGETS` optional targets, and greedy above that.
    fn find_shortest_set(&self) -> TargetSet {
        let accepted_by_cpu = self.compute_accepted_targets();
        if accepted_by_cpu.is_empty() {
            // Without a resolver, the callers' list determines which variants run.
            return self.allowed_targets;
        }
        let is_valid = |&set: &TargetSet| {
            accepted_by_cpu.iter().all(|(cpu, &accepted)| has_target(accepted, select_target(cpu, set)))
        };
        // A target is required if some CPU accepts no other.
        let required_targets = accepted_by_cpu
            .values()
            .filter(|accepted| accepted.count_ones() == 1)
            .fold(DEFAULT_ONLY, |set, accepted| set | accepted);
        let optional_targets = self.allowed_targets & !required_targets;
        if optional_targets.count_ones() > MAX_EXHAUSTIVE_SEARCH_TARGETS {
            let mut set = self.allowed_targets;
            while let Some(smaller_set) = list_removals(set, optional_targets).find(is_valid) {
                set = smaller_set;
            }
            return set;
        }
        // Of two targets with the same code, prefer the one that CPUs currently select.
        let selected_targets = accepted_by_cpu.keys().fold(0, |set: TargetSet, cpu| set | 1 << cpu[0]);
        let compute_cost = |&set: &TargetSet| {
            (set.count_ones(), self.compute_size(set).bytes, (set & !selected_targets).count_ones(), set)
        };
        let candidates = list_subsets(optional_targets).map(|subset| subset | required_targets);
        candidates.filter(is_valid).min_by_key(compute_cost).unwrap_or(self.allowed_targets)
    }
}

fn has_target(set: TargetSet, target: TargetIndex) -> bool {
    set >> target & 1 == 1
}

fn list_indices(set: TargetSet) -> impl Iterator<Item = usize> {
    (0..MAX_TARGET_COUNT).filter(move |index| set >> index & 1 == 1)
}

/// Lists every subset of `set`, including `set` and the empty set.
fn list_subsets(set: TargetSet) -> impl Iterator<Item = TargetSet> {
    iter::successors(Some(set), move |&subset| Some(subset.checked_sub(1)? & set))
}

/// Lists the sets that result from removing one target in `removable` from `set`.
fn list_removals(set: TargetSet, removable: TargetSet) -> impl Iterator<Item = TargetSet> {
    list_indices(set & removable).map(move |index| set & !(1 << index))
}

/// Returns the target that the resolver selects on `cpu` if only `set` is listed.
fn select_target(cpu: &[TargetIndex], set: TargetSet) -> TargetIndex {
    cpu.iter().copied().find(|&target| has_target(set, target)).unwrap_or(DEFAULT_INDEX)
}
