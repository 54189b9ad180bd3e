//! Conditions under which a copy could break a build or change a result.

use crate::support::{GCC, Sandbox, assert_contains, require_auto_support, require_x86};

const SQUARE_LOOP_SOURCE: &str = "void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] *= a[i] + 3; }\n";
const FORCE_ARGUMENTS: &str = "$ARG-auto $ARG-auto-force=*";

/// Compiles `source` with copies forced, and returns the dump's `[AUTO]` and `[NO AUTO]` lines for `f`.
fn get_decision(source: &str, flags: &str) -> String {
    let dump = Sandbox::with_file("x.c", source)
        .compile_and_dump(&format!("$GCC -O3 -w -c x.c {flags} $PLUGIN {FORCE_ARGUMENTS}"));
    let prefixes = ["[AUTO]: f ", "[NO AUTO]: f ", "[NO AUTO]: every"];
    dump.lines().filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix))).collect()
}

fn assert_forced_copies_preserve_output(source: &str, flags: &str) {
    let sandbox = Sandbox::with_file(
        "x.c",
        &format!("#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n{source}"),
    );
    for level in ["-O2", "-O3"] {
        let lowest_level_arguments =
            if GCC.is_x86() { "$ARG-auto=v2 $ARG-auto-force=*" } else { "$ARG-auto=sve $ARG-auto-force=*" };
        let build_command = format!("$GCC {level} -w x.c $PLUGIN_FLAGS -o $OUT {flags} -lm");
        sandbox.assert_same_output_for_each(&build_command, &[FORCE_ARGUMENTS, lowest_level_arguments]);
    }
}

#[apply(test!)]
fn option_outside_allowlist_prevents_copies() {
    require_auto_support();
    let (safe_flags, unknown_options): (&str, &[&str]) = if GCC.is_x86() {
        (
            "-fcf-protection -mtune=skylake -msse3 -mno-avx512f -fno-plt",
            &[
                "-mfunction-return=thunk",
                "-ffixed-r8",
                "-mcmodel=large",
                "-mrecip",
                "-mfpmath=387",
                "-mveclibabi=svml",
            ],
        )
    } else {
        (
            "-mbranch-protection=standard -mcpu=cortex-a57",
            &[
                "-msve-vector-bits=256",
                "-ffixed-x16",
                "-mharden-sls=all",
                "-march=armv8-a+nosve",
                "-mlow-precision-div",
            ],
        )
    };
    let common_flags = "-g3 -Wall -std=c11 -fstack-protector-strong -fstack-clash-protection -ffile-prefix-map=a=b -fPIC \
                 -fexceptions -fno-omit-frame-pointer -funroll-loops -fno-strict-aliasing --param=inline-unit-growth=9 \
                 -fzero-call-used-regs=used-gpr -fno-trapv -fstack-check=no -fno-split-stack";
    assert_contains(
        &get_decision(SQUARE_LOOP_SOURCE, &format!("{common_flags} {safe_flags}")),
        "[AUTO]: f for",
    );
    for option in unknown_options.iter().chain(&[
        "-fpatchable-function-entry=2",
        "-finstrument-functions",
        "-ftrapv",
        "-fnon-call-exceptions",
        "-ftree-parallelize-loops=2",
    ]) {
        assert_contains(
            &get_decision(SQUARE_LOOP_SOURCE, option),
            &format!("({option} is not known to be safe)"),
        );
    }
    assert_contains(&get_decision(SQUARE_LOOP_SOURCE, "-pg"), "is not known to be safe");
    assert_contains(&get_decision(SQUARE_LOOP_SOURCE, "-ffreestanding"), "freestanding");
    if GCC.is_x86() {
        assert_contains(&get_decision(SQUARE_LOOP_SOURCE, "-mno-avx"), "disables a feature of the target");
        assert_contains(&get_decision(SQUARE_LOOP_SOURCE, "-m32"), "64-bit pointers");
        assert_contains(
            &get_decision(SQUARE_LOOP_SOURCE, "-march=x86-64-v3"),
            "already includes every feature",
        );
    }
}

