//! Normalizes a function's assembly so that equal machine code has equal text.
//!
//! ```text
//! f.avx2:                                  .L0:
//!     .loc 1 4 9                           mulsd .Lconstant0(%rip), %xmm0
//! .L17:                                    call .Lfunction0
//!     mulsd .LC3(%rip), %xmm0       =>     jne .L0
//!     call g.avx2
//!     jne .L17
//! ```
//!
//! Labels are renumbered by position, and unreferenced labels are removed. Constants and callees become numbered
//! placeholders. Constants are compared by content; callees are compared by the `analysis` layer, which knows
//! which of them are equivalent.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::listing::{Listing, SectionKind, StatementKind, find_symbol_spans};
use super::loops::{self, ControlTransfer, LoopNesting};
use super::strip::LABEL_PREFIX;
use super::{ControlFlow, Dialect};
use crate::ir::names::strip_suffixes;

/// The entity that a symbol in the assembly refers to.
pub enum Referent {
    /// A function, identified by the symbol that a call resolves to.
    Function(String),
    Constant(Vec<u8>),
    Data {
        is_public: bool,
    },
}

pub type Referents = FxHashMap<Vec<u8>, Referent>;

/// Prefixes the lines that are outside the code section, which makes them comments to the assembler.
const NON_CODE_PREFIX: &[u8] = b"# ";
pub const COLD_SECTION_MARKER: &[u8] = b".section .text.cold\n";

#[derive(Default)]
pub struct NormalizedFunction<'r> {
    pub text: Vec<u8>,
    pub constants: Vec<&'r [u8]>,
    /// The referenced functions, indexed by placeholder number.
    pub functions: Vec<&'r str>,
    /// The referenced variables, sorted.
    pub data: Vec<&'r [u8]>,
    /// Whether the text references a symbol that is local to this translation unit.
    pub is_unit_local: bool,
    /// For each reference to a function: the index of the statement in the body, and the index in
    /// `functions`.
    pub(super) calls: Vec<(usize, usize)>,
    /// For each reference to a label: the body indices of the referencing statement and of the label.
    label_references: Vec<(usize, usize)>,
}

enum SymbolTarget<'r> {
    /// A label, identified by its index in the body.
    Label(usize),
    /// A symbol defined outside the body, with its name.
    External(&'r [u8], &'r Referent),
    /// A counter of a trial build. Each version has its own, so the name is not compared.
    TrialCounter,
}

struct SymbolUse<'r> {
    statement_index: usize,
    span: Range<usize>,
    target: SymbolTarget<'r>,
}

pub fn normalize_function<'r>(
    listing: &Listing<'_>,
    referents: &'r Referents,
    dialect: &dyn Dialect,
) -> NormalizedFunction<'r> {
    let mut normalized = NormalizedFunction::default();
    let uses = collect_symbol_uses(listing, referents, &mut normalized);
    let label_numbers = number_labels(listing, &uses);

    let mut placeholders: FxHashMap<&[u8], usize> = FxHashMap::default();
    let mut uses = uses.iter().peekable();
    let mut label_count = 0;
    let mut text = Vec::with_capacity(listing.text.len());
    for (index, statement) in listing.get_body().iter().enumerate() {
        if statement.kind == StatementKind::Label && listing.is_cold_part(statement.mnemonic) {
            text.extend(COLD_SECTION_MARKER);
        }
        let is_new_label = label_numbers[index] == Some(label_count);
        let is_numeric_label = statement.kind == StatementKind::Label
            && statement.mnemonic.first().is_some_and(u8::is_ascii_digit);
        if !is_new_label && !is_numeric_label && !affects_machine_code(statement.kind, statement.section_kind)
        {
            continue;
        }
        if statement.section_kind != SectionKind::Code || statement.mnemonic.starts_with(b".cfi_") {
            text.extend(NON_CODE_PREFIX);
        }
        if is_new_label {
            push_numbered_name(&mut text, ".L", label_count);
            text.extend(b":\n");
            label_count += 1;
            continue;
        }
        let (mnemonic, operands) = dialect.canonicalize_instruction(statement.mnemonic, statement.operands);
        text.extend(mnemonic);
        text.push(if is_numeric_label { b':' } else { b' ' });
        let mut copied_until = statement.operands.len() - operands.len();
        while let Some(symbol_use) = uses.next_if(|symbol_use| symbol_use.statement_index == index) {
            text.extend(statement.operands.get(copied_until..symbol_use.span.start).unwrap_or_default());
            copied_until = copied_until.max(symbol_use.span.end);
            match symbol_use.target {
                SymbolTarget::Label(label) => {
                    normalized.label_references.push((index, label));
                    push_numbered_name(&mut text, ".L", label_numbers[label].unwrap_or_default());
                }
                SymbolTarget::External(_, Referent::Function(symbol)) => {
                    let number = *placeholders.entry(symbol.as_bytes()).or_insert_with(|| {
                        normalized.functions.push(symbol);
                        normalized.functions.len() - 1
                    });
                    normalized.calls.push((index, number));
                    push_numbered_name(&mut text, ".Lfunction", number);
                }
                SymbolTarget::External(name, Referent::Constant(contents)) => {
                    let number = *placeholders.entry(name).or_insert_with(|| {
                        normalized.constants.push(contents);
                        normalized.constants.len() - 1
                    });
                    push_numbered_name(&mut text, ".Lconstant", number);
                }
                SymbolTarget::External(name, Referent::Data { .. }) => text.extend(name),
                SymbolTarget::TrialCounter => text.extend(LABEL_PREFIX.bytes()),
            }
        }
        text.extend(&statement.operands[copied_until..]);
        text.push(b'\n');
    }
    normalized.text = text;
    normalized
}

