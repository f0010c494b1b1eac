//! Every element computes as a double or a 128-bit integer, and is narrowed when it is stored.

use ge_ir::{DataType, Element, Result, Tensor, bf16, f16};

use super::{ResultType, collect};
use crate::{Reduction, Scalar};

pub(super) trait WideNumber: Copy + PartialOrd + 'static {
    const ZERO: Self;

    fn load(tensor: &Tensor) -> Result<Vec<Self>>;
    fn store(result: ResultType, numbers: &mut dyn Iterator<Item = Self>) -> Result<Tensor>;
    fn identity(reduction: Reduction, data_type: DataType) -> Self;
    fn unary(self, scalar: Scalar, data_type: DataType) -> Self;
    fn binary(self, scalar: Scalar, other: Self, data_type: DataType) -> Self;
    /// `self + a * b`
    fn add_product(self, a: Self, b: Self) -> Self;

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

fn widen<T: Element, N>(tensor: &Tensor, convert: impl Fn(T) -> N) -> Result<Vec<N>> {
    let elements = tensor.bytes().chunks_exact(size_of::<T>());
    collect(tensor.len(), elements.map(|bytes| convert(bytemuck::pod_read_unaligned(bytes))))
}

fn narrow<N, T: Element>(
    result: ResultType,
    numbers: &mut dyn Iterator<Item = N>,
    convert: impl Fn(N) -> T,
) -> Result<Tensor> {
    let tensor = Tensor::new(result.shape, collect(result.count, numbers.map(convert))?)?;
    Tensor::from_bytes(result.data_type, result.shape, tensor.bytes().clone())
}

macro_rules! store {
    ($result:expr, $numbers:expr) => {{
        let (result, numbers) = ($result, $numbers);
        match result.data_type {
            DataType::Float16 => narrow(result, numbers, |x| f16::from_f64(x as f64)),
            DataType::BFloat16 => narrow(result, numbers, |x| bf16::from_f32(x as f32)),
            DataType::Float32 => narrow(result, numbers, |x| x as f32),
            DataType::Float64 => narrow(result, numbers, |x| x as f64),
            DataType::Int8 => narrow(result, numbers, |x| x as i8),
            DataType::Int16 => narrow(result, numbers, |x| x as i16),
            DataType::Int32 => narrow(result, numbers, |x| x as i32),
            DataType::Int64 => narrow(result, numbers, |x| x as i64),
            DataType::UInt8 => narrow(result, numbers, |x| x as u8),
            DataType::UInt16 => narrow(result, numbers, |x| x as u16),
            DataType::UInt32 => narrow(result, numbers, |x| x as u32),
            DataType::UInt64 => narrow(result, numbers, |x| x as u64),
            _ => narrow(result, numbers, |x| u8::from(x != Self::ZERO)),
        }
    }};
}

fn compare<N: PartialOrd>(scalar: Scalar, a: N, b: N) -> u8 {
    u8::from(match scalar {
        Scalar::Eq => a == b,
        Scalar::Ne => a != b,
        Scalar::Lt => a < b,
        _ => a <= b,
    })
}

impl WideNumber for f64 {
    const ZERO: Self = 0.0;

    fn load(tensor: &Tensor) -> Result<Vec<Self>> {
        match tensor.data_type() {
            DataType::Float16 => widen::<f16, _>(tensor, Self::from),
            DataType::BFloat16 => widen::<bf16, _>(tensor, Self::from),
            DataType::Float32 => widen::<f32, _>(tensor, Self::from),
            _ => widen::<f64, _>(tensor, Self::from),
        }
    }

    fn store(result: ResultType, numbers: &mut dyn Iterator<Item = Self>) -> Result<Tensor> {
        store!(result, numbers)
    }

    fn identity(reduction: Reduction, _: DataType) -> Self {
        reduction.identity()
    }

    fn unary(self, scalar: Scalar, _: DataType) -> Self {
        match scalar {
            Scalar::Neg => -self,
            Scalar::Abs => self.abs(),
            Scalar::Sign if self != 0.0 => self.signum(),
            Scalar::Floor => self.floor(),
            Scalar::Ceil => self.ceil(),
            Scalar::Round => self.round_ties_even(),
            Scalar::Trunc => self.trunc(),
            Scalar::Sqrt => self.sqrt(),
            Scalar::Exp => self.exp(),
            Scalar::Expm1 => self.exp_m1(),
            Scalar::Log => self.ln(),
            Scalar::Log1p => self.ln_1p(),
            Scalar::Sin => self.sin(),
            Scalar::Cos => self.cos(),
            Scalar::Tan => self.tan(),
            Scalar::Asin => self.asin(),
            Scalar::Acos => self.acos(),
            Scalar::Atan => self.atan(),
            Scalar::Sinh => self.sinh(),
            Scalar::Cosh => self.cosh(),
            Scalar::Tanh => self.tanh(),
            Scalar::Asinh => libm::asinh(self),
            // Cancellation in libm gives some negative numbers a finite result.
            Scalar::Acosh if self < 1.0 => f64::NAN,
            Scalar::Acosh => libm::acosh(self),
            Scalar::Atanh => libm::atanh(self),
            Scalar::Erf => libm::erf(self),
            Scalar::Sigmoid => 1.0 / (1.0 + (-self).exp()),
            _ => self,
        }
    }

