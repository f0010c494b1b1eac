//! Separable filters whose weights are computed in the graph, for what `Resampling` cannot state.

use std::f64::consts::PI;

use ge_ir::Code;
use ge_ir::DataType::{Float32, Int64};
use ge_prim::Scalar::{Cast, Ceil, Sin};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, ResizeFilter, Result, ValueId};

use super::{blendable, extents};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::sampler::{by_rows, counting, is_on_axis, on_axis, require_pixels};

/// TensorFlow looks its cubic weights up in a table with this many steps a pixel.
const CUBIC_STEPS: f64 = 1024.0;

/// The pixels that each position of a result reads, and their weights, both as `[taps, positions]`.
/// The edge stands in for a pixel beyond it.
pub(crate) struct Taps {
    pub pixels: ValueId,
    pub weights: ValueId,
}

/// `count` consecutive numbers from each of a vector's, as `[count, positions]`.
pub(crate) fn runs(cx: &mut Lowering, starts: ValueId, count: impl Into<Dim>) -> Result<ValueId> {
    let offsets = counting(cx, &count.into(), cx.data_type(starts))?;
    let offsets = cx.unsqueeze(offsets, 1)?;
    cx.add(starts, offsets)
}

impl Taps {
    pub fn linear(cx: &mut Lowering, at: ValueId) -> Result<Self> {
        let starts = cx.compute([at], |[at]| at.floor())?;
        let pixels = runs(cx, starts, 2)?;
        let weights = cx.compute([pixels, at], |[pixels, at]| 1.0 - (pixels - at).abs())?;
        Ok(Self { pixels, weights })
    }

    /// TensorFlow's two cubic filters. Given a `length`, it is the one that leaves out what lies beyond.
    pub fn cubic(cx: &mut Lowering, at: ValueId, length: Option<&Dim>) -> Result<Self> {
        let filter = ResizeFilter::Cubic(if length.is_some() { -0.5 } else { -0.75 }.into());
        let starts = cx.compute([at], |[at]| at.floor() - 1.0)?;
        let pixels = runs(cx, starts, 4)?;
        let weights = cx.compute([pixels, at], |[pixels, at]| {
            let fraction = ((at - at.floor()) * CUBIC_STEPS).round_ties_even() / CUBIC_STEPS;
            piecewise((pixels - at.floor() - fraction).abs(), &filter.pieces())
        })?;
        let taps = Self { pixels, weights };
        if let Some(length) = length { taps.within(cx, length) } else { Ok(taps) }
    }

    /// The mean between two edges, of which pixel `i` covers `i` to `i + 1`.
    pub fn covered(cx: &mut Lowering, [start, end]: [ValueId; 2], most: &Dim) -> Result<Self> {
        let starts = cx.compute([start], |[start]| start.floor())?;
        let pixels = runs(cx, starts, most)?;
        let weights = cx.compute([pixels, start, end], |[pixels, start, end]| {
            ((pixels + 1.0).min(end) - pixels.max(start)).max(0.0) / (end - start)
        })?;
        Ok(Self { pixels, weights })
    }

    /// Shares all the weight among the pixels that are on an axis of that length.
    fn within(self, cx: &mut Lowering, length: &Dim) -> Result<Self> {
        let is_inside = is_on_axis(cx, self.pixels, length)?;
        let weights = cx.select_or(is_inside, self.weights, 0.0)?;
        let totals = cx.reduce(Reduction::Sum, weights, &[0])?;
        let weights = cx.compute([weights, totals], |[weights, totals]| {
            (weights / totals).kept_if(totals.abs().above(0.0), 0.0)
        })?;
        Ok(Self { weights, ..self })
    }

    pub fn apply(&self, cx: &mut Lowering, x: ValueId, axis: usize) -> Result<ValueId> {
        by_rows(cx, x, axis, |cx, rows| {
            let positions = on_axis(cx, self.pixels, &cx.dim(rows, 0)?)?;
            let weights = cx.cast(self.weights, cx.data_type(rows))?;
            let operands =
                [cx.emit(Prim::Gather(0), &[rows, positions])?, cx.unsqueeze(weights, 2)?];
            // The taps that pad a short run must not bring their pixels' NaN.
            let terms = cx.compute(operands, |[read, weight]| {
                (read * weight).replaced_if(weight.equals(0.0), 0.0)
            })?;
            let sums = cx.reduce(Reduction::Sum, terms, &[0])?;
            cx.squeeze(sums, &[0])
        })
    }
}

/// A polynomial for each whole step of the distance, highest power first, and then zero.
fn piecewise<'f>(distance: Term<'f>, pieces: &[Vec<f64>]) -> Term<'f> {
    pieces.iter().enumerate().rev().fold(distance * 0.0, |beyond, (step, piece)| {
        let value =
            piece[2..].iter().fold(distance * piece[0] + piece[1], |y, &c| y * distance + c);
        value.kept_if(distance.below(step as f64 + 1.0), beyond)
    })
}

