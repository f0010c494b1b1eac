//! Operators that write at positions which are data.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{axis, lengths, typed_input};
use crate::gathering::rows_at;
use crate::{Table, op};

const ADD: Option<Reduction> = Some(Reduction::Sum);

pub(crate) const OPERATORS: Table = &[
    op("ScatterElements", scatter_elements).keeps(&["data"]),
    op("ScatterNd", scatter_nd).twin("ScatterNdD"),
    op("TensorScatterUpdate", |cx| at_coordinates(cx, "x", None)).keeps(&["x"]),
    op("TensorScatterAdd", |cx| at_coordinates(cx, "x", ADD)).keeps(&["x"]),
    op("ScatterNdUpdate", |cx| at_coordinates(cx, "var", None)).keeps(&["var"]),
    op("ScatterUpdate", |cx| at_rows(cx, None)).keeps(&["var"]),
    op("ScatterAdd", |cx| at_rows(cx, ADD)).keeps(&["var"]),
    op("Scatter", at_offsets).keeps(&["var"]),
];

/// How the attribute `reduction` combines an update with what is there.
pub(crate) fn reduction(cx: &Lowering) -> Result<Option<Reduction>> {
    let modes = [
        ("none", None),
        ("add", ADD),
        ("mul", Some(Reduction::Prod)),
        ("max", Some(Reduction::Max)),
        ("min", Some(Reduction::Min)),
    ];
    cx.choice("reduction", &modes)
}

fn scatter_elements(cx: &mut Lowering) -> Result<Outputs> {
    let (data, indices, updates) =
        (cx.input("data")?, typed_input(cx, "indices", TypeSet::INTEGERS)?, cx.input("updates")?);
    let combine = reduction(cx)?;
    let axis = axis(cx, "axis", cx.rank(data)?)?;
    // As in PyTorch, `updates` may be longer than `indices`.
    let (picks, available) = (cx.shape(indices)?, cx.shape(updates)?);
    cx.require_equal(available.len(), picks.len(), "`updates` needs the rank of `indices`")?;
    for (length, needed) in available.iter().zip(&picks) {
        cx.require_at_least(length, needed, "`updates` is shorter than `indices`")?;
    }
    let spans = picks.into_iter().map(|length| Span::new(0, length)).collect();
    let updates = cx.emit(Prim::Slice(spans), &[updates])?;
    let positions = cx.positions(indices, cx.dim(data, axis)?, true)?;
    Ok(cx.emit(Prim::Scatter(axis, combine), &[data, positions, updates])?.into())
}

/// Writes one slice of the input `name` to each of `positions` on axis 0 of `rows`.
fn write_rows(
    cx: &mut Lowering,
    [rows, positions]: [ValueId; 2],
    name: &str,
    combine: Option<Reduction>,
) -> Result<ValueId> {
    let (updates, mut shape) = (cx.input(name)?, cx.shape(rows)?);
    let wanted = [&cx.shape(positions)?, &shape[1..]].concat();
    cx.require_shape(updates, &wanted, &format!("`{name}` needs one slice per index"))?;
    shape[0] = cx.count(positions)?;
    let (positions, updates) = (cx.along(positions, 0, shape.len())?, cx.reshape(updates, &shape)?);
    cx.emit(Prim::Scatter(0, combine), &[rows, positions, updates])
}

fn write_at_coordinates(
    cx: &mut Lowering,
    x: ValueId,
    updates: &str,
    combine: Option<Reduction>,
) -> Result<ValueId> {
    let indices = typed_input(cx, "indices", TypeSet::INTEGERS)?;
    let target = rows_at(cx, x, indices, true)?;
    let rows = write_rows(cx, target, updates, combine)?;
    cx.reshape(rows, &cx.shape(x)?)
}

pub(crate) fn at_coordinates(
    cx: &mut Lowering,
    name: &str,
    combine: Option<Reduction>,
) -> Result<Outputs> {
    let x = cx.input(name)?;
    Ok(write_at_coordinates(cx, x, "updates", combine)?.into())
}

fn scatter_nd(cx: &mut Lowering) -> Result<Outputs> {
    let (updates, shape) = (cx.input("x")?, lengths(cx, "shape")?);
    let zeros = cx.full(0.0, cx.data_type(updates), &shape)?;
    Ok(write_at_coordinates(cx, zeros, "x", ADD)?.into())
}

fn at_rows(cx: &mut Lowering, combine: Option<Reduction>) -> Result<Outputs> {
    let (var, indices) = (cx.input("var")?, typed_input(cx, "indices", TypeSet::INTEGERS)?);
    let positions = cx.positions(indices, cx.dim(var, 0)?, false)?;
    Ok(write_rows(cx, [var, positions], "updates", combine)?.into())
}

fn at_offsets(cx: &mut Lowering) -> Result<Outputs> {
    cx.choice("reduce", &[("update", ())])?;
    let [var, indices] = cx.inputs(["var", "indices"])?;
    write_from_offsets(cx, var, indices, false)
}

/// Writes each batch entry of `updates` along `axis`, from its own offset.
pub(crate) fn write_from_offsets(
    cx: &mut Lowering,
    var: ValueId,
    indices: ValueId,
    wraps: bool,
) -> Result<Outputs> {
    cx.require_type(indices, TypeSet::INTEGERS, "indices")?;
    let updates = cx.input("updates")?;
    let shape = cx.shape(var)?;
    let axis = axis(cx, "axis", shape.len())?;
    if axis == 0 {
        return fail(Code::BadAttribute, "`axis` cannot be 0, which is the batch axis");
    }
    let mut written: Vec<Dim> = shape.clone();
    written[axis] = cx.dim(updates, axis)?;
    cx.require_shape(updates, &written, "`updates` can differ from `var` only on `axis`")?;
    let count = cx.count(indices)?;
    cx.require_equal(count, &shape[0], "`indices` needs one offset per batch entry")?;
    let (offsets, steps) = (cx.cast(indices, DataType::Int64)?, cx.iota(&written[axis])?);
    let (offsets, steps) =
        (cx.along(offsets, 0, shape.len())?, cx.along(steps, axis, shape.len())?);
    let mut positions = cx.add(offsets, steps)?;
    if wraps {
        let length = cx.size_scalar(&shape[axis], DataType::Int64)?;
        positions = cx.map(Scalar::FloorMod, [positions, length])?;
    }
    let positions = cx.positions(positions, &shape[axis], false)?;
    Ok(cx.emit(Prim::Scatter(axis, None), &[var, positions, updates])?.into())
}
