//! Operators that join tensors along an axis, or cut one apart.

use ge_ir::limits::MAX_RANK;
use ge_ir::{Code, DataType};
use ge_prim::{Dim, Halt, Lowering, Outputs, Result, Span, ValueId, fail};

use crate::arguments::{axis, require_not_negative, sizes};
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Concat", concat).with_codes().twin("ConcatD").keeps(&["x"]),
    op("ConcatV2", concat).with_codes().twin("ConcatV2D").keeps(&["x"]),
    op("ParallelConcat", parallel_concat).keeps(&["values"]),
    op("Pack", pack).with_codes(),
    op("Unpack", unpack).with_codes(),
    op("Split", split).with_codes().twin("SplitD").keeps(&["x"]),
    op("SplitV", split_v).with_codes().twin("SplitVD").keeps(&["x"]),
];

/// At least one tensor. Integers get a common type, since clients mix those of sizes.
fn parts(cx: &mut Lowering, port: &str) -> Result<Vec<ValueId>> {
    let parts = cx.dynamic_input(port)?;
    let Some(&first) = parts.first() else {
        return fail(Code::MissingInput, format!("`{port}` needs at least one tensor"));
    };
    if !parts.iter().all(|&part| cx.data_type(part).is_integer()) {
        return Ok(parts);
    }
    let widest = parts.iter().try_fold(first, |a, &b| cx.promote([a, b]).map(|[a, _]| a))?;
    let common = cx.data_type(widest);
    cx.output_types(&[common]);
    parts.into_iter().map(|part| cx.cast(part, common)).collect()
}

/// As in PyTorch, an empty vector joins anything, along any axis.
fn concat(cx: &mut Lowering) -> Result<Outputs> {
    let (mut parts, mut rank) = (parts(cx, "x")?, 1);
    for part in &mut parts {
        *part = cx.with_an_axis(*part)?;
        rank = rank.max(cx.rank(*part)?);
    }
    let mut joined = Vec::new();
    for &part in &parts {
        match &cx.shape(part)?[..] {
            [length] if rank > 1 && cx.is_equal(length, 0).unwrap_or(true) => {}
            _ => joined.push(part),
        }
    }
    match axis(cx, "concat_dim", rank) {
        Err(Halt::Failed(_)) if rank == 1 && are_all_empty(cx, &parts)? => {
            axis(cx, "concat_dim", MAX_RANK)?;
            Ok(cx.concat(&parts, 0)?.into())
        }
        axis => Ok(cx.concat(&joined, axis?)?.into()),
    }
}

fn are_all_empty(cx: &mut Lowering, parts: &[ValueId]) -> Result<bool> {
    let total = parts.iter().map(|&part| cx.count(part)).sum::<Result<Dim>>()?;
    cx.is_equal(total, 0)
}

fn parallel_concat(cx: &mut Lowering) -> Result<Outputs> {
    let (parts, mut shape) = (parts(cx, "values")?, sizes(cx, "shape")?);
    let Some(first) = shape.first_mut() else {
        return fail(Code::BadAttribute, "`shape` needs at least one entry");
    };
    let count = std::mem::replace(first, Dim::ONE);
    cx.require_equal(count, parts.len(), "`shape` must start with the number of `values`")?;
    for &part in &parts {
        cx.require_shape(part, &shape, "each of `values` must be one slice of `shape`")?;
    }
    Ok(cx.concat(&parts, 0)?.into())
}

fn pack(cx: &mut Lowering) -> Result<Outputs> {
    if cx.dynamic_input("x")?.is_empty() {
        // torchair packs the extents of a scalar.
        axis(cx, "axis", 1)?;
        return Ok(cx.sizes(&[], DataType::Int64)?.into());
    }
    let mut parts = parts(cx, "x")?;
    let shape = cx.shape(parts[0])?;
    let axis = axis(cx, "axis", shape.len() + 1)?;
    for part in &mut parts {
        cx.require_shape(*part, &shape, "the tensors of `x` need one shape")?;
        *part = cx.unsqueeze(*part, axis)?;
    }
    Ok(cx.concat(&parts, axis)?.into())
}

/// The attribute that counts the outputs. A loaded file may claim any number.
pub(crate) fn part_count(cx: &mut Lowering, name: &str) -> Result<usize> {
    let (count, outputs) = (cx.attr::<i64>(name)?, cx.output_count());
    if count != outputs as i64 {
        return fail(
            Code::BadAttribute,
            format!("`{name}` is {count}, but there are {outputs} outputs"),
        );
    }
    Ok(outputs)
}

fn cut(cx: &mut Lowering, x: ValueId, axis: usize, lengths: Vec<Dim>) -> Result<Vec<ValueId>> {
    const MOST_TERMS: usize = 8;
    let mut start = Dim::ZERO;
    let next = |length: Dim| {
        let end = cx.abbreviate(&(&start + &length), MOST_TERMS);
        cx.slice(x, axis, Span::new(std::mem::replace(&mut start, end), length))
    };
    lengths.into_iter().map(next).collect()
}

fn unpack(cx: &mut Lowering) -> Result<Outputs> {
    let (x, count) = (cx.input("x")?, part_count(cx, "num")?);
    let axis = axis(cx, "axis", cx.rank(x)?)?;
    let length = cx.dim(x, axis)?;
    cx.require_equal(count, length, "`num` must be the length of the axis")?;
    let parts = cut(cx, x, axis, vec![Dim::ONE; count])?;
    Ok(parts.into_iter().map(|part| cx.squeeze(part, &[axis])).collect::<Result<Vec<_>>>()?.into())
}

fn split(cx: &mut Lowering) -> Result<Outputs> {
    let (x, count) = (cx.input("x")?, part_count(cx, "num_split")?);
    let axis = axis(cx, "split_dim", cx.rank(x)?)?;
    let length = cx.dim(x, axis)?;
    let each = cx.require_multiple(length, count, "`num_split` must divide the axis")?;
    Ok(cut(cx, x, axis, vec![each; count])?.into())
}

fn split_v(cx: &mut Lowering) -> Result<Outputs> {
    let (x, count) = (cx.input("x")?, part_count(cx, "num_split")?);
    let axis = axis(cx, "split_dim", cx.rank(x)?)?;
    let (mut lengths, total) = (sizes(cx, "size_splits")?, cx.dim(x, axis)?);
    cx.require_equal(lengths.len(), count, "`size_splits` needs one size per output")?;
    let mut open = None;
    for (i, length) in lengths.iter_mut().enumerate() {
        if open.is_none() && cx.is_equal(&*length, -1)? {
            (open, *length) = (Some(i), Dim::ZERO);
        }
        require_not_negative(cx, "a size in `size_splits`, but for one -1,", length)?;
    }
    let listed: Dim = lengths.iter().sum();
    if let Some(open) = open {
        cx.require_at_most(&listed, &total, "`size_splits` adds up to more than the axis")?;
        lengths[open] = total - listed;
    } else {
        cx.require_equal(listed, total, "`size_splits` must add up to the length of the axis")?;
    }
    Ok(cut(cx, x, axis, lengths)?.into())
}
