//! Inspects a function's innermost loops for the blockers that `passes::optimization_limit` defines.

use super::function::get_callee;
use super::loops;
use crate::gcc::{Block, Body, Code, Statement, StatementKind, TypeKind};
use crate::ir::function::{LoopShape, SourceCall};
use crate::passes::optimization_limit::{self, VectorizationBlocker};

/// Returns the easiest blocker to remove, or `None` unless `body` has loops and every innermost loop has a blocker.
pub fn find_common_blocker(body: Body<'_>) -> Option<VectorizationBlocker> {
    let (source_loops, _) = loops::collect_loops(body);
    let mut easiest = None;
    for (index, blocks) in loops::group_blocks_by_loop(body).iter().enumerate() {
        let is_innermost = !source_loops.iter().any(|inner| inner.parent_index == Some(index));
        if is_innermost {
            let blocker = find_loop_blocker(body, blocks, source_loops[index].shape?)?;
            easiest = easiest.max(Some(blocker));
        }
    }
    easiest
}

fn find_loop_blocker(body: Body<'_>, blocks: &[Block<'_>], shape: LoopShape) -> Option<VectorizationBlocker> {
    let list_statements = || blocks.iter().flat_map(|block| block.statements());
    let call_blocker = list_statements().filter_map(|statement| find_call_blocker(&statement)).min();
    let has_ordered_sum =
        !body.reassociates_floats() && list_statements().any(|statement| is_float_reduction(&statement));
    optimization_limit::find_loop_blocker(shape, call_blocker, has_ordered_sum)
}

/// Whether `statement` updates a loop-carried `float` or `double` sum. Wider types have no vector form.
fn is_float_reduction(statement: &Statement<'_>) -> bool {
    if !matches!(statement.code(), Code::PlusExpr | Code::MinusExpr) {
        return false;
    }
    let Some(sum) = statement.result() else { return false };
    let is_phi_of_sum =
        |phi: Statement<'_>| phi.kind() == StatementKind::Phi && phi.operands().any(|value| value == sum);
    sum.ty().map(|ty| ty.facts()).is_some_and(|ty| ty.kind == TypeKind::Float && ty.precision <= 64)
        && statement.operands().filter_map(|value| value.definition()).any(is_phi_of_sum)
}

fn find_call_blocker(statement: &Statement<'_>) -> Option<VectorizationBlocker> {
    let (callee, kind) = get_callee(statement)?;
    let call = SourceCall { callee, kind, loop_index: None, writes_memory: statement.writes_memory() };
    let has_body_or_simd_clone = statement
        .get_callee()
        .is_some_and(|callee| callee.has_source() || callee.has_attribute(c"omp declare simd"));
    optimization_limit::find_call_blocker(&call, has_body_or_simd_clone)
}
