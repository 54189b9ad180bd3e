//! The inputs of the passes: properties of functions that the plugin may copy, omit or replace. None of these
//! types is stored in a record.
//!
//! ```text
//! after inlining       Function, with its loops, calls and constructs   is a copy safe and profitable?
//! after optimization   VectorizationResult                              was the copy vectorized well?
//! after final          EmittedFunction                                  can it be kept, or replaced?
//! ```

use std::collections::BTreeSet;

use super::floats::FloatProfile;
use super::{Features, GroupId, RejectionReason, SourceLocation, Variant};

/// The options of a translation unit that determine which transformations are safe in it.
#[derive(Clone, Default)]
pub struct UnitOptions {
    /// The command-line options, excluding warnings, `--param` and front-end options.
    pub command_line: Vec<String>,
    pub is_freestanding: bool,
    pub has_64_bit_pointers: bool,
    pub has_register_variables: bool,
    pub uses_cfi_directives: bool,
    pub writes_call_graph: bool,
}

/// A function's linkage, section and visibility.
#[derive(Clone, Default)]
pub struct Placement {
    pub is_public: bool,
    /// Weak or comdat, so other units may define it too.
    pub is_shared: bool,
    /// It is an alias, or has one.
    pub is_aliased: bool,
    pub has_used_attribute: bool,
    pub comdat_group: Option<String>,
    pub section: Option<String>,
    pub visibility: Option<String>,
}

/// The properties of a function that a direct caller may rely on (`-fipa-ra`, `-fipa-stack-alignment`).
#[derive(Clone, Copy, Default)]
pub struct Convention {
    /// Bit sets of hard registers. A register that the target lacks is fixed, and also counts as clobbered.
    pub clobbered_registers: [u64; 4],
    pub fixed_registers: [u64; 4],
    pub stack_alignment: u32,
    pub is_leaf: bool,
}

impl Convention {
    /// The conservative value, for a function that guarantees only what the ABI requires.
    pub const CONSERVATIVE: Self = Self {
        clobbered_registers: [u64::MAX; 4],
        fixed_registers: [0; 4],
        stack_alignment: u32::MAX,
        is_leaf: false,
    };
}

/// The properties, besides its verdict, that determine whether a variant can be replaced.
#[derive(Clone, Default)]
pub struct ReplacementConstraints {
    pub placement: Placement,
    /// A parameter or the return value is a vector whose calling convention depends on the target.
    pub passes_wide_vectors: bool,
    pub convention: Convention,
    /// The reason why its assembly cannot be removed, if there is one.
    pub strip_blocker: Option<RejectionReason>,
}

/// The variants of a `target_clones` list, before any is compiled.
#[derive(Clone)]
pub struct VariantList {
    pub group: GroupId,
    pub name: String,
    /// Other translation units can refer to the function.
    pub is_externally_visible: bool,
    /// The resolver is in this unit, and the variants are called directly only by other variants.
    pub is_only_dispatched: bool,
    /// The default variant is first. Only `symbol`, `target` and `features` are set in each [`Variant`].
    pub variants: Vec<(Variant, ReplacementConstraints)>,
}

/// A function after inlining and before its own optimization.
#[derive(Clone, Default)]
pub struct Function {
    pub symbol: String,
    /// The name in the source, with its parameter types in C++.
    pub source_name: String,
    pub location: SourceLocation,
    pub placement: Placement,
    pub has_versions: bool,
    /// Set if the function is the default variant of a `target_clones` list.
    pub variant_list: Option<VariantList>,
    pub can_be_copied: bool,
    pub call_closure: CallClosure,
    pub options: FunctionOptions,
    pub constructs: BTreeSet<Construct>,
    /// Sorted by the index of each loop's first basic block.
    pub loops: Vec<SourceLoop>,
    /// The calls that may be hot.
    pub calls: Vec<SourceCall>,
    pub statement_count: u32,
    /// GCC's estimate of the number of statements executed per call.
    pub weight: f64,
    pub float_operation_count: u32,
}

/// What a function can reach through calls, transitively.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CallClosure {
    /// The function is on a cycle of the unit's call graph.
    pub is_recursive: bool,
    /// It reaches an indirect call or a function whose effects are unknown. That code can call the function
    /// again, or change the floating-point environment.
    pub has_unknown_code: bool,
}

impl CallClosure {
    /// Whether several frames of the function can be on one stack.
    pub fn may_reenter(self) -> bool {
        self.is_recursive || self.has_unknown_code
    }
}

impl Function {
    /// The symbol that callers refer to. For a default variant, that is the name of its group.
    pub fn get_name(&self) -> &str {
        self.variant_list.as_ref().map_or(&self.symbol, |list| &list.name)
    }

    /// Whether other translation units can refer to it.
    pub fn is_externally_visible(&self) -> bool {
        self.variant_list.as_ref().map_or(self.placement.is_public, |list| list.is_externally_visible)
    }
}

/// The options in effect for one function.
#[derive(Clone, Default)]
pub struct FunctionOptions {
    /// The N of `-ON`.
    pub optimization_level: u32,
    pub optimizes_for_speed: bool,
    /// The `-O` option that makes `optimizes_for_speed` false, if an option does.
    pub non_speed_option: Option<&'static str>,
    /// The loop vectorizer is enabled for the original.
    pub vectorizes_loops: bool,
    /// `-ftrapping-math`: the program may enable floating-point traps.
    pub has_trapping_math: bool,
    /// `-ftrapv`.
    pub traps_on_overflow: bool,
    /// The user explicitly disabled the vectorizer.
    pub forbids_vectorization: bool,
    pub features: Features,
    /// The features that the user explicitly disabled.
    pub disabled_features: Features,
    /// The enabled options of `-ffast-math` that can change a result.
    pub unsafe_math_flags: Vec<&'static str>,
    /// GCC may sum floating-point values in any order.
    pub reassociates: bool,
    /// GCC may fuse a multiplication and an addition.
    pub contracts: bool,
}

