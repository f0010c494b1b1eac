//! Convolution and pooling on channels-last images, `[batch, spatial axes.., channels]`.

mod channelwise;
mod depthwise;
mod direct;
mod transposed;
mod window;
mod winograd;

pub use transposed::add_windows;
pub use window::Slide;
use window::Windows;

use crate::epilogue::{Epilogue, Target};
use crate::gemm::{Kernels, Matrix, Panels, Unaligned, copy_matrix};
use crate::memory::{Block, with_scratch};
use crate::pool::{self, Shared};

/// Weights as the frameworks store them: `[outputs, inputs / groups, kernel..]`.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    pub values: &'a [Unaligned],
    pub outputs: usize,
    pub inputs: usize,
    pub groups: usize,
    /// A factor for each output channel, such as a batch norm's.
    pub scale: Option<&'a [f32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// One product, whose rows point into the image.
    Direct,
    /// For one input and one output in each group.
    Depthwise,
    /// Winograd's F(2x2, 3x3): 4 products an output instead of 9.
    Winograd2,
    /// Winograd's F(4x4, 3x3): 2.25 products an output, with four times the weights.
    Winograd4,
}

impl Method {
    /// The fastest method for `images` images like these. Any other size works with it too.
    pub fn choose([outputs, inputs, groups]: [usize; 3], images: usize, axes: &[Slide]) -> Method {
        if groups == inputs && groups == outputs {
            return Method::Depthwise;
        }
        if !winograd::applies(axes) || groups > 1 || inputs.min(outputs) < 32 {
            return Method::Direct;
        }
        // With few tiles, reading the larger weights costs more than the products save.
        let tiles = |side| images * axes.iter().map(|a| a.output.div_ceil(side)).product::<usize>();
        match (tiles(4), tiles(2)) {
            (24.., _) => Method::Winograd4,
            (_, 24..) => Method::Winograd2,
            _ => Method::Direct,
        }
    }
}

/// Weights laid out once for their method.
pub struct Filter {
    method: Method,
    block: Block,
    outputs: usize,
    inputs: usize,
    groups: usize,
    taps: usize,
}

impl std::fmt::Debug for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}[{}, {}, {}]", self.method, self.outputs, self.inputs, self.taps)
    }
}

impl Filter {
    /// `None` if there is no memory for it. No size may be zero.
    pub fn new(weights: &Weights, method: Method) -> Option<Filter> {
        let Weights { values, outputs, inputs, groups, scale } = *weights;
        assert!(inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups));
        let (depth, channels) = (values.len() / outputs, inputs / groups);
        let taps = depth / channels;
        assert!(taps > 0 && values.len() == outputs * channels * taps);
        // A depthwise filter is one matrix, of taps by channels.
        let (matrices, cols) = match method {
            Method::Depthwise => (1, outputs),
            _ => (groups, outputs / groups),
        };
        let length = match method {
            Method::Direct => Panels::length(depth, cols),
            Method::Depthwise => {
                assert!(groups == inputs && groups == outputs);
                Panels::length(depth, cols)
            }
            Method::Winograd2 | Method::Winograd4 => {
                assert!(groups == 1 && taps == 9);
                winograd::positions(method) * Panels::length(channels, cols)
            }
        };
        let mut block = Block::zeroed::<f32>(matrices * length)?;
        let packed = Shared::new(block.values_mut::<f32>());
        let kernels = Kernels::active();
        let panels = cols.div_ceil(kernels.width);
        pool::run(matrices * panels, matrices * length, &|task| {
            let (matrix, col) = (task / panels, task % panels * kernels.width);
            let (first, count) = (matrix * cols + col, kernels.width.min(cols - col));
            let width = kernels.padded(count);
            // A few channels at a time, as rows of `width` outputs: one for each channel and tap.
            for channel in (0..channels).step_by(16) {
                let rows = channel * taps..channels.min(channel + 16) * taps;
                with_scratch(rows.len() * width, |part: &mut [f32]| {
                    let source = Matrix::new(values, outputs, depth).transposed();
                    part.fill(0.0);
                    copy_matrix(source.part(rows, first..first + count), part, width);
                    for row in part.chunks_exact_mut(width) {
                        let factors = scale.map_or(&[][..], |scale| &scale[first..first + count]);
                        row.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
                    }
                    for (channel, by_tap) in (channel..).zip(part.chunks_exact(taps * width)) {
                        // SAFETY: the rows of a panel are its task's alone.
                        let row = |start| unsafe { packed.range(start..start + width) };
                        let rows = by_tap.chunks_exact(width).enumerate();
                        match method {
                            Method::Direct => rows.for_each(|(tap, values)| {
                                let panel = matrix * length + col * depth;
                                row(panel + (tap * channels + channel) * width)
                                    .copy_from_slice(values);
                            }),
                            Method::Depthwise => rows.for_each(|(tap, values)| {
                                row(tap * kernels.padded(cols) + col).copy_from_slice(values);
                            }),
                            _ => {
                                let start = col * channels + channel * width;
                                let stride = Panels::length(channels, cols);
                                // SAFETY: that row of this panel, at each position.
                                unsafe { winograd::pack(method, by_tap, packed.at(start), stride) };
                            }
                        }
                    }
                });
            }
        });
        Some(Filter { method, block, outputs, inputs, groups, taps })
    }

    pub fn method(&self) -> Method {
        self.method
    }
}

/// Cross-correlates `images` images with the filter, padding with zeros.
///
/// The Winograd methods mix the pixels of a tile, so an infinity or NaN in `x` may turn outputs
/// near its own windows into NaN.
pub fn convolve(
    x: &[f32],
    images: usize,
    axes: &[Slide],
    filter: &Filter,
    epilogue: &Epilogue,
    out: &mut [f32],
) {
    let windows = Windows::new(x, images, axes, filter.inputs);
    assert_eq!(axes.iter().map(|axis| axis.kernel).product::<usize>(), filter.taps);
    let length = windows.count() * filter.outputs;
    if length == 0 {
        return;
    }
    let target = Target::new(epilogue, out, filter.outputs, filter.outputs, length);
    // SAFETY: the target has a row of `outputs` values for each window.
    unsafe {
        match filter.method {
            Method::Direct => direct::convolve(&windows, filter, &target),
            Method::Depthwise if depthwise::applies(&windows, &target) => {
                depthwise::convolve(&windows, filter.block.values(), &target);
            }
            Method::Depthwise => channelwise::run(
                &windows,
                channelwise::Fold::Weighted(filter.block.values()),
                &target,
            ),
            Method::Winograd2 | Method::Winograd4 => winograd::convolve(&windows, filter, &target),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// Keeps NaN. A window that lies wholly in the padding gives minus infinity.
    Max,
    Sum,
}

/// Reduces each window of each channel. Padding takes no part.
pub fn pool(
    x: &[f32],
    images: usize,
    axes: &[Slide],
    channels: usize,
    pooling: Pooling,
    out: &mut [f32],
) {
    let windows = Windows::new(x, images, axes, channels);
    let length = windows.count() * channels;
    if length > 0 {
        let target = Target::new(&Epilogue::default(), out, channels, channels, length);
        // SAFETY: the target has a row of `channels` values for each window.
        unsafe { channelwise::run(&windows, channelwise::Fold::Plain(pooling), &target) };
    }
}
