//! Verifies an edited translation unit against GCC's original text before it is written.
//!
//! The check is independent of the editor's logic. It derives what was removed from the two texts alone, and
//! requires that
//!
//! - no statement was added, changed or reordered in a chunk from which a function was stripped,
//! - the only removed data references the removed code, as a jump table does, and
//! - no remaining statement references a *dangling* label, whose bytes were removed, unless it has a replacement.
//!
//! ```text
//! f: jmp *.L4; .L4: .quad .L5; .L5: ret   =>   .L4: .L5:      f, .L4 and .L5 are dangling
//! call f                                       in any chunk: an error, unless f has a replacement
//! ```

use rustc_hash::FxHashSet;

use super::Dialect;
use super::listing::{SectionKind, Statement, StatementKind, parse_statements};
use super::strip::LABEL_PREFIX;

type SymbolSet<'t> = FxHashSet<&'t [u8]>;

/// A violated requirement. Each variant has the text of the offending statement.
#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    #[error("`{0}`, which references a removed symbol that has no replacement")]
    DanglingReference(String),
    #[error("`{0}`, a section or alignment directive that was removed")]
    RemovedDirective(String),
    #[error("`{0}`, which was added, changed or reordered")]
    UnexpectedStatement(String),
    #[error("`{0}`, which was removed but is not a jump table entry of the removed function")]
    RemovedData(String),
}

/// `stripped_chunks` yields the original and edited text of each chunk from which a function was stripped.
/// `all_chunks` yields the edited text of the whole translation unit.
pub fn verify_edits<'t>(
    stripped_chunks: impl Iterator<Item = (&'t [u8], &'t [u8])>,
    all_chunks: impl Iterator<Item = &'t [u8]>,
    has_replacement: impl Fn(&[u8]) -> bool,
    dialect: &dyn Dialect,
) -> Result<(), VerifyError> {
    let mut dangling_labels = SymbolSet::default();
    for (original, edited) in stripped_chunks {
        dangling_labels.extend(find_dangling_labels(
            &parse_layout_statements(original, dialect),
            &parse_layout_statements(edited, dialect),
        )?);
    }
    dangling_labels.retain(|name| !has_replacement(name));
    if dangling_labels.is_empty() {
        return Ok(());
    }
    for statement in
        all_chunks.flat_map(|text| parse_statements(text, dialect)).filter(Statement::emits_bytes)
    {
        if statement.list_symbols().any(|name| dangling_labels.contains(name)) {
            return Err(VerifyError::DanglingReference(format_statement(&statement)));
        }
    }
    Ok(())
}

/// Parses the statements of `text` that determine its bytes and their layout, except those that clonescan
/// generates.
fn parse_layout_statements<'t>(text: &'t [u8], dialect: &dyn Dialect) -> Vec<Statement<'t>> {
    let mut statements = parse_statements(text, dialect);
    statements.retain(|statement| {
        let is_generated = text[statement.line.clone()].starts_with(LABEL_PREFIX.as_bytes())
            || statement.mnemonic == b".set";
        let is_cfi = statement.mnemonic.starts_with(b".cfi_");
        let aligns_code =
            statement.kind == StatementKind::Padding && statement.section_kind == SectionKind::Code;
        statement.kind != StatementKind::Annotation && !is_generated && !is_cfi && !aligns_code
    });
    statements
}

/// Returns the labels of `original` that are missing from `edited`, or whose bytes are.
fn find_dangling_labels<'t>(
    original: &[Statement<'t>],
    edited: &[Statement<'t>],
) -> Result<SymbolSet<'t>, VerifyError> {
    let (mut dangling_labels, mut removed_data) = (SymbolSet::default(), Vec::new());
    let mut edited = edited.iter().peekable();
    let (mut pending_labels, mut has_bytes) = (Vec::new(), false);
    for statement in original {
        let is_kept = edited
            .next_if(|kept| (kept.mnemonic, kept.operands) == (statement.mnemonic, statement.operands))
            .is_some();
        if statement.kind == StatementKind::Section || (statement.kind == StatementKind::Label && has_bytes) {
            (pending_labels, has_bytes) = (Vec::new(), false);
        }
        has_bytes |= statement.emits_bytes();
        match statement.kind {
            // Numeric labels are local, and any function may redefine them.
            StatementKind::Label if statement.mnemonic.first().is_some_and(u8::is_ascii_digit) => {}
            StatementKind::Label if is_kept => pending_labels.push(statement.mnemonic),
            StatementKind::Label => dangling_labels.extend([statement.mnemonic]),
            _ if is_kept => {}
            StatementKind::Section | StatementKind::Padding => {
                return Err(VerifyError::RemovedDirective(format_statement(statement)));
            }
            _ => {
                dangling_labels.extend(pending_labels.drain(..));
                if statement.section_kind == SectionKind::Tables {
                    removed_data.push(statement);
                }
            }
        }
    }
    let code_labels: SymbolSet<'_> = original
        .iter()
        .filter(|statement| {
            statement.kind == StatementKind::Label && statement.section_kind == SectionKind::Code
        })
        .map(|label| label.mnemonic)
        .collect();
    let references_code = |data: &Statement<'_>| data.list_symbols().any(|name| code_labels.contains(name));
    if let Some(statement) = edited.next() {
        return Err(VerifyError::UnexpectedStatement(format_statement(statement)));
    }
    if let Some(data) = removed_data.into_iter().find(|data| !references_code(data)) {
        return Err(VerifyError::RemovedData(format_statement(data)));
    }
    Ok(dangling_labels)
}

fn format_statement(statement: &Statement<'_>) -> String {
    let [mnemonic, operands] = [statement.mnemonic, statement.operands].map(String::from_utf8_lossy);
    format!("{mnemonic} {operands:.60}")
}

#[cfg(test)]
mod tests {
    use super::*;

    struct GenericDialect;

    impl Dialect for GenericDialect {}

    const ORIGINAL: &str =
        "f:|jmp *.L4|.section .rodata|.L4:|.quad .L5|.text|.L5:|ret|.section .rodata|.LC0:|.string \"x\"";
    const STRIPPED: &str = ".section .rodata|.L4:|.text|.L5:|.section .rodata|.LC0:|.string \"x\"";

    fn is_accepted(edited: &str, other_chunk: &str) -> bool {
        let [original, edited, other_chunk] =
            [ORIGINAL, edited, other_chunk].map(|text| text.replace('|', "\n").into_bytes());
        verify_edits(
            [(&*original, &*edited)].into_iter(),
            [&*edited, &*other_chunk].into_iter(),
            |_| false,
            &GenericDialect,
        )
        .is_ok()
    }

    #[test]
    fn verify_accepts_removal_of_code_and_its_jump_table() {
        assert!(is_accepted(STRIPPED, "lea .LC0|.section .debug_info|.quad .L5"));
    }

    #[test]
    fn verify_rejects_other_edits_and_dangling_references() {
        assert!(!is_accepted(&STRIPPED.replace("|.string \"x\"", ""), ""));
        assert!(!is_accepted(&STRIPPED.replace("\"x\"", "\"y\""), ""));
        assert!(!is_accepted(&STRIPPED.replace(".text|", ""), ""));
        for reference in ["call f", "lea .L4", ".section __mcount_loc|.quad .L5"] {
            assert!(!is_accepted(STRIPPED, reference), "{reference}");
        }
    }
}
