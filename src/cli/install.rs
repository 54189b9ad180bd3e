//! `clonescan install` and `clonescan uninstall`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clonescan::install::{InstallOptions, install_plugin, uninstall_plugin};

#[derive(clap::Args)]
pub struct Arguments {
    /// The compiler
    #[arg(long, value_name = "CC", default_value = "gcc")]
    gcc: OsString,
    /// For all users, so that a plain -fplugin=libclonescan.so works for this compiler
    #[arg(long)]
    system: bool,
    /// Stage the plugin under DIR for a package, after which -fplugin=libclonescan works [env: DESTDIR]
    #[arg(long, value_name = "DIR")]
    destdir: Option<PathBuf>,
}

impl From<Arguments> for InstallOptions {
    fn from(Arguments { gcc, system, destdir }: Arguments) -> Self {
        // As with make, an empty DESTDIR is equivalent to an unset one.
        let inherited_destdir = std::env::var_os("DESTDIR").filter(|path| !path.is_empty());
        Self { gcc, is_system: system, destdir: destdir.or(inherited_destdir.map(PathBuf::from)) }
    }
}

pub fn run_install(arguments: Arguments, out: &mut impl Write) -> Result<()> {
    let plugin = install_plugin(&arguments.into())?;
    Ok(writeln!(out, "Installed {}", plugin.display())?)
}

pub fn run_uninstall(arguments: Arguments, out: &mut impl Write) -> Result<()> {
    let plugin = uninstall_plugin(&arguments.into())?;
    Ok(writeln!(out, "Removed {}", plugin.display())?)
}
