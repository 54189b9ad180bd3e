//! Runs a command to completion, and captures its output.

use std::process::{Command, ExitStatus};
use std::{fmt, io};

#[derive(Debug)]
pub enum ProcessError {
    /// The process could not be started or waited for.
    Io { program: String, cause: io::Error },
    /// The process exited with a non-zero status, or was killed.
    Failed { program: String, status: ExitStatus, stderr: String },
    /// This process received a termination signal, and terminated the child.
    Interrupted,
}

impl ProcessError {
    pub(super) fn from_io_error(command: &Command, cause: io::Error) -> Self {
        Self::Io { program: command.get_program().display().to_string(), cause }
    }

    pub(super) fn from_exit_status(command: &Command, status: ExitStatus, stderr: &[u8]) -> Self {
        let program = command.get_program().display().to_string();
        Self::Failed { program, status, stderr: String::from_utf8_lossy(stderr).into_owned() }
    }
}

impl fmt::Display for ProcessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { program, cause } => write!(f, "cannot run {program}: {cause}"),
            Self::Failed { program, stderr, .. } => write!(f, "{program} failed:\n{}", stderr.trim_end()),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for ProcessError {}

/// Returns the standard output of `command`, without leading and trailing whitespace.
pub fn run_command(command: &mut Command) -> Result<String, ProcessError> {
    let output = command.output().map_err(|cause| ProcessError::from_io_error(command, cause))?;
    if !output.status.success() {
        return Err(ProcessError::from_exit_status(command, output.status, &output.stderr));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
