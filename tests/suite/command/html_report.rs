//! Tests of the HTML report in Chromium.

use std::collections::BTreeSet;

use crate::browser::{Browser, PooledBrowser};
use crate::support::{POPCOUNT_SOURCE, Sandbox, assert_contains};

const MOBILE_WIDTH: u32 = 390;
const DESKTOP_WIDTH: u32 = 1280;

/// The file name contains HTML markup, and the demangled name of `wide` is wider than the viewport.
const CLONED_SOURCE: &str = r#"#line 1 "</script><b id=x>\"&.cc"
    struct S { unsigned v; };
    __attribute__((target_clones("default", "sse3", "popcnt"))) int operator<(S a, S b) { return __builtin_popcount(a.v ^ b.v); }
    __attribute__((target_clones("default", "popcnt"))) int bits(unsigned x) { return __builtin_popcount(x); }
    template <class A, class B> struct Pair {};
    template <class T> using Deep = Pair<Pair<Pair<T, T>, Pair<T, T>>, Pair<Pair<T, T>, Pair<T, T>>>;
    template <class T> __attribute__((target_clones("default", "popcnt"))) int wide(long x) { return __builtin_popcountl(x); }
    template int wide<Deep<Deep<S>>>(long);"#;

const LOOP_SOURCE: &str = "void scale(int *p, int n) { for (int i = 0; i < n; i++) p[i] *= p[i]; }";

