//! `clonescan check`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clonescan::lint::Rule;
use clonescan::project::escape_control_characters;
use clonescan::project::gate::{self, GateOptions};
use clonescan::project::input::{Input, load_input};
use clonescan::project::requirements::Requirements;
use clonescan::text::format_count;

use crate::EXIT_FINDINGS;

const ALL_RULES: &str = "all";

#[derive(clap::Args)]
pub struct Arguments {
    /// Dumps, recorded objects, archives or binaries, or directories of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateArguments,
    /// Fail if auto or a plan added no copy
    #[arg(long)]
    require_copies: bool,
    /// Fail if the copies increase the code size by more than this percentage
    #[arg(long, value_name = "PERCENT")]
    max_growth: Option<u32>,
    /// Fail if this plan no longer matches the build
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
}

// Shared with `scan`.
#[derive(clap::Args)]
pub struct GateArguments {
    /// Accept the findings listed in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write every finding that would fail the check to this file, and exit with 0
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    /// Accept redundant variants up to this total size
    #[arg(long, value_name = "BYTES")]
    max_wasted_bytes: Option<u64>,
    /// Also fail on these findings
    #[arg(long, value_name = "FINDING", value_delimiter = ',', value_parser = create_rule_parser())]
    deny: Vec<String>,
}

fn create_rule_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(Rule::ALL.map(Rule::get_id).into_iter().chain([ALL_RULES]))
}

impl GateArguments {
    pub fn has_options(&self) -> bool {
        self.baseline.is_some()
            || self.write_baseline.is_some()
            || self.max_wasted_bytes.is_some()
            || !self.deny.is_empty()
    }

    fn to_options(&self, requirements: Requirements) -> GateOptions {
        let is_denied = |rule: &Rule| self.deny.iter().any(|id| id == ALL_RULES || id == rule.get_id());
        GateOptions {
            baseline_path: self.baseline.clone(),
            max_wasted_bytes: self.max_wasted_bytes,
            denied_rules: Rule::ALL.into_iter().filter(is_denied).collect(),
            requirements,
        }
    }
}

pub fn run_check(arguments: Arguments, out: &mut impl Write) -> Result<ExitCode> {
    let requirements = Requirements {
        requires_copies: arguments.require_copies,
        max_growth_percent: arguments.max_growth,
        plan_path: arguments.plan,
    };
    run_gate(&load_input(&arguments.paths)?, &arguments.gate, requirements, out)
}

pub fn run_gate(
    input: &Input,
    arguments: &GateArguments,
    requirements: Requirements,
    out: &mut impl Write,
) -> Result<ExitCode> {
    let options = arguments.to_options(requirements);
    if let Some(path) = &arguments.write_baseline {
        let entry_count = gate::write_baseline(input, &options.denied_rules, path)?;
        writeln!(out, "Wrote {} to {}", format_count(entry_count, "finding"), path.display())?;
        return Ok(ExitCode::SUCCESS);
    }

    let result = gate::evaluate_gate(input, &options)?;
    for failure in &result.failures {
        writeln!(out, "{}", escape_control_characters(failure))?;
    }
    let (outcome, exit_code) = match result.failures.len() {
        0 => ("Passed".to_owned(), ExitCode::SUCCESS),
        count => (format!("Failed with {}", format_count(count, "finding")), ExitCode::from(EXIT_FINDINGS)),
    };
    writeln!(
        out,
        "{outcome}: {} in {}, {} {} wasted",
        format_count(result.function_count, "function"),
        format_count(result.unit_count, "unit"),
        result.wasted_size,
        if result.wasted_size.bytes == 1 { "byte" } else { "bytes" }
    )?;
    Ok(exit_code)
}
