//! The operations that a map applies to each element.

use ge_ir::{DataType, TypeSet};

/// Operands share one type, but for the condition of `Select`.
///
/// Integers wrap. An integer `x / 0` is 0 and `x % 0` is `x`. A shift by the width or more, or by a
/// negative count, gives 0, or -1 for a negative number shifted right. `Max` and `Min` pass on NaN.
/// The 16-bit floats compute in float32 and round after each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Neg,
    Abs,
    Sign,
    /// Logical on bool and bitwise on integers, as are `And`, `Or` and `Xor`.
    Not,
    Floor,
    Ceil,
    /// Ties go to even.
    Round,
    Trunc,
    Sqrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Sigmoid,
    /// As Rust's `as`: a float saturates, NaN gives 0, an integer wraps. Non-zero is true.
    Cast(DataType),
    Add,
    Sub,
    Mul,
    /// Integers round toward zero.
    Div,
    /// With the dividend's sign.
    Rem,
    FloorDiv,
    /// With the divisor's sign.
    FloorMod,
    /// An integer to a negative power is 0, unless it is 1 or -1.
    Pow,
    Max,
    Min,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Atan2,
    Eq,
    Ne,
    Lt,
    Le,
    /// The second operand where the first is true, and otherwise the third.
    Select,
}

use Scalar::*;

impl Scalar {
    /// Those of one operand, but for `Cast`.
    pub const UNARY: &[Self] = &[
        Neg, Abs, Sign, Not, Floor, Ceil, Round, Trunc, Sqrt, Exp, Expm1, Log, Log1p, Sin, Cos,
        Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Sigmoid,
    ];
    pub const BINARY: &[Self] = &[
        Add, Sub, Mul, Div, Rem, FloorDiv, FloorMod, Pow, Max, Min, And, Or, Xor, Shl, Shr, Atan2,
        Eq, Ne, Lt, Le,
    ];

    pub fn arity(self) -> usize {
        match self {
            Select => 3,
            _ if Self::BINARY.contains(&self) => 2,
            _ => 1,
        }
    }

    pub fn operand_types(self) -> TypeSet {
        match self {
            Cast(target) if target.is_complex() => TypeSet::RUNNABLE,
            Cast(DataType::Bool) | Select | Eq | Ne => TypeSet::RUNNABLE,
            // No lowering drops an imaginary part by accident.
            Cast(_) | Lt | Le | Max | Min => TypeSet::REAL,
            Not | And | Or | Xor => TypeSet::INTEGERS.union(TypeSet::BOOL),
            Shl | Shr => TypeSet::INTEGERS,
            Neg | Abs | Sign | Add | Sub | Mul | Div | Pow => TypeSet::NUMBERS_OR_COMPLEX,
            Rem | FloorDiv | FloorMod => TypeSet::NUMBERS,
            Floor | Ceil | Trunc | Erf | Atan2 => TypeSet::FLOATS,
            _ => TypeSet::FLOATS_OR_COMPLEX,
        }
    }

    pub fn result_type(self, operands: DataType) -> DataType {
        match self {
            Cast(target) => target,
            Eq | Ne | Lt | Le => DataType::Bool,
            Abs => operands.part(),
            _ => operands,
        }
    }

    /// The name in lower case.
    pub fn name(self) -> String {
        match self {
            Cast(_) => "cast".to_owned(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }
}
