//! Short runs of nodes that many conversions need.

use ge_ir::{DataType, Outlet, Result, Tensor};

use super::builder::Emitter;
use super::value::Arg;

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
        Ok(ge!(self, CastLike(Tensor::scalar(number), x)))
    }

    pub fn cast(&self, x: Outlet, to: DataType) -> Result<Outlet> {
        Ok(ge!(self, Cast(x), dst_type = to.api_number()))
    }

    /// `x` in float32, unless it is float64: multiplication promotes to the wider type.
    pub fn widened(&self, x: Outlet) -> Result<Outlet> {
        Ok(ge!(self, Mul(x, Tensor::scalar(1f32))))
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
