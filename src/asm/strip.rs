//! Strips a function from its chunk. It removes only what provably belongs to the function: its instructions,
//! and the jump tables and exception tables between its label and its `.size`.
//!
//! ```text
//! f.avx2:                                  .Lclonescan_removed7:
//! .LFB1:  .loc 1 4 9                       .LFB1:
//!         jmp *.L4(,%rdi,8)                .Lclonescan_stub7_1: ud2
//!         .section .rodata                         .section .rodata
//! .L4:    .quad .L5, .L6            =>     .L4:
//!         .text                                    .text
//! .L5:    ...                              .L5:
//! .LFE1:  .size f.avx2, .-f.avx2           .LFE1:
//! .LC0:   .string "text"                   .LC0:   .string "text"
//! ```
//!
//! Local labels are kept, because debug information references them. In DWARF, an empty range at address 0
//! would terminate its list, so with debug information a *stub* (one trap instruction) replaces the first
//! instruction of each hot or cold partition.

use rustc_hash::FxHashSet;

use super::listing::{Listing, SectionKind, Statement, StatementKind};
use crate::ir::RejectionReason;

/// The prefix of every label that clonescan adds.
pub const LABEL_PREFIX: &str = ".Lclonescan";

pub struct StrippedFunction {
    pub text: Vec<u8>,
    /// A label at the former address of the function.
    pub position_label: String,
    /// The labels of the trap stubs.
    pub stub_labels: Vec<String>,
    /// The last `is_stmt` value that the removed `.loc` directives set.
    pub is_stmt: Option<u8>,
}

/// Returns the reason why the function cannot be stripped, or `None` if all of its statements are removable.
pub fn find_strip_blocker(listing: &Listing<'_>) -> Option<RejectionReason> {
    const RAW_DATA_DIRECTIVES: [&[u8]; 7] =
        [b".byte", b".short", b".word", b".long", b".quad", b".inst", b".nops"];
    if listing.get_body().last().is_some_and(|last| last.mnemonic != b".size") {
        return Some(RejectionReason::Unreadable);
    }
    if listing.statements[..listing.body_range.start]
        .iter()
        .any(|statement| statement.kind == StatementKind::Instruction)
    {
        return Some(RejectionReason::SideTable);
    }
    // On POWER, a TOC entry outside the body may reference a jump table inside it.
    let outside_body = listing.statements[..listing.body_range.start]
        .iter()
        .chain(&listing.statements[listing.body_range.end..]);
    let external_references: FxHashSet<&[u8]> = outside_body
        .filter(|statement| statement.kind == StatementKind::Data)
        .flat_map(Statement::list_symbols)
        .collect();
    if !external_references.is_empty()
        && listing.get_body()[1..].iter().any(|statement| {
            statement.kind == StatementKind::Label && external_references.contains(statement.mnemonic)
        })
    {
        return Some(RejectionReason::SideTable);
    }
    // Data that follows a section directive with no instruction in between is not part of the code.
    let mut follows_instruction = true;
    for statement in &listing.get_body()[1..] {
        match statement.kind {
            StatementKind::Section => follows_instruction = false,
            StatementKind::Instruction if statement.operands.starts_with(b"__morestack") => {
                return Some(RejectionReason::SplitStack);
            }
            StatementKind::Instruction => follows_instruction = true,
            StatementKind::Data
                if statement.is_inline_asm && !RAW_DATA_DIRECTIVES.contains(&statement.mnemonic) =>
            {
                return Some(RejectionReason::InlineDirectives);
            }
            StatementKind::Data if statement.is_inline_asm || statement.mnemonic.starts_with(b".cfi_") => {}
            StatementKind::Data if statement.section_kind == SectionKind::Code && !follows_instruction => {
                return Some(RejectionReason::SideTable);
            }
            StatementKind::Label
                if is_symbol_label(statement.mnemonic) && !listing.is_own_symbol(statement.mnemonic) =>
            {
                return Some(RejectionReason::OtherSymbol);
            }
            _ => {}
        }
    }
    None
}

/// Whether `label` defines a symbol, as opposed to a `.L` or numeric local label.
fn is_symbol_label(label: &[u8]) -> bool {
    !label.starts_with(b".L") && !label.iter().all(u8::is_ascii_digit)
}

