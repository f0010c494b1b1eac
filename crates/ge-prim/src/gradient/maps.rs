//! The derivatives of the maps.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::cotangent::Cotangent;
use super::sweep::Forward;
use crate::Scalar::{self, *};
use crate::{Lowering, Prim, Result, ValueId};

/// The gradient by operand `k`, in the shape of the result, unless it is zero everywhere.
pub(super) fn rule(
    cx: &mut Lowering,
    scalar: Scalar,
    f: &Forward,
    g: &Cotangent,
    k: usize,
) -> Result<Option<Cotangent>> {
    let (a, b, y) = (f.operands[0], f.operands[f.operands.len() - 1], f.y);
    let value = match (scalar, k) {
        (Sign | Floor | Ceil | Round | Trunc | FloorDiv, _) => return Ok(None),
        (Select, _) => return g.clone().only(cx, a, k == 1).map(Some),
        (Max | Min, _) => {
            return extreme(cx, scalar, [f.operands[k], f.operands[1 - k]], g).map(Some);
        }
        (Pow, _) => return power(cx, f, g, k).map(Some),
        (Atan2, _) => return angle(cx, [a, b], g, k).map(Some),
        (Cast(_), _) => cx.cast(g.value, cx.data_type(a))?,
        (Add, _) | (Sub | Rem | FloorMod, 0) => g.value,
        (Neg | Sub, _) => cx.map(Neg, [g.value])?,
        (Mul, _) => cx.mul(g.value, f.operands[1 - k])?,
        (Div, 0) => cx.div(g.value, b)?,
        (Div | Rem | FloorMod, _) => {
            let quotient = if scalar == Div { cx.div(y, b)? } else { cx.div(a, b)? };
            let slope = match scalar {
                Rem => cx.map(Trunc, [quotient])?,
                FloorMod => cx.map(Floor, [quotient])?,
                _ => quotient,
            };
            let product = cx.mul(g.value, slope)?;
            cx.map(Neg, [product])?
        }
        _ => {
            let (how, slope) = unary(cx, scalar, a, y)?;
            cx.map(how, [g.value, slope])?
        }
    };
    if scalar == Sqrt { flat_at_zero_norm(cx, f, g.with(value)) } else { Ok(g.with(value)) }
        .map(Some)
}

/// The gradient in the shape of operand `k`.
pub(super) fn unbroadcast(
    cx: &mut Lowering,
    g: Cotangent,
    f: &Forward,
    k: usize,
) -> Result<Cotangent> {
    let x = f.operands[k];
    let is_whole = match (cx.shape(x), cx.shape(g.value)) {
        (Ok(narrow), Ok(wide)) => narrow == wide,
        _ => f.operands.iter().all(|&other| other == x || matches!(cx.rank(other), Ok(0))),
    };
    if is_whole && cx.rank(x).is_ok() == cx.rank(f.y).is_ok() {
        return Ok(g);
    }
    let wide = g.settle(cx)?;
    Ok(cx.sum_like(wide, x)?.into())
}

/// What the cotangent is multiplied or divided by.
fn unary(cx: &mut Lowering, scalar: Scalar, x: ValueId, y: ValueId) -> Result<(Scalar, ValueId)> {
    let one_and_square = |cx: &mut Lowering, how: Scalar, x: ValueId| {
        let square = cx.mul(x, x)?;
        cx.map_from(how, 1.0, square)
    };
    Ok(match scalar {
        Abs => (Mul, cx.map(Sign, [x])?),
        Sqrt => (Div, cx.add(y, y)?),
        Exp => (Mul, y),
        Expm1 => (Mul, cx.map(Exp, [x])?),
        Log => (Div, x),
        Log1p => (Div, cx.map_with(Add, x, 1.0)?),
        Sin => (Mul, cx.map(Cos, [x])?),
        Cos => {
            let sine = cx.map(Sin, [x])?;
            (Mul, cx.map(Neg, [sine])?)
        }
        Tan => (Mul, one_and_square(cx, Add, y)?),
        Atan => (Div, one_and_square(cx, Add, x)?),
        Sinh => (Mul, cx.map(Cosh, [x])?),
        Cosh => (Mul, cx.map(Sinh, [x])?),
        Tanh => (Mul, one_and_square(cx, Sub, y)?),
        // Each is the root of a sum of squares, which this cannot overflow.
        Asinh => (Div, cx.map(Cosh, [y])?),
        Acosh => (Div, cx.map(Sinh, [y])?),
        Asin | Acos | Atanh => {
            let (below, above) = (cx.map_from(Sub, 1.0, x)?, cx.map_from(Add, 1.0, x)?);
            let gap = cx.mul(below, above)?;
            let slope = if scalar == Atanh { gap } else { cx.map(Sqrt, [gap])? };
            (Div, if scalar == Acos { cx.map(Neg, [slope])? } else { slope })
        }
        Erf => {
            let square = cx.mul(x, x)?;
            let exponent = cx.map(Neg, [square])?;
            let bell = cx.map(Exp, [exponent])?;
            (Mul, cx.map_with(Mul, bell, FRAC_2_SQRT_PI)?)
        }
        Sigmoid => {
            let rest = cx.map_from(Sub, 1.0, y)?;
            (Mul, cx.mul(y, rest)?)
        }
        _ => return super::sweep::no_derivative(cx, &format!("{} gives no float", scalar.name())),
    })
}

