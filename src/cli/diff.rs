//! `clonescan diff`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use clonescan::project::escape_control_characters;
use clonescan::report::diff::{DiffOptions, ListingKind, Listings, compare_variants};
use similar::{ChangeTag, TextDiff};

#[derive(clap::Args)]
pub struct Arguments {
    /// A dump made with -details, or a recorded object, archive or binary, or a directory of them
    path: PathBuf,
    /// The function's symbol, or its name with or without scopes and arguments
    function: String,
    /// Compare these two targets [default: each variant with the one that its verdict names]
    #[arg(num_args = 2, value_name = "TARGET")]
    targets: Vec<String>,
    /// The disassembler, for another architecture's files
    #[arg(long, default_value = "objdump")]
    objdump: OsString,
}

pub fn run_diff(arguments: Arguments, out: &mut impl Write) -> Result<()> {
    let Arguments { path, function, targets, objdump } = arguments;
    let options = DiffOptions { path, function, targets: targets.try_into().ok(), objdump };
    for comparison in compare_variants(&options)? {
        let reason = comparison.verdict_reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        writeln!(out, "--- {}", escape_control_characters(comparison.old_name))?;
        writeln!(out, "+++ {}", escape_control_characters(comparison.new_name + &reason))?;
        if let Some(listings) = &comparison.listings {
            write_hunks(listings, out)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_hunks(
    Listings { kind, old_text: old, new_text: new }: &Listings,
    out: &mut impl Write,
) -> io::Result<()> {
    if old == new {
        let hint = match kind {
            ListingKind::Gimple => "The GIMPLE is the same; diff a recorded object to see the instructions.",
            ListingKind::Disassembly => "Only callees or data differ.",
        };
        writeln!(out, "{hint}")?;
    }
    for hunk in TextDiff::from_lines(old.as_str(), new.as_str()).unified_diff().iter_hunks() {
        writeln!(out, "{}", hunk.header())?;
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                ChangeTag::Delete => AnsiColor::Red.on_default(),
                ChangeTag::Insert => AnsiColor::Green.on_default(),
                ChangeTag::Equal => Style::new(),
            };
            let line = escape_control_characters(change.value().trim_end());
            writeln!(out, "{style}{}{line}{style:#}", change.tag())?;
        }
    }
    Ok(())
}
