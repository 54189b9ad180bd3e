//! Rules about variants that duplicate other variants.
//!
//! ```text
//! target_clones("default", "sse3", "avx2") int get_zero(void) { return 0; }
//!
//! redundant      sse3 and avx2 are identical to the default variant
//! single-body    no variant differs, so the resolver is unnecessary too
//! ```

use super::{Evidence, LintContext, ListEffect, Occurrence, Remedy, Rule, RuleDefinition, Severity};
use crate::analysis::Verdict;
use crate::ir::{Call, CalleeLocation, GroupKind, VariantId};
use crate::text::is_listed;

pub const REDUNDANT: RuleDefinition = RuleDefinition {
    id: "redundant",
    severity: Severity::Warning,
    is_size_only: true,
    // `clonescan check` must count wasted bytes whatever their cause. A root cause only replaces the remedy.
    suppressed_by: &[],
    check: check_redundant,
};

fn check_redundant(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    let verdict = context.analysis.get_verdict(id);
    let evidence = Evidence::Duplicate {
        duplicate: verdict.get_duplicate_of()?,
        is_identical: matches!(verdict, Verdict::Identical(_)),
    };
    let remedy = match context.group.kind {
        GroupKind::HandWritten => Remedy::CheckVersionSource,
        _ => Remedy::UseAdvisedList,
    };
    Some(Occurrence { evidence, remedy, effect: ListEffect::None })
}

pub const SINGLE_BODY: RuleDefinition = RuleDefinition {
    id: "single-body",
    severity: Severity::Warning,
    is_size_only: false,
    suppressed_by: &[
        Rule::Unoptimized,
        Rule::DeadIfdef,
        Rule::UnclonedLoop,
        Rule::LostInlining,
        Rule::WeakTarget,
    ],
    check: check_single_body,
};

/// Functions of the C, C++ and OpenMP runtimes, to which a user cannot add `target_clones`.
const RUNTIME_FUNCTIONS: &str = "__* GOMP_* omp_* _Unwind_* _ZSt* _ZNSt* _ZNKSt* _Zd* _Zn* \
    abort calloc free malloc realloc memcmp memcpy memmove memset strlen";

fn check_single_body(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    if id != context.default || !context.is_dispatched() || context.group.kind != GroupKind::Cloned {
        return None;
    }
    let mut variants = context.analysis.list_variants(context.group_id);
    if variants.any(|variant| context.analysis.resolve_redundant(variant) != context.default) {
        return None;
    }
    // A callee in another translation unit may have a loop that this analysis cannot see.
    let has_unknown_callee = |call: &Call| {
        call.callee == CalleeLocation::External
            && !is_listed(RUNTIME_FUNCTIONS, &call.symbol)
            && context.find_cloned_callee(&call.symbol).is_none()
    };
    let (remedy, effect) = if context.get_variant(id).calls.iter().any(has_unknown_callee) {
        (Remedy::MoveAttribute, ListEffect::MoveAttribute)
    } else {
        (Remedy::RemoveAttribute, ListEffect::RemoveAttribute)
    };
    Some(Occurrence { evidence: Evidence::SingleBody, remedy, effect })
}