    fn binary(self, scalar: Scalar, other: Self, data_type: DataType) -> Self {
        match scalar {
            Scalar::Add => self + other,
            Scalar::Sub => self - other,
            Scalar::Mul => self * other,
            Scalar::Div => self / other,
            Scalar::Rem => self % other,
            Scalar::FloorDiv if data_type == DataType::Float64 => (self / other).floor(),
            Scalar::FloorDiv => Self::from((self as f32 / other as f32).floor()),
            Scalar::FloorMod => match self % other {
                rest if rest != 0.0 && (rest < 0.0) != (other < 0.0) => rest + other,
                rest => rest.copysign(other),
            },
            Scalar::Pow => self.powf(other),
            Scalar::Atan2 => self.atan2(other),
            Scalar::Max | Scalar::Min if self.is_nan() || other.is_nan() => Self::NAN,
            Scalar::Max => self.max(other),
            Scalar::Min => self.min(other),
            _ => compare(scalar, self, other).into(),
        }
    }

    fn add_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }
}

impl WideNumber for i128 {
    const ZERO: Self = 0;

    fn load(tensor: &Tensor) -> Result<Vec<Self>> {
        match tensor.data_type() {
            DataType::Int8 => widen::<i8, _>(tensor, Self::from),
            DataType::Int16 => widen::<i16, _>(tensor, Self::from),
            DataType::Int32 => widen::<i32, _>(tensor, Self::from),
            DataType::Int64 => widen::<i64, _>(tensor, Self::from),
            DataType::UInt8 => widen::<u8, _>(tensor, Self::from),
            DataType::UInt16 => widen::<u16, _>(tensor, Self::from),
            DataType::UInt32 => widen::<u32, _>(tensor, Self::from),
            DataType::UInt64 => widen::<u64, _>(tensor, Self::from),
            _ => widen(tensor, |x: u8| Self::from(x != 0)),
        }
    }

    fn store(result: ResultType, numbers: &mut dyn Iterator<Item = Self>) -> Result<Tensor> {
        store!(result, numbers)
    }

    fn identity(reduction: Reduction, data_type: DataType) -> Self {
        let (least, most) = data_type.integer_range().unwrap_or_default();
        (reduction.identity() as Self).clamp(least, most)
    }

    fn unary(self, scalar: Scalar, data_type: DataType) -> Self {
        match scalar {
            Scalar::Neg => -self,
            Scalar::Abs => self.abs(),
            Scalar::Sign => self.signum(),
            Scalar::Not if data_type == DataType::Bool => 1 - self,
            Scalar::Not => !self,
            _ => self,
        }
    }

    fn binary(self, scalar: Scalar, other: Self, data_type: DataType) -> Self {
        let rest = || self.checked_rem(other).unwrap_or(self);
        let rounded_up = || other != 0 && rest() != 0 && (rest() < 0) != (other < 0);
        let shift = || u32::try_from(other).ok().filter(|&by| (by as usize) < data_type.bits());
        match scalar {
            Scalar::Add => self.wrapping_add(other),
            Scalar::Sub => self.wrapping_sub(other),
            Scalar::Mul => self.wrapping_mul(other),
            Scalar::Div => self.checked_div(other).unwrap_or(0),
            Scalar::Rem => rest(),
            Scalar::FloorDiv => self.checked_div(other).unwrap_or(0) - Self::from(rounded_up()),
            Scalar::FloorMod => rest() + if rounded_up() { other } else { 0 },
            Scalar::Pow if other < 0 && self.abs() != 1 => 0,
            Scalar::Pow => (0..u64::BITS).rev().fold(1, |power: Self, bit| {
                power.wrapping_mul(power).wrapping_mul(if other >> bit & 1 == 1 { self } else { 1 })
            }),
            Scalar::Max => self.max(other),
            Scalar::Min => self.min(other),
            Scalar::And => self & other,
            Scalar::Or => self | other,
            Scalar::Xor => self ^ other,
            Scalar::Shl => shift().map_or(0, |by| self << by),
            Scalar::Shr => self >> shift().unwrap_or(Self::BITS - 1),
            _ => compare(scalar, self, other).into(),
        }
    }

    fn add_product(self, a: Self, b: Self) -> Self {
        self.wrapping_add(a.wrapping_mul(b))
    }
}
