//! Short runs of primitives that find, check or write at positions.

use ge_ir::limits::MAX_ELEMENTS;
use ge_ir::{Code, DataType, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Prim, Reduction, Result, Scalar, Span, ValueId};

use crate::arguments::{axis, typed_input};
use crate::idioms::Idioms;

pub(crate) const INDEX_TYPES: TypeSet = TypeSet::of(&[DataType::Int32, DataType::Int64]);

/// The value of an attribute `axis` that stands for the flattened tensor.
pub(crate) const NO_AXIS: i64 = 1000;

pub(crate) trait Places {
    /// An input of integers, or the list attribute that stands for it in a `D` twin.
    fn indices(&mut self, name: &str) -> Result<ValueId>;

    /// The type of an output that no attribute gives: its descriptor's, if that is allowed.
    fn described_type(&self, output: usize, allowed: TypeSet, usual: DataType) -> DataType;

    /// `x`, but a vector of one element for a scalar, which to PyTorch has an axis 0.
    fn with_an_axis(&mut self, x: ValueId) -> Result<ValueId>;

    /// `x` and the attribute `axis`, which may be [`NO_AXIS`].
    fn along_or_flat(&mut self, x: ValueId) -> Result<(ValueId, usize)>;

    /// `x` with its first axes merged, which by `rule` are those of `labels`.
    fn leading_rows(&mut self, x: ValueId, labels: ValueId, rule: &str) -> Result<ValueId>;

    /// `scalar(x, size)`, with the size in the type of `x`.
    fn map_size(&mut self, scalar: Scalar, x: ValueId, size: impl Into<Dim>) -> Result<ValueId>;

    /// The int64 positions of a span.
    fn span_positions(&mut self, span: Span) -> Result<ValueId>;

    /// The row-major positions at which a mask is true.
    fn true_positions(&mut self, mask: ValueId) -> Result<ValueId>;

    /// Each slice along axis 0 but the last, and each but the first.
    fn neighbours(&mut self, x: ValueId) -> Result<[ValueId; 2]>;

    fn assert_ascending(&mut self, vector: ValueId, port: &str) -> Result<()>;

    fn assert_not_negative(&mut self, x: ValueId, port: &str) -> Result<()>;

    /// The length of the shortest axis that has all these positions.
    fn length_for(&mut self, positions: ValueId) -> Result<Dim>;

    /// For runs from the ascending `starts`, the run of each of `count` places, or -1 before all.
    fn run_numbers(&mut self, starts: ValueId, count: &Dim) -> Result<ValueId>;

    /// For runs of these lengths laid end to end, where each starts and the run of each place.
    /// A negative length counts as 0.
    fn runs_of_lengths(&mut self, lengths: ValueId) -> Result<[ValueId; 2]>;

    /// The inverse of a gather: writes a slice of `updates` at each of the positions on `axis`.
    fn write_slices(
        &mut self,
        x: ValueId,
        axis: usize,
        positions: ValueId,
        updates: ValueId,
        combine: Option<Reduction>,
    ) -> Result<ValueId>;
}

