//! The *gate*: the pass or fail decision of `clonescan check`.
//!
//! A *violation* is a finding of a denied rule that the baseline does not list. The rule `redundant` is always
//! denied. The gate fails on any violation or unmet [`Requirements`]. For one redundant variant of 400 bytes:
//!
//! ```text
//! no options                        fails
//! max_wasted_bytes = 400            passes, with 400 bytes wasted
//! the baseline lists the variant    passes, with 0 bytes wasted
//! ```

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::error::{FileError, ProjectError, Result};
use super::input::{self, Input};
use super::output_file::OutputFile;
use super::requirements::Requirements;
use super::{Function, Project, demangle};
use crate::format;
use crate::format::baseline::{Baseline, Entry};
use crate::ir::{Size, names};
use crate::lint::{Finding, Rule};

#[derive(Default)]
pub struct GateOptions {
    pub baseline_path: Option<PathBuf>,
    /// Redundant variants are accepted if their total size does not exceed this.
    pub max_wasted_bytes: Option<u64>,
    /// The rules that are denied in addition to [`Rule::Redundant`].
    pub denied_rules: Vec<Rule>,
    pub requirements: Requirements,
}

pub struct GateResult {
    /// A message for each violation and unmet requirement. Empty if the gate passes.
    pub failures: Vec<String>,
    pub function_count: usize,
    pub unit_count: usize,
    /// The total size of the redundant variants that the baseline does not list.
    pub wasted_size: Size,
}

#[derive(Default)]
struct Violations {
    /// The baseline that would accept all of them.
    entries: Baseline,
    messages: Vec<(Rule, String)>,
    wasted_size: Size,
}

/// Returns an error, not a result, if `input` has gaps.
pub fn evaluate_gate(input: &Input, options: &GateOptions) -> Result<GateResult> {
    let baseline = match &options.baseline_path {
        Some(path) => read_baseline(path).map_err(ProjectError::wrap_read(path))?,
        None => Baseline::default(),
    };
    input.require_no_gaps()?;
    let project = Project::new(input);
    let Violations { mut messages, wasted_size, .. } =
        collect_all_violations(input, &project, &options.denied_rules, &baseline)?;
    if options.max_wasted_bytes.is_some_and(|limit| wasted_size.bytes <= limit) {
        messages.retain(|&(rule, _)| rule != Rule::Redundant);
    }
    let mut failures: Vec<String> = messages.into_iter().map(|(_, message)| message).collect();
    failures.extend(options.requirements.list_unmet(input)?);
    let function_count = project.list_functions().len();
    Ok(GateResult { failures, function_count, unit_count: project.count_units(), wasted_size })
}

/// Writes a baseline that accepts every violation in `input`, and returns its entry count.
pub fn write_baseline(input: &Input, denied_rules: &[Rule], path: &Path) -> Result<usize> {
    input.require_no_gaps()?;
    let violations = collect_all_violations(input, &Project::new(input), denied_rules, &Baseline::default())?;
    let output = OutputFile::new(path)?;
    output.read_existing(Baseline::parse)?;
    output.replace(&violations.entries.to_string())?;
    Ok(violations.entries.0.len())
}

fn read_baseline(path: &Path) -> Result<Baseline, FileError> {
    let baseline = Baseline::parse(&format::read_text(path)?).map_err(FileError::from_syntax_error)?;
    Ok(baseline.rename_functions(format_baseline_name))
}

/// All instances of a template share one name, even if a stored baseline has the symbol of one instance.
fn format_baseline_name(symbol: &str) -> String {
    names::format_baseline_name(symbol, &demangle(symbol))
}

/// Some findings depend on which other units are present. So that another file cannot suppress them, each linked
/// file is also analyzed on its own.
fn collect_all_violations(
    input: &Input,
    project: &Project<'_>,
    denied_rules: &[Rule],
    baseline: &Baseline,
) -> Result<Violations> {
    let mut violations = collect_violations(project, denied_rules, baseline);
    if denied_rules.is_empty() || input.files.len() <= 1 {
        return Ok(violations);
    }
    let mut reported_messages: BTreeSet<_> = violations.messages.iter().cloned().collect();
    for file in input.files.iter().filter(|file| file.is_recorded_binary()) {
        let file_input = input::load_input(std::slice::from_ref(&file.path))?;
        let file_violations = collect_violations(&Project::new(&file_input), denied_rules, baseline);
        violations.entries.0.extend(file_violations.entries.0);
        let mut new_messages = file_violations.messages;
        new_messages.retain(|message| !reported_messages.contains(message));
        reported_messages.extend(new_messages.iter().cloned());
        violations.messages.extend(new_messages);
    }
    Ok(violations)
}

fn collect_violations(project: &Project<'_>, denied_rules: &[Rule], baseline: &Baseline) -> Violations {
    let mut violations = Violations::default();
    for function in project.list_functions() {
        for finding in function.findings {
            if finding.rule == Rule::Redundant || denied_rules.contains(&finding.rule) {
                violations.add_finding(function, finding.clone(), baseline);
            }
        }
    }
    violations
}

impl Violations {
    /// Adds the occurrences of `finding` that `baseline` does not list.
    fn add_finding(&mut self, function: Function<'_, '_>, mut finding: Finding, baseline: &Baseline) {
        let (rule, location) = (finding.rule, &function.group.location);
        let name = format_baseline_name(&function.group.name);
        let create_entry =
            |id| Entry::new(rule, &location.file, &name, &function.analysis.get_variant(id).target);
        finding.occurrences.retain(|&(id, _)| !baseline.0.contains(&create_entry(id)));
        for &(id, _) in &finding.occurrences {
            self.entries.0.insert(create_entry(id));
            if rule == Rule::Redundant {
                self.wasted_size +=
                    function.analysis.get_variant(id).size.multiply(1 + function.repeat_count);
            }
        }
        if !finding.occurrences.is_empty() {
            let message = format!("{location}: {} [{}]", function.format_finding(&finding), rule.get_id());
            self.messages.push((rule, message));
        }
    }
}
