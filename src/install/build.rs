//! Builds the plugin for one compiler, from the sources that are embedded in the executable.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use xxhash_rust::xxh3::xxh3_64;

use super::error::{InstallError, Result};
use super::{PLUGIN_FILE_NAME, format_plugin_flag, toolchain};
use crate::process::run_command;

/// The plugin's Rust code, as a static library. Empty in a debug build.
const CORE_ARCHIVE: &[u8] = include_bytes!(env!("CLONESCAN_CORE"));

macro_rules! embed_shim_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../gcc-shim/", $name)))),*] };
}

/// The name and the contents of each file.
const SHIM_SOURCES: &[(&str, &str)] = &embed_shim_files![
    "shim.cc",
    "shim.h",
    "gcc-compat.h",
    "handles.h",
    "edit.cc",
    "gimple.cc",
    "machine.cc",
    "options.cc",
    "plugin.cc",
    "context.cc",
    "symbols.cc"
];

const VERSION_SCRIPT: &str = "{ global: plugin_init; plugin_is_GPL_compatible; local: *; };";

const LINK_ARGUMENTS: &str = "\
    -shared -nodefaultlibs -Wl,--gc-sections,--strip-debug,--version-script=exports,--as-needed \
    -Wl,-u,plugin_init,-u,plugin_is_GPL_compatible,--defsym=exported_plugin=clonescan_plugin \
    shim.o core.a -lpthread -ldl -lc -lgcc_s";

/// Returns a hash that changes whenever the core archive or a shim source does.
pub fn hash_sources() -> Result<u64> {
    let core_hash = if CORE_ARCHIVE.is_empty() {
        fs::metadata(find_debug_archive()?)?.mtime().cast_unsigned()
    } else {
        xxh3_64(CORE_ARCHIVE)
    };
    Ok(SHIM_SOURCES.iter().fold(core_hash, |hash, (_, text)| hash.wrapping_add(xxh3_64(text.as_bytes()))))
}

/// A debug build embeds no archive, and uses the one that `cargo build` writes beside the executable.
fn find_debug_archive() -> Result<PathBuf> {
    let archive = std::env::current_exe()?.with_file_name("libclonescan.a");
    if archive.exists() { Ok(archive) } else { Err(InstallError::NoDebugArchive { archive }) }
}

/// Builds the plugin in `build_directory`, checks that `gcc` loads it, and returns its path.
pub fn build_plugin(gcc: &OsStr, build_directory: &Path) -> Result<PathBuf> {
    let headers = toolchain::find_plugin_headers(gcc)?;
    extract_sources(build_directory)?;

    let mut compile = create_host_compiler_command(build_directory);
    compile.args(toolchain::SHIM_FLAGS).arg("-isystem").arg(headers).args(["-c", "shim.cc"]);
    run_command(&mut compile).map_err(|source| InstallError::ShimBuild { gcc: gcc.into(), source })?;
    toolchain::weaken_imports(&build_directory.join("shim.o"))?;

    let mut link = create_host_compiler_command(build_directory);
    run_command(link.args(LINK_ARGUMENTS.split_whitespace()).args(["-o", PLUGIN_FILE_NAME]))?;

    let plugin = build_directory.join(PLUGIN_FILE_NAME);
    compile_empty_unit(gcc, &format_plugin_flag(&plugin))?;
    Ok(plugin)
}

fn extract_sources(build_directory: &Path) -> Result<()> {
    for (name, text) in SHIM_SOURCES {
        fs::write(build_directory.join(name), text)?;
    }
    let archive = build_directory.join("core.a");
    if CORE_ARCHIVE.is_empty() {
        std::os::unix::fs::symlink(find_debug_archive()?, archive)?;
    } else {
        fs::write(archive, CORE_ARCHIVE)?;
    }
    Ok(fs::write(build_directory.join("exports"), VERSION_SCRIPT)?)
}

/// The plugin runs on the host, whatever the compiler's target. `CXX` is ignored, as it may name a cross compiler.
fn create_host_compiler_command(build_directory: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("CXX_FOR_BUILD").unwrap_or("g++".into()));
    command.current_dir(build_directory).env("TMPDIR", build_directory);
    command
}

/// Checks that `gcc` accepts `flag`.
pub fn compile_empty_unit(gcc: &OsStr, flag: &OsStr) -> Result<()> {
    // Dump files are written beside the output, so that goes to a temporary directory.
    let directory = tempfile::tempdir()?;
    let mut command = Command::new(gcc);
    command.arg(flag).args(["-x", "c", "-S", "/dev/null", "-o"]).arg(directory.path().join("empty.s"));
    run_command(&mut command)?;
    Ok(())
}
