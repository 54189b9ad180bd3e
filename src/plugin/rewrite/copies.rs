//! Clones functions for other ISA levels, and inserts a guard into the original of each kept copy.
//!
//! GCC compiles the copies first and the unmodified originals after them. So when it compiles a caller, the plugin
//! already knows whether the callee may get a guard.
//!
//! ```text
//! IPA pass            create                   clones f to f.auto_x86_64_v3
//! optimized GIMPLE    check_optimized_copy     discards the clone if it is unsafe or unprofitable
//! end of the unit     select_copies            keeps or rejects each emitted copy
//!                     finalize_copies          edits the kept copies, and removes the rejected ones
//!                     insert_guards            makes f jump to its copy if the CPU supports x86-64-v3
//! ```

use rustc_hash::FxHashMap;

use crate::analysis::thresholds::MAX_ASSUMED_ALIGNMENT_BITS;
use crate::arch::guard::Level;
use crate::asm::listing::Statement;
use crate::asm::{ControlFlow, Editor, FunctionText};
use crate::gcc::{Body, Gcc, Precedence, Symbol};
use crate::ir::floats::FloatProfile;
use crate::ir::function::Function;
use crate::ir::{Features, RejectionReason};
use crate::passes::multiversion::{self, Candidate, CopyDecision, KeptCopy, LoopRole, Request, Version};
use crate::passes::version_set::{FunctionCopy, VersionSet};
use crate::plugin::collect;
use crate::plugin::collect::capture::CollectedCode;

#[derive(Default)]
pub struct Copies {
    /// Why no function in the translation unit can be copied.
    pub(super) unit_rejection: Option<RejectionReason>,
    pub(super) sets: Vec<VersionSet>,
    /// Maps the symbol of an entry point to its index in `sets`.
    set_indices: FxHashMap<String, usize>,
    /// Maps the symbol of a copy to its index in `sets` and its index in that set's `copies`.
    copy_indices: FxHashMap<String, (usize, usize)>,
}

impl Copies {
    /// `collect_functions` is not called if the unit's options rule out all copies.
    pub fn create<'g>(
        gcc: Gcc<'g>,
        request: &Request,
        collect_functions: impl FnOnce() -> Vec<(Symbol<'g>, Function)>,
    ) -> Self {
        let unit_options = collect::collect_unit_options(gcc);
        let unit_rejection = multiversion::find_unit_rejection_reason(&unit_options, request);
        let mut copies = Self { unit_rejection, ..Self::default() };
        if copies.unit_rejection.is_some() {
            return copies;
        }
        let find_feature = |name: &str| Features(gcc.find_feature(name));
        let (symbols, functions): (Vec<_>, Vec<_>) = collect_functions().into_iter().unzip();
        let symbols: FxHashMap<_, _> = symbols.into_iter().map(|symbol| (symbol.name(), symbol)).collect();
        for candidate in multiversion::select_candidates(functions, request, &find_feature) {
            let create_copy = |version: &Version| {
                let original = symbols[&*candidate.function.symbol];
                let (symbol, decision) = match clone_function(gcc, original, &candidate, version) {
                    Ok(symbol) => (symbol, None),
                    Err(reason) => (String::new(), Some(Err(reason))),
                };
                let features = candidate.get_guaranteed_features(&version.level, &find_feature);
                FunctionCopy { version: version.clone(), features, symbol, decision }
            };
            let function_copies = match candidate.rejection {
                Some(_) => Vec::new(),
                None => candidate.versions.iter().map(create_copy).collect(),
            };
            let entry_points = candidate.list_entry_points();
            copies.add_set(VersionSet { candidate, entry_points, copies: function_copies });
        }
        copies
    }

    fn add_set(&mut self, set: VersionSet) {
        let set_index = self.sets.len();
        for (copy_index, copy) in set.copies.iter().enumerate().filter(|(_, copy)| copy.is_viable()) {
            self.copy_indices.insert(copy.symbol.clone(), (set_index, copy_index));
        }
        for entry_point in &set.entry_points {
            self.set_indices.insert(entry_point.symbol.clone(), set_index);
        }
        self.sets.push(set);
    }

