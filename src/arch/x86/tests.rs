use std::sync::Arc;

use iced_x86::{Code, CpuidFeature, EncodingKind};

use super::instructions::Syntax;
use super::tables;
use crate::asm::listing::Listing;
use crate::asm::{CodeStore, Dialect, Referent, Referents, normalize_function};
use crate::ir::{Encoding, OperationClass, Profile};

fn make_referents() -> Referents {
    let make_constant = |name: &str, byte: u8| (name.into(), Referent::Constant(vec![byte]));
    let make_function = |name: &str| (name.into(), Referent::Function(name.into()));
    let make_data = |name: &str| (name.into(), Referent::Data { is_public: true });
    [
        make_constant(".LC1", 1),
        make_constant(".LC2", 1),
        make_constant(".LC3", 3),
        make_function("g"),
        make_data("x"),
        make_data("y"),
    ]
    .into_iter()
    .collect()
}

/// Returns the digest and profile of a function with `body`, in which `|` separates lines.
fn analyze_with_syntax(syntax: Syntax, body: &str) -> (u128, Arc<Profile>) {
    let (text, referents) = (format!("f:\n{}\n", body.replace('|', "\n")), make_referents());
    let listing = Listing::parse(text.as_bytes(), "f", &syntax).unwrap();
    let mut store = CodeStore::default();
    let stored =
        store.intern_function(&listing, &normalize_function(&listing, &referents, &syntax), 0, &syntax);
    (stored.digest, stored.profile.clone())
}

fn analyze_body(body: &str) -> (u128, Arc<Profile>) {
    analyze_with_syntax(Syntax::Att, body)
}

/// Formats the depth and operation counts of each region of `body`.
fn format_profile(body: &str) -> String {
    let format_region = |region: &crate::ir::Region| {
        let operations = region
            .operations
            .iter()
            .map(|(operation, count)| format!(" {count} {}/{}", operation.name, operation.width));
        format!("{}:{}", region.depth, operations.collect::<String>().replace("/0", ""))
    };
    analyze_body(body).1.regions.iter().map(format_region).collect::<Vec<_>>().join("; ")
}

#[test]
fn digest_ignores_differences_that_emit_no_bytes() {
    for (first, second) in [
        (".L5:|jne .L5", ".L9:|jne .L9"),
        ("ret", ".LVL3:|.loc 1 4 9|.cfi_def_cfa_offset 8|ret # done"),
        (".L1:|.L2:|je .L1|jne .L2", ".L7:|je .L7|jne .L7"),
        ("mulsd .LC1(%rip), %xmm0", "mulsd .LC2(%rip), %xmm0"),
        ("rep bsfl %edi, %eax", "tzcntl %edi, %eax"),
        ("#APP|.La1: dec %eax; jnz .La1|#NO_APP", "#APP|.La2: dec %eax; jnz .La2|#NO_APP"),
    ] {
        assert_eq!(analyze_body(first).0, analyze_body(second).0, "{first}");
    }
}

#[test]
fn digest_differs_when_emitted_bytes_differ() {
    let make_jump_table =
        |entries: &str| format!("jmp *.L4(,%rax,8)|.section .rodata|.L4:|{entries}|.text|.L1:|nop|.L2:|ret");
    for (first, second) in [
        ("mulss %xmm1, %xmm0", "vmulss %xmm1, %xmm0, %xmm0"),
        ("mulsd .LC1(%rip), %xmm0", "mulsd .LC3(%rip), %xmm0"),
        ("movl x(%rip), %eax", "movl y(%rip), %eax"),
        (".L1:|nop|.L2:|je .L1|jne .L2", ".L1:|nop|.L2:|je .L2|jne .L1"),
        ("nop|ret", "nop|.section .text.unlikely|f.cold:|ret"),
        (".ascii \"a#b\"", ".ascii \"a#c\""),
        (&make_jump_table(".quad .L1|.quad .L2"), &make_jump_table(".quad .L2|.quad .L1")),
    ] {
        assert_ne!(analyze_body(first).0, analyze_body(second).0, "{first}");
    }
}

#[test]
fn digest_ignores_data_after_size_directive() {
    assert_eq!(
        analyze_body("ret|.size f, .-f|.section .rodata|.LC9:|.string \"x\"").0,
        analyze_body("ret|.size f, .-f").0
    );
}

