//! Memory checkers, I/O failures, debuggers, random programs and Fortran, with the default compiler.

use libtest_mimic::Trial;

use crate::compiler::cases::format_compile_command;
use crate::fixture::Fixture;
use crate::harness::create_test;
use crate::support::{GCC, INCREMENT_SOURCE, POPCOUNT_SOURCE, Sandbox, assert_contains};

const ALL_PLUGIN_FLAGS: &str =
    "$PLUGIN $ARG-record $ARG-dump=details $ARG-prune=marginal $ARG-auto $ARG-warn -g";

const CSMITH_SEED_COUNT: usize = 25;
const SEEDS_PER_TEST: usize = 5;

/// Creates the `csmith` tests, and a `gc_stress` test for each fixture of the compiler's architecture and for
/// four larger programs.
pub fn generate_tests() -> Vec<Trial> {
    let create_stress_test = |file_name: &str, compile_command: String, gc_min_expand: u32| {
        let path = format!("{}::gc_stress::{file_name}", module_path!());
        create_test(&path, move || assert_gc_stress_preserves_object(&compile_command, gc_min_expand))
    };
    let mut tests = Vec::new();
    for fixture in Fixture::load_directory(&format!("cases/{}", GCC.architecture)) {
        tests.push(create_stress_test(&fixture.file_name, format_compile_command(&fixture), 0));
    }
    for name in ["cloned.c", "cloned.cc", "plain.c", "plain.cc"] {
        // These include system headers, for which ggc-min-expand=0 takes minutes.
        tests.push(create_stress_test(name, format!("$GCC -O3 -c programs/{name}"), 2));
    }
    for first_seed in (1..=CSMITH_SEED_COUNT).step_by(SEEDS_PER_TEST) {
        let path =
            format!("{}::csmith::seeds_{first_seed}_to_{}", module_path!(), first_seed + SEEDS_PER_TEST - 1);
        tests.push(create_test(&path, move || run_differential_test(first_seed)));
    }
    tests
}

/// Compiles `SEEDS_PER_TEST` random programs in every mode, starting with `first_seed`.
fn run_differential_test(first_seed: usize) {
    let sandbox = Sandbox::new();
    sandbox.install_shared_plugin();
    // The script looks for an installed plugin under `$CLONESCAN_BENCH_DIR/plugins`.
    sandbox.run_ok(&format!(
        "mv data plugins; export CLONESCAN=$(command -v clonescan) CLONESCAN_BENCH_DIR=$PWD PYTHONPATH=project
         python3 -m bench.differential {first_seed} {SEEDS_PER_TEST}"
    ));
}

/// Asserts that `-fchecking` and garbage collection after `gc_min_expand` percent of heap growth change nothing.
fn assert_gc_stress_preserves_object(compile_command: &str, gc_min_expand: u32) {
    let command = format!("{compile_command} -gno-record-gcc-switches {ALL_PLUGIN_FLAGS}");
    let stress_flags =
        format!("-fchecking --param ggc-min-expand={gc_min_expand} --param ggc-min-heapsize=0");
    Sandbox::new().run_ok(&format!(
        "{command} -o normal.o; {command} {stress_flags} -o stressed.o; cmp normal.o stressed.o"
    ));
}

#[apply(test!)]
fn valgrind_reports_no_errors() {
    // GCC's own sparse sets read uninitialized memory by design.
    let sandbox = Sandbox::with_file(
        "gcc.supp",
        "{\ncond\nMemcheck:Cond\nobj:*/cc1*\n}\n{\nvalue\nMemcheck:Value8\nobj:*/cc1*\n}\n",
    );
    let valgrind = "valgrind,-q,--error-exitcode=9,--suppressions=gcc.supp";
    sandbox.run_ok(&format!("$GCC -O3 -c programs/cloned.c {ALL_PLUGIN_FLAGS} -wrapper {valgrind}"));
}

