//! The text of remedies. Each is an imperative clause without a final period.
//!
//! ```text
//! Remedy::AddTarget { target: "arch=x86-64-v3" }    add 'arch=x86-64-v3' to the target_clones list
//! Remedy::ChangeBuild(BuildLimit::ForSize)          build it with -O3
//! ```

use std::collections::BTreeMap;

use super::finding::{MAX_CLAUSE_COUNT, MAX_LISTED_TARGETS};
use crate::lint::{BuildLimit, CrashCause, Finding, Remedy, RetentionReason, Rule};
use crate::text::format_list;

const USE_PRUNE: &str = "use the plugin's prune argument";
const ADD_FLATTEN: &str = "add the flatten attribute to the function";

impl Rule {
    /// Returns the remedy for the rule's documentation, which names no function or target.
    pub fn get_general_remedy(self) -> &'static str {
        match self {
            Self::Redundant => "use the list that `clonescan report` advises, or the plugin's prune argument",
            Self::LostInlining => {
                "remove target_clones from the helper, or add the flatten attribute to its caller"
            }
            Self::Shadowing => "drop the preferred target, or use a target that has the features of both",
            Self::Unreachable => "drop the target, or the one that the resolver always prefers to it",
            Self::UnclonedLoop => "give the callee the same target_clones attribute, or make GCC inline it",
            Self::SingleBody => "remove the attribute",
            Self::FmaResults => {
                "compile with -ffp-contract=off and without -ffast-math if every CPU must get the same results"
            }
            Self::ModelOnly => "replace the CPU model with a feature name, which matches other models too",
            Self::WeakTarget => "replace the target with one that has the feature",
            Self::DeadIfdef => "move the conditional code, without the #if, to a hand-written version",
            Self::KnownCrash => "omit target_clones from this build",
            Self::Unoptimized => "scan a release build that vectorizes loops",
            Self::MissingTarget => "add the target for those CPUs to the target_clones list",
        }
    }
}

impl Finding {
    pub fn format_remedy(&self) -> String {
        format_remedies(self.occurrences.iter().map(|(_, occurrence)| &occurrence.remedy))
    }
}

/// Joins the first `MAX_CLAUSE_COUNT` distinct `remedies`.
pub fn format_remedies<'a>(remedies: impl Iterator<Item = &'a Remedy>) -> String {
    let mut distinct_remedies = Vec::new();
    for remedy in remedies {
        if distinct_remedies.len() < MAX_CLAUSE_COUNT && !distinct_remedies.contains(&remedy) {
            distinct_remedies.push(remedy);
        }
    }
    distinct_remedies.into_iter().map(format_remedy).collect::<Vec<_>>().join("; ")
}

