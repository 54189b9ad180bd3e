//! The lines of `-fdump-tree-clonescan`. Scripts match the tags in brackets and the symbols that follow them.

use super::size::format_bytes;
use std::fmt;

use super::plugin::Message;
use crate::analysis::Demangle;
use crate::ir::{Gap, RejectionReason, Size};
use crate::passes::multiversion::{KeptCopy, Version};
use crate::text::format_count;

/// A symbol, followed by its demangled name if that differs.
#[derive(Clone, Copy)]
pub struct SymbolName<'a> {
    pub symbol: &'a str,
    pub demangled: &'a str,
}

/// The representation in which two variants are compared.
#[derive(Clone, Copy)]
pub enum Representation {
    Gimple,
    Assembly,
}

pub enum DumpLine<'a> {
    Blank,

    Function(SymbolName<'a>),
    BlockCount(usize),
    StatementCount(usize),
    Fingerprint(u64),
    BlockHeader {
        index: usize,
    },
    Statement {
        number: usize,
        text: &'a str,
    },

    UnitAwaitingLink,
    Gap(&'a Gap),
    GroupAwaitingLink(SymbolName<'a>),
    SplitGroup(SymbolName<'a>),
    GroupHeader(SymbolName<'a>),
    Verdict {
        symbol: &'a str,
        is_redundant: bool,
        reason: &'a str,
    },
    FirstDifference {
        representation: Representation,
        line_number: usize,
    },
    /// `text` is `None` if the variant ends before the line that differs.
    DifferingLine {
        symbol: &'a str,
        text: Option<&'a str>,
    },
    ResolverRemoved(SymbolName<'a>),

    /// `replacement` is `None` if the variant was unreachable.
    VariantRemoved {
        symbol: &'a str,
        replacement: Option<&'a str>,
        size: Size,
    },
    RemovalTotal {
        variant_count: usize,
        size: Size,
    },
    VariantOmitted {
        symbol: &'a str,
        replacement: &'a str,
    },

    UnitRejected(&'a RejectionReason),
    FunctionRejected {
        symbol: &'a str,
        reason: &'a RejectionReason,
    },
    CopyRejected {
        symbol: &'a str,
        version: &'a Version,
        reason: &'a RejectionReason,
    },
    CopyKept {
        symbol: &'a str,
        version: &'a Version,
        copy: &'a KeptCopy,
        demangle: Demangle<'a>,
    },
}

impl fmt::Display for SymbolName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { symbol, demangled } = self;
        if symbol == demangled { write!(f, "{symbol}") } else { write!(f, "{symbol} ({demangled})") }
    }
}

impl fmt::Display for DumpLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Blank => Ok(()),
            Self::Function(name) => write!(f, "Function: {name}"),
            Self::BlockCount(count) => write!(f, "Basic blocks: {count}"),
            Self::StatementCount(count) => write!(f, "GIMPLE statements: {count}"),
            Self::Fingerprint(fingerprint) => write!(f, "Fingerprint: {fingerprint:016x}"),
            Self::BlockHeader { index } => write!(f, "  <bb {index}>"),
            Self::Statement { number, text } => write!(f, "  {number:4}: {text}"),
            Self::UnitAwaitingLink => write!(f, "No verdicts: {}", Message::AwaitingLink),
            Self::Gap(gap) => write!(f, "[UNJUDGED]: {gap}"),
            Self::GroupAwaitingLink(name) => write!(f, "[UNJUDGED]: {name} has no machine code yet"),
            Self::SplitGroup(name) => {
                write!(
                    f,
                    "[SPLIT]: {name} is split over LTO partitions; `clonescan report` joins their dumps"
                )
            }
            Self::GroupHeader(name) => write!(f, "[BASE] Found: {name}"),
            Self::Verdict { symbol, is_redundant: true, reason } => write!(f, "[PRUNE]: {symbol} ({reason})"),
            Self::Verdict { symbol, is_redundant: false, reason } => {
                write!(f, "[NO PRUNE]: {symbol} ({reason})")
            }
            Self::FirstDifference { representation: Representation::Gimple, line_number } => {
                write!(f, "  First difference, at statement {line_number}:")
            }
            Self::FirstDifference { representation: Representation::Assembly, line_number } => {
                write!(f, "  First difference, at assembly line {line_number}:")
            }
            Self::DifferingLine { symbol, text } => {
                write!(f, "    {symbol}: {}", text.unwrap_or("(end of function)"))
            }
            Self::ResolverRemoved(name) => {
                write!(f, "[DIRECT]: {name} has one variant left, so its resolver is removed")
            }
            Self::VariantRemoved { symbol, replacement: Some(replacement), size } => {
                write!(f, "[REMOVED]: {symbol} (replaced by {replacement}; {})", format_bytes(size))
            }
            Self::VariantRemoved { symbol, replacement: None, size } => {
                write!(f, "[REMOVED]: {symbol} (unreachable; {})", format_bytes(size))
            }
            Self::RemovalTotal { variant_count, size } => {
                write!(f, "Removed {}, saving {}", format_count(variant_count, "variant"), format_bytes(size))
            }
            Self::VariantOmitted { symbol, replacement } => {
                write!(f, "[OMITTED]: {symbol} (not in the plan; replaced by {replacement})")
            }
            Self::UnitRejected(reason) => write!(f, "[NO AUTO]: every function ({reason})"),
            Self::FunctionRejected { symbol, reason } => write!(f, "[NO AUTO]: {symbol} ({reason})"),
            Self::CopyRejected { symbol, version, reason } => {
                write!(f, "[NO AUTO]: {symbol} for {version} ({reason})")
            }
            Self::CopyKept { symbol, version, copy, demangle } => {
                let reason = copy.reason.format_message(demangle);
                write!(f, "[AUTO]: {symbol} for {version} ({reason}; {})", format_bytes(copy.size))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removal_total_is_singular_when_count_is_one() {
        let format_total = |variant_count, bytes| {
            DumpLine::RemovalTotal { variant_count, size: Size { bytes, is_estimate: true } }.to_string()
        };
        assert_eq!(format_total(1, 1), "Removed 1 variant, saving ~1 byte");
        assert_eq!(format_total(2, 1200), "Removed 2 variants, saving ~1,200 bytes");
    }
}
