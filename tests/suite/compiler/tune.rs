//! Trial builds and plans. The versions that `tune` selects depend on timing, so unit tests cover selection
//! with synthetic samples. These tests cover what `tune` measures and writes.

use crate::support::{GCC, Sandbox, assert_contains, require_auto_support, require_x86};

const BUILD_WORKLOAD: &str = "$GCC -O2 -w -pthread programs/tuned.c";
const TRIAL_FLAGS: &str = "$PLUGIN $ARG-auto $ARG-trial";
const BUILD_CALLEES: &str = "$GCC -O3 -w -fopenmp-simd programs/callees.c";
const OMIT_CALLEE_VARIANTS: &str = "|name = 'half'\nvariants = []|name = 'third'\nvariants = []";

/// Returns the command that runs `program`. Under an emulator, fewer iterations give a measurable run time.
fn format_workload(program: &str) -> String {
    format!("{} ./{program} {}", GCC.cpu_runners.last().unwrap(), if GCC.is_x86() { 4000 } else { 300 })
}

fn get_copy_label() -> &'static str {
    if GCC.is_x86() { "x86-64-v3" } else { "sve2" }
}

/// Returns a plan in which each `|` of `entries` starts a function, and `LEVEL` is `get_copy_label()`.
fn format_plan(entries: &str) -> String {
    format!("version = 1\n{}", entries.replace('|', "\n[[function]]\n").replace("LEVEL", get_copy_label()))
}

#[apply(test!)]
fn trial_build_preserves_output() {
    let sandbox = Sandbox::new();
    for arguments in [
        "-O2 -g -fchecking -fopenmp programs/plain.c",
        "-O3 -static programs/cloned.c",
        "-O2 -flto programs/cloned.c",
    ] {
        sandbox.assert_same_output(
            &format!("$GCC -w {arguments} $PLUGIN_FLAGS -o $OUT"),
            "$ARG-auto $ARG-trial",
        );
    }
    let compile_command = "$GXX -O2 -c programs/plain.cc $PLUGIN_FLAGS";
    sandbox.assert_same_output(
        &format!("{compile_command} -DMAIN -o a.o; {compile_command} -o b.o; $GXX a.o b.o -o $OUT"),
        "$ARG-auto $ARG-trial",
    );
}

#[apply(test!)]
fn trial_preserves_tail_calls_of_state_machine() {
    let sandbox = Sandbox::with_file(
        "x.c",
        "#define STATE(name, next) __attribute__((noinline)) int name(int *p, int n, long remaining) { \\
           for (int i = 0; i < n; i++) p[i] += i; return remaining ? next(p, n, remaining - 1) : *p; }
         int odd(int *, int, long); STATE(even, odd) STATE(odd, even)
         int main(int argc, char **argv) { static int p[8]; return even(p, argc, 3000000); }",
    );
    sandbox.assert_same_output("$GCC -O2 x.c $PLUGIN_FLAGS -o $OUT", "$ARG-auto $ARG-trial");
}

#[apply(test!)]
fn tune_measures_versions_in_child_process_and_writes_buildable_plan() {
    require_auto_support();
    let sandbox = Sandbox::with_file(
        "main.c",
        "int entry(int, char **); int main(int argc, char **argv) { return entry(argc, argv); }",
    );
    sandbox.run_ok(&format!("{BUILD_WORKLOAD} -o reference; {BUILD_WORKLOAD} {TRIAL_FLAGS} -Dmain=entry -fPIC -shared -o libtrial.so; $GCC main.c -L. -ltrial -o trial"));
    // Whichever versions a run selects, its output must equal the reference program's.
    let checked_workload =
        format!("bash -c 'test $({}) = '$({})", format_workload("trial"), format_workload("reference"));
    let stdout = sandbox.run_ok(&format!("clonescan tune --runs 24 -o first.plan -- {checked_workload}"));
    for expected in
        [" unannotated ", " annotated ", "with_assembly: it has inline assembly", "Wrote first.plan"]
    {
        assert_contains(&stdout, expected);
    }
    let plan_text = sandbox.run_ok("cat first.plan");
    let find_entry = |name: &str| {
        plan_text.split("[[function]]").find(|entry| entry.contains(&format!("name = \"{name}\""))).unwrap()
    };
    assert_contains(find_entry("unannotated"), "file = \"tuned.c\"");
    assert_contains(find_entry("unannotated"), &format!("{} unrolled", get_copy_label()));
    assert_contains(find_entry("annotated"), "{ version = \"default\", speed = 1.0");
    assert_contains(find_entry("never_called"), "unmeasured = [\"default\"");
    assert!(!find_entry("never_called").contains("variants ="), "{plan_text}");

    sandbox.assert_same_output(&format!("{BUILD_WORKLOAD} $PLUGIN_FLAGS -o $OUT"), "$ARG-plan=first.plan");
    sandbox.run_ok("clonescan check candidate --plan first.plan");
    sandbox.run_ok(&format!("clonescan tune --add --runs 6 -o first.plan -- {}", format_workload("trial")));
    assert_eq!(
        sandbox.run_ok("grep -A60 '^name = .annotated' first.plan | sed '/function]]/q' | grep -c ^workload"),
        "2\n"
    );
}

