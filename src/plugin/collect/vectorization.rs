//! Counts the vector statements in the optimized GIMPLE of a copy, for the cost model.
//!
//! ```text
//! v1 = MEM <vector(8) float> [p];      1 access, 8 elements
//! v2 = v1 * v1;                        1 arithmetic statement, 8 elements
//! v3 = VEC_PERM_EXPR <v2, v2, mask>;   1 shuffle
//! x = BIT_FIELD_REF <v3, 32, 0>;       1 lane operation
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::get_vector_width;
use crate::gcc::{Block, Body, Code, Statement, StatementKind, Tree, TypeFacts, TypeKind};
use crate::ir::function::{VectorStatistics, VectorizationResult};

pub fn collect_vectorization(body: Body<'_>) -> VectorizationResult {
    let mut result = VectorizationResult {
        has_grouped_masked_access: has_grouped_masked_access(body),
        ..VectorizationResult::default()
    };
    let mut loops: BTreeMap<u32, VectorStatistics> = BTreeMap::new();
    for block in body.blocks() {
        let statistics = block
            .innermost_loop()
            .map_or(&mut result.outside_loops, |loop_number| loops.entry(loop_number).or_default());
        for statement in block.statements().filter(|statement| statement.kind() != StatementKind::Phi) {
            count_statement(statistics, &statement);
        }
    }
    result.loops = loops.into_values().filter(|statistics| statistics.width > 0).collect();
    result
}

fn has_grouped_masked_access(body: Body<'_>) -> bool {
    const MASK_OPERAND_INDEX: usize = 2;
    let mut seen = FxHashSet::default();
    body.statements().any(|statement| match statement.name() {
        Some(name @ (b"MASK_LOAD" | b"MASK_STORE")) => {
            let mask = statement.operands().nth(MASK_OPERAND_INDEX).map(|mask| mask.number());
            !seen.insert((name, mask, statement.location(), statement.block().map(Block::index)))
        }
        _ if statement.code() == Code::VecPermExpr => statement
            .operands()
            .filter_map(|input| input.definition())
            .any(|definition| definition.name() == Some(b"MASK_LOAD")),
        _ => false,
    })
}

fn get_type_facts(tree: Tree<'_>) -> Option<TypeFacts> {
    Some(tree.ty()?.facts())
}

fn count_statement(statistics: &mut VectorStatistics, statement: &Statement<'_>) {
    let list_types = || statement.result().into_iter().chain(statement.operands()).filter_map(get_type_facts);
    let Some(widest) = list_types().filter(|ty| ty.is_vector).max_by_key(|&ty| get_vector_width(ty)) else {
        // The vector of a lane extraction is nested in its BIT_FIELD_REF operand.
        statistics.lane_operation_count +=
            u32::from(statement.code() == Code::BitFieldRef && !statement.reads_memory());
        return;
    };
    statistics.width = statistics.width.max(get_vector_width(widest));
    let previous_count = statistics.arithmetic_count + statistics.memory_access_count;
    match statement.code() {
        _ if statement.name() == Some(b"MASK_STORE") => {
            statistics.memory_access_count += 1;
            statistics.masked_store_count +=
                u32::from(list_types().any(|ty| ty.is_mask && !ty.is_scalable && ty.bits >= 128));
        }
        // A clobber, which ends a variable's lifetime, is a store of an empty constructor.
        Code::Constructor
            if statement.writes_memory()
                && statement.operands().all(|constructor| constructor.operands().next().is_none()) => {}
        _ if statement.reads_memory() || statement.writes_memory() => statistics.memory_access_count += 1,
        Code::Constructor => {
            let elements: Vec<_> =
                statement.operands().flat_map(|constructor| constructor.operands()).flatten().collect();
            let is_broadcast = elements.windows(2).all(|pair| pair[0] == pair[1]);
            statistics.lane_operation_count += if is_broadcast { 0 } else { elements.len() as u32 };
        }
        Code::VecPermExpr | Code::BitFieldRef => statistics.shuffle_count += 1,
        Code::ViewConvertExpr | Code::SsaName => {}
        code => {
            statistics.arithmetic_count += 1;
            let is_int64 = widest.kind == TypeKind::Integer && widest.precision == 64 && !widest.is_scalable;
            statistics.int64_multiplies += u32::from(code == Code::MultExpr && is_int64);
        }
    }
    // For a scalable vector, this is the minimum.
    let lane_count = widest.bits / u64::from(widest.precision.max(8));
    statistics.element_count +=
        (statistics.arithmetic_count + statistics.memory_access_count - previous_count) * lane_count as u32;
}
