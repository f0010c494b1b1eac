//! Complex functions in forms that neither overflow nor cancel where the result is ordinary.
//!
//! Division is Smith's. The root, the hyperbolic tangent and the inverse functions are Kahan's, in
//! which the sign of a zero picks the side of a branch cut.

use ge_ir::DataType;

use crate::term::{Formulas, Operand, Term};
use crate::{Lowering, Result, Scalar, ValueId};

pub(super) fn map(cx: &mut Lowering, scalar: Scalar, operands: &[ValueId]) -> Result<ValueId> {
    let data_type = cx.data_type(operands[0]);
    // A power magnifies the rounding of its logarithm.
    let float = if scalar == Scalar::Pow { DataType::Float64 } else { data_type.part() };
    let mut parts = Vec::new();
    for &operand in operands {
        for part in cx.complex_parts(operand)? {
            parts.push(cx.cast(part, float)?);
        }
    }
    // A result that is not complex stands twice.
    let [real, imaginary] = cx.compute_from(&parts, |parts| {
        let [z, w] = [0, parts.len() - 2].map(|at| Parts(parts[at], parts[at + 1]));
        let y = match scalar {
            Scalar::Abs => return [z.abs(); 2],
            Scalar::Eq => return [z.0.equals(w.0) & z.1.equals(w.1); 2],
            Scalar::Ne => return [z.0.differs(w.0) | z.1.differs(w.1); 2],
            Scalar::Cast(_) => return [z.0.differs(0.0) | z.1.differs(0.0); 2],
            Scalar::Sign => z.sign(),
            Scalar::Sqrt => z.sqrt(),
            Scalar::Exp => z.exp(),
            Scalar::Expm1 => z.expm1(),
            Scalar::Log => z.log(),
            Scalar::Log1p => z.log1p(),
            Scalar::Sinh => z.sinh(),
            Scalar::Cosh => z.cosh(),
            Scalar::Tanh => z.tanh(),
            Scalar::Sin => z.turned(Parts::sinh),
            Scalar::Cos => z.times_i().cosh(),
            Scalar::Tan => z.turned(Parts::tanh),
            Scalar::Asin => z.asin(),
            Scalar::Acos => z.acos(),
            Scalar::Atan => z.turned(Parts::atanh),
            Scalar::Asinh => z.turned(Parts::asin),
            Scalar::Acosh => z.acosh(),
            Scalar::Atanh => z.atanh(),
            Scalar::Sigmoid => z.sigmoid(),
            Scalar::Mul => z.times(w),
            Scalar::Div => z.over(w),
            Scalar::Pow => z.pow(w),
            _ => unreachable!("{scalar:?} is linear, or its rule refuses complex numbers"),
        };
        [y.0, y.1]
    })?;
    if matches!(scalar, Scalar::Abs | Scalar::Eq | Scalar::Ne | Scalar::Cast(_)) {
        return Ok(real);
    }
    let y = cx.complex_of([real, imaginary])?;
    cx.cast(y, data_type)
}

/// The real part, then the imaginary one.
#[derive(Clone, Copy)]
struct Parts<'a>(Term<'a>, Term<'a>);

impl<'a> Parts<'a> {
    fn times_i(self) -> Self {
        Self(-self.1, self.0)
    }

    /// `f(iz) / i`, which makes a circular function of a hyperbolic one, and the reverse.
    fn turned(self, f: fn(Self) -> Self) -> Self {
        let Self(x, y) = f(self.times_i());
        Self(y, -x)
    }

