//! Collects a function's floating-point operations, before and after optimization.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::function::get_callee;
use super::loops;
use crate::gcc::{Block, Body, Code, Gcc, Statement, StatementKind, Tree, TypeFacts, TypeKind};
use crate::graph;
use crate::ir::floats::{FloatOperation, FloatProfile};
use crate::ir::function::{CalleeKind, SourceLoop};

/// The narrowest vector register of any supported architecture that has no 64-bit forms.
const VECTOR_REGISTER_BITS: u64 = 128;

/// Reads the optimized GIMPLE of a copy or its original.
pub fn collect_float_profile<'g>(gcc: Gcc<'g>, body: Body<'g>) -> FloatProfile {
    let mut profile = FloatProfile::default();
    for statement in body.statements() {
        for operand in list_operands(&statement).filter(|operand| operand.code() == Code::OtherConstant) {
            profile.constants.extend(operand.list_real_values().iter().map(|value| value.abs().to_bits()));
        }
        profile.operations.extend(get_float_operation(gcc, &statement));
        profile.has_spare_lanes |= has_spare_lanes(&statement);
        let mut types = statement.operands().chain(statement.result()).filter_map(|tree| tree.ty());
        if statement.location().is_known() && types.any(|ty| ty.facts().is_vector) {
            profile.vector_locations.insert(statement.location().to_bits());
        }
    }
    profile
}

/// `None` for a statement that has no floating-point value, only moves one, or calls an ordinary function.
pub fn get_float_operation<'g>(gcc: Gcc<'g>, statement: &Statement<'g>) -> Option<FloatOperation> {
    let float_types = list_operands(statement).chain(statement.result()).filter_map(get_float_type);
    let precision = float_types.map(|facts| facts.precision).max()?;
    let (name, callee_kind) = match statement.kind() {
        StatementKind::Assign if statement.reads_memory() || statement.writes_memory() => return None,
        StatementKind::Assign | StatementKind::Cond => {
            let code_number = find_nested_comparison(statement)
                .map_or(statement.get_code_number(), |tree| tree.get_code_number());
            (gcc.get_code_name(code_number).into_owned(), None)
        }
        _ => {
            let (name, kind) = get_callee(statement).filter(|&(_, kind)| kind != CalleeKind::Ordinary)?;
            (name, Some(kind))
        }
    };
    Some(FloatOperation {
        name,
        callee_kind,
        precision,
        location: statement.location().to_bits(),
        may_consume_fma: statement
            .operands()
            .filter_map(|operand| operand.definition())
            .any(|definition| may_yield_fma(&definition)),
        has_constant_operand: statement.operands().any(|operand| operand.code() == Code::OtherConstant),
    })
}

fn may_yield_fma(definition: &Statement<'_>) -> bool {
    fn references_variable(tree: Tree<'_>) -> bool {
        tree.code() == Code::VarDecl || tree.operands().flatten().any(references_variable)
    }
    definition.kind() != StatementKind::Assign || definition.operands().any(references_variable)
}

/// Before GCC 13, the condition of a `COND_EXPR` can be a comparison instead of an SSA name.
fn find_nested_comparison<'g>(statement: &Statement<'g>) -> Option<Tree<'g>> {
    if statement.code() != Code::CondExpr {
        return None;
    }
    let condition = statement.operands().next()?;
    condition.operands().flatten().any(|operand| get_float_type(operand).is_some()).then_some(condition)
}

/// Includes the elements of a constructor, and the operands of a nested comparison.
fn list_operands<'g>(statement: &Statement<'g>) -> impl Iterator<Item = Tree<'g>> {
    let has_nested_operands = matches!(statement.code(), Code::Constructor | Code::CondExpr);
    let nested = if has_nested_operands { statement.operands().next() } else { None };
    statement.operands().chain(nested.into_iter().flat_map(|tree| tree.operands().flatten()))
}

fn get_float_type(tree: Tree<'_>) -> Option<TypeFacts> {
    tree.ty().map(|ty| ty.facts()).filter(|facts| facts.kind == TypeKind::Float)
}

fn has_spare_lanes(statement: &Statement<'_>) -> bool {
    let is_arithmetic = |statement: &Statement<'_>| {
        matches!(statement.code(), Code::PlusExpr | Code::MinusExpr | Code::MultExpr | Code::RdivExpr)
    };
    let list_vector_types =
        || statement.operands().filter_map(get_float_type).filter(|facts| facts.is_vector);
    if statement.code() == Code::VecPermExpr {
        // SLP computes `{a + b, c - d}` as a whole sum and a whole difference, and blends the two.
        let is_partly_discarded = |input: Tree<'_>| {
            input.has_single_use() && input.definition().is_some_and(|definition| is_arithmetic(&definition))
        };
        return list_vector_types().next().is_some() && statement.operands().take(2).all(is_partly_discarded);
    }
    let is_computation =
        is_arithmetic(statement) || (statement.kind() == StatementKind::Call && !statement.writes_memory());
    is_computation && list_vector_types().any(|facts| facts.bits < VECTOR_REGISTER_BITS && !facts.is_scalable)
}

/// Returns the indices of the loop blocks that an iteration can skip, so that a vector loop could execute them
/// speculatively. A loop with a constant trip count can be unrolled, so its enclosing loop counts too.
pub fn find_conditional_blocks(body: Body<'_>, source_loops: &[SourceLoop]) -> FxHashSet<usize> {
    let mut edges = Vec::new();
    for block in body.blocks().chain([body.get_entry_block()]) {
        edges.extend(block.successors().map(|edge| (block.index(), edge.block.index())));
    }
    let block_count = edges.iter().map(|&(from, to)| from.max(to) + 1).max().unwrap_or(1);
    let immediate_dominators =
        graph::find_immediate_dominators(block_count, &edges, body.get_entry_block().index());

    let blocks_by_loop = loops::group_blocks_by_loop(body);
    let mut conditional = FxHashSet::default();
    // For each loop: the index of its header, and the blocks that dominate its latch.
    let mut latch_dominators: Vec<(usize, FxHashSet<usize>)> = Vec::new();
    for blocks in &blocks_by_loop {
        let is_inside = |block: Block<'_>| block.is_within_loop_of(blocks[0]);
        let is_header = |block: &&Block<'_>| block.predecessors().any(|edge| !is_inside(edge.block));
        let header = *blocks.iter().find(is_header).unwrap_or(&blocks[0]);
        let latches: Vec<_> = header.predecessors().filter(|edge| is_inside(edge.block)).collect();
        let exit_count =
            blocks.iter().flat_map(|block| block.successors()).filter(|edge| !is_inside(edge.block)).count();
        let dominators = match latches[..] {
            // With an early exit, a vector iteration also computes the lanes after the exit.
            [latch] if exit_count == 1 => {
                successors(Some(latch.block.index()), |&index| immediate_dominators[index]).collect()
            }
            _ => FxHashSet::default(),
        };
        conditional
            .extend(blocks.iter().map(|block| block.index()).filter(|index| !dominators.contains(index)));
        latch_dominators.push((header.index(), dominators));
    }
    for (loop_index, blocks) in blocks_by_loop.iter().enumerate() {
        let mut inner = loop_index;
        while let Some(outer) = source_loops[inner].parent_index
            && source_loops[inner].max_trip_count.is_some()
        {
            if !latch_dominators[outer].1.contains(&latch_dominators[inner].0) {
                conditional.extend(blocks.iter().map(|block| block.index()));
            }
            inner = outer;
        }
    }
    conditional
}
