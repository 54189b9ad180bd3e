//! Equivalence, verdicts, dispatch order and the gain model, as pure functions of the IR.

pub mod attribute;
pub mod dispatch;
mod equivalence;
pub mod gain;
pub mod inlining;
pub mod thresholds;
mod verdicts;

pub use verdicts::{UnitAnalysis, Verdict};

/// Maps a symbol to its source-level name.
pub type Demangle<'a> = &'a dyn Fn(&str) -> String;

#[cfg(test)]
pub(crate) mod tests;
