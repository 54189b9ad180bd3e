//! Finds the lines of a source file that depend on a feature macro. The preprocessor has already discarded the
//! inactive branches, so this scans the source text. A *derived macro* is one that is defined under a feature test.
//!
//! ```text
//! 1  #ifdef __AVX2__
//! 2  #define LANES 8          lines 1 to 5 depend on the test, and LANES is a derived macro
//! 3  #else
//! 4  static int scalar(...) { ... }
//! 5  #endif
//! 6  int f(...) {
//! 7  #if LANES > 4            all of f depends on the test, from line 6 to its closing brace
//! ```
//!
//! The scanner follows no `#include`, and expands no macro.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq)]
struct MacroTest<'t> {
    name: &'t str,
    line: u32,
}

#[derive(Debug, PartialEq)]
pub struct Dependence {
    /// The feature macro.
    pub name: String,
    /// The line that tests the macro.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// The function that contains the test, or uses a derived macro.
    Function,
    /// The conditional itself, which can enclose whole definitions.
    Conditional,
}

pub fn find_dependences(source: &str, is_feature: &dyn Fn(&str) -> bool) -> Vec<Dependence> {
    if !mentions_feature(source, is_feature) {
        return Vec::new();
    }
    scan_source(&strip_comments_and_strings(source), is_feature).dependences
}

/// Returns each macro that `source` defines under a test of a feature macro, that feature macro, and the test's line.
pub fn list_derived_macros(source: &str, is_feature: &dyn Fn(&str) -> bool) -> Vec<(String, String, u32)> {
    if !mentions_feature(source, is_feature) {
        return Vec::new();
    }
    let code = strip_comments_and_strings(source);
    let mut macros = Vec::new();
    for (name, tests) in scan_source(&code, is_feature).derived_macros {
        macros.extend(tests.iter().map(|test| (name.to_owned(), test.name.to_owned(), test.line)));
    }
    macros
}

fn scan_source<'t>(code: &'t str, is_feature: &dyn Fn(&str) -> bool) -> Scanner<'t> {
    let (mut scanner, mut line_number) = (Scanner::default(), 1);
    let mut lines = code.lines();
    while let Some(line) = lines.next() {
        let mut physical_lines = vec![line];
        while physical_lines.last().is_some_and(|last| last.ends_with('\\')) {
            physical_lines.push(lines.next().unwrap_or_default());
        }
        match parse_directive(line) {
            Some((keyword, rest)) => {
                let names = list_identifiers(rest).chain(
                    physical_lines[1..].iter().flat_map(|physical_line| list_identifiers(physical_line)),
                );
                scanner.scan_directive(keyword, names, line_number, is_feature);
            }
            None => {
                for physical_line in &physical_lines {
                    scanner.scan_code(physical_line, line_number);
                }
            }
        }
        line_number += physical_lines.len() as u32;
    }
    scanner
}

/// Whether any directive in `source` mentions a feature macro. Few files do, so this avoids most full scans.
fn mentions_feature(source: &str, is_feature: &dyn Fn(&str) -> bool) -> bool {
    let mut is_continued = false;
    source.lines().any(|line| {
        let is_directive = is_continued || parse_directive(line).is_some();
        is_continued = is_directive && line.ends_with('\\');
        is_directive && line.contains('_') && list_identifiers(line).any(is_feature)
    })
}

#[derive(Default)]
struct Scanner<'t> {
    declaration: DeclarationState,
    conditionals: Vec<Conditional<'t>>,
    /// Maps each derived macro to the tests that enclose its definition.
    derived_macros: FxHashMap<&'t str, Vec<MacroTest<'t>>>,
    /// The tests that the current function depends on so far.
    function_tests: Vec<MacroTest<'t>>,
    dependences: Vec<Dependence>,
}

#[derive(Clone, Copy, Default)]
struct DeclarationState {
    /// The brace nesting depth within a function, or 0 outside functions.
    depth: u32,
    /// The first line of the current declaration.
    start_line: Option<u32>,
    has_parameters: bool,
    is_namespace: bool,
}

struct Conditional<'t> {
    start_line: u32,
    /// The state at the `#if`. Each branch restarts from it, because only one branch is compiled.
    declaration: DeclarationState,
    tests: Vec<MacroTest<'t>>,
}

impl<'t> Scanner<'t> {
    fn scan_directive(
        &mut self,
        keyword: &str,
        mut names: impl Iterator<Item = &'t str>,
        line: u32,
        is_feature: &dyn Fn(&str) -> bool,
    ) {
        if keyword == "define" {
            let tests = self.conditionals.iter().flat_map(|conditional| &conditional.tests);
            let tests: Vec<MacroTest<'t>> = tests.copied().collect();
            if let Some(name) = names.next()
                && !tests.is_empty()
            {
                let macro_tests = self.derived_macros.entry(name).or_default();
                for test in tests {
                    add_unique_test(macro_tests, test);
                }
            }
            return;
        }
        if keyword == "endif" {
            let Some(Conditional { start_line, tests, .. }) = self.conditionals.pop() else { return };
            self.dependences
                .extend(tests.iter().map(|test| test.to_dependence(start_line..=line, Extent::Conditional)));
            return;
        }
        if keyword.starts_with("if") {
            self.conditionals.push(Conditional {
                start_line: line,
                declaration: self.declaration,
                tests: Vec::new(),
            });
        } else if !keyword.starts_with("el") {
            return;
        }
        let Some(conditional) = self.conditionals.last_mut() else { return };
        self.declaration = conditional.declaration;
        for name in names {
            let direct_test = is_feature(name).then_some(MacroTest { name, line });
            for test in
                direct_test.into_iter().chain(self.derived_macros.get(name).into_iter().flatten().copied())
            {
                add_unique_test(&mut conditional.tests, test);
                if self.declaration.depth > 0 {
                    add_unique_test(&mut self.function_tests, test);
                }
            }
        }
    }

