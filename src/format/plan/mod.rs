//! Reads and writes a [`Plan`] as TOML.
//!
//! ```text
//! version = 2
//!
//! [[function]]
//! name = "g"
//! file = "a.c"
//! copies = ["x86-64-v3"]
//! ```

mod comments;

use std::fmt::Write;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::ir::plan::{Plan, PlanEntry};
use crate::ir::{SourceLocation, names};
use crate::passes::multiversion::Version;
pub use comments::copy_comments;

/// Version 2 added the key `listed`.
const VERSION: i64 = 2;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("line {line}: {message}")]
    Malformed { line: usize, message: String },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanFile {
    version: i64,
    #[serde(default)]
    function: Vec<Spanned<PlanEntry>>,
}

/// The only key that every format version has.
#[derive(Deserialize)]
struct VersionHeader {
    version: Spanned<i64>,
}

pub fn parse_plan(text: &str) -> Result<Plan, Error> {
    let is_supported = |version: i64| (1..=VERSION).contains(&version);
    let create_error = |offset: usize, message: String| {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Error::Malformed { line, message }
    };
    let convert_toml_error = |error: toml::de::Error| {
        create_error(error.span().map_or(0, |span| span.start), error.message().to_owned())
    };
    let file = toml::from_str::<PlanFile>(text);
    // A newer format may have unknown keys, so report its version rather than the TOML error.
    if !file.as_ref().is_ok_and(|file| is_supported(file.version)) {
        let VersionHeader { version } = toml::from_str(text).map_err(convert_toml_error)?;
        if !is_supported(*version.get_ref()) {
            let message = format!(
                "the plan has format version {}, but this clonescan reads versions 1 to {VERSION}; upgrade clonescan",
                version.get_ref()
            );
            return Err(create_error(version.span().start, message));
        }
    }
    let (mut functions, mut seen) = (Vec::new(), FxHashSet::default());
    for spanned in file.map_err(convert_toml_error)?.function {
        let (start, mut entry) = (spanned.span().start, spanned.into_inner());
        for label in &mut entry.copies {
            *label =
                Version::canonicalize_label(label).map_err(|error| create_error(start, error.to_string()))?;
        }
        if !seen.insert((entry.name.clone(), entry.file.clone())) {
            return Err(create_error(
                start,
                format!("{} is listed twice; merge its two [[function]] tables", entry.name),
            ));
        }
        normalize_key(&mut entry);
        functions.push(entry);
    }
    Ok(Plan::new(functions))
}

/// Users copy the name and the file from `nm` or a diagnostic, with suffixes and directories that differ between builds.
fn normalize_key(entry: &mut PlanEntry) {
    entry.name = names::strip_optimization_suffixes(&entry.name);
    entry.file = entry.file.take().map(|file| SourceLocation { file, line: 0 }.get_file_name().to_owned());
}

/// Adds the result of `demangle` as a comment for each C++ symbol. Writes one line per speed, to keep diffs
/// short.
pub fn format_plan(plan: &Plan, demangle: &dyn Fn(&str) -> String) -> String {
    let mut text = format!("# The versions of each function that clonescan builds.\nversion = {VERSION}\n");
    for entry in &plan.functions {
        text += "\n[[function]]\n";
        if demangle(&entry.name) != entry.name {
            text += &format!("# {}\n", demangle(&entry.name).replace(char::is_control, " "));
        }
        append_fields(&mut text, PlanEntry { timings: Vec::new(), ..entry.clone() });
        for timing in &entry.timings {
            text += "\n[[function.timing]]\n";
            append_fields(&mut text, timing);
        }
    }
    text
}

fn append_fields(text: &mut String, fields: impl serde::Serialize) {
    for (key, value) in toml::Table::try_from(fields).expect("every plan value is representable in TOML") {
        let _ = match &value {
            Value::Array(items) if items.iter().any(Value::is_table) => {
                writeln!(
                    text,
                    "{key} = [\n{}]",
                    items.iter().map(|item| format!("  {item},\n")).collect::<String>()
                )
            }
            _ => writeln!(text, "{key} = {value}"),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::ir::plan::{Speed, Timing};

    fn create_sample() -> Plan {
        let speeds = vec![Speed { version: "x86-64-v3".into(), speed: 1.5, error: 0.02, bytes: 96 }];
        let timing = Timing {
            cpu: "A \"CPU\"".into(),
            workload: "./run".into(),
            share: 0.25,
            speeds,
            unmeasured: vec!["avx512f".into()],
        };
        let (file, copies) = (Some("a b.c".into()), vec!["x86-64-v3".into()]);
        Plan::new(vec![
            PlanEntry { name: "g".into(), file, copies, timings: vec![timing], ..PlanEntry::default() },
            PlanEntry { name: "f".into(), variants: Some(vec!["default".into()]), ..PlanEntry::default() },
        ])
    }

    #[test]
    fn plan_round_trips_with_any_whitespace() {
        let text = format_plan(&create_sample(), &|name| format!("{name}(\n)"));
        for reformatted in [
            text.clone(),
            text.replace('\n', " \r\n\r\n"),
            format!("\u{feff}{}", text.replace(" = ", "\t=  ")),
        ] {
            assert_eq!(parse_plan(&reformatted), Ok(create_sample()));
        }
    }

    #[test]
    fn version_1_sample_parses_unchanged() {
        assert_eq!(parse_plan(include_str!("version-1.toml")), Ok(create_sample()));
    }

    #[test]
    fn invalid_plan_reports_line_and_value() {
        for (text, message) in [
            ("", "line 1: missing field `version`"),
            ("\nversion = 3\nnew = 1", "line 2: the plan has format version 3"),
            ("version = 1\n[[function]]\nname = 'f'\ncopys = []", "line 4: unknown field `copys`"),
            ("version = 1\n\n[[function]]\nname = 'f'\ncopies = ['bad']", "line 3: `bad` is not a copy"),
            ("version = 1\n[[function]]\nname = 'f'\n[[function]]\nname = 'f'", "line 4: f is listed twice"),
        ] {
            let error = parse_plan(text).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }

    #[test]
    fn find_entry_ignores_suffixes_lines_and_directories() {
        let create_location = |file: &str| SourceLocation { file: file.into(), line: 7 };
        assert!(
            create_sample()
                .find_entry("g.constprop.3.lto_priv.0", &create_location("../src/a b.c"))
                .is_some()
        );
        assert!(create_sample().find_entry("g", &create_location("other.c")).is_none());
        assert!(create_sample().find_entry("f", &create_location("other.c")).is_some());
    }
}
