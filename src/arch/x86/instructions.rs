//! Classifies x86 instructions, in AT&T or Intel syntax.
//!
//! Register allocation alone can turn `add` into `lea`, or `jl` into `jge`, so such instructions map to the same
//! operation. So do the SSE, VEX and EVEX forms of an instruction.
//!
//! ```text
//! leal (%rdi,%rsi), %eax          add
//! vmulps (%rdi), %ymm0, %ymm0     mulps and load, 256 bits
//! movl %edi, %eax                 no operation
//! ```

use std::borrow::Cow;

use super::operands::{self, *};
use super::tables::{self, HIGH_GAIN_PREFIXES};
use crate::arch::starts_with_any;
use crate::asm::{ControlFlow, Dialect, InstructionInfo};
use crate::ir::{Encoding, OperationClass};

/// The suffix of the operation name of a shift whose count is in `%cl`.
pub const COUNT_REGISTER_SUFFIX: &str = " by %cl";

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Att,
    Intel,
}

impl Dialect for Syntax {
    fn get_comment_prefix(&self) -> Option<&'static str> {
        Some("#")
    }

    fn get_prelude(&self) -> &'static str {
        if *self == Self::Intel { ".intel_syntax noprefix\n" } else { "" }
    }

    fn wrap_lines(&self, lines: String) -> String {
        if *self == Self::Intel { format!("\t.att_syntax\n{lines}\t.intel_syntax noprefix\n") } else { lines }
    }

    fn canonicalize_instruction<'t>(&self, mnemonic: &'t [u8], operands: &'t [u8]) -> (&'t [u8], &'t [u8]) {
        if mnemonic != b"rep" {
            return (mnemonic, operands);
        }
        let (canonical, rest): (&[u8], _) = match operands {
            [b'b', b's', b'f', b'w', rest @ ..] => (b"tzcntw", rest),
            [b'b', b's', b'f', b'l', rest @ ..] => (b"tzcntl", rest),
            [b'b', b's', b'f', b'q', rest @ ..] => (b"tzcntq", rest),
            [b'b', b's', b'f', rest @ ..] => (b"tzcnt", rest),
            _ => (mnemonic, operands),
        };
        (canonical, rest.trim_ascii_start())
    }

    fn split_prefixes<'t>(&self, mnemonic: &'t [u8], operands: &'t [u8]) -> (Cow<'t, [u8]>, &'t [u8]) {
        let is_prefix = mnemonic.starts_with(b"{")
            || mnemonic.starts_with(b"rep")
            || matches!(mnemonic, b"lock" | b"notrack");
        if !is_prefix || operands.is_empty() {
            return (mnemonic.into(), operands);
        }
        let (instruction, instruction_operands) =
            operands.split_at(operands.iter().position(u8::is_ascii_whitespace).unwrap_or(operands.len()));
        ([mnemonic, b" ", instruction].concat().into(), instruction_operands.trim_ascii_start())
    }

    fn classify_control_flow(&self, mnemonic: &[u8], operands: &[u8]) -> ControlFlow {
        match mnemonic {
            b"call" => ControlFlow::Call,
            b"jmp" => ControlFlow::Jump,
            b"notrack" if operands.starts_with(b"jmp") => ControlFlow::Jump,
            b"ret" | b"ud2" => ControlFlow::Exit,
            _ => ControlFlow::Fallthrough,
        }
    }

    fn classify_operands(&self, operands: &[u8]) -> u32 {
        operands::classify_operands(operands, *self)
    }

    fn describe_instruction(&self, prefixed_mnemonic: &str, operand_flags: u32) -> InstructionInfo {
        let (prefix, mnemonic) = prefixed_mnemonic.split_once(' ').unwrap_or(("", prefixed_mnemonic));
        let stem = tables::strip_affixes(mnemonic);
        let encoding = match mnemonic.strip_prefix('v') {
            _ if operand_flags & (ZMM | MASK_REGISTER | NEEDS_EVEX) != 0 || prefix == "{evex}" => {
                Encoding::Evex
            }
            Some(unprefixed)
                if unprefixed != stem && !unprefixed.starts_with("cvt") && unprefixed != "movq" =>
            {
                Encoding::Evex
            }
            Some(_) => Encoding::Vex,
            None => Encoding::Plain,
        };
        // SSE4.1 added the form of `pextrw` that stores.
        let is_baseline = tables::is_baseline(stem) && !(stem == "pextrw" && operand_flags & MEMORY != 0);
        let class = match stem.replace("rndscale", "round") {
            _ if is_baseline && operand_flags & MASK_REGISTER == 0 => OperationClass::Basic,
            name if starts_with_any(&name, &HIGH_GAIN_PREFIXES) => OperationClass::HighGain,
            _ => OperationClass::Extended,
        };
        let name = get_operation_name(stem, operand_flags).map(|name| match prefix {
            "lock" | "rep" | "repz" | "repnz" => format!("{prefix} {name}"),
            _ if operand_flags & MASK_REGISTER != 0 && operand_flags & NEEDS_EVEX != 0 => {
                format!("masked {name}")
            }
            _ => name,
        });
        let (loads, stores) = classify_memory_access(stem, operand_flags);
        let is_baseline_form =
            is_baseline && encoding == Encoding::Plain && operand_flags & HIGH_GENERAL_REGISTER == 0;
        // The forms of one mnemonic can belong to different extensions, such as a broadcast from memory and
        // from a register.
        let form_mask = VECTOR | MASK_REGISTER | NEEDS_EVEX | HIGH_GENERAL_REGISTER;
        let form_flags =
            operand_flags & if is_baseline { form_mask } else { form_mask | MEMORY | GENERAL_REGISTER };
        InstructionInfo {
            form: (!is_baseline_form).then(|| match name {
                Some(_) => format!("{prefixed_mnemonic}/{form_flags:x}"),
                None => format!("{encoding:?}/{form_flags:x}"),
            }),
            operation: name.map(|name| (name, class)),
            loads,
            stores,
            width: if operand_flags & ZMM != 0 { 512 } else { 256 * u16::from(operand_flags & YMM != 0) },
            encoding,
            is_fma: starts_with_any(stem, &["fmadd", "fmsub", "fnmadd", "fnmsub", "fcmadd"]),
            is_approximate: starts_with_any(stem, &["rcp", "rsqrt"]),
        }
    }

    fn find_landing_pad(&self, mnemonic: &[u8], _: &[u8]) -> Option<&'static str> {
        (mnemonic == b"endbr64").then_some("\tendbr64\n")
    }

    fn get_trap_instruction(&self) -> &'static str {
        "int3"
    }

    fn get_bytes_per_ten_instructions(&self) -> u64 {
        43
    }
}

