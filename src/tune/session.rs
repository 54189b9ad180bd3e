//! Selects the version of each function that a trial build executes in each run, and collects the samples.
//!
//! The first run only discovers the translation units and functions. In each later run, every function executes one
//! version. A *round* executes each version once. Rounds are shuffled per function, so that no version correlates
//! with the machine's drift or with another function's version.
//!
//! ```text
//! run   1          2        3        4        5        6
//! f     resolver   avx2     default  default  avx2     ...
//! g     resolver   default  v4       v3       v4       ...
//! ```

use std::collections::BTreeMap;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Instant;
use std::{fs, io};

use tempfile::TempDir;

use super::statistics::find_code_leader;
use super::workload::{RunError, Workload};
use crate::analysis::thresholds::MIN_SAMPLE_COUNT;
use crate::format;
use crate::ir::trial::TrialFunction;

/// A function's name and file, as in a plan. An inline function has the same key in all units.
type FunctionKey = (String, Option<String>);

pub struct Session {
    trial_directory: TempDir,
    /// Keyed by the path of the unit's trial file.
    units: BTreeMap<PathBuf, UnitLayout>,
    functions: BTreeMap<FunctionKey, FunctionSampler>,
    runs: Vec<Run>,
    uses_fma: bool,
    rng: fastrand::Rng,
}

struct UnitLayout {
    /// The length of the selectors and counters at the start of the trial file.
    block_length: usize,
    functions: Vec<TrialFunction>,
}

struct Run {
    start_time: Instant,
    /// The earliest value of the trial build's clock that a unit stored.
    start_ticks: Option<u64>,
    cpu_seconds: f64,
}

/// The totals of one version in one run.
#[derive(Clone, Copy, Default)]
struct Sample {
    ticks: u64,
    call_count: u64,
}

/// All indices refer to `function.versions`.
struct FunctionSampler {
    function: TrialFunction,
    /// The versions that this CPU is not known to lack support for.
    runnable_indices: Vec<usize>,
    remaining_in_round: Vec<usize>,
    /// `None` leaves the choice to the resolver.
    selected_index: Option<usize>,
    /// For each version, one sample for each run that executed it.
    samples: Vec<Vec<Sample>>,
}

pub struct FunctionSamples {
    pub function: TrialFunction,
    /// For each version, the seconds per call in each run that executed it.
    pub samples: Vec<Vec<f64>>,
    /// The time that the default version takes in one run.
    pub seconds: f64,
    /// `seconds` as a fraction of the run's CPU time.
    pub share: f64,
    /// The trial build used the `fma` argument.
    pub uses_fma: bool,
}

