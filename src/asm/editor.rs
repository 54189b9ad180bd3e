//! Edits the buffered assembly of a translation unit.
//!
//! The text is a sequence of chunks, and each function is in its own chunk. Edits are applied to copies of the
//! chunks, and [`Editor::finish`] returns them only if they pass verification.
//!
//! ```text
//! remove_function(f.avx2, Some("f.default"), is_public)
//!     public:  strips f.avx2 and appends `.set f.avx2,f.default` to its chunk
//!     local:   strips f.avx2 and adds `.weakref f.avx2,f.default` at the start of the unit
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::Dialect;
use super::listing::{Listing, Statement, StatementKind, find_symbol_spans, strip_quotes};
use super::strip::{self, LABEL_PREFIX, find_loc_option};
use super::verify::verify_edits;
use crate::ir::RejectionReason;
use crate::ir::names::is_part_of;

/// Locates a function's assembly.
#[derive(Clone, Copy)]
pub struct FunctionText<'a> {
    pub symbol: &'a str,
    pub chunk_index: usize,
}

pub struct Editor {
    dialect: &'static dyn Dialect,
    dwarf_version: Option<u32>,
    original_chunks: Vec<Arc<[u8]>>,
    changed_chunks: BTreeMap<usize, Vec<u8>>,
    /// For each stripped chunk, the last `is_stmt` value that its removed `.loc` directives set.
    stripped_chunks: BTreeMap<usize, Option<u8>>,
    replaced_symbols: FxHashSet<Vec<u8>>,
    /// Lines to insert at the start of the translation unit.
    header: String,
    /// Lines to append at its end.
    footer: String,
}

pub struct EditedUnit {
    /// The new text of each changed chunk, by chunk index.
    pub changed_chunks: BTreeMap<usize, Vec<u8>>,
    /// The indices of the chunks whose function was removed.
    pub stripped_chunks: Vec<usize>,
}

impl Editor {
    pub fn new(chunks: Vec<Arc<[u8]>>, dialect: &'static dyn Dialect, dwarf_version: Option<u32>) -> Self {
        Self {
            dialect,
            dwarf_version,
            original_chunks: chunks,
            changed_chunks: BTreeMap::new(),
            stripped_chunks: BTreeMap::new(),
            replaced_symbols: FxHashSet::default(),
            header: String::new(),
            footer: String::new(),
        }
    }

