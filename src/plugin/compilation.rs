//! The plugin's state for one translation unit, from the IPA pass to the end of the unit.
//!
//! GCC's assembly output is split into *chunks* at function boundaries. If the plugin may edit the unit, it buffers
//! every chunk until the end. Otherwise it reads each variant's chunk and flushes it immediately.
//!
//! ```text
//! handle_optimized_function(f)      stores the summary of f in current_gimple
//! handle_before_final      starts a chunk
//! handle_after_final(f)    ends the chunk, and stores it with current_gimple in collected
//! ```

use super::collect::capture::CollectedCode;
use super::collect::fingerprint::{self, GimpleSummary};
use super::collect::version_table::VersionTable;
use super::collect::{floats, function};
use super::options::PluginOptions;
use super::rewrite::copies::Copies;
use super::rewrite::dump::Dump;
use super::rewrite::omission::Omissions;
use super::rewrite::record::SizeExpressions;
use super::rewrite::trial::TrialInstrumentation;
use super::rewrite::{diagnostics, emit_note, plan_notes};
use crate::analysis::thresholds::MAX_ASSUMED_ALIGNMENT_BITS;
use crate::diagnostics::plugin::Message;
use crate::gcc::{Body, Gcc, Location, Outcome, Symbol};
use crate::ir::function::Convention;
use crate::passes::multiversion::{Mode, Request};

pub struct Compilation {
    pub version_table: VersionTable,
    pub collected_code: CollectedCode,
    pub copies: Copies,
    pub omissions: Omissions,
    pub trial: Option<TrialInstrumentation>,
    pub dump: Option<Dump>,
    pub sizes: SizeExpressions,
    /// All assembly is buffered until the end of the unit, where it is edited.
    pub buffers_assembly: bool,
    /// The summary of the function being compiled, if its assembly must be captured too.
    current_gimple: Option<GimpleSummary>,
}

impl Compilation {
    pub fn new(gcc: Gcc<'_>) -> Self {
        let version_table = VersionTable::collect(gcc);
        Self {
            collected_code: CollectedCode::new(gcc, &version_table),
            version_table,
            copies: Copies::default(),
            omissions: Omissions::default(),
            trial: None,
            dump: gcc.claim_dump().map(Dump::new),
            sizes: SizeExpressions::default(),
            buffers_assembly: false,
            current_gimple: None,
        }
    }

    /// Creates the copies, and enables the GCC callbacks that this unit needs.
    pub fn prepare(&mut self, gcc: Gcc<'_>, options: &PluginOptions) {
        if let Some(request) = &options.multiversioning {
            self.create_versions(gcc, request);
        }
        let has_groups = !self.version_table.groups.is_empty();
        let has_versions = self.copies.has_copies() || self.trial.is_some();
        self.buffers_assembly = has_versions || (has_groups && options.prune.is_some());
        if has_groups || has_versions {
            gcc.enable_function_events();
        }
        if self.copies.has_copies() {
            gcc.get_assembly().enable_stack_usage();
        }
        if self.buffers_assembly {
            gcc.get_assembly().split_stream();
        }
    }

    fn create_versions(&mut self, gcc: Gcc<'_>, request: &Request) {
        let mut lists = if matches!(request.mode, Mode::Auto) {
            Vec::new()
        } else {
            function::collect_variant_lists(gcc, &self.version_table)
        };
        if let Mode::Planned(plan) = &request.mode {
            plan_notes::report_unusable_entries(gcc, plan, request, &lists, &self.version_table);
            self.omissions = Omissions::create(gcc, plan, &mut lists, &mut self.version_table);
        }
        let symbols = self.list_copyable_symbols(gcc, request);
        if !symbols.is_empty() {
            self.copies = Copies::create(gcc, request, || {
                function::collect_functions(gcc, &symbols, &self.version_table, lists)
            });
        }
        if let (Mode::Trial { .. }, Some(guards)) = (&request.mode, request.guards) {
            self.trial = TrialInstrumentation::new(&self.copies, guards, request.allows_fma);
            if let Some(trial) = &self.trial {
                trial.write_probe_data(gcc);
            }
        }
    }

