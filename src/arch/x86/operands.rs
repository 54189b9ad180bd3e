//! Summarizes an instruction's operands as flags that determine its operation and its ISA requirements.
//!
//! ```text
//! $1, (%rdi)                IMMEDIATE | MEMORY_DESTINATION
//! 8(%rsi), %ymm0, %ymm17    MEMORY_SOURCE | YMM | NEEDS_EVEX
//! ```

use super::instructions::Syntax;

pub const XMM: u32 = 1;
pub const YMM: u32 = 1 << 1;
pub const ZMM: u32 = 1 << 2;
pub const MASK_REGISTER: u32 = 1 << 3;
pub const GENERAL_REGISTER: u32 = 1 << 4;
/// A register above 15, or a brace for masking, broadcast or rounding.
pub const NEEDS_EVEX: u32 = 1 << 5;
pub const MEMORY_SOURCE: u32 = 1 << 6;
pub const MEMORY_DESTINATION: u32 = 1 << 7;
pub const IMMEDIATE: u32 = 1 << 8;
/// Both source operands are the same register, as in `xor %eax, %eax`.
pub const SAME_SOURCES: u32 = 1 << 9;
/// The address has a scaled index and no base register, as in `0(,%rax,4)`.
pub const NO_BASE: u32 = 1 << 10;
/// One of the 16 general registers that APX adds.
pub const HIGH_GENERAL_REGISTER: u32 = 1 << 11;

/// The first of two operands is `%cl`, as for a shift by a variable count.
pub const COUNT_REGISTER: u32 = 1 << 12;

pub const MEMORY: u32 = MEMORY_SOURCE | MEMORY_DESTINATION;
pub const VECTOR: u32 = XMM | YMM | ZMM;

pub fn classify_operands(operands: &[u8], syntax: Syntax) -> u32 {
    let mut operand_list: [&[u8]; 5] = Default::default();
    let (mut last_index, mut start, mut paren_depth, mut flags) = (0, 0, 0, 0);
    for (offset, &byte) in operands.iter().enumerate() {
        match byte {
            b'(' => paren_depth += 1,
            b')' => paren_depth -= 1,
            b'{' if matches!(operands.get(offset + 1), Some(b'%' | b'k')) => {
                flags |= NEEDS_EVEX | MASK_REGISTER
            }
            b'{' => flags |= NEEDS_EVEX,
            b',' if paren_depth == 0 && last_index + 1 < operand_list.len() => {
                operand_list[last_index] = operands[start..offset].trim_ascii();
                (last_index, start) = (last_index + 1, offset + 1);
            }
            _ => {}
        }
    }
    operand_list[last_index] = operands[start..].trim_ascii();
    let operand_list = &mut operand_list[..last_index + usize::from(!operands.is_empty())];
    if syntax == Syntax::Intel {
        operand_list.reverse();
    }
    for (index, operand) in operand_list.iter().enumerate() {
        let kind = if syntax == Syntax::Intel {
            classify_intel_operand(operand)
        } else {
            classify_att_operand(operand)
        };
        let is_memory_destination = index + 1 == operand_list.len() && kind & MEMORY_SOURCE != 0;
        flags |= if is_memory_destination { kind ^ MEMORY } else { kind };
    }
    if let [b"%cl" | b"cl", _] = operand_list {
        flags |= COUNT_REGISTER;
    }
    flags | if operand_list.len() > 1 && operand_list[0] == operand_list[1] { SAME_SOURCES } else { 0 }
}

fn classify_att_operand(operand: &[u8]) -> u32 {
    match operand.strip_prefix(b"*").unwrap_or(operand) {
        [b'$', ..] => IMMEDIATE,
        [b'{', ..] => 0,
        [b'%', name @ ..] if !name.contains(&b':') => classify_register(name),
        [b'0', b'(', b',', ..] | [b'(', b',', ..] => MEMORY_SOURCE | NO_BASE,
        _ => MEMORY_SOURCE,
    }
}

fn classify_intel_operand(operand: &[u8]) -> u32 {
    match operand {
        [b'[', b'0', b'+', ..] if operand.contains(&b'*') => MEMORY_SOURCE | NO_BASE,
        [b'O', b'F', b'F', ..] => IMMEDIATE,
        _ if operand.iter().any(|byte| matches!(byte, b'[' | b' ')) => MEMORY_SOURCE,
        [b'0'..=b'9' | b'-', ..] => IMMEDIATE,
        [b'{', ..] => 0,
        name => classify_register(name),
    }
}

fn classify_register(name: &[u8]) -> u32 {
    let is_above_15 =
        |number: &[u8]| matches!(number, [b'1', b'6'..=b'9', ..] | [b'2' | b'3', b'0'..=b'9', ..]);
    let classify_vector = |kind: u32, number: &[u8]| kind | if is_above_15(number) { NEEDS_EVEX } else { 0 };
    match name {
        [b'x', b'm', b'm', number @ ..] => classify_vector(XMM, number),
        [b'y', b'm', b'm', number @ ..] => classify_vector(YMM, number),
        [b'z', b'm', b'm', number @ ..] => classify_vector(ZMM, number),
        [b'k', b'0'..=b'7', ..] => MASK_REGISTER,
        [b'm', b'm', b'0'..=b'7'] => XMM,
        [b'r', number @ ..] if is_above_15(number) => GENERAL_REGISTER | HIGH_GENERAL_REGISTER,
        _ => GENERAL_REGISTER,
    }
}
