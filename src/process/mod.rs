//! Runs child processes.
//!
//! [`run_command`] is for tools, such as the compiler or objdump: it captures their output. [`ProcessGroupRunner`] is
//! for a user's workload: it runs the command in its own process group, and terminates that group on a signal.
//! Both report a [`ProcessError`].

// The build script includes `capture.rs`, so that file can depend only on `std`.
mod capture;
mod group;

pub use capture::{ProcessError, run_command};
pub use group::{ProcessGroupRunner, read_children_cpu_seconds};
