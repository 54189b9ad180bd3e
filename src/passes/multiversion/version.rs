//! Describes a copy by its ISA level and optimization profile. Its *label* names it in plans and records.
//!
//! ```text
//! label                 level        profile     symbol suffix
//! x86-64-v3             x86-64-v3    Compact     auto_x86_64_v3
//! x86-64-v3 unrolled    x86-64-v3    Unrolled    auto_x86_64_v3_unrolled
//! ```

use std::fmt;

use super::Request;
use crate::arch;
use crate::arch::guard::{Guards, Level};
use crate::ir::function::Function;

const UNROLLED_LABEL_SUFFIX: &str = " unrolled";

#[derive(Clone)]
pub struct Version {
    pub level: Level,
    pub profile: OptimizationProfile,
}

/// Selects the optimization options of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OptimizationProfile {
    /// Vectorizes loops with minimal code growth.
    Compact,
    /// Adds the loop passes of -O3 and `-funroll-loops`. Only a measurement shows whether that is profitable.
    Unrolled,
}

/// A label that names no copy on any architecture.
#[derive(Debug)]
pub struct InvalidCopyLabel {
    pub label: String,
}

impl Version {
    fn from_label(label: &str, guards: &'static dyn Guards) -> Option<Self> {
        let (level_name, profile) = match label.strip_suffix(UNROLLED_LABEL_SUFFIX) {
            Some(level_name) => (level_name, OptimizationProfile::Unrolled),
            None => (label, OptimizationProfile::Compact),
        };
        Some(Self { level: Level::from_name(guards, level_name).ok()?, profile })
    }

    /// Returns the standard spelling of `label`, such as `x86-64-v3` for `v3`. Any architecture's label is valid.
    pub fn canonicalize_label(label: &str) -> Result<String, InvalidCopyLabel> {
        match Self::find_in_any_architecture(label) {
            Some(version) => Ok(version.to_string()),
            None => Err(InvalidCopyLabel { label: label.to_owned() }),
        }
    }

    pub fn find_in_any_architecture(label: &str) -> Option<Self> {
        let mut all_guards =
            arch::ARCHITECTURES.iter().filter_map(|(_, architecture)| architecture.get_guards());
        all_guards.find_map(|guards| Self::from_label(label, guards))
    }

    /// Whether `label` is a copy that a trial builds by default. A feature name can also be a variant's target.
    pub fn is_standard_copy_label(label: &str) -> bool {
        let is_standard = |version: Self| {
            version.profile == OptimizationProfile::Unrolled
                || Level::list_standard_levels(version.level.guards).iter().any(|level| level.name == label)
        };
        Self::find_in_any_architecture(label).is_some_and(is_standard)
    }

    /// Whether `label` names a level or a feature of some architecture other than the one of `guards`.
    pub fn is_other_architecture_label(label: &str, guards: Option<&'static dyn Guards>) -> bool {
        Self::find_in_any_architecture(label).is_some()
            && guards.is_none_or(|guards| Self::from_label(label, guards).is_none())
    }

    /// Parses the `labels` that are valid for `guards`, and sorts them by ascending level. Each level gets one copy,
    /// which is the unrolled one if both are listed.
    pub fn parse_labels(labels: &[String], guards: &'static dyn Guards) -> Vec<Self> {
        let mut versions: Vec<Self> =
            labels.iter().filter_map(|label| Self::from_label(label, guards)).collect();
        versions.sort_by(|a, b| a.level.cmp(&b.level).then(b.profile.cmp(&a.profile)));
        versions.dedup_by(|a, b| a.level == b.level);
        versions
    }

    pub(super) fn list_auto_versions(request: &Request, guards: &'static dyn Guards) -> Vec<Self> {
        let levels =
            if request.levels.is_empty() { vec![Level::get_default(guards)] } else { request.levels.clone() };
        levels.into_iter().map(|level| Self { level, profile: OptimizationProfile::Compact }).collect()
    }

    /// Lists the copies that a trial build measures, except those that `function` already has as variants.
    pub(super) fn list_trial_versions(
        function: &Function,
        request: &Request,
        guards: &'static dyn Guards,
    ) -> Vec<Self> {
        let levels = if request.levels.is_empty() {
            Level::list_standard_levels(guards)
        } else {
            request.levels.clone()
        };
        let is_existing_variant = |version: &Self| {
            let mut variants = function.variant_list.iter().flat_map(|list| &list.variants);
            variants.any(|(variant, _)| variant.target == version.to_string())
        };
        let mut versions = Vec::new();
        for level in levels {
            // A level below the default level adds only a few instructions, which gain nothing from unrolling.
            let should_unroll = !function.loops.is_empty()
                && (level >= Level::get_default(guards) || !request.levels.is_empty());
            versions.push(Self { level: level.clone(), profile: OptimizationProfile::Compact });
            if should_unroll {
                versions.push(Self { level, profile: OptimizationProfile::Unrolled });
            }
        }
        versions.retain(|version| !is_existing_variant(version));
        versions
    }

    pub(super) fn format_symbol_suffix(&self) -> String {
        let profile_suffix = if self.profile == OptimizationProfile::Unrolled { "_unrolled" } else { "" };
        format!("auto_{}{profile_suffix}", self.level.format_symbol_suffix())
    }
}

/// Formats the label.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.level.name,
            if self.profile == OptimizationProfile::Unrolled { UNROLLED_LABEL_SUFFIX } else { "" }
        )
    }
}