    fn is_zero(self) -> Term<'a> {
        self.0.equals(0.0) & self.1.equals(0.0)
    }

    fn times(self, Self(c, d): Self) -> Self {
        let Self(a, b) = self;
        Self(a * c - b * d, a * d + b * c)
    }

    fn over(self, Self(c, d): Self) -> Self {
        let (Self(a, b), is_tall) = (self, c.abs().below(d.abs()));
        let (large, small) = (is_tall.pick(d, c), is_tall.pick(c, d));
        let ratio = small.equals(0.0).pick(0.0, small / large);
        // Halves of huge numbers have a finite sum.
        let scale = large.abs().below(1.0).pick(1.0, 0.5.beside(large));
        let (e, f) = (is_tall.pick(ratio, 1.0) * scale, is_tall.pick(1.0, ratio) * scale);
        let divisor = c * e + d * f;
        Self((a * e + b * f) / divisor, (b * e - a * f) / divisor)
    }

    /// The larger part's size, and the square of the other's ratio to it.
    fn proportions(self) -> (Term<'a>, Term<'a>) {
        let (x, y) = (self.0.abs(), self.1.abs());
        let ratio = x.equals(y).pick(1.0, x.min(y) / x.max(y));
        (x.max(y), ratio * ratio)
    }

    fn abs(self) -> Term<'a> {
        let (large, square) = self.proportions();
        let is_infinite = self.0.abs().equals(f64::INFINITY) | self.1.abs().equals(f64::INFINITY);
        is_infinite.pick(f64::INFINITY, large * (1.0 + square).sqrt())
    }

    fn log_of_abs(self) -> Term<'a> {
        let ((large, square), small) = (self.proportions(), self.0.abs().min(self.1.abs()));
        let near_one = ((large - 1.0) * (large + 1.0) + small * small).ln_1p() * 0.5;
        (large - 1.0).abs().below(0.5).pick(near_one, large.ln() + square.ln_1p() * 0.5)
    }

    fn sign(self) -> Self {
        let size = self.is_zero().pick(1.0, self.abs());
        Self(self.0 / size, self.1 / size)
    }

    fn sqrt(self) -> Self {
        let Self(x, y) = self;
        // The scaling keeps the sum below finite, and tiny numbers normal.
        let root_of_scale =
            x.abs().max(y.abs()).below(1.0).pick(f64::from(1 << 30), 0.25.beside(x));
        let scale = root_of_scale * root_of_scale;
        let sum = x.abs() * scale + Self(x * scale, y * scale).abs();
        let large = (sum * 0.5).sqrt() / root_of_scale;
        let is_infinite = y.abs().equals(f64::INFINITY);
        let small = large.equals(0.0).pick(0.0, y.abs() / (large * 2.0));
        let (is_left, small) = (x.below(0.0), is_infinite.pick(f64::INFINITY, small));
        Self(is_left.pick(small, large), is_left.pick(large, small).times_sign_of(y))
    }

    fn exp(self) -> Self {
        // The size may overflow although a part does not.
        let (root, y) = ((self.0 * 0.5).exp(), self.1);
        Self(root * y.cos() * root, root.scaled(root.scaled(y.sin())))
    }

    fn expm1(self) -> Self {
        let (Self(x, y), plain, half) = (self, self.exp(), (self.1 * 0.5).sin());
        let careful = x.exp_m1() * y.cos() - half * half * 2.0;
        Self(x.below(1.0).pick(careful, plain.0 - 1.0), plain.1)
    }

    fn log(self) -> Self {
        Self(self.log_of_abs(), self.1.atan2(self.0))
    }

    fn log1p(self) -> Self {
        let (Self(x, y), plain) = (self, Self(self.0 + 1.0, self.1).log());
        let careful = (x * (x + 2.0) + y * y).ln_1p() * 0.5;
        Self(x.abs().max(y.abs()).below(0.5).pick(careful, plain.0), plain.1)
    }

    fn pow(self, power: Self) -> Self {
        let Self(x, y) = power.times(self.log()).exp();
        let vanishes = self.is_zero() & (-power.0).below(0.0);
        let (x, y) = (vanishes.pick(0.0, x), vanishes.pick(0.0, y));
        Self(power.is_zero().pick(1.0, x), power.is_zero().pick(0.0, y))
    }

    fn sigmoid(self) -> Self {
        let (Self(x, y), is_left) = (self, self.0.below(0.0));
        let Self(a, b) = Self(-x.abs(), is_left.pick(y, -y)).exp();
        Self(is_left.pick(a, 1.0), is_left.pick(b, 0.0)).over(Self(a + 1.0, b))
    }

    fn sinh(self) -> Self {
        let Self(x, y) = self;
        Self(x.sinh() * y.cos(), x.cosh().scaled(y.sin()))
    }

    fn cosh(self) -> Self {
        let Self(x, y) = self;
        Self(x.cosh() * y.cos(), x.sinh().scaled(y.sin()))
    }

    fn tanh(self) -> Self {
        /// Past this the real part rounds to 1.
        const SATURATED: f64 = 20.0;
        let x = self.0.max(-SATURATED).min(SATURATED);
        let (tangent, sinh) = (self.1.tan(), x.sinh());
        let stretched = (1.0 + tangent * tangent) * sinh;
        let (divisor, decay) = (1.0 + stretched * sinh, ((x.abs() - self.0.abs()) * 2.0).exp());
        Self(stretched * x.cosh() / divisor, tangent / divisor * decay)
    }

    /// The roots of `1 - z` and `1 + z`.
    fn roots_beside_one(self) -> [Self; 2] {
        [Self(1.0 - self.0, -self.1).sqrt(), Self(1.0 + self.0, self.1).sqrt()]
    }

    fn asin(self) -> Self {
        let [Self(a, b), Self(c, d)] = self.roots_beside_one();
        Self(self.0.atan2(a * c - b * d), (a * d - b * c).asinh())
    }

    fn acos(self) -> Self {
        let [Self(a, b), Self(c, d)] = self.roots_beside_one();
        Self(a.atan2(c) * 2.0, (b * c - a * d).asinh())
    }

    fn acosh(self) -> Self {
        let Self(angle, size) = self.acos();
        Self(size.abs(), angle.times_sign_of(self.1))
    }

    fn atanh(self) -> Self {
        let (Self(x, y), size) = (self, self.0.abs());
        let distance = Self(1.0 - size, y).abs();
        let near_pole = (Self(1.0 + size, y).abs().ln() - distance.ln()) * 0.5;
        let elsewhere = (size / distance * 4.0 / distance).ln_1p() * 0.25;
        let real = distance.below(0.5).pick(near_pole, elsewhere).times_sign_of(x);
        Self(real, (y.atan2(1.0 + x) + y.atan2(1.0 - x)) * 0.5)
    }
}
