//! Predicts which loops of a function are worth vectorizing, and assigns each loop its role in a copy.
//!
//! ```text
//! for (i = 0; i < n; i++) {            Vector: vectorizable after the inner loop is unrolled
//!     for (j = 0; j < 5; j++)          Unrolled: has a small constant trip count
//!         out[i] += in[i + j] * k[j];
//! }
//! ```

use super::{calls, floats};
use crate::analysis::thresholds::*;
use crate::ir::function::{Function, FunctionOptions, LoopShape, SourceLoop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopRole {
    Vector,
    /// A loop that is completely unrolled inside a vectorized loop. Holds its maximum trip count.
    Unrolled(u32),
    Scalar,
}

/// Whether the loop vectorizer is likely to handle the loop profitably.
fn is_loop_vectorizable(shape: &LoopShape, options: &FunctionOptions) -> bool {
    let has_blocker =
        shape.exit_count != 1 || !shape.is_countable || shape.recurrence_count + shape.division_count > 0;
    let has_in_order_reduction = shape.float_reduction_count > 0 && !options.reassociates;
    let gather_count = shape.variable_stride_access_count + shape.irregular_access_count;
    // -O3 already requests vectorization of the loops whose gain is uncertain.
    let is_likely_profitable = options.optimization_level >= 3
        || (!has_in_order_reduction && shape.constant_stride_access_count > 0 && gather_count == 0);
    !has_blocker && is_likely_profitable
}

/// Whether one iteration has enough independent operations for SLP vectorization, as an FFT butterfly has.
fn is_slp_vectorizable(shape: &LoopShape) -> bool {
    shape.arithmetic_count >= MIN_SLP_OPERATIONS
        && shape.recurrence_count
            + shape.division_count
            + shape.irregular_access_count
            + shape.float_reduction_count
            == 0
}

/// Yields `loop_index`, then the index of each enclosing loop from the innermost to the outermost.
fn walk_loop_nest(function: &Function, loop_index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(loop_index), |&inner| function.loops[inner].parent_index)
}

/// Returns the largest trip count at which `inner` is unrolled into `outer`. An integer reduction that ends in each
/// outer iteration is a dot product, and GCC uses dot product instructions only while it remains a loop.
fn get_unroll_limit(inner: &SourceLoop, outer: &SourceLoop) -> u32 {
    let has_reduction =
        |source_loop: &SourceLoop| source_loop.shape.is_some_and(|shape| shape.integer_reduction_count > 0);
    if has_reduction(inner) && !has_reduction(outer) {
        MAX_UNROLLED_REDUCTION_TERMS
    } else {
        MAX_UNROLLED_TRIP_COUNT
    }
}

/// Returns, for each loop, whether it is worth vectorizing after its inner loops are unrolled.
fn mark_vectorizable_loops(function: &Function) -> Vec<bool> {
    let Function { loops, options, .. } = function;
    let has_vectorizable_shape = |source_loop: &SourceLoop| {
        source_loop
            .shape
            .is_some_and(|shape| is_loop_vectorizable(&shape, options) || is_slp_vectorizable(&shape))
    };
    let mut is_vectorizable: Vec<bool> =
        loops.iter().map(|source_loop| source_loop.is_hot && has_vectorizable_shape(source_loop)).collect();
    let mut exclude_loop_nest = |loop_index: usize| {
        for index in walk_loop_nest(function, loop_index) {
            is_vectorizable[index] = false;
        }
    };
    for call in &function.calls {
        if let Some(loop_index) = call.loop_index
            && !calls::is_vectorizable(call)
        {
            exclude_loop_nest(loop_index);
        }
    }

    // Vectorizing a speculative loop would make `floats::requires_masked_traps` reject the whole copy.
    if options.has_trapping_math && options.optimization_level < 3 && function.call_closure.has_unknown_code {
        for (loop_index, source_loop) in loops.iter().enumerate() {
            if !source_loop.speculation_locations.is_empty() {
                exclude_loop_nest(loop_index);
            }
        }
    }

    // Add the unrolled size of each loop to every enclosing loop. `None` means that it cannot be unrolled.
    let may_unroll = floats::check_unrolling(function).is_ok();
    let mut unrolled_sizes = vec![0; loops.len()];
    for (loop_index, source_loop) in loops.iter().enumerate() {
        let mut size = may_unroll.then_some(source_loop.statement_count);
        let mut inner = source_loop;
        for outer_index in walk_loop_nest(function, loop_index).skip(1) {
            let outer = &loops[outer_index];
            let trip_count = inner.max_trip_count.filter(|&count| count <= get_unroll_limit(inner, outer));
            size = size.zip(trip_count).map(|(size, trip_count)| size.saturating_mul(trip_count));
            unrolled_sizes[outer_index] =
                size.unwrap_or(u32::MAX).saturating_add(unrolled_sizes[outer_index]);
            is_vectorizable[outer_index] &= unrolled_sizes[outer_index] <= MAX_UNROLLED_STATEMENTS;
            inner = outer;
        }
    }
    is_vectorizable
}

