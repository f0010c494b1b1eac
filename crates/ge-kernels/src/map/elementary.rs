//! Elementary functions without branches, so that a loop over one becomes vector code. Each is within
//! four units in the last place, or gives NaN to decline a rare argument. They need fused multiply-add.

use std::f64::consts::{FRAC_2_PI, LOG2_E, SQRT_2};

use super::real::WideFloat;

/// Unlike `if`, this has computed both values already.
#[inline(always)]
fn choose<T>(condition: bool, yes: T, no: T) -> T {
    std::hint::select_unpredictable(condition, yes, no)
}

#[inline(always)]
fn only_if<T: WideFloat>(condition: bool, y: T) -> T {
    choose(condition, y, T::of(f64::NAN))
}

#[inline(always)]
fn is_normal<T: WideFloat>(positive: T) -> bool {
    (positive >= T::LEAST_NORMAL) & (positive < T::of(f64::INFINITY))
}

/// Keeps NaN.
#[inline(always)]
fn clamp<T: WideFloat>(x: T, low: T, high: T) -> T {
    let x = choose(x < low, low, x);
    choose(x > high, high, x)
}

/// The even and the odd powers go side by side, which halves the latency.
#[inline(always)]
fn polynomial<T: WideFloat>(x: T, coefficients: &[T]) -> T {
    let (square, mut sums) = (x * x, [coefficients[0], coefficients[1]]);
    for &coefficient in &coefficients[2..] {
        sums = [sums[1], sums[0].mul_add(square, coefficient)];
    }
    sums[0].mul_add(x, sums[1])
}

/// `x + x³ p(x²)`
#[inline(always)]
fn odd_series<T: WideFloat>(x: T, coefficients: &[T]) -> T {
    let square = x * x;
    (x * square).mul_add(polynomial(square, coefficients), x)
}

/// `ROUNDER + n` and `p`, such that `exp(x) = 2^n (1 + p)`.
#[inline(always)]
fn exp_parts<T: WideFloat>(x: T) -> (T, T) {
    let rounded = x.mul_add(T::of(LOG2_E), T::ROUNDER);
    let n = rounded - T::ROUNDER;
    let r = n.mul_add(-T::LN_2[1], n.mul_add(-T::LN_2[0], x));
    (rounded, (r * r).mul_add(polynomial(r, T::EXPM1), r))
}

#[inline(always)]
pub(super) fn exp<T: WideFloat>(x: T) -> T {
    let bound = T::LARGEST_LOG * T::of(1.25);
    let (rounded, p) = exp_parts(clamp(x, -bound, bound));
    // Two factors, since 2^n alone may not be a float.
    let half = (rounded - T::ROUNDER).mul_add(T::of(0.5), T::ROUNDER);
    let (first, second) = (half.power_of_two(), (rounded - half + T::ROUNDER).power_of_two());
    first.mul_add(p, first) * second
}

#[inline(always)]
pub(super) fn expm1<T: WideFloat>(x: T) -> T {
    let (rounded, p) = exp_parts(choose(x < T::of(-40.0), T::of(-40.0), x));
    let power = rounded.power_of_two();
    only_if(x < T::LARGEST_LOG, power.mul_add(p, power - T::of(1.0)).copysign(x))
}

#[inline(always)]
pub(super) fn sinh<T: WideFloat>(x: T) -> T {
    let t = expm1(x.abs());
    ((t + t / (t + T::of(1.0))) * T::of(0.5)).copysign(x)
}

#[inline(always)]
pub(super) fn cosh<T: WideFloat>(x: T) -> T {
    let (rounded, p) = exp_parts(x.abs());
    let growth = rounded.power_of_two().mul_add(p, rounded.power_of_two());
    only_if(x.abs() < T::LARGEST_LOG, growth.mul_add(T::of(0.5), T::of(0.5) / growth))
}

#[inline(always)]
pub(super) fn tanh<T: WideFloat>(x: T) -> T {
    let t = expm1(clamp(x.abs(), T::of(0.0), T::of(20.0)) * T::of(2.0));
    (t / (t + T::of(2.0))).copysign(x)
}

#[inline(always)]
pub(super) fn sigmoid<T: WideFloat>(x: T) -> T {
    let (decay, one) = (exp(-x.abs()), T::of(1.0));
    choose(x < T::of(0.0), decay, one) / (one + decay)
}

