//! The derivatives of the special functions, and of two operators that are procedures.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, SQRT_2};

use ge_prim::Dim;

use super::{Kept, Results, Rules, Writer, only};
use crate::Result;
use crate::es::TensorHolder;

pub(super) const RULES: Rules = &[
    (&["Erfc"], 0, |w, k| bell(w, k, &k.x[0], -1.0, -FRAC_2_SQRT_PI)),
    (&["Erfinv"], 0, |w, k| bell(w, k, &k.y[0], 1.0, FRAC_2_SQRT_PI.recip())),
    (&["Ndtri"], 0, |w, k| bell(w, k, &k.y[0], 0.5, 2.0 * SQRT_2 / FRAC_2_SQRT_PI)),
    (&["Lgamma"], 0, |w, k| sloped(op!(w, "Digamma"(&k.x[0]))?, w, k)),
    (&["Digamma"], 0, |w, k| sloped(op!(w, "Zeta"(w.number(2.0, k.data_type)?, &k.x[0]))?, w, k)),
    (&["Expint"], 0, |w, k| sloped(op!(w, "Div"(op!(w, "Exp"(&k.x[0]))?, &k.x[0]))?, w, k)),
    (&["FresnelCos"], 0, |w, k| sloped(op!(w, "Cos"(square(w, k, &k.x[0], FRAC_PI_2)?))?, w, k)),
    (&["FresnelSin"], 0, |w, k| sloped(op!(w, "Sin"(square(w, k, &k.x[0], FRAC_PI_2)?))?, w, k)),
    (&["Dawsn"], 0, dawson),
    (&["Spence"], 0, spence),
    (&["BesselI0e", "BesselI1e"], 0, bessel),
    (&["Zeta"], 0, zeta),
    (&["Igamma", "Igammac"], 0, incomplete_gamma),
    (&["Betainc"], 0, incomplete_beta),
    (&["CumulativeLogsumexp", "CumulativeLogsumexpD"], 0, running_log_sum),
    (&["NthElement"], 0, nth_element),
];

fn sloped(slope: TensorHolder, w: &mut Writer, k: &Kept) -> Result<Results> {
    only(op!(w, "Mul"(k.g, slope)))
}

/// The gradient by one of several inputs, which broadcast.
fn by(slope: TensorHolder, input: usize, w: &mut Writer, k: &Kept) -> Result<Option<TensorHolder>> {
    let whole = op!(w, "Mul"(k.g, slope))?;
    w.unbroadcast(&whole, &k.x[input]).map(Some)
}

/// `factor * x * x`
fn square(w: &mut Writer, k: &Kept, x: &TensorHolder, factor: f64) -> Result<TensorHolder> {
    op!(w, "Mul"(op!(w, "Square"(x))?, w.number(factor, k.data_type)?))
}

/// For the slope `height * exp(rate * x * x)`.
fn bell(w: &mut Writer, k: &Kept, x: &TensorHolder, rate: f64, height: f64) -> Result<Results> {
    let curve = op!(w, "Exp"(square(w, k, x, rate)?))?;
    sloped(op!(w, "Mul"(curve, w.number(height, k.data_type)?))?, w, k)
}

/// `slope`, which divides by zero where `x` is `at`, with its limit there.
fn mended(w: &mut Writer, k: &Kept, slope: TensorHolder, at: f64, limit: f64) -> Result<Results> {
    let is_there = op!(w, "Equal"(&k.x[0], w.number(at, k.data_type)?))?;
    sloped(op!(w, "SelectV2"(is_there, w.number(limit, k.data_type)?, slope))?, w, k)
}

fn dawson(w: &mut Writer, k: &Kept) -> Result<Results> {
    let product = op!(w, "Mul"(&k.x[0], &k.y[0]))?;
    sloped(op!(w, "Sub"(w.number(1.0, k.data_type)?, op!(w, "Add"(&product, &product))?))?, w, k)
}

fn spence(w: &mut Writer, k: &Kept) -> Result<Results> {
    let rest = op!(w, "Sub"(w.number(1.0, k.data_type)?, &k.x[0]))?;
    let slope = op!(w, "Div"(op!(w, "Log"(&k.x[0]))?, rest))?;
    mended(w, k, slope, 1.0, -1.0)
}

