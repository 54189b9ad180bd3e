//! The data that a trial build shares with `tune`.
//!
//! Each translation unit has a counter block. Under `tune`, the unit's constructor maps a file over that block
//! and appends the serialized [`TrialUnit`]. Through the file, `tune` selects the version that runs and reads
//! its counters, for any number of processes and threads and however they exit.
//!
//! ```text
//! offset 0       the timestamp of the last mapping; 0 when not tuning
//! offset 64 × n  one cell for each function, whose first byte selects a version,
//!                and one for each version, with its Counters
//! ```

use serde::{Deserialize, Serialize};

use super::RejectionReason;

/// The environment variable that has the directory for the mapped files.
pub const DIRECTORY_VARIABLE: &str = "CLONESCAN_TRIAL";

/// One cache line, which avoids false sharing between threads in different functions.
pub const CELL_SIZE: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialUnit {
    /// The clonescan release that wrote it. Trial files are temporary, so only the same release reads them.
    pub release: String,
    /// It was built with the `fma` argument.
    pub allows_fma: bool,
    pub functions: Vec<TrialFunction>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialFunction {
    /// `name` and `file` are as in a [`PlanEntry`](super::plan::PlanEntry).
    pub name: String,
    pub file: Option<String>,
    /// It has a `target_clones` list.
    pub has_target_clones: bool,
    /// The reason why it has no copies, if it has none.
    pub rejection: Option<RejectionReason>,
    /// The block offset of the selector byte, whose value is an index into `versions` plus one.
    pub selector_offset: usize,
    /// The default version is first. Empty if the function is not timed separately.
    pub versions: Vec<TrialVersion>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialVersion {
    pub name: String,
    /// It is a copy, as opposed to a variant from the `target_clones` list.
    pub is_copy: bool,
    /// The indices of the other versions whose features are a subset of this version's.
    pub subset_versions: Vec<usize>,
    /// The number of features in its target.
    pub feature_count: u32,
    /// The index of an earlier version with identical code.
    pub identical_index: Option<usize>,
    pub bytes: u64,
    /// The block offset of its [`Counters`].
    pub counters_offset: usize,
}

/// Three 64-bit counters, stored in this order. Times are in ticks of the hardware counter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub call_count: u64,
    pub inclusive_ticks: u64,
    /// The inclusive time minus the time of the timed functions that it calls.
    pub exclusive_ticks: u64,
}
