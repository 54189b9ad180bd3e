//! Findings and advice. Each file in `tests/advice` is a regression test, with its flags and finding ids:
//!
//! ```text
//! // flags: -O3
//! // expect: dead-ifdef
//! // never: single-body
//! ```

use libtest_mimic::Trial;
use serde_json::Value;

use crate::fixture::Fixture;
use crate::harness::create_test;
use crate::support::{GCC, POPCOUNT_SOURCE, Sandbox, assert_contains};

const RECORD_FLAGS: &str = "$PLUGIN $ARG-record";

/// Copies the fixtures into a sandbox, so that their source locations have no directory.
fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run_ok("cp project/tests/advice/* .");
    sandbox
}

fn list_finding_ids(report: &Value) -> Vec<&str> {
    let functions = report["functions"].as_array().unwrap().iter();
    let findings = functions.flat_map(|function| function["findings"].as_array().unwrap());
    findings.map(|finding| finding["id"].as_str().unwrap()).collect()
}

/// Compiles `x.o` with `arguments`, and returns its text report.
fn compile_and_report(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.run_ok(&format!("$GCC -c -o x.o {RECORD_FLAGS} {arguments}; clonescan report --all x.o"))
}

pub fn generate_tests() -> Vec<Trial> {
    let create_fixture_test = |fixture: Fixture| {
        create_test(&format!("{}::fixtures::{}", module_path!(), fixture.file_name), move || {
            check_fixture(&fixture)
        })
    };
    Fixture::load_directory("advice").into_iter().map(create_fixture_test).collect()
}

fn check_fixture(fixture: &Fixture) {
    let sandbox = create_sandbox();
    let text = compile_and_report(&sandbox, &format!("{} {}", fixture.file_name, fixture.get_flags()));
    let report = sandbox.get_report("x.o");
    let finding_ids = list_finding_ids(&report);
    let is_fixed_in_gcc = fixture.file_name == "throws.cc" && GCC.major_version >= 13;
    for id in fixture.get_directives("expect") {
        assert_eq!(finding_ids.contains(&id), !is_fixed_in_gcc, "finding {id}:\n{text}");
    }
    for id in fixture.get_directives("never") {
        assert!(!finding_ids.contains(&id), "unexpected finding {id}:\n{text}");
    }
    for claim in ["emove the attribute", "faster", "a loss"] {
        assert!(!text.contains(claim), "unsupported claim `{claim}`:\n{text}");
    }
}

#[apply(test!)]
fn remedy_clears_its_finding() {
    let sandbox = create_sandbox();
    for (id, fixed_arguments) in [
        ("shadowing", "-O3 avx2_hides_fma.c -DNO_AVX2"),
        ("lost-inlining", "-O3 cloned_helper.c -DFIX"),
        ("uncloned-loop", "-O3 loop_in_callee.c -DFIX"),
        ("unoptimised", "-O3 debug_build.c"),
        ("dead-ifdef", "-O3 dead_intrinsics.c -mavx2"),
        ("baseline-crash", "-O3 throws.cc -Dthrow=return"),
    ] {
        let text = compile_and_report(&sandbox, fixed_arguments);
        assert!(!text.contains(id), "{text}");
    }
}

#[apply(test!)]
fn advised_list_omits_harmful_targets() {
    let sandbox = create_sandbox();
    assert_contains(
        &compile_and_report(&sandbox, "-O3 avx2_hides_fma.c"),
        r#"use: target_clones("default", "fma")"#,
    );
    let stronger_list = r#"use: target_clones("default", "avx512f", "arch=x86-64-v3")"#;
    assert_eq!(
        compile_and_report(&sandbox, "-O3 avx2_calls_fma.c").contains(stronger_list),
        GCC.major_version >= 12
    );
    let text = compile_and_report(&sandbox, "-O3 useful_but_slower.c");
    assert!(
        text.contains("already the shortest") && text.contains("clonescan tune") && !text.contains("use:"),
        "{text}"
    );
}

