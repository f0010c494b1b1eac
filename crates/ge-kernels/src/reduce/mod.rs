//! Sums, products and extremes along the middle axis of `[tables, length, inner]`.
//!
//! A long axis is cut into leaves by its length alone, and the leaves' totals are reduced in turn.
//! That bounds the rounding error of `f64`, and the threads cannot change a result. Narrower floats
//! are added and multiplied as `f64`.

mod loops;
mod position;
mod scan;

use std::mem::MaybeUninit;

use crate::map::Conversion;
use crate::memory::with_scratch;
use crate::nest::in_pieces;
use crate::{ElementType, Reduction, Stream};
use loops::Loops;
pub use position::ExtremeFinder;
pub use scan::Scanner;

/// The items that are read at once, which fit in the L1 cache.
const BATCH_BYTES: usize = 16 << 10;
/// The totals that are kept at once.
const TOTALS_BYTES: usize = 4 << 10;
/// The rows in a leaf of columns.
const LEAF_ROWS: usize = 64;
/// The items in a leaf of a row of `f64` that is summed: 16 for each running sum.
const ROUNDED_LEAF: usize = 512;
/// The batches in one task.
const PIECE_BATCHES: usize = 4;

/// Room on the stack for elements of any type.
#[repr(align(64))]
struct Room<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Room<BYTES> {
    #[inline(always)]
    fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// The type of the items that the loops take.
fn item_type(element: ElementType) -> ElementType {
    if element.is_half() { ElementType::F32 } else { element }
}

/// The type in which a reduction keeps its totals. Results that are reduced further should have it.
pub fn total_type(how: Reduction, element: ElementType) -> ElementType {
    match how {
        Reduction::Sum | Reduction::Product if element.is_float() => ElementType::F64,
        _ => item_type(element),
    }
}

/// Panics unless `bytes` are `count` aligned elements.
fn assert_holds(bytes: &[u8], count: usize, width: usize) {
    assert_eq!(bytes.len(), count * width);
    assert!(count == 0 || bytes.as_ptr().addr().is_multiple_of(width));
}

/// One reduction, between given types.
pub struct Reducer {
    how: Reduction,
    loops: Loops,
    load: Conversion,
    store: Conversion,
    total: ElementType,
    result: ElementType,
    /// The items in a leaf of a row.
    leaf: usize,
}

impl Reducer {
    /// Reads `source`, casts that to `element`, and gives the totals as `result`.
    pub fn new(how: Reduction, [source, element, result]: [ElementType; 3]) -> Self {
        let (item, total) = (item_type(element), total_type(how, element));
        let rounds = how == Reduction::Sum && element == ElementType::F64;
        // The loops over bools are those over bytes, whose least of nothing is 255.
        let stored = if total == ElementType::Bool { ElementType::U8 } else { total };
        Self {
            how,
            loops: Loops::new(how, element),
            load: Conversion::through(&[source, element, item]),
            store: Conversion::through(&[stored, result]),
            total,
            result,
            leaf: if rounds { ROUNDED_LEAF } else { BATCH_BYTES / item.width() },
        }
    }

    /// Reduces `x` to `y`, which is `[tables, inner]`.
    pub fn run(&self, x: &Stream, [length, inner]: [usize; 2], y: &mut [u8]) {
        let count = y.len() / self.store.to_width;
        assert_eq!(x.count(), count * length);
        assert_holds(y, count, self.store.to_width);
        if count == 0 {
            return;
        }
        let leaf = match inner {
            1 => self.leaf,
            _ => LEAF_ROWS.max(self.leaf / LEAF_ROWS.max(inner) * 2),
        };
        let sizes = [count / inner, length, inner];
        if length <= leaf {
            // SAFETY: the sizes were checked.
            return unsafe { self.leaves(x, sizes, leaf, &self.store, y.as_mut_ptr()) };
        }
        self.with_leaves(x, sizes, leaf, |totals| {
            let rest = Self::new(self.how, [self.total, self.total, self.result]);
            rest.run(&Stream::dense(totals, self.total.width()), [length.div_ceil(leaf), inner], y);
        });
    }

    /// Lends the totals of the leaves, as `[tables, leaves, inner]`. No size is zero.
    fn with_leaves(
        &self,
        x: &Stream,
        sizes: [usize; 3],
        leaf: usize,
        work: impl FnOnce(&mut [u8]),
    ) {
        let [tables, length, inner] = sizes;
        assert_eq!(x.count(), tables * length * inner);
        with_scratch(tables * length.div_ceil(leaf) * inner * self.total.width(), |totals| {
            let keep = Conversion::through(&[self.total]);
            // SAFETY: `x` was checked, and the scratch is aligned and has room for every leaf.
            unsafe { self.leaves(x, sizes, leaf, &keep, totals.as_mut_ptr()) };
            work(totals);
        });
    }

