//! Operators that move a sparse tensor's entries.

use ge_ir::DataType::{Bool, Int64};
use ge_ir::{Code, Tensor, TypeSet, try_filled};
use ge_prim::{
    Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Sketch, Span, Type, ValueId, fail,
};

use super::triple::{PLAIN, Rows, Triple, bad_value, dense_count, flat_position, is_below};
use super::triple::{position, push_coordinates, require_same};
use super::triple::{some_indices, take, wide_integers};
use crate::arguments::{self, one_value};
use crate::checks::Checks;
use crate::gathering::rows_at;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::procedure::{Procedures, room_for};

/// The input `default_value`, which must have the type of `values`.
fn default_value(cx: &mut Lowering, values: ValueId) -> Result<ValueId> {
    let default = one_value(cx, "default_value")?;
    cx.require_type(default, TypeSet::of(&[cx.data_type(values)]), "default_value")?;
    Ok(default)
}

pub(super) fn to_dense(cx: &mut Lowering) -> Result<Outputs> {
    let values = cx.ranked_input("values", 0..=1)?;
    cx.output_types(&[cx.data_type(values)]);
    let (indices, shape) =
        (wide_integers(cx, "indices", 0..=2)?, arguments::lengths(cx, "output_shape")?);
    let mut table = cx.shape(indices)?;
    table.resize(2, Dim::ONE);
    cx.require_equal(&table[1], shape.len(), "`indices` needs a coordinate for each axis")?;
    cx.require_broadcast(values, &table[..1], "values")?;
    let indices = cx.reshape(indices, &[table[0].clone(), shape.len().into()])?;
    let (values, default) = (cx.broadcast(values, &table[..1])?, default_value(cx, values)?);
    let background = cx.broadcast(default, &shape)?;
    let [flat, positions] = rows_at(cx, background, indices, false)?;
    if cx.attr("validate_indices")? {
        let before_all = cx.full(-1.0, Int64, &[Dim::ONE])?;
        let shifted = cx.concat(&[before_all, positions], 0)?;
        let previous = cx.slice(shifted, 0, Span::new(0, &table[0]))?;
        let ascends = cx.map(Scalar::Lt, [previous, positions])?;
        cx.assert(ascends, Code::BadValue, "`indices` must be in order, and have no repeats")?;
    }
    let y = cx.emit(Prim::Scatter(0, None), &[flat, positions, values])?;
    Ok(cx.reshape(y, &shape)?.into())
}

pub(super) fn reorder(cx: &mut Lowering) -> Result<Outputs> {
    let y = Triple::read(cx, PLAIN)?.sorted(cx)?;
    Ok([y.indices, y.values].into())
}

pub(super) fn reshape(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Int64]);
    let (indices, shape) =
        (wide_integers(cx, "indices", 2..=2)?, wide_integers(cx, "shape", 1..=1)?);
    let (wanted, [count, rank]) =
        (wide_integers(cx, "new_shape", 1..=1)?, cx.dims(indices, "indices")?);
    cx.require_lengths(shape, &[rank], "shape")?;
    let new_rank = cx.count(wanted)?;
    let results = [Type::new(Int64, [count, new_rank.clone()]), Type::new(Int64, [new_rank])];
    let reshaped =
        cx.procedure(&[indices, shape, wanted], results.map(Sketch::from).into(), |operands| {
            let (rows, shape) = (Rows::of(&operands[0]), operands[1].words::<i64>());
            let new_shape = completed(&operands[2].words(), dense_count(&shape)?)?;
            let table = [rows.count, new_shape.len()];
            let mut indices = room_for(&table)?;
            for row in rows.iter() {
                push_coordinates(&mut indices, flat_position(row, &shape, "indices")?, &new_shape);
            }
            Ok(vec![Tensor::new(&table, indices)?, Tensor::vector(new_shape)])
        })?;
    Ok(reshaped.into())
}

/// The shape of that many elements, with a length in place of its one -1.
fn completed(wanted: &[i64], count: i64) -> ge_ir::Result<Vec<i64>> {
    let mut shape = wanted.to_vec();
    if let Some(open) = shape.iter().position(|&length| length == -1) {
        shape[open] = 1;
        shape[open] =
            dense_count(&shape).ok().and_then(|rest| count.checked_div(rest)).unwrap_or(-1);
    }
    match dense_count(&shape) {
        Ok(found) if found == count => Ok(shape),
        _ => {
            Err(bad_value(format!("`new_shape` is {wanted:?}, which cannot hold {count} elements")))
        }
    }
}

