//! Gathers and scatters: copies in which positions stand in for the index of one axis.
//!
//! A scatter's updates reach each element in row-major order, however the tasks are shared.

mod transfer;

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice::from_raw_parts;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::map::Conversion;
use crate::memory::{reserve, with_scratch};
use crate::nest::{Index, Nest, in_pieces};
use crate::pool::{Shared, share};
use crate::simd::vectorised;
use crate::{ElementType, Reduction, Stream};
use transfer::{TransferBlock, TransferLoop, TransferSide};

/// What one task moves: bytes of whole rows, or single elements.
const PIECE_BYTES: usize = 32 << 10;
const PIECE_ELEMENTS: usize = 4096;
/// The indices that are checked at once.
const TILE: usize = 1024;
/// The most tasks of a scatter.
const PARTS: usize = 32;
/// The fewest elements of a row that are worth a task's visit.
const BAND: usize = 16;

/// An array as a gather or a scatter walks it. Strides count elements.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub start: *const u8,
    /// One for each of the walk's axes.
    pub strides: &'a [isize],
    /// The stride that the position multiplies.
    pub jump: isize,
}

vectorised! {
    /// Whether all were in range.
    fn wrap_around(positions: &mut [i64], length: i64, turn: i64) -> bool {
        let mut outside = 0;
        for position in positions {
            *position += if *position < 0 { turn } else { 0 };
            outside |= *position | (length - 1).wrapping_sub(*position);
        }
        outside >= 0
    }
}

vectorised! {
    fn are_within(indices: &[i64], least: i64, most: i64) -> bool {
        indices.iter().fold(0, |outside, x| outside | x.wrapping_sub(least) | most.wrapping_sub(*x)) >= 0
    }
}

/// As [`positions`] of `i64` indices, without writing them.
pub fn check(indices: &Stream, length: i64, wrap: bool) -> Result<(), i128> {
    let (least, load) = (if wrap { -length } else { 0 }, Conversion::through(&[ElementType::I64]));
    let first_bad = AtomicUsize::new(usize::MAX);
    in_pieces(indices.count(), 4 * PIECE_ELEMENTS, |start, end| {
        let mut tile = MaybeUninit::<[i64; TILE]>::uninit();
        for first in (start..end).step_by(TILE) {
            let count = TILE.min(end - first);
            // SAFETY: the run is among the indices, and fits the tile.
            let part = unsafe {
                from_raw_parts(
                    indices.view(&load, [first, count], tile.as_mut_ptr().cast()).cast(),
                    count,
                )
            };
            if !are_within(part, least, length - 1) {
                first_bad.fetch_min(first + count_within(part, least..length), Relaxed);
            }
        }
    });
    verdict(ElementType::I64, indices, first_bad.into_inner())
}

/// Turns integers into positions on an axis of that length. With `wrap`, negative ones count from the
/// end. The error is the first that is out of range.
pub fn positions(
    element: ElementType,
    indices: &Stream,
    length: i64,
    wrap: bool,
    positions: &mut [i64],
) -> Result<(), i128> {
    assert_eq!(indices.count(), positions.len());
    let (load, positions) =
        (Conversion::through(&[element, ElementType::I64]), Shared::new(positions));
    let turn = if wrap && element.is_signed() { length } else { 0 };
    let first_bad = AtomicUsize::new(usize::MAX);
    in_pieces(indices.count(), PIECE_ELEMENTS, |start, end| {
        // SAFETY: the range is this task's own.
        let part = unsafe {
            indices.read(&load, [start, end - start], positions.at(start).cast());
            positions.range(start..end)
        };
        if !wrap_around(part, length, turn) {
            first_bad.fetch_min(start + count_within(part, 0..length), Relaxed);
        }
    });
    verdict(element, indices, first_bad.into_inner())
}

/// How many come before the first that is outside `range`, or else before the last.
fn count_within(indices: &[i64], range: Range<i64>) -> usize {
    indices.iter().position(|index| !range.contains(index)).unwrap_or(indices.len() - 1)
}

