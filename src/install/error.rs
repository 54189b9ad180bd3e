use std::io;
use std::path::PathBuf;

use super::toolchain::HeaderError;
use crate::process::ProcessError;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Headers(#[from] HeaderError),
    #[error("cannot {action} {path}")]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{gcc} is not GCC")]
    NotGcc { gcc: PathBuf },
    #[error("cannot find the installation directory of {gcc}")]
    NoCompilerDirectory { gcc: PathBuf, source: io::Error },
    #[error("cannot find the plugin directory of {gcc}")]
    NoPluginDirectory { gcc: PathBuf },
    #[error("HOME is not set; set it or XDG_DATA_HOME")]
    NoHomeDirectory,
    #[error("a debug build needs {archive}; run `cargo build`, or use a release build")]
    NoDebugArchive { archive: PathBuf },
    #[error("cannot build the shim for {gcc}; that needs g++, and GCC 11 to 16")]
    ShimBuild { gcc: PathBuf, source: ProcessError },
    #[error("a spec file cannot contain `#` or a newline; rename the path in {flag}")]
    UnescapableFlag { flag: String },
    #[error("no plugin is installed in {directory}")]
    NothingToUninstall { directory: PathBuf },
    #[error("no plugin is installed for {gcc}; run `clonescan install --gcc {gcc}`")]
    NotInstalled { gcc: PathBuf },
    #[error(
        "the plugin for {gcc} is stale, as the compiler or clonescan has changed; run `clonescan install --gcc {gcc}`"
    )]
    Stale { gcc: PathBuf },
}

impl InstallError {
    /// Returns a function for `map_err` that reports "cannot `action` `path`".
    pub(super) fn wrap_io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.into(), source }
    }
}

pub type Result<T> = std::result::Result<T, InstallError>;
