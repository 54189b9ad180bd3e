//! Runs a command in its own process group, so that a termination signal stops all of its descendants.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use wait_timeout::ChildExt;

use super::ProcessError;

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The time between SIGTERM and SIGKILL.
const TERMINATION_TIMEOUT: Duration = Duration::from_secs(2);

pub struct ProcessGroupRunner {
    is_interrupted: Arc<AtomicBool>,
}

impl ProcessGroupRunner {
    /// Installs process-wide handlers for the termination signals that are not ignored.
    pub fn new() -> io::Result<Self> {
        let is_interrupted = Arc::default();
        let ignored_signals = read_ignored_signals();
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            if ignored_signals >> (signal - 1) & 1 == 0 {
                signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
            }
        }
        Ok(Self { is_interrupted })
    }

    /// Runs `command` with `/dev/null` as its standard input and output.
    pub fn run_command(&self, command: &mut Command) -> Result<(), ProcessError> {
        self.try_run_command(command).unwrap_or_else(|cause| Err(ProcessError::from_io_error(command, cause)))
    }

    fn try_run_command(&self, command: &mut Command) -> io::Result<Result<(), ProcessError>> {
        // A pipe would block when it is full, and a background descendant could keep it open.
        let stderr_file = tempfile::tempfile()?;
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(stderr_file.try_clone()?);
        Ok(match self.wait_for_exit(&mut command.spawn()?)? {
            None => Err(ProcessError::Interrupted),
            Some(status) if status.success() => Ok(()),
            Some(status) => {
                Err(ProcessError::from_exit_status(command, status, &read_from_start(stderr_file)?))
            }
        })
    }

    /// Returns `None` if a signal arrived, after terminating the group of `leader`.
    fn wait_for_exit(&self, leader: &mut Child) -> io::Result<Option<ExitStatus>> {
        loop {
            let status = leader.wait_timeout(SIGNAL_POLL_INTERVAL)?;
            if self.is_interrupted.load(Ordering::Relaxed) {
                terminate_process_group(leader)?;
                return Ok(None);
            }
            if status.is_some() {
                return Ok(status);
            }
        }
    }
}

fn read_from_start(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Returns the signals that this process inherited as ignored, such as SIGHUP under `nohup`. Bit N - 1 is signal N.
fn read_ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}

fn terminate_process_group(leader: &mut Child) -> io::Result<()> {
    let group = Pid::from_raw(leader.id().cast_signed());
    // Both calls fail harmlessly if the group is already empty.
    killpg(group, Signal::SIGTERM).ok();
    leader.wait_timeout(TERMINATION_TIMEOUT)?;
    killpg(group, Signal::SIGKILL).ok();
    leader.wait()?;
    Ok(())
}

/// Returns the total user and system time of the children that this process has waited for.
pub fn read_children_cpu_seconds() -> io::Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
