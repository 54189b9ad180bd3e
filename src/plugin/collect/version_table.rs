//! Finds the groups of a translation unit and their resolvers, before GCC generates their code.
//!
//! A *group* holds the variants of one function. A *member* is a symbol in any group. A *derived* group holds the
//! clones that GCC's IPA passes made from variants.
//!
//! ```text
//! f.default, f.avx2                              group f, kind Cloned
//! f.default.constprop.0, f.avx2.constprop.0      group f, kind Derived
//! f, f.resolver                                  the ifunc and its resolver, which gives the dispatch order
//! ```

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use typed_index_collections::TiVec;

use super::compile_context::{self, SourceCache};
use super::{WideTypeCache, collect_placement, resolve_location};
use crate::gcc::{Body, Gcc, Location, LtoStage, StatementKind, Symbol};
use crate::hash;
use crate::ir::function::{Placement, ReplacementConstraints};
use crate::ir::{DEFAULT_TARGET, Group, GroupId, GroupKind, Variant, names};

#[derive(Default)]
pub struct VersionTable {
    /// The variants in these groups have no code.
    pub groups: TiVec<GroupId, Group>,
    pub group_infos: TiVec<GroupId, GroupInfo>,
    /// By symbol. It includes the variants that other LTO partitions define.
    pub members: FxHashMap<String, Member>,
    /// The `body_symbol` of each member that this unit defines.
    pub body_symbols: FxHashSet<String>,
    /// Maps the symbol of each resolver to that of its ifunc, if the ifunc is local and has no aliases.
    pub resolvers: FxHashMap<String, Option<String>>,
    /// At link time, the source files of the functions.
    pub origins: BTreeSet<String>,
    sources: SourceCache,
}

/// The properties of a group that are not stored in its record.
pub struct GroupInfo {
    pub location: Location,
    pub resolver: Option<String>,
    /// Another LTO partition has some of its variants.
    pub is_split: bool,
    /// Whether its source has a multiplication that GCC may contract to an FMA. `None` until a variant is read.
    pub has_float_product: Option<bool>,
}

pub struct Member {
    pub group: GroupId,
    pub target: String,
    /// The function that has its code: its own symbol, unless -fipa-icf made it an alias.
    pub body_symbol: String,
    pub placement: Placement,
    pub passes_wide_vectors: bool,
}

impl Member {
    /// Returns the constraints that are known before code generation.
    pub fn get_constraints(&self) -> ReplacementConstraints {
        let (placement, passes_wide_vectors) = (self.placement.clone(), self.passes_wide_vectors);
        ReplacementConstraints { placement, passes_wide_vectors, ..ReplacementConstraints::default() }
    }
}

/// The symbol and the target of each variant in a group.
type VariantSymbols<'g> = Vec<(Symbol<'g>, String)>;

