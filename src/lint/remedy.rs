//! The action that fixes an occurrence. Function names are already demangled.

use std::collections::BTreeMap;

use super::{BuildLimit, CrashCause, Rule};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Use the advised target list, or `prune`. A report, which has the advice, substitutes one of the next
    /// three remedies where that list does not remove the variant.
    UseAdvisedList,
    /// There is no advice for the function.
    UsePrune,
    /// Other findings block the advice.
    UnblockAdvice,
    /// The advised list retains these redundant targets, so only `prune` removes their variants.
    PruneRetainedTargets {
        targets_by_reason: BTreeMap<RetentionReason, Vec<String>>,
        /// Whether the advised list removes the function's other redundant variants.
        has_removable_targets: bool,
    },
    /// Check that a hand-written version has the intended body.
    CheckVersionSource,
    /// Fix the finding of this rule, which is the root cause.
    FixOtherFinding(Rule),
    RemoveAttribute,
    /// Move the attribute to a callee in another translation unit, or remove it.
    MoveAttribute,
    RemoveHelperAttribute {
        helper: String,
    },
    Flatten,
    /// Use `flatten`, or replace the CPU model. `level_pattern` is as in [`Self::ReplaceModel`].
    FlattenOrReplaceModel {
        level_pattern: Option<&'static str>,
    },
    CloneCallee {
        callee: String,
    },
    /// Drop `target`, or replace it with `combined_target`, which also has the features of the shadowed one.
    DropShadowingTarget {
        target: String,
        combined_target: Option<String>,
    },
    /// Drop the unreachable target, or `preferred_target`.
    DropUnreachableTarget {
        preferred_target: String,
    },
    /// Declare every hand-written version at the call site, so that GCC emits a resolver.
    DeclareVersions,
    MatchCallerList,
    /// Replace a CPU model with a feature, or with an ISA level if `level_pattern` gives its syntax.
    ReplaceModel {
        level_pattern: Option<&'static str>,
    },
    ReplaceTarget {
        target: String,
        stronger_target: &'static str,
        /// Set if the GCC in use cannot dispatch on `stronger_target`.
        required_gcc_version: Option<u32>,
    },
    AddTarget {
        target: &'static str,
    },
    DisableContraction,
    /// Move the conditional code to a function with `attribute`.
    WriteVersion {
        attribute: &'static str,
        /// Whether the conditional is in another file than the function, such as a library's header.
        is_in_other_file: bool,
    },
    ChangeBuild(BuildLimit),
    AvoidCrash(CrashCause),
}

/// Why the advised list retains a target whose variant is redundant in one function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RetentionReason {
    /// `function` shares the list, and its variant for the target is not redundant.
    SharedList { function: String },
    /// Without the target, some CPUs would select a variant with different code.
    FallThrough,
    /// The function has no resolver, so its list must match that of its callers.
    CallerList,
}
