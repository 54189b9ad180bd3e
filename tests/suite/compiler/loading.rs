//! Loading the plugin: arguments, default diagnostics, panics and interaction with other compiler features.

use crate::support::{INCREMENT_SOURCE, Sandbox, assert_contains, read_grep_gate};

#[apply(test!)]
fn no_arguments_emit_one_note_per_function() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    let notes =
        sandbox.expect_status(0, "$GCC -O2 -Werror -Wno-experimental-fmv-target -c x.c $PLUGIN").stderr;
    assert_eq!(notes.matches("clonescan").count(), 1, "{notes}");
    assert_contains(&notes, "x.c:2:12: note: clonescan: next has");
    assert_eq!(sandbox.expect_status(0, "$GCC -O2 -w -c x.c $PLUGIN $ARG-record").stderr, "");
}

#[apply(test!)]
fn verbose_output_includes_plugin_version() {
    let version = format!("libclonescan: {}", env!("CARGO_PKG_VERSION"));
    Sandbox::with_file("x.c", INCREMENT_SOURCE).expect_stderr(0, "$GCC -v -w -c x.c $PLUGIN", &version);
}

#[apply(test!)]
fn warn_argument_fails_compile_with_werror() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    sandbox.expect_stderr(0, "$GCC -O2 -c x.c $PLUGIN $ARG-warn", "warning: clonescan: next has");
    sandbox.expect_stderr(1, "$GCC -O2 -c x.c $PLUGIN $ARG-warn -Werror", "[redundant]");
}

#[apply(test!)]
fn invalid_argument_error_lists_valid_forms() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    for (argument, message) in [
        ("prun", "prune[=marginal]"),
        ("prune=all", "prune or prune=marginal"),
        ("dump=x", "dump or dump=details"),
        ("record=1", "record with no value"),
        ("auto-budget=-1", "whole number"),
    ] {
        sandbox.expect_stderr(1, &format!("$GCC -c x.c $PLUGIN $ARG-{argument}"), message);
    }
}

#[apply(test!)]
fn plugin_has_no_effect_without_code_generation() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    for flags in ["-E", "-M", "-fsyntax-only", "-c -Dx=1"] {
        let reference = sandbox.run(&format!("$GCC x.c {flags}"));
        let candidate = sandbox.run(&format!("$GCC x.c {flags} $PLUGIN $ARG-record $ARG-prune $ARG-warn"));
        assert_eq!(
            (candidate.status, candidate.stdout, candidate.stderr),
            (reference.status, reference.stdout, reference.stderr)
        );
    }
}

#[apply(test!)]
fn panic_preserves_object_and_fails_every_gate() {
    let (sandbox, compile_command) = (Sandbox::new(), "$GCC -O2 -w -c programs/cloned.c");
    let panic_command = format!("{compile_command} -fplugin=examples/libpanics.so -fplugin-arg-libpanics");
    sandbox.expect_stderr(
        0,
        &format!("{compile_command} -o reference.o; {panic_command}-prune; cmp reference.o cloned.o"),
        "libpanics: internal error",
    );
    sandbox.expect_stderr(
        1,
        &format!("{}-warn -Werror", panic_command.replace("-w ", "")),
        "libpanics: internal error",
    );
    sandbox.write_file("x.c", "int x;");
    sandbox.run_ok(&format!("mkdir build; {panic_command}-record -fplugin-arg-libpanics-dump -o build/a.o; $GCC -c x.c $PLUGIN $ARG-record"));
    for files in ["x.o build/a.o", "x.o build/*.clonescan"] {
        sandbox.expect_stderr(2, &format!("clonescan check {files}"), "internal error");
    }
    sandbox.expect_status(1, &read_grep_gate());
}

#[apply(test!)]
fn plugin_works_when_loaded_twice_or_with_another_plugin() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    let expected = sandbox.compile_and_dump("$GCC -O2 -c x.c");
    sandbox.run_ok("cp libclonescan.so libother.so");
    for other_plugin in ["$PLUGIN", "-fplugin=./libother.so", "-fplugin=examples/libcounter.so"] {
        let dump =
            sandbox.run_ok(&format!("$GCC -O2 -c x.c {other_plugin} $PLUGIN -fdump-tree-clonescan=stdout"));
        assert_eq!(dump, expected, "{other_plugin}");
    }
}

#[apply(test!)]
fn precompiled_header_does_not_change_report() {
    let sandbox = Sandbox::with_file("x.c", "#include \"big.h\"\nint use(int x) { return next(x); }\n");
    sandbox.write_file("big.h", INCREMENT_SOURCE);
    let flags = "-O2 -g $PLUGIN $ARG-prune $ARG-record";
    sandbox.run_ok(&format!(
        "$GCC {flags} -c x.c -o plain.o; $GCC {flags} big.h; echo '#error' > big.h; $GCC {flags} -c x.c"
    ));
    assert_eq!(sandbox.get_report("x.o")["totals"], sandbox.get_report("plain.o")["totals"]);
}

#[apply(test!)]
fn fdump_passes_does_not_change_dump() {
    let sandbox = Sandbox::with_file("x.c", INCREMENT_SOURCE);
    assert_eq!(
        sandbox.compile_and_dump("$GCC -O2 -c x.c -fdump-passes"),
        sandbox.compile_and_dump("$GCC -O2 -c x.c")
    );
}
