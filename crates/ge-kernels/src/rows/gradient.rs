//! The backward passes of the norms and of softmax. Each sums over its lines, and then maps them.

use super::{BLOCK, Lines};
use crate::math;
use crate::memory::with_scratch;
use crate::pool::{self, Shared};
use crate::simd::{Simd, multiversion};

/// The most rows of which columns are summed in single precision, and by one task.
const RUN: usize = 128;

/// Calls a body for each vector of `0..$length`, with where it starts and its count of lanes.
macro_rules! each_vector {
    ($length:expr, |$at:ident, $lanes:ident| $body:block) => {{
        let length = $length;
        let whole = length - length % S::LANES;
        for $at in (0..whole).step_by(S::LANES) {
            let $lanes = S::LANES;
            $body
        }
        if whole < length {
            let ($at, $lanes) = (whole, length - whole);
            $body
        }
    }};
}

/// The operands of a norm's backward pass. The statistics have a value for each line.
#[derive(Clone, Copy)]
pub struct NormGradient<'a> {
    /// Of the result.
    pub gradient: &'a [f32],
    pub x: &'a [f32],
    /// None for a norm that takes the mean to be 0.
    pub mean: Option<&'a [f32]>,
    pub rstd: &'a [f32],
    pub gain: &'a [f32],
    /// Whether the gain has a value for each line. Otherwise it has one for each place along a line,
    /// and the lines are rows.
    pub by_line: bool,
}

