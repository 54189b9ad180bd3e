//! The architecture-specific facts about targets that lint rules and advice need.
//!
//! Every `gcc_version` parameter is a major version, or 0 if the version is unknown.

use crate::ir::Variant;

/// A target that nearly all the CPUs of a weaker target support.
pub struct StrongerTarget {
    pub deficiency: TargetDeficiency,
    pub target: &'static str,
    /// The oldest GCC that can dispatch on `target`.
    pub min_gcc_version: u32,
}

/// What the code for a weaker target lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetDeficiency {
    /// It calls the library function `symbol`, for which the stronger target has an instruction.
    LibraryCall { symbol: String },
    /// It has no FMA, although the `fma` variant uses it.
    NoFma,
    /// A loop shifts by `%cl`, because the target lacks BMI2.
    NoBmi2Shifts,
    /// A loop processes 8-bit or 16-bit elements in 256-bit vectors, because the target lacks AVX512BW.
    NoAvx512Bw,
}

#[allow(unused_variables)]
pub trait Remedies: Sync {
    /// Returns GCC's name for the feature that the predefined macro `name` indicates.
    fn map_macro_to_feature(&self, name: &str) -> Option<String> {
        None
    }

    /// Returns the attribute that declares a hand-written version for one target.
    fn get_version_attribute(&self) -> &'static str {
        "target"
    }

    /// Returns the syntax of an ISA level, such as `arch=x86-64-vN`, if `gcc_version` can dispatch on levels.
    fn get_level_pattern(&self, gcc_version: u32) -> Option<&'static str> {
        None
    }

    /// Whether current CPUs lack `target` although they have later features. No target should be dropped in
    /// favor of an obsolete one.
    fn is_obsolete(&self, target: &str) -> bool {
        false
    }

    /// Returns one target that has the features of both `targets`.
    fn combine_targets(&self, targets: [&str; 2], gcc_version: u32) -> Option<String> {
        None
    }

    /// Returns the target with the vector width of the most common CPUs, unless one of `targets` already gives
    /// those CPUs that width.
    fn find_missing_vector_target(&self, targets: &[&str], gcc_version: u32) -> Option<&'static str> {
        None
    }

    /// Returns a target that would improve the code of `variant`. `siblings` are all the variants of its function.
    fn find_stronger_target(&self, variant: &Variant, siblings: &[Variant]) -> Option<StrongerTarget> {
        None
    }
}

/// The defaults, for an architecture without specific remedies.
pub struct GenericRemedies;

impl Remedies for GenericRemedies {}

/// Whether `gcc_version` is `min_version` or newer. An unknown version counts as the newest.
pub fn is_gcc_at_least(gcc_version: u32, min_version: u32) -> bool {
    gcc_version == 0 || gcc_version >= min_version
}
