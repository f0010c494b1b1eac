//! The derivatives of resampling, and of sampling at points and in regions.

use ge_ir::{DataType, Tensor, try_filled};

use super::indexing::scattered;
use crate::Scalar::*;
use crate::{Algorithm, Beyond, Dim, GridSampling, Halt, Interpolation, Lowering, Prim, Reduction};
use crate::{RegionPooling, Resampling, ResizeFilter, Result, RoiAlign, Span, Stretch, ValueId};

pub(super) fn resample(
    cx: &mut Lowering,
    how: &Resampling,
    x: ValueId,
    mut g: ValueId,
) -> Result<ValueId> {
    let count = cx.count(g)?;
    if cx.is_equal(count, 0).unwrap_or(false) {
        return cx.filled_like(0.0, x);
    }
    for stretch in how.stretches.iter().rev() {
        let old = cx.dim(x, stretch.axis)?;
        g = match (cx.known(&old), cx.known(&stretch.length)) {
            (Ok(old), Ok(new)) => along_taps(cx, how, stretch, [old as usize, new as usize], g)?,
            (Err(Halt::Unknown), _) | (_, Err(Halt::Unknown)) => {
                by_matrix(cx, how, stretch, old, g)?
            }
            (Err(halt), _) | (_, Err(halt)) => return Err(halt),
        };
    }
    Ok(g)
}

/// Sends each position's gradient back along its taps.
fn along_taps(
    cx: &mut Lowering,
    how: &Resampling,
    stretch: &Stretch,
    [old, new]: [usize; 2],
    g: ValueId,
) -> Result<ValueId> {
    let (taps, axis, mut shape) = (how.taps(stretch, old, new)?, stretch.axis, cx.shape(g)?);
    let count = taps.pixels.len();
    let (mut readers, mut pixels) = (try_filled(0i64, count)?, try_filled(0i64, count)?);
    for (position, &end) in taps.ends.iter().enumerate() {
        readers[end - taps.at(position).0.len()..end].fill(position as i64);
    }
    pixels.iter_mut().zip(&taps.pixels).for_each(|(wide, &pixel)| *wide = pixel as i64);
    let mut line = vec![1; shape.len()];
    line[axis] = count;
    let (readers, pixels, weights) = (
        cx.constant(Tensor::vector(readers)),
        cx.constant(Tensor::new(&line, pixels)?),
        cx.constant(Tensor::new(&line, taps.weights)?),
    );
    let (read, weights) =
        (cx.emit(Prim::Gather(axis), &[g, readers])?, cx.cast(weights, cx.data_type(g))?);
    shape[axis] = old.into();
    let (like, terms) = (cx.full(0.0, cx.data_type(g), &shape)?, cx.mul(read, weights)?);
    scattered(cx, like, axis, pixels, terms)
}

/// Where the lengths are not known, resampling the identity gives the weights.
fn by_matrix(
    cx: &mut Lowering,
    how: &Resampling,
    stretch: &Stretch,
    old: Dim,
    g: ValueId,
) -> Result<ValueId> {
    let columns = cx.iota(old)?;
    let rows = cx.unsqueeze(columns, 1)?;
    let identity = cx.map(Eq, [rows, columns])?;
    let identity = cx.cast(identity, cx.data_type(g))?;
    let stretches = vec![Stretch { axis: 0, ..stretch.clone() }];
    let one_axis = Resampling { stretches, fill: 0.0.into(), ..how.clone() };
    let weights = cx.emit(Prim::Algorithm(Algorithm::Resample(one_axis)), &[identity])?;
    let rank = cx.rank(g)?;
    let lines = cx.move_axis(g, stretch.axis, rank - 1)?;
    let lines = cx.unsqueeze(lines, 0)?;
    let product = cx.matmul(lines, weights)?;
    let product = cx.squeeze(product, &[0])?;
    cx.move_axis(product, rank - 1, stretch.axis)
}

/// The int64 pixels that samples read and their weights, along one axis.
#[derive(Clone, Copy)]
struct Reads {
    pixels: ValueId,
    weights: ValueId,
    axis: usize,
}

