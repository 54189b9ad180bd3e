//! The plugin's GCC callbacks. `collect` converts GCC's state to `ir` values, `analysis` and `passes` decide, and
//! `rewrite` applies the decisions.
//!
//! ```text
//! load                 parses the arguments, and registers the passes
//! ipa_pass             finds the variants, omits those that a plan excludes, and creates the copies
//! for each function:
//!   function_start     reads the GIMPLE before the function's own optimizations
//!   first_pass         discards an omitted variant
//!   gimple_pass        reads the optimized GIMPLE, and adds the probes of a trial build
//!   after_final        reads the assembly
//! unit_end             computes the verdicts, edits the assembly, and writes the record and the dump
//! ```

mod collect;
mod compilation;
mod finalize;
mod options;
mod rewrite;

use std::error::Error;

use crate::diagnostics::plugin::Message;
use crate::gcc::{Body, Gcc, Location, LtoStage, Outcome, Plugin, Setup, Severity, Symbol};
use crate::passes::multiversion::Mode;
use compilation::Compilation;
use options::PluginOptions;
use rewrite::plan_file::PlanFile;
use rewrite::{emit_note, link_check};

pub struct Clonescan {
    options: PluginOptions,
    phase: Phase,
    plan_file: Option<PlanFile>,
}

enum Phase {
    /// GCC has not created the variants yet.
    Parsing,
    /// The groups are known, and GCC is compiling one function after another.
    Compiling(Box<Compilation>),
    /// The translation unit is finished, or another instance of the plugin is already loaded.
    Idle,
}

impl Plugin for Clonescan {
    fn load(setup: &Setup<'_>) -> Result<Self, Box<dyn Error>> {
        let (gcc, name) = (setup.gcc(), setup.name());
        setup.set_description(env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_DESCRIPTION"));
        let options = PluginOptions::parse(setup.arguments(), collect::find_architecture(gcc))?;
        if setup.has_gimple_pass(c"clonescan") {
            emit_note(gcc, Location::default(), Message::AlreadyLoaded { plugin_name: &name });
            return Ok(Self { options, phase: Phase::Idle, plan_file: None });
        }
        setup.add_ipa_pass(c"clonescan-survey", c"simdclone");
        setup.add_gimple_pass(c"clonescan", c"optimized");
        if options.multiversioning.as_ref().is_some_and(|request| matches!(request.mode, Mode::Planned(_))) {
            setup.add_first_pass();
        }
        if !setup.list_rejected_dump_options("tree-clonescan").is_empty() {
            emit_note(gcc, Location::default(), Message::DumpOptionRejected { plugin_name: &name });
        }
        if let Some(dump_name) = options.dump_name {
            setup.enable_dump(dump_name);
        }
        let plan_file = options.plan_path.as_ref().map(|path| PlanFile::new(setup, path)).transpose()?;
        Ok(Self { options, phase: Phase::Parsing, plan_file })
    }

    fn source_opened(&mut self, gcc: Gcc<'_>) {
        if let Some(plan_file) = &mut self.plan_file {
            plan_file.add_dependency(gcc);
        }
    }

    fn compiler_exit(&mut self, gcc: Gcc<'_>) {
        if let Some(plan_file) = &mut self.plan_file {
            plan_file.append_preprocessor_trailer(gcc);
        }
    }

    fn ipa_start(&mut self, gcc: Gcc<'_>) {
        if matches!(self.phase, Phase::Parsing)
            && matches!(gcc.get_lto_stage(), LtoStage::Compiling { .. })
            && compilation::has_link_time_work(gcc, &self.options)
        {
            link_check::add_link_warning(gcc);
        }
    }

    fn ipa_pass(&mut self, gcc: Gcc<'_>) {
        link_check::suppress_link_warning(gcc);
        // This must precede `Compilation::new`, which reads each variant's comdat group.
        if self.options.prune.is_some() {
            rewrite::comdat::move_variants_to_comdat_groups(gcc);
        }
        let mut compilation = Compilation::new(gcc);
        compilation.prepare(gcc, &self.options);
        compilation.report_limitations(gcc, &self.options);
        self.phase = Phase::Compiling(Box::new(compilation));
    }

    fn function_start<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) {
        if let Phase::Compiling(compilation) = &mut self.phase {
            compilation.handle_function_start(gcc, body);
        }
    }

    fn first_pass<'g>(&mut self, _: Gcc<'g>, body: Body<'g>) -> Outcome {
        match &self.phase {
            Phase::Compiling(compilation) if compilation.omissions.contains(&body.symbol().name()) => {
                Outcome::Discard
            }
            _ => Outcome::Unchanged,
        }
    }

    fn gimple_pass<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome {
        match &mut self.phase {
            Phase::Compiling(compilation) => compilation.handle_optimized_function(gcc, body),
            _ => Outcome::Unchanged,
        }
    }

    fn before_final<'g>(&mut self, gcc: Gcc<'g>, _: Symbol<'g>) {
        if let Phase::Compiling(compilation) = &self.phase {
            compilation.handle_before_final(gcc);
        }
    }

    fn after_final<'g>(&mut self, gcc: Gcc<'g>, function: Symbol<'g>) {
        if let Phase::Compiling(compilation) = &mut self.phase {
            compilation.handle_after_final(gcc, function, &self.options);
        }
    }

    fn unit_end(&mut self, gcc: Gcc<'_>) {
        // The Fortran front end raises no `source_opened` event.
        self.source_opened(gcc);
        match std::mem::replace(&mut self.phase, Phase::Idle) {
            // An LTO compile runs none of the passes.
            Phase::Parsing => {
                let compilation = Compilation::new(gcc);
                compilation.report_limitations(gcc, &self.options);
                finalize::finalize_unit(gcc, compilation, &self.options);
            }
            Phase::Compiling(compilation) => finalize::finalize_unit(gcc, *compilation, &self.options),
            Phase::Idle => {}
        }
    }

    /// Marks the unit as not analyzed, so that every check fails on it. Other builds continue with unedited code.
    fn after_panic(&mut self, gcc: Gcc<'_>) -> Severity {
        finalize::abort_analysis(gcc, &self.options);
        rewrite::get_gap_severity(&self.options)
    }
}