impl NormGradient<'_> {
    /// Writes the gradients by `x`, by the gain and by the bias.
    pub fn run(&self, lines: Lines, [by_x, by_gain, by_bias]: [&mut [f32]; 3]) {
        assert!(self.gradient.len() == self.x.len() && by_x.len() == self.x.len());
        assert!(by_gain.len() == self.gain.len() && by_bias.len() == self.gain.len());
        if self.x.is_empty() {
            by_gain.fill(0.0);
            return by_bias.fill(0.0);
        }
        match (lines.row_length(), self.by_line) {
            (Some(cols), false) => self.rows(cols, by_x, [by_gain, by_bias]),
            (Some(cols), true) => {
                let (out, sums) = (Shared::new(by_x), [by_gain, by_bias].map(Shared::new));
                pool::for_ranges(self.rstd.len(), self.x.len() / 2, &|rows| {
                    for row in rows {
                        // SAFETY: each row is one task's.
                        unsafe {
                            let found =
                                scaled_row(self, row, out.range(row * cols..(row + 1) * cols));
                            sums.iter()
                                .zip(found)
                                .for_each(|(all, one)| all.range(row..row + 1)[0] = one);
                        }
                    }
                });
            }
            (None, by_line) => {
                assert!(by_line);
                let (out, sums) = (Shared::new(by_x), [by_gain, by_bias].map(Shared::new));
                let (count, table) = (self.rstd.len() / lines.groups, |outer| {
                    self.columns(lines, outer, &out, &sums)
                });
                // A few tables each share out their runs of rows.
                let nanos = if count < 16 { 0 } else { self.x.len() / 2 };
                pool::for_ranges(count, nanos, &|tables| tables.for_each(table));
            }
        }
    }

    #[inline(always)]
    fn mean_of(&self, line: usize) -> f32 {
        self.mean.map_or(0.0, |mean| mean[line])
    }

    /// The map from a line's gradient `g` and deviation `d` to `a * (g - c) + b * d`, given the sums of
    /// `g * d * rstd` and of `g` over its `count` elements.
    #[inline(always)]
    fn factors(&self, line: usize, gain: f32, sums: [f64; 2], count: usize) -> [f32; 3] {
        let rstd = f64::from(self.rstd[line]);
        let (a, [tilt, level]) = (f64::from(gain) * rstd, sums.map(|sum| sum / count as f64));
        [a, -a * rstd * tilt, if self.mean.is_some() { level } else { 0.0 }].map(|x| x as f32)
    }

    fn rows(&self, cols: usize, by_x: &mut [f32], sums: [&mut [f32]; 2]) {
        assert_eq!(self.gain.len(), cols);
        let (rows, out) = (self.x.len() / cols, Shared::new(by_x));
        let run = (rows / 16).clamp(RUN / 16, RUN);
        with_scratch(rows.div_ceil(run) * 2 * cols, |partial: &mut [f32]| {
            pool::for_chunks(partial, 2 * cols, self.x.len() / 2, |index, partial| {
                let own = index * run * cols..self.x.len().min((index + 1) * run * cols);
                // SAFETY: each run of rows is one task's.
                gained_rows(self, index * run, unsafe { out.range(own) }, partial);
            });
            with_totals(partial, 2 * cols, |totals| {
                let sums = sums.into_iter().flatten();
                sums.zip(totals).for_each(|(sum, total)| *sum = *total as f32);
            });
        });
    }

    /// The lines at one outer position.
    fn columns(&self, lines: Lines, outer: usize, out: &Shared<f32>, sums: &[Shared<f32>; 2]) {
        let (Lines { length, groups, members }, cols) = (lines, lines.width());
        let run = (8 * BLOCK / cols).clamp(RUN / 8, RUN);
        let (runs, nanos, first) = (length.div_ceil(run), length * cols / 4, outer * groups);
        let elements = |index: usize| {
            let [start, end] = [index, index + 1].map(|at| outer * length + length.min(at * run));
            start * cols..end * cols
        };
        with_scratch((4 + 2 * runs) * cols, |scratch: &mut [f32]| {
            let (mean, scratch) = scratch.split_at_mut(cols);
            let (factors, partial) = scratch.split_at_mut(3 * cols);
            for (line, mean) in (first..).zip(mean.chunks_exact_mut(members)) {
                mean.fill(self.mean_of(line));
            }
            pool::for_chunks(partial, 2 * cols, nanos, |index, sums| {
                sum_columns(&self.gradient[elements(index)], &self.x[elements(index)], mean, sums);
            });
            with_totals(partial, 2 * cols, |totals| {
                for (line, col) in (first..).zip((0..cols).step_by(members)) {
                    let total = |col: usize| totals[col..][..members].iter().sum::<f64>();
                    let found = [total(col) * f64::from(self.rstd[line]), total(cols + col)];
                    for (all, one) in sums.iter().zip(found) {
                        // SAFETY: each line is one task's.
                        unsafe { all.range(line..line + 1)[0] = one as f32 };
                    }
                    let own = self.factors(line, self.gain[line], found, length * members);
                    for (all, one) in factors.chunks_exact_mut(cols).zip(own) {
                        all[col..][..members].fill(one);
                    }
                }
            });
            pool::run(runs, nanos, &|index| {
                let (gradient, x) = (&self.gradient[elements(index)], &self.x[elements(index)]);
                // SAFETY: each run of rows is one task's.
                map_columns(gradient, x, mean, factors, unsafe { out.range(elements(index)) });
            });
        });
    }
}

/// Lends the sums, in double precision, of the columns of rows of that length.
fn with_totals(rows: &[f32], length: usize, work: impl FnOnce(&[f64])) {
    with_scratch(length, |totals: &mut [f64]| {
        totals.fill(0.0);
        for row in rows.chunks_exact(length) {
            totals.iter_mut().zip(row).for_each(|(total, &part)| *total += f64::from(part));
        }
        work(totals);
    });
}

/// That many lanes of `values` from `at` on, and zeros after them.
#[inline(always)]
fn part<S: Simd>(s: S, values: &[f32], at: usize, lanes: usize) -> S::V {
    s.load_up_to(&values[at..at + lanes])
}

/// `x - mean`, and zeros after that many lanes.
#[inline(always)]
fn deviation<S: Simd>(s: S, x: &[f32], at: usize, lanes: usize, mean: f32) -> S::V {
    let x =
        if lanes == S::LANES { s.load(&x[at..]) } else { super::load_padded(s, &x[at..], mean) };
    s.sub(x, s.splat(mean))
}

