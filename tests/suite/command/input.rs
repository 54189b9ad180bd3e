//! The inputs that the command reads: objects, archives, shared libraries and dumps.

use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains};

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    sandbox.run_ok(
        "$GCC -O2 -fPIC -c x.c $PLUGIN $ARG-record $ARG-dump=details; mv x.c.*.clonescan x.clonescan",
    );
    sandbox
}

#[apply(test!)]
fn every_container_gives_same_report_with_exact_sizes() {
    let sandbox = create_sandbox();
    sandbox.run_ok(
        "ar rc x.a x.o x.c; mkdir lib; ar rcT lib/thin.a x.o x.c; ar rcT nested.a x.a; ar rc outer.a x.a
                $GCC -shared -s -Wl,--gc-sections x.o -o x.so
                mkdir $'odd \\xff name'; cp x.* $'odd \\xff name'",
    );
    let expected = sandbox.get_report("x.o");
    for path in ["x.a", "lib/thin.a", "nested.a", "outer.a", "x.so", "odd*"] {
        assert_eq!(sandbox.get_report(path), expected, "{path}");
    }
    for variant in expected["functions"][0]["variants"].as_array().unwrap() {
        let size =
            sandbox.run_ok(&format!("readelf -Ws x.o | awk '$8 == {} {{ printf $3 }}'", variant["symbol"]));
        assert_eq!(variant["bytes"].to_string(), size);
    }
    assert!(!sandbox.run_ok("readelf -l x.so").contains("clonescan"));
    assert_eq!(sandbox.get_report("x.clonescan")["sizes_are_estimates"], true);
    sandbox.run_ok("sed 's/$/\\r/' x.clonescan > crlf.clonescan");
    assert_eq!(sandbox.get_report("crlf.clonescan"), sandbox.get_report("x.clonescan"));
}

#[apply(test!)]
fn comdat_function_counts_once_and_static_function_per_unit() {
    let sandbox = Sandbox::new();
    for (linkage, function_count) in [("inline", 1), ("static", 2)] {
        sandbox.write_file("bits.h", format!("{linkage} {POPCOUNT_SOURCE}"));
        sandbox.run_ok("for f in a b; do printf '#include \"bits.h\"\\nint %s(int x) { return bits(x); }' $f > $f.cc; done
                    $GXX -O2 -shared -fPIC a.cc b.cc $PLUGIN $ARG-record");
        assert_eq!(sandbox.get_report("a.out")["functions"].as_array().unwrap().len(), function_count);
    }
}

#[apply(test!)]
fn corrupt_record_error_names_file_and_cause() {
    let sandbox = create_sandbox();
    for (corrupt_command, message) in [
        ("head -c -20 x.clonescan > bad", "truncated"),
        ("sed 's/@clonescan [0-9]*/@clonescan 9/' x.clonescan > bad", "format version 9"),
        ("sed 's/^code /edoc /' x.clonescan > bad", "not a valid record"),
        ("head -c 900 x.o > bad", "truncated"),
        ("objcopy --update-section .clonescan=x.c x.o bad", "does not contain a clonescan record"),
    ] {
        let stderr = sandbox.expect_status(2, &format!("{corrupt_command}; clonescan report x.o bad")).stderr;
        assert_contains(&stderr, "bad: ");
        assert_contains(&stderr, message);
    }
}

#[apply(test!)]
fn closed_pipe_emits_no_error_and_pipe_gets_no_color() {
    let sandbox = create_sandbox();
    assert_eq!(sandbox.expect_status(0, "exec 3> >(true); wait $!; clonescan report x.o >&3").stderr, "");
    assert!(!sandbox.run_ok("clonescan report x.o | cat").contains('\x1b'));
}

#[apply(test!)]
fn diff_shows_instructions_or_gimple_statements() {
    let sandbox = create_sandbox();
    assert_contains(&sandbox.run_ok("clonescan diff x.o bits"), "+  popcnt %edi,%eax");
    sandbox.expect_stderr(2, "clonescan diff x.o other", "it has variants of: bits");
    sandbox.expect_stderr(2, "clonescan diff x.o bits default avx", "has no target avx");
    sandbox.run_ok(
        "$GCC -O3 -c project/tests/cases/x86_64/vectorized.c $PLUGIN -fdump-tree-clonescan-details=add",
    );
    assert_contains(&sandbox.run_ok("clonescan diff add add default avx2 | grep '^+'"), "vector(8) float");
}
