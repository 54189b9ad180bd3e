//! Checks the verdicts that allow removal against the instructions in the object.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{CpuidFeature, Decoder, FlowControl, Instruction, Mnemonic, OpKind};
use object::{Object, ObjectSection, ObjectSymbol};

use super::cases::generate_expression;
use crate::harness::skip_test;
use crate::support::{GCC, Sandbox, assert_contains, parse_verdicts, require_x86};

fn get_verdict(variant: &str, flags: &str, source: &str) -> String {
    let dump = Sandbox::with_file("x.c", source).compile_and_dump(&format!("$GCC -w {flags} -c x.c"));
    match parse_verdicts(&dump).into_iter().find(|(symbol, _)| symbol.starts_with(variant)) {
        Some((_, verdict)) => verdict.to_owned(),
        None => panic!("no verdict for {variant}:\n{dump}"),
    }
}

fn add_target_clones(targets: &str, function: &str) -> String {
    format!("__attribute__((target_clones(\"default\", {targets}))) {function}")
}

#[apply(test!)]
fn variant_that_saves_more_than_moves_is_not_marginal() {
    let dot_product = "int f(unsigned char *a, signed char *b, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }";
    let trailing_zeros = "void f(int *o, unsigned *a, int n) { for (int i = 0; i < n; i++) o[i] = a[i] ? __builtin_ctz(a[i]) : 32; }";
    let float16_product =
        "void f(_Float16 *restrict y, _Float16 *restrict x) { for (int i = 0; i < 1024; i++) y[i] *= x[i]; }";
    let (declarations, updates): (String, String) =
        (0..24).map(|index| (format!("double s{index} = a[{index}];"), format!("s{index} *= a[i];"))).unzip();
    let divisions: String = (0..24).map(|index| format!(" / s{index}")).collect();
    let register_pressure = format!(
        "double f(double *a, int n) {{ {declarations} for (int i = 0; i < n; i++) {{ {updates} }} return 1{divisions}; }}"
    );
    let memset_call = "void f(char *p) { __builtin_memset(p, 0, 128); }";
    let cases = match GCC.architecture.as_str() {
        "x86_64" => vec![
            ("f.arch_alderlake", "-O3", add_target_clones("\"avx2\", \"arch=alderlake\"", dot_product)),
            ("f.bmi", "-O2", add_target_clones("\"bmi\"", trailing_zeros)),
            (
                "f.avx512f",
                "-O2 -fno-tree-vectorize",
                add_target_clones("\"avx\", \"avx512f\"", &register_pressure),
            ),
            (
                "f.arch_haswell",
                "-O2 -mstringop-strategy=rep_8byte",
                add_target_clones("\"arch=haswell\"", memset_call),
            ),
            (
                "f.sse2",
                "-O2 -m32 -march=i686",
                add_target_clones("\"sse2\"", "long long f(long long *a) { return __atomic_load_n(a, 0); }"),
            ),
        ],
        "aarch64" => vec![("f._Mfp16", "-O3", add_target_clones("\"fp16\"", float16_product))],
        _ => vec![(
            "f.modulo",
            "-O2",
            add_target_clones("\"modulo\"", "long f(long a, long b) { return a % b; }"),
        )],
    };
    for (variant, flags, source) in cases {
        let verdict = get_verdict(variant, flags, &source);
        // Some GCC versions do not use the target's ISA for these two functions.
        let may_be_identical =
            source.contains("memset") || (source.contains(dot_product) && GCC.major_version < 12);
        assert!(verdict == "useful" || (verdict == "identical" && may_be_identical), "{verdict}: {source}");
    }
}

#[apply(test!)]
fn prune_keeps_variant_when_resolver_test_differs_from_isa() {
    let (targets, function, instruction) = match GCC.architecture.as_str() {
        "aarch64" => (
            "\"dotprod\", \"rpres\"",
            "int f(unsigned char *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * a[i]; return s; }",
            "udot",
        ),
        "powerpc64le" => {
            ("\"cpu=power9\", \"power10\"", "long f(long a) { return __builtin_ctzl(a); }", "cnttzd")
        }
        _ => skip_test("needs a compiler for aarch64 or powerpc64le"),
    };
    let sandbox = Sandbox::with_file("x.cc", &add_target_clones(targets, function));
    let has_instruction = |plugin_flags: &str| {
        sandbox.run_ok(&format!("$GXX -w -O3 -S x.cc -o - {plugin_flags}")).contains(instruction)
    };
    assert_eq!((has_instruction(""), has_instruction("$PLUGIN $ARG-prune=marginal")), (true, true));
}