#[inline(always)]
pub(super) fn erf(x: f64) -> f64 {
    /// `erf(x) / x - 1` in `x²`, up to x = 1.
    #[rustfmt::skip]
    const NEAR: &[f64] = &[
        -7.795898827002142e-10, 1.3720064546777686e-8, -1.6208483801871705e-7,
        1.6447424703317362e-6, -1.492473690741966e-5, 0.00012055294904839707,
        -0.0008548325975389692, 0.0052239776071164225, -0.02686617064323777, 0.11283791670945006,
        -0.37612638903183543, 0.12837916709551256,
    ];
    /// `erfc(x) exp(x²)` in `(x - 3) / (x + 3)`, from x = 1 to 6.
    #[rustfmt::skip]
    const FAR: &[f64] = &[
        1.2801900862962662e-6, 2.023603179641757e-6, -8.008021319412685e-6, -1.284889451252353e-5,
        6.406182073530546e-5, 4.525472635483354e-5, -0.0005970623517093284, 0.0007077464443901538,
        0.004269136347508256, -0.024392499318273194, 0.07166583719774874, -0.15011593650078744,
        0.24560380171233195, -0.32623356004303716, 0.17900115118138996,
    ];
    let t = clamp(x.abs(), 0.0, 6.0);
    let near = t.mul_add(polynomial(t * t, NEAR), t);
    let far = exp(-t * t).mul_add(-polynomial((t - 3.0) / (t + 3.0), FAR), 1.0);
    choose(t < 1.0, near, far).copysign(x)
}

/// `log(x) + small`, of a normal `x`.
#[inline(always)]
fn log_plus<T: WideFloat>(x: T, small: T) -> T {
    // log(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2s = f - sf.
    let (k, m) = x.split();
    let (f, s) = (m - T::of(1.0), (m - T::of(1.0)) / (m + T::of(1.0)));
    let excess = (s * s).mul_add(polynomial(s * s, T::ATANH), -f);
    let tail = s.mul_add(excess, k.mul_add(T::LN_2[1], small));
    only_if(is_normal(x), k.mul_add(T::LN_2[0], f + tail))
}

#[inline(always)]
pub(super) fn log<T: WideFloat>(x: T) -> T {
    choose(x == T::of(0.0), T::of(f64::NEG_INFINITY), log_plus(x, T::of(0.0)))
}

#[inline(always)]
pub(super) fn log1p<T: WideFloat>(x: T) -> T {
    let sum = x + T::of(1.0);
    log_plus(sum, (x - (sum - T::of(1.0))) / sum).copysign(x)
}

#[inline(always)]
pub(super) fn asinh<T: WideFloat>(x: T) -> T {
    let one = T::of(1.0);
    log1p(x.abs() + x * x / (one + x.mul_add(x, one).sqrt())).copysign(x)
}

#[inline(always)]
pub(super) fn acosh<T: WideFloat>(x: T) -> T {
    let t = x - T::of(1.0);
    only_if(t >= T::of(0.0), log1p(t + t.mul_add(t, t + t).sqrt()))
}

#[inline(always)]
pub(super) fn atanh<T: WideFloat>(x: T) -> T {
    let t = x.abs();
    (log1p((t + t) / (T::of(1.0) - t)) * T::of(0.5)).copysign(x)
}

/// By way of `f64`, so that the powers which an `f32` can hold come out exact.
#[inline(always)]
pub(super) fn pow(base: f32, exponent: f32) -> f32 {
    let size = exp(log(f64::from(base.abs())) * f64::from(exponent)) as f32;
    let (is_whole, half) = (exponent.trunc() == exponent, 0.5 * exponent);
    let is_odd = is_whole & (half.trunc() != half);
    only_if(is_whole | (base >= 0.0), choose(is_odd, size.copysign(base), size))
}

/// `ROUNDER + n`, and the sine and the cosine of `x - n π / 2`.
#[inline(always)]
fn quarter_turns<T: WideFloat>(x: T) -> (T, T, T) {
    let rounded = x.mul_add(T::of(FRAC_2_PI), T::ROUNDER);
    let (n, [high, middle, low]) = (T::ROUNDER - rounded, T::HALF_PI);
    let r = n.mul_add(low, n.mul_add(middle, n.mul_add(high, x)));
    let r = only_if(x.abs() < T::LARGEST_ANGLE, r);
    (rounded, odd_series(r, T::SIN), (r * r).mul_add(polynomial(r * r, T::COS), T::of(1.0)))
}

#[inline(always)]
fn turned<T: WideFloat>(rounded: T, sine: T, cosine: T) -> T {
    let y = choose(rounded.has_bit(0), cosine, sine);
    choose(rounded.has_bit(1), -y, y)
}

