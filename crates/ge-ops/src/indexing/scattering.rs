//! Operators that write at positions which are data.

use ge_ir::{Code, DataType, Element, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId, fail};

use super::gathering::{rows_at, with_rank_of};
use crate::arguments::{axis, lengths, one_value, typed_input};
use crate::idioms::Idioms;
use crate::operator::Rule;
use crate::ordering::in_wide_type;
use crate::places::{Places, on_type};
use crate::procedure::Procedures;
use crate::{Table, op};

const ADD: Option<Reduction> = Some(Reduction::Sum);
const MUL: Option<Reduction> = Some(Reduction::Prod);
const MAX: Option<Reduction> = Some(Reduction::Max);
const MIN: Option<Reduction> = Some(Reduction::Min);

pub(crate) const OPERATORS: Table = &[
    op("ScatterElements", |cx| at_elements(cx, "data", reduction(cx)?)).keeps(&["data"]),
    op("ScatterElementsV2", |cx| at_elements(cx, "var", reduction(cx)?)).keeps(&["var"]),
    op("ScatterAddWithAxis", |cx| at_elements(cx, "var", ADD)).keeps(&["var"]),
    op("ScatterNd", scatter_nd).twin("ScatterNdD"),
    op("TensorScatterUpdate", |cx| at_coordinates(cx, "x", None)).keeps(&["x"]),
    op("TensorScatterAdd", |cx| at_coordinates(cx, "x", ADD)).keeps(&["x"]),
    op("TensorScatterSub", |cx| negating(cx, "updates", |cx| at_coordinates(cx, "x", ADD)))
        .keeps(&["x"]),
    op("TensorScatterMax", |cx| at_coordinates(cx, "input", MAX)).keeps(&["input"]),
    op("TensorScatterMin", |cx| at_coordinates(cx, "input", MIN)).keeps(&["input"]),
    op("ScatterNonAliasingAdd", |cx| at_coordinates(cx, "x", ADD)).keeps(&["x"]),
    op("ScatterNdUpdate", |cx| at_coordinates(cx, "var", None)).keeps(&["var"]),
    op("ScatterNdAdd", |cx| at_coordinates(cx, "var", ADD)).keeps(&["var"]),
    op("ScatterNdSub", |cx| negating(cx, "updates", |cx| at_coordinates(cx, "var", ADD)))
        .keeps(&["var"]),
    op("ScatterNdMax", |cx| at_coordinates(cx, "var", MAX)).keeps(&["var"]),
    op("ScatterNdMin", |cx| at_coordinates(cx, "var", MIN)).keeps(&["var"]),
    op("ScatterUpdate", |cx| at_rows(cx, None)).with_codes().keeps(&["var"]),
    op("ScatterAdd", |cx| at_rows(cx, ADD)).keeps(&["var"]),
    op("ScatterSub", |cx| negating(cx, "updates", |cx| at_rows(cx, ADD))).keeps(&["var"]),
    op("ScatterMul", |cx| at_rows(cx, MUL)).keeps(&["var"]),
    op("ScatterDiv", divide_rows).keeps(&["var"]),
    op("ScatterMax", |cx| at_rows(cx, MAX)).keeps(&["var"]),
    op("ScatterMin", |cx| at_rows(cx, MIN)).keeps(&["var"]),
    op("InplaceUpdate", |cx| at_rows_of_copy(cx, None)).twin("InplaceUpdateD").keeps(&["x"]),
    op("InplaceAdd", |cx| at_rows_of_copy(cx, ADD)).twin("InplaceAddD").keeps(&["x"]),
    op("InplaceSub", |cx| negating(cx, "v", |cx| at_rows_of_copy(cx, ADD)))
        .twin("InplaceSubD")
        .keeps(&["x"]),
    op("IndexAdd", index_add).keeps(&["var", "updates"]),
    op("InplaceIndexAdd", index_add).keeps(&["var", "updates"]),
    op("Scatter", at_offsets).with_codes().keeps(&["var"]),
];

/// How the attribute `reduction` combines an update with what is there.
pub(crate) fn reduction(cx: &Lowering) -> Result<Option<Reduction>> {
    cx.choice(
        "reduction",
        &[("none", None), ("add", ADD), ("mul", MUL), ("max", MAX), ("min", MIN)],
    )
}

/// Subtracts by a rule that adds the input `port`.
fn negating(cx: &mut Lowering, port: &str, rule: Rule) -> Result<Outputs> {
    let updates = typed_input(cx, port, TypeSet::NUMBERS_OR_COMPLEX)?;
    let negated = cx.map(Scalar::Neg, [updates])?;
    cx.lower_with(&[(port, negated)], rule)
}

fn at_elements(cx: &mut Lowering, name: &str, combine: Option<Reduction>) -> Result<Outputs> {
    let ([x, updates], indices) = (cx.inputs([name, "updates"])?, cx.indices("indices")?);
    let data = cx.with_an_axis(x)?;
    let (indices, updates) = (with_rank_of(cx, indices, data)?, with_rank_of(cx, updates, data)?);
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
    let scatter = Prim::Scatter(axis, on_type(combine, cx.data_type(x)));
    let y = cx.emit(scatter, &[data, positions, updates])?;
    Ok(cx.reshape(y, &cx.shape(x)?)?.into())
}

