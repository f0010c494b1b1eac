//! The regularised incomplete gamma and beta functions.

use std::f64::consts::TAU;

use super::gamma::{digamma, log_factorial, stirling_error};
use super::polynomial;

/// Series and fractions take about `√a` terms. From these on, an expansion in `1 / a` takes over.
const LARGE_GAMMA: f64 = 1e5;
const LARGE_BETA: f64 = 1e10;
const MOST_TERMS: u32 = 100_000;

fn counting() -> impl Iterator<Item = f64> {
    (1..MOST_TERMS).map(f64::from)
}

/// `a log(a / x) + x - a`, given `excess = x - a`. It is never negative, and does not cancel.
fn deviance(a: f64, x: f64, excess: f64) -> f64 {
    let v = (excess / 2.0) / (a / 2.0 + x / 2.0);
    if v.abs() < 0.2 {
        let odd_reciprocals: [f64; 12] = std::array::from_fn(|k| 1.0 / (2 * k + 3) as f64);
        return excess * v - a * (2.0 * v.powi(3) * polynomial(&odd_reciprocals, v * v));
    }
    excess - a * if (x / a).is_normal() { (x / a).ln() } else { x.ln() - a.ln() }
}

/// `x^a exp(-x) / Γ(a + 1)`
fn poisson(a: f64, x: f64) -> f64 {
    if a < 10.0 {
        return (a * x.ln() - x - libm::lgamma(a + 1.0)).exp();
    }
    (-deviance(a, x, x - a) - stirling_error(a)).exp() / (TAU * a).sqrt()
}

/// A value and its derivative by `a`.
#[derive(Clone, Copy)]
struct Sloped {
    value: f64,
    slope: f64,
}

/// The one of the two gamma functions that was computed.
enum Tail {
    Lower(Sloped),
    Upper(Sloped),
}

/// The slope is right only with `SLOPE`.
#[inline(always)]
fn gamma_tail<const SLOPE: bool>(a: f64, x: f64) -> Tail {
    let flat = |value| Sloped { value, slope: value };
    if !(a > 0.0 && x >= 0.0) || a.min(x) == f64::INFINITY {
        return Tail::Lower(flat(f64::NAN));
    } else if x == 0.0 || a == f64::INFINITY {
        return Tail::Lower(flat(0.0));
    } else if x == f64::INFINITY {
        return Tail::Upper(flat(0.0));
    } else if a >= LARGE_GAMMA {
        return uniform_expansion(a, x);
    }
    let front = poisson(a, x);
    let log_slope = |a: f64| if SLOPE { x.ln() - digamma(a) } else { 0.0 };
    if x < a + 1.0 {
        let (mut term, mut harmonic, mut sum, mut slope) = (1.0, 0.0, 1.0, 0.0);
        for k in counting() {
            let share = 1.0 / (a + k);
            (term, harmonic) = (term * (x * share), harmonic + share);
            (sum, slope) = (sum + term, slope - term * harmonic);
            if term <= sum * f64::EPSILON / 8.0 {
                break;
            }
        }
        let slope = front * (slope + sum * log_slope(a + 1.0));
        return Tail::Lower(Sloped { value: front * sum, slope });
    }
    // Legendre's fraction by Lentz's method, with the slopes of the logarithms of its parts.
    let first = x + 1.0 - a;
    let (mut c, mut d, mut fraction) = (f64::INFINITY, 1.0 / first, 1.0 / first);
    let (mut c_slope, mut d_slope, mut slope) = (0.0, d, d);
    for k in counting() {
        let (numerator, term) = (k * (a - k), first + 2.0 * k);
        let (next_c, next_d) = (term + numerator / c, 1.0 / (term + numerator * d));
        c_slope = ((k - numerator * c_slope) / c - 1.0) / next_c;
        d_slope = (1.0 - (k + numerator * d_slope) * d) * next_d;
        (c, d) = (next_c, next_d);
        (fraction, slope) = (fraction * (c * d), slope + (c_slope + d_slope));
        let is_settled = |change: f64| change.abs() <= 2.0 * f64::EPSILON;
        if is_settled(c * d - 1.0) && (!SLOPE || is_settled(c_slope + d_slope)) {
            break;
        }
    }
    let value = a * front * fraction;
    Tail::Upper(Sloped { value, slope: value * (slope + log_slope(a)) })
}

