use std::error::Error;

use clonescan::gcc::{Body, Gcc, Outcome, Plugin, Setup};

struct Counter;

clonescan::export_plugin!(Counter);

impl Plugin for Counter {
    fn load(setup: &Setup<'_>) -> Result<Self, Box<dyn Error>> {
        setup.add_gimple_pass(c"counter", c"optimized");
        Ok(Self)
    }

    fn gimple_pass<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome {
        let (blocks, statements) = (body.blocks().count(), body.statements().count());
        gcc.dump(&format!("{}: {blocks} blocks, {statements} statements", body.symbol().name()));
        Outcome::Unchanged
    }
}