impl VersionTable {
    pub fn collect(gcc: Gcc<'_>) -> Self {
        let (symbols, mut version_table) = (gcc.list_symbols(), Self::default());
        let mut groups: Vec<(Group, VariantSymbols<'_>)> =
            if matches!(gcc.get_lto_stage(), LtoStage::Linking { .. }) {
                version_table.origins = symbols
                    .iter()
                    .filter(|symbol| symbol.has_source())
                    .map(|symbol| symbol.get_unit_path())
                    .collect();
                collect_groups_by_name(gcc, &symbols)
            } else {
                symbols.iter().filter_map(|&symbol| find_chained_group(gcc, symbol)).collect()
            };
        if groups.is_empty() {
            return version_table;
        }
        groups.extend(collect_derived_groups(gcc, &groups, &symbols));
        groups.sort_by(|(a, _), (b, _)| (&a.location, &a.name, a.kind).cmp(&(&b.location, &b.name, b.kind)));

        for (ifunc, resolver) in list_generated_resolvers(&symbols) {
            let is_private = !ifunc.get_linkage().is_public && !ifunc.get_linkage().has_aliases;
            version_table.resolvers.insert(resolver.name().into(), is_private.then(|| ifunc.name().into()));
        }
        let mut wide_types = WideTypeCache::default();
        for (group_index, (_, variants)) in groups.iter().enumerate() {
            for (symbol, target) in variants {
                let member = Member {
                    group: GroupId::new(group_index),
                    target: target.clone(),
                    body_symbol: symbol.resolve_aliases().name().into(),
                    placement: collect_placement(*symbol),
                    passes_wide_vectors: symbol.list_signature_types().any(|ty| wide_types.is_wide(ty)),
                };
                version_table.members.insert(symbol.name().into(), member);
            }
        }
        for (group, variants) in groups {
            version_table.add_group(gcc, group, &variants);
        }
        version_table
    }

    fn add_group(&mut self, gcc: Gcc<'_>, mut group: Group, variants: &VariantSymbols<'_>) {
        for (symbol, target) in variants.iter().filter(|(symbol, _)| symbol.get_linkage().is_defined) {
            let name = symbol.name().into_owned();
            let is_variant_or_resolver = |user: Symbol<'_>| self.has_versions(&user.name());
            let is_exported = symbol.get_linkage().is_public && !names::is_promoted(&name);
            // The vectorizer adds the calls to a SIMD clone later, so it may have users that are not visible yet.
            let has_external_users = is_exported
                || names::is_vector_variant(&name)
                || symbol.list_users().into_iter().any(|user| !user.is_some_and(is_variant_or_resolver));
            self.body_symbols.insert(self.members[&name].body_symbol.clone());
            group.variants.push(Variant {
                symbol: name,
                target: target.clone(),
                has_external_users,
                ..Variant::default()
            });
        }
        let target_list =
            variants.iter().find_map(|(symbol, _)| symbol.get_attribute_arguments(c"target_clones"));
        let expected_count = target_list.map_or(2, |list| list.split(',').count()).max(variants.len());
        let is_complete =
            group.variants.len() >= expected_count && group.variants.iter().any(Variant::is_default);
        let is_split = gcc.get_lto_stage() == (LtoStage::Linking { partition: true })
            && !is_complete
            && group.kind != GroupKind::Derived;
        self.group_infos.push(GroupInfo {
            location: variants[0].0.location(),
            resolver: None,
            is_split,
            has_float_product: None,
        });
        self.groups.push(group);
    }

    pub fn is_member(&self, symbol: &str) -> bool {
        self.members.contains_key(symbol)
    }

    pub fn is_resolver(&self, symbol: &str) -> bool {
        self.resolvers.contains_key(symbol)
    }

    /// Returns the group's name if `symbol` is a variant, or else `symbol` itself.
    pub fn get_function_name<'a>(&'a self, symbol: &'a str) -> &'a str {
        self.members.get(symbol).map_or(symbol, |member| &self.groups[member.group].name)
    }

    /// Whether `symbol` is a variant or a resolver.
    pub fn has_versions(&self, symbol: &str) -> bool {
        self.is_member(symbol) || self.is_resolver(symbol)
    }

    /// Hashes the group's name if `symbol` is a variant, or else `symbol` itself.
    pub fn hash_group_name(&self, symbol: &[u8]) -> u64 {
        let member = str::from_utf8(symbol).ok().and_then(|symbol| self.members.get(symbol));
        hash::hash_bytes(member.map_or(symbol, |member| self.groups[member.group].name.as_bytes()))
    }

    /// Reads the dispatch order or the compile context from `body`, before optimization obscures them.
    pub fn collect_before_optimization<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) {
        let symbol = body.symbol().name();
        if self.is_resolver(&symbol) {
            self.read_resolver(body);
        } else if let Some(member) = self.members.get(&*symbol) {
            // Cloned variants share their source, so reading the first one is enough.
            let info = &mut self.group_infos[member.group];
            if info.has_float_product.is_none() {
                info.has_float_product = Some(compile_context::has_fusable_product(body));
                self.groups[member.group].context =
                    compile_context::collect_compile_context(gcc, body, &mut self.sources);
            } else if self.groups[member.group].kind == GroupKind::HandWritten {
                self.groups[member.group].context.may_throw |= body.may_throw();
            }
            if member.target == DEFAULT_TARGET {
                self.groups[member.group].context.has_raised_baseline =
                    compile_context::has_raised_baseline(gcc);
            }
        }
    }

