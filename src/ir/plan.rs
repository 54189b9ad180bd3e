//! A plan: which versions of each function to build, and the timings that justify the choice.
//!
//! ```text
//! name = "f", listed = ["default", "avx", "avx2"], variants = ["avx2"]
//!
//! builds_variant("default")  true    always built
//! builds_variant("avx")      false   listed, but not in `variants`
//! builds_variant("avx512f")  true    added to the source after the plan was made
//! ```

use serde::{Deserialize, Serialize};

use super::{DEFAULT_TARGET, SourceLocation, names};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub functions: Vec<PlanEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanEntry {
    /// The function's symbol, without GCC's optimization suffixes.
    pub name: String,
    /// The base name of the source file, for a function that is not externally visible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The targets of its `target_clones` list that are compiled. `None` compiles them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variants: Option<Vec<String>>,
    /// The whole `target_clones` list when the plan was made. A target that is added later is compiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<Vec<String>>,
    /// The copies to add. Each label is an ISA level with an optional optimization profile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<String>,
    #[serde(default, rename = "timing", skip_serializing_if = "Vec::is_empty")]
    pub timings: Vec<Timing>,
}

/// The measurements of one function for one workload on one CPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    pub cpu: String,
    pub workload: String,
    /// The function's fraction of the workload's CPU time, from 0 to 1.
    pub share: f64,
    pub speeds: Vec<Speed>,
    /// The versions that did not run, because this CPU does not support them or the function was not called.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmeasured: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Speed {
    /// The version label: `default`, a `target_clones` target, or a copy label.
    pub version: String,
    /// The speed relative to the default version.
    pub speed: f64,
    /// The smallest relative difference that exceeds the measurement noise.
    pub error: f64,
    pub bytes: u64,
}

impl Timing {
    pub fn has_same_conditions(&self, other: &Self) -> bool {
        (&self.cpu, &self.workload) == (&other.cpu, &other.workload)
    }
}

impl PlanEntry {
    /// Whether the plan compiles the variant for `target`.
    pub fn builds_variant(&self, target: &str) -> bool {
        self.names_variant(target) || self.predates_target(target)
    }

    /// Whether `variants` selects `target`, explicitly or by being absent.
    pub fn names_variant(&self, target: &str) -> bool {
        target == DEFAULT_TARGET
            || self.variants.as_ref().is_none_or(|variants| variants.iter().any(|name| name == target))
    }

    /// Whether `target` was added to the source after the plan was made. A hand-written entry cannot show that.
    pub fn predates_target(&self, target: &str) -> bool {
        let timed_versions = self
            .timings
            .iter()
            .flat_map(|timing| timing.speeds.iter().map(|speed| &speed.version).chain(&timing.unmeasured));
        let mut known_targets = self.listed.iter().flatten().chain(timed_versions).peekable();
        known_targets.peek().is_some() && known_targets.all(|name| name != target)
    }

    /// Whether the entry changes the build, as opposed to only holding timings.
    pub fn has_effect(&self) -> bool {
        self.variants.is_some() || !self.copies.is_empty()
    }
}

impl Plan {
    /// The entry for the function with this symbol, defined at `location`.
    pub fn find_entry(&self, symbol: &str, location: &SourceLocation) -> Option<&PlanEntry> {
        // An entry with a file sorts after one without, and is the more specific match.
        self.list_entries_by_name(symbol)
            .filter(|entry| entry.file.as_deref().is_none_or(|file| file == location.get_file_name()))
            .last()
    }

    /// The entries for functions with this symbol, in any file.
    pub fn list_entries_by_name(&self, symbol: &str) -> impl Iterator<Item = &PlanEntry> {
        let name = names::strip_optimization_suffixes(symbol);
        let start = self.functions.partition_point(|entry| entry.name < name);
        self.functions[start..].iter().take_while(move |entry| entry.name == name)
    }

    /// Sorts `functions` by name and file, which [`Self::find_entry`] requires.
    pub fn new(mut functions: Vec<PlanEntry>) -> Self {
        functions.sort_by(|a, b| (&a.name, &a.file).cmp(&(&b.name, &b.file)));
        Self { functions }
    }
}
