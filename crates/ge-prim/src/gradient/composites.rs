//! The derivatives of composites. A kind without a rule of its own is differentiated as its body.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::control::replay;
use super::products::{product, transposed};
use super::sweep::{Forward, Gradients};
use crate::Scalar::*;
use crate::{Attention, Composite, Dim, Gate, Lowering, Norm, Prim, Reduction, Result};
use crate::{Statistic, Type, ValueId};

/// Beyond this the slope of every gate is 0 or 1 to the last bit, and its formula might overflow.
const SATURATED: f64 = 1e3;

pub(super) fn rule(
    cx: &mut Lowering,
    kind: &Composite,
    f: &Forward,
    cotangents: &[Option<ValueId>],
) -> Result<Gradients> {
    let found = match (kind, cotangents) {
        (Composite::Gated(gate), &[Some(g)]) => f.each(|_| gated(cx, *gate, f.operands[0], g))?,
        (Composite::Softmax { axes, log }, &[Some(g)]) => f.each(|_| {
            let (y, g) = (cx.widen(f.y)?, cx.widen(g)?);
            if *log { log_softmax(cx, axes, y, g) } else { softmax(cx, axes, y, g) }
        })?,
        (Composite::Norm(how), _) => norm(cx, how, f, cotangents)?,
        (Composite::Attention(how), &[Some(g)]) => attention(cx, how, f, g)?,
        _ => f.through(cx, cotangents, |cx, operands| {
            replay(cx, &cx.trace.program.body_of(kind, operands), operands)
        })?,
    };
    let narrowed = |(g, &x): (Option<_>, _)| g.map(|g| cx.cast(g, cx.data_type(x))).transpose();
    found.into_iter().zip(f.operands).map(narrowed).collect()
}

/// `x * scale + shift`
fn line(cx: &mut Lowering, x: ValueId, scale: f64, shift: f64) -> Result<ValueId> {
    let scaled = cx.map_with(Mul, x, scale)?;
    cx.map_with(Add, scaled, shift)
}

