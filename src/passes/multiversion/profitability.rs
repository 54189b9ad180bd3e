//! The cost model of `auto`: decides whether a copy is likely to be fast enough to justify its size.
//!
//! It runs at three stages. The last one takes the differences that [`Gain`] finds in the emitted code, keeps those
//! that are reliably faster, and weighs them against the copy's instruction count.
//!
//! ```text
//! stage                 function                            example
//! before cloning        find_rejection_reason               every hot loop calls printf: CallDominatedLoops
//! after vectorization   find_vectorized_rejection_reason    masked stores dominate the loop: MaskedStores
//! after emission        check_emitted_gain                  900 instructions, of which 2 gain: TooLarge
//! ```

use super::calls::{is_allocation, is_errno_sqrt, is_opaque, is_profitable_builtin};
use super::loops::{self, LoopRole};
use crate::analysis::gain::{Gain, NewOperation};
use crate::analysis::thresholds::*;
use crate::ir::function::{Function, SourceCall, SourceLoop, VectorStatistics, VectorizationResult};
use crate::ir::{CopyReason, OperationClass, RejectionReason, Variant};

/// Whether `function` can gain without a loop of its own, because a caller's loop repeats it.
fn is_leaf_candidate(function: &Function, is_called_in_loop: bool) -> bool {
    is_called_in_loop
        && (function.calls.iter().any(is_profitable_builtin)
            || function.float_operation_count >= MIN_LEAF_FLOAT_OPERATIONS)
}

fn has_hot_profitable_builtin(function: &Function, is_called_in_loop: bool) -> bool {
    function
        .calls
        .iter()
        .any(|call| is_profitable_builtin(call) && (is_called_in_loop || call.loop_index.is_some()))
}

/// Whether `function` consists mostly of a loop that fits in one vector iteration, so that its copy gains outside
/// any loop. At -O3 the original is already vectorized that way.
fn is_short_kernel(function: &Function) -> bool {
    let is_short_vector_loop = |(source_loop, role): (&SourceLoop, LoopRole)| {
        role == LoopRole::Vector
            && source_loop.max_trip_count.is_some_and(|count| count <= MAX_SINGLE_VECTOR_TRIP_COUNT)
    };
    function.options.optimization_level < 3
        && function.statement_count <= MAX_KERNEL_STATEMENTS
        && function.weight >= MIN_KERNEL_WEIGHT
        && function.loops.iter().zip(loops::assign_roles(function)).any(is_short_vector_loop)
}

pub fn is_candidate(function: &Function, is_called_in_loop: bool) -> bool {
    !function.loops.is_empty() || is_leaf_candidate(function, is_called_in_loop)
}

/// Returns the reason why a copy of `function` would be unprofitable, if one is known before cloning.
pub fn find_rejection_reason(function: &Function, is_called_in_loop: bool) -> Option<RejectionReason> {
    if let Err(reason) = check_optimized_for_speed(function) {
        return Some(reason);
    }
    if is_leaf_candidate(function, is_called_in_loop)
        || has_hot_profitable_builtin(function, is_called_in_loop)
    {
        return None;
    }
    if !function.loops.iter().any(|source_loop| source_loop.is_hot) {
        return Some(RejectionReason::ColdLoops);
    }
    if !has_hot_loop_without_opaque_call(function) {
        return Some(RejectionReason::CallDominatedLoops);
    }
    let Some(vector_weight) = sum_vector_loop_weights(function) else {
        return Some(RejectionReason::SerialLoops);
    };
    if function.calls.iter().any(is_allocation) && vector_weight < MAX_INITIALIZATION_WEIGHT {
        Some(RejectionReason::InitializationCode)
    } else if vector_weight < MIN_VECTOR_WEIGHT_FRACTION * function.weight {
        Some(RejectionReason::LowVectorShare { percent: (100.0 * vector_weight / function.weight) as u32 })
    } else {
        None
    }
}

