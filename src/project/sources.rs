//! Maps the source path in a record to a file in the repository.
//!
//! A record has the path as it was passed to the compiler. It omits the compiler's working directory, which would
//! make objects depend on where they were built.
//!
//! ```text
//! ../src/x.c, recorded in ROOT/build/x.o   =>   src/x.c
//! ```

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use crate::ir::SourceLocation;

pub struct Repository {
    root: PathBuf,
    paths_by_file_name: FxHashMap<OsString, Vec<PathBuf>>,
}

impl Repository {
    /// Indexes the git checkout that contains the working directory, or else that directory.
    pub fn discover() -> Self {
        let current = fs::canonicalize(".").unwrap_or_default();
        let root = current.ancestors().find(|directory| directory.join(".git").exists()).unwrap_or(&current);
        let mut paths_by_file_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let entries = WalkDir::new(root)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");
        for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
            paths_by_file_name.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
        }
        Self { root: root.into(), paths_by_file_name }
    }

    /// Returns the path of `location` relative to the root, if it is in the repository. `unit_files` contain the
    /// record. Among several candidates, one that has `identifier` on the location's line is preferred.
    pub fn locate_file(
        &self,
        location: &SourceLocation,
        identifier: &str,
        unit_files: &[PathBuf],
    ) -> Option<PathBuf> {
        let recorded_path = Path::new(&location.file);
        let mut candidates = Vec::new();
        // The compiler most likely ran in the directory of one of `unit_files`, or in an ancestor of it.
        for file in unit_files.iter().rev().filter_map(|file| std::path::absolute(file).ok()) {
            let directories = file.ancestors().skip(1);
            candidates.extend(
                directories.filter_map(|directory| fs::canonicalize(directory.join(recorded_path)).ok()),
            );
        }
        let suffix: PathBuf = recorded_path
            .components()
            .skip_while(|component| matches!(component, Component::CurDir | Component::ParentDir))
            .collect();
        let same_name_files = self.paths_by_file_name.get(recorded_path.file_name()?).into_iter().flatten();
        candidates.extend(same_name_files.filter(|file| file.ends_with(&suffix)).cloned());
        candidates.retain(|file| file.starts_with(&self.root));
        candidates.dedup();

        let mut best = candidates.first()?;
        if candidates.len() > 1 {
            best = candidates
                .iter()
                .find(|file| has_text_on_line(file, location.line, identifier))
                .unwrap_or(best);
        }
        Some(best.strip_prefix(&self.root).ok()?.into())
    }
}

fn has_text_on_line(path: &Path, line_number: u32, text: &str) -> bool {
    let contents = String::from_utf8_lossy_owned(fs::read(path).unwrap_or_default());
    contents.lines().nth((line_number as usize).saturating_sub(1)).is_some_and(|line| line.contains(text))
}
