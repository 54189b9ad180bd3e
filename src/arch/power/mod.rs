//! The 64-bit POWER architecture. Each mnemonic is its own operation, except for moves and conditional branches.

use super::{Architecture, starts_with_any};
use crate::asm::{ControlFlow, Dialect, InstructionInfo};
use crate::ir::{DEFAULT_TARGET, Features, OperationClass, Selector};

pub struct Power;

/// The low `LEVEL_BITS` bits of [`Features`] have one bit for each processor level. GCC's ISA flags are above
/// them.
const LEVEL_BITS: u32 = 32;

/// Returns N if `target` is exactly `cpu=powerN`, and 0 for the default target.
fn parse_cpu_level(target: &str) -> Option<u32> {
    let number = if target == DEFAULT_TARGET { "0" } else { target.strip_prefix("cpu=power")? };
    number.parse().ok().filter(|&level| level < LEVEL_BITS)
}

impl Architecture for Power {
    fn get_dialect(&self, _: bool) -> &'static dyn Dialect {
        &Self
    }

    /// Each level is a superset of the previous one. GCC's flags do not show that, because they include
    /// tuning. A target that lists features is not known to be a subset of any level.
    fn normalize_features(&self, target: &str, flags: Features) -> Features {
        Features(parse_cpu_level(target).map_or(flags.0 << LEVEL_BITS, |level| (1 << level) - 1))
    }

    /// For a feature name, the resolver tests for the level that introduced the feature.
    fn classify_selector(&self, target: &str) -> Selector {
        if parse_cpu_level(target).is_some() { Selector::Features } else { Selector::Other }
    }
}

impl Dialect for Power {
    fn get_comment_prefix(&self) -> Option<&'static str> {
        Some("#")
    }

    fn get_prelude(&self) -> &'static str {
        ".machine power10\n"
    }

    fn classify_control_flow(&self, mnemonic: &[u8], _: &[u8]) -> ControlFlow {
        match mnemonic {
            b"bl" | b"bctrl" => ControlFlow::Call,
            b"b" | b"bctr" => ControlFlow::Jump,
            b"blr" | b"trap" => ControlFlow::Exit,
            _ => ControlFlow::Fallthrough,
        }
    }

    fn describe_instruction(&self, mnemonic: &str, _: u32) -> InstructionInfo {
        // The floating-point operation without its scalar or vector prefix.
        let stem = ["f", "xs", "xv", "v"]
            .iter()
            .find_map(|prefix| mnemonic.strip_prefix(prefix))
            .unwrap_or_default();
        let condition =
            mnemonic.strip_prefix('b').map(|rest| rest.trim_end_matches(['+', '-']).trim_end_matches("lr"));
        let is_branch = matches!(condition, Some("eq" | "ne" | "lt" | "le" | "gt" | "ge" | "nl" | "ng"));
        let is_move = matches!(mnemonic, "mr" | "fmr" | "li" | "nop");
        let is_extension =
            starts_with_any(mnemonic, &["mod", "cnttz", "madd", "lxv", "stxv", "setb", "brd", "brw", "brh"]);
        let class = if is_extension { OperationClass::Extended } else { OperationClass::Basic };
        InstructionInfo {
            operation: (!is_move).then(|| (if is_branch { "branch" } else { mnemonic }.to_owned(), class)),
            form: (!is_branch && !is_move).then(|| mnemonic.to_owned()),
            is_fma: starts_with_any(stem, &["madd", "msub", "nmadd", "nmsub"]),
            is_approximate: matches!(stem, "re" | "res" | "resp" | "redp" | "refp")
                || stem.starts_with("rsqrte"),
            ..InstructionInfo::default()
        }
    }

    fn get_trap_instruction(&self) -> &'static str {
        "trap"
    }
}
