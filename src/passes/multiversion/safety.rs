//! Checks that a copy behaves exactly like its original.
//!
//! [`find_rejection_reason`] checks the function before it is cloned, and [`check_emitted`] compares the two emitted
//! functions. Attributes and built-ins are checked against allowlists, so an unknown one rejects the copy.
//!
//! ```text
//! __attribute__((noinline))                 accepted
//! __attribute__((section(".init")))         rejected before cloning: Attribute("section")
//! only the copy calls memset                rejected after emission: NewSymbol("memset")
//! ```

use super::{FeatureBits, Mode, floats};
use crate::analysis::gain::list_exclusive_calls;
use crate::analysis::thresholds::{MAX_FRAME_GROWTH, MAX_REENTRANT_FRAME_FACTOR, MAX_REENTRANT_FRAME_GROWTH};
use crate::arch::guard::Guards;
use crate::ir::function::{
    CallClosure, Construct, EmittedFunction, Function, ReplacementConstraints, VariantList,
};
use crate::ir::names::is_vector_variant;
use crate::ir::{FloatCause, RejectionReason};
use crate::text::is_listed;

/// Attributes that do not constrain a function's entry sequence, registers, section or target.
const SAFE_ATTRIBUTES: &str = "access aligned alloc_align alloc_size always_inline artificial assume_aligned abi_tag cold const constructor \
     deprecated destructor externally_visible fd_arg* flatten format format_arg gnu_inline hot leaf malloc \
     maybe_unused no_icf no_instrument_function no_profile_instrument_function no_sanitize* no_stack_protector \
     noclone nodiscard noinline noipa nonnull* nonstring noplt noreturn nothrow null_terminated_string_arg \
     optimize pure returns_nonnull sentinel stack_protect unused used visibility warn_unused_result weak \
    zero_call_used_regs";
const INTERNAL_ATTRIBUTES: [&str; 4] = ["fn spec", "arg spec", "non overlapping", "omp declare target"];

/// Built-ins that have no library function, and whose semantics are the same on every target.
const SAFE_BUILTINS: &str = "alloca* assume_aligned bswap* cexpi* clear_padding clrsb* clz* constant_p ctz* \
    dynamic_object_size eh_copy_values eh_filter eh_pointer expect* ffs* iceil* ifloor* irint* iround* isfinite \
    isinf* isnan* isnormal lceil* lfloor* llceil* llfloor* memcmp_eq object_size parity* popcount* powi* prefetch \
    signbit* stack_restore stack_save strcmp_eq strncmp_eq trap unreachable* unwind_resume va_copy va_end \
    va_start cxa_end_cleanup";

/// Attributes that GCC leaves on the default variant of a `target_clones` list.
const LIST_ATTRIBUTES: &str = "target target_clones target_version";

/// Returns the reason why `function` cannot be copied safely, if one is known before cloning.
pub fn find_rejection_reason(
    function: &Function,
    mode: &Mode,
    guards: &dyn Guards,
    may_round_differently: bool,
) -> Option<RejectionReason> {
    // Only `trial` and `plan` add copies to a function that has a `target_clones` list.
    if let Some(list) = &function.variant_list
        && !matches!(mode, Mode::Auto)
    {
        if !list.is_only_dispatched {
            return Some(RejectionReason::CalledDirectly);
        }
    } else if function.has_versions {
        return Some(RejectionReason::HasVersions);
    }
    if let Some(reason) =
        list_constructs(function).find_map(|construct| find_construct_rejection_reason(construct, guards))
    {
        Some(reason)
    } else if function.options.traps_on_overflow {
        Some(RejectionReason::TrappingOverflow)
    } else if !function.can_be_copied {
        Some(RejectionReason::NotCopyable)
    } else if may_round_differently {
        None
    } else {
        floats::find_source_difference(function).map(RejectionReason::FloatResultsDiffer)
    }
}

/// Lists the constructs of `function`, except the attributes that belong to its `target_clones` list.
fn list_constructs(function: &Function) -> impl Iterator<Item = &Construct> {
    function.constructs.iter().filter(|construct| match construct {
        Construct::Attribute(name) if function.variant_list.is_some() => !is_listed(LIST_ATTRIBUTES, name),
        _ => true,
    })
}

/// Whether a trial build can instrument `function`. A timing probe needs an ordinary entry sequence. A jump between
/// variants needs them to have the same calling convention and the same comdat group.
pub fn can_be_probed(function: &Function) -> bool {
    let has_unsafe_attribute = list_constructs(function)
        .any(|construct| matches!(construct, Construct::Attribute(name) if !is_safe_attribute(name)));
    let can_redirect_variant = |(_, constraints): &(_, ReplacementConstraints)| {
        !constraints.passes_wide_vectors
            && !constraints.placement.is_aliased
            && constraints.placement.comdat_group == function.placement.comdat_group
    };
    let can_redirect_list =
        |list: &VariantList| list.is_only_dispatched && list.variants.iter().all(can_redirect_variant);
    !has_unsafe_attribute && function.variant_list.as_ref().is_none_or(can_redirect_list)
}