impl Places for Lowering<'_> {
    fn indices(&mut self, name: &str) -> Result<ValueId> {
        if self.prototype().attr(name).is_none() {
            return typed_input(self, name, TypeSet::INTEGERS);
        }
        Ok(self.constant(Tensor::vector(self.attr::<Vec<i64>>(name)?)))
    }

    fn described_type(&self, output: usize, allowed: TypeSet, usual: DataType) -> DataType {
        let described = self.declared_output(output).map(|desc| desc.data_type);
        described.filter(|&found| allowed.contains(found)).unwrap_or(usual)
    }

    fn with_an_axis(&mut self, x: ValueId) -> Result<ValueId> {
        if self.rank(x)? == 0 { self.unsqueeze(x, 0) } else { Ok(x) }
    }

    fn along_or_flat(&mut self, x: ValueId) -> Result<(ValueId, usize)> {
        if self.attr::<i64>("axis")? == NO_AXIS {
            return Ok((self.flatten(x)?, 0));
        }
        let x = self.with_an_axis(x)?;
        Ok((x, axis(self, "axis", self.rank(x)?)?))
    }

    fn leading_rows(&mut self, x: ValueId, labels: ValueId, rule: &str) -> Result<ValueId> {
        let mut wanted = self.shape(labels)?;
        let leading = wanted.len();
        wanted.extend(self.shape(x)?.into_iter().skip(leading));
        self.require_shape(x, &wanted, rule)?;
        self.merge_axes(x, 0..leading)
    }

    fn map_size(&mut self, scalar: Scalar, x: ValueId, size: impl Into<Dim>) -> Result<ValueId> {
        let size = self.size_scalar(size, self.data_type(x))?;
        self.map(scalar, [x, size])
    }

    fn span_positions(&mut self, Span { start, length, step }: Span) -> Result<ValueId> {
        let counter = self.iota(length)?;
        let offsets = self.map_size(Scalar::Mul, counter, step)?;
        self.map_size(Scalar::Add, offsets, start)
    }

    fn true_positions(&mut self, mask: ValueId) -> Result<ValueId> {
        let flat = self.flatten(mask)?;
        let column = self.non_zero(flat)?;
        self.flatten(column)
    }

    fn neighbours(&mut self, x: ValueId) -> Result<[ValueId; 2]> {
        let length = self.dim(x, 0)?;
        let (pairs, second) = (self.max(&length - 1, 0), self.min(&length, 1));
        Ok([self.slice(x, 0, Span::new(0, &pairs))?, self.slice(x, 0, Span::new(second, pairs))?])
    }

    fn assert_ascending(&mut self, vector: ValueId, port: &str) -> Result<()> {
        let pairs = self.neighbours(vector)?;
        let ascends = self.map(Scalar::Le, pairs)?;
        self.assert(ascends, Code::BadValue, &format!("`{port}` must be in ascending order"))
    }

    fn assert_not_negative(&mut self, x: ValueId, port: &str) -> Result<()> {
        let zero = self.scalar_like(0.0, x)?;
        let holds = self.map(Scalar::Le, [zero, x])?;
        self.assert(holds, Code::BadValue, &format!("an entry of `{port}` is negative"))
    }

    fn length_for(&mut self, positions: ValueId) -> Result<Dim> {
        let flat = self.flatten(positions)?;
        let flat = self.cast(flat, DataType::Int64)?;
        let last = self.reduce(Reduction::Max, flat, &[0])?;
        let last = self.int(last)?;
        Ok(self.max(last + 1, 0))
    }

    fn run_numbers(&mut self, starts: ValueId, count: &Dim) -> Result<ValueId> {
        let starts = self.positions(starts, count + 1, false)?;
        let zeros = self.full(0.0, DataType::Int64, &[count + 1])?;
        let ones = self.full(1.0, DataType::Int64, &self.shape(starts)?)?;
        let begun = self.write_slices(zeros, 0, starts, ones, Some(Reduction::Sum))?;
        let begun = self.slice(begun, 0, Span::new(0, count))?;
        let begun = self.emit(Prim::Scan(Reduction::Sum, 0), &[begun])?;
        self.map_with(Scalar::Sub, begun, 1.0)
    }

    fn runs_of_lengths(&mut self, lengths: ValueId) -> Result<[ValueId; 2]> {
        // The cap keeps the total from wrapping, and is itself past the limit.
        let bounds = [(Scalar::Max, 0.0), (Scalar::Min, (MAX_ELEMENTS + 1) as f64)];
        let lengths = self.cast(lengths, DataType::Int64)?;
        let lengths = self.steps(lengths, bounds)?;
        let total = self.reduce(Reduction::Sum, lengths, &[0])?;
        let total = self.int(total)?;
        let total = self.max(total, 0);
        let ends = self.emit(Prim::Scan(Reduction::Sum, 0), &[lengths])?;
        let starts = self.sub(ends, lengths)?;
        Ok([starts, self.run_numbers(starts, &total)?])
    }

    fn write_slices(
        &mut self,
        x: ValueId,
        axis: usize,
        positions: ValueId,
        updates: ValueId,
        combine: Option<Reduction>,
    ) -> Result<ValueId> {
        let (mut shape, count) = (self.shape(x)?, self.count(positions)?);
        let axis = self.axis(axis as i64, shape.len())?;
        let mut line = vec![Dim::ONE; shape.len()];
        (shape[axis], line[axis]) = (count.clone(), count);
        let operands = [x, self.reshape(positions, &line)?, self.reshape(updates, &shape)?];
        self.emit(Prim::Scatter(axis, on_type(combine, self.data_type(x))), &operands)
    }
}

/// As in PyTorch, a sum of bools is "any" and a product is "all".
pub(crate) fn on_type(combine: Option<Reduction>, data_type: DataType) -> Option<Reduction> {
    match (combine, data_type) {
        (Some(Reduction::Sum), DataType::Bool) => Some(Reduction::Max),
        (Some(Reduction::Prod), DataType::Bool) => Some(Reduction::Min),
        _ => combine,
    }
}
