//! Operators that read, write or make a mask.

use ge_ir::{Code, DataType, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{one_value, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::shapes::product;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MaskedSelect", masked_select),
    op("MaskedScatter", masked_scatter).keeps(&["x"]),
    op("MaskedFillRange", fill_ranges).keeps(&["x"]),
    op("CompareAndBitpack", compare_and_pack).keeps(&["x"]),
    op("SubSample", subsample),
];

fn masked_select(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mask) = (cx.input("x")?, typed_input(cx, "mask", TypeSet::BOOL)?);
    let shapes = [cx.shape(x)?, cx.shape(mask)?];
    let shape = cx.broadcast_shapes(&shapes[0], &shapes[1])?;
    let (x, mask) = (cx.broadcast(x, &shape)?, cx.broadcast(mask, &shape)?);
    let operands = [cx.flatten(x)?, cx.true_positions(mask)?];
    Ok(cx.emit(Prim::Gather(0), &operands)?.into())
}

fn masked_scatter(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mask) = (cx.input("x")?, typed_input(cx, "mask", TypeSet::BOOL)?);
    let updates = typed_input(cx, "updates", TypeSet::of(&[cx.data_type(x)]))?;
    let shape = cx.shape(x)?;
    cx.require_broadcast(mask, &shape, "mask")?;
    let mask = cx.broadcast(mask, &shape)?;
    let positions = cx.true_positions(mask)?;
    let (needed, available) = (cx.count(positions)?, cx.count(updates)?);
    cx.require_at_least(available, &needed, "`updates` needs an element for each true of `mask`")?;
    let (flat, updates) = (cx.flatten(x)?, cx.flatten(updates)?);
    let updates = cx.slice(updates, 0, Span::new(0, needed))?;
    let y = cx.write_slices(flat, 0, positions, updates, None)?;
    Ok(cx.reshape(y, &shape)?.into())
}

fn fill_ranges(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..=3)?;
    let value = typed_input(cx, "value", TypeSet::of(&[cx.data_type(x)]))?;
    let ([count], shape) = (cx.dims(value, "value")?, cx.shape(x)?);
    let (rank, axis) = (shape.len(), cx.axis(cx.attr("axis")?, shape.len())?);
    if axis == 0 && rank > 1 {
        return fail(Code::Unsupported, "`axis` cannot be 0, which numbers the samples");
    }
    let each = [count.clone(), if rank == 1 { Dim::ONE } else { shape[0].clone() }];
    let mut bounds = |port| {
        let given = typed_input(cx, port, TypeSet::INTEGERS)?;
        cx.require_lengths(given, &each, port)?;
        let given = cx.cast(given, DataType::Int64)?;
        cx.reshape(given, &[&each[..], &vec![Dim::ONE; rank - 1]].concat())
    };
    let (starts, ends) = (bounds("start")?, bounds("end")?);
    let (places, fills) = (cx.iota(&shape[axis])?, cx.span_positions(Span::new(1, count))?);
    let (places, fills) = (cx.along(places, axis, rank)?, cx.along(fills, 0, rank + 1)?);
    let within = [cx.map(Scalar::Le, [starts, places])?, cx.map(Scalar::Lt, [places, ends])?];
    let within = cx.map(Scalar::And, within)?;
    // The fills count from 1, so that 0 stands for none.
    let fills = cx.select_or(within, fills, 0.0)?;
    let last = cx.reduce(Reduction::Max, fills, &[0])?;
    let last = cx.pick(last, 0, 0)?;
    let last = cx.map_with(Scalar::Max, last, 0.0)?;
    let unused = cx.full(0.0, cx.data_type(x), &[Dim::ONE])?;
    let values = cx.concat(&[unused, value], 0)?;
    let (values, is_kept) =
        (cx.emit(Prim::Gather(0), &[values, last])?, cx.map_with(Scalar::Eq, last, 0.0)?);
    Ok(cx.select(is_kept, x, values)?.into())
}

fn compare_and_pack(cx: &mut Lowering) -> Result<Outputs> {
    /// Eight bytes of 0 or 1, times this, have those bits in their top byte, the first one highest.
    const GATHERER: u64 = 0x8040_2010_0804_0201;
    let operands = [one_value(cx, "threshold")?, cx.ranked_input("x", 1..)?];
    let operands = cx.promote(operands)?;
    let bits = cx.map(Scalar::Lt, operands)?;
    let mut shape = cx.shape(bits)?;
    let last = shape.len() - 1;
    shape[last] = cx.require_multiple(&shape[last], 8, "the last axis of `x` must fill bytes")?;
    let bytes = cx.cast(bits, DataType::UInt8)?;
    let octets = cx.reshape(bytes, &[product(&shape), 8.into()])?;
    let words = cx.emit(Prim::Bitcast(DataType::UInt64), &[octets])?;
    let gatherer = cx.constant(Tensor::scalar(GATHERER));
    let gathered = cx.mul(words, gatherer)?;
    let packed = cx.map_with(Scalar::Shr, gathered, 56.0)?;
    let packed = cx.cast(packed, DataType::UInt8)?;
    Ok(cx.reshape(packed, &shape)?.into())
}

/// Where the vector has that label for at most the `quota`-th time, and how often that is.
fn first_of(
    cx: &mut Lowering,
    labels: ValueId,
    label: f64,
    quota: ValueId,
) -> Result<[ValueId; 2]> {
    let has_label = cx.map_with(Scalar::Eq, labels, label)?;
    let ones = cx.cast(has_label, DataType::Int64)?;
    let seen = cx.emit(Prim::Scan(Reduction::Sum, 0), &[ones])?;
    let (fits, all) = (cx.map(Scalar::Le, [seen, quota])?, cx.reduce(Reduction::Sum, ones, &[0])?);
    Ok([cx.map(Scalar::And, [has_label, fits])?, cx.map(Scalar::Min, [all, quota])?])
}

fn subsample(cx: &mut Lowering) -> Result<Outputs> {
    let labels = typed_input(cx, "labels", TypeSet::SIGNED)?;
    let (batch, share): (usize, f64) =
        (cx.attr("batch_size_per_images")?, cx.attr("positive_fraction")?);
    if !(0.0..=1.0).contains(&share) {
        let message = format!("`positive_fraction` must be from 0 to 1: got {share}");
        return fail(Code::BadAttribute, message);
    }
    let shape: [Dim; 1] = cx.dims(labels, "labels")?;
    let keys = cx.uniform(&shape, DataType::Float64, None)?;
    let order = cx.emit(Prim::ArgSort { axis: 0, descending: false }, &[keys])?;
    let shuffled = cx.emit(Prim::Gather(0), &[labels, order])?;
    // In the attribute's own precision, 0.7 of 10 is 7.
    let quota = cx.index_scalar(((batch as f32 * share as f32) as usize).min(batch))?;
    let ([positives, taken], batch) =
        (first_of(cx, shuffled, 1.0, quota)?, cx.index_scalar(batch)?);
    let rest = cx.sub(batch, taken)?;
    let [negatives, _] = first_of(cx, shuffled, 0.0, rest)?;
    let is_kept = cx.map(Scalar::Or, [positives, negatives])?;
    let sampled = cx.select_or(is_kept, shuffled, -1.0)?;
    Ok(cx.write_slices(labels, 0, order, sampled, None)?.into())
}
