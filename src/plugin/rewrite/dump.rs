//! Writes the dump of `-fdump-tree-clonescan`: a section for each function, the verdicts, the edits and the record.
//! `diagnostics::dump` has the text of each line.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::emit_message;
use crate::analysis::{UnitAnalysis, Verdict};
use crate::asm::CodeStore;
use crate::diagnostics::dump::{DumpLine, Representation, SymbolName};
use crate::diagnostics::plugin::Message;
use crate::format::record;
use crate::gcc::{Body, Gcc, Location, Severity};
use crate::ir::{EmissionStatus, Stage, Variant, VariantId};
use crate::plugin::collect::fingerprint::GimpleSummary;
use crate::plugin::collect::version_table::VersionTable;
use crate::text::strip_numbering;

pub struct Dump {
    has_details: bool,
    text: String,
    /// With `has_details`, the statements of each variant by symbol, without SSA and block numbers.
    statements: FxHashMap<String, Vec<String>>,
}

impl Dump {
    pub fn new(has_details: bool) -> Self {
        Self { has_details, text: String::new(), statements: FxHashMap::default() }
    }

    fn add_line(&mut self, line: DumpLine<'_>) {
        self.text += &line.to_string();
        self.text.push('\n');
    }

    /// Adds `line` and a blank line.
    fn add_paragraph(&mut self, line: DumpLine<'_>) {
        self.add_line(line);
        self.add_line(DumpLine::Blank);
    }

    /// `gimple` is `Some` only if `body` is a variant.
    pub fn add_function(&mut self, gcc: Gcc<'_>, body: Body<'_>, gimple: Option<&GimpleSummary>) {
        let symbol = body.symbol().name();
        self.add_line(DumpLine::Function(SymbolName { symbol: &symbol, demangled: &gcc.demangle(&symbol) }));
        self.add_line(DumpLine::BlockCount(body.blocks().count()));
        self.add_line(DumpLine::StatementCount(body.statements().count()));
        if let Some(gimple) = gimple {
            self.add_line(DumpLine::Fingerprint(gimple.fingerprint));
        }
        if self.has_details {
            let mut statements = Vec::new();
            for block in body.blocks() {
                self.add_line(DumpLine::BlockHeader { index: block.index() });
                for text in block.statements().map(|statement| statement.text()) {
                    self.add_line(DumpLine::Statement { number: statements.len() + 1, text: &text });
                    statements.push(strip_numbering(&text));
                }
            }
            if gimple.is_some() {
                self.statements.insert(symbol.into_owned(), statements);
            }
        }
        self.add_line(DumpLine::Blank);
    }

    /// Appends the verdicts, the removals, `version_lines` and the record, and writes the file.
    pub fn finish(
        mut self,
        gcc: Gcc<'_>,
        analysis: &UnitAnalysis<'_>,
        store: &CodeStore,
        version_table: &VersionTable,
        version_lines: Vec<DumpLine<'_>>,
    ) {
        let unit = analysis.unit;
        if unit.stage == Stage::AwaitingLink {
            self.add_paragraph(DumpLine::UnitAwaitingLink);
        }
        for gap in &unit.gaps {
            self.add_paragraph(DumpLine::Gap(gap));
        }
        for (group_id, group) in unit.groups.iter_enumerated() {
            let name = SymbolName { symbol: &group.name, demangled: &gcc.demangle(&group.name) };
            if unit.stage == Stage::AwaitingLink {
                self.add_paragraph(DumpLine::GroupAwaitingLink(name));
            } else if version_table.group_infos[group_id].is_split {
                self.add_paragraph(DumpLine::SplitGroup(name));
            } else if group.has_verdicts() {
                self.add_line(DumpLine::GroupHeader(name));
                for id in analysis.list_variants(group_id).skip(1) {
                    self.add_verdict(gcc, analysis, store, id);
                }
                if group.is_resolver_removed {
                    self.add_line(DumpLine::ResolverRemoved(name));
                }
                self.add_line(DumpLine::Blank);
            }
        }
        self.add_removals(analysis);
        for line in version_lines {
            self.add_line(line);
        }
        if let Err(error) = gcc.write_claimed_dump(&(self.text + &record::format_record(unit))) {
            emit_message(gcc, Severity::Error, Location::default(), Message::DumpWriteFailed(&error));
        }
    }

    fn add_removals(&mut self, analysis: &UnitAnalysis<'_>) {
        let mut sizes = Vec::new();
        for variant in analysis.list_all_variants().map(|id| analysis.get_variant(id)) {
            let replacement = match &variant.emission {
                EmissionStatus::Emitted => continue,
                EmissionStatus::Replaced(replacement) => Some(replacement.as_str()),
                EmissionStatus::Dropped => None,
            };
            self.add_line(DumpLine::VariantRemoved {
                symbol: &variant.symbol,
                replacement,
                size: variant.size,
            });
            sizes.push(variant.size);
        }
        if !sizes.is_empty() {
            self.add_paragraph(DumpLine::RemovalTotal {
                variant_count: sizes.len(),
                size: sizes.into_iter().sum(),
            });
        }
    }

    fn add_verdict(&mut self, gcc: Gcc<'_>, analysis: &UnitAnalysis<'_>, store: &CodeStore, id: VariantId) {
        let (variant, verdict) = (analysis.get_variant(id), analysis.get_verdict(id));
        self.add_line(DumpLine::Verdict {
            symbol: &variant.symbol,
            is_redundant: verdict.get_duplicate_of().is_some(),
            reason: &analysis.format_verdict_reason(id, &|name| gcc.demangle(name)),
        });
        if self.has_details
            && let Verdict::Equivalent(reference) | Verdict::Marginal(reference) | Verdict::Useful(reference) =
                verdict
        {
            self.add_first_difference([variant, analysis.get_variant(reference)], store);
        }
    }

    /// Compares the GIMPLE of `variants` if their fingerprints and statements differ, or else their assembly.
    fn add_first_difference(&mut self, variants: [&Variant; 2], store: &CodeStore) {
        let statements =
            variants.map(|variant| self.statements.get(&variant.symbol).cloned().unwrap_or_default());
        let (representation, listings) = if variants[0].fingerprint != variants[1].fingerprint
            && statements[0] != statements[1]
        {
            (Representation::Gimple, statements)
        } else {
            let list_assembly_lines = |variant: &Variant| {
                store.get_text(variant.code.digest).lines().map(|line| line.to_str_lossy().into()).collect()
            };
            (Representation::Assembly, variants.map(list_assembly_lines))
        };
        let [left, right] = &listings;
        let line_count = left.len().max(right.len());
        let Some(index) = (0..line_count).find(|&index| left.get(index) != right.get(index)) else { return };
        self.add_line(DumpLine::FirstDifference { representation, line_number: index + 1 });
        for (variant, lines) in variants.iter().zip(&listings) {
            let text = lines.get(index).map(String::as_str);
            self.add_line(DumpLine::DifferingLine { symbol: &variant.symbol, text });
        }
    }
}
