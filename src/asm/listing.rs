//! Parses GCC's assembly output into classified statements.
//!
//! A [`Listing`] is the parsed chunk of one function. Its *body* extends from the function's label to its last
//! `.size` directive.
//!
//! ```text
//!         .p2align 4          Padding
//! f:                          Label           body
//!         .cfi_startproc      Annotation      body
//!         ret                 Instruction     body
//!         .size f, .-f        Annotation      body
//!         .section .rodata    Section
//!         .long 1             Data
//! ```

use std::ops::Range;

use bstr::ByteSlice;

use super::Dialect;
use crate::ir::names::is_part_of;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatementKind {
    Label,
    Instruction,
    /// A directive that emits bytes, such as a table entry, or an unknown directive that may.
    Data,
    /// An alignment directive.
    Padding,
    /// A section directive emitted by GCC, not by inline assembly.
    Section,
    /// Debug, unwind or symbol information, which does not affect the machine code.
    Annotation,
}

/// The kind of section that contains a statement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SectionKind {
    Code,
    /// Constants, jump tables and variables.
    Tables,
    Exceptions,
    /// Debug information and LTO bytecode, which are not read at run time.
    Debug,
}

#[derive(Clone, Debug)]
pub struct Statement<'t> {
    pub kind: StatementKind,
    /// The label's name, the mnemonic or the directive.
    pub mnemonic: &'t [u8],
    /// The operands, without any comment.
    pub operands: &'t [u8],
    pub section_kind: SectionKind,
    /// Whether it is between `#APP` and `#NO_APP`: in an `asm` statement, or shortly after one.
    pub is_inline_asm: bool,
    /// The byte range of the whole line in the text, including its newline.
    pub line: Range<usize>,
}

pub struct Listing<'t> {
    pub text: &'t [u8],
    pub symbol: &'t str,
    pub statements: Vec<Statement<'t>>,
    /// The indices in `statements` from the function's label to its last `.size`. Constants, linkage
    /// directives and other data are outside this range.
    pub body_range: Range<usize>,
}

impl<'t> Listing<'t> {
    /// Returns `None` if `text` does not define `symbol`.
    pub fn parse(text: &'t [u8], symbol: &'t str, dialect: &dyn Dialect) -> Option<Self> {
        let statements = parse_statements(text, dialect);
        let entry = statements.iter().position(|statement| {
            statement.kind == StatementKind::Label && statement.mnemonic == symbol.as_bytes()
        })?;
        let is_size_directive = |statement: &Statement<'_>| {
            statement.mnemonic == b".size" && is_part_of(statement.get_first_operand(), symbol)
        };
        let end = statements[entry..]
            .iter()
            .rposition(is_size_directive)
            .map_or(statements.len(), |index| entry + index + 1);
        Some(Self { text, symbol, statements, body_range: entry..end })
    }

    pub fn get_body(&self) -> &[Statement<'t>] {
        &self.statements[self.body_range.clone()]
    }

    /// Whether `name` is the label of the function's cold partition.
    pub fn is_cold_part(&self, name: &[u8]) -> bool {
        name.len() > self.symbol.len() && self.is_own_symbol(name)
    }

    pub fn is_own_symbol(&self, name: &[u8]) -> bool {
        is_part_of(name, self.symbol)
    }
}

/// Parses any segment of GCC's output. `text` is assumed to start in a code section.
pub fn parse_statements<'t>(text: &'t [u8], dialect: &dyn Dialect) -> Vec<Statement<'t>> {
    let statements = Vec::with_capacity(text.len() / 16);
    let mut parser = Parser { statements, section_kind: SectionKind::Code, is_inline_asm: false, line: 0..0 };
    // Most lines contain no comment or statement separator, so search for those bytes across lines.
    let find_special_byte =
        |offset: usize| text[offset..].find_byteset(b"#/;").map_or(text.len(), |distance| offset + distance);
    let mut special_offset = find_special_byte(0);
    for line in text.lines_with_terminator() {
        parser.line = parser.line.end..parser.line.end + line.len();
        if special_offset < parser.line.end {
            special_offset = find_special_byte(parser.line.end);
            parser.parse_line(line.trim_ascii(), dialect.get_comment_prefix());
        } else {
            parser.parse_statement(line.trim_ascii());
        }
    }
    parser.statements
}

/// Whether an `asm` `template` contains only comments and alignment directives.
pub fn is_inert(template: &[u8], dialect: &dyn Dialect) -> bool {
    let mut segments = template.split_str("/*");
    let mut text = segments.next().unwrap_or_default().to_vec();
    for segment in segments {
        // A line comment can hide the start of a block comment, so only one within a line is removed.
        match segment.split_once_str("*/") {
            Some((comment, rest)) if !comment.contains(&b'\n') => text.extend(rest),
            _ => return false,
        }
    }
    // A fill value, which is the second operand, could encode any instruction.
    let has_default_fill =
        |operands: &[u8]| operands.split_str(",").nth(1).is_none_or(|fill| fill.trim_ascii().is_empty());
    parse_statements(&text, dialect)
        .iter()
        .all(|statement| statement.kind == StatementKind::Padding && has_default_fill(statement.operands))
}

impl<'t> Statement<'t> {
    pub fn emits_bytes(&self) -> bool {
        matches!(self.kind, StatementKind::Instruction | StatementKind::Data)
    }

    /// Returns the tokens in the operands that may be symbols.
    pub fn list_symbols(&self) -> impl Iterator<Item = &'t [u8]> + use<'t> {
        let is_string = matches!(self.mnemonic, b".string" | b".ascii" | b".asciz" | b".base64");
        let operands = if is_string { b"" } else { self.operands };
        find_symbol_spans(operands).map(move |span| &operands[span])
    }

