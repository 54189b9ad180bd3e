//! Rules about calls that keep code from being compiled for a variant's target.
//!
//! GCC never inlines a function that has `target_clones`, and a callee without the attribute is compiled only
//! for the command line's target.
//!
//! ```text
//! CLONED int half(int x);     CLONED void f() { for (...) half(...); }    lost-inlining
//! void row() { for (...) }    CLONED void image() { row(); }              uncloned-loop, if row is not inlined
//! ```

use super::{Evidence, LintContext, ListEffect, Occurrence, Remedy, Rule, RuleDefinition, Severity};
use crate::analysis::gain::Gain;
use crate::analysis::thresholds::MAX_INLINABLE_HELPER_INSNS;
use crate::ir::{Call, CalleeLocation, Selector, Variant, VariantId};

pub const LOST_INLINING: RuleDefinition = RuleDefinition {
    id: "lost-inlining",
    severity: Severity::Warning,
    is_size_only: false,
    suppressed_by: &[Rule::Unreachable, Rule::Unoptimized],
    check: check_lost_inlining,
};

fn check_lost_inlining(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    if id == context.default {
        check_small_helper(context)
    } else {
        check_small_helper_call(context, id).or_else(|| check_inlined_only_in_default(context, id))
    }
}

/// Whether GCC would inline the function whose default variant is `helper`, if it had no `target_clones`.
fn is_small_helper(context: &LintContext<'_, '_>, helper: VariantId) -> bool {
    let Variant { code, calls, .. } = context.get_variant(helper);
    // The helper's attribute may be what clones the loop in its callee, as for an outlined OpenMP region.
    let has_callee_with_loop = |call: &Call| {
        call.callee == CalleeLocation::LocalWithLoop
            || context
                .find_cloned_callee(&call.symbol)
                .is_some_and(|callee| context.get_variant(callee).code.has_loop)
    };
    !code.has_loop
        && !calls.iter().any(has_callee_with_loop)
        && code.profile.instruction_count <= MAX_INLINABLE_HELPER_INSNS
}

/// Reports the helper itself.
fn check_small_helper(context: &LintContext<'_, '_>) -> Option<Occurrence> {
    let caller = context.find_loop_caller()?;
    is_small_helper(context, context.default).then(|| Occurrence {
        evidence: Evidence::SmallHelper { caller: context.format_name(&caller.name) },
        remedy: Remedy::RemoveHelperAttribute { helper: context.format_name(&context.group.name) },
        effect: ListEffect::RemoveAttribute,
    })
}

/// Reports a variant that calls such a helper in a loop.
fn check_small_helper_call(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    if !context.is_clone(id) {
        return None;
    }
    let is_helper_call = |call: &Call| {
        context
            .find_cloned_callee(&call.symbol)
            .is_some_and(|callee| callee != context.default && is_small_helper(context, callee))
    };
    let call = context.get_variant(id).calls.iter().find(|call| call.in_loop && is_helper_call(call))?;
    let helper = context.format_name(&call.symbol);
    Some(Occurrence {
        evidence: Evidence::SmallHelperCall { helper: helper.clone() },
        remedy: Remedy::RemoveHelperAttribute { helper },
        effect: ListEffect::Keep,
    })
}

fn check_inlined_only_in_default(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    let call = context.analysis.find_lost_inlining(id)?;
    if context.find_cloned_callee(&call.symbol).is_some() {
        return None;
    }
    // GCC inlines nothing into a variant for another CPU model. For a feature target, its size heuristics decided.
    let (remedy, effect) = match context.get_variant(id).selector {
        Selector::Features => (Remedy::Flatten, ListEffect::None),
        Selector::Model | Selector::Other => {
            (Remedy::FlattenOrReplaceModel { level_pattern: context.get_level_pattern() }, ListEffect::Drop)
        }
    };
    let evidence = Evidence::InlinedOnlyInDefault { callee: context.format_name(&call.symbol) };
    Some(Occurrence { evidence, remedy, effect })
}

pub const UNCLONED_LOOP: RuleDefinition = RuleDefinition {
    id: "uncloned-loop",
    severity: Severity::Warning,
    is_size_only: false,
    suppressed_by: &[Rule::Unreachable, Rule::Unoptimized, Rule::LostInlining],
    check: check_uncloned_loop,
};

fn check_uncloned_loop(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    let calls = &context.get_variant(id).calls;
    let uncloned_calls = calls
        .iter()
        .zip(context.analysis.get_call_targets(id))
        .filter(|(call, callee)| callee.is_none() && call.callee == CalleeLocation::LocalWithLoop);
    // Prefer a call in a loop.
    let (call, _) = uncloned_calls.min_by_key(|(call, _)| !call.in_loop)?;
    // If the variant also calls a cloned loop, such as an OpenMP region, the uncloned one is probably setup code.
    let is_setup_code = calls.iter().any(|call| context.calls_cloned_loop(call));
    if !context.is_clone(id) || is_setup_code || context.has_any_gain(Gain::is_significant) {
        return None;
    }
    let callee = context.format_name(&call.symbol);
    Some(Occurrence {
        evidence: Evidence::UnclonedLoop { callee: callee.clone() },
        remedy: Remedy::CloneCallee { callee },
        effect: ListEffect::Keep,
    })
}
