//! **This pass changes what programs do, by design.** It increases the trip count of each counted loop.
//!
//!     gcc -fplugin=target/release/examples/libtripcount.so -fplugin-arg-libtripcount-extra=5g x.c
//!
//! `extra=2x`, the default, doubles the iterations. `5g` adds five, and `1lb` adds 454. A loop with an
//! unknown trip count, or whose bound would overflow, is skipped and listed in `-fdump-tree-tripcount`.
//! If the overflow is detected only at run time, the loop keeps its old bound.

use std::collections::BTreeMap;
use std::error::Error;

use clonescan::gcc::Code::{
    self, GeExpr, GtExpr, LeExpr, LtExpr, MaxExpr, MinusExpr, MultExpr, NeExpr, PlusExpr,
};
use clonescan::gcc::{Block, Body, Gcc, Outcome, Plugin, Setup, Statement, StatementKind, Tree, Wide};

const GRAMS_PER_POUND: i128 = 454;

/// A loop of `n` iterations gets `n * multiplier + addend`.
struct TripCount {
    multiplier: i128,
    addend: i128,
}

clonescan::export_plugin!(TripCount);

impl Plugin for TripCount {
    fn load(setup: &Setup<'_>) -> Result<Self, Box<dyn Error>> {
        let mut amount = "2x".to_owned();
        for argument in setup.arguments() {
            if argument.key != "extra" {
                return Err(
                    format!("unknown argument `{}`; the only one is extra=AMOUNT", argument.key).into()
                );
            }
            amount = argument.value.unwrap_or_default();
        }
        // Every optimization level builds SSA form, and no pass has transformed a loop at that point.
        setup.add_gimple_pass(c"tripcount", c"ssa");
        let parse_amount = |unit: &str| amount.strip_suffix(unit)?.parse::<u32>().ok().map(i128::from);
        match (parse_amount("x"), parse_amount("g"), parse_amount("lb")) {
            (Some(multiplier @ 1..), ..) => Ok(Self { multiplier, addend: 0 }),
            (_, Some(addend), _) => Ok(Self { multiplier: 1, addend }),
            (.., Some(pounds)) => Ok(Self { multiplier: 1, addend: pounds * GRAMS_PER_POUND }),
            _ => {
                Err(format!("`{amount}` is not an amount; write a whole number and x, g or lb, as in 2x")
                    .into())
            }
        }
    }

    fn gimple_pass<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome {
        let mut loops = BTreeMap::new();
        loops.extend(body.blocks().filter_map(|block| Some((block.innermost_loop()?, block))));
        for loop_block in loops.into_values() {
            let blocks: Vec<_> = body.blocks().filter(|block| block.is_within_loop_of(loop_block)).collect();
            let locations =
                blocks.iter().flat_map(|block| block.statements()).map(|statement| statement.location());
            let (file, line) = locations
                .filter(|location| location.is_known())
                .map(|location| gcc.file_and_line(location))
                .min()
                .unwrap_or_default();
            let outcome = match CountedLoop::find(&blocks, loop_block) {
                Some(counted_loop) if self.extend_loop(gcc, &counted_loop).is_some() => "extended",
                Some(_) => "skipped: its bound would overflow",
                None => "skipped: its trip count is unknown",
            };
            gcc.dump(&format!("Loop at {file}:{line} {outcome}"));
        }
        Outcome::Changed
    }
}

/// A loop of the form `for (i = start; i < bound; i += step)`, with any comparison.
struct CountedLoop<'g> {
    test: Statement<'g>,
    bound_index: usize,
    /// The loop continues while `counter CODE bound` is true.
    code: Code,
    start: Wide<'g>,
    bound: Wide<'g>,
    step: i128,
    /// 1 if the test follows the step, as in `do ... while`.
    min_trip_count: i128,
}

