use std::path::PathBuf;
use std::sync::Arc;

use super::container::{Contents, FileKind};
use super::gate::{GateOptions, evaluate_gate, write_baseline};
use super::input::{Input, InputFile};
use super::merge::merge_units;
use super::requirements::Requirements;
use super::{Project, ProjectError};
use crate::ir::{Features, Group, Size, SourceLocation, Stage, Unit, Variant};

const VARIANT_BYTES: u64 = 400;

/// Returns a function in `f.h` whose variant for `target` is identical to its default variant.
fn create_group(name: &str, target: &str) -> Group {
    let create_variant = |target: &str, features| Variant {
        symbol: format!("{name}.{target}"),
        target: target.into(),
        features: Features(features),
        code: Arc::default(),
        size: Size { bytes: VARIANT_BYTES, is_estimate: false },
        ..Variant::default()
    };
    Group {
        name: name.into(),
        location: SourceLocation { file: "f.h".into(), line: 1 },
        dispatch_order: vec![target.into(), "default".into()],
        variants: vec![create_variant("default", 0), create_variant(target, 1)],
        ..Group::default()
    }
}

fn create_unit(source: &str, group: Group) -> Unit {
    Unit { source: source.into(), groups: vec![group].into(), ..Unit::default() }
}

fn create_file(path: &str, kind: FileKind, units: Vec<Unit>) -> InputFile {
    let contents = Contents { units, ..Contents::default() };
    InputFile { path: path.into(), kind, is_named: true, has_record: true, contents }
}

/// Returns an input with one translation unit for each of `groups`.
fn create_input(groups: impl IntoIterator<Item = Group>) -> Input {
    let units: Vec<Unit> = groups
        .into_iter()
        .enumerate()
        .map(|(index, group)| create_unit(&format!("{index}.c"), group))
        .collect();
    Input { unit_files: vec![Vec::new(); units.len()], units, ..Input::default() }
}

#[test]
fn merge_dump_and_object_keeps_exact_sizes() {
    let exact = create_unit("x.c", create_group("f", "avx2"));
    let mut estimated = exact.clone();
    estimated.groups.raw[0].variants[1].size = Size { bytes: 1, is_estimate: true };
    let merged = merge_units(&mut [
        create_file("x.clonescan", FileKind::Dump, vec![estimated]),
        create_file("x.o", FileKind::Object, vec![exact.clone()]),
    ]);
    assert_eq!(merged, [(exact, vec![PathBuf::from("x.o"), "x.clonescan".into()])]);
}

#[test]
fn merge_equal_records_in_one_batch_keeps_both() {
    let unit = create_unit("x.c", create_group("f", "avx2"));
    let merged = merge_units(&mut [
        create_file("one/x.o", FileKind::Object, vec![unit.clone()]),
        create_file("two/x.o", FileKind::Object, vec![unit.clone()]),
        create_file("app", FileKind::Linked, vec![unit.clone(), unit]),
    ]);
    let files: Vec<Vec<PathBuf>> = merged.into_iter().map(|(_, files)| files).collect();
    assert_eq!(files, [["app", "one/x.o"].map(PathBuf::from), ["app", "two/x.o"].map(PathBuf::from)]);
}

#[test]
fn merge_lto_partitions_joins_each_link_separately() {
    let create_dump = |path, function| {
        let unit = Unit { stage: Stage::Partition, ..create_unit("<link>", create_group(function, "avx2")) };
        create_file(path, FileKind::Dump, vec![unit])
    };
    let merged = merge_units(&mut [
        create_dump("a.ltrans0.clonescan", "f"),
        create_dump("a.ltrans1.clonescan", "g"),
        create_dump("b.ltrans0.clonescan", "h"),
    ]);
    assert_eq!(Vec::from_iter(merged.iter().map(|(unit, _)| unit.groups.len())), [2, 1]);
}

#[test]
fn project_joins_only_equal_shared_definitions() {
    let list_repeat_counts = |is_shared, targets: [&str; 2]| {
        let groups = targets.map(|target| Group {
            is_shared,
            is_duplicated_per_unit: is_shared,
            ..create_group("f", target)
        });
        let input = create_input(groups);
        Vec::from_iter(Project::new(&input).list_functions().map(|function| function.repeat_count))
    };
    assert_eq!(list_repeat_counts(true, ["avx2", "avx2"]), [1]);
    assert_eq!(list_repeat_counts(true, ["avx2", "avx"]), [0, 0]);
    assert_eq!(list_repeat_counts(false, ["avx2", "avx2"]), [0, 0]);
}

#[test]
fn gate_redundant_variant_fails_above_size_limit() {
    let input = create_input([create_group("f", "avx2")]);
    let count_failures = |max_wasted_bytes| {
        evaluate_gate(&input, &GateOptions { max_wasted_bytes, ..GateOptions::default() })
            .unwrap()
            .failures
            .len()
    };
    assert_eq!([None, Some(VARIANT_BYTES - 1), Some(VARIANT_BYTES)].map(count_failures), [1, 1, 0]);
}

#[test]
fn gate_with_baseline_fails_only_on_new_findings() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("baseline");
    assert_eq!(write_baseline(&create_input([create_group("f", "avx2")]), &[], &path).unwrap(), 1);

    let input = create_input([create_group("f", "avx2"), create_group("added", "avx2")]);
    let result =
        evaluate_gate(&input, &GateOptions { baseline_path: Some(path), ..GateOptions::default() }).unwrap();
    assert!(matches!(&result.failures[..], [failure] if failure.contains("added")), "{:?}", result.failures);
    assert_eq!(result.wasted_size.bytes, VARIANT_BYTES);
}

#[test]
fn gate_input_with_gap_is_error() {
    let input = Input { gaps: vec!["gap".into()], ..Input::default() };
    assert!(matches!(
        evaluate_gate(&input, &GateOptions::default()),
        Err(ProjectError::IncompleteInput { .. })
    ));
}

#[test]
fn gate_required_copies_missing_fails() {
    let requirements = Requirements { requires_copies: true, ..Requirements::default() };
    let result =
        evaluate_gate(&Input::default(), &GateOptions { requirements, ..GateOptions::default() }).unwrap();
    assert!(matches!(&result.failures[..], [failure] if failure.ends_with("[no-copies]")));
}
