//! The `prune` argument, which removes redundant variants.

use crate::support::{GCC, Sandbox, assert_contains};

fn assert_prune_preserves_output(sandbox: &Sandbox, build_command: &str) {
    sandbox.assert_same_output_for_each(build_command, &["$ARG-prune", "$ARG-prune=marginal"]);
    assert!(sandbox.get_report("candidate")["totals"]["removed"].as_u64() > Some(0), "{build_command}");
}

#[apply(test!)]
fn prune_preserves_output_on_every_cpu() {
    let sandbox = Sandbox::new();
    let target_flags = if GCC.is_x86() { "-O2 -masm=intel" } else { "-O2 -fno-pie -no-pie" };
    for flags in [
        "-O0",
        "-O3 -g -fopenmp",
        "-O2 -fPIC -pipe",
        "-Os -save-temps",
        "-O2 --coverage",
        "-O2 -flto",
        "-O2 -static",
        "-O1 -fPIC -fno-plt",
        target_flags,
    ] {
        assert_prune_preserves_output(
            &sandbox,
            &format!("rm -f *.gcda; $GCC {flags} programs/cloned.c $PLUGIN_FLAGS -o $OUT"),
        );
    }
}

#[apply(test!)]
fn exceptions_and_comdat_work_when_only_some_objects_are_pruned() {
    let sandbox = Sandbox::new();
    for (other_flags, link_order) in
        [("$PLUGIN_FLAGS", "main.o other.o"), ("", "main.o other.o"), ("", "other.o main.o")]
    {
        let compile_command = "$GXX -O2 -g -c programs/cloned.cc";
        assert_prune_preserves_output(
            &sandbox,
            &format!(
                "{compile_command} -DMAIN $PLUGIN_FLAGS -o main.o; {compile_command} {other_flags} -o other.o; $GXX {link_order} -o $OUT"
            ),
        );
    }
}

#[apply(test!)]
fn prune_preserves_dynamic_symbols() {
    Sandbox::new().run_ok("list_exports() { $GCC -O2 -shared -fPIC programs/cloned.c \"$@\"; readelf -W --dyn-syms a.out | awk '{ print $4, $5, $6, $NF }' | sed 1,3d | sort; }
         diff <(list_exports) <(mkdir p; cd p; ln -s ../programs; list_exports $PLUGIN $ARG-prune=marginal)");
}

#[apply(test!)]
fn prune_removes_ifunc_of_static_function_with_one_body() {
    let sandbox = Sandbox::new();
    let dump = sandbox.compile_and_dump("$GCC -O2 -c programs/cloned.c $PLUGIN $ARG-prune");
    for line in ["[DIRECT]: one_body", "[REMOVED]: next.", "saving ~"] {
        assert_contains(&dump, line);
    }
    let ifuncs = sandbox.run_ok("readelf -Ws cloned.o | grep IFUNC");
    assert!(ifuncs.contains(" next") && !ifuncs.contains("one_body"), "{ifuncs}");
}

#[apply(test!)]
fn prune_is_reproducible_and_duplicates_no_warning() {
    let compile_command = "$GCC -O2 -g -Wall -c programs/cloned.c $PLUGIN $ARG-prune $ARG-record";
    let output = Sandbox::new().expect_status(
        0,
        &format!("{compile_command} -o first.o; {compile_command} -w; cmp first.o cloned.o"),
    );
    assert_eq!(output.stderr.matches("-Wunknown-pragmas").count(), 1, "{}", output.stderr);
}

#[apply(test!)]
fn text_shrinks_by_at_least_reported_wasted_bytes() {
    let sandbox = Sandbox::new();
    let flags = "-O2 -ffunction-sections -c programs/cloned.c $PLUGIN $ARG-record";
    sandbox.run_ok(&format!("$GCC {flags} -o reference.o; $GCC {flags} $ARG-prune -o pruned.o"));
    let get_text_size = |file| {
        sandbox
            .run_ok(&format!("size -A {file} | awk '/^.text/ {{ n += $2 }} END {{ printf n }}'"))
            .parse::<u64>()
            .unwrap()
    };
    let (reference, pruned) = (sandbox.get_report("reference.o"), sandbox.get_report("pruned.o"));
    assert_eq!(pruned["totals"]["wasted_bytes"], 0);
    assert!(
        get_text_size("reference.o") - get_text_size("pruned.o")
            >= reference["totals"]["wasted_bytes"].as_u64().unwrap()
    );
}

#[apply(test!)]
fn link_keeps_one_variant_set_of_template_from_many_units() {
    let sandbox = Sandbox::with_file(
        "x.cc",
        "#include \"programs/targets.h\"
         template <class T> CLONED T sum(T *a, int n) {
           switch (n) { case 1: return a[4]; case 2: return 7 * *a; case 3: return -*a; case 4: return 9; case 5: return *a ^ 3; }
           T s = n > 99 ? sum(a, n / 2) : 0; for (int i = 0; i < n; i++) s += a[i] * a[i]; return s; }
         int a_(int *), b_(int *);
         int NAME(int *a) { return sum(a, 200) + sum(a, 2); }
         #ifdef MAIN
         int v[200] = {1, 2, 3}; int main() { __builtin_printf(\"%d %d\\n\", a_(v), b_(v)); }
         #endif",
    );
    let format_build_script = |first_flags: &str, second_flags: &str| {
        let compile_command = "$GXX -O3 -g -w -fchecking -fPIC -c x.cc";
        format!(
            "{compile_command} -DNAME=a_ -DMAIN {first_flags} -o a.o; {compile_command} -DNAME=b_ {second_flags} -o b.o; $GXX a.o b.o -o $OUT"
        )
    };
    // The variants of an unpruned object are local symbols, so the linker always keeps them.
    for (first_flags, second_flags, set_count) in
        [("$PLUGIN_FLAGS", "$PLUGIN_FLAGS", "1"), ("", "$PLUGIN_FLAGS", "1"), ("$PLUGIN_FLAGS", "", "2")]
    {
        sandbox.assert_same_output(&format_build_script(first_flags, second_flags), "$ARG-prune");
        assert_eq!(sandbox.run_ok("nm candidate | grep -c 'sum.*default[.0-9]*$'").trim(), set_count);
    }
}
