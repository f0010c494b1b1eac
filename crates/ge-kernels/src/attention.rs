//! Scaled dot-product attention, a few queries at a time, so that the scores never leave the cache.

use std::ops::Range;

use crate::epilogue::{Epilogue, Target};
use crate::gemm::block::{self, Right};
use crate::gemm::{self, Axis, DOT_ROWS, Kernels, Matrix, Panels, ROWS, copy_matrix};
use crate::memory::with_scratch;
use crate::pool::{self, share};
use crate::rows::{exponentiate, scale_row};
use crate::simd::multiversion;

/// How many queries are scored together.
const QUERIES: usize = 4 * ROWS;

/// Adding this, or less, to a finite score gives what putting it in the score's place does.
pub const HIDING: f32 = -1e30;

/// `softmax(scale * q k' + mask) v`, for one head.
#[derive(Clone, Copy, Debug)]
pub struct Attention<'a> {
    /// Queries by depth.
    pub q: Matrix<'a>,
    /// Keys by depth.
    pub k: Matrix<'a>,
    /// Keys by the result's width.
    pub v: Matrix<'a>,
    /// Queries by keys.
    pub mask: Option<Matrix<'a>>,
    /// Whether a mask of [`HIDING`] or less takes the place of its score, even of a NaN.
    pub hides: bool,
    pub scale: f32,
    /// Whether a query whose weights are NaN, as when all keys are masked, gives zeros.
    pub zero_if_nan: bool,
}

/// Runs `head` at each index of `axes`, whose strides are those of `q`, `k`, `v`, `mask` and `out`.
/// The rows of `out` are `out_stride` apart.
pub fn attention(axes: &[Axis<5>], head: &Attention, out: &mut [f32], out_stride: usize) {
    let Attention { q, k, v, mask, .. } = *head;
    assert!(q.cols == k.cols && k.rows == v.rows);
    assert!(mask.is_none_or(|mask| (mask.rows, mask.cols) == (q.rows, k.rows)));
    let heads = Axis::count(axes);
    if heads == 0 || q.rows == 0 || v.cols == 0 {
        return;
    }
    let reach = Axis::offsets(axes, heads - 1);
    for (matrix, reach) in [Some(q), Some(k), Some(v), mask].into_iter().zip(reach) {
        matrix.inspect(|matrix| matrix.check(reach));
    }
    Axis::check_distinct(axes, q.rows, out_stride, v.cols);
    let extent = reach[4] + (q.rows - 1) * out_stride + v.cols;
    let target = Target::new(&Epilogue::default(), out, out_stride, v.cols, extent);

    let nanos = block::nanos(q.rows, q.cols + v.cols + 16, k.rows).saturating_mul(heads);
    let parts = (2 * pool::threads_for(nanos)).div_ceil(heads).min(q.rows.div_ceil(QUERIES));
    pool::run(heads * parts, nanos, &|task| {
        let [in_q, in_k, in_v, in_mask, in_out] = Axis::offsets(axes, task / parts);
        let mask = mask.map(|mask| mask.skip(in_mask));
        let head = Attention { q: q.skip(in_q), k: k.skip(in_k), v: v.skip(in_v), mask, ..*head };
        // SAFETY: every operand was checked, and the tasks' rows do not overlap.
        unsafe { head.run(share(q.rows, parts, task % parts), &target.at(in_out, 0)) };
    });
}

