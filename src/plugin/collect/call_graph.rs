//! Computes each function's [`CallClosure`] from GCC's call graph.
//!
//! ```text
//! main -> walk -> walk        walk is recursive
//!      -> filter -> log_line  log_line is external, so filter and main reach unknown code
//!      -> scale -> sqrt       a built-in is known code
//! ```

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::gcc::{Gcc, Symbol};
use crate::graph;
use crate::ir::function::CallClosure;
use crate::passes::multiversion::is_self_contained_builtin;

/// Returns the closure of every function in the unit, by symbol.
pub fn compute_call_closures(gcc: Gcc<'_>) -> FxHashMap<Cow<'_, str>, CallClosure> {
    let symbols = gcc.list_symbols();
    let indices: FxHashMap<_, _> =
        symbols.iter().enumerate().map(|(index, symbol)| (symbol.name(), index)).collect();
    let (mut reverse_edges, mut unknown_code_callers) = (Vec::new(), Vec::new());
    for (caller, symbol) in symbols.iter().enumerate() {
        for callee in symbol.list_callees() {
            match callee.map(Symbol::resolve_aliases) {
                // The target of an ifunc is chosen at run time.
                Some(callee) if callee.get_linkage().is_defined && !callee.get_linkage().is_ifunc => {
                    reverse_edges.extend(indices.get(&callee.name()).map(|&callee| (callee, caller)));
                }
                Some(callee) if callee.is_noreturn() => {}
                Some(callee) if callee.is_builtin() && is_self_contained_builtin(&callee.name()) => {}
                _ => unknown_code_callers.push(caller),
            }
        }
    }

    let has_unknown_code =
        graph::compute_reachability(symbols.len(), &reverse_edges, unknown_code_callers.into_iter());
    let components = graph::compute_components(symbols.len(), &reverse_edges);
    let mut is_recursive = vec![false; symbols.len()];
    for &(callee, caller) in &reverse_edges {
        is_recursive[caller] |= components[callee] == components[caller];
    }
    let get_closure = |index: usize| CallClosure {
        is_recursive: is_recursive[index],
        has_unknown_code: has_unknown_code[index],
    };
    indices.into_iter().map(|(name, index)| (name, get_closure(index))).collect()
}
