//! Reductions, running totals and sorting.

use ge_ir::{DataType, Node, TypeSet};
use ge_prim::{
    Algorithm, Axes, Dim, FromAttr, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span,
    ValueId,
};

use crate::arguments::{
    axes, axis, index_type, require_within, scalar_as_vector, size, typed_input,
};
use crate::checks::Checks;
use crate::operator::Rule;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("ReduceSum", |cx| reduce(cx, Reduction::Sum)).twin("ReduceSumD").with_axes_of(reduced),
    op("ReduceProd", |cx| reduce(cx, Reduction::Prod)).twin("ReduceProdD").with_axes_of(reduced),
    op("ReduceMax", |cx| reduce(cx, Reduction::Max)).twin("ReduceMaxD").with_axes_of(reduced),
    op("ReduceMin", |cx| reduce(cx, Reduction::Min)).twin("ReduceMinD").with_axes_of(reduced),
    op("ReduceAll", |cx| reduce_bools(cx, Reduction::Min)).twin("ReduceAllD").with_axes_of(reduced),
    op("ReduceAny", |cx| reduce_bools(cx, Reduction::Max)).twin("ReduceAnyD").with_axes_of(reduced),
    op("ReduceMean", mean).twin("ReduceMeanD").with_axes_of(reduced),
    op("ReduceMeanWithCast", mean_with_cast).with_axes_of(reduced),
    op("ArgMaxV2", |cx| on_axis(cx, |cx| position(cx, true))).twin("ArgMaxD"),
    op("ArgMin", |cx| on_axis(cx, |cx| position(cx, false))).twin("ArgMinD"),
    op("ArgMaxWithValue", |cx| on_axis(cx, |cx| position_and_value(cx, true)))
        .with_axes_of(reduced),
    op("ArgMinWithValue", |cx| on_axis(cx, |cx| position_and_value(cx, false)))
        .with_axes_of(reduced),
    op("HardMax", |cx| on_axis(cx, hard_max)).keeps(&["x"]),
    op("Cumsum", |cx| on_axis(cx, |cx| scan(cx, Reduction::Sum))).twin("CumsumD").keeps(&["x"]),
    op("Cumprod", |cx| on_axis(cx, |cx| scan(cx, Reduction::Prod))).twin("CumprodD").keeps(&["x"]),
    op("Sort", |cx| on_axis(cx, sort)).keeps(&["x", "y2"]),
    op("TopK", |cx| on_axis(cx, top_k)).keeps(&["x", "indices"]),
    op("TopKV2", |cx| on_axis(cx, top_k)).keeps(&["x", "indices"]),
];

pub(crate) fn reduced(node: &Node) -> Axes {
    match node.attr("keep_dims").and_then(bool::from_attr) {
        Some(true) => Axes::Kept(&["x", "values"]),
        _ => Axes::Changed,
    }
}

pub(crate) fn keep_or_drop(cx: &mut Lowering, y: ValueId, axes: &[usize]) -> Result<ValueId> {
    if cx.attr("keep_dims")? { Ok(y) } else { cx.squeeze(y, axes) }
}

fn on_axis(cx: &mut Lowering, rule: Rule) -> Result<Outputs> {
    scalar_as_vector(cx, "x", rule)
}

fn reduce(cx: &mut Lowering, how: Reduction) -> Result<Outputs> {
    let x = cx.input("x")?;
    let axes = axes(cx, "axes", cx.rank(x)?)?;
    let y = cx.reduce(how, x, &axes)?;
    Ok(keep_or_drop(cx, y, &axes)?.into())
}

fn reduce_bools(cx: &mut Lowering, how: Reduction) -> Result<Outputs> {
    typed_input(cx, "x", TypeSet::BOOL)?;
    reduce(cx, how)
}

fn mean(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let rank = cx.rank(x)?;
    let mut axes = axes(cx, "axes", rank)?;
    if axes.is_empty() && !cx.attr("noop_with_empty_axes")? {
        axes.extend(0..rank);
    }
    // The sum or the count may not fit in a narrow integer type, although the mean does.
    let wide = match cx.data_type(x) {
        narrow if narrow.is_unsigned() => cx.cast(x, DataType::UInt64)?,
        narrow if narrow.is_integer() => cx.cast(x, DataType::Int64)?,
        _ => x,
    };
    let y = cx.mean(wide, &axes)?;
    let y = cx.cast(y, cx.data_type(x))?;
    Ok(keep_or_drop(cx, y, &axes)?.into())
}

