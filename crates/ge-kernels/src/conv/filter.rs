//! A convolution's weights, as they are stored and as the kernels read them.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::direct::Laid;
use super::winograd;
use crate::gemm::{Kernels, Matrix, NARROW, Panels, Unaligned, copy_matrix};
use crate::memory::{Block, with_scratch};
use crate::pool::{self, Shared};
use crate::simd::multiversion;

/// Weights as the frameworks store them: `[outputs, inputs / groups, kernel..]` or, for a
/// transposed convolution, `[inputs, outputs / groups, kernel..]`. No size may be zero.
#[derive(Clone, Copy)]
pub struct Weights<'a, T = Unaligned> {
    pub values: &'a [T],
    pub outputs: usize,
    pub inputs: usize,
    pub groups: usize,
    pub kernel: &'a [usize],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub outputs: usize,
    pub inputs: usize,
    pub groups: usize,
    pub taps: usize,
    /// The taps along the last axis.
    line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// For each group, a packed matrix whose rows go by tap and then by channel.
    Panels,
    /// The same matrices column by column, where a group has too few outputs to fill a vector.
    Columns,
    /// A row of channels for each tap, padded to whole vectors, where each group has one of them.
    Depthwise,
}

impl Shape {
    /// The weights of one output.
    pub(super) fn depth(&self) -> usize {
        self.inputs / self.groups * self.taps
    }

    pub(super) fn layout(&self) -> Layout {
        let run =
            if self.groups == 1 { self.inputs * self.line } else { self.inputs / self.groups };
        if self.outputs / self.groups <= NARROW && run >= 8 {
            Layout::Columns
        } else if self.groups == self.inputs && self.groups == self.outputs {
            Layout::Depthwise
        } else {
            Layout::Panels
        }
    }

    /// The values that the layout takes.
    pub(super) fn length(&self) -> usize {
        match self.layout() {
            Layout::Panels => {
                self.groups * Panels::length(self.depth(), self.outputs / self.groups)
            }
            Layout::Columns => self.outputs * self.depth(),
            Layout::Depthwise => Panels::length(self.taps, self.outputs),
        }
    }

    pub(super) fn laid<'a>(&self, data: &'a [f32], finite: bool) -> Laid<'a> {
        let (depth, cols) = (self.depth(), self.outputs / self.groups);
        Laid { data, layout: self.layout(), depth, cols, finite }
    }
}

impl<T> Weights<'_, T> {
    pub(super) fn shape(&self) -> Shape {
        let Weights { values, outputs, inputs, groups, kernel } = *self;
        let (taps, line) = (kernel.iter().product(), kernel[kernel.len() - 1]);
        let shape = Shape { outputs, inputs, groups, taps, line };
        assert!(inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups));
        assert!(!values.is_empty() && values.len() == outputs * shape.depth());
        shape
    }
}

impl Weights<'_> {
    /// Fills `to` in the layout of the shape, and says whether all weights are finite.
    pub(super) fn lay_out(&self, to: &mut [f32]) -> bool {
        let shape = self.shape();
        let (depth, cols, kernels) = (shape.depth(), self.outputs / self.groups, Kernels::active());
        let (to, finite) = (&mut to[..shape.length()], AtomicBool::new(true));
        match shape.layout() {
            Layout::Panels => {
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
            Layout::Columns => pool::for_chunks(to, depth, self.values.len(), |output, column| {
                let by_channel =
                    Matrix::new(&self.values[output * depth..], depth / shape.taps, shape.taps);
                copy_matrix(by_channel.transposed(), column, depth / shape.taps);
                finite.fetch_and(is_finite(column), Ordering::Relaxed);
            }),
            Layout::Depthwise => {
                to.fill(0.0);
                let by_tap = Matrix::new(self.values, self.outputs, shape.taps).transposed();
                copy_matrix(by_tap, to, kernels.padded(self.outputs));
                return is_finite(to);
            }
        }
        finite.into_inner()
    }

    /// Fills the panel of those outputs, and says whether it is finite.
    pub(super) fn lay_panel(&self, outputs: Range<usize>, panel: &mut [f32]) -> bool {
        const CHANNELS: usize = 16;
        let shape = self.shape();
        let (taps, channels) = (shape.taps, self.inputs / self.groups);
        let width = Kernels::active().padded(outputs.len());
        let source = Matrix::new(self.values, self.outputs, shape.depth()).transposed();
        let copy = |rows, to: &mut [f32]| {
            if width != outputs.len() {
                to.fill(0.0);
            }
            copy_matrix(source.part(rows, outputs.clone()), to, width);
        };
        if taps == 1 || channels == 1 {
            copy(0..shape.depth(), panel);
            return is_finite(panel);
        }
        let mut finite = true;
        for first in (0..channels).step_by(CHANNELS) {
            let rows = first * taps..channels.min(first + CHANNELS) * taps;
            with_scratch(rows.len() * width, |part: &mut [f32]| {
                copy(rows, part);
                finite &= is_finite(part);
                order_by_tap(part, taps, width, &mut panel[first * width..], channels * width);
            });
        }
        finite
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
        for (channel, rows) in from.chunks_exact(taps * width).enumerate() {
            for (tap, row) in rows.chunks_exact(width).enumerate() {
                let to = &mut to[tap * gap + channel * width..][..width];
                for (to, from) in to.chunks_exact_mut(S::LANES).zip(row.chunks_exact(S::LANES)) {
                    s.store(to, s.load(from));
                }
            }
        }
    }
}

/// Weights laid out once, for images of any size.
pub struct Filter {
    pub(super) shape: Shape,
    block: Block,
    finite: bool,
    /// For Winograd's two sizes of tile, made when an image first calls for one. Absent if the
    /// weights do not suit the method.
    transformed: Option<[OnceLock<Block>; 2]>,
}

impl Filter {
    pub fn new(weights: &Weights) -> Filter {
        let shape = weights.shape();
        let mut block = Block::zeroed::<f32>(shape.length());
        let finite = weights.lay_out(block.values_mut());
        let suits = weights.kernel == [3, 3] && winograd::suits(weights.values);
        Filter { shape, block, finite, transformed: suits.then(Default::default) }
    }

    pub(super) fn laid(&self) -> Laid<'_> {
        self.shape.laid(self.block.values(), self.finite)
    }

    pub(super) fn transformed(&self, side: usize) -> Option<&[f32]> {
        let cell = &self.transformed.as_ref()?[usize::from(side == 6)];
        // Made outside the cell, so that nothing waits: after a fork, the maker may be gone.
        if cell.get().is_none() {
            let length = Panels::length(self.shape.inputs, self.shape.outputs);
            let mut block = Block::zeroed::<f32>(winograd::positions(side) * length);
            winograd::transform(side, self.laid().panels(0), block.values_mut());
            let _ = cell.set(block);
        }
        cell.get().map(Block::values)
    }
}
