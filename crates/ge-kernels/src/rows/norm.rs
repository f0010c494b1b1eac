//! Layer, RMS, group and instance norms: one formula over different lines.
//!
//! A first pass finds a rough mean. The second sums the deviations from it and their squares, which
//! gives what rounding left of the mean, so that a constant line comes out as exact zeros.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{BLOCK, Lines, for_rows, load_padded};
use crate::ElementType;
use crate::epilogue::Activation;
use crate::math::clamp;
use crate::memory::with_scratch;
use crate::pool::{self, Shared};
use crate::simd::{Simd, multiversion};

/// The rows of columns that are summed in single precision, and by one task.
const RUN: usize = 128;
/// How many columns of a short tensor are taken together, so that they stay in the cache.
const TILE: usize = 128;

/// A gain and a bias of one length. Element `i` of the tensor takes their value `i / repeat`, which
/// wraps around.
#[derive(Clone, Copy, Debug)]
pub struct Affine<'a> {
    pub gain: Option<&'a [f32]>,
    pub bias: Option<&'a [f32]>,
    pub repeat: usize,
}

/// Room for the mean, the variance and the reciprocal deviation of each line.
pub type Statistics<'a> = [&'a mut [f32]; 3];

/// `activation((x - mean) / sqrt(variance + epsilon) * gain + bias)`.
#[derive(Clone, Copy, Debug)]
pub struct Normalizer<'a> {
    /// Without it the mean is taken to be 0.
    pub centred: bool,
    pub epsilon: f32,
    pub affine: Affine<'a>,
    pub activation: Activation,
}

/// How a line is mapped: to `(x - mean - rest) * rstd`.
#[derive(Clone, Copy)]
struct Standard<T> {
    mean: T,
    rest: T,
    rstd: T,
}

/// A norm at work.
struct Normalizing<'a> {
    norm: &'a Normalizer<'a>,
    statistics: Option<[Shared<'a, f32>; 3]>,
}

impl Normalizer<'_> {
    pub fn run(
        &self,
        element: ElementType,
        x: &[u8],
        lines: Lines,
        out: &mut [u8],
        mut statistics: Option<Statistics>,
    ) {
        if x.is_empty() {
            // Each mean is of nothing.
            let of_nothing = [if self.centred { f32::NAN } else { 0.0 }, f32::NAN, f32::NAN];
            statistics.iter_mut().flatten().zip(of_nothing).for_each(|(all, one)| all.fill(one));
            return;
        }
        let count = x.len() / element.width() / (lines.length * lines.members);
        assert!(statistics.iter().flatten().all(|statistic| statistic.len() == count));
        let statistics = statistics.as_mut().map(|all| all.each_mut().map(|one| Shared::new(one)));
        let job = Normalizing { norm: self, statistics };
        match lines.row_length() {
            Some(cols) => for_rows(element, x, cols, out, &|first, x, out| {
                normalize_rows(&job, first, x, cols, out);
                // SAFETY: this is all of `out`.
                unsafe { self.activation.finish(out.as_mut_ptr(), &[0], out.len()) };
            }),
            None => job.columns(cast_slice(x), lines, cast_slice_mut(out)),
        }
    }
}

