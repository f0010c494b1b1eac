//! Short runs of nodes that many conversions need.

use ge_ir::{DataType, Outlet, Result, Tensor};

use super::builder::Emitter;
use super::value::Arg;

/// Whether a number converts to that type, rather than being coded in it.
fn is_plain(data_type: DataType) -> bool {
    data_type.bits() > 8 || matches!(data_type, DataType::Bool | DataType::Int8 | DataType::UInt8)
}

impl Emitter {
    pub fn int(&self, value: i64) -> Result<Outlet> {
        self.literal(Tensor::scalar(value))
    }

    pub fn ints(&self, values: &[i64]) -> Result<Outlet> {
        self.literal(Tensor::vector(values.to_vec()))
    }

    pub fn bool(&self, value: bool) -> Result<Outlet> {
        self.literal(Tensor::from_bools(&[], &[value])?)
    }

    /// A number in the type of `x`.
    pub fn like(&self, x: Outlet, number: f64) -> Result<Outlet> {
        match self.known_type(x).filter(|&found| is_plain(found)) {
            Some(found) => self.literal(ge_prim::eval::cast(&Tensor::scalar(number), found)?),
            None => Ok(ge!(self, CastLike(Tensor::scalar(number), x))),
        }
    }

    /// `x` in that type, with no node if it is known to have it.
    pub fn as_type(&self, x: Outlet, to: DataType) -> Result<Outlet> {
        if self.known_type(x) == Some(to) { Ok(x) } else { self.cast(x, to) }
    }

    /// `x` in the type of `other`.
    pub fn typed_like(&self, x: Outlet, other: Outlet) -> Result<Outlet> {
        match self.known_type(other) {
            Some(to) => self.as_type(x, to),
            None => Ok(ge!(self, CastLike(x, other))),
        }
    }

    /// Both in their common type, if that is known, since a device promotes nothing.
    pub fn joined(&self, [a, b]: [Outlet; 2]) -> Result<[Outlet; 2]> {
        match self.known_type(a).zip(self.known_type(b)).and_then(|(a, b)| a.promote(b)) {
            Some(common) => Ok([self.as_type(a, common)?, self.as_type(b, common)?]),
            None => Ok([a, b]),
        }
    }

    /// An int64 `count` as the nearest int32.
    pub fn saturated_int32(&self, count: Outlet) -> Result<Outlet> {
        let low = ge!(self, Maximum(self.as_type(count, DataType::Int64)?, i64::from(i32::MIN)));
        self.cast(ge!(self, Minimum(low, i64::from(i32::MAX))), DataType::Int32)
    }

    pub fn cast(&self, x: Outlet, to: DataType) -> Result<Outlet> {
        Ok(ge!(self, Cast(x), dst_type = to.api_number()))
    }

    /// `x` in float32, unless it is float64.
    pub fn widened(&self, x: Outlet) -> Result<Outlet> {
        match self.known_type(x) {
            Some(DataType::Float64) => Ok(x),
            Some(_) => self.as_type(x, DataType::Float32),
            // Multiplication promotes to the wider type.
            None => Ok(ge!(self, Mul(x, Tensor::scalar(1f32)))),
        }
    }

    /// What `apply` makes of `x`, for an operator that takes only floats. Integers go through a float
    /// type that holds them, and are rounded toward zero.
    pub fn as_floats(
        &self,
        x: Outlet,
        apply: impl FnOnce(Outlet) -> Result<Outlet>,
    ) -> Result<Outlet> {
        let Some(own) = self.known_type(x).filter(|found| !found.is_float()) else {
            return apply(x);
        };
        let floats =
            self.cast(x, if own.bits() > 16 { DataType::Float64 } else { DataType::Float32 })?;
        self.cast(apply(floats)?, own)
    }

    /// `then` where `condition` holds, and otherwise `other`. GE selects no bools.
    pub fn select(&self, condition: Outlet, then: Outlet, other: Outlet) -> Result<Outlet> {
        if self.known_type(then) != Some(DataType::Bool) {
            return Ok(ge!(self, SelectV2(condition, then, other)));
        }
        let otherwise = ge!(self, LogicalAnd(ge!(self, LogicalNot(condition)), other));
        Ok(ge!(self, LogicalOr(ge!(self, LogicalAnd(condition, then)), otherwise)))
    }

    /// `x`, in a run that fails unless all of `condition` is true.
    pub fn checked(&self, x: Outlet, condition: Outlet) -> Result<Outlet> {
        let holds = ge!(self, ReduceAll(self.flat(condition)?, [0]));
        let check = self.emit("Assert", vec![holds.into()], Vec::new())?;
        let copy = ge!(self, Identity(x));
        self.order(check, copy.node)?;
        Ok(copy)
    }

    /// What `x` is a copy of, through any casts that leave it in that type.
    pub fn before_casts(&self, mut x: Outlet, data_type: DataType) -> Outlet {
        while let Some(source) = self.producer(x, "Cast").and_then(|cast| cast.inputs()[0].source())
            && [x, source].map(|end| self.known_type(end)) == [Some(data_type); 2]
        {
            x = source;
        }
        x
    }

    /// Moves the first axis of `x` to `axis`.
    pub fn first_axis_to(&self, x: Outlet, axis: i64) -> Result<Outlet> {
        if axis == 0 {
            return Ok(x);
        }
        let rank = self.rank(x)?;
        let after = if axis < 0 {
            ge!(self, Add(rank, axis + 1))
        } else {
            self.int(axis.saturating_add(1))?
        };
        let parts =
            vec![ge!(self, Range(1, after, 1)), self.ints(&[0])?, ge!(self, Range(after, rank, 1))];
        Ok(ge!(self, Transpose(x, self.concat(parts, 0)?)))
    }

    pub fn shape(&self, x: Outlet) -> Result<Outlet> {
        Ok(ge!(self, Shape(x), dtype = DataType::Int64.api_number()))
    }

    pub fn size(&self, x: Outlet) -> Result<Outlet> {
        Ok(ge!(self, Size(x), dtype = DataType::Int64.api_number()))
    }

    pub fn rank(&self, x: Outlet) -> Result<Outlet> {
        self.size(self.shape(x)?)
    }

    /// The slices `indices` of `x` along `axis`. A negative index counts from the end.
    pub fn take(&self, x: Outlet, indices: impl Into<Arg>, axis: i64) -> Result<Outlet> {
        Ok(ge!(self, GatherV2(x, indices.into(), axis), negative_index_support = true))
    }

    /// The length of one axis as a scalar, or of a list of axes as a vector.
    pub fn dim(&self, x: Outlet, axis: impl Into<Arg>) -> Result<Outlet> {
        self.take(self.shape(x)?, axis, 0)
    }

    /// The axes of `x` from `first` to its last.
    pub fn axes_from(&self, x: Outlet, first: i64) -> Result<Outlet> {
        match first {
            -32..0 => self.ints(&(first..0).collect::<Vec<_>>()),
            _ => Ok(ge!(self, Range(first, self.rank(x)?, 1))),
        }
    }

    pub fn concat(&self, parts: Vec<Outlet>, axis: i64) -> Result<Outlet> {
        let count = parts.len() as i64;
        Ok(ge!(self, ConcatV2(parts, axis), N = count))
    }

    /// The single element of `x`, as a scalar.
    pub fn scalar(&self, x: Outlet) -> Result<Outlet> {
        Ok(ge!(self, Reshape(x, [])))
    }

    pub fn flat(&self, x: Outlet) -> Result<Outlet> {
        Ok(ge!(self, Reshape(x, [-1])))
    }
}