fn format_remedy(remedy: &Remedy) -> String {
    match remedy {
        Remedy::UseAdvisedList => Rule::Redundant.get_general_remedy().to_owned(),
        Remedy::UsePrune => USE_PRUNE.to_owned(),
        Remedy::UnblockAdvice => format!("fix the findings that the advice names, or {USE_PRUNE}"),
        Remedy::PruneRetainedTargets { targets_by_reason, has_removable_targets } => {
            let action = if *has_removable_targets {
                "use the advised list, and the plugin's prune argument for the rest"
            } else {
                USE_PRUNE
            };
            format!("{action}: {}", format_retained_targets(targets_by_reason))
        }
        Remedy::CheckVersionSource => {
            format!("check that this version has the intended body, or {USE_PRUNE}")
        }
        Remedy::FixOtherFinding(rule) => format!("fix the {} finding first", rule.get_id()),
        Remedy::RemoveAttribute => Rule::SingleBody.get_general_remedy().to_owned(),
        Remedy::MoveAttribute => {
            "if the hot code is in a callee in another translation unit, move the attribute \
            to that callee; otherwise remove it"
                .to_owned()
        }
        Remedy::RemoveHelperAttribute { helper } => {
            format!("remove target_clones from {helper}, so that each variant of its callers inlines it")
        }
        Remedy::Flatten => ADD_FLATTEN.to_owned(),
        Remedy::FlattenOrReplaceModel { level_pattern } => {
            format!("{ADD_FLATTEN}, or replace the target with {}", format_portable_target(*level_pattern))
        }
        Remedy::CloneCallee { callee } => {
            format!("give {callee} the same target_clones attribute, or make GCC inline it")
        }
        Remedy::DropShadowingTarget { target, combined_target: None } => {
            format!("drop '{target}' from the target_clones list, so that its CPUs select the better variant")
        }
        Remedy::DropShadowingTarget { target, combined_target: Some(combined_target) } => format!(
            "drop '{target}' from the target_clones list, or use '{combined_target}', which has the features of both"
        ),
        Remedy::DropUnreachableTarget { preferred_target } => {
            format!("drop the unreachable target from the list, or drop '{preferred_target}'")
        }
        Remedy::DeclareVersions => {
            "declare every version, with its attribute, in the translation unit that calls the function"
                .to_owned()
        }
        Remedy::MatchCallerList => "give the function the same target_clones list as its callers".to_owned(),
        Remedy::ReplaceModel { level_pattern } => format!(
            "replace the CPU model with {}, which matches other models too",
            format_portable_target(*level_pattern)
        ),
        Remedy::ReplaceTarget { target, stronger_target, required_gcc_version } => {
            let condition = required_gcc_version
                .map(|version| format!("with GCC {version} or newer, "))
                .unwrap_or_default();
            format!(
                "{condition}replace '{target}' with '{stronger_target}', which nearly all of its CPUs support"
            )
        }
        Remedy::AddTarget { target } => format!("add '{target}' to the target_clones list"),
        Remedy::DisableContraction => Rule::FmaResults.get_general_remedy().to_owned(),
        Remedy::WriteVersion { attribute, is_in_other_file } => {
            let alternative = if *is_in_other_file {
                "compile the function in a separate translation unit for each -march level, or "
            } else {
                ""
            };
            format!(
                "{alternative}move the conditional code, without the #if, to a function with the {attribute} attribute"
            )
        }
        Remedy::ChangeBuild(limit) => get_build_remedy(*limit).to_owned(),
        Remedy::AvoidCrash(cause) => format_crash_remedy(*cause),
    }
}

fn format_retained_targets(targets_by_reason: &BTreeMap<RetentionReason, Vec<String>>) -> String {
    let mut clauses = Vec::new();
    for (reason, targets) in targets_by_reason {
        let reason = match reason {
            RetentionReason::SharedList { function } => {
                &format!("{function} shares the list and has different code there")
            }
            RetentionReason::FallThrough => {
                "some CPUs would otherwise fall through to a variant with different code"
            }
            RetentionReason::CallerList => "the list must match its callers' list",
        };
        let targets = format_list(targets.iter(), MAX_LISTED_TARGETS);
        clauses.push(format!("{targets} must stay in the list, because {reason}"));
    }
    clauses.join("; ")
}

fn format_portable_target(level_pattern: Option<&str>) -> String {
    match level_pattern {
        Some(pattern) => format!("{pattern} or a feature name"),
        None => "a feature name".to_owned(),
    }
}

fn get_build_remedy(limit: BuildLimit) -> &'static str {
    match limit {
        BuildLimit::NoOptimization | BuildLimit::Sanitizer | BuildLimit::Profiling => {
            "scan the release build"
        }
        BuildLimit::RaisedBaseline => {
            "scan the build for the oldest CPU that you support; if this is that build, use the plugin's prune \
             argument"
        }
        BuildLimit::ForSize => "build it with -O3",
        BuildLimit::NoVectorizer => "build it with -O3 or -ftree-vectorize",
        BuildLimit::VeryCheapCostModel => "build it with -O3 or -fvect-cost-model=dynamic",
        BuildLimit::MathErrno => "build it with -O3 -fno-math-errno",
        BuildLimit::OrderedSums => {
            "if its floating-point results may change, build it with -O3 -fassociative-math -fno-signed-zeros \
             -fno-trapping-math"
        }
        BuildLimit::OrderedSumsAndErrno => {
            "if its floating-point results may change, build it with -O3 -fno-math-errno -fassociative-math \
             -fno-signed-zeros -fno-trapping-math"
        }
    }
}

fn format_crash_remedy(cause: CrashCause) -> String {
    match cause {
        CrashCause::ThreadSanitizer => {
            "compile only the default version when __SANITIZE_THREAD__ is defined".to_owned()
        }
        CrashCause::ValueProfiling => {
            "link the profiling build dynamically, or add -fno-profile-values".to_owned()
        }
        CrashCause::NothrowDispatcher { fixed_gcc_version, .. } => format!(
            "use GCC {fixed_gcc_version} or newer, or catch every exception in the function and declare it noexcept"
        ),
    }
}
