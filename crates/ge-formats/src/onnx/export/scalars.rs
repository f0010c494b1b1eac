//! Element-wise operations. Where ONNX leaves a case open, such as a division by zero or a float
//! past an integer type's range, the model is made to give what the primitives give.

use std::f64::consts::PI;

use ge_ir::DataType::{self, Bool, Int64, UInt64};
use ge_prim::Scalar::{self, *};

use super::builder::{OnnxWriter, Wire, int, text, working_type};

impl OnnxWriter {
    /// `second` is the elements of the second operand, if that is an integer constant.
    pub fn map(&mut self, scalar: Scalar, x: &[Wire], second: Option<&[i64]>) -> Wire {
        let ty = x[x.len() - 1].ty;
        let result = match (scalar, x) {
            (Cast(target), [x]) => self.saturating_cast(x, target),
            (Select, [condition, yes, no]) => self.select(condition, yes, no),
            (Not | And | Or | Xor, _) => {
                let name = format!("{}{scalar:?}", if ty == Bool { "" } else { "Bitwise" });
                self.node(&name, x, Vec::new(), &[ty]).remove(0)
            }
            (Abs | Sign, [x]) if ty.is_integer() => self.op(&format!("{scalar:?}"), [x]),
            (_, [x]) => self.unary(scalar, x),
            (Shl | Shr, [x, count]) => self.shift(scalar, x, count),
            (Pow, [base, exponent]) if ty.is_integer() => {
                self.integer_power(base, exponent, second)
            }
            (_, [a, b]) => {
                let is_plain = second.is_some_and(|divisors| divisors.iter().all(|&d| d > 0));
                let is_formula = matches!(scalar, FloorDiv | FloorMod | Atan2);
                let [a, b] = [a, b].map(|x| match ty {
                    UInt64 => x.clone(),
                    _ if is_formula => self.widen_fully(x),
                    _ => self.widen(x),
                });
                self.binary(scalar, &a, &b, is_plain)
            }
            _ => unreachable!("a map has its scalar's arity"),
        };
        self.cast(&result, scalar.result_type(ty))
    }

    fn unary(&mut self, scalar: Scalar, x: &Wire) -> Wire {
        let x = &if matches!(scalar, Expm1 | Log1p | Sign) {
            self.widen_fully(x)
        } else {
            self.widen(x)
        };
        match scalar {
            Trunc => {
                let is_negative = self.test("Less", x, 0.0);
                let (up, down) = (self.op("Ceil", [x]), self.op("Floor", [x]));
                self.select(&is_negative, &up, &down)
            }
            // tanh(x / 2) * (exp(x) + 1), which loses nothing near zero.
            Expm1 => {
                let (half, power) = (self.op_number("Mul", x, 0.5), self.op("Exp", [x]));
                let (ratio, sum) = (self.op("Tanh", [&half]), self.op_number("Add", &power, 1.0));
                self.op("Mul", [&ratio, &sum])
            }
            // log(1 + x), less the error that the rounding of 1 + x makes.
            Log1p => {
                let sum = self.op_number("Add", x, 1.0);
                let (plain, rounded) = (self.op("Log", [&sum]), self.op_number("Sub", &sum, 1.0));
                let excess = self.op("Sub", [&rounded, x]);
                let error = self.op("Div", [&excess, &sum]);
                let is_exact = self.op("Equal", [&rounded, x]);
                let corrected = self.op("Sub", [&plain, &error]);
                self.select(&is_exact, &plain, &corrected)
            }
            // ONNX has the others under the same names.
            _ => self.op(&format!("{scalar:?}"), [x]),
        }
    }

