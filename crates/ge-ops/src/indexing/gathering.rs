//! Operators that read at positions which are data, or that turn positions into data.

use ge_ir::{Code, DataType, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{
    axis, index_type, is_given, one_value, require_not_negative, size, typed_input,
};
use crate::operator::Apply;
use crate::places::Places;
use crate::shapes::product;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Gather", gather).with_codes(),
    op("GatherV2", gather).with_codes(),
    op("GatherV2D", gather_on_one_axis),
    op("GatherElements", gather_elements).keeps(&["x"]),
    op("GatherD", gather_d).keeps(&["x"]),
    op("GatherNd", gather_nd),
    op("IndexByTensor", index_by_tensor),
    op("OneHot", one_hot).twin("OneHotD"),
    op("Where", where_true),
    op("NonZero", non_zero),
    op("ReverseSequence", reverse_sequence).keeps(&["x"]),
    op("Tril", |cx| triangle(cx, true)).keeps(&["x"]),
    op("Triu", |cx| triangle(cx, false)).keeps(&["x"]),
];

/// `x` and `indices`. As in PyTorch, a scalar has an axis, and one index of it gives a scalar.
fn data_and_indices(cx: &mut Lowering) -> Result<[ValueId; 2]> {
    let (x, indices) = (cx.input("x")?, typed_input(cx, "indices", TypeSet::INTEGERS)?);
    if cx.rank(x)? > 0 {
        return Ok([x, indices]);
    }
    Ok([cx.with_an_axis(x)?, one_value(cx, "indices")?])
}

fn gather_on_one_axis(cx: &mut Lowering) -> Result<Outputs> {
    let [x, indices] = data_and_indices(cx)?;
    let axis = axis(cx, "axis", cx.rank(x)?)?;
    Ok(cx.gather(x, indices, axis, false)?.into())
}

fn gather(cx: &mut Lowering) -> Result<Outputs> {
    let ([x, indices], wrap) = (data_and_indices(cx)?, cx.attr("negative_index_support")?);
    let (shape, picks, batch_dims) =
        (cx.shape(x)?, cx.shape(indices)?, cx.attr::<i64>("batch_dims")?);
    let shared = if batch_dims < 0 { batch_dims + picks.len() as i64 } else { batch_dims };
    let axis = if is_given(cx, "axis") { axis(cx, "axis", shape.len())? } else { shared as usize };
    if !(0..=picks.len().min(axis) as i64).contains(&shared) {
        let rule = "`batch_dims` cannot pass the axis or the rank of `indices`";
        return fail(Code::BadAttribute, format!("{rule}: got {batch_dims}"));
    }
    let (shared, length) = (shared as usize, cx.dim(x, axis)?);
    if shared == 0 {
        return Ok(cx.gather(x, indices, axis, wrap)?.into());
    }
    for (found, wanted) in picks[..shared].iter().zip(&shape) {
        cx.require_equal(found, wanted, "`indices` and `x` must agree on their batch axes")?;
    }
    let [batch, between, count, inner] =
        [&shape[..shared], &shape[shared..axis], &picks[shared..], &shape[axis + 1..]].map(product);
    let positions = cx.positions(indices, &length, wrap)?;
    let positions = cx.reshape(positions, &[batch.clone(), Dim::ONE, count.clone(), Dim::ONE])?;
    let x = cx.reshape(x, &[batch.clone(), between.clone(), length, inner.clone()])?;
    let positions = cx.broadcast(positions, &[batch, between, count, inner])?;
    let y = cx.emit(Prim::GatherElements(2), &[x, positions])?;
    Ok(cx.reshape(y, &[&shape[..axis], &picks[shared..], &shape[axis + 1..]].concat())?.into())
}

/// As in PyTorch, element-wise indices may have another rank than `x` if they are a scalar or empty.
pub(crate) fn with_rank_of(cx: &mut Lowering, indices: ValueId, x: ValueId) -> Result<ValueId> {
    let (indices, rank) = (cx.with_an_axis(indices)?, cx.rank(x)?);
    let count = cx.count(indices)?;
    if cx.rank(indices)? != rank && cx.is_equal(count, 0)? {
        return cx.full(0.0, cx.data_type(indices), &vec![Dim::ZERO; rank]);
    }
    Ok(indices)
}

