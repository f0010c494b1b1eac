//! Runs of positions along an axis that share a scale.

use ge_prim::{Dim, Lowering, Result, Span, ValueId};

use crate::idioms::Idioms;

/// The last block may fall short.
pub(crate) struct Blocks {
    pub axis: usize,
    /// The length of the axis.
    pub whole: Dim,
    pub count: Dim,
    pub length: Dim,
}

impl Blocks {
    pub fn of_length(cx: &mut Lowering, axis: usize, whole: &Dim, length: usize) -> Self {
        Self {
            axis,
            whole: whole.clone(),
            count: cx.ceil_div(whole, length),
            length: cx.min(whole, length),
        }
    }

    /// `x` with an axis for the blocks and then one for their members, filled up with zeros.
    pub fn split(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let (mut shape, missing) = (cx.shape(x)?, &self.count * &self.length - &self.whole);
        let filled = if missing == Dim::ZERO { x } else { cx.pad_end(x, self.axis, missing)? };
        shape.splice(self.axis..=self.axis, [self.count.clone(), self.length.clone()]);
        cx.reshape(filled, &shape)
    }

    /// Undoes [`split`](Self::split).
    pub fn join(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let filled = cx.merge_axes(x, self.axis..self.axis + 2)?;
        cx.slice(filled, self.axis, Span::new(0, &self.whole))
    }
}