impl Session {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            trial_directory: tempfile::tempdir()?,
            units: BTreeMap::new(),
            functions: BTreeMap::new(),
            runs: Vec::new(),
            uses_fma: false,
            rng: fastrand::Rng::with_seed(0),
        })
    }

    pub fn run_workload(&mut self, workload: &Workload<'_>) -> Result<(), RunError> {
        for sampler in self.functions.values_mut() {
            sampler.select_next_version(&mut self.rng);
        }
        self.write_selectors()?;
        let start_time = Instant::now();
        let cpu_seconds = workload.measure_run(self.trial_directory.path())?;
        let start_ticks = self.read_counters()?;
        if self.units.is_empty() {
            return Err(RunError::NoTrialCode);
        }
        self.runs.push(Run { start_time, start_ticks, cpu_seconds });
        Ok(())
    }

    /// Stores the selected versions in each trial file, and resets its counters.
    fn write_selectors(&self) -> Result<(), RunError> {
        for (path, unit) in &self.units {
            let mut block = vec![0; unit.block_length];
            for function in unit.functions.iter().filter(|function| !function.versions.is_empty()) {
                // Versions are matched by name, because their indices can differ between units.
                let sampler = &self.functions[&create_key(function)];
                let name = sampler.selected_index.map(|index| &sampler.function.versions[index].name);
                let index = function.versions.iter().position(|version| Some(&version.name) == name);
                let offset = function.selector_offset;
                *block.get_mut(offset).ok_or(RunError::InvalidSelector { offset })? =
                    index.and_then(|index| u8::try_from(index + 1).ok()).unwrap_or(0);
            }
            fs::File::options().write(true).open(path)?.write_all_at(&block, 0)?;
        }
        Ok(())
    }

    /// Records the samples of the last run, and returns the earliest clock value that a unit stored.
    fn read_counters(&mut self) -> Result<Option<u64>, RunError> {
        let mut totals: BTreeMap<(FunctionKey, String), Sample> = BTreeMap::new();
        let mut timestamps = Vec::new();
        for entry in fs::read_dir(self.trial_directory.path())? {
            let (path, file_name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            let contents = fs::read(&path)?;
            let (block, description) = format::trial::split_file(&file_name.to_string_lossy(), &contents)
                .ok_or(RunError::UnrecognizedTrialFile)?;
            if !self.units.contains_key(&path) {
                self.add_unit(path.clone(), block.len(), description)?;
            }
            timestamps.push(format::trial::read_timestamp(block));
            for function in &self.units[&path].functions {
                for version in &function.versions {
                    let counters = format::trial::read_counters(block, version.counters_offset);
                    // Variants may inline differently, so their time includes their callees. A copy has the same
                    // callees as its original.
                    let ticks = if function.has_target_clones {
                        counters.inclusive_ticks
                    } else {
                        counters.exclusive_ticks
                    };
                    let total = totals.entry((create_key(function), version.name.clone())).or_default();
                    total.ticks = total.ticks.wrapping_add(ticks);
                    total.call_count += counters.call_count;
                }
            }
        }
        for (key, sampler) in &mut self.functions {
            let get_total =
                |name: &String| totals.get(&(key.clone(), name.clone())).copied().unwrap_or_default();
            let version_totals =
                Vec::from_iter(sampler.function.versions.iter().map(|version| get_total(&version.name)));
            sampler.record_run(&version_totals);
        }
        // A unit that was not loaded in this run has a timestamp of 0.
        Ok(timestamps.into_iter().filter(|&timestamp| timestamp > 0).min())
    }

    fn add_unit(&mut self, path: PathBuf, block_length: usize, description: &str) -> Result<(), RunError> {
        let unit = format::trial::parse_description(description).ok_or(RunError::UnrecognizedTrialFile)?;
        self.uses_fma |= unit.allows_fma;
        for function in &unit.functions {
            self.functions.entry(create_key(function)).or_insert_with(|| FunctionSampler::new(function));
        }
        self.units.insert(path, UnitLayout { block_length, functions: unit.functions });
        Ok(())
    }

    /// Whether each runnable version of each function that the workload calls has [`MIN_SAMPLE_COUNT`] samples.
    pub fn has_enough_samples(&self) -> bool {
        self.functions.values().all(|sampler| {
            let mut counts = sampler.runnable_indices.iter().map(|&index| sampler.samples[index].len());
            counts.clone().all(|count| count == 0) || counts.all(|count| count >= MIN_SAMPLE_COUNT)
        })
    }

    /// Calibrates the trial build's clock against the wall clock.
    fn estimate_tick_seconds(&self) -> f64 {
        // The first run is skipped, because it may have built the program before starting it.
        let starts: Vec<(Instant, u64)> =
            self.runs.iter().skip(1).filter_map(|run| Some((run.start_time, run.start_ticks?))).collect();
        let Some((&(first_time, first_ticks), &(last_time, last_ticks))) = starts.first().zip(starts.last())
        else {
            return 0.0;
        };
        (last_time - first_time).as_secs_f64() / last_ticks.saturating_sub(first_ticks).max(1) as f64
    }

    pub fn into_samples(self) -> Vec<FunctionSamples> {
        let tick_seconds = self.estimate_tick_seconds();
        let compute_median_seconds = |samples: &[Sample]| {
            compute_median(samples.iter().map(|sample| sample.ticks as f64 * tick_seconds).collect())
        };
        // Shares refer to a run that executes only default versions, but the measured runs mix all versions.
        let mut saved_seconds = 0.0;
        for sampler in self.functions.values() {
            saved_seconds += compute_median_seconds(sampler.get_default_samples())
                - compute_median_seconds(&sampler.samples.concat());
        }
        let mixed_run_seconds = compute_median(self.runs.iter().map(|run| run.cpu_seconds).collect());
        let default_run_seconds =
            (mixed_run_seconds + saved_seconds).max(mixed_run_seconds / 2.0).max(f64::EPSILON);

        let to_call_seconds = |sample: &Sample| sample.ticks as f64 * tick_seconds / sample.call_count as f64;
        let summarize_function = |sampler: FunctionSampler| {
            let seconds = compute_median_seconds(sampler.get_default_samples());
            FunctionSamples {
                samples: sampler
                    .samples
                    .iter()
                    .map(|samples| samples.iter().map(to_call_seconds).collect())
                    .collect(),
                function: sampler.function,
                seconds,
                share: (seconds / default_run_seconds).min(1.0),
                uses_fma: self.uses_fma,
            }
        };
        self.functions.into_values().map(summarize_function).collect()
    }
}

fn create_key(function: &TrialFunction) -> FunctionKey {
    (function.name.clone(), function.file.clone())
}

/// Returns the upper median, or 0 if `values` is empty.
fn compute_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

impl FunctionSampler {
    fn new(function: &TrialFunction) -> Self {
        let version_count = function.versions.len();
        Self {
            function: function.clone(),
            runnable_indices: (0..version_count)
                .filter(|&index| find_code_leader(function, index) == index)
                .collect(),
            remaining_in_round: Vec::new(),
            selected_index: None,
            samples: vec![Vec::new(); version_count],
        }
    }

    fn select_next_version(&mut self, rng: &mut fastrand::Rng) {
        if self.remaining_in_round.is_empty() {
            self.remaining_in_round.clone_from(&self.runnable_indices);
            rng.shuffle(&mut self.remaining_in_round);
        }
        self.selected_index = self.remaining_in_round.pop();
    }

    /// Returns the samples of the default version, or else of the first version that has any.
    fn get_default_samples(&self) -> &[Sample] {
        self.samples.iter().find(|samples| !samples.is_empty()).map_or(&[], Vec::as_slice)
    }

    /// `totals` has one element for each version.
    fn record_run(&mut self, totals: &[Sample]) {
        let called = (0..totals.len()).filter(|&index| totals[index].call_count > 0);
        let Some(most_called) = called.max_by_key(|&index| totals[index].call_count) else { return };
        let versions = &self.function.versions;
        match self.selected_index {
            Some(selected) if totals[selected].call_count > 0 => {
                self.samples[selected].push(totals[selected])
            }
            // This CPU cannot run the selected version, nor any version that requires its features.
            Some(selected) => self
                .runnable_indices
                .retain(|&index| index != selected && !versions[index].subset_versions.contains(&selected)),
            // The resolver's choice shows which variants this CPU can run.
            None => self.runnable_indices.retain(|&index| {
                index == most_called
                    || versions[index].is_copy
                    || versions[most_called].subset_versions.contains(&index)
            }),
        }
        self.remaining_in_round.retain(|index| self.runnable_indices.contains(index));
    }
}