    fn find_set(&self, entry_point: &str) -> Option<&VersionSet> {
        self.set_indices.get(entry_point).map(|&index| &self.sets[index])
    }

    pub fn has_copies(&self) -> bool {
        !self.copy_indices.is_empty()
    }

    pub fn is_copy(&self, symbol: &str) -> bool {
        self.copy_indices.contains_key(symbol)
    }

    /// Whether `symbol` is a copy, or an entry point of a function that has a viable copy.
    pub fn requires_assembly(&self, symbol: &str) -> bool {
        self.is_copy(symbol)
            || self.find_set(symbol).is_some_and(|set| set.copies.iter().any(FunctionCopy::is_viable))
    }

    /// Returns false if `body` is a copy and its optimized GIMPLE gets it rejected.
    pub fn check_optimized_copy<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>, floats: &FloatProfile) -> bool {
        let Some(&(set_index, copy_index)) = self.copy_indices.get(&*body.symbol().name()) else {
            return true;
        };
        let set = &mut self.sets[set_index];
        let vectorization = collect::vectorization::collect_vectorization(body);
        let copy = &mut set.copies[copy_index];
        copy.decision = match set.candidate.check_vectorized(&vectorization, floats, gcc.get_major_version())
        {
            Ok(()) => None,
            Err(reason) => Some(Err(reason)),
        };
        copy.is_viable()
    }

    /// Whether `symbol`, which GCC has just emitted, may get a guard at the end of the unit.
    pub fn may_need_guard(&self, symbol: &str, collected: &CollectedCode) -> bool {
        let is_compiled = |symbol: &str| collected.chunk_indices.contains_key(symbol);
        self.find_set(symbol).is_some_and(|set| set.may_need_guard(&collected.emitted_functions, is_compiled))
    }

    /// Keeps or rejects every copy. GCC must have emitted all functions.
    pub fn select_copies(&mut self, gcc: Gcc<'_>, collected: &CollectedCode, request: &Request) {
        for set in &mut self.sets {
            let decisions = set.compute_decisions(&collected.emitted_functions);
            for (copy, decision) in set.copies.iter_mut().zip(decisions) {
                copy.decision = Some(decision);
            }
        }
        let other_chunks: Vec<usize> = collected
            .chunk_indices
            .iter()
            .filter(|(symbol, _)| !self.is_copy(symbol))
            .map(|(_, &chunk_index)| chunk_index)
            .collect();
        multiversion::apply_budget(self.iter_decisions_mut(), request, || {
            collect::estimate_code_bytes(gcc, &other_chunks)
        });
    }

    /// Rejects every kept copy with `reason`, because the edits that add the guards were discarded.
    pub fn reject_all(&mut self, reason: &RejectionReason) {
        for decision in self.iter_decisions_mut().filter(|decision| decision.is_ok()) {
            *decision = Err(reason.clone());
        }
    }

    fn iter_decisions_mut(&mut self) -> impl Iterator<Item = &mut CopyDecision> {
        self.sets.iter_mut().flat_map(|set| &mut set.copies).filter_map(|copy| copy.decision.as_mut())
    }

    /// Edits the kept copies, removes those that were rejected after emission, and appends the CPU detection code.
    pub fn finalize_copies(&self, collected: &CollectedCode, editor: &mut Editor) {
        let mut used_levels: Vec<&Level> = Vec::new();
        for set in &self.sets {
            for copy in &set.copies {
                let Some(text) = collected.find_text(&copy.symbol) else { continue };
                if copy.is_viable() {
                    self.edit_kept_copy(set, copy, text, collected, editor);
                    used_levels.push(&copy.version.level);
                } else if let Some(emitted) = collected.emitted_functions.get(&copy.symbol)
                    && emitted.strip_blocker.is_none()
                {
                    let stubs = editor.remove_function(text, None, false);
                    editor.add_gc_dependency(set.get_original_symbol(), &stubs);
                }
            }
        }
        used_levels.sort();
        used_levels.dedup();
        for level in used_levels {
            editor.append_lines(&level.emit_flag_and_detector());
        }
    }

    /// Redirects calls to other copies, replaces aligned moves with unaligned ones, and adds the trap guard.
    fn edit_kept_copy(
        &self,
        set: &VersionSet,
        copy: &FunctionCopy,
        text: FunctionText<'_>,
        collected: &CollectedCode,
        editor: &mut Editor,
    ) {
        let (dialect, guards) = (editor.get_dialect(), copy.version.level.guards);
        editor.rewrite_instructions(text, |instruction| {
            match dialect.classify_control_flow(instruction.mnemonic, instruction.operands) {
                ControlFlow::Call | ControlFlow::Jump => self.redirect_call(set, copy, instruction),
                _ => {
                    Some([guards.find_unaligned_mnemonic(instruction.mnemonic)?, instruction.operands.into()])
                }
            }
        });
        if let Some(Ok(KeptCopy { requires_masked_traps: true, .. })) = copy.decision {
            let original = collected
                .find_text(set.get_original_symbol())
                .expect("the original of a kept copy was parsed");
            let label = editor.label_entry(original);
            editor.insert_at_entry(text, guards.emit_trap_guard(&label));
        }
    }

    /// Returns the mnemonic and operand with which `call` enters its callee's copy without passing the guard.
    fn redirect_call(
        &self,
        caller: &VersionSet,
        caller_copy: &FunctionCopy,
        call: &Statement<'_>,
    ) -> Option<[Vec<u8>; 2]> {
        let callee = self.find_set(str::from_utf8(call.operands).ok()?)?;
        let target = callee.find_direct_call_target(caller, caller_copy)?;
        Some([call.mnemonic.into(), target.symbol.clone().into()])
    }

    /// Makes each entry point jump to the copy with the highest level that the CPU supports.
    pub fn insert_guards(&self, collected: &CollectedCode, editor: &mut Editor) {
        let emit_guard = |copy: &FunctionCopy| {
            let level = &copy.version.level;
            level.guards.emit_guard(&level.format_flag_symbol(), &copy.symbol)
        };
        for set in &self.sets {
            for entry_point in &set.entry_points {
                let guards: String = set.list_guard_targets(entry_point).map(emit_guard).collect();
                if !guards.is_empty()
                    && let Some(text) = collected.find_text(&entry_point.symbol)
                {
                    editor.insert_at_entry(text, guards);
                }
            }
        }
    }
}

