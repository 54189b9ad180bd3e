//! Emits the notes and warnings about a translation unit.

use super::copies::Copies;
use super::{emit_message, emit_note, get_gap_severity};
use crate::analysis::UnitAnalysis;
use crate::diagnostics::plugin::Message;
use crate::gcc::{Gcc, Location, LtoStage, Severity, Symbol};
use crate::ir::{Variant, names};
use crate::lint::Rule;
use crate::passes::multiversion::Mode;
use crate::passes::reporting::{self, SplitImpact};
use crate::plugin::collect::version_table::VersionTable;
use crate::plugin::options::PluginOptions;

/// Reports what this compiler invocation cannot do, if the unit is affected. `has_candidates` tells whether any
/// function outside a configure probe could benefit from a copy.
pub fn report_limitations(
    gcc: Gcc<'_>,
    version_table: &VersionTable,
    copies: &Copies,
    options: &PluginOptions,
    has_candidates: impl Fn() -> bool,
) {
    if matches!(gcc.get_lto_stage(), LtoStage::Compiling { .. })
        && (!version_table.groups.is_empty() || has_candidates())
    {
        emit_note(gcc, Location::default(), Message::AwaitingLink);
    }
    if let Some(request) = &options.multiversioning
        && let Some(reason) = &copies.unit_rejection
        && has_candidates()
    {
        emit_note(gcc, Location::default(), Message::UnitRejected { mode: &request.mode, reason });
    }
}

pub fn is_in_configure_probe(gcc: Gcc<'_>, symbol: Symbol<'_>) -> bool {
    let source_path = if matches!(gcc.get_lto_stage(), LtoStage::Linking { .. }) {
        symbol.get_unit_path()
    } else {
        gcc.get_source_path()
    };
    reporting::is_configure_probe(&source_path)
}

pub fn report_rejected_copies(gcc: Gcc<'_>, copies: &Copies, mode: &Mode) {
    for rejection in &reporting::select_rejections(&copies.sets, mode, &gcc.get_source_path()) {
        emit_note(gcc, Location::default(), Message::CopyRejected { mode, rejection });
    }
}

/// Reports the causes of incomplete verdicts, groups split over LTO partitions, and findings. `is_stored` means that a record or a dump has the results too.
pub fn report_analysis(
    gcc: Gcc<'_>,
    analysis: &UnitAnalysis<'_>,
    version_table: &VersionTable,
    options: &PluginOptions,
    is_stored: bool,
) {
    for gap in &analysis.unit.gaps {
        emit_message(gcc, get_gap_severity(options), Location::default(), Message::IncompleteVerdicts(gap));
    }
    if let Some(impact) = SplitImpact::classify(options.warn, options.prune.is_some(), is_stored) {
        for (info, group) in version_table.group_infos.iter().zip(&analysis.unit.groups) {
            // Only the partition that has the default variant reports the group.
            if info.is_split && group.variants.first().is_some_and(Variant::is_default) {
                let message = Message::SplitGroup { function: &gcc.demangle(&group.name), impact };
                emit_message(gcc, get_gap_severity(options), info.location, message);
            }
        }
    }
    if options.warn || !(options.has_arguments || is_stored) {
        report_findings(gcc, analysis, version_table, options);
    }
}

/// With the `warn` argument, each finding is a warning. Without it, only redundant variants get a note.
fn report_findings(
    gcc: Gcc<'_>,
    analysis: &UnitAnalysis<'_>,
    version_table: &VersionTable,
    options: &PluginOptions,
) {
    let demangle = |symbol: &str| names::format_diagnostic_name(symbol, gcc.demangle(symbol));
    for finding in &analysis.collect_findings(&demangle) {
        let info = &version_table.group_infos[finding.group_id];
        if info.is_split || !(options.warn || finding.rule == Rule::Redundant) {
            continue;
        }
        let description = &analysis.format_finding(finding, &demangle);
        if options.warn {
            let (id, remedy) = (finding.rule.get_id(), &finding.format_remedy());
            emit_message(
                gcc,
                Severity::Warning,
                info.location,
                Message::FindingWarning { description, remedy, id },
            );
        } else {
            emit_note(gcc, info.location, Message::FindingNote { description });
        }
    }
}
