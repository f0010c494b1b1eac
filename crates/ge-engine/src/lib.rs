//! Internal to ge-rs, with no stable interface: optimisation, scheduling and execution.

pub mod plan;
