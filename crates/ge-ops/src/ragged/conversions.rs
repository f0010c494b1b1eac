//! Ragged tensors as sparse and as dense ones.

use ge_ir::DataType::Int64;
use ge_ir::{Code, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result, Sketch, Type, fail};

use super::partitions::{Splits, require_nesting};
use super::{SPLIT_TYPES, levels};
use crate::arguments::{self, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for, try_collect};
use crate::sparse::triple::{bad_value, push_coordinates, take};

pub(super) fn to_sparse(cx: &mut Lowering) -> Result<Outputs> {
    cx.type_attr("Tsplits", SPLIT_TYPES)?;
    let values = cx.ranked_input("rt_dense_values", 1..)?;
    cx.output_types(&[Int64, cx.data_type(values), Int64]);
    let (splits, shape) = (levels(cx, "rt_nested_splits", "RAGGED_RANK")?, cx.shape(values)?);
    let rank = Dim::from(splits.len() + shape.len());
    let results = [Type::new(Int64, [cx.count(values)?, rank.clone()]), Type::new(Int64, [rank])];
    let operands = [vec![cx.sizes(&shape, Int64)?], splits].concat();
    let found = cx.procedure(&operands, results.map(Sketch::from).into(), |operands| {
        let shape = operands[0].words::<i64>();
        coordinates(&Splits::nested(&operands[1..], shape[0] as usize, "rt_nested_splits")?, &shape)
    })?;
    Ok([found[0], cx.flatten(values)?, found[1]].into())
}

/// Those of every element of values of that shape, and the dense shape that holds them.
fn coordinates(levels: &[Splits], values: &[i64]) -> ge_ir::Result<Vec<Tensor>> {
    let (inner, each) = (&values[1..], values[1..].iter().product::<i64>());
    let table = [(values[0] * each) as usize, levels.len() + values.len()];
    let mut indices = room_for(&table)?;
    // The row of each level that holds the current value, and that value's coordinates.
    let (mut rows, mut outer) = (vec![0; levels.len()], vec![0; levels.len() + 1]);
    for value in 0..if each == 0 { 0 } else { values[0] as usize } {
        let mut item = value;
        for (depth, level) in levels.iter().enumerate().rev() {
            while level.row(rows[depth]).end <= item {
                rows[depth] += 1;
            }
            outer[depth + 1] = (item - level.row(rows[depth]).start) as i64;
            item = rows[depth];
        }
        outer[0] = item as i64;
        for element in 0..each {
            indices.extend(&outer);
            push_coordinates(&mut indices, element, inner);
        }
    }
    let lengths = [levels[0].row_count()].into_iter().chain(levels.iter().map(Splits::longest));
    let shape = lengths.map(|length| length as i64).chain(inner.iter().copied()).collect();
    Ok(vec![Tensor::new::<i64>(&table, indices)?, Tensor::vector(shape)])
}

#[derive(Clone, Copy, PartialEq)]
enum Partition {
    Count,
    Ids,
    Splits,
}

fn partition_types(cx: &Lowering, count: usize) -> Result<Vec<Partition>> {
    let names: Vec<String> = cx.attr("row_partition_types")?;
    let types = names.iter().enumerate().map(|(level, name)| match (level, name.as_str()) {
        (0, "FIRST_DIM_SIZE") if count > 1 => Some(Partition::Count),
        (1.., "VALUE_ROWIDS") => Some(Partition::Ids),
        (_, "ROW_SPLITS") => Some(Partition::Splits),
        _ => None,
    });
    match types.collect::<Option<Vec<_>>>() {
        Some(types) if types.len() == count => Ok(types),
        _ => {
            let rule = "ROW_SPLITS or FIRST_DIM_SIZE, and then ROW_SPLITS or VALUE_ROWIDS";
            let message =
                format!("`row_partition_types` needs {count} entries, {rule}: got {names:?}");
            fail(Code::BadAttribute, message)
        }
    }
}

