//! What the routines need of real and complex numbers, and their loops over vectors.

use std::ops::{AddAssign, Div, Mul, MulAssign, SubAssign};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ge_ir::Result;
use num_complex::{Complex64, ComplexFloat};

use super::matrix::{Block, Machine, Matrix};
use super::vectors::in_vectors;

pub(super) trait Field:
    ComplexFloat<Real = f64>
    + Pod
    + From<f64>
    + Into<Complex64>
    + AddAssign
    + SubAssign
    + MulAssign
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    const NAN: Self;

    /// `z`, unless this type is real and the imaginary part is not negligible.
    fn narrowed(z: Complex64, negligible: f64) -> Option<Self>;
    fn size(self) -> f64;
    /// A quotient that does not square the divisor's range.
    fn over(self, divisor: Self) -> Self;
    fn multiply(
        machine: &dyn Machine,
        a: Block<Self>,
        b: Block<Self>,
        product: &mut [Self],
    ) -> Result<()>;
}

impl Field for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const NAN: Self = f64::NAN;

    fn narrowed(z: Complex64, negligible: f64) -> Option<Self> {
        (z.im.abs() <= negligible).then_some(z.re)
    }

    fn size(self) -> f64 {
        self.abs()
    }

    fn over(self, divisor: Self) -> Self {
        self / divisor
    }

    fn multiply(machine: &dyn Machine, a: Block, b: Block, product: &mut [f64]) -> Result<()> {
        machine.multiply(a, b, product);
        Ok(())
    }
}

impl Field for Complex64 {
    const ZERO: Self = Self::new(0.0, 0.0);
    const ONE: Self = Self::new(1.0, 0.0);
    const NAN: Self = Self::new(f64::NAN, f64::NAN);

    fn narrowed(z: Complex64, _: f64) -> Option<Self> {
        Some(z)
    }

    fn size(self) -> f64 {
        hypotenuse(self.re, self.im)
    }

    fn over(self, divisor: Self) -> Self {
        let scale = divisor.re.abs().max(divisor.im.abs());
        let scaled = divisor / scale;
        self * scaled.conj() / (scaled.norm_sqr() * scale)
    }

    /// One real product: a row of pairs, by a matrix of 2 by 2 blocks.
    fn multiply(
        machine: &dyn Machine,
        a: Block<Self>,
        b: Block<Self>,
        product: &mut [Self],
    ) -> Result<()> {
        let (left, mut right) = (Matrix::copy_of(a)?, Matrix::zeros(2 * b.rows, b.cols)?);
        for k in 0..b.rows {
            let [plain, turned] = right.two_rows(2 * k, 2 * k + 1);
            b.part(k..k + 1, 0..b.cols).copy_to(plain);
            turned.iter_mut().zip(plain).for_each(|(to, z)| *to = Self::new(-z.im, z.re));
        }
        let left = Block::dense(cast_slice(&left.data), a.rows, 2 * a.cols);
        let right = Block::dense(cast_slice(&right.data), 2 * b.rows, 2 * b.cols);
        machine.multiply(left, right, cast_slice_mut(product));
        Ok(())
    }
}

/// Whether no term of a sum of squares has overflowed, or lost digits that matter to underflow.
fn is_ordinary(squares: f64) -> bool {
    (1e-280..f64::INFINITY).contains(&squares)
}

pub(super) fn hypotenuse(a: f64, b: f64) -> f64 {
    let squares = a * a + b * b;
    if is_ordinary(squares) { squares.sqrt() } else { a.hypot(b) }
}

pub(super) fn norm<T: Field>(x: &[T]) -> f64 {
    let parts: &[f64] = cast_slice(x);
    let squares = in_vectors!(dot(parts, parts));
    if is_ordinary(squares) || squares.is_nan() {
        return squares.sqrt();
    }
    let scale = largest(parts).max(f64::MIN_POSITIVE);
    scale * parts.iter().map(|x| (x / scale).powi(2)).sum::<f64>().sqrt()
}

pub(super) fn largest<T: Field>(x: &[T]) -> f64 {
    cast_slice::<T, f64>(x).iter().fold(0.0, |most, part| part.abs().max(most))
}

/// The sum of `conj(a) * b`.
#[inline(always)]
pub(super) fn dot<T: Field>(a: &[T], b: &[T]) -> T {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let rest = a_rest.iter().zip(b_rest).fold(T::ZERO, |sum, (&a, &b)| sum + a.conj() * b);
    if a.is_empty() {
        return rest;
    }
    let mut lanes = [T::ZERO; LANES];
    for (a, b) in a.iter().zip(b) {
        for ((lane, &a), &b) in lanes.iter_mut().zip(a).zip(b) {
            *lane += a.conj() * b;
        }
    }
    (0..4).fold(rest, |sum, i| sum + ((lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])))
}

/// `y -= factor * x`
#[inline(always)]
pub(super) fn subtract_multiple<T: Field>(y: &mut [T], factor: T, x: &[T]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y -= factor * x);
}

#[inline(always)]
pub(super) fn divide<T: Field>(y: &mut [T], divisor: T) {
    y.iter_mut().for_each(|y| *y = y.over(divisor));
}
