//! Guards and detectors for AArch64. The detector reads the kernel's hardware capabilities (`asm/hwcap.h`).

use super::Aarch64;
use crate::arch::guard::{Detector, EnvironmentVariable, Feature, Guards};
use crate::text::is_listed;

/// `AT_HWCAP` and `AT_HWCAP2`.
const HWCAP_AUXV_TYPES: [u32; 2] = [16, 26];

/// The `-m` options for tuning, and for conventions that a copy shares with the original function and that a
/// guard does not affect.
const SAFE_OPTIONS: &str = "little-endian abi=lp64 arch=* cpu=* tune=* cmodel=small cmodel=tiny glibc musl \
    branch-protection=* outline-atomics omit-leaf-frame-pointer fix-cortex-a53-* tls-dialect=* tls-size=* \
    stack-protector-guard* sve-vector-bits=scalable strict-align harden-sls=none";

/// The trap enable bits of FPCR: IOE, DZE, OFE, UFE and IXE, and then IDE.
const FPCR_TRAP_BITS: [u32; 2] = [0x1f00, 0x8000];

static FEATURES: [Feature; 5] = [
    Feature { name: "fp16", word_index: 0, bit: 10, implies: &[] },
    Feature { name: "dotprod", word_index: 0, bit: 20, implies: &[] },
    Feature { name: "sve", word_index: 0, bit: 22, implies: &["fp16"] },
    Feature { name: "sve2", word_index: 1, bit: 1, implies: &["sve"] },
    Feature { name: "i8mm", word_index: 1, bit: 13, implies: &[] },
];

impl Guards for Aarch64 {
    fn list_features(&self) -> &'static [Feature] {
        &FEATURES
    }

    fn list_implicit_features(&self) -> &'static [&'static str] {
        &["fcma"]
    }

    fn list_levels(&self) -> &'static [(&'static str, &'static [&'static str])] {
        &[("sve2", &["sve2"])]
    }

    fn format_target_attribute(&self, features: &[&str]) -> String {
        features.iter().map(|feature| format!("+{feature}")).collect()
    }

    /// An option that contains `+no`, such as `+nosve`, explicitly disables a feature, so it is not safe.
    fn is_safe_option(&self, option: &str) -> bool {
        is_listed(SAFE_OPTIONS, option.strip_prefix("no-").unwrap_or(option)) && !option.contains("+no")
    }

    /// The `aarch64_` built-ins are Advanced SIMD intrinsics, which enabling SVE does not change.
    fn is_safe_builtin(&self, name: &str) -> bool {
        name.starts_with("aarch64_")
    }

    /// x16 is call-clobbered. A conditional branch might not have the range to reach `copy`.
    fn emit_guard(&self, flag: &str, copy: &str) -> String {
        format!("\tadrp\tx16, {flag}\n\tldrb\tw16, [x16, #:lo12:{flag}]\n\tcbz\tw16, .+8\n\tb\t{copy}\n")
    }

    fn emit_trap_guard(&self, label: &str) -> String {
        let [ieee_bits, denormal_bit] = FPCR_TRAP_BITS;
        format!(
            "\tmrs\tx16, fpcr\n\ttst\tx16, {ieee_bits}\n\tb.ne\t.+8\n\ttbz\tx16, {}, .+8\n\tb\t{label}\n",
            denormal_bit.ilog2()
        )
    }

    /// Hints 25 and 29 sign and authenticate the return address. Hint 25 is also a landing pad.
    fn emit_detector(&self, detector: &Detector<'_>) -> String {
        let (limit_check, cpu_check) = (emit_limit_check(detector), emit_cpu_check(detector));
        format!(
            "\thint 25\n\tstp x29, x30, [sp, -16]!\n\tmov x29, sp\n{limit_check}{cpu_check}9:\tldp x29, x30, [sp], 16\n\thint 29\n\tret\n{GETAUXVAL_FALLBACK}"
        )
    }
}