pub(super) fn to_dense(cx: &mut Lowering) -> Result<Outputs> {
    let values = cx.ranked_input("values", 1..)?;
    cx.output_types(&[cx.data_type(values)]);
    let default = typed_input(cx, "default_value", TypeSet::of(&[cx.data_type(values)]))?;
    let partitions = levels(cx, "row_partition_tensors", "num_row_partition_tensors")?;
    let (types, mut item) = (partition_types(cx, partitions.len())?, cx.shape(values)?);
    let count = std::mem::replace(&mut item[0], Dim::ONE);
    cx.require_broadcast(default, &item[1..], "default_value")?;
    let outer_rank = types.len() + usize::from(types[0] != Partition::Count);
    let (rank, given) = (outer_rank + item.len() - 1, cx.ranked_input("shape", 0..=1)?);
    let mut wanted = arguments::sizes(cx, "shape")?;
    if cx.rank(given)? == 0 {
        cx.require_equal(&wanted[0], -1, "a scalar `shape` stands for an unknown one")?;
        wanted = vec![Dim::from(-1); rank];
    }
    cx.require_equal(wanted.len(), rank, "`shape` needs an entry for each axis")?;
    for (stated, own) in wanted[outer_rank..].iter().zip(&item[1..]) {
        if !cx.is_equal(stated, -1).unwrap_or(true) {
            cx.require_equal(stated, own, "`shape` cannot change an axis of `values`")?;
        }
    }
    wanted.truncate(outer_rank);
    let stated = wanted.iter().map(|length| length.fixed().filter(|&n| n >= 0).map(Dim::from));
    let result = Sketch { data_type: Int64, dims: Some(stated.collect()) };
    let operands = [vec![cx.sizes(&wanted, Int64)?, cx.index_scalar(count)?], partitions].concat();
    let sources = cx.procedure(&operands, vec![result], move |operands| {
        let count = operands[1].words::<i64>()[0] as usize;
        Ok(vec![sources(&nesting(&types, &operands[2..], count)?, &operands[0].words(), count)?])
    })?;
    let default = cx.broadcast(default, &item)?;
    let pool = cx.concat(&[values, default], 0)?;
    Ok(take(cx, pool, sources[0])?.into())
}

fn nesting(types: &[Partition], tensors: &[Tensor], count: usize) -> ge_ir::Result<Vec<Splits>> {
    const PORT: &str = "row_partition_tensors";
    let (mut levels, mut rows) = (Vec::new(), None);
    for (partition, tensor) in types.iter().zip(tensors) {
        let level = match (partition, &tensor.words::<i64>()[..]) {
            (Partition::Count, &[first @ 0..=i64::MAX]) => {
                rows = Some(first as usize);
                continue;
            }
            (Partition::Count, _) => {
                return Err(bad_value(format!("FIRST_DIM_SIZE needs one length: got {tensor:?}")));
            }
            (Partition::Ids, _) => Splits::from_row_ids(tensor, rows.unwrap_or(0), PORT)?,
            (Partition::Splits, _) => Splits::new(tensor, PORT)?,
        };
        if let Some(rows) = rows.replace(level.item_count()).filter(|&n| n != level.row_count()) {
            return Err(bad_value(format!(
                "`{PORT}` has {} rows for {rows} items",
                level.row_count()
            )));
        }
        levels.push(level);
    }
    require_nesting(&levels, count, PORT)?;
    Ok(levels)
}

/// For each place of the padded tensor the position of its value, or `count` if it has none.
fn sources(levels: &[Splits], wanted: &[i64], count: usize) -> ge_ir::Result<Tensor> {
    if wanted.iter().any(|&length| length < -1) {
        return Err(bad_value(format!("`shape` cannot have an entry below -1: got {wanted:?}")));
    }
    let natural = [levels[0].row_count()].into_iter().chain(levels.iter().map(Splits::longest));
    let shape: Vec<_> =
        wanted.iter().zip(natural).map(|(&n, own)| usize::try_from(n).unwrap_or(own)).collect();
    let mut sources = try_filled(count as i64, ge_ir::element_count(&shape)?)?;
    // The items of one level that are not cut off, each with its row-major place so far.
    let mut placed = try_collect((0..shape[0].min(levels[0].row_count())).map(|row| (row, row)))?;
    for (level, &length) in levels.iter().zip(&shape[1..]) {
        let mut inner = room_for(&[level.item_count()])?;
        for (row, place) in placed {
            inner.extend(level.row(row).take(length).zip(place * length..));
        }
        placed = inner;
    }
    placed.into_iter().for_each(|(value, place)| sources[place] = value as i64);
    Tensor::new(&shape, sources)
}