fn has_hot_loop_without_opaque_call(function: &Function) -> bool {
    let mut is_eligible: Vec<bool> = function.loops.iter().map(|source_loop| source_loop.is_hot).collect();
    for loop_index in function.calls.iter().filter(|call| is_opaque(call)).filter_map(|call| call.loop_index)
    {
        is_eligible[loop_index] = false;
    }
    is_eligible.contains(&true)
}

/// Returns the total weight of the loops that can gain from vectorization, or `None` if there is no such loop.
fn sum_vector_loop_weights(function: &Function) -> Option<f64> {
    // Outside a kernel, a loop that only moves data is most likely setup for the main computation.
    let is_kernel = function.statement_count <= MAX_KERNEL_STATEMENTS;
    let mut total_weight = None;
    for (source_loop, role) in function.loops.iter().zip(loops::assign_roles(function)) {
        let has_arithmetic = source_loop.shape.is_some_and(|shape| shape.arithmetic_count > 0);
        if role != LoopRole::Scalar && (is_kernel || has_arithmetic) {
            *total_weight.get_or_insert(0.0) += source_loop.weight;
        }
    }
    total_weight
}

pub fn check_optimized_for_speed(function: &Function) -> Result<(), RejectionReason> {
    if function.options.optimizes_for_speed {
        return Ok(());
    }
    Err(match function.options.non_speed_option {
        Some(option) => RejectionReason::NonSpeedOption(option.to_owned()),
        None => RejectionReason::NotForSpeed,
    })
}

/// Replaces [`RejectionReason::NoGain`] with the option that kept the copy's loops scalar, if there is one.
pub fn refine_reason(function: &Function, reason: RejectionReason) -> RejectionReason {
    let options = &function.options;
    let roles = loops::assign_roles(function);
    let is_in_vector_loop =
        |call: &SourceCall| call.loop_index.is_some_and(|index| roles[index] != LoopRole::Scalar);
    if reason != RejectionReason::NoGain {
        reason
    } else if options.forbids_vectorization {
        RejectionReason::VectorizerOff("-fno-tree-vectorize".to_owned())
    } else if options.optimization_level < 2 && !options.vectorizes_loops {
        RejectionReason::VectorizerOff("-O1".to_owned())
    } else if function.calls.iter().any(|call| is_errno_sqrt(call) && is_in_vector_loop(call)) {
        RejectionReason::MathErrno
    } else {
        reason
    }
}

/// Whether the scalar cost, which is 1 per element, is at least [`MIN_VECTOR_SPEEDUP`] times the vector cost.
fn is_profitable(region: &VectorStatistics) -> bool {
    let statement_count = region.arithmetic_count
        + region.memory_access_count
        + region.shuffle_count
        + region.lane_operation_count;
    let vector_cost = statement_count
        + INT64_MULTIPLY_COST * region.int64_multiplies
        + MASKED_STORE_COST * region.masked_store_count;
    f64::from(region.element_count) >= MIN_VECTOR_SPEEDUP * f64::from(vector_cost)
}

