//! Verifies that a copy computes the floating-point results of its original, and traps only where it does.
//!
//! An operation is *exact* if IEEE 754 defines its result, so that scalar code, vector code and constant folding
//! agree. It is *folding-sensitive* if GCC folds it with MPFR or MPC, which round differently from libm.
//!
//! ```text
//! original                        copy                           result
//! plus_expr/32 at a.c:3           FOLD_LEFT_PLUS/32 at a.c:3     accepted: both are exact
//! fma/64 at a.c:4, negate at 5    FNMS/64 at a.c:5               rejected: the negation moved into the FMA
//! sin/64, constants {0.37}        constants {0.3616...}          rejected: only the copy folded sin
//! ```
//!
//! A copy can raise an exception that its original does not, by speculation or in a spare vector lane. Such a
//! copy tests at its entry that all traps are masked, and otherwise jumps to the original.

use std::collections::BTreeSet;

use super::calls::is_fma_call;
use crate::ir::floats::{FloatOperation, FloatProfile};
use crate::ir::function::{CalleeKind, Construct, Function, SourceLoop};
use crate::ir::{FloatCause, RejectionReason};
use crate::text::is_listed;

/// Precisions whose arithmetic is the same on every CPU. Some CPUs compute half precision in `float`.
const SAFE_PRECISIONS: [u32; 4] = [32, 64, 80, 128];

/// Tree codes, internal functions and built-ins that copy bits or change only the sign. They raise no exception.
const BITWISE_OPERATIONS: &str = "\
    ssa_name real_cst vector_cst complex_cst constructor complex_expr realpart_expr imagpart_expr bit_field_ref \
    bit_insert_expr view_convert_expr paren_expr cond_expr vec_cond_expr vec_perm_expr vec_duplicate_expr \
    negate_expr abs_expr conj_expr \
    NEG COPYSIGN XORSIGN VCOND_MASK VEC_SET VEC_EXTRACT VEC_SHL_INSERT EXTRACT_LAST FOLD_EXTRACT_LAST \
    LOAD_LANES STORE_LANES GATHER_LOAD SCATTER_STORE MASK_LOAD* MASK_STORE* MASK_GATHER_LOAD MASK_SCATTER_STORE \
    DEFERRED_INIT ASSOC_BARRIER fabs* copysign* signbit*";

/// Comparisons that raise no exception for a quiet NaN, in scalar or in vector code.
const EQUALITY_COMPARISONS: &str = "eq_expr ne_expr ordered_expr unordered_expr isnan*";

/// Comparisons that raise no exception for a quiet NaN, and whose x86 vector instructions do.
const QUIET_COMPARISONS: &str =
    "unlt_expr unle_expr ungt_expr unge_expr uneq_expr ltgt_expr isfinite isinf* isnormal finite* fpclassify";

/// The other exact operations. An internal function can also have the prefix `COND_`.
const EXACT_OPERATIONS: &str = "\
    plus_expr minus_expr mult_expr rdiv_expr lt_expr le_expr gt_expr ge_expr nop_expr convert_expr float_expr \
    fix_trunc_expr vec_unpack_* vec_pack_trunc_expr vec_pack_fix_trunc_expr vec_pack_float_expr \
    ADD SUB MUL RDIV FMIN FMAX FMA FMS FNMA FNMS SQRT FLOOR CEIL TRUNC RINT NEARBYINT ROUND ROUNDEVEN \
    LRINT IRINT LLRINT LROUND IROUND LLROUND LFLOOR IFLOOR LLFLOOR LCEIL ICEIL LLCEIL \
    VEC_ADDSUB COMPLEX_ADD_ROT* FOLD_LEFT_PLUS MASK_FOLD_LEFT_PLUS REDUC_FMAX REDUC_FMIN VCOND* VEC_CONVERT \
    fma fmaf fmal fmin* fmax* sqrt* floor* ceil* trunc* rint* round* nearbyint* \
    lrint* llrint* irint* lround* llround* iround* lfloor* llfloor* ifloor* lceil* llceil* iceil*";

/// Built-ins with floating-point operands that GCC does not evaluate with MPFR.
const UNFOLDED_BUILTINS: &str = "ia32_* aarch64_* printf fprintf sprintf snprintf __printf_chk __fprintf_chk \
    __sprintf_chk __snprintf_chk expect_with_probability";

/// The operation name in the [`FloatCause::Folding`] of a complex `mult_expr` or `rdiv_expr`. Records store
/// this value, so it is part of their format.
const COMPLEX_OPERATION_NAME: &str = "a complex product or quotient";

