//! Typed reasons for the passes' decisions: why a variant is not removed, why a function is not copied, and
//! why a copy is kept or discarded.
//!
//! Records store the variant names of these types, so a renamed variant needs `#[serde(rename)]`.

use serde::{Deserialize, Serialize};

use super::VectorWidth;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RejectionReason {
    // The translation unit cannot be transformed.
    UnknownArchitecture,
    NoGuard,
    NoFrameDirectives,
    CallGraphFile,
    UnsafeOption(String),
    Freestanding,
    RegisterVariable,
    FailedCheck(String),

    // A function's assembly cannot be removed.
    Unreadable,
    IncompleteGroup,
    InlineDirectives,
    OtherSymbol,
    SideTable,
    SplitStack,

    // A variant cannot be replaced.
    Aliased,
    Used,
    DefinedElsewhere,
    OtherComdatGroup,
    OtherSection,
    OtherVectorConvention,
    CallerAssumptions,
    ReplacementMayLoop,

    // A function cannot be copied safely.
    Excluded,
    HasVersions,
    CalledDirectly,
    NotCopyable,
    Attribute(String),
    Builtin(String),
    InlineAssembly,
    WideVectors,
    DiagnosedCall,
    DisabledFeature,
    NoNewFeatures,
    UntestedFeatures,
    NewSymbol(String),
    TrappingOverflow,
    SpuriousFloatTrap,
    GroupedMaskedAccess,
    FrameSize {
        size: u64,
        limit: u64,
        original_size: u64,
    },
    LostTailCall(String),
    FloatResultsDiffer(FloatCause),

    // A copy is not profitable.
    NotForSpeed,
    NonSpeedOption(String),
    VectorizerOff(String),
    MathErrno,
    ColdLoops,
    CallDominatedLoops,
    SerialLoops,
    InitializationCode,
    NoGain,
    TooLarge {
        instruction_count: u32,
        limit: u32,
    },
    /// The percentage of its executed statements that are in vectorizable loops is below the minimum.
    LowVectorShare {
        percent: u32,
    },
    Int64Multiplies,
    MaskedStores,
    LaneOperations,
    Budget,

    /// The English text that records before format version 3 store.
    Text(String),
}

impl RejectionReason {
    /// Whether a compiler option is the cause, so that the user can remove it without editing the source.
    pub fn is_caused_by_option(&self) -> bool {
        matches!(
            self,
            Self::NonSpeedOption(_)
                | Self::VectorizerOff(_)
                | Self::TrappingOverflow
                | Self::DisabledFeature
                | Self::NoNewFeatures
                | Self::FloatResultsDiffer(FloatCause::UnsafeOption(_))
        )
    }
}

/// The reason why a copy's floating-point results could differ from its original's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FloatCause {
    UnsafeOption(String),
    Precision(u32),
    SimdLoop,
    NegatedFma,
    Fused,
    Operation(String),
    OperandOrder(String),
    Folding(String),
    VectorCall,
}

/// Why a copy was kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CopyReason {
    Gains(Vec<FeatureGain>),
    /// Straight-line vector code replaces a loop with a small constant trip count.
    ShortLoop,
    Forced,
    Trial,
    Planned,
    /// The English text that records before format version 3 store.
    Text(String),
}

/// One improvement from a target's ISA extensions, relative to a reference version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FeatureGain {
    WiderVectors {
        width: VectorWidth,
        reference_width: VectorWidth,
        file: String,
        line: u32,
    },
    /// Each has a name and a vector width. The most significant is first.
    NewOperations {
        operations: Vec<(String, VectorWidth)>,
        in_loop: bool,
    },
    AvoidedCall(String),
}

/// A part of a unit that the plugin could not analyze.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// Holds the function's symbol.
    UnreadableAssembly(String),
    /// Holds the assembler's error.
    PaddingComparison(String),
    InternalError,
    /// The English text that records before format version 3 store.
    Text(String),
}
