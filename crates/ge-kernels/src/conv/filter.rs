//! A convolution's weights, as they are stored and as the kernels read them.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::direct::Laid;
use super::winograd;
use crate::gemm::{Kernels, Matrix, Panels, Unaligned, copy_matrix, is_narrow};
use crate::memory::{WeightMemory, with_passing_scratch, with_scratch};
use crate::pool::{self, Shared};
use crate::simd::{multiversion, prefetch};
use crate::{Half, halves};

/// Weights as the frameworks store them: `[outputs, inputs / groups, kernel..]` or, for a
/// transposed convolution, `[inputs, outputs / groups, kernel..]`. No size may be zero.
#[derive(Clone, Copy)]
pub struct Weights<'a, T = Unaligned> {
    pub values: &'a [T],
    pub outputs: usize,
    pub inputs: usize,
    pub groups: usize,
    pub kernel: &'a [usize],
    /// The steps along the first two axes, and from one tap to the next.
    pub strides: [usize; 3],
    /// Which of the stored taps make up the kernel, unless it is all of them in order. Only a filter
    /// of one group that is laid out as panels may pick them.
    pub picks: Option<&'a [usize]>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FilterShape {
    pub outputs: usize,
    pub inputs: usize,
    pub groups: usize,
    pub taps: usize,
    /// The taps along the last axis.
    line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FilterLayout {
    /// For each group, a packed matrix whose rows go by tap and then by channel.
    Panels,
    /// The same matrices column by column, where a group has too few outputs to fill a vector.
    Columns,
    /// A row of all the outputs, padded to whole vectors, for each tap and channel of a group. It
    /// serves groups so small that a product for each would be mostly overhead.
    Rows,
}

impl FilterShape {
    /// The weights of one output.
    pub(super) fn depth(&self) -> usize {
        self.inputs / self.groups * self.taps
    }

    pub(super) fn is_depthwise(&self) -> bool {
        self.groups == self.inputs && self.groups == self.outputs
    }

    pub(super) fn layout(&self) -> FilterLayout {
        let run =
            if self.groups == 1 { self.inputs * self.line } else { self.inputs / self.groups };
        let (cols, lanes) = (self.outputs / self.groups, Kernels::active().lanes);
        let fills_vectors = self.outputs.is_multiple_of(lanes) && lanes <= 4 * cols;
        let is_small = cols.is_power_of_two() && cols <= lanes && run <= 16 && self.taps > 1;
        if self.groups > 1 && is_small && fills_vectors {
            FilterLayout::Rows
        } else if is_narrow(self.depth(), cols) && run >= 8 {
            FilterLayout::Columns
        } else if self.is_depthwise() {
            FilterLayout::Rows
        } else {
            FilterLayout::Panels
        }
    }

    /// The values that the layout takes.
    pub(super) fn length(&self) -> usize {
        match self.layout() {
            FilterLayout::Panels => {
                self.groups * Panels::length(self.depth(), self.outputs / self.groups)
            }
            FilterLayout::Columns => self.outputs * self.depth(),
            FilterLayout::Rows => Panels::length(self.depth(), self.outputs),
        }
    }

    pub(super) fn laid<'a>(&self, data: &'a [f32], finite: bool) -> Laid<'a> {
        let (depth, cols) = (self.depth(), self.outputs / self.groups);
        Laid { data, halves: None, layout: self.layout(), depth, cols, finite }
    }
}

impl<T> Weights<'_, T> {
    pub(super) fn shape(&self) -> FilterShape {
        let Weights { outputs, inputs, groups, kernel, .. } = *self;
        let (taps, line) = (kernel.iter().product(), kernel[kernel.len() - 1]);
        let shape = FilterShape { outputs, inputs, groups, taps, line };
        assert!(inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups));
        assert!(outputs > 0 && shape.depth() > 0);
        shape
    }

    /// The number of a tap among those that are stored.
    #[inline]
    pub(super) fn stored_tap(&self, tap: usize) -> usize {
        self.picks.map_or(tap, |picks| picks[tap])
    }

    pub(super) fn may_pick(&self) -> bool {
        self.groups == 1 && self.shape().layout() == FilterLayout::Panels
    }
}

/// The axes of a convolution's weights.
const OUTPUTS: usize = 0;
const CHANNELS: usize = 1;
const TAPS: usize = 2;