#[apply(test!)]
fn construct_outside_allowlist_prevents_copy() {
    require_auto_support();
    let get_decision_with = |declaration: &str, statement: &str| {
        get_decision(
            &format!(
                "{declaration} {}",
                SQUARE_LOOP_SOURCE.replace("{ for", &format!("{{ {statement}; for"))
            ),
            "",
        )
    };
    assert_contains(
        &get_decision_with("__attribute__((hot, nonnull))", "__asm__ volatile(\"\" ::: \"memory\")"),
        "[AUTO]: f for",
    );
    for (declaration, statement, expected) in [
        ("", "__asm__ volatile(\"nop\")", "inline assembly"),
        ("__attribute__((section(\"custom\")))", "", "attribute `section`"),
        ("__attribute__((patchable_function_entry(2)))", "", "attribute `patchable_function_entry`"),
        ("", "*a = (long)__builtin_frame_address(0)", "__builtin_frame_address"),
        (
            "void big(void) __attribute__((error(\"big\")));",
            "n &= 255; for (int i = 0; i < n; i++) if (i > 300) big()",
            "[AUTO]: f for",
        ),
        ("void odd(void) __attribute__((warning(\"odd\")));", "if (n & 1) odd()", "`error` or `warning`"),
        (
            "struct S { int v __attribute__((vector_size(32), aligned(16))); } s; void g(struct S);",
            "g(s)",
            "vectors",
        ),
        (
            if GCC.is_x86() {
                "register long r __asm__(\"r15\");"
            } else {
                "register long r __asm__(\"x16\");"
            },
            "",
            "has a register",
        ),
    ] {
        assert_contains(&get_decision_with(declaration, statement), expected);
    }
}

