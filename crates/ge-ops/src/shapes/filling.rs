//! Operators that make a larger tensor by repeating or counting.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Axes, Dim, Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::arguments::{axis, if_negative, lengths, one_value, require_not_negative, size, sizes};
use crate::checks::Checks;
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("BroadcastTo", broadcast_to)
        .with_codes()
        .twin("BroadcastToD")
        .with_axes(Axes::Broadcast(&["x"])),
    op("Expand", expand).with_codes().twin("ExpandD").with_axes(Axes::Broadcast(&["x"])),
    op("Tile", tile).with_codes().twin("TileD").with_axes(Axes::Broadcast(&["x"])),
    op("TileWithAxis", tile_with_axis).keeps(&["x"]),
    op("Fill", fill).twin("FillD"),
    op("FillV2", fill_v2).twin("FillV2D"),
    op("_ParallelConcatStart", unfilled),
    op("Range", range),
];

fn broadcast_to(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mut shape) = (cx.input("x")?, sizes(cx, "shape")?);
    for (from_end, entry) in shape.iter_mut().rev().enumerate() {
        if cx.is_at_most(0, &*entry).unwrap_or(false) {
            continue;
        }
        let own = cx.shape(x)?.into_iter().rev().nth(from_end);
        if let Some(own) = own.filter(|_| cx.is_at_most(-1, &*entry).unwrap_or(true)) {
            *entry = if_negative(cx, entry, own, entry.clone());
        }
        require_not_negative(cx, "a size in `shape`, but for a -1 on an axis of `x`,", entry)?;
    }
    Ok(cx.broadcast(x, &shape)?.into())
}

fn expand(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mut wanted) = (cx.input("x")?, sizes(cx, "shape")?);
    for entry in &mut wanted {
        if cx.is_less(&*entry, -1).unwrap_or(false) {
            return fail(
                Code::BadValue,
                format!("a size in `shape` must be -1 or more: got {}", cx.show(entry)),
            );
        }
        // A -1 becomes 1, which keeps the extent of `x`.
        *entry = if cx.is_at_most(0, &*entry).unwrap_or(false) {
            entry.clone()
        } else {
            cx.max(&*entry, -&*entry)
        };
    }
    let own = cx.shape(x)?;
    let shape = cx.broadcast_shapes(&own, &wanted)?;
    Ok(cx.broadcast(x, &shape)?.into())
}

fn tile(cx: &mut Lowering) -> Result<Outputs> {
    let (x, multiples) = (cx.input("x")?, lengths(cx, "multiples")?);
    tiled(cx, x, multiples)
}

fn tile_with_axis(cx: &mut Lowering) -> Result<Outputs> {
    let (x, tiles) = (cx.input("x")?, cx.attr::<usize>("tiles")?);
    let rank = cx.rank(x)?.max(1);
    let mut multiples = vec![Dim::ONE; rank];
    multiples[axis(cx, "axis", rank)?] = tiles.into();
    tiled(cx, x, multiples)
}

fn tiled(cx: &mut Lowering, mut x: ValueId, multiples: Vec<Dim>) -> Result<Outputs> {
    let mut shape = cx.shape(x)?;
    shape.splice(..0, vec![Dim::ONE; multiples.len().saturating_sub(shape.len())]);
    x = cx.reshape(x, &shape)?;
    let skipped = shape.len() - multiples.len();
    for (axis, multiple) in (skipped..).zip(multiples).filter(|(_, multiple)| !multiple.is_one()) {
        let mut copies = shape.clone();
        copies.insert(axis, multiple.clone());
        shape[axis] = multiple * &shape[axis];
        x = cx.unsqueeze(x, axis)?;
        x = cx.broadcast(x, &copies)?;
        x = cx.reshape(x, &shape)?;
    }
    Ok(x.into())
}

fn fill(cx: &mut Lowering) -> Result<Outputs> {
    let (value, shape) = (one_value(cx, "value")?, lengths(cx, "dims")?);
    Ok(cx.broadcast(value, &shape)?.into())
}

fn fill_v2(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.described_type(0, TypeSet::RUNNABLE, DataType::Float32);
    cx.output_types(&[data_type]);
    let shape = lengths(cx, "dims")?;
    Ok(cx.full(cx.attr("value")?, data_type, &shape)?.into())
}

fn unfilled(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, shape) = (cx.type_attr("dtype", TypeSet::RUNNABLE)?, lengths(cx, "shape")?);
    Ok(cx.full(0.0, data_type, &shape)?.into())
}

fn range(cx: &mut Lowering) -> Result<Outputs> {
    let bounds = [one_value(cx, "start")?, one_value(cx, "limit")?, one_value(cx, "delta")?];
    let mut bounds = cx.promote(bounds)?;
    let data_type = cx.data_type(bounds[0]);
    cx.output_types(&[data_type]);
    let wide = if data_type.is_float() { DataType::Float64 } else { DataType::Int64 };
    for bound in &mut bounds {
        *bound = cx.cast(*bound, wide)?;
    }
    let count = if data_type.is_float() { float_count(cx, bounds)? } else { integer_count(cx)? };
    let count = cx.max(count, 0);
    let steps = cx.iota(count)?;
    let steps = cx.cast(steps, wide)?;
    let offsets = cx.mul(steps, bounds[2])?;
    let values = cx.add(offsets, bounds[0])?;
    Ok(cx.cast(values, data_type)?.into())
}

const ZERO_STEP: &str = "`delta` cannot be 0";

fn integer_count(cx: &mut Lowering) -> Result<Dim> {
    let (start, limit, delta) = (size(cx, "start")?, size(cx, "limit")?, size(cx, "delta")?);
    if cx.is_equal(&delta, 0).unwrap_or(false) {
        return fail(Code::BadValue, ZERO_STEP);
    }
    // Sizes saturate, so the distance between far ends is taken in 128 bits.
    const FAR: i64 = 1 << 61;
    let is_near = |end: &Dim| {
        cx.is_at_most(-FAR, end).unwrap_or(true) && cx.is_at_most(end, FAR).unwrap_or(true)
    };
    if ![&start, &limit].into_iter().all(is_near)
        && let [Ok(start), Ok(limit), Ok(delta)] =
            [&start, &limit, &delta].map(|bound| cx.known(bound).map(i128::from))
    {
        let distance = ((limit - start) * delta.signum()).max(0).unsigned_abs();
        let count = distance.div_ceil(delta.unsigned_abs());
        return Ok(i64::try_from(count).unwrap_or(i64::MAX).into());
    }
    Ok(-cx.floor_div(start - limit, delta))
}

fn float_count(cx: &mut Lowering, [start, limit, delta]: [ValueId; 3]) -> Result<Dim> {
    let moves = cx.map_with(Scalar::Ne, delta, 0.0)?;
    let distance = cx.sub(limit, start)?;
    let steps = cx.div(distance, delta)?;
    let is_number = cx.map(Scalar::Eq, [steps, steps])?;
    cx.assert(moves, Code::BadValue, ZERO_STEP)?;
    cx.assert(is_number, Code::BadValue, "the number of steps from `start` to `limit` is NaN")?;
    let steps = cx.map(Scalar::Ceil, [steps])?;
    let count = cx.cast(steps, DataType::Int64)?;
    cx.int(count)
}