#[test]
fn profile_counts_instructions_by_operation() {
    for (body, expected) in [
        ("movl %edi, %eax|xorl %edx, %edx|movaps %xmm0, %xmm1|vzeroupper", "0:"),
        ("leal (%rdi,%rsi), %eax|incq %rdx|subl $4, %ecx", "0: 3 add"),
        ("leaq 0(,%rax,4), %rdx|salq $2, %rax", "0: 2 shl"),
        ("addl %eax, (%rdi)|cmpl $0, 8(%rsp)|movzbl x, %eax", "0: 1 add 1 cmp 3 load 1 store"),
        ("mulss %xmm1, %xmm0|vmulss %xmm17, %xmm0, %xmm0", "0: 2 mulss"),
        ("vmulps (%rdi), %ymm0, %ymm0", "0: 1 load/256 1 mulps/256"),
        ("{vex} vpdpbusd %ymm1, %ymm2, %ymm0", "0: 1 pdpbusd/256"),
        ("rep stosq|lock addl $1, (%rdi)", "0: 1 load 1 lock add 1 rep stos 1 store"),
        ("notyetinvented %rax", "0: 1 notyetinvented"),
    ] {
        assert_eq!(format_profile(body), expected, "{body}");
    }
    assert_eq!(analyze_body("vmulss %xmm1, %xmm0, %xmm0").1.encoding, Encoding::Vex);
    assert_eq!(analyze_body("vmulss %xmm17, %xmm0, %xmm0").1.encoding, Encoding::Evex);
    assert!(analyze_body("vfmadd231sd %xmm1, %xmm2, %xmm0").1.has_fma);
}

#[test]
fn profile_is_equal_for_att_and_intel_syntax() {
    let att =
        "addl %eax, (%rdi)|vmulps 8(%rsi), %ymm0, %ymm1|leaq 0(,%rax,4), %rdx|subq $1, %rax|movq %rax, %xmm0";
    let intel = "add DWORD PTR [rdi], eax|vmulps ymm1, ymm0, YMMWORD PTR [rsi+8]|lea rdx, [0+rax*4]|sub rax, 1|movq xmm0, rax";
    assert_eq!(analyze_body(att).1.regions, analyze_with_syntax(Syntax::Intel, intel).1.regions);
}

#[test]
fn profile_has_one_region_per_loop() {
    assert_eq!(
        format_profile(".L1:|negl %eax|.L2:|notl %eax|jne .L2|jb .L1|ret"),
        "0: 1 ret; 1: 1 branch 1 neg; 2: 1 branch 1 not"
    );
    assert_eq!(format_profile("je .L2|.L1:|ret|.L2:|jmp .L1"), "0: 1 branch 1 jmp 1 ret");
}

#[test]
fn is_jump_requires_single_jump_instruction() {
    assert_eq!(
        ["jmp g", "endbr64|jmp g", "movl $1, %edi|jmp g", "call g"].map(|body| analyze_body(body).1.is_jump),
        [true, true, false, false]
    );
}

fn is_baseline_code(code: &Code) -> bool {
    use CpuidFeature::*;
    const BASELINE: [CpuidFeature; 16] = [
        INTEL8086,
        INTEL186,
        INTEL286,
        INTEL386,
        INTEL486,
        X64,
        CMOV,
        FPU,
        FPU287,
        FPU387,
        MMX,
        SSE,
        SSE2,
        MULTIBYTENOP,
        PAUSE,
        CET_IBT,
    ];
    code.cpuid_features().iter().all(|feature| BASELINE.contains(feature))
}

#[test]
fn instruction_tables_match_iced_x86() {
    let mut mnemonics: std::collections::BTreeMap<String, Vec<Code>> = Default::default();
    for code in Code::values().filter(|code| code.op_code().is_instruction() && code.op_code().mode64()) {
        mnemonics.entry(format!("{:?}", code.mnemonic()).to_lowercase()).or_default().push(code);
    }
    let (mut baseline_count, mut fma_count) = (0, 0);
    for (mnemonic, codes) in &mnemonics {
        let info = Syntax::Intel.describe_instruction(mnemonic, 0);
        if info.form.is_none() {
            assert!(
                codes.iter().any(is_baseline_code),
                "{mnemonic} is classified as baseline but needs an extension"
            );
            baseline_count += 1;
        }
        if info.operation.is_some_and(|(_, class)| class == OperationClass::HighGain) {
            assert!(
                !codes.iter().any(is_baseline_code),
                "{mnemonic} is classified as HighGain but is baseline"
            );
        }
        let is_fma = |code: &Code| {
            code.cpuid_features()
                .iter()
                .any(|feature| matches!(feature, CpuidFeature::FMA | CpuidFeature::FMA4))
        };
        if codes.iter().any(is_fma) {
            assert!(info.is_fma, "{mnemonic}");
            fma_count += 1;
        }
        let is_sse2 = |code: &Code| {
            code.encoding() == EncodingKind::Legacy && code.cpuid_features() == [CpuidFeature::SSE2]
        };
        let uses_mmx = mnemonic.contains("pi") && mnemonic.starts_with("cvt")
            || matches!(&**mnemonic, "movdq2q" | "movq2dq");
        assert!(
            !codes.iter().any(is_sse2) || uses_mmx || info.form.is_none(),
            "{mnemonic} is SSE2 but is missing from the baseline tables"
        );
    }
    assert!(baseline_count > 250 && fma_count > 60, "baseline_count={baseline_count}, fma_count={fma_count}");
    for name in tables::EXTENSION_INTEGER.iter() {
        assert!(!mnemonics[*name].iter().any(is_baseline_code), "{name}");
    }
}
