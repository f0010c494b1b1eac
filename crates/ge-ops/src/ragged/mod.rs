//! Ragged tensors: flat values, and for each ragged axis a partition of what lies below it.

mod conversions;
mod partitions;

use ge_ir::DataType::{self, Int32, Int64, UInt64};
use ge_ir::{Code, Diagnostic, Tensor, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Sketch, Type, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for, try_collect};
use crate::sparse::triple::{position, take, wide_integers};
use crate::{Table, op};
use partitions::Splits;

pub(crate) const OPERATORS: Table = &[
    op("RaggedRange", range),
    op("RaggedGather", gather),
    op("RaggedTensorToSparse", conversions::to_sparse),
    op("RaggedTensorToTensor", conversions::to_dense),
];

const SPLIT_TYPES: TypeSet = TypeSet::of(&[Int32, Int64]);

/// The row of each of `count` values, from the int64 input `splits`.
pub(crate) fn row_ids(cx: &mut Lowering, splits: ValueId, count: Dim) -> Result<ValueId> {
    let (operands, shape) = ([splits, cx.index_scalar(&count)?], [count]);
    let ids = cx.procedure(&operands, vec![Type::new(Int64, &shape[..]).into()], |operands| {
        let count = operands[1].words::<i64>()[0] as usize;
        let (levels, mut ids) =
            (Splits::nested(&operands[..1], count, "splits")?, room_for(&[count])?);
        levels[0].rows().zip(0i64..).for_each(|(row, id)| ids.resize(row.end, id));
        Ok(vec![Tensor::vector(ids)])
    })?;
    cx.reshape(ids[0], &shape)
}

/// The members of a dynamic input of partitions, in int64. An attribute says how many there are.
fn levels(cx: &mut Lowering, port: &str, count_attr: &str) -> Result<Vec<ValueId>> {
    let (levels, stated) = (cx.dynamic_input(port)?, cx.int_within(count_attr, 1..=i64::MAX)?);
    if levels.len() != stated {
        let message =
            format!("`{count_attr}` is {stated}, but `{port}` has {} tensors", levels.len());
        return fail(Code::BadAttribute, message);
    }
    let widened = levels.into_iter().map(|level| {
        cx.require_type(level, TypeSet::INTEGERS, port)?;
        let rank = cx.rank(level)?;
        cx.require_at_most(rank, 1, &format!("a tensor of `{port}` has too many axes"))?;
        cx.cast(level, Int64)
    });
    widened.collect()
}

/// Room for the items of all rows, which splits of that type must be able to count.
fn room_for_items(count: usize, split_type: DataType) -> ge_ir::Result<Vec<i64>> {
    if split_type == Int32 && count > i32::MAX as usize {
        let message =
            format!("the rows have {count} items, which is too many for `Tsplits`, int32");
        return Err(Diagnostic::new(Code::Limit, message));
    }
    room_for(&[count])
}

fn range(cx: &mut Lowering) -> Result<Outputs> {
    const PORTS: [&str; 3] = ["starts", "limits", "deltas"];
    let split_type = cx.type_attr("Tsplits", SPLIT_TYPES)?;
    let first = cx.input("starts")?;
    cx.output_types(&[split_type, cx.data_type(first)]);
    let (mut given, mut shape) = (cx.inputs(PORTS)?, vec![Dim::ONE]);
    given = cx.promote(given)?;
    for port in PORTS {
        let own = cx.ranked_input(port, 0..=1).and_then(|x| cx.shape(x))?;
        shape = cx.broadcast_shapes(&shape, &own)?;
    }
    let [starts, limits, deltas] = given.map(|x| cx.widen(x).and_then(|x| cx.broadcast(x, &shape)));
    let (starts, deltas) = (starts?, deltas?);
    let lengths = range_lengths(cx, [starts, limits?, deltas])?;
    let some = Sketch::of_rank(Int64, 1);
    let results = vec![Type::new(Int64, [&shape[0] + 1]).into(), some.clone(), some];
    let found = cx.procedure(&[lengths], results, move |operands| {
        let lengths = operands[0].words::<u64>();
        let total =
            lengths.iter().fold(0, |total: usize, &length| total.saturating_add(length as usize));
        let (mut rows, mut steps) = (room_for_items(total, split_type)?, room_for(&[total])?);
        let mut splits = room_for(&[lengths.len() + 1])?;
        splits.push(0);
        for (row, &length) in (0..).zip(lengths.iter()) {
            steps.extend(0..length as i64);
            rows.resize(steps.len(), row);
            splits.push(steps.len() as i64);
        }
        Ok([splits, rows, steps].map(Tensor::vector).into())
    })?;
    let (start, delta) = (take(cx, starts, found[1])?, take(cx, deltas, found[1])?);
    let steps = cx.cast(found[2], cx.data_type(start))?;
    let distance = cx.mul(steps, delta)?;
    let values = cx.add(start, distance)?;
    Ok([cx.cast(found[0], split_type)?, cx.cast(values, cx.data_type(given[0]))?].into())
}

