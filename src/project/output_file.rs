//! Replaces a plan or a baseline atomically, and refuses to overwrite a file of any other type.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::error::{FileError, ProjectError, Result};
use crate::format;

/// Linux's limit.
const MAX_SYMLINK_DEPTH: usize = 40;

pub struct OutputFile {
    /// The path with symbolic links resolved, so that the link's target is replaced and the link stays.
    path: PathBuf,
}

impl OutputFile {
    /// Fails if `path` is not a regular file, or if its directory is not writable.
    pub fn new(path: &Path) -> Result<Self> {
        let mut resolved = std::path::absolute(path)?;
        for _ in 0..MAX_SYMLINK_DEPTH {
            let Ok(target) = fs::read_link(&resolved) else { break };
            resolved = resolved.with_file_name("").join(target);
        }
        let is_replaceable = fs::symlink_metadata(&resolved).map_or(true, |metadata| metadata.is_file());
        if !is_replaceable {
            return Err(ProjectError::OutputNotRegular { path: path.into() });
        }
        let file = Self { path: resolved };
        file.create_temporary()?;
        Ok(file)
    }

    /// Parses the current contents, if there are any. A file that `parse` rejects must not be replaced.
    pub fn read_existing<T, E>(&self, parse: impl Fn(&str) -> Result<T, E>) -> Result<Option<T>>
    where
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let parsed = match format::read_text(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Ok(text) if text.trim().is_empty() => return Ok(None),
            Ok(text) => parse(&text).map_err(FileError::from_syntax_error),
            Err(error) => Err(error.into()),
        };
        parsed
            .map(Some)
            .map_err(|source| ProjectError::UnrecognizedOutput { path: self.path.clone(), source })
    }

    /// Excludes other clonescan processes until the result is dropped. The lock is on the directory, because
    /// replacing the file changes its inode.
    pub fn lock(&self) -> Result<File> {
        let directory = File::open(self.path.with_file_name(""))?;
        // NFS cannot lock a directory. The replacement is still atomic there.
        directory.lock().ok();
        Ok(directory)
    }

    /// Replaces the file atomically, and keeps its permissions.
    pub fn replace(&self, text: &str) -> Result<()> {
        let mut temporary = self.create_temporary()?;
        temporary.write_all(text.as_bytes())?;
        if let Ok(metadata) = fs::metadata(&self.path) {
            temporary.as_file().set_permissions(metadata.permissions())?;
        }
        temporary.persist(&self.path).map_err(|error| self.wrap_write_error(error.error))?;
        Ok(())
    }

    fn create_temporary(&self) -> Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        let created =
            builder.permissions(fs::Permissions::from_mode(0o666)).tempfile_in(self.path.with_file_name(""));
        created.map_err(|error| self.wrap_write_error(error))
    }

    fn wrap_write_error(&self, source: io::Error) -> ProjectError {
        ProjectError::Write { path: self.path.clone(), source }
    }
}
