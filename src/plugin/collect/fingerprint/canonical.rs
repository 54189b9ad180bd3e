//! Hashes a function's data flow and control flow, independently of SSA and block numbers.
//!
//! ```text
//! _1 = a + b;  _2 = _1 * 3;  return _2;        _7 = b + a;  _4 = _7 * 3;  return _4;
//! ```
//!
//! The hash of a value combines its operation with the hashes of its operands, so both returns have the same hash.
//! A block is identified by its rank in reverse postorder. Side effects are hashed in sequence, and the hash of a load
//! includes the preceding side effects. The order of the other statements in a block does not matter.

use std::ops::Range;

use crate::hash::combine_hashes;

/// A function in which each operation is reduced to a hash, its label.
#[derive(Clone, Default)]
pub struct Graph {
    pub entry_index: usize,
    /// By block number. Unused numbers hold empty blocks.
    pub blocks: Vec<Block>,
    pub nodes: Vec<Node>,
    pub operands: Vec<Operand>,
    pub inputs: Vec<Input>,
}

#[derive(Clone, Default)]
pub struct Block {
    pub nodes: Range<usize>,
    /// The kind and the destination block of each outgoing edge.
    pub successors: Vec<(u8, usize)>,
}

#[derive(Clone)]
pub struct Node {
    /// A hash of the operation and its type.
    pub label: u64,
    pub role: Role,
    /// The SSA version of its result.
    pub defined_value: Option<usize>,
    pub operands: Range<usize>,
    /// The first two operands can be swapped.
    pub is_commutative: bool,
    pub is_float_operation: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Phi,
    Pure,
    Load,
    Effect,
}

/// An expression such as `p_3->x[i_5]`: a hash of its structure, and the SSA names and blocks in it.
#[derive(Clone)]
pub struct Operand {
    pub shape_hash: u64,
    pub inputs: Range<usize>,
}

#[derive(Clone, Copy)]
pub enum Input {
    Value(usize),
    Block(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hashes {
    pub function_hash: u64,
    /// Covers each floating-point operation and its transitive inputs.
    pub float_hash: u64,
}

/// PHI nodes with equal initial values differ only in their back-edge arguments. Each round of hashing propagates
/// those across one more back edge.
const MAX_ROUND_COUNT: usize = 6;

impl Graph {
    pub fn compute_hashes(&self) -> Hashes {
        let order = self.compute_reverse_postorder();
        let mut hasher =
            GraphHasher { graph: self, block_ranks: vec![0; self.blocks.len()], value_hashes: Vec::new() };
        for (rank, &block) in order.iter().enumerate() {
            hasher.block_ranks[block] = rank as u64 + 1;
        }
        let value_count = self
            .nodes
            .iter()
            .filter_map(|node| node.defined_value)
            .max()
            .map_or(0, |max_version| max_version + 1);
        hasher.value_hashes.resize(value_count, 0);
        let mut previous_distinct_count = 0;
        for round in 1.. {
            let (mut hashes, mut phi_hashes) = (Hashes::default(), Vec::new());
            for &block in &order {
                hasher.hash_block(block, &mut hashes, &mut phi_hashes);
            }
            let phi_count = phi_hashes.len();
            phi_hashes.sort_unstable();
            phi_hashes.dedup();
            // Back-edge arguments have no hash until the second round.
            let has_converged =
                round > 1 && (phi_hashes.len() == phi_count || phi_hashes.len() == previous_distinct_count);
            if phi_count == 0 || has_converged || round == MAX_ROUND_COUNT {
                return hashes;
            }
            previous_distinct_count = phi_hashes.len();
        }
        unreachable!("the last round returns")
    }

    fn compute_reverse_postorder(&self) -> Vec<usize> {
        let mut visited = vec![false; self.blocks.len()];
        let mut order = Vec::new();
        let mut stack = vec![(self.entry_index, 0)];
        visited[self.entry_index] = true;
        while let Some((block, edge_index)) = stack.last_mut() {
            match self.blocks[*block].successors.get(*edge_index) {
                Some(&(_, successor)) => {
                    *edge_index += 1;
                    if !std::mem::replace(&mut visited[successor], true) {
                        stack.push((successor, 0));
                    }
                }
                None => order.extend(stack.pop().map(|(block, _)| block)),
            }
        }
        order.reverse();
        order
    }
}

struct GraphHasher<'a> {
    graph: &'a Graph,
    /// By block number: its rank in reverse postorder, from 1, or 0 if it is unreachable.
    block_ranks: Vec<u64>,
    /// By SSA version.
    value_hashes: Vec<u64>,
}

impl GraphHasher<'_> {
    fn hash_block(&mut self, index: usize, hashes: &mut Hashes, phi_hashes: &mut Vec<u64>) {
        let block = &self.graph.blocks[index];
        let nodes = &self.graph.nodes[block.nodes.clone()];
        let (mut effect_hash, mut unordered_hash) = (self.block_ranks[index], 0u64);
        // The PHI nodes of a block execute in parallel, so hash them all before defining any result.
        let first_phi = phi_hashes.len();
        let phi_nodes = nodes.iter().take_while(|node| node.role == Role::Phi);
        phi_hashes.extend(phi_nodes.map(|phi| combine_hashes(self.hash_node(phi), effect_hash)));
        for (node_index, node) in nodes.iter().enumerate() {
            let hash = match node.role {
                Role::Phi => phi_hashes[first_phi + node_index],
                Role::Pure => self.hash_node(node),
                Role::Load | Role::Effect => combine_hashes(self.hash_node(node), effect_hash),
            };
            if node.role == Role::Effect {
                effect_hash = hash;
            }
            if node.is_float_operation {
                hashes.float_hash = hashes.float_hash.wrapping_add(hash);
            }
            if let Some(value) = node.defined_value {
                self.value_hashes[value] = hash;
            }
            unordered_hash = unordered_hash.wrapping_add(hash);
        }
        let edges =
            block.successors.iter().map(|&(kind, to)| combine_hashes(kind.into(), self.block_ranks[to]));
        hashes.function_hash = edges.fold(
            combine_hashes(combine_hashes(hashes.function_hash, effect_hash), unordered_hash),
            combine_hashes,
        );
    }

    fn hash_node(&self, node: &Node) -> u64 {
        let mut operands =
            self.graph.operands[node.operands.clone()].iter().map(|operand| self.hash_operand(operand));
        let unordered_count = match node.role {
            Role::Phi => usize::MAX,
            _ if node.is_commutative => 2,
            _ => 0,
        };
        let sum = operands
            .by_ref()
            .take(unordered_count)
            .fold(0, |sum: u64, hash| sum.wrapping_add(combine_hashes(0, hash)));
        operands.fold(combine_hashes(node.label, sum), combine_hashes)
    }

    fn hash_operand(&self, operand: &Operand) -> u64 {
        let hash_input = |input: &Input| match *input {
            Input::Value(value) => self.value_hashes.get(value).copied().unwrap_or(0),
            Input::Block(block) => self.block_ranks.get(block).copied().unwrap_or(0),
        };
        self.graph.inputs[operand.inputs.clone()]
            .iter()
            .map(hash_input)
            .fold(operand.shape_hash, combine_hashes)
    }
}

#[cfg(test)]
mod tests;
