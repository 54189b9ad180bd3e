//! Copies that differ from their originals only after optimization, and safe copies that must not be rejected.

use crate::harness::require;
use crate::support::{
    GCC, Sandbox, assert_contains, require_architecture, require_auto_support, require_x86,
};

const FORCE_ARGUMENTS: &str = "$ARG-auto $ARG-auto-force=kernel*";

const PRELUDE: &str = "#define _GNU_SOURCE
#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define KERNEL __attribute__((noinline))\n";

const SCALE_LOOP: &str = "for (int i = 0; i < n; i++) a[i] = a[i] * a[i] + 3;";

/// Asserts that copies of the `kernel*` functions do not change the output of `source`, and returns the dump.
#[track_caller]
fn assert_copies_preserve_output(source: &str, flags: &str) -> String {
    let sandbox = Sandbox::with_file("x.c", &format!("{PRELUDE}{source}"));
    sandbox.assert_same_output(
        &format!("$GCC -O2 -w {flags} x.c $PLUGIN_FLAGS -o $OUT -lm"),
        &format!("{FORCE_ARGUMENTS} $ARG-dump"),
    );
    sandbox.run_ok("cat *.clonescan")
}

fn compile_with_auto(source: &str, flags: &str) -> String {
    Sandbox::with_file("x.c", source)
        .compile_and_dump(&format!("$GCC -O2 -w -c x.c $PLUGIN $ARG-auto {flags}"))
}

