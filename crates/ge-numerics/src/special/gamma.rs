//! Relatives of the gamma function.

use std::f64::consts::{EULER_GAMMA, PI, TAU};

use super::table::Table;
use super::{polynomial, series};

/// From here on, the asymptotic series are right to the last place.
const LARGE: f64 = 10.0;

/// The Bernoulli numbers B₂, B₄, ...
const BERNOULLI: [f64; 10] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
    -174_611.0 / 330.0,
];

/// The sum of `B(n) / divisor(n) / x^(n - 2)` over even `n`.
#[inline]
fn bernoulli_series(x: f64, divisor: impl Fn(f64) -> f64) -> f64 {
    let terms: [f64; 10] = std::array::from_fn(|k| BERNOULLI[k] / divisor(2.0 * k as f64 + 2.0));
    polynomial(&terms, 1.0 / (x * x))
}

/// What Stirling's formula leaves out of `log Γ(x)`.
pub(super) fn stirling_error(x: f64) -> f64 {
    if x < LARGE {
        return libm::lgamma(x) - (x - 0.5) * x.ln() + x - TAU.ln() / 2.0;
    }
    bernoulli_series(x, |n| n * (n - 1.0)) / x
}

/// `log Γ(1 + x)` for `x` from 0 to 1/2, without rounding the sum.
pub(super) fn log_factorial(x: f64) -> f64 {
    static OVER_X: Table = Table::new([0.0, 0.5], 16.0, |x| {
        x * series(56, |_| -x, |k| zeta(k + 2.0, 1.0) / (k + 2.0)) - EULER_GAMMA
    });
    x * OVER_X.at(x)
}

pub(super) fn digamma(x: f64) -> f64 {
    /// The positive zero, as the nearest float and what that leaves.
    const ZERO: [f64; 2] = [1.461_632_144_968_362_2, 9.549_995_429_965_697e-17];
    static OVER_DISTANCE: Table =
        Table::new([1.0, 2.0], 16.0, |x| series(40, |_| ZERO[0] - x, |k| zeta(k + 2.0, ZERO[0])));
    if x <= 0.0 {
        let fraction = x - x.round();
        return if fraction == 0.0 {
            f64::NAN
        } else {
            digamma(1.0 - x) - PI / (PI * fraction).tan()
        };
    } else if x >= LARGE {
        return x.ln() - (0.5 + bernoulli_series(x, |n| n) / x) / x;
    }
    let (mut x, mut sum) = if x < 1.0 { (x + 1.0, -1.0 / x) } else { (x, 0.0) };
    while x > 2.0 {
        x -= 1.0;
        sum += 1.0 / x;
    }
    sum + (x - ZERO[0] - ZERO[1]) * OVER_DISTANCE.at(x)
}

/// The sum of `(q + k)^-x` for `k` from 0: its first terms, then Euler and Maclaurin's for the rest.
pub(super) fn zeta(x: f64, q: f64) -> f64 {
    if x == 1.0 {
        return f64::INFINITY;
    } else if x < 1.0 || x.is_nan() || q.is_nan() {
        return f64::NAN;
    } else if q <= 0.0 {
        let (fraction, is_even) = (q - q.floor(), x % 2.0 == 0.0);
        if fraction == 0.0 || x.fract() != 0.0 {
            return if fraction == 0.0 && is_even { f64::INFINITY } else { f64::NAN };
        }
        let negative_terms = zeta(x, 1.0 - fraction) - zeta(x, 1.0 - q);
        return zeta(x, fraction) + if is_even { negative_terms } else { -negative_terms };
    }
    let (mut sum, mut base, mut power) = (0.0, q, q.powf(-x));
    while base < LARGE + x && power > sum * f64::EPSILON / 16.0 {
        (sum, base) = (sum + power, base + 1.0);
        power = base.powf(-x);
    }
    if base < LARGE + x || power == 0.0 {
        return sum + power;
    }
    let (mut rest, mut factor) = (base / (x - 1.0) + 0.5, x / (2.0 * base));
    for (k, bernoulli) in BERNOULLI.into_iter().enumerate() {
        let n = 2.0 * k as f64 + 2.0;
        rest += bernoulli * factor;
        factor *= (x + n - 1.0) * (x + n) / ((n + 1.0) * (n + 2.0) * base * base);
    }
    sum + power * rest
}
