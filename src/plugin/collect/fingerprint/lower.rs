//! Converts GIMPLE statements to the graph that `canonical` hashes.
//!
//! ```text
//! _3 = p_1->x[i_2];    a Load node that defines value 3. Its operand has the hash of `_->x[_]` as its shape,
//!                      and the values 1 and 2 as its inputs
//! ```

use super::canonical::{self, Graph, Input, Node, Operand, Role};
use crate::gcc::{Block, Body, Code, Statement, StatementKind, Tree, TypeFacts, TypeKind};
use crate::hash::{self, combine_hashes};

pub struct Lowering<'a, 'g> {
    graph: Graph,
    hash_callee: &'a dyn Fn(&[u8]) -> u64,
    /// The subtrees of the current operand that are not hashed yet.
    pending_trees: Vec<Option<Tree<'g>>>,
}

impl<'a, 'g> Lowering<'a, 'g> {
    pub fn new(body: Body<'g>, hash_callee: &'a dyn Fn(&[u8]) -> u64) -> Self {
        let graph = Graph { entry_index: body.get_entry_block().index(), ..Graph::default() };
        let mut lowering = Self { graph, hash_callee, pending_trees: Vec::new() };
        lowering.start_block(body.get_entry_block());
        lowering
    }

    pub fn finish(self) -> Graph {
        self.graph
    }

    pub fn start_block(&mut self, block: Block<'g>) {
        let encode_edge_kind =
            |when: Option<bool>, is_abnormal: bool| when.map_or(2, u8::from) + 3 * u8::from(is_abnormal);
        let mut successors: Vec<_> = block
            .successors()
            .map(|edge| (encode_edge_kind(edge.condition_value, edge.is_abnormal), edge.block.index()))
            .collect();
        successors.sort_by_key(|&(kind, _)| kind);
        let max_index = successors.iter().map(|&(_, to)| to).fold(block.index(), usize::max);
        if self.graph.blocks.len() <= max_index {
            self.graph.blocks.resize(max_index + 1, canonical::Block::default());
        }
        let start = self.graph.nodes.len();
        self.graph.blocks[block.index()] = canonical::Block { nodes: start..start, successors };
    }

    /// Returns the type that `statement` operates on.
    pub fn add_statement(&mut self, block: Block<'g>, statement: &Statement<'g>) -> Option<TypeFacts> {
        let first_index = self.graph.operands.len();
        let mut predecessors = block.predecessors().map(|edge| edge.block.index());
        for tree in statement.operands() {
            let predecessor = if statement.kind() == StatementKind::Phi { predecessors.next() } else { None };
            self.add_operand(tree, predecessor);
        }
        let result = statement.result();
        let defines = result.filter(|tree| tree.code() == Code::SsaName).map(|name| name.number() as usize);
        if let (Some(destination), None) = (result, defines) {
            self.add_operand(destination, None);
        }

        // Canonicalize `a > b` to `b < a`, and `a >= b` to `b <= a`.
        let operation = match statement.code() {
            Code::GtExpr | Code::LtExpr => u64::MAX,
            Code::GeExpr | Code::LeExpr => u64::MAX - 1,
            // A copy's code is that of its operand, which the operand's own hash covers.
            _ => statement.get_code_number().into(),
        };
        if matches!(statement.code(), Code::GtExpr | Code::GeExpr) {
            self.graph.operands.swap(first_index, first_index + 1);
        }
        let callee = match statement.name() {
            Some(name) => hash::hash_bytes(name),
            None if statement.kind() == StatementKind::Call => self.graph.operands[first_index].shape_hash,
            None => 0,
        };
        let value_type = super::get_value_type(result.as_ref(), statement);
        let label =
            hash::hash_words([statement.kind() as u64, operation, callee, value_type.map_or(0, hash_type)]);
        let role = match statement.kind() {
            StatementKind::Phi => Role::Phi,
            StatementKind::Assign | StatementKind::Call if !statement.writes_memory() => {
                if statement.reads_memory() { Role::Load } else { Role::Pure }
            }
            _ => Role::Effect,
        };
        let is_float = value_type.is_some_and(|ty| ty.kind == TypeKind::Float);
        self.graph.nodes.push(Node {
            label,
            role,
            defined_value: defines,
            operands: first_index..self.graph.operands.len(),
            is_commutative: statement.is_commutative(),
            is_float_operation: is_float && role == Role::Pure,
        });
        self.graph.blocks[block.index()].nodes.end += 1;
        value_type
    }

    /// For an argument of a PHI node, `predecessor` is the index of the block that it comes from.
    fn add_operand(&mut self, tree: Tree<'g>, predecessor: Option<usize>) {
        let first_index = self.graph.inputs.len();
        self.graph.inputs.extend(predecessor.map(Input::Block));
        let mut shape = self.hash_tree(&tree);
        while let Some(subtree) = self.pending_trees.pop() {
            shape = combine_hashes(shape, subtree.map_or(0, |tree| self.hash_tree(&tree)));
        }
        self.graph.operands.push(Operand { shape_hash: shape, inputs: first_index..self.graph.inputs.len() });
    }

    /// Hashes one tree node, and queues its operands.
    fn hash_tree(&mut self, tree: &Tree<'g>) -> u64 {
        let detail = match tree.code() {
            Code::SsaName => match tree.get_default_def_variable() {
                Some(variable) => variable.name().map_or(0, hash::hash_bytes),
                None => {
                    self.graph.inputs.push(Input::Value(tree.number() as usize));
                    return 1;
                }
            },
            Code::LabelDecl => {
                self.graph.inputs.push(Input::Block(tree.number() as usize));
                0
            }
            Code::FunctionDecl => tree.name().map_or(0, self.hash_callee),
            _ => {
                self.pending_trees.extend(tree.operands());
                tree.name().map_or(tree.number(), hash::hash_bytes)
            }
        };
        hash::hash_words([
            tree.get_code_number().into(),
            detail,
            tree.ty().map_or(0, |ty| hash_type(ty.facts())),
        ])
    }
}

fn hash_type(ty: TypeFacts) -> u64 {
    let flags = [ty.is_unsigned, ty.is_vector, ty.is_mask, ty.is_scalable];
    let flags = flags.into_iter().fold(ty.kind as u64, |bits, flag| bits << 1 | u64::from(flag));
    combine_hashes(flags << 32 | u64::from(ty.precision), ty.bits)
}
