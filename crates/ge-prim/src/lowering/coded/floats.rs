//! The floats of 8 bits and fewer, to and from their codes.

use ge_ir::DataType::{self, Float32, Float64, Int32, Int64, UInt8};

use crate::Scalar::{Add, And, Eq, Le, Lt, Max, Min, Mul, Ne, Or, Round, Shl, Shr, Sub};
use crate::{Lowering, Prim, Result, Scalar, ValueId};

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The bit of the sign, or 0 in the type that is only an exponent.
    sign: u8,
    mantissa: u8,
    bias: i32,
    /// The code of the largest number.
    largest: u8,
    /// The code of what is larger, before its sign. Infinity if it is below that of NaN.
    beyond: u8,
    nan: u8,
}

impl Layout {
    pub fn of(data_type: DataType) -> Option<Self> {
        let (sign, mantissa, bias, [largest, beyond, nan]) = match data_type {
            DataType::Float8E4M3Fn => (0x80, 3, 7, [0x7e, 0x7f, 0x7f]),
            DataType::Float8E5M2 => (0x80, 2, 15, [0x7b, 0x7c, 0x7e]),
            DataType::Float8E4M3FnUz => (0x80, 3, 8, [0x7f, 0x80, 0x80]),
            DataType::Float8E5M2FnUz => (0x80, 2, 16, [0x7f, 0x80, 0x80]),
            DataType::Float8E8M0 => (0, 0, 127, [0xfe, 0xff, 0xff]),
            // It has no NaN, which becomes a zero.
            DataType::Float4E2M1 => (0x08, 1, 1, [0x07, 0x07, 0x08]),
            _ => return None,
        };
        Some(Self { sign, mantissa, bias, largest, beyond, nan })
    }

    /// Whether the code of minus zero is NaN's.
    fn has_one_zero(self) -> bool {
        self.beyond == self.sign
    }

    /// The exponent of the smallest normal number.
    fn least_exponent(self) -> f64 {
        f64::from(i32::from(self.sign != 0) - self.bias)
    }

    /// The numbers, in float32.
    pub fn decode(self, cx: &mut Lowering, codes: ValueId) -> Result<ValueId> {
        let Self { sign, mantissa, bias, largest, beyond, nan } = self;
        let codes = cx.cast(codes, Int32)?;
        let size = cx.map_with(And, codes, sign.wrapping_sub(1).into())?;
        // In a float32's places the fields mean the same, but for the bias.
        let bits = cx.map_with(Shl, size, f64::from(23 - mantissa))?;
        let bits = if sign == 0 { cx.map_with(Max, bits, f64::from(1 << 22))? } else { bits };
        let small = cx.emit(Prim::Bitcast(Float32), &[bits])?;
        let mut y = cx.map_with(Mul, small, 2f64.powi(127 - bias))?;
        let fits = cx.map_with(Le, size, largest.into())?;
        y = cx.select_or(fits, y, f64::NAN)?;
        if largest < beyond && beyond < nan {
            let is_other = cx.map_with(Ne, size, beyond.into())?;
            y = cx.select_or(is_other, y, f64::INFINITY)?;
        }
        let (is_positive, negated) = (cx.map(Eq, [size, codes])?, cx.map(Scalar::Neg, [y])?);
        y = cx.select(is_positive, y, negated)?;
        if self.has_one_zero() {
            let is_number = cx.map_with(Ne, codes, nan.into())?;
            y = cx.select_or(is_number, y, f64::NAN)?;
        }
        Ok(y)
    }

    /// The codes of the nearest numbers, ties to even.
    pub fn encode(self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let Self { sign, mantissa, largest, beyond, nan, .. } = self;
        let (x, least) = (cx.cast(x, Float64)?, self.least_exponent());
        let (size, bits) = (cx.map(Scalar::Abs, [x])?, cx.emit(Prim::Bitcast(Int64), &[x])?);
        let exponent = [(Shr, 52.0), (And, 2047.0), (Sub, 1023.0), (Max, least), (Min, 256.0)];
        let exponent = cx.steps(bits, exponent)?;
        // The reciprocal of the last place's worth.
        let worth =
            cx.steps(exponent, [(Mul, -1.0), (Add, 1023.0 + f64::from(mantissa)), (Shl, 52.0)])?;
        let worth = cx.emit(Prim::Bitcast(Float64), &[worth])?;
        let (digits, per_power) = (cx.mul(size, worth)?, f64::from(1 << mantissa));
        let digits = cx.map(Round, [digits])?;
        let digits = cx.steps(digits, [(Min, 256.0)])?;
        // The leading digit counts as one more power, and rounding up carries into it.
        let (digits, powers) =
            (cx.cast(digits, Int64)?, cx.steps(exponent, [(Sub, least), (Mul, per_power)])?);
        let mut code = cx.add(powers, digits)?;
        let mut is_number = cx.map(Eq, [x, x])?;
        if sign == 0 {
            code = cx.steps(code, [(Sub, 1.0), (Max, 0.0)])?;
            let zero = cx.scalar_like(0.0, x)?;
            is_number = cx.map(Lt, [zero, x])?;
        }
        let fits = cx.map_with(Le, code, largest.into())?;
        code = cx.select_or(fits, code, beyond.into())?;
        let mut signs = cx.steps(bits, [(Shr, 63.0), (And, sign.into())])?;
        if self.has_one_zero() {
            let is_signed = cx.map_with(Ne, code, 0.0)?;
            signs = cx.select_or(is_signed, signs, 0.0)?;
        }
        let code = cx.map(Or, [code, signs])?;
        let code = cx.select_or(is_number, code, nan.into())?;
        cx.cast(code, UInt8)
    }
}
