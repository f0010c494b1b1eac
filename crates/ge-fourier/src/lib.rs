//! Internal to ge-rs, with no stable interface: plans for Fourier transforms.
//!
//! `rustfft` is generic, so it is compiled by whichever crate names a number type. That is this one,
//! which seldom changes, and the type is `f64` alone.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
pub use num_complex::Complex64;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};

/// What a transform takes and gives. None scales its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domains {
    /// Forward, and in place.
    Complex,
    /// Forward, to `length / 2 + 1` bins.
    FromReal,
    /// Backward, from that many.
    ToReal,
}

/// One length of one kind of transform.
#[derive(Clone)]
pub enum Planned {
    Complex(Arc<dyn Fft<f64>>),
    FromReal(Arc<dyn RealToComplex<f64>>),
    ToReal(Arc<dyn ComplexToReal<f64>>),
}

impl Planned {
    #[inline(never)]
    pub fn new(kind: Domains, length: usize) -> Self {
        match kind {
            Domains::Complex => Self::Complex(FftPlanner::new().plan_fft_forward(length)),
            Domains::FromReal => Self::FromReal(RealFftPlanner::new().plan_fft_forward(length)),
            Domains::ToReal => Self::ToReal(RealFftPlanner::new().plan_fft_inverse(length)),
        }
    }

    pub fn scratch_length(&self) -> usize {
        match self {
            Self::Complex(plan) => plan.get_inplace_scratch_len(),
            Self::FromReal(plan) => plan.get_scratch_len(),
            Self::ToReal(plan) => plan.get_scratch_len(),
        }
    }

    /// Overwrites `input`, and returns whichever of the two holds the result. A complex number is
    /// two floats.
    pub fn apply<'a>(
        &self,
        input: &'a mut [f64],
        output: &'a mut [f64],
        scratch: &mut [Complex64],
    ) -> &'a [f64] {
        let outcome = match self {
            Self::Complex(plan) => {
                plan.process_with_scratch(cast_slice_mut(input), scratch);
                return input;
            }
            Self::FromReal(plan) => {
                plan.process_with_scratch(input, cast_slice_mut(output), scratch)
            }
            Self::ToReal(plan) => {
                // A bin that is its own mirror image is real.
                input[1] = 0.0;
                if output.len().is_multiple_of(2) {
                    input[output.len() + 1] = 0.0;
                }
                plan.process_with_scratch(cast_slice_mut(input), output, scratch)
            }
        };
        outcome.expect("the slices have the plan's lengths");
        output
    }
}