#[apply(test!)]
fn prune_does_not_change_findings_or_advised_lists() {
    let sandbox = create_sandbox();
    // The two CPU models get identical code, so prune removes one of them.
    sandbox.run_ok(
        r#"sed 's/"arch=icelake-server"/"avx2", "arch=skylake-avx512", "arch=cooperlake"/' \
        project/tests/cases/x86_64/lost_inlining.c > models.c"#,
    );
    for name in ["models.c", "avx2_calls_fma.c", "cloned_helper.c", "dead_intrinsics.c", "loop_in_callee.c"] {
        let [unpruned, pruned] = ["", "$ARG-prune"].map(|prune_flag| {
            let text = compile_and_report(&sandbox, &format!("-O3 {name} {prune_flag}"));
            let report = sandbox.get_report("x.o");
            let finding_ids = list_finding_ids(&report)
                .into_iter()
                .filter(|id| !["redundant", "unreachable", "model-only"].contains(id));
            let lists = text.lines().filter(|line| line.contains("use:") || line.contains("Keep this"));
            assert!(!text.contains("saves 0 bytes"), "{text}");
            finding_ids.chain(lists).collect::<Vec<_>>().join("\n")
        });
        assert!(!unpruned.is_empty() && !unpruned.contains("cooperlake"), "{unpruned}");
        assert_eq!(unpruned, pruned, "{name}");
    }
}

#[apply(test!)]
fn list_shortened_by_plan_gets_no_advice() {
    let sandbox = Sandbox::with_file("x.c", POPCOUNT_SOURCE);
    assert_contains(&compile_and_report(&sandbox, "-O2 x.c"), "now: default, popcnt, sse3");
    sandbox.run_ok("clonescan report --format plan x.o > plan");
    let text = compile_and_report(&sandbox, "-O2 x.c $ARG-plan=plan");
    assert!(text.contains("popcnt") && !text.contains("Advice"), "{text}");
}

#[apply(test!)]
fn small_helper_gets_no_advised_list() {
    let sandbox = create_sandbox();
    sandbox.run_ok("cp project/tests/cases/x86_64/simd_callee.c .");
    // The resolver never selects sse4.2.
    sandbox.write_file(
        "hidden.c",
        "#define CLONED __attribute__((target_clones(\"default\", \"sse4.2\", \"popcnt\")))
         CLONED int half(int x) { return x >> 1; }
         CLONED void halve(int *p, int n) { for (int i = 0; i < n; i++) p[i] = half(p[i]); }",
    );
    for arguments in ["-O3 cloned_helper.c", "-O3 -fopenmp-simd simd_callee.c", "-O3 hidden.c"] {
        let text = compile_and_report(&sandbox, arguments);
        assert_contains(&text, "Remove target_clones, so that");
        assert!(!["use:", "_ZGV", "flatten"].iter().any(|part| text.contains(part)), "{text}");
    }
}

#[apply(test!)]
fn shorter_list_names_lost_benefit() {
    let sandbox = Sandbox::with_file(
        "x.c",
        "#define CLONED __attribute__((target_clones(\"default\", \"sse4.1\", \"avx2\")))
         CLONED void f(int *p, int n) { for (int i = 0; i < n; i++) p[i] *= p[i]; }
         CLONED int g(unsigned x) { return __builtin_popcount(x); }",
    );
    // An earlier step has removed sse4.1, so CPUs with AVX2 would run the default variant.
    let text = compile_and_report(&sandbox, "-O3 x.c");
    assert_contains(
        &text,
        "f loses variant 'avx2' (256-bit vectors in the loop at x.c:2; default has 128-bit vectors)",
    );
}

