//! Sums, elementwise formulas and reductions of sparse tensors.

use ge_ir::DataType::{Bool, Int64};
use ge_ir::{Code, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId};

use super::triple::{FIRST, Groups, PLAIN, SECOND, Triple, placed, require_same, take};
use crate::arguments::{self, one_value, promoted};
use crate::checks::Checks;
use crate::gathering::rows_at;
use crate::idioms::Idioms;

const SUM: Option<Reduction> = Some(Reduction::Sum);

/// Two operands on the union of their coordinates.
struct Union {
    /// The values are those of `x1`, with zeros where it has none.
    first: Triple,
    second: ValueId,
    /// Where each operand's own entries went.
    places: [ValueId; 2],
}

fn union(cx: &mut Lowering) -> Result<Union> {
    let values = promoted(cx, ["x1_values", "x2_values"])?;
    cx.output_types(&[Int64, cx.data_type(values[0]), Int64]);
    let (a, b) = (Triple::read(cx, FIRST)?, Triple::read(cx, SECOND)?);
    require_same(cx, [a.shape, b.shape], "`x2_shape` must equal `x1_shape`")?;
    let (groups, places) = Groups::of_both(cx, [a.indices, b.indices])?;
    let [first, second] =
        [0, 1].map(|i| placed(cx, [values[i], places[i]], groups.count.clone(), SUM));
    Ok(Union {
        first: Triple { indices: groups.keys, values: first?, ..a },
        second: second?,
        places,
    })
}

pub(super) fn on_union(cx: &mut Lowering, how: Scalar) -> Result<Outputs> {
    let Union { first, second, .. } = union(cx)?;
    Ok([first.indices, cx.map(how, [first.values, second])?].into())
}

pub(super) fn add(cx: &mut Lowering) -> Result<Outputs> {
    let Union { first, second, places } = union(cx)?;
    let (values, least) = (cx.add(first.values, second)?, one_value(cx, "thresh")?);
    let size = cx.map(Scalar::Abs, [values])?;
    let pair = cx.promote([least, size])?;
    let mut is_kept = cx.map(Scalar::Le, pair)?;
    // Only the sum of two entries is held to the threshold.
    for own in places {
        let present = cx.full(1.0, Bool, &cx.shape(own)?)?;
        let is_present = placed(cx, [present, own], cx.count(values)?, None)?;
        let is_absent = cx.map(Scalar::Not, [is_present])?;
        is_kept = cx.map(Scalar::Or, [is_kept, is_absent])?;
    }
    Ok(Triple { values, ..first }.filter(cx, is_kept)?.parts().into())
}

pub(super) fn add_to_dense(cx: &mut Lowering) -> Result<Outputs> {
    let ([values, dense], x) = (promoted(cx, ["x1_values", "x2"])?, Triple::read(cx, FIRST)?);
    let shape = cx.shape(dense)?;
    let lengths = cx.sizes(&shape, Int64)?;
    require_same(cx, [lengths, x.shape], "`x1_shape` must be the shape of `x2`")?;
    let (wide, values) = (cx.widen(dense)?, cx.widen(values)?);
    let indices = cx.reshape(x.indices, &[cx.count(values)?, shape.len().into()])?;
    let [flat, positions] = rows_at(cx, wide, indices, false)?;
    let y = cx.emit(Prim::Scatter(0, SUM), &[flat, positions, values])?;
    let y = cx.reshape(y, &shape)?;
    cx.cast_all([y], dense)
}

