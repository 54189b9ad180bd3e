//! Rules about how a function is built: compiler options, instrumentation and preprocessing.
//!
//! ```text
//! #ifdef __AVX2__ in a function with an avx2 variant    dead-ifdef
//! -O0                                                   unoptimised
//! -fsanitize=thread                                     known-crash
//! a * b + c is contracted only in the fma variant       fma-results
//! ```

use super::{
    BuildLimit, CrashCause, Evidence, LintContext, ListEffect, Occurrence, Remedy, Rule, RuleDefinition,
    Severity,
};
use crate::analysis::gain::Gain;
use crate::arch::remedies::is_gcc_at_least;
use crate::ir::{GroupKind, Instrumentation, OperationClass, OptimizationLimit, VariantId};

pub const DEAD_IFDEF: RuleDefinition = RuleDefinition {
    id: "dead-ifdef",
    severity: Severity::Warning,
    is_size_only: false,
    suppressed_by: &[Rule::Unreachable],
    check: check_dead_ifdef,
};

/// The source is preprocessed once, for the command line's target, so a variant's target defines no macro.
fn check_dead_ifdef(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    if !context.is_clone(id) {
        return None;
    }
    let added_features =
        context.get_variant(id).features.difference(context.get_variant(context.default).features);
    let feature_tests = &context.group.context.feature_tests;
    let test = feature_tests.iter().find(|test| test.features.intersects(added_features))?;
    Some(Occurrence {
        evidence: Evidence::DeadConditional {
            macro_name: test.name.clone(),
            location: test.location.clone(),
        },
        remedy: Remedy::WriteVersion {
            attribute: context.remedies.get_version_attribute(),
            is_in_other_file: test.location.file != context.group.location.file,
        },
        effect: ListEffect::Keep,
    })
}

pub const UNOPTIMIZED: RuleDefinition = RuleDefinition {
    id: "unoptimised",
    severity: Severity::Note,
    is_size_only: false,
    suppressed_by: &[Rule::Unreachable],
    check: check_unoptimized,
};

fn check_unoptimized(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    if !context.is_clone(id) {
        return None;
    }
    let limit = match find_debug_limit(context) {
        Some(_) if context.has_feature_gain(id) => return None,
        Some(limit) => limit,
        None if is_masked_by_baseline(context, id) => BuildLimit::RaisedBaseline,
        None => find_vectorization_limit(context)?,
    };
    Some(Occurrence {
        evidence: Evidence::LimitedBuild(limit),
        remedy: Remedy::ChangeBuild(limit),
        effect: ListEffect::Keep,
    })
}

/// Returns the setting that makes this a debug or instrumented build, or `None` for a release build.
fn find_debug_limit(context: &LintContext<'_, '_>) -> Option<BuildLimit> {
    let compile_context = &context.group.context;
    if compile_context.optimization == OptimizationLimit::Off {
        return Some(BuildLimit::NoOptimization);
    }
    Some(match compile_context.instrumentation.first()? {
        Instrumentation::ThreadSanitizer | Instrumentation::OtherSanitizer => BuildLimit::Sanitizer,
        Instrumentation::ValueProfile | Instrumentation::BranchCounts => BuildLimit::Profiling,
    })
}

/// Returns the setting that keeps the function's loops scalar, unless a variant has a gain despite it.
fn find_vectorization_limit(context: &LintContext<'_, '_>) -> Option<BuildLimit> {
    if !context.get_variant(context.default).code.has_loop {
        return None;
    }
    let has_wider_vectors = || context.has_any_gain(|gain| gain.wider_vectors.is_some());
    let has_gain = || context.has_any_gain(Gain::exceeds_scalar_fma);
    let (limit, is_harmless) = match context.group.context.optimization {
        OptimizationLimit::None | OptimizationLimit::Off => return None,
        OptimizationLimit::OrderedSums => (BuildLimit::OrderedSums, has_wider_vectors()),
        OptimizationLimit::MathErrno => (BuildLimit::MathErrno, has_wider_vectors()),
        OptimizationLimit::OrderedSumsAndErrno => (BuildLimit::OrderedSumsAndErrno, has_wider_vectors()),
        OptimizationLimit::ForSize => (BuildLimit::ForSize, has_gain()),
        OptimizationLimit::NoVectorizer => (BuildLimit::NoVectorizer, has_gain()),
        OptimizationLimit::VeryCheapCostModel => (BuildLimit::VeryCheapCostModel, has_gain()),
    };
    (!is_harmless).then_some(limit)
}

/// Whether the variant gains nothing only because the default variant already uses ISA extensions.
fn is_masked_by_baseline(context: &LintContext<'_, '_>, id: VariantId) -> bool {
    let default_code = &context.get_variant(context.analysis.follow_jumps(context.default)).code;
    let mut operations = default_code.profile.regions.iter().flat_map(|region| &region.operations);
    let uses_extensions = operations
        .any(|(operation, _)| operation.class >= OperationClass::Extended || operation.width > 0)
        || context.analysis.list_callees(context.default).next().is_some();
    context.group.context.has_raised_baseline && uses_extensions && !context.has_feature_gain(id)
}

pub const KNOWN_CRASH: RuleDefinition = RuleDefinition {
    id: "known-crash",
    severity: Severity::Warning,
    is_size_only: false,
    suppressed_by: &[],
    check: check_known_crash,
};

/// Older GCC versions declare every dispatcher `nothrow`.
const MIN_GCC_VERSION_FOR_EXCEPTIONS: u32 = 13;

fn check_known_crash(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    if id != context.default {
        return None;
    }
    let (group, gcc_version) = (context.group, context.get_gcc_version());
    let is_resolver_instrumented =
        |kind| context.is_dispatched() && group.context.instrumentation.contains(&kind);
    let has_dispatcher = group.kind == GroupKind::Cloned || !group.dispatch_order.is_empty();
    let cause = if is_resolver_instrumented(Instrumentation::ThreadSanitizer) {
        CrashCause::ThreadSanitizer
    } else if is_resolver_instrumented(Instrumentation::ValueProfile) {
        CrashCause::ValueProfiling
    } else if has_dispatcher
        && group.context.may_throw
        && !is_gcc_at_least(gcc_version, MIN_GCC_VERSION_FOR_EXCEPTIONS)
    {
        CrashCause::NothrowDispatcher { gcc_version, fixed_gcc_version: MIN_GCC_VERSION_FOR_EXCEPTIONS }
    } else {
        return None;
    };
    Some(Occurrence {
        evidence: Evidence::Crash(cause),
        remedy: Remedy::AvoidCrash(cause),
        effect: ListEffect::None,
    })
}

pub const FMA_RESULTS: RuleDefinition = RuleDefinition {
    id: "fma-results",
    severity: Severity::Note,
    is_size_only: false,
    suppressed_by: &[Rule::Unreachable],
    check: check_fma_results,
};

fn check_fma_results(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    let has_contraction = |id| context.get_variant(id).code.contracts;
    (context.is_clone(id) && has_contraction(id) && !has_contraction(context.default)).then_some(Occurrence {
        evidence: Evidence::FmaContraction,
        remedy: Remedy::DisableContraction,
        effect: ListEffect::None,
    })
}
