//! Reads images at computed coordinates, which are whole at the centres of pixels.
//!
//! `Algorithm::GridSample` takes coordinates from -1 to 1, and scaling to those and back would
//! move a point off its pixel.

use std::ops::Range;

use ge_ir::DataType;
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Prim, Reduction, Result, Scalar, ValueId};

use crate::idioms::Idioms;

/// From this many, the channels of a pixel are worth a loop of their own.
const MANY_CHANNELS: usize = 32;

/// 0, 1, 2, ... in that type.
pub(crate) fn counting(cx: &mut Lowering, length: &Dim, data_type: DataType) -> Result<ValueId> {
    let counter = cx.iota(length)?;
    cx.cast(counter, data_type)
}

/// The nearest int64 positions on an axis, for whole numbers of any type.
pub(crate) fn on_axis(cx: &mut Lowering, at: ValueId, length: &Dim) -> Result<ValueId> {
    let positions = cx.cast(at, DataType::Int64)?;
    cx.clamp_to_axis(positions, length)
}

pub(crate) fn is_on_axis(cx: &mut Lowering, at: ValueId, length: &Dim) -> Result<ValueId> {
    let last = cx.size_scalar(length - 1, cx.data_type(at))?;
    cx.compute([at, last], |[at, last]| at.within(0.0, last))
}

pub(crate) fn require_pixels(cx: &mut Lowering, lengths: &[Dim]) -> Result<()> {
    let rule = "an empty image has no pixel to read";
    lengths.iter().try_for_each(|length| cx.require_at_least(length, 1, rule))
}

/// Two pixels of an axis, and the weight of the second. Which two a whole coordinate takes decides
/// its derivative.
#[derive(Clone, Copy)]
pub(crate) struct Between {
    pub ends: [ValueId; 2],
    pub share: ValueId,
}

impl Between {
    /// The pixel at or before a coordinate, and the next.
    pub fn floor_and_next(cx: &mut Lowering, at: ValueId) -> Result<Self> {
        let [low, high, share] = cx.compute_all([at], |[at]| {
            // Whatever is this far is outside every image, and infinity would have no fraction.
            let at = at.clamp(-1e18, 1e18);
            let low = at.floor();
            [low, low + 1.0, at - low]
        })?;
        Ok(Self { ends: [low, high], share })
    }

    pub fn floor_and_ceiling(cx: &mut Lowering, at: ValueId) -> Result<Self> {
        let Self { ends: [low, _], share } = Self::floor_and_next(cx, at)?;
        Ok(Self { ends: [low, cx.map(Scalar::Ceil, [at])?], share })
    }
}

/// Images with their channels last. Image numbers and coordinates broadcast to one shape of points,
/// and a result has a last axis of channels beyond that.
pub(crate) struct Sampler {
    /// A matrix of all the batch's pixels, with their channels on `channel_axis`.
    pixels: ValueId,
    /// With few channels it is 0, so that the loops run along the points.
    channel_axis: usize,
    pub lengths: Vec<Dim>,
    /// What lies outside the images. Without it, that is the nearest pixel.
    fill: Option<ValueId>,
}

impl Sampler {
    /// `fill` is a scalar, or has the shape of the result.
    pub fn new(cx: &mut Lowering, x: ValueId, mut fill: Option<ValueId>) -> Result<Self> {
        let (shape, last) = (cx.shape(x)?, cx.rank(x)? - 1);
        let lengths = shape[1..last].to_vec();
        require_pixels(cx, &lengths)?;
        let channel_axis = usize::from(cx.is_at_most(MANY_CHANNELS, &shape[last]).unwrap_or(true));
        if let Some(fill) = &mut fill
            && channel_axis == 0
            && cx.rank(*fill)? > 0
        {
            *fill = cx.move_axis(*fill, cx.rank(*fill)? - 1, 0)?;
        }
        let pixels = cx.merge_axes(x, 0..last)?;
        Ok(Self { pixels: cx.move_axis(pixels, 1, channel_axis)?, channel_axis, lengths, fill })
    }

    /// Whether the inner loops run along the last axis of the points, which should then be long.
    pub fn runs_along_points(&self) -> bool {
        self.channel_axis == 0
    }

    /// The pixels at whole coordinates, one for each axis.
    pub fn read(&self, cx: &mut Lowering, images: ValueId, at: &[ValueId]) -> Result<ValueId> {
        let y = self.sample(cx, images, at, &[])?;
        self.with_channels_last(cx, y)
    }