    pub fn get_dialect(&self) -> &'static dyn Dialect {
        self.dialect
    }

    fn get_chunk(&self, chunk_index: usize) -> &[u8] {
        self.changed_chunks
            .get(&chunk_index)
            .map_or(self.original_chunks.get(chunk_index).map_or(&[], AsRef::as_ref), Vec::as_slice)
    }

    fn parse_listing<'a>(&'a self, function: FunctionText<'a>) -> Listing<'a> {
        Listing::parse(self.get_chunk(function.chunk_index), function.symbol, self.dialect)
            .expect("the chunk defines the function's symbol")
    }

    /// Appends `lines` at the end of the translation unit.
    pub fn append_lines(&mut self, lines: &str) {
        self.footer += lines;
    }

    /// Removes `function`, and returns the labels of the stubs that remain for debug information. References
    /// to it resolve to `replacement`. If `replacement` is `None`, there must be no references.
    pub fn remove_function(
        &mut self,
        function: FunctionText<'_>,
        replacement: Option<&str>,
        is_public: bool,
    ) -> Vec<String> {
        let trap = self.dwarf_version.map(|_| self.dialect.get_trap_instruction());
        let mut stripped =
            strip::strip_function_body(&self.parse_listing(function), function.chunk_index, is_public, trap);
        let (symbol, target) = (function.symbol, replacement.unwrap_or(&stripped.position_label));
        if is_public {
            stripped.text.extend(format!("\t.set {symbol},{target}\n").bytes());
        } else {
            // Unlike `.set`, `.weakref` creates no symbol table entry that could mislead a profiler.
            self.header += &format!("\t.weakref {symbol},{target}\n");
        }
        if replacement.is_some() {
            self.replaced_symbols.insert(symbol.into());
        }
        self.stripped_chunks.insert(function.chunk_index, stripped.is_stmt);
        self.changed_chunks.insert(function.chunk_index, stripped.text);
        stripped.stub_labels
    }

    /// Makes the linker retain the sections of `labels` whenever it retains `owner`. Debug information for a
    /// section that `--gc-sections` discarded would point to address 0.
    pub fn add_gc_dependency(&mut self, owner: &str, labels: &[String]) {
        self.footer.extend(labels.iter().map(|label| format!("\t.reloc {owner},BFD_RELOC_NONE,{label}\n")));
    }

    /// Inserts `lines` at the entry of `function`, before any label that a loop may branch to.
    pub fn insert_at_entry(&mut self, function: FunctionText<'_>, lines: String) {
        let listing = self.parse_listing(function);
        let body = listing.get_body();
        let preamble_length =
            body.iter().take_while(|statement| statement.kind != StatementKind::Instruction).count();
        let cfi_start =
            body[..preamble_length].iter().find(|statement| statement.mnemonic == b".cfi_startproc");
        let insert_offset = cfi_start.unwrap_or(&body[0]).line.end;
        let first = body.get(preamble_length);
        let landing_pad = first
            .and_then(|first| self.dialect.find_landing_pad(first.mnemonic, first.operands))
            .unwrap_or("");
        let lines = self.dialect.wrap_lines(format!("{landing_pad}{lines}"));
        let text =
            [&listing.text[..insert_offset], lines.as_bytes(), &listing.text[insert_offset..]].concat();
        self.changed_chunks.insert(function.chunk_index, text);
    }

    /// Returns a label at the entry of `function`, after any guard that is inserted later.
    pub fn label_entry(&mut self, function: FunctionText<'_>) -> String {
        let label = format!("{LABEL_PREFIX}_entry{}", function.chunk_index);
        let definition = format!("{label}:\n");
        if !self.get_chunk(function.chunk_index).contains_str(&definition) {
            self.insert_at_entry(function, definition);
        }
        label
    }

    /// Replaces each instruction of `function` for which `rewrite` returns a new mnemonic and operands.
    /// It skips inline assembly, and instructions that do not start their line or have `;` in their operands.
    pub fn rewrite_instructions(
        &mut self,
        function: FunctionText<'_>,
        rewrite: impl Fn(&Statement<'_>) -> Option<[Vec<u8>; 2]>,
    ) {
        let listing = self.parse_listing(function);
        let (mut text, mut copied_until) = (Vec::with_capacity(listing.text.len()), 0);
        for statement in listing
            .get_body()
            .iter()
            .filter(|statement| statement.kind == StatementKind::Instruction && !statement.is_inline_asm)
        {
            let starts_line =
                listing.text[statement.line.clone()].trim_ascii_start().starts_with(statement.mnemonic);
            if let Some([mnemonic, operands]) = rewrite(statement)
                && starts_line
                && !statement.operands.contains(&b';')
            {
                text.extend(
                    [
                        &listing.text[copied_until..statement.line.start],
                        b"\t",
                        &mnemonic,
                        b"\t",
                        &operands,
                        b"\n",
                    ]
                    .concat(),
                );
                copied_until = statement.line.end;
            }
        }
        text.extend(&listing.text[copied_until..]);
        self.changed_chunks.insert(function.chunk_index, text);
    }

    /// Returns the symbols that must remain ifuncs, because their addresses would otherwise be loaded
    /// incorrectly. See [`Dialect::get_ifunc_only_got_prefix`].
    pub fn list_pinned_ifuncs(&self) -> FxHashSet<Vec<u8>> {
        let Some(prefix) = self.dialect.get_ifunc_only_got_prefix() else { return FxHashSet::default() };
        let uses = self.original_chunks.iter().flat_map(|text| text.split_str(prefix).skip(1));
        uses.filter_map(|rest| Some(rest[find_symbol_spans(rest).next()?].into())).collect()
    }

    /// Whether `resolver` can be stripped, and GCC defined `ifunc` in the chunk that follows it.
    pub fn can_bind_ifunc(&self, resolver: FunctionText<'_>, ifunc: &str) -> bool {
        let is_strippable = strip::find_strip_blocker(&self.parse_listing(resolver)).is_none();
        is_strippable
            && self.get_chunk(resolver.chunk_index + 1).contains_str(format_ifunc_definition(resolver, ifunc))
    }

    /// Turns the local `ifunc` into an alias of `body` and removes `resolver`. Returns the resolver's stub
    /// labels.
    pub fn bind_ifunc(&mut self, resolver: FunctionText<'_>, ifunc: &str, body: &str) -> Vec<String> {
        let alias_definition = format!("function\n\t.set\t{ifunc},{body}\n");
        let text = self
            .get_chunk(resolver.chunk_index + 1)
            .replace(format_ifunc_definition(resolver, ifunc), alias_definition);
        self.changed_chunks.insert(resolver.chunk_index + 1, text);
        self.remove_function(resolver, None, false)
    }

    /// Verifies the edits and returns the changed chunks. On an error, the caller must keep the original
    /// text.
    pub fn finish(mut self) -> Result<EditedUnit, RejectionReason> {
        let stripped = self
            .stripped_chunks
            .keys()
            .map(|&chunk_index| (&*self.original_chunks[chunk_index], self.get_chunk(chunk_index)));
        let all_chunks = (0..self.original_chunks.len()).map(|chunk_index| self.get_chunk(chunk_index));
        verify_edits(stripped, all_chunks, |name| self.replaced_symbols.contains(name), self.dialect)
            .map_err(|error| RejectionReason::FailedCheck(error.to_string()))?;

        self.propagate_is_stmt();
        // Before DWARF 5, an empty range at offset 0 of `.text` terminates its list. GCC prevents that only
        // for the code that it emitted itself.
        if self.dwarf_version.is_some_and(|version| version < 5) && !self.changed_chunks.is_empty() {
            self.header +=
                &format!("\t.pushsection .text\n\t{}\n\t.popsection\n", self.dialect.get_trap_instruction());
        }
        let last_index = self.original_chunks.len() - 1;
        if !self.footer.is_empty() {
            let footer = self.dialect.wrap_lines(std::mem::take(&mut self.footer));
            self.changed_chunks.insert(last_index, [self.get_chunk(last_index), footer.as_bytes()].concat());
        }
        self.changed_chunks.insert(0, [self.header.as_bytes(), self.get_chunk(0)].concat());
        Ok(EditedUnit {
            changed_chunks: self.changed_chunks,
            stripped_chunks: self.stripped_chunks.into_keys().collect(),
        })
    }

    /// `is_stmt` persists across `.loc` directives, and GCC emits it only when it changes. The first `.loc`
    /// after a removed function must therefore set that function's final value.
    fn propagate_is_stmt(&mut self) {
        let mut pending_is_stmt = None;
        for chunk_index in 0..self.original_chunks.len() {
            if let Some(&final_is_stmt) = self.stripped_chunks.get(&chunk_index) {
                pending_is_stmt = final_is_stmt.or(pending_is_stmt);
            } else if let Some(is_stmt) = pending_is_stmt
                && let text = self.get_chunk(chunk_index)
                && let Some(start) = text.find("\t.loc ")
            {
                let end = start + text[start..].find_byteset(b"\n#/").unwrap_or(text.len() - start);
                if find_loc_option(&text[start..end], b"is_stmt").is_none() {
                    self.changed_chunks
                        .insert(chunk_index, [&text[..end], b" is_stmt ", &[is_stmt], &text[end..]].concat());
                }
                pending_is_stmt = None;
            }
        }
    }
}

