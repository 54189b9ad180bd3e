//! One test for each file in `tests/cases/ARCHITECTURE`. A file gives its flags and each variant's verdict:
//!
//! ```text
//! // flags: -O2
//! // expect: next.avx2 identical
//! ```
//!
//! Where GCC versions differ, `|` separates the allowed verdicts, and `absent` allows the variant not to exist.

use std::collections::BTreeMap;

use libtest_mimic::Trial;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::fixture::{Fixture, list_directory};
use crate::harness::create_test;
use crate::support::{GCC, Sandbox, parse_verdicts, require_architecture};

pub fn generate_tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for architecture in list_directory("cases") {
        for fixture in Fixture::load_directory(&format!("cases/{architecture}")) {
            let path = format!("{}::{architecture}::{}", module_path!(), fixture.file_name);
            let architecture = architecture.clone();
            tests.push(create_test(&path, move || {
                require_architecture(&architecture);
                check_fixture(&fixture);
            }));
        }
    }
    tests
}

pub fn format_compile_command(fixture: &Fixture) -> String {
    format!("$GCC {} -gno-record-gcc-switches {} -c", fixture.get_flags(), fixture.path)
}

fn check_fixture(fixture: &Fixture) {
    let (sandbox, compile_command) = (Sandbox::new(), format_compile_command(fixture));
    let dump = sandbox.compile_and_dump(&compile_command);
    assert_expected_verdicts(fixture, &dump);
    let debug_dump = sandbox.compile_and_dump(&format!("{compile_command} -g"));
    assert_eq!(get_tagged_lines(&debug_dump), get_tagged_lines(&dump), "-g changes the verdicts");

    let sections_command = format!("{compile_command} -ffunction-sections");
    let sections_dump = sandbox.compile_and_dump(&format!("{sections_command} -o scanned.o"));
    sandbox.run_ok(&format!("{sections_command} -o reference.o; cmp reference.o scanned.o"));
    assert_verdicts_match_object(&sections_dump, &sandbox.read_file("reference.o"));

    sandbox.run_ok(&format!(
        "list_globals() {{ readelf -Ws $1 | awk '$5 != \"LOCAL\" && $7 != \"UND\" {{ print $4, $5, $6, $NF }}' | sed 1,3d | sort; }}
         {compile_command} -g $PLUGIN $ARG-prune=marginal $ARG-record -Wa,--fatal-warnings -o pruned.o
         diff <(list_globals reference.o) <(list_globals pruned.o)"
    ));
}

/// Removes the numeric suffix that GCC 11 adds, and spells `sse4.2` alike before and after GCC 16.
fn normalize_symbol(symbol: &str) -> String {
    let symbol = symbol.replace("sse4.2", "sse4_2");
    match symbol.rsplit_once('.') {
        Some((stem, suffix)) if suffix.parse::<u32>().is_ok() => stem.to_owned(),
        _ => symbol,
    }
}

fn get_tagged_lines(dump: &str) -> Vec<&str> {
    dump.lines().filter(|line| line.starts_with('[')).collect()
}

fn assert_expected_verdicts(fixture: &Fixture, dump: &str) {
    let mut verdicts: BTreeMap<_, _> = parse_verdicts(dump)
        .into_iter()
        .map(|(symbol, verdict)| (normalize_symbol(&symbol), verdict))
        .collect();
    for directive in fixture.get_directives("expect") {
        let (symbol, expected) = directive.split_once(' ').unwrap();
        let actual = verdicts.remove(symbol).unwrap_or("absent");
        assert!(
            expected.split('|').any(|allowed| allowed == actual),
            "{symbol} is {actual}, expected {expected}\n{dump}"
        );
    }
    assert!(verdicts.is_empty(), "no `// expect:` line for {verdicts:?}");
}

/// Asserts that each identical variant has its replacement's bytes, and that no two kept variants of a
/// function have equal bytes.
fn assert_verdicts_match_object(dump: &str, object_bytes: &[u8]) {
    let file = object::File::parse(object_bytes).unwrap();
    let read_function = |name: &str| {
        let symbol = file.symbol_by_name(name).unwrap_or_else(|| panic!("the object has no symbol {name}"));
        let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
        let code = section.data_range(symbol.address(), symbol.size()).unwrap().unwrap();
        let has_relocations = section.relocations().next().is_some();
        (code, has_relocations)
    };
    for function_dump in dump.split("[BASE]").skip(1) {
        let mut kept_code = Vec::new();
        for (symbol, verdict) in parse_verdicts(function_dump) {
            let (code, has_relocations) = read_function(&symbol);
            if verdict == "identical" {
                let (_, rest) = function_dump.split_once(&format!(": {symbol} (identical to ")).unwrap();
                let (replacement, _) = rest.split_once(')').unwrap();
                assert_eq!(code, read_function(replacement).0, "{symbol} differs from {replacement}");
            } else if verdict != "equivalent" && !has_relocations {
                // Variants with equal bytes can still differ in their relocations.
                assert!(!kept_code.contains(&code), "{symbol} has the same bytes as another kept variant");
                kept_code.push(code);
            }
        }
    }
}

/// Returns a random arithmetic expression over `a`, `b` and `c`, with `depth` levels of operators.
pub fn generate_expression(random: &mut fastrand::Rng, depth: u32) -> String {
    if depth == 0 {
        return ["a", "b", "c"][random.usize(..3)].into();
    }
    let left = generate_expression(random, depth - 1);
    let right = generate_expression(random, depth / 2 * (depth - 1));
    format!("({left} {} {right})", ["+", "-", "*"][random.usize(..3)])
}

/// Cloning alone can change operand order and register allocation.
#[apply(test!)]
fn no_op_target_is_redundant_in_random_functions() {
    let target = match GCC.architecture.as_str() {
        "aarch64" => "rng",
        "powerpc64le" => "cpu=power8",
        _ => "sse2",
    };
    let mut random = fastrand::Rng::with_seed(1);
    let generate_function = |index: usize| {
        let ty = ["unsigned", "long", "double"][index % 3];
        let (first, second) = (generate_expression(&mut random, 3), generate_expression(&mut random, 2));
        format!(
            "__attribute__((target_clones(\"default\", \"{target}\")))
             {ty} f{index}({ty} a, {ty} b, {ty} c) {{ if ({second} > c) a = {first}; return {first} + b; }}\n"
        )
    };
    let source: String = (0..100).map(generate_function).collect();
    let dump = Sandbox::with_file("x.c", &source).compile_and_dump("$GCC -O2 -fno-ipa-icf -c x.c");
    assert!(dump.matches("[PRUNE]").count() >= 98, "{dump}");
}
