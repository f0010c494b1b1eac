//! Internal to ge-rs, with no stable interface: numerics on slices, and the thread pool.
//!
//! Every public function is safe: sizes that do not fit their slices are the caller's bug, and panic.
#![allow(unsafe_code)]

mod isa;
pub mod math;
pub mod pool;
mod simd;

pub use isa::Isa;
