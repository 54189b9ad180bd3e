//! Partitions the variants of each group into equivalence classes, by partition refinement as in `-fipa-icf`.
//!
//! Variants start in one class if their own code matches. A class is then split until the callees of its members
//! are in the same classes too, so a call cycle is split only if some function on it differs. The *leader* of a
//! class is its first variant.
//!
//! ```text
//! f.default calls g.default, and f.avx calls g.avx. Only g's code differs.
//! initial classes    {f.default, f.avx}     {g.default} {g.avx}
//! after refinement   {f.default} {f.avx}    {g.default} {g.avx}
//! ```

use std::hash::Hash;

use rustc_hash::FxHashMap;
use typed_index_collections::{TiVec, ti_vec};

use super::UnitAnalysis;
use crate::ir::{GroupId, GroupKind, Region, VariantId, VectorWidth};

/// Maps each variant to the leader of its class.
pub type Partition = TiVec<VariantId, VariantId>;

/// Identifies a callee for comparison.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum CalleeKey<'u> {
    Class(VariantId),
    Symbol(&'u str),
}

/// The properties of a variant's own code that must be equal in equivalent variants.
#[derive(PartialEq, Eq, Hash)]
enum CodeKey<'u> {
    /// The variants need not share a source body, so only equal machine code proves equal behavior.
    Exact { digest: u128 },
    Cloned {
        regions: &'u [Region],
        requirements: &'u [String],
        vector_widths: Vec<VectorWidth>,
        rounding_hash: u64,
        tuning: u32,
    },
}

/// Partitions the variants by machine code. `call_edges` holds (caller, callee) pairs.
pub fn partition_identical(analysis: &UnitAnalysis<'_>, call_edges: &[(GroupId, GroupId)]) -> Partition {
    let get_digest = |id: VariantId| analysis.get_variant(id).code.digest;
    // Each variant has its own clone of a derived callee, so their relocations differ.
    let is_compared_by_class = |id: VariantId| analysis.get_group(id).kind != GroupKind::Derived;
    refine_partition(analysis, call_edges, get_digest, |id, partition| {
        list_callee_keys(analysis, id, partition, is_compared_by_class)
    })
}

/// Partitions the variants by their operation counts in each loop. `call_edges` holds (caller, callee) pairs.
pub fn partition_equivalent(analysis: &UnitAnalysis<'_>, call_edges: &[(GroupId, GroupId)]) -> Partition {
    let is_clone = |id: VariantId| analysis.get_group(id).kind == GroupKind::Cloned;
    let get_code_key = |id: VariantId| {
        let leader = analysis.identical_leaders[id];
        if !is_clone(id) {
            return CodeKey::Exact { digest: analysis.get_variant(leader).code.digest };
        }
        let code = &analysis.get_variant(analysis.follow_jumps(leader)).code;
        CodeKey::Cloned {
            regions: &code.profile.regions,
            requirements: &code.profile.requirements,
            vector_widths: code.vector_loops.iter().map(|vector_loop| vector_loop.width).collect(),
            rounding_hash: code.rounding_hash,
            tuning: analysis.get_variant(leader).tuning,
        }
    };
    refine_partition(analysis, call_edges, get_code_key, |id, partition| {
        if !is_clone(id) {
            return list_callee_keys(analysis, id, partition, |_| true);
        }
        let mut callee_keys = list_callee_keys(analysis, analysis.follow_jumps(id), partition, |_| true);
        callee_keys.sort_unstable();
        callee_keys
    })
}

fn list_callee_keys<'u>(
    analysis: &UnitAnalysis<'u>,
    id: VariantId,
    partition: &Partition,
    is_compared_by_class: impl Fn(VariantId) -> bool,
) -> Vec<CalleeKey<'u>> {
    let calls = analysis.get_variant(id).calls.iter().zip(analysis.get_call_targets(id));
    calls
        .map(|(call, &callee)| match callee {
            Some(callee) if is_compared_by_class(callee) => CalleeKey::Class(partition[callee]),
            _ => CalleeKey::Symbol(&call.symbol),
        })
        .collect()
}

/// Partitions each group by `get_code_key`, then splits its classes by `get_callee_keys` until a fixed point.
fn refine_partition<Key: Hash + Eq, CalleeKeys: Hash + Eq>(
    analysis: &UnitAnalysis<'_>,
    call_edges: &[(GroupId, GroupId)],
    get_code_key: impl Fn(VariantId) -> Key,
    get_callee_keys: impl Fn(VariantId, &Partition) -> CalleeKeys,
) -> Partition {
    let groups = &analysis.unit.groups;
    let mut partition: Partition =
        groups.keys().flat_map(|group| find_class_leaders(analysis, group, &get_code_key)).collect();
    let mut callers: TiVec<GroupId, _> = ti_vec![Vec::new(); groups.len()];
    for &(caller, callee) in call_edges {
        callers[callee].push(caller);
    }

    // A group is revisited only after a callee was split, so a long call cycle takes linear time.
    let mut worklist: Vec<GroupId> = groups.keys().collect();
    let mut is_in_worklist: TiVec<GroupId, _> = ti_vec![true; groups.len()];
    while let Some(group) = worklist.pop() {
        is_in_worklist[group] = false;
        let leaders =
            find_class_leaders(analysis, group, |id| (partition[id], get_callee_keys(id, &partition)));
        let mut is_split = false;
        for (id, leader) in analysis.list_variants(group).zip(leaders) {
            is_split |= partition[id] != leader;
            partition[id] = leader;
        }
        if !is_split {
            continue;
        }
        for &caller in &callers[group] {
            if !is_in_worklist[caller] {
                is_in_worklist[caller] = true;
                worklist.push(caller);
            }
        }
    }
    partition
}

/// Returns, for each variant of `group`, the first variant that has the same key.
fn find_class_leaders<Key: Hash + Eq>(
    analysis: &UnitAnalysis<'_>,
    group: GroupId,
    get_key: impl Fn(VariantId) -> Key,
) -> Vec<VariantId> {
    let mut leaders = FxHashMap::default();
    analysis.list_variants(group).map(|id| *leaders.entry(get_key(id)).or_insert(id)).collect()
}
