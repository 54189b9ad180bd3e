//! Algorithms on directed graphs. Nodes are the indices `0..node_count`, and edges are `(from, to)` pairs.

use petgraph::algo::{dominators, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;

fn build_graph(node_count: usize, edges: &[(usize, usize)]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(node_count, edges.len());
    for _ in 0..node_count {
        graph.add_node(());
    }
    graph.extend_with_edges(edges.iter().map(|&(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    graph
}

/// Returns the id of each node's strongly connected component. Ids are in reverse topological order: no edge
/// leads to a higher id.
pub fn compute_components(node_count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut component_ids = vec![0; node_count];
    // petgraph's `tarjan_scc` is recursive and could overflow the stack; `kosaraju_scc` is iterative.
    for (id, members) in kosaraju_scc(&build_graph(node_count, edges)).into_iter().enumerate() {
        for member in members {
            component_ids[member.index()] = id;
        }
    }
    component_ids
}

/// Returns, for each node, whether it is one of `roots` or reachable from one.
pub fn compute_reachability(
    node_count: usize,
    edges: &[(usize, usize)],
    roots: impl Iterator<Item = usize>,
) -> Vec<bool> {
    let graph = build_graph(node_count, edges);
    let mut search = Dfs::empty(&graph);
    search.stack.extend(roots.map(NodeIndex::new));
    while search.next(&graph).is_some() {}
    (0..node_count).map(|node| search.discovered[node]).collect()
}

/// Returns the immediate dominator of each node, or `None` for `root` and for unreachable nodes.
pub fn find_immediate_dominators(
    node_count: usize,
    edges: &[(usize, usize)],
    root: usize,
) -> Vec<Option<usize>> {
    let tree = dominators::simple_fast(&build_graph(node_count, edges), NodeIndex::new(root));
    (0..node_count).map(|node| tree.immediate_dominator(NodeIndex::new(node)).map(NodeIndex::index)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn call_graph_with_cycle_has_expected_components_and_reachability() {
        let edges = [(0, 1), (1, 2), (2, 1), (2, 3), (4, 0)];
        assert_eq!(compute_components(5, &edges), [2, 1, 1, 0, 3]);
        assert_eq!(compute_reachability(5, &edges, [2].into_iter()), [false, true, true, true, false]);
    }

    #[test]
    fn components_of_long_cycle_do_not_overflow_stack() {
        let edges: Vec<_> = (0..500_000).map(|node| (node, (node + 1) % 500_000)).collect();
        assert!(compute_components(500_000, &edges).iter().all(|&component| component == 0));
    }
}
