//! Wraps clonescan and panics in the third `after_final`, while the assembly of several functions is buffered.

use std::error::Error;

use clonescan::Clonescan;
use clonescan::gcc::{Body, Gcc, Outcome, Plugin, Setup, Severity, Symbol};

struct PanickingPlugin {
    inner: Clonescan,
    function_count: usize,
}

clonescan::export_plugin!(PanickingPlugin);

impl Plugin for PanickingPlugin {
    fn load(setup: &Setup<'_>) -> Result<Self, Box<dyn Error>> {
        Ok(Self { inner: Clonescan::load(setup)?, function_count: 0 })
    }

    fn ipa_pass(&mut self, gcc: Gcc<'_>) {
        self.inner.ipa_pass(gcc);
    }

    fn gimple_pass<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome {
        self.inner.gimple_pass(gcc, body)
    }

    fn before_final<'g>(&mut self, gcc: Gcc<'g>, function: Symbol<'g>) {
        self.inner.before_final(gcc, function);
    }

    fn after_final<'g>(&mut self, gcc: Gcc<'g>, function: Symbol<'g>) {
        self.function_count += 1;
        assert!(self.function_count < 3, "intentional test panic");
        self.inner.after_final(gcc, function);
    }

    fn after_panic(&mut self, gcc: Gcc<'_>) -> Severity {
        self.inner.after_panic(gcc)
    }
}
