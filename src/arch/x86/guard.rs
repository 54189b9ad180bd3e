//! Guards and detectors for x86-64. The detector reads CPUID, and the bit numbers match GCC's `cpuid.h`.

use super::X86;
use crate::arch::guard::{Detector, EnvironmentVariable, Feature, Guards};
use crate::text::is_listed;

const LEAF_1_ECX: usize = 0;
const LEAF_7_EBX: usize = 1;
const LEAF_7_ECX: usize = 2;
const EXTENDED_ECX: usize = 3;

const OSXSAVE: u64 = 1 << 27;
const AVX: u64 = 1 << 28;
const AVX512F: u64 = 1 << 16;

const fn define_feature(
    name: &'static str,
    word_index: usize,
    bit: u32,
    implies: &'static [&'static str],
) -> Feature {
    Feature { name, word_index, bit, implies }
}

/// The features of x86-64-v4. The later AVX-512 extensions imply them, because GCC vectorizes with those
/// extensions only if AVX512BW and AVX512VL are also enabled. Knights Mill is the only CPU that has one of
/// them without x86-64-v4.
const V4_FEATURES: &[&str] =
    &["sahf", "bmi", "bmi2", "lzcnt", "movbe", "avx512bw", "avx512cd", "avx512dq", "avx512vl"];

static FEATURES: [Feature; 25] = [
    define_feature("sse3", LEAF_1_ECX, 0, &[]),
    define_feature("ssse3", LEAF_1_ECX, 9, &["sse3"]),
    define_feature("fma", LEAF_1_ECX, 12, &["avx"]),
    define_feature("sse4.1", LEAF_1_ECX, 19, &["ssse3"]),
    define_feature("sse4.2", LEAF_1_ECX, 20, &["sse4.1", "popcnt"]),
    define_feature("movbe", LEAF_1_ECX, 22, &[]),
    define_feature("popcnt", LEAF_1_ECX, 23, &[]),
    define_feature("xsave", LEAF_1_ECX, 26, &[]),
    define_feature("avx", LEAF_1_ECX, 28, &["sse4.2", "xsave"]),
    define_feature("f16c", LEAF_1_ECX, 29, &["avx"]),
    define_feature("bmi", LEAF_7_EBX, 3, &[]),
    define_feature("avx2", LEAF_7_EBX, 5, &["avx"]),
    define_feature("bmi2", LEAF_7_EBX, 8, &[]),
    define_feature("avx512f", LEAF_7_EBX, 16, &["avx2", "fma", "f16c"]),
    define_feature("avx512dq", LEAF_7_EBX, 17, &["avx512f"]),
    define_feature("avx512cd", LEAF_7_EBX, 28, &["avx512f"]),
    define_feature("avx512bw", LEAF_7_EBX, 30, &["avx512f"]),
    define_feature("avx512vl", LEAF_7_EBX, 31, &["avx512f"]),
    define_feature("avx512vbmi", LEAF_7_ECX, 1, V4_FEATURES),
    define_feature("avx512vbmi2", LEAF_7_ECX, 6, V4_FEATURES),
    define_feature("avx512vnni", LEAF_7_ECX, 11, V4_FEATURES),
    define_feature("avx512bitalg", LEAF_7_ECX, 12, V4_FEATURES),
    define_feature("avx512vpopcntdq", LEAF_7_ECX, 14, V4_FEATURES),
    define_feature("sahf", EXTENDED_ECX, 0, &[]),
    define_feature("lzcnt", EXTENDED_ECX, 5, &[]),
];

/// The `-m` options for tuning, and for conventions that a copy shares with the original function and that a
/// guard does not affect.
const SAFE_OPTIONS: &str = "64 arch=* tune=* cmodel=small cmodel=medium asm=* fpmath=sse glibc musl \
    red-zone omit-leaf-frame-pointer stackrealign tls-dialect=* direct-extern-access stack-protector-guard* \
    prefer-vector-width=* avx256-split-unaligned-* align-data=* inline-all-stringops accumulate-outgoing-args \
    ms-bitfields large-data-threshold=* sse4 sse4a relax-cmpxchg-loop branch-cost=* 8bit-idiv stv \
    align-stringops inline-stringops-dynamically stringop-strategy=* memcpy-strategy=* memset-strategy=* \
    push-args tls-direct-seg-refs cet-switch cld force-drap force-indirect-call indirect-branch-register \
    indirect-branch-cs-prefix move-max=* store-max=* tune-ctrl=* needed";

/// The `-m` options that restate a default and whose negation is not safe.
const SAFE_DEFAULT_OPTIONS: &str = "ieee-fp vzeroupper abi=sysv 80387 hard-float fp-ret-in-387 128bit-long-double \
    long-double-80 indirect-branch=keep function-return=keep harden-sls=none no-recip no-fentry no-manual-endbr";

/// The six exception mask bits of MXCSR.
const MXCSR_EXCEPTION_MASKS: u32 = 0x1f80;