/// The input `name`: a slice for each of `positions` on that axis of `x`, or a scalar for all.
fn slices(
    cx: &mut Lowering,
    [x, positions]: [ValueId; 2],
    axis: usize,
    name: &str,
) -> Result<ValueId> {
    let (updates, shape) = (typed_input(cx, name, TypeSet::of(&[cx.data_type(x)]))?, cx.shape(x)?);
    let wanted = [&shape[..axis], &cx.shape(positions)?, &shape[axis + 1..]].concat();
    if cx.rank(updates)? > 0 {
        cx.require_shape(updates, &wanted, &format!("`{name}` needs one slice per index"))?;
        return Ok(updates);
    }
    cx.broadcast(updates, &wanted)
}

/// Writes one slice of the input `name` to each of `positions` on axis 0 of `rows`.
fn write_rows(
    cx: &mut Lowering,
    target @ [rows, positions]: [ValueId; 2],
    name: &str,
    combine: Option<Reduction>,
) -> Result<ValueId> {
    let updates = slices(cx, target, 0, name)?;
    cx.write_slices(rows, 0, positions, updates, combine)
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

/// The input `name`, and the positions on its axis 0 that `indices` gives.
fn rows(cx: &mut Lowering, name: &str) -> Result<[ValueId; 2]> {
    let (x, indices) = (cx.input(name)?, cx.indices("indices")?);
    Ok([x, cx.positions(indices, cx.dim(x, 0)?, false)?])
}

fn at_rows(cx: &mut Lowering, combine: Option<Reduction>) -> Result<Outputs> {
    let target = rows(cx, "var")?;
    Ok(write_rows(cx, target, "updates", combine)?.into())
}

fn at_rows_of_copy(cx: &mut Lowering, combine: Option<Reduction>) -> Result<Outputs> {
    let target = rows(cx, "x")?;
    Ok(write_rows(cx, target, "v", combine)?.into())
}

fn index_add(cx: &mut Lowering) -> Result<Outputs> {
    let ([var, updates], indices) = (cx.inputs(["var", "updates"])?, cx.indices("indices")?);
    let (x, indices) = (cx.with_an_axis(var)?, cx.with_an_axis(indices)?);
    let ([count], axis) = (cx.dims(indices, "indices")?, axis(cx, "axis", cx.rank(x)?)?);
    let mut wanted = cx.shape(x)?;
    let length = std::mem::replace(&mut wanted[axis], count);
    let mut updates = cx.with_an_axis(updates)?;
    cx.require_shape(updates, &wanted, "`updates` needs one slice per index")?;
    if cx.has_input("alpha") {
        let (alpha, data_type) = (one_value(cx, "alpha")?, cx.data_type(updates));
        let wide = cx.widen(updates)?;
        let alpha = cx.cast(alpha, cx.data_type(wide))?;
        let times = if data_type == DataType::Bool { Scalar::And } else { Scalar::Mul };
        let scaled = cx.map(times, [wide, alpha])?;
        updates = cx.cast(scaled, data_type)?;
    }
    let positions = cx.positions(indices, length, true)?;
    let y = cx.write_slices(x, axis, positions, updates, ADD)?;
    Ok(cx.reshape(y, &cx.shape(var)?)?.into())
}

/// Divisors cannot be combined beforehand, as their product may overflow where no quotient does.
fn divide_rows(cx: &mut Lowering) -> Result<Outputs> {
    typed_input(cx, "var", TypeSet::NUMBERS_OR_COMPLEX)?;
    let target @ [var, positions] = rows(cx, "var")?;
    let divisors = slices(cx, target, 0, "updates")?;
    let dividends = cx.emit(Prim::Gather(0), &target)?;
    let (dividends, divisors) = (in_wide_type(cx, dividends)?, in_wide_type(cx, divisors)?);
    let operands = [dividends, divisors, positions, cx.index_scalar(cx.dim(var, 0)?)?];
    let quotients = cx.procedure(&operands, vec![cx.ty(dividends).clone().into()], |tensors| {
        match tensors[0].data_type() {
            DataType::Float32 => in_turn(tensors, |a: f32, b| a / b),
            DataType::Float64 => in_turn(tensors, |a: f64, b| a / b),
            DataType::UInt64 => in_turn(tensors, |a: u64, b| a.checked_div(b).unwrap_or(0)),
            _ => in_turn(tensors, |a: i64, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
        }
    })?;
    let quotients = cx.cast(quotients[0], cx.data_type(var))?;
    Ok(cx.write_slices(var, 0, positions, quotients, None)?.into())
}

/// Of gathered rows, their updates, their checked positions and the length of the axis: each row
/// after its own update and the earlier ones at its position.
fn in_turn<T: Element>(
    tensors: &[Tensor],
    update: impl Fn(T, T) -> T,
) -> ge_ir::Result<Vec<Tensor>> {
    let (rows, updates) = (tensors[0].words::<T>(), tensors[1].words::<T>());
    let positions = tensors[2].words::<i64>();
    let mut results = try_filled(T::zeroed(), rows.len())?;
    let mut latest = try_filled(usize::MAX, tensors[3].words::<i64>()[0] as usize)?;
    let width = rows.len() / positions.len().max(1);
    for (row, &position) in positions.iter().enumerate() {
        let earlier = std::mem::replace(&mut latest[position as usize], row);
        for column in 0..width {
            let at = row * width + column;
            let old = if earlier < row { results[earlier * width + column] } else { rows[at] };
            results[at] = update(old, updates[at]);
        }
    }
    Ok(vec![Tensor::new(tensors[0].shape(), results)?])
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
