//! Scaled dot-product attention, a few queries at a time, so that the scores never leave the cache.

use std::ops::Range;

use crate::epilogue::{Arithmetic, Epilogue, EpilogueTerm, Spread, Target};
use crate::gemm::block::{self, Right};
use crate::gemm::{self, Axis, DOT_ROWS, Kernels, Matrix, Panels, ROWS, copy_matrix};
use crate::memory::with_scratch;
use crate::pool::{self, share};
use crate::rows::{exponentiate, scale_row};
use crate::simd::multiversion;

/// How many queries are scored together.
const QUERIES: usize = 4 * ROWS;

/// The keys that each query sees, and what takes the place of the others' scores.
#[derive(Clone, Copy, Debug)]
pub struct Visible<'a> {
    /// Queries by keys, as bools.
    pub flags: Matrix<'a, u8>,
    pub filler: f32,
    /// Whether the bias is added to the filler too.
    pub before_bias: bool,
}

/// `softmax(scale * q k' + bias) v`, for one head.
#[derive(Clone, Copy, Debug)]
pub struct Head<'a> {
    /// Queries by depth.
    pub q: Matrix<'a>,
    /// Keys by depth.
    pub k: Matrix<'a>,
    /// Keys by the result's width.
    pub v: Matrix<'a>,
    /// Queries by keys.
    pub bias: Option<Matrix<'a>>,
    pub visible: Option<Visible<'a>>,
    pub scale: f32,
    /// Whether a query whose weights are NaN, as when all keys are masked, gives zeros.
    pub zero_if_nan: bool,
}

/// Runs `head` at each index of `axes`, whose strides are those of `q`, `k`, `v`, the bias, the
/// visible keys and `out`. The rows of `out` are `out_stride` apart.
pub fn attention(axes: &[Axis<6>], head: &Head, out: &mut [f32], out_stride: usize) {
    let Head { q, k, v, bias, visible, .. } = *head;
    assert!(q.cols == k.cols && k.rows == v.rows);
    assert!(bias.is_none_or(|bias| (bias.rows, bias.cols) == (q.rows, k.rows)));
    assert!(visible.is_none_or(|v| (v.flags.rows, v.flags.cols) == (q.rows, k.rows)));
    let heads = Axis::count(axes);
    if heads == 0 || q.rows == 0 || v.cols == 0 {
        return;
    }
    let reach = Axis::offsets(axes, heads - 1);
    for (matrix, reach) in [Some(q), Some(k), Some(v), bias].into_iter().zip(reach) {
        matrix.inspect(|matrix| matrix.check(reach));
    }
    visible.inspect(|visible| visible.flags.check(reach[4]));
    Axis::check_distinct(axes, q.rows, out_stride, v.cols);
    let extent = reach[5] + (q.rows - 1) * out_stride + v.cols;
    let target = Target::new(&Epilogue::default(), out, out_stride, v.cols, extent);

    let nanos = block::nanos(q.rows, q.cols + v.cols + 16, k.rows).saturating_mul(heads);
    // Each part packs the keys and values again, so it must have enough queries to repay that.
    let wanted = (2 * pool::threads_for(nanos)).max(16.min(heads * q.rows / (8 * QUERIES)));
    let parts = wanted.div_ceil(heads).min(q.rows.div_ceil(QUERIES));
    pool::run(heads * parts, nanos, &|task| {
        let [in_q, in_k, in_v, in_bias, in_flags, in_out] = Axis::offsets(axes, task / parts);
        let bias = bias.map(|bias| bias.skip(in_bias));
        let visible = visible.map(|all| Visible { flags: all.flags.skip(in_flags), ..all });
        let head =
            Head { q: q.skip(in_q), k: k.skip(in_k), v: v.skip(in_v), bias, visible, ..*head };
        // SAFETY: every operand was checked, and the tasks' rows do not overlap.
        unsafe { head.run(share(q.rows, parts, task % parts), &target.at(in_out, 0)) };
    });
}

