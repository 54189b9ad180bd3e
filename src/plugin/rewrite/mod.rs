//! Applies the decisions of `passes`: it edits GCC's state and assembly, and writes the diagnostics, the dump and
//! the record.

pub mod comdat;
pub mod copies;
mod copy_results;
pub mod diagnostics;
pub mod dump;
pub mod link_check;
pub mod omission;
pub mod plan_file;
pub mod plan_notes;
pub mod prune;
pub mod record;
pub mod trial;

use super::options::PluginOptions;
use crate::diagnostics::plugin::Message;
use crate::gcc::{Gcc, Location, Severity};

fn format_message(message: Message<'_>) -> String {
    format!("clonescan: {message}")
}

fn emit_message(gcc: Gcc<'_>, severity: Severity, location: Location, message: Message<'_>) {
    gcc.emit_diagnostic(severity, location, &format_message(message));
}

pub fn emit_note(gcc: Gcc<'_>, location: Location, message: Message<'_>) {
    emit_message(gcc, Severity::Note, location, message);
}

/// Returns the severity for an incomplete analysis. With the `warn` argument, that must fail a `-Werror` build.
pub fn get_gap_severity(options: &PluginOptions) -> Severity {
    if options.warn { Severity::Warning } else { Severity::Note }
}
