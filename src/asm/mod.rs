//! Reads, compares and edits the assembly that GCC emits for a function. What is particular to an
//! architecture comes in through [`Dialect`].

mod editor;
pub mod listing;
mod loops;
mod normalize;
mod padding;
mod profile;
mod store;
mod strip;
mod verify;

use std::borrow::Cow;

pub use editor::{EditedUnit, Editor, FunctionText, add_size_symbols};
pub use normalize::{NormalizedFunction, Referent, Referents, normalize_function};
pub use store::{CodeStore, StoredCode};
pub use strip::find_strip_blocker;

use crate::ir::{Encoding, OperationClass, Width};

/// One architecture's assembly language. The defaults suit one that is not known.
#[allow(unused_variables)]
pub trait Dialect: Sync {
    /// What starts a comment in mid-line.
    fn get_comment_prefix(&self) -> Option<&'static str> {
        None
    }

    /// What an assembler must read first to accept any of this architecture's code.
    fn get_prelude(&self) -> &'static str {
        ""
    }

    /// Lines that clonescan wrote, made fit to stand among GCC's.
    fn wrap_lines(&self, lines: String) -> String {
        lines
    }

    /// One spelling for instructions that assemble alike. The operands are a suffix of those given.
    fn canonicalize_instruction<'t>(&self, mnemonic: &'t [u8], operands: &'t [u8]) -> (&'t [u8], &'t [u8]) {
        (mnemonic, operands)
    }

    /// The mnemonic, with any prefix that changes what it does, and then the operands.
    fn split_prefixes<'t>(&self, head: &'t [u8], rest: &'t [u8]) -> (Cow<'t, [u8]>, &'t [u8]) {
        (head.into(), rest)
    }

    fn classify_control_flow(&self, mnemonic: &[u8], operands: &[u8]) -> ControlFlow {
        ControlFlow::Fallthrough
    }

    /// All that `usage` needs to know of the operands, as flags.
    fn classify_operands(&self, operands: &[u8]) -> u32 {
        0
    }

    fn describe_instruction(&self, mnemonic: &str, shape: u32) -> InstructionInfo {
        InstructionInfo::default()
    }

    /// If indirect calls must land on this first instruction, another that does the same.
    fn find_landing_pad(&self, mnemonic: &[u8], operands: &[u8]) -> Option<&'static str> {
        None
    }

    /// An instruction that stops the program.
    fn get_trap_instruction(&self) -> &'static str {
        ""
    }

    /// What precedes a symbol whose address is loaded from the GOT, where the tools get that wrong
    /// for a plain local symbol.
    fn get_ifunc_only_got_prefix(&self) -> Option<&'static str> {
        None
    }

    /// For estimates where no assembler has run.
    fn get_bytes_per_ten_instructions(&self) -> u64 {
        40
    }
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum ControlFlow {
    /// To the next one, or it may branch.
    Fallthrough,
    Call,
    Jump,
    /// It returns or traps.
    Exit,
}

/// What one form of instruction does.
#[derive(Clone, Debug, Default)]
pub struct InstructionInfo {
    /// Its name whatever the encoding. `None` if it only moves data, or does nothing.
    pub operation: Option<(String, OperationClass)>,
    pub loads: bool,
    pub stores: bool,
    pub width: Width,
    pub encoding: Encoding,
    /// Its exact form, unless every CPU has that or copy noise can bring it in.
    pub form: Option<String>,
    /// It multiplies and adds with one rounding.
    pub is_fma: bool,
    /// Its result is an approximation that depends on the instruction.
    pub is_approximate: bool,
}