/// The index at `first_bad`, if there is one.
fn verdict(element: ElementType, indices: &Stream, first_bad: usize) -> Result<(), i128> {
    if first_bad >= indices.count() {
        return Ok(());
    }
    let (load, mut index) = (Conversion::through(&[element, ElementType::I64]), 0i64);
    // SAFETY: there is room for one.
    unsafe { indices.read(&load, [first_bad, 1], (&raw mut index).cast()) };
    Err(if element.is_signed() { index.into() } else { index.cast_unsigned().into() })
}

/// The source, the target and the positions.
type Walks<'a> = [Walk<'a>; 3];

fn nest_of(sizes: &[usize], walks: &Walks) -> Nest {
    Nest::new(sizes, 3, |k, axis| walks[k].strides[axis])
}

fn block_at<'a>(
    nest: &Nest,
    walks: &Walks,
    offsets: [isize; 3],
    sizes: [usize; 2],
) -> TransferBlock<'a> {
    let [from, to, positions] = [0, 1, 2].map(|k| TransferSide {
        start: walks[k].start.cast_mut(),
        offset: offsets[k],
        steps: nest.block_strides(k),
        jump: walks[k].jump,
    });
    TransferBlock { sizes, rows: None, length: None, from, to, positions }
}

/// Visits the elements `start..end` of a nest that begins at `offsets`.
fn visit(
    run: &dyn Fn(TransferBlock),
    nest: &Nest,
    walks: &Walks,
    offsets: [isize; 3],
    [start, end]: [usize; 2],
) {
    nest.for_blocks(start, end, |index, sizes| {
        let offsets = [0, 1, 2].map(|k| offsets[k] + nest.offset(k, index));
        run(block_at(nest, walks, offsets, sizes));
    });
}

/// The elements in one task.
fn piece(nest: &Nest, width: usize) -> usize {
    let row = if nest.block_strides(2)[1] == 0 { nest.sizes[nest.last_axis()] } else { 1 };
    if row >= BAND { PIECE_BYTES / width } else { PIECE_ELEMENTS }
}

/// Copies `sizes` elements of `width` bytes. The positions are `i64`, and only `from` has a jump,
/// on an axis of `length`. Negative ones count from its end.
///
/// # Safety
/// Every place that the walks reach is valid, and no two of `to` are the same or one of the others.
/// The positions are aligned.
pub unsafe fn gather(
    width: usize,
    sizes: &[usize],
    (from, length): (Walk, usize),
    positions: Walk,
    to: Walk,
) {
    let (run, walks) = (transfer::replace(width), [from, to, positions]);
    let nest = nest_of(sizes, &walks);
    // SAFETY: each task has its own part of the target.
    let run =
        |block: TransferBlock| unsafe { run(&TransferBlock { length: Some(length), ..block }) };
    in_pieces(nest.count(), piece(&nest, width), |start, end| {
        visit(&run, &nest, &walks, [0; 3], [start, end]);
    });
}

/// Where a scatter's updates go.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub start: *mut u8,
    /// It is dense and row-major.
    pub shape: &'a [usize],
    pub axis: usize,
}

/// Writes `sizes` updates to `target`, or combines them with it. Those of a 16-bit float are rounded
/// once, at the end. If it finds no memory, it has written nothing.
///
/// # Safety
/// Every place that the walks reach is valid and aligned, and apart from the target. The positions are
/// `i64` and in range, and `sizes` fit the target on its other axes.
pub unsafe fn scatter(
    (element, how): (ElementType, Option<Reduction>),
    sizes: &[usize],
    updates: Walk,
    positions: Walk,
    target: Destination,
) {
    if sizes.contains(&0) {
        return;
    }
    let stride = |axis: usize| target.shape[axis + 1..].iter().product::<usize>() as isize;
    let mut strides: smallvec::SmallVec<[isize; 6]> = (0..sizes.len()).map(stride).collect();
    let jump = std::mem::take(&mut strides[target.axis]);
    let to = Walk { start: target.start, strides: &strides, jump };
    let share = |passes: &[(TransferLoop, Walks)]| {
        // SAFETY: the caller's promise. The totals lie as the target does, and each is set first.
        unsafe { share_scatter(element.width(), sizes, target, passes) }
    };
    match how {
        None => share(&[(transfer::replace(element.width()), [updates, to, positions])]),
        Some(how) if element.is_half() => {
            // Only the pages that updates reach are ever touched.
            let mut totals = Vec::<f32>::new();
            reserve(&mut totals, target.shape.iter().product());
            let totals = Walk { start: totals.as_mut_ptr().cast(), ..to };
            let [widen, join, narrow] = transfer::join_wide(how, element);
            share(&[
                (widen, [to, totals, positions]),
                (join, [updates, totals, positions]),
                (narrow, [totals, to, positions]),
            ]);
        }
        Some(how) => share(&[(transfer::join(how, element), [updates, to, positions])]),
    }
}

