//! The plugin's dump file, and the flags that request it.

use crate::support::{GCC, INCREMENT_SOURCE, POPCOUNT_SOURCE, Sandbox, assert_contains, parse_verdicts};

#[apply(test!)]
fn every_dump_flag_writes_dump() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    for (flag, read_command) in [
        ("-fdump-tree-clonescan", "cat x.c.*.clonescan"),
        ("-fdump-tree-all", "cat x.c.*.clonescan"),
        ("-fdump-tree-clonescan=named", "cat named"),
        ("-fdump-tree-clonescan=stderr 2>errors", "cat errors"),
    ] {
        let dump =
            sandbox.run_ok(&format!("rm -f *.clonescan; $GCC -O2 -c x.c $PLUGIN {flag}; {read_command}"));
        for line in
            ["Basic blocks: 1\nGIMPLE statements: 2\nFingerprint: ", "\n[BASE] Found: next\n[PRUNE]: next."]
        {
            assert_contains(&dump, line);
        }
    }
}

#[apply(test!)]
fn only_error_about_own_dump_flag_is_suppressed() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    let compile_command = "$GCC -c x.c $PLUGIN -fdump-tree-clonescan";
    assert_eq!(
        sandbox.expect_status(0, compile_command).stderr.contains("-fplugin-arg-libclonescan-dump"),
        GCC.major_version < 14
    );
    sandbox.expect_stderr(1, &format!("{compile_command} -fdump-tree-nonsense"), "nonsense");
    sandbox.expect_stderr(1, &format!("{compile_command} -Dx=1"), "error");
}

#[apply(test!)]
fn dump_is_deterministic() {
    let create_dump = || {
        Sandbox::new().compile_and_dump("$GCC -O3 -fopenmp -c programs/cloned.c $PLUGIN $ARG-dump=details")
    };
    assert_eq!(create_dump(), create_dump());
}

#[apply(test!)]
fn fingerprint_depends_on_semantics_not_syntax() {
    let get_fingerprint = |body: &str| {
        let source = format!(
            "#include \"programs/targets.h\"\nint g(int), h(int);\nCLONED int f(int a, int b) {{ {body} }}"
        );
        let dump = Sandbox::with_file("x.c", &source).compile_and_dump("$GCC -O1 -c x.c");
        dump.lines().find(|line| line.starts_with("Fingerprint")).unwrap().to_owned()
    };
    let original = get_fingerprint("return a < b ? g(a * b + 3) : 0;");
    assert_eq!(get_fingerprint("int unused = a / 7, t = b * a; return b > a ? g(3 + t) : 0;"), original);
    for changed_body in [
        "return a < b ? g(a * b + 4) : 0;",
        "return a < b ? h(a * b + 3) : 0;",
        "return a < b ? g((unsigned)a * b + 3) : 0;",
        "return a < b ? 0 : g(a * b + 3);",
    ] {
        assert_ne!(get_fingerprint(changed_body), original, "{changed_body}");
    }
}

#[apply(test!)]
fn useful_variant_stays_useful_with_instrumentation_and_any_level() {
    let sandbox = Sandbox::new();
    let (source, target_flags) = match GCC.architecture.as_str() {
        "x86_64" => (POPCOUNT_SOURCE, "-fno-pie -masm=intel"),
        "aarch64" => (include_str!("../../cases/aarch64/lse.c"), "-mbranch-protection=standard"),
        _ => (
            "__attribute__((target_clones(\"default\", \"cpu=power9\"))) long f(long a, long b) { return a % b; }",
            "-O3",
        ),
    };
    sandbox.write_file("x.c", source);
    for flags in [
        "-O0",
        "-Os",
        "-fsanitize=address",
        "-fsanitize=undefined",
        "--coverage",
        "-pg",
        "-fPIC",
        target_flags,
    ] {
        let dump = sandbox.compile_and_dump(&format!("$GCC -O2 {flags} -c x.c"));
        assert!(parse_verdicts(&dump).values().any(|&verdict| verdict == "useful"), "{flags}: {dump}");
    }
}

#[apply(test!)]
fn dump_and_notes_show_demangled_names() {
    let sandbox = Sandbox::with_file("x.cc", INCREMENT_SOURCE);
    assert_contains(&sandbox.compile_and_dump("$GXX -O2 -c x.cc"), "[BASE] Found: _Z4nexti (next(int))");
    sandbox.expect_stderr(0, "$GXX -O2 -c x.cc $PLUGIN", "x.cc:2:12: note: clonescan: next(int) has");
}
