//! Link-time optimization, in which verdicts are computed at the link, per partition.

use serde_json::Value;

use crate::support::{GCC, INCREMENT_SOURCE, Sandbox, assert_contains, read_grep_gate};

fn list_verdicts(report: &Value) -> Vec<String> {
    let list_function_verdicts = |function: &Value| {
        let variants = function["variants"].as_array().unwrap().iter();
        variants
            .map(|variant| format!("{} {} {}", function["name"], variant["target"], variant["verdict"]))
            .collect::<Vec<_>>()
    };
    report["functions"].as_array().unwrap().iter().flat_map(list_function_verdicts).collect()
}

#[apply(test!)]
fn partitioning_does_not_change_verdicts() {
    let sandbox = Sandbox::new();
    let target_flags = if GCC.architecture == "aarch64" { "" } else { "-include programs/targets.h" };
    let build_command =
        format!("$GCC -O3 -flto -w {target_flags} project/examples/audio/*.c $PLUGIN $ARG-record $ARG-dump");
    sandbox.run_ok(&format!(
        "mkdir max; {build_command} -flto-partition=one -o one; {build_command} -flto-partition=max -o max/audio"
    ));
    let expected = list_verdicts(&sandbox.get_report("one"));
    assert!(expected.len() >= 9, "{expected:?}");
    assert_eq!(list_verdicts(&sandbox.get_report("max/audio")), expected);
    assert_eq!(list_verdicts(&sandbox.get_report("max/*.clonescan")), expected);
}

#[apply(test!)]
fn compile_step_notes_that_analysis_needs_link() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    sandbox.expect_stderr(0, "$GCC -O2 -flto -c x.c $PLUGIN $ARG-record $ARG-dump", "link time");
    assert_contains(&sandbox.run_ok("cat *.clonescan"), "No verdicts");
    sandbox.expect_stderr(2, "clonescan check x.o", "link line");

    sandbox.write_file("loop.c", "void f(int *p, int n) { while (n--) p[n]++; }");
    for flags in ["-flto", "-flto -ffat-lto-objects"] {
        sandbox.expect_stderr(0, &format!("$GCC -O2 {flags} -c loop.c $PLUGIN $ARG-auto"), "link time");
    }
}

#[apply(test!)]
fn prune_of_split_function_emits_note_and_preserves_output() {
    let sandbox = Sandbox::new();
    let build_command = "$GCC -O2 -g -flto -flto-partition=max programs/cloned.c";
    sandbox.assert_same_output(&format!("{build_command} $PLUGIN_FLAGS -o $OUT"), "$ARG-prune=marginal");
    sandbox.expect_stderr(0, &format!("{build_command} $PLUGIN $ARG-prune"), "split over LTO partitions");
}

#[apply(test!)]
fn gates_fail_on_unanalyzed_functions() {
    let sandbox = Sandbox::with_file(
        "x.c",
        &format!("{INCREMENT_SOURCE} int main(int argc, char **argv) {{ return next(argc); }}"),
    );
    sandbox.write_file("clean.c", "int main(void) { return 0; }");
    let (compile_command, record_flags) = ("$GCC -O2 -w -flto", "$PLUGIN $ARG-record");
    sandbox.run_ok(&format!(
        "mkdir build; {compile_command} -c clean.c $PLUGIN $ARG-dump -o build/clean.o; {}",
        read_grep_gate()
    ));
    sandbox.expect_status(
        1,
        &format!("{compile_command} -c x.c $PLUGIN $ARG-dump -o build/x.o; {}", read_grep_gate()),
    );
    let split_link_command = "$GCC -O2 -flto -flto-partition=max build/x.o $PLUGIN $ARG-warn -Werror";
    sandbox.expect_stderr(1, split_link_command, "error: clonescan: next is split");

    sandbox
        .run_ok(&format!("rm -r build; {compile_command} -c x.c clean.c {record_flags}; {compile_command} clean.o -o clean {record_flags}"));
    sandbox.expect_stderr(2, "clonescan check .", "x.c was compiled with -flto");
    sandbox.run_ok(&format!(
        "{compile_command} x.o -flto-partition=one -o pruned {record_flags} $ARG-prune; clonescan check ."
    ));
    sandbox.expect_stderr(
        2,
        &format!("{compile_command} x.o -o unscanned; clonescan check ."),
        "unscanned has next",
    );
}
