//! Formats the typed reasons that records store: why a variant or copy was rejected, and why a copy was kept.
//!
//! Each message is a clause about a function that the caller has already named, as in
//! `[NO AUTO]: f (it has inline assembly, ...)`. Records before version 3 store the sentence itself, which is
//! printed unchanged.

use std::fmt;

use crate::analysis::Demangle;
use crate::analysis::thresholds::*;
use crate::ir::names::{strip_simd_prefix, strip_suffixes};
use crate::ir::{
    CopyReason, DEFAULT_TARGET, FeatureGain, FloatCause, Gap, RejectionReason, SCALABLE, VectorWidth,
};
use crate::text::format_list;

const MAX_LISTED_OPERATIONS: usize = 4;

impl fmt::Display for RejectionReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownArchitecture => {
                write!(f, "clonescan has no instruction tables for the target architecture")
            }
            Self::NoGuard => {
                write!(f, "copies require x86-64, or AArch64 with GCC 14 or newer, and 64-bit pointers")
            }
            Self::NoFrameDirectives => write!(
                f,
                "editing the assembly requires the assembler's .cfi and .loc directives, which GCC does not \
                 emit in this compilation"
            ),
            Self::CallGraphFile => {
                write!(f, "-fcallgraph-info would describe removed functions; build without that option")
            }
            Self::UnsafeOption(option) => write!(f, "{option} is not known to be safe"),
            Self::Freestanding => write!(
                f,
                "with -ffreestanding or -fno-hosted, the constructor that detects CPU features might not run"
            ),
            Self::RegisterVariable => {
                write!(f, "the translation unit has a register reserved for a global register variable")
            }
            Self::FailedCheck(statement) => {
                write!(f, "the edited assembly failed verification at {statement}")
            }

            Self::Unreadable => write!(f, "its assembly could not be read"),
            Self::IncompleteGroup => write!(
                f,
                "its default variant is not in this translation unit, or the assembly of some variant could not \
                 be read"
            ),
            Self::InlineDirectives => {
                write!(f, "its inline assembly has directives, which may affect other functions")
            }
            Self::OtherSymbol => write!(f, "it defines another symbol inside its body"),
            Self::SideTable => {
                write!(f, "a side table describes it, such as __patchable_function_entries or __mcount_loc")
            }
            Self::SplitStack => write!(f, "it has a split stack prologue, from -fsplit-stack"),

            Self::Aliased => write!(f, "it is an alias, or the target of an alias"),
            Self::Used => write!(f, "it has the `used` attribute"),
            Self::DefinedElsewhere => write!(
                f,
                "it is a public weak or comdat symbol, so other translation units can define it too"
            ),
            Self::OtherComdatGroup => {
                write!(f, "its replacement is in a different comdat group, which the linker may discard")
            }
            Self::OtherSection => write!(f, "its replacement is in a different section"),
            Self::OtherVectorConvention => write!(
                f,
                "it takes or returns wide vectors, which its replacement may pass with a different ABI"
            ),
            Self::CallerAssumptions => write!(
                f,
                "its replacement clobbers more registers or needs more stack alignment than its direct callers \
                 assume under -fipa-ra and -fipa-stack-alignment"
            ),
            Self::ReplacementMayLoop => write!(
                f,
                "its replacement is only a tail call, so replacing it could create an infinite loop"
            ),

            Self::Excluded => write!(f, "excluded by name"),
            Self::HasVersions => write!(f, "it is already multiversioned"),
            Self::CalledDirectly => write!(
                f,
                "calls to its variants bypass the resolver, so the variants are timed as part of their callers"
            ),
            Self::NotCopyable => write!(f, "GCC cannot clone it"),
            Self::Attribute(name) => write!(f, "its attribute `{name}` is not known to be safe"),
            Self::Builtin(name) => write!(f, "its call to {name} is not known to be safe"),
            Self::InlineAssembly => {
                write!(f, "it has inline assembly, which may assume the register set of the baseline ISA")
            }
            Self::WideVectors => write!(
                f,
                "it has vectors wider than {BASELINE_VECTOR_BITS} bits, whose ABI or alignment depends on the \
                 target ISA"
            ),
            Self::DiagnosedCall => write!(f, "it calls a function with the `error` or `warning` attribute"),
            Self::DisabledFeature => {
                write!(f, "a command-line option disables a feature of the target ISA")
            }
            Self::NoNewFeatures => {
                write!(f, "the baseline ISA already includes every feature of the target ISA")
            }
            Self::UntestedFeatures => write!(
                f,
                "the ISA features that GCC enabled for its copy differ from those that the guard tests"
            ),
            Self::NewSymbol(symbol) => {
                write!(f, "its copy references {symbol} and the original does not, so the link could fail")
            }
            Self::TrappingOverflow => {
                write!(f, "-ftrapv is enabled, and a vectorized loop would not trap on signed overflow")
            }
            Self::SpuriousFloatTrap => write!(
                f,
                "its copy could raise a floating-point exception that the original does not, and a callee could \
                 enable traps; build with -fno-trapping-math if the program never enables them"
            ),
            Self::GroupedMaskedAccess => write!(
                f,
                "its copy has an SLP group of masked loads or stores, which GCC before 14 can miscompile; build \
                 with GCC 14 or newer"
            ),
            Self::FrameSize { size, limit, original_size } => write!(
                f,
                "its copy has a stack frame of {size} bytes, and the limit is {limit} bytes for an original \
                 frame of {original_size} bytes"
            ),
            Self::LostTailCall(callee) => write!(
                f,
                "its copy makes an ordinary call to {} where the original makes a tail call, so recursion could \
                 overflow the stack",
                if callee.is_empty() { "a function pointer" } else { callee }
            ),
            Self::FloatResultsDiffer(cause) => write!(
                f,
                "{cause}, so its results could depend on the CPU; pass the plugin argument fma to allow that"
            ),

            Self::NotForSpeed => write!(f, "it is cold, or not optimized for speed"),
            Self::NonSpeedOption(option) => write!(f, "it is compiled with {option}; build with -O2 or -O3"),
            Self::VectorizerOff(option) => write!(
                f,
                "the loop vectorizer is disabled by {option}; build with -O2 or -O3, and without \
                 -fno-tree-vectorize"
            ),
            Self::MathErrno => write!(
                f,
                "its loop calls sqrt, which is not vectorized because it sets errno; build with -fno-math-errno"
            ),
            Self::ColdLoops => write!(f, "GCC predicts that all of its loops are cold"),
            Self::CallDominatedLoops => {
                write!(f, "each of its hot loops has a call that is likely to dominate the loop's run time")
            }
            Self::SerialLoops => write!(f, "none of its loops is predicted to gain from vectorization"),
            Self::InitializationCode => write!(
                f,
                "it allocates memory and its vectorizable loops execute under {MAX_INITIALIZATION_WEIGHT} \
                 estimated statements per call, which suggests initialization code that runs once"
            ),
            Self::NoGain => {
                write!(f, "its copy gains no wider vector arithmetic and no faster instruction in hot code")
            }
            Self::TooLarge { instruction_count, limit } => write!(
                f,
                "its copy is too large for its gain: {instruction_count} instructions, with a limit of {limit}"
            ),
            Self::LowVectorShare { percent } => write!(
                f,
                "it is too large for its gain: vectorizable loops execute {percent}% of its statements, and the \
                 minimum is {:.0}%",
                MIN_VECTOR_WEIGHT_FRACTION * 100.0
            ),
            Self::Int64Multiplies => write!(
                f,
                "its copy multiplies vectors of 64-bit integers, so the estimated speedup is below the minimum \
                 of {MIN_VECTOR_SPEEDUP}x"
            ),
            Self::MaskedStores => write!(
                f,
                "its copy has many masked stores, which are slow on some CPUs, so the estimated speedup is \
                 below the minimum of {MIN_VECTOR_SPEEDUP}x"
            ),
            Self::LaneOperations => write!(
                f,
                "shuffles and single-lane operations dominate its vector loops, so the estimated speedup is \
                 below the minimum of {MIN_VECTOR_SPEEDUP}x"
            ),
            Self::Budget => write!(
                f,
                "its copy exceeds the remaining size budget of the translation unit; raise auto-budget, whose \
                 default is {} KiB",
                DEFAULT_BUDGET_BYTES / 1024
            ),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl fmt::Display for FloatCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnsafeOption(option) => write!(f, "it is compiled with {option}"),
            Self::Precision(bits) => write!(f, "it has {bits}-bit floating-point values"),
            Self::SimdLoop => write!(f, "it has an `omp simd` loop, whose reductions GCC can reassociate"),
            Self::NegatedFma => {
                write!(f, "GCC can fold a negation into its fma(), which can change the sign of zero")
            }
            Self::Fused => write!(f, "GCC contracts its multiplications and additions to FMA"),
            Self::Operation(name) => write!(
                f,
                "GCC uses the operation {name}, whose rounding is not known to be the same on every target"
            ),
            Self::OperandOrder(name) => write!(
                f,
                "it takes a floating-point minimum or maximum with {name}, whose result for NaN or signed zeros \
                 depends on operand order"
            ),
            Self::Folding(name) => {
                write!(f, "GCC could constant-fold {name} in only one of the original and the copy")
            }
            Self::VectorCall => write!(
                f,
                "it calls vector variants of a function, which can round differently from the scalar function"
            ),
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnreadableAssembly(symbol) => write!(f, "the assembly of {symbol} could not be read"),
            Self::PaddingComparison(cause) => {
                write!(f, "the assembler could not compare the padding of two variants: {cause}")
            }
            Self::InternalError => write!(f, "the plugin had an internal error"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl CopyReason {
    pub fn format_message(&self, demangle: Demangle<'_>) -> String {
        match self {
            Self::Gains(gains) => {
                let clauses: Vec<_> =
                    gains.iter().map(|gain| gain.format_message(DEFAULT_TARGET, demangle)).collect();
                clauses.join("; ")
            }
            Self::ShortLoop => {
                "straight-line vector code replaces a loop with a small constant trip count".to_owned()
            }
            Self::Forced => "forced by auto-force".to_owned(),
            Self::Trial => "instrumented for a trial build".to_owned(),
            Self::Planned => "listed in the plan".to_owned(),
            Self::Text(text) => text.clone(),
        }
    }
}

impl FeatureGain {
    /// `reference` is the target of the version that lacks the gain.
    pub fn format_message(&self, reference: &str, demangle: Demangle<'_>) -> String {
        match self {
            Self::WiderVectors { width, reference_width, file, line } => {
                let reference_vectors = match *reference_width {
                    0 => "no vectors there".to_owned(),
                    _ if reference_width >= width => "fewer loops of that width".to_owned(),
                    narrower => format!("{} vectors", format_width(narrower)),
                };
                format!(
                    "{} vectors in the loop at {file}:{line}; {reference} has {reference_vectors}",
                    format_width(*width)
                )
            }
            Self::NewOperations { operations, in_loop } => {
                let names = operations.iter().map(|(name, width)| format_operation(name, *width));
                let position = if *in_loop { " in a loop" } else { "" };
                format!("{}{position}, which {reference} lacks", format_list(names, MAX_LISTED_OPERATIONS))
            }
            Self::AvoidedCall(symbol) => format_avoided_call(symbol, demangle),
        }
    }
}

pub fn format_avoided_call(symbol: &str, demangle: Demangle<'_>) -> String {
    let (callee, scalar_callee) = (strip_suffixes(symbol), strip_suffixes(strip_simd_prefix(symbol)));
    if callee == scalar_callee {
        format!("no call to {}", demangle(callee))
    } else {
        format!("no call to {callee}, a SIMD clone of {}", demangle(scalar_callee))
    }
}

pub fn format_width(width: VectorWidth) -> String {
    if width == SCALABLE { "scalable".to_owned() } else { format!("{width}-bit") }
}

pub fn format_operation(name: &str, width: VectorWidth) -> String {
    if width == 0 { name.to_owned() } else { format!("{} {name}", format_width(width)) }
}
