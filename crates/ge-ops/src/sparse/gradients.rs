//! Sends the gradients of a sparse result's values back to the entries that they came from.

use std::cmp::Ordering::{Equal, Greater, Less};

use ge_ir::DataType::Int64;
use ge_ir::{Tensor, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result, Type, ValueId};
use rustc_hash::FxHashMap;

use super::structure::per_axis;
use super::triple::{Rows, compare, take, wide_integers};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for, try_collect};

/// For each row of each of the `operands`, a gradient or 0.
///
/// `find` gets those matrices, the result's coordinates at `port`, and `others`. It gives each row's
/// position among the result's, or their count if it has none.
fn gradients(
    cx: &mut Lowering,
    (operands, others): (&[ValueId], &[ValueId]),
    port: &str,
    find: fn(&[Tensor]) -> ge_ir::Result<Vec<Tensor>>,
) -> Result<Outputs> {
    let gradient = cx.input("backprop_val_grad")?;
    cx.output_types(&vec![cx.data_type(gradient); operands.len()]);
    let indices = wide_integers(cx, port, 2..=2)?;
    let ([count, rank], mut lengths) = (cx.dims(indices, port)?, Vec::new());
    cx.require_lengths(gradient, &[count], "backprop_val_grad")?;
    for &operand in operands {
        let (length, columns) = (cx.dim(operand, 0)?, cx.dim(operand, 1)?);
        cx.require_equal(&rank, columns, &format!("`{port}` has the wrong number of columns"))?;
        lengths.push([length]);
    }
    let results = lengths.iter().map(|shape| Type::new(Int64, &shape[..]).into()).collect();
    let found = cx.procedure(&[operands, &[indices], others].concat(), results, find)?;
    let table = cx.pad_end(gradient, 0, Dim::ONE)?;
    let taken = found.into_iter().zip(lengths).map(|(positions, shape)| {
        let positions = cx.reshape(positions, &shape)?;
        take(cx, table, positions)
    });
    Ok(taken.collect::<Result<Vec<_>>>()?.into())
}

pub(super) fn add(cx: &mut Lowering) -> Result<Outputs> {
    let [first, second] = ["x1_indices", "x2_indices"].map(|port| wide_integers(cx, port, 2..=2));
    gradients(cx, (&[first?, second?], &[]), "sum_indices", |operands| {
        let sum = Rows::of(&operands[2]);
        let is_ordered = sum.ascends();
        let find = |operand| {
            let rows = Rows::of(operand);
            let merged = if is_ordered { merged(&rows, &sum)? } else { None };
            merged.map_or_else(|| looked_up(&rows, &sum), Ok).map(Tensor::vector)
        };
        operands[..2].iter().map(find).collect()
    })
}

pub(super) fn slice(cx: &mut Lowering) -> Result<Outputs> {
    let indices = wide_integers(cx, "indices", 2..=2)?;
    let start = per_axis(cx, "start", indices)?;
    gradients(cx, (&[indices], &[start]), "new_indices", |operands| {
        let (rows, kept) = (Rows::of(&operands[0]), Rows::of(&operands[1]));
        let start = operands[2].words::<i64>();
        if let Some(positions) = in_turn(&rows, &kept, &start)? {
            return Ok(vec![Tensor::vector(positions)]);
        }
        let mut moved = room_for(operands[1].shape())?;
        for row in kept.iter() {
            moved.extend(row.iter().zip(start.iter()).map(|(at, start)| at.wrapping_add(*start)));
        }
        let moved = Tensor::new(operands[1].shape(), moved)?;
        Ok(vec![Tensor::vector(looked_up(&rows, &Rows::of(&moved))?)])
    })
}

/// The positions among ascending `known` rows, in one pass, unless the `wanted` are out of order.
fn merged(wanted: &Rows, known: &Rows) -> ge_ir::Result<Option<Vec<i64>>> {
    let mut positions = try_filled(known.count as i64, wanted.count)?;
    let (rows, others, width) = (wanted.words(), known.words(), known.width);
    let (slots, mut at, mut next) = (&mut positions[..], 0, 0);
    while at < slots.len() {
        let row = &rows[at * width..(at + 1) * width];
        let order = if next < known.count { compare(row, &others[next * width..]) } else { Less };
        match order {
            Greater => next += 1,
            Equal => (slots[at], at, next) = (next as i64, at + 1, next + 1),
            Less if next == 0 || compare(row, &others[(next - 1) * width..]).is_gt() => at += 1,
            Less => return Ok(None),
        }
    }
    Ok(Some(positions))
}

/// The positions if the `kept` rows, moved by `start`, are some of the `rows` in their order, as a
/// slice leaves them. Entries with equal coordinates then each get their own.
fn in_turn(rows: &Rows, kept: &Rows, start: &[i64]) -> ge_ir::Result<Option<Vec<i64>>> {
    let mut positions = try_filled(kept.count as i64, rows.count)?;
    let (all, some, width) = (rows.words(), kept.words(), start.len());
    let (slots, mut at, mut next) = (&mut positions[..], 0, 0);
    while at < slots.len() && next < kept.count {
        let mut k = 0;
        while k < width && all[at * width + k].wrapping_sub(start[k]) == some[next * width + k] {
            k += 1;
        }
        if k == width {
            (slots[at], next) = (next as i64, next + 1);
        }
        at += 1;
    }
    Ok((next == kept.count).then_some(positions))
}

/// The positions in any order.
fn looked_up(wanted: &Rows, known: &Rows) -> ge_ir::Result<Vec<i64>> {
    const BYTES_A_ROW: usize = 96;
    ge_ir::require_memory(known.count.saturating_mul(BYTES_A_ROW))?;
    let mut table = FxHashMap::default();
    for (row, position) in known.iter().zip(0..) {
        table.insert(row, position);
    }
    try_collect(wanted.iter().map(|row| table.get(row).copied().unwrap_or(known.count as i64)))
}