fn generate_reports() -> (PooledBrowser, Sandbox) {
    let sandbox = Sandbox::with_file("x.cc", CLONED_SOURCE);
    sandbox.write_file("loop.c", LOOP_SOURCE);
    sandbox.run_ok("write_report() { $GCC -O3 -c -o x.o $PLUGIN $ARG-record $2; clonescan report --format html x.o $3 > $1.html; }
        write_report plain x.cc; write_report pruned \"x.cc $ARG-prune\"; write_report auto \"loop.c $ARG-auto\"; write_report empty loop.c
        write_report tuned x.cc project/src/format/plan/version-1.toml");
    (PooledBrowser::acquire(), sandbox)
}

#[apply(test!)]
fn each_build_mode_shows_summary_without_overflow_on_mobile() {
    let (browser, sandbox) = generate_reports();
    for (page, expected, unexpected) in [
        ("plain", "7 variants of 3 functions", "Measured"),
        ("pruned", "prune removed 1 variant, saving", "Measured"),
        ("auto", "scale for x86-64-v3", "0 variants"),
        ("tuned", "1.50 ± 0.03, faster", "has no timing data"),
        ("empty", "This build has no clones", "Bytes by target"),
    ] {
        browser.open_page(&sandbox.get_path(&format!("{page}.html")), MOBILE_WIDTH);
        let text = browser.get_visible_text();
        assert!(text.contains(expected) && !text.contains(unexpected), "{page}: {text}");
        let overflow_script = "[...document.querySelectorAll('html, #scroller, tr')]
            .filter((element) => element.scrollWidth > element.clientWidth || (element.matches('tr') && element.clientHeight > 150))
            .map((element) => element.textContent).join()";
        assert_eq!(browser.evaluate(overflow_script), "", "{page}");
        assert_eq!(browser.evaluate("document.querySelectorAll('b').length"), 0);
    }
}

#[apply(test!)]
fn keyboard_input_copies_filters_sorts_and_expands() {
    let (browser, sandbox) = generate_reports();
    let initials_script =
        "[...document.querySelectorAll('.name')].map((cell) => cell.textContent[0]).join('')";
    let sort_order_script = "[...document.querySelectorAll('[aria-sort]')].map((th) => `${th.textContent} ${th.ariaSort}`).join()";
    for width in [1200, MOBILE_WIDTH] {
        browser.open_page(&sandbox.get_path("empty.html"), width);
        browser.open_page(&sandbox.get_path("plain.html"), width);
        browser.focus_with_tab(".snippet button");
        browser.press_enter();
        assert_eq!(browser.evaluate("String(getSelection())"), r#"target_clones("default", "popcnt")"#);
        browser.focus_with_tab("summary");
        browser.press_enter();
        assert_contains(&browser.get_visible_text(), "Also dropping popcnt");

        assert_eq!(
            [browser.evaluate(initials_script), browser.evaluate(sort_order_script)],
            ["obw", "Wasted descending"]
        );
        browser.focus_with_tab("#header-row button");
        for expected in [["bow", "Function ascending"], ["wob", "Function descending"]] {
            browser.press_enter();
            assert_eq!([browser.evaluate(initials_script), browser.evaluate(sort_order_script)], expected);
        }
        browser.click_element("#filter");
        browser.type_text("REDUNDANT .cc:2");
        assert_eq!(browser.evaluate(initials_script), "o");
        browser.focus_with_tab(".name button");
        browser.press_enter();
        assert_contains(&browser.get_visible_text(), "Remedy: use the list");
        browser.click_element(".cell");
        assert!(!browser.get_visible_text().contains("Remedy"));
    }
}

/// Compiles `source` as C++ with `flags`, and opens the HTML report made with `report_arguments`.
/// Returns the browser and the text report.
fn open_report(
    sandbox: &Sandbox,
    source: &str,
    flags: &str,
    report_arguments: &str,
) -> (PooledBrowser, String) {
    sandbox.write_file("x.cc", source);
    let text_report = sandbox.run_ok(&format!(
        "$GXX -O3 -c x.cc $PLUGIN $ARG-record {flags}
         clonescan report --format json x.o {report_arguments} > x.json
         /usr/bin/python3 -m jsonschema -i x.json project/docs/report.schema.json
         clonescan report --format html x.o {report_arguments} > x.html
         clonescan report --all x.o {report_arguments}"
    ));
    let browser = PooledBrowser::acquire();
    browser.open_page(&sandbox.get_path("x.html"), DESKTOP_WIDTH);
    (browser, text_report)
}

/// Expands every table row and every `details` element, and returns the visible text.
fn get_expanded_text(browser: &Browser) -> String {
    browser.evaluate("document.querySelectorAll('.function, summary').forEach((element) => element.click())");
    browser.get_visible_text()
}

fn get_row_names(browser: &Browser) -> Vec<String> {
    let names = browser.evaluate("[...document.querySelectorAll('.name')].map((cell) => cell.textContent)");
    serde_json::from_value(names).unwrap()
}

fn set_filter(browser: &Browser, query: &str) {
    browser.click_element("#filter");
    browser.evaluate("document.activeElement.select()");
    browser.type_text(query);
}

#[apply(test!)]
fn finding_shows_rule_summary() {
    let sandbox = Sandbox::new();
    let (browser, _) = open_report(&sandbox, POPCOUNT_SOURCE, "", "");
    assert_contains(
        &get_expanded_text(&browser),
        "redundant: a variant has the same or equivalent code as another",
    );
}

#[apply(test!)]
fn redundant_remedy_names_prune_when_target_must_stay() {
    let source = r#"
        __attribute__((target_clones("default", "avx", "bmi2"))) float add(float a, float b) { return a + b; }
        #define WIDE __attribute__((target_clones("default", "sse3", "popcnt", "avx2")))
        WIDE int count(unsigned x) { return __builtin_popcount(x); }
        WIDE void scale(int *p, int n) { for (int i = 0; i < n; i++) p[i] *= __builtin_popcount(n); }"#;
    let sandbox = Sandbox::new();
    let (browser, text_report) = open_report(&sandbox, source, "", "");
    for report in [get_expanded_text(&browser), text_report] {
        assert_contains(
            &report,
            "emedy: use the plugin's prune argument: bmi2 must stay in the list, because some CPUs would \
             otherwise fall through to a variant with different code",
        );
        assert_contains(
            &report,
            "emedy: use the advised list, and the plugin's prune argument for the rest: avx2 must stay in the \
             list, because scale shares the list and has different code there",
        );
    }
}

#[apply(test!)]
fn known_crash_precedes_summary_and_advice() {
    let sandbox = Sandbox::new();
    let (browser, text_report) = open_report(&sandbox, POPCOUNT_SOURCE, "-fsanitize=thread", "");
    for report in [browser.get_visible_text(), text_report] {
        let (before_summary, _) = report.split_once("3 variants of 1 function").unwrap();
        for expected in [
            "This build can crash",
            "x.cc:2: bits: -fsanitize=thread instruments the resolver",
            "__SANITIZE_THREAD__",
        ] {
            assert_contains(before_summary, expected);
        }
    }
}

/// Halves the time of a function that takes 50% of the workload: a speed-up of 1 / 0.75.
const PLAN: &str = r#"version = 1
    [[function]]
    name = "_Z5scalePii"
    copies = ["x86-64-v3"]
    [[function.timing]]
    cpu = "Zen"
    workload = "./run"
    share = 0.5
    speeds = [
        { version = "default", speed = 1.0, error = 0.02, bytes = 50 },
        { version = "x86-64-v3", speed = 2.0, error = 0.02, bytes = 96 },
        { version = "x86-64-v4", speed = 2.02, error = 0.02, bytes = 96 },
    ]"#;

#[apply(test!)]
fn tuned_report_opens_with_speedup_and_built_versions() {
    let empty_plan = PLAN.replace(r#"copies = ["x86-64-v3"]"#, "");
    for (plan, flags, speedup, built_versions) in [
        (PLAN, "$ARG-plan=x.plan", "1.33", "The plan added 1 version of 1 function"),
        (PLAN, "", "1.33", "This build has none of the plan's versions"),
        (&empty_plan, "$ARG-plan=x.plan", "1.00", "The plan builds only default versions"),
    ] {
        let sandbox = Sandbox::with_file("x.plan", plan);
        let (browser, text_report) = open_report(&sandbox, LOOP_SOURCE, flags, "--plan x.plan");
        let headline =
            format!("Estimated speed with the plan: {speedup} times the default's, for ./run on Zen");
        assert_eq!(browser.evaluate("document.querySelector('#totals li').textContent"), headline);
        assert_eq!(text_report.lines().next().unwrap(), headline);
        for report in [browser.get_visible_text(), text_report] {
            assert_contains(&report, built_versions);
            assert!(!report.contains("no clones"), "{report}");
        }
    }
}

#[apply(test!)]
fn pruned_report_marks_only_removed_sizes_as_estimates() {
    // The sse3 variant is equivalent to the default. An identical variant would have the default's exact size.
    let source = r#"__attribute__((target_clones("default", "sse3", "avx2"))) void square(int *p, int n) {
        _Pragma("omp parallel for") for (int i = 0; i < n; i++) p[i] *= p[i];
    }"#;
    let sandbox = Sandbox::new();
    let (browser, _) = open_report(&sandbox, source, "-fopenmp $ARG-prune", "");
    let text = get_expanded_text(&browser);
    for expected in ["sse3, ~", " bytes, ~", "A ~ before a size marks an estimate"] {
        assert_contains(&text, expected);
    }
    assert!(!text.contains("default, ~"), "{text}");
}

#[apply(test!)]
fn back_navigation_applies_restored_filter() {
    let (browser, sandbox) = generate_reports();
    browser.open_page(&sandbox.get_path("plain.html"), DESKTOP_WIDTH);
    set_filter(&browser, "bits");
    browser.open_page(&sandbox.get_path("empty.html"), DESKTOP_WIDTH);
    browser.navigate_back();
    browser.wait_until("document.querySelector('#filter').value == 'bits'");
    browser.wait_until("document.querySelectorAll('.function').length == 1");
    assert_eq!(get_row_names(&browser), ["bits"]);
}

#[apply(test!)]
fn filter_matches_verdicts_and_targets() {
    let source = r#"
        __attribute__((target_clones("default", "avx"))) float add(float a, float b) { return a + b; }
        __attribute__((target_clones("default", "sse3", "popcnt"))) int bits(unsigned x) { return __builtin_popcount(x); }"#;
    let sandbox = Sandbox::new();
    let (browser, _) = open_report(&sandbox, source, "", "");
    for (query, expected) in [
        ("marginal", &["add"][..]),
        ("useful", &["bits"]),
        ("identical", &["bits"]),
        ("avx", &["add"]),
        ("popcnt useful", &["bits"]),
        ("sse3 useful", &[]),
    ] {
        set_filter(&browser, query);
        assert_eq!(get_row_names(&browser), expected, "{query}");
    }
}

#[apply(test!)]
fn copy_button_restores_its_label() {
    let sandbox = Sandbox::new();
    let (browser, _) = open_report(&sandbox, POPCOUNT_SOURCE, "", "");
    browser.evaluate(
        "window.labels = [], new MutationObserver(([{ target }]) => labels.push(target.textContent))
            .observe(document.querySelector('.snippet button'), { childList: true })",
    );
    browser.click_element(".snippet button");
    browser.wait_until("labels.length == 2");
    assert_eq!(browser.evaluate("labels.join()"), "Copied,Copy");
}

#[apply(test!)]
fn reasons_fit_viewport_when_table_scrolls() {
    let source = r#"__attribute__((target_clones("default", "mmx", "sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2",
        "popcnt", "avx", "avx2", "fma", "bmi", "bmi2", "avx512f", "arch=haswell", "arch=skylake", "arch=znver2")))"#;
    let sandbox = Sandbox::new();
    let (browser, _) = open_report(&sandbox, &format!("{source} {LOOP_SOURCE}"), "", "");
    for width in [701, 800, 1050] {
        browser.open_page(&sandbox.get_path("x.html"), width);
        browser.click_element(".name button");
        for scroll_offset in [0, 10_000] {
            browser.evaluate(&format!("scroller.scrollLeft = {scroll_offset}"));
            let is_visible = "[...document.querySelectorAll('.details :is(p, li)')].map((line) => {
                const [inner, outer] = [line, scroller].map((element) => element.getBoundingClientRect());
                return inner.left >= outer.left && inner.right <= outer.right;
            })";
            let visibility: Vec<bool> = serde_json::from_value(browser.evaluate(is_visible)).unwrap();
            assert!(visibility.len() > 18 && !visibility.contains(&false), "width {width}: {visibility:?}");
        }
    }
}

