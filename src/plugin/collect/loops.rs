//! Computes the shape of each loop before optimization: the stride of its memory accesses, and its loop-carried
//! values. An inner loop with a constant trip count is analyzed as if it were fully unrolled.
//!
//! ```text
//! for (i = 0; i < n; i++) {
//!     out[i] = table[in[i]];       two constant-stride accesses and an irregular one
//!     total += x[k];  k += step;   a variable-stride access and a reduction
//! }
//! ```
//!
//! GCC's scalar evolution analysis would be exact, but it modifies the function that it analyzes.

use rustc_hash::FxHashMap;

use crate::gcc::{Block, Body, Code, Statement, StatementKind, Tree, TypeKind};
use crate::ir::function::{LoopShape, SourceLoop};

/// The maximum length of a use-def chain that is followed. It bounds the recursion depth.
const MAX_DEPTH: u32 = 24;

/// How a value changes from one iteration to the next, from the most to the least vectorizable.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum ScalarEvolution {
    Invariant,
    /// The step is a compile-time constant.
    ConstantStride,
    /// The step is loop-invariant, but not known until run time.
    VariableStride,
    Irregular,
}

struct LoopAnalyzer<'g> {
    /// Any block whose innermost loop is the analyzed loop.
    loop_block: Block<'g>,
    /// By SSA version.
    evolutions: FxHashMap<u64, ScalarEvolution>,
    /// An index is multiplied by the stride in a Fortran array descriptor.
    has_descriptor_stride: bool,
}

/// Returns the blocks of each loop without those of its inner loops, in the order of `Function::loops`. A copy has
/// the same order as its original.
pub fn group_blocks_by_loop(body: Body<'_>) -> Vec<Vec<Block<'_>>> {
    let (mut loops, mut loop_indices) = (Vec::new(), FxHashMap::default());
    for (block, loop_number) in body.blocks().filter_map(|block| Some((block, block.innermost_loop()?))) {
        let index = *loop_indices.entry(loop_number).or_insert(loops.len());
        loops.resize_with(loops.len().max(index + 1), Vec::new);
        loops[index].push(block);
    }
    loops
}

/// Returns the loops without their statement counts, and a map from [`Block::innermost_loop`] to a loop's index.
pub fn collect_loops(body: Body<'_>) -> (Vec<SourceLoop>, FxHashMap<Option<u32>, usize>) {
    let blocks_by_loop = group_blocks_by_loop(body);
    let loop_indices: FxHashMap<_, _> = blocks_by_loop
        .iter()
        .enumerate()
        .map(|(index, blocks)| (blocks[0].innermost_loop(), index))
        .collect();
    let create_loop = |blocks: &Vec<Block<'_>>| SourceLoop {
        parent_index: loop_indices.get(&blocks[0].get_outer_loop()).copied(),
        max_trip_count: find_max_trip_count(blocks),
        ..SourceLoop::default()
    };
    let mut loops: Vec<SourceLoop> = blocks_by_loop.iter().map(create_loop).collect();

    // The blocks of each loop and its inner loops. `None` if an inner loop has no constant trip count.
    let mut nests: Vec<Option<Vec<Block<'_>>>> = blocks_by_loop.iter().cloned().map(Some).collect();
    for (inner, blocks) in loops.iter().zip(&blocks_by_loop) {
        for outer in std::iter::successors(inner.parent_index, |&outer| loops[outer].parent_index) {
            if inner.max_trip_count.is_none() {
                nests[outer] = None;
            } else if let Some(nest) = &mut nests[outer] {
                nest.extend(blocks);
            }
        }
    }
    for (source_loop, nest) in loops.iter_mut().zip(nests) {
        source_loop.shape = nest.as_deref().map(compute_shape);
    }
    (loops, loop_indices)
}