    fn binary(&mut self, scalar: Scalar, a: &Wire, b: &Wire, is_plain: bool) -> Wire {
        match (scalar, a.ty.is_float()) {
            (Eq, _) => self.op("Equal", [a, b]).typed(Bool),
            (Lt, _) => self.op("Less", [a, b]).typed(Bool),
            (Le, _) => self.op("LessOrEqual", [a, b]).typed(Bool),
            (Ne, _) => {
                let is_equal = self.op("Equal", [a, b]).typed(Bool);
                self.op("Not", [&is_equal])
            }
            (Div, false) => self.integer_quotient(a, b, is_plain),
            (Rem, false) => self.integer_division(a, b, is_plain).1,
            (FloorDiv, false) => self.integer_floor_division(a, b, is_plain).0,
            (FloorMod, false) => self.integer_floor_division(a, b, is_plain).1,
            (Rem, true) => self.op_with("Mod", [a, b], vec![int("fmod", 1)]),
            (FloorDiv, true) => {
                let quotient = self.op("Div", [a, b]);
                self.op("Floor", [&quotient])
            }
            (FloorMod, true) => {
                let rest = self.binary(Rem, a, b, is_plain);
                self.floor_remainder(&rest, b).1
            }
            (Atan2, _) => self.angle(a, b),
            _ => self.op(&format!("{scalar:?}"), [a, b]),
        }
    }

    /// `is_plain` promises that the divisor is positive.
    pub fn integer_quotient(&mut self, a: &Wire, b: &Wire, is_plain: bool) -> Wire {
        if is_plain {
            return self.op("Div", [a, b]);
        }
        // Dividing by 0 or -1 can trap, and for those the product is the answer.
        let (is_zero, is_minus_one) = (self.test("Equal", b, 0.0), self.test("Equal", b, -1.0));
        let is_special = self.op("Or", [&is_zero, &is_minus_one]);
        let divisor = self.replace(&is_special, 1.0, b);
        let (product, quotient) = (self.op("Mul", [a, b]), self.op("Div", [a, &divisor]));
        self.select(&is_special, &product, &quotient)
    }

    fn integer_division(&mut self, a: &Wire, b: &Wire, is_plain: bool) -> (Wire, Wire) {
        let quotient = self.integer_quotient(a, b, is_plain);
        let multiple = self.op("Mul", [&quotient, b]);
        (quotient, self.op("Sub", [a, &multiple]))
    }

    pub fn integer_floor_division(&mut self, a: &Wire, b: &Wire, is_plain: bool) -> (Wire, Wire) {
        let (quotient, rest) = self.integer_division(a, b, is_plain);
        let (was_rounded_up, rest) = self.floor_remainder(&rest, b);
        let excess = self.cast(&was_rounded_up, a.ty);
        (self.op("Sub", [&quotient, &excess]), rest)
    }

    /// Whether a remainder and its divisor have opposite signs, and the remainder with the latter's.
    fn floor_remainder(&mut self, rest: &Wire, divisor: &Wire) -> (Wire, Wire) {
        let [down, up] = [["Less", "Greater"], ["Greater", "Less"]].map(|[first, second]| {
            let sides = [self.test(first, rest, 0.0), self.test(second, divisor, 0.0)];
            self.op("And", sides.each_ref())
        });
        let (are_opposite, moved) = (self.op("Or", [&down, &up]), self.op("Add", [rest, divisor]));
        let rest = self.select(&are_opposite, &moved, rest);
        (are_opposite, rest)
    }

