//! Loads the translation units recorded in the files and directories that the user names.
//!
//! Directories are searched recursively, and files of other types in them are ignored. A unit that several files
//! contain is loaded once:
//!
//! ```text
//! build/app, build/a.o, build/a.c.clonescan   =>   units[0] = a.c, unit_files[0] = [app, a.o, a.c.clonescan]
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::container::{self, Contents, FileKind};
use super::error::{ProjectError, Result};
use super::{gaps, linkage, merge};
use crate::ir::{Stage, Unit};

#[derive(Default)]
pub struct Input {
    /// Each unit once, however many files contain it.
    pub units: Vec<Unit>,
    /// For each unit, the files that contain it. Linked files come first.
    pub unit_files: Vec<Vec<PathBuf>>,
    /// A message for each part of the build that the plugin did not analyze.
    pub gaps: Vec<String>,
    /// The executables and shared libraries that have records.
    pub(super) linked_files: FxHashSet<PathBuf>,
    /// Every file that was read, with or without a record.
    pub files: Vec<InputFile>,
}

pub struct InputFile {
    pub path: PathBuf,
    pub kind: FileKind,
    /// The user named it, as opposed to a directory that contains it.
    pub is_named: bool,
    pub has_record: bool,
    /// Its units have moved to [`Input::units`].
    pub contents: Contents,
}

impl InputFile {
    pub(super) fn is_recorded_binary(&self) -> bool {
        self.kind == FileKind::Linked && self.has_record
    }
}

/// Fails if `paths` contain no record, or if a file that `paths` names directly has none.
pub fn load_input(paths: &[PathBuf]) -> Result<Input> {
    let mut files = read_files(paths)?;
    let unrecorded_variants = gaps::find_unrecorded_variants(&files);
    let linked_files =
        files.iter().filter(|file| file.is_recorded_binary()).map(|file| file.path.clone()).collect();

    let (mut units, mut unit_files, mut lto_units) = (Vec::new(), Vec::new(), Vec::new());
    for (unit, containing_files) in merge::merge_units(&mut files) {
        if unit.stage == Stage::AwaitingLink {
            lto_units.push(unit);
        } else {
            units.push(unit);
            unit_files.push(containing_files);
        }
    }
    if units.is_empty() {
        return Err(match lto_units.first() {
            Some(unit) => ProjectError::OnlyLtoObjects { source_file: unit.source.clone() },
            None => ProjectError::NoRecords,
        });
    }

    let mut gaps = gaps::find_unrecorded_links(&lto_units, &units, &files)?;
    gaps.extend(unrecorded_variants);
    for unit in units.iter().chain(&lto_units) {
        gaps.extend(unit.gaps.iter().map(|gap| format!("{} was not fully analyzed: {gap}", unit.source)));
    }
    let mut input = Input { units, unit_files, gaps, linked_files, files };
    linkage::resolve_external_users(&mut input)?;
    Ok(input)
}

impl Input {
    /// Returns the first executable or shared library that contains the unit.
    pub fn find_linked_file(&self, unit_index: usize) -> Option<&PathBuf> {
        self.unit_files[unit_index].first().filter(|&path| self.linked_files.contains(path))
    }

    /// Returns the indices of the units that `path` contains.
    pub fn list_units_in(&self, path: &Path) -> Vec<usize> {
        (0..self.units.len())
            .filter(|&index| self.unit_files[index].iter().any(|file| file == path))
            .collect()
    }

    /// The gate must not pass on incomplete data.
    pub fn require_no_gaps(&self) -> Result<()> {
        if self.gaps.is_empty() {
            Ok(())
        } else {
            Err(ProjectError::IncompleteInput { gaps: self.gaps.clone() })
        }
    }
}

/// Reads every dump, object, archive and binary under `paths`, once each.
fn read_files(paths: &[PathBuf]) -> Result<Vec<InputFile>> {
    let mut files_by_canonical_path = BTreeMap::new();
    for path in paths {
        for entry in WalkDir::new(path) {
            let entry = entry?;
            let is_named = entry.depth() == 0;
            if entry.file_type().is_file() || (is_named && !path.is_dir()) {
                let canonical_path = fs::canonicalize(entry.path()).unwrap_or_else(|_| entry.path().into());
                let (_, was_named) =
                    files_by_canonical_path.entry(canonical_path).or_insert((entry.into_path(), false));
                *was_named |= is_named;
            }
        }
    }
    let candidates = Vec::from_iter(files_by_canonical_path.into_values());
    // Collecting all results first makes the reported error independent of thread scheduling.
    let results: Vec<_> = candidates.par_iter().map(|(path, is_named)| read_file(path, *is_named)).collect();
    results.into_iter().filter_map(Result::transpose).collect()
}

/// Returns `None` for a file of another type.
fn read_file(path: &Path, is_named: bool) -> Result<Option<InputFile>> {
    let mut file = None;
    if let Some(kind) = container::detect_file_kind(path)? {
        let contents = container::read_contents(path, kind).map_err(ProjectError::wrap_read(path))?;
        let has_record = !contents.units.is_empty();
        file = Some(InputFile { path: path.into(), kind, is_named, has_record, contents });
    }
    if is_named && !file.as_ref().is_some_and(|file| file.has_record) {
        return Err(ProjectError::NoRecordInFile { path: path.into() });
    }
    Ok(file)
}
