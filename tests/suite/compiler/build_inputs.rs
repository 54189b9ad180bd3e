//! A plan as an input of the build: dependencies, compiler caches, reproducibility and unusable entries.

use crate::support::{Sandbox, assert_contains, require_auto_support, require_x86};

const SOURCE: &str = "void scale(int *a, int n) { for (int i = 0; i < n; i++) a[i] *= n; }\n";
const PLAN: &str = "version = 1\n[[function]]\nname = 'scale'\ncopies = ['v3', 'sve2']\n";

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::with_file("x.c", SOURCE);
    sandbox.write_file("my.plan", PLAN);
    sandbox
}

#[apply(test!)]
fn plan_follows_source_in_dependency_file() {
    let sandbox = create_sandbox();
    for command in
        ["-MM x.c", "-MMD -c x.c; cat x.d", "-MMD -flto -c x.c; cat x.d", "-MMD -save-temps -c x.c; cat x.d"]
    {
        assert_eq!(
            sandbox.run_ok(&format!("$GCC -O2 $PLUGIN $ARG-plan=my.plan {command}")),
            "x.o: x.c my.plan\n",
            "{command}"
        );
    }
}

#[apply(test!)]
fn ccache_misses_after_plan_changes() {
    require_auto_support();
    for settings in ["", "CCACHE_NODIRECT=1", "CCACHE_DEPEND=1"] {
        let sandbox = create_sandbox();
        let build_command = format!(
            "touch -d '1 hour ago' x.c my.plan; CCACHE_DIR=$PWD/cache {settings} ccache $GCC -O2 -MD -c x.c $PLUGIN $ARG-plan=$PWD/my.plan; nm x.o"
        );
        assert_contains(&sandbox.run_ok(&format!("{build_command}; {build_command}")), "scale.auto_");
        assert_contains(&sandbox.run_ok("CCACHE_DIR=$PWD/cache ccache --print-stats"), "_cache_hit\t1");
        assert!(
            !sandbox
                .run_ok(&format!("echo 'version = 1' > my.plan; {build_command}"))
                .contains("scale.auto_"),
            "{settings}"
        );
    }
}

/// sccache hashes the output of `-E -P`.
#[apply(test!)]
fn preprocessor_output_without_line_markers_depends_on_plan() {
    let sandbox = create_sandbox();
    let command = "$GCC -E -P x.c $PLUGIN $ARG-plan=my.plan";
    let (before, after) =
        (sandbox.run_ok(command), sandbox.run_ok(&format!("echo 'version = 1' > my.plan; {command}")));
    assert_ne!(before, after);
    assert_eq!([before.trim_end(), after.trim_end()], [SOURCE.trim_end(); 2]);
}

#[apply(test!)]
fn plan_directory_does_not_affect_object() {
    let sandbox = create_sandbox();
    for flags in ["-g3", "-frecord-gcc-switches", "-g -flto -frandom-seed=1", "-g3 -save-temps"] {
        let compile_command = format!("$GCC -O2 {flags} -c x.c $PLUGIN $ARG-plan=$PWD/$directory/my.plan");
        sandbox.run_ok(&format!("for directory in first second; do mkdir -p $directory; cp my.plan $directory; {compile_command}; mv x.o $directory; done"));
        sandbox.run_ok("cmp first/x.o second/x.o");
    }
}

#[apply(test!)]
fn unusable_entry_or_argument_emits_note() {
    require_auto_support();
    let sandbox = create_sandbox();
    for (plan, command, note) in [
        (PLAN.to_owned(), "$GCC $PLUGIN $ARG-auto", "auto argument has no effect with the plan argument"),
        (PLAN.to_owned(), "$GXX", "name it by its symbol, _Z5scalePii"),
        (PLAN.replace("'scale'", "'scael'\nfile = 'src/x.c'"), "$GCC", "the plan lists scael in x.c"),
        (format!("{PLAN}variants = []"), "$GCC", "has no target_clones attribute"),
    ] {
        sandbox.write_file("my.plan", plan);
        sandbox.expect_stderr(0, &format!("{command} -O2 -c x.c $PLUGIN $ARG-plan=my.plan"), note);
    }
    sandbox.write_file("my.plan", PLAN);
    sandbox.write_file("x.c", SOURCE.replace("{ for", "{ __asm__(\"nop\"); for"));
    sandbox.expect_stderr(
        0,
        "$GCC -O2 -c x.c $PLUGIN $ARG-plan=my.plan",
        "copies of scale cannot be built: it has inline assembly",
    );
    sandbox.expect_stderr(0, "$GCC -O2 -c x.c $PLUGIN $ARG-auto-force=scale", "no effect without auto");
}

#[apply(test!)]
fn lto_link_warns_only_without_plugin() {
    require_auto_support();
    let sandbox = create_sandbox();
    for flags in ["", "-ffat-lto-objects", "-flto-partition=max"] {
        let compile_stderr = sandbox
            .expect_status(0, &format!("$GCC -O2 -flto {flags} -fPIC -c x.c $PLUGIN $ARG-auto"))
            .stderr;
        let get_link_stderr = |plugin_flags: &str| {
            sandbox.expect_status(0, &format!("$GCC -O2 -flto=2 {flags} -shared x.o {plugin_flags}")).stderr
        };
        assert!(!compile_stderr.contains("does not load"), "{compile_stderr}");
        assert_eq!(get_link_stderr("$PLUGIN $ARG-auto"), "");
        assert_eq!(get_link_stderr("").matches("does not load the plugin").count(), 1);
    }
}

#[apply(test!)]
fn non_utf8_symbol_keeps_variants_with_plan() {
    require_x86();
    let sandbox = Sandbox::with_file(
        "x.c",
        "static int next(int) __asm__(\"caf\\351\");
         __attribute__((target_clones(\"default\", \"sse3\"))) static int next(int x) { return x + 1; }
         int main(int argc, char **argv) { return next(argc) - 2; }",
    );
    sandbox.write_file("my.plan", "version = 1\n[[function]]\nname = 'caf\u{fffd}'\nvariants = []");
    let notes = sandbox.expect_status(0, "$GCC -O2 x.c $PLUGIN $ARG-plan=my.plan; ./a.out").stderr;
    assert!(!notes.contains("internal error"), "{notes}");
}
