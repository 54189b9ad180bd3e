//! Recompiles each translation unit of a compilation database with the plugin, into a temporary directory.
//!
//! Each entry becomes a *job*: the entry's command, rewritten so that it writes nothing in the build directory.
//!
//! ```text
//! entry   ccache gcc -O2 -flto -MD -c a.c -o a.o
//! job     gcc -O2 -c a.c -fplugin=PLUGIN -fplugin-arg-libclonescan-record -w -g0 -c -o TEMPORARY/0.o
//! ```

mod arguments;
mod job;
mod modules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rayon::prelude::*;
use tempfile::TempDir;

use crate::install::{self, InstallError};
use crate::process::ProcessError;
use crate::project::ProjectError;
use crate::project::input::{self, Input};
pub use job::EntryError;
use job::{DatabaseEntry, Job};
use modules::ModuleMap;

#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{path}")]
    UnreadableDatabase { path: PathBuf, source: io::Error },
    #[error("{path}")]
    InvalidDatabase { path: PathBuf, source: serde_json::Error },
    #[error("{path} lists no C, C++ or Fortran unit")]
    EmptyDatabase { path: PathBuf },
}

#[derive(Debug, thiserror::Error)]
#[error("{file} was not scanned")]
pub struct UnitFailure {
    pub file: PathBuf,
    pub source: UnitError,
}

#[derive(Debug, thiserror::Error)]
pub enum UnitError {
    #[error(transparent)]
    Entry(Arc<EntryError>),
    #[error(transparent)]
    Plugin(Arc<InstallError>),
    #[error(transparent)]
    Compiler(#[from] ProcessError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Scan {
    /// The `file` of each C, C++ or Fortran entry.
    files: Vec<PathBuf>,
    /// Parallel to `files`.
    jobs: Vec<Result<Job, Arc<EntryError>>>,
    plugins_by_compiler: BTreeMap<PathBuf, Result<PathBuf, Arc<InstallError>>>,
    modules: ModuleMap,
    /// Contains plugins, module mappers and compiled module interfaces.
    work_directory: TempDir,
    /// Contains `INDEX.o` for each compiled job.
    object_directory: TempDir,
}

impl Scan {
    /// Reads the database, and finds or builds the plugin for each compiler in it. `build_path` is a
    /// `compile_commands.json`, or the directory that contains one.
    pub fn new(build_path: &Path) -> Result<Self, ScanError> {
        let mut path = std::path::absolute(build_path)?;
        if path.is_dir() {
            path.push("compile_commands.json");
        }
        let (mut files, mut jobs) = (Vec::new(), Vec::new());
        for entry in read_database(&path)?.into_iter().filter(DatabaseEntry::has_supported_language) {
            jobs.push(Job::new(&entry, &path.with_file_name(&entry.directory)).map_err(Arc::new));
            files.push(entry.file);
        }
        if jobs.is_empty() {
            return Err(ScanError::EmptyDatabase { path });
        }

        let (work_directory, object_directory) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let mut plugins_by_compiler = BTreeMap::new();
        for job in jobs.iter().flatten() {
            plugins_by_compiler.entry(job.compiler.clone()).or_insert_with(|| {
                install::find_or_build_plugin(job.compiler.as_os_str(), work_directory.path())
                    .map_err(Arc::new)
            });
        }
        let modules = ModuleMap::new(jobs.iter().flatten(), work_directory.path());
        Ok(Self { files, jobs, plugins_by_compiler, modules, work_directory, object_directory })
    }

    pub fn count_units(&self) -> usize {
        self.jobs.len()
    }

    /// Compiles all units in the current rayon pool, and calls `on_unit_compiled` after each success.
    /// Returns the failures in database order.
    pub fn compile_units(&self, on_unit_compiled: impl Fn() + Sync) -> Vec<UnitFailure> {
        let mut pending: Vec<usize> = (0..self.jobs.len()).collect();
        let mut errors = BTreeMap::new();
        while !pending.is_empty() {
            let new_errors: Vec<(usize, UnitError)> = pending
                .par_iter()
                .with_max_len(1)
                .filter_map(|&index| {
                    let result = self.compile_unit(index).inspect(|()| on_unit_compiled());
                    result.err().map(|error| (index, error))
                })
                .collect();
            let has_progressed = new_errors.len() < pending.len();
            for index in pending.drain(..) {
                errors.remove(&index);
            }
            errors.extend(new_errors);
            // A unit that imports a module fails until that module is compiled, so such units are retried.
            if has_progressed {
                pending.extend(
                    errors.keys().filter(|&&index| self.jobs[index].as_ref().is_ok_and(Job::uses_modules)),
                );
            }
        }
        errors
            .into_iter()
            .map(|(index, source)| UnitFailure { file: self.files[index].clone(), source })
            .collect()
    }

    fn compile_unit(&self, index: usize) -> Result<(), UnitError> {
        let job = self.jobs[index].as_ref().map_err(|error| UnitError::Entry(Arc::clone(error)))?;
        let plugin = self.plugins_by_compiler[&job.compiler].clone().map_err(UnitError::Plugin)?;
        let mapper = job.uses_modules().then(|| self.work_directory.path().join(format!("{index}.map")));
        if let Some(mapper) = &mapper {
            fs::write(mapper, self.modules.format_mapper(job))?;
        }
        let object = self.object_directory.path().join(format!("{index}.o"));
        Ok(job.compile_object(&plugin, &object, mapper.as_deref())?)
    }

    /// Loads the records of the units that [`Self::compile_units`] compiled.
    pub fn load_input(&self) -> Result<Input, ProjectError> {
        let mut input = input::load_input(&[self.object_directory.path().into()])?;
        // Recorded paths are relative to the job's directory, and are resolved against the directories in
        // `unit_files`. So each temporary object is replaced by a placeholder in its job's directory.
        for path in input.unit_files.iter_mut().flatten() {
            if let Some(index) = path.file_stem().and_then(|stem| stem.to_str()?.parse::<usize>().ok())
                && let Ok(job) = &self.jobs[index]
            {
                *path = job.directory.join("unit");
            }
        }
        Ok(input)
    }
}

fn read_database(path: &Path) -> Result<Vec<DatabaseEntry>, ScanError> {
    let text = fs::read_to_string(path)
        .map_err(|source| ScanError::UnreadableDatabase { path: path.into(), source })?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|source| ScanError::InvalidDatabase { path: path.into(), source })
}
