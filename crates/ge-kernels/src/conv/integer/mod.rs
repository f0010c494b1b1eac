//! Exact convolution of 8-bit images with 8-bit filters.

mod depthwise;
mod winograd;

use depthwise::Depthwise;

use super::direct::{Listing, with_left};
use super::transposed::PerAxis;
use super::{Filter, Slide, Taps, Weights, Windows, convolve};
use crate::epilogue::Epilogue;
use crate::gemm::block::{Left, MAX_ROWS};
use crate::gemm::{Grid, Matrix, with_rows};
use crate::int8::{self, ByteKernels, PackedBytes, Quantized, Results, Sink};
use crate::memory::{filled, reserve, with_scratch};
use crate::pool::{self, share};
use crate::simd::multiversion;

/// A sum of this many products of bytes is below 2^24, and so exact in `f32` in any order.
const MOST_EXACT: usize = (1 << 24) / (255 * 255);
/// A group with fewer outputs would leave most of a panel empty.
const LEAST_OUTPUTS: usize = 16;
/// About how many values of an image are widened at once.
const BAND: usize = 40 << 10;

/// Channels last. Padding holds the zero point, which is a value of the bytes' type.
#[derive(Clone, Copy)]
pub struct ByteImages<'a> {
    pub bytes: &'a [u8],
    pub count: usize,
    pub signed: bool,
    pub zero: i32,
}

pub struct ByteFilter {
    inputs: usize,
    outputs: usize,
    method: Method,
}

enum Method {
    /// One for each group.
    Products(Vec<PackedBytes>),
    /// As pairs, for Winograd's method.
    Tiles(PackedBytes),
    /// Depthwise, and other small groups: their sums are so short that the lanes of floats hold them.
    Channelwise(Filter),
}

impl ByteFilter {
    /// The zero points are one for all, or one an output. It `is_dense` if it will have no stride
    /// and no dilation, which only its speed depends on.
    pub fn new(weights: &Weights<u8>, signed: bool, zeros: &[i32], is_dense: bool) -> ByteFilter {
        let (shape, [per_output, per_channel, per_tap]) = (weights.shape(), weights.strides);
        let (channels, cols) = (shape.inputs / shape.groups, shape.outputs / shape.groups);
        let zeros_of = |first: usize| &zeros[if zeros.len() == 1 { 0 } else { first }..];
        let method = if shape.groups > 1 && cols < LEAST_OUTPUTS && shape.depth() <= MOST_EXACT {
            let mut floats = filled([0; 4], shape.outputs * shape.depth());
            for (index, float) in floats.iter_mut().enumerate() {
                let (output, within) = (index / shape.depth(), index % shape.depth());
                let at = within / shape.taps * per_channel + within % shape.taps * per_tap;
                let byte = weights.values[output * per_output + at];
                let value = if signed { i32::from(byte as i8) } else { i32::from(byte) };
                *float = ((value - zeros_of(output)[0]) as f32).to_ne_bytes();
            }
            let Weights { outputs, inputs, groups, kernel, .. } = *weights;
            let (values, strides) = (&floats[..], [shape.depth(), shape.taps, 1]);
            let floats = Weights { values, outputs, inputs, groups, kernel, strides, picks: None };
            Method::Channelwise(Filter::new(&floats, None))
        } else {
            let of = |first: usize, cols: usize| {
                let data = &weights.values[first * per_output..];
                let values = Matrix {
                    data,
                    rows: channels,
                    cols,
                    row_stride: per_channel,
                    col_stride: per_output,
                };
                Quantized { values, signed, zeros: &zeros_of(first)[..zeros.len().min(cols)] }
            };
            let pack = |first, kernels| {
                PackedBytes::stacked(of(first, cols), shape.taps, per_tap, kernels)
            };
            if is_dense && winograd::suits(weights) {
                Method::Tiles(pack(0, ByteKernels::pairs()))
            } else {
                let kernels = PackedBytes::kernels_for(of(0, shape.outputs), shape.taps, per_tap);
                let mut groups = Vec::new();
                reserve(&mut groups, shape.groups);
                groups.extend((0..shape.outputs).step_by(cols).map(|first| pack(first, kernels)));
                Method::Products(groups)
            }
        };
        ByteFilter { inputs: shape.inputs, outputs: shape.outputs, method }
    }
}

/// Cross-correlates the images with the filter, and adds a bias for each output.
pub fn convolve_bytes(
    x: ByteImages,
    axes: &[Slide],
    filter: &ByteFilter,
    bias: Option<&[i32]>,
    results: Results,
) {
    let windows = Windows::new(x.bytes, x.count, axes, filter.inputs);
    if windows.count() > 0 {
        let sink = Sink::new(results, bias, windows.count(), filter.outputs);
        match &filter.method {
            Method::Products(groups) => by_products(x, &windows, groups, filter.outputs, &sink),
            Method::Tiles(pairs) if winograd::applies(&windows) => {
                winograd::convolve(x, &windows, pairs, &sink)
            }
            Method::Tiles(pairs) => {
                by_products(x, &windows, std::slice::from_ref(pairs), filter.outputs, &sink)
            }
            Method::Channelwise(floats) => match Depthwise::of(x, &windows, floats, &sink) {
                Some(depthwise) => depthwise.run(),
                None => by_bands(x, &windows, floats, &sink),
            },
        }
    }
}

