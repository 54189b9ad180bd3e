//! The errors and notes about the plugin's arguments.

use std::fmt;

use crate::arch::guard::UnknownLevel;

#[derive(Debug, thiserror::Error)]
pub enum ArgumentError {
    #[error(
        "unknown argument `{0}`; the arguments are dump[=details], record, warn, prune[=marginal], \
         auto[=TARGET,...|off], fma, auto-budget=KIB|N%, auto-force=NAME,..., auto-exclude=NAME,..., \
         trial and plan=FILE"
    )]
    UnknownKey(String),
    #[error("`{argument}` is not valid; write {expected}")]
    InvalidValue { argument: String, expected: ArgumentSyntax },
    #[error(transparent)]
    UnknownLevel(#[from] UnknownLevel),
    #[error("{path}: {cause}")]
    UnreadablePlan { path: String, cause: Box<dyn std::error::Error> },
}

/// The valid forms of an argument.
#[derive(Debug)]
pub enum ArgumentSyntax {
    Dump,
    Prune,
    Plan,
    Budget,
    /// The argument with this key takes no value.
    NoValue(String),
    /// The argument with this key takes a list of function names.
    NameList(String),
}

impl fmt::Display for ArgumentSyntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dump => write!(f, "dump or dump=details"),
            Self::Prune => write!(f, "prune or prune=marginal"),
            Self::Plan => write!(f, "plan=FILE"),
            Self::Budget => write!(f, "auto-budget=KIB or auto-budget=N%, with a whole number"),
            Self::NoValue(key) => write!(f, "{key} with no value"),
            Self::NameList(key) => write!(f, "{key}=NAME,..."),
        }
    }
}

/// A valid argument that has no effect.
#[derive(Debug, thiserror::Error)]
pub enum IgnoredArgument {
    #[error(
        "the auto argument has no effect with the plan argument; list the copies in the plan, or remove one of the two"
    )]
    AutoWithPlan,
    #[error("the {0} argument has no effect without auto; add auto, or remove it")]
    RequiresAuto(&'static str),
}