fn is_move(stem: &str) -> bool {
    let plain_moves =
        ["movaps", "movapd", "movups", "movupd", "movdqa", "movdqu", "movss", "movsd", "movd", "movq"];
    plain_moves.contains(&stem) || matches!(stem, "mov" | "movabs")
}

fn is_extending_move(stem: &str) -> bool {
    matches!(
        stem,
        "movsb" | "movsw" | "movsl" | "movsx" | "movsxd" | "movzb" | "movzw" | "movzx" | "cltq" | "cdqe"
    )
}

/// Returns the name of the operation apart from its memory accesses, or `None` for a move or a no-op.
fn get_operation_name(stem: &str, operand_flags: u32) -> Option<String> {
    let is_conditional = |prefix: &str| stem.strip_prefix(prefix).is_some_and(tables::is_condition_code);
    let name = match stem {
        "nop" | "endbr32" | "endbr64" | "zeroupper" | "push" | "pop" => return None,
        "xor" | "pxor" | "xorps" | "xorpd" if operand_flags & SAME_SOURCES != 0 => return None,
        _ if is_move(stem) && operand_flags & MASK_REGISTER != 0 => "move",
        _ if is_move(stem) && operand_flags & VECTOR != 0 && operand_flags & GENERAL_REGISTER != 0 => {
            "transfer"
        }
        _ if is_move(stem) || (is_extending_move(stem) && operand_flags & MEMORY != 0) => return None,
        _ if is_extending_move(stem) && operand_flags == 0 && stem.starts_with("movs") => "movs",
        _ if is_extending_move(stem) => "extend",
        "lea" if operand_flags & NO_BASE != 0 => "shl",
        "lea" | "inc" | "dec" => "add",
        "sub" if operand_flags & IMMEDIATE != 0 => "add",
        "test" => "cmp",
        "sal" | "shl" if operand_flags & COUNT_REGISTER != 0 => {
            return Some(format!("shl{COUNT_REGISTER_SUFFIX}"));
        }
        "sar" | "shr" if operand_flags & COUNT_REGISTER != 0 => {
            return Some(format!("{stem}{COUNT_REGISTER_SUFFIX}"));
        }
        "sal" => "shl",
        "rol" | "ror" => "rotate",
        _ if is_conditional("j") => "branch",
        _ if is_conditional("set") => "set",
        _ if is_conditional("cmov") => "cmov",
        // The digits select only the operand that is overwritten.
        _ if starts_with_any(stem, &["fmadd", "fmsub", "fnm"]) => {
            return Some(stem.replace(['1', '2', '3'], ""));
        }
        // GCC uses `vrndscale` only as the EVEX form of SSE4.1's `round`.
        _ => return Some(stem.replace("rndscale", "round")),
    };
    Some(name.to_owned())
}

/// Returns `(loads, stores)`.
fn classify_memory_access(stem: &str, operand_flags: u32) -> (bool, bool) {
    let only_writes =
        starts_with_any(stem, &["mov", "set", "pextr", "extract", "maskmov", "pmaskmov", "fst", "fist"]);
    let only_reads =
        starts_with_any(stem, &["test", "fld", "fild", "imul", "mul", "div", "idiv"]) || stem == "cmp";
    match stem {
        "push" => (operand_flags & MEMORY != 0, true),
        "pop" => (true, operand_flags & MEMORY != 0),
        // The memory operand of these instructions is treated as an address, not as an access.
        _ if starts_with_any(stem, &["lea", "nop", "j", "call", "prefetch"]) => (false, false),
        _ if operand_flags & MEMORY_DESTINATION != 0 => (!only_writes, !only_reads),
        _ => (operand_flags & MEMORY_SOURCE != 0, false),
    }
}