impl Reads {
    /// Every pair of one of these and one on a further axis of that length.
    fn crossed(self, cx: &mut Lowering, next: Self, length: &Dim) -> Result<Self> {
        let (axis, length) = (self.axis, cx.size_scalar(length, DataType::Int64)?);
        let lines = cx.mul(self.pixels, length)?;
        let pairs = [(Add, lines, next.pixels), (Mul, self.weights, next.weights)];
        let [pixels, weights] = pairs.map(|(how, outer, inner)| {
            let sides = [cx.unsqueeze(outer, axis + 1)?, cx.unsqueeze(inner, axis)?];
            let table = cx.map(how, sides)?;
            let mut shape = cx.shape(table)?;
            shape[axis] = shape.remove(axis + 1) * &shape[axis];
            cx.reshape(table, &shape)
        });
        Ok(Self { pixels: pixels?, weights: weights?, axis })
    }
}

/// The numbers along one axis, in the type and the rank of `like`.
fn numbers(cx: &mut Lowering, numbers: Vec<f64>, like: ValueId, axis: usize) -> Result<ValueId> {
    let vector = cx.constant(Tensor::vector(numbers));
    let vector = cx.cast(vector, cx.data_type(like))?;
    cx.along(vector, axis, cx.rank(like)?)
}

/// The pixels on an axis of that length that are nearest to whole coordinates.
fn clamped(cx: &mut Lowering, at: ValueId, length: &Dim) -> Result<ValueId> {
    let (pixels, last) =
        (cx.cast(at, DataType::Int64)?, cx.size_scalar(length - 1, DataType::Int64)?);
    let pixels = cx.map_with(Max, pixels, 0.0)?;
    cx.map(Min, [pixels, last])
}

/// Whether `low how x how high`.
fn between(
    cx: &mut Lowering,
    how: crate::Scalar,
    low: f64,
    x: ValueId,
    high: ValueId,
) -> Result<ValueId> {
    let sides = [cx.map_from(how, low, x)?, cx.map(how, [x, high])?];
    cx.map(And, sides)
}

/// Grid sampling as a formula, on `[c, corners, all the points]`, so that every loop is long.
pub(super) fn grid(cx: &mut Lowering, how: GridSampling, operands: &[ValueId]) -> Result<ValueId> {
    let (image, [batch, count, axes]) = (cx.shape(operands[0])?, cx.dims(operands[1], "grid")?);
    let (plane, total) = (image[2..].iter().product::<Dim>(), &batch * &count);
    let points = cx.reshape(operands[1], &[total.clone(), axes])?;
    let (points, mut all) = (cx.move_axis(points, 1, 0)?, None::<Reads>);
    for (axis, length) in image.iter().enumerate().skip(2) {
        let unit = cx.slice(points, 0, Span::new(image.len() - 1 - axis, 1))?;
        let reads = grid_axis(cx, how, unit, length)?;
        all = Some(all.map_or(Ok(reads), |outer| outer.crossed(cx, reads, length))?);
    }
    let Reads { pixels, weights, .. } = all.ok_or(Halt::Unknown)?;
    let (images, step) = (cx.iota(&batch)?, cx.size_scalar(&plane, DataType::Int64)?);
    let starts = cx.mul(images, step)?;
    let starts = cx.unsqueeze(starts, 1)?;
    let starts = cx.broadcast(starts, &[batch.clone(), count.clone()])?;
    let starts = cx.reshape(starts, &[total])?;
    let (planes, pixels) = (cx.move_axis(operands[0], 1, 0)?, cx.add(starts, pixels)?);
    let planes = cx.reshape(planes, &[image[1].clone(), &batch * &plane])?;
    let read = cx.emit(Prim::Gather(1), &[planes, pixels])?;
    let terms = cx.mul(read, weights)?;
    let sums = cx.reduce(Reduction::Sum, terms, &[1])?;
    let sums = cx.reshape(sums, &[image[1].clone(), batch, count])?;
    cx.move_axis(sums, 0, 1)
}

