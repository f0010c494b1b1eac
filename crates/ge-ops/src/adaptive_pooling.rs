//! Pools whose windows differ in size, so that the result has the size that was asked for.

use ge_ir::DataType::{Float64, Int32, Int64};
use ge_ir::{Code, Format, Tensor};
use ge_prim::term::Formulas;
use ge_prim::{
    Dim, Lowering, Mapping, Outputs, Prim, Reduction, Resampling, ResizeFilter, Result, Scalar,
    Span, ValueId, fail,
};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::image::filters::{Taps, runs};
use crate::image::{exactly_blendable, resampled};
use crate::layout::{Channels, STEPS};
use crate::pool::{Divisor, Pool, PoolKind};
use crate::random::draws::Draws;
use crate::sampler::{by_rows, counting};
use crate::{Table, arguments, op, random};

pub(crate) const OPERATORS: Table = &[
    op("AdaptiveAvgPool", adaptive_avg_pool).image(Format::NCHW),
    op("AdaptiveMaxPool2d", adaptive_max_pool).image(Format::NCHW),
    op("FractionalAvgPool", |cx| fractional(cx, Bins::means)).image(Format::NHWC),
    op("FractionalMaxPool", |cx| fractional(cx, Bins::maxima)).image(Format::NHWC),
    op("SPP", pyramid),
];

/// The most levels of a pyramid. The last then has 2^30 bins.
const MAX_LEVELS: i64 = 16;

/// Runs of pixels along one axis, none of which is empty.
pub(crate) struct Bins {
    axis: usize,
    /// The first and the last pixel of each, as int64 vectors.
    firsts: ValueId,
    lasts: ValueId,
    /// No run is longer.
    longest: Dim,
}

impl Bins {
    /// PyTorch's: bin `i` goes from `floor(i * old / new)` up to `ceil((i + 1) * old / new)`.
    fn adaptive(cx: &mut Lowering, axis: usize, old: &Dim, new: usize) -> Result<Self> {
        let operands = [cx.iota(new)?, cx.index_scalar(old)?, cx.index_scalar(new)?];
        let [firsts, lasts] = cx.compute_all(operands, |[i, old, new]| {
            [i * old / new, ((i + 1.0) * old - 1.0) / new]
        })?;
        let remainder = cx.modulo(old, new);
        Ok(Self { axis, firsts, lasts, longest: cx.floor_div(old, new) + cx.min(remainder, 2) })
    }

    /// Between rising `edges`, which are at most `widest` apart, on an axis of that length.
    pub fn between(
        cx: &mut Lowering,
        (axis, length): (usize, &Dim),
        edges: ValueId,
        widest: Dim,
    ) -> Result<Self> {
        let (count, overlaps) = (cx.dim(edges, 0)? - 1, cx.attr::<bool>("overlapping")?);
        let (firsts, ends) =
            (cx.slice(edges, 0, Span::new(0, &count))?, cx.slice(edges, 0, Span::new(1, count))?);
        let lasts = if overlaps { ends } else { cx.map_with(Scalar::Sub, ends, 1.0)? };
        let lasts = cx.clamp_to_axis(lasts, length)?;
        Ok(Self { axis, firsts, lasts, longest: widest + i64::from(overlaps) })
    }

    /// The rows in each bin, as `[members, bins, columns]`, and their maxima. A short bin repeats its last.
    fn members(&self, cx: &mut Lowering, rows: ValueId) -> Result<[ValueId; 2]> {
        let pixels = runs(cx, self.firsts, &self.longest)?;
        let pixels = cx.map(Scalar::Min, [pixels, self.lasts])?;
        let members = cx.emit(Prim::Gather(0), &[rows, pixels])?;
        let peaks = cx.reduce(Reduction::Max, members, &[0])?;
        Ok([members, cx.squeeze(peaks, &[0])?])
    }

    fn largest(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        by_rows(cx, x, self.axis, |cx, rows| Ok(self.members(cx, rows)?[1]))
    }

    /// The pixel at which each bin first has its maximum, or NaN.
    fn search(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        cx.require_at_most(&self.longest, i32::MAX, "a window is too long")?;
        by_rows(cx, x, self.axis, |cx, rows| {
            let ([members, peaks], offsets) =
                (self.members(cx, rows)?, counting(cx, &self.longest, Int32)?);
            let operands = [members, peaks, cx.along(offsets, 0, 3)?];
            let offsets = cx.compute(operands, |[member, peak, offset]| {
                offset.kept_if(member.equals(peak) | member.is_nan(), f64::from(i32::MAX))
            })?;
            let first = cx.reduce(Reduction::Min, offsets, &[0])?;
            let operands = [cx.squeeze(first, &[0])?, cx.unsqueeze(self.firsts, 1)?];
            cx.compute(operands, |[offset, start]| start + offset.map(Scalar::Cast(Int64)))
        })
    }

