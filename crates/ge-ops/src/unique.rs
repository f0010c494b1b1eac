//! The distinct elements or slices of a tensor.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{HostCall, Lowering, Outputs, Prim, Result, Selection, Sketch, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, arguments, op};

pub(crate) const OPERATORS: Table =
    &[op("Unique", unique), op("UniqueWithCountsExt2", with_counts).keeps(&["x"])];

fn index_type(cx: &mut Lowering, x: ValueId) -> Result<DataType> {
    let data_type = cx.type_attr("out_idx", TypeSet::of(&[DataType::Int32, DataType::Int64]))?;
    cx.output_types(&[cx.data_type(x), data_type]);
    Ok(data_type)
}

/// The distinct slices, where each first appears, how often it does, and which of them each slice is.
fn distinct(cx: &mut Lowering, x: ValueId, axis: usize, sorted: bool) -> Result<[ValueId; 4]> {
    let slices = cx.move_axis(x, axis, 0)?;
    let rows = cx.merge_axes(slices, 1..cx.rank(x)?)?;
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
    let [y, .., inverse] = distinct(cx, x, 0, false)?;
    Ok([y, cx.cast(inverse, data_type)?].into())
}

fn with_counts(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (data_type, rank) = (index_type(cx, x)?, cx.rank(x)?);
    let axis = match arguments::axes(cx, "axis", rank)?[..] {
        [axis] => axis,
        [] if rank == 1 => 0,
        _ => return fail(Code::BadValue, "`axis` must be one axis, or none if `x` is a vector"),
    };
    let mut results = distinct(cx, x, axis, cx.attr("sorted")?)?;
    for positions in &mut results[1..] {
        *positions = cx.cast(*positions, data_type)?;
    }
    Ok(results.into())
}
