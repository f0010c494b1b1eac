//! Complex products of many factors, and sums of products.

use ge_ir::DataType;

use crate::{Dim, Lowering, Prim, Reduction, Result, Scalar, Span, ValueId};

/// A primitive that is linear in each of two operands, as four real ones.
pub(super) fn bilinear(cx: &mut Lowering, prim: &Prim, [x, y]: [ValueId; 2]) -> Result<ValueId> {
    let ([a, b], [c, d]) = (cx.complex_parts(x)?, cx.complex_parts(y)?);
    let [ac, bd, ad, bc] = [[a, c], [b, d], [a, d], [b, c]].map(|two| cx.emit(prim.clone(), &two));
    let parts = [cx.sub(ac?, bd?)?, cx.add(ad?, bc?)?];
    cx.complex_of(parts)
}

fn padded_with_ones(cx: &mut Lowering, z: ValueId, axis: usize, pad: [Dim; 2]) -> Result<ValueId> {
    let (mut pads, one) = (vec![[Dim::ZERO; 2]; cx.rank(z)?], cx.scalar_like(1.0, z)?);
    pads[axis] = pad;
    cx.emit(Prim::Pad(pads), &[z, one])
}

/// The factors at even positions of an axis, and their products with the next.
fn paired(cx: &mut Lowering, z: ValueId, axis: usize) -> Result<[ValueId; 2]> {
    let length = cx.dim(z, axis)?;
    let half = cx.ceil_div(&length, 2);
    let z = padded_with_ones(cx, z, axis, [Dim::ZERO, &half * 2 - length])?;
    let mut from = |start: i64| cx.slice(z, axis, Span { step: 2, ..Span::new(start, &half) });
    let (even, odd) = (from(0)?, from(1)?);
    Ok([even, cx.mul(even, odd)?])
}

/// The product along an axis, as a tree. Lengths within a power of two share a plan.
pub(super) fn total(cx: &mut Lowering, mut z: ValueId, axis: usize) -> Result<ValueId> {
    let length = cx.dim(z, axis)?;
    if cx.is_equal(length, 0)? {
        return padded_with_ones(cx, z, axis, [Dim::ZERO, Dim::ONE]);
    }
    while is_longer_than_one(cx, z, axis)? {
        [_, z] = paired(cx, z, axis)?;
    }
    Ok(z)
}

fn is_longer_than_one(cx: &mut Lowering, z: ValueId, axis: usize) -> Result<bool> {
    let length = cx.dim(z, axis)?;
    cx.is_less(1, length)
}

/// The running product. That of the pairs gives the odd positions, and from them the even ones.
pub(super) fn running(cx: &mut Lowering, z: ValueId, axis: usize) -> Result<ValueId> {
    if !is_longer_than_one(cx, z, axis)? {
        return Ok(z);
    }
    let [factors, pairs] = paired(cx, z, axis)?;
    let (odd, mut shape) = (running(cx, pairs, axis)?, cx.shape(pairs)?);
    let shifted = padded_with_ones(cx, odd, axis, [Dim::ONE, Dim::ZERO])?;
    let before = cx.slice(shifted, axis, Span::new(0, &shape[axis]))?;
    let even = cx.mul(before, factors)?;
    let columns = [cx.unsqueeze(even, axis + 1)?, cx.unsqueeze(odd, axis + 1)?];
    let woven = cx.concat(&columns, axis + 1)?;
    shape[axis] = &shape[axis] * 2;
    let woven = cx.reshape(woven, &shape)?;
    cx.slice(woven, axis, Span::new(0, cx.dim(z, axis)?))
}

/// Multiplies the data by the updates that meet at each position, by summing their logarithms.
pub(super) fn scattered(
    cx: &mut Lowering,
    axis: usize,
    [data, positions, updates]: [ValueId; 3],
) -> Result<ValueId> {
    let wide = cx.cast(updates, DataType::Complex128)?;
    let logarithms = cx.map(Scalar::Log, [wide])?;
    let zeros = cx.full(0.0, DataType::Complex128, &cx.shape(data)?)?;
    let sum = Prim::Scatter(axis, Some(Reduction::Sum));
    let sums = cx.emit(sum, &[zeros, positions, logarithms])?;
    let factors = cx.map(Scalar::Exp, [sums])?;
    let factors = cx.cast(factors, cx.data_type(data))?;
    cx.mul(data, factors)
}
