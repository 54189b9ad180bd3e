//! `clonescan scan`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clonescan::project::requirements::Requirements;
use clonescan::scan::Scan;
use indicatif::ProgressBar;

use crate::check::{GateArguments, run_gate};
use crate::report::{Format, OutputArguments, print_report};
use crate::{EXIT_ERROR, print_diagnostic};

#[derive(clap::Args)]
pub struct Arguments {
    /// The build directory, or its compile_commands.json
    #[arg(short = 'p', long = "build", value_name = "BUILD_DIR")]
    build: PathBuf,
    /// The number of translation units to compile in parallel [default: one for each CPU]
    #[arg(short, long)]
    pub jobs: Option<usize>,
    #[command(flatten)]
    output: OutputArguments,
    /// Exit as `clonescan check` would; its options imply this
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    gate: GateArguments,
}

pub fn run_scan(arguments: &Arguments, out: &mut impl Write) -> Result<ExitCode> {
    let scan = Scan::new(&arguments.build)?;
    let progress = ProgressBar::new(scan.count_units() as u64);
    let failures = scan.compile_units(|| progress.inc(1));
    progress.finish_and_clear();

    let failure_count = failures.len();
    for failure in failures {
        print_diagnostic(format_args!("{:#}", anyhow::Error::new(failure)));
    }
    ensure!(failure_count < scan.count_units(), "no unit could be scanned");

    let input = scan.load_input()?;
    print_report(&input, &[], &arguments.output, out)?;
    if failure_count > 0 {
        return Ok(ExitCode::from(EXIT_ERROR));
    }
    if !arguments.check && !arguments.gate.has_options() {
        return Ok(ExitCode::SUCCESS);
    }
    if arguments.output.format == Format::Text {
        writeln!(out)?;
        run_gate(&input, &arguments.gate, Requirements::default(), out)
    } else {
        // Standard output must stay machine-readable.
        run_gate(&input, &arguments.gate, Requirements::default(), &mut io::stderr())
    }
}