/// Returns an upper bound on the trip count of a loop whose induction variable runs between two constants. It
/// assumes a step of 1, because a larger step only shortens the loop.
fn find_max_trip_count(blocks: &[Block<'_>]) -> Option<u32> {
    let mut analyzer = LoopAnalyzer::new(blocks[0]);
    let mut exits =
        blocks.iter().filter(|block| block.successors().any(|edge| !analyzer.contains(edge.block)));
    let (Some(exit), None) = (exits.next(), exits.next()) else { return None };
    let exit_condition = exit
        .statements()
        .last()
        .filter(|last| last.kind() == StatementKind::Cond && has_constant_second_operand(last))?;
    let (induction_variable, bound) =
        exit_condition.operands().next().zip(exit_condition.operands().nth(1))?;
    let definition = induction_variable.definition()?;
    if analyzer.get_evolution(&induction_variable, 0) != ScalarEvolution::ConstantStride {
        return None;
    }
    let phi = if definition.code() == Code::PlusExpr && has_constant_second_operand(&definition) {
        definition.operands().next()?.definition()?
    } else {
        definition
    };
    if phi.kind() != StatementKind::Phi {
        return None;
    }
    let initial_value = phi.operands().find(|value| value.code() == Code::IntegerCst)?;
    u32::try_from(bound.number().cast_signed().abs_diff(initial_value.number().cast_signed()))
        .ok()?
        .checked_add(1)
}

/// `blocks` includes the blocks of inner loops, but `blocks[0]` must not be one of them.
fn compute_shape(blocks: &[Block<'_>]) -> LoopShape {
    let (mut analyzer, mut shape) = (LoopAnalyzer::new(blocks[0]), LoopShape::default());
    let (mut use_counts, mut carried_values): (FxHashMap<u64, u32>, _) = (FxHashMap::default(), Vec::new());
    for &block in blocks {
        let is_header = analyzer.is_header(block);
        let is_outside_inner_loops = block.innermost_loop() == blocks[0].innermost_loop();
        let exit_count = block.successors().filter(|edge| !analyzer.contains(edge.block)).count() as u32;
        shape.exit_count += exit_count;
        for statement in block.statements() {
            // A conditional reduction passes through a PHI node, which must not count as a second use.
            let is_merge_phi = statement.kind() == StatementKind::Phi && is_outside_inner_loops && !is_header;
            if !is_merge_phi {
                for name in statement.operands().filter(|tree| tree.code() == Code::SsaName) {
                    *use_counts.entry(name.number()).or_default() += 1;
                }
            }
            match statement.kind() {
                StatementKind::Phi if is_header => carried_values.extend(statement.result()),
                StatementKind::Cond if exit_count > 0 => {
                    shape.is_countable =
                        analyzer.get_operand_evolution(&statement, 0) < ScalarEvolution::Irregular
                }
                StatementKind::Cond => match analyzer.get_operand_evolution(&statement, 0) {
                    ScalarEvolution::Invariant if is_outside_inner_loops => shape.invariant_branch_count += 1,
                    ScalarEvolution::Irregular => shape.arithmetic_count += 1,
                    _ => {}
                },
                StatementKind::Call => shape.arithmetic_count += 1,
                StatementKind::Assign => analyzer.count_assignment(&statement, &mut shape),
                _ => {}
            }
        }
    }
    for value in
        carried_values.iter().filter(|value| analyzer.get_evolution(value, 0) == ScalarEvolution::Irregular)
    {
        match use_counts.get(&value.number()) {
            // Only the final value is used, after the loop.
            None => {}
            Some(1) if has_type_kind(value, TypeKind::Float) => shape.float_reduction_count += 1,
            Some(1) => shape.integer_reduction_count += 1,
            Some(_) => shape.recurrence_count += 1,
        }
    }
    shape.has_variable_stride = shape.variable_stride_access_count > 0 || analyzer.has_descriptor_stride;
    shape
}

impl<'g> LoopAnalyzer<'g> {
    fn new(loop_block: Block<'g>) -> Self {
        Self { loop_block, evolutions: FxHashMap::default(), has_descriptor_stride: false }
    }

    fn contains(&self, block: Block<'g>) -> bool {
        block.is_within_loop_of(self.loop_block)
    }

    fn is_header(&self, block: Block<'g>) -> bool {
        block.predecessors().any(|edge| !self.contains(edge.block))
    }

    /// Returns the initial value of `phi` if it is an induction variable of an inner loop. After unrolling,
    /// the variable is that value plus an invariant offset.
    fn find_inner_initial_value(&self, phi: &Statement<'g>, depth: u32) -> Option<Tree<'g>> {
        let block = phi.block().filter(|block| block.innermost_loop() != self.loop_block.innermost_loop())?;
        let mut inner = Self::new(block);
        let is_induction_variable = phi.kind() == StatementKind::Phi
            && inner.get_evolution(&phi.result()?, depth) < ScalarEvolution::Irregular;
        if !is_induction_variable {
            return None;
        }
        phi.operands().find(|value| inner.find_definition_in_loop(value).is_none())
    }

    fn count_assignment(&mut self, statement: &Statement<'g>, shape: &mut LoopShape) {
        let is_store = statement.writes_memory();
        let memory_reference = if is_store {
            statement.result()
        } else if statement.reads_memory() {
            statement.operands().next()
        } else {
            None
        };
        let evolution = memory_reference.map(|memory_reference| self.get_evolution(&memory_reference, 0));
        if is_store
            && matches!(evolution, Some(ScalarEvolution::ConstantStride | ScalarEvolution::VariableStride))
        {
            let is_unchanged = |value: Tree<'g>| {
                self.find_definition_in_loop(&value).is_none_or(|definition| definition.reads_memory())
            };
            shape.move_count += u32::from(statement.operands().all(is_unchanged));
        }
        match evolution {
            Some(ScalarEvolution::Invariant) => {
                let is_float_sum = |value: Tree<'_>| {
                    has_type_kind(&value, TypeKind::Float)
                        && value.definition().is_some_and(|definition| is_additive(definition.code()))
                };
                shape.float_reduction_count += u32::from(is_store && statement.operands().any(is_float_sum))
            }
            Some(ScalarEvolution::ConstantStride) => shape.constant_stride_access_count += 1,
            Some(ScalarEvolution::VariableStride) => shape.variable_stride_access_count += 1,
            Some(ScalarEvolution::Irregular) => shape.irregular_access_count += 1,
            None if self.get_operand_evolution(statement, 0) < ScalarEvolution::Irregular => {}
            None if matches!(statement.code(), Code::TruncDivExpr | Code::TruncModExpr)
                && !has_constant_second_operand(statement) =>
            {
                shape.division_count += 1
            }
            None => shape.arithmetic_count += 1,
        }
    }

    fn get_operand_evolution(&mut self, statement: &Statement<'g>, depth: u32) -> ScalarEvolution {
        statement
            .operands()
            .map(|tree| self.get_evolution(&tree, depth))
            .max()
            .unwrap_or(ScalarEvolution::Invariant)
    }

    /// Returns the evolution of the value `tree`, or of its address if it is a memory reference.
    fn get_evolution(&mut self, tree: &Tree<'g>, depth: u32) -> ScalarEvolution {
        if depth > MAX_DEPTH {
            return ScalarEvolution::Irregular;
        }
        if tree.code() != Code::SsaName {
            return tree
                .operands()
                .flatten()
                .map(|operand| self.get_evolution(&operand, depth + 1))
                .max()
                .unwrap_or(ScalarEvolution::Invariant);
        }
        if let Some(&cached) = self.evolutions.get(&tree.number()) {
            return cached;
        }
        let Some(definition) = self.find_definition_in_loop(tree) else { return ScalarEvolution::Invariant };
        // This entry ends cycles: a value that depends on itself other than as an induction variable is irregular.
        self.evolutions.insert(tree.number(), ScalarEvolution::Irregular);
        let evolution = match self.find_inner_initial_value(&definition, depth + 1) {
            Some(initial_value) => self.get_evolution(&initial_value, depth + 1),
            // `std::min` selects one of two addresses, which GCC later converts to a selection of values.
            None if self.is_address_selection(tree, &definition) => {
                self.get_operand_evolution(&definition, depth + 1).max(ScalarEvolution::ConstantStride)
            }
            None if definition.kind() == StatementKind::Phi => {
                self.get_phi_evolution(tree, &definition, depth + 1)
            }
            None => self.get_result_evolution(&definition, depth + 1),
        };
        self.evolutions.insert(tree.number(), evolution);
        evolution
    }

    fn is_address_selection(&self, name: &Tree<'g>, definition: &Statement<'g>) -> bool {
        definition.kind() == StatementKind::Phi
            && has_type_kind(name, TypeKind::Pointer)
            && definition.block().is_some_and(|block| !self.is_header(block))
    }

    fn find_definition_in_loop(&self, name: &Tree<'g>) -> Option<Statement<'g>> {
        name.definition().filter(|definition| definition.block().is_some_and(|block| self.contains(block)))
    }

    fn get_result_evolution(&mut self, definition: &Statement<'g>, depth: u32) -> ScalarEvolution {
        match (self.get_operand_evolution(definition, depth), definition.code()) {
            (ScalarEvolution::Invariant, _) => ScalarEvolution::Invariant,
            _ if definition.reads_memory() || definition.kind() != StatementKind::Assign => {
                ScalarEvolution::Irregular
            }
            (evolution, code) if is_additive(code) || matches!(code, Code::NegateExpr | Code::AddrExpr) => {
                evolution
            }
            (evolution, Code::MultExpr | Code::LshiftExpr) if has_constant_second_operand(definition) => {
                evolution
            }
            (evolution, Code::MultExpr)
                if definition.operands().any(|factor| is_descriptor_stride(&factor)) =>
            {
                self.has_descriptor_stride = true;
                evolution
            }
            (evolution, Code::MultExpr) => evolution.max(ScalarEvolution::VariableStride),
            _ => ScalarEvolution::Irregular,
        }
    }

    /// `phi` is an induction variable if its back-edge argument leads to `result` through a chain of additions.
    fn get_phi_evolution(&mut self, result: &Tree<'g>, phi: &Statement<'g>, depth: u32) -> ScalarEvolution {
        let mut back_edge_definitions =
            phi.operands().filter_map(|value| self.find_definition_in_loop(&value));
        let (Some(mut update), None) = (back_edge_definitions.next(), back_edge_definitions.next()) else {
            return ScalarEvolution::Irregular;
        };
        let mut evolution = ScalarEvolution::ConstantStride;
        for _ in 0..MAX_DEPTH {
            let mut operands: Vec<Tree<'g>> = match self.find_inner_initial_value(&update, depth) {
                Some(initial_value) => vec![initial_value],
                None if is_additive(update.code()) && update.kind() == StatementKind::Assign => {
                    update.operands().collect()
                }
                None => break,
            };
            if operands.last() == Some(result) {
                operands.reverse();
            }
            if let Some(step) = operands.get(1).filter(|step| step.code() != Code::IntegerCst) {
                evolution = evolution.max(if self.get_evolution(step, depth) == ScalarEvolution::Invariant {
                    ScalarEvolution::VariableStride
                } else {
                    ScalarEvolution::Irregular
                });
            }
            if operands[0] == *result {
                return evolution;
            }
            let Some(previous_update) = self.find_definition_in_loop(&operands[0]) else { break };
            update = previous_update;
        }
        ScalarEvolution::Irregular
    }
}

/// Copies and conversions count as additions of zero.
fn is_additive(code: Code) -> bool {
    matches!(
        code,
        Code::PlusExpr
            | Code::MinusExpr
            | Code::PointerPlusExpr
            | Code::NopExpr
            | Code::ConvertExpr
            | Code::SsaName
    )
}

/// Whether `factor` is the stride of a Fortran assumed-shape array. GCC versions the loop for a stride of 1.
fn is_descriptor_stride(factor: &Tree<'_>) -> bool {
    let phi_definition = factor.definition().filter(|definition| definition.kind() == StatementKind::Phi);
    let is_one = |value: Tree<'_>| value.code() == Code::IntegerCst && value.number() == 1;
    phi_definition.is_some_and(|phi| {
        phi.block().is_some_and(|block| block.innermost_loop().is_none()) && phi.operands().any(is_one)
    })
}

fn has_type_kind(value: &Tree<'_>, kind: TypeKind) -> bool {
    value.ty().is_some_and(|ty| ty.facts().kind == kind)
}

fn has_constant_second_operand(statement: &Statement<'_>) -> bool {
    statement.operands().nth(1).is_some_and(|operand| operand.code() == Code::IntegerCst)
}
