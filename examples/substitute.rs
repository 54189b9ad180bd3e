//! A simplification that GCC misses (GCC bug 96703):
//!
//! ```text
//! x > y && y == 0    becomes    x > 0 && y == 0
//! x > y || y != 7    becomes    x > 7 || y != 7
//! ```
//!
//! The first comparison only matters when `y` is that constant, so it need not depend on `y`.
//!
//!     gcc -O2 -fplugin=target/release/examples/libsubstitute.so -fdump-tree-substitute -c x.c

use std::error::Error;

use clonescan::gcc::{Body, Code, Gcc, Outcome, Plugin, Setup, Statement, StatementKind, Tree, TypeKind};

struct Substitute;

clonescan::export_plugin!(Substitute);

impl Plugin for Substitute {
    fn load(setup: &Setup<'_>) -> Result<Self, Box<dyn Error>> {
        if let Some(argument) = setup.arguments().next() {
            return Err(format!("unknown argument `{}`; this plugin takes no arguments", argument.key).into());
        }
        // After `reassoc`, `&&` and `||` have become `&` and `|` if the target prefers that to a branch, and
        // later passes still simplify the result.
        setup.add_gimple_pass(c"substitute", c"reassoc");
        Ok(Self)
    }

    fn gimple_pass<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome {
        let mut outcome = Outcome::Unchanged;
        for statement in body.statements() {
            let constraining_code = match statement.code() {
                Code::BitAndExpr => Code::EqExpr,
                Code::BitIorExpr => Code::NeExpr,
                _ => continue,
            };
            let comparisons = collect_comparisons(statement);
            let known_values: Vec<_> = comparisons
                .iter()
                .filter(|comparison| comparison.code() == constraining_code)
                .filter_map(get_name_and_constant)
                .collect();
            for comparison in comparisons
                .iter()
                .filter(|comparison| comparison.result().is_some_and(|result| result.has_single_use()))
            {
                if known_values
                    .iter()
                    .any(|&(name, constant)| substitute_constant(comparison, name, constant))
                {
                    gcc.dump(&format!("Substituted: {}", comparison.text()));
                    outcome = Outcome::Changed;
                }
            }
        }
        outcome
    }
}

/// The integer comparisons in the chain `a & b & c` at `root`. Follows only intermediate results with a
/// single use.
fn collect_comparisons(root: Statement<'_>) -> Vec<Statement<'_>> {
    let (mut comparisons, mut worklist) = (Vec::new(), Vec::from_iter(root.operands()));
    while let Some(operand) = worklist.pop() {
        match operand.definition() {
            Some(definition) if definition.code() == root.code() && operand.has_single_use() => {
                worklist.extend(definition.operands())
            }
            Some(definition) if is_integer_comparison(&definition) => comparisons.push(definition),
            _ => {}
        }
    }
    comparisons
}

/// Excludes floating point, where -0.0 equals 0.0 and a comparison may trap.
fn is_integer_comparison(statement: &Statement<'_>) -> bool {
    use Code::{EqExpr, GeExpr, GtExpr, LeExpr, LtExpr, NeExpr};
    let is_integer = |operand: Tree<'_>| {
        operand.ty().is_some_and(|ty| ty.facts().kind == TypeKind::Integer && !ty.facts().is_vector)
    };
    statement.kind() == StatementKind::Assign
        && matches!(statement.code(), LtExpr | LeExpr | GtExpr | GeExpr | EqExpr | NeExpr)
        && statement.operands().all(is_integer)
}

fn get_name_and_constant<'g>(comparison: &Statement<'g>) -> Option<(Tree<'g>, Tree<'g>)> {
    let find_operand = |code: Code| comparison.operands().find(|operand| operand.code() == code);
    find_operand(Code::SsaName).zip(find_operand(Code::IntegerCst))
}

/// Replaces `name` with `constant` in `comparison`. Skips a comparison that already has a constant, because
/// other substitutions may rely on it.
fn substitute_constant<'g>(comparison: &Statement<'g>, name: Tree<'g>, constant: Tree<'g>) -> bool {
    let index = comparison.operands().position(|operand| operand == name);
    get_name_and_constant(comparison).is_none()
        && index.is_some_and(|index| comparison.set_operand(index, constant))
}
