//! The distinct elements or slices of a tensor.

use ge_ir::{Code, DataType};
use ge_prim::{
    Dim, HostCall, Lowering, Outputs, Prim, Reduction, Result, Scalar, Selection, Sketch, Span,
    ValueId, fail,
};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::{INDEX_TYPES, NO_AXIS, Places};
use crate::{Table, arguments, op};

pub(crate) const OPERATORS: Table = &[
    op("Unique", unique),
    op("UniqueWithCounts", unique),
    op("UniqueExt2", along_axis).keeps(&["x"]),
    op("UniqueWithCountsExt2", with_counts).keeps(&["x"]),
    op("UniqueWithCountsAndSorting", sorted),
    op("UniqueConsecutive", consecutive),
];

fn index_type(cx: &mut Lowering, x: ValueId) -> Result<DataType> {
    let data_type = cx.type_attr("out_idx", INDEX_TYPES)?;
    cx.output_types(&[cx.data_type(x), data_type]);
    Ok(data_type)
}

/// The types of the second and the third output, where no attribute gives them.
fn described_types(cx: &mut Lowering, x: ValueId) -> [DataType; 2] {
    let types = [1, 2].map(|output| cx.described_type(output, INDEX_TYPES, DataType::Int64));
    cx.output_types(&[cx.data_type(x), types[0], types[1]]);
    types
}

/// The slices along an axis, as the rows of a matrix.
fn as_rows(cx: &mut Lowering, x: ValueId, axis: usize) -> Result<ValueId> {
    let slices = cx.move_axis(x, axis, 0)?;
    let slices = if cx.data_type(x).is_complex() { cx.as_pairs(slices)? } else { slices };
    cx.merge_axes(slices, 1..cx.rank(slices)?)
}

/// The distinct slices, where each first appears, how often it does, and which of them each slice is.
fn distinct(cx: &mut Lowering, x: ValueId, axis: usize, sorted: bool) -> Result<[ValueId; 4]> {
    let rows = as_rows(cx, x, axis)?;
    let some = Sketch::of_rank(DataType::Int64, 1);
    let each = Sketch { dims: Some(vec![Some(cx.dim(x, axis)?)]), ..some.clone() };
    let call = HostCall::Select(Selection::Unique { sorted });
    let found = cx.call(call, &[rows], vec![some.clone(), each, some])?;
    let counts = cx.reshape(found[2], &cx.shape(found[0])?)?;
    Ok([cx.emit(Prim::Gather(axis), &[x, found[0]])?, found[0], counts, found[1]])
}

fn unique(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..=1)?;
    let data_type = index_type(cx, x)?;
    let [y, _, counts, inverse] = distinct(cx, x, 0, false)?;
    Ok([y, cx.cast(inverse, data_type)?, cx.cast(counts, data_type)?].into())
}

fn listed_axis(cx: &mut Lowering, x: ValueId) -> Result<usize> {
    let rank = cx.rank(x)?;
    match arguments::integers(cx, "axis")?[..] {
        [axis] => cx.axis(axis, rank),
        [] if rank == 1 => Ok(0),
        _ => fail(Code::BadValue, "`axis` must be one axis, or none if `x` is a vector"),
    }
}

fn along_axis(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (data_type, axis) = (index_type(cx, x)?, listed_axis(cx, x)?);
    let [y, .., inverse] = distinct(cx, x, axis, false)?;
    Ok([y, cx.cast(inverse, data_type)?].into())
}

fn with_counts(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (data_type, axis) = (index_type(cx, x)?, listed_axis(cx, x)?);
    let mut results = distinct(cx, x, axis, cx.attr("sorted")?)?;
    for positions in &mut results[1..] {
        *positions = cx.cast(*positions, data_type)?;
    }
    Ok(results.into())
}

fn sorted(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (types, flat) = (described_types(cx, x), cx.flatten(x)?);
    let [y, _, counts, inverse] = distinct(cx, flat, 0, true)?;
    let inverse = cx.reshape(inverse, &cx.shape(x)?)?;
    Ok([y, cx.cast(inverse, types[0])?, cx.cast(counts, types[1])?].into())
}

fn consecutive(cx: &mut Lowering) -> Result<Outputs> {
    let given = cx.input("x")?;
    let (types, (x, axis)) = (described_types(cx, given), cx.along_or_flat(given)?);
    let (length, rows) = (cx.dim(x, axis)?, as_rows(cx, x, axis)?);
    let pairs = cx.neighbours(rows)?;
    let differs = cx.map(Scalar::Ne, pairs)?;
    let differs = cx.reduce(Reduction::Max, differs, &[1])?;
    let (differs, edge) = (cx.flatten(differs)?, cx.full(1.0, DataType::Bool, &[Dim::ONE])?);
    // A further run begins at the end.
    let begins = cx.concat(&[edge, differs, edge], 0)?;
    let begins = cx.slice(begins, 0, Span::new(0, &length + 1))?;
    let bounds = cx.true_positions(begins)?;
    let [starts, ends] = cx.neighbours(bounds)?;
    let counts = cx.sub(ends, starts)?;

    let is_short = cx.is_at_most(&length, i32::MAX as usize).unwrap_or(false);
    let begun = cx.slice(begins, 0, Span::new(0, length))?;
    let begun = cx.cast(begun, if is_short { DataType::Int32 } else { DataType::Int64 })?;
    let begun = cx.emit(Prim::Scan(Reduction::Sum, 0), &[begun])?;
    let runs = cx.map_with(Scalar::Sub, begun, 1.0)?;
    let mut runs = cx.cast(runs, types[0])?;
    if cx.attr::<i64>("axis")? == NO_AXIS {
        runs = cx.reshape(runs, &cx.shape(given)?)?;
    }
    Ok([cx.emit(Prim::Gather(axis), &[x, starts])?, runs, cx.cast(counts, types[1])?].into())
}