#[apply(test!)]
fn copy_with_quiet_comparison_runs_only_while_traps_are_masked() {
    require_auto_support();
    let source = "KERNEL int kernel(const float *a, int n) { int total = 0; for (int i = 0; i < n; i++) total += isfinite(a[i]); return total; }
        KERNEL void kernel_nested(float *a, int n) { for (int i = 0; i < n; i++) a[i] = a[i] == a[i] && a[i] < 2 ? 5 : 7; }
        float a[64] = {1, NAN};
        int main(void) { feenableexcept(FE_INVALID); printf(\"%d\\n\", kernel(a, 64));
            if (__GNUC__ < 15) kernel_nested(a, 64); /* From GCC 15, the stock build traps here too. */
            printf(\"%g\\n\", a[1]); }";
    assert_contains(&assert_copies_preserve_output(source, ""), "[AUTO]: kernel for");
}

#[apply(test!)]
fn copy_is_rejected_when_its_function_enables_traps() {
    require_x86();
    let source = "KERNEL int kernel(const float *a, int n) {
            feenableexcept(FE_INVALID);
            int total = 0; for (int i = 0; i < n; i++) total += isfinite(a[i]); return total; }
        float a[64] = {1, NAN};
        int main(void) { printf(\"%d\\n\", kernel(a, 64)); }";
    assert_copies_preserve_output(source, "");
}

#[apply(test!)]
fn unrolling_folds_no_complex_operation() {
    for (operator, flags) in [("*", ""), ("/", ""), ("/", "-fcx-fortran-rules")] {
        let source = format!(
            "KERNEL void kernel(double complex *restrict out, const double *in, int n) {{
               for (int i = 0; i < n; i++) {{
                 double complex sum = 0;
                 for (int k = 1; k < 6; k++) sum += in[i] * ((1.1 + 2.3 * I) {operator} (k * 0.37 + 0.7 * I));
                 out[i] = sum; }} }}
             double in[9] = {{1, 1.37, 1.74}}; double complex out[9];
             int main(void) {{ kernel(out, in, 9); for (int i = 0; i < 3; i++) printf(\"%a %a\\n\", creal(out[i]), cimag(out[i])); }}"
        );
        assert_copies_preserve_output(&source, flags);
    }
}

#[apply(test!)]
fn negation_does_not_move_into_an_fma() {
    for body in [
        "double s = c[0]; for (int k = 1; k < 4; k++) s = fma(s, in[i], c[k]); out[i] = -s;",
        "double t[4] = {c[0]}; for (int k = 1; k < 4; k++) t[k] = fma(t[k - 1], in[i], c[k]); out[i] = -t[3];",
        "double s = c[0]; for (int k = 1; k < 4; k++) s = fma(-s, in[i], -c[k]); out[i] = s;",
    ] {
        let source = format!(
            "KERNEL void kernel(double *restrict out, const double *in, const double *c, int n) {{ for (int i = 0; i < n; i++) {{ {body} }} }}
             double in[64] = {{1, 0.1}}, out[64], c[] = {{1, 0, 0, -1}};
             int main(void) {{ kernel(out, in, c, 64); printf(\"%a\\n\", out[0]); fesetround(FE_UPWARD); kernel(out, in, c, 64); printf(\"%a\\n\", out[1]); }}"
        );
        assert_copies_preserve_output(&source, "-frounding-math");
    }
}

#[apply(test!)]
fn fma_with_negated_operand_is_copied() {
    require_x86();
    let source = "void f(double *a, double *b, int n) { for (int i = 0; i < n; i++) a[i] = __builtin_fma(-a[i], b[i], 1); }";
    assert_contains(&compile_with_auto(source, ""), "[AUTO]: f for");
}

#[apply(test!)]
fn conditional_sum_keeps_negative_zero_without_trapping_math() {
    let source = "KERNEL double kernel(const double *a, int n) { double s = -0.0; for (int i = 0; i < n; i++) if (a[i] > 9) s += a[i]; return s; }
        double a[64]; int main(void) { printf(\"%g\\n\", kernel(a, 64)); }";
    assert_copies_preserve_output(source, "-fno-trapping-math");
}

#[apply(test!)]
fn conversion_through_int_does_not_become_trunc() {
    let source = "KERNEL void kernel(double *a, int n) { for (int i = 0; i < n; i++) a[i] = (int)a[i]; }
        double a[64] = {-0.5}; int main(void) { kernel(a, 64); printf(\"%g\\n\", a[0]); }";
    assert_copies_preserve_output(source, "-fno-trapping-math");
}

#[apply(test!)]
fn grouped_masked_loads_keep_their_values() {
    let source = "#define SELECT(k) out[3 * i + k] = b[3 * i + k] >= a[3 * i + k] ? c[3 * i + k] : a[3 * i + k];
        KERNEL void kernel(long *out, const long *a, const long *b, const long *c, int n) { for (int i = 0; i < n; i++) { SELECT(0) SELECT(1) SELECT(2) } }
        long out[24], a[24], b[24], c[24];
        int main(void) {
          for (int i = 0; i < 24; i++) a[i] = 1, b[i] = i % 5 % 2 * 2, c[i] = 7;
          kernel(out, a, b, c, 8);
          for (int i = 0; i < 24; i++) printf(\"%ld \", out[i]); }";
    assert_copies_preserve_output(source, "");
}

#[apply(test!)]
fn trapv_attribute_prevents_a_copy() {
    require_auto_support();
    let source = format!("__attribute__((optimize(\"trapv\"))) void f(int *a, int n) {{ {SCALE_LOOP} }}");
    assert_contains(&compile_with_auto(&source, ""), "[NO AUTO]: f (-ftrapv");
}

#[apply(test!)]
fn recursive_copy_has_no_larger_frame() {
    require_x86();
    for callee in ["kernel", "(*pointer)"] {
        let source = format!(
            "float in[300], out[300], taps[25];
             long kernel(long, int, const float *, float *), (*volatile pointer)(long, int, const float *, float *) = kernel;
             KERNEL long kernel(long depth, int n, const float *taps, float *restrict out) {{
               if (!depth) return 0;
               for (int i = 0; i < n; i++) {{ float s = 0; for (int j = 0; j < 16; j++) s += in[i + j] * taps[j] + taps[j + 3]; out[i] = s; }}
               return {callee}(depth - 1, n, taps, out) ^ (long)out[0]; }}
             int main(void) {{ printf(\"%ld\\n\", kernel(20000, 32, taps, out)); }}"
        );
        assert_contains(&assert_copies_preserve_output(&source, ""), "its copy has a stack frame of");
    }
}

#[apply(test!)]
fn sse_copy_ignores_assumed_alignment() {
    require_x86();
    let source = "KERNEL int kernel(const int *p, int n) {
          const int *a = __builtin_assume_aligned(p, 16); int s = 0; for (int i = 0; i < n; i++) s += a[i] * a[i]; return s; }
        int main(void) { printf(\"%d\\n\", kernel((int *)calloc(300, 4) + 2, 256)); }";
    let sandbox = Sandbox::with_file("x.c", &format!("{PRELUDE}{source}"));
    sandbox.assert_same_output("$GCC -O2 x.c $PLUGIN_FLAGS -o $OUT", "$ARG-auto=v2");
    sandbox.run_ok("nm candidate | grep kernel.auto_");
}

#[apply(test!)]
fn harmless_constructs_do_not_prevent_a_copy() {
    require_auto_support();
    for (statement, flags) in [
        ("__asm__(\"# comment\\n\\t.p2align 5 /* aligned */\");", ""),
        ("a[0] = ratio * 256;", "-fno-trapping-math"),
        ("for (int i = 0; i < n; i++) a[i] = b[i * stride];", "$ARG-auto-force=f"),
    ] {
        let source = format!(
            "void f(int *restrict a, int *b, int n, long stride, double ratio) {{ {statement} {SCALE_LOOP} }}"
        );
        assert_contains(&compile_with_auto(&source, flags), "[AUTO]: f for");
    }
    let with_fill_value = format!("void f(int *a, int n) {{ __asm__(\".p2align 5, 0\"); {SCALE_LOOP} }}");
    assert_contains(&compile_with_auto(&with_fill_value, ""), "inline assembly");
}

#[apply(test!)]
fn callee_name_does_not_change_the_decision() {
    require_auto_support();
    let source = "__attribute__((const)) int CALLEE(int);
        void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = CALLEE(i) * 3; }";
    for name in ["weigh", "Weigh", "Floor", "FMA", "remember"] {
        assert_contains(
            &compile_with_auto(source, &format!("-DCALLEE={name}")),
            "[NO AUTO]: f (none of its loops",
        );
    }
}

#[apply(test!)]
fn each_level_is_compared_with_a_subset_of_itself() {
    require_x86();
    let source = "long f(unsigned long *a, int n) { long s = 0; for (int i = 0; i < n; i++) s += __builtin_popcountl(a[i]); return s; }";
    assert_contains(&compile_with_auto(source, "$ARG-auto=v3,avx512vpopcntdq"), "[AUTO]: f for x86-64-v3");
    let dot_product = "int f(unsigned char *a, signed char *b, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }";
    let assembly =
        Sandbox::with_file("x.c", dot_product).run_ok("$GCC -O3 -S x.c -o - $PLUGIN $ARG-auto=avx512vnni");
    assert_eq!(assembly.contains("vpdpbusd"), GCC.major_version >= 12);
}

#[apply(test!)]
fn note_names_option_that_prevents_all_copies() {
    require_auto_support();
    let source =
        format!("void f(float *a, int n) {{ {SCALE_LOOP} }} void g(float *a, int n) {{ a++; {SCALE_LOOP} }}");
    let sandbox = Sandbox::with_file("x.c", &source);
    sandbox.write_file("conftest.c", &source);
    for option in ["-O0", "-Og", "-O1", "-Os", "-fno-tree-vectorize", "-ffast-math"] {
        let get_compile_stderr = |file: &str| {
            sandbox.expect_status(0, &format!("$GCC -O2 {option} -c {file} $PLUGIN $ARG-auto")).stderr
        };
        let notes = get_compile_stderr("x.c");
        assert!(notes.contains(option) && notes.matches("note:").count() == 1, "{option}: {notes}");
        assert_eq!(get_compile_stderr("conftest.c"), "");
    }
    let sqrt_source = "void f(float *a, int n) { for (int i = 0; i < n; i++) a[i] = __builtin_sqrtf(a[i]); }";
    assert_contains(&compile_with_auto(sqrt_source, ""), "-fno-math-errno");
}

#[apply(test!)]
fn static_program_without_getauxval_runs_its_copies() {
    require_architecture("aarch64");
    let source = format!(
        "KERNEL void kernel(int *a, int n) {{ {SCALE_LOOP} }} int a[64];
         extern void (*__init_array_start[])(void);
         void _start(void) {{ __init_array_start[0](); kernel(a, 64); __asm__(\"mov x0, 0; mov x8, 93; svc 0\"); }}"
    );
    let sandbox = Sandbox::with_file("x.c", &format!("{PRELUDE}{source}"));
    sandbox.run_ok("$GCC -O2 -fno-stack-protector -static -nostdlib x.c $PLUGIN $ARG-auto");
    let is_copy_executed = |cpu: &String| {
        sandbox.run_ok(&format!("{cpu} -d in_asm -D trace ./a.out; cat trace")).contains("kernel.auto_")
    };
    assert_eq!(Vec::from_iter(GCC.cpu_runners.iter().map(is_copy_executed)), [false, true]);
}

#[apply(test!)]
fn trial_library_with_thread_local_data_can_be_loaded() {
    let sandbox = Sandbox::with_file(
        "library.c",
        &format!("__thread char buffer[1 << 16]; void f(int *a, int n) {{ {SCALE_LOOP} }}"),
    );
    sandbox.write_file(
        "main.c",
        "#include <dlfcn.h>\nint main(void) { return !dlopen(\"./trial.so\", RTLD_NOW); }",
    );
    sandbox.run_ok(
        "$GCC -O2 -shared -fPIC library.c $PLUGIN $ARG-auto $ARG-trial -o trial.so; $GCC main.c -ldl",
    );
    sandbox.run_ok(&format!("{} ./a.out", GCC.cpu_runners.last().unwrap()));
}

#[apply(test!)]
fn trial_keeps_tail_call_that_can_recurse() {
    require(GCC.architecture != "powerpc64le", "needs tail calls between functions with variants");
    let source = "#include \"programs/targets.h\"\nlong step(long, long);
        __attribute__((noinline)) static long dispatch(long count, long total) { return count ? step(count - 1, total) : total; }
        CLONED long step(long count, long total) { return dispatch(count, total + 3); }
        int main(int argc, char **argv) { return step(2000000 + argc, 0) == 0; }";

    Sandbox::with_file("x.c", source).assert_same_output("$GCC -O2 x.c $PLUGIN_FLAGS -o $OUT", "$ARG-trial");
}

#[apply(test!)]
fn trial_links_when_its_edits_are_discarded() {
    require_x86();
    // GCC 11 numbers the clones of a function.
    let symbol = if GCC.major_version == 11 { "f.auto_x86_64_v3.1" } else { "f.auto_x86_64_v3" };
    let source = format!(
        "void f(float *a, int n) {{ {SCALE_LOOP} }} int main(void) {{ return 0; }}
         __asm__(\".weak {symbol}\\n.pushsection .data\\n.quad {symbol}\\n.popsection\");"
    );
    Sandbox::with_file("x.c", &source).expect_stderr(
        0,
        "$GCC -O2 -mfma x.c $PLUGIN $ARG-auto $ARG-trial",
        "failed verification",
    );
}

#[apply(test!)]
fn trial_ignores_its_variable_under_at_secure() {
    require_auto_support();
    let source = format!(
        "unsigned long getauxval(unsigned long key) {{ return key == 23 && SECURE; }} void f(int *a, int n) {{ {SCALE_LOOP} }} int main(void) {{ return 0; }}"
    );
    let sandbox = Sandbox::with_file("x.c", &source);
    let count_files = |is_secure: u8| {
        let run_command = format!("CLONESCAN_TRIAL=$PWD/output {} ./a.out", GCC.cpu_runners.last().unwrap());
        sandbox.run_ok(&format!("rm -rf output; mkdir output; $GCC -O2 -DSECURE={is_secure} x.c $PLUGIN $ARG-auto $ARG-trial; {run_command}; ls output | wc -l"))
    };
    assert_eq!([0, 1].map(count_files), ["1\n", "0\n"]);
}
