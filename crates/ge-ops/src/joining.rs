//! Operators that join tensors along an axis, or cut one apart.

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Outputs, Result, Span, ValueId, fail};

use crate::arguments::{axis, require_not_negative, sizes};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Concat", concat).twin("ConcatD").keeps(&["x"]),
    op("ConcatV2", concat).twin("ConcatV2D").keeps(&["x"]),
    op("Pack", pack),
    op("Unpack", unpack),
    op("Split", split).twin("SplitD").keeps(&["x"]),
    op("SplitV", split_v).twin("SplitVD").keeps(&["x"]),
];

/// The tensors of `x`, and the shape of the first.
fn parts(cx: &mut Lowering) -> Result<(Vec<ValueId>, Vec<Dim>)> {
    let parts = cx.dynamic_input("x")?;
    let Some(&first) = parts.first() else {
        return fail(Code::MissingInput, "`x` needs at least one tensor");
    };
    Ok((parts, cx.shape(first)?))
}

fn concat(cx: &mut Lowering) -> Result<Outputs> {
    let (parts, shape) = parts(cx)?;
    let axis = axis(cx, "concat_dim", shape.len())?;
    Ok(cx.concat(&parts, axis)?.into())
}

fn pack(cx: &mut Lowering) -> Result<Outputs> {
    let (mut parts, shape) = parts(cx)?;
    let axis = axis(cx, "axis", shape.len() + 1)?;
    for part in &mut parts {
        cx.require_shape(*part, &shape, "the tensors of `x` need one shape")?;
        *part = cx.unsqueeze(*part, axis)?;
    }
    Ok(cx.concat(&parts, axis)?.into())
}

/// The attribute that counts the outputs. A loaded file may claim any number.
fn part_count(cx: &mut Lowering, name: &str) -> Result<usize> {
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
