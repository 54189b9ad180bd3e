//! Runs the user's command, and identifies the CPU that it runs on.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{fmt, fs, io};

use crate::ir::trial::DIRECTORY_VARIABLE;
use crate::process::{ProcessError, ProcessGroupRunner, read_children_cpu_seconds};
use crate::project::escape_control_characters;

/// The number of lines shown from the end of a failed run's standard error.
const MAX_STDERR_LINES: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Process(ProcessError),
    #[error("it ended with {status}{}", format_last_lines(.stderr))]
    Failed { status: ExitStatus, stderr: String },
    #[error(
        "it executed no instrumented function; build with -fplugin-arg-libclonescan-trial, and preserve the CLONESCAN_TRIAL environment variable"
    )]
    NoTrialCode,
    #[error(
        "a trial file has an unknown format; rebuild with this release of clonescan, or check for a full file system"
    )]
    UnrecognizedTrialFile,
    #[error("a trial file is damaged: selector offset {offset} is outside its counter block")]
    InvalidSelector { offset: usize },
}

fn format_last_lines(stderr: &str) -> String {
    let skipped_count = stderr.lines().count().saturating_sub(MAX_STDERR_LINES);
    stderr
        .lines()
        .skip(skipped_count)
        .map(|line| format!("\n  {}", escape_control_characters(line)))
        .collect()
}

pub struct Workload<'a> {
    command: &'a [OsString],
    runner: ProcessGroupRunner,
}

impl<'a> Workload<'a> {
    pub fn new(command: &'a [OsString]) -> io::Result<Self> {
        Ok(Self { command, runner: ProcessGroupRunner::new()? })
    }

    /// Runs the command once, and returns its CPU time in seconds. The trial build maps its counters to files in
    /// `trial_directory`.
    pub fn measure_run(&self, trial_directory: &Path) -> Result<f64, RunError> {
        let initial_seconds = read_children_cpu_seconds()?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env(DIRECTORY_VARIABLE, trial_directory);
        match self.runner.run_command(&mut command) {
            Ok(()) => Ok(read_children_cpu_seconds()? - initial_seconds),
            Err(ProcessError::Failed { status, stderr, .. }) => Err(RunError::Failed { status, stderr }),
            Err(error) => Err(RunError::Process(error)),
        }
    }
}

impl fmt::Display for Workload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.command.iter().map(|argument| argument.to_string_lossy())).join(" "))
    }
}

/// Includes the model numbers, because AArch64 has no model name and a virtual machine often reports a generic one.
pub fn read_cpu_name() -> String {
    let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let format_field = |name: &str| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        let value = fields.find(|(key, _)| key.trim() == name)?.1.trim();
        Some(if name == "model name" { value.to_owned() } else { format!("{name} {value}") })
    };
    let field_names = ["model name", "cpu family", "model", "CPU implementer", "CPU part"];
    Vec::from_iter(field_names.into_iter().filter_map(format_field)).join(", ")
}
