//! The greatest elements of rows.
//!
//! The `k` greatest elements lie in the `k` blocks with the greatest maxima. So one pass with
//! vectors leaves few candidates, whatever the order of the data.

use bytemuck::{Zeroable, cast_slice};

use super::keys::{Rank, Ranked, for_element};
use super::vectorised;
use crate::memory::with_scratch;
use crate::sort::arg_sort;
use crate::{ElementType, pool};

/// A block is a whole number of these.
const GROUP: usize = 16;
/// From this length, a large part of a row is found by sorting all of it, which threads can share.
const LONG_ROW: usize = 1 << 14;

type Placed<T> = <<T as Ranked>::Rank as Rank>::Placed;

/// Fills each row of `positions`, of `count`, with those that would start a stable sort of that
/// row of `x`. NaN is the greatest. `length` is at most `u32::MAX`.
pub fn top_k(
    element: ElementType,
    x: &[u8],
    [length, count]: [usize; 2],
    descending: bool,
    positions: &mut [i64],
) {
    if length < LONG_ROW || count < length / 4 {
        return for_element!(element, rows(cast_slice(x), [length, count], descending, positions));
    }
    with_scratch(x.len() / element.width(), |sorted: &mut [i64]| {
        arg_sort(element, descending, x, length, sorted);
        for (positions, sorted) in
            positions.chunks_exact_mut(count).zip(sorted.chunks_exact(length))
        {
            positions.copy_from_slice(&sorted[..count]);
        }
    });
}

fn rows<T: Ranked>(x: &[T], [length, count]: [usize; 2], descending: bool, positions: &mut [i64]) {
    let flip = if descending { T::Rank::zeroed() } else { !T::Rank::zeroed() };
    // The maxima and the candidates then take about the same time.
    let block = GROUP * ((length / count).isqrt() * 2 / GROUP).max(1);
    let has_blocks = length >= count * GROUP * 3 / 2;
    let room = if has_blocks { length.div_ceil(block) + count * block + 1 } else { length };
    let (rows, nanos) = (x.len() / length, x.len() / 4 + positions.len() * 30);
    // A few long rows take turns, and each shares out its blocks.
    let together = if rows < 16 && has_blocks && length >= 1 << 16 { rows } else { rows / 64 + 1 };
    pool::for_chunks(positions, together * count, nanos, |task, positions| {
        with_scratch(room, |entries: &mut [Placed<T>]| {
            let rows = x[task * together * length..].chunks_exact(length);
            for (row, positions) in rows.zip(positions.chunks_exact_mut(count)) {
                let entries = if has_blocks {
                    candidates(row, flip, block, count, entries)
                } else {
                    let all = entries.iter_mut().zip(row).enumerate();
                    all.for_each(|(i, (entry, x))| *entry = (x.key() ^ flip).entry(i));
                    &mut *entries
                };
                write_best::<T::Rank>(entries, positions);
            }
        });
    });
}

/// Moves the `count` greatest to the end, with the least of them first.
#[inline(never)]
fn greatest<E: Ord>(entries: &mut [E], count: usize) -> &mut [E] {
    let start = entries.len() - count;
    entries.select_nth_unstable(start);
    &mut entries[start..]
}

#[inline(never)]
fn write_best<K: Rank>(entries: &mut [K::Placed], positions: &mut [i64]) {
    match positions.len() {
        ..=2 => return write_few::<K, 2>(entries, positions),
        3..=4 => return write_few::<K, 4>(entries, positions),
        5..=8 => return write_few::<K, 8>(entries, positions),
        _ => {}
    }
    let is_most = entries.len() <= positions.len() + GROUP;
    let best = if is_most { entries } else { greatest(entries, positions.len()) };
    best.sort_unstable();
    for (position, &entry) in positions.iter_mut().zip(best.iter().rev()) {
        *position = K::parts(entry).1 as i64;
    }
}

/// Passes each entry down a sorted list, with no branch to mispredict.
fn write_few<K: Rank, const N: usize>(entries: &[K::Placed], positions: &mut [i64]) {
    let mut best = [K::Placed::zeroed(); N];
    for mut entry in entries.iter().copied() {
        for held in &mut best {
            (*held, entry) = (entry.max(*held), entry.min(*held));
        }
    }
    positions
        .iter_mut()
        .zip(best)
        .for_each(|(position, entry)| *position = K::parts(entry).1 as i64);
}

/// Entries among which are the row's `count` greatest.
fn candidates<'a, T: Ranked>(
    row: &[T],
    flip: T::Rank,
    block: usize,
    count: usize,
    room: &'a mut [Placed<T>],
) -> &'a mut [Placed<T>] {
    let (maxima, found) = room.split_at_mut(row.len().div_ceil(block));
    let together = (1usize << 12).div_ceil(block);
    pool::for_chunks(maxima, together, row.len() / 4, |task, maxima| {
        let first = task * together;
        vectorised(
            #[inline(always)]
            || {
                for (i, (maximum, x)) in
                    maxima.iter_mut().zip(row[first * block..].chunks(block)).enumerate()
                {
                    *maximum = peak(x, flip).entry(first + i);
                }
            },
        );
    });
    let best = greatest(maxima, count);
    let (bar, mut taken) = (T::Rank::parts(best[0]).0, 0);
    for &maximum in &*best {
        let start = T::Rank::parts(maximum).1 * block;
        for (i, x) in row[start..].iter().take(block).enumerate() {
            let key = x.key() ^ flip;
            found[taken] = key.entry(start + i);
            taken += usize::from(key >= bar);
        }
    }
    &mut found[..taken]
}

#[inline(always)]
fn peak<T: Ranked>(x: &[T], flip: T::Rank) -> T::Rank {
    let (groups, rest) = x.as_chunks::<GROUP>();
    let mut lanes = [T::Rank::zeroed(); GROUP];
    for group in groups {
        for (lane, x) in lanes.iter_mut().zip(group) {
            *lane = (*lane).max(x.key() ^ flip);
        }
    }
    let peak = lanes.into_iter().fold(T::Rank::zeroed(), Ord::max);
    rest.iter().fold(peak, |peak, x| peak.max(x.key() ^ flip))
}