#[apply(test!)]
fn failed_workload_leaves_plan_unchanged() {
    require_auto_support();
    let sandbox = Sandbox::with_file("plan", "version = 1 # Must be preserved.");
    sandbox.run_ok(&format!("{BUILD_WORKLOAD} {TRIAL_FLAGS} -o trial"));
    for (command, message) in [
        ("sh -c 'echo the cause >&2; exit 3'", "exit status: 3\n  the cause"),
        ("./missing", "cannot run ./missing"),
        ("true", "it executed no instrumented function"),
        ("sh -c 'kill -INT $PPID; exec sleep 30'", "interrupted"),
        (&format!("{} ./trial 0", GCC.cpu_runners.last().unwrap()), "too short"),
    ] {
        sandbox.expect_stderr(
            2,
            &format!("mkdir -p tmp; TMPDIR=tmp clonescan tune --runs 6 -o plan -- {command}"),
            message,
        );
        assert_eq!(sandbox.run_ok("cat plan; ls -A tmp"), "version = 1 # Must be preserved.");
    }
    sandbox.expect_stderr(2, "clonescan tune --add -o absent -- true", "no plan to add to");
}

#[apply(test!)]
fn plan_compiles_only_listed_versions() {
    require_auto_support();
    let entries = "|name = 'annotated'\nvariants = ['default']\ncopies = ['LEVEL']\
                   |name = 'never_called'\nvariants = []\
                   |name = 'unannotated'\nfile = 'tuned.c'\ncopies = ['LEVEL unrolled']";
    let sandbox = Sandbox::with_file("plan", &format_plan(entries));
    for flags in ["-g -fchecking", "-flto", "-flto -flto-partition=max"] {
        sandbox
            .assert_same_output(&format!("{BUILD_WORKLOAD} {flags} $PLUGIN_FLAGS -o $OUT"), "$ARG-plan=plan");
    }
    let dump = sandbox.compile_and_dump(&format!("{BUILD_WORKLOAD} $PLUGIN $ARG-plan=plan"));
    assert_eq!(
        dump.matches("Function: never_called.").count(),
        2,
        "only the default and the resolver: {dump}"
    );
    assert_contains(&dump, "[OMITTED]: annotated.");
    let trace = sandbox.run_ok(&format!("{} -d in_asm -D trace ./a.out; cat trace", GCC.cpu_runners[1]));
    for expected in ["\nIN: annotated.default.", "_unrolled"] {
        assert_contains(&trace, expected);
    }
}

#[apply(test!)]
fn omitted_callee_variants_preserve_output() {
    let sandbox = Sandbox::with_file("plan", &format_plan(OMIT_CALLEE_VARIANTS));
    for flags in ["-g -fchecking", "-fPIC", "-flto", "-flto -flto-partition=max"] {
        sandbox
            .assert_same_output(&format!("{BUILD_CALLEES} {flags} $PLUGIN_FLAGS -o $OUT"), "$ARG-plan=plan");
    }
}

