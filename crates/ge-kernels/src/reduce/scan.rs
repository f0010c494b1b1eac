//! Running totals along the middle axis of `[tables, length, inner]`.

use super::{BATCH_BYTES, Reducer, Room, TOTALS_BYTES, assert_holds, band, in_batches, item_type};
use crate::map::Conversion;
use crate::memory::with_scratch;
use crate::nest::in_pieces;
use crate::{ElementType, Reduction, Stream};

/// The elements in one task.
const PIECE: usize = 2048;
/// With this many rows, each is a task as a whole.
const MANY_ROWS: usize = 16;

/// One scan in one type.
pub struct Scanner {
    reducer: Reducer,
    store: Conversion,
    /// Whether a row may be summed in blocks. Products and `f64` would show the other order: a
    /// total might fall where nothing was subtracted.
    is_divisible: bool,
}

impl Scanner {
    pub fn new(how: Reduction, element: ElementType) -> Self {
        Self {
            reducer: Reducer::new(how, [element; 3]),
            store: Conversion::through(&[item_type(element), element]),
            is_divisible: how == Reduction::Sum && element != ElementType::F64,
        }
    }

    pub fn run(&self, x: &Stream, [length, inner]: [usize; 2], y: &mut [u8]) {
        let width = self.store.to_width;
        let count = x.count();
        assert_holds(y, count, width);
        if count == 0 {
            return;
        }
        let tables = count / (length * inner);
        assert_eq!(count, tables * length * inner);
        if inner == 1 && self.is_divisible && tables < MANY_ROWS && length >= MANY_ROWS * PIECE {
            return self.in_blocks(x, [tables, length], y);
        }
        let band = band(tables, inner, self.reducer.total.width());
        let (bands, y) = (inner.div_ceil(band), y.as_mut_ptr());
        in_pieces(tables * bands, (2 * PIECE).div_ceil(length * band), |start, end| {
            // Short rows would spend their time on being set up one by one.
            if let Some(x) = x.in_place(&self.reducer.load, start * length).filter(|_| inner == 1) {
                let (scan_rows, rows) =
                    (self.reducer.loops.scan_rows, [(end - start) * length, length]);
                // SAFETY: the rows are this task's own.
                return unsafe { scan_rows(x, rows, y.add(start * length * width)) };
            }
            let mut totals = Room::<TOTALS_BYTES>::new();
            for at in start..end {
                let (table, left) = (at / bands, at % bands * band);
                let (first, block) =
                    (table * length * inner + left, [length, inner, band.min(inner - left)]);
                // SAFETY: the band lies in its table, is this task's own, and its totals fit the room.
                unsafe {
                    self.block((x, first), block, totals.start(), true, y.add(first * width))
                };
            }
        });
    }

    /// Sums each block of a few long rows, and then scans each from the sum of those before it.
    fn in_blocks(&self, x: &Stream, [rows, length]: [usize; 2], y: &mut [u8]) {
        let (total, width) = (self.reducer.total, self.store.to_width);
        let (blocks, y) = (length.div_ceil(PIECE), y.as_mut_ptr());
        self.reducer.with_leaves(x, [rows, length, 1], PIECE, |sums| {
            with_scratch(sums.len(), |carries: &mut [u8]| {
                Self::new(Reduction::Sum, total).run(
                    &Stream::dense(sums, total.width()),
                    [blocks, 1],
                    carries,
                );
                in_pieces(rows * blocks, 1, |start, end| {
                    for at in start..end {
                        let (row, top, mut carry) =
                            (at / blocks, at % blocks * PIECE, Room::<8>::new());
                        let (first, block) = (row * length + top, [PIECE.min(length - top), 1, 1]);
                        let before =
                            &carries[at.saturating_sub(1) * total.width()..][..total.width()];
                        // SAFETY: a total fits the room, and the block is this task's own part of a row.
                        unsafe {
                            carry.start().copy_from_nonoverlapping(before.as_ptr(), before.len());
                            self.block(
                                (x, first),
                                block,
                                carry.start(),
                                top == 0,
                                y.add(first * width),
                            );
                        }
                    }
                });
            });
        });
    }

    /// # Safety
    /// `x` and `y` are `[rows, stride, columns]`, and `totals` has room for one row.
    unsafe fn block(
        &self,
        x: (&Stream, usize),
        block: [usize; 3],
        totals: *mut u8,
        is_fresh: bool,
        y: *mut u8,
    ) {
        let (scan, stride) = (self.reducer.loops.scan, block[1]);
        // SAFETY: the caller's promise, and a batch of results is as large as one of items.
        unsafe {
            if let Some(x) = x.0.in_place(&self.reducer.load, x.1) {
                return scan(x, block, totals, is_fresh, y);
            }
            let mut results = Room::<BATCH_BYTES>::new();
            in_batches(&self.reducer.load, x, block, |top, x, batch @ [rows, _, columns]| {
                scan(x, batch, totals, is_fresh && top == 0, results.start());
                let (runs, run) =
                    if stride == columns { (1, rows * columns) } else { (rows, columns) };
                for i in 0..runs {
                    let from = results.start().add(i * columns * self.store.from_width);
                    self.store.run(run, from, y.add((top + i) * stride * self.store.to_width));
                }
            });
        }
    }
}
