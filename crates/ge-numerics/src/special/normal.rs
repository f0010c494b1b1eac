//! The complementary error function, and the inverses.

use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

use super::series;
use super::table::Table;

pub(super) fn erfc(x: f64) -> f64 {
    static CENTRE: Table = Table::new([-6.0, 6.0], 32.0, libm::erfc);
    if x.abs() < 6.0 && x != 0.0 { CENTRE.at(x) } else { libm::erfc(x) }
}

/// `erfinv(y) / y`, of the root of `-log(1 - y²)`. In that it is nearly a line.
static INVERSE: Table = Table::new([0.0, 28.0], 8.0, |root| {
    let y = (-(-root * root).exp_m1()).sqrt();
    let log_of_tail = -root * root - y.ln_1p();
    let newton = |x: f64| match y < 0.5 {
        true => x - (libm::erf(x) - y) * (x * x).exp() / FRAC_2_SQRT_PI,
        false => {
            let scaled = scaled_erfc(x);
            x + (scaled.ln() - x * x - log_of_tail) * scaled / FRAC_2_SQRT_PI
        }
    };
    (0..7).fold(root, |x, _| newton(x)) / y
});

/// `exp(x²) erfc(x)`
fn scaled_erfc(x: f64) -> f64 {
    if x < 8.0 {
        return libm::erfc(x) * (x * x).exp();
    }
    series(24, |k| (0.5 - k) / (x * x), |_| 1.0) * FRAC_2_SQRT_PI / (2.0 * x)
}

/// `erfinv(y)`, given `1 - y²` too.
#[inline]
fn inverse(y: f64, rest: f64) -> f64 {
    y * if rest == 0.0 { f64::INFINITY } else { INVERSE.at(rest.ln().abs().sqrt()) }
}

pub(super) fn erfinv(y: f64) -> f64 {
    inverse(y, (1.0 - y) * (1.0 + y))
}

pub(super) fn quantile(p: f64) -> f64 {
    SQRT_2 * inverse(2.0 * p - 1.0, 4.0 * p * (1.0 - p))
}
