//! A summary of one function's machine code that is independent of the function's name.
//!
//! Instructions are counted by operation, separately for each region: a loop, or the code outside all loops.
//!
//! ```text
//! .L3: vmovups (%rsi,%rax), %ymm0
//!      vaddps  (%rdi,%rax), %ymm0, %ymm1       depth 1:  2 load/256, 1 addps/256, 1 store/256,
//!      vmovaps %ymm1, %ymm2              =>              1 add, 1 cmp, 1 branch
//!      vmovups %ymm2, (%rdi,%rax)
//!      addq $32, %rax;  cmpq %rdx, %rax;  jne .L3
//! ```
//!
//! Register names, instruction order and register-to-register moves are ignored, because they can differ
//! between clones for reasons unrelated to the target.

use super::SourceLocation;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// A hash of the normalized assembly and its constants. Within a unit, equal digests imply equal text.
    pub digest: u128,
    /// Equal for two versions only if their floating-point results are equal.
    pub rounding_hash: u64,
    /// GCC contracted a separate multiplication and addition to an FMA. An explicit `fma()` does not count.
    pub contracts: bool,
    /// The source has a loop that GCC did not unroll completely.
    pub has_loop: bool,
    /// Sorted by descending width.
    pub vector_loops: Vec<VectorLoop>,
    pub profile: std::sync::Arc<Profile>,
}

/// The properties that are derived from the assembly text alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub instruction_count: u32,
    /// The code has a fused multiply-add instruction.
    pub has_fma: bool,
    pub encoding: Encoding,
    /// The only instruction is a jump to another function, as in a thunk from `-fipa-icf`.
    pub is_jump: bool,
    /// The regions count only the instructions of ISA extensions, as in a version 1 record.
    pub is_partial: bool,
    /// The code outside loops, then each loop excluding its nested loops. Sorted.
    pub regions: Vec<Region>,
    /// Each instruction form that may need an ISA extension, and each referenced variable. Sorted.
    pub requirements: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    /// The loop nesting depth, or 0 outside loops.
    pub depth: u8,
    /// Each operation with its count. Sorted.
    pub operations: Vec<(Operation, u32)>,
}

/// One operation of an instruction, independent of its registers and encoding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operation {
    pub name: std::sync::Arc<str>,
    /// The vector width if it exceeds the baseline's, and otherwise 0.
    pub width: VectorWidth,
    pub class: OperationClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OperationClass {
    /// In the baseline ISA, or not known to need an extension.
    Basic,
    /// A load or a store.
    Memory,
    /// Needs an ISA extension.
    Extended,
    /// Needs an ISA extension, and replaces a long instruction sequence or a call.
    HighGain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Encoding {
    #[default]
    Plain,
    Vex,
    Evex,
}

/// A vector width in bits, or 0 for none.
pub type VectorWidth = u16;

/// The width of scalable vectors, such as SVE's. It compares greater than any fixed width.
pub const SCALABLE: VectorWidth = VectorWidth::MAX;

#[derive(Clone, Debug, PartialEq)]
pub struct VectorLoop {
    pub width: VectorWidth,
    pub location: SourceLocation,
}

impl Region {
    /// Sorts `operations`, and merges equal operations by summing their counts.
    pub fn merge_duplicates(&mut self) {
        self.operations.sort_unstable();
        self.operations.dedup_by(|(duplicate, duplicate_count), (operation, count)| {
            let is_duplicate = duplicate == operation;
            if is_duplicate {
                *count = count.saturating_add(*duplicate_count);
            }
            is_duplicate
        });
    }

    pub fn get_count(&self, operation: &Operation) -> u32 {
        let position = self.operations.binary_search_by(|(other, _)| other.cmp(operation));
        position.map_or(0, |index| self.operations[index].1)
    }
}

impl Profile {
    pub fn list_loops(&self) -> impl Iterator<Item = &Region> + Clone {
        self.regions.iter().filter(|region| region.depth > 0)
    }
}
