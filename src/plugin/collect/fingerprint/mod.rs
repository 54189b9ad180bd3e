//! Summarizes a function's optimized GIMPLE: its fingerprint and its vectorized loops.
//!
//! The *fingerprint* is a hash of the data flow and control flow that does not depend on SSA or block numbers.
//! `lower` converts the GIMPLE to a graph, and `canonical` hashes that graph.
//!
//! ```text
//! f.default calls g.default, and f.avx2 calls g.avx2    both callees hash as g, so the fingerprints can be equal
//! ```

mod canonical;
mod lower;

use rustc_hash::FxHashMap;

use super::{get_vector_width, resolve_location};
use crate::gcc::{Body, Gcc, Location, Statement, StatementKind, Tree, TypeFacts};
use crate::ir::floats::FloatProfile;
use crate::ir::{VectorLoop, VectorWidth};

#[derive(Default)]
pub struct GimpleSummary {
    pub fingerprint: u64,
    /// A hash of the floating-point operations and all of their inputs.
    pub float_hash: u64,
    pub reassociates_floats: bool,
    pub has_loop: bool,
    pub vector_loops: Vec<VectorLoop>,
    /// `Some` for a copy or its original.
    pub float_profile: Option<FloatProfile>,
}

/// `hash_callee` hashes a function's symbol, and must return the same value for all variants of a group.
pub fn summarize_gimple<'g>(
    gcc: Gcc<'g>,
    body: Body<'g>,
    hash_callee: &dyn Fn(&[u8]) -> u64,
) -> GimpleSummary {
    let mut lowering = lower::Lowering::new(body, hash_callee);
    let mut loops: FxHashMap<u32, VectorLoopBuilder> = FxHashMap::default();
    for block in body.blocks() {
        let mut builder = block.innermost_loop().map(|loop_number| loops.entry(loop_number).or_default());
        lowering.start_block(block);
        for statement in block.statements() {
            let width = lowering.add_statement(block, &statement).map_or(0, get_vector_width);
            if matches!(statement.kind(), StatementKind::Assign | StatementKind::Call | StatementKind::Cond)
                && let Some(builder) = &mut builder
            {
                builder.add_statement(gcc, width, &statement);
            }
        }
    }
    let hashes = lowering.finish().compute_hashes();
    let mut vector_loops: Vec<_> = loops.values().filter_map(|builder| builder.build(gcc, body)).collect();
    vector_loops.sort_by(|a, b| b.width.cmp(&a.width).then_with(|| a.location.cmp(&b.location)));
    GimpleSummary {
        fingerprint: hashes.function_hash,
        float_hash: hashes.float_hash,
        reassociates_floats: body.reassociates_floats(),
        has_loop: !loops.is_empty(),
        float_profile: None,
        vector_loops,
    }
}

/// Returns the type that `statement` operates on: that of its `result`, or else that of an operand.
fn get_value_type(result: Option<&Tree<'_>>, statement: &Statement<'_>) -> Option<TypeFacts> {
    let get_facts = |tree: &Tree<'_>| Some(tree.ty()?.facts());
    match result {
        Some(result) => get_facts(result),
        // The data of a masked store is not its first operand, so take the widest.
        None if statement.name().is_some() => {
            statement.operands().filter_map(|tree| get_facts(&tree)).max_by_key(|ty| ty.bits)
        }
        None => get_facts(&statement.operands().next()?),
    }
}

#[derive(Default)]
struct VectorLoopBuilder {
    max_width: VectorWidth,
    /// The location to report. It is never in a system header, such as that of an intrinsic or an algorithm.
    location: Location,
    /// `location` is that of a vector statement, as opposed to a condition.
    is_vector_location: bool,
}

impl VectorLoopBuilder {
    fn add_statement(&mut self, gcc: Gcc<'_>, width: VectorWidth, statement: &Statement<'_>) {
        let is_condition = statement.kind() == StatementKind::Cond;
        let is_vector = width > 0 && !is_condition;
        if is_vector {
            self.max_width = self.max_width.max(width);
        }
        // Prefer a store: arithmetic often comes from an inlined helper, but the store is in the user's loop.
        let is_better_location = if is_vector {
            !self.is_vector_location || statement.writes_memory()
        } else {
            is_condition && self.max_width > 0 && !self.is_vector_location
        };
        let location = statement.location();
        if is_better_location && location.is_known() && !gcc.is_in_system_header(location) {
            (self.location, self.is_vector_location) = (location, is_vector);
        }
    }

    fn build(&self, gcc: Gcc<'_>, body: Body<'_>) -> Option<VectorLoop> {
        let location = if self.location.is_known() { self.location } else { body.symbol().location() };
        (self.max_width > 0)
            .then(|| VectorLoop { width: self.max_width, location: resolve_location(gcc, location) })
    }
}
