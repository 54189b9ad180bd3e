//! Rules about which variant the resolver selects on which CPU.
//!
//! The resolver selects the first variant, in GCC's priority order, whose test the CPU passes. A variant
//! *shadows* a later one if some CPU passes both tests and the later one has better code.
//!
//! ```text
//! "default", "fma", "avx2"       shadowing, if only the fma variant uses FMA: avx2 has the higher priority
//! "default", "avx2"              weak-target, if the variant calls fma(): arch=x86-64-v3 has the instruction
//! "default", "arch=x86-64-v4"    missing-target, if a loop is vectorized: AVX2 CPUs run the default variant
//! "default", "arch=haswell"      model-only: later CPU models run the default variant
//! ```

use super::{Evidence, LintContext, ListEffect, Occurrence, Remedy, Rule, RuleDefinition, Severity};
use crate::arch::remedies::{StrongerTarget, is_gcc_at_least};
use crate::ir::{GroupKind, OperationClass, Selector, VariantId, VectorWidth};

pub const SHADOWING: RuleDefinition = RuleDefinition {
    id: "shadowing",
    severity: Severity::Warning,
    is_size_only: false,
    suppressed_by: &[
        Rule::Unreachable,
        Rule::Unoptimized,
        Rule::DeadIfdef,
        Rule::UnclonedLoop,
        Rule::LostInlining,
    ],
    check: check_shadowing,
};

fn check_shadowing(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    let order = &context.dispatch.test_order;
    let later_variants = &order[order.iter().position(|&other| other == id)? + 1..];
    let shadowed = *later_variants.iter().find(|&&later| is_shadowing(context, id, later))?;
    let (target, shadowed_target) = (&context.get_variant(id).target, &context.get_variant(shadowed).target);
    let combined_target = context
        .remedies
        .combine_targets([target, shadowed_target], context.get_gcc_version())
        .filter(|combined_target| combined_target != target);
    Some(Occurrence {
        evidence: Evidence::Shadowing { shadowed },
        remedy: Remedy::DropShadowingTarget { target: target.clone(), combined_target },
        effect: ListEffect::Drop,
    })
}

/// Whether some CPU selects `preferred` although it also supports `other`, which has better code.
fn is_shadowing(context: &LintContext<'_, '_>, preferred: VariantId, other: VariantId) -> bool {
    let (analysis, dispatch) = (context.analysis, &context.dispatch);
    let (preferred_variant, other_variant) = (context.get_variant(preferred), context.get_variant(other));
    if !context.is_clone(other) || context.remedies.is_obsolete(&other_variant.target) {
        return false;
    }
    let has_all_features = other_variant.features.is_subset_of(preferred_variant.features);
    // A CPU model has a fixed feature set, so it passes both tests only if that set includes the other's.
    let cpu_exists = (preferred_variant.selector == Selector::Features || has_all_features)
        && dispatch.can_share_cpu(preferred, other);
    if !cpu_exists || dispatch.select_variant(preferred, other) != Some(preferred) {
        return false;
    }
    let other_leader = analysis.resolve_marginal(other);
    if other_leader == analysis.resolve_marginal(preferred) || other_leader == context.default {
        return false;
    }
    // Wide vectors can eliminate a loop entirely, which must not be mistaken for a scalar loop.
    if find_max_compute_width(context, preferred) > find_max_compute_width(context, other) {
        return false;
    }
    let other_gain = analysis.estimate_direct_gain(other, preferred);
    let preferred_gain = analysis.estimate_direct_gain(preferred, other);
    if has_all_features && other_variant.features != preferred_variant.features {
        // GCC could have used every instruction of `other` in `preferred`, so only the vector width counts.
        return other_gain.wider_vectors.is_some() && !preferred_gain.is_significant();
    }
    (other_gain.is_significant() && !preferred_gain.is_significant())
        || (other_gain.is_from_features() && !preferred_gain.is_from_features())
}

/// Returns the width of the variant's widest operation other than a load or a store.
fn find_max_compute_width(context: &LintContext<'_, '_>, id: VariantId) -> VectorWidth {
    let regions = &context.get_variant(context.analysis.follow_jumps(id)).code.profile.regions;
    let operations = regions.iter().flat_map(|region| &region.operations);
    let compute_operations = operations.filter(|(operation, _)| operation.class != OperationClass::Memory);
    compute_operations.map(|(operation, _)| operation.width).max().unwrap_or(0)
}

