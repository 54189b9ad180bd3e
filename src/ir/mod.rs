//! What the plugin observes about a unit, as owned values. Verdicts are made from this alone, so
//! the plugin and the command line tool reach the same ones.

mod code;
mod compile_context;
pub mod floats;
pub mod function;
mod index;
pub mod names;
pub mod plan;
mod rejection;
pub mod trial;

use std::fmt;
use std::sync::Arc;

pub use code::{Code, Encoding, Operation, OperationClass, Profile, Region, SCALABLE, VectorLoop, Width};
pub use compile_context::{CompileContext, FeatureTest, Instrumentation, OptimizationLimit};
pub use index::{GroupId, VariantId};
pub use rejection::{CopyReason, FeatureGain, FloatCause, Gap, RejectionReason};
use typed_index_collections::TiVec;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unit {
    pub source: String,
    pub stage: Stage,
    pub mode: BuildMode,
    /// The name of a folder under `target`. Empty if it is not known.
    pub architecture: String,
    /// The compiler's major version, or 0 if it is not known.
    pub gcc_version: u32,
    /// At link time, the units that its code came from.
    pub origins: Vec<String>,
    /// What kept the plugin from seeing all of the unit. A gate must not pass on it.
    pub gaps: Vec<Gap>,
    pub groups: TiVec<GroupId, Group>,
    /// What `auto` added.
    pub copies: Vec<AutoCopy>,
    /// What `auto` turned down.
    pub rejections: Vec<Rejection>,
}

/// The source of a unit at link time, where GCC knows only a temporary file.
pub const LINK_SOURCE: &str = "<link>";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Whole,
    /// One partition of an LTO link. Its groups may go on in others.
    Partition,
    /// An LTO compile, which made no machine code to judge.
    AwaitingLink,
}

/// The plugin argument that chose a unit's versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BuildMode {
    /// A record before version 3 does not say.
    #[default]
    Unknown,
    /// None of the others.
    Scan,
    Auto,
    Trial,
    Plan,
}

/// The variants of one function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub name: String,
    /// At link time, the unit that it came from. That tells two static functions apart.
    pub origin: String,
    pub location: SourceLocation,
    pub kind: GroupKind,
    /// Its name is global, so the same name and line in another unit is the same function.
    pub is_shared: bool,
    /// The targets in the order that the resolver tries them. Empty without a resolver.
    pub dispatch_order: Vec<String>,
    /// `prune` removed the resolver, as one body was left.
    pub is_direct: bool,
    /// Its name is global but its variants are local, so a link keeps those of each unit that defines it.
    pub is_repeated: bool,
    /// The targets that a plan omits, and that were compiled because no other variant can replace them.
    pub pinned: Vec<String>,
    pub context: CompileContext,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GroupKind {
    /// GCC compiled one source body for each target.
    #[default]
    Cloned,
    /// Each variant has its own source, so only equal machine code shows redundancy.
    HandWritten,
    /// The `.constprop`, `.isra`, `.part` and SIMD copies of a group's variants, or a plain function that
    /// `-fipa-icf` made a variant jump to. They get no verdicts, but they decide their callers'.
    Derived,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    pub symbol: String,
    /// As the attribute spells it.
    pub target: String,
    pub features: Features,
    pub selector: Selector,
    pub tuning: u32,
    /// Something other than its resolver and other variants refers to it, or may.
    pub has_external_users: bool,
    pub fingerprint: u64,
    pub code: Arc<Code>,
    /// The functions that the code names, in the order of their placeholders there.
    pub calls: Vec<Call>,
    pub size: Size,
    pub emission: EmissionStatus,
}

pub const DEFAULT_TARGET: &str = "default";

/// The instruction set extensions that a target turns on, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub u128);

/// What the resolver asks of the CPU before it picks a variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Selector {
    /// Its target's features, and no more.
    #[default]
    Features,
    /// One exact CPU model.
    Model,
    /// Something that no set of features implies, such as a line of models.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Call {
    pub symbol: String,
    pub in_loop: bool,
    pub callee: CalleeLocation,
}

/// What is known of a called function that is not a variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CalleeLocation {
    #[default]
    External,
    /// Defined in this unit.
    Local,
    /// A helper that has a loop, or calls one that has.
    LocalWithLoop,
}

/// Bytes of machine code, with the cold part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub bytes: u64,
    pub is_estimate: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum EmissionStatus {
    #[default]
    Emitted,
    /// `prune` removed it, and this symbol runs in its place.
    Replaced(String),
    /// `prune` removed it, as nothing could reach it.
    Dropped,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AutoCopy {
    pub function: String,
    pub symbol: String,
    pub location: SourceLocation,
    pub is_shared: bool,
    pub target: String,
    pub reason: CopyReason,
    pub size: Size,
}

/// A copy that `auto` did not make, or did not keep.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rejection {
    pub location: SourceLocation,
    /// Empty if the reason holds for the whole unit.
    pub function: String,
    /// Empty if the reason holds for every target.
    pub target: String,
    pub reason: RejectionReason,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
}

impl Group {
    /// Puts the default first, then the targets that ask least of a CPU.
    pub fn sort_variants(&mut self) {
        self.variants.sort_by(|a, b| a.get_sort_key().cmp(&b.get_sort_key()));
    }

    /// Whether its variants get verdicts.
    pub fn has_verdicts(&self) -> bool {
        self.kind != GroupKind::Derived && self.variants.len() > 1
    }
}

impl Variant {
    pub fn is_default(&self) -> bool {
        self.target == DEFAULT_TARGET
    }

    /// Its place in a sorted group.
    pub fn get_sort_key(&self) -> impl Ord {
        (!self.is_default(), self.features.0.count_ones(), &self.target, &self.symbol)
    }
}

impl SourceLocation {
    /// The file without its folder, which differs between checkouts and between units.
    pub fn get_file_name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }
}

impl Features {
    pub fn is_subset_of(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// Whether a version with these features can run on every CPU that runs a version with the features `other`.
    /// `baseline` holds the features of the default variant, which every CPU is assumed to have.
    pub fn runs_wherever(self, other: Self, baseline: Self) -> bool {
        self.is_subset_of(other | baseline)
    }

    pub fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Size {
    pub fn multiply(self, number: u64) -> Self {
        Self { bytes: self.bytes.saturating_mul(number), is_estimate: self.is_estimate && number > 0 }
    }
}

impl std::ops::AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.is_estimate = self.is_estimate || other.is_estimate;
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        let mut total = Self::default();
        sizes.for_each(|size| total += size);
        total
    }
}

impl fmt::Display for Size {
    /// With thousands separators, and a tilde on an estimate.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.bytes.to_string();
        for at in (1..text.len()).rev().skip(2).step_by(3) {
            text.insert(at, ',');
        }
        write!(f, "{}{text}", if self.is_estimate { "~" } else { "" })
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
