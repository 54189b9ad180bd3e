//! Integration tests that run a real compiler. `scripts/test` builds their prerequisites.
//!
//! The tests under `compiler` work with any supported GCC, and `scripts/matrix` runs them with each.
//! Declare a test with `#[apply(test!)]`, not with the built-in attribute: see `harness`.

#[macro_use]
extern crate macro_rules_attribute;

#[macro_use]
mod harness;

mod browser;
mod fixture;
mod support;

mod compiler {
    mod auto;
    mod auto_safety;
    mod build_inputs;
    pub mod cases;
    mod copy_verification;
    mod cpu_limit;
    mod dump;
    mod examples;
    mod function_removal;
    mod loading;
    mod lto;
    mod prune;
    mod tune;
    mod verdicts;
}

mod command {
    pub mod advice;
    mod check;
    mod findings;
    mod formats;
    mod gates;
    mod html_report;
    mod input;
    mod install;
    mod packaging;
    mod scan;
    mod setup_guide;
    mod tune_output;
}

mod hardening;

fn main() -> std::process::ExitCode {
    let generated_tests =
        [compiler::cases::generate_tests(), command::advice::generate_tests(), hardening::generate_tests()];
    let exit_code = harness::run_tests(generated_tests.into_iter().flatten());
    browser::close_idle_browsers();
    support::remove_shared_installation();
    exit_code
}