/// By [`NormGradient::factors`]. A gradient that is the same along its line cancels exactly.
#[inline(always)]
fn mapped<S: Simd>(s: S, [a, b, c]: [S::V; 3], gradient: S::V, deviation: S::V) -> S::V {
    s.mul_add(a, s.sub(gradient, c), s.mul(b, deviation))
}

multiversion! {
    /// Maps a row whose gain is one number, and gives the gradients by that and by its bias.
    fn scaled_row(s: S, job: &NormGradient, row: usize, out: &mut [f32]) -> [f32; 2] {
        let (cols, mean, mut sums) = (out.len(), job.mean_of(row), [0.0; 2]);
        let (gradient, x) = (&job.gradient[row * cols..][..cols], &job.x[row * cols..][..cols]);
        for (gradient, x) in gradient.chunks(BLOCK / 4).zip(x.chunks(BLOCK / 4)) {
            let (mut tilt, mut level) = (s.zero(), s.zero());
            each_vector!(x.len(), |at, lanes| {
                let g = part(s, gradient, at, lanes);
                (tilt, level) = (s.mul_add(g, deviation(s, x, at, lanes, mean), tilt), s.add(level, g));
            });
            sums = [sums[0] + f64::from(s.sum_lanes(tilt)), sums[1] + f64::from(s.sum_lanes(level))];
        }
        sums[0] *= f64::from(job.rstd[row]);
        let [a, b, c] = job.factors(row, job.gain[row], sums, cols);
        each_vector!(cols, |at, lanes| {
            let (g, d) = (part(s, gradient, at, lanes), deviation(s, x, at, lanes, mean));
            s.store_up_to(&mut out[at..at + lanes], mapped(s, [s.splat(a), s.splat(b), s.splat(c)], g, d));
        });
        [sums[0] as f32, sums[1] as f32]
    }
}

multiversion! {
    /// Maps rows from that one on. `partial` takes their gradients by the gain, and then by the bias.
    fn gained_rows(s: S, job: &NormGradient, first: usize, out: &mut [f32], partial: &mut [f32]) {
        let (gain, cols) = (job.gain, job.gain.len());
        partial.fill(0.0);
        let (by_gain, by_bias) = partial.split_at_mut(cols);
        for (row, out) in (first..).zip(out.chunks_exact_mut(cols)) {
            let (gradient, x) = (&job.gradient[row * cols..][..cols], &job.x[row * cols..][..cols]);
            let (mean, rstd, mut sums) = (job.mean_of(row), s.splat(job.rstd[row]), [0.0; 2]);
            for start in (0..cols).step_by(BLOCK / 4) {
                let (mut tilt, mut level) = (s.zero(), s.zero());
                each_vector!((cols - start).min(BLOCK / 4), |at, lanes| {
                    let at = start + at;
                    let (g, z) = (part(s, gradient, at, lanes), s.mul(deviation(s, x, at, lanes, mean), rstd));
                    let gained = s.mul(g, part(s, gain, at, lanes));
                    (tilt, level) = (s.mul_add(gained, z, tilt), s.add(level, gained));
                    let sums = [s.mul_add(g, z, part(s, by_gain, at, lanes)), s.add(g, part(s, by_bias, at, lanes))];
                    s.store_up_to(&mut by_gain[at..at + lanes], sums[0]);
                    s.store_up_to(&mut by_bias[at..at + lanes], sums[1]);
                });
                sums = [sums[0] + f64::from(s.sum_lanes(tilt)), sums[1] + f64::from(s.sum_lanes(level))];
            }
            let [a, b, c] = job.factors(row, 1.0, sums, cols);
            each_vector!(cols, |at, lanes| {
                let gained = s.mul(part(s, gradient, at, lanes), part(s, gain, at, lanes));
                let y = mapped(s, [s.splat(a), s.splat(b), s.splat(c)], gained, deviation(s, x, at, lanes, mean));
                s.store_up_to(&mut out[at..at + lanes], y);
            });
        }
    }
}

