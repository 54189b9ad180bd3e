//! The test harness. Unlike the built-in one, it can generate tests and ignore a test at run time.
//!
//! ```text
//! #[apply(test!)]
//! fn prune_removes_sse3_variant() {
//!     require(GCC.is_x86(), "needs x86-64"); // Otherwise reported as `ignored (needs x86-64)`.
//!     ...
//! }
//! ```
//!
//! An `#[ignore = "reason"]` line after `#[apply(test!)]` limits the test to runs with `--ignored`.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};

use crate::support::Sandbox;

/// Registers a function as a test, under its module path.
macro_rules! test {
    ($(#[doc = $doc:literal])* $(#[ignore = $reason:literal])? fn $name:ident() $body:block) => {
        $(#[doc = $doc])*
        fn $name() $body

        inventory::submit!($crate::harness::TestFunction {
            path: concat!(module_path!(), "::", stringify!($name)),
            ignore_reason: [$($reason)?].first().copied(),
            function: $name,
        });
    };
}

pub struct TestFunction {
    pub path: &'static str,
    pub ignore_reason: Option<&'static str>,
    pub function: fn(),
}

inventory::collect!(TestFunction);

/// The unwind payload of `skip_test`.
struct SkipReason(String);

thread_local! {
    /// The location and message of this thread's last panic.
    static PANIC_MESSAGE: Cell<String> = const { Cell::new(String::new()) };
}

/// Ends the current test, and reports it as ignored with `reason`.
pub fn skip_test(reason: &str) -> ! {
    panic::resume_unwind(Box::new(SkipReason(reason.to_owned())))
}

/// Skips the current test with `reason` unless `condition` is true.
pub fn require(condition: bool, reason: &str) {
    if !condition {
        skip_test(reason);
    }
}

/// Creates a test named `path` without its leading crate name.
pub fn create_test(path: &str, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::ignorable_test(path.split_once("::").unwrap().1, || {
        let Err(payload) = panic::catch_unwind(AssertUnwindSafe(body)) else {
            return Ok(Completion::Completed);
        };
        match payload.downcast::<SkipReason>() {
            Ok(reason) => Ok(Completion::ignored_with(reason.0)),
            Err(_) => Err(PANIC_MESSAGE.take().into()),
        }
    })
}

/// Runs the registered tests and `generated_tests`, as selected by the command line.
pub fn run_tests(generated_tests: impl Iterator<Item = Trial>) -> ExitCode {
    let arguments = Arguments::from_args();
    let runs_ignored = arguments.ignored || arguments.include_ignored;
    let mut tests: Vec<Trial> = generated_tests.collect();
    for test in inventory::iter::<TestFunction> {
        tests.push(match test.ignore_reason {
            None => create_test(test.path, test.function),
            Some(_) if runs_ignored => create_test(test.path, test.function).with_ignored_flag(true),
            // libtest-mimic prints a reason only for a test that is ignored at run time.
            Some(reason) => create_test(test.path, || skip_test(reason)),
        });
    }
    tests.sort_by(|left, right| left.name().cmp(right.name()));
    panic::set_hook(Box::new(|info| PANIC_MESSAGE.set(info.to_string())));
    libtest_mimic::run(&arguments, tests).exit_code()
}

/// With `harness = false`, rustc silently discards a function that has the built-in attribute.
#[apply(test!)]
fn no_function_has_builtin_test_attribute() {
    let output = Sandbox::new().run(r"grep -rnE '^\s*#\[test\]' project/tests/suite");
    assert_eq!(output.status, 1, "use #[apply(test!)] instead:\n{}{}", output.stdout, output.stderr);
}