/// On other architectures, GCC calls through the resolver.
#[apply(test!)]
fn call_to_omitted_variant_names_its_replacement() {
    require_x86();
    let sandbox = Sandbox::with_file("plan", &format_plan(OMIT_CALLEE_VARIANTS));
    let dump = sandbox.compile_and_dump(&format!("{BUILD_CALLEES} -S $PLUGIN $ARG-plan=plan"));
    let omitted = dump.lines().filter_map(|line| line.strip_prefix("[OMITTED]: ")?.split(' ').next());
    let omitted: Vec<&str> = omitted.collect();
    let calls = sandbox.run_ok(r"grep -P '^\t(call|jmp)\t' callees.s | cut -f3");
    assert_contains(&calls, "third.default");
    assert!(!calls.lines().any(|callee| omitted.contains(&callee)), "{calls}");
    assert!(omitted.iter().any(|symbol| symbol.starts_with("_ZGVb")), "{omitted:?}");
}

#[apply(test!)]
fn unrolled_copy_unrolls_short_loop_completely() {
    require_auto_support();
    let source =
        "void f(long *p, long k) { for (int i = 0; i < 6; i++) p[i * i] = p[i * i] / k + p[k + i] * 7; }";
    let sandbox = Sandbox::with_file("x.c", source);
    let count_divisions = |label: &str| {
        sandbox.write_file("plan", format_plan(&format!("|name = 'f'\ncopies = ['{label}']")));
        sandbox.run_ok("$GCC -O2 -fno-unroll-loops -S x.c -o - $PLUGIN $ARG-plan=plan | grep -c [is]div")
    };
    assert_eq!([count_divisions("LEVEL"), count_divisions("LEVEL unrolled")], ["2\n", "7\n"]);
}

#[apply(test!)]
fn stale_or_foreign_plan_preserves_output() {
    let versions =
        "copies = ['x86-64-v4', 'sve2', 'x86-64-v3 unrolled']\nvariants = ['avx2', 'sve2', 'nonexistent']";
    let names = [
        "next",
        "only_called_by_clones",
        "count_bits",
        "blend",
        "choose",
        "sum",
        "nonexistent",
        "wide_vector",
        "returns_twice",
        "multiply_add",
    ];
    let sandbox = Sandbox::with_file(
        "plan",
        &format_plan(&names.map(|name| format!("|name = '{name}'\n{versions}")).concat()),
    );
    for source in ["cloned.c", "plain.c"] {
        sandbox.assert_same_output(
            &format!("$GCC -O2 -w programs/{source} $PLUGIN_FLAGS -o $OUT"),
            "$ARG-plan=plan",
        );
    }
    let violations = sandbox.expect_status(1, "clonescan check candidate --plan plan").stdout;
    assert_contains(&violations, "the plan has nonexistent for");
    assert_contains(&violations, "versioned has variants, and the plan does not list it");
}

#[apply(test!)]
fn invalid_plan_error_includes_line_number() {
    let sandbox = Sandbox::with_file("plan", &format_plan("|name = 'f'\ncopies = ['fast']"));
    sandbox.expect_stderr(
        1,
        &format!("{BUILD_WORKLOAD} $PLUGIN $ARG-plan=plan"),
        "plan: line 3: `fast` is not a copy",
    );
    sandbox.expect_stderr(1, &format!("{BUILD_WORKLOAD} $PLUGIN $ARG-plan=missing"), "missing: No such file");
    sandbox.expect_stderr(1, &format!("{BUILD_WORKLOAD} $PLUGIN $ARG-plan=/dev/zero"), "at most");
}

#[apply(test!)]
fn plan_from_verdicts_keeps_same_functions_as_prune() {
    let sandbox = Sandbox::new();
    let build_command = "$GCC -O3 -w -fopenmp programs/cloned.c";
    sandbox.run_ok(&format!(
        "{build_command} $PLUGIN $ARG-record -o scanned; clonescan report --format plan scanned > plan"
    ));
    sandbox.assert_same_output(&format!("{build_command} $PLUGIN_FLAGS -o $OUT"), "$ARG-plan=plan");
    sandbox.run_ok("clonescan check candidate --plan plan");
    let list_functions = |arguments: &str| {
        sandbox.run_ok(&format!(
            "{build_command} -c $PLUGIN {arguments}; nm cloned.o | cut -c18- | grep -i '^[ti]'"
        ))
    };
    assert_eq!(list_functions("$ARG-plan=plan $ARG-dump"), list_functions("$ARG-prune"));
    assert_contains(&sandbox.run_ok("cat *.clonescan"), "[OMITTED]: next.");
}
