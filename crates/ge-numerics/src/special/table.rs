//! Smooth functions as polynomials on short pieces, which evaluate without a branch.

use std::f64::consts::PI;
use std::sync::OnceLock;

use super::polynomial;

const TERMS: usize = 10;

/// Interpolates a function at the Chebyshev points of equal pieces of a range.
pub(super) struct Table {
    start: f64,
    pieces_a_unit: f64,
    count: usize,
    function: fn(f64) -> f64,
    /// For each piece, in a variable that runs from -1/2 to 1/2.
    polynomials: OnceLock<Vec<[f64; TERMS]>>,
}

impl Table {
    /// `function` is called only inside the range.
    pub const fn new([start, end]: [f64; 2], pieces_a_unit: f64, function: fn(f64) -> f64) -> Self {
        let count = ((end - start) * pieces_a_unit) as usize;
        Self { start, pieces_a_unit, count, function, polynomials: OnceLock::new() }
    }

    /// The function at `x`, which is in the range or is NaN.
    #[inline]
    pub fn at(&self, x: f64) -> f64 {
        let polynomials = self.polynomials.get_or_init(|| self.fit());
        let piece =
            (((x - self.start) * self.pieces_a_unit) as i32).clamp(0, self.count as i32 - 1);
        let offset = x * self.pieces_a_unit - self.middle(piece.into());
        // In pairs, which shortens the chain of steps that wait for each other.
        let c = &polynomials[piece as usize];
        let pairs: [f64; TERMS / 2] = std::array::from_fn(|k| c[2 * k] + c[2 * k + 1] * offset);
        polynomial(&pairs, offset * offset)
    }

    /// In pieces from 0.
    #[inline]
    fn middle(&self, piece: f64) -> f64 {
        piece + (self.start * self.pieces_a_unit + 0.5)
    }

    #[cold]
    fn fit(&self) -> Vec<[f64; TERMS]> {
        (0..self.count).map(|piece| self.fit_piece(self.middle(piece as f64))).collect()
    }

    /// Newton's divided differences, then multiplied out.
    fn fit_piece(&self, middle: f64) -> [f64; TERMS] {
        let place = |k: usize| middle + (PI * (k as f64 + 0.5) / TERMS as f64).cos() / 2.0;
        let places: [f64; TERMS] = std::array::from_fn(place);
        let offsets = places.map(|place| place - middle);
        let mut c = places.map(|place| (self.function)(place / self.pieces_a_unit));
        for order in 1..TERMS {
            for k in (order..TERMS).rev() {
                c[k] = (c[k] - c[k - 1]) / (offsets[k] - offsets[k - order]);
            }
        }
        for order in (0..TERMS - 1).rev() {
            for k in order..TERMS - 1 {
                c[k] -= offsets[order] * c[k + 1];
            }
        }
        c
    }
}

/// Brings 0 to infinity into the range 1 to 0, for a function that levels off.
#[inline]
pub(super) fn squeezed(x: f64) -> f64 {
    4.0 / (4.0 + x)
}

pub(super) fn unsqueezed(t: f64) -> f64 {
    4.0 * (1.0 - t) / t
}
