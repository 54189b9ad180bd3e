use fastrand::Rng;

use super::*;

/// A chain of blocks with extra edges in both directions. Each block ends in a store.
fn create_random_graph(rng: &mut Rng) -> Graph {
    let count = rng.usize(2..7);
    let mut graph = Graph::default();
    let values_per_block = 4;
    for block in 0..count {
        let start = graph.nodes.len();
        for node_index in 0..=values_per_block {
            let value_index = block * values_per_block + node_index;
            let role = match node_index {
                0 => Role::Phi,
                _ if node_index == values_per_block => Role::Effect,
                _ => [Role::Pure, Role::Load][rng.usize(..2)],
            };
            let first_operand = graph.operands.len();
            for _ in 0..2 {
                let inputs = graph.inputs.len();
                if role == Role::Phi {
                    graph.inputs.push(Input::Block(rng.usize(..count)));
                    graph.inputs.push(Input::Value(rng.usize(..count * values_per_block)));
                } else if rng.bool() {
                    graph.inputs.push(Input::Value(rng.usize(..value_index)));
                }
                graph.operands.push(Operand { shape_hash: rng.u64(..), inputs: inputs..graph.inputs.len() });
            }
            graph.nodes.push(Node {
                label: rng.u64(..),
                role,
                defined_value: (role != Role::Effect).then_some(value_index),
                operands: first_operand..first_operand + 2,
                is_commutative: role == Role::Pure && rng.bool(),
                is_float_operation: role == Role::Pure && rng.bool(),
            });
        }
        let successors =
            if block + 1 < count { vec![(0, block + 1), (1, rng.usize(..count))] } else { vec![] };
        graph.blocks.push(Block { nodes: start..graph.nodes.len(), successors });
    }
    graph
}

/// Applies `edit` to 500 random graphs, and asserts that the fingerprint is unchanged only if `keeps_fingerprint`.
fn assert_fingerprint_after_edit(keeps_fingerprint: bool, edit: impl Fn(&mut Graph, &mut Rng)) {
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let mut graph = create_random_graph(&mut rng);
        let before = graph.compute_hashes();
        edit(&mut graph, &mut rng);
        let after = graph.compute_hashes();
        assert_eq!(before.function_hash == after.function_hash, keeps_fingerprint, "seed {seed}");
        assert!(before.float_hash == after.float_hash || !keeps_fingerprint, "seed {seed}");
    }
}

fn create_permutation(count: usize, rng: &mut Rng) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    rng.shuffle(&mut indices);
    indices
}

#[test]
fn fingerprint_is_unchanged_when_values_and_blocks_are_renumbered() {
    assert_fingerprint_after_edit(true, |graph, rng| {
        let (values, blocks) =
            (create_permutation(graph.nodes.len(), rng), create_permutation(graph.blocks.len(), rng));
        graph
            .nodes
            .iter_mut()
            .for_each(|node| node.defined_value = node.defined_value.map(|value| values[value]));
        for input in &mut graph.inputs {
            *input = match *input {
                Input::Value(value) => Input::Value(values[value]),
                Input::Block(block) => Input::Block(blocks[block]),
            };
        }
        for (old, mut block) in graph.blocks.clone().into_iter().enumerate() {
            block.successors.iter_mut().for_each(|(_, to)| *to = blocks[*to]);
            graph.blocks[blocks[old]] = block;
        }
        graph.entry_index = blocks[graph.entry_index];
    });
}

#[test]
fn fingerprint_is_unchanged_when_commutative_operands_are_swapped() {
    assert_fingerprint_after_edit(true, |graph, _| {
        for node in graph.nodes.iter().filter(|node| node.is_commutative || node.role == Role::Phi) {
            graph.operands.swap(node.operands.start, node.operands.start + 1);
        }
    });
}

#[test]
fn fingerprint_changes_when_noncommutative_operands_are_swapped() {
    assert_fingerprint_after_edit(false, |graph, _| graph.operands.swap(8, 9));
}

#[test]
fn fingerprint_changes_when_constant_differs() {
    assert_fingerprint_after_edit(false, |graph, rng| {
        rng.choice(&mut graph.operands).unwrap().shape_hash ^= 1
    });
}

#[test]
fn fingerprint_changes_when_label_differs() {
    assert_fingerprint_after_edit(false, |graph, rng| rng.choice(&mut graph.nodes).unwrap().label ^= 1);
}

#[test]
fn fingerprint_changes_when_edge_differs() {
    assert_fingerprint_after_edit(false, |graph, rng| {
        let count = graph.blocks.len();
        let (_, to) = &mut graph.blocks[rng.usize(..count - 1)].successors[1];
        *to = (*to + rng.usize(1..count)) % count;
    });
}

#[test]
fn fingerprint_changes_when_load_moves_past_store() {
    for (role, is_free_to_move) in [(Role::Load, false), (Role::Pure, true)] {
        let mut graph = create_random_graph(&mut Rng::with_seed(1));
        graph.nodes[3].role = role;
        graph.operands[8..10].iter_mut().for_each(|operand| operand.inputs = 0..0);
        let before = graph.compute_hashes();
        graph.nodes.swap(3, 4);
        assert_eq!(before == graph.compute_hashes(), is_free_to_move);
    }
}
