//! Convolution and its transpose in float64 and in integers.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::transposed::{combs, for_phases, with_phase};
use super::{Slide, Weights, Windows};
use crate::ElementType;
use crate::gemm::Matrix;
use crate::gemm::numbers::{Stored, Sum, by_element, copy_line, line};
use crate::gemm::typed::{Blocks, multiply, narrow};
use crate::memory::with_scratch;
use crate::pool::{self, Shared};

/// [`convolve`](super::convolve) or [`convolve_transposed`](super::convolve_transposed), on bytes.
pub fn convolve_typed(
    element: ElementType,
    x: &[u8],
    images: usize,
    axes: &[Slide],
    weights: &Weights<u8>,
    transposed: bool,
    out: &mut [u8],
) {
    by_element!(element, run(x, images, axes, weights, transposed, out));
}

fn run<T: Stored>(
    x: &[u8],
    images: usize,
    axes: &[Slide],
    weights: &Weights<u8>,
    transposed: bool,
    out: &mut [u8],
) {
    let Weights { values, outputs, inputs, groups, kernel, strides, picks } = *weights;
    assert!(picks.is_none());
    if transposed || x.is_empty() {
        out.fill(0);
    }
    if x.is_empty() || out.is_empty() {
        return;
    }
    let weights = Weights::<T> {
        values: cast_slice(values),
        outputs,
        inputs,
        groups,
        kernel,
        strides,
        picks,
    };
    let (x, out) = (cast_slice(x), Shared::new(cast_slice_mut(out)));
    if !transposed {
        return convolve(&Windows::new(x, images, axes, inputs), &weights, &out);
    }
    for_phases(x, images, axes, inputs, |windows, number| {
        if let Some(number) = number {
            with_phase(&weights, &combs(axes), number, |weights| convolve(windows, &weights, &out));
        }
    });
}

fn convolve<T: Stored>(windows: &Windows<T>, weights: &Weights<T>, out: &Shared<T>) {
    let (shape, groups) = (weights.shape(), weights.groups);
    let (channels, cols, depth) = (shape.inputs / groups, shape.outputs / groups, shape.depth());
    let [per_output, per_channel, per_tap] = weights.strides;
    with_scratch(shape.outputs * depth, |by_tap: &mut [T]| {
        // Rows that go by tap and then by channel, with a column for each output.
        pool::for_chunks(by_tap, shape.outputs, shape.outputs * depth, |row, to| {
            let stored = &weights.values[row % channels * per_channel + row / channels * per_tap..];
            to.iter_mut().enumerate().for_each(|(output, to)| *to = stored[output * per_output]);
        });
        if (channels, cols) == (1, 1) && groups > 1 {
            return depthwise(windows, by_tap, out);
        }
        let blocks = Blocks::new(groups, windows.count(), depth, cols);
        pool::run(groups * blocks.count(), blocks.nanos, &|task| {
            let (group, [rows, own]) = (task % groups, blocks.block(task / groups));
            let own = group * cols + own.start..group * cols + own.end;
            let right = Matrix::new(by_tap, depth, shape.outputs).part(0..depth, own.clone());
            let channels = group * channels..(group + 1) * channels;
            let fill = |rows, part, to: &mut _| unroll(windows, channels.clone(), rows, part, to);
            multiply(rows.clone(), &fill, right, |sums, stride| {
                for (index, start) in
                    windows.places(rows).map(|pixel| pixel * shape.outputs).enumerate()
                {
                    // SAFETY: each block is one task's.
                    narrow(&sums[index * stride..], unsafe {
                        out.range(start + own.start..start + own.end)
                    });
                }
            });
        });
    });
}

/// Copies a part of each of those windows, whose values go by tap and then by channel.
fn unroll<T: Stored>(
    windows: &Windows<T>,
    channels: Range<usize>,
    rows: Range<usize>,
    part: Range<usize>,
    to: &mut [T::Sum],
) {
    let (last, count) = (windows.last(), channels.len());
    let wanted = part.start / count..part.end.div_ceil(count);
    to.fill(Zeroable::zeroed());
    let mut to = to.chunks_exact_mut(part.len());
    for (line, outputs) in windows.by_line(rows) {
        let lines = windows.lines(line);
        for (output, to) in outputs.zip(&mut to) {
            let taps = last.taps(output);
            for &(number, line) in &lines {
                let first = number * last.kernel;
                let (mut tap, end) =
                    (wanted.start.max(first + taps.start), wanted.end.min(first + taps.end));
                while tap < end {
                    let adjoining =
                        if count == windows.channels && last.dilation == 1 { end - tap } else { 1 };
                    let own = part.start.max(tap * count)..part.end.min((tap + adjoining) * count);
                    let pixel =
                        line + last.position(output, tap - first) as usize * windows.channels;
                    let values = &windows.x[pixel + channels.start + own.start - tap * count..];
                    copy_line(values, 1, &mut to[own.start - part.start..own.end - part.start]);
                    tap += adjoining;
                }
            }
        }
    }
}

fn depthwise<T: Stored>(windows: &Windows<T>, by_tap: &[T], out: &Shared<T>) {
    let (last, channels) = (windows.last(), windows.channels);
    pool::for_ranges(windows.count(), windows.count().saturating_mul(by_tap.len()) / 2, &|rows| {
        with_scratch(3 * channels, |scratch: &mut [T::Sum]| {
            let (sums, rooms) = scratch.split_at_mut(channels);
            let (for_x, for_weights) = rooms.split_at_mut(channels);
            for (number, outputs) in windows.by_line(rows) {
                let (lines, (first, step)) = (windows.lines(number), windows.place(number));
                for output in outputs {
                    sums.fill(Zeroable::zeroed());
                    for &(number, start) in &lines {
                        for tap in last.taps(output) {
                            let x = &windows.x
                                [start + last.position(output, tap) as usize * channels..];
                            let weights = &by_tap[(number * last.kernel + tap) * channels..];
                            T::Sum::add_products(
                                line(x, 1, for_x),
                                line(weights, 1, for_weights),
                                sums,
                            );
                        }
                    }
                    let start = (first + output * step) * channels;
                    // SAFETY: each window is one task's.
                    narrow(sums, unsafe { out.range(start..start + channels) });
                }
            }
        });
    });
}