/// Returns the role of each element of [`Function::loops`].
pub fn assign_roles(function: &Function) -> Vec<LoopRole> {
    let is_vectorizable = mark_vectorizable_loops(function);
    let select_role = |index: usize| match function.loops[index].max_trip_count {
        Some(trip_count) if walk_loop_nest(function, index).skip(1).any(|outer| is_vectorizable[outer]) => {
            LoopRole::Unrolled(trip_count)
        }
        _ if is_vectorizable[index] => LoopRole::Vector,
        _ => LoopRole::Scalar,
    };
    (0..function.loops.len()).map(select_role).collect()
}

pub fn list_vector_loop_shapes(function: &Function) -> Vec<LoopShape> {
    let vector_loops =
        function.loops.iter().zip(assign_roles(function)).filter(|&(_, role)| role == LoopRole::Vector);
    vector_loops.filter_map(|(source_loop, _)| source_loop.shape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::function::{CalleeKind, Construct, SourceCall};

    /// Creates a nest of vectorizable loops. `trip_counts` starts with the outermost loop.
    fn create_loop_nest(trip_counts: &[Option<u32>]) -> Function {
        let shape = LoopShape {
            exit_count: 1,
            is_countable: true,
            constant_stride_access_count: 2,
            ..LoopShape::default()
        };
        let create_loop = |(index, &max_trip_count): (usize, _)| SourceLoop {
            is_hot: true,
            statement_count: 10,
            parent_index: index.checked_sub(1),
            max_trip_count,
            shape: Some(shape),
            ..SourceLoop::default()
        };
        Function { loops: trip_counts.iter().enumerate().map(create_loop).collect(), ..Function::default() }
    }

    #[test]
    fn short_loops_unroll_into_outermost_loop_within_size_limit() {
        use LoopRole::*;
        assert_eq!(
            assign_roles(&create_loop_nest(&[None, Some(3), Some(3)])),
            [Vector, Unrolled(3), Unrolled(3)]
        );
        assert_eq!(
            assign_roles(&create_loop_nest(&[None, Some(16), Some(16)])),
            [Scalar, Vector, Unrolled(16)]
        );
        assert_eq!(assign_roles(&create_loop_nest(&[None, Some(100)])), [Scalar, Vector]);
        assert_eq!(assign_roles(&create_loop_nest(&[Some(3), None])), [Scalar, Vector]);
    }

    #[test]
    fn dot_product_that_fills_vector_is_not_unrolled() {
        for (term_count, expected) in
            [(5, [LoopRole::Vector, LoopRole::Unrolled(5)]), (16, [LoopRole::Scalar, LoopRole::Vector])]
        {
            let mut function = create_loop_nest(&[None, Some(term_count)]);
            function.loops[1].shape.as_mut().unwrap().integer_reduction_count = 1;
            assert_eq!(assign_roles(&function), expected);
        }
    }

    #[test]
    fn call_makes_all_enclosing_loops_scalar() {
        let mut function = create_loop_nest(&[None, Some(3)]);
        function.calls.push(SourceCall {
            callee: "puts".into(),
            kind: CalleeKind::Ordinary,
            loop_index: Some(1),
            writes_memory: true,
        });
        assert_eq!(assign_roles(&function), [LoopRole::Scalar; 2]);
    }

    #[test]
    fn folding_sensitive_call_prevents_unrolling() {
        let mut function = create_loop_nest(&[None, Some(3)]);
        function.constructs.extend([Construct::Float(64), Construct::FoldingSensitive("sin".into())]);
        assert_eq!(assign_roles(&function), [LoopRole::Scalar, LoopRole::Vector]);
    }
}
