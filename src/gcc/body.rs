//! A function's GIMPLE: blocks, edges and statements.

use std::iter::successors;

use super::stream::MemoryStream;
use super::{Code, Gcc, Location, StatementKind, Symbol, Tree, sys};

#[derive(Clone, Copy)]
pub struct Body<'g> {
    gcc: Gcc<'g>,
    pub(super) raw: *mut sys::cs_body,
}

#[derive(Clone, Copy)]
pub struct Block<'g> {
    gcc: Gcc<'g>,
    pub(super) raw: *mut sys::cs_block,
}

#[derive(Clone, Copy)]
pub struct Edge<'g> {
    /// The destination of a successor edge, or the source of a predecessor edge.
    pub block: Block<'g>,
    /// The value of the condition for which the edge is taken. `None` if the edge is not a conditional
    /// branch.
    pub condition_value: Option<bool>,
    /// An abnormal or exception edge, such as one for `longjmp`.
    pub is_abnormal: bool,
}

#[derive(Clone, Copy)]
pub struct Statement<'g> {
    pub(super) gcc: Gcc<'g>,
    pub(super) raw: *mut sys::cs_statement,
    info: sys::cs_statement_info,
}

// The shim calls below require a live `raw` pointer of the wrapper's kind. `'g` ends before GCC can
// garbage-collect the object.
impl<'g> Body<'g> {
    pub(super) fn new(gcc: Gcc<'g>, raw: *mut sys::cs_body) -> Self {
        Self { gcc, raw }
    }

    pub fn symbol(self) -> Symbol<'g> {
        // SAFETY: a live body.
        Symbol::new(self.gcc, unsafe { sys::cs_get_body_symbol(self.raw) })
            .expect("a body has a call graph node")
    }

    fn get_info(self) -> sys::cs_body_info {
        // SAFETY: a live body.
        unsafe { sys::cs_get_body_info(self.raw) }
    }

    /// The N of `-ON`.
    pub fn get_optimization_level(self) -> u32 {
        self.get_info().optimization_level
    }

    /// Whether its options, such as `-ffast-math`, let GCC reorder floating-point arithmetic.
    pub fn reassociates_floats(self) -> bool {
        self.get_info().reassociates_floats
    }

    /// False for cold functions, and under `-O0`, `-Og` and `-Os`.
    pub fn optimizes_for_speed(self) -> bool {
        self.get_info().optimizes_for_speed
    }

    /// Whether it has an `omp simd` loop, which may reorder floating-point reductions.
    pub fn has_simd_loops(self) -> bool {
        self.get_info().has_simd_loops
    }

    pub fn can_be_copied(self) -> bool {
        self.get_info().can_be_copied
    }

    /// Uses profile feedback if available, and otherwise GCC's static estimate.
    pub fn may_be_hot(self, block: Block<'g>) -> bool {
        // SAFETY: a live body and a live block, whose count is only read.
        unsafe { sys::cs_may_be_hot(self.raw, block.raw) }
    }

    /// The execution count of `block` per call of the function, from the same data as [`Self::may_be_hot`].
    pub fn get_frequency(self, block: Block<'g>) -> f64 {
        // SAFETY: a live body and a live block, whose counts are only read.
        unsafe { sys::cs_get_block_frequency(self.raw, block.raw) }
    }

    /// GCC's empty entry block, which [`blocks`](Self::blocks) leaves out.
    pub fn get_entry_block(self) -> Block<'g> {
        // SAFETY: a live body with a control flow graph.
        Block { gcc: self.gcc, raw: unsafe { sys::cs_get_entry_block(self.raw) } }
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'g>> {
        // SAFETY: a live body, and null or one of its blocks.
        let get_next = move |raw| Block::new(self.gcc, unsafe { sys::cs_get_next_block(self.raw, raw) });
        successors(get_next(std::ptr::null_mut()), move |block| get_next(block.raw))
    }

    pub fn statements(self) -> impl Iterator<Item = Statement<'g>> {
        self.blocks().flat_map(Block::statements)
    }
}

impl<'g> Block<'g> {
    pub(super) fn new(gcc: Gcc<'g>, raw: *mut sys::cs_block) -> Option<Self> {
        (!raw.is_null()).then_some(Self { gcc, raw })
    }

    fn get_info(self) -> sys::cs_block_info {
        // SAFETY: a live block.
        unsafe { sys::cs_get_block_info(self.raw) }
    }

    /// The number in GCC's `<bb N>`.
    pub fn index(self) -> usize {
        self.get_info().index as usize
    }

    /// GCC's number for the innermost loop that contains the block.
    pub fn innermost_loop(self) -> Option<u32> {
        Some(self.get_info().loop_).filter(|&number| number != 0)
    }

    /// GCC's number for the parent of [`Self::innermost_loop`].
    pub fn get_outer_loop(self) -> Option<u32> {
        Some(self.get_info().outer_loop).filter(|&number| number != 0)
    }

