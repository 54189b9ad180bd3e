//! Locates the directories in which one compiler's plugin can be installed.
//!
//! ```text
//! user      ~/.local/share/clonescan/TRIPLE-MAJOR-HASH    HASH is of the compiler's installation prefix
//! system    /usr/local/lib/clonescan/TRIPLE-MAJOR-HASH
//! package   the output of `gcc -print-file-name=plugin`
//! ```
//!
//! A *stamp* file beside the plugin has the GCC release and the hash of the sources that it was built from.
//! A plugin is stale if its stamp differs from the expected one.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::error::{InstallError, Result};
use super::toolchain::{find_plugin_headers, query_compiler};
use super::{PLUGIN_FILE_NAME, STAMP_FILE_NAME, build};

pub struct PluginDirectory {
    pub path: PathBuf,
    pub expected_stamp: String,
}

impl PluginDirectory {
    /// Returns the system directory for `gcc` if `is_system` is set, and otherwise the user directory.
    pub fn new(gcc: &OsStr, is_system: bool) -> Result<Self> {
        let banner = query_compiler(gcc, "--version")?;
        if !banner.contains("Free Software Foundation") {
            return Err(InstallError::NotGcc { gcc: gcc.into() });
        }
        let name = format_directory_name(gcc)?;
        let root = if is_system { "/usr/local/lib".into() } else { find_data_home()? };
        let release =
            banner.lines().next().and_then(|line| line.split_once(' ')).map_or("", |(_, release)| release);
        Ok(Self {
            path: root.join("clonescan").join(name),
            expected_stamp: format!("GCC {release}\n{:016x}\n", build::hash_sources()?),
        })
    }

    /// Returns the user, system and package directories, in search order.
    pub fn list_all(gcc: &OsStr) -> Result<Vec<Self>> {
        let (user, system) = (Self::new(gcc, false)?, Self::new(gcc, true)?);
        let package = find_gcc_plugin_directory(gcc).map(|path| user.with_path(path));
        Ok([user, system].into_iter().chain(package).collect())
    }

    /// Returns the package directory of `gcc` under the staging directory `destdir`.
    pub fn to_staged(&self, gcc: &OsStr, destdir: &Path) -> Result<Self> {
        let Some(directory) = find_gcc_plugin_directory(gcc) else {
            // The usual cause is that the headers are not installed, and that error names the package.
            find_plugin_headers(gcc)?;
            return Err(InstallError::NoPluginDirectory { gcc: gcc.into() });
        };
        Ok(self.with_path(destdir.join(directory.strip_prefix("/").expect("the path is canonical"))))
    }

    pub fn with_path(&self, path: PathBuf) -> Self {
        Self { path, expected_stamp: self.expected_stamp.clone() }
    }

    pub fn get_plugin_path(&self) -> PathBuf {
        self.path.join(PLUGIN_FILE_NAME)
    }

    pub fn has_current_plugin(&self) -> bool {
        self.get_plugin_path().exists()
            && fs::read_to_string(self.path.join(STAMP_FILE_NAME))
                .is_ok_and(|stamp| stamp == self.expected_stamp)
    }

    /// Builds the plugin, unless the directory has a current one.
    pub fn update_plugin(&self, gcc: &OsStr) -> Result<()> {
        if self.has_current_plugin() {
            return Ok(());
        }
        fs::create_dir_all(&self.path).map_err(InstallError::wrap_io("create", &self.path))?;
        // The rename is atomic, so a concurrent compilation never loads a partly written plugin.
        let build_directory =
            tempfile::tempdir_in(&self.path).map_err(InstallError::wrap_io("write in", &self.path))?;
        fs::rename(build::build_plugin(gcc, build_directory.path())?, self.get_plugin_path())?;
        Ok(fs::write(self.path.join(STAMP_FILE_NAME), &self.expected_stamp)?)
    }
}

fn format_directory_name(gcc: &OsStr) -> Result<String> {
    // The prefix is the same for gcc, g++ and a launcher's symbolic links, and does not change in an upgrade.
    let libgcc = fs::canonicalize(query_compiler(gcc, "-print-libgcc-file-name")?)
        .map_err(|source| InstallError::NoCompilerDirectory { gcc: gcc.into(), source })?;
    let prefix = libgcc.ancestors().nth(3).unwrap_or(&libgcc);
    let (triple, version) = (query_compiler(gcc, "-dumpmachine")?, query_compiler(gcc, "-dumpfullversion")?);
    let major = version.split('.').next().unwrap_or_default();
    Ok(format!("{triple}-{major}-{:08x}", xxh3_64(prefix.as_os_str().as_encoded_bytes()) as u32))
}

fn find_data_home() -> Result<PathBuf> {
    match std::env::var_os("XDG_DATA_HOME").map(PathBuf::from) {
        Some(path) if path.is_absolute() => Ok(path),
        _ => Ok(std::env::home_dir().ok_or(InstallError::NoHomeDirectory)?.join(".local/share")),
    }
}

/// Returns the directory that `gcc` searches for a plugin named without a path or a suffix. The result is
/// canonical, so no `..` in it can escape a staging directory.
fn find_gcc_plugin_directory(gcc: &OsStr) -> Option<PathBuf> {
    let directory = query_compiler(gcc, "-print-file-name=plugin").ok()?;
    // GCC echoes a name that it does not find.
    if directory == "plugin" { None } else { fs::canonicalize(directory).ok() }
}
