//! `clonescan flags`.

use std::ffi::{OsStr, OsString};
use std::io::Write;

use anyhow::Result;
use clonescan::install::{FlagOptions, list_compiler_flags};

#[derive(clap::Args)]
pub struct Arguments {
    /// The compiler
    #[arg(long, value_name = "CC", default_value = "gcc")]
    gcc: OsString,
    /// Print one -specs= flag, which libtool passes on to LTO links
    #[arg(long)]
    specs: bool,
    /// The plugin's arguments, such as auto or plan=FILE
    #[arg(value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

pub fn run_flags(Arguments { gcc, specs, arguments }: Arguments, out: &mut impl Write) -> Result<()> {
    let flags =
        list_compiler_flags(&FlagOptions { gcc, uses_spec_file: specs, plugin_arguments: arguments })?;
    out.write_all(flags.join(OsStr::new(" ")).as_encoded_bytes())?;
    Ok(writeln!(out)?)
}