#[apply(test!)]
fn write_failure_fails_compile() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    sandbox.run_ok("ln -s /dev/full full");
    sandbox.expect_stderr(1, "$GCC -O2 -S x.c $PLUGIN $ARG-prune -o full", "No space left");
    sandbox.expect_stderr(
        1,
        "$GCC -O2 -c x.c $PLUGIN -fdump-tree-clonescan=/dev/full",
        "cannot write the dump",
    );
    sandbox.expect_stderr(1, "$GCC -O2 -c x.c $PLUGIN -fdump-tree-clonescan=missing/dump", "missing/dump");
}

#[apply(test!)]
fn gdb_resolves_pruned_and_copied_code() {
    let sandbox = Sandbox::new();
    let run_to_breakpoint = |source: &str, breakpoint: &str| {
        sandbox.run_ok(&format!(
            "$GCC -O3 -g -w programs/{source} $PLUGIN $ARG-prune $ARG-auto
             readelf -w a.out 2>&1 >/dev/null | (! grep -i -e error -e corrupt)
             gdb -batch -nx -ex 'break {breakpoint}' -ex run -ex backtrace ./a.out 2>&1"
        ))
    };
    let backtrace = run_to_breakpoint("cloned.c", "cloned.c:26");
    assert_contains(&backtrace, "cloned.c:26");
    assert_contains(&backtrace, "in main ()");
    assert_contains(&run_to_breakpoint("plain.c", "jump_back"), "in returns_twice");
}

#[apply(test!)]
fn sanitizers_pass_on_pruned_and_copied_code() {
    let sandbox = Sandbox::new();
    for source in ["cloned.c", "plain.c"] {
        let build_command =
            format!("$GCC -O3 -g -w -fsanitize=address,undefined -fno-sanitize-recover programs/{source}");
        let candidate =
            sandbox.run_ok(&format!("{build_command} $PLUGIN $ARG-prune=marginal $ARG-auto; ./a.out"));
        assert_eq!(candidate, sandbox.run_ok(&format!("{build_command}; ./a.out")));
    }
}

#[apply(test!)]
fn details_dump_shows_first_difference() {
    let dump = Sandbox::with_file("x.c", POPCOUNT_SOURCE)
        .compile_and_dump("$GCC -O2 -c x.c $PLUGIN $ARG-dump=details");
    assert_contains(&dump, "     1: ");
    assert_contains(&dump, "First difference, at assembly line");
}

#[apply(test!)]
fn fortran_assumed_shape_arrays_are_copied_at_o2() {
    let source = "subroutine add(a, b)\n real :: a(:), b(:)\n a = a + 3 * b\nend\n";
    assert_contains(
        &Sandbox::with_file("x.f90", source).compile_and_dump("gfortran -O2 -c x.f90 $PLUGIN $ARG-auto"),
        "[AUTO]: add_ for",
    );
}

#[apply(test!)]
fn gfortran_loads_plugin() {
    let sandbox =
        Sandbox::with_file("x.f90", "subroutine twice(a, n)\nreal :: a(n)\na = a * 2\nend subroutine\n");
    assert_contains(
        &sandbox.compile_and_dump("gfortran -O3 -c x.f90 $PLUGIN $ARG-auto $ARG-prune"),
        "[AUTO]: twice_ for",
    );
}

#[apply(test!)]
fn fortran_float_max_is_not_copied() {
    let sandbox =
        Sandbox::with_file("x.f90", "subroutine clip(a, n)\n real :: a(n)\n a = max(a, 0.0)\nend\n");
    assert_contains(
        &sandbox.compile_and_dump("gfortran -O2 -c x.f90 $PLUGIN $ARG-auto"),
        "depends on operand order",
    );
}

#[apply(test!)]
fn fortran_dependency_file_lists_plan() {
    let sandbox = Sandbox::with_file("x.f90", "subroutine empty\nend\n");
    sandbox.write_file("my.plan", "version = 1");
    assert_contains(
        &sandbox.run_ok("gfortran -cpp -MD -c x.f90 $PLUGIN $ARG-plan=my.plan; cat x.d"),
        "my.plan",
    );
}