/// A tie is shared equally.
fn extreme(
    cx: &mut Lowering,
    scalar: Scalar,
    [own, rival]: [ValueId; 2],
    g: &Cotangent,
) -> Result<Cotangent> {
    let loses = cx.map(Lt, if scalar == Max { [own, rival] } else { [rival, own] })?;
    let (ties, half) = (cx.map(Eq, [own, rival])?, cx.map_with(Mul, g.value, 0.5)?);
    g.with(cx.select(ties, half, g.value)?).only(cx, loses, false)
}

fn power(cx: &mut Lowering, f: &Forward, g: &Cotangent, k: usize) -> Result<Cotangent> {
    let (base, exponent) = (f.operands[0], f.operands[1]);
    let (slope, is_flat) = if k == 0 {
        let lowered = cx.map_with(Sub, exponent, 1.0)?;
        let power = cx.map(Pow, [base, lowered])?;
        (cx.mul(exponent, power)?, cx.map_with(Eq, exponent, 0.0)?)
    } else {
        let (is_zero, vanishes) = (cx.map_with(Eq, base, 0.0)?, cx.map_from(Le, 0.0, exponent)?);
        let logarithm = cx.map(Log, [base])?;
        (cx.mul(f.y, logarithm)?, cx.map(And, [is_zero, vanishes])?)
    };
    let g = g.with(cx.mul(g.value, slope)?).only(cx, is_flat, false)?;
    if k == 0 { flat_at_zero_norm(cx, f, g) } else { Ok(g) }
}

fn angle(cx: &mut Lowering, [a, b]: [ValueId; 2], g: &Cotangent, k: usize) -> Result<Cotangent> {
    let (a_squared, b_squared) = (cx.mul(a, a)?, cx.mul(b, b)?);
    let radius_squared = cx.add(a_squared, b_squared)?;
    let leg = if k == 0 { b } else { cx.map(Neg, [a])? };
    let (slope, at_origin) = (cx.div(leg, radius_squared)?, cx.map_with(Eq, radius_squared, 0.0)?);
    g.with(cx.mul(g.value, slope)?).only(cx, at_origin, false)
}

/// An operator that takes a root of its own sum computes a norm, whose slope at zero counts as 0.
fn flat_at_zero_norm(cx: &mut Lowering, f: &Forward, g: Cotangent) -> Result<Cotangent> {
    let (program, mut x) = (&cx.trace.program, f.operands[0]);
    if let (Prim::Map(Pow), Some(exponent)) = (&program[f.y].prim, f.operands.get(1)) {
        let numbers = cx.as_constant(*exponent).and_then(ge_ir::Tensor::to_f64s);
        if !numbers.is_some_and(|numbers| numbers.iter().all(|n| (0.0..1.0).contains(n))) {
            return Ok(g);
        }
    }
    while let Prim::Map(Cast(_) | Div | Mul) | Prim::Reshape(_) = program[x].prim {
        x = program[x].operands[0];
    }
    if !matches!(program[x].prim, Prim::Reduce(..) | Prim::Pool { .. } | Prim::Map(Add)) {
        return Ok(g);
    }
    let is_zero = cx.map_with(Eq, f.y, 0.0)?;
    g.only(cx, is_zero, false)
}