    /// Reads the dispatch order from the resolver `body`, whose block indices still follow the order of its tests.
    fn read_resolver(&mut self, body: Body<'_>) {
        // Each function whose address the resolver takes, with the index of the block that selects it.
        let mut selected = Vec::new();
        for block in body.blocks() {
            for statement in block.statements().filter(|statement| statement.kind() != StatementKind::Call) {
                let mut predecessors = block.predecessors().map(|edge| edge.block);
                for operand in statement.operands() {
                    let source = match statement.kind() {
                        StatementKind::Phi => predecessors.next().unwrap_or(block),
                        _ => block,
                    };
                    selected.extend(operand.get_addressed_function().map(|symbol| (source.index(), symbol)));
                }
            }
        }
        selected.sort();
        let members: Vec<&Member> =
            selected.iter().filter_map(|(_, symbol)| self.members.get(&**symbol)).collect();
        let Some(group) = members.first().map(|member| member.group) else { return };
        let mut order: Vec<String> = members.iter().map(|member| member.target.clone()).collect();
        order.sort_by_key(|target| target == DEFAULT_TARGET);
        order.dedup();
        self.groups[group].dispatch_order = order;
        self.group_infos[group].resolver = Some(body.symbol().name().into());
        // Variants are local even if their function is public, so the resolver's linkage decides.
        let is_public = body.symbol().get_linkage().is_public;
        self.groups[group].is_shared |= is_public;
        self.groups[group].is_duplicated_per_unit =
            is_public && members.iter().all(|member| is_private(&member.placement));
    }
}

/// Returns each ifunc whose resolver GCC generated, with that resolver.
pub fn list_generated_resolvers<'g>(
    symbols: &[Symbol<'g>],
) -> impl Iterator<Item = (Symbol<'g>, Symbol<'g>)> {
    let ifuncs = symbols.iter().filter(|symbol| symbol.get_linkage().is_ifunc);
    ifuncs.filter_map(|&ifunc| {
        Some((ifunc, ifunc.get_alias_target().filter(|resolver| resolver.get_linkage().is_artificial)?))
    })
}

fn is_private(placement: &Placement) -> bool {
    !placement.is_public && placement.comdat_group.is_none()
}

fn create_group<'g>(
    gcc: Gcc<'g>,
    name: String,
    kind: GroupKind,
    variants: VariantSymbols<'g>,
) -> (Group, VariantSymbols<'g>) {
    let first = variants[0].0;
    let group = Group {
        name,
        origin: if matches!(gcc.get_lto_stage(), LtoStage::Linking { .. }) {
            first.get_unit_path()
        } else {
            String::new()
        },
        location: resolve_location(gcc, first.location()),
        kind,
        is_shared: variants.iter().any(|(symbol, _)| symbol.get_linkage().is_shared),
        ..Group::default()
    };
    (group, variants)
}

fn create_dispatched_group<'g>(
    gcc: Gcc<'g>,
    name: String,
    mut variants: VariantSymbols<'g>,
) -> (Group, VariantSymbols<'g>) {
    variants.sort_by_key(|(_, target)| target != DEFAULT_TARGET);
    // Each hand-written variant has its own source location. A group can mix them with cloned variants.
    let has_one_source = variants.iter().all(|(symbol, _)| symbol.location() == variants[0].0.location());
    // GCC 16 drops the attribute, but puts a dot in the name of a clone, which no source identifier has.
    let is_clone =
        |symbol: Symbol<'_>| symbol.has_attribute(c"target_clones") || symbol.get_source_name().contains('.');
    let is_cloned = has_one_source && variants.iter().any(|&(symbol, _)| is_clone(symbol));
    create_group(gcc, name, if is_cloned { GroupKind::Cloned } else { GroupKind::HandWritten }, variants)
}

