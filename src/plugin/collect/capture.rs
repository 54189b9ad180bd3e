//! Combines the GIMPLE summary and the assembly of each variant, copy and original into an `EmittedFunction`.
//!
//! A *helper* is a called function that has source in this translation unit and is not an ifunc.
//!
//! ```text
//! f.avx2 calls memcpy                      CalleeLocation::External
//! f.avx2 calls the helper clamp            CalleeLocation::Local
//! f.avx2 calls row, a helper with a loop   CalleeLocation::LocalWithLoop, which complete_variant sets
//! ```

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::GimpleSummary;
use super::version_table::VersionTable;
use crate::asm::listing::Listing;
use crate::asm::{self, CodeStore, FunctionText, Referent, Referents};
use crate::gcc::{Body, Gcc, LtoStage, Symbol, SymbolReference};
use crate::hash;
use crate::ir::function::{Convention, EmittedFunction};
use crate::ir::{Call, CalleeLocation, Code, Features, Gap, Size, Variant, names};

#[derive(Default)]
pub struct CollectedCode {
    pub emitted_functions: FxHashMap<String, EmittedFunction>,
    /// Maps the symbol of a function to the index of its assembly chunk.
    pub chunk_indices: FxHashMap<String, usize>,
    pub store: CodeStore,
    helpers_with_loops: FxHashSet<String>,
    unreadable_symbols: Vec<String>,
}

impl CollectedCode {
    pub fn new(gcc: Gcc<'_>, version_table: &VersionTable) -> Self {
        let mut collected = Self::default();
        if gcc.get_lto_stage() == (LtoStage::Linking { partition: true }) {
            let symbol_hashes =
                version_table.body_symbols.iter().map(|symbol| hash::hash_bytes(symbol.as_bytes()));
            collected.store.salt = symbol_hashes.fold(0, u64::wrapping_add);
        }
        collected
    }

