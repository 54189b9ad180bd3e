//! The text report. Each section is limited to a few rows, unless `show_all` is set.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;

use crate::ir::plan::Plan;
use crate::ir::{EmissionStatus, Size};
use crate::lint::{Finding, Rule};
use crate::text::format_count;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};

use super::measured::list_measurements;
use super::remedies::Remedies;
use super::symbols::{demangle_symbols, format_symbol};
use super::totals::{Target, count_verdicts};
use super::wording::{self, Recommendation, format_bytes};
use crate::project::{Function, Project, escape_control_characters, format_display_name};

const HEADING: Style = Style::new().bold();
const ALERT: Style = AnsiColor::Red.on_default().bold();
const ADVISED: Style = AnsiColor::Green.on_default();

/// Like `writeln!`, but escapes the control characters in names and paths from the input.
macro_rules! write_escaped {
    ($out:expr, $($format:tt)*) => {
        writeln!($out, "{}", escape_control_characters(format!($($format)*)))
    };
}

pub fn write_text(project: &Project<'_>, plan: &Plan, show_all: bool, out: &mut impl Write) -> Result<()> {
    let get_limit = |default_limit: usize| if show_all { usize::MAX } else { default_limit };
    let (totals, targets) = count_verdicts(project);
    let advice = project.compute_advice();
    let remedies = Remedies::new(&advice);
    let crashes = collect_findings(project, Rule::KnownCrash);
    if !crashes.is_empty() {
        writeln!(out, "{ALERT}This build can crash{ALERT:#}")?;
        write_findings(&crashes, &remedies, show_all, out)?;
        writeln!(out)?;
    }
    for (line_index, line) in wording::format_summary(project, &totals, plan).iter().enumerate() {
        let style = if line_index == 0 { HEADING } else { Style::new() };
        writeln!(out, "{style}{}{style:#}", escape_control_characters(line))?;
    }
    if totals.variants > 0 {
        writeln!(out, "\n{}", format_target_table(&targets, get_limit(20)))?;
    }
    write_most_wasteful_functions(project, get_limit(3), out)?;
    if show_all {
        write_variants(project, out)?;
    }
    write_finding_sections(project, &remedies, show_all, out)?;
    let advice: Vec<Recommendation> = advice.iter().flat_map(Recommendation::list_all).collect();
    advice
        .iter()
        .take(get_limit(2))
        .try_for_each(|advice| write_recommendation(advice, get_limit(2), out))?;
    write_omitted_count(advice.len(), get_limit(2), "the rest of the advice", out)?;
    write_copies(project, get_limit(8), out)?;
    write_rejections(project, show_all, out)?;
    write_speeds(plan, get_limit(8), out)?;
    if totals.useful > 0 || !project.copies.is_empty() {
        writeln!(out, "\n{}", wording::get_caveat(plan))?;
    }
    if totals.bytes.is_estimate
        || totals.removed_bytes.is_estimate
        || project.copies.iter().any(|copy| copy.size.is_estimate)
    {
        writeln!(out, "\n~ marks an estimate, for code that was not assembled with a record.")?;
    }
    Ok(())
}

fn write_heading(text: &str, out: &mut impl Write) -> Result<()> {
    Ok(writeln!(out, "\n{HEADING}{}{HEADING:#}", escape_control_characters(text))?)
}

/// Writes how many of `total_count` rows exceed `limit`, if any do.
fn write_omitted_count(
    total_count: usize,
    limit: usize,
    description: &str,
    out: &mut impl Write,
) -> Result<()> {
    if total_count > limit {
        writeln!(out, "  --all shows {description}: {} more", total_count - limit)?;
    }
    Ok(())
}

fn format_target_table(targets: &[Target<'_>], limit: usize) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header([
        "target",
        "useful",
        "marginal",
        "redundant",
        "bytes",
        "wasted",
    ]);
    for Target { target, counts } in targets.iter().take(limit) {
        let count_cells = [counts.useful, counts.marginal, counts.identical + counts.equivalent]
            .map(|count| count.to_string());
        let sizes = [counts.bytes, counts.wasted_bytes].map(|size| size.to_string());
        table.add_row([escape_control_characters(target)].into_iter().chain(count_cells).chain(sizes));
    }
    if targets.len() > limit {
        table.add_row([format!("and {} more", targets.len() - limit)]);
    }
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

fn write_most_wasteful_functions(project: &Project<'_>, limit: usize, out: &mut impl Write) -> Result<()> {
    // A static function in a header is in many units.
    let mut by_source: BTreeMap<_, Size> = BTreeMap::new();
    for function in project.list_functions() {
        *by_source.entry((&function.group.location, &function.group.name)).or_default() +=
            function.compute_wasted_size();
    }
    let mut wasted_sizes: Vec<_> = by_source.into_iter().filter(|(_, size)| size.bytes > 0).collect();
    wasted_sizes.sort_by_key(|(_, size)| Reverse(size.bytes));
    if !wasted_sizes.is_empty() {
        write_heading("Most wasted bytes", out)?;
    }
    for ((location, name), size) in wasted_sizes.iter().take(limit) {
        write_escaped!(out, "  {:>9}  {}  {location}", size.to_string(), format_display_name(name))?;
    }
    Ok(())
}

