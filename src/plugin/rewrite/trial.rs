//! Instruments a trial build, as `passes::trial` lays it out.
//!
//! ```text
//! IPA pass            write_probe_data    defines the selectors and the counters
//! optimized GIMPLE    instrument          adds a timing probe to the entry and the exits of each version
//! end of the unit     finish              inserts the selector guards, and a constructor with the unit's description
//! ```

use super::copies::Copies;
use crate::analysis::UnitAnalysis;
use crate::arch::probe::{self, Probes};
use crate::asm::Editor;
use crate::format;
use crate::gcc::{Body, Gcc, Statement, StatementKind};
use crate::ir::names;
use crate::ir::trial::{TrialFunction, TrialUnit, TrialVersion};
use crate::passes::trial::{self, TimedVersion, TrialLayout};
use crate::passes::version_set::VersionSet;
use crate::plugin::collect::capture::CollectedCode;

pub struct TrialInstrumentation {
    probes: &'static dyn Probes,
    /// The `fma` argument was given.
    allows_fma: bool,
    layout: TrialLayout,
}

impl TrialInstrumentation {
    /// Returns `None` if the translation unit has no candidate function.
    pub fn new(copies: &Copies, probes: &'static dyn Probes, fma: bool) -> Option<Self> {
        (!copies.sets.is_empty()).then(|| Self {
            probes,
            allows_fma: fma,
            layout: TrialLayout::new(&copies.sets),
        })
    }

    /// Defines the data that the probes reference. It is written before any function, so that the object links
    /// even if the edits are discarded later.
    pub fn write_probe_data(&self, gcc: Gcc<'_>) {
        let data = probe::emit_probe_data(self.probes, &self.layout.list_offsets(), self.layout.total_bytes);
        gcc.get_assembly().write(data.as_bytes());
    }

    pub fn is_timed(&self, symbol: &str) -> bool {
        self.layout.counter_offsets.contains_key(symbol)
    }

    /// Adds probes to `body` if it is timed, and returns whether it is. This runs after all GIMPLE optimizations,
    /// so that the probes do not affect them.
    pub fn instrument(&self, body: Body<'_>) -> bool {
        let symbol = body.symbol().name();
        let Some(&counter_offset) = self.layout.counter_offsets.get(&*symbol) else { return false };
        let is_charged = self.layout.charged_for_tail_calls.contains(&*symbol);
        let mut exits = Vec::new();
        for statement in body.statements() {
            if statement.is_tail_call()
                && is_charged
                && !statement.must_be_tail_call()
                && calls_helper(&statement)
            {
                statement.forbid_tail_call();
            } else if statement.is_tail_call() || statement.kind() == StatementKind::Return {
                exits.push(statement);
            }
        }
        let probe = self.probes.emit_probe(&probe::format_offset_label(counter_offset));
        body.insert_entry_exit_asm(&probe.entry_template, &probe.exit_template, probe.clobbers, &exits);
        true
    }

    pub fn finish(
        &self,
        copies: &Copies,
        analysis: &UnitAnalysis<'_>,
        collected: &CollectedCode,
        editor: &mut Editor,
    ) {
        let replacements = trial::map_replacements(analysis);
        let mut functions = Vec::new();
        for set in &copies.sets {
            let selector_offset = self.layout.selector_offsets.get(set.get_original_symbol()).copied();
            let mut descriptions = Vec::new();
            if let Some(selector_offset) = selector_offset {
                let versions = trial::list_timed_versions(set, &collected.emitted_functions);
                self.insert_selector_guards(&versions, selector_offset, collected, editor);
                for index in 0..versions.len() {
                    descriptions.push(trial::describe_version(&versions, index, &replacements, &self.layout));
                }
            }
            functions.push(describe_function(set, selector_offset.unwrap_or_default(), descriptions));
        }
        let unit = TrialUnit {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            allows_fma: self.allows_fma,
            functions,
        };
        let description = format::trial::format_description(&unit);
        editor.append_lines(&probe::emit_constructor(self.probes, self.layout.total_bytes, &description));
    }

    fn insert_selector_guards(
        &self,
        versions: &[TimedVersion<'_>],
        selector_offset: usize,
        collected: &CollectedCode,
        editor: &mut Editor,
    ) {
        let selector_label = probe::format_offset_label(selector_offset);
        for entry_point in versions.iter().filter(|version| !version.is_copy()) {
            let mut guards = String::new();
            for (selector_value, target) in trial::list_selector_targets(versions, entry_point) {
                let flag_symbol = target.flag_symbol.as_deref();
                guards += &self.probes.emit_selector_guard(
                    &selector_label,
                    selector_value,
                    flag_symbol,
                    target.symbol,
                );
            }
            if let Some(text) = collected.find_text(entry_point.symbol) {
                editor.insert_at_entry(text, guards);
            }
        }
    }
}

/// Whether `statement` calls a function that this translation unit defines, other than an ifunc.
fn calls_helper(statement: &Statement<'_>) -> bool {
    statement
        .get_callee()
        .is_some_and(|callee| callee.get_linkage().is_defined && !callee.get_linkage().is_ifunc)
}

fn describe_function(set: &VersionSet, selector_offset: usize, versions: Vec<TrialVersion>) -> TrialFunction {
    let function = &set.candidate.function;
    let rejection = if versions.iter().any(|version| version.is_copy) {
        None
    } else {
        set.list_rejections().first().map(|rejection| rejection.reason.clone())
    };
    TrialFunction {
        name: names::strip_optimization_suffixes(function.get_name()),
        file: (!function.is_externally_visible()).then(|| function.location.get_file_name().to_owned()),
        has_target_clones: function.variant_list.is_some(),
        rejection,
        selector_offset,
        versions,
    }
}
