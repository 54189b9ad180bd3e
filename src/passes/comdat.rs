//! Decides which variants move into their resolver's comdat group.
//!
//! Every translation unit that uses a cloned template or inline function emits it. GCC puts the resolver in a comdat
//! group but leaves the variants local, so the linker keeps one resolver and the variants of every unit. Variants in
//! the resolver's group are discarded together with each duplicate resolver.

use crate::ir::function::Placement;

/// A function that a resolver references.
pub struct ResolverTarget {
    pub placement: Placement,
    /// Whether only that resolver and its other targets reference the function.
    pub is_private_to_resolver: bool,
}

/// Either all `targets` move or none does, so that each remains a valid replacement for the others.
pub fn can_join_comdat_group(resolver: &str, targets: &[ResolverTarget]) -> bool {
    let can_move =
        |ResolverTarget { placement, is_private_to_resolver: is_only_used_inside }: &ResolverTarget| {
            let is_pinned = placement.is_public || placement.is_aliased || placement.has_used_attribute;
            *is_only_used_inside
                && !is_pinned
                && placement.comdat_group.is_none()
                && placement.section.is_none()
        };
    // GCC no longer records which functions were inline, but only C++ has inline functions that units share.
    resolver.starts_with("_Z") && targets.iter().all(can_move)
}
