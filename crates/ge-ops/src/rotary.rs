//! Rotary position embedding.

use ge_prim::{Lowering, Outputs, Result, Scalar, Span, ValueId};

use crate::Table;
use crate::checks::Checks;

pub(crate) const OPERATORS: Table = &[
    ("RotaryMul", |cx| Ok(rotated(cx, ["x", "r1", "r2"], false)?.into())),
    ("RotaryPositionEmbedding", rotary_position_embedding),
    ("ApplyRotaryPosEmb", apply_rotary_pos_emb),
];

/// Turns pairs on the last axis: `neighbours`, or else one element from each half.
fn rotated(cx: &mut Lowering, [data, cos, sin]: [&str; 3], neighbours: bool) -> Result<ValueId> {
    let x = cx.ranked_input(data, 1..)?;
    let (wide, shape) = (cx.wide_float(x, data)?, cx.shape(x)?);
    let last = shape.len() - 1;
    let half = cx.require_multiple(&shape[last], 2, "the last axis must have an even length")?;
    let (pairs, axis, length) = match neighbours {
        true => {
            (cx.reshape(wide, &[&shape[..last], &[half, 2.into()]].concat())?, last + 1, 1.into())
        }
        false => (wide, last, half),
    };
    let first = cx.slice(pairs, axis, Span::new(0, &length))?;
    let second = cx.slice(pairs, axis, Span::new(&length, &length))?;
    let negated = cx.map(Scalar::Neg, [second])?;
    let turned = cx.concat(&[negated, first], axis)?;
    let turned = cx.reshape(turned, &shape)?;
    let [straight, across] = [(wide, cos), (turned, sin)].map(|(part, port)| {
        let factor = cx.input(port)?;
        cx.require_broadcast(factor, &shape, port)?;
        let factor = cx.float_like(factor, port, wide)?;
        cx.mul(part, factor)
    });
    let y = cx.add(straight?, across?)?;
    cx.cast(y, cx.data_type(x))
}

fn rotary_position_embedding(cx: &mut Lowering) -> Result<Outputs> {
    let neighbours = cx.supported_int("mode", 0..=1)? == 1;
    Ok(rotated(cx, ["x", "cos", "sin"], neighbours)?.into())
}

fn apply_rotary_pos_emb(cx: &mut Lowering) -> Result<Outputs> {
    cx.supported_int("layout", 1..=1)?;
    let [query, key] = ["query", "key"].map(|port| rotated(cx, [port, "cos", "sin"], false));
    Ok([query?, key?].into())
}
