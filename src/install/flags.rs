//! Computes the compiler flags that load an installed plugin.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::directory::PluginDirectory;
use super::error::{InstallError, Result};
use super::{ARGUMENT_PREFIX, AUTO_SPECS_FILE_NAME, specs};

pub struct FlagOptions {
    pub gcc: OsString,
    /// Return one `-specs=` flag in place of the `-fplugin` flags.
    pub uses_spec_file: bool,
    /// Without [`ARGUMENT_PREFIX`], such as `auto` or `plan=FILE`.
    pub plugin_arguments: Vec<String>,
}

pub fn format_plugin_flag(plugin: &Path) -> OsString {
    OsString::from_iter([OsStr::new("-fplugin="), plugin.as_os_str()])
}

/// Fails unless a current plugin is installed for `options.gcc`. May write a spec file in the user directory.
pub fn list_compiler_flags(options: &FlagOptions) -> Result<Vec<OsString>> {
    let directories = PluginDirectory::list_all(&options.gcc)?;
    let Some(directory) = directories.iter().find(|directory| directory.has_current_plugin()) else {
        let gcc = options.gcc.clone().into();
        let is_stale = directories.iter().any(|directory| directory.get_plugin_path().exists());
        return Err(if is_stale { InstallError::Stale { gcc } } else { InstallError::NotInstalled { gcc } });
    };
    let mut flags = vec![format_plugin_flag(&directory.get_plugin_path())];
    for argument in &options.plugin_arguments {
        flags.push(format_argument_flag(argument)?);
    }
    if !options.uses_spec_file {
        return Ok(flags);
    }
    // The packaged file is preferred, because a build daemon has no writable home directory.
    let packaged_specs = directory.path.join(AUTO_SPECS_FILE_NAME);
    if options.plugin_arguments == ["auto"] && packaged_specs.exists() {
        return Ok(vec![specs::format_specs_flag(&packaged_specs)]);
    }
    let contents = specs::format_specs(&specs::escape_flags(&flags)?, &directory.expected_stamp);
    Ok(vec![specs::write_spec_file(&options.gcc, &directories[0].path, &contents)?])
}

/// Makes a plan's path absolute, because a build can run the compiler in any directory.
fn format_argument_flag(argument: &str) -> Result<OsString> {
    let mut flag = OsString::from(ARGUMENT_PREFIX);
    if let Some(path) = argument.strip_prefix("plan=") {
        flag.push("plan=");
        flag.push(std::path::absolute(path)?);
    } else {
        flag.push(argument);
    }
    Ok(flag)
}