#[apply(test!)]
fn symbols_with_suffixes_are_demangled() {
    let source = r#"namespace dsp {
        static __attribute__((noinline)) void scale(int *p, int n, int k) { for (int i = 0; i < n; i++) p[i] *= p[i] + k; }
        static __attribute__((noinline)) void chase(int *p, int n, int k) { for (int i = 1; i < n; i++) p[i] = p[p[i - 1]] / k; }
        void run(int *p, int n) { scale(p, n, 3); chase(p, n, 3); }
        __attribute__((target_clones("default", "sse3", "sse4.1", "sse4.2", "arch=x86-64-v3"))) void square(int *p, int n) {
            _Pragma("omp parallel for") for (int i = 0; i < n; i++) p[i] *= p[i];
        }
    }"#;
    let plan = PLAN.replace("_Z5scalePii", "_ZGVbN4v__ZN3dsp4gainEf.isra.0");
    let sandbox = Sandbox::with_file("x.plan", &plan);
    let (browser, text_report) = open_report(&sandbox, source, "-fopenmp $ARG-auto", "--plan x.plan");
    for report in [get_expanded_text(&browser), text_report] {
        for expected in
            ["dsp::scale for x86-64-v3", "dsp::chase for x86-64-v3", "to dsp::square._omp_fn.0.sse4_1"]
        {
            assert_contains(&report, expected);
        }
        assert!(!report.contains("_ZN"), "{report}");
    }
}

