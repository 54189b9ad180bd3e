//! Findings as SARIF 2.1.0, for code scanning.

use crate::ir::names;
use crate::lint::{Finding, Rule, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::remedies::Remedies;
use crate::project::input::Input;
use crate::project::sources::Repository;
use crate::project::{Function, Project};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
struct Run {
    tool: Value,
    /// Serialized results, which need a tenth of the memory of `Value` trees.
    results: Vec<Box<RawValue>>,
}

pub fn create_log(project: &Project<'_>, input: &Input) -> Log {
    let rules = Rule::ALL.map(describe_rule);
    let tool = json!({"driver": {"name": "clonescan", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let repository = Repository::discover();
    let remedies = &Remedies::new(&project.compute_advice());
    let results =
        project.list_functions().filter(|function| !function.findings.is_empty()).flat_map(|function| {
            let uri = format_uri(function, &repository, input);
            function.findings.iter().map(move |finding| create_result(function, finding, remedies, &uri))
        });
    let results = results.map(|result| to_raw_value(&result).expect("a value is valid JSON")).collect();
    Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [Run { tool, results }],
    }
}

fn get_level(rule: Rule) -> &'static str {
    match rule.get_definition().severity {
        Severity::Note => "note",
        Severity::Warning => "warning",
    }
}

/// GitHub requires both descriptions and the help.
fn describe_rule(rule: Rule) -> Value {
    let (summary, remedy) = (rule.get_summary(), rule.get_general_remedy());
    json!({
        "id": rule.get_id(),
        "name": rule.get_id(),
        "shortDescription": {"text": summary},
        "fullDescription": {"text": format!("{summary}; {remedy}.")},
        "help": {"text": remedy},
        "defaultConfiguration": {"level": get_level(rule)},
    })
}

/// Returns the source path relative to the repository if the file is in it, and otherwise as the compiler saw it.
fn format_uri(function: Function<'_, '_>, repository: &Repository, input: &Input) -> String {
    let location = &function.group.location;
    let name = names::strip_template_arguments(&names::shorten_name(&function.format_name()));
    let identifier = names::strip_suffixes(name.rsplit("::").next().unwrap_or(&name));
    let path = repository
        .locate_file(location, identifier, &input.unit_files[function.unit_index])
        .unwrap_or_else(|| location.file.clone().into());
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED_IN_URI))
}

fn create_result(function: Function<'_, '_>, finding: &Finding, remedies: &Remedies, uri: &str) -> Value {
    // Single braces delimit placeholders (SARIF 2.1.0, section 3.11.5).
    let text =
        format!("{}; {}.", function.format_finding(finding), remedies.format_remedy(function, finding))
            .replace('{', "{{")
            .replace('}', "}}");
    json!({
        "ruleId": finding.rule.get_id(),
        "level": get_level(finding.rule),
        "message": {"text": text},
        "locations": [{
            "physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": function.group.location.line.max(1)},
            },
            "logicalLocations": [{"fullyQualifiedName": function.format_name(), "decoratedName": function.group.name, "kind": "function"}],
        }],
    })
}
