//! Where an image keeps its channels, and the attributes that list one entry an axis.

use std::ops::RangeInclusive;

use ge_ir::{Code, Format};
use ge_prim::{Dim, Lowering, Result, ValueId, fail};

use crate::checks::Checks;

/// The values allowed for a window's length, stride or dilation.
pub(crate) const STEPS: RangeInclusive<i64> = 1..=i32::MAX as i64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channels {
    /// On axis 1.
    First,
    Last,
}

impl Channels {
    /// As the attribute `data_format` says.
    pub(crate) fn named(cx: &Lowering) -> Result<Self> {
        let (first, last) = (Self::First, Self::Last);
        cx.choice(
            "data_format",
            &[("NCHW", first), ("NHWC", last), ("NCDHW", first), ("NDHWC", last)],
        )
    }

    /// As the descriptor of an input says, unless its format is ND.
    pub(crate) fn described(cx: &Lowering, port: &str) -> Result<Option<Self>> {
        match cx.format(port) {
            Format::ND => Ok(None),
            Format::NCHW | Format::NCDHW | Format::NCL => Ok(Some(Self::First)),
            Format::NHWC | Format::NDHWC => Ok(Some(Self::Last)),
            other => fail(Code::Unsupported, format!("`{port}` cannot be in the format {other}")),
        }
    }

    pub(crate) fn axis(self, rank: usize) -> usize {
        match self {
            Self::First => 1,
            Self::Last => rank.saturating_sub(1),
        }
    }

    /// The first of the spatial axes.
    pub(crate) fn spatial_start(self) -> usize {
        match self {
            Self::First => 2,
            Self::Last => 1,
        }
    }

    /// `x` with its channels on axis 1.
    pub(crate) fn to_front(self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        cx.move_axis(x, self.axis(cx.rank(x)?), 1)
    }

    /// The inverse of [`to_front`](Self::to_front).
    pub(crate) fn restore(self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        cx.move_axis(y, 1, self.axis(cx.rank(y)?))
    }

    /// The spatial entries of a list in this layout, whose other two are the start of `allowed`.
    pub(crate) fn spatial_entries(
        self,
        cx: &Lowering,
        name: &str,
        axes: usize,
        allowed: RangeInclusive<i64>,
    ) -> Result<Vec<usize>> {
        let neutral = *allowed.start() as usize;
        let mut list = cx.entries(name, axes + 2, allowed)?;
        if [list.remove(self.axis(axes + 2)), list.remove(0)] != [neutral; 2] {
            let message = format!("`{name}` must be {neutral} for the batch and for the channels");
            return fail(Code::BadAttribute, message);
        }
        Ok(list)
    }
}

/// An attribute that lists the padding before and after each spatial axis in turn.
pub(crate) fn pads(cx: &Lowering, name: &str, axes: usize) -> Result<Vec<[Dim; 2]>> {
    let list = cx.entries(name, 2 * axes, 0..=*STEPS.end())?;
    Ok(list.chunks(2).map(|pair| [pair[0].into(), pair[1].into()]).collect())
}

/// `x` with its axes moved between two layouts that are spelt with the same letters.
pub(crate) fn relaid(cx: &mut Lowering, x: ValueId, from: &str, to: &str) -> Result<ValueId> {
    let order: Vec<_> = to.chars().filter_map(|letter| from.find(letter)).collect();
    cx.transpose(x, &order)
}