fn get_target_attribute(symbol: Symbol<'_>) -> Option<String> {
    symbol.get_attribute_arguments(c"target_version").or_else(|| symbol.get_attribute_arguments(c"target"))
}

/// Returns the group in GCC's function version chain that starts at `first`.
fn find_chained_group<'g>(gcc: Gcc<'g>, first: Symbol<'g>) -> Option<(Group, VariantSymbols<'g>)> {
    let pair_with_target =
        |symbol| (symbol, get_target_attribute(symbol).unwrap_or_else(|| DEFAULT_TARGET.to_owned()));
    let variants: VariantSymbols<'g> = first.list_versions().into_iter().map(pair_with_target).collect();
    if variants.len() < 2 || !variants.iter().any(|(symbol, _)| symbol.get_linkage().is_defined) {
        return None;
    }
    let name = variants
        .iter()
        .find_map(|(symbol, target)| names::strip_target_suffix(&symbol.name(), target).map(str::to_owned));
    Some(create_dispatched_group(gcc, name.unwrap_or_else(|| first.name().into()), variants))
}

/// Groups variants by their symbols and attributes, because GCC has no function version chains at link time.
fn collect_groups_by_name<'g>(gcc: Gcc<'g>, symbols: &[Symbol<'g>]) -> Vec<(Group, VariantSymbols<'g>)> {
    let mut groups: BTreeMap<_, VariantSymbols<'g>> = BTreeMap::new();
    for &symbol in symbols.iter().filter(|symbol| !symbol.get_linkage().is_ifunc) {
        let get_cloned_default = || symbol.has_attribute(c"target_clones").then(|| DEFAULT_TARGET.to_owned());
        if let Some(target) = get_target_attribute(symbol).or_else(get_cloned_default)
            && let Some(function) = names::strip_target_suffix(&symbol.name(), &target)
        {
            groups.entry((function.to_owned(), symbol.get_unit_path())).or_default().push((symbol, target));
        }
    }
    groups.into_iter().map(|((name, _), variants)| create_dispatched_group(gcc, name, variants)).collect()
}

fn collect_derived_groups<'g>(
    gcc: Gcc<'g>,
    groups: &[(Group, VariantSymbols<'g>)],
    symbols: &[Symbol<'g>],
) -> Vec<(Group, VariantSymbols<'g>)> {
    // Maps the symbol of each variant to its function's name and its target.
    let mut parents = FxHashMap::default();
    for (group, variants) in groups {
        for (symbol, target) in variants {
            parents.insert(symbol.name(), (&group.name, target));
        }
    }
    let is_variant = |symbol: Symbol<'g>| parents.contains_key(&symbol.name());
    let mut derived: BTreeMap<String, VariantSymbols<'g>> = BTreeMap::new();
    for &symbol in symbols.iter().filter(|&&symbol| symbol.get_linkage().is_defined && !is_variant(symbol)) {
        let name = symbol.name();
        if let Some(&(function, target)) =
            names::find_parent_symbol(&name).and_then(|parent| parents.get(parent))
        {
            derived.entry(function.clone()).or_default().push((symbol, target.clone()));
        } else if symbol.get_linkage().is_merged && symbol.list_users().into_iter().flatten().any(is_variant)
        {
            derived.entry(name.into()).or_default().push((symbol, DEFAULT_TARGET.to_owned()));
        }
    }
    derived
        .into_iter()
        .map(|(name, variants)| create_group(gcc, name, GroupKind::Derived, variants))
        .collect()
}
