//! Element-wise formulas, written with Rust's operators.
//!
//! `cx.compute([x, y], |[x, y]| (x * x + 1.0).sqrt() / y)` emits one map for each operation. A
//! number takes the type of the term beside it. The first failure is reported at the end.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use crate::{Halt, Lowering, Prim, Result, Scalar, ValueId};

/// A value in a formula.
#[derive(Clone, Copy)]
pub struct Term<'f> {
    sheet: &'f dyn Sheet,
    value: ValueId,
}

/// Where a formula's primitives go. It hides the lifetimes of the lowering.
trait Sheet {
    /// What `emit` gives or, once anything has failed, `stand_in`.
    fn write(&self, stand_in: ValueId, emit: &dyn Fn(&mut Lowering) -> Result<ValueId>) -> ValueId;
}

impl Sheet for RefCell<Result<&mut Lowering<'_>, Halt>> {
    fn write(&self, stand_in: ValueId, emit: &dyn Fn(&mut Lowering) -> Result<ValueId>) -> ValueId {
        let mut state = self.borrow_mut();
        let Ok(cx) = &mut *state else { return stand_in };
        emit(cx).unwrap_or_else(|halt| {
            *state = Err(halt);
            stand_in
        })
    }
}

pub trait Formulas {
    /// The results of a formula on any number of operands.
    fn compute_from<const M: usize>(
        &mut self,
        operands: &[ValueId],
        formula: impl for<'f> FnOnce(&[Term<'f>]) -> [Term<'f>; M],
    ) -> Result<[ValueId; M]>;

    fn compute_all<const N: usize, const M: usize>(
        &mut self,
        operands: [ValueId; N],
        formula: impl FnOnce([Term; N]) -> [Term; M],
    ) -> Result<[ValueId; M]> {
        self.compute_from(&operands, |terms| formula(std::array::from_fn(|k| terms[k])))
    }

    fn compute<const N: usize>(
        &mut self,
        operands: [ValueId; N],
        formula: impl FnOnce([Term; N]) -> Term,
    ) -> Result<ValueId> {
        self.compute_all(operands, |terms| [formula(terms)]).map(|[y]| y)
    }
}

impl Formulas for Lowering<'_> {
    fn compute_from<const M: usize>(
        &mut self,
        operands: &[ValueId],
        formula: impl for<'f> FnOnce(&[Term<'f>]) -> [Term<'f>; M],
    ) -> Result<[ValueId; M]> {
        let sheet: RefCell<Result<_>> = RefCell::new(Ok(self));
        let terms: Vec<_> = operands.iter().map(|&value| Term { sheet: &sheet, value }).collect();
        let results = formula(&terms).map(|term| term.value);
        sheet.into_inner().map(|_| results)
    }
}

/// A term, or a number.
pub trait Operand<'f>: Copy {
    fn beside(self, other: Term<'f>) -> Term<'f>;

    fn as_term(self) -> Option<Term<'f>> {
        None
    }
}

impl<'f> Operand<'f> for Term<'f> {
    fn beside(self, _: Term<'f>) -> Term<'f> {
        self
    }

    fn as_term(self) -> Option<Term<'f>> {
        Some(self)
    }
}

impl<'f> Operand<'f> for f64 {
    fn beside(self, other: Term<'f>) -> Term<'f> {
        other.then(|cx, like| cx.scalar_like(self, like))
    }
}

macro_rules! unary_methods {
    ($($method:ident $scalar:ident),*) => {$(
        pub fn $method(self) -> Self {
            self.then(|cx, x| cx.map(Scalar::$scalar, [x]))
        }
    )*};
}

macro_rules! binary_methods {
    ($($method:ident $scalar:ident),*) => {$(
        pub fn $method(self, other: impl Operand<'f>) -> Self {
            self.binary(Scalar::$scalar, other)
        }
    )*};
}

impl<'f> Term<'f> {
    /// Applies a lowering's own function of one value.
    pub fn then(self, step: impl Fn(&mut Lowering, ValueId) -> Result<ValueId>) -> Self {
        Self { value: self.sheet.write(self.value, &|cx| step(cx, self.value)), ..self }
    }

