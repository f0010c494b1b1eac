//! Internal to ge-rs, with no stable interface: matrix factorisations and special functions.
//!
//! Everything computes in float64, and nothing public is generic, so it is compiled once. Both
//! evaluators call it, and the engine lends it threads and fast products through [`Machine`].

mod linear;
mod special;

pub use linear::{Block, Machine, Matrices, MatrixRoutine, PlainLoops, Triangle};
pub use special::SpecialFunction;