/// Returns the reason why the vectorized `copy` is unprofitable, if there is one. GCC's own cost model has already
/// left the worst loops scalar.
pub fn find_vectorized_rejection_reason(
    function: &Function,
    copy: &VectorizationResult,
    is_called_in_loop: bool,
) -> Option<RejectionReason> {
    // Vector code outside loops counts only if it replaces a loop, or if a caller's loop repeats it.
    let outside_loops = &copy.outside_loops;
    let is_unrolled =
        outside_loops.arithmetic_count + outside_loops.memory_access_count >= MIN_UNROLLED_OPERATIONS;
    let is_wide_leaf = is_called_in_loop && outside_loops.width > BASELINE_VECTOR_BITS;
    let is_single_iteration =
        copy.loops.is_empty() && outside_loops.arithmetic_count > 0 && is_short_kernel(function);
    let mut regions: Vec<&VectorStatistics> = copy.loops.iter().collect();
    if is_unrolled || is_wide_leaf || is_single_iteration {
        regions.push(outside_loops);
    }

    let (profitable, unprofitable): (Vec<_>, Vec<_>) =
        regions.into_iter().partition(|region| is_profitable(region));
    let count_elements =
        |regions: &[&VectorStatistics]| regions.iter().map(|region| region.element_count).sum::<u32>();
    if count_elements(&unprofitable) > count_elements(&profitable)
        && let Some(largest) = unprofitable.iter().max_by_key(|region| region.element_count)
    {
        if largest.masked_store_count > 0 {
            Some(RejectionReason::MaskedStores)
        } else if largest.int64_multiplies > 0 {
            Some(RejectionReason::Int64Multiplies)
        } else {
            // At -O3 the original has the same loops, with narrower vectors.
            (function.options.optimization_level < 3).then_some(RejectionReason::LaneOperations)
        }
    } else if profitable.is_empty() && !has_hot_profitable_builtin(function, is_called_in_loop) {
        Some(RejectionReason::NoGain)
    } else {
        None
    }
}

/// Returns the gains of `copy` over `reference` that are reliably faster. Fails if there is none, or if `copy` has
/// too many instructions for them.
pub fn check_emitted_gain(
    copy: &Variant,
    reference: &Variant,
    function: &Function,
    is_called_in_loop: bool,
) -> Result<CopyReason, RejectionReason> {
    let count_hot_insns = |new: &NewOperation<'_>| {
        let is_non_loop_code_hot = is_called_in_loop || new.non_loop_count >= MIN_UNROLLED_OPERATIONS;
        new.loop_count + if is_non_loop_code_hot { new.non_loop_count } else { 0 }
    };
    // Wide loads and stores alone are block copies, and wide arithmetic outside a function's loops is often setup.
    let is_wide_arithmetic = |new: &NewOperation<'_>| {
        new.operation.width > 0
            && new.operation.class != OperationClass::Memory
            && (new.loop_count > 0 || !copy.code.has_loop)
    };
    let mut gain = Gain::compare(copy, reference);
    gain.new_operations.retain(|new| {
        count_hot_insns(new) > 0
            && (new.operation.class == OperationClass::HighGain || is_wide_arithmetic(new))
    });
    if gain.new_operations.is_empty() {
        // A copy or fill loop is memory-bound, so wider vectors gain only if the reference's loop is scalar.
        gain.wider_vectors = gain.wider_vectors.filter(|&(_, reference_width)| reference_width == 0);
        gain.avoided_call = None;
    }
    let feature_gains = gain.list_feature_gains();
    if feature_gains.is_empty() {
        return Err(RejectionReason::NoGain);
    }

    let profitable_insn_count: u32 = gain.new_operations.iter().map(count_hot_insns).sum();
    let max_ratio = if function.options.optimization_level >= 3 {
        MAX_INSNS_PER_PROFITABLE_INSN_AT_O3
    } else {
        MAX_INSNS_PER_PROFITABLE_INSN
    };
    let instruction_count = copy.code.profile.instruction_count;
    let limit = BASE_INSN_LIMIT + max_ratio * profitable_insn_count;
    if instruction_count > limit {
        return Err(RejectionReason::TooLarge { instruction_count, limit });
    }
    Ok(CopyReason::Gains(feature_gains))
}

/// Whether a copy replaces a short scalar loop of `original` with straight-line vector code. [`check_emitted_gain`]
/// misses that gain, because an instruction profile does not distinguish 128-bit vectors from scalars.
pub fn has_short_loop_gain(original: &Variant, function: &Function, is_called_in_loop: bool) -> bool {
    // Without a profitable built-in, only a vectorized copy passes `find_vectorized_rejection_reason`.
    let is_copy_vectorized =
        is_short_kernel(function) && !has_hot_profitable_builtin(function, is_called_in_loop);
    let is_original_scalar = original.code.has_loop && original.code.vector_loops.is_empty();
    is_copy_vectorized && is_original_scalar
}