impl Guards for X86 {
    fn list_features(&self) -> &'static [Feature] {
        &FEATURES
    }

    fn list_implicit_features(&self) -> &'static [&'static str] {
        &["crc32", "mwait", "evex512"]
    }

    /// cx16 is omitted: 16-byte atomics would be lock-free in a copy and use locks elsewhere.
    fn list_levels(&self) -> &'static [(&'static str, &'static [&'static str])] {
        &[
            ("x86-64-v3", &["sahf", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"]),
            ("x86-64-v2", &["sahf", "sse4.2"]),
            ("x86-64-v4", V4_FEATURES),
        ]
    }

    fn get_fma_feature(&self) -> Option<&'static str> {
        Some("fma")
    }

    fn format_target_attribute(&self, features: &[&str]) -> String {
        features.join(",")
    }

    fn is_safe_option(&self, option: &str) -> bool {
        is_listed(SAFE_OPTIONS, option.strip_prefix("no-").unwrap_or(option))
            || is_listed(SAFE_DEFAULT_OPTIONS, option)
    }

    /// The `ia32_` built-ins are baseline intrinsics, each of which maps to the same instruction in any
    /// encoding.
    fn is_safe_builtin(&self, name: &str) -> bool {
        name.starts_with("ia32_")
    }

    /// With VEX and EVEX, only these moves require alignment, and their unaligned forms are equally fast.
    fn find_unaligned_mnemonic(&self, mnemonic: &[u8]) -> Option<Vec<u8>> {
        let replace_prefix =
            |aligned: &[u8], unaligned: &[u8]| Some([unaligned, mnemonic.strip_prefix(aligned)?].concat());
        replace_prefix(b"vmovap", b"vmovup").or_else(|| replace_prefix(b"vmovdqa", b"vmovdqu"))
    }

    fn emit_guard(&self, flag: &str, copy: &str) -> String {
        format!("\tcmpb\t$0, {flag}(%rip)\n\tjne\t{copy}\n")
    }

    /// The stack slot is in the red zone, which is unused at function entry. r11 is call-clobbered.
    fn emit_trap_guard(&self, label: &str) -> String {
        format!(
            "\tstmxcsr\t-4(%rsp)\n\tmovl\t-4(%rsp), %r11d\n\tnotl\t%r11d\n\ttestl\t${MXCSR_EXCEPTION_MASKS:#x}, %r11d\n\tjnz\t{label}\n"
        )
    }

    fn emit_detector(&self, detector: &Detector<'_>) -> String {
        format!(
            "\tendbr64\n\tmovq %rbx, %r8\n{}{}9:\tmovq %r8, %rbx\n\tret\n",
            emit_limit_check(detector),
            emit_cpu_check(detector)
        )
    }
}

/// Emits code that sets `%rsi` to the variable's value and `%rdi` to the end of the string at `name`, or
/// jumps to `unset_label` if the variable is not set.
pub(super) fn emit_variable_lookup(
    &EnvironmentVariable { name, name_length, environ_symbol }: &EnvironmentVariable<'_>,
    unset_label: &str,
) -> String {
    format!(
        "\tmovq {environ_symbol}@GOTPCREL(%rip), %rdx
\ttestq %rdx, %rdx
\tjz {unset_label}
\tmovq (%rdx), %rdx
\ttestq %rdx, %rdx
\tjz {unset_label}
1:\tmovq (%rdx), %rsi
\taddq $8, %rdx
\ttestq %rsi, %rsi
\tjz {unset_label}
\tleaq {name}(%rip), %rdi
\tmovl ${name_length}, %ecx
\trepe cmpsb
\tjne 1b
"
    )
}

/// Emits code that falls through if `CLONESCAN_CPU` is unset, empty or an allowing value, and otherwise jumps
/// to label 9.
fn emit_limit_check(detector: &Detector<'_>) -> String {
    emit_variable_lookup(&detector.limit, "5f")
        + "\tcmpb $0, (%rsi)
\tje 5f
2:\tcmpb $0, (%rdi)  # Each value in the list.
\tje 9f
\txorl %ecx, %ecx
3:\tmovb (%rdi,%rcx), %al
\tcmpb (%rsi,%rcx), %al
\tjne 4f
\tincl %ecx
\ttestb %al, %al
\tjnz 3b
\tjmp 5f
4:\tincq %rdi  # On to the next value.
\tcmpb $0, -1(%rdi)
\tjne 4b
\tjmp 2b
5:
"
}

/// Emits code that sets `flag` if the CPU has every feature, and otherwise jumps to label 9.
fn emit_cpu_check(&Detector { flag, get_required_bits, .. }: &Detector<'_>) -> String {
    let emit_cpuid = |leaf: u32| format!("\tmovl ${leaf:#x}, %eax\n\txorl %ecx, %ecx\n\tcpuid\n");
    let emit_bit_test = |register: &str, bits: u64| {
        format!("\tnotl %{register}\n\ttestl ${bits:#x}, %{register}\n\tjnz 9f\n")
    };
    let needs_avx = get_required_bits(LEAF_1_ECX) & AVX != 0;
    let mut code = emit_cpuid(1)
        + &emit_bit_test("ecx", get_required_bits(LEAF_1_ECX) | if needs_avx { OSXSAVE } else { 0 });
    if needs_avx {
        // XCR0 must show that the kernel saves the YMM registers, and for AVX-512 the ZMM and mask registers.
        let xcr0_mask = if get_required_bits(LEAF_7_EBX) & AVX512F != 0 { 0xe6 } else { 0x6 };
        code += &("\txorl %ecx, %ecx\n\txgetbv\n".to_owned() + &emit_bit_test("eax", xcr0_mask));
    }
    if get_required_bits(LEAF_7_EBX) | get_required_bits(LEAF_7_ECX) != 0 {
        code += &(emit_cpuid(0) + "\tcmpl $7, %eax\n\tjb 9f\n" + &emit_cpuid(7));
        code += &(emit_bit_test("ebx", get_required_bits(LEAF_7_EBX))
            + &emit_bit_test("ecx", get_required_bits(LEAF_7_ECX)));
    }
    // Every 64-bit CPU has this leaf, because it reports long mode there.
    code += &(emit_cpuid(0x8000_0001) + &emit_bit_test("ecx", get_required_bits(EXTENDED_ECX)));
    code + &format!("\tmovb $1, {flag}(%rip)\n")
}