fn push_numbered_name(text: &mut Vec<u8>, prefix: &str, number: usize) {
    text.extend(prefix.bytes());
    text.extend(number.format_into(&mut core::fmt::NumBuffer::new()).bytes());
}

fn affects_machine_code(kind: StatementKind, section_kind: SectionKind) -> bool {
    matches!(kind, StatementKind::Instruction | StatementKind::Data)
        || (kind == StatementKind::Padding && section_kind == SectionKind::Code)
}

/// Returns the symbol references in the body, in order. Sets `data` and `is_unit_local` in `normalized`.
fn collect_symbol_uses<'r>(
    listing: &Listing<'_>,
    referents: &'r Referents,
    normalized: &mut NormalizedFunction<'r>,
) -> Vec<SymbolUse<'r>> {
    let enumerate_body = || listing.get_body().iter().enumerate();
    let labels: FxHashMap<&[u8], usize> = enumerate_body()
        .filter(|(_, statement)| statement.kind == StatementKind::Label)
        .map(|(index, statement)| (statement.mnemonic, index))
        .collect();
    let mut uses = Vec::new();
    for (index, statement) in enumerate_body().filter(|(_, statement)| statement.emits_bytes()) {
        for span in find_symbol_spans(statement.operands) {
            let name = &statement.operands[span.clone()];
            let target = match (referents.get_key_value(name), labels.get(name)) {
                (Some((name, referent @ Referent::Function(_))), _) | (Some((name, referent)), None) => {
                    if let Referent::Data { is_public } = referent {
                        normalized.data.push(name);
                        normalized.is_unit_local |= !is_public;
                    }
                    SymbolTarget::External(name, referent)
                }
                (_, Some(&label)) => SymbolTarget::Label(label),
                (None, None) if name.starts_with(LABEL_PREFIX.as_bytes()) => SymbolTarget::TrialCounter,
                (None, None) => {
                    normalized.is_unit_local |= name.starts_with(b".L");
                    continue;
                }
            };
            uses.push(SymbolUse { statement_index: index, span, target });
        }
    }
    normalized.data.sort_unstable();
    normalized.data.dedup();
    uses
}

/// Returns the number of each referenced label, by body index. Labels at the same address share a number.
fn number_labels(listing: &Listing<'_>, uses: &[SymbolUse<'_>]) -> Vec<Option<usize>> {
    let mut numbers = vec![None; listing.get_body().len()];
    for symbol_use in uses {
        if let SymbolTarget::Label(label) = symbol_use.target {
            numbers[label] = Some(0);
        }
    }
    let (mut next_number, mut is_number_used) = (0, false);
    for (statement, number) in listing.get_body().iter().zip(&mut numbers) {
        if let Some(number) = number {
            *number = next_number;
            is_number_used = true;
        } else if is_number_used
            && (affects_machine_code(statement.kind, statement.section_kind)
                || statement.kind == StatementKind::Section)
        {
            next_number += 1;
            is_number_used = false;
        }
    }
    numbers
}

impl NormalizedFunction<'_> {
    /// Returns the source names of the targets of call instructions. An indirect call has an empty name.
    pub fn list_non_tail_callees(&self, listing: &Listing<'_>, dialect: &dyn Dialect) -> BTreeSet<String> {
        let direct_callees: FxHashMap<usize, usize> = self.calls.iter().copied().collect();
        let mut callees = BTreeSet::new();
        for (index, statement) in listing.get_body().iter().enumerate() {
            if statement.kind == StatementKind::Instruction
                && dialect.classify_control_flow(statement.mnemonic, statement.operands) == ControlFlow::Call
            {
                let callee = direct_callees.get(&index).map_or("", |&callee| self.functions[callee]);
                callees.insert(strip_suffixes(callee).to_owned());
            }
        }
        callees
    }

    pub(super) fn compute_loop_nesting(&self, listing: &Listing<'_>, dialect: &dyn Dialect) -> LoopNesting {
        let body = listing.get_body();
        let mut transfers = Vec::new();
        let mut label_references = self.label_references.iter().peekable();
        let mut last_instruction = 0;
        for (index, statement) in body.iter().enumerate() {
            if statement.kind == StatementKind::Instruction {
                last_instruction = index;
                if matches!(
                    dialect.classify_control_flow(statement.mnemonic, statement.operands),
                    ControlFlow::Jump | ControlFlow::Exit
                ) {
                    transfers.push(ControlTransfer::NoFallthrough(index));
                }
            }
            while let Some(&(_, to)) = label_references.next_if(|&&(from, _)| from == index) {
                // A jump table follows its indirect jump, so its entries are edges from `last_instruction`.
                let may_jump = statement.kind == StatementKind::Instruction
                    || statement.section_kind != SectionKind::Exceptions;
                if may_jump && body[to].section_kind == SectionKind::Code && !is_pic_base_label(listing, to) {
                    transfers.push(ControlTransfer::Jump { from: last_instruction, to });
                }
            }
        }
        loops::compute_loop_nesting(body.len(), &transfers)
    }
}

/// Whether the label at body index `label` is a base address that a position-independent prologue subtracts.
/// Such a label is not a jump target.
fn is_pic_base_label(listing: &Listing<'_>, label: usize) -> bool {
    label == 0 || listing.get_body()[label].mnemonic.starts_with(b".LCF")
}