    /// By squaring, since runtimes take an integer `Pow` through floats.
    fn integer_power(&mut self, base: &Wire, exponent: &Wire, known: Option<&[i64]>) -> Wire {
        let is_small = |known: &&[i64]| known.iter().all(|power| (0..i64::MAX).contains(power));
        let largest =
            known.filter(is_small).map(|known| known.iter().fold(1, |all, power| all | power));
        let bits = largest.map_or(base.ty.bits(), |largest| largest.ilog2() as usize + 1);
        let (wide, exponent) = (self.widen(base), self.widen(exponent));
        let (mut square, mut power) = (wide.clone(), self.number(1.0, wide.ty));
        for bit in 0..bits {
            let mask = if bit + 1 == wide.ty.bits() { f64::MIN } else { 2f64.powi(bit as i32) };
            let masked = self.op_number("BitwiseAnd", &exponent, mask);
            let (is_set, product) = (self.cast(&masked, Bool), self.op("Mul", [&power, &square]));
            power = self.select(&is_set, &product, &power);
            if bit + 1 < bits {
                square = self.op("Mul", [&square, &square]);
            }
        }
        if largest.is_some() || base.ty.is_unsigned() {
            return power;
        }
        let size = self.op("Abs", [&wide]);
        let (is_unit, is_whole) =
            (self.test("Equal", &size, 1.0), self.test("Greater", &exponent, -1.0));
        let (is_kept, zero) = (self.op("Or", [&is_unit, &is_whole]), self.number(0.0, wide.ty));
        self.select(&is_kept, &power, &zero)
    }

    /// ONNX shifts only unsigned numbers, so a negative one goes right as its complement.
    fn shift(&mut self, scalar: Scalar, x: &Wire, count: &Wire) -> Wire {
        let mut bits = self.cast(x, Int64);
        let fill = (scalar == Shr && !x.ty.is_unsigned()).then(|| {
            let is_negative = self.test("Less", &bits, 0.0);
            let sign = self.cast(&is_negative, Int64);
            self.op("Neg", [&sign])
        });
        bits = fill.iter().fold(bits, |bits, fill| self.op("BitwiseXor", [&bits, fill]));
        let (bits, count) = (self.cast(&bits, UInt64), self.cast(count, UInt64));
        let is_too_far = self.test("GreaterOrEqual", &count, x.ty.bits() as f64);
        let count = self.replace(&is_too_far, 0.0, &count);
        let direction = text("direction", if scalar == Shl { "LEFT" } else { "RIGHT" });
        let shifted = self.op_with("BitShift", [&bits, &count], vec![direction]);
        let shifted = self.cast(&shifted, Int64);
        let shifted = self.replace(&is_too_far, 0.0, &shifted);
        fill.iter().fold(shifted, |bits, fill| self.op("BitwiseXor", [&bits, fill]))
    }

    fn angle(&mut self, y: &Wire, x: &Wire) -> Wire {
        // x + 1 / x has the sign of x, even if that is a zero.
        let [is_below, is_left] = [y, x].map(|side| {
            let inverse = self.op("Reciprocal", [side]);
            let sum = self.op("Add", [side, &inverse]);
            self.test("Less", &sum, 0.0)
        });
        let (rise, run) = (self.op("Abs", [y]), self.op("Abs", [x]));
        let (slope, sign) = (self.op("Div", [&rise, &run]), self.op("Sign", [&rise]));
        let is_diagonal = self.op("Equal", [&rise, &run]);
        let slope = self.select(&is_diagonal, &sign, &slope);
        let (acute, pi) = (self.op("Atan", [&slope]), self.number(PI, y.ty));
        let obtuse = self.op("Sub", [&pi, &acute]);
        let size = self.select(&is_left, &obtuse, &acute);
        let negative = self.op("Neg", [&size]);
        self.select(&is_below, &negative, &size)
    }

    fn saturating_cast(&mut self, x: &Wire, target: DataType) -> Wire {
        let range = target.integer_range().filter(|_| x.ty.is_float() && target != Bool);
        let Some((least, most)) = range else { return self.cast(x, target) };
        let x = self.widen_fully(x);
        let is_high = self.test("GreaterOrEqual", &x, (most + 1) as f64);
        let (is_low, is_nan) = (self.test("Less", &x, least as f64), self.op("IsNaN", [&x]));
        let x = self.replace(&is_low, least as f64, &x);
        let x = self.replace(&is_nan, 0.0, &x);
        let whole = self.cast(&x, if target == UInt64 { target } else { working_type(target) });
        self.replace(&is_high, most as f64, &whole)
    }
}