/// Clones `original` for `version`, and returns the symbol of the copy.
fn clone_function(
    gcc: Gcc<'_>,
    original: Symbol<'_>,
    candidate: &Candidate,
    version: &Version,
) -> Result<String, RejectionReason> {
    let find_feature = |name: &str| Features(gcc.find_feature(name));
    let spec = candidate.create_clone_spec(version, &find_feature)?;
    let mut result = Err(RejectionReason::NotCopyable);
    let copy = original.clone_for_target(&spec.suffix, &spec.target, |body: Body<'_>| {
        let features = body.with_own_options(|| Features(gcc.get_target().features));
        result = candidate.check_features(&version.level, features, &find_feature);
        body.add_options(&spec.options.preferred_options, Precedence::User);
        if !body.add_options(&spec.options.required_options, Precedence::Plugin) {
            result = Err(RejectionReason::NotCopyable);
        }
        body.limit_alignment(MAX_ASSUMED_ALIGNMENT_BITS);
        for (blocks, role) in collect::loops::group_blocks_by_loop(body).into_iter().zip(&spec.loop_roles) {
            match *role {
                LoopRole::Vector => {}
                LoopRole::Unrolled(trip_count) => blocks[0].unroll_loop(trip_count),
                LoopRole::Scalar => blocks[0].disable_loop_vectorization(),
            }
        }
        result.is_ok()
    });
    result?;
    copy.map(|copy| copy.name().into()).ok_or(RejectionReason::NotCopyable)
}
