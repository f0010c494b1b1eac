//! Internal to ge-rs, with no stable interface: numerics on slices, and the thread pool.
//!
//! Sizes that do not fit their slices are the caller's bug, and panic. Only maps, copies and indexing,
//! whose strides may be negative, take raw pointers.
#![allow(unsafe_code)]

pub mod algorithms;
pub mod attention;
pub mod clock;
mod combine;
pub mod conv;
pub mod copy;
mod element;
mod epilogue;
pub mod fork;
pub mod gemm;
pub mod generate;
pub mod halves;
pub mod indexing;
pub mod int8;
mod isa;
pub mod map;
mod math;
pub mod memory;
mod nest;
pub mod non_zero;
pub mod pool;
pub mod reduce;
pub mod rows;
mod simd;
pub mod sort;
pub mod sparse;
mod stream;

pub use combine::Reduction;
pub use element::{ElementType, Half};
pub use isa::Isa;
pub use stream::Stream;
