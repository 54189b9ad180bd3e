//! Runs a workload on a trial build, times each version of each function, and writes a plan.
//!
//! ```text
//! workload     runs the user's command once
//! session      selects a version of each function for each run, and collects the samples
//! statistics   converts the samples to speeds with error bounds
//! selection    chooses the versions to build, and merges the result into the existing plan
//! ```

mod selection;
mod session;
mod statistics;
#[cfg(test)]
mod tests;
mod workload;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use crate::analysis::thresholds::MAX_EXTENDED_RUNS;
use crate::format::plan::{copy_comments, format_plan, parse_plan};
use crate::ir::plan::{Plan, Timing};
use crate::project::output_file::OutputFile;
use crate::project::{ProjectError, demangle};
use selection::Measurement;
pub use session::FunctionSamples;
use session::Session;
pub use workload::RunError;
use workload::Workload;

/// A run must spend at least this long in instrumented functions for their timings to be meaningful.
const MIN_INSTRUMENTED_SECONDS: f64 = 0.005;

pub struct TuneOptions {
    pub plan_path: PathBuf,
    /// Keep the plan's timings from other workloads and machines.
    pub is_additive: bool,
    /// More runs follow, up to [`MAX_EXTENDED_RUNS`] in total, while a version has too few samples.
    pub min_run_count: u32,
    /// The program and its arguments. Must not be empty.
    pub command: Vec<OsString>,
}

pub enum TuneProgress {
    /// `run_number` starts at 1. `run_count` grows if runs are added after `min_run_count`.
    RunStarted {
        run_number: u32,
        run_count: u32,
    },
    RunFinished,
}

pub struct TuneResult {
    /// The plan that was written.
    pub plan: Plan,
    pub functions: Vec<FunctionSamples>,
    /// The fraction of the run time spent in functions that were too noisy to measure.
    pub noisy_share: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum TuneError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    PlanFile(#[from] ProjectError),
    #[error("{plan_path} has no plan to add to; omit --add")]
    NoPlanToExtend { plan_path: PathBuf },
    #[error("run {run_number} of the workload failed, so {plan_path} is unchanged")]
    Run { run_number: u32, plan_path: PathBuf, source: RunError },
    #[error(
        "the workload is too short: a run spends {:.2} ms in instrumented functions, and the minimum is {} ms",
        .seconds * 1e3,
        MIN_INSTRUMENTED_SECONDS * 1e3
    )]
    WorkloadTooShort { seconds: f64 },
    #[error(
        "the timings were too noisy to compare any versions, so {plan_path} is unchanged; \
         use an idle machine, or more --runs"
    )]
    TooNoisy { plan_path: PathBuf },
}

/// Measures `options.command` and writes the plan. On an error, the plan file is not modified.
pub fn tune_workload(
    options: &TuneOptions,
    on_progress: impl FnMut(TuneProgress),
) -> Result<TuneResult, TuneError> {
    // An unusable output path is reported before the runs.
    let output = OutputFile::new(&options.plan_path)?;
    if output.read_existing(parse_plan)?.is_none() && options.is_additive {
        return Err(TuneError::NoPlanToExtend { plan_path: options.plan_path.clone() });
    }
    let workload = Workload::new(&options.command)?;
    let functions = collect_samples(&workload, options, on_progress)?;
    let seconds: f64 = functions.iter().map(|measured| measured.seconds).sum();
    if seconds < MIN_INSTRUMENTED_SECONDS {
        return Err(TuneError::WorkloadTooShort { seconds });
    }

    let conditions =
        Timing { cpu: workload::read_cpu_name(), workload: workload.to_string(), ..Timing::default() };
    let (mut measurements, mut noisy_share) = (Vec::new(), 0.0);
    for FunctionSamples { function, samples, share, .. } in &functions {
        let (speeds, unmeasured) = statistics::estimate_speeds(function, samples);
        let is_too_noisy = statistics::is_too_noisy(function, samples, &unmeasured);
        if is_too_noisy {
            noisy_share += share;
        }
        let timing =
            Timing { share: statistics::round_for_plan(*share), speeds, unmeasured, ..conditions.clone() };
        measurements.push(Measurement { function, timing, is_too_noisy });
    }

    // Another `tune` process may have written the plan during the runs.
    let _lock = output.lock()?;
    let (previous, previous_text) = output
        .read_existing(|text| parse_plan(text).map(|plan| (plan, text.to_owned())))?
        .unwrap_or_default();
    let is_all_noise =
        noisy_share > 0.0 && measurements.iter().all(|measurement| measurement.timing.speeds.len() <= 1);
    if is_all_noise && !options.is_additive && !previous.functions.is_empty() {
        return Err(TuneError::TooNoisy { plan_path: options.plan_path.clone() });
    }
    let plan = selection::update_plan(previous, measurements, options.is_additive);
    output.replace(&copy_comments(&previous_text, &format_plan(&plan, &demangle)))?;
    Ok(TuneResult { plan, functions, noisy_share })
}

fn collect_samples(
    workload: &Workload<'_>,
    options: &TuneOptions,
    mut on_progress: impl FnMut(TuneProgress),
) -> Result<Vec<FunctionSamples>, TuneError> {
    let mut session = Session::new()?;
    for run_number in 1.. {
        if run_number > options.min_run_count
            && (run_number > MAX_EXTENDED_RUNS || session.has_enough_samples())
        {
            break;
        }
        on_progress(TuneProgress::RunStarted {
            run_number,
            run_count: run_number.max(options.min_run_count),
        });
        session.run_workload(workload).map_err(|source| TuneError::Run {
            run_number,
            plan_path: options.plan_path.clone(),
            source,
        })?;
        on_progress(TuneProgress::RunFinished);
    }
    Ok(session.into_samples())
}