multiversion! {
    /// For each column, the sum of `gradient * (x - mean)`; then those of the gradient.
    fn sum_columns(s: S, gradient: &[f32], x: &[f32], mean: &[f32], sums: &mut [f32]) {
        /// Rows are taken this many at a time, so that the sums are seldom in memory.
        const TOGETHER: usize = 4;
        let cols = mean.len();
        sums.fill(0.0);
        let (tilts, levels) = sums.split_at_mut(cols);
        for (gradient, x) in gradient.chunks(TOGETHER * cols).zip(x.chunks(TOGETHER * cols)) {
            each_vector!(cols, |at, lanes| {
                let mean = part(s, mean, at, lanes);
                let (mut tilt, mut level, mut row) = (part(s, tilts, at, lanes), part(s, levels, at, lanes), at);
                while row < x.len() {
                    let (g, x) = (part(s, gradient, row, lanes), part(s, x, row, lanes));
                    (tilt, level) = (s.mul_add(g, s.sub(x, mean), tilt), s.add(level, g));
                    row += cols;
                }
                s.store_up_to(&mut tilts[at..at + lanes], tilt);
                s.store_up_to(&mut levels[at..at + lanes], level);
            });
        }
    }
}

multiversion! {
    /// `factors` has a row for each of [`NormGradient::factors`].
    fn map_columns(s: S, gradient: &[f32], x: &[f32], mean: &[f32], factors: &[f32], out: &mut [f32]) {
        let cols = mean.len();
        let (a, b, c) = (&factors[..cols], &factors[cols..][..cols], &factors[2 * cols..][..cols]);
        let rows = gradient.chunks_exact(cols).zip(x.chunks_exact(cols));
        for ((gradient, x), out) in rows.zip(out.chunks_exact_mut(cols)) {
            each_vector!(cols, |at, lanes| {
                let deviation = s.sub(part(s, x, at, lanes), part(s, mean, at, lanes));
                let factors = [part(s, a, at, lanes), part(s, b, at, lanes), part(s, c, at, lanes)];
                let y = mapped(s, factors, part(s, gradient, at, lanes), deviation);
                s.store_up_to(&mut out[at..at + lanes], y);
            });
        }
    }
}

/// The gradient by the input of a softmax over rows, or of its logarithm, from its result `y`.
pub fn softmax_gradient(gradient: &[f32], y: &[f32], cols: usize, log: bool, out: &mut [f32]) {
    assert!(gradient.len() == out.len() && y.len() == out.len());
    let batch = (BLOCK / cols).max(1) * cols;
    pool::for_chunks(out, batch, y.len() / 3, |index, out| {
        softmax_rows(&gradient[index * batch..], &y[index * batch..], cols, log, out);
    });
}

multiversion! {
    fn softmax_rows(s: S, gradient: &[f32], y: &[f32], cols: usize, log: bool, out: &mut [f32]) {
        let rows = gradient.chunks_exact(cols).zip(y.chunks_exact(cols));
        for ((gradient, y), out) in rows.zip(out.chunks_exact_mut(cols)) {
            let mut total = 0.0;
            for (gradient, y) in gradient.chunks(BLOCK / 4).zip(y.chunks(BLOCK / 4)) {
                let mut sum = s.zero();
                each_vector!(y.len(), |at, lanes| {
                    let g = part(s, gradient, at, lanes);
                    sum = s.add(sum, if log { g } else { s.mul(g, part(s, y, at, lanes)) });
                });
                total += f64::from(s.sum_lanes(sum));
            }
            let total = s.splat(total as f32);
            each_vector!(cols, |at, lanes| {
                let (g, y) = (part(s, gradient, at, lanes), part(s, y, at, lanes));
                let by_x = match log {
                    true => s.sub(g, s.mul(math::exp(s, y), total)),
                    false => s.mul(s.sub(g, total), y),
                };
                s.store_up_to(&mut out[at..at + lanes], by_x);
            });
        }
    }
}
