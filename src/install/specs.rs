//! Writes GCC spec files that load the plugin. libtool passes `-specs=` on to an LTO link, unlike `-fplugin=`.
//!
//! ```text
//! # 5f0c3a9e12b4d687
//! *cc1:
//! + -fplugin=/my\ plugins/libclonescan.so -fplugin-arg-libclonescan-auto
//! ```

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::build::compile_empty_unit;
use super::error::{InstallError, Result};

/// Returns a spec file that adds `flags` to each run of a compiler proper. The `cc1` spec comes before the user's own
/// `-f` options, and applies to the preprocessor and to `lto1` too. `stamp` makes compiler caches detect a new plugin.
pub fn format_specs(flags: &[u8], stamp: &str) -> Vec<u8> {
    [format!("# {:016x}\n*cc1:\n+ ", xxh3_64(stamp.as_bytes())).as_bytes(), flags, b"\n\n"].concat()
}

pub fn escape_flags(flags: &[OsString]) -> Result<Vec<u8>> {
    let mut escaped = Vec::new();
    for flag in flags {
        for &byte in flag.as_encoded_bytes() {
            match byte {
                b'#' | b'\n' => {
                    return Err(InstallError::UnescapableFlag { flag: flag.display().to_string() });
                }
                b' ' | b'\t' | b'%' | b'|' | b'\\' => escaped.extend([b'\\', byte]),
                _ => escaped.push(byte),
            }
        }
        escaped.push(b' ');
    }
    Ok(escaped)
}

pub fn format_specs_flag(path: &Path) -> OsString {
    OsString::from_iter([OsStr::new("-specs="), path.as_os_str()])
}

/// Stores `specs` in `directory` under its hash, checks that `gcc` accepts it, and returns its `-specs=` flag.
pub fn write_spec_file(gcc: &OsStr, directory: &Path, specs: &[u8]) -> Result<OsString> {
    let path = directory.join(format!("{:016x}.specs", xxh3_64(specs)));
    if !fs::read(&path).is_ok_and(|existing| existing == specs) {
        write_atomically(directory, &path, specs).map_err(InstallError::wrap_io("write", &path))?;
    }
    let flag = format_specs_flag(&path);
    compile_empty_unit(gcc, &flag)?;
    Ok(flag)
}

fn write_atomically(directory: &Path, path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let mut temporary =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(directory)?;
    temporary.write_all(contents)?;
    temporary.persist(path)?;
    Ok(())
}