    fn maxima(cx: &mut Lowering, x: ValueId, bins: &[Self; 2]) -> Result<ValueId> {
        bins.iter().try_fold(x, |x, bins| bins.largest(cx, x))
    }

    /// `row * width + column` of the first maximum of each cell.
    pub fn positions(cx: &mut Lowering, x: ValueId, [down, across]: &[Self; 2]) -> Result<ValueId> {
        let (peaks, columns) = (across.largest(cx, x)?, across.search(cx, x)?);
        let rows = down.search(cx, peaks)?;
        let columns = cx.emit(Prim::GatherElements(down.axis), &[columns, rows])?;
        let width = cx.index_scalar(cx.dim(x, across.axis)?)?;
        cx.compute([rows, width, columns], |[row, width, column]| row * width + column)
    }

    /// One division at the end keeps the mean of integers exact.
    pub fn means(cx: &mut Lowering, x: ValueId, bins: &[Self; 2]) -> Result<ValueId> {
        let (mut sums, mut cells) = (exactly_blendable(cx, x, "x")?, cx.index_scalar(1)?);
        for &Self { axis, firsts, lasts, ref longest } in bins {
            let pixels = runs(cx, firsts, longest)?;
            let weights = cx.map(Scalar::Le, [pixels, lasts])?;
            sums = Taps { pixels, weights }.apply(cx, sums, axis)?;
            let counts = cx.compute([firsts, lasts], |[first, last]| last - first + 1.0)?;
            let counts = cx.along(counts, axis, cx.rank(x)?)?;
            cells = cx.mul(cells, counts)?;
        }
        let cells = cx.cast(cells, cx.data_type(sums))?;
        let means = cx.div(sums, cells)?;
        cx.cast(means, cx.data_type(x))
    }
}

/// `x`, and the first of the `count` axes that are pooled: the last ones, but for any channels.
fn pooled_axes(cx: &mut Lowering, count: usize) -> Result<(ValueId, usize)> {
    let trailing = count + usize::from(Channels::of(cx)? == Channels::Last);
    let x = cx.ranked_input("x", trailing..)?;
    let first = cx.rank(x)? - trailing;
    for length in &cx.shape(x)?[first..][..count] {
        cx.require_at_least(length, 1, "an image needs a pixel to pool")?;
    }
    Ok((x, first))
}

pub(crate) fn adaptive_means(cx: &mut Lowering, size: Vec<Dim>) -> Result<Outputs> {
    let (x, first) = pooled_axes(cx, size.len())?;
    let wide = cx.wide_float(x, "x")?;
    let y = if size.iter().all(Dim::is_one) {
        cx.mean(wide, &Vec::from_iter(first..first + size.len()))?
    } else {
        let means = Resampling::to_lengths(first, size, Mapping::Asymmetric, ResizeFilter::Mean);
        resampled(cx, wide, means)?
    };
    cx.cast_all([y], x)
}

fn adaptive_avg_pool(cx: &mut Lowering) -> Result<Outputs> {
    let size = arguments::lengths(cx, "output_size")?;
    if !(1..=3).contains(&size.len()) {
        let message = format!("`output_size` must have 1 to 3 entries: got {}", size.len());
        return fail(Code::BadValue, message);
    }
    adaptive_means(cx, size)
}

fn adaptive_max_pool(cx: &mut Lowering) -> Result<Outputs> {
    let (size, x) = (cx.entries("output_size", 2, STEPS)?, cx.input("x")?);
    cx.output_types(&[cx.data_type(x), Int64]);
    let ((x, first), shape) = (pooled_axes(cx, 2)?, cx.shape(x)?);
    let [down, across] = [0, 1].map(|i| Bins::adaptive(cx, first + i, &shape[first + i], size[i]));
    let positions = Bins::positions(cx, x, &[down?, across?])?;
    // Taking the maxima from their positions sends a gradient to the first of equals.
    let flat = [cx.merge_axes(x, first..first + 2)?, cx.merge_axes(positions, first..first + 2)?];
    let y = cx.emit(Prim::GatherElements(first), &flat)?;
    Ok([cx.reshape(y, &cx.shape(positions)?)?, positions].into())
}

