//! Reads the `code` line of a version 1 record, which counts only the instructions of ISA extensions and has a
//! hash of the rest. That is enough for the verdict "equivalent", but not for "marginal".

use std::sync::Arc;

use super::fields::{Fields, ParseResult, read_location};
use crate::ir::{Code, Operation, OperationClass, Profile, Region, VectorLoop};

pub fn read_code(fields: &mut Fields<'_>) -> ParseResult<Code> {
    let (digest, baseline_hash, rounding_hash) =
        (fields.read_hex()?, fields.read_hex()?, fields.read_hex()? as u64);
    let (has_fma, has_loop, encoding, instruction_count) =
        (fields.read_keyword()?, fields.read_keyword()?, fields.read_keyword()?, fields.read_number()?);
    let vector_loops = fields.read_list(|fields| {
        Ok(VectorLoop { width: fields.read_number()?, location: read_location(fields)? })
    })?;
    let operations = fields.read_list(|fields| {
        let operation = Operation {
            name: fields.read_text()?.into(),
            width: fields.read_number()?,
            class: OperationClass::Extended,
        };
        let (loop_count, non_loop_count): (u32, u32) = (fields.read_number()?, fields.read_number()?);
        Ok((operation, [non_loop_count, loop_count]))
    })?;
    // `baseline_hash` covers the relevant counts, so record only whether each operation is present.
    let build_region = |depth: u8| {
        let present = operations.iter().filter(|(_, counts)| counts[usize::from(depth)] > 0);
        let mut region =
            Region { depth, operations: present.map(|(operation, _)| (operation.clone(), 1)).collect() };
        region.merge_duplicates();
        region
    };
    let (regions, requirements) =
        (vec![build_region(0), build_region(1)], vec![format!("{baseline_hash:x}")]);
    let profile = Profile {
        instruction_count,
        has_fma,
        encoding,
        is_jump: false,
        is_partial: true,
        regions,
        requirements,
    };
    Ok(Code { digest, rounding_hash, contracts: has_fma, has_loop, vector_loops, profile: Arc::new(profile) })
}
