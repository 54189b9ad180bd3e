//! Declares the plan to build tools as an input of the compile, and keeps its directory out of the object.
//!
//! Make and Ninja read the `-MD` file. ccache and sccache hash the output of `gcc -E`, and the files that its line
//! markers name. So `-E` output gets a trailer that has no tokens:
//!
//! ```text
//! # 1 "/project/clonescan.plan"
//! # 1 "scale.c"
//! (a line of spaces and tabs that encodes a hash of the plan)
//! ```
//!
//! sccache passes `-P`, which forbids line markers. The last line is then the only trace of the plan.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;

use super::emit_note;
use crate::diagnostics::plugin::Message;
use crate::gcc::{Gcc, Location, Setup};
use crate::hash;

pub struct PlanFile {
    path: String,
    is_dependency_added: bool,
    /// The destination of the trailer. `None` unless GCC runs with `-E` and prints source text.
    preprocessor_output: Option<PreprocessorOutput>,
}

enum PreprocessorOutput {
    Path(String),
    /// A duplicate file descriptor, because GCC closes the standard output before it calls the plugin.
    Stdout(File),
}

impl PlanFile {
    pub fn new(setup: &Setup<'_>, path: &str) -> io::Result<Self> {
        let gcc = setup.gcc();
        setup.enable_preprocessor_events();
        let prefix = format!("-fplugin-arg-{}-plan=", setup.name());
        let file_name = Path::new(path).file_name().unwrap_or_default().display();
        for option in gcc.list_options().filter(|option| option.text.starts_with(&prefix)) {
            gcc.set_recorded_option(&option, &format!("{prefix}{file_name}"));
        }
        Ok(Self {
            path: path.to_owned(),
            is_dependency_added: false,
            preprocessor_output: find_preprocessor_output(gcc)?,
        })
    }

    /// The main source file must be open, so that it stays the first prerequisite.
    pub fn add_dependency(&mut self, gcc: Gcc<'_>) {
        if !std::mem::replace(&mut self.is_dependency_added, true) {
            gcc.add_dependency(&self.path);
        }
    }

    pub fn append_preprocessor_trailer(&mut self, gcc: Gcc<'_>) {
        // Only a C-family front end has added the dependency by now.
        if let Some(output) = self.preprocessor_output.take()
            && self.is_dependency_added
            && let Err(error) = self.write_trailer(gcc, output)
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            emit_note(
                gcc,
                Location::default(),
                Message::PlanTrailerFailed { plan_path: &self.path, error: &error },
            );
        }
    }

    fn write_trailer(&self, gcc: Gcc<'_>, output: PreprocessorOutput) -> io::Result<()> {
        let mut trailer = String::new();
        if !has_option(gcc, "-P") {
            for path in [&self.path, &gcc.get_source_path()] {
                trailer += &format!("# 1 \"{}\"\n", path.replace('\\', "\\\\").replace('"', "\\\""));
            }
        }
        let digest = hash::hash_bytes(&fs::read(&self.path)?);
        trailer.push(' ');
        trailer.extend((0..u64::BITS).map(|bit| if digest >> bit & 1 == 1 { '\t' } else { ' ' }));
        let mut file = match output {
            PreprocessorOutput::Path(path) => File::options().append(true).open(path)?,
            PreprocessorOutput::Stdout(file) => file,
        };
        writeln!(file, "{trailer}")
    }
}

fn has_option(gcc: Gcc<'_>, text: &str) -> bool {
    gcc.list_options().any(|option| option.text == text)
}

fn find_preprocessor_output(gcc: Gcc<'_>) -> io::Result<Option<PreprocessorOutput>> {
    if !has_option(gcc, "-E") || ["-M", "-MM", "-dM", "-lang-asm"].iter().any(|text| has_option(gcc, text)) {
        return Ok(None);
    }
    let path =
        gcc.list_options().filter(|option| option.text == "-o").last().and_then(|option| option.argument);
    Ok(Some(match path {
        Some(path) if path != "-" => PreprocessorOutput::Path(path.into_owned()),
        _ => PreprocessorOutput::Stdout(io::stdout().as_fd().try_clone_to_owned()?.into()),
    }))
}
