//! The `auto` argument: which functions get copies, and how programs with copies behave.

use crate::support::{GCC, Sandbox, assert_contains, require_auto_support, require_gcc_version, require_x86};

#[apply(test!)]
fn auto_emits_note_only_on_unsupported_architecture() {
    let notes = Sandbox::new().expect_status(0, "$GCC -O2 -c programs/cloned.c $PLUGIN $ARG-auto").stderr;
    assert_eq!(
        notes.contains("auto has no effect in this translation unit"),
        !GCC.has_auto_support(),
        "{notes}"
    );
}

fn assert_copies_preserve_output(sandbox: &Sandbox, build_command: &str, arguments: &str) {
    sandbox.assert_same_output(build_command, arguments);
    assert_ne!(sandbox.get_report("candidate")["auto"].as_array().unwrap().len(), 0, "{build_command}");
}

#[apply(test!)]
fn copies_preserve_output_on_every_cpu() {
    require_auto_support();
    let sandbox = Sandbox::new();
    let hardening_flags =
        if GCC.is_x86() { "-O3 -fcf-protection -masm=intel" } else { "-O3 -mbranch-protection=standard" };
    for flags in [
        "-O3 -g -fopenmp",
        "-O3 -fPIC",
        "-O3 -static",
        "-O3 -flto",
        "-O3 -flto -flto-partition=max",
        hardening_flags,
    ] {
        assert_copies_preserve_output(
            &sandbox,
            &format!("$GCC {flags} -w programs/plain.c $PLUGIN_FLAGS -o $OUT"),
            "$ARG-auto",
        );
    }
    let targets = if GCC.is_x86() { "v2,v3,v4" } else { "sve,sve2" };
    let forced_arguments = format!("$ARG-auto={targets} $ARG-auto-force=*");
    assert_copies_preserve_output(
        &sandbox,
        "$GCC -O3 -w programs/plain.c $PLUGIN_FLAGS -o $OUT",
        &forced_arguments,
    );
}

#[apply(test!)]
fn comdat_copies_work_in_any_link_order() {
    require_auto_support();
    let (sandbox, compile_command) = (Sandbox::new(), "$GXX -O3 -g -c programs/plain.cc");
    for (other_flags, link_order) in
        [("$PLUGIN_FLAGS", "main.o other.o"), ("", "main.o other.o"), ("", "other.o main.o")]
    {
        let build_command = format!(
            "{compile_command} -DMAIN $PLUGIN_FLAGS -o main.o; {compile_command} {other_flags} -o other.o; $GXX {link_order} -o $OUT"
        );
        assert_copies_preserve_output(&sandbox, &build_command, "$ARG-auto");
    }
}