/// In uint64, which holds the distance between any two integers.
fn range_lengths(cx: &mut Lowering, [start, limit, delta]: [ValueId; 3]) -> Result<ValueId> {
    let (zero, size) = (cx.scalar_like(0.0, delta)?, cx.map(Scalar::Abs, [delta])?);
    let (rises, falls) = (cx.map(Scalar::Lt, [zero, delta])?, cx.map(Scalar::Lt, [delta, zero])?);
    let moves = cx.map(Scalar::Or, [rises, falls])?;
    cx.assert(moves, Code::BadValue, "`deltas` must be above or below 0")?;
    let (low, high) = (cx.select(rises, start, limit)?, cx.select(rises, limit, start)?);
    let is_ordered = cx.map(Scalar::Lt, [low, high])?;
    let lengths = if cx.data_type(delta).is_float() {
        let distance = cx.sub(high, low)?;
        let is_number = cx.map(Scalar::Eq, [distance; 2])?;
        cx.assert(is_number, Code::BadValue, "`starts` and `limits` cannot be NaN")?;
        let steps = cx.div(distance, size)?;
        cx.map(Scalar::Ceil, [steps])?
    } else {
        let [low, high, size] = [low, high, size].map(|x| cx.cast(x, UInt64));
        let distance = cx.sub(high?, low?)?;
        let last = cx.map_with(Scalar::Sub, distance, 1.0)?;
        let steps = cx.div(last, size?)?;
        cx.map_with(Scalar::Add, steps, 1.0)?
    };
    let (lengths, has_items) =
        (cx.cast(lengths, UInt64)?, cx.map(Scalar::And, [moves, is_ordered])?);
    cx.select_or(has_items, lengths, 0.0)
}

fn gather(cx: &mut Lowering) -> Result<Outputs> {
    let (split_type, values) =
        (cx.type_attr("Tsplits", SPLIT_TYPES)?, cx.ranked_input("params_dense_values", 1..)?);
    cx.output_types(
        &[vec![split_type; cx.output_count().max(1) - 1], vec![cx.data_type(values)]].concat(),
    );
    let mut operands = levels(cx, "params_nested_splits", "PARAMS_RAGGED_RANK")?;
    let indices = wide_integers(cx, "indices", 1..)?;
    let (ragged_rank, stated) =
        (cx.rank(indices)? - 1 + operands.len(), cx.attr::<usize>("OUTPUT_RAGGED_RANK")?);
    if ![0, ragged_rank].contains(&stated) {
        let message = format!(
            "`OUTPUT_RAGGED_RANK` is {stated}, but the result has {ragged_rank} ragged axes"
        );
        return fail(Code::BadAttribute, message);
    }
    operands.extend([indices, cx.index_scalar(cx.dim(values, 0)?)?]);
    let results = vec![Sketch::of_rank(Int64, 1); ragged_rank + 1];
    let mut found = cx.procedure(&operands, results, move |operands| {
        let (levels, [indices, count]) =
            operands.split_last_chunk().expect("they were added above");
        let levels =
            Splits::nested(levels, count.words::<i64>()[0] as usize, "params_nested_splits")?;
        gather_rows(&levels, indices, split_type)
    })?;
    found[ragged_rank] = take(cx, values, found[ragged_rank])?;
    for splits in &mut found[..ragged_rank] {
        *splits = cx.cast(*splits, split_type)?;
    }
    Ok(found.into())
}

/// The splits of the result, and then the positions of its values.
fn gather_rows(
    levels: &[Splits],
    indices: &Tensor,
    split_type: DataType,
) -> ge_ir::Result<Vec<Tensor>> {
    let (mut results, mut rows) = (Vec::new(), 1);
    for lengths in indices.shape().windows(2) {
        rows *= lengths[0];
        results.push(try_collect((0..rows + 1).map(|row| (row * lengths[1]) as i64))?);
    }
    let mut picks = try_collect(indices.words::<i64>().iter().copied())?;
    picks
        .iter()
        .try_for_each(|&pick| position(pick, levels[0].row_count(), "indices").map(drop))?;
    for level in levels {
        let rows = || picks.iter().map(|&pick| level.row(pick as usize));
        let total = rows().fold(0, |total: usize, row| total.saturating_add(row.len()));
        let (mut items, mut splits) =
            (room_for_items(total, split_type)?, room_for(&[picks.len() + 1])?);
        splits.push(0);
        for row in rows() {
            items.extend(row.map(|item| item as i64));
            splits.push(items.len() as i64);
        }
        results.push(splits);
        picks = items;
    }
    Ok(results.into_iter().chain([picks]).map(Tensor::vector).collect())
}