impl Head<'_> {
    /// # Safety
    /// The operands lie within their data, and the rows `queries` of the target are this thread's.
    unsafe fn run(&self, queries: Range<usize>, target: &Target) {
        let Head { q, k, v, scale, zero_if_nan, .. } = *self;
        let (keys, few) = (k.rows, q.rows <= DOT_ROWS);
        let padded = Kernels::active().padded(keys);
        let [for_k, for_v] = match few {
            true => [0, 0],
            false => [Panels::length(k.cols, keys), Panels::length(keys, v.cols)],
        };
        let block = QUERIES.min(queries.len());
        with_scratch(for_k + for_v + (block + 2) * padded, |scratch| {
            let (packed_k, scratch) = scratch.split_at_mut(for_k);
            let (packed_v, scratch) = scratch.split_at_mut(for_v);
            let (mask_rows, scores) = scratch.split_at_mut(2 * padded);
            let right = |matrix, room| match few {
                true => Right::Plain(matrix),
                false => Right::Panels(Panels::fill(matrix, room), std::ptr::null()),
            };
            let (right_k, right_v) = (right(k.transposed(), packed_k), right(v, packed_v));
            // Packed keys are padded with zeros, so whole vectors of scores can be written.
            let scored = if few { keys } else { padded };
            for first in queries.clone().step_by(QUERIES) {
                let rows = first..queries.end.min(first + QUERIES);
                let scaled = [EpilogueTerm(Arithmetic::Mul, Spread::One(scale))];
                let to_scores = Target::plain(scores.as_mut_ptr(), padded).with_terms(&scaled);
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
                    weigh(self, first, scores, mask_rows, sums);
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
    /// Turns the scores of the queries from `first` on into weights that are yet to be divided by
    /// their `sums`. `mask_rows` is as long as two rows of them.
    fn weigh(s: S, head: &Head, first: usize, scores: &mut [f32], mask_rows: &mut [f32], sums: &mut [f32]) {
        let (keys, padded) = (head.k.rows, mask_rows.len() / 2);
        if keys == 0 {
            return;
        }
        let (biases, flags) = mask_rows.split_at_mut(padded);
        biases[..keys].fill(0.0);
        biases[keys..].fill(f32::NEG_INFINITY);
        flags[keys..].fill(1.0);
        // Each stage goes over all the rows, so that one row's latency hides behind the next.
        for (index, (row, max)) in scores.chunks_exact_mut(padded).zip(&mut *sums).enumerate() {
            let query = first + index..first + index + 1;
            if let Some(bias) = head.bias && (index == 0 || bias.row_stride != 0) {
                copy_matrix(bias.part(query.clone(), 0..keys).unaligned(), biases, padded);
            }
            if let Some(visible) = head.visible && (index == 0 || visible.flags.row_stride != 0) {
                let Matrix { data, col_stride, .. } = visible.flags.part(query, 0..keys);
                if col_stride == 1 {
                    for (flag, &byte) in flags.iter_mut().zip(&data[..keys]) {
                        *flag = byte.into();
                    }
                } else {
                    (0..keys).for_each(|key| flags[key] = data[key * col_stride].into());
                }
            }
            if keys < padded {
                let last = &mut row[padded - S::LANES..];
                s.store(last, s.load_up_to(&last[..keys % S::LANES]));
            }
            let mut largest = s.splat(f32::NEG_INFINITY);
            let masks = biases.chunks_exact(S::LANES).zip(flags.chunks_exact(S::LANES));
            for (x, (bias, flags)) in row.chunks_exact_mut(S::LANES).zip(masks) {
                let mut masked = s.add(s.load(x), s.load(bias));
                if let Some(Visible { filler, before_bias, .. }) = head.visible {
                    let hidden = if before_bias { s.add(s.splat(filler), s.load(bias)) } else { s.splat(filler) };
                    masked = s.if_less(s.zero(), s.load(flags), masked, hidden);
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