/// The slope of `x * share(x)` is `share + x * share'`.
fn gated(cx: &mut Lowering, gate: Gate, x: ValueId, g: ValueId) -> Result<ValueId> {
    let (x, g) = (cx.widen(x)?, cx.widen(g)?);
    let x = cx.map_with(Max, x, -SATURATED)?;
    let x = cx.map_with(Min, x, SATURATED)?;
    let (square, root) = (cx.mul(x, x)?, FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
    let logistic = |cx: &mut Lowering, x: ValueId| -> Result<_> {
        let share = cx.map(Sigmoid, [x])?;
        let rest = cx.map_from(Sub, 1.0, share)?;
        Ok((share, cx.mul(share, rest)?))
    };
    let (share, rise) = match gate {
        Gate::Silu => logistic(cx, x)?,
        Gate::Gelu => {
            let (scaled, exponent) =
                (cx.map_with(Mul, x, FRAC_1_SQRT_2)?, cx.map_with(Mul, square, -0.5)?);
            let (curve, bell) = (cx.map(Erf, [scaled])?, cx.map(Exp, [exponent])?);
            (line(cx, curve, 0.5, 0.5)?, cx.map_with(Mul, bell, root / 2.0)?)
        }
        // Its share, (1 + tanh(u)) / 2, is sigmoid(2u).
        Gate::GeluTanh => {
            let (linear, cubic) = (2.0 * root, 2.0 * root * 0.044715);
            let (factor, steepness) =
                (line(cx, square, cubic, linear)?, line(cx, square, 3.0 * cubic, linear)?);
            let argument = cx.mul(x, factor)?;
            let (share, rise) = logistic(cx, argument)?;
            (share, cx.mul(rise, steepness)?)
        }
        Gate::HardSwish => {
            let (is_off, is_on) = (cx.map_with(Le, x, -3.0)?, cx.map_from(Le, 3.0, x)?);
            let slope = line(cx, x, 1.0 / 3.0, 0.5)?;
            let between = cx.mul(g, slope)?;
            let upper = cx.select(is_on, g, between)?;
            return cx.replace(is_off, 0.0, upper);
        }
    };
    let rise = cx.mul(x, rise)?;
    let slope = cx.add(share, rise)?;
    cx.mul(g, slope)
}

fn softmax(cx: &mut Lowering, axes: &[usize], y: ValueId, g: ValueId) -> Result<ValueId> {
    let weighted = cx.mul(g, y)?;
    let expected = cx.reduce(Reduction::Sum, weighted, axes)?;
    let excess = cx.sub(g, expected)?;
    cx.mul(excess, y)
}

fn log_softmax(cx: &mut Lowering, axes: &[usize], y: ValueId, g: ValueId) -> Result<ValueId> {
    let (shares, total) = (cx.map(Exp, [y])?, cx.reduce(Reduction::Sum, g, axes)?);
    let expected = cx.mul(shares, total)?;
    cx.sub(g, expected)
}

/// A statistic of a norm: the one that its operator made, if it did.
fn statistic(cx: &mut Lowering, norm: ValueId, which: Statistic) -> Result<ValueId> {
    const NEARBY: usize = 32;
    let nearby = cx.trace.program.values[norm.index()..].iter().take(NEARBY);
    let is_it = |x: &crate::Value| x.prim == Prim::Result(which as usize) && x.operands[0] == norm;
    match nearby.into_iter().position(is_it) {
        Some(distance) => Ok(ValueId::from_index(norm.index() + distance)),
        None => cx.statistic(norm, which),
    }
}

/// With `z` for the normalised `x`, the gradient by `x` is `rstd * (dz - tilt * z) + level`, where
/// `tilt` and `level` are one number a row.
fn norm(
    cx: &mut Lowering,
    how: &Norm,
    f: &Forward,
    cotangents: &[Option<ValueId>],
) -> Result<Gradients> {
    let of = |statistic: Statistic| cotangents.get(statistic as usize).copied().flatten();
    let (mut x, rstd) = (cx.widen(f.operands[0])?, statistic(cx, f.y, Statistic::Rstd)?);
    if how.centred {
        let mean = statistic(cx, f.y, Statistic::Mean)?;
        x = cx.sub(x, mean)?;
    }
    let (z, g) = (cx.mul(x, rstd)?, cx.or_zeros(cotangents[0], f.y)?);
    let (g, shape) = (cx.widen(g)?, cx.shape(x)?);
    let count: Dim = how.axes.iter().map(|&axis| &shape[axis]).product();
    let count = cx.size_scalar(count, cx.data_type(x))?;
    f.each(|k| match k {
        0 => {
            let dz = if how.has_gain { cx.mul(g, f.operands[1])? } else { g };
            let moments = cx.mul(dz, z)?;
            let mut tilt = cx.reduce(Reduction::Sum, moments, &how.axes)?;
            if let Some(of_rstd) = of(Statistic::Rstd) {
                let term = cx.mul(of_rstd, rstd)?;
                tilt = cx.add(tilt, term)?;
            }
            let tilt = cx.div(tilt, count)?;
            let tilted = cx.mul(z, tilt)?;
            let mut flat = cx.sub(dz, tilted)?;
            if how.centred {
                let level = cx.mean(dz, &how.axes)?;
                flat = cx.sub(flat, level)?;
            }
            let mut dx = cx.mul(flat, rstd)?;
            let twice = cx.add(x, x)?;
            let of_variance = of(Statistic::Variance).map(|g| cx.mul(g, twice)).transpose()?;
            for term in
                [of(Statistic::Mean).filter(|_| how.centred), of_variance].into_iter().flatten()
            {
                let term = cx.div(term, count)?;
                dx = cx.add(dx, term)?;
            }
            Ok(dx)
        }
        1 if how.has_gain => {
            let terms = cx.mul(g, z)?;
            cx.sum_like(terms, f.operands[k])
        }
        _ => cx.sum_like(g, f.operands[k]),
    })
}

/// The weights are made again. Those of a query that sees no key are zeros, and pass nothing on.
fn attention(cx: &mut Lowering, how: &Attention, f: &Forward, g: ValueId) -> Result<Gradients> {
    let types: Vec<&Type> = f.operands.iter().map(|&x| cx.ty(x)).collect();
    let mut weights = replay(cx, &how.weights(&types), f.operands)?[0];
    if how.hiding.is_some_and(|hiding| hiding.filler.get() == f64::NEG_INFINITY) {
        weights = cx.keep_if(f.operands[f.operands.len() - 1], weights)?;
    }
    let [q, k, v, g] = [f.operands[0], f.operands[1], f.operands[2], g].map(|x| cx.widen(x));
    let (q, k, v, g) = (q?, k?, v?, g?);
    let of_weights = product(cx, [weights, v], g, 0)?;
    let of_weights = cx.shaped_like(of_weights, weights)?;
    let of_scores = softmax(cx, &[cx.rank(weights)? - 1], weights, of_weights)?;
    let visible = match how.hiding {
        Some(_) => cx.keep_if(f.operands[f.operands.len() - 1], of_scores)?,
        None => of_scores,
    };
    f.each(|side| match side {
        0 | 1 => {
            let unscaled = if side == 0 {
                let columns = transposed(cx, k)?;
                product(cx, [q, columns], visible, 0)?
            } else {
                let (columns, by_key) = (transposed(cx, q)?, transposed(cx, visible)?);
                product(cx, [k, columns], by_key, 0)?
            };
            cx.map_with(Mul, unscaled, how.scale.get())
        }
        2 => product(cx, [weights, v], g, 1),
        _ if how.hiding.is_some_and(|hiding| hiding.before_bias) => {
            cx.sum_like(of_scores, f.operands[3])
        }
        _ => cx.sum_like(visible, f.operands[3]),
    })
}