/// `chunk_index` makes the added labels unique. `keep_linkage` keeps directives such as `.globl`, so that the
/// symbol can be redefined. `trap` is the instruction of the stubs, if debug information needs them.
pub fn strip_function_body(
    listing: &Listing<'_>,
    chunk_index: usize,
    keep_linkage: bool,
    trap: Option<&str>,
) -> StrippedFunction {
    let position_label = format!("{LABEL_PREFIX}_removed{chunk_index}");
    let mut stripped =
        StrippedFunction { text: Vec::new(), position_label, stub_labels: Vec::new(), is_stmt: None };
    let get_line = |statement: &Statement<'_>| &listing.text[statement.line.clone()];
    let is_own_linkage = |statement: &Statement<'_>| {
        statement.kind == StatementKind::Annotation && listing.is_own_symbol(statement.get_first_operand())
    };

    let preamble = &listing.statements[..listing.body_range.start];
    let last_non_padding = preamble
        .iter()
        .rposition(|statement| !matches!(statement.kind, StatementKind::Padding | StatementKind::Annotation));
    let mut copied_until = 0;
    for (index, statement) in preamble.iter().enumerate() {
        let is_own_alignment = statement.kind == StatementKind::Padding && Some(index) > last_non_padding;
        if is_own_alignment || (is_own_linkage(statement) && !keep_linkage) {
            stripped.text.extend(&listing.text[copied_until.min(statement.line.start)..statement.line.start]);
            copied_until = statement.line.end;
        }
    }
    let entry = &listing.get_body()[0];
    stripped.text.extend(&listing.text[copied_until.min(entry.line.start)..entry.line.start]);
    stripped.text.extend(format!("{}:\n", stripped.position_label).bytes());

    let table_entry_flags = mark_own_table_entries(listing);
    let mut needs_trap = false;
    for (statement, is_own_table) in listing.get_body().iter().zip(table_entry_flags) {
        match statement.kind {
            StatementKind::Label if statement.mnemonic.starts_with(b".L") => {
                stripped.text.extend([statement.mnemonic, b":\n"].concat())
            }
            StatementKind::Label => needs_trap |= listing.is_own_symbol(statement.mnemonic),
            StatementKind::Instruction => {
                if let Some(trap) = trap
                    && std::mem::take(&mut needs_trap)
                {
                    let label = format!("{LABEL_PREFIX}_stub{chunk_index}_{}", stripped.stub_labels.len());
                    stripped.text.extend(format!("{label}: {trap}\n").bytes());
                    stripped.stub_labels.push(label);
                }
            }
            StatementKind::Annotation if statement.mnemonic == b".loc" => {
                stripped.remove_loc_directive(statement)
            }
            StatementKind::Annotation
                if statement.mnemonic.starts_with(b".cfi_") || is_own_linkage(statement) => {}
            StatementKind::Data | StatementKind::Padding
                if statement.section_kind == SectionKind::Code || is_own_table => {}
            _ => stripped.text.extend(get_line(statement)),
        }
    }
    let last = listing.get_body().last().unwrap_or(entry);
    stripped.text.extend(&listing.text[last.line.end..]);
    stripped
}

/// Returns, for each statement of the body, whether it is an entry of a jump table or of an exception table.
fn mark_own_table_entries(listing: &Listing<'_>) -> Vec<bool> {
    let body = listing.get_body();
    let code_label_statements = body.iter().filter(|statement| {
        statement.kind == StatementKind::Label && statement.section_kind == SectionKind::Code
    });
    let code_labels: FxHashSet<&[u8]> = code_label_statements.map(|label| label.mnemonic).collect();
    let mut is_table_entry = Vec::with_capacity(body.len());
    for run in body.chunk_by(|_, next| next.kind == StatementKind::Data) {
        let mut entries = run.iter().filter(|statement| statement.kind == StatementKind::Data);
        let is_table = run[0].section_kind == SectionKind::Exceptions
            || entries.all(|entry| entry.list_symbols().any(|name| code_labels.contains(name)));
        is_table_entry.extend(run.iter().map(|statement| is_table && statement.kind == StatementKind::Data));
    }
    is_table_entry
}

impl StrippedFunction {
    /// Records the `is_stmt` value of a removed `.loc` `directive`, and defines its view label, which debug
    /// information references.
    fn remove_loc_directive(&mut self, directive: &Statement<'_>) {
        self.is_stmt = find_loc_option(directive.operands, b"is_stmt").map(|value| value[0]).or(self.is_stmt);
        if let Some(view @ [b'.', ..]) = find_loc_option(directive.operands, b"view") {
            self.text.extend([b"\t.set ", view, b",0\n"].concat());
        }
    }
}

/// Returns the value of the option `name` in the `operands` of a `.loc` directive.
pub fn find_loc_option<'t>(operands: &'t [u8], name: &[u8]) -> Option<&'t [u8]> {
    let tokens = operands.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty());
    tokens.skip_while(|&token| token != name).nth(1)
}
