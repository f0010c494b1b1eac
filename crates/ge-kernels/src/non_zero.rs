//! The coordinates of the elements that are not zero.

use crate::ElementType;
use crate::map::Conversion;
use crate::memory::reserve;
use crate::nest::{Index, in_pieces};
use crate::pool::Shared;

const MOST_TASKS: usize = 64;
/// The fewest elements in a task.
const PIECE: usize = 8192;
/// The flags in a word, and the words that are made at once.
const WORD: usize = 64;
const TILE_WORDS: usize = 32;

/// Calls `work(first, flags)` on a range of `x`, with one bit for each element from `first` on.
#[inline(always)]
fn for_words(
    truth: &Conversion,
    x: &[u8],
    [start, end]: [usize; 2],
    mut work: impl FnMut(usize, u64),
) {
    let mut tile = [[0u64; WORD / 8]; TILE_WORDS];
    for first in (start..end).step_by(WORD * TILE_WORDS) {
        let count = (end - first).min(WORD * TILE_WORDS);
        let tile = &mut tile[..count.div_ceil(WORD)];
        tile[tile.len() - 1].fill(0);
        let x = &x[first * truth.from_width..][..count * truth.from_width];
        // SAFETY: both have `count` elements, and `x` is aligned.
        unsafe { truth.run(count, x.as_ptr(), tile.as_mut_ptr().cast()) };
        for (bytes, first) in tile.iter().zip((first..).step_by(WORD)) {
            // The product collects eight bytes, each 0 or 1, in its highest.
            let bits = |eight: u64| u64::from_le(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            work(first, bytes.iter().rev().fold(0, |word, &eight| (word << 8) | bits(eight)));
        }
    }
}

/// How many elements of `x` are not zero, and their coordinates one after another.
pub fn non_zero(element: ElementType, x: &[u8], shape: &[usize]) -> (usize, Vec<i64>) {
    let (count, rank) = (shape.iter().product::<usize>(), shape.len());
    assert_eq!(x.len(), count * element.width());
    assert!(count == 0 || x.as_ptr().addr().is_multiple_of(element.width()));
    let source = if element == ElementType::Bool { ElementType::U8 } else { element };
    let truth = Conversion::through(&[source, ElementType::Bool]);
    let piece = count.div_ceil(MOST_TASKS).max(PIECE);
    let mut starts = [0; MOST_TASKS + 1];
    let counts = Shared::new(&mut starts[1..]);
    in_pieces(count, piece, |start, end| {
        let mut found = 0;
        for_words(&truth, x, [start, end], |_, flags| found += flags.count_ones() as usize);
        // SAFETY: each task has its own count.
        unsafe { counts.at(start / piece).write(found) };
    });
    (0..MOST_TASKS).for_each(|task| starts[task + 1] += starts[task]);
    let (found, mut coordinates) = (starts[MOST_TASKS], Vec::new());
    if found == 0 || rank == 0 {
        return (found, coordinates);
    }
    reserve(&mut coordinates, found.saturating_mul(rank));
    let rows = Shared::new(coordinates.spare_capacity_mut());
    in_pieces(count, piece, |start, end| {
        // SAFETY: each task has the rows that it counted.
        let rows =
            unsafe { rows.range(starts[start / piece] * rank..starts[start / piece + 1] * rank) };
        let mut rows = rows.chunks_exact_mut(rank);
        // The coordinates of the line along the last axis that starts at `line`.
        let (length, mut line, mut outer) = (shape[rank - 1], 0, Index::from_elem(0, rank - 1));
        let outer = &mut outer[..];
        for_words(&truth, x, [start, end], |first, mut flags| {
            while flags != 0
                && let Some(row) = rows.next()
            {
                let at = first + flags.trailing_zeros() as usize;
                flags &= flags - 1;
                if at - line >= length {
                    let mut carry = (at - line) / length;
                    line += carry * length;
                    for (i, &size) in outer.iter_mut().zip(shape).rev() {
                        *i += std::mem::take(&mut carry);
                        if *i < size {
                            break;
                        }
                        (carry, *i) = (*i / size, *i % size);
                    }
                }
                row[rank - 1].write((at - line) as i64);
                match (row, &*outer) {
                    ([_], _) => {}
                    ([first, _], &[i]) => _ = first.write(i as i64),
                    (row, outer) => {
                        row.iter_mut().zip(outer).for_each(|(y, &i)| _ = y.write(i as i64))
                    }
                }
            }
        });
        // Rows are left only if the caller's memory changed between the passes.
        rows.flatten().for_each(|y| _ = y.write(0));
    });
    // SAFETY: the tasks have written every row.
    unsafe { coordinates.set_len(found * rank) };
    (found, coordinates)
}