fn grid_axis(cx: &mut Lowering, how: GridSampling, unit: ValueId, length: &Dim) -> Result<Reads> {
    let (edge, span) = if how.aligns_corners { (0.0, length - 1) } else { (-0.5, length.clone()) };
    let (span, last) = (
        cx.size_scalar(span, cx.data_type(unit))?,
        cx.size_scalar(length - 1, cx.data_type(unit))?,
    );
    let shifted = cx.map_with(Add, unit, 1.0)?;
    let fraction = cx.map_with(Mul, shifted, 0.5)?;
    let offset = cx.mul(fraction, span)?;
    let at = cx.map_with(Add, offset, edge)?;
    let reflected = |cx: &mut Lowering, at: ValueId| {
        if how.beyond != Beyond::Reflection {
            return Ok(at);
        }
        let (offset, period) = (cx.map_with(Sub, at, edge)?, cx.add(span, span)?);
        let phase = cx.map(FloorMod, [offset, period])?;
        let past = cx.sub(phase, span)?;
        let distance = cx.map(Abs, [past])?;
        let offset = cx.sub(span, distance)?;
        cx.map_with(Add, offset, edge)
    };
    let (taps, mut weights) = match how.interpolation {
        Interpolation::Nearest => {
            let at = reflected(cx, at)?;
            (cx.map(Round, [at])?, cx.filled_like(1.0, at)?)
        }
        Interpolation::Linear | Interpolation::Cubic => {
            let below = cx.map(Floor, [at])?;
            let (mut part, mut filter) = (cx.sub(at, below)?, ResizeFilter::Linear);
            if how.interpolation == Interpolation::Cubic {
                filter = ResizeFilter::Cubic((-0.75).into());
            } else if how.beyond != Beyond::Zeros {
                // On the outermost pixels the coordinate counts as clipped.
                let at = reflected(cx, at)?;
                let (is_inside, fixed) = (between(cx, Lt, 0.0, at, last)?, cx.stop_gradient(part));
                part = cx.select(is_inside, part, fixed)?;
            }
            let (offsets, weights) = filter_taps(cx, filter, part, 0)?;
            let taps = cx.add(below, offsets)?;
            (reflected(cx, taps)?, weights)
        }
    };
    if how.beyond == Beyond::Zeros {
        let is_inside = between(cx, Le, 0.0, taps, last)?;
        weights = cx.keep_if(is_inside, weights)?;
    }
    Ok(Reads { pixels: clamped(cx, taps, length)?, weights, axis: 0 })
}

/// The offsets of a filter's taps from a pixel, and their weights at `part` of the way to the next.
/// The taps lie along `axis`.
fn filter_taps(
    cx: &mut Lowering,
    filter: ResizeFilter,
    part: ValueId,
    axis: usize,
) -> Result<(ValueId, ValueId)> {
    let pieces = filter.pieces();
    let reach = pieces.len() as i32;
    let each = |of: &dyn Fn(i32) -> f64| (1 - reach..=reach).map(of).collect::<Vec<f64>>();
    let offsets = numbers(cx, each(&f64::from), part, axis)?;
    let sides = numbers(cx, each(&|offset| if offset > 0 { -1.0 } else { 1.0 }), part, axis)?;
    let signed = cx.sub(part, offsets)?;
    let (distances, mut weights) = (cx.mul(signed, sides)?, None);
    for (power, _) in pieces[0].iter().enumerate() {
        let coefficient = |offset: i32| pieces[(offset - 1).max(-offset) as usize][power];
        let coefficients = numbers(cx, each(&coefficient), part, axis)?;
        let higher = weights.map(|sum| cx.mul(sum, distances)).transpose()?;
        weights = Some(cx.plus(higher, coefficients)?);
    }
    Ok((offsets, cx.or_zeros(weights, distances)?))
}

