//! Top-k, arg-pooling, Fourier transforms, resampling, sampling, suppression and unique.
//!
//! Tensors come as bytes and an [`ElementType`](crate::ElementType), so that all generic code is compiled
//! here. Those that compute with floats take `F32` and `F64`.

mod arg_pool;
mod fourier;
mod grid;
mod keys;
mod resample;
mod sampling;
mod suppress;
mod top_k;
mod unique;

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;

pub use arg_pool::{WindowAxis, arg_pool};
pub use fourier::{Signals, Transform, fourier};
pub use grid::{Beyond, GridMode, Interpolation, grid_sample};
pub use resample::{Stretches, blend, nearest};
pub use sampling::{Images, pool_regions};
pub use suppress::{Suppression, suppress};
pub use top_k::top_k;
pub use unique::unique;

/// For each position of a result, the pixels of one axis that it reads, and their weights.
#[derive(Clone, Copy)]
pub struct TapLists<'a> {
    /// Where each position's entries end in the two lists.
    pub ends: &'a [usize],
    pub pixels: &'a [usize],
    pub weights: &'a [f64],
}

impl TapLists<'_> {
    #[inline(always)]
    fn entries(&self, position: usize) -> std::ops::Range<usize> {
        position.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[position]
    }
}

trait Float:
    keys::Ranked
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Into<f64>
    + Pod
{
    fn of(x: f64) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn of(x: f64) -> Self {
        x as f32
    }
}

impl Float for f64 {
    #[inline(always)]
    fn of(x: f64) -> Self {
        x
    }
}

/// Calls the function's instance for `F32` or `F64`.
macro_rules! for_float {
    ($element:expr, $function:ident($($argument:expr),*)) => {
        match $element {
            $crate::ElementType::F32 => $function::<f32>($($argument),*),
            $crate::ElementType::F64 => $function::<f64>($($argument),*),
            other => panic!("{other:?} is not a wide float"),
        }
    };
}
use for_float;

/// Runs plain loops with 256-bit vectors where the processor has them. `work`, and all that it
/// calls, must be `#[inline(always)]`.
#[inline(always)]
fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if crate::Isa::active() >= crate::Isa::Avx2 {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the active set is one that the processor has.
        return unsafe { avx2(work) };
    }
    work()
}
