//! Scaled dot-product attention, a few queries at a time, so that the scores never leave the cache.

mod cache;

use std::ops::Range;

pub use cache::{Cached, Pages};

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
    pub k: Cached<'a>,
    /// Keys by the result's width.
    pub v: Cached<'a>,
    /// Queries by keys.
    pub bias: Option<Matrix<'a>>,
    pub visible: Option<Visible<'a>>,
    pub scale: f32,
    /// Whether a query whose weights are NaN, as when all keys are masked, gives zeros.
    pub zero_if_nan: bool,
}

/// The strides of an axis of heads are those of `q`, the bias, the visible keys, then the
/// [parts](Cached::skip) of `k` and of `v`, and `out`.
pub type HeadAxis = Axis<12>;

impl Head<'_> {
    /// The head at those offsets.
    fn skip(&self, [q, bias, flags, k0, k1, k2, k3, v0, v1, v2, v3, _]: [usize; 12]) -> Self {
        Head {
            q: self.q.skip(q),
            k: self.k.skip([k0, k1, k2, k3]),
            v: self.v.skip([v0, v1, v2, v3]),
            bias: self.bias.map(|all| all.skip(bias)),
            visible: self.visible.map(|all| Visible { flags: all.flags.skip(flags), ..all }),
            ..*self
        }
    }
}

/// Runs `head` at each index of `axes`. The rows of `out` are `out_stride` apart.
pub fn attention(axes: &[HeadAxis], head: &Head, out: &mut [f32], out_stride: usize) {
    let Head { q, bias, visible, .. } = *head;
    let (k, v) = (head.k.stored.values, head.v.stored.values);
    assert!(q.cols == k.cols && k.rows == v.rows);
    assert!(bias.is_none_or(|bias| (bias.rows, bias.cols) == (q.rows, k.rows)));
    assert!(visible.is_none_or(|v| (v.flags.rows, v.flags.cols) == (q.rows, k.rows)));
    let heads = Axis::count(axes);
    if heads == 0 || q.rows == 0 || v.cols == 0 {
        return;
    }
    let reach = Axis::offsets(axes, heads - 1);
    let last = head.skip(reach);
    for matrix in [Some(last.q), last.k.floats(), last.v.floats(), last.bias] {
        matrix.inspect(|matrix| matrix.check(0));
    }
    last.visible.inspect(|visible| visible.flags.check(0));
    Axis::check_distinct(axes, q.rows, out_stride, v.cols);
    let extent = reach[11] + (q.rows - 1) * out_stride + v.cols;
    let target = Target::new(&Epilogue::default(), out, out_stride, v.cols, extent);

    let nanos = block::nanos(q.rows, q.cols + v.cols + 16, k.rows).saturating_mul(heads);
    // Each part packs the keys and values again, so it must have enough queries to repay that.
    let wanted = (2 * pool::threads_for(nanos)).max(16.min(heads * q.rows / (8 * QUERIES)));
    let parts = wanted.div_ceil(heads).min(q.rows.div_ceil(QUERIES));
    pool::run(heads * parts, nanos, &|task| {
        let offsets = Axis::offsets(axes, task / parts);
        let queries = share(q.rows, parts, task % parts);
        // SAFETY: every operand was checked, and the tasks' rows do not overlap.
        unsafe { head.skip(offsets).run(queries, &target.at(offsets[11], 0)) };
    });
}

impl Head<'_> {
    /// # Safety
    /// The operands lie within their data, and the rows `queries` of the target are this thread's.
    unsafe fn run(&self, queries: Range<usize>, target: &Target) {
        let Head { q, k, v, scale, zero_if_nan, .. } = *self;
        let (keys, width) = (k.stored.values.rows, v.stored.values.cols);
        // Widening and packing both would pass over the cache twice.
        let few = q.rows <= if k.floats().is_some() { DOT_ROWS } else { ROWS + 2 };
        let padded = Kernels::active().padded(keys);
        let [for_k, for_v] = match few {
            true => [0, 0],
            false => [Panels::length(q.cols, keys), Panels::length(keys, width)],
        };
        let block = QUERIES.min(queries.len());
        with_scratch(for_k + for_v + (block + 2) * padded, |scratch| {
            let (packed_k, scratch) = scratch.split_at_mut(for_k);
            let (packed_v, scratch) = scratch.split_at_mut(for_v);
            let (mask_rows, scores) = scratch.split_at_mut(2 * padded);
            let packed = (!few).then(|| {
                let k = k.with_rows(0..keys, |k| Panels::fill(k.transposed(), packed_k));
                let v = v.with_rows(0..keys, |v| Panels::fill(v, packed_v));
                [k, v].map(|panels| Right::Panels(panels, std::ptr::null()))
            });
            for first in queries.clone().step_by(QUERIES) {
                let rows = first..queries.end.min(first + QUERIES);
                let scaled = [EpilogueTerm::With(Arithmetic::Mul, Spread::One(scale))];
                let to_scores = Target::plain(scores.as_mut_ptr(), padded).with_terms(&scaled);
                let mut sums = [0.0; QUERIES];
                let sums = &mut sums[..rows.len()];
                let out = target.at(first * target.stride, 0);
                let q = q.part(rows.clone(), 0..q.cols);
                // SAFETY: the caller's promise, and `scores` has room for these rows. Packed keys
                // are padded with zeros, so whole vectors of scores can be written.
                unsafe {
                    match packed {
                        Some([k, _]) => gemm::serial(q, k, 0..padded, false, &to_scores),
                        None => k.for_parts(|part, k| {
                            let right = Right::Plain(k.transposed());
                            gemm::serial(q, right, 0..k.rows, true, &to_scores.at(0, part.start));
                        }),
                    }
                }
                weigh(self, first, scores, mask_rows, sums);
                let weights =
                    Matrix { row_stride: padded, ..Matrix::new(scores, rows.len(), keys) };
                let onto = [EpilogueTerm::With(Arithmetic::Add, Spread::InPlace)];
                // SAFETY: the caller's promise.
                unsafe {
                    match packed {
                        Some([_, v]) => gemm::serial(weights, v, 0..width, false, &out),
                        None => v.for_parts(|part, v| {
                            let out = out.with_terms(if part.start == 0 { &[] } else { &onto });
                            let weights = weights.part(0..rows.len(), part);
                            gemm::serial(weights, Right::Plain(v), 0..width, true, &out);
                        }),
                    }
                }
                if keys > 0 {
                    divide_rows(&out, width, sums, zero_if_nan);
                }
            }
        });
    }
}

multiversion! {
    /// Turns the scores of the queries from `first` on into weights that are yet to be divided by
    /// their `sums`. `mask_rows` is as long as two rows of them.
    fn weigh(s: S, head: &Head, first: usize, scores: &mut [f32], mask_rows: &mut [f32], sums: &mut [f32]) {
        let (keys, padded) = (head.k.stored.values.rows, mask_rows.len() / 2);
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
