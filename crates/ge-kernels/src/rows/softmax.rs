//! Softmax and its logarithm.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{BLOCK, Lines, for_rows, load_padded, scale_row};
use crate::ElementType;
use crate::math::{exp_of_negative, exp_weight};
use crate::pool::{self, Shared};
use crate::simd::{MAX_LANES, Simd, multiversion};

/// How many lines that lie side by side are taken together: one cache line of each row.
const COLUMNS: usize = MAX_LANES;

/// `lines` has no members.
pub fn softmax(element: ElementType, x: &[u8], lines: Lines, log: bool, out: &mut [u8]) {
    assert!(lines.members == 1 && x.len() == out.len());
    if let Some(cols) = lines.row_length() {
        return for_rows(element, x, cols, out, &|_, x, out| match log {
            true => log_softmax_rows(x, cols, out),
            false => softmax_rows(x, cols, out),
        });
    }
    let (x, out): (&[f32], _) = (cast_slice(x), Shared::<f32>::new(cast_slice_mut(out)));
    let Lines { length, groups, .. } = lines;
    let tiles = groups.div_ceil(COLUMNS);
    pool::for_ranges(
        x.len().checked_div(length * groups).unwrap_or(0) * tiles,
        x.len(),
        &|range| {
            for tile in range {
                let column = tile % tiles * COLUMNS;
                let start = tile / tiles * length * groups + column;
                let count = COLUMNS.min(groups - column);
                softmax_columns(&x[start..], [length, count, groups], log, out.at(start));
            }
        },
    );
}

/// Replaces a row, padded to whole vectors with minus infinity, by `exp(x - max)`, and sums it.
#[inline(always)]
pub(crate) fn exponentiate<S: Simd>(s: S, row: &mut [f32], max: S::V) -> f32 {
    let mut total = 0.0;
    for block in row.chunks_mut(BLOCK) {
        let mut sum = s.zero();
        for x in block.chunks_exact_mut(S::LANES) {
            let weight = exp_weight(s, s.sub(s.load(x), max));
            s.store(x, weight);
            sum = s.add(sum, weight);
        }
        total += f64::from(s.sum_lanes(sum));
    }
    total as f32
}

/// The largest value of a row in every lane, and the row's last, partial vector.
#[inline(always)]
fn peak<S: Simd>(s: S, x: &[f32]) -> (S::V, S::V) {
    let vectors = x.chunks_exact(S::LANES);
    let rest = load_padded(s, vectors.remainder(), f32::NEG_INFINITY);
    let mut max = rest;
    for x in vectors {
        max = s.at_least(max, s.load(x));
    }
    (s.splat(s.max_lane(max)), rest)
}

/// The weight of a shifted value unless it is a peak, and 1 if it is. Summing the two apart keeps
/// the digits of a probability near 1. NaN goes to the first.
#[inline(always)]
fn weight_and_tie<S: Simd>(s: S, shifted: S::V) -> (S::V, S::V) {
    let (weight, least) = (exp_of_negative(s, shifted), s.splat(-f32::MIN_POSITIVE));
    (s.if_less(least, shifted, s.zero(), weight), s.if_less(least, shifted, s.splat(1.0), s.zero()))
}

multiversion! {
    fn softmax_rows(s: S, x: &[f32], cols: usize, out: &mut [f32]) {
        let whole = cols - cols % S::LANES;
        for (x, out) in x.chunks_exact(cols).zip(out.chunks_exact_mut(cols)) {
            let (max, rest) = peak(s, x);
            let rest = if whole < cols { exp_of_negative(s, s.sub(rest, max)) } else { s.zero() };
            let (mut total, mut sum) = (0.0, rest);
            for (x, out) in x[..whole].chunks(BLOCK / 4).zip(out.chunks_mut(BLOCK / 4)) {
                total += f64::from(s.sum_lanes(std::mem::replace(&mut sum, s.zero())));
                for (x, out) in x.chunks_exact(S::LANES).zip(out.chunks_exact_mut(S::LANES)) {
                    let weight = exp_of_negative(s, s.sub(s.load(x), max));
                    s.store(out, weight);
                    sum = s.add(sum, weight);
                }
            }
            let factor = 1.0 / (total + f64::from(s.sum_lanes(sum))) as f32;
            scale_row(s, &mut out[..whole], factor);
            s.store_up_to(&mut out[whole..], s.mul(rest, s.splat(factor)));
        }
    }
}