    /// Linear interpolation on every axis.
    pub fn blend(&self, cx: &mut Lowering, images: ValueId, axes: &[Between]) -> Result<ValueId> {
        let y = self.sample(cx, images, &[], axes)?;
        self.with_channels_last(cx, y)
    }

    fn with_channels_last(&self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        if self.channel_axis == 0 { cx.move_axis(y, 0, cx.rank(y)? - 1) } else { Ok(y) }
    }

    fn spread(&self, cx: &mut Lowering, points: ValueId) -> Result<ValueId> {
        if self.channel_axis == 0 { Ok(points) } else { for_all_channels(cx, points) }
    }

    /// At whole coordinates on the first axes, and between pixels on the others.
    fn sample(
        &self,
        cx: &mut Lowering,
        images: ValueId,
        whole: &[ValueId],
        others: &[Between],
    ) -> Result<ValueId> {
        let Some((axis, rest)) = others.split_first() else {
            return self.gather(cx, images, whole);
        };
        let [low, high] =
            axis.ends.map(|end| self.sample(cx, images, &[whole, &[end]].concat(), rest));
        let share = cx.cast(axis.share, cx.data_type(self.pixels))?;
        let operands = [low?, high?, self.spread(cx, share)?];
        cx.compute(operands, |[low, high, share]| (1.0 - share) * low + share * high)
    }

    fn gather(&self, cx: &mut Lowering, images: ValueId, at: &[ValueId]) -> Result<ValueId> {
        let (mut pixel, mut tests) = (images, Vec::new());
        for (&at, length) in at.iter().zip(&self.lengths) {
            let operands = [pixel, cx.index_scalar(length)?, on_axis(cx, at, length)?];
            pixel = cx.compute(operands, |[outer, length, position]| outer * length + position)?;
            if self.fill.is_some() {
                tests.push(is_on_axis(cx, at, length)?);
            }
        }
        let read = cx.emit(Prim::Gather(1 - self.channel_axis), &[self.pixels, pixel])?;
        let Some((is_inside, fill)) = cx.combined(Scalar::And, tests)?.zip(self.fill) else {
            return Ok(read);
        };
        let is_inside = self.spread(cx, is_inside)?;
        cx.select(is_inside, read, fill)
    }
}

/// Lets `work` replace one axis of `x`, which it sees as the rows of a matrix. All its loops are
/// then long, whichever axis that is.
pub(crate) fn by_rows(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
    work: impl FnOnce(&mut Lowering, ValueId) -> Result<ValueId>,
) -> Result<ValueId> {
    let front = cx.move_axis(x, axis, 0)?;
    let mut shape = cx.shape(front)?;
    let rows = cx.merge_axes(front, 1..shape.len())?;
    let y = work(cx, rows)?;
    shape[0] = cx.dim(y, 0)?;
    let y = cx.reshape(y, &shape)?;
    cx.move_axis(y, 0, axis)
}

/// Adds a last axis of length 1.
pub(crate) fn for_all_channels(cx: &mut Lowering, points: ValueId) -> Result<ValueId> {
    cx.unsqueeze(points, cx.rank(points)?)
}

/// The int64 number of each position on an axis, shaped to broadcast in a tensor of that rank.
pub(crate) fn numbered(
    cx: &mut Lowering,
    length: &Dim,
    axis: usize,
    rank: usize,
) -> Result<ValueId> {
    let numbers = cx.iota(length)?;
    cx.along(numbers, axis, rank)
}

/// Zeros of that shape, plus each gradient at its flat position within `axes`. The gradients have the
/// other axes too, and any number in place of those.
pub(crate) fn summed_at(
    cx: &mut Lowering,
    shape: &[Dim],
    [positions, grads]: [ValueId; 2],
    axes: Range<usize>,
) -> Result<ValueId> {
    let (wide, theirs) = (cx.widen(grads)?, axes.start..cx.rank(grads)? + axes.end - shape.len());
    let zeros = cx.full(0.0, cx.data_type(wide), shape)?;
    let operands = [
        cx.merge_axes(zeros, axes.clone())?,
        cx.merge_axes(positions, theirs.clone())?,
        cx.merge_axes(wide, theirs)?,
    ];
    let sums = cx.emit(Prim::Scatter(axes.start, Some(Reduction::Sum)), &operands)?;
    let sums = cx.reshape(sums, shape)?;
    cx.cast(sums, cx.data_type(grads))
}
