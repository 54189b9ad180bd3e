use super::selection::{Measurement, create_plan_entry, update_plan};
use super::statistics::{Samples, estimate_speeds, is_too_noisy};
use crate::ir::plan::{Plan, PlanEntry, Speed, Timing};
use crate::ir::trial::{TrialFunction, TrialVersion};

/// Each version covers all earlier ones. A name that starts with `v` is a copy for that ISA level.
fn create_function(names: &[&str]) -> TrialFunction {
    let create_version = |(index, name): (usize, &&str)| TrialVersion {
        name: name.to_string(),
        is_copy: name.starts_with('v'),
        subset_versions: (0..names.len())
            .filter(|&other| other < index || (other != index && names[other].starts_with(name)))
            .collect(),
        feature_count: index as u32,
        bytes: 1000,
        ..TrialVersion::default()
    };
    let versions = names.iter().enumerate().map(create_version).collect();
    TrialFunction { has_target_clones: true, versions, ..TrialFunction::default() }
}

/// A version with a true speed of 0 gets no samples.
fn simulate_timing(
    function: &TrialFunction,
    share: f64,
    true_speeds: &[f64],
    noise: f64,
    rng: &mut fastrand::Rng,
) -> Timing {
    let mut draw_sample = |speed: f64| 1e-3 / speed * (1.0 + noise * (0..4).map(|_| rng.f64()).sum::<f64>());
    let samples: Vec<Vec<f64>> = true_speeds
        .iter()
        .map(|&speed| if speed > 0.0 { (0..7).map(|_| draw_sample(speed)).collect() } else { Vec::new() })
        .collect();
    let (speeds, unmeasured) = estimate_speeds(function, &samples);
    Timing { share, speeds, unmeasured, ..Timing::default() }
}

/// Returns `VARIANTS | COPIES`. Each of `workloads` has the function's time share and its versions' true speeds.
fn format_selection(names: &[&str], workloads: &[(f64, &[f64])]) -> String {
    let (function, mut rng) = (create_function(names), fastrand::Rng::with_seed(1));
    let timings =
        workloads.iter().map(|(share, speeds)| simulate_timing(&function, *share, speeds, 0.005, &mut rng));
    let entry = create_plan_entry(&function, timings.collect(), None);
    let variants = entry.variants.map_or("all".to_owned(), |variants| variants.join(" "));
    format!("{variants} | {}", entry.copies.join(", "))
}

#[test]
fn version_not_faster_than_fallback_is_omitted() {
    let names = ["default", "avx", "avx2", "v3", "avx512f", "v4"];
    assert_eq!(
        format_selection(&names, &[(0.5, &[1.0, 0.7, 1.9, 1.91, 0.0, 0.0])]),
        "default avx2 avx512f | "
    );
    assert_eq!(format_selection(&names, &[(0.5, &[1.0, 1.5, 1.5, 2.5, 2.0, 2.5])]), "default avx | v3");
    assert_eq!(format_selection(&names, &[(0.5, &[0.0; 6])]), "all | ");
}

#[test]
fn copy_with_small_time_saving_is_omitted() {
    assert_eq!(format_selection(&["default", "v3"], &[(0.001, &[1.0, 2.0])]), "default | ");
}

#[test]
fn copies_for_same_level_keep_fastest() {
    let names = ["default", "v3", "v3 unrolled"];
    assert_eq!(format_selection(&names, &[(0.5, &[1.0, 2.0, 3.0])]), "default | v3 unrolled");
}

#[test]
fn copies_above_limit_drop_lowest_level() {
    let names = ["default", "v2", "v3", "v4"];
    assert_eq!(format_selection(&names, &[(0.5, &[1.0, 2.0, 3.0, 4.0])]), "default | v3, v4");
}

#[test]
fn version_faster_in_one_workload_is_built_unless_slower_in_another() {
    let names = ["default", "v3"];
    assert_eq!(
        format_selection(&names, &[(0.5, &[1.0, 1.0]), (0.5, &[1.0, 2.0]), (0.5, &[1.0, 0.0])]),
        "default | v3"
    );
    assert_eq!(format_selection(&names, &[(0.5, &[1.0, 2.0]), (0.5, &[1.0, 0.8])]), "default | ");
}

#[test]
fn version_without_samples_is_not_too_noisy() {
    let function = create_function(&["default", "v3"]);
    let (constant, scattered) = (vec![1.0; 6], vec![1.0, 3.0, 0.3, 2.0, 9.0, 0.5]);
    let is_noisy =
        |samples: &Samples| is_too_noisy(&function, samples, &estimate_speeds(&function, samples).1);
    assert!(!is_noisy(&[constant.clone(), Vec::new()]));
    assert!(!is_noisy(&[constant.clone(), constant.clone()]));
    assert!(is_noisy(&[constant, scattered]));
}

#[test]
fn update_keeps_previous_copy_only_when_inconclusive() {
    let function = create_function(&["default", "v3"]);
    let previous = Plan::new(vec![PlanEntry { copies: vec!["v3".into()], ..PlanEntry::default() }]);
    let keeps_copy = |error: Option<f64>| {
        let create_speed =
            |version: &str, error| Speed { version: version.into(), speed: 1.0, error, bytes: 0 };
        let speeds =
            error.map_or(Vec::new(), |error| vec![create_speed("default", error), create_speed("v3", error)]);
        let timing = Timing { share: 0.5, speeds, ..Timing::default() };
        let measurement = Measurement { function: &function, timing, is_too_noisy: error.is_none() };
        !update_plan(previous.clone(), vec![measurement], false).functions[0].copies.is_empty()
    };
    assert_eq!([None, Some(0.12), Some(0.02)].map(keeps_copy), [true, true, false]);
}

#[test]
fn equal_speeds_with_noise_have_few_false_positives() {
    let (function, mut rng) = (create_function(&["default", "v3"]), fastrand::Rng::with_seed(2));
    for noise in [0.01, 0.05, 0.1] {
        let mut false_positive_count = 0;
        for _ in 0..400 {
            let timing = simulate_timing(&function, 0.9, &[1.0, 1.0], noise, &mut rng);
            false_positive_count += create_plan_entry(&function, vec![timing], None).copies.len();
        }
        assert!(false_positive_count <= 20, "noise {noise}: {false_positive_count} of 400");
    }
}