#[apply(test!)]
fn vectorization_blocker_is_named_and_its_remedy_works() {
    let attribute = "__attribute__((target_clones(\"default\", \"avx\")))";
    let sum_source = "float f(float *p, int n) { float s = 0; while (n--) s += *p++; return s; }";
    let sqrt_source = "void f(float *p, int n) { for (int i = 0; i < n; i++) p[i] = __builtin_sqrtf(p[i]); }";
    for (source, flags, expected) in [
        (sum_source, "-O2", "must run in order"),
        (sqrt_source, "-O2", "errno"),
        (sqrt_source, "-O3", "errno"),
    ] {
        let sandbox = Sandbox::with_file("x.c", &format!("{attribute} {source}"));
        let text = compile_and_report(&sandbox, &format!("{flags} x.c"));
        assert_contains(&text, expected);
        let remedy = text.split_once("build it with ").unwrap().1.lines().next().unwrap();
        assert_contains(
            &compile_and_report(&sandbox, &format!("{remedy} x.c")),
            "256-bit vectors in the loop",
        );
    }
    for source in [
        sum_source.replace("float", "long double"),
        sum_source.replace("s += *p++", "s = p[n] > s ? p[n] : s"),
    ] {
        let text =
            compile_and_report(&Sandbox::with_file("x.c", &format!("{attribute} {source}")), "-O2 x.c");
        assert!(!text.contains("must run in order"), "{text}");
    }
}

#[apply(test!)]
fn loop_around_external_call_is_not_attributed_to_optimization_level() {
    let sandbox = Sandbox::with_file(
        "x.c",
        "void scale(float *); __attribute__((target_clones(\"default\", \"sse3\")))
         void f(float **rows, int n) { for (int i = 0; i < n; i++) scale(rows[i]); }",
    );
    for flags in ["-O2", "-O3"] {
        let text = compile_and_report(&sandbox, &format!("{flags} x.c"));
        assert_eq!(list_finding_ids(&sandbox.get_report("x.o")), ["redundant", "single-body"], "{text}");
        assert_contains(
            &text,
            "If the hot code is in a callee in another translation unit, move the attribute to that callee.",
        );
        assert!(!text.contains("Remove the attribute"), "{text}");
    }
}

#[apply(test!)]
fn report_names_build_configuration() {
    let sandbox = create_sandbox();
    for (flags, expected) in [
        ("-O3 -fsanitize=thread", "-fsanitize=thread instruments"),
        ("-O3 -fprofile-generate", "a static program crashes"),
        ("-O3 -fsanitize=address", "built with a sanitizer"),
        ("-O3 -fno-tree-vectorize", "with the vectorizer disabled"),
        ("-Os", "built for size"),
    ] {
        assert_contains(&compile_and_report(&sandbox, &format!("debug_build.c {flags}")), expected);
    }
}

#[apply(test!)]
fn versions_are_unreachable_only_in_program_without_resolver() {
    let sandbox = create_sandbox();
    sandbox.write_file(
        "caller.cc",
        "[[gnu::target(\"default\")]] const char *get_target(); [[gnu::target(\"avx2\")]] const char *get_target();
        int main() { return !get_target(); }",
    );
    sandbox.run_ok(&format!(
        "$GXX -O3 -fPIC -DLIB -c never_dispatched.cc -o lib.o {RECORD_FLAGS}; $GXX -shared lib.o -o lib.so
         $GXX never_dispatched.cc lib.o -o plain; $GXX caller.cc lib.o -o dispatched"
    ));
    for (path, expected) in [("plain", true), ("dispatched", false), ("lib.o", false), ("lib.so", false)] {
        assert_eq!(list_finding_ids(&sandbox.get_report(path)).contains(&"unreachable"), expected, "{path}");
    }
}

#[apply(test!)]
fn template_size_counts_once_per_unit() {
    let sandbox = create_sandbox();
    sandbox.run_ok(&format!(
        "for n in 1 2 3; do $GXX -O3 -fPIC -DN=$n -c template_in_many_units.cc -o $n.o {RECORD_FLAGS}; done
         $GXX -shared [123].o -o all.so; $GXX -shared 1.o -o one.so; $GXX -shared 2.o -o two.so"
    ));
    let total_size = sandbox.run_ok("nm -S -td all.so | awk '/ t .*axpy/ { sum += $2 } END { print sum }'");
    let bytes: u64 = total_size.trim().parse().unwrap();
    let totals = &sandbox.get_report("all.so")["totals"];
    assert_eq!([&totals["bytes"], &totals["repeated_bytes"]], [bytes, bytes / 3 * 2]);
    assert_eq!(sandbox.get_report("one.so two.so")["totals"]["repeated_bytes"], 0);
    sandbox.run_ok(&format!(
        "for n in 1 2; do $GXX -O3 -DN=$n -c template_in_many_units.cc -o $n.o {RECORD_FLAGS} $ARG-prune; done"
    ));
    assert_eq!(sandbox.get_report("1.o 2.o")["totals"]["repeated_bytes"], 0);
}