impl Weights<'_> {
    /// The weights at that index of one axis, with the other two as rows and columns.
    fn matrix(&self, index: usize, axes: [usize; 2]) -> Matrix<'_, Unaligned> {
        let sizes = [self.outputs, self.inputs / self.groups, self.kernel.iter().product()];
        let ([rows, cols], [row_stride, col_stride]) =
            (axes.map(|axis| sizes[axis]), axes.map(|axis| self.strides[axis]));
        let data = &self.values[index * self.strides[3 - axes[0] - axes[1]]..];
        Matrix { data, rows, cols, row_stride, col_stride }
    }

    /// Fills `to` in the layout of the shape, and says whether all weights are finite.
    pub(super) fn lay_out(&self, to: &mut [f32]) -> bool {
        let shape = self.shape();
        let (depth, cols, kernels) = (shape.depth(), self.outputs / self.groups, Kernels::active());
        let (to, finite) = (&mut to[..shape.length()], AtomicBool::new(true));
        match shape.layout() {
            FilterLayout::Panels => {
                let (panels, nanos, to) = (cols.div_ceil(kernels.width), to.len(), Shared::new(to));
                pool::run(self.groups * panels, nanos, &|task| {
                    let (group, col) = (task / panels, task % panels * kernels.width);
                    let (first, count) = (group * cols + col, kernels.width.min(cols - col));
                    let start = group * Panels::length(depth, cols) + col * depth;
                    // SAFETY: each panel is one task's.
                    let panel = unsafe { to.range(start..start + Panels::length(depth, count)) };
                    finite
                        .fetch_and(self.lay_panel(first..first + count, panel), Ordering::Relaxed);
                });
            }
            FilterLayout::Columns => {
                pool::for_chunks(to, depth, self.outputs * depth, |output, column| {
                    copy_matrix(self.matrix(output, [TAPS, CHANNELS]), column, depth / shape.taps);
                    finite.fetch_and(is_finite(column), Ordering::Relaxed);
                })
            }
            FilterLayout::Rows => {
                to.fill(0.0);
                let (width, channels) = (kernels.padded(self.outputs), depth / shape.taps);
                for channel in 0..channels {
                    let taps = self.matrix(channel, [TAPS, OUTPUTS]);
                    copy_matrix(taps, &mut to[channel * width..], channels * width);
                }
                return is_finite(to);
            }
        }
        finite.into_inner()
    }

    /// Fills the panel of those outputs, and says whether it is finite.
    pub(super) fn lay_panel(&self, outputs: Range<usize>, panel: &mut [f32]) -> bool {
        const AT_ONCE: usize = 16;
        let (taps, channels) = (self.shape().taps, self.inputs / self.groups);
        let width = Kernels::active().padded(outputs.len());
        if let Some(picks) = self.picks {
            let panel = &mut panel[..taps * channels * width];
            if width != outputs.len() {
                panel.fill(0.0);
            }
            self.pick(picks, outputs, width, panel);
            return is_finite(panel);
        }
        let copy = |source: Matrix<Unaligned>, rows: Range<usize>, to: &mut [f32]| {
            let to = &mut to[..rows.len() * width];
            if width != outputs.len() {
                to.fill(0.0);
            }
            copy_matrix(source.part(rows, outputs.clone()), to, width);
            is_finite(to)
        };
        let mut finite = true;
        if taps == 1 || self.strides[TAPS] != 1 || channels > 1 && self.strides[CHANNELS] != taps {
            for (tap, rows) in panel.chunks_mut(channels * width).enumerate().take(taps) {
                finite &= copy(self.matrix(tap, [CHANNELS, OUTPUTS]), 0..channels, rows);
            }
            return finite;
        }
        // Each output's weights adjoin: they are transposed as they lie, and then ordered.
        let source = Matrix { rows: channels * taps, ..self.matrix(0, [TAPS, OUTPUTS]) };
        with_scratch(AT_ONCE.min(channels) * taps * width, |part: &mut [f32]| {
            for first in (0..channels).step_by(AT_ONCE) {
                let rows = first * taps..channels.min(first + AT_ONCE) * taps;
                finite &= copy(source, rows.clone(), part);
                let (part, to) = (&part[..rows.len() * width], &mut panel[first * width..]);
                order_by_tap(part, taps, width, to, channels * width);
            }
        });
        finite
    }

    /// Fills a panel a channel at a time, since the taps of each weight share their cache lines.
    fn pick(&self, picks: &[usize], outputs: Range<usize>, width: usize, panel: &mut [f32]) {
        /// How many channels ahead their weights are asked for.
        const AHEAD: usize = 4;
        let [per_output, per_channel, per_tap] = self.strides;
        let last_tap = picks.iter().max().map_or(0, |tap| tap * per_tap);
        let (count, reach) = (outputs.len(), (outputs.len() - 1) * per_output + last_tap + 1);
        for channel in 0..self.inputs {
            let from = &self.values[outputs.start * per_output + channel * per_channel..][..reach];
            if per_output < per_channel {
                let ahead = from.as_ptr().wrapping_add(AHEAD * per_channel);
                (0..reach + 15).step_by(16).for_each(|at| prefetch(ahead.wrapping_add(at)));
            }
            for (tap, &stored) in picks.iter().enumerate() {
                let row = &mut panel[(tap * self.inputs + channel) * width..][..count];
                for (output, weight) in row.iter_mut().enumerate() {
                    // SAFETY: `reach` covers the last output's last tap.
                    let bytes =
                        unsafe { from.get_unchecked(output * per_output + stored * per_tap) };
                    *weight = f32::from_ne_bytes(*bytes);
                }
            }
        }
    }
}