fn is_operation_listed(list: &str, operation: &FloatOperation) -> bool {
    is_listed(list, operation.name.trim_start_matches("__builtin_").trim_start_matches("COND_"))
}

fn is_exact(operation: &FloatOperation) -> bool {
    [BITWISE_OPERATIONS, EQUALITY_COMPARISONS, QUIET_COMPARISONS, EXACT_OPERATIONS]
        .iter()
        .any(|list| is_operation_listed(list, operation))
}

fn is_fma(operation: &FloatOperation) -> bool {
    operation.callee_kind.is_some_and(|kind| is_fma_call(&operation.name, kind))
}

/// Returns the constructs that an operation of the unoptimized function implies.
pub fn classify_float_operation(
    operation: &FloatOperation,
    is_complex: bool,
    is_conditional: bool,
) -> Vec<Construct> {
    let mut constructs = Vec::new();
    if is_conditional
        && !is_operation_listed(BITWISE_OPERATIONS, operation)
        && !is_operation_listed(EQUALITY_COMPARISONS, operation)
    {
        constructs.push(Construct::ConditionalFloatOperation);
    }
    if is_operation_listed(QUIET_COMPARISONS, operation) {
        constructs.push(Construct::QuietComparison);
    }
    if is_complex && is_operation_listed("mult_expr rdiv_expr", operation) {
        constructs.push(Construct::FoldingSensitive(COMPLEX_OPERATION_NAME.to_owned()));
    } else if operation.callee_kind.is_some()
        && !is_exact(operation)
        && !is_operation_listed(UNFOLDED_BUILTINS, operation)
    {
        constructs.push(Construct::FoldingSensitive(operation.name.clone()));
    }
    constructs
}

/// Returns the cause of a possible difference in results, if one is known before cloning.
pub fn find_source_difference(function: &Function) -> Option<FloatCause> {
    let has_floats = function.constructs.iter().any(|construct| matches!(construct, Construct::Float(_)));
    if has_floats && let Some(&option) = function.options.unsafe_math_flags.first() {
        return Some(FloatCause::UnsafeOption(option.to_owned()));
    }
    function.constructs.iter().find_map(|construct| match *construct {
        Construct::Float(bits) if !SAFE_PRECISIONS.contains(&bits) => Some(FloatCause::Precision(bits)),
        // GCC folds the negation into the instruction, which then computes -(1 - 1) as +0.
        Construct::Fma { is_negated: true } => Some(FloatCause::NegatedFma),
        // GCC can reassociate the reductions of an `omp simd` loop.
        Construct::SimdLoop if has_floats => Some(FloatCause::SimdLoop),
        // If-conversion turns `if (c) s += x` into `s += c ? x : 0`, which changes a sum of -0 to +0.
        Construct::ConditionalFloatOperation
            if !function.options.has_trapping_math && function.constructs.contains(&Construct::FloatSum) =>
        {
            Some(FloatCause::UnsafeOption("-fno-trapping-math".to_owned()))
        }
        _ => None,
    })
}

/// Fails if unrolling could make the operands of a folding-sensitive operation constant.
pub fn check_unrolling(function: &Function) -> Result<(), FloatCause> {
    for construct in &function.constructs {
        if let Construct::FoldingSensitive(name) = construct {
            return Err(FloatCause::Folding(name.clone()));
        }
    }
    Ok(())
}

/// Fails unless every tree code and internal function in `profile` is exact. For example, GCC 12's
/// vectorizer contracts complex products even under `-ffp-contract=off`.
pub fn check_operations(profile: &FloatProfile) -> Result<(), FloatCause> {
    for operation in &profile.operations {
        // Fortran's MAX and MIN are these tree codes. GCC also swaps the operands of fmax(), unless one is constant.
        let is_library_extremum = operation.callee_kind == Some(CalleeKind::Builtin)
            && is_operation_listed("fmin* fmax*", operation)
            && !operation.has_constant_operand;
        if is_library_extremum || is_operation_listed("min_expr max_expr", operation) {
            return Err(FloatCause::OperandOrder(operation.name.clone()));
        }
        if operation.callee_kind != Some(CalleeKind::Builtin) && !is_exact(operation) {
            return Err(FloatCause::Operation(operation.name.clone()));
        }
    }
    Ok(())
}

