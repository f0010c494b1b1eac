//! The gradients of attention and of rotary embedding. Each is its forward's body and a pullback.

use ge_prim::{Dim, Lowering, Outputs, Result, ValueId};

use super::{packed, training};
use crate::checks::Checks;
use crate::rotary::{rotated, tables};

pub(super) fn attention(cx: &mut Lowering) -> Result<Outputs> {
    let (dy, [query, key, value]) = (cx.input("dy")?, cx.inputs(["query", "key", "value"])?);
    let shift = cx.optional_input("pse_shift")?;
    cx.output_types(&[query, key, value, shift.unwrap_or(query)].map(|x| cx.data_type(x)));
    let inputs: Vec<_> =
        [query, key, value].into_iter().chain(shift).map(|x| cx.watch(x)).collect();
    let ports = ["query", "key", "value", "pse_shift"];
    let watched: Vec<_> = ports.into_iter().zip(inputs.iter().copied()).collect();
    let y = cx.lower_with(&watched, |cx| {
        let (layout, parts) = training::attended(cx, "pse_shift")?;
        let joined = cx.concat(&parts.iter().map(|part| part.y).collect::<Vec<_>>(), 2)?;
        Ok(packed(cx, layout, joined)?.into())
    })?;
    cx.require_lengths(dy, &cx.shape(y[0])?, "dy")?;
    let mut gradients = cx.pullback(&y, &[dy], &inputs)?;
    if shift.is_none() {
        gradients.push(cx.full(0.0, cx.data_type(query), &[Dim::ZERO])?);
    }
    Ok(gradients.into())
}

/// The gradients of the data and of the tables in `ports`. Without `x`, the latter are zeros.
fn rotation(
    cx: &mut Lowering,
    mode: usize,
    ports: [&'static str; 2],
    x: Option<ValueId>,
) -> Result<Outputs> {
    let (dy, [(cos_port, cos), (sin_port, sin)]) =
        (cx.ranked_input("dy", 1..)?, tables(cx, ports)?);
    cx.output_types(&[x.unwrap_or(dy), cos, sin].map(|like| cx.data_type(like)));
    let shape = cx.shape(dy)?;
    let data = match x {
        Some(x) => cx.require_lengths(x, &shape, "x").map(|()| cx.watch(x))?,
        None => cx.stand_in(&shape, cx.data_type(dy))?,
    };
    let inputs = [data, cx.watch(cos), cx.watch(sin)];
    let y = rotated(cx, data, mode, [(cos_port, inputs[1]), (sin_port, inputs[2])])?;
    let mut gradients =
        cx.pullback(&[y], &[dy], if x.is_some() { &inputs } else { &inputs[..1] })?;
    for table in [cos, sin].into_iter().filter(|_| x.is_none()) {
        gradients.push(cx.full(0.0, cx.data_type(table), &cx.shape(table)?)?);
    }
    Ok(gradients.into())
}

pub(super) fn rotary_mul(cx: &mut Lowering) -> Result<Outputs> {
    let (x, of_tables) = (cx.input("x")?, cx.attr("need_backward")?);
    rotation(cx, 0, ["r1", "r2"], Some(x).filter(|_| of_tables))
}

pub(super) fn rotary_position_embedding(cx: &mut Lowering) -> Result<Outputs> {
    let (mode, x) = (cx.supported_int("mode", 0..=3)? as usize, cx.optional_input("x")?);
    rotation(cx, mode, ["cos", "sin"], x)
}
