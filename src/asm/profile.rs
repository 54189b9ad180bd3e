//! Computes a function's static [`Profile`]: its operation counts for each loop, and its ISA requirements.
//!
//! A *form* is a mnemonic with its operand flags. A *region* is the code outside all loops, or one loop without
//! its inner loops.
//!
//! ```text
//! .L1:  addl %eax, (%rdi)         depth 0: 1 ret
//!       jne .L1             =>    depth 1: 1 add, 1 branch, 1 load, 1 store
//!       ret
//! ```

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::listing::{Listing, StatementKind};
use super::loops::LoopNesting;
use super::{ControlFlow, Dialect, InstructionInfo, NormalizedFunction};
use crate::ir::{Operation, OperationClass, Profile, Region};

/// Caches the description of each instruction form for the whole translation unit.
#[derive(Default)]
pub struct Profiler {
    /// For each mnemonic, the operand flags seen with it and the index of each such form in `forms`.
    form_indices: FxHashMap<Box<[u8]>, Vec<(u32, usize)>>,
    forms: Vec<Form>,
}

struct Form {
    info: InstructionInfo,
    operations: Vec<Operation>,
}

impl Profiler {
    /// Returns the profile, and the sorted names of the approximate operations that the function uses.
    pub fn compute_profile(
        &mut self,
        listing: &Listing<'_>,
        normalized: &NormalizedFunction<'_>,
        nesting: &LoopNesting,
        dialect: &dyn Dialect,
    ) -> (Profile, Vec<&str>) {
        let mut profile = Profile::default();
        let mut form_counts: FxHashMap<(usize, usize), u32> = FxHashMap::default();
        let mut last_flow = ControlFlow::Fallthrough;
        for (statement, &region) in listing.get_body().iter().zip(&nesting.statement_loops) {
            if statement.kind == StatementKind::Instruction {
                let (mnemonic, operands) =
                    dialect.canonicalize_instruction(statement.mnemonic, statement.operands);
                let (prefixed_mnemonic, bare_operands) = dialect.split_prefixes(mnemonic, operands);
                let form_index =
                    self.intern_form(prefixed_mnemonic, dialect.classify_operands(bare_operands), dialect);
                *form_counts.entry((region, form_index)).or_default() += 1;
                profile.instruction_count += 1;
                last_flow = dialect.classify_control_flow(mnemonic, operands);
            }
        }

        let mut regions: Vec<_> =
            nesting.depths.iter().map(|&depth| Region { depth, operations: Vec::new() }).collect();
        let (mut requirements, mut approximate_operations, mut operation_count) = (Vec::new(), Vec::new(), 0);
        for ((region, form_index), count) in form_counts {
            let Form { info, operations } = &self.forms[form_index];
            regions[region].operations.extend(operations.iter().map(|operation| (operation.clone(), count)));
            operation_count += count * operations.len() as u32;
            requirements.extend(info.form.as_deref().map(Cow::from));
            if info.is_approximate
                && let Some(operation) = operations.first()
            {
                approximate_operations.push(&*operation.name);
            }
            profile.has_fma |= info.is_fma;
            profile.encoding = profile.encoding.max(info.encoding);
        }
        regions.iter_mut().for_each(Region::merge_duplicates);
        regions.sort_unstable();
        requirements.extend(normalized.data.iter().map(|name| String::from_utf8_lossy(name)));
        profile.requirements = sort_and_dedup(requirements).into_iter().map(Cow::into_owned).collect();
        profile.regions = regions;
        // A landing pad may precede the jump, but an instruction that sets a register may not.
        let is_single_instruction = profile.instruction_count == 1
            || (profile.instruction_count == 2 && self.starts_with_landing_pad(listing, dialect));
        profile.is_jump = operation_count == 1
            && is_single_instruction
            && last_flow == ControlFlow::Jump
            && normalized.functions.len() == 1;
        (profile, sort_and_dedup(approximate_operations))
    }

    fn starts_with_landing_pad(&self, listing: &Listing<'_>, dialect: &dyn Dialect) -> bool {
        let first = listing.get_body().iter().find(|statement| statement.kind == StatementKind::Instruction);
        first.is_some_and(|first| dialect.find_landing_pad(first.mnemonic, first.operands).is_some())
    }

    /// Returns the index of the form in `forms`, and adds the form on its first use.
    fn intern_form(&mut self, mnemonic: Cow<'_, [u8]>, operand_flags: u32, dialect: &dyn Dialect) -> usize {
        let mut known_forms = self.form_indices.get(&*mnemonic).into_iter().flatten();
        if let Some(&(_, index)) = known_forms.find(|&&(flags, _)| flags == operand_flags) {
            return index;
        }
        let info = dialect.describe_instruction(&String::from_utf8_lossy(&mnemonic), operand_flags);
        let mut operations = Vec::new();
        let mut add_operation = |name: &str, class: OperationClass| {
            operations.push(Operation { name: name.into(), width: info.width, class });
        };
        if let Some((name, class)) = &info.operation {
            add_operation(name, *class);
        }
        if info.loads {
            add_operation("load", OperationClass::Memory);
        }
        if info.stores {
            add_operation("store", OperationClass::Memory);
        }
        let index = self.forms.len();
        self.forms.push(Form { info, operations });
        self.form_indices.entry(mnemonic.into()).or_default().push((operand_flags, index));
        index
    }
}

fn sort_and_dedup<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
