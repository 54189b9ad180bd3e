//! The audio example and the example plugins.

use crate::harness::skip_test;
use crate::support::{GCC, Sandbox, assert_contains, read_doc_snippet};

#[apply(test!)]
fn audio_example_has_redundant_and_useful_variant() {
    let (redundant_suffix, useful_suffix, target_flags) = match GCC.architecture.as_str() {
        "aarch64" => ("_Mrng", "_Msve2", ""),
        "x86_64" if GCC.major_version > 11 => ("popcnt", "arch_x86_64_v3", ""),
        "x86_64" => ("popcnt", "avx2", "-include $PWD/programs/targets.h"),
        _ => skip_test("needs a compiler for x86_64 or aarch64"),
    };
    let sandbox = Sandbox::new();
    let make_command = format!(
        "make -sC project/examples/audio CC=$GCC PLUGIN=$PWD/libclonescan.so BUILD=$PWD/build CPPFLAGS=\"-w {target_flags}\""
    );
    let stdout = sandbox.run_ok(&make_command);
    assert_contains(&stdout, &format!("[PRUNE]: scale_samples.{redundant_suffix}"));
    assert_contains(&stdout, &format!("[NO PRUNE]: scale_samples.{useful_suffix}"));
    assert_contains(&sandbox.expect_status(2, &format!("{make_command} gate")).stdout, "[PRUNE]");
}

#[apply(test!)]
fn substitute_preserves_results_for_all_8_bit_pairs() {
    let sandbox = Sandbox::new();
    let (build_command, cpu) = ("$GCC -O2 -fchecking programs/compare.c", GCC.cpu_runners.last().unwrap());
    sandbox.run_ok(&format!(
        "{build_command} -o plain; {build_command} -fplugin=examples/libsubstitute.so -o rewritten"
    ));
    assert_eq!(sandbox.run_ok(&format!("{cpu} ./rewritten")), sandbox.run_ok(&format!("{cpu} ./plain")));
}

#[apply(test!)]
fn substitute_rewrites_only_matching_conditions() {
    let get_dump = |ty: &str, condition: &str| {
        let sandbox = Sandbox::with_file(
            "x.c",
            &format!("int seen; _Bool f({ty} x, {ty} y) {{ return {condition}; }}"),
        );
        sandbox.run_ok("$GCC -O2 --param logical-op-non-short-circuit=1 -c x.c -fplugin=examples/libsubstitute.so -fdump-tree-substitute=stdout")
    };
    for condition in ["x > y && y == 0", "y == 5 && y <= x", "x < y || y != 7"] {
        assert_contains(&get_dump("int", condition), "Substituted: ");
    }
    for (ty, condition) in
        [("double", "(x > y) & (y == 0)"), ("int", "(seen = x > y) & (y == 0)"), ("int", "x > y && y != 0")]
    {
        assert!(!get_dump(ty, condition).contains("Substituted"), "{condition}");
    }
}

#[apply(test!)]
fn tripcount_adds_iterations_at_o0_and_o2() {
    let sandbox = Sandbox::new();
    let build_command = "$GCC -fchecking programs/loops.c -fplugin=examples/libtripcount.so";
    for level in ["-O0", "-O2"] {
        for (option, expected) in [
            ("", "20 20 8 20 6 20 200 3 18 14 "),
            ("-fplugin-arg-libtripcount-extra=5g", "15 15 9 15 8 15 205 3 14 12 "),
            ("-fplugin-arg-libtripcount-extra=1lb", "464 464 458 464 457 464 200 3 463 461 "),
        ] {
            assert_eq!(
                sandbox.run_ok(&format!("{build_command} {level} {option}; {} ./a.out", GCC.cpu_runners[1])),
                expected,
                "{level} {option}"
            );
        }
    }
    let dump = sandbox.run_ok(&format!("{build_command} -fdump-tree-tripcount=stdout"));
    assert_contains(&dump, "loops.c:26 skipped: its bound would overflow");
    assert_contains(&dump, "loops.c:28 skipped: its trip count is unknown");
    sandbox.expect_stderr(
        1,
        &format!("{build_command} -fplugin-arg-libtripcount-extra=2kg"),
        "not an amount",
    );
}

#[apply(test!)]
fn counter_plugin_matches_guide_and_counts_statements() {
    assert_eq!(read_doc_snippet("writing-a-pass.md", "The pass"), include_str!("../../plugins/counter.rs"));
    let sandbox = Sandbox::with_file("x.c", "int next(int x) { return x + 1; }");
    let dump = sandbox.run_ok("$GCC -O2 -c x.c -fplugin=examples/libcounter.so -fdump-tree-counter=stdout");
    assert_contains(&dump, "next: 1 blocks, 2 statements");
}