fn format_ifunc_definition(resolver: FunctionText<'_>, ifunc: &str) -> String {
    format!("gnu_indirect_function\n\t.set\t{ifunc},{}\n", resolver.symbol)
}

/// Defines a local symbol, whose name includes `unique_id`, for each `.size` expression of the function
/// `symbol`. Returns the new text and an expression for the total size, or `None` if `text` has no such
/// directive.
pub fn add_size_symbols(text: &[u8], symbol: &str, unique_id: usize) -> Option<(Vec<u8>, String)> {
    let (mut output, mut size_symbols, mut copied_until) =
        (Vec::with_capacity(text.len() + 128), Vec::new(), 0);
    for start in text.find_iter("\t.size\t") {
        let line = text[start..].lines_with_terminator().next()?;
        let (name, size) = line["\t.size\t".len()..].split_once_str(",").unwrap_or_default();
        if is_part_of(strip_quotes(name), symbol) {
            let size_symbol = format!("{LABEL_PREFIX}_size{unique_id}_{}", size_symbols.len());
            output.extend(
                [&text[copied_until..start], b"\t.set ", size_symbol.as_bytes(), b",", size].concat(),
            );
            size_symbols.push(size_symbol);
            copied_until = start;
        }
    }
    output.extend(&text[copied_until..]);
    (!size_symbols.is_empty()).then(|| (output, size_symbols.join("+")))
}
