//! `clonescan report`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clonescan::project::input::{Input, load_input};
use clonescan::project::plan::{is_plan_file, read_plans};
use clonescan::report::{self, ReportFormat, ReportOptions};

use crate::print_diagnostic;

#[derive(clap::Args)]
pub struct Arguments {
    /// Dumps, recorded objects, archives or binaries, directories of them, or plans
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArguments,
}

// Shared with `scan`.
#[derive(clap::Args)]
pub struct OutputArguments {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// In text format, list every variant, finding, target list and rejection instead of a summary
    #[arg(long)]
    all: bool,
    /// Show the speeds that `clonescan tune` measured for this plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Html,
    /// A plan that omits the variants that `prune` would remove
    Plan,
}

impl From<Format> for ReportFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Text => Self::Text,
            Format::Json => Self::Json,
            Format::Sarif => Self::Sarif,
            Format::Html => Self::Html,
            Format::Plan => Self::Plan,
        }
    }
}

pub fn run_report(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let (plan_paths, build_paths): (Vec<PathBuf>, Vec<PathBuf>) =
        arguments.paths.iter().cloned().partition(|path| is_plan_file(path));
    let input = if build_paths.is_empty() { Input::default() } else { load_input(&build_paths)? };
    print_report(&input, &plan_paths, &arguments.output, out)
}

/// Writes the report to `out`, and its warnings to standard error.
pub fn print_report(
    input: &Input,
    plan_paths: &[PathBuf],
    arguments: &OutputArguments,
    out: &mut impl Write,
) -> Result<()> {
    let plan = read_plans(plan_paths.iter().chain(&arguments.plan))?;
    for warning in report::list_warnings(input, &plan) {
        print_diagnostic(warning);
    }
    let options = ReportOptions { format: arguments.format.into(), shows_all: arguments.all };
    Ok(out.write_all(&report::render_report(input, &plan, options)?)?)
}