fn gather_elements(cx: &mut Lowering) -> Result<Outputs> {
    let (x, index) = (cx.input("x")?, typed_input(cx, "index", TypeSet::INTEGERS)?);
    let x = cx.with_an_axis(x)?;
    let picks = with_rank_of(cx, index, x)?;
    let axis = axis(cx, "dim", cx.rank(x)?)?;
    let positions = cx.positions(picks, cx.dim(x, axis)?, true)?;
    let y = cx.emit(Prim::GatherElements(axis), &[x, positions])?;
    Ok(cx.reshape(y, &cx.shape(index)?)?.into())
}

/// It has both an input and an attribute named `dim`.
fn gather_d(cx: &mut Lowering) -> Result<Outputs> {
    let ([x, index], dim) = (cx.inputs(["x", "index"])?, one_value(cx, "dim")?);
    let (dim, stated) = (cx.known_int(dim)?, cx.attr::<i64>("dim")?);
    if stated != 0 && stated != dim {
        let message = format!("the attribute `dim` is {stated}, but the input `dim` is {dim}");
        return fail(Code::BadAttribute, message);
    }
    cx.apply("GatherElements", &[("x", x), ("index", index)], &[("dim", dim.into())])
}

/// Checks each coordinate against its length, and gives the row-major positions.
fn flat_positions(
    cx: &mut Lowering,
    coordinates: &[ValueId],
    lengths: &[Dim],
    wrap: bool,
) -> Result<ValueId> {
    let mut flat = None;
    for (&coordinate, length) in coordinates.iter().zip(lengths) {
        let mut positions = cx.positions(coordinate, length, wrap)?;
        if let Some(outer) = flat {
            let length = cx.size_scalar(length, DataType::Int64)?;
            let start = cx.mul(outer, length)?;
            positions = cx.add(start, positions)?;
        }
        flat = Some(positions);
    }
    flat.map_or_else(|| cx.scalar(0.0, DataType::Int64), Ok)
}

/// For coordinates along the last axis of `indices`: `x` with the axes that they cover merged
/// into one, and the positions on that axis.
pub(crate) fn rows_at(
    cx: &mut Lowering,
    x: ValueId,
    indices: ValueId,
    wrap: bool,
) -> Result<[ValueId; 2]> {
    let (shape, mut picks) = (cx.shape(x)?, cx.shape(indices)?);
    let Some(depth) = picks.pop() else {
        return fail(Code::ShapeMismatch, "`indices` needs an axis that holds the coordinates");
    };
    cx.require_at_most(&depth, shape.len(), "`indices` has more coordinates than there are axes")?;
    let depth = cx.known(depth)? as usize;
    let mut coordinates = Vec::new();
    for axis in 0..depth {
        let column = cx.slice(indices, picks.len(), Span::new(axis, 1))?;
        coordinates.push(cx.reshape(column, &picks)?);
    }
    let positions = flat_positions(cx, &coordinates, &shape, wrap)?;
    let rows = cx.reshape(x, &[&[product(&shape[..depth])], &shape[depth..]].concat())?;
    Ok([rows, cx.broadcast(positions, &picks)?])
}

fn gather_nd(cx: &mut Lowering) -> Result<Outputs> {
    let (x, indices, wrap) = (
        cx.input("x")?,
        typed_input(cx, "indices", TypeSet::INTEGERS)?,
        cx.attr("negative_index_support")?,
    );
    let operands = rows_at(cx, x, indices, wrap)?;
    Ok(cx.emit(Prim::Gather(0), &operands)?.into())
}

fn index_by_tensor(cx: &mut Lowering) -> Result<Outputs> {
    let (x, indices, mask) =
        (cx.input("x")?, cx.dynamic_input("indices")?, cx.attr::<Vec<i64>>("indices_mask")?);
    let mask = if mask.is_empty() { vec![1; indices.len()] } else { mask };
    let shape = cx.shape(x)?;
    cx.require_at_most(mask.len(), shape.len(), "more axes are indexed or skipped than `x` has")?;
    let (indexed, mut order): (Vec<_>, Vec<_>) =
        (0..shape.len()).partition(|&axis| mask.get(axis).is_some_and(|&on| on != 0));
    if indexed.len() != indices.len() {
        let (found, wanted) = (indexed.len(), indices.len());
        return fail(
            Code::BadAttribute,
            format!("`indices_mask` marks {found} axes for {wanted} tensors"),
        );
    }
    // As in NumPy, the new axes replace the indexed ones if those are neighbours, and otherwise lead.
    let adjacent = indexed.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    let place = indexed.first().copied().filter(|_| adjacent).unwrap_or(0);
    let [lengths, mut merged] =
        [&indexed, &order].map(|axes| axes.iter().map(|&a| shape[a].clone()).collect::<Vec<_>>());
    merged.insert(place, product(&lengths));
    order.splice(place..place, indexed);
    let x = cx.transpose(x, &order)?;
    let operands = [cx.reshape(x, &merged)?, flat_positions(cx, &indices, &lengths, true)?];
    Ok(cx.emit(Prim::Gather(place), &operands)?.into())
}

