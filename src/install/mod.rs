//! Installs and removes the plugin, which must be built separately for each compiler.
//!
//! The executable embeds the plugin's Rust code and the shim's source, so installing needs neither the checkout nor
//! a Rust toolchain. `directory` decides where a plugin goes, `build` compiles and links it, and `flags` and `specs`
//! produce the options that load it.

mod build;
mod directory;
mod error;
mod flags;
mod specs;
mod toolchain;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::run_command;
use directory::PluginDirectory;
pub use error::InstallError;
use error::Result;
pub use flags::{FlagOptions, format_plugin_flag, list_compiler_flags};
pub use toolchain::HeaderError;

pub const ARGUMENT_PREFIX: &str = "-fplugin-arg-libclonescan-";
const PLUGIN_FILE_NAME: &str = "libclonescan.so";
const STAMP_FILE_NAME: &str = "libclonescan.stamp";
/// A packaged spec file that loads the plugin with `auto`.
const AUTO_SPECS_FILE_NAME: &str = "libclonescan-auto.specs";
/// The symbolic link through which the dynamic loader finds a system-wide plugin.
const SYSTEM_LINK: &str = "/usr/local/lib/libclonescan.so";

pub struct InstallOptions {
    pub gcc: OsString,
    /// Install for all users.
    pub is_system: bool,
    /// The staging directory of a package. It takes precedence over `is_system`.
    pub destdir: Option<PathBuf>,
}

impl InstallOptions {
    fn find_plugin_directory(&self) -> Result<PluginDirectory> {
        let directory = PluginDirectory::new(&self.gcc, self.is_system)?;
        match &self.destdir {
            Some(destdir) => directory.to_staged(&self.gcc, destdir),
            None => Ok(directory),
        }
    }
}

/// Returns the path of the installed plugin.
pub fn install_plugin(options: &InstallOptions) -> Result<PathBuf> {
    let directory = options.find_plugin_directory()?;
    directory.update_plugin(&options.gcc)?;
    let plugin = directory.get_plugin_path();
    if options.destdir.is_some() {
        // The spec function finds the plugin wherever the package is installed.
        let flags = format!("%:find-plugindir() -fplugin=libclonescan {ARGUMENT_PREFIX}auto");
        let contents = specs::format_specs(flags.as_bytes(), &directory.expected_stamp);
        fs::write(directory.path.join(AUTO_SPECS_FILE_NAME), contents)?;
    } else if options.is_system {
        let temporary_link = directory.path.join("link");
        std::os::unix::fs::symlink(&plugin, &temporary_link)?;
        fs::rename(temporary_link, SYSTEM_LINK)?;
        update_loader_cache()?;
    }
    Ok(plugin)
}

/// Returns the path of the removed plugin.
pub fn uninstall_plugin(options: &InstallOptions) -> Result<PathBuf> {
    let directory = options.find_plugin_directory()?;
    let plugin = directory.get_plugin_path();
    let is_staged = options.destdir.is_some();
    let is_installed = if is_staged { plugin.exists() } else { directory.path.exists() };
    if !is_installed {
        return Err(InstallError::NothingToUninstall { directory: directory.path });
    }
    if is_staged {
        // The directory is GCC's, and may contain its headers and other plugins.
        for name in [PLUGIN_FILE_NAME, STAMP_FILE_NAME, AUTO_SPECS_FILE_NAME] {
            fs::remove_file(directory.path.join(name)).map_err(InstallError::wrap_io("remove", &plugin))?;
        }
    } else {
        fs::remove_dir_all(&directory.path).map_err(InstallError::wrap_io("remove", &plugin))?;
        if fs::read_link(SYSTEM_LINK).is_ok_and(|target| target == plugin) {
            fs::remove_file(SYSTEM_LINK)?;
            update_loader_cache()?;
        }
    }
    Ok(plugin)
}

/// Returns the installed plugin for `gcc` if it is current, and otherwise one built under `cache_directory`.
pub fn find_or_build_plugin(gcc: &OsStr, cache_directory: &Path) -> Result<PathBuf> {
    let directories = PluginDirectory::list_all(gcc)?;
    if let Some(installed) = directories.iter().find(|directory| directory.has_current_plugin()) {
        return Ok(installed.get_plugin_path());
    }
    let user = &directories[0];
    let cached = user.with_path(cache_directory.join(user.path.file_name().unwrap_or_default()));
    cached.update_plugin(gcc)?;
    Ok(cached.get_plugin_path())
}

fn update_loader_cache() -> Result<()> {
    run_command(&mut Command::new("/sbin/ldconfig"))?;
    Ok(())
}