    pub fn find_text<'a>(&self, symbol: &'a str) -> Option<FunctionText<'a>> {
        // A symbol that is not UTF-8 cannot be found in its assembly.
        let is_utf8 = !symbol.contains(char::REPLACEMENT_CHARACTER);
        is_utf8.then_some(FunctionText { symbol, chunk_index: *self.chunk_indices.get(symbol)? })
    }

    /// Records `body` and its callers if it has a loop or calls a helper that has one.
    pub fn record_helper(&mut self, body: Body<'_>) {
        let symbol = body.symbol();
        if self.helpers_with_loops.contains(&*symbol.name())
            || body.blocks().any(|block| block.innermost_loop().is_some())
        {
            // GCC compiles callees first, so this propagates up a chain of wrappers.
            let with_callers = symbol.list_users().into_iter().flatten().chain([symbol]);
            self.helpers_with_loops.extend(with_callers.map(|symbol| symbol.name().into()));
        }
    }

    /// Parses `text`, the assembly that GCC has just emitted for `symbol`.
    pub fn capture_function(
        &mut self,
        gcc: Gcc<'_>,
        symbol: &str,
        text: &[u8],
        gimple: GimpleSummary,
        version_table: &VersionTable,
    ) {
        let (target, dialect) = (gcc.get_target(), super::get_dialect(gcc));
        let is_copy_or_original = gimple.float_profile.is_some();
        let Some(listing) = Listing::parse(text, symbol, dialect) else {
            self.unreadable_symbols.extend(version_table.body_symbols.get(symbol).cloned());
            return;
        };
        let (referents, helpers) = collect_referents(gcc, version_table);
        let normalized = asm::normalize_function(&listing, &referents, dialect);
        // Only variants of one group are compared byte for byte.
        let group = version_table.members.get(symbol).map(|member| member.group);
        let comparison_set =
            group.map_or_else(|| hash::hash_bytes(symbol.as_bytes()), |group| group.index() as u64);
        let interned = self.store.intern_function(&listing, &normalized, comparison_set, dialect);

        let create_call = |(&symbol, &in_loop): (&&str, &bool)| {
            let callee =
                if helpers.contains(symbol) { CalleeLocation::Local } else { CalleeLocation::External };
            Call { symbol: symbol.to_owned(), in_loop, callee }
        };
        let contracts = interned.profile.has_fma
            && gcc.get_option_state("ffp-contract=").value != 0
            && group.is_none_or(|group| version_table.group_infos[group].has_float_product != Some(false));
        // Without reassociation or contraction, the language fixes the order of operations, and so each result.
        let float_hash = if gimple.reassociates_floats || contracts { gimple.float_hash } else { 0 };
        let code = Code {
            digest: interned.digest,
            rounding_hash: hash::hash_words([float_hash, target.fpmath.into(), interned.approximation_hash]),
            contracts,
            has_loop: gimple.has_loop,
            vector_loops: gimple.vector_loops,
            profile: interned.profile.clone(),
        };
        let bytes = u64::from(code.profile.instruction_count) * dialect.get_bytes_per_ten_instructions() / 10;
        let variant = Variant {
            features: Features(target.features),
            tuning: target.tuning,
            fingerprint: gimple.fingerprint,
            calls: normalized.functions.iter().zip(&interned.calls_in_loop).map(create_call).collect(),
            size: Size { bytes, is_estimate: true },
            code: Arc::new(code),
            ..Variant::default()
        };
        let crate::gcc::Convention { clobbered, fixed, stack_alignment, is_leaf } =
            gcc.get_assembly().get_convention();
        let convention =
            Convention { clobbered_registers: clobbered, fixed_registers: fixed, stack_alignment, is_leaf };
        self.emitted_functions.insert(
            symbol.to_owned(),
            EmittedFunction {
                variant,
                convention,
                strip_blocker: asm::find_strip_blocker(&listing),
                frame_size: gcc.get_assembly().get_frame_size(),
                non_tail_callees: if is_copy_or_original {
                    normalized.list_non_tail_callees(&listing, dialect)
                } else {
                    Default::default()
                },
                floats: gimple.float_profile.unwrap_or_default(),
            },
        );
    }

    /// Returns `declared` with the code of `body_symbol`, or `None` if that function was not emitted or not parsed.
    pub fn complete_variant(&self, declared: &Variant, body_symbol: &str) -> Option<Variant> {
        let mut variant = Variant {
            symbol: declared.symbol.clone(),
            target: declared.target.clone(),
            has_external_users: declared.has_external_users,
            ..self.emitted_functions.get(body_symbol)?.variant.clone()
        };
        let helpers = variant.calls.iter_mut().filter(|call| call.callee == CalleeLocation::Local);
        for call in helpers.filter(|call| self.helpers_with_loops.contains(&call.symbol)) {
            call.callee = CalleeLocation::LocalWithLoop;
        }
        // An alias takes no bytes of its own.
        if body_symbol != declared.symbol {
            variant.size = Size::default();
        }
        Some(variant)
    }

    /// Returns the failures that make the analysis incomplete.
    pub fn list_gaps(&self) -> Vec<Gap> {
        let parse_failures = self
            .unreadable_symbols
            .iter()
            .map(|symbol| Gap::UnreadableAssembly(names::strip_suffixes(symbol).to_owned()));
        let assembler_failure =
            self.store.assembler_error.iter().map(|error| Gap::PaddingComparison(error.to_string()));
        parse_failures.chain(assembler_failure).collect()
    }
}

/// Returns the symbols that the function being emitted references, and the helpers among them.
fn collect_referents(gcc: Gcc<'_>, version_table: &VersionTable) -> (Referents, FxHashSet<String>) {
    let mut helpers = FxHashSet::default();
    let to_referent = |reference| match reference {
        SymbolReference::Function { name, symbol } => {
            let alias_target = symbol.map(|symbol: Symbol<'_>| symbol.resolve_aliases().name());
            let callee = alias_target
                .filter(|target| version_table.is_member(target))
                .map_or(name.clone(), Into::into);
            if symbol.is_some_and(|symbol| symbol.has_source() && !symbol.get_linkage().is_ifunc) {
                helpers.insert(callee.clone());
            }
            (name.into_bytes(), Referent::Function(callee))
        }
        SymbolReference::Constant { name, contents } => (name.into_bytes(), Referent::Constant(contents)),
        SymbolReference::Data { name, is_public } => (name.into_bytes(), Referent::Data { is_public }),
    };
    (gcc.get_assembly().list_references().into_iter().map(to_referent).collect(), helpers)
}
