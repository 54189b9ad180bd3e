//! Reads the file that a trial build shares with `tune`, and serializes its description.
//!
//! ```text
//! file name         HASH.LENGTH
//! bytes 0..LENGTH   the unit's counter block (see `ir::trial`)
//! bytes LENGTH..    the description: a `TrialUnit` as TOML
//! ```

use crate::ir::trial::{Counters, TrialUnit};

pub fn format_description(trial: &TrialUnit) -> String {
    toml::to_string(trial).expect("every trial value is representable in TOML")
}

/// Splits `file` into its counter block and its description. Returns `None` if `name` has no length, the file
/// is shorter than that, or the description is not UTF-8.
pub fn split_file<'f>(name: &str, file: &'f [u8]) -> Option<(&'f [u8], &'f str)> {
    let block_length = name.rsplit('.').next()?.parse().ok()?;
    let (block, text) = file.split_at_checked(block_length)?;
    Some((block, str::from_utf8(text).ok()?))
}

/// Returns `None` if `description` is malformed, or if another release of clonescan wrote it.
pub fn parse_description(description: &str) -> Option<TrialUnit> {
    toml::from_str(description).ok().filter(|trial: &TrialUnit| trial.release == env!("CARGO_PKG_VERSION"))
}

/// The timestamp of the last mapping of `block`.
pub fn read_timestamp(block: &[u8]) -> u64 {
    read_u64(block, 0)
}

pub fn read_counters(block: &[u8], offset: usize) -> Counters {
    Counters {
        call_count: read_u64(block, offset),
        inclusive_ticks: read_u64(block, offset + 8),
        exclusive_ticks: read_u64(block, offset + 16),
    }
}

fn read_u64(block: &[u8], offset: usize) -> u64 {
    block.get(offset..).and_then(|rest| rest.first_chunk()).map_or(0, |&bytes| u64::from_le_bytes(bytes))
}