#[derive(Clone, Copy)]
enum Kernel {
    Lanczos(f64),
    Gaussian,
    Box,
    Triangle,
    Keys,
    Mitchell,
}

impl Kernel {
    fn radius(self) -> f64 {
        match self {
            Self::Lanczos(radius) => radius,
            Self::Box | Self::Triangle => 1.0,
            Self::Gaussian => 1.5,
            Self::Keys | Self::Mitchell => 2.0,
        }
    }

    fn weight(self, distance: Term<'_>) -> Term<'_> {
        let weight = match self {
            Self::Lanczos(radius) => {
                let angle = distance * PI;
                let wave = radius * angle.map(Sin) * (angle / radius).map(Sin);
                (wave / angle.square()).kept_if(distance.above(1e-3), 1.0)
            }
            Self::Gaussian => (distance.square() * -2.0).exp(),
            Self::Box => {
                let [inside, reached] = [distance.below(0.5), distance.at_most(0.5)];
                (inside.map(Cast(Float32)) + reached.map(Cast(Float32))) * 0.5
            }
            Self::Triangle => 1.0 - distance,
            Self::Keys => piecewise(distance, &ResizeFilter::Cubic((-0.5).into()).pieces()),
            Self::Mitchell => {
                let near = vec![7.0 / 6.0, -2.0, 0.0, 8.0 / 9.0];
                piecewise(distance, &[near, vec![-7.0 / 18.0, 2.0, -10.0 / 3.0, 16.0 / 9.0]])
            }
        };
        weight.kept_if(distance.below(self.radius()), 0.0)
    }

    /// The taps that take `old` pixels to `new`, where an edge at `x` goes to `x * scale + shift`.
    fn taps(self, cx: &mut Lowering, [old, new]: [&Dim; 2], motion: [ValueId; 2]) -> Result<Taps> {
        let (antialias, radius) = (cx.attr::<bool>("antialias")?, self.radius());
        let [scale, shift] = motion;
        let operands = [counting(cx, new, Float32)?, cx.size_scalar(old, Float32)?, scale, shift];
        let [at, is_seen, widening, starts, count] =
            cx.compute_all(operands, |[i, old, scale, shift]| {
                let step = 1.0 / scale;
                let at = (i + 0.5) * step - step * shift;
                let widening = if antialias { step.max(1.0) } else { step.clamp(1.0, 1.0) };
                let reach = widening * radius;
                let starts = (at - reach - 0.5).map(Ceil).max(0.0);
                let count = (reach.map(Ceil) * 2.0 + 1.0).min(old).map(Cast(Int64));
                [at, at.within(0.0, old), widening, starts, count]
            })?;
        let count = cx.int(count)?;
        let pixels = runs(cx, starts, count)?;
        let weights =
            cx.compute([pixels, at, is_seen, widening], |[pixels, at, is_seen, widening]| {
                self.weight(((pixels + 0.5 - at) * (1.0 / widening)).abs()).kept_if(is_seen, 0.0)
            })?;
        Taps { pixels, weights }.within(cx, old)
    }
}

/// `x` moved by the inputs `scale` and `translation`, on a canvas of that size.
pub(crate) fn moved(cx: &mut Lowering, mut x: ValueId, size: &[Dim]) -> Result<ValueId> {
    let kernels = [
        ("lanczos1", Kernel::Lanczos(1.0)),
        ("lanczos3", Kernel::Lanczos(3.0)),
        ("lanczos5", Kernel::Lanczos(5.0)),
        ("gaussian", Kernel::Gaussian),
        ("box", Kernel::Box),
        ("triangle", Kernel::Triangle),
        ("keyscubic", Kernel::Keys),
        ("mitchellcubic", Kernel::Mitchell),
    ];
    let (kernel, first) = (cx.choice("kernel_type", &kernels)?, Channels::of(cx)?.spatial_start());
    let old = cx.shape(x)?[first..][..2].to_vec();
    require_pixels(cx, &old)?;
    let [scales, shifts] = ["scale", "translation"].map(|port| {
        let pair = cx.input(port)?;
        cx.require_lengths(pair, &[2.into()], port)?;
        cx.cast(pair, Float32)
    });
    let (scales, shifts) = (scales?, shifts?);
    let is_positive = cx.compute([scales], |[scales]| scales.above(0.0))?;
    cx.assert(is_positive, Code::BadValue, "`scale` must be positive")?;
    for i in [1, 0] {
        let motion = [cx.pick(scales, 0, i)?, cx.pick(shifts, 0, i)?];
        x = kernel.taps(cx, [&old[i], &size[i]], motion)?.apply(cx, x, first + i)?;
    }
    Ok(x)
}

pub(super) fn scale_and_translate(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Float32]);
    let x = cx.ranked_input("images", 4..=4)?;
    let (x, size) = (blendable(cx, x, "images")?, extents::<2>(cx, "size")?);
    let y = moved(cx, x, &size)?;
    Ok(cx.cast(y, Float32)?.into())
}
