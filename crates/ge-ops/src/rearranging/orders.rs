//! Rotations, repeats, choices and partitions of a tensor's slices.

use ge_ir::limits::MAX_ELEMENTS;
use ge_ir::{Code, DataType, Diagnostic, Tensor, TypeSet, element_count, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Sketch, Span, ValueId, fail};

use crate::arguments::{integers, require_not_negative, size, sizes, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::procedure::Procedures;
use crate::shapes::joining::part_count;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Roll", roll).keeps(&["x"]),
    op("RollV2", |cx| roll_axes(cx, ["input", "shift", "axes"])).keeps(&["input"]),
    op("RepeatInterleave", repeat_interleave),
    op("Combinations", combinations),
    op("InvertPermutation", invert_permutation),
    op("DynamicPartition", partition),
    op("DynamicStitch", stitch),
    op("ParallelDynamicStitch", stitch),
];

fn rolled(cx: &mut Lowering, x: ValueId, axis: usize, shift: Dim) -> Result<ValueId> {
    let length = cx.dim(x, axis)?;
    let period = cx.max(&length, 1);
    let wrapped = cx.modulo(shift, period);
    let kept = length - &wrapped;
    let tail = cx.slice(x, axis, Span::new(&kept, wrapped))?;
    let head = cx.slice(x, axis, Span::new(0, kept))?;
    cx.concat(&[tail, head], axis)
}

fn roll(cx: &mut Lowering) -> Result<Outputs> {
    if !integers(cx, "dims")?.is_empty() {
        return roll_axes(cx, ["x", "shifts", "dims"]);
    }
    let (x, shifts) = (cx.input("x")?, sizes(cx, "shifts")?);
    cx.require_equal(shifts.len(), 1, "without `dims`, `shifts` needs one entry")?;
    let flat = cx.flatten(x)?;
    let y = rolled(cx, flat, 0, shifts[0].clone())?;
    Ok(cx.reshape(y, &cx.shape(x)?)?.into())
}

fn roll_axes(cx: &mut Lowering, [port, shifts, axes]: [&str; 3]) -> Result<Outputs> {
    let rule = format!("`{shifts}` needs as many entries as `{axes}`");
    let (x, shifts, axes) = (cx.input(port)?, sizes(cx, shifts)?, integers(cx, axes)?);
    cx.require_equal(shifts.len(), axes.len(), &rule)?;
    let mut y = cx.with_an_axis(x)?;
    for (shift, axis) in shifts.into_iter().zip(axes) {
        y = rolled(cx, y, cx.axis(axis, cx.rank(y)?)?, shift)?;
    }
    Ok(cx.reshape(y, &cx.shape(x)?)?.into())
}

fn repeat_interleave(cx: &mut Lowering) -> Result<Outputs> {
    let (x, repeats) = (cx.input("x")?, cx.ranked_input("repeats", 0..=1)?);
    cx.require_type(repeats, TypeSet::INTEGERS, "repeats")?;
    let ((x, axis), count) = (cx.along_or_flat(x)?, cx.count(repeats)?);
    let mut shape = cx.shape(x)?;
    if cx.is_equal(count, 1).unwrap_or(false) {
        let each = size(cx, "repeats")?;
        require_not_negative(cx, "`repeats`", &each)?;
        shape.insert(axis + 1, each);
        let once = cx.unsqueeze(x, axis + 1)?;
        let copies = cx.broadcast(once, &shape)?;
        return Ok(cx.merge_axes(copies, axis..axis + 2)?.into());
    }
    cx.require_lengths(repeats, &shape[axis..=axis], "repeats")?;
    let repeats = cx.broadcast(repeats, &shape[axis..=axis])?;
    let [_, sources] = cx.runs_of_lengths(repeats)?;
    cx.assert_not_negative(repeats, "repeats")?;
    Ok(cx.emit(Prim::Gather(axis), &[x, sources])?.into())
}

/// The ways to choose `size` positions in order, each at least `gap` past the one before.
#[derive(Clone, Copy)]
struct Choices {
    size: usize,
    gap: usize,
}

impl Choices {
    /// How many there are on an axis of that length, or a number past every limit.
    fn count(self, length: usize) -> usize {
        let Some(slack) = self.slack(length) else { return 0 };
        let mut count = 1u128;
        for step in 1..=slack.min(self.size) {
            count = count * (slack.max(self.size) + step) as u128 / step as u128;
            if count > MAX_ELEMENTS as u128 {
                return MAX_ELEMENTS + 1;
            }
        }
        count as usize
    }

    /// How far each position can move from its place in the first choice, if there is one.
    fn slack(self, length: usize) -> Option<usize> {
        length.checked_sub(1 + self.size.checked_sub(1)? * self.gap)
    }

