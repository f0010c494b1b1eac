//! Depthwise convolution with the common kernels, three taps wide. Four adjacent outputs share
//! their inputs in registers.

use std::ops::Range;

use smallvec::SmallVec;

use super::Windows;
use crate::epilogue::Target;
use crate::memory::with_scratch;
use crate::pool;
use crate::simd::{Simd, multiversion, prefetch};

const OUTPUTS: usize = 4;
/// The inputs under that many outputs, at a stride of two.
const MOST_INPUTS: usize = 2 * OUTPUTS + 1;

pub(super) fn applies(windows: &Windows) -> bool {
    let last = windows.last();
    let whole_vectors = windows.channels.is_multiple_of(crate::Isa::active().lanes());
    whole_vectors && (last.kernel, last.dilation) == (3, 1) && last.stride <= 2
}

/// # Safety
/// The target has a row of all the channels for each window, and the weights one for each tap.
pub(super) unsafe fn convolve(windows: &Windows, weights: &[f32], target: &Target) {
    let width = windows.last().output;
    let blocks = windows.count() / width * width.div_ceil(OUTPUTS);
    pool::for_ranges(blocks, windows.count() * windows.channels / 2, &|blocks| {
        with_scratch(windows.channels, |zeros| {
            zeros.fill(0.0);
            run(windows, weights, zeros, blocks, *target);
        });
    });
}

multiversion! {
    fn run(s: S, windows: &Windows, weights: &[f32], zeros: &[f32], blocks: Range<usize>, target: Target) {
        match windows.last().stride {
            1 => strided::<S, 1>(s, windows, weights, zeros, blocks, target),
            _ => strided::<S, 2>(s, windows, weights, zeros, blocks, target),
        }
    }
}

/// One line of the kernel: its weights, and the pixels under a block of outputs.
struct Line {
    weights: *const f32,
    start: *const f32,
    pixels: [*const f32; MOST_INPUTS],
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
fn strided<S: Simd, const STRIDE: usize>(
    s: S,
    windows: &Windows,
    weights: &[f32],
    zeros: &[f32],
    blocks: Range<usize>,
    target: Target,
) {
    let (last, channels) = (*windows.last(), windows.channels);
    let (per_line, inputs) = (last.output.div_ceil(OUTPUTS), STRIDE * (OUTPUTS - 1) + 3);
    let mut lines = SmallVec::<[Line; 9]>::new();
    for row in blocks.start / per_line..blocks.end.div_ceil(per_line) {
        lines.clear();
        lines.extend(windows.lines(row).iter().map(|&(number, start)| Line {
            weights: weights[3 * number * channels..][..3 * channels].as_ptr(),
            start: windows.x[start..][..last.input * channels].as_ptr(),
            pixels: [zeros.as_ptr(); MOST_INPUTS],
        }));
        let (lines, before) = (&mut lines[..], row * per_line);
        for block in blocks.start.max(before)..blocks.end.min(before + per_line) {
            let first = (block - before) * OUTPUTS;
            for line in lines.iter_mut() {
                for i in 0..inputs {
                    // A negative position wraps to a huge one.
                    let col = (last.position(first, 0) + i as isize) as usize;
                    let inside = line.start.wrapping_add(col.wrapping_mul(channels));
                    line.pixels[i] = if col < last.input { inside } else { zeros.as_ptr() };
                }
            }
            let count = OUTPUTS.min(last.output - first);
            let target = target.at((row * last.output + first) * channels, 0);
            // The last line is the first to meet each input: fetch the next block's in order.
            let next = (STRIDE * (first + OUTPUTS) + 1) * channels;
            let ahead = lines.last().map_or(zeros.as_ptr(), |line| line.start.wrapping_add(next));
            // SAFETY: each pixel and each tap has `channels` values, and `convolve`'s promise.
            unsafe {
                for channel in (0..channels).step_by(S::LANES) {
                    for i in (0..STRIDE * OUTPUTS * S::LANES).step_by(16) {
                        prefetch(ahead.wrapping_add(STRIDE * OUTPUTS * channel + i));
                    }
                    for i in (0..OUTPUTS * S::LANES).step_by(16) {
                        prefetch(target.out.wrapping_add(OUTPUTS * (channels + channel) + i));
                    }
                    let mut sums = [s.zero(); OUTPUTS];
                    for line in lines.iter() {
                        let mut x = [s.zero(); MOST_INPUTS];
                        for i in 0..inputs {
                            x[i] = s.read(line.pixels[i].add(channel));
                        }
                        for tap in 0..3 {
                            let weight = s.read(line.weights.add(tap * channels + channel));
                            for i in 0..OUTPUTS {
                                sums[i] = s.mul_add(x[STRIDE * i + tap], weight, sums[i]);
                            }
                        }
                    }
                    for i in 0..OUTPUTS {
                        if i < count {
                            target.write(s, i * channels, channel, S::LANES, sums[i]);
                        }
                    }
                }
                target.activation.finish(target.out, 1, count * channels, 0);
            }
        }
    }
}