fn one_hot(cx: &mut Lowering) -> Result<Outputs> {
    let values = [one_value(cx, "on_value")?, one_value(cx, "off_value")?];
    let (x, [on, off]) = (typed_input(cx, "x", TypeSet::INTEGERS)?, cx.promote(values)?);
    cx.output_types(&[cx.data_type(on)]);
    let depth = size(cx, "depth")?;
    require_not_negative(cx, "`depth`", &depth)?;
    let rank = cx.rank(x)? + 1;
    let (axis, classes) = (axis(cx, "axis", rank)?, cx.iota(depth)?);
    let (x, classes) = (cx.cast(x, DataType::Int64)?, cx.along(classes, axis, rank)?);
    let x = cx.unsqueeze(x, axis)?;
    let hits = cx.map(Scalar::Eq, [x, classes])?;
    Ok(cx.select(hits, on, off)?.into())
}

fn where_true(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(cx.non_zero(x)?.into())
}

fn non_zero(cx: &mut Lowering) -> Result<Outputs> {
    let (x, data_type) = (cx.input("x")?, index_type(cx)?);
    let rows = cx.non_zero(x)?;
    let y = if cx.attr("transpose")? { cx.transpose(rows, &[1, 0])? } else { rows };
    Ok(cx.cast(y, data_type)?.into())
}

/// The number of the diagonal on which each element of a matrix of `x` lies.
pub(crate) fn diagonals(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let shape = cx.shape(x)?;
    let [.., height, width] = &shape[..] else {
        return fail(Code::ShapeMismatch, format!("`x` needs rank 2 or more: got {}", shape.len()));
    };
    let (rows, columns) = (cx.iota(height)?, cx.iota(width)?);
    let rows = cx.unsqueeze(rows, 1)?;
    cx.sub(columns, rows)
}

pub(crate) fn keep_triangle(cx: &mut Lowering, diagonal: ValueId, lower: bool) -> Result<Outputs> {
    let x = cx.input("x")?;
    let offsets = diagonals(cx, x)?;
    let kept = cx.map(Scalar::Le, if lower { [offsets, diagonal] } else { [diagonal, offsets] })?;
    let zero = cx.scalar_like(0.0, x)?;
    Ok(cx.select(kept, x, zero)?.into())
}

fn triangle(cx: &mut Lowering, lower: bool) -> Result<Outputs> {
    let diagonal = cx.constant(Tensor::scalar(cx.attr::<i64>("diagonal")?));
    keep_triangle(cx, diagonal, lower)
}

fn reverse_sequence(cx: &mut Lowering) -> Result<Outputs> {
    let (x, lengths) = (cx.input("x")?, typed_input(cx, "seq_lengths", TypeSet::INTEGERS)?);
    let shape = cx.shape(x)?;
    let (time, batch) = (axis(cx, "seq_dim", shape.len())?, axis(cx, "batch_dim", shape.len())?);
    if time == batch {
        return fail(Code::BadAttribute, "`seq_dim` and `batch_dim` must differ");
    }
    cx.require_shape(lengths, &shape[batch..=batch], "`seq_lengths` needs one length an entry")?;
    let (lengths, steps) =
        (cx.positions(lengths, &shape[time] + 1, false)?, cx.iota(&shape[time])?);
    let (lengths, steps) =
        (cx.along(lengths, batch, shape.len())?, cx.along(steps, time, shape.len())?);
    let last = cx.map_with(Scalar::Sub, lengths, 1.0)?;
    let (mirrored, is_inside) = (cx.sub(last, steps)?, cx.map(Scalar::Lt, [steps, lengths])?);
    let sources = cx.select(is_inside, mirrored, steps)?;
    let sources = cx.broadcast(sources, &shape)?;
    Ok(cx.emit(Prim::GatherElements(time), &[x, sources])?.into())
}
