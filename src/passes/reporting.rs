//! Decides which conditions get a compiler diagnostic.
//!
//! A *configure probe* is a test program of a `configure` script. The script treats any diagnostic as a failed
//! test, and would then drop a flag such as `-fwrapv`. So limitations and rejections are not reported in a probe.
//!
//! ```text
//! plan, scale.c       one note for each rejected copy
//! auto, scale.c       one note, if no copy was kept and an option caused a rejection
//! either, conftest.c  no note
//! ```

use std::path::Path;

use super::multiversion::Mode;
use super::version_set::{CopyRejection, FunctionCopy, VersionSet};
use crate::ir::RejectionReason;

pub fn is_configure_probe(source_path: &str) -> bool {
    Path::new(source_path).file_stem().is_some_and(|stem| stem == "conftest")
}

/// Returns the rejections in `sets` for which a note is emitted, when the unit `source_path` is compiled in `mode`.
pub fn select_rejections<'a>(
    sets: &'a [VersionSet],
    mode: &Mode,
    source_path: &str,
) -> Vec<CopyRejection<'a>> {
    if is_configure_probe(source_path) {
        return Vec::new();
    }
    let rejections = sets
        .iter()
        .flat_map(VersionSet::list_rejections)
        .filter(|rejection| !is_configure_probe(&rejection.function.location.file));
    if matches!(mode, Mode::Planned(_)) {
        rejections.filter(|rejection| *rejection.reason != RejectionReason::NoNewFeatures).collect()
    } else if sets.iter().flat_map(|set| &set.copies).any(FunctionCopy::is_kept) {
        Vec::new()
    } else {
        rejections.filter(|rejection| rejection.reason.is_caused_by_option()).take(1).collect()
    }
}

/// What the user loses when the variants of a function are split over LTO partitions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SplitImpact {
    NoWarnings,
    IncompletePruning,
    /// The verdicts need records, which `clonescan report` joins.
    RequiresRecord,
}

impl SplitImpact {
    /// `warns` and `prunes` reflect the plugin's arguments. `is_stored` means that a record or a dump is written.
    pub fn classify(warns: bool, prunes: bool, is_stored: bool) -> Option<Self> {
        if warns {
            Some(Self::NoWarnings)
        } else if prunes {
            Some(Self::IncompletePruning)
        } else if is_stored {
            None
        } else {
            Some(Self::RequiresRecord)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::version_set::tests::create_version_set;

    #[test]
    fn planned_rejection_is_reported_unless_redundant_or_in_probe() {
        let mut sets = [create_version_set()];
        sets[0].copies[0].decision = Some(Err(RejectionReason::NoNewFeatures));
        sets[0].copies[1].decision = Some(Err(RejectionReason::Unreadable));
        let planned = Mode::Planned(Default::default());
        assert_eq!(select_rejections(&sets, &planned, "x.c").len(), 1);
        assert!(select_rejections(&sets, &planned, "build/conftest.c").is_empty());
    }

    #[test]
    fn auto_rejection_is_reported_once_when_caused_by_option() {
        let mut sets = [create_version_set(), create_version_set()];
        sets[0].copies[0].decision = Some(Err(RejectionReason::Unreadable));
        assert!(select_rejections(&sets, &Mode::Auto, "x.c").is_empty());
        sets[0].copies[1].decision = Some(Err(RejectionReason::DisabledFeature));
        sets[1].copies[1].decision = Some(Err(RejectionReason::DisabledFeature));
        assert_eq!(select_rejections(&sets, &Mode::Auto, "x.c").len(), 1);
    }

    #[test]
    fn split_has_no_impact_when_results_are_only_stored() {
        assert_eq!(SplitImpact::classify(false, false, true), None);
        assert_eq!(SplitImpact::classify(false, true, true), Some(SplitImpact::IncompletePruning));
        assert_eq!(SplitImpact::classify(true, true, true), Some(SplitImpact::NoWarnings));
    }
}