pub const WEAK_TARGET: RuleDefinition = RuleDefinition {
    id: "weak-target",
    severity: Severity::Warning,
    is_size_only: false,
    suppressed_by: &[Rule::Unreachable, Rule::Unoptimized, Rule::LostInlining, Rule::Shadowing],
    check: check_weak_target,
};

fn check_weak_target(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    let (variant, siblings) = (context.get_variant(id), &context.group.variants);
    let StrongerTarget { deficiency, target: stronger_target, min_gcc_version } =
        context.remedies.find_stronger_target(variant, siblings)?;
    if !context.is_clone(id) || siblings.iter().any(|sibling| sibling.target == stronger_target) {
        return None;
    }
    let (required_gcc_version, effect) = if is_gcc_at_least(context.get_gcc_version(), min_gcc_version) {
        (None, ListEffect::Replace(stronger_target))
    } else {
        (Some(min_gcc_version), ListEffect::Keep)
    };
    Some(Occurrence {
        evidence: Evidence::WeakTarget(deficiency),
        remedy: Remedy::ReplaceTarget {
            target: variant.target.clone(),
            stronger_target,
            required_gcc_version,
        },
        effect,
    })
}

pub const MISSING_TARGET: RuleDefinition = RuleDefinition {
    id: "missing-target",
    severity: Severity::Note,
    is_size_only: false,
    suppressed_by: &[Rule::Unreachable, Rule::Unoptimized, Rule::DeadIfdef, Rule::WeakTarget],
    check: check_missing_target,
};

fn check_missing_target(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    let group = context.group;
    if !context.is_clone(id) || !context.is_dispatched() || group.context.has_raised_baseline {
        return None;
    }
    // A plan can omit the variant for a target that the attribute lists. `dispatch_order` still has that target.
    let variant_targets = group.variants.iter().map(|variant| &variant.target);
    let listed_targets: Vec<&str> =
        variant_targets.chain(&group.dispatch_order).map(String::as_str).collect();
    let target = context.remedies.find_missing_vector_target(&listed_targets, context.get_gcc_version())?;
    let has_wider_vectors =
        context.analysis.estimate_direct_gain(id, context.default).wider_vectors.is_some();
    has_wider_vectors.then_some(Occurrence {
        evidence: Evidence::MissingTarget { target },
        remedy: Remedy::AddTarget { target },
        effect: ListEffect::Add(target),
    })
}

pub const UNREACHABLE: RuleDefinition = RuleDefinition {
    id: "unreachable",
    severity: Severity::Warning,
    is_size_only: true,
    suppressed_by: &[],
    check: check_unreachable,
};

fn check_unreachable(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    if id == context.default || context.is_reachable(id) {
        return None;
    }
    let (evidence, remedy, effect) = match context.dispatch.select_variant(id, id) {
        Some(preferred) => {
            let evidence = Evidence::NeverSelected { preferred };
            let target = context.get_variant(preferred).target.clone();
            if is_shadowing(context, preferred, id) {
                (evidence, Remedy::DropShadowingTarget { target, combined_target: None }, ListEffect::None)
            } else {
                (evidence, Remedy::DropUnreachableTarget { preferred_target: target }, ListEffect::Drop)
            }
        }
        None if context.group.kind == GroupKind::HandWritten => {
            (Evidence::NotDispatched, Remedy::DeclareVersions, ListEffect::None)
        }
        None => (Evidence::NeverCalled, Remedy::MatchCallerList, ListEffect::Drop),
    };
    Some(Occurrence { evidence, remedy, effect })
}

pub const MODEL_ONLY: RuleDefinition = RuleDefinition {
    id: "model-only",
    severity: Severity::Note,
    is_size_only: true,
    suppressed_by: &[Rule::Unreachable],
    check: check_model_only,
};

fn check_model_only(context: &LintContext<'_, '_>, id: VariantId) -> Option<Occurrence> {
    (context.get_variant(id).selector == Selector::Model).then(|| Occurrence {
        evidence: Evidence::ModelOnly,
        remedy: Remedy::ReplaceModel { level_pattern: context.get_level_pattern() },
        effect: ListEffect::None,
    })
}
