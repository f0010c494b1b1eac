//! Bessel's functions, and the integrals of Dawson, Spence and Fresnel, and the exponential one.

use std::f64::consts::{EULER_GAMMA, FRAC_PI_2, PI, TAU};

use num_complex::Complex64;

use super::series;
use super::table::{Table, squeezed, unsqueezed};

const WHOLE: [f64; 2] = [0.0, 1.0];

/// `exp(-x) I(x)` of order 0 or 1, divided by `x` to that order.
fn scaled_bessel(order: f64, x: f64) -> f64 {
    if x < 22.0 {
        return series(60, |k| x * x / (4.0 * k * (k + order)), |_| 1.0) * (-x).exp()
            / (1.0 + order);
    }
    let ratio = |k: f64| ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k * x);
    series(36, ratio, |_| 1.0) / (TAU * x).sqrt() / x.powf(order)
}

pub(super) fn bessel_i0e(x: f64) -> f64 {
    static LEVELLED: Table =
        Table::new(WHOLE, 64.0, |t| scaled_bessel(0.0, unsqueezed(t)) / t.sqrt());
    let t = squeezed(x.abs());
    if x == 0.0 { 1.0 } else { LEVELLED.at(t) * t.sqrt() }
}

pub(super) fn bessel_i1e(x: f64) -> f64 {
    static LEVELLED: Table =
        Table::new(WHOLE, 64.0, |t| scaled_bessel(1.0, unsqueezed(t)) / (t * t.sqrt()));
    let t = squeezed(x.abs());
    LEVELLED.at(t) * t.sqrt() * (x.clamp(f64::MIN, f64::MAX) * t)
}

pub(super) fn dawson(x: f64) -> f64 {
    static LEVELLED: Table = Table::new(WHOLE, 128.0, |t| {
        let square = unsqueezed(t).powi(2);
        let over_x = match square < 44.0 {
            true => series(140, |k| square / k, |k| 1.0 / (2.0 * k + 1.0)) * (-square).exp(),
            false => series(40, |k| (k - 0.5) / square, |_| 1.0) / (2.0 * square),
        };
        over_x / (t * t)
    });
    let t = squeezed(x.abs());
    LEVELLED.at(t) * t * (x.clamp(f64::MIN, f64::MAX) * t)
}

/// `(Ei(x) - γ - log x) / x`
fn entire_exponential(x: f64) -> f64 {
    series(140, |k| x / (k + 1.0), |k| 1.0 / (k + 1.0))
}

pub(super) fn exponential(x: f64) -> f64 {
    static NEAR: Table = Table::new([0.0, 4.0], 4.0, entire_exponential);
    static FAR: Table = Table::new([0.0, 0.5], 256.0, |t| match unsqueezed(t) {
        x @ ..44.0 => (EULER_GAMMA + x.ln() + x * entire_exponential(x)) * x * (-x).exp(),
        x => series(42, |k| k / x, |_| 1.0),
    });
    match x {
        ..4.0 => EULER_GAMMA + x.ln() + x * NEAR.at(x.max(0.0)),
        f64::INFINITY => x,
        _ => {
            let root = (x / 2.0).exp();
            root * (FAR.at(squeezed(x)) / x) * root
        }
    }
}

pub(super) fn spence(x: f64) -> f64 {
    /// The dilogarithm, for `w` from 0 to 1/2.
    fn dilogarithm(w: f64) -> f64 {
        static OVER_W: Table =
            Table::new([0.0, 0.5], 32.0, |w| series(56, |_| w, |k| (k + 1.0).powi(-2)));
        w * OVER_W.at(w)
    }
    let reflected = |x: f64, log: f64| PI * PI / 6.0 - log * (-x).ln_1p() - dilogarithm(x);
    match x {
        0.0 => PI * PI / 6.0,
        f64::INFINITY => -x,
        ..0.5 => reflected(x, x.ln()),
        ..=1.0 => dilogarithm(1.0 - x),
        ..=2.0 => -x.ln().powi(2) / 2.0 - dilogarithm((x - 1.0) / x),
        _ => -x.ln().powi(2) / 2.0 - reflected(1.0 / x, -x.ln()),
    }
}

/// Below this the Fresnel integrals come from their series.
const FRESNEL_NEAR: f64 = 1.5;

/// The cosine integral over `x` or, with `odd` 1, the sine integral over `π x³ / 2`.
fn fresnel_series(odd: f64, x: f64) -> f64 {
    let angle = FRAC_PI_2 * x * x;
    let ratio = |k: f64| -angle * angle / ((2.0 * k + odd) * (2.0 * k + odd - 1.0));
    series(20, ratio, |k| 1.0 / (4.0 * k + 2.0 * odd + 1.0))
}

/// `x (g + i f)` of the auxiliary functions, by the continued fraction of `erfc`.
fn fresnel_auxiliaries(x: f64) -> Complex64 {
    let term = |k: f64| Complex64::new(4.0 * k + 1.0, -PI * x * x);
    let step = |tail: Complex64, k: f64| term(k - 1.0) - 2.0 * k * (2.0 * k - 1.0) / tail;
    x * x / (1..=100).rev().map(f64::from).fold(term(100.0), step)
}

/// The cosine and the sine integral, of a positive `x` that is not near.
fn fresnel_far(x: f64) -> [f64; 2] {
    static F: Table = Table::new([0.0, 0.75], 64.0, |t| fresnel_auxiliaries(unsqueezed(t)).im);
    static G: Table = Table::new([0.0, 0.75], 64.0, |t| fresnel_auxiliaries(unsqueezed(t)).re);
    if x > 1e17 {
        return [0.5; 2];
    }
    // Whole turns are dropped from the square of the leading bits, which is exact.
    let leading = f64::from_bits(x.to_bits() & !((1 << 27) - 1));
    let turns = leading * leading / 4.0;
    let turns = (turns - turns.trunc()) + (x - leading) * (x + leading) / 4.0;
    let ((sin, cos), t) = ((TAU * turns).sin_cos(), squeezed(x));
    let (f, g) = (F.at(t) / x, G.at(t) / x);
    [0.5 + f * sin - g * cos, 0.5 - f * cos - g * sin]
}

pub(super) fn fresnel_cos(x: f64) -> f64 {
    static NEAR: Table = Table::new([0.0, FRESNEL_NEAR], 16.0, |x| fresnel_series(0.0, x));
    match x.abs() {
        size @ ..FRESNEL_NEAR => x * NEAR.at(size),
        size => fresnel_far(size)[0].copysign(x),
    }
}

pub(super) fn fresnel_sin(x: f64) -> f64 {
    static NEAR: Table = Table::new([0.0, FRESNEL_NEAR], 16.0, |x| fresnel_series(1.0, x));
    match x.abs() {
        size @ ..FRESNEL_NEAR => FRAC_PI_2 * x.powi(3) * NEAR.at(size),
        size => fresnel_far(size)[1].copysign(x),
    }
}