fn by_products(
    x: ByteImages,
    bytes: &Windows<u8>,
    groups: &[PackedBytes],
    outputs: usize,
    sink: &Sink,
) {
    let (channels, cols) = (bytes.channels / groups.len(), outputs / groups.len());
    let values = Matrix::new(bytes.x, bytes.x.len() / channels, channels);
    let (kernels, pixels) =
        (groups[0].kernels, Quantized { values, signed: x.signed, zeros: &[x.zero] });
    if let ([weights], true) = (groups, bytes.are_pixels()) {
        return int8::multiply_rows(pixels, weights, sink);
    }
    kernels.with_words(pixels, |words, in_group| {
        let windows = Windows::new(words, x.count, bytes.axes, groups.len() * in_group);
        let depth = in_group * bytes.axes.iter().map(|axis| axis.kernel).product::<usize>();
        let filler = kernels.filler(x.signed, x.zero);
        let listing = Listing { depth, apart: false, merges: false, filler };
        let (grid, nanos) = Grid::shared(groups.len(), windows.count(), depth, cols);
        let bundles = Grid::tasks_for(nanos).div_ceil(grid.tasks()).min(groups.len());
        pool::run(grid.tasks() * bundles, nanos, &|task| {
            let (rows, own) = grid.task(task / bundles);
            with_left(&windows, std::slice::from_ref(&rows), listing, outputs, &|left| {
                for group in share(groups.len(), bundles, task % bundles) {
                    let (left, to) =
                        (Left { skip: group * in_group, ..left }, (sink, group * cols));
                    // SAFETY: each run lies in the words or in scratch, and the tasks' blocks do not overlap.
                    unsafe {
                        int8::multiply(
                            left,
                            (x.signed, &|_| x.zero),
                            &groups[group],
                            own.clone(),
                            to,
                        )
                    };
                }
            });
        });
    });
}

/// Takes each image a few lines at a time, which stay in the cache as floats.
fn by_bands(x: ByteImages, windows: &Windows<u8>, filter: &Filter, sink: &Sink) {
    let (down, outputs) = (windows.axes[0], filter.shape.outputs);
    let line: usize = windows.axes[1..].iter().map(|axis| axis.input).product();
    let (line, pixels) = (line * windows.channels, windows.count() / x.count / down.output);
    let nanos = windows.count() * outputs * (filter.shape.depth() + 8) / 24;
    let bands = (down.output * (down.stride * line).max(pixels * outputs)).div_ceil(BAND);
    let bands = bands.next_multiple_of(pool::threads_for(nanos).div_ceil(x.count)).min(down.output);
    pool::run(x.count * bands, nanos, &|task| {
        let (image, own) = (task / bands, share(down.output, bands, task % bands));
        let ends = [down.position(own.start, 0), down.position(own.end - 1, down.kernel - 1) + 1];
        let [start, end] = ends.map(|at| at.clamp(0, down.input as isize) as usize);
        let mut axes = PerAxis::from_slice(windows.axes);
        axes[0] =
            Slide { input: end - start, output: own.len(), pad: start as isize - ends[0], ..down };
        let bytes = &windows.x[(image * down.input + start) * line..][..(end - start) * line];
        with_scratch(bytes.len() + own.len() * pixels * outputs, |scratch: &mut [f32]| {
            let (floats, sums) = scratch.split_at_mut(bytes.len());
            centre(bytes, x.signed, x.zero, floats);
            pool::with_threads(1, || {
                convolve(floats, 1, &axes, Taps::Prepared(filter), &Epilogue::default(), sums);
            });
            // Few enough that they are still in the first-level cache for the sink.
            let at_once = (BAND / 8).div_ceil(outputs).next_multiple_of(8).min(MAX_ROWS);
            for (part, sums) in sums.chunks_mut(at_once * outputs).enumerate() {
                to_integers(sums);
                let first = (image * down.output + own.start) * pixels + part * at_once;
                let places = (first..first + sums.len() / outputs).map(|pixel| pixel * outputs);
                // SAFETY: each band is one task's.
                with_rows(places, |places| unsafe {
                    sink.write(bytemuck::cast_slice(sums), outputs, places, 0..outputs);
                });
            }
        });
    });
}

multiversion! {
    fn centre(_s: S, bytes: &[u8], signed: bool, zero: i32, floats: &mut [f32]) {
        let flip = if signed { 0x80 } else { 0 };
        for (float, byte) in floats.iter_mut().zip(bytes) {
            *float = (i32::from(byte ^ flip) - (zero + i32::from(flip))) as f32;
        }
    }
}

multiversion! {
    fn to_integers(_s: S, sums: &mut [f32]) {
        for sum in sums {
            // SAFETY: it is a whole number below 2^24.
            *sum = f32::from_bits(unsafe { sum.to_int_unchecked::<i32>() }.cast_unsigned());
        }
    }
}