    /// # Safety
    /// `x` is `[tables, length, inner]`, and `y` is `[tables, leaves, inner]`, with one leaf at least.
    /// The leaf of a row fits in a batch.
    unsafe fn leaves(
        &self,
        x: &Stream,
        sizes: [usize; 3],
        leaf: usize,
        store: &Conversion,
        y: *mut u8,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match sizes {
                // Rows that are one leaf each are the leaves of one long row.
                [tables, length @ (1..), 1] if length <= leaf => {
                    self.row_leaves(x, [1, tables * length], length, store, y);
                }
                [tables, length @ (1..), 1] => self.row_leaves(x, [tables, length], leaf, store, y),
                _ => self.column_leaves(x, sizes, leaf, store, y),
            }
        }
    }

    unsafe fn row_leaves(
        &self,
        x: &Stream,
        [rows, length]: [usize; 2],
        leaf: usize,
        store: &Conversion,
        y: *mut u8,
    ) {
        let leaves = length.div_ceil(leaf);
        let batch =
            (BATCH_BYTES / (leaf * self.load.to_width)).min(TOTALS_BYTES / store.from_width);
        let batches = leaves.div_ceil(batch);
        in_pieces(rows * batches, PIECE_BATCHES, |start, end| {
            let (mut items, mut totals) = (Room::<BATCH_BYTES>::new(), Room::<TOTALS_BYTES>::new());
            for at in start..end {
                let (row, first) = (at / batches, at % batches * batch);
                let count = (batch * leaf).min(length - first * leaf);
                // SAFETY: the batch lies in its row and fits the rooms, and its results are its own.
                unsafe {
                    let x = x.view(&self.load, [row * length + first * leaf, count], items.start());
                    (self.loops.rows)(x, [count, leaf], totals.start());
                    let y = y.add((row * leaves + first) * store.to_width);
                    store.run(count.div_ceil(leaf), totals.start(), y);
                }
            }
        });
    }

    unsafe fn column_leaves(
        &self,
        x: &Stream,
        [tables, length, inner]: [usize; 3],
        leaf: usize,
        store: &Conversion,
        y: *mut u8,
    ) {
        let leaves = length.div_ceil(leaf).max(1);
        let band = band(tables * leaves, inner, store.from_width);
        let bands = inner.div_ceil(band);
        let bytes = leaf.min(length).max(1) * band * self.load.to_width;
        let piece = (PIECE_BATCHES * BATCH_BYTES).div_ceil(bytes.max(256));
        in_pieces(tables * leaves * bands, piece, |start, end| {
            let mut totals = Room::<TOTALS_BYTES>::new();
            for at in start..end {
                let (line, left) = (at / bands, at % bands * band);
                let (table, top) = (line / leaves, line % leaves * leaf);
                let (rows, columns) = (leaf.min(length - top), band.min(inner - left));
                let first = (table * length + top) * inner + left;
                // SAFETY: the block lies in its table, and its results fit the room and are its own.
                unsafe {
                    in_batches(&self.load, (x, first), [rows, inner, columns], |top, x, block| {
                        (self.loops.columns)(x, block, totals.start(), top == 0);
                    });
                    store.run(
                        columns,
                        totals.start(),
                        y.add((line * inner + left) * store.to_width),
                    );
                }
            }
        });
    }
}

/// How many columns are worked on together: narrower bands if few `lines` would make few tasks.
fn band(lines: usize, inner: usize, total_width: usize) -> usize {
    let bands =
        inner.div_ceil(TOTALS_BYTES / total_width).max(16usize.div_ceil(lines).min(inner / 64));
    let even = if bands > 1 { inner / bands / 32 * 32 } else { inner };
    even.max(1)
}

/// Calls `work(top, items, block)` at least once, on successive rows of the block
/// `[rows, stride, columns]` that starts at `first`, as `load` converts them.
///
/// # Safety
/// The block is readable, and one converted row fits in a batch.
#[inline]
unsafe fn in_batches(
    load: &Conversion,
    (x, first): (&Stream, usize),
    [rows, stride, columns]: [usize; 3],
    mut work: impl FnMut(usize, *const u8, [usize; 3]),
) {
    if let Some(x) = x.in_place(load, first).or((rows == 0).then(std::ptr::null)) {
        return work(0, x, [rows, stride, columns]);
    }
    let (mut items, row_bytes) = (Room::<BATCH_BYTES>::new(), columns * load.to_width);
    let batch = 1 << (BATCH_BYTES / row_bytes).ilog2();
    for top in (0..rows).step_by(batch) {
        let rows = batch.min(rows - top);
        let (runs, run) = if stride == columns { (1, rows * columns) } else { (rows, columns) };
        for i in 0..runs {
            // SAFETY: the run lies in the block, and the batch fits the room.
            unsafe {
                x.read(load, [first + (top + i) * stride, run], items.start().add(i * row_bytes));
            }
        }
        work(top, items.start(), [rows, columns, columns]);
    }
}