#[apply(test!)]
fn copy_assumes_no_stricter_alignment_than_original() {
    require_x86();
    assert_forced_copies_preserve_output(
        "struct __attribute__((aligned(64))) S { float a[256], b[16]; };
         typedef float overaligned_float __attribute__((aligned(32)));
         #define NOINLINE __attribute__((noinline))
         NOINLINE void member(struct S *s, int n) { for (int i = 0; i < n; i++) s->a[i] = s->a[i] * s->a[i] + 1; }
         NOINLINE void copy_array(struct S *to, struct S *from) { for (int i = 0; i < 16; i++) to->b[i] = from->b[i]; }
         NOINLINE void via_typedef(overaligned_float *a, int n) { for (int i = 0; i < n; i++) ((float *)a)[i] += 2; }
         NOINLINE void assume_aligned(float *a, int n) { a = __builtin_assume_aligned(a, 32); for (int i = 0; i < n; i++) a[i] *= 3; }
         NOINLINE void misaligned(int *a, int n) { for (int i = 0; i < n; i++) a[i] = a[i] * 7 + 1; }
         int main(void) {
           char *block = aligned_alloc(64, 8192);
           for (int i = 0; i < 8192; i++) block[i] = 0;
           struct S *s = (struct S *)(block + 16), *t = (struct S *)(block + 2048 + 16);
           member(s, 256), copy_array(t, s), via_typedef(s->a, 256), assume_aligned(s->a, 256), misaligned((int *)(block + 4097), 500);
           printf(\"%g %d\\n\", s->a[200], block[4101]);
         }",
        "",
    );
}

#[apply(test!)]
fn copies_preserve_floating_point_results() {
    require_auto_support();
    let source = "#include <complex.h>
        #define KERNEL(name, statement) __attribute__((noinline)) double name(double *restrict o, double *restrict a, int n) { \\
          double s = -0.0; for (int i = 0; i < n; i++) statement; return s; }
        KERNEL(sum, s += a[i] * a[i + 1])
        KERNEL(conditional_sum, if (a[i] > 9) s += a[i])
        KERNEL(truncated, o[i] = (int)a[i])
        KERNEL(ratio, o[i] = a[i] / a[0] * a[i] - .01)
        KERNEL(minimum, s = a[i] < s ? a[i] : s)
        KERNEL(fused, o[i] = fma(a[i], a[i + 1], .1))
        KERNEL(mixed, o[i] = fma(a[i], .3, .1) * a[i] + .7)
        KERNEL(negated, o[i] = -fma(a[i], 1, -a[i]))
        KERNEL(rounded, o[i] = floor(a[i]) + ceil(a[i] / 9))
        KERNEL(product, (o[i / 2 * 2] = a[i] * a[2] - a[i + 1] * a[3], o[i / 2 * 2 + 1] = a[i] * a[3] + a[i + 1] * a[2], i++))
        KERNEL(libm_calls, o[i] = sin(a[i]) + exp(a[i]))
        double a[1002], o[1002];
        int main(void) {
          double (*kernels[])(double *restrict, double *restrict, int) = {sum, conditional_sum, truncated, ratio, minimum, fused, mixed, negated, rounded, product, libm_calls};
          for (volatile int i = 0; i < 1002; i++) a[i] = (i % 13 - 6.3) / (i % 7 + 1.7);
          for (int f = 0; f < 11; f++) {
            unsigned long digest = 0;
            printf(\"%a \", kernels[f](o, a, 1000));
            for (volatile int i = 0; i < 8000; i++) digest = digest * 31 + ((unsigned char *)o)[i];
            printf(\"%lx\\n\", digest);
          }
        }";
    for flags in ["", "-ffp-contract=off -fno-math-errno", "-ffast-math"] {
        assert_forced_copies_preserve_output(source, flags);
    }
}

#[apply(test!)]
fn cpu_dependent_results_require_fma_argument() {
    require_auto_support();
    let division_source = "void f(float *a, int n) { for (int i = 0; i < n; i++) a[i] = a[i] / 3; }";
    let unsafe_math_flags = ["-ffast-math", "-freciprocal-math", "-ffinite-math-only", "-fno-signed-zeros"];
    for option in unsafe_math_flags {
        assert_contains(&get_decision(division_source, option), option);
        assert_contains(
            &get_decision(division_source, &format!("{option} $PLUGIN $ARG-fma")),
            "[AUTO]: f for",
        );
    }
    assert_contains(&get_decision(SQUARE_LOOP_SOURCE, "-ffast-math"), "[AUTO]: f for");
    let simd_call_source = "__attribute__((simd(\"notinbranch\"), const)) double sin(double);
        void f(double *restrict a, double *restrict b, int n) { for (int i = 0; i < n; i++) b[i] = sin(a[i]); }";
    assert_contains(&get_decision(simd_call_source, ""), "vector variants");
    if GCC.is_x86() {
        let fma_source =
            "void f(double *a, int n) { for (int i = 0; i < n; i++) a[i] = __builtin_fma(a[i], 3, 1); }";
        assert_contains(
            &Sandbox::with_file("x.c", fma_source).compile_and_dump("$GCC -O2 -c x.c $PLUGIN $ARG-auto"),
            "no call to fma",
        );
    } else {
        assert_contains(
            &get_decision(&division_source.replace("float", "_Float16").replace("/ 3", "/ a[0]"), ""),
            "16-bit",
        );
    }
}

#[apply(test!)]
fn lto_copy_ignores_isa_of_other_units() {
    require_x86();
    let main_source = "#include <stdio.h>\nint v[999]; void g(int *, int);
        int main(int c, char **w) { f(v, 998 + c); if (c > 5) g(v, c); printf(\"%d\\n\", v[5]); }";
    let sandbox =
        Sandbox::with_file("x.c", &format!("__attribute__((noinline)) {SQUARE_LOOP_SOURCE}{main_source}"));
    sandbox.write_file("wide.c", SQUARE_LOOP_SOURCE.replace("f(", "g("));
    sandbox.run_ok("$GCC -O3 -flto -c x.c; $GCC -O3 -flto -mavx512f -c wide.c");
    sandbox.assert_same_output("$GCC -O3 -flto x.o wide.o $PLUGIN_FLAGS -o $OUT", FORCE_ARGUMENTS);
}

#[apply(test!)]
fn copies_link_after_objcopy_and_without_libraries() {
    require_auto_support();
    let sandbox = Sandbox::with_file(
        "f.c",
        &format!(
            "__attribute__((noinline)) {SQUARE_LOOP_SOURCE} int g(int *a, int n) {{ for (int i = 0; i < n; i++) a[i] *= a[i] + 2; f(a, n); return a[0]; }}"
        ),
    );
    sandbox.write_file("h.c", SQUARE_LOOP_SOURCE.replace("f(", "h("));
    sandbox.write_file(
        "main.c",
        "#include <stdio.h>\nint g(int *, int), v[99]; void h(int *, int);
        void f(int *a, int n) { *a = 41; } int main(void) { h(v, 99); printf(\"%d\\n\", g(v, 99)); }",
    );
    let objcopy = "$($GCC -print-prog-name=objcopy) --localize-hidden --weaken-symbol=f";
    let build_command = format!(
        "$GCC -O3 -c f.c h.c $PLUGIN_FLAGS; {objcopy} f.o; {objcopy} h.o; $GCC main.c f.o h.o -Wl,--warn-common,--fatal-warnings -o $OUT"
    );
    sandbox.assert_same_output(&build_command, FORCE_ARGUMENTS);
    sandbox.run_ok(
        "nm h.o | grep h.auto_; $GCC -nostdlib -static -e h h.o; $GCC -nostdlib -shared -Wl,-z,defs h.o",
    );
}

#[apply(test!)]
fn copies_neither_add_nor_hide_warnings() {
    let sandbox = Sandbox::with_file("x.c", "unsigned char key[16]; void use(int *);
        static inline void mix(unsigned char *d, const unsigned char *a, unsigned long n) { while (n--) *d++ ^= *a++; }
        void set(const unsigned char *in, unsigned long n) { mix(key, in, n); }
        void stack(const int *in, int n) { int b[100]; for (int i = 0; i < n; i++) b[i] = in[i] * in[i]; use(b); }
        int unset(int *a, int n) { int last; for (int i = 0; i < n; i++) last = a[i] *= 3; return last + key[17]; }");
    let collect_warnings = |plugin_flags: &str| {
        let stderr = sandbox
            .expect_status(
                0,
                &format!("$GCC -O3 -Wall -Wstack-usage=64 -Wframe-larger-than=64 -c x.c {plugin_flags}"),
            )
            .stderr;
        stderr.lines().filter(|line| line.contains("warning:")).map(str::to_owned).collect::<Vec<_>>()
    };
    assert!(collect_warnings("").len() > 2);
    assert_eq!(collect_warnings(&format!("$PLUGIN {FORCE_ARGUMENTS}")), collect_warnings(""));
}

#[apply(test!)]
fn type_walk_visits_each_type_once() {
    // Each of the 4000 members has 24 nested unions, and 200 calls pass them all, so a walk without a cache is slow.
    require_auto_support();
    let unions: String =
        (1..24).map(|index| format!("union u{index} {{ union u{} a; }};", index - 1)).collect();
    let members: String = (0..4000).map(|index| format!("union u23 m{index};")).collect();
    let source = format!(
        "union u0 {{ long a[4]; }}; {unions} union all {{ {members} }} *all; void use(union all); {}",
        SQUARE_LOOP_SOURCE.replace("{ for", &format!("{{ {} for", "use(*all);".repeat(200)))
    );
    assert_contains(&get_decision(&source, ""), "[AUTO]: f for");
}

#[apply(test!)]
fn auto_exclude_matches_templates_and_anonymous_namespaces() {
    require_auto_support();
    let sandbox = Sandbox::with_file("x.cc", "template <class T, int N> __attribute__((noinline)) void mix(T *a, int n) { for (int i = 0; i < n; i++) a[i] *= a[i] + N; }
        namespace { __attribute__((noinline)) void hidden(int *a, int n) { for (int i = 0; i < n; i++) a[i] *= a[i] + 9; } }
        void use(int *a, int n) { mix<int, 3>(a, n), mix<int, 4>(a, n), hidden(a, n); }");
    let count_excluded = |names: &str| {
        let dump = sandbox
            .compile_and_dump(&format!("$GXX -O3 -c x.cc $PLUGIN $ARG-auto $ARG-auto-exclude='{names}'"));
        dump.matches("(excluded by name)").count()
    };
    assert_eq!(["mix", "hidden", "mix<int, 3>,hidden", "void"].map(count_excluded), [2, 1, 2, 0]);
}
