//! Numbers written in a program, which get their type from where they are used.

use std::fmt;

use ge_ir::{DataType, Element, Tensor, TypeSet, bf16, element_count, f16, try_filled};

use crate::{Result, invalid, wrong_type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Int(i128),
    Float(f64),
    /// The real part, then the imaginary one.
    Complex([f64; 2]),
}

impl Number {
    fn parts(self) -> [f64; 2] {
        match self {
            Self::Bool(value) => [f64::from(u8::from(value)), 0.0],
            Self::Int(value) => [value as f64, 0.0],
            Self::Float(value) => [value, 0.0],
            Self::Complex(parts) => parts,
        }
    }

    fn to_integer(self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
            Self::Complex(_) => None,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Complex([real, imaginary]) => write!(f, "{real:?}{imaginary:+?}j"),
        }
    }
}

/// A number, or a nested list of numbers in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    pub shape: Vec<usize>,
    pub numbers: Vec<Number>,
}

impl From<Number> for Literal {
    fn from(number: Number) -> Self {
        Self { shape: Vec::new(), numbers: vec![number] }
    }
}

impl Literal {
    /// The type that the numbers have by themselves. An empty list counts as integers.
    pub fn natural_type(&self) -> DataType {
        if self.complex_number().is_some() {
            DataType::Complex64
        } else if self.numbers.iter().any(|number| matches!(number, Number::Float(_))) {
            DataType::Float32
        } else if matches!(self.numbers[..], [Number::Bool(_), ..])
            && self.numbers.iter().all(|number| matches!(number, Number::Bool(_)))
        {
            DataType::Bool
        } else {
            DataType::Int64
        }
    }

    fn complex_number(&self) -> Option<&Number> {
        self.numbers.iter().find(|number| matches!(number, Number::Complex(_)))
    }

    /// The type to take beside a tensor of type `peer`: the tensor's, unless that is a lesser kind.
    pub(super) fn type_beside(&self, peer: DataType) -> DataType {
        match self.natural_type() {
            DataType::Complex64 => peer.complex(),
            DataType::Float32 if !peer.part().is_float() => DataType::Float32,
            DataType::Int64 if peer == DataType::Bool => DataType::Int64,
            _ => peer,
        }
    }

    /// The natural type, or the nearest that is `allowed` and loses no fraction.
    pub(super) fn type_among(&self, allowed: TypeSet) -> DataType {
        use DataType::*;
        const FLOATS: [DataType; 4] = [Float32, Float64, Float16, BFloat16];
        const INTEGERS: [DataType; 8] = [Int64, Int32, UInt64, UInt32, Int16, UInt16, Int8, UInt8];
        const COMPLEX: [DataType; 2] = [Complex64, Complex128];
        let natural = self.natural_type();
        let whole = self.numbers.iter().all(|number| number.to_integer().is_some());
        let preferred: [&[DataType]; 3] = match natural {
            Bool => [&[Bool], &INTEGERS, &FLOATS],
            Int64 => [&INTEGERS, &FLOATS, &[Bool]],
            Complex64 => [&[], &[], &[]],
            _ if whole => [&FLOATS, &INTEGERS, &[]],
            _ => [&FLOATS, &[], &[]],
        };
        let mut preferred = preferred.into_iter().flatten().copied().chain(COMPLEX);
        preferred.find(|&t| allowed.contains(t)).unwrap_or(natural)
    }

    /// The same numbers under `shape`, which a single number fills and a list must fit.
    pub fn with_shape(self, shape: &[usize]) -> Result<Self> {
        let (needed, given) = (element_count(shape)?, self.numbers.len());
        let numbers = match self.numbers[..] {
            [number] if self.shape.is_empty() => try_filled(number, needed)?,
            _ if given == needed => self.numbers,
            _ => {
                return Err(invalid(format!("shape {shape:?} needs {needed} values, got {given}")));
            }
        };
        Ok(Self { shape: shape.into(), numbers })
    }