impl Normalizing<'_> {
    /// Of a line with that rough mean, given the sums of the deviations from it and of their squares.
    #[inline(always)]
    fn standard(&self, line: usize, mean: f32, sums: [f64; 2], share: f64) -> Standard<f32> {
        let rest = if self.norm.centred { sums[0] * share } else { 0.0 };
        let variance = (sums[1] * share - rest * rest) as f32;
        // Rounding can leave the difference just below zero. NaN must stay.
        let variance = if variance < 0.0 { 0.0 } else { variance };
        let (rest, rstd) = (rest as f32, 1.0 / (variance + self.norm.epsilon).sqrt());
        if let Some(statistics) = &self.statistics {
            let whole = if rest.is_finite() { mean + rest } else { mean };
            for (all, one) in statistics.iter().zip([whole, variance, rstd]) {
                // SAFETY: each line belongs to one task.
                unsafe { all.range(line..line + 1)[0] = one };
            }
        }
        Standard { mean, rest, rstd }
    }

    fn columns(&self, x: &[f32], lines: Lines, out: &mut [f32]) {
        assert_eq!(x.len(), out.len());
        let (Lines { length, groups, members }, out) = (lines, Shared::new(out));
        let in_tile = if length <= 8 * RUN { TILE.div_ceil(members).min(groups) } else { groups };
        let tiles = groups.div_ceil(in_tile);
        let count = x.len() / (length * lines.width()) * tiles;
        let tile = |number: usize| {
            let first = number % tiles * in_tile;
            self.tile(x, lines, number / tiles, first..groups.min(first + in_tile), &out);
        };
        if count < 16 && length > RUN {
            // Each shares out its runs of rows.
            (0..count).for_each(tile);
        } else {
            pool::for_ranges(count, x.len() / 2, &|numbers| numbers.for_each(tile));
        }
    }

    /// Normalises some of the groups at one outer position.
    fn tile(&self, x: &[f32], lines: Lines, outer: usize, groups: Range<usize>, out: &Shared<f32>) {
        let (Lines { length, members, .. }, stride) = (lines, lines.width());
        let (cols, runs) = (groups.len() * members, length.div_ceil(RUN));
        let (share, nanos) = (1.0 / (length * members) as f64, length * cols / 6);
        let start = |run: usize| (outer * length + run * RUN) * stride + groups.start * members;
        let rows = |run: usize| RUN.min(length - run * RUN);
        with_scratch((3 + 2 * runs) * cols, |scratch: &mut [f32]| {
            let (mean, scratch) = scratch.split_at_mut(cols);
            let (rest, scratch) = scratch.split_at_mut(cols);
            let (rstd, partial) = scratch.split_at_mut(cols);
            let sum_runs = |mean: &[f32], partial: &mut [f32]| {
                pool::for_chunks(partial, 2 * cols, nanos, |run, sums| {
                    sum_columns(&x[start(run)..], rows(run), stride, mean, sums);
                });
            };
            let total = |partial: &[f32], first: usize| -> f64 {
                let parts = partial.chunks_exact(2 * cols).flat_map(|run| &run[first..][..members]);
                parts.map(|&part| f64::from(part)).sum()
            };
            mean.fill(0.0);
            if self.norm.centred {
                sum_runs(mean, partial);
                for (group, mean) in mean.chunks_exact_mut(members).enumerate() {
                    mean.fill((total(partial, group * members) * share) as f32);
                }
            }
            sum_runs(mean, partial);
            for (line, first) in groups.clone().zip((0..cols).step_by(members)) {
                let sums = [total(partial, first), total(partial, cols + first)];
                let standard = self.standard(outer * lines.groups + line, mean[first], sums, share);
                rest[first..][..members].fill(standard.rest);
                rstd[first..][..members].fill(standard.rstd);
            }
            let standard = Standard { mean: &*mean, rest: &*rest, rstd: &*rstd };
            pool::run(runs, 2 * nanos, &|run| {
                normalize_columns(self.norm, x, [start(run), rows(run), stride], standard, out);
                // SAFETY: these rows of these columns are this task's.
                (0..rows(run)).for_each(|row| unsafe {
                    self.norm.activation.finish(out.at(start(run)), &[row * stride], cols)
                });
            });
        });
    }
}