pub(super) fn with_dense(cx: &mut Lowering, how: Scalar) -> Result<Outputs> {
    let ([values, dense], x) = (promoted(cx, ["x1_values", "x2"])?, Triple::read(cx, FIRST)?);
    let (shape, rank) = (cx.shape(dense)?, cx.dim(x.indices, 1)?);
    let rule = "`x2` must broadcast to `x1_shape`";
    cx.require_at_least(&rank, shape.len(), rule)?;
    let (last_axes, lengths) =
        (Span::new(rank - shape.len(), shape.len()), cx.sizes(&shape, Int64)?);
    let (indices, wanted) =
        (cx.slice(x.indices, 1, last_axes.clone())?, cx.slice(x.shape, 0, last_axes)?);
    let (is_own, is_stretched) =
        (cx.map(Scalar::Eq, [lengths, wanted])?, cx.map_with(Scalar::Eq, lengths, 1.0)?);
    let fits = cx.map(Scalar::Or, [is_own, is_stretched])?;
    cx.assert(fits, Code::ShapeMismatch, rule)?;
    let indices = cx.select_or(is_own, indices, 0.0)?;
    let [flat, positions] = rows_at(cx, dense, indices, false)?;
    let others = take(cx, flat, positions)?;
    Ok(cx.map(how, [values, others])?.into())
}

pub(super) fn softmax(cx: &mut Lowering) -> Result<Outputs> {
    let x = Triple::read(cx, PLAIN)?;
    let rank = cx.dim(x.indices, 1)?;
    cx.require_at_least(&rank, 2, "`indices` has too few columns")?;
    let x = x.sorted(cx)?;
    let (wide, leading) =
        (cx.wide_float(x.values, "values")?, cx.slice(x.indices, 1, Span::new(0, rank - 1))?);
    let rows = Groups::of(cx, leading)?;
    let over_row = |cx: &mut Lowering, values, how| {
        let results = placed(cx, [values, rows.ids], rows.count.clone(), Some(how))?;
        take(cx, results, rows.ids)
    };
    let greatest = over_row(cx, wide, Reduction::Max)?;
    let shifted = cx.sub(wide, greatest)?;
    let powers = cx.map(Scalar::Exp, [shifted])?;
    let totals = over_row(cx, powers, Reduction::Sum)?;
    let y = cx.div(powers, totals)?;
    cx.cast_all([y], x.values)
}

/// The operand of a reduction, with the coordinates and the shape of the result.
fn projected(cx: &mut Lowering) -> Result<Triple> {
    let x = Triple::read(cx, ["x_indices", "x_values", "x_shape"])?;
    cx.require_type(x.values, TypeSet::NUMBERS_OR_COMPLEX, "x_values")?;
    let rank = x.rank(cx)?;
    let reduced = arguments::axes(cx, "reduction_axes", rank)?;
    if cx.attr("keep_dims")? {
        let flags: Vec<_> =
            (0..rank).map(|axis| Dim::from(usize::from(!reduced.contains(&axis)))).collect();
        let is_kept = cx.sizes(&flags, Bool)?;
        let (indices, shape) =
            (cx.select_or(is_kept, x.indices, 0.0)?, cx.select_or(is_kept, x.shape, 1.0)?);
        return Ok(Triple { indices, shape, ..x });
    }
    let kept: Vec<_> = (0..rank).filter(|axis| !reduced.contains(axis)).map(Dim::from).collect();
    let kept = cx.sizes(&kept, Int64)?;
    let indices = cx.emit(Prim::Gather(1), &[x.indices, kept])?;
    Ok(Triple { indices, shape: take(cx, x.shape, kept)?, ..x })
}

pub(super) fn reduce_to_dense(cx: &mut Lowering, how: Reduction) -> Result<Outputs> {
    let x = projected(cx)?;
    let shape = cx.ints(x.shape)?;
    let zeros = cx.full(0.0, Bool, &shape)?;
    let [flat, positions] = rows_at(cx, zeros, x.indices, false)?;
    let y = placed(cx, [x.values, positions], cx.count(flat)?, Some(how))?;
    Ok(cx.reshape(y, &shape)?.into())
}

pub(super) fn reduce_to_sparse(cx: &mut Lowering, how: Reduction) -> Result<Outputs> {
    let x = projected(cx)?;
    let groups = Groups::of(cx, x.indices)?;
    let values = placed(cx, [x.values, groups.ids], groups.count, Some(how))?;
    Ok([groups.keys, values, x.shape].into())
}
