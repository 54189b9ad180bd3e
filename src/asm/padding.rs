//! Decides whether two normalized texts that differ only in alignment directives assemble to the same bytes.
//!
//! Different tunings request different alignments, which often produce the same padding. That depends on the
//! length of every instruction, so this module runs the assembler. It rarely needs to, because all other lines
//! must already be equal.
//!
//! Each line gets a label. The comparison program then has one check for each line, which overflows its byte
//! unless the line has the same offset in both texts:
//!
//! ```text
//! .byte ((.La_7-.La_0)-(.Lb_7-.Lb_0))*512
//! ```

use std::io::{self, Seek, Write};
use std::process::{Command, ExitStatus};

use bstr::ByteSlice;

use super::Dialect;
use super::normalize::COLD_SECTION_MARKER;

/// The reason why the assembler could not compare two texts.
#[derive(Debug, thiserror::Error)]
pub enum AssemblerError {
    #[error("COLLECT_GCC is not set")]
    DriverNotSet,
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The driver failed without a diagnostic.
    #[error("{0}")]
    Failed(ExitStatus),
    /// The first diagnostic that is not the expected overflow.
    #[error("{0}")]
    UnexpectedDiagnostic(String),
}

/// Whether `first` and `second` are equal except for alignment directives that produce the same padding.
pub fn is_padding_equivalent(
    first: &[u8],
    second: &[u8],
    dialect: &dyn Dialect,
) -> Result<bool, AssemblerError> {
    let list_unpadded_lines = |text| split_lines(text).filter(|line| !is_padding(line));
    if !list_unpadded_lines(first).eq(list_unpadded_lines(second)) {
        return Ok(false);
    }
    let diagnostics = run_assembler(&build_comparison_program(first, second, dialect))?;
    let is_overflow = |line: &&str| line.contains("too large for field") || line.contains(" truncated to ");
    let mut messages = diagnostics.lines().filter(|line| !line.ends_with("Assembler messages:"));
    match messages.find(|line| !is_overflow(line)) {
        Some(message) => Err(AssemblerError::UnexpectedDiagnostic(message.to_owned())),
        None => Ok(diagnostics.is_empty()),
    }
}

fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines_with_terminator()
}

fn is_padding(line: &[u8]) -> bool {
    [".p2align ", ".align ", ".balign "].iter().any(|directive| line.starts_with(directive.as_bytes()))
}

/// Builds a program that assembles without diagnostics only if each line starts at the same offset in `first`
/// and `second`.
fn build_comparison_program(first: &[u8], second: &[u8], dialect: &dyn Dialect) -> Vec<u8> {
    let mut program = dialect.get_prelude().as_bytes().to_vec();
    // For each labeled line, the index of the first line of its hot or cold partition.
    let mut partition_starts = Vec::new();
    for (side, text) in [("a", first), ("b", second)] {
        program.extend(format!(".section .text.{side},\"ax\"\n").bytes());
        partition_starts.clear();
        let mut partition_start = 0;
        for line in split_lines(text) {
            if line == COLD_SECTION_MARKER {
                program.extend(format!(".section .text.cold.{side},\"ax\"\n").bytes());
                partition_start = partition_starts.len();
                continue;
            }
            if !is_padding(line) {
                program.extend(format!(".L{side}_{}:\n", partition_starts.len()).bytes());
                partition_starts.push(partition_start);
            }
            program.extend(line.replace(".L", format!(".L{side}")));
        }
    }
    program.extend(b".data\n");
    for (line_index, start) in partition_starts.iter().enumerate() {
        // Any difference overflows the byte.
        program.extend(
            format!(".byte ((.La_{line_index}-.La_{start})-(.Lb_{line_index}-.Lb_{start}))*512\n").bytes(),
        );
    }
    program
}

/// Assembles `program` and returns the assembler's standard error.
fn run_assembler(program: &[u8]) -> Result<String, AssemblerError> {
    // The GCC driver passes its own path to its subprocesses in `COLLECT_GCC`.
    let driver = std::env::var_os("COLLECT_GCC").ok_or(AssemblerError::DriverNotSet)?;
    // With a pipe, SIGPIPE would terminate the compiler if the assembler stopped reading.
    let mut input = tempfile::tempfile()?;
    input.write_all(program)?;
    input.rewind()?;
    let arguments = ["-x", "assembler", "-c", "-", "-o", "/dev/null"];
    let output = Command::new(driver).args(arguments).env("LC_ALL", "C").stdin(input).output()?;
    if output.stderr.is_empty() && !output.status.success() {
        return Err(AssemblerError::Failed(output.status));
    }
    Ok(String::from_utf8_lossy(&output.stderr).into_owned())
}