#[apply(test!)]
fn template_instances_share_attribute_across_units_and_baselines() {
    let sandbox = create_sandbox();
    sandbox.run_ok(&format!(
        "head -n -2 template_instances.cc > total.h
         compile_unit() {{ printf '#include \"total.h\"\\ntemplate %s total(const %s *, long);' \"$1\" \"$1\" |
                   $GXX -O3 -xc++ -c - -o $2 {RECORD_FLAGS}; }}
         compile_unit int int.o; compile_unit 'long double' long.o; compile_unit __int128 wide.o"
    ));
    assert!(list_finding_ids(&sandbox.get_report("long.o")).contains(&"single-body"));
    assert!(!list_finding_ids(&sandbox.get_report("long.o int.o")).contains(&"single-body"));

    sandbox.expect_status(1, "clonescan check wide.o");
    sandbox.write_file("stored", "clonescan-baseline 1\nredundant total.h _Z5totalIeET_PKS0_l avx2\n");
    sandbox.run_ok(
        "clonescan check long.o --write-baseline written
        for baseline in stored written; do clonescan check long.o wide.o --baseline $baseline; done",
    );
}

#[apply(test!)]
fn diff_accepts_any_name_form_and_directory_and_shows_callees() {
    let sandbox = create_sandbox();
    assert_contains(&compile_and_report(&sandbox, "-O3 names.cc"), "in the loop at names.cc:1");
    let reported_name = sandbox.get_report("x.o")["functions"][0]["name"].as_str().unwrap().to_owned();
    for name in ["sum", "Vec::sum", "Vec<3>::sum", "Vec<3ul>::sum(int const*, int) const", &reported_name] {
        assert_contains(&sandbox.run_ok(&format!("clonescan diff . '{name}'")), "+++ Vec<3>::sum.avx2");
    }
    compile_and_report(&sandbox, "-O2 explicit_fma.c");
    assert_contains(&sandbox.run_ok("clonescan diff x.o smooth"), "-  call <fma>");
}

#[apply(test!)]
fn report_shows_rejections_and_plan_measurements() {
    let sandbox = Sandbox::with_file(
        "x.c",
        "void f(int *p, int n) { for (int i = 0; i < n; i++) { p[i]++; asm(\"nop\"); } }",
    );
    assert_contains(&compile_and_report(&sandbox, "-O2 x.c $ARG-auto"), "f at x.c:1: it has inline assembly");
    sandbox.run_ok("cp project/src/format/plan/version-1.toml speeds");
    for paths in ["x.o --plan speeds", "x.o speeds", "speeds"] {
        let text = sandbox.run_ok(&format!("clonescan report {paths}"));
        for expected in ["x86-64-v3: 1.50 ± 0.03", "A \"CPU\"", "not measured: avx512f"] {
            assert_contains(&text, expected);
        }
    }
    sandbox.run_ok(
        "clonescan report --format json x.o speeds > x.json
        /usr/bin/python3 -m jsonschema -i x.json project/docs/report.schema.json",
    );
}

#[apply(test!)]
fn wider_vectors_without_remaining_loop_are_not_shadowed() {
    let sandbox = Sandbox::with_file(
        "x.c",
        "__attribute__((target_clones(\"default\", \"sse4.1\", \"avx\", \"avx2\")))
         void f(unsigned char *restrict a, signed char *restrict b, int *restrict r) {
           for (int i = 0; i < 64; i++)
             r[i] += a[4*i] * b[4*i] + a[4*i+1] * b[4*i+1] + a[4*i+2] * b[4*i+2] + a[4*i+3] * b[4*i+3]; }",
    );
    let report = sandbox.run_ok("$GCC -O3 -c x.c $PLUGIN $ARG-record; clonescan report --all x.o");
    assert!(report.contains("256-bit") && !report.contains("shadowing"), "{report}");
}
