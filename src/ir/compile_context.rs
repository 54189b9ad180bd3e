//! The properties of a function that its variants' code does not show: compile options, instrumentation, and
//! preprocessor tests of feature macros.

use super::{Features, SourceLocation};

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct CompileContext {
    pub optimization: OptimizationLimit,
    /// The default variant has ISA extensions beyond the architecture's minimum, as under `-march=native`.
    pub has_raised_baseline: bool,
    pub instrumentation: Vec<Instrumentation>,
    /// An exception can propagate out of the function.
    pub may_throw: bool,
    /// The tests in the function and in its inlined callees.
    pub feature_tests: Vec<FeatureTest>,
}

/// The option that prevents or limits the vectorization of a function's loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OptimizationLimit {
    /// No change of options would vectorize more of its loops.
    #[default]
    None,
    /// Its loops have floating-point reductions, which GCC may not reassociate.
    OrderedSums,
    /// Its loops take square roots, which must set `errno`.
    MathErrno,
    /// Both [`Self::OrderedSums`] and [`Self::MathErrno`].
    OrderedSumsAndErrno,
    /// Loops are vectorized only where no scalar epilogue is needed, as at `-O2` from GCC 12 on.
    VeryCheapCostModel,
    NoVectorizer,
    ForSize,
    /// `-O0` or `-Og`.
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instrumentation {
    ThreadSanitizer,
    OtherSanitizer,
    /// `-fprofile-generate`, which keeps state in thread-local storage.
    ValueProfile,
    /// `--coverage`.
    BranchCounts,
}

/// A conditional on a macro such as `__AVX2__`, which only the command line defines.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct FeatureTest {
    pub name: String,
    /// The features that would define the macro.
    pub features: Features,
    pub location: SourceLocation,
}
