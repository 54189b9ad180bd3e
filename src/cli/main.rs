//! The `clonescan` command. Each subcommand's module parses its arguments, calls the library, prints the result
//! and chooses the exit code.

mod check;
mod diff;
mod flags;
mod install;
mod manual;
mod report;
mod scan;
mod tune;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

const EXIT_FINDINGS: u8 = 1;
const EXIT_ERROR: u8 = 2;

/// Finds redundant target_clones variants, and reports which targets are worth their code size
#[derive(Parser)]
#[command(name = "clonescan", version)]
enum Command {
    /// Build the plugin for a compiler, and install it
    Install(install::Arguments),
    /// Remove the plugin installed for a compiler
    Uninstall(install::Arguments),
    /// Print the flags that load the plugin into a compiler
    Flags(flags::Arguments),
    /// Analyze a compile_commands.json without modifying the build
    Scan(scan::Arguments),
    /// Summarize dumps, objects, archives, binaries, or directories of them
    Report(report::Arguments),
    /// Exit with 0 when clean, 1 on redundant variants, and 2 on no data or an error
    Check(check::Arguments),
    /// Show how a function's variants differ
    Diff(diff::Arguments),
    /// Run a workload on a trial build, time each version of each function, and write a plan
    Tune(tune::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

fn main() -> ExitCode {
    run_and_print(Command::parse()).unwrap_or_else(|error| {
        print_diagnostic(format_args!("{error:#}"));
        ExitCode::from(EXIT_ERROR)
    })
}

fn run_and_print(command: Command) -> Result<ExitCode> {
    let thread_count = if let Command::Scan(arguments) = &command { arguments.jobs.unwrap_or(0) } else { 0 };
    // Standard output is buffered until the end, so that a closed pipe cannot change the exit code.
    let mut output = Vec::new();
    let exit_code = create_thread_pool(thread_count)?.install(|| run_subcommand(command, &mut output))?;
    match anstream::stdout().write_all(&output) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(exit_code),
    }
}

/// A `thread_count` of 0 selects one thread for each CPU. If a resource limit prevents threads from starting,
/// the pool uses only the current thread.
fn create_thread_pool(thread_count: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build();
    Ok(pool.or_else(|_| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build())?)
}

fn run_subcommand(command: Command, out: &mut Vec<u8>) -> Result<ExitCode> {
    match command {
        Command::Install(arguments) => install::run_install(arguments, out)?,
        Command::Uninstall(arguments) => install::run_uninstall(arguments, out)?,
        Command::Flags(arguments) => flags::run_flags(arguments, out)?,
        Command::Scan(arguments) => return scan::run_scan(&arguments, out),
        Command::Report(arguments) => report::run_report(&arguments, out)?,
        Command::Check(arguments) => return check::run_check(arguments, out),
        Command::Diff(arguments) => diff::run_diff(arguments, out)?,
        Command::Tune(arguments) => tune::run_tune(arguments, out)?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Command::command(), "clonescan", out)
        }
        Command::Man => manual::write_manual(Command::command(), out)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints `message` to standard error. A write error is ignored, as there is no other stream to report it on.
fn print_diagnostic(message: impl Display) {
    let _ = writeln!(io::stderr(), "clonescan: {message}");
}
