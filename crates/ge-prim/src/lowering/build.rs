//! The calls with which a lowering makes values.

use ge_ir::{Code, DataType, Diagnostic, Tensor};

use super::Lowering;
use crate::{Dim, HostCall, Prim, Reduction, Result, Scalar, Sketch, Span, Type, ValueId, fail};

macro_rules! binary {
    ($($method:ident $scalar:ident),*) => {$(
        pub fn $method(&mut self, a: ValueId, b: ValueId) -> Result<ValueId> {
            self.map(Scalar::$scalar, [a, b])
        }
    )*};
}

/// For any primitive without a call of its own, use [`emit`](Lowering::emit).
impl Lowering<'_> {
    pub fn constant(&mut self, tensor: Tensor) -> ValueId {
        self.trace.constant(tensor)
    }

    /// A scalar constant of that type.
    pub fn scalar(&mut self, value: f64, data_type: DataType) -> Result<ValueId> {
        let value = self.constant(Tensor::scalar(value));
        self.cast(value, data_type)
    }

    /// A scalar constant of the type of `like`.
    pub fn scalar_like(&mut self, value: f64, like: ValueId) -> Result<ValueId> {
        self.scalar(value, self.data_type(like))
    }

    /// A size as a scalar of that type.
    pub fn size_scalar(&mut self, size: impl Into<Dim>, data_type: DataType) -> Result<ValueId> {
        let vector = self.sizes(&[size.into()], data_type)?;
        self.reshape(vector, &[])
    }

    /// Sizes as a vector of that type.
    pub fn sizes(&mut self, sizes: &[Dim], data_type: DataType) -> Result<ValueId> {
        let vector = self.trace.sizes(sizes.to_vec(), DataType::Int64, &[sizes.len()])?;
        self.cast(vector, data_type)
    }

    /// The vector 0, 1, 2, ... in int64.
    pub fn iota(&mut self, length: impl Into<Dim>) -> Result<ValueId> {
        self.emit(Prim::Iota(length.into()), &[])
    }

    /// A tensor that holds `value` everywhere. It takes no memory until it must.
    pub fn full(&mut self, value: f64, data_type: DataType, shape: &[Dim]) -> Result<ValueId> {
        let value = self.scalar(value, data_type)?;
        self.broadcast(value, shape)
    }

    pub fn map<const N: usize>(
        &mut self,
        scalar: Scalar,
        operands: [ValueId; N],
    ) -> Result<ValueId> {
        self.emit(Prim::Map(scalar), &operands)
    }

    /// `scalar(x, number)`, with the number in the type of `x`.
    pub fn map_with(&mut self, scalar: Scalar, x: ValueId, number: f64) -> Result<ValueId> {
        let number = self.scalar_like(number, x)?;
        self.map(scalar, [x, number])
    }

    /// Applies each operation in turn, with its number on the right.
    pub fn steps<const N: usize>(
        &mut self,
        x: ValueId,
        steps: [(Scalar, f64); N],
    ) -> Result<ValueId> {
        steps.into_iter().try_fold(x, |x, (step, number)| self.map_with(step, x, number))
    }

    /// `x` where the condition holds, and `other` elsewhere.
    pub fn select_or(&mut self, condition: ValueId, x: ValueId, other: f64) -> Result<ValueId> {
        let other = self.scalar_like(other, x)?;
        self.select(condition, x, other)
    }

    binary!(add Add, sub Sub, mul Mul, div Div);

    pub fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> Result<ValueId> {
        self.map(Scalar::Select, [condition, yes, no])
    }

    pub fn cast(&mut self, x: ValueId, data_type: DataType) -> Result<ValueId> {
        self.map(Scalar::Cast(data_type), [x])
    }

    /// `x` in float32 if it is a 16-bit float, so that a formula of several steps rounds only once.
    pub fn widen(&mut self, x: ValueId) -> Result<ValueId> {
        match self.data_type(x) {
            DataType::Float16 | DataType::BFloat16 => self.cast(x, DataType::Float32),
            _ => Ok(x),
        }
    }

    /// The values in their common type, by PyTorch's rules.
    pub fn promote<const N: usize>(&mut self, mut values: [ValueId; N]) -> Result<[ValueId; N]> {
        let mut common = DataType::Bool;
        for next in values.map(|value| self.data_type(value)) {
            let Some(wider) = common.promote(next) else {
                return fail(Code::TypeMismatch, format!("no type holds both {common} and {next}"));
            };
            common = wider;
        }
        for value in &mut values {
            *value = self.cast(*value, common)?;
        }
        Ok(values)
    }

    /// Reduces the axes, which stay with length 1.
    pub fn reduce(&mut self, how: Reduction, x: ValueId, axes: &[usize]) -> Result<ValueId> {
        let mut axes = axes.to_vec();
        axes.sort_unstable();
        axes.dedup();
        self.emit(Prim::Reduce(how, axes), &[x])
    }

    /// The sum over the axes, which stay with length 1, divided by the count.
    pub fn mean(&mut self, x: ValueId, axes: &[usize]) -> Result<ValueId> {
        let wide = self.widen(x)?;
        let sum = self.reduce(Reduction::Sum, wide, axes)?;
        let shape = self.shape(x)?;
        let count: Dim = (0..shape.len()).filter(|a| axes.contains(a)).map(|a| &shape[a]).product();
        let count = self.size_scalar(count, self.data_type(wide))?;
        let mean = self.div(sum, count)?;
        self.cast(mean, self.data_type(x))
    }

    pub fn matmul(&mut self, a: ValueId, b: ValueId) -> Result<ValueId> {
        self.emit(Prim::MatMul, &[a, b])
    }

    pub fn reshape(&mut self, x: ValueId, shape: &[Dim]) -> Result<ValueId> {
        self.emit(Prim::Reshape(shape.to_vec()), &[x])
    }

    /// Drops the axes, which must have length 1.
    pub fn squeeze(&mut self, x: ValueId, axes: &[usize]) -> Result<ValueId> {
        let mut kept = Vec::new();
        for (axis, dim) in self.shape(x)?.into_iter().enumerate() {
            if axes.contains(&axis) {
                self.require_equal(dim, 1, "only an axis of length 1 can be dropped")?;
            } else {
                kept.push(dim);
            }
        }
        self.reshape(x, &kept)
    }

    /// Inserts an axis of length 1.
    pub fn unsqueeze(&mut self, x: ValueId, axis: usize) -> Result<ValueId> {
        let mut shape = self.shape(x)?;
        shape.insert(self.axis(axis as i64, shape.len() + 1)?, Dim::ONE);
        self.reshape(x, &shape)
    }

    /// Reshapes a vector, or one number, to broadcast along `axis` of a tensor of that rank.
    pub fn along(&mut self, vector: ValueId, axis: usize, rank: usize) -> Result<ValueId> {
        let mut shape = vec![Dim::ONE; rank - self.axis(axis as i64, rank)?];
        shape[0] = self.count(vector)?;
        self.reshape(vector, &shape)
    }

    pub fn transpose(&mut self, x: ValueId, order: &[usize]) -> Result<ValueId> {
        self.emit(Prim::Transpose(order.to_vec()), &[x])
    }

    /// Moves one axis, keeping the others in order.
    pub fn move_axis(&mut self, x: ValueId, from: usize, to: usize) -> Result<ValueId> {
        let rank = self.rank(x)?;
        let mut order: Vec<_> = (0..rank).collect();
        order.remove(self.axis(from as i64, rank)?);
        order.insert(self.axis(to as i64, rank)?, from);
        self.transpose(x, &order)
    }

    pub fn broadcast(&mut self, x: ValueId, shape: &[Dim]) -> Result<ValueId> {
        self.emit(Prim::Broadcast(shape.to_vec()), &[x])
    }

    /// Takes a span of one axis, and all of the others.
    pub fn slice(&mut self, x: ValueId, axis: usize, span: Span) -> Result<ValueId> {
        let mut spans: Vec<_> = self.shape(x)?.into_iter().map(|dim| Span::new(0, dim)).collect();
        let axis = self.axis(axis as i64, spans.len())?;
        spans[axis] = span;
        self.emit(Prim::Slice(spans), &[x])
    }

    pub fn reverse(&mut self, x: ValueId, axis: usize) -> Result<ValueId> {
        let length = self.dim(x, axis)?;
        self.slice(x, axis, Span { start: &length - 1, length, step: -1 })
    }

    pub fn concat(&mut self, parts: &[ValueId], axis: usize) -> Result<ValueId> {
        if parts.is_empty() {
            return fail(Code::MissingInput, "there is nothing to join");
        }
        self.emit(Prim::Concat(axis), parts)
    }

    /// Integers as int64 positions on an axis of that length. One out of range fails the run.
    pub fn positions(
        &mut self,
        indices: ValueId,
        length: impl Into<Dim>,
        wrap: bool,
    ) -> Result<ValueId> {
        self.emit(Prim::Index { length: length.into(), wrap }, &[indices])
    }

    /// `numpy.take`, with the indices checked.
    pub fn gather(
        &mut self,
        x: ValueId,
        indices: ValueId,
        axis: usize,
        wrap: bool,
    ) -> Result<ValueId> {
        let positions = self.positions(indices, self.dim(x, axis)?, wrap)?;
        self.emit(Prim::Gather(axis), &[x, positions])
    }

    /// The int64 coordinates of the non-zero elements, as `[count, rank]`.
    pub fn non_zero(&mut self, x: ValueId) -> Result<ValueId> {
        let x = if self.data_type(x).is_complex() { self.cast(x, DataType::Bool)? } else { x };
        let dims = Some(vec![None, self.rank(x).ok().map(Dim::from)]);
        Ok(self.call(HostCall::NonZero, &[x], vec![Sketch { data_type: DataType::Int64, dims }])?
            [0])
    }

    /// A uint64 scalar that differs from run to run. With a seed, every compiled graph gives the
    /// same series of runs.
    pub fn random_key(&mut self, seed: Option<u64>) -> ValueId {
        self.trace.random_key(seed)
    }

    /// Uniform numbers in [0, 1), from a new [key](Self::random_key).
    pub fn uniform(
        &mut self,
        shape: &[Dim],
        data_type: DataType,
        seed: Option<u64>,
    ) -> Result<ValueId> {
        let key = self.trace.random_key(seed);
        self.emit(Prim::Random { shape: shape.to_vec(), data_type, seed }, &[key])
    }

    /// Fails the run with `message` unless every element of `condition` is true.
    pub fn assert(&mut self, condition: ValueId, code: Code, message: &str) -> Result<()> {
        let check = self.emit(Prim::Check(code, message.into()), &[condition])?;
        self.trace.checks.push(check);
        Ok(())
    }

    /// The truth of a condition as a bool scalar: a scalar is true unless it is zero, and any
    /// other tensor is true if it has elements.
    pub fn truth(&mut self, condition: ValueId) -> Result<ValueId> {
        match self.rank(condition) {
            Ok(0) => self.cast(condition, DataType::Bool),
            Ok(_) => {
                let message =
                    "the condition is not a scalar, so it is true whenever it has elements";
                self.report(Diagnostic::warning(Code::BadValue, message))?;
                self.size_scalar(self.count(condition)?, DataType::Bool)
            }
            Err(_) => Ok(self.unknown(Type::new(DataType::Bool, []))),
        }
    }

    /// Makes any primitive whose type follows from its operands. Small constant work is done at once.
    pub fn emit(&mut self, prim: Prim, operands: &[ValueId]) -> Result<ValueId> {
        if self.is_coded_work(&prim, operands) {
            return self.emit_coded(prim, operands);
        }
        if self.is_complex_work(&prim, operands) {
            return self.emit_complex(prim, operands);
        }
        if let (Prim::Slice(spans), &[x]) = (&prim, operands)
            && let Some(gathered) = self.moving_slice(spans, x)
        {
            return gathered;
        }
        self.trace.emit(prim, operands)
    }
}
