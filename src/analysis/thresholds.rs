//! The tuned parameters of the cost model, the lints and `tune`.
//!
//! Verdicts use no cost threshold: they follow from exact comparisons. A *weight* is a number of GIMPLE statements
//! executed per call, by GCC's profile estimate.

use crate::ir::VectorWidth;

// Search limits.

/// With more removable targets than this, advice removes them greedily instead of trying every subset.
pub const MAX_EXHAUSTIVE_SEARCH_TARGETS: u32 = 16;

/// `-fipa-icf` emits one jump, or two after it has merged twice. A longer chain of jumps is not followed.
pub const MAX_JUMP_CHAIN_LENGTH: usize = 4;

// Safety of a copy.

/// The largest pointer alignment that a copy assumes, whatever the pointer's type declares. Programs violate larger
/// declared alignments, which is harmless while the baseline ISA does not rely on them.
pub const MAX_ASSUMED_ALIGNMENT_BITS: u32 = 64;

/// The bytes by which a copy's stack frame can exceed its original's, if the function cannot be reentered.
pub const MAX_FRAME_GROWTH: u64 = 4096;

/// The frame limit for a function that calls unknown code, which could reenter it: this factor times the original's
/// frame, plus this many bytes for saved registers and realignment. A recursive function's frame cannot grow.
pub const MAX_REENTRANT_FRAME_FACTOR: u64 = 2;
pub const MAX_REENTRANT_FRAME_GROWTH: u64 = 128;

// Profitability of a copy.

/// The total size limit for the copies of one translation unit, unless `auto-budget` is given.
pub const DEFAULT_BUDGET_BYTES: u64 = 256 * 1024;

/// The vector width of SSE2 and Advanced SIMD, which the original can already use.
pub const BASELINE_VECTOR_BITS: VectorWidth = 128;

/// A function with no loop is an SLP vectorization candidate if it has this many floating-point operations.
pub const MIN_LEAF_FLOAT_OPERATIONS: u32 = 24;

/// This many similar operations outside loops are assumed to come from a completely unrolled loop.
pub const MIN_UNROLLED_OPERATIONS: u32 = 32;

/// A loop body with this many arithmetic operations is an SLP vectorization candidate.
pub const MIN_SLP_OPERATIONS: u32 = 16;

/// A copy completely unrolls about the same inner loops as -O3. GCC's limits are 16 iterations, which
/// `SourceLoop::max_trip_count` can overestimate by one, and 200 instructions after folding.
pub const MAX_UNROLLED_TRIP_COUNT: u32 = 17;
pub const MAX_UNROLLED_STATEMENTS: u32 = 400;

/// The trip count limit for unrolling a dot product. Eight 16-bit terms already fill a vector.
pub const MAX_UNROLLED_REDUCTION_TERMS: u32 = 7;

/// A function of at most this many statements is a *kernel*: it is a candidate even if its loops only move data.
pub const MAX_KERNEL_STATEMENTS: u32 = 60;

/// One vector holds 32 bytes, and `SourceLoop::max_trip_count` can overestimate by one.
pub const MAX_SINGLE_VECTOR_TRIP_COUNT: u32 = 33;

/// A kernel with a lower weight cannot save more time than its guard costs.
pub const MIN_KERNEL_WEIGHT: f64 = 60.0;

/// The fraction of a function's weight that must be in vectorizable loops. GCC estimates about ten iterations for
/// a loop with an unknown trip count, so the true fraction is usually much higher.
pub const MIN_VECTOR_WEIGHT_FRACTION: f64 = 0.08;

/// A function that allocates memory is classified as initialization code if its vectorizable loops have a lower
/// weight. Reaching it takes a loop nest or a long loop body.
pub const MAX_INITIALIZATION_WEIGHT: f64 = 200.0;

/// The size limit of a copy is `BASE_INSN_LIMIT + MAX_INSNS_PER_PROFITABLE_INSN * n` instructions, where `n` counts
/// its instructions that gain from the new ISA extensions.
pub const BASE_INSN_LIMIT: u32 = 500;
pub const MAX_INSNS_PER_PROFITABLE_INSN: u32 = 80;

/// At -O3 the original is vectorized too, so each profitable instruction gains less.
pub const MAX_INSNS_PER_PROFITABLE_INSN_AT_O3: u32 = 40;

/// Costs in addition to that of an ordinary vector statement, which is 1. Before AVX-512, a 64-bit integer vector
/// multiplication takes seven instructions, and on some CPUs a masked store is slower than storing each element.
pub const INT64_MULTIPLY_COST: u32 = 12;
pub const MASKED_STORE_COST: u32 = 16;

/// The ratio of scalar cost to vector cost that a loop needs, to amortize its prologue and epilogue.
pub const MIN_VECTOR_SPEEDUP: f64 = 1.25;

// Measurements by `tune`.

/// Code placement changes speed by about this fraction, so a smaller difference is not significant.
pub const MIN_RELATIVE_DIFFERENCE: f64 = 0.02;

/// With more relative noise than this, a version whose speed is close to the default's counts as unmeasured.
pub const MAX_RELATIVE_NOISE: f64 = 0.15;

/// Two versions that differ by less than their relative error are a tie only if that error is at most this.
pub const MAX_TIE_ERROR: f64 = 0.05;

/// `tune` extends a session until each version has this many samples, or the session has `MAX_EXTENDED_RUNS` runs.
pub const MIN_SAMPLE_COUNT: usize = 3;
pub const MAX_EXTENDED_RUNS: u32 = 64;

/// The assumed overhead of a guard per call, which the timing probes do not measure.
pub const GUARD_SECONDS: f64 = 1e-9;

/// A measured copy must save this fraction of the workload's time, and at least 1.5 times that per 1000 bytes.
pub const MIN_TIME_SAVING: f64 = 0.001;
pub const MIN_TIME_SAVING_PER_BYTE: f64 = MIN_TIME_SAVING * 1.5 / 1000.0;

/// A function keeps at most this many copies, those with the highest ISA levels. The others would run only on CPUs
/// that are two generations older than the measured one.
pub const MAX_COPY_COUNT: usize = 2;

// Lints.

/// GCC would inline a function that has no loop and at most this many instructions, if it were not multiversioned.
/// The call costs about as much as the body, and prevents vectorization of the caller's loop.
pub const MAX_INLINABLE_HELPER_INSNS: u32 = 40;
