//! Internal to ge-rs, with no stable interface: optimisation, scheduling and execution.

pub mod collective;
mod driver;
pub mod plan;

pub use driver::{Executable, Hooks, Options, PlanHook, Variables};
