//! Moves the variants of a function that several translation units emit into its resolver's comdat group.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gcc::{Gcc, Symbol};
use crate::passes::comdat::{self, ResolverTarget};
use crate::plugin::collect::collect_placement;
use crate::plugin::collect::version_table::list_generated_resolvers;

pub fn move_variants_to_comdat_groups(gcc: Gcc<'_>) {
    let symbols = gcc.list_symbols();
    // By name: each comdat resolver, and the variants that it references.
    let mut resolvers: FxHashMap<_, (Symbol<'_>, Vec<Symbol<'_>>)> = list_generated_resolvers(&symbols)
        .map(|(_, resolver)| resolver)
        .filter(|resolver| resolver.get_linkage().comdat_group.is_some())
        .map(|resolver| (resolver.name(), (resolver, Vec::new())))
        .collect();
    if resolvers.is_empty() {
        return;
    }
    for &symbol in
        symbols.iter().filter(|symbol| symbol.get_linkage().is_defined && !symbol.get_linkage().is_ifunc)
    {
        let users: FxHashSet<_> = symbol.list_users().into_iter().flatten().map(Symbol::name).collect();
        for user in users {
            resolvers.entry(user).and_modify(|(_, variants)| variants.push(symbol));
        }
    }
    for (name, (resolver, variants)) in &resolvers {
        let members: FxHashSet<_> = variants.iter().chain([resolver]).map(|symbol| symbol.name()).collect();
        let is_member = |user: Option<Symbol<'_>>| user.is_some_and(|user| members.contains(&*user.name()));
        let describe_target = |&variant: &Symbol<'_>| ResolverTarget {
            placement: collect_placement(variant),
            is_private_to_resolver: variant.list_users().into_iter().all(is_member),
        };
        if comdat::can_join_comdat_group(name, &Vec::from_iter(variants.iter().map(describe_target))) {
            for variant in variants {
                variant.join_comdat_group(*resolver);
            }
        }
    }
}
