//! Lasting weights of 16, 8 or 4 bits, packed at that width.
//!
//! They lie in *strips* one vector wide, each a run of *units* of eight rows. A few rows of the left
//! side meet them as they stream from memory. For more, each panel is widened once.

mod decode;
mod pack;

use std::ops::Range;

use super::block::{UNIT, Widen, nanos};
use super::{Kernels, Matrix, copy_matrix};
use crate::epilogue::Target;
use crate::memory::{WeightMemory, with_scratch};
use crate::{Half, pool};

/// Up to this many rows, widening the weights for each four costs less than storing them.
pub(super) const MAX_ROWS: usize = 8;
/// How many columns are summed before their epilogue.
const COLUMNS: usize = 64;
/// How many strips one row meets at once.
const STREAMS: usize = 2;

/// How a weight is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Code {
    Half(Half),
    /// An unsigned integer of that many bits. A lane holds those of adjoining rows.
    Bits(usize),
    /// An 8-bit float with that many bits of mantissa: E5M2 or E4M3.
    Float8(u32),
}

/// Of each block of each strip, as the scales are.
enum Zeros {
    /// One whole number for all.
    Uniform(f32),
    /// Whole numbers, in float16.
    Whole(WeightMemory),
    Any(WeightMemory),
}

pub struct Narrow {
    code: Code,
    rows: usize,
    cols: usize,
    /// How many units share a scale.
    block: usize,
    units: WeightMemory,
    /// Empty for 16-bit floats.
    scales: WeightMemory,
    zeros: Zeros,
}

impl Code {
    /// The bytes of a unit.
    fn unit(self, lanes: usize) -> usize {
        lanes
            * match self {
                Code::Half(_) => 16,
                Code::Bits(bits) => bits,
                Code::Float8(_) => 8,
            }
    }
}

impl Narrow {
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    fn units_in_strip(&self) -> usize {
        self.rows.div_ceil(UNIT)
    }

    /// # Safety
    /// `a` lies within its data and has at most [`MAX_ROWS`] rows, for all of which the target has
    /// results.
    pub(super) unsafe fn multiply(&self, a: Matrix, target: &Target) {
        let depth = self.units_in_strip() * UNIT;
        if depth != a.cols || a.col_stride != 1 {
            return with_scratch(a.rows * depth, |copy| {
                copy.fill(0.0);
                copy_matrix(a.unaligned(), copy, depth);
                // SAFETY: the same product.
                unsafe { self.multiply(Matrix::new(copy, a.rows, depth), target) }
            });
        }
        if a.rows == 1 {
            // SAFETY: the caller's promise.
            return unsafe { self.multiply_row(&a.data[..depth], target) };
        }
        let places: [usize; MAX_ROWS] = std::array::from_fn(|row| row * target.stride);
        let lanes = Kernels::active().lanes;
        pool::for_ranges(self.cols.div_ceil(lanes), nanos(a.rows, depth, self.cols), &|strips| {
            let (mut sums, end) = ([[0.0; COLUMNS]; MAX_ROWS], self.cols.min(strips.end * lanes));
            for first in (strips.start * lanes..end).step_by(COLUMNS) {
                let cols = first..end.min(first + COLUMNS);
                decode::sum(self, a, cols.clone(), &mut sums);
                // SAFETY: the caller's promise, and each strip is one task's.
                unsafe {
                    let (sums, places) = (sums.as_flattened(), &places[..a.rows]);
                    target.at(0, first).write_rows(sums, COLUMNS, places, cols.len());
                }
            }
        });
    }

    /// # Safety
    /// The target has a row of results.
    unsafe fn multiply_row(&self, row: &[f32], target: &Target) {
        let lanes = Kernels::active().lanes;
        let apart = self.cols.div_ceil(lanes).div_ceil(STREAMS);
        pool::for_ranges(apart, nanos(1, row.len(), self.cols), &|strips| {
            let mut sums = [[0.0; COLUMNS]; STREAMS];
            for first in strips.clone().step_by(COLUMNS / lanes) {
                let count = (strips.end - first).min(COLUMNS / lanes);
                let firsts = std::array::from_fn(|stream| first + stream * apart);
                decode::sum_one_row(self, row, firsts, count, &mut sums);
                for (sums, col) in sums.iter().zip(firsts.map(|first| first * lanes)) {
                    let cols = self.cols.saturating_sub(col).min(count * lanes);
                    // SAFETY: the caller's promise, and each strip is one task's.
                    unsafe { target.at(0, col).write_rows(sums, COLUMNS, &[0], cols) };
                }
            }
        });
    }
}

impl Widen for Narrow {
    fn widen(&self, rows: Range<usize>, cols: Range<usize>, room: &mut [f32]) {
        assert!(rows.start.is_multiple_of(UNIT) && rows.end <= self.rows && cols.end <= self.cols);
        decode::widen(self, rows.start / UNIT..rows.end.div_ceil(UNIT), cols, room);
    }

    fn address(&self, row: usize, col: usize) -> *const u8 {
        let lanes = Kernels::active().lanes;
        let unit = col / lanes * self.units_in_strip() + row / UNIT;
        self.units.values::<u8>().as_ptr().wrapping_add(unit * self.code.unit(lanes))
    }
}

impl std::fmt::Debug for Narrow {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}[{}, {}]", self.code, self.rows, self.cols)
    }
}
