//! The floating-point operations in a function's optimized GIMPLE, for comparing a copy with its original.

use std::collections::BTreeSet;

use super::function::CalleeKind;

#[derive(Clone, Debug, Default)]
pub struct FloatProfile {
    pub operations: BTreeSet<FloatOperation>,
    /// The bits of each constant's magnitude, rounded to `f64`.
    pub constants: BTreeSet<u64>,
    /// Some vector operation computes lanes that the source does not have: its vector is narrower than a
    /// register, or a permutation discards half of its result.
    pub has_spare_lanes: bool,
    /// The source locations of the statements that have a vector operand or result.
    pub vector_locations: BTreeSet<u64>,
}

/// A statement that has a floating-point result or operand, other than a load, a store or a PHI node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FloatOperation {
    /// A tree code such as `plus_expr`, an internal function such as `FMA`, or a built-in such as `sinf`.
    pub name: String,
    /// `None` for a tree code.
    pub callee_kind: Option<CalleeKind>,
    /// Of the widest floating-point element among its result and operands, in bits.
    pub precision: u32,
    /// Identifies the source location within the unit. Vectorized and unrolled statements keep it.
    pub location: u64,
    pub has_constant_operand: bool,
    /// An operand comes from a call, a PHI node or a variable, so unrolling could make it the result of an FMA.
    pub may_consume_fma: bool,
}
