//! A sparse matrix times a dense one, of which sums over segments are a case.

use ge_ir::DataType::{Float32, Float64, Int64};
use ge_ir::{Code, Element, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, Span, Type, ValueId};

use super::triple::{FIRST, Triple, placed, position, require_same, wide_integers};
use crate::arguments::{self, promoted};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::Procedures;

/// A sparse matrix: each entry's row and column, with the ports to blame for them.
struct Entries {
    rows: (ValueId, &'static str),
    columns: (ValueId, &'static str),
    /// A vector, or one number for all.
    weights: ValueId,
    height: Dim,
}

/// The product with the first axis of `x`. Gathering its rows first would take memory for each entry.
fn times(cx: &mut Lowering, entries: Entries, x: ValueId) -> Result<ValueId> {
    let data_type = match cx.require_type(x, TypeSet::NUMBERS, "x")? {
        Float64 => Float64,
        other if other.is_float() => Float32,
        _ => Int64,
    };
    let Entries { rows, columns, weights, height } = entries;
    let (mut shape, matrix) = (cx.shape(x)?, cx.merge_axes(x, 1..cx.rank(x)?)?);
    let (matrix, weights) = (cx.cast(matrix, data_type)?, cx.cast(weights, data_type)?);
    let operands = [rows.0, columns.0, weights, matrix, cx.index_scalar(&height)?];
    let result = Type::new(data_type, [height.clone(), cx.dim(matrix, 1)?]).into();
    let ports = [rows.1, columns.1];
    let y = cx.procedure(&operands, vec![result], move |operands| match data_type {
        Float32 => accumulate(operands, ports, |sum: f32, weight, x| sum + weight * x),
        Float64 => accumulate(operands, ports, |sum: f64, weight, x| sum + weight * x),
        _ => accumulate(operands, ports, |sum: i64, weight, x| {
            sum.wrapping_add(weight.wrapping_mul(x))
        }),
    })?;
    shape[0] = height;
    cx.reshape(y[0], &shape)
}

fn accumulate<T: Element + Default>(
    operands: &[Tensor],
    ports: [&str; 2],
    add_product: impl Fn(T, T, T) -> T,
) -> ge_ir::Result<Vec<Tensor>> {
    let (rows, columns) = (operands[0].words::<i64>(), operands[1].words::<i64>());
    let (weights, x) = (operands[2].words::<T>(), operands[3].words::<T>());
    let (depth, width) = (operands[3].shape()[0], operands[3].shape()[1]);
    let shape = [operands[4].words::<i64>()[0] as usize, width];
    let mut y = try_filled(T::default(), ge_ir::element_count(&shape)?)?;
    for ((&row, &column), &weight) in rows.iter().zip(columns.iter()).zip(weights.iter().cycle()) {
        let (row, column) =
            (position(row, shape[0], ports[0])?, position(column, depth, ports[1])?);
        let pairs = y[row * width..][..width].iter_mut().zip(&x[column * width..][..width]);
        pairs.for_each(|(sum, &x)| *sum = add_product(*sum, weight, x));
    }
    Ok(vec![Tensor::new(&shape, y)?])
}

pub(super) fn matmul(cx: &mut Lowering) -> Result<Outputs> {
    let ([weights, dense], a) = (promoted(cx, ["x1_values", "x2"])?, Triple::read(cx, FIRST)?);
    cx.ranked_input("x2", 2..=2)?;
    cx.require_lengths(a.shape, &[2.into()], "x1_shape")?;
    let b = if cx.attr("adjoint_b")? { cx.swap_last_axes(dense)? } else { dense };
    let [row_axis, column_axis] = if cx.attr("adjoint_a")? { [1, 0] } else { [0, 1] };
    let lengths = [cx.index_scalar(cx.dim(b, 0)?)?, cx.pick(a.shape, 0, column_axis)?];
    require_same(cx, lengths, "`x2` needs a row for each column of `x1_shape`")?;
    let height = cx.pick(a.shape, 0, row_axis)?;
    let height = cx.int(height)?;
    arguments::require_not_negative(cx, "an entry of `x1_shape`", &height)?;
    let rows = (cx.pick(a.indices, 1, row_axis)?, "x1_indices");
    let columns = (cx.pick(a.indices, 1, column_axis)?, "x1_indices");
    let by = |cx: &mut Lowering, weights, x| {
        times(cx, Entries { rows, columns, weights, height: height.clone() }, x)
    };
    if !cx.data_type(dense).is_complex() {
        let y = by(cx, weights, b)?;
        return cx.cast_all([y], dense);
    }
    let weights = if cx.attr("adjoint_a")? { cx.conjugate(weights)? } else { weights };
    let b = if cx.attr("adjoint_b")? { cx.conjugate(b)? } else { b };
    let ([p, q], [r, s]) = (cx.complex_parts(weights)?, cx.complex_parts(b)?);
    let [pr, qs, ps, qr] = [by(cx, p, r)?, by(cx, q, s)?, by(cx, p, s)?, by(cx, q, r)?];
    let parts = [cx.sub(pr, qs)?, cx.add(ps, qr)?];
    Ok(cx.complex_of(parts)?.into())
}

/// The inputs `indices` and `segment_ids`.
fn memberships(cx: &mut Lowering) -> Result<[(ValueId, &'static str); 2]> {
    let (indices, ids) =
        (wide_integers(cx, "indices", 1..=1)?, wide_integers(cx, "segment_ids", 1..=1)?);
    let count = cx.count(indices)?;
    cx.require_lengths(ids, &[count], "segment_ids")?;
    Ok([(indices, "indices"), (ids, "segment_ids")])
}

/// Divides the row of each segment by the number of its members, if it has any.
fn averaged(cx: &mut Lowering, sums: ValueId, ids: ValueId) -> Result<ValueId> {
    let (segments, ones) = (cx.dim(sums, 0)?, cx.full(1.0, Int64, &cx.shape(ids)?)?);
    let ids = cx.positions(ids, &segments, false)?;
    let counts = placed(cx, [ones, ids], segments, Some(Reduction::Sum))?;
    let counts = cx.map_with(Scalar::Max, counts, 1.0)?;
    let (counts, sums) = (cx.along(counts, 0, cx.rank(sums)?)?, cx.widen(sums)?);
    let counts = cx.cast(counts, cx.data_type(sums))?;
    cx.div(sums, counts)
}

pub(super) fn segments(cx: &mut Lowering, averages: bool) -> Result<Outputs> {
    let (x, [columns, rows]) = (cx.ranked_input("x", 1..)?, memberships(cx)?);
    let (first, count) = (cx.full(0.0, Int64, &[Dim::ONE])?, cx.count(rows.0)?);
    let shifted = cx.concat(&[first, rows.0], 0)?;
    let previous = cx.slice(shifted, 0, Span::new(0, &count))?;
    let ascends = cx.map(Scalar::Le, [previous, rows.0])?;
    cx.assert(ascends, Code::BadValue, "`segment_ids` must be sorted, and at least 0")?;
    let last = cx.reduce(Reduction::Max, rows.0, &[0])?;
    let height =
        cx.steps(last, [(Scalar::Min, 2f64.powi(62)), (Scalar::Max, -1.0), (Scalar::Add, 1.0)])?;
    let (height, weights) = (cx.int(height)?, cx.scalar(1.0, Int64)?);
    let sums = times(cx, Entries { rows, columns, weights, height }, x)?;
    let y = if averages { averaged(cx, sums, rows.0)? } else { sums };
    cx.cast_all([y], x)
}

pub(super) fn segments_grad(cx: &mut Lowering, port: &str, averages: bool) -> Result<Outputs> {
    let (gradient, [rows, columns]) = (cx.ranked_input(port, 1..)?, memberships(cx)?);
    let (height, weights) = (arguments::size(cx, "output_dim0")?, cx.scalar(1.0, Int64)?);
    arguments::require_not_negative(cx, "`output_dim0`", &height)?;
    let shares = if averages { averaged(cx, gradient, columns.0)? } else { gradient };
    let y = times(cx, Entries { rows, columns, weights, height }, shares)?;
    cx.cast_all([y], gradient)
}