/// A vector input that has an entry for each column of `indices`.
pub(super) fn per_axis(cx: &mut Lowering, port: &str, indices: ValueId) -> Result<ValueId> {
    let (vector, rank) = (wide_integers(cx, port, 1..=1)?, cx.dim(indices, 1)?);
    cx.require_lengths(vector, &[rank], port)?;
    cx.assert_not_negative(vector, port)?;
    Ok(vector)
}

pub(super) fn slice(cx: &mut Lowering) -> Result<Outputs> {
    let x = Triple::read(cx, PLAIN)?;
    let (start, size) = (per_axis(cx, "start", x.indices)?, per_axis(cx, "size", x.indices)?);
    let (indices, rest) = (cx.sub(x.indices, start)?, cx.sub(x.shape, start)?);
    let shape = cx.map(Scalar::Min, [rest, size])?;
    let (shape, is_inside) = (cx.map_with(Scalar::Max, shape, 0.0)?, is_below(cx, indices, size)?);
    let is_kept = cx.reduce(Reduction::Min, is_inside, &[1])?;
    let is_kept = cx.flatten(is_kept)?;
    Ok(Triple { indices, shape, ..x }.filter(cx, is_kept)?.parts().into())
}

pub(super) fn concat(cx: &mut Lowering) -> Result<Outputs> {
    let parts = Triple::read_all(cx)?;
    let Some(&first) = parts.first() else {
        return fail(Code::MissingInput, "there is nothing to join");
    };
    let rank = first.rank(cx)?;
    let axis = arguments::axis(cx, "concat_dim", rank)?;
    let axes = cx.iota(rank)?;
    let is_joined = cx.map_with(Scalar::Eq, axes, axis as f64)?;
    let (mut offset, mut moved) = (cx.full(0.0, Int64, &[rank.into()])?, Vec::new());
    for part in &parts {
        let rule = "`shapes` can differ only on `concat_dim`";
        cx.require_shape(part.shape, &[rank.into()], rule)?;
        let alike = cx.select(is_joined, first.shape, part.shape)?;
        require_same(cx, [first.shape, alike], rule)?;
        moved.push(cx.add(part.indices, offset)?);
        let length = cx.select_or(is_joined, part.shape, 0.0)?;
        offset = cx.add(offset, length)?;
        let fits = cx.map(Scalar::Le, [length, offset])?;
        cx.assert(fits, Code::Limit, "the joined length is too large for int64")?;
    }
    let values: Vec<_> = parts.iter().map(|part| part.values).collect();
    let (indices, values) = (cx.concat(&moved, 0)?, cx.concat(&values, 0)?);
    let shape = cx.select(is_joined, offset, first.shape)?;
    Ok(Triple { indices, values, shape }.sorted(cx)?.parts().into())
}

pub(super) fn split(cx: &mut Lowering) -> Result<Outputs> {
    let (parts, values) =
        (cx.int_within("num_split", 1..=ge_ir::limits::MAX_PORTS as i64)?, cx.input("values")?);
    cx.output_types(&[Int64, cx.data_type(values), Int64].map(|each| vec![each; parts]).concat());
    let x = Triple::read(cx, PLAIN)?;
    let (axis, rank) = (one_value(cx, "split_dim")?, cx.dim(x.indices, 1)?);
    let axis = cx.positions(axis, &rank, true)?;
    let each = [some_indices(&rank), Sketch::of_rank(Int64, 1), Type::new(Int64, [rank]).into()];
    let results = each.map(|sketch| vec![sketch; parts]).concat();
    let mut found = cx.procedure(&[x.indices, x.shape, axis], results, move |operands| {
        let axis = operands[2].words::<i64>()[0] as usize;
        split_rows(&Rows::of(&operands[0]), &operands[1].words(), axis, parts)
    })?;
    for positions in &mut found[parts..2 * parts] {
        *positions = take(cx, values, *positions)?;
    }
    Ok(found.into())
}

