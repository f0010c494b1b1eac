//! Where the extreme lies along the middle axis of `[tables, length, inner]`: it is first computed,
//! and then looked for.

use std::slice::from_raw_parts;

use super::{BATCH_BYTES, PIECE_BATCHES, Reducer, Room, TOTALS_BYTES, band, in_batches};
use crate::element::by_width;
use crate::nest::in_pieces;
use crate::pool::Shared;
use crate::simd::vectorised;
use crate::{ElementType, Reduction, Stream};

/// The items that a search compares before it asks whether one matched.
const GLANCE: usize = 32;

/// An item that is compared with an extreme. If one is NaN, so is the extreme.
trait Sought: Copy {
    fn is(self, extreme: Self) -> bool;
}

macro_rules! sought {
    ($($($t:ty),+: |$x:ident, $extreme:ident| $test:expr;)*) => {$($(
        impl Sought for $t {
            #[inline(always)]
            fn is(self, $extreme: $t) -> bool {
                let $x = self;
                $test
            }
        }
    )+)*};
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Flag(u8);

sought! {
    u8, u16, u32, u64: |x, extreme| x == extreme;
    f32, f64: |x, extreme| (x == extreme) | x.is_nan();
    Flag: |x, extreme| (x.0 == 0) == (extreme.0 == 0);
}

/// Every pointer is aligned, and valid for the counts that come with it. The flag asks for the last
/// match.
struct PositionSearch {
    /// Of items, their count and their extreme.
    row: unsafe fn(*const u8, usize, *const u8, bool) -> usize,
    /// Of items, `[rows, stride, number of the first row]` and the extreme of each column.
    columns: unsafe fn(*const u8, [usize; 3], *const u8, bool, &mut [i64]),
}

fn search<T: Sought>() -> PositionSearch {
    PositionSearch {
        // SAFETY: the contract of a `PositionSearch`.
        row: |x, count, extreme, last| unsafe {
            search_row::<T>(from_raw_parts(x.cast(), count), *extreme.cast(), last)
        },
        // SAFETY: the contract of a `PositionSearch`.
        columns: |x, [rows, stride, top], extremes, last, positions| unsafe {
            let x = from_raw_parts(x.cast(), (rows - 1) * stride + positions.len());
            let extremes = from_raw_parts(extremes.cast(), positions.len());
            search_columns::<T>(x, stride, extremes, top as i64, last, positions);
        },
    }
}

vectorised! {
    fn search_row<T: Sought>(x: &[T], extreme: T, last: bool) -> usize {
        // As bits, since a branch on each item would be mispredicted.
        #[inline(always)]
        fn place<T: Sought>(x: &[T], extreme: T, last: bool) -> usize {
            let mut bits = 0u32;
            for (at, x) in x.iter().enumerate() {
                bits |= u32::from(x.is(extreme)) << at;
            }
            (if last { bits.max(1).ilog2() } else { bits.trailing_zeros() % u32::BITS }) as usize
        }
        let Some(end) = x.len().checked_sub(GLANCE) else { return place(x, extreme, last) };
        for passed in (0..x.len()).step_by(GLANCE) {
            // The last glance overlaps the one before, which had no match.
            let start = if last { end.saturating_sub(passed) } else { passed.min(end) };
            let glance = &x[start..][..GLANCE];
            if glance.iter().fold(false, |found, x| found | x.is(extreme)) {
                return start + place(std::hint::black_box(glance), extreme, last);
            }
        }
        0
    }
}

vectorised! {
    /// A position that is not yet found is negative.
    fn search_columns<T: Sought>(x: &[T], stride: usize, extremes: &[T], top: i64, last: bool, positions: &mut [i64]) {
        for (row, at) in x.chunks(stride).zip(top..) {
            for ((position, x), &extreme) in positions.iter_mut().zip(row).zip(extremes) {
                let is_taken = x.is(extreme) & (last | (*position < 0));
                *position = std::hint::select_unpredictable(is_taken, at, *position);
            }
        }
    }
}

/// Finds the largest or the least element. NaN is both.
pub struct ExtremeFinder {
    reducer: Reducer,
    search: PositionSearch,
    last: bool,
}

impl ExtremeFinder {
    /// A tie goes to the first position, unless `last`.
    pub fn new(element: ElementType, largest: bool, last: bool) -> Self {
        let how = if largest { Reduction::Max } else { Reduction::Min };
        let search = match element {
            ElementType::Bool => search::<Flag>(),
            ElementType::F16 | ElementType::Bf16 | ElementType::F32 => search::<f32>(),
            ElementType::F64 => search::<f64>(),
            _ => by_width!(element.width(), T => search::<T>()),
        };
        Self { reducer: Reducer::new(how, [element; 3]), search, last }
    }

    /// `positions` is `[tables, inner]`, and `length` is not zero.
    pub fn run(&self, x: &Stream, [length, inner]: [usize; 2], positions: &mut [i64]) {
        assert_eq!(x.count(), positions.len() * length);
        assert!(length > 0 && positions.len().is_multiple_of(inner));
        match inner {
            _ if positions.is_empty() => {}
            1 if length > self.reducer.leaf => self.in_long_rows(x, length, positions),
            _ => self.in_bands(x, [length, inner], positions),
        }
    }

    /// Only the leaf with the most extreme total is read a second time.
    fn in_long_rows(&self, x: &Stream, length: usize, positions: &mut [i64]) {
        let Reducer { how, load, total, leaf, .. } = &self.reducer;
        let (leaves, rows) = (length.div_ceil(*leaf), positions.len());
        self.reducer.with_leaves(x, [rows, length, 1], *leaf, |extremes| {
            Self::new(*total, *how == Reduction::Max, self.last).run(
                &Stream::dense(extremes, total.width()),
                [leaves, 1],
                positions,
            );
            let positions = Shared::new(positions);
            in_pieces(rows, PIECE_BATCHES, |start, end| {
                let mut items = Room::<BATCH_BYTES>::new();
                for row in start..end {
                    // SAFETY: the row is this task's own, and its leaf fits the room.
                    unsafe {
                        let position = positions.range(row..row + 1);
                        let best = position[0] as usize;
                        let (top, extreme) =
                            (best * leaf, &extremes[(row * leaves + best) * total.width()..]);
                        let count = (length - top).min(*leaf);
                        let items = x.view(load, [row * length + top, count], items.start());
                        position[0] = (top
                            + (self.search.row)(items, count, extreme.as_ptr(), self.last))
                            as i64;
                    }
                }
            });
        });
    }

    fn in_bands(&self, x: &Stream, [length, inner]: [usize; 2], positions: &mut [i64]) {
        let Reducer { loops, load, .. } = &self.reducer;
        let tables = positions.len() / inner;
        let band = band(tables, inner, size_of::<i64>());
        let (bands, positions) = (inner.div_ceil(band), Shared::new(positions));
        let piece =
            (PIECE_BATCHES * BATCH_BYTES / 2).div_ceil((length * band * load.to_width).max(256));
        in_pieces(tables * bands, piece, |start, end| {
            let (mut items, mut extremes) =
                (Room::<BATCH_BYTES>::new(), Room::<TOTALS_BYTES>::new());
            let extremes = extremes.start();
            for at in start..end {
                let (table, left) =
                    if bands == 1 { (at, 0) } else { (at / bands, at % bands * band) };
                let columns = band.min(inner - left);
                let first = table * length * inner + left;
                // SAFETY: the band lies in its table and is this task's own. A short row fits a room.
                unsafe {
                    let positions =
                        positions.range(table * inner + left..table * inner + left + columns);
                    if inner == 1 {
                        let items = x.view(load, [first, length], items.start());
                        (loops.rows)(items, [length; 2], extremes);
                        positions[0] = (self.search.row)(items, length, extremes, self.last) as i64;
                        continue;
                    }
                    in_batches(load, (x, first), [length, inner, columns], |top, x, block| {
                        (loops.columns)(x, block, extremes, top == 0);
                    });
                    positions.fill(-1);
                    in_batches(
                        load,
                        (x, first),
                        [length, inner, columns],
                        |top, x, [rows, stride, _]| {
                            (self.search.columns)(
                                x,
                                [rows, stride, top],
                                extremes,
                                self.last,
                                positions,
                            );
                        },
                    );
                }
            }
        });
    }
}
