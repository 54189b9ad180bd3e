//! clonescan: a GCC plugin that finds and removes redundant function variants, and multiversions code where that is
//! profitable. docs/architecture.md describes the layers.

pub mod analysis;
pub mod arch;
pub mod asm;
pub mod diagnostics;
pub mod format;
pub mod gcc;
mod graph;
mod hash;
pub mod ir;
pub mod lint;
pub mod passes;
mod plugin;
pub mod text;

#[cfg(feature = "cli")]
pub mod install;
#[cfg(feature = "cli")]
pub mod process;
#[cfg(feature = "cli")]
pub mod project;
#[cfg(feature = "cli")]
pub mod report;
#[cfg(feature = "cli")]
pub mod scan;
#[cfg(feature = "cli")]
pub mod tune;

pub use plugin::Clonescan;

export_plugin!(Clonescan, "clonescan_plugin");
