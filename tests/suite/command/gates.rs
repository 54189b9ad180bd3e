//! `check` evaluates each linked file separately, and `check --plan` rejects both missing and extra versions.

use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains};

const RECORD_COMMAND: &str = "$GCC -O2 -fPIC $PLUGIN $ARG-record";
const SCALE_SOURCE: &str = "void scale(int *a, int n) { for (int i = 0; i < n; i++) a[i] *= n; }\n";

#[apply(test!)]
fn redundant_variant_is_not_hidden_by_library_with_other_callees() {
    let sandbox = Sandbox::with_file(
        "x.cc",
        "int narrow(int), wide(int);
         __attribute__((target(\"default\"))) int sum(int n) { return narrow(n) + 1; }
         __attribute__((target(\"avx2\"))) int sum(int n) { return CALLEE(n) + 1; }
         int call(int n) { return sum(n); }",
    );
    sandbox.run_ok(&format!("for callee in narrow wide; do {RECORD_COMMAND} -fno-ipa-icf -shared x.cc -DCALLEE=$callee -o $callee.so; done"));
    sandbox.run_ok("cp wide.so a.so; clonescan check a.so");
    for paths in ["narrow.so", "a.so narrow.so", "narrow.so wide.so"] {
        sandbox.expect_status(1, &format!("clonescan check {paths}"));
    }
}

#[apply(test!)]
fn variants_without_record_are_error() {
    let sandbox = Sandbox::with_file("bits.c", POPCOUNT_SOURCE);
    sandbox.write_file("main.c", "int main(void) { return 0; }");
    sandbox.run_ok(&format!("$GCC -O2 -fPIC -c bits.c; {RECORD_COMMAND} -c main.c"));
    for command in [
        "cp bits.o main.o build",
        "ar rc build/lib.a bits.o main.o",
        "$GCC bits.o main.o -o build/app",
        "$GCC -shared -s bits.o main.o -o build/lib.so",
    ] {
        sandbox.expect_stderr(
            2,
            &format!("rm -rf build; mkdir build; {command}; clonescan check build"),
            "variants of bits and no record",
        );
    }
}

#[apply(test!)]
fn lto_build_with_only_dumps_passes_unless_link_lacks_plugin() {
    let sandbox = Sandbox::with_file(
        "x.c",
        &format!(
            "{}int main(int argc, char **argv) {{ return bits(argc); }}",
            POPCOUNT_SOURCE.replace("\"sse3\", ", "")
        ),
    );
    sandbox.run_ok("mkdir build; cd build; $GCC -O2 -flto -c ../x.c $PLUGIN $ARG-dump; $GCC -O2 -flto x.o -o app $PLUGIN $ARG-dump; clonescan check .");
    sandbox.expect_stderr(2, "cd build; $GCC -O2 -flto x.o -o other; clonescan check .", "other has bits");
}

#[apply(test!)]
fn require_copies_applies_to_each_linked_file() {
    let sandbox = Sandbox::with_file("x.c", SCALE_SOURCE);
    sandbox.write_file("main.c", "int main(void) { return 0; }");
    sandbox.run_ok(&format!(
        "mkdir stage; {RECORD_COMMAND} $ARG-auto -c x.c; ar rc stage/lib.a x.o; $GCC -shared x.o -o stage/good.so
         {RECORD_COMMAND} $ARG-auto main.c -o stage/tool; clonescan check --require-copies stage"
    ));
    sandbox.expect_status(1, "clonescan check --require-copies stage/good.so stage/tool");
    for compiler in [RECORD_COMMAND, "$GCC -O2 -fPIC"] {
        let output = sandbox.expect_status(
            1,
            &format!("{compiler} -shared x.c -o stage/bad.so; clonescan check --require-copies stage"),
        );
        assert_contains(&output.stdout, "stage/bad.so has no copies");
    }
}

#[apply(test!)]
fn max_growth_applies_to_each_linked_file() {
    let sandbox = Sandbox::with_file("x.c", SCALE_SOURCE);
    sandbox.write_file("large.c", "void large(void) { __asm__(\".zero 65536\"); }");
    sandbox.run_ok(&format!(
        "for name in x large; do {RECORD_COMMAND} $ARG-auto -shared $name.c -o $name.so; done"
    ));
    assert_contains(
        &sandbox.expect_status(1, "clonescan check --max-growth 10 large.so x.so").stdout,
        "x.so: copies add",
    );
}

#[apply(test!)]
fn check_plan_accepts_only_planned_build() {
    let sandbox =
        Sandbox::with_file("x.c", &format!("{}{SCALE_SOURCE}", POPCOUNT_SOURCE.replace("\"sse3\", ", "")));
    let variant_entry = "version = 1\n[[function]]\nname = 'bits'\n";
    let copy_entry = "[[function]]\nname = 'scale'\ncopies = ['v3', 'sve2']\n";
    sandbox.write_file("full", format!("{variant_entry}variants = ['popcnt', 'sve2']\n{copy_entry}"));
    sandbox.write_file("no_copy", format!("{variant_entry}variants = ['popcnt']"));
    sandbox.write_file("no_variant", format!("{variant_entry}variants = []\n{copy_entry}"));
    sandbox.write_file("no_key", format!("{variant_entry}{copy_entry}"));
    for plan in ["full", "no_copy", "no_variant", "no_key"] {
        sandbox
            .run_ok(&format!("{RECORD_COMMAND} -c x.c $ARG-plan={plan}; clonescan check --plan {plan} x.o"));
    }
    for (arguments, plan, message) in [
        ("", "no_copy", "was built without a plan"),
        ("$ARG-auto $ARG-trial", "full", "is a trial build"),
        ("$ARG-plan=full", "no_copy", "scale has a copy for x86-64-v3"),
        ("$ARG-plan=no_copy", "full", "the plan has scale for x86-64-v3"),
        ("$ARG-plan=full", "no_variant", "bits has variants for popcnt"),
        ("$ARG-plan=no_variant", "full", "the plan has bits for popcnt"),
        ("$ARG-plan=no_variant", "no_key", "the plan has bits for popcnt"),
    ] {
        assert_contains(
            &sandbox
                .expect_status(
                    1,
                    &format!("{RECORD_COMMAND} -c x.c {arguments}; clonescan check --plan {plan} x.o"),
                )
                .stdout,
            message,
        );
    }
}

#[apply(test!)]
fn check_plan_applies_to_each_linked_file() {
    let sandbox = Sandbox::with_file("x.c", SCALE_SOURCE);
    sandbox.write_file("plan", "version = 1\n[[function]]\nname = 'scale'\ncopies = ['v3']");
    sandbox.run_ok(&format!(
        "{RECORD_COMMAND} -shared x.c $ARG-plan=plan -o a.so; {RECORD_COMMAND} -shared x.c -o b.so"
    ));
    assert_contains(
        &sandbox.expect_status(1, "clonescan check --plan plan a.so b.so").stdout,
        "b.so defines scale without",
    );
    sandbox.expect_stderr(0, "clonescan report --plan plan b.so", "the plan lists scale");
}

#[apply(test!)]
fn target_added_after_plan_is_compiled_and_fails_check() {
    let sandbox = Sandbox::with_file("x.c", &POPCOUNT_SOURCE.replace("\"popcnt\"", "\"mmx\""));
    sandbox.run_ok(&format!("{RECORD_COMMAND} -c x.c; clonescan report --format plan x.o > plan"));
    sandbox.write_file("x.c", POPCOUNT_SOURCE);
    assert_contains(
        &sandbox.run_ok(&format!("{RECORD_COMMAND} -c x.c $ARG-plan=plan; objdump -d x.o")),
        "\tpopcnt",
    );
    assert_contains(
        &sandbox.expect_status(1, "clonescan check --plan plan x.o").stdout,
        "bits has variants for popcnt",
    );
}

#[apply(test!)]
fn plan_names_function_spelled_like_clone_suffix() {
    let sandbox = Sandbox::with_file("x.c", &POPCOUNT_SOURCE.replace("bits", "part"));
    assert_contains(
        &sandbox.run_ok(&format!("{RECORD_COMMAND} -c x.c; clonescan report --format plan x.o")),
        "name = \"part\"",
    );
}

#[apply(test!)]
fn baseline_size_is_limited_and_write_preserves_other_files() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    sandbox.run_ok(&format!("{RECORD_COMMAND} -c x.c"));
    sandbox.expect_stderr(2, "clonescan check --baseline /dev/zero x.o", "at most");
    sandbox.expect_stderr(
        2,
        "clonescan check --write-baseline x.c x.o",
        "not a file that this command writes",
    );
    assert_eq!(sandbox.read_file("x.c"), POPCOUNT_SOURCE.as_bytes());
}

#[apply(test!)]
fn sarif_message_doubles_braces() {
    let sandbox = Sandbox::with_file(
        "x.cc",
        "template <class F> __attribute__((target_clones(\"default\", \"sse3\"))) int apply(F f) { return f() + 1; }
         int call(int x) { return apply([=] { return x; }); }",
    );
    assert_contains(
        &sandbox.run_ok(&format!("{RECORD_COMMAND} -c x.cc; clonescan report --format sarif x.o")),
        "{{lambda()#1}}",
    );
}

#[apply(test!)]
fn diff_shows_call_whose_name_contains_nop() {
    let sandbox = Sandbox::with_file(
        "x.c",
        &format!("int canopy(int); {}", POPCOUNT_SOURCE.replace("return", "return 1 + canopy(x) *")),
    );
    assert_contains(
        &sandbox.run_ok(&format!("{RECORD_COMMAND} -c x.c; clonescan diff x.o bits")),
        "<canopy>",
    );
}

#[apply(test!)]
fn report_marks_variants_as_built_when_entry_has_no_list() {
    let sandbox = Sandbox::with_file(
        "my.plan",
        "version = 1\n[[function]]\nname = 'f'\n[[function.timing]]\ncpu = 'a'\nworkload = 'b'\nshare = 0.5
         speeds = [{ version = 'avx2', speed = 2.0, error = 0.02, bytes = 1 }, { version = 'x86-64-v3', speed = 2.0, error = 0.02, bytes = 1 }]",
    );
    let report = sandbox.get_report("my.plan");
    assert_eq!([0, 1].map(|index| &report["measurements"][0]["versions"][index]["built"]), [true, false]);
}