    /// Whether the block is in the innermost loop that contains `member`, including its nested loops.
    pub fn is_within_loop_of(self, member: Self) -> bool {
        // SAFETY: two live blocks.
        unsafe { sys::cs_is_in_loop(self.raw, member.raw) }
    }

    pub fn successors(self) -> impl Iterator<Item = Edge<'g>> {
        // SAFETY: a live block, and the shim checks the index.
        (0..).map_while(move |index| self.convert_edge(unsafe { sys::cs_get_successor(self.raw, index) }))
    }

    pub fn predecessors(self) -> impl Iterator<Item = Edge<'g>> {
        // SAFETY: a live block, and the shim checks the index.
        (0..).map_while(move |index| self.convert_edge(unsafe { sys::cs_get_predecessor(self.raw, index) }))
    }

    fn convert_edge(self, edge: sys::cs_edge) -> Option<Edge<'g>> {
        let when = (edge.is_true || edge.is_false).then_some(edge.is_true);
        Some(Edge {
            block: Self::new(self.gcc, edge.block)?,
            condition_value: when,
            is_abnormal: edge.is_abnormal,
        })
    }

    /// The PHIs, then the statements. Skips debug statements, labels, nops, branch predictions and virtual
    /// PHIs.
    pub fn statements(self) -> impl Iterator<Item = Statement<'g>> {
        let mut previous = std::ptr::null_mut();
        std::iter::from_fn(move || {
            // SAFETY: a live block, and null or one of its statements.
            previous = unsafe { sys::cs_get_next_statement(self.raw, previous) };
            Statement::new(self.gcc, previous)
        })
    }
}

impl<'g> Statement<'g> {
    pub(super) fn new(gcc: Gcc<'g>, raw: *mut sys::cs_statement) -> Option<Self> {
        // SAFETY: a live statement, as it is not null.
        (!raw.is_null()).then(|| Self { gcc, raw, info: unsafe { sys::cs_get_statement_info(raw) } })
    }

    pub fn block(&self) -> Option<Block<'g>> {
        // SAFETY: a live statement.
        Block::new(self.gcc, unsafe { sys::cs_get_statement_block(self.raw) })
    }

    pub fn kind(&self) -> StatementKind {
        self.info.kind
    }

    /// The operation of an assignment or a condition.
    pub fn code(&self) -> Code {
        self.info.code
    }

    /// GCC's numeric code, which distinguishes operations that have no [`Code`] variant.
    pub fn get_code_number(&self) -> u32 {
        self.info.code_number
    }

    /// The name of the internal function that it calls, or the template of an `asm`.
    pub fn name(&self) -> Option<&'g [u8]> {
        self.gcc.borrow_bytes(self.info.name)
    }

    pub fn location(&self) -> Location {
        Location(self.info.location)
    }

    /// The call site of the inlined function that it came from.
    pub fn get_inlined_call_location(&self) -> Location {
        // SAFETY: a live statement.
        Location(unsafe { sys::cs_get_inlined_call_location(self.raw) })
    }

    /// Whether its first two operands can be swapped.
    pub fn is_commutative(&self) -> bool {
        self.info.is_commutative
    }

    pub fn reads_memory(&self) -> bool {
        self.info.reads_memory
    }

    pub fn writes_memory(&self) -> bool {
        self.info.writes_memory
    }

    /// Whether the call is marked as a tail call. It becomes a jump if the calling convention allows.
    pub fn is_tail_call(&self) -> bool {
        self.info.is_tail_call
    }

    /// Whether the call has the `musttail` attribute.
    pub fn must_be_tail_call(&self) -> bool {
        self.info.must_be_tail_call
    }

    /// The left-hand side.
    pub fn result(&self) -> Option<Tree<'g>> {
        Tree::new(self.gcc, self.info.result)
    }

    /// The first operand of a non-internal call is the callee. A PHI's operands are in the order of its
    /// block's predecessors.
    pub fn operands(&self) -> impl Iterator<Item = Tree<'g>> + use<'g> {
        let (gcc, raw) = (self.gcc, self.raw);
        // SAFETY: a live statement, and an index below its operand count.
        let get_operand = move |index| Tree::new(gcc, unsafe { sys::cs_get_statement_operand(raw, index) });
        (0..self.info.operand_count as usize).filter_map(get_operand)
    }

    /// The callee of a direct call.
    pub fn get_callee(&self) -> Option<Symbol<'g>> {
        // SAFETY: a live statement, whose kind the shim checks.
        Symbol::new(self.gcc, unsafe { sys::cs_get_callee(self.raw) })
    }

    /// The statement as GCC's dumps print it, on one line.
    pub fn text(&self) -> String {
        let stream = MemoryStream::open();
        // SAFETY: a live statement and an open stream.
        unsafe { sys::cs_print_statement(self.raw, stream.file().cast()) };
        String::from_utf8_lossy(&stream.close()).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