fn write_variants(project: &Project<'_>, out: &mut impl Write) -> Result<()> {
    if project.list_functions().len() > 0 {
        write_heading("Variants", out)?;
    }
    for function in project.list_functions() {
        let repeat_note = match function.repeat_count {
            0 => String::new(),
            repeat_count => format!(", emitted in {} units", repeat_count + 1),
        };
        write_escaped!(out, "  {}  {}{repeat_note}", function.format_short_name(), function.group.location)?;
        for (id, variant, _) in function.list_variants() {
            let removed = if variant.emission == EmissionStatus::Emitted { "" } else { ", removed" };
            let reason = demangle_symbols(&function.analysis.format_verdict_reason(id, &format_display_name));
            write_escaped!(out, "    {}, {}{removed}: {reason}", variant.target, format_bytes(variant.size))?;
        }
    }
    Ok(())
}

/// Writes all findings except `known-crash`, which precedes the summary.
fn write_finding_sections(
    project: &Project<'_>,
    remedies: &Remedies,
    show_all: bool,
    out: &mut impl Write,
) -> Result<()> {
    let mut title = Some("Findings");
    for rule in Rule::ALL
        .into_iter()
        .filter(|&rule| rule != Rule::KnownCrash && (show_all || rule != Rule::Redundant))
    {
        let findings = collect_findings(project, rule);
        if !findings.is_empty() {
            if let Some(title) = title.take() {
                write_heading(title, out)?;
            }
            write_findings(&findings, remedies, show_all, out)?;
        }
    }
    Ok(())
}

fn collect_findings<'p, 'u>(project: &'p Project<'u>, rule: Rule) -> Vec<(Function<'p, 'u>, &'p Finding)> {
    let findings = project.list_functions().filter_map(|function| {
        Some((function, function.findings.iter().find(|finding| finding.rule == rule)?))
    });
    findings.collect()
}

/// Writes `findings`, which must be non-empty and belong to one rule. Without `show_all`, only the first is listed.
fn write_findings(
    findings: &[(Function<'_, '_>, &Finding)],
    remedies: &Remedies,
    show_all: bool,
    out: &mut impl Write,
) -> Result<()> {
    let rule = findings[0].1.rule;
    writeln!(
        out,
        "  {} in {}: {}",
        rule.get_id(),
        format_count(findings.len(), "function"),
        rule.get_summary()
    )?;
    let shown = findings.iter().take(if show_all { usize::MAX } else { 1 });
    let mut lines: Vec<_> = shown
        .map(|&(function, finding)| {
            (
                &function.group.location,
                function.format_finding(finding),
                remedies.format_remedy(function, finding),
            )
        })
        .collect();
    lines.dedup();
    for (location, message, remedy) in lines {
        write_escaped!(out, "    {location}: {}", demangle_symbols(&message))?;
        write_escaped!(out, "      remedy: {}", demangle_symbols(&remedy))?;
    }
    Ok(())
}

fn write_recommendation(advice: &Recommendation, limit: usize, out: &mut impl Write) -> Result<()> {
    write_heading(&advice.heading, out)?;
    if advice.locations.len() > 2 && advice.locations.len() <= limit {
        write_escaped!(out, "  at:  {}", advice.locations.join(", "))?;
    }
    write_escaped!(out, "  now: {}", advice.current)?;
    if let Some(attribute) = &advice.attribute {
        writeln!(out, "  use: {ADVISED}{}{ADVISED:#}", escape_control_characters(attribute))?;
    }
    write_escaped!(out, "  {}", advice.outcome)?;
    for shorter in advice.shorter.iter().take(limit) {
        write_escaped!(out, "  {}", shorter.outcome)?;
    }
    Ok(())
}

fn write_copies(project: &Project<'_>, limit: usize, out: &mut impl Write) -> Result<()> {
    let mut copies = project.copies.clone();
    copies.sort_by_key(|copy| Reverse(copy.size.bytes));
    if !copies.is_empty() {
        write_heading("Added versions, in bytes", out)?;
    }
    for copy in copies.iter().take(limit) {
        let (size, name) = (copy.size.to_string(), format_symbol(&copy.function));
        write_escaped!(
            out,
            "  {size:>9}  {name} for {}  {}: {}",
            copy.target,
            copy.location,
            demangle_symbols(&copy.reason.format_message(&format_display_name))
        )?;
    }
    write_omitted_count(copies.len(), limit, "the other versions", out)
}

fn write_rejections(project: &Project<'_>, show_all: bool, out: &mut impl Write) -> Result<()> {
    if project.rejections.is_empty() {
        return Ok(());
    }
    if !show_all {
        return Ok(writeln!(out, "\n--all shows the copies that auto rejected, with the reasons.")?);
    }
    write_heading("Rejected by auto", out)?;
    for rejection in &project.rejections {
        write_escaped!(out, "  {}", wording::format_rejection(rejection))?;
    }
    Ok(())
}

fn write_speeds(plan: &Plan, limit: usize, out: &mut impl Write) -> Result<()> {
    for measurements in list_measurements(plan).chunk_by(|a, b| (a.cpu, a.workload) == (b.cpu, b.workload)) {
        write_heading(
            &format!(
                "Speed relative to the default, for {} on {}",
                measurements[0].workload, measurements[0].cpu
            ),
            out,
        )?;
        for measurement in measurements.iter().take(limit) {
            write_escaped!(out, "  {}, {:.1}% of the time", measurement.name, 100.0 * measurement.share)?;
            for version in &measurement.versions {
                let built = if version.built { "; built" } else { "" };
                write_escaped!(out, "    {}: {}{built}", version.speed.version, version.outcome)?;
            }
            if !measurement.unmeasured.is_empty() {
                write_escaped!(out, "    not measured: {}", measurement.unmeasured.join(", "))?;
            }
        }
        write_omitted_count(measurements.len(), limit, "the other functions", out)?;
    }
    Ok(())
}
