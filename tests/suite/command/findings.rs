//! The findings that the plugin and the report emit, and the correctness of an advised target list.

use crate::support::{Sandbox, assert_contains};

#[apply(test!)]
fn each_finding_is_emitted_for_its_fixture() {
    let sandbox = Sandbox::new();
    for (file_name, id) in [
        ("lost_inlining.c", "lost-inlining"),
        ("lost_inlining.c", "model-only"),
        ("shadowing.c", "shadowing"),
        ("siblings_equal.c", "unreachable"),
        ("uncloned_loop.c", "uncloned-loop"),
        ("fma.c", "fma-results"),
        ("trivial.c", "single-body"),
    ] {
        let compile_command = format!(
            "$GCC -O3 -c project/tests/cases/x86_64/{file_name} -o x.o $PLUGIN $ARG-record $ARG-warn"
        );
        sandbox.expect_stderr(0, &compile_command, &format!("[{id}]"));
        assert_contains(&sandbox.run_ok("clonescan report x.o"), &format!("{id} in 1 function"));
    }
}

#[apply(test!)]
fn advised_list_selects_same_code_on_each_cpu() {
    let sandbox = Sandbox::with_file("x.c", "#include <stdio.h>
        __attribute__((target_clones(LIST))) int bits(unsigned x, unsigned y) { return __builtin_popcount(~x & y); }
        int main(int argc, char **argv) { return bits(argc, 1); }");
    let build_and_disassemble = |list: &str| {
        sandbox.run_ok(&format!("$GCC -O2 x.c '-DLIST={list}' $PLUGIN $ARG-record"));
        let disassemble_selected_variant = |cpu: &str| {
            let symbol = sandbox.run_ok(&format!(
                "qemu-x86_64 -cpu {cpu} -d in_asm -D trace ./a.out; grep '^IN: bits' trace | grep -v resolver | sed -n '1s/IN: //p'"
            ));
            sandbox.run_ok(&format!(
                "objdump --disassemble={} a.out | cut -sf3 | sed 's/call.*/call/'",
                symbol.trim()
            ))
        };
        ["qemu64", "core2duo", "Nehalem", "SandyBridge", "Haswell", "Haswell,-avx2", "EPYC"]
            .map(disassemble_selected_variant)
    };
    let original_code =
        build_and_disassemble(r#""default", "sse3", "popcnt", "sse4.2", "avx", "bmi", "avx2""#);
    assert!(
        original_code[0] != original_code[2] && original_code[4] != original_code[5],
        "{original_code:?}"
    );
    let advised_targets = sandbox.get_report("a.out")["advice"][0]["lists"][0]["targets"].clone();
    assert_eq!(advised_targets.as_array().unwrap().len(), 4, "{advised_targets}");
    assert_eq!(build_and_disassemble(advised_targets.to_string().trim_matches(['[', ']'])), original_code);
}
