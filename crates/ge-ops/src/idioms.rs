//! Short runs of primitives that many lowerings need.

use std::ops::Range;

use ge_ir::DataType;
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId};

pub(crate) trait Idioms {
    /// A size as an int64 scalar.
    fn index_scalar(&mut self, size: impl Into<Dim>) -> Result<ValueId>;

    /// The parts joined by a binary operation, if there are any.
    fn combined(
        &mut self,
        how: Scalar,
        parts: impl IntoIterator<Item = ValueId>,
    ) -> Result<Option<ValueId>>;

    /// The nearest positions that are on an axis of that length.
    fn clamp_to_axis(&mut self, positions: ValueId, length: &Dim) -> Result<ValueId>;

    /// The outputs, in the type of `like`.
    fn cast_all<const N: usize>(&mut self, values: [ValueId; N], like: ValueId) -> Result<Outputs>;

    fn flatten(&mut self, x: ValueId) -> Result<ValueId>;

    /// All the elements combined, as a scalar.
    fn reduce_all(&mut self, how: Reduction, x: ValueId) -> Result<ValueId>;

    /// Replaces a run of axes by one. An empty run gives a new axis of length 1.
    fn merge_axes(&mut self, x: ValueId, axes: Range<usize>) -> Result<ValueId>;

    fn swap_last_axes(&mut self, x: ValueId) -> Result<ValueId>;

    /// One position of an axis, which is dropped.
    fn pick(&mut self, x: ValueId, axis: usize, position: impl Into<Dim>) -> Result<ValueId>;

    /// Adds zeros at the end of one axis.
    fn pad_end(&mut self, x: ValueId, axis: usize, count: Dim) -> Result<ValueId>;
}

impl Idioms for Lowering<'_> {
    fn index_scalar(&mut self, size: impl Into<Dim>) -> Result<ValueId> {
        self.size_scalar(size, DataType::Int64)
    }

    fn combined(
        &mut self,
        how: Scalar,
        parts: impl IntoIterator<Item = ValueId>,
    ) -> Result<Option<ValueId>> {
        let mut parts = parts.into_iter();
        let first = parts.next();
        first.map(|first| parts.try_fold(first, |all, next| self.map(how, [all, next]))).transpose()
    }

    fn clamp_to_axis(&mut self, positions: ValueId, length: &Dim) -> Result<ValueId> {
        let (raised, last) =
            (self.map_with(Scalar::Max, positions, 0.0)?, self.index_scalar(length - 1)?);
        self.map(Scalar::Min, [raised, last])
    }

    fn cast_all<const N: usize>(
        &mut self,
        mut values: [ValueId; N],
        like: ValueId,
    ) -> Result<Outputs> {
        for value in &mut values {
            *value = self.cast(*value, self.data_type(like))?;
        }
        Ok(values.into())
    }

    fn flatten(&mut self, x: ValueId) -> Result<ValueId> {
        self.reshape(x, &[self.count(x)?])
    }

    fn reduce_all(&mut self, how: Reduction, x: ValueId) -> Result<ValueId> {
        let axes: Vec<_> = (0..self.rank(x)?).collect();
        let whole = self.reduce(how, x, &axes)?;
        self.reshape(whole, &[])
    }

    fn merge_axes(&mut self, x: ValueId, axes: Range<usize>) -> Result<ValueId> {
        let mut shape = self.shape(x)?;
        let length = shape[axes.clone()].iter().product();
        shape.splice(axes, [length]);
        self.reshape(x, &shape)
    }

    fn swap_last_axes(&mut self, x: ValueId) -> Result<ValueId> {
        let rank = self.rank(x)?;
        self.move_axis(x, self.axis(-1, rank)?, self.axis(-2, rank)?)
    }

    fn pick(&mut self, x: ValueId, axis: usize, position: impl Into<Dim>) -> Result<ValueId> {
        let slice = self.slice(x, axis, Span::new(position, 1))?;
        self.squeeze(slice, &[axis])
    }

    fn pad_end(&mut self, x: ValueId, axis: usize, count: Dim) -> Result<ValueId> {
        let mut pads = vec![[Dim::ZERO; 2]; self.rank(x)?];
        pads[axis][1] = count;
        let zero = self.scalar_like(0.0, x)?;
        self.emit(Prim::Pad(pads), &[x, zero])
    }
}
