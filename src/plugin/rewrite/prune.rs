//! Removes from the assembly the variants that `passes::prune` selects.
//!
//! GCC compiles every variant as usual while the plugin buffers the assembly. So the verdicts at the end of the
//! translation unit describe exactly the code that is emitted.
//!
//! ```text
//! f.avx2 is identical to f.default    the body of f.avx2 is removed, and its symbol aliases f.default
//! f is static, with one variant left  its resolver is removed too, and calls bind directly to f.default
//! ```

use typed_index_collections::TiVec;

use super::emit_note;
use crate::analysis::UnitAnalysis;
use crate::asm::{Editor, FunctionText};
use crate::diagnostics::plugin::Message;
use crate::gcc::{Gcc, Location};
use crate::ir::function::ReplacementConstraints;
use crate::ir::{EmissionStatus, GroupId, Unit, VariantId};
use crate::passes::prune::{self, PruneLevel, Removal, Removals, UnitLinkage};
use crate::plugin::collect;
use crate::plugin::collect::capture::CollectedCode;
use crate::plugin::collect::version_table::VersionTable;

/// The removals to store in the unit, once the edited assembly has passed verification.
pub struct PruneResult {
    emissions: TiVec<VariantId, EmissionStatus>,
    direct_groups: Vec<GroupId>,
}

impl PruneResult {
    pub fn apply_to(self, unit: &mut Unit) {
        for (variant, emission) in
            unit.groups.iter_mut().flat_map(|group| &mut group.variants).zip(self.emissions)
        {
            variant.emission = emission;
        }
        for group in self.direct_groups {
            unit.groups[group].is_resolver_removed = true;
        }
    }
}

pub fn prune_unit(
    gcc: Gcc<'_>,
    unit: &Unit,
    level: PruneLevel,
    version_table: &VersionTable,
    collected: &CollectedCode,
    editor: &mut Editor,
) -> Option<PruneResult> {
    if let Some(reason) = prune::find_unit_rejection_reason(
        &collect::collect_unit_options(gcc),
        collect::find_architecture(gcc).is_some(),
    ) {
        emit_note(gcc, Location::default(), Message::PruningDisabled(&reason));
        return None;
    }
    let analysis = UnitAnalysis::new(unit);
    let linkage = collect_linkage(&analysis, version_table, collected, editor);
    let removals = Removals::compute(&analysis, &linkage, level);
    let get_symbol = |id: VariantId| analysis.get_variant(id).symbol.as_str();

    let mut emissions = TiVec::new();
    for id in analysis.list_all_variants() {
        let emission = match &removals.variants[id] {
            Removal::Kept => EmissionStatus::Emitted,
            Removal::Blocked(reason) => {
                emit_note(
                    gcc,
                    version_table.group_infos[analysis.get_group_id(id)].location,
                    Message::VariantKept { symbol: get_symbol(id), reason },
                );
                EmissionStatus::Emitted
            }
            Removal::Replaced(replacement) => EmissionStatus::Replaced(get_symbol(*replacement).to_owned()),
            Removal::Dropped => EmissionStatus::Dropped,
        };
        if emission != EmissionStatus::Emitted {
            let text = collected.find_text(get_symbol(id)).expect("a removable variant was emitted");
            let is_public = linkage.variants[id].placement.is_public;
            let stubs = editor.remove_function(
                text,
                removals.find_alias_target(&analysis, id).map(get_symbol),
                is_public,
            );
            if let Some(sibling) = removals.find_kept_sibling(&analysis, &linkage, id) {
                editor.add_gc_dependency(get_symbol(sibling), &stubs);
            }
        }
        emissions.push(emission);
    }
    for &group in &removals.direct_groups {
        let (resolver, ifunc) = find_private_resolver(group, version_table, collected)
            .expect("a directly bound group has a private resolver");
        let default_symbol = get_symbol(analysis.get_group_default(group));
        let stubs = editor.bind_ifunc(resolver, ifunc, default_symbol);
        editor.add_gc_dependency(default_symbol, &stubs);
    }
    Some(PruneResult { emissions, direct_groups: removals.direct_groups })
}

/// Returns the resolver of `group` and the symbol of its ifunc, if the ifunc is local and has no aliases.
fn find_private_resolver<'s>(
    group: GroupId,
    version_table: &'s VersionTable,
    collected: &CollectedCode,
) -> Option<(FunctionText<'s>, &'s str)> {
    let info = &version_table.group_infos[group];
    if info.is_split {
        return None;
    }
    let resolver = info.resolver.as_ref()?;
    Some((collected.find_text(resolver)?, version_table.resolvers.get(resolver)?.as_ref()?))
}

fn collect_linkage(
    analysis: &UnitAnalysis<'_>,
    version_table: &VersionTable,
    collected: &CollectedCode,
    editor: &Editor,
) -> UnitLinkage {
    let get_constraints = |id: VariantId| {
        let member = &version_table.members[&analysis.get_variant(id).symbol];
        let emitted = &collected.emitted_functions[&member.body_symbol];
        ReplacementConstraints {
            convention: emitted.convention,
            strip_blocker: emitted.strip_blocker.clone(),
            ..member.get_constraints()
        }
    };
    let pinned_ifuncs = editor.list_pinned_ifuncs();
    let has_private_resolver = |group: GroupId| {
        find_private_resolver(group, version_table, collected).is_some_and(|(resolver, ifunc)| {
            !pinned_ifuncs.contains(ifunc.as_bytes()) && editor.can_bind_ifunc(resolver, ifunc)
        })
    };
    UnitLinkage {
        variants: analysis.list_all_variants().map(get_constraints).collect(),
        has_private_resolver: version_table.groups.keys().map(has_private_resolver).collect(),
        is_fully_parsed: version_table
            .body_symbols
            .iter()
            .all(|body| collected.emitted_functions.contains_key(body)),
    }
}