/// The coordinates of each part, then the positions of each one's entries, and then their shapes.
fn split_rows(rows: &Rows, shape: &[i64], axis: usize, parts: usize) -> ge_ir::Result<Vec<Tensor>> {
    let length = shape[axis];
    if length < parts as i64 {
        return Err(bad_value(format!("`num_split` is {parts}, but the axis has length {length}")));
    }
    // The first parts take one more each.
    let (least, longer) = (length / parts as i64, length % parts as i64);
    let starts: Vec<_> = (0..=parts as i64).map(|part| part * least + part.min(longer)).collect();
    let part_of = |row: &[i64]| starts.partition_point(|&start| start <= row[axis]) - 1;
    let mut counts = vec![0; parts];
    for row in rows.iter() {
        position(row[axis], length as usize, "indices")?;
        counts[part_of(row)] += 1;
    }
    let rooms = |width| {
        counts.iter().map(|&count| room_for(&[count, width])).collect::<ge_ir::Result<Vec<_>>>()
    };
    let (mut indices, mut positions) = (rooms(rows.width)?, rooms(1)?);
    for (row, number) in rows.iter().zip(0..) {
        let part = part_of(row);
        let column = indices[part].len() + axis;
        indices[part].extend(row);
        indices[part][column] -= starts[part];
        positions[part].push(number);
    }
    let indices =
        indices.into_iter().zip(&counts).map(|(all, &n)| Tensor::new::<i64>(&[n, rows.width], all));
    let lengths = starts.windows(2).map(|ends| ends[1] - ends[0]);
    let shapes = lengths.map(|length| [&shape[..axis], &[length], &shape[axis + 1..]].concat());
    indices.chain(positions.into_iter().chain(shapes).map(Tensor::vector).map(Ok)).collect()
}

pub(super) fn fill_empty_rows(cx: &mut Lowering) -> Result<Outputs> {
    let x = Triple::read(cx, ["indices", "values", "dense_shape"])?;
    let ([count, rank], default) = (cx.dims(x.indices, "indices")?, default_value(cx, x.values)?);
    cx.require_at_least(&rank, 1, "`indices` needs a column for the rows")?;
    let (sources, each) = (Sketch::of_rank(Int64, 1), Type::new(Int64, [count]).into());
    let results = vec![some_indices(rank), sources, Sketch::of_rank(Bool, 1), each];
    let found = cx.procedure(&[x.indices, x.shape], results, |operands| {
        fill_rows(&Rows::of(&operands[0]), operands[1].words::<i64>()[0].max(0) as usize)
    })?;
    let default = cx.reshape(default, &[Dim::ONE])?;
    let pool = cx.concat(&[x.values, default], 0)?;
    Ok([found[0], take(cx, pool, found[1])?, found[2], found[3]].into())
}

/// The outputs, with each value's position in place of it. The default comes after the last.
fn fill_rows(entries: &Rows, rows: usize) -> ge_ir::Result<Vec<Tensor>> {
    let mut places = try_filled(0, ge_ir::element_count(&[rows])?)?;
    for entry in entries.iter() {
        places[position(entry[0], rows, "indices")?] += 1;
    }
    let total = entries.count + places.iter().filter(|&&count| count == 0).count();
    let table = [total, entries.width];
    let mut indices = try_filled(0, ge_ir::element_count(&table)?)?;
    let (mut sources, mut is_empty, mut start) =
        (try_filled(entries.count as i64, total)?, room_for(&[rows])?, 0);
    for (row, place) in (0..).zip(&mut places) {
        is_empty.push(*place == 0);
        indices[start * entries.width] = row;
        (*place, start) = (start, start + usize::max(*place, 1));
    }
    let mut targets = room_for(&[entries.count])?;
    for (entry, number) in entries.iter().zip(0..) {
        let place = &mut places[entry[0] as usize];
        indices[*place * entries.width..][..entries.width].copy_from_slice(entry);
        sources[*place] = number;
        targets.push(*place as i64);
        *place += 1;
    }
    let is_empty = Tensor::from_bools(&[rows], &is_empty)?;
    Ok(vec![
        Tensor::new(&table, indices)?,
        Tensor::vector(sources),
        is_empty,
        Tensor::vector(targets),
    ])
}

pub(super) fn fill_empty_rows_grad(cx: &mut Lowering) -> Result<Outputs> {
    let gradient = cx.ranked_input("grad_values", 1..=1)?;
    cx.output_types(&[cx.data_type(gradient)]);
    let (targets, count) = (wide_integers(cx, "reverse_index_map", 1..=1)?, cx.count(gradient)?);
    let targets = cx.positions(targets, count, false)?;
    let zeros = cx.full(0.0, cx.data_type(gradient), &cx.shape(targets)?)?;
    let of_defaults = cx.emit(Prim::Scatter(0, None), &[gradient, targets, zeros])?;
    let total = cx.reduce(Reduction::Sum, of_defaults, &[0])?;
    Ok([take(cx, gradient, targets)?, cx.reshape(total, &[])?].into())
}