#[apply(test!)]
fn copied_library_function_can_be_interposed() {
    require_auto_support();
    let sandbox = Sandbox::with_file(
        "main.c",
        "#include <stdio.h>\nint entry(void);
        void simple(int factor) { printf(\"interposed %d\\n\", factor); }\nint main(void) { return entry(); }",
    );
    let build_command = "$GCC -O3 -w -fPIC -shared -Dmain=entry programs/plain.c $PLUGIN_FLAGS -o lib$OUT.so; $GCC main.c -L. -l$OUT -o $OUT";
    sandbox.assert_same_output(build_command, "$ARG-auto");
    assert_contains(&sandbox.run_ok("clonescan report --all libcandidate.so"), "simple for");
}

#[apply(test!)]
fn dump_explains_decisions_and_arguments_override_them() {
    require_auto_support();
    let sandbox = Sandbox::new();
    let get_dump = |arguments: &str| {
        sandbox.compile_and_dump(&format!("$GCC -O3 -w -c programs/plain.c $PLUGIN $ARG-auto {arguments}"))
    };
    let default_dump = get_dump("");
    for line in [
        "[AUTO]: simple for",
        "[NO AUTO]: list_length (none of its loops",
        "[NO AUTO]: cold_function (it is cold",
        "[NO AUTO]: wide_vector (it has vectors",
    ] {
        assert_contains(&default_dump, line);
    }
    assert_contains(&get_dump("$ARG-auto-exclude=simp*"), "[NO AUTO]: simple (excluded");
    assert_contains(&get_dump("$ARG-auto-force=list_length"), "[AUTO]: list_length for");
    let count_copies =
        |budget: &str| get_dump(&format!("$ARG-auto-budget={budget}")).matches("[AUTO]").count();
    let copy_counts = ["0", "25%", "900%"].map(count_copies);
    assert!(copy_counts[0] == 0 && copy_counts.is_sorted_by(|left, right| left < right), "{copy_counts:?}");
    sandbox.expect_stderr(1, "$GCC -c programs/plain.c $PLUGIN $ARG-auto=fast", "the targets are");
    if GCC.is_x86() {
        let has_fma_instruction = |arguments| {
            sandbox
                .run_ok(&format!("$GCC -O3 -w -S programs/plain.c -o - $PLUGIN $ARG-auto {arguments}"))
                .contains("vfmadd")
        };
        assert_eq!(["", "$ARG-fma", "-ffast-math"].map(has_fma_instruction), [false, true, false]);
    }
}

#[apply(test!)]
fn unprofitable_function_leaves_object_unchanged() {
    let source = "int list_length(void **p) { int n = 0; for (; p; p = *p) n++; return n; }";
    Sandbox::with_file("x.c", source)
        .run_ok("$GCC -O3 -c x.c -o reference.o; $GCC -O3 -c x.c $PLUGIN $ARG-auto; cmp reference.o x.o");
}

#[apply(test!)]
fn completely_unrolled_loop_is_profitable() {
    require_x86();
    let source = "void power(unsigned *a) { for (int i = 0; i < 128; i++) { a[i] *= a[i]; a[i] *= a[i]; a[i] *= a[i]; } }";
    assert_contains(
        &Sandbox::with_file("x.c", source).compile_and_dump("$GCC -O3 -c x.c $PLUGIN $ARG-auto"),
        "[AUTO]: power for",
    );
}

#[apply(test!)]
fn loop_with_many_masked_stores_is_rejected() {
    require_x86();
    let get_dump = |store_count: u32| {
        let body: String = (0..store_count)
            .map(|index| format!("out[i + {index} * 256] = in[i] * {};", index + 3))
            .collect();
        let source = format!(
            "void f(int *restrict out, int *in) {{ for (int i = 0; i < 256; i++) if (in[i]) {{ {body} }} }}"
        );
        Sandbox::with_file("x.c", &source).compile_and_dump("$GCC -O3 -c x.c $PLUGIN $ARG-auto")
    };
    assert_contains(&get_dump(1), "[AUTO]: f for");
    assert_contains(&get_dump(8), "many masked stores");
}

#[apply(test!)]
fn function_with_builtin_apply_is_not_copied() {
    let source = "void callee(); void forward(int x) { __builtin_return(__builtin_apply(callee, __builtin_apply_args(), 16)); }";
    Sandbox::with_file("x.c", source).run_ok(
        "$GCC -O3 -c x.c -o reference.o; $GCC -O3 -c x.c $PLUGIN $ARG-auto $ARG-auto-force=forward; cmp reference.o x.o",
    );
}

#[apply(test!)]
fn copy_runs_only_on_cpu_with_its_isa() {
    require_auto_support();
    let sandbox = Sandbox::new();
    sandbox.run_ok("$GCC -O3 -w programs/plain.c $PLUGIN $ARG-auto");
    let is_copy_executed = |cpu: &String| {
        sandbox.run_ok(&format!("{cpu} -d in_asm -D trace ./a.out; cat trace")).contains("IN: simple.auto_")
    };
    assert_eq!([&GCC.cpu_runners[0], &GCC.cpu_runners[1]].map(is_copy_executed), [false, true]);
}

#[apply(test!)]
fn o2_vectorizes_only_the_copy() {
    require_auto_support();
    let sandbox = Sandbox::with_file(
        "x.c",
        "void f(int *a, int *b, int n) { for (int i = 0; i < n; i++) a[i] = a[i] * b[i] + 3; }",
    );
    let is_copied = |flags: &str| {
        sandbox.compile_and_dump(&format!("$GCC {flags} -c x.c $PLUGIN $ARG-auto")).contains("[AUTO]: f for")
    };
    for flags in ["-O2 -fno-tree-vectorize", "-O2 -fno-tree-loop-vectorize", "-O1", "-Os"] {
        assert!(!is_copied(flags), "{flags}");
    }
    assert!(is_copied("-O2"));
    let extract_original = "sed -n '/^\"*f\"*:/,/\\.size/p' | grep -E '^\\s+[a-z]' | sed 's/\\.L[0-9]*//'";
    let [reference, candidate] = ["", "$PLUGIN $ARG-auto"].map(|plugin_flags| {
        sandbox.run_ok(&format!("$GCC -O2 -S x.c -o - {plugin_flags} | {extract_original}"))
    });
    assert!(reference.len() > 100 && candidate.ends_with(&reference), "{candidate}");
}

#[apply(test!)]
fn o2_copies_only_vectorizable_loops() {
    require_auto_support();
    let get_dump = |statement: &str| {
        let source = format!(
            "void *malloc(unsigned long); int *escaped;
             float f(float *restrict x, int *restrict a, int *restrict b, int n, int k) {{ float s = 0; {statement}; return s + k; }}"
        );
        Sandbox::with_file("x.c", &source).compile_and_dump("$GCC -O2 -c x.c $PLUGIN $ARG-auto")
    };
    let format_loop = |statement: &str| format!("for (int i = 0; i < n; i++) {statement}");
    for statement in [
        "a[i] += b[i + 2] >> 1",
        "k += a[i] * b[i]",
        "*a++ = *b++ * k",
        "if (a[i] > b[i]) k += a[i]",
        "x[i] = x[i] > 0 ? x[i] : 0",
        "a[i] = __builtin_bswap32(b[i])",
        "a[i] = b[n - 1 - i]",
        "x[i] = k ? x[i] + 1 : x[i] * 3",
    ] {
        assert_contains(&get_dump(&format_loop(statement)), "[AUTO]: f for");
    }
    for statement in [
        "s += x[i] * x[i]",
        "a[i] = b[a[i]] + 1",
        "a[i * k] += 1",
        "a[i] = k, k = k * 3 + b[i]",
        "a[i] /= k",
        "*x += a[i]",
        "if (a[i]++) break",
    ] {
        assert_contains(&get_dump(&format_loop(statement)), "[NO AUTO]: f (none of its loops");
    }
    assert_contains(
        &get_dump(&format!("escaped = a = malloc(n * 4); {}", format_loop("a[i] = b[i] * 3"))),
        "code that runs once",
    );
}

#[apply(test!)]
fn o2_unrolls_short_inner_loop_to_vectorize_outer_loop() {
    require_auto_support();
    let sandbox = Sandbox::new();
    let build_command = "$GCC -O2 -g -fchecking programs/nests.c";
    let dump = sandbox.compile_and_dump(&format!("{build_command} $PLUGIN $ARG-auto"));
    for name in ["filter", "blend", "convolve", "scale_channels"] {
        assert_contains(&dump, &format!("[AUTO]: {name} for"));
    }
    assert_contains(&dump, "[NO AUTO]: checksum");
    // SVE can vectorize the inner loop itself.
    assert!(dump.contains("[NO AUTO]: not_unrolled") || !GCC.is_x86(), "{dump}");
    sandbox.assert_same_output(&format!("{build_command} $PLUGIN_FLAGS -o $OUT"), "$ARG-auto");
}

#[apply(test!)]
fn single_vector_loop_is_copied_unless_original_is_vectorized() {
    require_x86();
    let sandbox = Sandbox::with_file(
        "x.c",
        r#"#define KERNEL(name, type, count, qualifier) __attribute__((noinline)) \
             void name(type *qualifier a, type *b) { for (int i = 0; i < count; i++) a[i] += b[i]; }
           KERNEL(wide, short, 16, ) KERNEL(narrow, char, 16, ) KERNEL(no_alias, char, 16, restrict)
           int main(void) {
             static short data[64];
             for (int i = 0; i < 64; i++) data[i] = i * 77;
             for (short *p = data; p < data + 40; p++) wide(data + 20, p), narrow((char *)p, (char *)data + 50);
             for (int i = 0; i < 64; i++) __builtin_printf("%d ", data[i]);
           }"#,
    );
    let dump = sandbox.compile_and_dump("$GCC -O2 -c x.c $PLUGIN $ARG-auto=v3,v4");
    for name in ["wide", "narrow"] {
        assert_contains(&dump, &format!("[AUTO]: {name} for x86-64-v3"));
        assert_contains(&dump, &format!("[NO AUTO]: {name} for x86-64-v4"));
    }
    assert_eq!(dump.contains("[NO AUTO]: no_alias for x86-64-v3"), GCC.major_version >= 12, "{dump}");
    sandbox.assert_same_output("$GCC -O2 x.c $PLUGIN_FLAGS -o $OUT", "$ARG-auto");
}

#[apply(test!)]
fn copy_keeps_vectorized_loops_of_original() {
    require_x86();
    require_gcc_version(12);
    let source = "float a[512], b[512];
        float f(int *p, int n) { for (int i = 0; i < n; i++) p[i] *= p[i];
          float s = 0;
          for (int i = 0; i < 512; i++) s += a[i] * b[i];
          return s; }";
    let output = Sandbox::with_file("x.c", source)
        .expect_status(0, "$GCC -O2 -c x.c $PLUGIN $ARG-auto -fopt-info-vec");
    assert_eq!(output.stderr.matches("x.c:4:").count(), 2, "{}", output.stderr);
}

#[apply(test!)]
fn o2_copies_loop_with_std_min_and_max() {
    require_auto_support();
    let source = "#include <algorithm>
        extern \"C\" void f(int *a, int *b, int n, int k) {
          for (int i = 0; i < n; i++) a[i] = std::max(0, std::min(b[i], k)); }";
    assert_contains(
        &Sandbox::with_file("x.cc", source).compile_and_dump("$GXX -O2 -c x.cc $PLUGIN $ARG-auto"),
        "[AUTO]: f for",
    );
}