/// The sums of `x - centre` and of its squares.
#[inline(always)]
fn sums<S: Simd, const SQUARES: bool>(s: S, x: &[f32], centre: f32) -> [f64; 2] {
    #[inline(always)]
    fn gather<S: Simd, const SQUARES: bool>(s: S, sums: &mut [S::V; 2], x: S::V, centre: f32) {
        if SQUARES {
            let x = s.sub(x, s.splat(centre));
            *sums = [s.add(sums[0], x), s.mul_add(x, x, sums[1])];
        } else {
            sums[0] = s.add(sums[0], x);
        }
    }
    let mut totals = [0.0; 2];
    for block in x.chunks(BLOCK) {
        let mut sums = [[s.zero(); 2]; 4];
        let mut fours = block.chunks_exact(4 * S::LANES);
        for four in &mut fours {
            for (i, sums) in sums.iter_mut().enumerate() {
                gather::<S, SQUARES>(s, sums, s.load(&four[i * S::LANES..]), centre);
            }
        }
        for rest in fours.remainder().chunks(S::LANES) {
            gather::<S, SQUARES>(s, &mut sums[0], load_padded(s, rest, centre), centre);
        }
        for (k, total) in totals.iter_mut().enumerate().take(1 + usize::from(SQUARES)) {
            let sum = s.add(s.add(sums[0][k], sums[1][k]), s.add(sums[2][k], sums[3][k]));
            *total += f64::from(s.sum_lanes(sum));
        }
    }
    totals
}

/// One number for a whole run of elements, or one for each.
trait PerElement: Copy {
    /// # Safety
    /// There are `count` elements from `at` on.
    unsafe fn vector<S: Simd>(self, s: S, at: usize, count: usize) -> S::V;
}

impl PerElement for f32 {
    #[inline(always)]
    unsafe fn vector<S: Simd>(self, s: S, _: usize, _: usize) -> S::V {
        s.splat(self)
    }
}

impl PerElement for &[f32] {
    #[inline(always)]
    unsafe fn vector<S: Simd>(self, s: S, at: usize, count: usize) -> S::V {
        // SAFETY: the caller's promise.
        unsafe { s.read_some(self.as_ptr().add(at), count) }
    }
}

/// Maps `columns` of a row, with a gain and a bias that start at the first of them.
///
/// # Safety
/// All that is spread by column covers them.
#[inline(always)]
unsafe fn map_run<S: Simd>(
    s: S,
    (x, out): (&[f32], &mut [f32]),
    columns: Range<usize>,
    Standard { mean, rest, rstd }: Standard<impl PerElement>,
    [gain, bias]: [Option<impl PerElement>; 2],
    bounds: Option<(f32, f32)>,
) {
    assert!(columns.end <= x.len().min(out.len()));
    let mut col = columns.start;
    while col < columns.end {
        let count = columns.end - col;
        // SAFETY: the assertion, and the caller's promise.
        unsafe {
            let rough = s.sub(x.vector(s, col, count), mean.vector(s, col, count));
            let mut y = s.mul(s.sub(rough, rest.vector(s, col, count)), rstd.vector(s, col, count));
            if let Some(gain) = gain {
                y = s.mul(y, gain.vector(s, col - columns.start, count));
            }
            if let Some(bias) = bias {
                y = s.add(y, bias.vector(s, col - columns.start, count));
            }
            if let Some((low, high)) = bounds {
                y = clamp(s, y, low, high);
            }
            s.write_some(out.as_mut_ptr().add(col), count, y);
        }
        col += S::LANES;
    }
}

/// Maps adjoining elements, of which the first is number `position` of the tensor.
///
/// # Safety
/// All that is spread by column is as long as `x`.
#[inline(always)]
unsafe fn map_row<S: Simd>(
    s: S,
    norm: &Normalizer,
    position: usize,
    (x, out): (&[f32], &mut [f32]),
    standard: Standard<impl PerElement>,
) {
    let (Affine { gain, bias, repeat }, bounds) = (norm.affine, norm.activation.bounds());
    let (period, repeat) = gain.or(bias).map_or((1, usize::MAX), |values| (values.len(), repeat));
    let (mut place, mut used) = if repeat == 1 {
        (position % period, 0)
    } else {
        (position / repeat % period, position % repeat)
    };
    let mut col = 0;
    while col < x.len() {
        let count = (x.len() - col).min(if repeat == 1 { period - place } else { repeat - used });
        let columns = col..col + count;
        // SAFETY: the caller's promise, and the slices have `count` values.
        unsafe {
            if repeat == 1 {
                let parts = [gain, bias].map(|all| all.map(|all| &all[place..][..count]));
                map_run(s, (x, out), columns, standard, parts, bounds);
                place = 0;
            } else {
                let parts = [gain, bias].map(|all| all.map(|all| all[place]));
                map_run(s, (x, out), columns, standard, parts, bounds);
                (place, used) = (if place + 1 == period { 0 } else { place + 1 }, 0);
            }
        }
        col += count;
    }
}

