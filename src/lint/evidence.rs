//! The facts that a rule found in a variant. Function names are already demangled.

use crate::arch::remedies::TargetDeficiency;
use crate::ir::{SourceLocation, VariantId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// `redundant`: the variant's code is identical or equivalent to that of `duplicate`.
    Duplicate { duplicate: VariantId, is_identical: bool },
    /// `single-body`: every variant is redundant with the default variant.
    SingleBody,
    /// `lost-inlining`: the function is small enough to inline, and `caller` calls it in a loop.
    SmallHelper { caller: String },
    /// `lost-inlining`: a loop in the variant calls `helper`, which is small and has its own `target_clones`.
    SmallHelperCall { helper: String },
    /// `lost-inlining`: the variant calls `callee`, which the default variant inlines.
    InlinedOnlyInDefault { callee: String },
    /// `uncloned-loop`: the variant calls `callee`, which has a loop and no variants.
    UnclonedLoop { callee: String },
    /// `shadowing`: the resolver prefers the variant to `shadowed`, which has better code.
    Shadowing { shadowed: VariantId },
    /// `unreachable`: every CPU that supports the variant selects `preferred`.
    NeverSelected { preferred: VariantId },
    /// `unreachable`: no resolver dispatches this hand-written version.
    NotDispatched,
    /// `unreachable`: the function has no resolver, and no variant of a caller calls the variant directly.
    NeverCalled,
    /// `model-only`: the resolver tests for an exact CPU model.
    ModelOnly,
    /// `weak-target`: the variant lacks an instruction that nearly all of its CPUs have.
    WeakTarget(TargetDeficiency),
    /// `missing-target`: the variant has a vectorized loop, and the list lacks `target`.
    MissingTarget { target: &'static str },
    /// `fma-results`: the variant contracts to FMA, and the default variant does not.
    FmaContraction,
    /// `dead-ifdef`: the variant's target implies `macro_name`, which was undefined during preprocessing.
    DeadConditional { macro_name: String, location: SourceLocation },
    /// `unoptimised`: the build options hide the variant's gain.
    LimitedBuild(BuildLimit),
    /// `known-crash`.
    Crash(CrashCause),
}

/// The build setting that prevents a variant from showing a gain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildLimit {
    /// `-O0` or `-Og`.
    NoOptimization,
    Sanitizer,
    Profiling,
    /// A `-march` or `-m` option already enables ISA extensions in the default variant.
    RaisedBaseline,
    ForSize,
    NoVectorizer,
    VeryCheapCostModel,
    /// A floating-point reduction must not be reassociated.
    OrderedSums,
    /// `sqrt` must set `errno`.
    MathErrno,
    OrderedSumsAndErrno,
}

/// The GCC bug that makes a dispatched function crash the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrashCause {
    /// The resolver is instrumented, and runs before the sanitizer's runtime is initialized.
    ThreadSanitizer,
    /// The resolver is instrumented, and a static program runs it before thread-local storage is set up.
    ValueProfiling,
    /// `gcc_version` declares the dispatcher `nothrow` although the function may throw.
    NothrowDispatcher { gcc_version: u32, fixed_gcc_version: u32 },
}
