//! The gradients of operators that only move elements: slices, pads, repeats and embeddings.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId};

use crate::arguments::{axis, lengths, require_not_negative, sizes, typed_input};
use crate::checks::Checks;
use crate::derivatives::{blocked, lowered_as, transposed};
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("StridedSliceGrad", strided_slice).twin("StridedSliceGradD"),
    op("PadV3Grad", |cx| pad(cx, "PadV3", cx.attr("paddings_contiguous")?)).keeps(&["x"]),
    op("MirrorPadGrad", |cx| pad(cx, "MirrorPad", true)).keeps(&["x"]),
    op("RepeatInterleaveGrad", repeat_interleave).keeps(&["y_grad"]),
    op("EmbeddingDenseGrad", embedding),
    op("ArgMaxGrad", arg_max).twin("ArgMaxGradD").keeps(&["var"]),
];

/// An axis of that `length`, to each of whose `positions` one slice of `x` along `axis` is added.
fn added_at(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
    positions: ValueId,
    length: Dim,
) -> Result<ValueId> {
    let mut shape = cx.shape(x)?;
    let mut spread = vec![Dim::ONE; shape.len()];
    spread[axis] = std::mem::replace(&mut shape[axis], length);
    let operands = [cx.full(0.0, cx.data_type(x), &shape)?, cx.reshape(positions, &spread)?, x];
    cx.emit(Prim::Scatter(axis, Some(Reduction::Sum)), &operands)
}

/// Adds each element of the input `port` where `forward` took it from a tensor of that shape.
fn moved_back(cx: &mut Lowering, forward: &str, shape: &[Dim], port: &str) -> Result<Outputs> {
    let given = typed_input(cx, port, TypeSet::NUMBERS)?;
    let forward = |cx: &mut Lowering, x| Ok(lowered_as(cx, forward, &[("x", x)])?[0]);
    if cx.data_type(given).is_float() {
        let gradient = cx.widen(given)?;
        let sums = transposed(cx, shape, (port, gradient), forward)?;
        return cx.cast_all([sums], given);
    }
    // Integers have no derivatives, so the forward is shown the positions instead.
    let whole = cx.full(0.0, DataType::Int64, shape)?;
    let count = cx.count(whole)?;
    let positions = cx.iota(&count)?;
    let positions = cx.reshape(positions, shape)?;
    let sources = forward(cx, positions)?;
    cx.require_lengths(given, &cx.shape(sources)?, port)?;
    let flat = cx.flatten(given)?;
    let sums = added_at(cx, flat, 0, sources, count)?;
    Ok(cx.reshape(sums, shape)?.into())
}

fn strided_slice(cx: &mut Lowering) -> Result<Outputs> {
    let gradient = cx.input("dy")?;
    cx.output_types(&[cx.data_type(gradient)]);
    let shape = lengths(cx, "shape")?;
    moved_back(cx, "StridedSlice", &shape, "dy")
}

/// `paired` says that the amounts before and after alternate.
fn pad(cx: &mut Lowering, forward: &str, paired: bool) -> Result<Outputs> {
    if forward == "PadV3" {
        cx.choice("mode", &[("reflect", ()), ("edge", ()), ("circular", ())])?;
    }
    let (gradient, mut amounts) = (cx.input("x")?, sizes(cx, "paddings")?);
    let mut shape = cx.shape(gradient)?;
    let rank = shape.len();
    // PyTorch's graphs list an unpadded first axis that a line lacks.
    while paired
        && amounts.len() >= 2 * rank + 2
        && cx.is_equal(&amounts[0], 0)?
        && cx.is_equal(&amounts[1], 0)?
    {
        amounts.drain(..2);
    }
    cx.require_equal(amounts.len(), 2 * rank, "`paddings` needs two amounts per axis of `x`")?;
    for (place, amount) in amounts.iter().enumerate() {
        let length = &mut shape[if paired { place / 2 } else { place % rank }];
        *length = &*length - amount;
    }
    for length in &shape {
        require_not_negative(cx, "the length of an axis without its `paddings`", length)?;
    }
    let amounts = cx.sizes(&amounts, DataType::Int64)?;
    cx.lower_with(&[("paddings", amounts)], |cx| moved_back(cx, forward, &shape, "x"))
}