multiversion! {
    fn log_softmax_rows(s: S, x: &[f32], cols: usize, out: &mut [f32]) {
        let whole = cols - cols % S::LANES;
        for (x, out) in x.chunks_exact(cols).zip(out.chunks_exact_mut(cols)) {
            let (max, rest) = peak(s, x);
            let (others, ties) = weight_and_tie(s, s.sub(rest, max));
            let mut sums = [f64::from(s.sum_lanes(others)), f64::from(s.sum_lanes(ties)) - 1.0];
            for block in x[..whole].chunks(BLOCK / 4) {
                let (mut others, mut ties) = (s.zero(), s.zero());
                for x in block.chunks_exact(S::LANES) {
                    let (weight, tie) = weight_and_tie(s, s.sub(s.load(x), max));
                    (others, ties) = (s.add(others, weight), s.add(ties, tie));
                }
                sums[0] += f64::from(s.sum_lanes(others));
                sums[1] += f64::from(s.sum_lanes(ties));
            }
            let log_total = s.splat(((sums[0] + sums[1]) as f32).ln_1p());
            for (x, out) in x.chunks_exact(S::LANES).zip(out.chunks_exact_mut(S::LANES)) {
                s.store(out, s.sub(s.sub(s.load(x), max), log_total));
            }
            s.store_up_to(&mut out[whole..], s.sub(s.sub(rest, max), log_total));
        }
    }
}

multiversion! {
    /// Of `count` columns of `length` rows that are `stride` apart. `out` is laid out as `x` is, and
    /// those columns of it are this task's.
    fn softmax_columns(s: S, x: &[f32], sizes: [usize; 3], log: bool, out: *mut f32) {
        /// Rows whose weights are summed in single precision.
        const RUN: usize = 128;
        let [length, count, stride] = sizes;
        assert!((length - 1) * stride + count <= x.len());
        for column in (0..count).step_by(S::LANES) {
            let (x, out, lanes) = (x[column..].as_ptr(), out.wrapping_add(column), count - column);
            // SAFETY: every access is to one of the rows and columns that were checked.
            unsafe {
                let mut max = s.splat(f32::NEG_INFINITY);
                for row in 0..length {
                    max = s.at_least(max, s.read_some(x.add(row * stride), lanes));
                }
                let (mut totals, mut ties) = ([0.0f64; MAX_LANES], s.splat(-1.0));
                for first in (0..length).step_by(RUN) {
                    let mut sum = s.zero();
                    for row in first..length.min(first + RUN) {
                        let shifted = s.sub(s.read_some(x.add(row * stride), lanes), max);
                        let (weight, tie) = weight_and_tie(s, shifted);
                        s.write_some(out.add(row * stride), lanes, s.add(weight, tie));
                        (sum, ties) = (s.add(sum, weight), s.add(ties, tie));
                    }
                    for (total, part) in totals.iter_mut().zip(s.lanes(sum)) {
                        *total += f64::from(part);
                    }
                }
                let excess = s.add(s.load(&totals.map(|total| total as f32)), ties);
                if log {
                    let mut logs = s.lanes(excess);
                    logs[..S::LANES].iter_mut().for_each(|total| *total = total.ln_1p());
                    for row in 0..length {
                        let shifted = s.sub(s.read_some(x.add(row * stride), lanes), max);
                        s.write_some(out.add(row * stride), lanes, s.sub(shifted, s.load(&logs)));
                    }
                } else {
                    let factor = s.div(s.splat(1.0), s.add(excess, s.splat(1.0)));
                    for weights in (0..length).map(|row| out.add(row * stride)) {
                        s.write_some(weights, lanes, s.mul(s.read_some(weights, lanes), factor));
                    }
                }
            }
        }
    }
}