fn mean_with_cast(cx: &mut Lowering) -> Result<Outputs> {
    let mut x = cx.input("x")?;
    if cx.attr::<DataType>("dtype")? != DataType::Undefined {
        let data_type = cx.type_attr("dtype", TypeSet::NUMBERS)?;
        x = cx.cast(x, data_type)?;
    }
    cx.lower_with(&[("x", x)], mean)
}

fn extreme(cx: &mut Lowering, x: ValueId, largest: bool) -> Result<(ValueId, usize)> {
    let axis = axis(cx, "dimension", cx.rank(x)?)?;
    Ok((cx.emit(Prim::ArgReduce { axis, largest, last: false }, &[x])?, axis))
}

fn position(cx: &mut Lowering, largest: bool) -> Result<Outputs> {
    let (x, data_type) = (cx.input("x")?, index_type(cx)?);
    let (position, axis) = extreme(cx, x, largest)?;
    let position = cx.squeeze(position, &[axis])?;
    Ok(cx.cast(position, data_type)?.into())
}

fn position_and_value(cx: &mut Lowering, largest: bool) -> Result<Outputs> {
    let x = cx.input("x")?;
    cx.output_types(&[DataType::Int32, cx.data_type(x)]);
    let (position, axis) = extreme(cx, x, largest)?;
    let [value, position] = picked(cx, x, position, axis)?;
    Ok([keep_or_drop(cx, position, &[axis])?, keep_or_drop(cx, value, &[axis])?].into())
}

fn hard_max(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let rank = cx.rank(x)?;
    let axis = axis(cx, "axis", rank)?;
    let first = cx.emit(Prim::ArgReduce { axis, largest: true, last: false }, &[x])?;
    let counter = cx.iota(cx.dim(x, axis)?)?;
    let counter = cx.along(counter, axis, rank)?;
    let is_first = cx.map(Scalar::Eq, [counter, first])?;
    Ok(cx.cast(is_first, cx.data_type(x))?.into())
}

/// The elements at `positions`, and those positions as int32.
fn picked(cx: &mut Lowering, x: ValueId, positions: ValueId, axis: usize) -> Result<[ValueId; 2]> {
    let values = cx.emit(Prim::GatherElements(axis), &[x, positions])?;
    Ok([values, cx.cast(positions, DataType::Int32)?])
}

fn scan(cx: &mut Lowering, how: Reduction) -> Result<Outputs> {
    let mut x = cx.input("x")?;
    let shape = cx.shape(x)?;
    let (axis, reverse) = (axis(cx, "axis", shape.len())?, cx.attr("reverse")?);
    if reverse {
        x = cx.reverse(x, axis)?;
    }
    if cx.attr("exclusive")? {
        let mut pads = vec![[Dim::ZERO, Dim::ZERO]; shape.len()];
        pads[axis][0] = Dim::ONE;
        let identity = cx.scalar_like(how.identity(), x)?;
        let shifted = cx.emit(Prim::Pad(pads), &[x, identity])?;
        x = cx.slice(shifted, axis, Span::new(0, &shape[axis]))?;
    }
    let y = cx.emit(Prim::Scan(how, axis), &[x])?;
    Ok(if reverse { cx.reverse(y, axis)? } else { y }.into())
}

fn sort(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (axis, descending) = (axis(cx, "axis", cx.rank(x)?)?, cx.attr("descending")?);
    let order = cx.emit(Prim::ArgSort { axis, descending }, &[x])?;
    Ok(picked(cx, x, order, axis)?.into())
}

fn top_k(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (axis, descending) = (axis(cx, "dim", cx.rank(x)?)?, cx.attr("largest")?);
    let (k, length) = (size(cx, "k")?, cx.dim(x, axis)?);
    require_within(cx, "`k`", &k, &length)?;
    let order = cx.emit(Prim::Algorithm(Algorithm::TopK { axis, count: k, descending }), &[x])?;
    Ok(picked(cx, x, order, axis)?.into())
}