/// Temme's expansion for large `a`. Its coefficients are needed only near `x = a`, since elsewhere
/// the tail underflows.
fn uniform_expansion(a: f64, x: f64) -> Tail {
    #[rustfmt::skip]
    const FIRST: [f64; 8] = [
        -1.0 / 3.0, 1.0 / 12.0, -2.0 / 135.0, 1.0 / 864.0, 1.0 / 2835.0, -139.0 / 777_600.0,
        1.0 / 25515.0, -571.0 / 261_273_600.0,
    ];
    const SECOND: [f64; 4] = [-1.0 / 540.0, -1.0 / 288.0, 1.0 / 378.0, -77.0 / 77760.0];
    let (exponent, excess) = (deviance(a, x, x - a).min(800.0), (x - a) / a);
    let eta = (2.0 * exponent / a).sqrt().copysign(excess);
    let density = (-exponent).exp() / TAU.sqrt() / a.sqrt();
    let second = polynomial(&SECOND, eta) / a;
    let correction = polynomial(&FIRST, eta) + second;
    let steepness: [f64; 7] = std::array::from_fn(|k| FIRST[k + 1] * (k + 1) as f64);
    let excess = excess.clamp(-0.5, 1.0);
    let over_eta = |small: f64| if eta == 0.0 { 1.0 } else { small / eta };
    let slope = over_eta(excess.ln_1p()) + (excess.ln_1p() - 0.5 / a) * correction
        - (polynomial(&steepness, eta) * over_eta(excess) + second) / a;
    let normal = libm::erfc(exponent.sqrt()) / 2.0;
    let (skew, slope) = (density * correction, density * slope);
    match x < a {
        true => Tail::Lower(Sloped { value: normal - skew, slope: -slope }),
        false => Tail::Upper(Sloped { value: normal + skew, slope }),
    }
}

pub(super) fn lower_gamma(a: f64, x: f64) -> f64 {
    match gamma_tail::<false>(a, x) {
        Tail::Lower(tail) => tail.value.clamp(0.0, 1.0),
        Tail::Upper(tail) => 1.0 - tail.value,
    }
}

pub(super) fn upper_gamma(a: f64, x: f64) -> f64 {
    // The lower function is so near 1 here that its complement would keep few digits.
    if a > 0.0 && a < 0.5 && x > 0.0 && x < a + 1.0 {
        let exponent = a * x.ln() - log_factorial(a);
        let rest = super::series(24, |k| -x / k, |k| if k == 0.0 { 0.0 } else { a / (a + k) });
        return -exponent.exp_m1() - exponent.exp() * rest;
    }
    match gamma_tail::<false>(a, x) {
        Tail::Lower(tail) => 1.0 - tail.value,
        Tail::Upper(tail) => tail.value,
    }
}

pub(super) fn lower_gamma_slope(a: f64, x: f64) -> f64 {
    match gamma_tail::<true>(a, x) {
        Tail::Lower(tail) => tail.slope,
        Tail::Upper(tail) => -tail.slope,
    }
}

pub(super) fn beta(a: f64, b: f64, x: f64) -> f64 {
    if !(a > 0.0 && b > 0.0 && (0.0..=1.0).contains(&x)) || a.min(b) == f64::INFINITY {
        return f64::NAN;
    } else if x == 0.0 || x == 1.0 {
        return x;
    } else if a + b == f64::INFINITY {
        return if a > b { 0.0 } else { 1.0 };
    }
    let (y, total) = (1.0 - x, a + b);
    let excess = x * b - y * a;
    let exponent = deviance(a, x * total, excess) + deviance(b, y * total, -excess);
    let spread = a.sqrt() * (b / total).sqrt();
    if a.min(b) >= LARGE_BETA {
        let skew = (-exponent).exp() / TAU.sqrt() * ((b - a) / total) / (3.0 * spread);
        return libm::erfc(-exponent.sqrt().copysign(excess)) / 2.0 + skew;
    }
    // `x^a y^b / B(a, b)`
    let errors = stirling_error(total) - stirling_error(a) - stirling_error(b);
    let front = (errors - exponent).exp() * spread / TAU.sqrt();
    let value = match excess <= y - x {
        true => front * beta_fraction([a, b], [x, y], -excess),
        false => 1.0 - front * beta_fraction([b, a], [y, x], excess),
    };
    value.clamp(0.0, 1.0)
}

/// The even part of the continued fraction, in DiDonato and Morris's form. It takes `a y - b x` as
/// given, and so does not cancel when one parameter is huge.
fn beta_fraction([a, b]: [f64; 2], [x, y]: [f64; 2], shortfall: f64) -> f64 {
    let first = a / (a + 1.0) * (shortfall + 1.0);
    let (mut c, mut d, mut fraction) = (first, 0.0, first);
    for k in counting() {
        let (before, span) = (a + (k - 1.0), a + (2.0 * k - 1.0));
        let weight = k * ((b - k) * x) / span;
        let numerator = before / span * weight * ((before + b) * x);
        let term = k + weight + (a + k) / (span + 2.0) * (shortfall + 1.0 + k * (1.0 + y));
        (c, d) = (term + numerator / c, 1.0 / (term + numerator * d));
        fraction *= c * d;
        if (c * d - 1.0).abs() <= 2.0 * f64::EPSILON || fraction.is_nan() {
            break;
        }
    }
    1.0 / fraction
}
