//! A filter's weights at each position of a tile, and their part in the test of a tile.

use super::transforms::{both_axes, transform_weights};
use super::{HEADROOM, positions};
use crate::conv::Weights;
use crate::gemm::{Kernels, Panels};
use crate::pool::{self, Shared};
use crate::simd::{Simd, multiversion};

/// How many times a window's magnitudes its tile's may be, each weighted by its channel's largest
/// tap. Even data gives 4.
const MOST_BY_LARGEST: f32 = 64.0;
/// The same, with the window's weighted by the smallest taps.
const MOST_BY_SMALLEST: f32 = 2048.0;

/// Whether tiles are likely to pass the test, and should: a filter of few digits gives exact sums
/// on data of few digits, which the transforms would round.
pub(in crate::conv) fn suits(weights: &Weights) -> bool {
    const SAMPLES: usize = 256;
    let (shape, [per_output, per_channel, per_tap]) = (weights.shape(), weights.strides);
    let (layers, channels) = (shape.taps / 9, shape.inputs / shape.groups);
    let count = shape.outputs * channels * layers;
    let (mut largest, mut allowed, mut peak, mut quantum) = (0.0, 0.0, 0.0, f32::INFINITY);
    for index in (0..count).step_by((count / SAMPLES) | 1) {
        let (output, channel, layer) =
            (index / layers / channels, index / layers % channels, index % layers);
        let kernel = &weights.values[output * per_output + channel * per_channel..];
        let taps: [f32; 9] = std::array::from_fn(|tap| {
            f32::from_ne_bytes(kernel[weights.stored_tap(9 * layer + tap) * per_tap]).abs()
        });
        let most = taps.into_iter().fold(0.0, f32::max);
        let least = taps.into_iter().fold(most, f32::min);
        largest += most;
        allowed += (MOST_BY_LARGEST * most).min(MOST_BY_SMALLEST * least);
        peak = most.max(peak);
        for tap in taps.into_iter().filter(|tap| tap.is_normal()) {
            let power = f32::from_bits(tap.to_bits() & (0xff << 23));
            let zeros = tap.to_bits().trailing_zeros().min(23);
            quantum = quantum.min(power / (1 << (23 - zeros)) as f32);
        }
    }
    allowed > 0.25 * MOST_BY_LARGEST * largest && peak > 65536.0 * quantum
}

/// Transforms a filter's panels, whose rows go by tap and then by channel, into a matrix for each
/// position, whose rows go by layer and then by channel.
pub(in crate::conv) fn transform(side: usize, channels: usize, filter: Panels, to: &mut [f32]) {
    const CHANNELS: usize = 16;
    let (kernels, depth) = (Kernels::active(), filter.rows / 9);
    let stride = Panels::length(depth, filter.cols);
    assert!(to.len() >= positions(side) * stride);
    let (to, parts) = (Shared::new(to), channels.div_ceil(CHANNELS));
    let tasks = filter.cols.div_ceil(kernels.width) * parts;
    pool::run(tasks, positions(side) * stride / 2, &|task| {
        let (col, first) = (task / parts * kernels.width, task % parts * CHANNELS);
        let width = kernels.padded(kernels.width.min(filter.cols - col));
        let count = CHANNELS.min(channels - first) * width;
        for layer in (0..depth).step_by(channels) {
            let from = &filter.data[col * filter.rows + (9 * layer + first) * width..];
            // These rows of this panel, at each position, are this task's alone.
            let to = to.at(col * depth + (layer + first) * width);
            transform_rows(side, from, channels * width, count, to, stride);
        }
    });
}

multiversion! {
    /// `count` values for each tap, `gap` apart, become as many at each position, `stride` apart.
    fn transform_rows(s: S, side: usize, from: &[f32], gap: usize, count: usize, to: *mut f32, stride: usize) {
        for at in (0..count).step_by(S::LANES) {
            let mut taps = [s.zero(); 9];
            for (tap, value) in taps.iter_mut().enumerate() {
                *value = s.load(&from[tap * gap + at..]);
            }
            // SAFETY: the one caller owns those values at each position.
            unsafe {
                match side {
                    6 => spread::<S, 6>(s, taps, to.add(at), stride),
                    _ => spread::<S, 4>(s, taps, to.add(at), stride),
                }
            }
        }
    }
}

/// # Safety
/// A vector is writable at `to` for each position, `stride` apart.
#[inline(always)]
unsafe fn spread<S: Simd, const N: usize>(s: S, taps: [S::V; 9], to: *mut f32, stride: usize) {
    let (mut most, mut least) = (s.abs(taps[0]), s.abs(taps[0]));
    for &tap in &taps[1..] {
        (most, least) = (s.max(most, s.abs(tap)), s.at_most(least, s.abs(tap)));
    }
    let allowed = s.at_most(
        s.mul(most, s.splat(HEADROOM * MOST_BY_LARGEST)),
        s.mul(least, s.splat(HEADROOM * MOST_BY_SMALLEST)),
    );
    // SAFETY: the caller's promise.
    unsafe {
        both_axes!(s, transform_weights, 3 => N, |i, j| taps[3 * i + j],
            |value| s.write(to.add((N * i + j) * stride), value));
        s.write(to.add(N * N * stride), s.mul(most, s.splat(HEADROOM)));
        s.write(to.add((N * N + 1) * stride), allowed);
    }
}