    /// Returns the defined functions that are not omitted, and that `request` does not rule out by name.
    fn list_copyable_symbols<'g>(&self, gcc: Gcc<'g>, request: &Request) -> Vec<Symbol<'g>> {
        let is_copyable = |symbol: &Symbol<'_>| {
            let name = symbol.name();

            symbol.get_linkage().is_defined
                && !self.omissions.contains(&name)
                && request.may_copy(self.version_table.get_function_name(&name))
        };
        gcc.list_symbols().into_iter().rev().filter(is_copyable).collect()
    }

    pub fn report_limitations(&self, gcc: Gcc<'_>, options: &PluginOptions) {
        let may_benefit = |symbol: Symbol<'_>| {
            !diagnostics::is_in_configure_probe(gcc, symbol)
                && (self.version_table.is_member(&symbol.name()) || has_loop(symbol))
        };
        diagnostics::report_limitations(gcc, &self.version_table, &self.copies, options, || {
            options
                .multiversioning
                .iter()
                .flat_map(|request| self.list_copyable_symbols(gcc, request))
                .any(may_benefit)
        });
        if !options.ignored_arguments.is_empty() && gcc.list_symbols().into_iter().any(may_benefit) {
            for argument in &options.ignored_arguments {
                emit_note(gcc, Location::default(), Message::IgnoredArgument(argument));
            }
        }
    }

    fn is_timed(&self, symbol: &str) -> bool {
        self.trial.as_ref().is_some_and(|trial| trial.is_timed(symbol))
    }

    pub fn handle_function_start<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) {
        self.version_table.collect_before_optimization(gcc, body);
        if self.copies.has_copies() {
            // The original reports its own warnings. A copy must not add any, or it would break a -Werror build.
            gcc.suppress_warnings(self.copies.is_copy(&body.symbol().name()));
        }
    }

    pub fn handle_optimized_function<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome {
        if self.dump.is_none() && self.version_table.groups.is_empty() && !self.buffers_assembly {
            return Outcome::Unchanged;
        }
        let symbol = body.symbol().name();
        let float_profile =
            self.copies.requires_assembly(&symbol).then(|| floats::collect_float_profile(gcc, body));
        if let Some(profile) = &float_profile
            && !self.copies.check_optimized_copy(gcc, body, profile)
        {
            return Outcome::Discard;
        }
        if self.copies.is_copy(&symbol) {
            // The vectorizer derives alignment again, from `__builtin_assume_aligned` and the like.
            body.limit_alignment(MAX_ASSUMED_ALIGNMENT_BITS);
        }
        let must_capture = self.version_table.body_symbols.contains(&*symbol)
            || float_profile.is_some()
            || self.is_timed(&symbol);
        self.current_gimple = must_capture.then(|| GimpleSummary {
            float_profile,
            ..fingerprint::summarize_gimple(gcc, body, &|name| self.version_table.hash_group_name(name))
        });
        if self.current_gimple.is_none() {
            self.collected_code.record_helper(body);
        }
        if let Some(dump) = &mut self.dump {
            let gimple =
                if self.version_table.is_member(&symbol) { self.current_gimple.as_ref() } else { None };
            dump.add_function(gcc, body, gimple);
        }
        if self.trial.as_ref().is_some_and(|trial| trial.instrument(body)) {
            Outcome::Changed
        } else {
            Outcome::Unchanged
        }
    }

    pub fn handle_before_final(&self, gcc: Gcc<'_>) {
        if self.current_gimple.is_some() || self.buffers_assembly {
            gcc.get_assembly().split_stream();
        }
    }

    pub fn handle_after_final<'g>(&mut self, gcc: Gcc<'g>, function: Symbol<'g>, options: &PluginOptions) {
        if self.current_gimple.is_none() && !self.buffers_assembly {
            return;
        }
        let (chunk, symbol) = (gcc.get_assembly().split_stream(), function.name());
        self.collected_code.chunk_indices.insert(symbol.to_string(), chunk.index);
        if let Some(gimple) = self.current_gimple.take() {
            self.collected_code.capture_function(gcc, &symbol, &chunk.text, gimple, &self.version_table);
            if self.copies.may_need_guard(&symbol, &self.collected_code) || self.is_timed(&symbol) {
                // A guard can send a call to another version, so callers must not rely on -fipa-ra information.
                gcc.get_assembly().reset_convention();
                if let Some(emitted) = self.collected_code.emitted_functions.get_mut(&*symbol) {
                    emitted.convention = Convention::CONSERVATIVE;
                }
            }
        }
        if !self.buffers_assembly {
            let mut changed_chunks = Vec::new();
            if options.record
                && let Some(text) = self.sizes.add_function(&chunk.text, &symbol)
            {
                changed_chunks.push((chunk.index, text));
            }
            gcc.get_assembly().flush_chunks(&changed_chunks);
        }
    }
}

fn has_loop(symbol: Symbol<'_>) -> bool {
    symbol.get_inlined_body().is_some_and(|body| body.blocks().any(|block| block.innermost_loop().is_some()))
}

/// Whether an LTO link that lacks the plugin would lose copies, omissions or pruning for this unit.
pub fn has_link_time_work(gcc: Gcc<'_>, options: &PluginOptions) -> bool {
    let is_affected = |symbol: Symbol<'_>| {
        let has_versions = symbol.has_attribute(c"target_clones") || !symbol.list_versions().is_empty();
        let may_be_copied =
            options.multiversioning.as_ref().is_some_and(|request| request.may_copy(&symbol.name()));
        ((has_versions && options.prune.is_some()) || (may_be_copied && has_loop(symbol)))
            && !diagnostics::is_in_configure_probe(gcc, symbol)
    };
    (options.multiversioning.is_some() || options.prune.is_some())
        && gcc.list_symbols().into_iter().any(is_affected)
}
