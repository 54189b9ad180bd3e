//! The notes, warnings and errors that the plugin emits through GCC, without their `clonescan: ` prefix.

use std::{fmt, io};

use super::arguments::IgnoredArgument;
use crate::analysis::Demangle;
use crate::ir::{Gap, RejectionReason};
use crate::passes::multiversion::Mode;
use crate::passes::plan_entries::UnusableEntry;
use crate::passes::reporting::SplitImpact;
use crate::passes::version_set::CopyRejection;

pub enum Message<'a> {
    AlreadyLoaded {
        plugin_name: &'a str,
    },
    /// GCC parsed `-fdump-tree-clonescan` before the plugin registered its pass, and printed an error.
    DumpOptionRejected {
        plugin_name: &'a str,
    },
    IgnoredArgument(&'a IgnoredArgument),
    DumpWriteFailed(&'a io::Error),
    PlanTrailerFailed {
        plan_path: &'a str,
        error: &'a io::Error,
    },

    /// An LTO compile, in which the plugin's passes do not run.
    AwaitingLink,
    /// The assembler prints this one. It is part of LTO objects, and must contain no quote or backslash.
    LinkWithoutPlugin,
    SplitGroup {
        function: &'a str,
        impact: SplitImpact,
    },

    UnusableEntry(&'a UnusableEntry, Demangle<'a>),
    /// `reason` rules out copies in the whole translation unit.
    UnitRejected {
        mode: &'a Mode,
        reason: &'a RejectionReason,
    },
    CopyRejected {
        mode: &'a Mode,
        rejection: &'a CopyRejection<'a>,
    },
    PruningDisabled(&'a RejectionReason),
    VariantKept {
        symbol: &'a str,
        reason: &'a RejectionReason,
    },
    EditsDiscarded(&'a RejectionReason),

    IncompleteVerdicts(&'a Gap),
    FindingNote {
        description: &'a str,
    },
    FindingWarning {
        description: &'a str,
        remedy: &'a dyn fmt::Display,
        id: &'a str,
    },
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AlreadyLoaded { plugin_name } => write!(
                f,
                "the plugin is already loaded, so {plugin_name} and its arguments are ignored; \
                 remove one -fplugin option"
            ),
            Self::DumpOptionRejected { plugin_name } => write!(
                f,
                "-fplugin-arg-{plugin_name}-dump writes the same dump without GCC's error about the option"
            ),
            Self::IgnoredArgument(argument) => write!(f, "{argument}"),
            Self::DumpWriteFailed(error) => write!(f, "cannot write the dump: {error}"),
            Self::PlanTrailerFailed { plan_path, error } => {
                write!(f, "cannot add the plan {plan_path} to the preprocessor output: {error}")
            }
            Self::AwaitingLink => write!(
                f,
                "with -flto, machine code is generated at link time; \
                 pass the plugin and its arguments to the link command too"
            ),
            Self::LinkWithoutPlugin => write!(
                f,
                "this LTO link does not load the plugin, so its arguments have no effect; \
                 link with the flag from `clonescan flags --specs`"
            ),
            Self::SplitGroup { function, impact } => {
                let advice = match impact {
                    SplitImpact::NoWarnings => {
                        ", so its variants cannot be compared; use -flto-partition=one"
                    }
                    SplitImpact::IncompletePruning => {
                        ", so some of its variants cannot be pruned; use -flto-partition=one"
                    }
                    SplitImpact::RequiresRecord => {
                        "; for its verdicts, use the record argument and `clonescan report`"
                    }
                };
                write!(f, "{function} is split over LTO partitions{advice}")
            }
            Self::UnusableEntry(entry, demangle) => write_unusable_entry(f, entry, demangle),
            Self::UnitRejected { mode, reason } => {
                write!(f, "{mode} has no effect in this translation unit: {reason}")
            }
            Self::CopyRejected { mode, rejection } => write_rejection(f, mode, rejection),
            Self::PruningDisabled(reason) => write!(f, "keeping all variants: {reason}"),
            Self::VariantKept { symbol, reason } => write!(f, "keeping {symbol}: {reason}"),
            Self::EditsDiscarded(reason) => {
                write!(f, "discarding all edits to this translation unit's assembly: {reason}")
            }
            Self::IncompleteVerdicts(gap) => write!(f, "the verdicts are incomplete: {gap}"),
            Self::FindingNote { description } => write!(f, "{description}"),
            Self::FindingWarning { description, remedy, id } => write!(f, "{description}; {remedy} [{id}]"),
        }
    }
}

fn write_unusable_entry(
    f: &mut fmt::Formatter<'_>,
    entry: &UnusableEntry,
    demangle: Demangle<'_>,
) -> fmt::Result {
    match entry {
        UnusableEntry::NoTargetClones { function } => write!(
            f,
            "the plan lists variants of {function}, which has no target_clones attribute; regenerate the plan"
        ),
        UnusableEntry::UnmangledName { entry_name, symbol } => write!(
            f,
            "the plan's entry `{entry_name}` does not match this function; name it by its symbol, {symbol}"
        ),
        UnusableEntry::UnknownTarget { function, target } => write!(
            f,
            "the plan lists the variant `{target}` of {}, which its target_clones attribute lacks; \
             regenerate the plan",
            demangle(function)
        ),
        UnusableEntry::MissingFunction { function, file_name } => write!(
            f,
            "the plan lists {} in {file_name}, which has no such function after inlining; regenerate the plan",
            demangle(function)
        ),
    }
}

fn write_rejection(f: &mut fmt::Formatter<'_>, mode: &Mode, rejection: &CopyRejection<'_>) -> fmt::Result {
    let (function, reason) = (&rejection.function.source_name, rejection.reason);
    match (mode, rejection.version) {
        (Mode::Planned(_), Some(version)) => {
            write!(f, "the plan's {version} copy of {function} cannot be built: {reason}")
        }
        (Mode::Planned(_), None) => write!(f, "the plan's copies of {function} cannot be built: {reason}"),
        _ => write!(f, "{mode} makes no copy in this translation unit; {function}: {reason}"),
    }
}
