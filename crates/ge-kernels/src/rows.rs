//! Softmax and normalisation along the rows of a contiguous matrix.

use crate::math::exp_weight;
use crate::pool::{self, Shared};
use crate::simd::{Simd, multiversion};

/// Calls `task` on matching runs of whole rows.
fn for_rows(x: &[f32], cols: usize, out: &mut [f32], task: &(dyn Fn(&[f32], &mut [f32]) + Sync)) {
    assert_eq!(x.len(), out.len());
    if x.is_empty() {
        return;
    }
    assert!(x.len().is_multiple_of(cols));
    let out = Shared::new(out);
    pool::for_ranges(x.len() / cols, x.len() / 2, &|rows| {
        let values = rows.start * cols..rows.end * cols;
        // SAFETY: the tasks' rows are disjoint.
        task(&x[values.clone()], unsafe { out.range(values) });
    });
}

/// Weights under 1e-30 of the largest become zero.
pub fn softmax(x: &[f32], cols: usize, out: &mut [f32]) {
    for_rows(x, cols, out, &|x, out| softmax_rows(x, cols, out));
}

/// `(x - mean) / sqrt(variance + epsilon) * gain + bias`.
pub fn layer_norm(
    x: &[f32],
    cols: usize,
    epsilon: f32,
    gain: Option<&[f32]>,
    bias: Option<&[f32]>,
    out: &mut [f32],
) {
    let norm = Norm { centred: true, cols, epsilon, gain, bias };
    for_rows(x, cols, out, &|x, out| normalize(&norm, x, out));
}

/// `x / sqrt(mean(x^2) + epsilon) * gain + bias`.
pub fn rms_norm(
    x: &[f32],
    cols: usize,
    epsilon: f32,
    gain: Option<&[f32]>,
    bias: Option<&[f32]>,
    out: &mut [f32],
) {
    let norm = Norm { centred: false, cols, epsilon, gain, bias };
    for_rows(x, cols, out, &|x, out| normalize(&norm, x, out));
}

/// Long sums are made of blocks this long, added up in double precision.
const BLOCK: usize = 4096;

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

/// The values of `x`, which is shorter than a vector, followed by `filler`.
#[inline(always)]
pub(crate) fn load_padded<S: Simd>(s: S, x: &[f32], filler: f32) -> S::V {
    const LANE: [f32; 16] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
    s.if_less(s.load(&LANE), s.splat(x.len() as f32), s.load_up_to(x), s.splat(filler))
}

#[inline(always)]
pub(crate) fn scale_row<S: Simd>(s: S, row: &mut [f32], factor: f32) {
    let mut vectors = row.chunks_exact_mut(S::LANES);
    for x in &mut vectors {
        s.store(x, s.mul(s.load(x), s.splat(factor)));
    }
    let rest = vectors.into_remainder();
    if !rest.is_empty() {
        s.store_up_to(rest, s.mul(s.load_up_to(rest), s.splat(factor)));
    }
}

multiversion! {
    fn softmax_rows(s: S, x: &[f32], cols: usize, out: &mut [f32]) {
        let whole = cols - cols % S::LANES;
        for (x, out) in x.chunks_exact(cols).zip(out.chunks_exact_mut(cols)) {
            let rest = load_padded(s, &x[whole..], f32::NEG_INFINITY);
            let mut max = rest;
            for (x, out) in x.chunks_exact(S::LANES).zip(out.chunks_exact_mut(S::LANES)) {
                s.store(out, s.load(x));
                max = s.at_least(max, s.load(x));
            }
            let max = s.splat(s.max_lane(max));
            let rest = exp_weight(s, s.sub(rest, max));
            let factor = 1.0 / (exponentiate(s, &mut out[..whole], max) + s.sum_lanes(rest));
            scale_row(s, &mut out[..whole], factor);
            s.store_up_to(&mut out[whole..], s.mul(rest, s.splat(factor)));
        }
    }
}

struct Norm<'a> {
    centred: bool,
    cols: usize,
    epsilon: f32,
    gain: Option<&'a [f32]>,
    bias: Option<&'a [f32]>,
}

/// The mean of `x - centre`, or of its square.
#[inline(always)]
fn moment<S: Simd, const SQUARE: bool>(s: S, x: &[f32], centre: f32) -> f32 {
    #[inline(always)]
    fn gather<S: Simd, const SQUARE: bool>(s: S, sum: S::V, x: S::V, centre: f32) -> S::V {
        let x = s.sub(x, s.splat(centre));
        if SQUARE { s.mul_add(x, x, sum) } else { s.add(sum, x) }
    }
    let mut total = 0.0;
    for block in x.chunks(BLOCK) {
        let mut sums = [s.zero(); 4];
        let mut fours = block.chunks_exact(4 * S::LANES);
        for four in &mut fours {
            for (i, sum) in sums.iter_mut().enumerate() {
                *sum = gather::<S, SQUARE>(s, *sum, s.load(&four[i * S::LANES..]), centre);
            }
        }
        let mut sum = s.add(s.add(sums[0], sums[1]), s.add(sums[2], sums[3]));
        for rest in fours.remainder().chunks(S::LANES) {
            sum = gather::<S, SQUARE>(s, sum, load_padded(s, rest, centre), centre);
        }
        total += f64::from(s.sum_lanes(sum));
    }
    total as f32 / x.len() as f32
}

multiversion! {
    fn normalize(s: S, norm: &Norm, x: &[f32], out: &mut [f32]) {
        let Norm { cols, gain, bias, .. } = *norm;
        assert!([gain, bias].iter().flatten().all(|values| values.len() == cols));
        for (x, out) in x.chunks_exact(cols).zip(out.chunks_exact_mut(cols)) {
            let mean = if norm.centred { moment::<S, false>(s, x, 0.0) } else { 0.0 };
            let factor = s.splat(1.0 / (moment::<S, true>(s, x, mean) + norm.epsilon).sqrt());
            for col in (0..cols).step_by(S::LANES) {
                let count = cols - col;
                // SAFETY: each of the four slices has `cols` values.
                unsafe {
                    let centred = s.sub(s.read_some(x.as_ptr().add(col), count), s.splat(mean));
                    let mut y = s.mul(centred, factor);
                    if let Some(gain) = gain {
                        y = s.mul(y, s.read_some(gain.as_ptr().add(col), count));
                    }
                    if let Some(bias) = bias {
                        y = s.add(y, s.read_some(bias.as_ptr().add(col), count));
                    }
                    s.write_some(out.as_mut_ptr().add(col), count, y);
                }
            }
        }
    }
}
