//! Classifies AArch64 instructions. Extensions reuse mnemonics, so an operation's name includes its register class.
//!
//! ```text
//! fadd s0, s1, s2             "fadd"              Basic
//! fadd v0.4s, v1.4s, v2.4s    "fadd on vectors"   Basic
//! fadd h0, h1, h2             "fadd on halves"    Extended
//! ```

use super::Aarch64;
use crate::arch::starts_with_any;
use crate::asm::listing::find_symbol_spans;
use crate::asm::{ControlFlow, Dialect, InstructionInfo};
use crate::ir::{OperationClass, SCALABLE};

const GENERAL_REGISTER: u32 = 1;
const FLOAT_REGISTER: u32 = 1 << 1;
const NEON: u32 = 1 << 2;
const SVE: u32 = 1 << 3;
const HALF_PRECISION: u32 = 1 << 4;

const CONDITION_CODES: [&str; 17] =
    ["eq", "ne", "cs", "hs", "cc", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al"];

impl Dialect for Aarch64 {
    fn get_comment_prefix(&self) -> Option<&'static str> {
        Some("//")
    }

    fn get_prelude(&self) -> &'static str {
        ".arch armv8.6-a+sve2+crypto+fp16+rng\n"
    }

    fn classify_control_flow(&self, mnemonic: &[u8], _: &[u8]) -> ControlFlow {
        match mnemonic {
            b"bl" | b"blr" => ControlFlow::Call,
            b"b" | b"br" => ControlFlow::Jump,
            b"ret" | b"retaa" | b"retab" | b"brk" => ControlFlow::Exit,
            _ => ControlFlow::Fallthrough,
        }
    }

    fn classify_operands(&self, operands: &[u8]) -> u32 {
        let classify_register = |name: &[u8]| match name {
            [b'v', b'0'..=b'9', ..] if name.ends_with(b"h") => NEON | HALF_PRECISION,
            [b'v', b'0'..=b'9', ..] => NEON,
            [b'z' | b'p', b'0'..=b'9', ..] => SVE,
            [b'h', b'0'..=b'9', ..] => FLOAT_REGISTER | HALF_PRECISION,
            [b'b' | b's' | b'd' | b'q', b'0'..=b'9', ..] => FLOAT_REGISTER,
            [b'w' | b'x', b'0'..=b'9', ..] => GENERAL_REGISTER,
            _ => 0,
        };
        find_symbol_spans(operands)
            .fold(0, |operand_flags, span| operand_flags | classify_register(&operands[span]))
    }

    fn describe_instruction(&self, mnemonic: &str, operand_flags: u32) -> InstructionInfo {
        let is_branch = mnemonic.starts_with("b.")
            || mnemonic.strip_prefix('b').is_some_and(|suffix| CONDITION_CODES.contains(&suffix));
        let crosses_register_files =
            operand_flags & GENERAL_REGISTER != 0 && operand_flags & !GENERAL_REGISTER != 0;
        let is_move = matches!(mnemonic, "mov" | "fmov" | "movi") && !crosses_register_files;
        let name_suffix = if operand_flags & HALF_PRECISION != 0 && mnemonic.starts_with('f') {
            " on halves"
        } else if operand_flags & NEON != 0 {
            " on vectors"
        } else {
            ""
        };
        let name = if is_branch { "branch".to_owned() } else { format!("{mnemonic}{name_suffix}") };
        let class = match mnemonic {
            "sdot" | "udot" | "usdot" => OperationClass::HighGain,
            _ if starts_with_any(mnemonic, &["ldr", "ldp", "ldur", "ld1", "str", "stp", "stur", "st1"]) => {
                OperationClass::Memory
            }
            _ if operand_flags & SVE != 0 || name_suffix == " on halves" && !mnemonic.starts_with("fcvt") => {
                OperationClass::Extended
            }
            _ if starts_with_any(mnemonic, &["ldadd", "ldclr", "ldset", "ldeor", "cas", "swp", "crc"]) => {
                OperationClass::Extended
            }
            _ => OperationClass::Basic,
        };
        let is_move_or_nop =
            is_move || mnemonic == "nop" || self.find_landing_pad(mnemonic.as_bytes(), b"34").is_some();
        let is_baseline_form =
            is_branch || mnemonic == "b" || (is_move && operand_flags & (SVE | HALF_PRECISION) == 0);
        InstructionInfo {
            form: (!is_baseline_form)
                .then(|| format!("{mnemonic}/{:x}", operand_flags & (NEON | SVE | HALF_PRECISION))),
            operation: (!is_move_or_nop).then_some((name, class)),
            width: if operand_flags & SVE != 0 { SCALABLE } else { 0 },
            is_fma: starts_with_any(
                mnemonic,
                &["fmad", "fmsub", "fmsb", "fnmad", "fnms", "fmla", "fmls", "fnml", "fcmla"],
            ),
            is_approximate: starts_with_any(mnemonic, &["frecpe", "frsqrte"]),
            ..InstructionInfo::default()
        }
    }

    /// `paciasp` and `pacibsp` (hints 25 and 27) are landing pads too. Hint 34 is `bti c`.
    fn find_landing_pad(&self, mnemonic: &[u8], operands: &[u8]) -> Option<&'static str> {
        let is_landing_pad = match mnemonic {
            b"hint" => matches!(operands.trim_ascii(), b"25" | b"27" | b"34" | b"38"),
            other => matches!(other, b"bti" | b"paciasp" | b"pacibsp"),
        };
        is_landing_pad.then_some("\thint\t34\n")
    }

    fn get_trap_instruction(&self) -> &'static str {
        "brk #1000"
    }

    /// For a local symbol, gas emits a relocation against its section plus an addend, and ld then ignores the
    /// addend.
    fn get_ifunc_only_got_prefix(&self) -> Option<&'static str> {
        Some(":got:")
    }
}
