//! Finishes a translation unit.
//!
//! ```text
//! 1. collect_unit      builds the Unit from the captured functions
//! 2. select_copies     keeps or rejects each copy
//! 3. edit_assembly     inserts guards, prunes variants, and flushes the buffered assembly
//! 4. output            the diagnostics, the record and the dump, which describe the edited code
//! ```

use std::collections::BTreeMap;

use super::collect;
use super::collect::capture::CollectedCode;
use super::compilation::Compilation;
use super::options::PluginOptions;
use super::rewrite::dump::Dump;
use super::rewrite::record::SizeExpressions;
use super::rewrite::{diagnostics, emit_note, prune, record};
use crate::analysis::UnitAnalysis;
use crate::asm::{Editor, FunctionText};
use crate::diagnostics::plugin::Message;
use crate::gcc::{Gcc, Location};
use crate::ir::{EmissionStatus, Gap, Unit};

pub fn finalize_unit(gcc: Gcc<'_>, mut compilation: Compilation, options: &PluginOptions) {
    gcc.suppress_warnings(false);
    let is_stored = options.record || compilation.dump.is_some();
    let mut unit = collect::collect_unit(gcc, &compilation.version_table, &compilation.collected_code);
    if let Some(request) = &options.multiversioning {
        compilation.copies.select_copies(gcc, &compilation.collected_code, request);
    }
    if compilation.buffers_assembly {
        edit_assembly(gcc, &mut unit, &mut compilation, options);
    }

    unit.rejections = compilation.copies.list_rejections();
    unit.mode = options.get_build_mode();
    if let Some(request) = &options.multiversioning {
        diagnostics::report_rejected_copies(gcc, &compilation.copies, &request.mode);
    }

    let analysis = UnitAnalysis::new(&unit);
    diagnostics::report_analysis(gcc, &analysis, &compilation.version_table, options, is_stored);
    if options.record {
        record::write_record(gcc, &analysis, compilation.sizes);
    }
    if let Some(dump) = compilation.dump {
        let demangle = |symbol: &str| gcc.demangle(symbol);
        let version_lines = compilation
            .omissions
            .list_dump_lines()
            .chain(compilation.copies.list_dump_lines(&demangle))
            .collect();
        dump.finish(
            gcc,
            &analysis,
            &compilation.collected_code.store,
            &compilation.version_table,
            version_lines,
        );
    }
}

/// Writes a record and a dump that have no groups and the gap `InternalError`.
pub fn abort_analysis(gcc: Gcc<'_>, options: &PluginOptions) {
    let unit = Unit { gaps: vec![Gap::InternalError], ..collect::create_empty_unit(gcc) };
    let analysis = UnitAnalysis::new(&unit);
    if options.record {
        record::write_record(gcc, &analysis, Default::default());
    }
    gcc.claim_dump();
    Dump::new(false).finish(gcc, &analysis, &Default::default(), &Default::default(), Vec::new());
}

/// Flushes the buffered assembly with every edit, or with none if the edits fail verification. `unit` records the
/// removals and the copies only if they were applied.
fn edit_assembly(gcc: Gcc<'_>, unit: &mut Unit, compilation: &mut Compilation, options: &PluginOptions) {
    let Compilation { version_table, collected_code: collected, copies, trial, sizes, .. } = compilation;
    gcc.get_assembly().split_stream();
    let mut editor =
        Editor::new(gcc.get_assembly().list_chunks(), collect::get_dialect(gcc), gcc.get_dwarf_version());
    copies.finalize_copies(collected, &mut editor);
    match trial {
        Some(trial) => trial.finish(copies, &UnitAnalysis::new(unit), collected, &mut editor),
        None => copies.insert_guards(collected, &mut editor),
    }
    let pruned = options
        .prune
        .and_then(|level| prune::prune_unit(gcc, unit, level, version_table, collected, &mut editor));

    let mut changed_chunks = match editor.finish() {
        Ok(edited) => {
            for &chunk_index in &edited.stripped_chunks {
                gcc.get_assembly().discard_stack_usage(chunk_index);
            }
            if let Some(pruned) = pruned {
                pruned.apply_to(unit);
            }
            edited.changed_chunks
        }
        Err(reason) => {
            emit_note(gcc, Location::default(), Message::EditsDiscarded(&reason));
            copies.reject_all(&reason);
            BTreeMap::new()
        }
    };
    unit.copies = copies.list_kept();

    if options.record {
        add_size_symbols(gcc, unit, collected, sizes, &mut changed_chunks);
    }
    gcc.get_assembly().flush_chunks(&Vec::from_iter(changed_chunks));
}

/// Makes the assembler measure each emitted variant and kept copy. `changed_chunks` holds the edited text by index.
fn add_size_symbols(
    gcc: Gcc<'_>,
    unit: &Unit,
    collected: &CollectedCode,
    sizes: &mut SizeExpressions,
    changed_chunks: &mut BTreeMap<usize, Vec<u8>>,
) {
    let chunks = gcc.get_assembly().list_chunks();
    let variant_symbols = unit
        .groups
        .iter()
        .flat_map(|group| &group.variants)
        .filter(|variant| variant.emission == EmissionStatus::Emitted)
        .map(|variant| &variant.symbol);
    for symbol in variant_symbols.chain(unit.copies.iter().map(|copy| &copy.symbol)) {
        let Some(FunctionText { chunk_index, .. }) = collected.find_text(symbol) else { continue };
        let text = changed_chunks.get(&chunk_index).map_or(&*chunks[chunk_index], Vec::as_slice);
        if let Some(measured_text) = sizes.add_function(text, symbol) {
            changed_chunks.insert(chunk_index, measured_text);
        }
    }
}
