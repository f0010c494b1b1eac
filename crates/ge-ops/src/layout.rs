//! Where an image keeps its channels, and the attributes that list one entry an axis.

use std::ops::RangeInclusive;

use ge_ir::{Code, Format};
use ge_prim::{Basis, Dim, Lowering, Outputs, Result, ValueId, fail};

use crate::checks::Checks;
use crate::operator::Rule;

/// The values allowed for a window's length, stride or dilation.
pub(crate) const STEPS: RangeInclusive<i64> = 1..=i32::MAX as i64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channels {
    /// On axis 1.
    First,
    Last,
}

impl Channels {
    /// Of the node's data. A `data_format` that was set against its label is refused.
    pub(crate) fn of(cx: &mut Lowering) -> Result<Self> {
        let (channels, image) = (Self::labelled(cx)?, cx.image()?);
        if image.basis == Basis::Chosen && Self::in_format(cx, image.own)? != channels {
            let (port, label, own) = (image.ports[0], cx.layout()?, image.own);
            let message = format!("`{port}` is labelled {label}, but `data_format` is {own}");
            return fail(Code::BadAttribute, message);
        }
        Ok(channels)
    }

    /// Of the node's data, whatever `data_format` says against its label.
    pub(crate) fn labelled(cx: &mut Lowering) -> Result<Self> {
        let format = cx.layout()?;
        Self::in_format(cx, format)
    }

    fn in_format(cx: &Lowering, format: Format) -> Result<Self> {
        let (first, last) = (Self::First, Self::Last);
        match format {
            Format::NCHW | Format::NCDHW | Format::NCL => Ok(first),
            Format::NHWC | Format::NDHWC => Ok(last),
            Format::ND => cx.choice(
                "data_format",
                &[("NCHW", first), ("NHWC", last), ("NCDHW", first), ("NDHWC", last)],
            ),
            other => {
                let port = cx.image()?.ports[0];
                fail(Code::Unsupported, format!("`{port}` cannot be in the format {other}"))
            }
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

    pub(crate) fn spatial_axes(self, rank: usize) -> Vec<usize> {
        (self.spatial_start()..).take(rank.saturating_sub(2)).collect()
    }

    /// `x` with its channels on axis 1.
    pub(crate) fn to_front(self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        cx.move_axis(x, self.axis(cx.rank(x)?), 1)
    }

    /// The inverse of [`to_front`](Self::to_front).
    pub(crate) fn restore(self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        cx.move_axis(y, 1, self.axis(cx.rank(y)?))
    }

    /// `x` with its channels on the last axis.
    pub(crate) fn to_back(self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let rank = cx.rank(x)?;
        cx.move_axis(x, self.axis(rank), Self::Last.axis(rank))
    }

    /// The inverse of [`to_back`](Self::to_back).
    pub(crate) fn restore_from_back(self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        let rank = cx.rank(y)?;
        cx.move_axis(y, Self::Last.axis(rank), self.axis(rank))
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

/// Runs a rule that wants the channels of `x` on axis 1, and that puts those of its results there.
pub(crate) fn channels_first(cx: &mut Lowering, rule: Rule) -> Result<Outputs> {
    let channels = Channels::of(cx)?;
    if channels == Channels::First {
        return rule(cx);
    }
    let x = cx.ranked_input("x", 2..)?;
    // Without a rank the rule still states its outputs' types.
    let x = if cx.rank(x).is_ok() { channels.to_front(cx, x)? } else { x };
    let outputs = cx.lower_with(&[("x", x)], rule)?;
    Ok(outputs.iter().map(|&y| channels.restore(cx, y)).collect::<Result<Vec<_>>>()?.into())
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
