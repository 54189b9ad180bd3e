//! Decides which variants and copies a translation unit emits. Each pass is a pure function of the IR, and
//! `plugin::rewrite` applies its result.

pub mod comdat;
pub mod multiversion;
pub mod omission;
pub mod optimization_limit;
pub mod plan;
pub mod plan_check;
pub mod plan_entries;
pub mod prune;
pub mod reporting;
pub mod trial;
pub mod version_set;
