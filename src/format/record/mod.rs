//! Records: the versioned text format in which dumps and the `.clonescan` section store a [`Unit`](crate::ir::Unit).
//! docs/formats.md specifies it. Spaces separate fields, commas list items, and colons the parts of an item.
//!
//! ```text
//! @clonescan 3 whole a.c x86 - 12 scan
//! group f - a.c:7 cloned 0 0 avx2,default
//! setting ...    the group's compile context
//! code ...       followed by its `region` lines; applies to the variants after it
//! variant f.default default 0 features 0 0 0 - emitted 400
//! end 5          the number of lines after the header, including this one
//! ```

mod fields;
mod join;
mod read;
mod version_1;
mod write;

pub use join::join_partitions;
pub use read::{Error, read_records};
pub use write::{format_record, format_section};

use crate::ir::{
    BuildMode, CalleeLocation, Encoding, GroupKind, Instrumentation, OperationClass, OptimizationLimit,
    Selector, Stage,
};

pub const SECTION: &str = ".clonescan";
pub const VERSION: u32 = 3;

/// The first field of a record's header line.
const HEADER_PREFIX: &str = "@clonescan";

/// The encoding of an empty string or list.
const EMPTY_FIELD: &str = "-";

/// An enumeration whose values are stored as keywords.
trait Keyword: Copy + PartialEq + 'static {
    const KEYWORDS: &[(Self, &str)];

    fn to_keyword(self) -> &'static str {
        Self::KEYWORDS.iter().find(|(value, _)| *value == self).map_or(EMPTY_FIELD, |(_, keyword)| keyword)
    }

    fn from_keyword(keyword: &str) -> Option<Self> {
        Self::KEYWORDS.iter().find(|(_, candidate)| *candidate == keyword).map(|&(value, _)| value)
    }
}

impl Keyword for Stage {
    const KEYWORDS: &[(Self, &str)] =
        &[(Self::Whole, "whole"), (Self::Partition, "partition"), (Self::AwaitingLink, "awaiting-link")];
}

impl Keyword for BuildMode {
    const KEYWORDS: &[(Self, &str)] = &[
        (Self::Unknown, EMPTY_FIELD),
        (Self::Scan, "scan"),
        (Self::Auto, "auto"),
        (Self::Trial, "trial"),
        (Self::Plan, "plan"),
    ];
}

impl Keyword for GroupKind {
    const KEYWORDS: &[(Self, &str)] =
        &[(Self::Cloned, "cloned"), (Self::HandWritten, "written"), (Self::Derived, "derived")];
}

impl Keyword for Selector {
    const KEYWORDS: &[(Self, &str)] =
        &[(Self::Features, "features"), (Self::Model, "model"), (Self::Other, "family")];
}

impl Keyword for Encoding {
    const KEYWORDS: &[(Self, &str)] = &[(Self::Plain, "plain"), (Self::Vex, "vex"), (Self::Evex, "evex")];
}

impl Keyword for CalleeLocation {
    const KEYWORDS: &[(Self, &str)] =
        &[(Self::External, "e"), (Self::Local, "h"), (Self::LocalWithLoop, "l")];
}

impl Keyword for OperationClass {
    const KEYWORDS: &[(Self, &str)] =
        &[(Self::Basic, "b"), (Self::Memory, "m"), (Self::Extended, "e"), (Self::HighGain, "d")];
}

impl Keyword for OptimizationLimit {
    const KEYWORDS: &[(Self, &str)] = &[
        (Self::None, "full"),
        (Self::OrderedSums, "ordered"),
        (Self::MathErrno, "errno"),
        (Self::OrderedSumsAndErrno, "ordered-errno"),
        (Self::VeryCheapCostModel, "cheap"),
        (Self::NoVectorizer, "scalar"),
        (Self::ForSize, "size"),
        (Self::Off, "off"),
    ];
}

impl Keyword for Instrumentation {
    const KEYWORDS: &[(Self, &str)] = &[
        (Self::ThreadSanitizer, "thread"),
        (Self::OtherSanitizer, "sanitizer"),
        (Self::ValueProfile, "values"),
        (Self::BranchCounts, "branches"),
    ];
}

impl Keyword for bool {
    const KEYWORDS: &[(Self, &str)] = &[(false, "0"), (true, "1")];
}

#[cfg(test)]
mod tests;