#[apply(test!)]
fn size_of_one_byte_is_singular() {
    let source = r#"__attribute__((target_clones("default", "avx2"))) void empty() {}"#;
    let sandbox = Sandbox::new();
    let (browser, text_report) = open_report(&sandbox, source, "-fcf-protection=none", "");
    for report in [get_expanded_text(&browser), text_report] {
        for expected in ["1 byte wasted", "avx2, 1 byte:", "saves 1 byte."] {
            assert_contains(&report, expected);
        }
        assert!(!report.contains("1 bytes"), "{report}");
    }
    browser.open_page(&sandbox.get_path("x.html"), MOBILE_WIDTH);
    let unit = browser.evaluate("getComputedStyle(document.querySelector('td.number'), '::after').content");
    assert_eq!(unit, r#"" byte wasted""#);
}

#[apply(test!)]
fn legend_is_adjacent_to_function_table() {
    let sandbox = Sandbox::new();
    let (browser, _) = open_report(&sandbox, POPCOUNT_SOURCE, "", "");
    let text = browser.get_visible_text();
    let (legend, _) = text.split_once("\nFunctions\n").unwrap().1.split_once("Wasted").unwrap();
    for expected in ["+ useful", "~ marginal", "= redundant", "default", "removed"] {
        assert_contains(legend, expected);
    }
}

#[apply(test!)]
fn large_table_renders_bounded_pages_that_cover_all_rows() {
    const FUNCTION_COUNT: usize = 110;
    const MAX_ROW_COUNT: usize = 25;
    let format_function = |index| {
        format!(
            "__attribute__((target_clones(\"default\", \"avx2\"))) int f{index}() {{ return {index}; }}\n"
        )
    };
    let source: String = (0..FUNCTION_COUNT).map(format_function).collect();
    let sandbox = Sandbox::new();
    let (browser, _) = open_report(&sandbox, &source, "-O1", "");
    let mut all_names = BTreeSet::new();
    loop {
        let names = get_row_names(&browser);
        assert!((1..=MAX_ROW_COUNT).contains(&names.len()), "{} rows are rendered", names.len());
        assert!(names.into_iter().all(|name| all_names.insert(name)), "a row is on two pages");
        if browser.evaluate("document.querySelector('#next').ariaDisabled") == "true" {
            break;
        }
        browser.evaluate("document.querySelector('#next').click()");
    }
    assert_eq!(all_names.len(), FUNCTION_COUNT);
    browser.click_element("#previous");
    assert_contains(&browser.get_visible_text(), "Rows 76 to 100 of 110");
    set_filter(&browser, "f109");
    assert_eq!(get_row_names(&browser), ["f109"]);
}