/// Gives each task targets of its own, on which it makes the passes in turn. The second pass, or the
/// only one, reads the updates.
unsafe fn share_scatter(
    width: usize,
    sizes: &[usize],
    target: Destination,
    passes: &[(TransferLoop, Walks)],
) {
    let main = nest_of(sizes, &passes[passes.len() / 2].1);
    let tasks = main.count().div_ceil(piece(&main, width)).min(PARTS);
    if tasks > 1
        && let [rows, (BAND..)] = main.sizes[..]
        && (PARTS..u32::MAX as usize).contains(&rows)
        && [main.block_strides(1)[0], main.block_strides(2)[1]] == [0; 2]
        && passes.iter().all(|(_, walks)| nest_of(sizes, walks).sizes == main.sizes)
    {
        // SAFETY: passed on to the caller.
        return unsafe { share_by_position(sizes, target.shape[target.axis], passes) };
    }
    // Updates that differ on another axis never meet.
    let parts_on = |axis: usize| match sizes[axis + 1..].iter().product::<usize>() {
        _ if axis == target.axis => 1,
        inner => (sizes[axis] / (4 * BAND).div_ceil(inner)).clamp(1, tasks),
    };
    let axis = (0..sizes.len()).rev().max_by_key(|&axis| parts_on(axis)).unwrap_or_default();
    let parts = parts_on(axis);
    in_pieces(parts, 1, |part, _| {
        let (range, mut sizes) = (share(sizes[axis], parts, part), Index::from(sizes));
        sizes[axis] = range.len();
        for (run, walks) in passes {
            let offsets = walks.map(|walk| range.start as isize * walk.strides[axis]);
            let nest = nest_of(&sizes, walks);
            // SAFETY: the part lies inside the walks, and its targets are its own.
            visit(&|block| unsafe { run(&block) }, &nest, walks, offsets, [0, nest.count()]);
        }
    });
}

/// For whole rows: each task takes those that go to its stretch of an axis of that length.
unsafe fn share_by_position(sizes: &[usize], length: usize, passes: &[(TransferLoop, Walks)]) {
    let block_of = |walks: &Walks| {
        let nest = nest_of(sizes, walks);
        block_at(&nest, walks, [0; 3], [nest.sizes[0], nest.sizes[1]])
    };
    let TransferBlock { sizes: [count, columns], positions, .. } = block_of(&passes[0].1);
    let shift = length.div_ceil(PARTS).next_power_of_two().ilog2();
    // SAFETY: each row has a position.
    let part_of =
        |row: usize| unsafe { *positions.at::<i64>(row as isize, 0, 0) } as usize >> shift;
    let mut starts = [0; PARTS + 1];
    (0..count).for_each(|row| starts[part_of(row) + 1] += 1);
    (0..PARTS).for_each(|part| starts[part + 1] += starts[part]);
    with_scratch(count, |rows: &mut [u32]| {
        let mut next = starts;
        for row in 0..count {
            let place = &mut next[part_of(row)];
            rows[*place] = row as u32;
            *place += 1;
        }
        in_pieces(((length - 1) >> shift) + 1, 1, |part, _| {
            let rows = &rows[starts[part]..starts[part + 1]];
            for (run, walks) in passes {
                // SAFETY: the rows are the walks', and no other task has their positions.
                unsafe {
                    run(&TransferBlock {
                        sizes: [rows.len(), columns],
                        rows: Some(rows),
                        ..block_of(walks)
                    })
                };
            }
        });
    });
}
