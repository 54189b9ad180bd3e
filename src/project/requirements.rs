//! The gate's requirements on copies and plans. Each *artifact* must meet them on its own: an executable, a shared
//! library, or an archive that the user names. Objects and dumps count together, except those that an artifact contains.
//!
//! ```text
//! app has copies, libx.so has none      requires_copies fails for libx.so
//! 100 of 1100 code bytes are copies     the growth is 10%
//! ```

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::container::{self, FileKind};
use super::error::{ProjectError, Result};
use super::input::{Input, InputFile};
use super::{demangle, plan};
use crate::arch::guard::is_detector_symbol;
use crate::ir::plan::Plan;
use crate::ir::{AutoCopy, BuildMode, Unit, names};
use crate::passes::plan_check;

#[derive(Default)]
pub struct Requirements {
    /// `auto` or a plan must have added a copy.
    pub requires_copies: bool,
    /// The limit on the size of the copies, relative to the other code.
    pub max_growth_percent: Option<u32>,
    /// A plan that must match the build.
    pub plan_path: Option<PathBuf>,
}

struct Artifact<'i> {
    file: &'i InputFile,
    units: Vec<&'i Unit>,
    /// The functions in a linked file's symbol tables. Empty for an archive.
    symbols: FxHashSet<String>,
}

impl Requirements {
    /// Returns a message for each requirement that `input` does not meet.
    pub fn list_unmet(&self, input: &Input) -> Result<Vec<String>> {
        if !self.requires_copies && self.max_growth_percent.is_none() && self.plan_path.is_none() {
            return Ok(Vec::new());
        }
        let is_artifact = |file: &&InputFile| match file.kind {
            FileKind::Linked => file.contents.code_bytes > 0,
            kind => kind == FileKind::Archive && file.is_named,
        };
        let artifacts: Vec<Artifact<'_>> = input
            .files
            .iter()
            .filter(is_artifact)
            .map(|file| Artifact::new(input, file))
            .collect::<Result<_>>()?;

        let mut messages = Vec::new();
        if self.requires_copies {
            messages.extend(list_missing_copies(input, &artifacts).iter().map(|subject| {
                format!("{subject} has no copies; `clonescan report --all` and the dump's [NO AUTO] lines say why [no-copies]")
            }));
        }
        if let Some(limit) = self.max_growth_percent {
            for (subject, growth) in measure_growth(input, &artifacts)? {
                if growth > f64::from(limit) {
                    messages.push(format!(
                        "{subject}: copies add {growth:.1}% to the code, and the limit is {limit}% [growth]"
                    ));
                }
            }
        }
        if let Some(path) = &self.plan_path {
            let plan = plan::read_plan(path)?;
            let mismatches = plan_check::find_mismatches(&plan, &input.units);
            let mut plan_messages: Vec<String> =
                mismatches.iter().map(|mismatch| mismatch.format_message(&demangle)).collect();
            if plan_messages.is_empty() {
                plan_messages
                    .extend(artifacts.iter().flat_map(|artifact| artifact.list_lost_copies(&plan, input)));
            }
            messages.extend(plan_messages.iter().map(|message| format!("{message} [stale-plan]")));
        }
        Ok(messages)
    }
}

impl<'i> Artifact<'i> {
    fn new(input: &'i Input, file: &'i InputFile) -> Result<Self> {
        let units = input.list_units_in(&file.path).into_iter().map(|index| &input.units[index]).collect();
        let mut symbols = FxHashSet::default();
        if file.kind == FileKind::Linked {
            symbols = container::read_function_symbols(&file.path)?;
        }
        Ok(Self { file, units, symbols })
    }

    /// The CPU detector is a local symbol that accompanies any copy, and that no linker discards.
    fn has_detector(&self) -> bool {
        self.symbols.iter().any(|symbol| is_detector_symbol(symbol))
    }

