//! What the gradient operators share.

use ge_ir::{Code, Format, TypeSet};
use ge_prim::{
    Axes, Basis, Dim, Image, Lowering, Outputs, PortNames, Result, Scalar, ValueId, fail,
};

use crate::arguments::promoted;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::operator::{Apply, FORMATTED};

/// These ports have a channel axis, and are in `data_format` unless a label reaches them.
pub(crate) const fn formatted(ports: PortNames) -> Image {
    Image { ports, ..FORMATTED }
}

/// These ports have a channel axis, and are in the layout `usual` unless a label reaches them.
pub(crate) const fn images(ports: PortNames, usual: Format) -> Axes {
    Axes::Image(Image { ports, own: usual, basis: Basis::Convention, ..FORMATTED })
}

/// Lowers this node, with its own attributes and layout, as the operator `op_type` of these inputs.
pub(crate) fn lowered_as(
    cx: &mut Lowering,
    op_type: &str,
    inputs: &[(&str, ValueId)],
) -> Result<Outputs> {
    match crate::row(op_type) {
        Some(row) => cx.lower_with(inputs, row.rule),
        None => fail(Code::Internal, format!("there is no built-in operator {op_type}")),
    }
}

/// The gradient by `x` of what `forward` makes of it, given that of its result from the input `port`.
pub(crate) fn pulled_back(
    cx: &mut Lowering,
    x: ValueId,
    (port, gradient): (&str, ValueId),
    forward: impl FnOnce(&mut Lowering, ValueId) -> Result<ValueId>,
) -> Result<ValueId> {
    let x = cx.watch(x);
    let y = forward(cx, x)?;
    cx.require_lengths(gradient, &cx.shape(y)?, port)?;
    Ok(cx.pullback(&[y], &[gradient], &[x])?[0])
}

/// As [`pulled_back`], for a linear `forward` of a tensor of that shape.
pub(crate) fn transposed(
    cx: &mut Lowering,
    shape: &[Dim],
    gradient: (&str, ValueId),
    forward: impl FnOnce(&mut Lowering, ValueId) -> Result<ValueId>,
) -> Result<ValueId> {
    let x = cx.stand_in(shape, cx.data_type(gradient.1))?;
    pulled_back(cx, x, gradient, forward)
}

/// Applies a formula to inputs of any of the `allowed` types, in their common one. It computes in
/// float32 if that has 16 bits.
pub(crate) fn formula_in<const N: usize>(
    cx: &mut Lowering,
    allowed: TypeSet,
    ports: [&str; N],
    formula: impl FnOnce(&mut Lowering, [ValueId; N]) -> Result<ValueId>,
) -> Result<Outputs> {
    let mut values = promoted(cx, ports)?;
    let like = values[0];
    cx.require_type(like, allowed, ports[0])?;
    for value in &mut values {
        *value = cx.widen(*value)?;
    }
    let result = formula(cx, values)?;
    cx.cast_all([result], like)
}

pub(crate) fn formula<const N: usize>(
    cx: &mut Lowering,
    ports: [&str; N],
    formula: impl FnOnce(&mut Lowering, [ValueId; N]) -> Result<ValueId>,
) -> Result<Outputs> {
    formula_in(cx, TypeSet::FLOATS, ports, formula)
}

/// The gradient of the element-wise operator `forward`, whose input is `port`. The two `ports` of
/// this node hold the gradient of its result, and its input.
pub(crate) fn derivative(
    cx: &mut Lowering,
    (forward, port): (&str, &str),
    ports: [&str; 2],
) -> Result<Outputs> {
    formula(cx, ports, |cx, [gradient, x]| {
        let shapes = [cx.shape(gradient)?, cx.shape(x)?];
        let shape = cx.broadcast_shapes(&shapes[0], &shapes[1])?;
        let (gradient, x) = (cx.broadcast(gradient, &shape)?, cx.broadcast(x, &shape)?);
        pulled_back(cx, x, (ports[0], gradient), |cx, x| {
            Ok(lowered_as(cx, forward, &[(port, x)])?[0])
        })
    })
}

pub(crate) fn product<const N: usize>(cx: &mut Lowering, factors: [ValueId; N]) -> Result<ValueId> {
    factors[1..].iter().try_fold(factors[0], |all, &next| cx.mul(all, next))
}

/// `1 - x`.
pub(crate) fn complement(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let one = cx.scalar_like(1.0, x)?;
    cx.sub(one, x)
}

/// Whether `x` is above the number.
pub(crate) fn exceeds(cx: &mut Lowering, x: ValueId, number: f64) -> Result<ValueId> {
    let number = cx.scalar_like(number, x)?;
    cx.map(Scalar::Lt, [number, x])
}

/// The gradient, but zero where the condition holds.
pub(crate) fn blocked(cx: &mut Lowering, condition: ValueId, gradient: ValueId) -> Result<ValueId> {
    let zero = cx.scalar_like(0.0, gradient)?;
    cx.select(condition, zero, gradient)
}

/// `x / keep` where the input `mask`, which has a byte for each element and perhaps more, is set.
pub(crate) fn through_dropout(cx: &mut Lowering, x: ValueId, keep: &str) -> Result<ValueId> {
    let (mask, keep) = (cx.input("mask")?, cx.attr::<f64>(keep)? as f32);
    Ok(cx.apply("DropOutDoMaskV3D", &[("x", x), ("mask", mask)], &[("keep_prob", keep.into())])?[0])
}