    /// Fails if a number is out of the type's range, or has a fraction that the type would drop.
    pub fn to_tensor(&self, data_type: DataType) -> Result<Tensor> {
        if let Some(number) = self.complex_number().filter(|_| !data_type.is_complex()) {
            return Err(wrong_type(format!("{data_type} holds only real numbers, got {number}")));
        }
        match data_type {
            DataType::Float64 | DataType::Complex128 => self.floats(data_type, |x| x),
            DataType::Float32 | DataType::Complex64 => {
                let overflows = |x: f64| x.is_finite() && (x as f32).is_infinite();
                match self.numbers.iter().find(|number| number.parts().into_iter().any(overflows)) {
                    Some(number) => {
                        Err(invalid(format!("{number} is out of range for {data_type}")))
                    }
                    None => self.floats(data_type, |x| x as f32),
                }
            }
            // Masks such as -1e9 are written for float32, and mean infinity in float16.
            DataType::Float16 => self.floats(data_type, f16::from_f64),
            DataType::BFloat16 => self.floats(data_type, bf16::from_f64),
            DataType::Int8 => self.integers(data_type, |x| x as i8),
            DataType::Int16 => self.integers(data_type, |x| x as i16),
            DataType::Int32 => self.integers(data_type, |x| x as i32),
            DataType::Int64 => self.integers(data_type, |x| x as i64),
            DataType::UInt8 => self.integers(data_type, |x| x as u8),
            DataType::UInt16 => self.integers(data_type, |x| x as u16),
            DataType::UInt32 => self.integers(data_type, |x| x as u32),
            DataType::UInt64 => self.integers(data_type, |x| x as u64),
            DataType::Bool => {
                let bytes = self.integers(data_type, |x| x as u8)?.bytes().clone();
                Ok(Tensor::from_bytes(data_type, &self.shape, bytes)?)
            }
            _ => Err(wrong_type(format!("numbers cannot be converted to {data_type}"))),
        }
    }

    /// The numbers in the widest type of their kind that keeps their values.
    pub(super) fn to_exact_tensor(&self) -> Result<Tensor> {
        match self.natural_type() {
            DataType::Float32 => self.to_tensor(DataType::Float64),
            DataType::Complex64 => self.to_tensor(DataType::Complex128),
            natural => self
                .to_tensor(natural)
                .or_else(|_| self.to_tensor(DataType::UInt64))
                .or_else(|_| self.to_tensor(DataType::Float64)),
        }
    }

    /// Undoes [`to_exact_tensor`](Self::to_exact_tensor).
    pub(super) fn from_exact_tensor(tensor: &Tensor) -> Option<Self> {
        fn each<T: Element>(tensor: &Tensor, number: fn(T) -> Number) -> Option<Vec<Number>> {
            Some(tensor.values()?.iter().copied().map(number).collect())
        }
        let numbers = match tensor.data_type() {
            DataType::Bool => each(tensor, |x: u8| Number::Bool(x != 0)),
            DataType::Int64 => each(tensor, |x: i64| Number::Int(x.into())),
            DataType::UInt64 => each(tensor, |x: u64| Number::Int(x.into())),
            DataType::Complex128 => {
                Some(tensor.words().iter().copied().map(Number::Complex).collect())
            }
            _ => each(tensor, Number::Float),
        };
        Some(Self { shape: tensor.shape().into(), numbers: numbers? })
    }

    fn floats<T: Element>(&self, data_type: DataType, round: fn(f64) -> T) -> Result<Tensor> {
        let width = data_type.size() / size_of::<T>();
        let parts = self.numbers.iter().flat_map(|number| number.parts().into_iter().take(width));
        let parts = Tensor::vector(parts.map(round).collect());
        match data_type.is_complex() {
            true => Ok(Tensor::from_bytes(data_type, &self.shape, parts.bytes().clone())?),
            false => Ok(parts.reshaped(&self.shape)?),
        }
    }

    fn integers<T: Element>(&self, data_type: DataType, narrow: fn(i128) -> T) -> Result<Tensor> {
        let (least, most) = data_type.integer_range().unwrap_or_default();
        let convert = |number: &Number| match number.to_integer() {
            Some(value) if (least..=most).contains(&value) => Ok(narrow(value)),
            Some(_) => Err(invalid(format!(
                "{number} is out of range for {data_type}, which holds {least} to {most}"
            ))),
            None => Err(wrong_type(format!("{data_type} holds only integers, got {number}"))),
        };
        Ok(Tensor::new(&self.shape, self.numbers.iter().map(convert).collect::<Result<_>>()?)?)
    }
}
