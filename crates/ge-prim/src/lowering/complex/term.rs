//! Real values on which arithmetic emits maps, so that a formula reads as it does in a book.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use ge_ir::DataType;

use crate::{Lowering, Prim, Result, Scalar, ValueId};

#[derive(Clone, Copy)]
pub(super) enum TermOperand {
    Value(ValueId),
    Number(f64),
}

#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub id: ValueId,
    emit: &'a dyn Fn(Scalar, &[TermOperand]) -> ValueId,
}

/// What `formula` makes of `values`. Its numbers take the type `float`.
pub(super) fn evaluate(
    cx: &mut Lowering,
    values: &[ValueId],
    float: DataType,
    formula: impl FnOnce(&[Term]) -> Vec<ValueId>,
) -> Result<Vec<ValueId>> {
    let (cx, first_fault) = (RefCell::new(cx), RefCell::new(None));
    let attempt = |scalar: Scalar, operands: &[TermOperand]| {
        let mut cx = cx.borrow_mut();
        let operands = operands.iter().map(|&operand| match operand {
            TermOperand::Value(id) => Ok(id),
            TermOperand::Number(number) => cx.scalar(number, float),
        });
        let operands = operands.collect::<Result<Vec<_>>>()?;
        cx.emit(Prim::Map(scalar), &operands)
    };
    let emit = |scalar: Scalar, operands: &[TermOperand]| {
        attempt(scalar, operands).unwrap_or_else(|halt| {
            first_fault.borrow_mut().get_or_insert(halt);
            values[0]
        })
    };
    let results = formula(&values.iter().map(|&id| Term { id, emit: &emit }).collect::<Vec<_>>());
    first_fault.into_inner().map_or(Ok(results), Err)
}

impl From<Term<'_>> for TermOperand {
    fn from(term: Term) -> Self {
        Self::Value(term.id)
    }
}

impl From<f64> for TermOperand {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

macro_rules! functions {
    ($($method:ident $scalar:ident),*; $($binary:ident $of_two:ident),*) => {
        $(pub fn $method(self) -> Self {
            self.made(Scalar::$scalar, &[self.into()])
        })*
        $(pub fn $binary(self, other: impl Into<TermOperand>) -> Self {
            self.made(Scalar::$of_two, &[self.into(), other.into()])
        })*
    };
}

impl Term<'_> {
    fn made(self, scalar: Scalar, operands: &[TermOperand]) -> Self {
        Self { id: (self.emit)(scalar, operands), ..self }
    }

    functions!(
        abs Abs, sqrt Sqrt, exp Exp, expm1 Expm1, log Log, log1p Log1p, sin Sin, cos Cos, tan Tan,
        sinh Sinh, cosh Cosh, asinh Asinh;
        atan2 Atan2, max Max, min Min, equals Eq, differs Ne, below Lt
    );

    /// Of a condition.
    pub fn pick(self, yes: impl Into<TermOperand>, no: impl Into<TermOperand>) -> Self {
        self.made(Scalar::Select, &[self.into(), yes.into(), no.into()])
    }

    /// Negated where `other` is negative, or -0.
    pub fn times_sign_of(self, other: Self) -> Self {
        (other + 1.0 / other).below(0.0).pick(-self, self)
    }

    /// A product in which a `factor` of 0 wins over an infinity.
    pub fn scaled(self, factor: Self) -> Self {
        (factor.equals(0.0) & self.abs().equals(f64::INFINITY)).pick(factor, self * factor)
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.made(Scalar::Neg, &[self.into()])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $scalar:ident),*) => {$(
        impl<T: Into<TermOperand>> $name<T> for Term<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.made(Scalar::$scalar, &[self.into(), other.into()])
            }
        }

        impl<'a> $name<Term<'a>> for f64 {
            type Output = Term<'a>;

            fn $method(self, other: Term<'a>) -> Term<'a> {
                other.made(Scalar::$scalar, &[self.into(), other.into()])
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);