multiversion! {
    fn normalize_rows(s: S, job: &Normalizing, first: usize, x: &[f32], cols: usize, out: &mut [f32]) {
        /// Each stage goes over this many rows, so that one row's latency hides behind the next.
        const TOGETHER: usize = 4;
        let (share, batch) = (1.0 / cols as f64, TOGETHER * cols);
        for (number, (x, out)) in x.chunks(batch).zip(out.chunks_mut(batch)).enumerate() {
            let first = first + number * TOGETHER;
            let mut standards = [Standard { mean: 0.0, rest: 0.0, rstd: 0.0 }; TOGETHER];
            if job.norm.centred {
                for (x, standard) in x.chunks_exact(cols).zip(&mut standards) {
                    standard.mean = (sums::<S, false>(s, x, 0.0)[0] * share) as f32;
                }
            }
            for (row, (x, standard)) in x.chunks_exact(cols).zip(&mut standards).enumerate() {
                let sums = sums::<S, true>(s, x, standard.mean);
                *standard = job.standard(first + row, standard.mean, sums, share);
            }
            for (row, both) in x.chunks_exact(cols).zip(out.chunks_exact_mut(cols)).enumerate() {
                // SAFETY: nothing is spread by column.
                unsafe { map_row(s, job.norm, (first + row) * cols, both, standards[row]) };
            }
        }
    }
}

multiversion! {
    /// For each column, the sum of `x - centre`; then those of its squares.
    fn sum_columns(s: S, x: &[f32], rows: usize, stride: usize, centre: &[f32], sums: &mut [f32]) {
        let (plain, squares) = sums.split_at_mut(centre.len());
        assert!((rows - 1) * stride + centre.len() <= x.len());
        for col in (0..centre.len()).step_by(2 * S::LANES) {
            let starts = [col, centre.len().min(col + S::LANES)];
            let centres = [s.load_up_to(&centre[starts[0]..]), s.load_up_to(&centre[starts[1]..])];
            let mut sums = [[s.zero(); 2]; 2];
            for row in 0..rows {
                for half in 0..2 {
                    // SAFETY: the assertion.
                    let x = unsafe { x.vector(s, row * stride + starts[half], centre.len() - starts[half]) };
                    let x = s.sub(x, centres[half]);
                    sums[half] = [s.add(sums[half][0], x), s.mul_add(x, x, sums[half][1])];
                }
            }
            for (start, sums) in starts.into_iter().zip(sums) {
                s.store_up_to(&mut plain[start..], sums[0]);
                s.store_up_to(&mut squares[start..], sums[1]);
            }
        }
    }
}

multiversion! {
    /// `place` is where the first row starts, the number of rows, and their stride.
    fn normalize_columns(s: S, norm: &Normalizer, x: &[f32], place: [usize; 3], standard: Standard<&[f32]>, out: &Shared<f32>) {
        let ([start, rows, stride], cols) = (place, standard.mean.len());
        assert!(standard.rest.len() == cols && standard.rstd.len() == cols);
        for first in (0..rows).map(|row| start + row * stride) {
            // SAFETY: these elements are this task's, and there is a standard for each.
            unsafe { map_row(s, norm, first, (&x[first..][..cols], out.range(first..first + cols)), standard) };
        }
    }
}