impl Attention<'_> {
    /// # Safety
    /// The operands lie within their data, and the rows `queries` of the target are this thread's.
    unsafe fn run(&self, queries: Range<usize>, target: &Target) {
        let Attention { q, k, v, mask, hides, scale, zero_if_nan } = *self;
        let (keys, few) = (k.rows, q.rows <= DOT_ROWS);
        let padded = Kernels::active().padded(keys);
        let [for_k, for_v] = match few {
            true => [0, 0],
            false => [Panels::length(k.cols, keys), Panels::length(keys, v.cols)],
        };
        let block = QUERIES.min(queries.len());
        with_scratch(for_k + for_v + (block + 1) * padded, |scratch| {
            let (packed_k, scratch) = scratch.split_at_mut(for_k);
            let (packed_v, scratch) = scratch.split_at_mut(for_v);
            let (mask_row, scores) = scratch.split_at_mut(padded);
            let right = |matrix, room| match few {
                true => Right::Plain(matrix),
                false => Right::Panels(Panels::fill(matrix, room), std::ptr::null()),
            };
            let (right_k, right_v) = (right(k.transposed(), packed_k), right(v, packed_v));
            // Packed keys are padded with zeros, so whole vectors of scores can be written.
            let scored = if few { keys } else { padded };
            for first in queries.clone().step_by(QUERIES) {
                let rows = first..queries.end.min(first + QUERIES);
                let to_scores = Target { scale, ..Target::plain(scores.as_mut_ptr(), padded) };
                let mut sums = [0.0; QUERIES];
                let sums = &mut sums[..rows.len()];
                let out = target.at(first * target.stride, 0);
                // SAFETY: the caller's promise, and `scores` has room for these rows.
                unsafe {
                    gemm::serial(
                        q.part(rows.clone(), 0..q.cols),
                        right_k,
                        0..scored,
                        few,
                        &to_scores,
                    );
                    let mask = mask.map(|mask| mask.part(rows.clone(), 0..keys));
                    weigh(scores, keys, mask, hides, mask_row, sums);
                    let weights =
                        Matrix { row_stride: padded, ..Matrix::new(scores, rows.len(), keys) };
                    gemm::serial(weights, right_v, 0..v.cols, few, &out);
                }
                if keys > 0 {
                    divide_rows(&out, v.cols, sums, zero_if_nan);
                }
            }
        });
    }
}

multiversion! {
    /// Turns rows of scores, each as long as `mask_row`, into weights that are yet to be divided
    /// by their `sums`.
    fn weigh(s: S, scores: &mut [f32], keys: usize, mask: Option<Matrix>, hides: bool, mask_row: &mut [f32], sums: &mut [f32]) {
        let padded = mask_row.len();
        if keys == 0 {
            return;
        }
        mask_row[..keys].fill(0.0);
        mask_row[keys..].fill(f32::NEG_INFINITY);
        // Each stage goes over all the rows, so that one row's latency hides behind the next.
        for (index, (row, max)) in scores.chunks_exact_mut(padded).zip(&mut *sums).enumerate() {
            if let Some(mask) = mask && (index == 0 || mask.row_stride != 0) {
                copy_matrix(mask.part(index..index + 1, 0..keys).unaligned(), mask_row, padded);
            }
            if keys < padded {
                let last = &mut row[padded - S::LANES..];
                s.store(last, s.load_up_to(&last[..keys % S::LANES]));
            }
            let mut largest = s.splat(f32::NEG_INFINITY);
            for (x, mask) in row.chunks_exact_mut(S::LANES).zip(mask_row.chunks_exact(S::LANES)) {
                let mask = s.load(mask);
                let mut masked = s.add(s.load(x), mask);
                if hides {
                    masked = s.if_less(mask, s.splat(HIDING.next_up()), mask, masked);
                }
                s.store(x, masked);
                largest = s.at_least(largest, masked);
            }
            *max = s.max_lane(largest);
        }
        for (row, sum) in scores.chunks_exact_mut(padded).zip(sums) {
            *sum = exponentiate(s, row, s.splat(*sum));
        }
    }
}

multiversion! {
    fn divide_rows(s: S, target: &Target, cols: usize, sums: &[f32], zero_if_nan: bool) {
        for (row, sum) in sums.iter().enumerate() {
            // SAFETY: the one caller has just written these rows.
            let row = unsafe { std::slice::from_raw_parts_mut(target.out.add(row * target.stride), cols) };
            if zero_if_nan && sum.is_nan() { row.fill(0.0) } else { scale_row(s, row, 1.0 / sum) }
        }
    }
}
