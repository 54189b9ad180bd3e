//! Merges the records of one translation unit that appear in its dump, its object, archives and binaries.
//!
//! Files are divided into *batches*: all objects, all compile-time dumps, the dumps of one LTO link, or one archive
//! or binary. Equal records are the same unit if they are in different batches, and different units within a batch.
//!
//! ```text
//! app: x.c, x.c    one/x.o: x.c    two/x.o: x.c    =>    x.c in [app, one/x.o], x.c in [app, two/x.o]
//! ```

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::container::FileKind;
use super::input::InputFile;
use crate::format::record;
use crate::ir::{Group, Stage, Unit, Variant};

/// Moves the units out of `files`, and returns each distinct one with the files that contain it. The record that is
/// kept comes from the first [`FileKind`], so exact sizes take precedence over a dump's estimates.
pub fn merge_units(files: &mut [InputFile]) -> Vec<(Unit, Vec<PathBuf>)> {
    let mut batches: BTreeMap<(FileKind, PathBuf), Vec<(Unit, PathBuf)>> = BTreeMap::new();
    for InputFile { path, kind, contents, .. } in files {
        let batch = batches.entry((*kind, get_batch_name(*kind, path))).or_default();
        batch.extend(contents.units.drain(..).map(|unit| (unit, path.clone())));
    }
    let mut merged: Vec<(Unit, Vec<PathBuf>)> = Vec::new();
    let mut indices_by_hash: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for batch in batches.into_values() {
        let mut occurrence_counts: FxHashMap<u64, usize> = FxHashMap::default();
        for (mut unit, path) in join_lto_partitions(batch) {
            unit.groups.iter_mut().for_each(Group::sort_variants);
            let hash = hash_unit(&unit);
            // The nth occurrence of a record in this batch is the nth merged unit that has its hash.
            let occurrence = occurrence_counts.entry(hash).or_default();
            let indices = indices_by_hash.entry(hash).or_default();
            if *occurrence == indices.len() {
                indices.push(merged.len());
                merged.push((unit, Vec::new()));
            }
            merged[indices[*occurrence]].1.push(path);
            *occurrence += 1;
        }
    }
    merged
}

/// The dumps of one LTO link are named `OUTPUT.ltransN.*`.
fn get_batch_name(kind: FileKind, path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match (kind, name.split_once("ltrans")) {
        (FileKind::Dump, Some((output, _))) => path.with_file_name(output),
        (FileKind::Dump | FileKind::Object, _) => PathBuf::new(),
        _ => path.into(),
    }
}

/// Replaces the LTO partitions in `batch` by one unit, which is attributed to the first partition's file.
fn join_lto_partitions(batch: Vec<(Unit, PathBuf)>) -> Vec<(Unit, PathBuf)> {
    let (partitions, mut units): (Vec<_>, Vec<_>) =
        batch.into_iter().partition(|(unit, _)| unit.stage == Stage::Partition);
    if let Some(path) = partitions.first().map(|(_, path)| path.clone()) {
        units.push((record::join_partitions(partitions.into_iter().map(|(unit, _)| unit)), path));
    }
    units
}

/// Hashes everything that a verdict or the gate depends on, except sizes, for which a dump has only estimates.
fn hash_unit(unit: &Unit) -> u64 {
    let hasher = &mut DefaultHasher::new();
    (&unit.source, unit.stage == Stage::Whole, unit.mode).hash(hasher);
    (&unit.origins, &unit.gaps, &unit.rejections).hash(hasher);
    for group in &unit.groups {
        (&group.name, &group.location, group.kind, &group.context).hash(hasher);
        (&group.dispatch_order, group.is_resolver_removed, &group.required_targets).hash(hasher);
        for variant in &group.variants {
            // The pattern is exhaustive, so that a new field must be considered here.
            let Variant {
                symbol,
                target,
                features,
                selector,
                tuning,
                has_external_users,
                fingerprint: _,
                code,
                calls,
                size: _,
                emission,
            } = variant;
            (symbol, target, features, selector, tuning, has_external_users).hash(hasher);
            (code.digest, code.rounding_hash, calls, emission).hash(hasher);
        }
    }
    for copy in &unit.copies {
        (&copy.symbol, &copy.reason).hash(hasher);
    }
    hasher.finish()
}
