//! Removing a function from the assembly must preserve data, debug information and side tables.

use crate::support::{GCC, Sandbox, assert_contains, require_gcc_version, require_x86};

/// The budget rejects a copy only after GCC emits it, so each copy is removed from the assembly.
const REJECT_ALL_COPIES: &str = "$ARG-auto $ARG-auto-budget=0";

#[apply(test!)]
fn removal_preserves_adjacent_data() {
    let sandbox = Sandbox::with_file("x.c", "#include <stdio.h>\n#include \"programs/targets.h\"
        #define BODY { char s[] = \"a string that initializes a local array\"; int t[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9}; \\
          static const char *const names[] = {\"one\", \"two\"}; for (int i = 0; i < n; i++) a[i] = a[i] * a[i] + 7; \\
          switch (n) { case 0: puts(s); case 1: s[2]++; case 2: puts(s + 1); case 3: t[1]++; case 4: puts(names[n & 1]); case 5: t[n]++; } \\
          printf(\"%s %d %g\\n\", s, t[n + 4], n * 1.0001); }
        NOINLINE void plain(int *a, int n) BODY
        CLONED void cloned(int *a, int n) BODY
        int a[100];
        int main(int c, char **v) { plain(a, c); cloned(a, c); puts(\"bye\"); }");
    for flags in
        ["-O3 -static", "-O2 -g -fPIC", "-O3 -fno-toplevel-reorder -ffunction-sections -fdata-sections"]
    {
        sandbox.assert_same_output(
            &format!("$GCC {flags} -w x.c $PLUGIN_FLAGS -o $OUT"),
            &format!("{REJECT_ALL_COPIES} $ARG-prune=marginal"),
        );
        let removed_count = sandbox.get_report("candidate")["totals"]["removed"].clone();
        assert!(removed_count != 0 || GCC.architecture == "powerpc64le", "{flags}");
    }
}

#[apply(test!)]
fn edit_that_fails_verification_is_discarded() {
    require_x86();
    require_gcc_version(12);
    // GCC's symbol table does not record the reference to the resolver from inline assembly.
    let sandbox = Sandbox::with_file(
        "x.c",
        "__attribute__((target_clones(\"default\", \"sse3\"))) static int inner(int x) { return x * 3; }
         int outer(int x) { return inner(x) + 1; }
         void call_resolver(void) { __asm__(\"call inner.resolver\"); }",
    );
    let script =
        "$GCC -O2 -c x.c -o reference.o; $GCC -O2 -c x.c $PLUGIN $ARG-prune $ARG-dump; cmp reference.o x.o";
    sandbox.expect_stderr(
        0,
        script,
        "translation unit's assembly: the edited assembly failed verification at `call inner.resolver`",
    );
    assert!(!sandbox.run_ok("cat *.clonescan").contains("[REMOVED]"));
}

#[apply(test!)]
fn removal_adds_no_debug_info_errors() {
    let sandbox = Sandbox::with_file("x.c", "#include <stdlib.h>\n#include \"programs/targets.h\"
        NOINLINE int ext(int x) { __asm__ volatile(\"\" : \"+r\"(x)); return x; }
        static inline int square(int x) { return ext(x) * x; }
        NOINLINE void fill(int *a, int n, int v) { v = ext(v); for (int i = 0; i < n; i++) a[i] *= a[i] + v; ext(n); }
        CLONED int f(int a, int b) { int t = square(a) + b; t = square(t) + a; if (t == 99) abort(); return ext(t) + 1; }
        CLONED NOINLINE static int g(int a) { return square(a) - 2; }
        int v[9];
        int main(int c, char **w) { fill(v, c, c); return f(c, 2) + g(c); }");
    let collect_dwarf_errors = |flags: &str| {
        sandbox.run_ok(&format!(
            "$GCC -O3 -w x.c {flags} 2>/dev/null
             readelf --debug-dump=aranges a.out | grep -cE '^ +0{{16}} 0{{16}}' | sed 's/^/list terminators: /'
             # In a linked program, readelf misparses lists if libraries use another DWARF version, so check the object.
             $GCC -O3 -w -c x.c {flags} 2>/dev/null
             readelf -w x.o 2>&1 >/dev/null | sed 's/[0-9a-fx]*//g' | sort -u
             eu-readelf --debug-dump=aranges --debug-dump=ranges --debug-dump=loc a.out | grep -cE 'UNUSED|invalid' || true
             (timeout 60 llvm-dwarfdump --verify a.out || true) | grep '^error' | sed 's/[0-9a-fx]*//g' | sort -u || true
             dwz a.out 2>&1 | grep -v 'not beneficial' || true"
        ))
    };
    for dwarf_flag in ["-gdwarf-4", "-gdwarf-5"] {
        for section_flags in ["", "-ffunction-sections -Wl,--gc-sections"] {
            let flags = format!("{dwarf_flag} {section_flags}");
            let (candidate, reference) = (
                collect_dwarf_errors(&format!("{flags} $PLUGIN $ARG-prune {REJECT_ALL_COPIES}")),
                collect_dwarf_errors(&flags),
            );
            // Older tools report errors in a newer GCC's output even without the plugin.
            let new_errors: Vec<_> = candidate
                .lines()
                .filter(|line| !reference.lines().any(|known_error| known_error == *line))
                .collect();
            assert!(new_errors.is_empty(), "{flags}: {new_errors:?}");
        }
    }
}

#[apply(test!)]
fn stack_usage_file_lists_only_emitted_functions() {
    let sandbox = Sandbox::new();
    let count_entries = |source: &str, arguments: &str| {
        let script = format!(
            "$GCC -O3 -w -fstack-usage -c programs/{source}.c $PLUGIN {arguments}; wc -l < {source}.su"
        );
        sandbox.run_ok(&script).trim().parse::<usize>().unwrap()
    };
    let (reference_count, pruned_count) =
        (count_entries("cloned", "$ARG-record"), count_entries("cloned", "$ARG-prune $ARG-dump"));
    let dump = sandbox.run_ok("cat *.clonescan");
    assert_eq!(
        reference_count - pruned_count,
        dump.matches("[REMOVED]").count() + dump.matches("[DIRECT]").count()
    );
    let count_without_copies = count_entries("plain", "$ARG-record");
    assert_eq!(count_entries("plain", REJECT_ALL_COPIES), count_without_copies);
    assert_eq!(count_entries("plain", "$ARG-auto") > count_without_copies, GCC.has_auto_support());
}

#[apply(test!)]
fn unremovable_variant_leaves_object_unchanged() {
    let mut cases = vec![
        ("", "__asm__(\".pushsection .data; .byte 1; .popsection\")", "", "inline assembly has directives"),
        ("__attribute__((used))", "", "", "`used` attribute"),
        ("", "", "-fpatchable-function-entry=2", "a side table describes it"),
        ("", "", "-fpatchable-function-entry=3,1", "a side table describes it"),
        ("", "", "-fno-dwarf2-cfi-asm", ".cfi and .loc directives"),
        ("", "", "-fcallgraph-info", "-fcallgraph-info would describe"),
        ("", "", "-finhibit-size-directive", "could not be read"),
    ];
    if GCC.is_x86() {
        cases.extend([
            ("", "", "-pg -mrecord-mcount -fno-pic", "a side table describes it"),
            ("", "volatile char big[9000]; big[0] = 1", "-fsplit-stack", "it has a split stack"),
            ("", "__asm__(\"label%=: nop\" :)", "", "it defines another symbol"),
        ]);
    }
    for (attribute, body, flags, reason) in cases {
        let sandbox = Sandbox::with_file(
            "x.c",
            &format!("#include \"programs/targets.h\"\nCLONED {attribute} void f(void) {{ {body}; }}"),
        );
        let compile_command = format!("$GCC -O2 -w {flags} -c x.c");
        let output = sandbox.expect_status(0, &format!("{compile_command} -o reference.o; {compile_command} $PLUGIN $ARG-prune $ARG-dump; cmp reference.o x.o; cat *.clonescan"));
        assert_contains(&(output.stderr + &output.stdout), reason);
    }
}
