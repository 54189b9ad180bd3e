//! Estimates each version's speed, relative to the default version, from its samples.
//!
//! The samples are log-transformed, and the slowest third is discarded. A speed is the ratio of two geometric means.
//! Its error is a Student's t confidence bound, with the variance pooled over all versions of the function.
//!
//! ```text
//! default   2.0  2.0  2.0  2.9 ms    speed 1
//! avx2      1.0  1.0  1.0  1.1 ms    speed 2, error 0.02 (MIN_RELATIVE_DIFFERENCE)
//! ```

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::analysis::thresholds::{GUARD_SECONDS, MAX_RELATIVE_NOISE, MIN_RELATIVE_DIFFERENCE};
use crate::ir::plan::Speed;
use crate::ir::trial::TrialFunction;

/// The one-sided confidence level of an error bound.
const CONFIDENCE_LEVEL: f64 = 0.995;

/// For each version of a function, the seconds per call in each run that executed it.
pub type Samples = [Vec<f64>];

/// Returns the speeds of the versions that were measured precisely enough, and the names of the other versions.
pub fn estimate_speeds(function: &TrialFunction, samples: &Samples) -> (Vec<Speed>, Vec<String>) {
    let log_times: Vec<Vec<f64>> = samples.iter().map(|seconds| compute_trimmed_logs(seconds)).collect();
    let sample_error = estimate_sample_error(&log_times);

    let mut speeds = Vec::new();
    for (index, version) in function.versions.iter().enumerate() {
        let (candidate, default) = (&log_times[find_code_leader(function, index)], &log_times[0]);
        let speed = (compute_mean(default) - compute_mean(candidate)).exp();
        // Not finite if either version has no samples.
        let log_error = sample_error * (1.0 / candidate.len() as f64 + 1.0 / default.len() as f64).sqrt();
        // The limit grows with the effect: a 3x speedup is significant under noise that would hide one of 10%.
        let max_log_error = MAX_RELATIVE_NOISE.max(speed.ln().abs() / 2.0);
        if log_error <= max_log_error || (index == 0 && log_error.is_finite()) {
            let guard_overhead = GUARD_SECONDS / compute_mean(candidate).exp();
            speeds.push(Speed {
                version: version.name.clone(),
                speed: round_for_plan(speed),
                error: round_for_plan(log_error.exp_m1().max(MIN_RELATIVE_DIFFERENCE).max(guard_overhead)),
                bytes: version.bytes,
            });
        }
    }
    let names = function.versions.iter().map(|version| version.name.clone());
    let unmeasured = names.filter(|name| !speeds.iter().any(|speed| speed.version == *name)).collect();
    (speeds, unmeasured)
}

/// Returns the pooled standard deviation times the critical value of Student's t. Pooling is valid because all
/// versions are subject to the same noise. The result is NaN if no version has two samples.
fn estimate_sample_error(log_times: &[Vec<f64>]) -> f64 {
    let (mut sum_of_squares, mut degrees_of_freedom) = (0.0, 0.0);
    for values in log_times {
        let mean = compute_mean(values);
        sum_of_squares += values.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
        degrees_of_freedom += values.len().saturating_sub(1) as f64;
    }
    let Ok(distribution) = StudentsT::new(0.0, 1.0, degrees_of_freedom) else { return f64::NAN };
    distribution.inverse_cdf(CONFIDENCE_LEVEL) * (sum_of_squares / degrees_of_freedom).sqrt()
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Returns the logarithms of `seconds` without the slowest third, because other load can only slow a run.
fn compute_trimmed_logs(seconds: &[f64]) -> Vec<f64> {
    let mut logs: Vec<f64> =
        seconds.iter().filter(|&&seconds| seconds > 0.0).map(|seconds| seconds.ln()).collect();
    logs.sort_by(f64::total_cmp);
    logs.truncate(logs.len() - logs.len().saturating_sub(1) / 3);
    logs
}

/// Whether some version has samples and is nevertheless in `unmeasured`.
pub fn is_too_noisy(function: &TrialFunction, samples: &Samples, unmeasured: &[String]) -> bool {
    let mut versions = function.versions.iter().zip(samples);
    versions.any(|(version, seconds)| !seconds.is_empty() && unmeasured.contains(&version.name))
}

/// Returns the index of the first version whose code is identical to that of version `index`.
pub fn find_code_leader(function: &TrialFunction, index: usize) -> usize {
    match function.versions[index].identical_index {
        Some(earlier) if earlier < index => find_code_leader(function, earlier),
        _ => index,
    }
}

/// Rounds to three decimals, which exceeds the precision of any timing.
pub fn round_for_plan(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sample_error_with_unit_variance_matches_t_table() {
        assert!((estimate_sample_error(&[vec![-1.0, 0.0, 1.0]]) - 9.925).abs() < 1e-3);
        assert!((estimate_sample_error(&vec![vec![-1.0, 0.0, 1.0]; 5]) - 3.169).abs() < 1e-3);
        assert!(estimate_sample_error(&[vec![1.0], Vec::new()]).is_nan());
    }
}