/// Fails on any difference between the two optimized functions that could change a result.
pub fn compare_profiles(
    function: &Function,
    original: &FloatProfile,
    copy: &FloatProfile,
) -> Result<(), FloatCause> {
    check_operations(original)?;
    check_operations(copy)?;
    compare_fma_locations(original, copy)?;
    // Under this option SSE4.1 turns `(double)(int)x` into `trunc(x)`, which gives -0 where the conversions give +0.
    let has_operation =
        |names: &str| original.operations.iter().any(|operation| is_operation_listed(names, operation));
    if !function.options.has_trapping_math
        && has_operation("fix_trunc_expr vec_pack_fix_trunc_expr vec_unpack_fix_*")
        && has_operation("float_expr vec_pack_float_expr vec_unpack_float_*")
    {
        return Err(FloatCause::UnsafeOption("-fno-trapping-math".to_owned()));
    }

    let precisions: BTreeSet<u32> = original.operations.iter().map(|operation| operation.precision).collect();
    for operation in
        copy.operations.iter().filter(|operation| !is_operation_listed(BITWISE_OPERATIONS, operation))
    {
        if !precisions.contains(&operation.precision) {
            return Err(FloatCause::Precision(operation.precision));
        }
    }

    let list_inexact_calls = |profile: &'_ FloatProfile| -> BTreeSet<String> {
        let inexact = profile
            .operations
            .iter()
            .filter(|operation| !is_exact(operation) && !is_operation_listed(UNFOLDED_BUILTINS, operation));
        inexact.map(|operation| operation.name.clone()).collect()
    };
    if let Some(name) = list_inexact_calls(original).symmetric_difference(&list_inexact_calls(copy)).next() {
        return Err(FloatCause::Folding(name.clone()));
    }

    // Folding produces a new constant. If-conversion also adds the constants 0 and 1, which involve no rounding.
    let is_significant = |&bits: &u64| bits != 0.0f64.to_bits() && bits != 1.0f64.to_bits();
    if original.constants.symmetric_difference(&copy.constants).any(is_significant) {
        check_unrolling(function)?;
    }
    Ok(())
}

/// A contraction, or a negation that GCC folds into an FMA, moves the FMA to the location of the other operation.
fn compare_fma_locations(original: &FloatProfile, copy: &FloatProfile) -> Result<(), FloatCause> {
    let list_locations =
        |profile: &FloatProfile, is_selected: fn(&FloatOperation) -> bool| -> BTreeSet<u64> {
            profile
                .operations
                .iter()
                .filter(|operation| is_selected(operation))
                .map(|operation| operation.location)
                .collect()
        };
    let fma_locations = list_locations(copy, is_fma);
    // A negated argument has the location of its call, and under LTO a whole macro expansion has one location.
    let other_locations = list_locations(original, |operation| {
        operation.may_consume_fma && is_operation_listed("negate_expr mult_expr", operation)
    });
    if fma_locations == list_locations(original, is_fma) && fma_locations.is_disjoint(&other_locations) {
        Ok(())
    } else {
        Err(FloatCause::NegatedFma)
    }
}

/// Whether the copy must test at its entry that all floating-point traps are masked. It fails if that test is
/// required but not sufficient, because a callee could unmask them later.
pub fn requires_masked_traps(
    function: &Function,
    original: &FloatProfile,
    copy: &FloatProfile,
    is_unswitched: bool,
) -> Result<bool, RejectionReason> {
    if !function.options.has_trapping_math {
        return Ok(false);
    }
    let is_speculated = |source_loop: &SourceLoop| {
        let locations = &source_loop.speculation_locations;
        // Unswitching evaluates an invariant condition before the loop.
        let is_hoisted = is_unswitched
            && !locations.is_empty()
            && source_loop.shape.is_some_and(|shape| shape.invariant_branch_count > 0);
        is_hoisted || locations.iter().any(|location| copy.vector_locations.contains(location))
    };
    let is_speculative = function.loops.iter().any(is_speculated);
    // An original with spare lanes already raises spurious exceptions, so no program can rely on their absence.
    let adds_spare_lanes = copy.has_spare_lanes && !original.has_spare_lanes;
    if (is_speculative || adds_spare_lanes) && function.call_closure.has_unknown_code {
        return Err(RejectionReason::SpuriousFloatTrap);
    }
    // RTL if-conversion can use a signaling instruction for a scalar quiet comparison too.
    let has_quiet_comparison = function.constructs.contains(&Construct::QuietComparison);
    Ok(is_speculative || has_quiet_comparison || copy.has_spare_lanes || original.has_spare_lanes)
}