#[apply(test!)]
fn assembler_failure_is_reported() {
    require_x86();
    let format_version = |target: &str, padding: &str| {
        format!(
            "__attribute__((target(\"{target}\"))) void f() {{ asm(\".byte 0x90\\n.p2align {padding}\"); }}\n"
        )
    };
    let sandbox = Sandbox::with_file(
        "x.cc",
        &[format_version("default", "2"), format_version("sse3", "2,,3"), format_version("avx", "2,,1")]
            .concat(),
    );
    assert_eq!(
        Vec::from_iter(parse_verdicts(&sandbox.compile_and_dump("$GXX -O2 -c x.cc")).into_values()),
        ["useful", "identical"]
    );
    let failing_command = "$GXX -O2 -c x.cc $PLUGIN $ARG-record -wrapper env,COLLECT_GCC=/missing";
    sandbox.expect_stderr(0, failing_command, "the assembler could not compare");
    sandbox.expect_stderr(2, "clonescan check x.o", "was not fully analyzed");
    assert_contains(
        &sandbox.expect_status(1, &format!("{failing_command} $ARG-warn -Werror")).stderr,
        "verdicts are incomplete",
    );
}

/// Decodes `bytes`, and returns the required ISA features beyond x86-64 and the count of each operation.
fn summarize_instructions(bytes: &[u8]) -> (BTreeSet<CpuidFeature>, BTreeMap<String, usize>) {
    let (mut features, mut operation_counts) = (BTreeSet::new(), BTreeMap::new());
    for instruction in Decoder::new(64, bytes, 0).into_iter().filter(|i| i.mnemonic() != Mnemonic::Nop) {
        features
            .extend(instruction.cpuid_features().iter().filter(|&&feature| feature > CpuidFeature::INTEL486));
        let has_memory_operand =
            (0..instruction.op_count()).any(|index| instruction.op_kind(index) == OpKind::Memory);
        if has_memory_operand && instruction.mnemonic() != Mnemonic::Lea {
            *operation_counts.entry("memory".to_owned()).or_default() += 1;
        }
        if let Some(operation) = classify_operation(&instruction) {
            *operation_counts.entry(operation).or_default() += 1;
        }
    }
    features.retain(|feature| !matches!(feature, CpuidFeature::X64 | CpuidFeature::SSE | CpuidFeature::SSE2));
    (features, operation_counts)
}

/// Returns the class of interchangeable operations that contains `instruction`, or `None` for a move.
fn classify_operation(instruction: &Instruction) -> Option<String> {
    use Mnemonic::*;
    let name = format!("{:?}", instruction.mnemonic()).to_lowercase();
    let is_zero_idiom = name.contains("xor") && instruction.op0_register() == instruction.op1_register();
    Some(match instruction.mnemonic() {
        _ if name.trim_start_matches('v').starts_with("mov") || is_zero_idiom => return None,
        Xchg | Cdqe => return None,
        Lea | Add | Sub | Inc | Dec | Shl => "addition".into(),
        Cmp | Test => "comparison".into(),
        _ if instruction.flow_control() == FlowControl::ConditionalBranch => "branch".into(),
        _ if name.starts_with("cmov") || name.starts_with("set") => name[..3].into(),
        _ => name,
    })
}

#[apply(test!)]
fn equivalent_variants_have_same_decoded_operations() {
    require_x86();
    let mut random = fastrand::Rng::with_seed(2);
    let generate_function = |index: usize| {
        let mut next_expression = |depth| generate_expression(&mut random, depth);
        let (ty, first, second) =
            (["unsigned", "long", "double", "float"][index % 4], next_expression(3), next_expression(2));
        let extra = ["0", "__builtin_popcountl(n)", "(n >> i)", "__builtin_floor(c)", "(~n & i)"][index % 5];
        let body = format!(
            "for (int i = 0; i < n; i++) {{ a = {first} + p[i]; if (a > b) c = {second} + {extra}; }} return a + c;"
        );
        add_target_clones(
            "\"sse2\", \"sse4.1\", \"popcnt\", \"bmi\", \"bmi2\", \"avx\", \"avx2\"",
            &format!("{ty} f{index}({ty} a, {ty} b, {ty} c, {ty} *p, int n) {{ {body} }}\n"),
        )
    };
    let sandbox = Sandbox::with_file("x.c", &String::from_iter((0..60).map(generate_function)));
    let (dump, bytes) = (
        sandbox.compile_and_dump("$GCC -O2 -fno-ipa-icf -ffunction-sections -c x.c"),
        sandbox.read_file("x.o"),
    );
    let file = object::File::parse(&*bytes).unwrap();
    let summarize_function = |name: &str| {
        let symbol = file.symbol_by_name(name).unwrap();
        summarize_instructions(
            file.section_by_index(symbol.section_index().unwrap()).unwrap().data().unwrap(),
        )
    };
    let pairs =
        dump.lines().filter_map(|line| line.strip_prefix("[PRUNE]: ")?.split_once(" (equivalent to "));
    let pairs: Vec<_> = pairs.map(|(symbol, rest)| (symbol, rest.split(':').next().unwrap())).collect();
    assert!(pairs.len() > 20, "{dump}");
    for (symbol, replacement) in pairs {
        assert_eq!(summarize_function(symbol), summarize_function(replacement), "{symbol}");
    }
}