    fn scan_code(&mut self, text: &str, line: u32) {
        for fragment in text.split_inclusive(['{', '}', ';']).filter(|fragment| !fragment.trim().is_empty()) {
            let declaration = &mut self.declaration;
            let start_line = *declaration.start_line.get_or_insert(line);
            if declaration.depth > 0 {
                let tests =
                    list_identifiers(fragment).filter_map(|name| self.derived_macros.get(name)).flatten();
                for &test in tests {
                    add_unique_test(&mut self.function_tests, test);
                }
            } else {
                declaration.has_parameters |= fragment.contains(')');
                declaration.is_namespace |= list_identifiers(fragment).any(|word| word == "namespace");
            }
            let opens_function = declaration.has_parameters && !declaration.is_namespace;
            match (fragment.as_bytes()[fragment.len() - 1], declaration.depth) {
                (b'{', depth) if depth > 0 || opens_function => declaration.depth += 1,
                (b'}', 2..) => declaration.depth -= 1,
                (b'}', 1) | (b'{' | b'}' | b';', 0) => {
                    *declaration = DeclarationState::default();
                    self.dependences.extend(
                        self.function_tests
                            .drain(..)
                            .map(|test| test.to_dependence(start_line..=line, Extent::Function)),
                    );
                }
                _ => {}
            }
        }
    }
}

impl MacroTest<'_> {
    fn to_dependence(self, lines: RangeInclusive<u32>, extent: Extent) -> Dependence {
        Dependence { name: self.name.to_owned(), line: self.line, lines, extent }
    }
}

/// Appends `test`, unless `tests` already has a test of the same macro.
fn add_unique_test<'t>(tests: &mut Vec<MacroTest<'t>>, test: MacroTest<'t>) {
    if tests.iter().all(|known| known.name != test.name) {
        tests.push(test);
    }
}

/// Splits a preprocessor directive into its keyword and the remaining text.
fn parse_directive(line: &str) -> Option<(&str, &str)> {
    let text = line.trim_ascii_start().strip_prefix('#')?.trim_ascii_start();
    Some(text.split_at(text.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(text.len())))
}

fn list_identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Preserves line numbers.
fn strip_comments_and_strings(source: &str) -> String {
    let (mut code, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(index) = rest.find(['/', '"', '\'']) {
        code += &rest[..index];
        rest = &rest[index..];
        let length = match rest.as_bytes() {
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'/', ..] => 1,
            bytes => get_literal_length(bytes),
        };
        code.push(' ');
        code.extend(rest[..length].matches('\n'));
        rest = &rest[length..];
    }
    code + rest
}

/// Returns the length of the literal at the start of `text`, or 1 for an unmatched quote such as a digit separator.
fn get_literal_length(text: &[u8]) -> usize {
    let mut index = 1;
    while index < text.len() && text[index] != b'\n' {
        if text[index] == text[0] {
            return index + 1;
        }
        index += if text[index] == b'\\' { 2 } else { 1 };
    }
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_function_dependences(source: &str) -> Vec<(u32, RangeInclusive<u32>)> {
        find_dependences(source, &|name| name == "__AVX2__")
            .into_iter()
            .filter(|dependence| dependence.extent == Extent::Function)
            .map(|dependence| (dependence.line, dependence.lines))
            .collect()
    }

    #[test]
    fn dependence_covers_only_enclosing_function() {
        let source = "namespace n { struct S {\nint f()\n{ char c = '}'; /* } */\n#if A && \\\n  defined(__AVX2__)\n\
            if (c) {\n#else\nif (!c) {\n#endif\n}\n}\nint g() { return 1; } }; }\n";
        assert_eq!(find_function_dependences(source), [(4, 2..=11)]);
    }

    #[test]
    fn dependence_propagates_through_derived_macro() {
        let source = "#ifdef __AVX2__\n#define WIDE 1\n#endif\nint f() { return WIDE; }\n\
            int g() {\n#ifdef WIDE\n#endif\n}\nWIDE int h() { return 0; }\n";
        assert_eq!(find_function_dependences(source), [(1, 4..=4), (1, 5..=8)]);
    }

    #[test]
    fn scanner_ignores_comments_and_unmatched_directives() {
        assert_eq!(
            find_function_dependences("#endif\n#else\n}\nint f() { /*\n#ifdef __AVX2__\n*/ \"é\\é\n}\n/*"),
            []
        );
    }
}
