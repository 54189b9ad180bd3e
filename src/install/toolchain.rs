//! Queries a GCC installation, and defines how the shim is compiled for it. The build script includes this file,
//! so it can depend only on `std` and on `process/capture.rs`.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{ProcessError, run_command};

/// GCC is built without RTTI or exceptions. The other flags avoid a dependency on libstdc++.
pub const SHIM_FLAGS: [&str; 7] = [
    "-std=gnu++17",
    "-O2",
    "-fPIC",
    "-fno-rtti",
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-fvisibility-inlines-hidden",
];

#[derive(Debug)]
pub enum HeaderError {
    Query(ProcessError),
    NotInstalled { gcc: PathBuf, debian_package: String },
}

impl fmt::Display for HeaderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Query(error) => error.fmt(f),
            Self::NotInstalled { gcc, debian_package } => write!(
                f,
                "{} has no plugin headers: install {debian_package} (Debian, Ubuntu) or gcc-plugin-devel (Fedora)",
                gcc.display()
            ),
        }
    }
}

impl std::error::Error for HeaderError {}

/// Returns the output of `gcc OPTION`.
pub fn query_compiler(gcc: &OsStr, option: &str) -> Result<String, ProcessError> {
    run_command(Command::new(gcc).arg(option))
}

pub fn find_plugin_headers(gcc: &OsStr) -> Result<PathBuf, HeaderError> {
    let query_option = |option| query_compiler(gcc, option).map_err(HeaderError::Query);
    let headers = Path::new(&query_option("-print-file-name=plugin")?).join("include");
    if headers.join("gcc-plugin.h").exists() {
        return Ok(headers);
    }
    let (version, triple) = (query_option("-dumpversion")?, query_option("-dumpmachine")?);
    let major = version.split('.').next().unwrap_or_default();
    let cross_suffix =
        if triple.starts_with(std::env::consts::ARCH) { String::new() } else { format!("-{triple}") };
    let debian_package = format!("gcc-{major}-plugin-dev{cross_suffix}");
    Err(HeaderError::NotInstalled { gcc: gcc.into(), debian_package })
}

/// With weak imports, the plugin can be loaded into any GCC release and report a version mismatch there.
pub fn weaken_imports(object: &Path) -> Result<(), ProcessError> {
    run_command(Command::new("objcopy").arg("--weaken").arg(object)).map(drop)
}
