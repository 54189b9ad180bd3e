//! The x86 architecture, 32-bit and 64-bit.

mod guard;
mod instructions;
mod operands;
mod probe;
mod remedies;
mod tables;

use super::Architecture;
use super::guard::Guards;
use super::remedies::Remedies;
use crate::asm::Dialect;
use crate::ir::Selector;
use instructions::Syntax;

pub struct X86;

impl Architecture for X86 {
    fn get_dialect(&self, intel_syntax: bool) -> &'static dyn Dialect {
        if intel_syntax { &Syntax::Intel } else { &Syntax::Att }
    }

    /// GCC rejects a feature target that it has no runtime test for, so every feature test is exact.
    fn classify_selector(&self, target: &str) -> Selector {
        match target.split(',').find_map(|option| option.strip_prefix("arch=")) {
            None => Selector::Features,
            Some(level) if level.starts_with("x86-64") => Selector::Features,
            // GCC tests these by CPU type, which later models share.
            Some("nehalem" | "corei7" | "amdfam10" | "barcelona") => Selector::Other,
            Some(_) => Selector::Model,
        }
    }

    fn get_remedies(&self) -> &'static dyn Remedies {
        &Self
    }

    fn get_guards(&self) -> Option<&'static dyn Guards> {
        Some(&Self)
    }
}

#[cfg(test)]
mod tests;
