//! Counts of the values in each row of a dense, sparse or ragged tensor.

use ge_ir::DataType::Int64;
use ge_ir::TypeSet;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, Span, ValueId};

use super::triple::{Groups, Triple, placed, wide_integers};
use crate::arguments::{self, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::ragged::row_ids;

pub(super) struct Counted {
    /// In int64, and in their own shape.
    values: ValueId,
    /// Unless the tensor is one vector: the row of each value, and the number of rows.
    rows: Option<(ValueId, Dim)>,
}

type Reader = fn(&mut Lowering) -> Result<Counted>;

pub(super) fn dense(cx: &mut Lowering) -> Result<Counted> {
    let values = wide_integers(cx, "values", 1..=2)?;
    let Ok(shape) = <[Dim; 2]>::try_from(cx.shape(values)?) else {
        return Ok(Counted { values, rows: None });
    };
    let numbers = cx.iota(&shape[0])?;
    let numbers = cx.along(numbers, 0, 2)?;
    let rows = cx.broadcast(numbers, &shape)?;
    Ok(Counted { values, rows: Some((cx.flatten(rows)?, shape[0].clone())) })
}

pub(super) fn sparse(cx: &mut Lowering) -> Result<Counted> {
    let x = Triple::read(cx, ["indices", "values", "dense_shape"])?;
    let (values, rank) = (wide_integers(cx, "values", 1..=1)?, x.rank(cx)?);
    cx.require_at_least(rank, 1, "`dense_shape` has too few axes")?;
    cx.require_at_most(rank, 2, "`dense_shape` has too many axes")?;
    if rank == 1 {
        return Ok(Counted { values, rows: None });
    }
    let count = cx.pick(x.shape, 0, 0)?;
    Ok(Counted { values, rows: Some((cx.pick(x.indices, 1, 0)?, cx.int(count)?)) })
}

pub(super) fn ragged(cx: &mut Lowering) -> Result<Counted> {
    let (splits, values) =
        (wide_integers(cx, "splits", 1..=1)?, wide_integers(cx, "values", 1..=2)?);
    let rows = row_ids(cx, splits, cx.count(values)?)?;
    Ok(Counted { values, rows: Some((rows, cx.count(splits)? - 1)) })
}

/// The flat values and what each adds, with how those combine.
fn votes(cx: &mut Lowering, values: ValueId) -> Result<([ValueId; 2], Option<Reduction>)> {
    let (weights, shape) = (typed_input(cx, "weights", TypeSet::NUMBERS)?, cx.shape(values)?);
    cx.assert_not_negative(values, "values")?;
    let (count, is_binary) = (cx.count(weights)?, cx.attr::<bool>("binary_output")?);
    let is_weighted = !cx.is_equal(count, 0)?;
    if is_weighted {
        cx.require_lengths(weights, &shape, "weights")?;
    }
    let each = if is_weighted && !is_binary {
        weights
    } else {
        cx.full(1.0, cx.data_type(weights), &shape)?
    };
    Ok(([cx.flatten(values)?, cx.flatten(each)?], (!is_binary).then_some(Reduction::Sum)))
}

pub(super) fn into_bins(cx: &mut Lowering, read: Reader) -> Result<Outputs> {
    let weights = cx.input("weights")?;
    cx.output_types(&[cx.data_type(weights)]);
    let (Counted { values, rows }, size) = (read(cx)?, arguments::size(cx, "size")?);
    arguments::require_not_negative(cx, "`size`", &size)?;
    let (([values, weights], how), width) = (votes(cx, values)?, cx.index_scalar(&size)?);
    let (mut positions, mut shape) = (values, vec![size]);
    if let Some((rows, count)) = rows {
        let starts = cx.mul(rows, width)?;
        positions = cx.add(starts, values)?;
        shape.insert(0, count);
    }
    // One more bin takes the values that are too large.
    let count: Dim = shape.iter().product();
    let (is_counted, spare) = (cx.map(Scalar::Lt, [values, width])?, cx.index_scalar(&count)?);
    let positions = cx.select(is_counted, positions, spare)?;
    let bins = placed(cx, [weights, positions], &count + 1, how)?;
    let bins = cx.slice(bins, 0, Span::new(0, count))?;
    Ok(cx.reshape(bins, &shape)?.into())
}

pub(super) fn into_triple(cx: &mut Lowering, read: Reader) -> Result<Outputs> {
    let weights = cx.input("weights")?;
    cx.output_types(&[Int64, cx.data_type(weights), Int64]);
    let (least, most) = (cx.attr::<i64>("minlength")?, cx.attr::<i64>("maxlength")?);
    let Counted { values, rows } = read(cx)?;
    let ([values, weights], how) = votes(cx, values)?;
    let width = if most >= 0 {
        cx.sizes(&[most.into()], Int64)?
    } else {
        let (greatest, least) = (cx.reduce(Reduction::Max, values, &[0])?, cx.index_scalar(least)?);
        let needed = cx.steps(greatest, [(Scalar::Max, 0.0), (Scalar::Add, 1.0)])?;
        cx.map(Scalar::Max, [needed, least])?
    };
    let (mut indices, mut shape) = (cx.unsqueeze(values, 1)?, width);
    if let Some((rows, count)) = rows {
        let (rows, count) = (cx.unsqueeze(rows, 1)?, cx.sizes(&[count], Int64)?);
        (indices, shape) = (cx.concat(&[rows, indices], 1)?, cx.concat(&[count, width], 0)?);
    }
    let mut entries = Triple { indices, values: weights, shape };
    if most >= 0 {
        let is_counted = cx.map(Scalar::Lt, [values, width])?;
        entries = entries.filter(cx, is_counted)?;
    }
    let groups = Groups::of(cx, entries.indices)?;
    Ok([groups.keys, placed(cx, [entries.values, groups.ids], groups.count, how)?, shape].into())
}