/// Whether the function's `target_clones` list already lets its floating-point results depend on the CPU.
pub fn has_cpu_dependent_rounding(
    function: &Function,
    guards: &dyn Guards,
    get_feature_bits: FeatureBits<'_>,
) -> bool {
    let fma_features = guards.get_fma_feature().map(get_feature_bits).unwrap_or_default();
    let added_fma_features = fma_features.difference(function.options.features);
    let adds_fma = |list: &VariantList| {
        list.variants.iter().any(|(variant, _)| variant.features.intersects(added_fma_features))
    };
    function
        .variant_list
        .as_ref()
        .is_some_and(|list| function.options.reassociates || (function.options.contracts && adds_fma(list)))
}

fn is_safe_attribute(name: &str) -> bool {
    is_listed(SAFE_ATTRIBUTES, name) || INTERNAL_ATTRIBUTES.contains(&name)
}

fn find_construct_rejection_reason(construct: &Construct, guards: &dyn Guards) -> Option<RejectionReason> {
    match construct {
        Construct::Attribute(name) => {
            (!is_safe_attribute(name)).then(|| RejectionReason::Attribute(name.clone()))
        }
        // A name without the `__builtin_` prefix is a library function, which a copy can always call.
        Construct::Builtin(name) => {
            let stem = name.strip_prefix("__builtin_")?;
            (!is_listed(SAFE_BUILTINS, stem) && !guards.is_safe_builtin(stem))
                .then(|| RejectionReason::Builtin(name.clone()))
        }
        Construct::InlineAssembly => Some(RejectionReason::InlineAssembly),
        Construct::WideVector => Some(RejectionReason::WideVectors),
        Construct::DiagnosedCall => Some(RejectionReason::DiagnosedCall),
        Construct::Float(_)
        | Construct::FloatSum
        | Construct::Fma { .. }
        | Construct::SimdLoop
        | Construct::ConditionalFloatOperation
        | Construct::QuietComparison
        | Construct::FoldingSensitive(_) => None,
    }
}

pub fn calls_fma(function: &Function) -> bool {
    function.constructs.iter().any(|construct| matches!(construct, Construct::Fma { .. }))
}

/// Verifies the emitted copy against its original: floating-point operations, calls and stack frame.
pub fn check_emitted(
    function: &Function,
    original: &EmittedFunction,
    copy: &EmittedFunction,
    may_round_differently: bool,
) -> Result<(), RejectionReason> {
    if let Some(reason) = original.strip_blocker.as_ref().or(copy.strip_blocker.as_ref()) {
        return Err(reason.clone());
    }
    if !may_round_differently {
        let has_fma = |emitted: &EmittedFunction| emitted.variant.code.profile.has_fma;
        let may_contract = function.options.contracts && function.constructs.contains(&Construct::FloatSum);
        let may_be_contracted = if calls_fma(function) {
            has_fma(original) && may_contract
        } else {
            has_fma(original) || has_fma(copy)
        };
        if may_be_contracted {
            return Err(RejectionReason::FloatResultsDiffer(FloatCause::Fused));
        }
        let mut all_calls = original.variant.calls.iter().chain(&copy.variant.calls);
        if all_calls.any(|call| is_vector_variant(&call.symbol)) {
            return Err(RejectionReason::FloatResultsDiffer(FloatCause::VectorCall));
        }
        floats::compare_profiles(function, &original.floats, &copy.floats)
            .map_err(RejectionReason::FloatResultsDiffer)?;
    }
    // A new callee could be undefined at link time. A SIMD clone is defined wherever its scalar function is.
    if let Some(call) =
        list_exclusive_calls(&copy.variant, &original.variant).find(|call| !is_vector_variant(&call.symbol))
    {
        return Err(RejectionReason::NewSymbol(call.symbol.clone()));
    }
    check_stack_usage(function.call_closure, original, copy)
}

/// Fails if the copy could overflow a stack that is large enough for the original.
fn check_stack_usage(
    call_closure: CallClosure,
    original: &EmittedFunction,
    copy: &EmittedFunction,
) -> Result<(), RejectionReason> {
    let original_size = original.frame_size;
    let limit = if call_closure.is_recursive {
        original_size
    } else if call_closure.has_unknown_code {
        original_size * MAX_REENTRANT_FRAME_FACTOR + MAX_REENTRANT_FRAME_GROWTH
    } else {
        original_size + MAX_FRAME_GROWTH
    };
    if copy.frame_size > limit {
        return Err(RejectionReason::FrameSize { size: copy.frame_size, limit, original_size });
    }
    let mut new_callees = copy.non_tail_callees.difference(&original.non_tail_callees);
    match new_callees.find(|callee| !is_vector_variant(callee)) {
        Some(callee) if call_closure.may_reenter() => Err(RejectionReason::LostTailCall(callee.clone())),
        _ => Ok(()),
    }
}
