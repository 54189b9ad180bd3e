//! Reads and writes a baseline: the known findings that `clonescan check` accepts. An entry has no line number
//! and no directory, so it still matches after edits and in other checkouts. Fields are percent-encoded.
//!
//! ```text
//! clonescan-baseline 1
//! # rule, file, function, target
//! redundant my%20file.c f avx2
//! ```

use std::collections::BTreeSet;
use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::lint::Rule;

const HEADER: &str = "clonescan-baseline";
const VERSION: &str = "1";
const ESCAPED_BYTES: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'#');

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub rule: Rule,
    file: String,
    function: String,
    target: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Baseline(pub BTreeSet<Entry>);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("not a baseline: the first line must be `{HEADER} {VERSION}`; check the path")]
    MissingHeader,
    #[error(
        "the baseline has format version {0}, but this clonescan reads version {VERSION}; upgrade clonescan"
    )]
    UnsupportedVersion(String),
    #[error(
        "line {line}: expected 4 fields (rule, file, function, target), found {count}; write a space in a field as %20"
    )]
    FieldCount { line: usize, count: usize },
    #[error("line {line}: unknown rule `{id}`; correct or delete the line")]
    UnknownRule { line: usize, id: String },
}

impl Entry {
    pub fn new(rule: Rule, path: &str, function: &str, target: &str) -> Self {
        let file = path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("-");
        Self { rule, file: file.into(), function: function.into(), target: target.into() }
    }
}

impl Baseline {
    pub fn rename_functions(self, rename: impl Fn(&str) -> String) -> Self {
        Self(self.0.into_iter().map(|entry| Entry { function: rename(&entry.function), ..entry }).collect())
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let mut rows = (1..).zip(lines.map(split_fields)).filter(|(_, fields)| !fields.is_empty());
        let (_, header) = rows.next().unwrap_or_default();
        match header[..] {
            [HEADER, VERSION] => {}
            [HEADER, version] => return Err(Error::UnsupportedVersion(version.into())),
            _ => return Err(Error::MissingHeader),
        }
        rows.map(|(line, fields)| parse_entry(line, &fields)).collect::<Result<_, _>>().map(Self)
    }
}

/// The whitespace-separated fields of `line`, up to any `#` comment.
fn split_fields(line: &str) -> Vec<&str> {
    line.split('#').next().unwrap_or_default().split_whitespace().collect()
}

fn parse_entry(line: usize, fields: &[&str]) -> Result<Entry, Error> {
    let [id, file, function, target] = *fields else {
        return Err(Error::FieldCount { line, count: fields.len() });
    };
    let rule = Rule::from_id(id).ok_or_else(|| Error::UnknownRule { line, id: id.into() })?;
    let decode_field = |field: &str| percent_decode_str(field).decode_utf8_lossy().into_owned();
    Ok(Entry {
        rule,
        file: decode_field(file),
        function: decode_field(function),
        target: decode_field(target),
    })
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER} {VERSION}\n# rule, file, function, target")?;
        self.0.iter().try_for_each(|entry| {
            let [file, function, target] = [&entry.file, &entry.function, &entry.target]
                .map(|field| utf8_percent_encode(field, ESCAPED_BYTES));
            writeln!(f, "{} {file} {function} {target}", entry.rule.get_id())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_sample() -> Baseline {
        Baseline([Entry::new(Rule::Redundant, "src/my #1 é.c", "f", "arch=x86-64-v3")].into())
    }

    #[test]
    fn baseline_round_trips_with_any_whitespace() {
        let text = create_sample().to_string();
        for reformatted in [
            text.clone(),
            text.replace('\n', "\r\n\r\n"),
            text.replace('\n', "\r"),
            format!("\u{feff}{}", text.replace(' ', " \t ")),
        ] {
            assert_eq!(Baseline::parse(&reformatted), Ok(create_sample()));
        }
    }

    #[test]
    fn invalid_baseline_reports_line_and_value() {
        assert_eq!(Baseline::parse(""), Err(Error::MissingHeader));
        assert_eq!(Baseline::parse("clonescan-baseline 2"), Err(Error::UnsupportedVersion("2".into())));
        assert_eq!(
            Baseline::parse("clonescan-baseline 1\n\nredundant a.c f"),
            Err(Error::FieldCount { line: 3, count: 3 })
        );
        assert_eq!(
            Baseline::parse("clonescan-baseline 1\nodd a.c f avx"),
            Err(Error::UnknownRule { line: 2, id: "odd".into() })
        );
    }
}
