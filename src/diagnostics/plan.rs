//! Formats the errors in a plan, and the mismatches between a plan and a build.

use std::fmt;

use crate::analysis::Demangle;
use crate::passes::multiversion::{InvalidCopyLabel, Mode};
use crate::passes::plan_check::PlanMismatch;

impl PlanMismatch {
    pub fn format_message(&self, demangle: Demangle<'_>) -> String {
        match self {
            Self::TrialUnit { source } => {
                format!("{source} is a trial build; rebuild it with the plan argument")
            }
            Self::UnplannedUnit { source } => {
                format!("{source} was built without a plan; rebuild it with the plan argument")
            }
            Self::UnlistedFunction { function, location } => format!(
                "{location}: {} has variants, and the plan does not list it; regenerate the plan",
                demangle(function)
            ),
            Self::ExtraVariants { function, location, targets } => format!(
                "{location}: {} has variants for {}, and the plan does not list them; rebuild, or regenerate the plan",
                demangle(function),
                targets.join(", ")
            ),
            Self::ExtraCopy { function, location, label } => format!(
                "{location}: {} has a copy for {label}, and the plan does not list it; rebuild with this plan",
                demangle(function)
            ),
            Self::MissingVersions { function, labels } => format!(
                "the plan has {} for {}, and the build does not; rebuild, or regenerate the plan",
                demangle(function),
                labels.join(", ")
            ),
        }
    }
}

impl fmt::Display for InvalidCopyLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` is not a copy label; write an ISA level such as `x86-64-v3` or `sve2`, optionally followed by \
             ` unrolled`",
            self.label
        )
    }
}

/// Names the source of a request for copies, as the subject of a sentence.
impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Trial { .. } => "trial",
            Self::Planned(_) => "the plan's list of copies",
        })
    }
}