    pub fn get_first_operand(&self) -> &'t [u8] {
        strip_quotes(self.operands.split_str(",").next().unwrap_or_default().trim_ascii())
    }
}

struct Parser<'t> {
    statements: Vec<Statement<'t>>,
    section_kind: SectionKind,
    is_inline_asm: bool,
    line: Range<usize>,
}

impl<'t> Parser<'t> {
    fn parse_line(&mut self, line: &'t [u8], comment_prefix: Option<&str>) {
        match line {
            b"#APP" => self.is_inline_asm = true,
            b"#NO_APP" => self.is_inline_asm = false,
            [b'#', ..] => {}
            // A comment prefix may be inside a string literal, and truncating there would hide a difference.
            _ if line.find_byteset(b"\"'").is_some() || comment_prefix.is_none() => {
                self.parse_statement(line)
            }
            _ => {
                let end = comment_prefix.and_then(|prefix| line.find(prefix)).unwrap_or(line.len());
                line[..end].split_str(";").for_each(|statement| self.parse_statement(statement.trim_ascii()));
            }
        }
    }

    fn parse_statement(&mut self, mut text: &'t [u8]) {
        while !text.is_empty() {
            let end = text.iter().position(|byte| matches!(byte, b' ' | b'\t' | b':')).unwrap_or(text.len());
            let (mnemonic, rest) = text.split_at(end);
            let Some(after_label) = rest.strip_prefix(b":") else {
                let operands = rest.trim_ascii_start();
                let kind = if mnemonic.starts_with(b".") {
                    self.classify_directive(mnemonic, operands)
                } else {
                    StatementKind::Instruction
                };
                return self.push_statement(kind, mnemonic, operands);
            };
            self.push_statement(StatementKind::Label, strip_quotes(mnemonic), b"");
            text = after_label.trim_ascii_start();
        }
    }

    fn push_statement(&mut self, kind: StatementKind, mnemonic: &'t [u8], operands: &'t [u8]) {
        let (section_kind, is_inline_asm, line) = (self.section_kind, self.is_inline_asm, self.line.clone());
        // Debug sections are most of a translation unit's text, and no caller inspects them.
        if section_kind != SectionKind::Debug || kind == StatementKind::Section {
            self.statements.push(Statement { kind, mnemonic, operands, section_kind, is_inline_asm, line });
        }
    }

    fn classify_directive(&mut self, name: &[u8], operands: &[u8]) -> StatementKind {
        match name {
            b".cfi_personality" | b".cfi_lsda" => StatementKind::Data,
            _ if name.starts_with(b".cfi_") => StatementKind::Annotation,
            b".loc" | b".file" | b".stabn" | b".stabs" | b".stabd" => StatementKind::Annotation,
            b".p2align" | b".align" | b".balign" => StatementKind::Padding,
            _ if self.is_inline_asm => StatementKind::Data,
            b".type" | b".size" | b".globl" | b".global" | b".weak" | b".hidden" | b".protected"
            | b".internal" => StatementKind::Annotation,
            b".arch" | b".machine" | b".variant_pcs" => StatementKind::Annotation,
            // On POWER, this marks a function that does not use the TOC pointer.
            b".localentry" if operands.ends_with(b",1") => StatementKind::Annotation,
            b".text" | b".previous" | b".popsection" => {
                self.section_kind = SectionKind::Code;
                StatementKind::Section
            }
            b".data" | b".bss" => {
                self.section_kind = SectionKind::Tables;
                StatementKind::Section
            }
            b".section" | b".pushsection" => {
                self.section_kind = classify_section(operands.strip_prefix(b"\"").unwrap_or(operands));
                StatementKind::Section
            }
            _ => StatementKind::Data,
        }
    }
}

/// Removes the quotes that GCC 16 puts around symbols in Intel syntax.
pub fn strip_quotes(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(name)
}

/// An unknown `section` is classified as code, because a `section` attribute may have put the function there.
fn classify_section(section: &[u8]) -> SectionKind {
    const SECTION_PREFIXES: [(&str, SectionKind); 8] = [
        (".gcc_except_table", SectionKind::Exceptions),
        (".rodata", SectionKind::Tables),
        (".lrodata", SectionKind::Tables),
        (".data", SectionKind::Tables),
        (".toc", SectionKind::Tables),
        (".debug_", SectionKind::Debug),
        (".gnu.debuglto_", SectionKind::Debug),
        (".gnu.lto_", SectionKind::Debug),
    ];
    SECTION_PREFIXES
        .iter()
        .find(|(prefix, _)| section.starts_with(prefix.as_bytes()))
        .map_or(SectionKind::Code, |&(_, section_kind)| section_kind)
}

/// Returns the byte ranges in `operands` that may be symbols: all tokens except numbers and `%` registers.
pub fn find_symbol_spans(operands: &[u8]) -> impl Iterator<Item = Range<usize>> {
    static IS_SYMBOL_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
            byte += 1;
        }
        table
    };
    let is_symbol_byte = |byte: u8| IS_SYMBOL_BYTE[usize::from(byte)];
    let mut offset = 0;
    std::iter::from_fn(move || {
        while let Some(&first) = operands.get(offset) {
            let start = offset;
            offset += 1;
            // A leading `$` marks an immediate operand.
            if first == b'%' || (is_symbol_byte(first) && first != b'$') {
                offset += operands[offset..].iter().take_while(|&&byte| is_symbol_byte(byte)).count();
                if first != b'%' && !first.is_ascii_digit() {
                    return Some(start..offset);
                }
            }
        }
        None
    })
}