#[inline(always)]
pub(super) fn sin<T: WideFloat>(x: T) -> T {
    let (rounded, sine, cosine) = quarter_turns(x.abs());
    turned(rounded, sine, cosine) * T::of(1.0).copysign(x)
}

#[inline(always)]
pub(super) fn cos<T: WideFloat>(x: T) -> T {
    let (rounded, sine, cosine) = quarter_turns(x.abs());
    turned(rounded + T::of(1.0), sine, cosine)
}

#[inline(always)]
pub(super) fn tan<T: WideFloat>(x: T) -> T {
    let (rounded, sine, cosine) = quarter_turns(x.abs());
    let is_odd = rounded.has_bit(0);
    choose(is_odd, -cosine, sine) / choose(is_odd, sine, cosine) * T::of(1.0).copysign(x)
}

/// `turns π / 2 + angle`
#[inline(always)]
fn after_turns<T: WideFloat>(turns: T, angle: T) -> T {
    turns.mul_add(T::HALF_PI[0], turns.mul_add(T::HALF_PI[1], angle))
}

/// The angle of `(run, rise)` in the first quadrant, as quarter turns and a rest.
#[inline(always)]
fn slope<T: WideFloat>(rise: T, run: T) -> (T, T) {
    let bound = T::of(SQRT_2 - 1.0);
    let (is_flat, is_steep) = (rise < run * bound, run < rise * bound);
    let over = choose(is_flat, rise, choose(is_steep, -run, rise - run));
    let under = choose(is_flat, run, choose(is_steep, rise, rise + run));
    let turns = choose(is_flat, T::of(0.0), choose(is_steep, T::of(1.0), T::of(0.5)));
    (turns, odd_series(over / under, T::ATAN))
}

#[inline(always)]
pub(super) fn atan<T: WideFloat>(x: T) -> T {
    let (turns, rest) = slope(x.abs(), T::of(1.0));
    after_turns(turns, rest).copysign(x)
}

#[inline(always)]
pub(super) fn atan2<T: WideFloat>(y: T, x: T) -> T {
    let (turns, rest) = slope(y.abs(), x.abs());
    let is_behind = x < T::of(0.0);
    let angle =
        after_turns(choose(is_behind, T::of(2.0) - turns, turns), choose(is_behind, -rest, rest));
    only_if(is_normal(x.abs() + y.abs()), angle.copysign(y))
}

/// Whether `|x|` is at most a half. If so, `asin |x|`, and otherwise `acos |x|`.
#[inline(always)]
fn arc<T: WideFloat>(x: T) -> (bool, T) {
    let is_small = x.abs() <= T::of(0.5);
    let square = choose(is_small, x * x, x.abs().mul_add(T::of(-0.5), T::of(0.5)));
    let t = choose(is_small, x.abs(), square.sqrt() * T::of(2.0));
    (is_small, (t * square).mul_add(polynomial(square, T::ASIN), t))
}

#[inline(always)]
pub(super) fn asin<T: WideFloat>(x: T) -> T {
    let (is_small, angle) = arc(x);
    choose(is_small, angle, after_turns(T::of(1.0), -angle)).copysign(x)
}

#[inline(always)]
pub(super) fn acos<T: WideFloat>(x: T) -> T {
    let (is_small, angle) = arc(x);
    let turns = choose(is_small, T::of(1.0), choose(x < T::of(0.0), T::of(2.0), T::of(0.0)));
    after_turns(turns, angle.copysign(choose(is_small, -x, x)))
}

/// Exact: only the true quotient leaves a rest from zero up to the divisor.
#[inline(always)]
pub(super) fn rem<T: WideFloat>(a: T, b: T) -> T {
    let rest = (a.abs() / b.abs()).trunc().mul_add(-b.abs(), a.abs());
    only_if((rest >= T::of(0.0)) & (rest < b.abs()), rest.copysign(a))
}

/// Turns a remainder with the dividend's sign into one with the divisor's.
#[inline(always)]
pub(super) fn toward_divisor<T: WideFloat>(rest: T, divisor: T) -> T {
    let zero = T::of(0.0);
    let is_opposed = (rest != zero) & ((rest < zero) != (divisor < zero));
    choose(is_opposed, rest + divisor, rest.copysign(divisor))
}

#[inline(always)]
pub(super) fn floor_mod<T: WideFloat>(a: T, b: T) -> T {
    toward_divisor(rem(a, b), b)
}