/// The edges of `new` bins over `old` pixels, from `new` uniform numbers.
fn random_edges(cx: &mut Lowering, old: i64, new: i64, draws: ValueId) -> Result<ValueId> {
    let (step, longer) = ((old / new) as f64, (old % new) as f64);
    let ends = if cx.attr("pseudo_random")? {
        // Graham's `alpha * (i + u)`, with a `u` that keeps the first and the last bin in bounds.
        let (alpha, old, count) = (old as f64 / new as f64, old as f64, new as f64);
        let most = ((step + 2.0) / alpha - 1.0).min((old + 1.0 - step) / alpha - (count - 1.0));
        let operands = [counting(cx, &new.into(), Float64)?, cx.pick(draws, 0, 0)?];
        cx.compute(operands, |[i, u]| {
            ((i + 1.0 + u * most) * alpha)
                .kept_if(i.below(count - 1.0), old)
                .map(Scalar::Cast(Int64))
        })?
    } else {
        let order = cx.emit(Prim::ArgSort { axis: 0, descending: false }, &[draws])?;
        let steps =
            cx.compute([order], |[rank]| rank.below(longer).map(Scalar::Cast(Int64)) + step)?;
        cx.emit(Prim::Scan(Reduction::Sum, 0), &[steps])?
    };
    let zero = cx.sizes(&[Dim::ZERO], Int64)?;
    cx.concat(&[zero, ends], 0)
}

type Summary = fn(&mut Lowering, ValueId, &[Bins; 2]) -> Result<ValueId>;

fn fractional(cx: &mut Lowering, summary: Summary) -> Result<Outputs> {
    let (x, first) = (cx.ranked_input("x", 4..=4)?, Channels::of(cx)?.spatial_start());
    cx.output_types(&[cx.data_type(x), Int64]);
    let ratios: Vec<f64> = cx.attr("pooling_ratio")?;
    let is_allowed = |(axis, &ratio): (usize, &f64)| {
        ratio == 1.0 || ratio > 1.0 && (first..first + 2).contains(&axis)
    };
    if ratios.len() != 4 || !ratios.iter().enumerate().all(is_allowed) {
        let rule = "`pooling_ratio` must be 1 for the batch and the channels, and else 1 or more";
        return fail(Code::BadAttribute, format!("{rule}: got {ratios:?}"));
    }
    let shape = cx.shape(x)?;
    let old = [cx.known(&shape[first])?, cx.known(&shape[first + 1])?];
    let new = [0, 1].map(|i| ((old[i] as f32 / ratios[first + i] as f32) as i64).min(old[i]));
    cx.require_at_least(new[0].min(new[1]), 1, "`pooling_ratio` must leave a row and a column")?;

    let source = if cx.attr("deterministic")? {
        let seed = cx.constant(Tensor::scalar(random::seed(cx)?.unwrap_or(0)));
        Draws::keyed(cx, &[seed])?
    } else {
        Draws::seeded(cx)?
    };
    let draws = source.uniform(cx, &[Dim::from(new[0] + new[1])], Float64)?;
    let [down, across] = [(0, 0), (1, new[0])].map(|(i, start)| -> Result<_> {
        let draws = cx.slice(draws, 0, Span::new(start, new[i]))?;
        let (edges, widest) = (random_edges(cx, old[i], new[i], draws)?, old[i] / new[i] + 1);
        Ok((edges, Bins::between(cx, (first + i, &old[i].into()), edges, widest.into())?))
    });
    let ((rows, down), (columns, across)) = (down?, across?);
    Ok([summary(cx, x, &[down, across])?, rows, columns].into())
}

fn pyramid(cx: &mut Lowering) -> Result<Outputs> {
    let methods = [PoolKind::Max, PoolKind::Mean(Divisor::CellsAndPadding)];
    let method = methods[cx.int_within("pool_method", 0..=1)?];
    let (levels, x) = (cx.int_within("pyramid_height", 1..=MAX_LEVELS)?, cx.input("x")?);
    let [_, _, height, width] = cx.dims(x, "x")?;
    let sides = [cx.known(height)? as usize, cx.known(width)? as usize];
    let mut parts = Vec::new();
    for bins in (0..levels).map(|level| 1 << level) {
        let kernel = sides.map(|side| side.div_ceil(bins));
        let pads = [0, 1].map(|i| (kernel[i] * bins - sides[i]).div_ceil(2));
        if (0..2).any(|i| pads[i] >= kernel[i]) {
            let message =
                format!("`x` cannot be cut into {bins} bins a side: its sides are {sides:?}");
            return fail(Code::ShapeMismatch, message);
        }
        let mut pool = Pool::over(x, kernel.into(), kernel.into());
        pool.pad_with(cx, pads.map(|pad| [pad.into(), pad.into()]).into(), true)?;
        let level = pool.finish(cx, method)?[0];
        parts.push(cx.merge_axes(level, 1..4)?);
    }
    Ok(cx.concat(&parts, 1)?.into())
}