    /// Returns the recorded copies, except those that the symbol table shows the linker discarded.
    fn list_copies(&self) -> Vec<&'i AutoCopy> {
        let (has_local_symbols, mut seen_comdats) = (self.has_detector(), FxHashSet::default());
        let mut copies: Vec<&AutoCopy> = self.units.iter().flat_map(|unit| &unit.copies).collect();
        copies.retain(|copy| !has_local_symbols || self.symbols.contains(&copy.symbol));
        // A link keeps one of each comdat function.
        copies.retain(|copy| {
            self.file.kind != FileKind::Linked || !copy.is_shared || seen_comdats.insert(&copy.symbol)
        });
        copies
    }

    fn has_copies(&self) -> bool {
        if self.file.has_record { !self.list_copies().is_empty() } else { self.has_detector() }
    }

    /// Whether it is an executable that the user did not name, and for which `auto` or the plan had no candidates.
    fn is_trivial_executable(&self) -> bool {
        let has_no_candidates = |unit: &&Unit| {
            matches!(unit.mode, BuildMode::Auto | BuildMode::Plan) && unit.rejections.is_empty()
        };
        self.file.contents.is_executable
            && !self.file.is_named
            && self.file.has_record
            && self.units.iter().all(has_no_candidates)
    }

    /// Reports each planned global function that this file defines without its copies, although some unit has them.
    fn list_lost_copies(&self, plan: &Plan, input: &Input) -> Vec<String> {
        let mut copied_functions: FxHashSet<String> = self
            .list_copies()
            .iter()
            .map(|copy| names::strip_optimization_suffixes(&copy.function))
            .collect();
        if !self.file.has_record {
            let copy_symbols = self.symbols.iter().filter_map(|symbol| symbol.split_once(".auto_"));
            copied_functions
                .extend(copy_symbols.map(|(function, _)| names::strip_suffixes(function).to_owned()));
        }
        let mut messages = Vec::new();
        for entry in
            plan.functions.iter().filter(|entry| entry.file.is_none() && self.symbols.contains(&entry.name))
        {
            let unit = self.units.first().copied().unwrap_or(&input.units[0]);
            if !copied_functions.contains(&entry.name)
                && !plan_check::list_expected_copies(entry, unit).is_empty()
            {
                let (path, function) = (self.file.path.display(), demangle(&entry.name));
                messages.push(format!("{path} defines {function} without the plan's copies; build all of its objects with the plan"));
            }
        }
        messages
    }
}

/// Names each artifact that has no copies, or else the whole build if that has none.
fn list_missing_copies(input: &Input, artifacts: &[Artifact<'_>]) -> Vec<String> {
    let has_any_copies = artifacts.iter().any(Artifact::has_copies);
    let failing = artifacts
        .iter()
        .filter(|artifact| !(artifact.has_copies() || (has_any_copies && artifact.is_trivial_executable())));
    let mut subjects: Vec<String> =
        failing.map(|artifact| artifact.file.path.display().to_string()).collect();
    if subjects.is_empty() && input.units.iter().all(|unit| unit.copies.is_empty()) {
        subjects.push("the build".to_owned());
    }
    subjects
}

/// Returns the name of each artifact, and of the remaining objects, with the size of its copies as a percentage of
/// its other code.
fn measure_growth(input: &Input, artifacts: &[Artifact<'_>]) -> Result<Vec<(String, f64)>> {
    let compute_growth = |copies: &[&AutoCopy], code_bytes: u64| {
        let added_bytes: u64 = copies.iter().map(|copy| copy.size.bytes).sum();
        100.0 * added_bytes as f64 / code_bytes.saturating_sub(added_bytes).max(1) as f64
    };
    let mut growths = Vec::new();
    for artifact in artifacts {
        let growth = compute_growth(&artifact.list_copies(), artifact.file.contents.code_bytes);
        growths.push((artifact.file.path.display().to_string(), growth));
    }

    let artifact_paths: FxHashSet<&PathBuf> = artifacts.iter().map(|artifact| &artifact.file.path).collect();
    let (mut unlinked_paths, mut unlinked_copies) = (BTreeSet::new(), Vec::new());
    for (unit, unit_files) in input.units.iter().zip(&input.unit_files) {
        if !unit_files.iter().any(|path| artifact_paths.contains(path)) {
            unlinked_paths.extend(unit_files.first());
            unlinked_copies.extend(&unit.copies);
        }
    }
    let mut code_bytes = 0;
    for file in input.files.iter().filter(|file| unlinked_paths.contains(&file.path)) {
        if file.kind == FileKind::Dump {
            return Err(ProjectError::NoCodeSize { path: file.path.clone() });
        }
        code_bytes += file.contents.code_bytes;
    }
    growths.push(("the objects".to_owned(), compute_growth(&unlinked_copies, code_bytes)));
    Ok(growths)
}