/// Region sampling as a formula, on `[regions, rows, columns, samples down, samples across, 4, c]`.
pub(super) fn regions(cx: &mut Lowering, how: &RoiAlign, operands: &[ValueId]) -> Result<ValueId> {
    let [batch, channels, height, width] = cx.dims(operands[0], "x")?;
    let (down, counts_down) = region_axis(cx, how, operands[1], 0, &height)?;
    let (across, counts_across) = region_axis(cx, how, operands[1], 1, &width)?;
    let Reads { pixels, weights, .. } = down.crossed(cx, across, &width)?;
    let (images, plane) =
        (cx.along(operands[2], 0, 6)?, cx.size_scalar(&height * &width, DataType::Int64)?);
    let starts = cx.mul(images, plane)?;
    let (pixels, weights) = (cx.add(starts, pixels)?, cx.unsqueeze(weights, 6)?);
    let rows = cx.move_axis(operands[0], 1, 3)?;
    let rows = cx.reshape(rows, &[batch * height * width, channels])?;
    let read = cx.emit(Prim::Gather(0), &[rows, pixels])?;
    let mut terms = cx.mul(read, weights)?;
    let pooled = if how.pooling == RegionPooling::Mean {
        cx.reduce(Reduction::Sum, terms, &[3, 4, 5])?
    } else {
        if how.pooling == RegionPooling::LargestSample {
            terms = cx.reduce(Reduction::Sum, terms, &[5])?;
        }
        let counts = cx.map(And, [counts_down, counts_across])?;
        let (counts, least) =
            (cx.unsqueeze(counts, cx.rank(counts)?)?, cx.scalar_like(f64::NEG_INFINITY, terms)?);
        let terms = cx.select(counts, terms, least)?;
        cx.reduce(Reduction::Max, terms, &[3, 4, 5])?
    };
    let pooled = cx.squeeze(pooled, &[3, 4, 5])?;
    cx.move_axis(pooled, 3, 1)
}

/// Every region has room for as many samples as the largest. The flags say which of them count.
fn region_axis(
    cx: &mut Lowering,
    how: &RoiAlign,
    boxes: ValueId,
    axis: usize,
    length: &Dim,
) -> Result<(Reads, ValueId)> {
    let data_type = cx.data_type(boxes);
    let [start, end] = [1 - axis, 3 - axis].map(|corner| {
        let edge = cx.slice(boxes, 1, Span::new(corner, 1))?;
        let edge = cx.along(edge, 0, 6)?;
        let scaled = cx.map_with(Mul, edge, how.scale.get())?;
        cx.map_with(Sub, scaled, f64::from(how.shifts) / 2.0)
    });
    let start = start?;
    let side = cx.sub(end?, start)?;
    let side = if how.widens { cx.map_with(Max, side, 1.0)? } else { side };
    let bin = cx.map_with(Div, side, how.bins[axis] as f64)?;
    let (count, room) = if how.samples == 0 {
        let count = cx.map(Ceil, [bin])?;
        let most = cx.reduce(Reduction::Max, count, &[0])?;
        let most = cx.cast(most, DataType::Int64)?;
        let most = cx.int(most)?;
        (count, cx.max(most, 1))
    } else {
        (cx.scalar(how.samples as f64, data_type)?, how.samples.into())
    };
    let [numbers, samples] =
        [(1, how.bins[axis].into()), (3, room)].map(|(first, length): (_, Dim)| {
            let counter = cx.iota(length)?;
            let counter = cx.cast(counter, data_type)?;
            cx.along(counter, first + axis, 6)
        });
    let (passed, samples) = (cx.mul(numbers?, bin)?, samples?);
    let (edge, centres) = (cx.add(start, passed)?, cx.map_with(Add, samples, 0.5)?);
    let (within, divisor) = (cx.mul(centres, bin)?, cx.map_with(Max, count, 1.0)?);
    let within = cx.div(within, divisor)?;
    let (at, end) = (cx.add(edge, within)?, cx.size_scalar(length, data_type)?);
    let (counts, is_near) = (cx.map(Lt, [samples, count])?, between(cx, Le, -1.0, at, end)?);
    let at = cx.map_with(Max, at, 0.0)?;
    let below = cx.map(Floor, [at])?;
    let part = cx.sub(at, below)?;
    let (offsets, mut weights) = filter_taps(cx, ResizeFilter::Linear, part, 5)?;
    if how.pooling == RegionPooling::Mean {
        weights = cx.div(weights, divisor)?;
    } else {
        // Past the last pixel, its whole weight is one term.
        let last = cx.map_with(Sub, end, 1.0)?;
        let (is_past, whole) = (cx.map(Le, [last, at])?, cx.map_from(Sub, 1.0, offsets)?);
        weights = cx.select(is_past, whole, weights)?;
    }
    let (taps, is_read) = (cx.add(below, offsets)?, cx.map(And, [counts, is_near])?);
    let (pixels, weights) = (clamped(cx, taps, length)?, cx.keep_if(is_read, weights)?);
    Ok((Reads { pixels, weights, axis: 5 }, counts))
}
