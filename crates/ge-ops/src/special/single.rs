//! Formulas for float32. Each polynomial is a least-squares fit at Chebyshev points, with a relative
//! error under 7e-8, and lists its highest power first.

use ge_prim::term::{Operand, Term};

fn polynomial<'f>(coefficients: &[f64], x: Term<'f>) -> Term<'f> {
    coefficients[1..].iter().fold(coefficients[0].beside(x), |sum, &next| sum * x + next)
}

pub(super) fn erfc(x: Term) -> Term {
    /// The result is 0 from here on.
    const FARTHEST: f64 = 10.5;
    /// `exp(x²) erfc(x) / t`, of `t - 1/2`, where `t` is `2 / (2 + x)`.
    const SCALED: [f64; 9] = [
        -0.060205211,
        0.04908348,
        0.095478737,
        -0.10315584,
        -0.17187052,
        0.14575014,
        0.55893911,
        0.68716083,
        0.51079137,
    ];
    let size = x.abs().min(FARTHEST);
    // The square of this is exact, which keeps the digits of the tail.
    let coarse = (size * 64.0).floor() * (1.0 / 64.0);
    let t = 2.0 / (size + 2.0);
    let scaled = polynomial(&SCALED, t - 0.5) * t;
    let tail = scaled * ((coarse - size) * (coarse + size)).exp() * (-coarse.square()).exp();
    x.below(0.0).pick(2.0 - tail, tail.replaced_if(x.equals(0.0), 1.0))
}

pub(super) fn erfinv(y: Term) -> Term {
    /// `erfinv(y) / y`, of `w - 5/2`, where `w` is `-log(1 - y²)` and under 5.
    const CENTRE: [f64; 10] = [
        -8.9414141e-9,
        2.32648e-8,
        4.6826697e-7,
        -3.4630931e-6,
        -4.9730697e-6,
        0.00021834589,
        -0.0012527252,
        -0.0041773885,
        0.24664028,
        1.5014094,
    ];
    /// The same of `sqrt(w) - 3`, for `w` up to 16.
    const TAIL: [f64; 9] = [
        -0.00019965611,
        0.0001007448,
        0.0013485716,
        -0.0036732468,
        0.0057398478,
        -0.0076225004,
        0.009438822,
        1.0016741,
        2.8329769,
    ];
    let w = -((1.0 - y) * (1.0 + y)).ln();
    let ratio = w.below(5.0).pick(polynomial(&CENTRE, w - 2.5), polynomial(&TAIL, w.sqrt() - 3.0));
    y * ratio.replaced_if(w.equals(f64::INFINITY), f64::INFINITY)
}