impl<'g> CountedLoop<'g> {
    fn find(blocks: &[Block<'g>], loop_block: Block<'g>) -> Option<Self> {
        let is_inside = |block: Block<'g>| block.is_within_loop_of(loop_block);
        let exits = blocks.iter().flat_map(|&block| {
            block.successors().filter(|edge| !is_inside(edge.block)).map(move |edge| (block, edge))
        });
        let [(exit, edge)] = Vec::from_iter(exits)[..] else { return None };
        let test = exit.statements().last().filter(|test| test.kind() == StatementKind::Cond)?;
        let is_varying = |value: &Tree<'g>| is_varying_in_loop(loop_block, value);
        let bound_index = test.operands().position(|operand| !is_varying(&operand))?;
        let (bound, counter) = (test.operands().nth(bound_index)?, test.operands().find(is_varying)?);

        // The counter is `i = PHI <start, next>` or `next = i + step`.
        let tests_next = counter.definition()?.kind() != StatementKind::Phi;
        let current = if tests_next {
            strip_copies(strip_copies(counter).definition()?.operands().next()?)
        } else {
            counter
        };
        let phi = current
            .definition()
            .filter(|phi| phi.kind() == StatementKind::Phi && phi.operands().count() == 2)?;
        let header = phi.block()?;
        let list_arguments = || header.predecessors().map(|edge| edge.block).zip(phi.operands());
        let (_, start) = list_arguments().find(|&(source, _)| !is_inside(source))?;
        let (latch, next) = list_arguments().find(|&(source, _)| is_inside(source))?;
        let increment = strip_copies(next).definition().filter(|increment| increment.code() == PlusExpr)?;
        let [base, step] = Vec::from_iter(increment.operands())[..] else { return None };
        // An unsigned counter is decremented by adding a large constant, so sign-extend the step.
        let unused_bits = 64u32.checked_sub(counter.ty()?.facts().precision)?;
        let (is_constant, step) = (
            step.code() == Code::IntegerCst,
            i128::from((step.number() << unused_bits) as i64 >> unused_bits),
        );

        let code = match (test.code(), bound_index) {
            (LtExpr, 0) => GtExpr,
            (LeExpr, 0) => GeExpr,
            (GtExpr, 0) => LtExpr,
            (GeExpr, 0) => LeExpr,
            (code, _) => code,
        };
        let approaches_bound =
            matches!((code, step), (LtExpr | LeExpr, 1..) | (GtExpr | GeExpr, ..0) | (NeExpr, 1 | -1));
        let is_tested_each_iteration =
            exit.index() == if tests_next { latch.index() } else { header.index() };
        let is_induction_variable =
            is_constant && strip_copies(base) == current && (!tests_next || next == counter);
        let constant = start
            .definition()
            .filter(|definition| definition.code() == Code::IntegerCst)
            .and_then(|definition| definition.operands().next());
        let (start, bound) = (constant.unwrap_or(start).widen()?, bound.widen()?);
        (approaches_bound
            && is_tested_each_iteration
            && is_induction_variable
            && edge.condition_value == Some(false))
        .then_some(Self { test, bound_index, code, start, bound, step, min_trip_count: tests_next.into() })
    }
}

/// Whether `value` can change between iterations of the loop of `loop_block`. A bound such as `n - 1` is
/// computed inside the loop but is invariant.
fn is_varying_in_loop<'g>(loop_block: Block<'g>, value: &Tree<'g>) -> bool {
    let is_inside = |definition: &Statement<'g>| {
        definition.block().is_some_and(|block| block.is_within_loop_of(loop_block))
    };
    value.definition().filter(is_inside).is_some_and(|definition| {
        definition.kind() != StatementKind::Assign
            || definition.reads_memory()
            || definition.operands().any(|operand| is_varying_in_loop(loop_block, &operand))
    })
}

/// Follows copies and sign conversions, which GCC inserts around the increment of a narrow type.
fn strip_copies(value: Tree<'_>) -> Tree<'_> {
    let get_precision = |tree: &Tree<'_>| tree.ty().map(|ty| ty.facts().precision);
    let copy = value.definition().filter(|definition| {
        definition.kind() == StatementKind::Assign
            && matches!(definition.code(), Code::SsaName | Code::NopExpr)
    });
    copy.and_then(|copy| copy.operands().next())
        .filter(|source| get_precision(source) == get_precision(&value))
        .map_or(value, strip_copies)
}

impl TripCount {
    /// `None` if the new bound is known not to fit the counter's type.
    fn extend_loop<'g>(&self, gcc: Gcc<'g>, counted_loop: &CountedLoop<'g>) -> Option<()> {
        let CountedLoop { start, bound, step, .. } = *counted_loop;
        let is_inclusive = i128::from(matches!(counted_loop.code, LeExpr | GeExpr));
        let distance = bound.with(MinusExpr, start).with(MultExpr, gcc.wide(step.signum()));
        let trip_count = distance
            .with(PlusExpr, gcc.wide(is_inclusive + step.abs() - 1))
            .with(Code::TruncDivExpr, gcc.wide(step.abs()));
        let trip_count = trip_count.with(MaxExpr, gcc.wide(counted_loop.min_trip_count));
        let trip_count =
            trip_count.with(MultExpr, gcc.wide(self.multiplier)).with(PlusExpr, gcc.wide(self.addend));
        let final_value = trip_count.with(MultExpr, gcc.wide(step)).with(PlusExpr, start);

        let ty = counted_loop.test.operands().next()?.ty()?;
        let value_count = 1i128 << ty.facts().precision;
        let min_value = if ty.facts().is_unsigned { 0 } else { -value_count / 2 };
        let mut fits = final_value
            .with(GeExpr, gcc.wide(min_value))
            .with(MultExpr, final_value.with(LtExpr, gcc.wide(min_value + value_count)));
        if counted_loop.code == NeExpr {
            // With `!=`, the counter may wrap around before it reaches the bound.
            fits = fits.with(MultExpr, distance.with(GeExpr, gcc.wide(counted_loop.min_trip_count)));
        }
        if fits.is_zero() {
            return None;
        }
        let bound_increment =
            final_value.with(MinusExpr, gcc.wide(is_inclusive * step.signum())).with(MinusExpr, bound);
        let new_bound = bound
            .with(PlusExpr, bound_increment.with(MultExpr, fits))
            .compute_before(&counted_loop.test, ty)?;
        counted_loop.test.set_operand(counted_loop.bound_index, new_bound).then_some(())
    }
}
