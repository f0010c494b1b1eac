//! Operators that extend a tensor at the ends of its axes.

use ge_ir::limits::MAX_ELEMENTS;
use ge_ir::{Code, DataType, Tensor};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{is_given, one_value, require_not_negative, sizes};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Pad", |cx| pad(cx, None, true)).twin("PadD").keeps(&["x"]),
    op("PadV2", |cx| pad(cx, None, true)).twin("PadV2D").keeps(&["x"]),
    op("PadV3", pad_v3).twin("PadV3D").keeps(&["x"]),
    op("MirrorPad", mirror_pad).keeps(&["x"]),
    op("AscendPadding", widen_last_axis).keeps(&["x"]),
];

/// Where on the axis the new elements come from.
#[derive(Clone, Copy)]
enum Border {
    Edge,
    Circular,
    Reflect,
    Symmetric,
}

fn pad_v3(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [
        ("constant", None),
        ("reflect", Some(Border::Reflect)),
        ("edge", Some(Border::Edge)),
        ("circular", Some(Border::Circular)),
    ];
    pad(cx, cx.choice("mode", &modes)?, cx.attr("paddings_contiguous")?)
}

fn mirror_pad(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [("REFLECT", Border::Reflect), ("SYMMETRIC", Border::Symmetric)];
    pad(cx, Some(cx.choice("mode", &modes)?), true)
}

fn widen_last_axis(cx: &mut Lowering) -> Result<Outputs> {
    let (x, width) = (cx.ranked_input("x", 1..)?, cx.int_within("pad_dim_size", 1..=i64::MAX)?);
    let last = cx.rank(x)? - 1;
    let length = cx.dim(x, last)?;
    cx.require_equal(length, 1, "the last axis of `x` has the wrong length")?;
    Ok(cx.pad_end(x, last, (width - 1).into())?.into())
}

/// Pads with a constant if there is no `border`. `paired` says that before and after alternate.
fn pad(cx: &mut Lowering, border: Option<Border>, paired: bool) -> Result<Outputs> {
    let (x, mut amounts) = (cx.input("x")?, sizes(cx, "paddings")?);
    let shape = cx.shape(x)?;
    let rank = shape.len();
    // torchair lists zeros for leading axes that `x` lacks.
    let surplus = if paired { (amounts.len() / 2).saturating_sub(rank) } else { 0 };
    if amounts[..2 * surplus].iter().all(|amount| cx.is_equal(amount, 0).unwrap_or(true)) {
        amounts.drain(..2 * surplus);
    }
    cx.require_equal(amounts.len(), 2 * rank, "`paddings` needs two amounts per axis of `x`")?;
    if let Some(amount) =
        amounts.iter().filter_map(Dim::fixed).find(|n| n.unsigned_abs() > MAX_ELEMENTS as u64)
    {
        return fail(
            Code::Limit,
            format!("a padding of {amount} is past the limit of {MAX_ELEMENTS}"),
        );
    }
    let places = |axis: usize| if paired { [2 * axis, 2 * axis + 1] } else { [axis, rank + axis] };
    let pads: Vec<_> = (0..rank).map(|axis| places(axis).map(|i| amounts[i].clone())).collect();
    for (length, [before, after]) in shape.iter().zip(&pads) {
        require_not_negative(cx, "the length of a padded axis", &(length + before + after))?;
    }
    let Some(border) = border else { return Ok(with_constant(cx, x, &pads)?.into()) };
    let mut changed = pads.iter().enumerate().filter(|(_, pair)| **pair != [Dim::ZERO; 2]);
    Ok(changed.try_fold(x, |x, (axis, pair)| from_the_axis(cx, x, axis, pair, border))?.into())
}

fn with_constant(cx: &mut Lowering, x: ValueId, pads: &[[Dim; 2]]) -> Result<ValueId> {
    let fill = match cx.optional_input("constant_values")? {
        Some(_) => one_value(cx, "constant_values")?,
        None if is_given(cx, "constant_values") => {
            cx.constant(Tensor::scalar(cx.attr::<i64>("constant_values")?))
        }
        None => cx.scalar_like(0.0, x)?,
    };
    let fill = cx.cast(fill, cx.data_type(x))?;
    let (mut added, mut kept) = (Vec::new(), Vec::new());
    for (length, [before, after]) in cx.shape(x)?.into_iter().zip(pads) {
        let grown = [cx.max(before, 0), cx.max(after, 0)];
        kept.push(Span::new(&grown[0] - before, length + before + after));
        added.push(grown);
    }
    let padded = cx.emit(Prim::Pad(added), &[x, fill])?;
    cx.emit(Prim::Slice(kept), &[padded])
}

fn from_the_axis(
    cx: &mut Lowering,
    x: ValueId,
    axis: usize,
    [before, after]: &[Dim; 2],
    border: Border,
) -> Result<ValueId> {
    let length = cx.dim(x, axis)?;
    let padded = &length + before + after;
    if cx.is_equal(&length, 0).unwrap_or(false) && !cx.is_equal(&padded, 0).unwrap_or(true) {
        return fail(
            Code::BadValue,
            format!("axis {axis} is empty, so it has nothing to pad with"),
        );
    }
    let steps = cx.iota(padded)?;
    let offsets = cx.map_size(Scalar::Sub, steps, before.clone())?;
    let positions = match border {
        Border::Edge => {
            let raised = cx.map_size(Scalar::Max, offsets, Dim::ZERO)?;
            cx.map_size(Scalar::Min, raised, length - 1)?
        }
        Border::Circular => cx.map_size(Scalar::FloorMod, offsets, length)?,
        Border::Reflect | Border::Symmetric => {
            let repeats_border = i64::from(matches!(border, Border::Symmetric));
            let period = cx.max((length - 1 + repeats_border) * 2, 1);
            let turn = cx.size_scalar(&period - repeats_border, DataType::Int64)?;
            let forward = cx.map_size(Scalar::FloorMod, offsets, period)?;
            let backward = cx.sub(turn, forward)?;
            cx.map(Scalar::Min, [forward, backward])?
        }
    };
    cx.emit(Prim::Gather(axis), &[x, positions])
}
