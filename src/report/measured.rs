//! A plan's timings, in the form that all report formats use.

use crate::ir::DEFAULT_TARGET;
use crate::ir::plan::{Plan, PlanEntry, Speed, Timing};
use crate::passes::multiversion;
use serde::Serialize;

use super::symbols::format_symbol;

/// One function in one workload on one CPU.
#[derive(Serialize)]
pub struct Measurement<'p> {
    pub name: String,
    symbol: &'p str,
    pub cpu: &'p str,
    pub workload: &'p str,
    pub share: f64,
    pub versions: Vec<Version<'p>>,
    pub unmeasured: &'p [String],
}

#[derive(Serialize)]
pub struct Version<'p> {
    #[serde(flatten)]
    pub speed: &'p Speed,
    /// Whether the plan builds this version.
    pub built: bool,
    pub outcome: String,
}

/// Returns the measurements, sorted by CPU, workload and descending time share.
pub fn list_measurements(plan: &Plan) -> Vec<Measurement<'_>> {
    let timings =
        plan.functions.iter().flat_map(|entry| entry.timings.iter().map(move |timing| (entry, timing)));
    let mut measurements: Vec<_> = timings.map(|(entry, timing)| Measurement::new(entry, timing)).collect();
    measurements
        .sort_by(|a, b| (a.cpu, a.workload).cmp(&(b.cpu, b.workload)).then(b.share.total_cmp(&a.share)));
    measurements
}

/// The estimated effect of a plan on one workload and CPU.
#[derive(Serialize)]
pub struct Speedup<'p> {
    pub cpu: &'p str,
    pub workload: &'p str,
    /// The workload's speed, relative to a build that has only default versions.
    pub speed: f64,
}

/// Applies Amdahl's law to the time shares and speeds of each workload and CPU in `plan`.
pub fn estimate_speedups(plan: &Plan) -> Vec<Speedup<'_>> {
    let measurements = list_measurements(plan);
    let runs = measurements.chunk_by(|a, b| (a.cpu, a.workload) == (b.cpu, b.workload));
    runs.map(|run| {
        let measured_share: f64 = run.iter().map(|function| function.share).sum();
        let tuned_share: f64 = run.iter().map(|function| function.share / function.get_built_speed()).sum();
        // A variant's time includes its callees, so the shares can add up to more than 1.
        let total_share = measured_share.max(1.0);
        let speed = total_share / (total_share - measured_share + tuned_share);
        Speedup { cpu: run[0].cpu, workload: run[0].workload, speed }
    })
    .collect()
}

impl<'p> Measurement<'p> {
    /// Returns the speed of the fastest measured version that the plan adds to the default, or 1 if there is
    /// none. `tune` keeps a version only if it beats its fallback, so this is the version that the CPU runs.
    fn get_built_speed(&self) -> f64 {
        let built =
            self.versions.iter().filter(|version| version.built && version.speed.version != DEFAULT_TARGET);
        built.map(|version| version.speed.speed).filter(|&speed| speed > 0.0).reduce(f64::max).unwrap_or(1.0)
    }

    fn new(entry: &'p PlanEntry, timing: &'p Timing) -> Self {
        let create_version = |speed: &'p Speed| {
            // Without `variants`, the entry builds a whole list, or its function has none and its versions are copies.
            let is_variant =
                entry.variants.is_some() || !multiversion::Version::is_standard_copy_label(&speed.version);
            let built =
                entry.copies.contains(&speed.version) || (is_variant && entry.builds_variant(&speed.version));
            Version { speed, built, outcome: format_speed(speed) }
        };
        Self {
            name: format_symbol(&entry.name),
            symbol: &entry.name,
            cpu: &timing.cpu,
            workload: &timing.workload,
            share: timing.share,
            versions: timing.speeds.iter().map(create_version).collect(),
            unmeasured: &timing.unmeasured,
        }
    }
}

fn format_speed(speed: &Speed) -> String {
    if speed.version == DEFAULT_TARGET {
        return "1, by definition".to_owned();
    }
    let comparison = match speed.speed - 1.0 {
        gain if gain.abs() <= speed.error => "within the noise",
        gain if gain > 0.0 => "faster",
        _ => "slower",
    };
    format!("{:.2} ± {:.2}, {comparison}", speed.speed, speed.speed * speed.error)
}