multiversion! {
    fn is_finite(_s: S, values: &[f32]) -> bool {
        values.iter().fold(0, |most, value| value.abs().to_bits().max(most)) < f32::INFINITY.to_bits()
    }
}

multiversion! {
    /// Moves rows of `width` that go by channel and then by tap, so that the taps are `gap` apart.
    fn order_by_tap(s: S, from: &[f32], taps: usize, width: usize, to: &mut [f32], gap: usize) {
        let channels = from.len() / (taps * width);
        for tap in 0..taps {
            let (from, to) = (from[tap * width..].as_ptr(), to[tap * gap..][..channels * width].as_mut_ptr());
            for col in (0..width).step_by(S::LANES) {
                for channel in 0..channels {
                    // SAFETY: both have a row of whole vectors for this tap of each channel.
                    unsafe { s.write(to.add(channel * width + col), s.read(from.add(channel * taps * width + col))) };
                }
            }
        }
    }
}

/// Weights laid out once, for images of any size.
pub struct Filter {
    pub(super) shape: FilterShape,
    block: WeightMemory,
    /// The type of the block's values, unless it is `f32`.
    half: Option<Half>,
    finite: bool,
    /// For Winograd's two sizes of tile, made when an image first calls for one. Absent if the
    /// weights do not suit the method.
    transformed: Option<[OnceLock<WeightMemory>; 2]>,
}

impl Filter {
    /// Weights that came in 16 bits are kept so, unless they are few.
    pub fn new(weights: &Weights, half: Option<Half>) -> Filter {
        const FEW: usize = 16 << 10;
        let (shape, length) = (weights.shape(), weights.shape().length());
        let half = half.filter(|_| length > FEW);
        let mut block = WeightMemory::zeroed::<u16>(length * if half.is_some() { 1 } else { 2 });
        let finite = match half {
            None => weights.lay_out(block.values_mut()),
            Some(half) => with_passing_scratch(length, |floats| {
                let finite = weights.lay_out(floats);
                halves::narrow(half, floats, &mut block.values_mut()[..length]);
                finite
            }),
        };
        let suits = weights.kernel.ends_with(&[3, 3]) && winograd::suits(weights);
        Filter { shape, block, half, finite, transformed: suits.then(Default::default) }
    }

    pub(super) fn laid(&self) -> Laid<'_> {
        match self.half {
            None => self.shape.laid(self.block.values(), self.finite),
            Some(half) => {
                let bits = &self.block.values()[..self.shape.length()];
                Laid { halves: Some((half, bits)), ..self.shape.laid(&[], self.finite) }
            }
        }
    }

    pub(super) fn suits_winograd(&self) -> bool {
        self.transformed.is_some()
    }

    pub(super) fn transformed(&self, side: usize) -> Option<&[f32]> {
        let cell = &self.transformed.as_ref()?[usize::from(side == 6)];
        // Made outside the cell, so that nothing waits: after a fork, the maker may be gone.
        if cell.get().is_none() {
            let length = Panels::length(self.shape.depth() / 9, self.shape.outputs);
            let mut block = WeightMemory::zeroed::<f32>(winograd::positions(side) * length);
            winograd::transform(side, self.shape.inputs, self.laid().panels(0), block.values_mut());
            let _ = cell.set(block);
        }
        cell.get().map(WeightMemory::values)
    }
}
