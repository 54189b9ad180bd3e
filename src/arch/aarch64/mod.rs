//! The AArch64 architecture.

mod guard;
mod instructions;
mod probe;
mod remedies;

use super::Architecture;
use super::guard::Guards;
use super::remedies::Remedies;
use crate::asm::Dialect;
use crate::ir::Selector;

pub struct Aarch64;

/// The features whose resolver test corresponds exactly to their ISA flags in GCC. Others, such as `rpres`,
/// have a test but no flag, and would appear to be supported by every CPU.
const EXACTLY_TESTED_FEATURES: [&str; 21] = [
    "default", "bf16", "crc", "dotprod", "f32mm", "f64mm", "flagm", "fp", "fp16", "fp16fml", "i8mm", "lse",
    "rcpc", "rdm", "rdma", "rng", "sha2", "simd", "sm4", "sve", "sve2",
];

impl Architecture for Aarch64 {
    fn get_dialect(&self, _: bool) -> &'static dyn Dialect {
        &Self
    }

    fn classify_selector(&self, target: &str) -> Selector {
        let is_exact = target.split('+').all(|feature| EXACTLY_TESTED_FEATURES.contains(&feature));
        if is_exact { Selector::Features } else { Selector::Other }
    }

    fn get_remedies(&self) -> &'static dyn Remedies {
        &Self
    }

    fn get_guards(&self) -> Option<&'static dyn Guards> {
        Some(&Self)
    }
}
