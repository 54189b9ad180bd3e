//! Decides which compiler option keeps a function's loops scalar, so that a finding can recommend another.
//!
//! A *blocker* is a construct that prevents vectorization of a loop even at `-O3`.
//!
//! ```text
//! sum += x[i];            blocker OrderedSum    limit OrderedSums
//! y[i] = sqrt(x[i]);      blocker Errno         limit MathErrno
//! y[i] = external(i);     blocker Call          limit None, because no option would help
//! y[i] += x[i]; at -O2    no blocker            limit VeryCheapCostModel, from GCC 12 on
//! ```

use super::multiversion::{is_errno_sqrt, is_vectorizable};
use crate::ir::OptimizationLimit;
use crate::ir::function::{CalleeKind, LoopShape, SourceCall};

/// Ordered from the hardest to the easiest for the user to remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VectorizationBlocker {
    /// A call to a function that has no vector form and no source in this translation unit.
    Call,
    /// Both `OrderedSum` and `Errno`.
    OrderedSumAndErrno,
    /// A floating-point reduction that the options do not let GCC reassociate.
    OrderedSum,
    /// A square root that may have to set `errno`.
    Errno,
}

/// The options of one function that affect vectorization.
#[derive(Clone, Copy, Default)]
pub struct VectorizerOptions {
    pub optimizes: bool,
    pub optimizes_for_size: bool,
    pub vectorizes_loops: bool,
    pub has_very_cheap_cost_model: bool,
    pub has_simd_loops: bool,
}

/// `has_body_or_simd_clone` means that GCC could inline the callee or call a vector form of it.
pub fn find_call_blocker(call: &SourceCall, has_body_or_simd_clone: bool) -> Option<VectorizationBlocker> {
    if is_errno_sqrt(call) {
        Some(VectorizationBlocker::Errno)
    } else if call.kind == CalleeKind::Internal || is_vectorizable(call) || has_body_or_simd_clone {
        None
    } else {
        Some(VectorizationBlocker::Call)
    }
}

/// `call_blocker` is the hardest blocker among the loop's calls. A blocker that an option removes counts only if
/// `shape` is otherwise vectorizable.
pub fn find_loop_blocker(
    shape: LoopShape,
    call_blocker: Option<VectorizationBlocker>,
    has_ordered_sum: bool,
) -> Option<VectorizationBlocker> {
    let blocker = match call_blocker {
        Some(VectorizationBlocker::Errno) if has_ordered_sum => VectorizationBlocker::OrderedSumAndErrno,
        None if has_ordered_sum => VectorizationBlocker::OrderedSum,
        other => other?,
    };
    let is_otherwise_vectorizable =
        shape.exit_count == 1 && shape.is_countable && shape.recurrence_count == 0;
    (blocker == VectorizationBlocker::Call || is_otherwise_vectorizable).then_some(blocker)
}

/// `blocker` is `None` unless every innermost loop of the function has one.
pub fn classify_limit(
    options: VectorizerOptions,
    blocker: Option<VectorizationBlocker>,
) -> OptimizationLimit {
    match blocker {
        _ if !options.optimizes => OptimizationLimit::Off,
        Some(VectorizationBlocker::Call) => OptimizationLimit::None,
        _ if options.optimizes_for_size => OptimizationLimit::ForSize,
        _ if options.has_simd_loops => OptimizationLimit::None,
        Some(VectorizationBlocker::OrderedSum) => OptimizationLimit::OrderedSums,
        Some(VectorizationBlocker::Errno) => OptimizationLimit::MathErrno,
        Some(VectorizationBlocker::OrderedSumAndErrno) => OptimizationLimit::OrderedSumsAndErrno,
        None if !options.vectorizes_loops => OptimizationLimit::NoVectorizer,
        None if options.has_very_cheap_cost_model => OptimizationLimit::VeryCheapCostModel,
        None => OptimizationLimit::None,
    }
}

#[cfg(test)]
mod tests {
    use super::VectorizationBlocker::{Call, Errno, OrderedSumAndErrno};
    use super::*;

    #[test]
    fn removable_blocker_is_ignored_when_loop_has_recurrence() {
        let shape = LoopShape { exit_count: 1, is_countable: true, ..LoopShape::default() };
        assert_eq!(find_loop_blocker(shape, Some(Errno), true), Some(OrderedSumAndErrno));
        let shape = LoopShape { recurrence_count: 1, ..shape };
        assert_eq!(find_loop_blocker(shape, Some(Errno), true), None);
        assert_eq!(find_loop_blocker(shape, Some(Call), true), Some(Call));
    }

    #[test]
    fn size_optimization_is_not_a_limit_when_call_blocks_vectorization() {
        let options = VectorizerOptions { optimizes: true, optimizes_for_size: true, ..Default::default() };
        assert_eq!(classify_limit(options, Some(Errno)), OptimizationLimit::ForSize);
        assert_eq!(classify_limit(options, Some(Call)), OptimizationLimit::None);
    }
}
