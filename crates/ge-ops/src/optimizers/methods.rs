//! How each optimiser takes one element's state a step further.

use std::ops::{Add, Div, Mul, Neg, Sub};

use ge_prim::term::{Operand, Term};

/// What a method computes with: whole tensors as terms or, row by row, plain numbers.
pub(super) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// A number of the same type.
    fn number(self, value: f64) -> Self;
    fn sqrt(self) -> Self;
    fn pow(self, power: Self) -> Self;
    fn abs(self) -> Self;
    /// Of 0 it is 0.
    fn sign(self) -> Self;
    /// This, but 0 where `measure` is at most `bound`.
    fn if_above(self, measure: Self, bound: Self) -> Self;

    fn complement(self) -> Self {
        self.number(1.0) - self
    }

    /// A moving average, after it has taken in `sample`.
    fn averaged(self, sample: Self, decay: Self) -> Self {
        self * decay + sample * decay.complement()
    }

    /// Moved toward 0 by `amount`, and no further.
    fn shrunk(self, amount: Self) -> Self {
        (self - self.sign() * amount).if_above(self.abs(), amount)
    }
}

impl Real for Term<'_> {
    fn number(self, value: f64) -> Self {
        value.beside(self)
    }

    fn sqrt(self) -> Self {
        Term::sqrt(self)
    }

    fn pow(self, power: Self) -> Self {
        Term::pow(self, power)
    }

    fn abs(self) -> Self {
        Term::abs(self)
    }

    fn sign(self) -> Self {
        Term::sign(self)
    }

    fn if_above(self, measure: Self, bound: Self) -> Self {
        self.replaced_if(measure.at_most(bound), 0.0)
    }
}

macro_rules! real_floats {
    ($($float:ty),*) => {$(
        impl Real for $float {
            fn number(self, value: f64) -> Self {
                value as _
            }

            fn sqrt(self) -> Self {
                <$float>::sqrt(self)
            }

            fn pow(self, power: Self) -> Self {
                if power == 0.5 { self.sqrt() } else { self.powf(power) }
            }

            fn abs(self) -> Self {
                <$float>::abs(self)
            }

            fn sign(self) -> Self {
                if self == 0.0 { 0.0 } else { self.signum() }
            }

            fn if_above(self, measure: Self, bound: Self) -> Self {
                if measure <= bound { 0.0 } else { self }
            }
        }
    )*};
}

real_floats!(f32, f64);

/// An optimiser that also has a sparse form, with `S` tensors of state and `H` settings.
pub(super) trait Method<const S: usize, const H: usize>:
    Copy + Send + Sync + 'static
{
    const STATE: [&'static str; S];
    const SETTINGS: [&'static str; H];

    fn step<T: Real>(self, state: [T; S], grad: T, settings: [T; H]) -> [T; S];
}

#[derive(Clone, Copy)]
pub(super) struct Adagrad {
    pub accumulates: bool,
}

impl Method<2, 2> for Adagrad {
    const STATE: [&'static str; 2] = ["var", "accum"];
    const SETTINGS: [&'static str; 2] = ["lr", "epsilon"];

    fn step<T: Real>(self, [var, accum]: [T; 2], grad: T, [lr, epsilon]: [T; 2]) -> [T; 2] {
        let accum = if self.accumulates { accum + grad * grad } else { accum };
        [var - grad * lr / (accum.sqrt() + epsilon), accum]
    }
}

/// A step of gradient descent, and then the nearest point that the L1 and L2 penalties favour.
pub(super) fn proximal<T: Real>(var: T, grad: T, [lr, l1, l2]: [T; 3]) -> T {
    (var - grad * lr).shrunk(lr * l1) / (lr * l2 + lr.number(1.0))
}

#[derive(Clone, Copy)]
pub(super) struct ProximalAdagrad;

impl Method<2, 3> for ProximalAdagrad {
    const STATE: [&'static str; 2] = ["var", "accum"];
    const SETTINGS: [&'static str; 3] = ["lr", "l1", "l2"];

    fn step<T: Real>(self, [var, accum]: [T; 2], grad: T, [lr, l1, l2]: [T; 3]) -> [T; 2] {
        let accum = accum + grad * grad;
        [proximal(var, grad, [lr / accum.sqrt(), l1, l2]), accum]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Adadelta;

impl Method<3, 3> for Adadelta {
    const STATE: [&'static str; 3] = ["var", "accum", "accum_update"];
    const SETTINGS: [&'static str; 3] = ["lr", "rho", "epsilon"];

    fn step<T: Real>(
        self,
        [var, accum, moved]: [T; 3],
        grad: T,
        [lr, rho, epsilon]: [T; 3],
    ) -> [T; 3] {
        let accum = accum.averaged(grad * grad, rho);
        let step = grad * (moved + epsilon).sqrt() / (accum + epsilon).sqrt();
        [var - step * lr, accum, moved.averaged(step * step, rho)]
    }
}

#[derive(Clone, Copy)]
pub(super) struct RmsProp;

impl Method<3, 4> for RmsProp {
    const STATE: [&'static str; 3] = ["var", "ms", "mom"];
    const SETTINGS: [&'static str; 4] = ["lr", "rho", "momentum", "epsilon"];

    fn step<T: Real>(self, [var, ms, mom]: [T; 3], grad: T, settings: [T; 4]) -> [T; 3] {
        let [lr, rho, momentum, epsilon] = settings;
        let ms = ms.averaged(grad * grad, rho);
        let mom = mom * momentum + grad * lr / (ms + epsilon).sqrt();
        [var - mom, ms, mom]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ftrl;

impl Method<3, 5> for Ftrl {
    const STATE: [&'static str; 3] = ["var", "accum", "linear"];
    const SETTINGS: [&'static str; 5] = ["lr", "l1", "l2", "l2_shrinkage", "lr_power"];

    fn step<T: Real>(self, [var, accum, linear]: [T; 3], grad: T, settings: [T; 5]) -> [T; 3] {
        let [lr, l1, l2, shrinkage, lr_power] = settings;
        let grown = accum + grad * grad;
        let (before, after) = (accum.pow(-lr_power), grown.pow(-lr_power));
        let linear = linear + grad + (shrinkage + shrinkage - (after - before) / lr) * var;
        let solved = (linear.sign() * l1 - linear) / (after / lr + (l2 + l2));
        [solved.if_above(linear.abs(), l1), grown, linear]
    }
}
