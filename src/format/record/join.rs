//! Joins the partitions of one LTO link into a single unit, so that each group is analyzed with all its variants.
//!
//! ```text
//! partition 0: f { f.avx2 }
//! partition 1: f { f.default }    =>    f { f.default, f.avx2 }
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::ir::{CompileContext, Group, GroupKind, Stage, Unit};

pub fn join_partitions(partitions: impl IntoIterator<Item = Unit>) -> Unit {
    let mut joined = Unit { stage: Stage::Whole, ..Unit::default() };
    let mut groups: BTreeMap<_, Group> = BTreeMap::new();
    let mut symbols = FxHashSet::default();
    for (partition_index, mut partition) in partitions.into_iter().enumerate() {
        rename_duplicate_symbols(&mut partition, partition_index, &mut symbols);
        (joined.source, joined.architecture, joined.gcc_version) =
            (partition.source, partition.architecture, partition.gcc_version);
        joined.mode = partition.mode;
        joined.origins.append(&mut partition.origins);
        joined.gaps.append(&mut partition.gaps);
        joined.copies.append(&mut partition.copies);
        joined.rejections.append(&mut partition.rejections);
        for mut partial_group in partition.groups {
            let key = (
                partial_group.location.clone(),
                partial_group.name.clone(),
                partial_group.origin.clone(),
                partial_group.kind == GroupKind::Derived,
            );
            let Some(group) = groups.get_mut(&key) else {
                groups.insert(key, partial_group);
                continue;
            };
            // A partition may not show that the function was cloned, or that it is shared.
            group.kind = group.kind.min(partial_group.kind);
            group.is_shared |= partial_group.is_shared;
            group.is_resolver_removed |= partial_group.is_resolver_removed;
            group.variants.append(&mut partial_group.variants);
            group.required_targets.append(&mut partial_group.required_targets);
            let has_raised_baseline =
                group.context.has_raised_baseline || partial_group.context.has_raised_baseline;
            if group.context == CompileContext::default() {
                group.context = partial_group.context;
            }
            group.context.has_raised_baseline = has_raised_baseline;
            if group.dispatch_order.is_empty() {
                group.dispatch_order = partial_group.dispatch_order;
            }
        }
    }
    joined.origins.sort_unstable();
    joined.origins.dedup();
    joined.groups = groups.into_values().collect();
    joined.groups.iter_mut().for_each(Group::sort_variants);
    joined
}

/// Appends `#partition_index` to each variant symbol that is already in `seen_symbols`. Local symbols of two
/// partitions can have the same name, and only their own partition refers to them.
fn rename_duplicate_symbols(
    partition: &mut Unit,
    partition_index: usize,
    seen_symbols: &mut FxHashSet<String>,
) {
    let variants = partition.groups.iter().flat_map(|group| &group.variants);
    let duplicates: FxHashSet<String> = variants
        .map(|variant| variant.symbol.clone())
        .filter(|symbol| !seen_symbols.insert(symbol.clone()))
        .collect();
    for variant in partition.groups.iter_mut().flat_map(|group| &mut group.variants) {
        let symbols = variant.calls.iter_mut().map(|call| &mut call.symbol).chain([&mut variant.symbol]);
        for symbol in symbols.filter(|symbol| duplicates.contains(*symbol)) {
            *symbol += &format!("#{partition_index}");
        }
    }
}
