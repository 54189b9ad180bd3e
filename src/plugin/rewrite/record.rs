//! Writes a translation unit's record into its object, with function sizes that the assembler computes.

use rustc_hash::FxHashMap;

use crate::analysis::UnitAnalysis;
use crate::asm;
use crate::format::record;
use crate::gcc::Gcc;
use crate::ir::EmissionStatus;

/// Maps the symbol of each measured function to an assembler expression for its size.
#[derive(Default)]
pub struct SizeExpressions(FxHashMap<String, String>);

impl SizeExpressions {
    /// Returns `text` with the symbols that the size expression for `symbol` references.
    pub fn add_function(&mut self, text: &[u8], symbol: &str) -> Option<Vec<u8>> {
        let (text, size) = asm::add_size_symbols(text, symbol, self.0.len())?;
        self.0.insert(symbol.to_owned(), size);
        Some(text)
    }
}

pub fn write_record(gcc: Gcc<'_>, analysis: &UnitAnalysis<'_>, SizeExpressions(mut sizes): SizeExpressions) {
    // A removed variant has no code to measure, so it takes the size of an identical variant.
    for id in analysis.list_all_variants() {
        let variant = analysis.get_variant(id);
        if variant.emission != EmissionStatus::Emitted
            && let Some(duplicate) = analysis.get_verdict(id).get_duplicate_of()
            && analysis.are_identical(id, duplicate)
            && let Some(size) = sizes.get(&analysis.get_variant(duplicate).symbol)
        {
            sizes.insert(variant.symbol.clone(), size.clone());
        }
    }
    gcc.get_assembly()
        .write(record::format_section(analysis.unit, |symbol| sizes.get(symbol).cloned()).as_bytes());
}
