//! Products whose vectors run along the depth, for a right side that is stored column by column.
//! They need no packing, and waste no lanes on few columns.

use std::ops::Range;

use super::Matrix;
use super::block::Left;
use crate::epilogue::Target;
use crate::memory::with_scratch;
use crate::simd::{Simd, multiversion, prefetch_far};

/// The most values that are summed in float32, by all lanes together.
const MAX_DEPTH: usize = 1024;
/// How many columns are summed before their epilogue.
const COLUMNS: usize = 192;

/// As [`block::multiply`](super::block::multiply), for a right side whose row stride is 1.
///
/// # Safety
/// As for that function.
pub(crate) unsafe fn multiply(left: Left, right: Matrix, cols: Range<usize>, target: &Target) {
    for first in cols.clone().step_by(COLUMNS) {
        let right = right.part(0..right.rows, first..cols.end.min(first + COLUMNS));
        with_scratch(left.rows() * right.cols, |sums| {
            sum_all(&left, right, sums);
            // SAFETY: the caller's promise.
            unsafe { target.at(0, first).write_rows(sums, right.cols, left.places, right.cols) }
        });
    }
}

multiversion! {
    fn sum_all(s: S, left: &Left, right: Matrix, sums: &mut [f32]) {
        match (left.rows(), right.cols) {
            (1, 1) => in_tiles::<S, 1, 1>(s, left, right, sums),
            (rows, _) if rows == 1 || left.apart => in_tiles::<S, 1, 4>(s, left, right, sums),
            (_, 1) => in_tiles::<S, 6, 1>(s, left, right, sums),
            (2, _) | (_, 4) => in_tiles::<S, 2, 4>(s, left, right, sums),
            _ => in_tiles::<S, 4, 3>(s, left, right, sums),
        }
    }
}

/// Every sum has the same order, whatever its tile. One that overhangs repeats its last row or column.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn in_tiles<S: Simd, const R: usize, const C: usize>(
    s: S,
    left: &Left,
    right: Matrix,
    sums: &mut [f32],
) {
    let (rows, passes) = (left.rows(), left.passes(MAX_DEPTH));
    for col in (0..right.cols).step_by(C) {
        let columns: [*const f32; C] = std::array::from_fn(|c| {
            right.data.as_ptr().wrapping_add((col + c).min(right.cols - 1) * right.col_stride)
        });
        for row in (0..rows).step_by(R) {
            let mut totals = [[0.0; C]; R];
            for index in 0..passes.0 {
                let pass = left.pass(index, passes);
                let mut tile = [[s.zero(); C]; R];
                for run in pass.runs {
                    let starts = &left.starts[run * rows..][..rows];
                    let a: [_; R] = std::array::from_fn(|r| starts[(row + r).min(rows - 1)]);
                    if a.iter().all(|&start| start == left.padding) {
                        continue;
                    }
                    let a = a.map(|start| start.wrapping_add(left.skip + pass.within.start));
                    let b = columns.map(|b| b.wrapping_add(run * left.run + pass.within.start));
                    // Each tile of rows asks for one of the next columns, or a lone tile for all.
                    let next = b[row / R % C].wrapping_add(C * right.col_stride);
                    macro_rules! step {
                        ($k:expr, $lanes:expr) => {
                            let mut y = [s.zero(); C];
                            // SAFETY: the promise made to `multiply`.
                            unsafe {
                                for c in 0..C {
                                    y[c] = s.read_some(b[c].add($k), $lanes);
                                    if R <= 2 && C > 1 {
                                        prefetch_far(b[c].wrapping_add(C * right.col_stride + $k));
                                    }
                                }
                                if R > 2 && C > 1 {
                                    prefetch_far(next.wrapping_add($k));
                                }
                                for r in 0..R {
                                    let x = s.read_some(a[r].add($k), $lanes);
                                    for c in 0..C {
                                        tile[r][c] = s.mul_add(x, y[c], tile[r][c]);
                                    }
                                }
                            }
                        };
                    }
                    let (mut k, rest) = (0, pass.within.len() % S::LANES);
                    while k < pass.within.len() - rest {
                        step!(k, S::LANES);
                        k += S::LANES;
                    }
                    if rest > 0 {
                        step!(k, rest);
                    }
                }
                for r in 0..R {
                    for c in 0..C {
                        totals[r][c] += f64::from(s.sum_lanes(tile[r][c]));
                    }
                }
            }
            for (r, totals) in totals.iter().enumerate().take(rows - row) {
                for (c, &total) in totals.iter().enumerate().take(right.cols - col) {
                    sums[(row + r) * right.cols + col + c] = total as f32;
                }
            }
        }
    }
}
