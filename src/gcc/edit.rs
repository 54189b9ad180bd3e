//! GIMPLE transformations. A pass that uses one must return `Outcome::Changed`.

use super::{Block, Body, Code, Gcc, Statement, StatementKind, Tree, Type, sys, with_c_strings};

/// A signed 128-bit expression that has not been inserted into a function. Constant operands are folded.
#[derive(Clone, Copy)]
pub struct Wide<'g>(Tree<'g>);

impl<'g> Gcc<'g> {
    /// Builds the constant `value`.
    pub fn wide(self, value: i128) -> Wide<'g> {
        // SAFETY: only builds a constant.
        let raw = unsafe { sys::cs_build_wide_constant((value >> 64) as u64, value as u64) };
        Wide(Tree::new(self, raw).expect("every i128 fits the 128-bit type"))
    }
}

impl<'g> Tree<'g> {
    /// Converts to 128 bits. Returns `None` unless the tree is an integer GIMPLE value of at most 64 bits.
    pub fn widen(&self) -> Option<Wide<'g>> {
        // SAFETY: a live tree, whose kind and type the shim checks.
        Tree::new(self.gcc, unsafe { sys::cs_convert_to_wide(self.raw) }).map(Wide)
    }
}

impl<'g> Wide<'g> {
    /// Builds `self CODE other`. A comparison yields 0 or 1. Panics unless `code` is a binary operation or a
    /// comparison.
    pub fn with(self, code: Code, other: Self) -> Self {
        // SAFETY: two live trees. The shim checks them and the code.
        let raw = unsafe { sys::cs_build_wide_operation(code, self.0.raw, other.0.raw) };
        Self(Tree::new(self.0.gcc, raw).expect("`code` must be a binary operation or a comparison"))
    }

    /// Whether the expression is a constant whose low 64 bits are zero.
    pub fn is_zero(self) -> bool {
        self.0.code() == Code::IntegerCst && self.0.number() == 0
    }

    /// Inserts statements before `user` that compute the expression as `ty`. Returns `None` unless `user` is
    /// an assignment or a condition.
    pub fn compute_before(self, user: &Statement<'g>, ty: Type<'g>) -> Option<Tree<'g>> {
        // SAFETY: live handles, which the shim checks. Adding statements frees none.
        Tree::new(self.0.gcc, unsafe { sys::cs_gimplify_before(self.0.raw, ty.raw, user.raw) })
    }
}

impl Block<'_> {
    /// Disables vectorization of the innermost loop that contains the block.
    pub fn disable_loop_vectorization(self) {
        // SAFETY: a live block. The shim checks that it has a loop.
        unsafe { sys::cs_disable_loop_vectorization(self.raw) }
    }

    /// Requests complete unrolling of the block's innermost loop, if its trip count is at most
    /// `max_trip_count`. A `#pragma GCC unroll` in the source takes precedence.
    pub fn unroll_loop(self, max_trip_count: u32) {
        // An unroll factor of 1 would disable unrolling.
        let factor = u16::try_from(max_trip_count.max(2)).unwrap_or(u16::MAX);
        // SAFETY: a live block. The shim checks that it has a loop.
        unsafe { sys::cs_unroll_loop(self.raw, factor) }
    }
}

impl Body<'_> {
    /// Caps at `bits`, a power of two, the alignment that each access through a pointer assumes.
    pub fn limit_alignment(self, bits: u32) {
        assert!(bits >= 8 && bits.is_power_of_two());
        // SAFETY: a live body. Only types change, and each to a compatible one.
        unsafe { sys::cs_limit_alignment(self.raw, bits) }
    }

    /// Inserts the template `entry_asm` at function entry, and `exit_asm` before each of `exits`. The two
    /// 64-bit outputs of `entry_asm` are the inputs of `exit_asm`. Call it only from a GIMPLE pass, on the
    /// current function.
    pub fn insert_entry_exit_asm(
        self,
        entry_asm: &str,
        exit_asm: &str,
        clobbers: &[&str],
        exits: &[Statement<'_>],
    ) {
        assert!(exits.iter().all(|exit| matches!(exit.kind(), StatementKind::Call | StatementKind::Return)));
        let exits: Vec<_> = exits.iter().map(|exit| exit.raw).collect();
        with_c_strings(&[&[entry_asm, exit_asm], clobbers].concat(), |strings| {
            let ([entry_asm, exit_asm], clobber_names) = ([strings[0], strings[1]], strings[2..].as_ptr());
            // SAFETY: the live body being compiled, and live statements that are not PHIs. GCC copies each string.
            unsafe {
                sys::cs_insert_entry_exit_asm(
                    self.raw,
                    entry_asm,
                    exit_asm,
                    clobber_names,
                    clobbers.len(),
                    exits.as_ptr(),
                    exits.len(),
                )
            }
        });
    }
}

impl<'g> Statement<'g> {
    /// Clears the tail-call flag of a call.
    pub fn forbid_tail_call(&self) {
        // SAFETY: a live statement, whose kind the shim checks.
        unsafe { sys::cs_forbid_tail_call(self.raw) }
    }

    /// Replaces operand `index` of an assignment or a condition with `value`. Returns false, and changes
    /// nothing, if their types are incompatible.
    #[must_use]
    pub fn set_operand(&self, index: usize, value: Tree<'g>) -> bool {
        // SAFETY: live handles. The shim checks the kind, the index and the types, and the operand
        // count stays the same, so copies of this handle remain valid.
        unsafe { sys::cs_set_operand(self.raw, index, value.raw) }
    }
}