/// A construct other than plain arithmetic, memory access and control flow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Construct {
    Attribute(String),
    /// A built-in, by its library symbol. The name starts with `__builtin_` if it has no such symbol.
    Builtin(String),
    /// An `asm` statement with anything other than comments and alignment directives.
    InlineAssembly,
    /// A vector of over 128 bits, or an argument that contains one or is aligned like one.
    WideVector,
    /// A call to a function with the `error` or `warning` attribute.
    DiagnosedCall,
    /// A floating-point value, by its precision in bits.
    Float(u32),
    /// A floating-point addition or subtraction.
    FloatSum,
    /// A call to `fma()`, and whether its result is negated.
    Fma {
        is_negated: bool,
    },
    SimdLoop,
    /// A floating-point operation in a loop that some iterations skip. If-conversion can execute it speculatively.
    ConditionalFloatOperation,
    /// A relational comparison that raises no exception for a quiet NaN, as in `isfinite` and `isless`.
    QuietComparison,
    /// An operation that GCC rounds differently when it folds it at compile time: a call such as `sin`, or
    /// a complex product or quotient.
    FoldingSensitive(String),
}

/// A loop, excluding its nested loops.
#[derive(Clone, Debug, Default)]
pub struct SourceLoop {
    pub is_hot: bool,
    pub statement_count: u32,
    /// GCC's estimate of the number of its statements executed per call of the function.
    pub weight: f64,
    /// If vectorizing it could raise a floating-point exception that scalar code does not, the source locations of
    /// its statements. Otherwise empty.
    pub speculation_locations: Vec<u64>,
    /// The index of the parent loop in [`Function::loops`].
    pub parent_index: Option<usize>,
    /// The maximum trip count, if the induction variable has a constant start and bound.
    pub max_trip_count: Option<u32>,
    /// One iteration, with nested loops completely unrolled. `None` unless each nested loop has a
    /// [`max_trip_count`](Self::max_trip_count).
    pub shape: Option<LoopShape>,
}

/// The operation counts of one loop iteration.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopShape {
    pub exit_count: u32,
    /// The exit condition does not depend on the data.
    pub is_countable: bool,
    /// The loads and stores with a constant stride, a variable stride and a data-dependent address.
    pub constant_stride_access_count: u32,
    pub variable_stride_access_count: u32,
    pub irregular_access_count: u32,
    /// Stores of a loaded or invariant value, which loop distribution can turn into `memcpy` or `memset`.
    pub move_count: u32,
    /// GCC can version the loop for a stride of 1.
    pub has_variable_stride: bool,
    /// Branches on a loop-invariant condition.
    pub invariant_branch_count: u32,
    /// Operations and comparisons on data, excluding address and induction variable arithmetic.
    pub arithmetic_count: u32,
    /// Integer divisions by a variable, which have no vector instruction.
    pub division_count: u32,
    /// Reductions, such as a sum or a maximum. A floating-point reduction may accumulate in memory.
    pub integer_reduction_count: u32,
    pub float_reduction_count: u32,
    /// Loop-carried values that are neither reductions nor induction variables.
    pub recurrence_count: u32,
}

/// Whether GCC knows the semantics of a callee. The name of an ordinary function says nothing about them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CalleeKind {
    Internal,
    Builtin,
    Ordinary,
}

#[derive(Clone)]
pub struct SourceCall {
    /// The symbol, or the name of one of GCC's internal functions.
    pub callee: String,
    pub kind: CalleeKind,
    /// The index in [`Function::loops`] of the innermost loop that contains the call.
    pub loop_index: Option<usize>,
    pub writes_memory: bool,
}

/// The vector statements in a copy after vectorization.
#[derive(Clone, Default)]
pub struct VectorizationResult {
    pub loops: Vec<VectorStatistics>,
    /// The vector statements outside loops, which may come from a completely unrolled loop.
    pub outside_loops: VectorStatistics,
    /// One mask serves several accesses from one source location, or a masked load is permuted. GCC 11 to 13
    /// generate wrong code for both.
    pub has_grouped_masked_access: bool,
}

/// The vector statement counts of one loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct VectorStatistics {
    pub width: super::VectorWidth,
    /// Vector arithmetic statements.
    pub arithmetic_count: u32,
    /// Loads and stores of whole vectors.
    pub memory_access_count: u32,
    /// The total number of elements that `arithmetic` and `accesses` process.
    pub element_count: u32,
    pub shuffle_count: u32,
    /// Lanes that are inserted, extracted or summed one at a time.
    pub lane_operation_count: u32,
    pub masked_store_count: u32,
    /// Vector multiplications of 64-bit integers, which most CPUs must synthesize from narrower ones.
    pub int64_multiplies: u32,
}

/// A function as GCC emitted it.
#[derive(Clone)]
pub struct EmittedFunction {
    /// Its `symbol`, `target` and `has_external_users` are not set yet.
    pub variant: Variant,
    pub convention: Convention,
    /// The reason why its assembly cannot be removed, if there is one.
    pub strip_blocker: Option<RejectionReason>,
    /// Static stack usage in bytes. It is measured only in a unit that has copies.
    pub frame_size: u64,
    /// The source names of the functions that it calls other than by a tail call. An indirect call has an empty name.
    pub non_tail_callees: BTreeSet<String>,
    /// Collected only for copies and their originals.
    pub floats: FloatProfile,
}
