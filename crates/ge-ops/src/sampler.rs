//! Reads images at computed coordinates, which are whole at the centres of pixels.
//!
//! `Algorithm::GridSample` takes coordinates from -1 to 1, and scaling to those and back would
//! move a point off its pixel.

use std::ops::Range;

use ge_ir::DataType;
use ge_prim::{Dim, Lowering, Prim, Reduction, Result, Scalar, ValueId};

use crate::idioms::Idioms;
use crate::term::{Formulas, Operand, Term};

impl<'f> Term<'f> {
    pub fn map(self, scalar: Scalar) -> Self {
        self.then(|cx, x| cx.map(scalar, [x]))
    }

    pub fn at_least(self, other: impl Operand<'f>) -> Self {
        other.beside(self).at_most(self)
    }

    /// Both ends count, and NaN is outside.
    pub fn within(self, least: impl Operand<'f>, most: impl Operand<'f>) -> Self {
        self.at_least(least) & self.at_most(most)
    }

    /// The nearest whole number. Ties go away from zero, as in C.
    pub fn round_away(self) -> Self {
        (self + self.sign() * 0.5).trunc()
    }
}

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
    /// One for each pixel of the batch.
    rows: ValueId,
    pub lengths: Vec<Dim>,
    /// What lies outside the images. Without it, that is the nearest pixel.
    fill: Option<ValueId>,
}

impl Sampler {
    pub fn new(cx: &mut Lowering, x: ValueId, fill: Option<ValueId>) -> Result<Self> {
        let shape = cx.shape(x)?;
        let lengths = shape[1..shape.len() - 1].to_vec();
        require_pixels(cx, &lengths)?;
        Ok(Self { rows: cx.merge_axes(x, 0..shape.len() - 1)?, lengths, fill })
    }

    /// The pixels at whole coordinates, one for each axis.
    pub fn read(&self, cx: &mut Lowering, images: ValueId, at: &[ValueId]) -> Result<ValueId> {
        let (mut row, mut tests) = (images, Vec::new());
        for (&at, length) in at.iter().zip(&self.lengths) {
            let operands = [row, cx.index_scalar(length)?, on_axis(cx, at, length)?];
            row = cx.compute(operands, |[row, length, position]| row * length + position)?;
            if self.fill.is_some() {
                tests.push(is_on_axis(cx, at, length)?);
            }
        }
        let pixels = cx.emit(Prim::Gather(0), &[self.rows, row])?;
        match (cx.combined(Scalar::And, tests)?, self.fill) {
            (Some(is_inside), Some(fill)) => {
                let is_inside = for_all_channels(cx, is_inside)?;
                cx.select(is_inside, pixels, fill)
            }
            _ => Ok(pixels),
        }
    }

    /// Linear interpolation on every axis.
    pub fn blend(&self, cx: &mut Lowering, images: ValueId, axes: &[Between]) -> Result<ValueId> {
        self.blend_after(cx, images, &[], axes)
    }

    fn blend_after(
        &self,
        cx: &mut Lowering,
        images: ValueId,
        settled: &[ValueId],
        axes: &[Between],
    ) -> Result<ValueId> {
        let Some((axis, rest)) = axes.split_first() else { return self.read(cx, images, settled) };
        let [low, high] =
            axis.ends.map(|end| self.blend_after(cx, images, &[settled, &[end]].concat(), rest));
        let share = cx.cast(axis.share, cx.data_type(self.rows))?;
        let operands = [low?, high?, for_all_channels(cx, share)?];
        cx.compute(operands, |[low, high, share]| (1.0 - share) * low + share * high)
    }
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