fn bessel(w: &mut Writer, k: &Kept) -> Result<Results> {
    let (x, y) = (&k.x[0], &k.y[0]);
    let decay = op!(w, "Mul"(op!(w, "Sign"(x))?, y))?;
    if k.node.op_type == "BesselI0e" {
        return sloped(op!(w, "Sub"(op!(w, "BesselI1e"(x))?, decay))?, w, k);
    }
    let rise = op!(w, "Sub"(op!(w, "BesselI0e"(x))?, op!(w, "Div"(y, x))?))?;
    let slope = op!(w, "Sub"(rise, decay))?;
    mended(w, k, slope, 0.0, 0.5)
}

fn zeta(w: &mut Writer, k: &Kept) -> Result<Results> {
    let next = op!(w, "Zeta"(op!(w, "Add"(&k.x[0], w.number(1.0, k.data_type)?))?, &k.x[1]))?;
    Ok(vec![None, by(op!(w, "Mul"(op!(w, "Neg"(&k.x[0]))?, next))?, 1, w, k)?])
}

/// `log(x^(a - 1) / Γ(a))`
fn log_power(w: &mut Writer, k: &Kept, a: &TensorHolder, x: &TensorHolder) -> Result<TensorHolder> {
    let exponent = op!(w, "Sub"(a, w.number(1.0, k.data_type)?))?;
    op!(w, "Sub"(op!(w, "Xlogy"(exponent, x))?, op!(w, "Lgamma"(a))?))
}

fn incomplete_gamma(w: &mut Writer, k: &Kept) -> Result<Results> {
    let (a, x, mut found) = (&k.x[0], &k.x[1], Vec::new());
    let density = op!(w, "Exp"(op!(w, "Sub"(log_power(w, k, a, x)?, x))?))?;
    for (input, slope) in [op!(w, "IgammaGradA"(a, x))?, density].into_iter().enumerate() {
        let slope = if k.node.op_type == "Igammac" { op!(w, "Neg"(slope))? } else { slope };
        found.push(by(slope, input, w, k)?);
    }
    Ok(found)
}

fn incomplete_beta(w: &mut Writer, k: &Kept) -> Result<Results> {
    let (a, b, x) = (&k.x[0], &k.x[1], &k.x[2]);
    let rest = op!(w, "Sub"(w.number(1.0, k.data_type)?, x))?;
    let powers = op!(w, "Add"(log_power(w, k, a, x)?, log_power(w, k, b, &rest)?))?;
    let logarithm = op!(w, "Add"(powers, op!(w, "Lgamma"(op!(w, "Add"(a, b))?))?))?;
    Ok(vec![None, None, by(op!(w, "Exp"(logarithm))?, 2, w, k)?])
}

/// The sum of `g * exp(x - y)` over the later results, in logarithms and so for each sign apart.
fn running_log_sum(w: &mut Writer, k: &Kept) -> Result<Results> {
    let op_type = if k.x.len() == 1 { "CumulativeLogsumexpD" } else { "CumulativeLogsumexp" };
    let (zero, nothing) = (w.number(0.0, k.data_type)?, w.number(f64::NEG_INFINITY, k.data_type)?);
    let [rising, falling] = [k.g.clone(), op!(w, "Neg"(k.g))?].map(|g| {
        let terms = op!(w, "Sub"(op!(w, "Log"(&g))?, &k.y[0]))?;
        let terms = op!(w, "SelectV2"(op!(w, "Greater"(g, &zero))?, terms, &nothing))?;
        let inputs: Vec<_> = [&terms].into_iter().chain(&k.x[1..]).collect();
        let sums =
            k.apply_with(w, op_type, &inputs, vec![("reverse", (!k.flag("reverse")).into())])?;
        op!(w, "Exp"(op!(w, "Add"(sums, &k.x[0]))?))
    });
    only(op!(w, "Sub"(rising?, falling?)))
}

/// Ties share the gradient equally.
fn nth_element(w: &mut Writer, k: &Kept) -> Result<Results> {
    let [y, g] = [&k.y[0], k.g].map(|x| op!(w, "ExpandDims"(x, Dim::from(-1))));
    let ties = op!(w, "Cast"(op!(w, "Equal"(&k.x[0], y?))?; dst_type = k.data_type))?;
    let count = op!(w, "ReduceSum"(&ties, vec![Dim::from(-1)]; keep_dims = true))?;
    only(op!(w, "Mul"(ties, op!(w, "Div"(g?, count))?)))
}