fn repeat_interleave(cx: &mut Lowering) -> Result<Outputs> {
    let given = typed_input(cx, "y_grad", TypeSet::NUMBERS)?;
    let repeats = cx.ranked_input("repeats", 0..=1)?;
    cx.require_type(repeats, TypeSet::INTEGERS, "repeats")?;
    let (gradient, mut shape) = (cx.widen(given)?, cx.shape(given)?);
    let (axis, groups) = (axis(cx, "axis", shape.len())?, cx.count(repeats)?);
    if cx.is_equal(&groups, 1)? {
        let each = cx.int(repeats)?;
        cx.require_at_least(&each, 1, "a lone entry of `repeats` must be positive")?;
        let groups = cx.floor_div(&shape[axis], &each);
        let rule = "`repeats` must divide the length of `axis`";
        cx.require_equal(&groups * &each, &shape[axis], rule)?;
        shape.splice(axis..=axis, [groups, each]);
        let grouped = cx.reshape(gradient, &shape)?;
        let sums = cx.reduce(Reduction::Sum, grouped, &[axis + 1])?;
        let sums = cx.squeeze(sums, &[axis + 1])?;
        return cx.cast_all([sums], given);
    }
    let length = &shape[axis];
    let repeats = cx.positions(repeats, length + 1, false)?;
    let (total, wanted) = (cx.reduce(Reduction::Sum, repeats, &[0])?, cx.index_scalar(length)?);
    let adds_up = cx.map(Scalar::Eq, [total, wanted])?;
    cx.assert(adds_up, Code::BadValue, "`repeats` must add up to the length of `axis`")?;
    // A position's group is the number of groups that end at or before it.
    let ends = cx.emit(Prim::Scan(Reduction::Sum, 0), &[repeats])?;
    let (ends, ones) =
        (cx.clamp_to_axis(ends, &(length + 1))?, cx.full(1.0, DataType::Int64, &cx.shape(ends)?)?);
    let endings = added_at(cx, ones, 0, ends, length + 1)?;
    let endings = cx.slice(endings, 0, Span::new(0, length))?;
    let members = cx.emit(Prim::Scan(Reduction::Sum, 0), &[endings])?;
    let members = cx.clamp_to_axis(members, &groups)?;
    let sums = added_at(cx, gradient, axis, members, groups)?;
    cx.cast_all([sums], given)
}

fn embedding(cx: &mut Lowering) -> Result<Outputs> {
    let (given, indices) =
        (cx.ranked_input("grad", 1..)?, typed_input(cx, "indices", TypeSet::INTEGERS)?);
    let (gradient, mut shape) = (cx.wide_float(given, "grad")?, cx.shape(given)?);
    let rows = Dim::from(cx.attr::<usize>("num_weights")?);
    shape.pop();
    let rule = "`grad` needs a row for each of `indices`";
    let (found, wanted) = (shape.iter().product::<Dim>(), cx.count(indices)?);
    cx.require_equal(found, wanted, rule)?;
    let mut gradient = cx.merge_axes(gradient, 0..shape.len())?;
    let indices = cx.flatten(indices)?;
    let positions = cx.positions(indices, &rows, false)?;
    if let padding @ 0.. = cx.attr::<i64>("padding_idx")? {
        let (padding, column) = (cx.index_scalar(padding)?, cx.unsqueeze(positions, 1)?);
        let is_padding = cx.map(Scalar::Eq, [column, padding])?;
        gradient = blocked(cx, is_padding, gradient)?;
    }
    if cx.attr("scale_grad_by_freq")? {
        let ones = cx.full(1.0, DataType::Int64, &cx.shape(positions)?)?;
        let counts = added_at(cx, ones, 0, positions, rows.clone())?;
        let counts = cx.emit(Prim::Gather(0), &[counts, positions])?;
        let counts = cx.cast(counts, cx.data_type(gradient))?;
        let counts = cx.unsqueeze(counts, 1)?;
        gradient = cx.div(gradient, counts)?;
    }
    let sums = added_at(cx, gradient, 0, positions, rows)?;
    cx.cast_all([sums], given)
}

fn arg_max(cx: &mut Lowering) -> Result<Outputs> {
    let (data, updates) = (cx.ranked_input("var", 1..)?, cx.input("updates")?);
    let (indices, mut shape) = (typed_input(cx, "indices", TypeSet::INTEGERS)?, cx.shape(data)?);
    let axis = axis(cx, "dimension", shape.len())?;
    let length = shape.remove(axis);
    cx.require_lengths(indices, &shape, "indices")?;
    cx.require_lengths(updates, &shape, "updates")?;
    let positions = cx.positions(indices, length, false)?;
    let operands = [data, cx.unsqueeze(positions, axis)?, cx.unsqueeze(updates, axis)?];
    Ok(cx.emit(Prim::Scatter(axis, None), &operands)?.into())
}