    pub fn binary(self, scalar: Scalar, other: impl Operand<'f>) -> Self {
        let other = other.beside(self).value;
        self.then(|cx, x| cx.emit(Prim::Map(scalar), &[x, other]))
    }

    unary_methods!(abs Abs, sign Sign, sqrt Sqrt, exp Exp, exp_m1 Expm1, ln Log, ln_1p Log1p);
    unary_methods!(floor Floor, round_ties_even Round, trunc Trunc);
    unary_methods!(sin Sin, cos Cos, tan Tan, sinh Sinh, cosh Cosh, asinh Asinh);
    binary_methods!(atan2 Atan2);
    binary_methods!(max Max, min Min, pow Pow, equals Eq, differs Ne, below Lt, at_most Le);

    pub fn map(self, scalar: Scalar) -> Self {
        self.then(|cx, x| cx.map(scalar, [x]))
    }

    pub fn at_least(self, other: impl Operand<'f>) -> Self {
        other.beside(self).at_most(self)
    }

    /// Both ends count, and NaN is outside.
    pub fn within(self, least: impl Operand<'f>, most: impl Operand<'f>) -> Self {
        self.at_least(least) & self.at_most(most)
    }

    /// The nearest whole number. Ties go away from zero, as in C.
    pub fn round_away(self) -> Self {
        (self + self.sign() * 0.5).trunc()
    }

    pub fn above(self, other: impl Operand<'f>) -> Self {
        other.beside(self).below(self)
    }

    pub fn is_nan(self) -> Self {
        self.differs(self)
    }

    pub fn square(self) -> Self {
        self * self
    }

    pub fn clamp(self, low: impl Operand<'f>, high: impl Operand<'f>) -> Self {
        self.max(low).min(high)
    }

    /// This where the condition holds, and `other` elsewhere.
    pub fn kept_if(self, condition: Self, other: impl Operand<'f>) -> Self {
        let other = other.beside(self).value;
        self.then(|cx, x| cx.select(condition.value, x, other))
    }

    /// `other` where the condition holds, and this elsewhere.
    pub fn replaced_if(self, condition: Self, other: impl Operand<'f>) -> Self {
        other.beside(self).kept_if(condition, self)
    }

    /// Of a condition. One of the two must be a term, whose type the result has.
    pub fn pick(self, yes: impl Operand<'f>, no: impl Operand<'f>) -> Self {
        yes.beside(no.as_term().unwrap_or(self)).kept_if(self, no)
    }

    /// Negated where `other` is negative, or -0.
    pub fn times_sign_of(self, other: Self) -> Self {
        (other + 1.0 / other).below(0.0).pick(-self, self)
    }

    /// A product in which a `factor` of 0 wins over an infinity.
    pub fn scaled(self, factor: Self) -> Self {
        (factor.equals(0.0) & self.abs().equals(f64::INFINITY)).pick(factor, self * factor)
    }

    /// A root, such as [`sqrt`](Self::sqrt), whose derivative at 0 is 0 rather than infinite.
    pub fn root_by(self, root: impl FnOnce(Self) -> Self) -> Self {
        let is_zero = self.equals(0.0);
        root(self.replaced_if(is_zero, 1.0)).replaced_if(is_zero, 0.0)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $scalar:ident),*) => {$(
        impl<'f, R: Operand<'f>> $operator<R> for Term<'f> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(Scalar::$scalar, other)
            }
        }

        impl<'f> $operator<Term<'f>> for f64 {
            type Output = Term<'f>;

            fn $method(self, other: Term<'f>) -> Term<'f> {
                self.beside(other).binary(Scalar::$scalar, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.then(|cx, x| cx.map(Scalar::Neg, [x]))
    }
}