    fn list(self, length: usize) -> ge_ir::Result<Tensor> {
        let (Self { size, gap }, shape) = (self, [self.count(length), self.size]);
        let (mut rows, slack) = (try_filled(0i64, element_count(&shape)?)?, self.slack(length));
        let last = |place: usize| (slack.unwrap_or(0) + place * gap) as i64;
        for start in (0..shape[0]).map(|row| row * size) {
            // The last position that can still move does, and those after it close up behind.
            let (mut moved, mut next) = (0, 0);
            if let Some(previous) = start.checked_sub(size) {
                moved = (0..size).rfind(|&place| rows[previous + place] < last(place)).unwrap_or(0);
                next = rows[previous + moved] + 1;
                rows.copy_within(previous..previous + moved, start);
            }
            for (step, position) in rows[start + moved..start + size].iter_mut().enumerate() {
                *position = next + (step * gap) as i64;
            }
        }
        Tensor::new(&shape, rows)
    }
}

fn combinations(cx: &mut Lowering) -> Result<Outputs> {
    let (x, size) = (cx.ranked_input("x", 1..=1)?, cx.int_within("r", 1..=i32::MAX.into())?);
    let choices = Choices { size, gap: usize::from(!cx.attr::<bool>("with_replacement")?) };
    let length = cx.dim(x, 0)?;
    let count = length.fixed().map(|length| choices.count(length as usize).into());
    let rows = Sketch { data_type: DataType::Int64, dims: Some(vec![count, Some(size.into())]) };
    let length = cx.index_scalar(length)?;
    let rows = cx.procedure(&[length], vec![rows], move |length| {
        Ok(vec![choices.list(length[0].words::<i64>()[0] as usize)?])
    })?;
    Ok(cx.emit(Prim::Gather(0), &[x, rows[0]])?.into())
}

fn invert_permutation(cx: &mut Lowering) -> Result<Outputs> {
    let x = typed_input(cx, "x", TypeSet::SIGNED)?;
    let shape: [Dim; 1] = cx.dims(x, "x")?;
    let (positions, counter) = (cx.positions(x, &shape[0], false)?, cx.iota(&shape[0])?);
    let data_type = cx.data_type(x);
    let (unset, counter) = (cx.full(-1.0, data_type, &shape)?, cx.cast(counter, data_type)?);
    let y = cx.write_slices(unset, 0, positions, counter, None)?;
    let is_set = cx.map_with(Scalar::Ne, y, -1.0)?;
    cx.assert(is_set, Code::BadValue, "`x` is not a permutation, as an entry appears twice")?;
    Ok(y.into())
}

fn partition(cx: &mut Lowering) -> Result<Outputs> {
    let (x, parts) = (cx.input("x")?, typed_input(cx, "partitions", TypeSet::INTEGERS)?);
    let count = part_count(cx, "num_partitions")?;
    let rows = cx.leading_rows(x, parts, "`x` must start with the axes of `partitions`")?;
    let parts = cx.cast(parts, DataType::Int64)?;
    let lists = vec![Sketch::of_rank(DataType::Int64, 1); count];
    let lists = cx.procedure(&[parts], lists, move |parts| members(&parts[0].words(), count))?;
    let picked = lists.into_iter().map(|list| cx.emit(Prim::Gather(0), &[rows, list]));
    Ok(picked.collect::<Result<Vec<_>>>()?.into())
}

/// For each of `count` parts, the positions that name it.
fn members(parts: &[i64], count: usize) -> ge_ir::Result<Vec<Tensor>> {
    let mut sizes = try_filled(0, count)?;
    for &part in parts {
        *usize::try_from(part).ok().and_then(|part| sizes.get_mut(part)).ok_or_else(|| {
            let message = format!("`partitions` holds {part}, but `num_partitions` is {count}");
            Diagnostic::new(Code::IndexOutOfRange, message)
        })? += 1;
    }
    let lists = sizes.iter().map(|&size| try_filled(0i64, size));
    let mut lists = lists.collect::<ge_ir::Result<Vec<_>>>()?;
    for (position, &part) in parts.iter().enumerate().rev() {
        sizes[part as usize] -= 1;
        lists[part as usize][sizes[part as usize]] = position as i64;
    }
    Ok(lists.into_iter().map(Tensor::vector).collect())
}

fn stitch(cx: &mut Lowering) -> Result<Outputs> {
    let (indices, data) = (cx.dynamic_input("indices")?, cx.dynamic_input("x")?);
    let Some(&first) = data.first() else {
        return fail(Code::MissingInput, "`x` needs at least one tensor");
    };
    cx.output_types(&[cx.data_type(first)]);
    cx.require_equal(indices.len(), data.len(), "`indices` needs as many tensors as `x`")?;
    let (mut places, mut rows) = (Vec::new(), Vec::new());
    for (indices, x) in indices.into_iter().zip(data) {
        cx.require_type(indices, TypeSet::INTEGERS, "indices")?;
        rows.push(cx.leading_rows(
            x,
            indices,
            "each of `x` must start with its `indices`' axes",
        )?);
        let flat = cx.flatten(indices)?;
        places.push(cx.cast(flat, DataType::Int64)?);
    }
    let (places, rows) = (cx.concat(&places, 0)?, cx.concat(&rows, 0)?);
    let mut shape = cx.shape(rows)?;
    shape[0] = cx.length_for(places)?;
    let places = cx.positions(places, &shape[0], false)?;
    let zeros = cx.full(0.0, cx.data_type(rows), &shape)?;
    Ok(cx.write_slices(zeros, 0, places, rows, None)?.into())
}