pub(super) fn emit_got_load(register: &str, symbol: &str) -> String {
    format!("\tadrp {register}, :got:{symbol}\n\tldr {register}, [{register}, :got_lo12:{symbol}]\n")
}

/// Emits code that sets x1 to the variable's value and x2 to the end of the string at `name`, or jumps to
/// `unset_label` if the variable is not set.
pub(super) fn emit_variable_lookup(
    &EnvironmentVariable { name, name_length, environ_symbol }: &EnvironmentVariable<'_>,
    unset_label: &str,
) -> String {
    emit_got_load("x0", environ_symbol)
        + &format!(
            "\tcbz x0, {unset_label}
\tldr x0, [x0]
\tcbz x0, {unset_label}
1:\tldr x1, [x0], 8
\tcbz x1, {unset_label}
\tadrp x2, {name}
\tadd x2, x2, :lo12:{name}
\tmov x3, {name_length}
2:\tldrb w4, [x1], 1
\tldrb w5, [x2], 1
\tcmp w4, w5
\tb.ne 1b
\tsubs x3, x3, 1
\tb.ne 2b
"
        )
}

/// Emits code that falls through if `CLONESCAN_CPU` is unset, empty or an allowing value, and otherwise jumps
/// to label 9.
fn emit_limit_check(detector: &Detector<'_>) -> String {
    emit_variable_lookup(&detector.limit, "6f")
        + "\tldrb w4, [x1]
\tcbz w4, 6f
3:\tldrb w5, [x2]  // Each value in the list.
\tcbz w5, 9f
\tmov x3, 0
4:\tldrb w4, [x1, x3]
\tldrb w5, [x2, x3]
\tadd x3, x3, 1
\tcmp w4, w5
\tb.ne 5f
\tcbnz w4, 4b
\tb 6f
5:\tldrb w5, [x2], 1  // On to the next value.
\tcbnz w5, 5b
\tb 3b
6:
"
}

/// Label 7 is a replacement for `getauxval` that reads `/proc/self/auxv`, and returns 0 on any error. A static
/// link extracts no archive member for a weak reference, so a static musl program can lack the real one.
const GETAUXVAL_FALLBACK: &str = "7:\thint 34
\tsub sp, sp, 16
\tmov x6, x0
\tmov x7, 0
\tmov x0, -100  // openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC)
\tadr x1, 3f
\tmov x2, 0x80000
\tmov x8, 56
\tsvc 0
\tmov x5, x0
1:\tmov x0, x5  // read(descriptor, entry, 16), which fails too if openat did
\tmov x1, sp
\tmov x2, 16
\tmov x8, 63
\tsvc 0
\tcmp x0, 16
\tb.ne 2f
\tldp x3, x4, [sp]
\tcmp x3, x6
\tb.ne 1b
\tmov x7, x4
2:\tmov x0, x5  // close(descriptor)
\tmov x8, 57
\tsvc 0
\tmov x0, x7
\tadd sp, sp, 16
\tret
3:\t.string \"/proc/self/auxv\"
\t.p2align 2
";

/// Emits code that sets `flag` if the CPU has every feature, and otherwise jumps to label 9. `getauxval` is a
/// weak reference, so that a program without a C library still links.
fn emit_cpu_check(&Detector { flag, getauxval, get_required_bits, .. }: &Detector<'_>) -> String {
    let mut code = format!("\t.weakref {getauxval},getauxval\n");
    for (word_index, auxv_type) in HWCAP_AUXV_TYPES.iter().enumerate() {
        code += &emit_got_load("x1", getauxval);
        code += &format!("\tcbnz x1, .+8\n\tadr x1, 7f\n\tmov x0, {auxv_type}\n\tblr x1\n");
        code.extend(
            (0..64)
                .filter(|bit| get_required_bits(word_index) >> bit & 1 == 1)
                .map(|bit| format!("\ttbz x0, {bit}, 9f\n")),
        );
    }
    code + &format!("\tadrp x0, {flag}\n\tmov w1, 1\n\tstrb w1, [x0, #:lo12:{flag}]\n")
}
