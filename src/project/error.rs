use std::io;
use std::path::{Path, PathBuf};

use super::container::MAX_ARCHIVE_DEPTH;
use super::gaps::{RECORD_HINT, format_unlinked_unit};
use crate::format::record;

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Directory(#[from] walkdir::Error),
    #[error("{path}")]
    Read { path: PathBuf, source: FileError },
    #[error("cannot write {path}")]
    Write { path: PathBuf, source: io::Error },
    #[error("{path}: no clonescan record in it; {hint}", hint = RECORD_HINT)]
    NoRecordInFile { path: PathBuf },
    #[error("found no clonescan records; {hint}", hint = RECORD_HINT)]
    NoRecords,
    #[error("{}", format_unlinked_unit(.source_file))]
    OnlyLtoObjects { source_file: String },
    #[error("{}", .gaps.join("\n"))]
    IncompleteInput { gaps: Vec<String> },
    #[error("{path}: --max-growth needs recorded objects or binaries, not dumps")]
    NoCodeSize { path: PathBuf },
    #[error("{path} is not a regular file; choose another output path")]
    OutputNotRegular { path: PathBuf },
    #[error("{path} is not a file that this command writes; remove it, or choose another output path")]
    UnrecognizedOutput { path: PathBuf, source: FileError },
}

impl ProjectError {
    /// Returns a function for `map_err` that prefixes the error with `path`.
    pub(super) fn wrap_read(path: &Path) -> impl FnOnce(FileError) -> Self {
        move |source| Self::Read { path: path.into(), source }
    }
}

/// An error in one file. [`ProjectError`] adds the path.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Object(#[from] object::Error),
    /// The text of a record, plan or baseline is invalid.
    #[error(transparent)]
    Syntax(Box<dyn std::error::Error + Send + Sync>),
    #[error("the {part} is damaged or truncated")]
    Damaged { part: &'static str, source: object::Error },
    #[error("the dump is truncated: it ends before its record")]
    TruncatedDump,
    #[error("the {} section does not contain a clonescan record", record::SECTION)]
    UnrecognizedSection,
    #[error("archives are nested more than {} levels deep", MAX_ARCHIVE_DEPTH)]
    ArchiveDepth,
    #[error("member {name}")]
    Member { name: PathBuf, source: Box<FileError> },
}

impl FileError {
    pub(super) fn from_syntax_error(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Syntax(error.into())
    }
}

pub type Result<T, E = ProjectError> = std::result::Result<T, E>;
