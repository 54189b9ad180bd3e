//! The English of every diagnostic. No decision reads it.

pub mod advice;
pub mod arguments;
pub mod dump;
mod finding;
mod plan;
pub mod plugin;
pub mod rejection;
pub mod remedy;
pub mod size;
mod verdict;
