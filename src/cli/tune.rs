//! `clonescan tune`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clonescan::ir::plan::{Plan, PlanEntry, Speed};
use clonescan::ir::trial::TrialVersion;
use clonescan::ir::{DEFAULT_TARGET, Size, names};
use clonescan::project::{demangle, escape_control_characters};
use clonescan::text::format_count;
use clonescan::tune::{FunctionSamples, TuneOptions, TuneProgress, TuneResult, tune_workload};
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};

use crate::print_diagnostic;

/// A function with a smaller share of the run time is shown only if the plan has a copy of it.
const MIN_DISPLAYED_SHARE: f64 = 0.01;

/// If the functions that were too noisy to measure have this share of the run time, the plan may miss a speedup.
const NOISE_WARNING_SHARE: f64 = 0.05;

/// The indices of the `time` and `bytes` columns.
const RIGHT_ALIGNED_COLUMNS: [usize; 2] = [1, 4];

#[derive(clap::Args)]
pub struct Arguments {
    /// The plan to write
    #[arg(short, long, value_name = "PLAN")]
    output: PathBuf,
    /// Add the timings of this workload or machine to the existing plan
    #[arg(long)]
    add: bool,
    /// The minimum number of runs; more follow until each version has three samples
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(6..))]
    runs: u32,
    /// The workload, which runs a build made with the plugin's trial argument
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

pub fn run_tune(Arguments { output, add, runs, command }: Arguments, out: &mut impl Write) -> Result<()> {
    let options = TuneOptions { plan_path: output, is_additive: add, min_run_count: runs, command };
    let style = ProgressStyle::with_template("run {pos} of {len} {wide_bar} {eta} left")?;
    let bar = ProgressBar::new(runs.into()).with_style(style);
    let result = tune_workload(&options, |progress| match progress {
        TuneProgress::RunStarted { run_number, run_count } => {
            bar.set_length(run_count.into());
            if bar.is_hidden() {
                print_diagnostic(format_args!("run {run_number} of {run_count}"));
            }
        }
        TuneProgress::RunFinished => bar.inc(1),
    });
    bar.finish_and_clear();

    let mut result = result?;
    result.functions.sort_by(|a, b| b.share.total_cmp(&a.share));
    write_speed_table(&result, out)?;
    write_rejections(&result.functions, out)?;
    Ok(write_summary(&result, &options.plan_path, out)?)
}

fn write_speed_table(result: &TuneResult, out: &mut impl Write) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["function", "time", "version", "speed", "bytes", ""]);
    for measured in result.functions.iter().filter(|measured| measured.function.versions.len() > 1) {
        let Some(entry) = find_plan_entry(&result.plan, measured) else { continue };
        if measured.share < MIN_DISPLAYED_SHARE && entry.copies.is_empty() {
            continue;
        }
        for (index, version) in measured.function.versions.iter().enumerate() {
            let function_cells =
                if index == 0 { format_name_and_share(measured) } else { Default::default() };
            table.add_row(function_cells.into_iter().chain(format_version_cells(entry, version)));
        }
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        if RIGHT_ALIGNED_COLUMNS.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    if !table.is_empty() {
        writeln!(out, "{}\n", table.trim_fmt())?;
    }
    Ok(())
}

fn find_plan_entry<'p>(plan: &'p Plan, measured: &FunctionSamples) -> Option<&'p PlanEntry> {
    let function = &measured.function;
    plan.functions.iter().find(|entry| entry.name == function.name && entry.file == function.file)
}

fn format_name_and_share(measured: &FunctionSamples) -> [String; 2] {
    let name = names::shorten_name(&demangle(&measured.function.name));
    [escape_control_characters(name), format!("{:.1}%", 100.0 * measured.share)]
}

fn format_version_cells(entry: &PlanEntry, version: &TrialVersion) -> [String; 4] {
    let latest_timing = entry.timings.last();
    let speed =
        latest_timing.and_then(|timing| timing.speeds.iter().find(|speed| speed.version == version.name));
    let is_built = if version.is_copy {
        entry.copies.contains(&version.name)
    } else {
        entry.builds_variant(&version.name)
    };
    [
        escape_control_characters(&version.name),
        format_speed(speed),
        Size { bytes: version.bytes, is_estimate: true }.to_string(),
        if is_built { "built" } else { "" }.to_owned(),
    ]
}

fn format_speed(speed: Option<&Speed>) -> String {
    match speed {
        Some(speed) if speed.version == DEFAULT_TARGET => "1".to_owned(),
        Some(speed) => format!("{:.2} ± {:.2}", speed.speed, speed.speed * speed.error),
        None => "not measured".to_owned(),
    }
}

/// Lists the hot functions that could not be copied, with the reasons.
fn write_rejections(functions: &[FunctionSamples], out: &mut impl Write) -> io::Result<()> {
    let mut lines = String::new();
    for measured in functions.iter().filter(|measured| measured.share >= MIN_DISPLAYED_SHARE) {
        if let Some(reason) = &measured.function.rejection {
            let [name, share] = format_name_and_share(measured);
            lines += &format!("  {share:>6}  {name}: {}\n", escape_control_characters(reason.to_string()));
        }
    }
    if !lines.is_empty() {
        writeln!(out, "Hot functions without copies\n{lines}")?;
    }
    Ok(())
}

fn write_summary(result: &TuneResult, plan_path: &Path, out: &mut impl Write) -> io::Result<()> {
    let entries = &result.plan.functions;
    writeln!(
        out,
        "Wrote {}, with copies of {} and {}.",
        plan_path.display(),
        format_count(entries.iter().filter(|entry| !entry.copies.is_empty()).count(), "function"),
        format_count(entries.iter().filter(|entry| entry.variants.is_some()).count(), "measured target list"),
    )?;
    if result.noisy_share >= NOISE_WARNING_SHARE {
        writeln!(
            out,
            "Timings are too noisy for functions that take {:.0}% of the run time; their plan entries are unchanged. \
             Use an idle machine, or more --runs.",
            100.0 * result.noisy_share
        )?;
    }
    if result.functions.iter().any(|measured| measured.uses_fma) {
        writeln!(out, "The trial build used the fma argument; pass it with the plan too.")?;
    }
    Ok(())
}
