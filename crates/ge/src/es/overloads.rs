//! The arithmetic and logical operators of a language, as nodes.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use ge_ir::DataType;

use super::operand::OperandValue;
use super::{NodeSpec, Operand, TensorHolder};
use crate::Result;

impl Operand {
    fn is_bool(&self) -> bool {
        match &self.0 {
            OperandValue::Holder(tensor) => tensor.data_type().is_ok_and(|t| t == DataType::Bool),
            OperandValue::Constant(tensor) => tensor.data_type() == DataType::Bool,
            OperandValue::Provisional(tensors) => tensors[0].data_type() == DataType::Bool,
            OperandValue::Numbers(literal) => literal.natural_type() == DataType::Bool,
        }
    }
}

/// Adds the node that an operator with two operands stands for.
///
/// A device's bitwise operators take only integers, so bools get the logical ones.
#[doc(hidden)]
#[track_caller]
pub fn binary(op_type: &str, left: Operand, right: Operand) -> Result<TensorHolder> {
    let are_bools = || left.is_bool() && right.is_bool();
    let op_type = match op_type {
        "BitwiseAnd" if are_bools() => "LogicalAnd",
        "BitwiseOr" if are_bools() => "LogicalOr",
        "BitwiseXor" if are_bools() => "NotEqual",
        other => other,
    };
    Ok(NodeSpec::builtin(op_type)?.input(left).input(right).add()?.tensor(0))
}

#[track_caller]
fn unary(op_type: &str, x: &TensorHolder) -> Result<TensorHolder> {
    Ok(NodeSpec::builtin(op_type)?.input(x).add()?.tensor(0))
}

impl TensorHolder {
    /// The matrix product, by the rules of `numpy.matmul`.
    #[track_caller]
    pub fn matmul(&self, other: impl Into<Operand>) -> Result<Self> {
        binary("BatchMatMulV2", self.into(), other.into())
    }

    /// Each element to the power `exponent`.
    #[track_caller]
    pub fn pow(&self, exponent: impl Into<Operand>) -> Result<Self> {
        binary("Pow", self.into(), exponent.into())
    }

    /// The quotient rounded down, as Python's `//`.
    #[track_caller]
    pub fn floor_div(&self, divisor: impl Into<Operand>) -> Result<Self> {
        binary("FloorDiv", self.into(), divisor.into())
    }

    /// The remainder with the sign of the divisor, as Python's `%` and unlike Rust's.
    #[track_caller]
    pub fn floor_mod(&self, divisor: impl Into<Operand>) -> Result<Self> {
        binary("FloorMod", self.into(), divisor.into())
    }

    /// The absolute value. That of a complex number is a float.
    #[track_caller]
    pub fn abs(&self) -> Result<Self> {
        // A device's `Abs` takes only signed numbers. Ours takes whatever a subgraph's owner passes.
        match self.data_type() {
            _ if self.builder().draft().has_open_types => unary("Abs", self),
            Ok(found) if found.is_complex() => {
                let spec = NodeSpec::builtin("ComplexAbs")?.input(self).attr("Tout", found.part());
                Ok(spec.add()?.tensor(0))
            }
            Ok(found) if found.is_unsigned() || found == DataType::Bool => unary("Identity", self),
            _ => unary("Abs", self),
        }
    }
}

macro_rules! overload {
    ($($op:ident $method:ident $op_type:literal),*) => {$(
        overload!(@one $op $method $op_type, [R: Into<Operand>] TensorHolder, R);
        overload!(@one $op $method $op_type, [R: Into<Operand>] &TensorHolder, R);
        overload!(@one $op $method $op_type, [] i64, TensorHolder);
        overload!(@one $op $method $op_type, [] i64, &TensorHolder);
    )*};
    (@after_floats $($op:ident $method:ident),*) => {$(
        overload!(@one $op $method stringify!($op), [] f64, TensorHolder);
        overload!(@one $op $method stringify!($op), [] f64, &TensorHolder);
    )*};
    (@one $op:ident $method:ident $op_type:expr, [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> $op<$right> for $left {
            type Output = Result<TensorHolder>;

            #[track_caller]
            fn $method(self, right: $right) -> Self::Output {
                binary($op_type, self.into(), right.into())
            }
        }
    };
}

overload!(Add add "Add", Sub sub "Sub", Mul mul "Mul", Div div "Div");
overload!(@after_floats Add add, Sub sub, Mul mul, Div div);
overload!(BitAnd bitand "BitwiseAnd", BitOr bitor "BitwiseOr", BitXor bitxor "BitwiseXor");
overload!(Shl shl "LeftShift", Shr shr "RightShift");

impl Neg for &TensorHolder {
    type Output = Result<TensorHolder>;

    #[track_caller]
    fn neg(self) -> Self::Output {
        unary("Neg", self)
    }
}

impl Neg for TensorHolder {
    type Output = Result<Self>;

    #[track_caller]
    fn neg(self) -> Self::Output {
        -&self
    }
}

impl Not for &TensorHolder {
    type Output = Result<TensorHolder>;

    #[track_caller]
    fn not(self) -> Self::Output {
        unary(if Operand::from(self).is_bool() { "LogicalNot" } else { "Invert" }, self)
    }
}

impl Not for TensorHolder {
    type Output = Result<Self>;

    #[track_caller]
    fn not(self) -> Self::Output {
        !&self
    }
}
