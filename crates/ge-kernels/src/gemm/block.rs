//! One thread's share of a product.
//!
//! A block of rows stays in the second-level cache while panels pass over it. During each panel the
//! next is prefetched, so cold weights cost no more than warm ones unless there are very few rows.
//!
//! A long sum is made in three levels, so that its error does not grow with its length: a pass in
//! registers, a few passes in a float32 carry, and the carries in float64.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::Matrix;
use super::pack::{Panels, SLAB};
use super::tile::{Ahead, Kernels, MAX_WIDTH, ROWS, Tile};
use crate::epilogue::Target;
use crate::memory::with_scratch;
use crate::pool::share;

/// The most rows in a block.
pub(crate) const MAX_ROWS: usize = 240;
/// The most values of a row that are summed in one pass. It fixes the order of the additions.
pub(super) const MAX_DEPTH: usize = 512;
/// The same for a large right side that is read in place, each of whose rows is a stream.
const STREAMS: usize = 32;
/// The most passes that one carry sums.
const MAX_CARRIED: usize = 64;
/// About the most sums that are carried at once.
const MAX_CARRY: usize = 32 << 10;

/// Rows that are each made of `runs` runs of `run` values.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    /// The address of every row's first run, then of every row's second, and so on.
    pub starts: &'a [*const f32],
    /// Where each row's results go in the target.
    pub places: &'a [usize],
    pub runs: usize,
    pub run: usize,
    /// How far from those addresses the runs start.
    pub skip: usize,
    /// The address of zeros. A tile leaves out a run that starts there in all its rows.
    pub padding: *const f32,
    /// Whether every such run must be left out, because some weights are not finite.
    pub apart: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Right<'a> {
    /// With the address of the weights that this thread is likely to want next.
    Panels(Panels<'a>, *const f32),
    Plain(Matrix<'a>),
    Narrow(&'a dyn Widen),
}

/// A right side of fewer than 32 bits a value.
pub(crate) trait Widen {
    /// Writes those rows of one panel as floats, with their columns padded to whole vectors. The rows
    /// start at a multiple of [`UNIT`], and `room` has space for them up to the next.
    fn widen(&self, rows: Range<usize>, cols: Range<usize>, room: &mut [f32]);

    /// Where the panel at that column goes on from that row, if it lies in one piece.
    fn address(&self, _row: usize, _col: usize) -> *const u8 {
        std::ptr::null()
    }
}

/// How many rows are widened together.
pub(crate) const UNIT: usize = 8;

// SAFETY: the address is only prefetched.
unsafe impl Sync for Right<'_> {}

/// The part of the depth that one pass sums: a few whole runs, or a piece of a long one.
pub(crate) struct DepthPass {
    pub runs: Range<usize>,
    pub within: Range<usize>,
}

impl<'a> Left<'a> {
    /// Rows that are in one piece.
    #[inline]
    pub(crate) fn whole(starts: &'a [*const f32], places: &'a [usize], run: usize) -> Self {
        Left { starts, places, runs: 1, run, skip: 0, padding: std::ptr::null(), apart: false }
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.places.len()
    }

    /// The number of passes of at most `most` values, and how many of them share each run.
    #[inline]
    pub(crate) fn passes(&self, most: usize) -> (usize, usize) {
        if self.run * self.runs <= most {
            (1, 1)
        } else if self.run > most {
            let pieces = self.run.div_ceil(most);
            (pieces * self.runs, pieces)
        } else {
            (self.runs.div_ceil(most / self.run), 1)
        }
    }

    #[inline]
    pub(crate) fn pass(&self, index: usize, (passes, pieces): (usize, usize)) -> DepthPass {
        if passes == 1 {
            DepthPass { runs: 0..self.runs, within: 0..self.run }
        } else if pieces == 1 {
            DepthPass { runs: share(self.runs, passes, index), within: 0..self.run }
        } else {
            let lines = share(self.run.div_ceil(16), pieces, index % pieces);
            let within = 16 * lines.start..self.run.min(16 * lines.end);
            DepthPass { runs: index / pieces..index / pieces + 1, within }
        }
    }

    /// The rows of the right side that a pass meets.
    #[inline]
    pub(crate) fn depth(&self, pass: &DepthPass) -> Range<usize> {
        let start = pass.runs.start * self.run + pass.within.start;
        start..start + pass.runs.len() * pass.within.len()
    }
}

/// Multiplies `left` by columns `cols` of `right`, which start at a panel's edge. `target` is in
/// column zero. If the whole product has `few` rows, a plain right side is read where it lies.
///
/// # Safety
/// Every run of every row is readable, `right` has as many rows as the runs have values, and the
/// target's block is this thread's to write.
pub(crate) unsafe fn multiply(
    left: Left,
    right: Right,
    cols: Range<usize>,
    few: bool,
    target: &Target,
) {
    let kernels = Kernels::active();
    let (in_place, large) = match right {
        Right::Plain(b) if b.col_stride == 1 => (
            few || b.row_stride <= kernels.width,
            b.row_stride >= 256 && b.rows * b.cols >= 64 << 10,
        ),
        _ => (false, false),
    };
    let passes = left.passes(if in_place && large { STREAMS } else { MAX_DEPTH });
    let block = ProductBlock { kernels, left, right, in_place, passes, target };
    if passes.0 == 1 {
        // SAFETY: the caller's promise, and one pass carries nothing.
        return unsafe { block.pass(0, cols.clone(), cols.end, std::ptr::null_mut()) };
    }
    let at_once = (MAX_CARRY / left.rows()).next_multiple_of(2 * MAX_WIDTH);
    for first in cols.clone().step_by(at_once) {
        let own = first..cols.end.min(first + at_once);
        let length = left.rows() * kernels.padded(own.len());
        with_scratch(length, |carry: &mut [f32]| {
            with_scratch(
                if passes.0 > MAX_CARRIED { length } else { 0 },
                |totals: &mut [f64]| {
                    totals.fill(0.0);
                    for index in 0..passes.0 {
                        let is_last = index + 1 == passes.0;
                        if index > 0 && (index % MAX_CARRIED == 0 || is_last) {
                            for (total, carry) in totals.iter_mut().zip(&mut *carry) {
                                *total += f64::from(*carry);
                                *carry = if is_last { *total as f32 } else { 0.0 };
                            }
                        }
                        // SAFETY: the caller's promise, and the carry has room for these columns.
                        unsafe { block.pass(index, own.clone(), cols.end, carry.as_mut_ptr()) };
                    }
                },
            );
        });
    }
}

struct ProductBlock<'a> {
    kernels: &'static Kernels,
    left: Left<'a>,
    right: Right<'a>,
    in_place: bool,
    passes: (usize, usize),
    target: &'a Target<'a>,
}

impl ProductBlock<'_> {
    /// Sums one pass of `cols`. The task's columns go on to `limit`.
    ///
    /// # Safety
    /// As for [`multiply`], and `carry` has whole vectors for all rows of those columns.
    unsafe fn pass(&self, index: usize, cols: Range<usize>, limit: usize, carry: *mut f32) {
        let ProductBlock { kernels, left, .. } = *self;
        let pass = left.pass(index, self.passes);
        let (depth, rows) = (left.depth(&pass), left.rows());
        let finishes = index + 1 == self.passes.0;
        let tile = |col: usize| {
            self.tile(&pass, index, col, carry.wrapping_add((col - cols.start) * rows))
        };
        let matrix = match self.right {
            Right::Plain(matrix) => matrix,
            Right::Narrow(weights) => {
                let length = depth.len().next_multiple_of(UNIT) * kernels.width;
                return with_scratch(length, |room: &mut [f32]| {
                    for first in cols.clone().step_by(kernels.width) {
                        let part = first..cols.end.min(first + kernels.width);
                        weights.widen(depth.clone(), part.clone(), room);
                        let next = match part.end < cols.end || finishes {
                            true => weights.address(depth.start, part.end),
                            false => weights.address(depth.end, cols.start),
                        };
                        let (panel, panel_stride) = (room.as_ptr(), kernels.padded(part.len()));
                        let tile = Tile { panel, panel_stride, ..tile(first) };
                        let ahead = Ahead::of_panel(next.cast(), 2 * rows, depth.len());
                        // SAFETY: the caller's promise, and the panel has the rows of this pass.
                        unsafe { self.sweep(tile, part.len(), ahead) };
                    }
                });
            }
            Right::Panels(panels, next) => {
                let at = |col: usize, row: usize| {
                    let width = kernels.padded(kernels.width.min(panels.cols - col));
                    (panels.data.as_ptr().wrapping_add(col * panels.rows + row * width), width)
                };
                for part in self.spans(cols.clone()) {
                    let next = match () {
                        () if part.end < cols.end => at(part.end, depth.start).0,
                        () if !finishes => at(cols.start, depth.end).0,
                        () if cols.end < limit => at(cols.end, 0).0,
                        () => next,
                    };
                    let (panel, panel_stride) = at(part.start, depth.start);
                    let tile = Tile {
                        panel,
                        panel_stride,
                        panel_gap: kernels.width * panels.rows,
                        ..tile(part.start)
                    };
                    // SAFETY: the caller's promise, and the panel has the rows of this pass.
                    unsafe {
                        self.sweep(tile, part.len(), Ahead::of_panel(next, rows, depth.len()))
                    };
                }
                return;
            }
        };
        let direct = if self.in_place { cols.len() / kernels.width * kernels.width } else { 0 };
        for part in self.spans(cols.start..cols.start + direct) {
            let panel = matrix.part(depth.clone(), part.clone()).data.as_ptr();
            let tile = Tile {
                panel,
                panel_stride: matrix.row_stride,
                panel_gap: kernels.width,
                ..tile(part.start)
            };
            let ahead = Ahead { start: panel.wrapping_add(3 * kernels.width), ..Ahead::NOTHING };
            // SAFETY: the caller's promise, and the part is of whole vectors.
            unsafe { self.sweep(tile, part.len(), ahead) };
        }
        for first in (cols.start + direct..cols.end).step_by(SLAB) {
            let own = first..cols.end.min(first + SLAB);
            with_scratch(Panels::length(depth.len(), own.len()), |room| {
                let panels = Panels::fill(matrix.part(depth.clone(), own.clone()), room);
                let (row, col) = if own.end < cols.end || finishes {
                    (depth.start, own.end)
                } else {
                    (depth.end, cols.start)
                };
                let next = matrix
                    .data
                    .as_ptr()
                    .wrapping_add(row * matrix.row_stride + col * matrix.col_stride);
                for part in self.spans(own) {
                    let (panel, panel_stride) = (
                        panels.data[(part.start - first) * panels.rows..].as_ptr(),
                        kernels.padded(part.len().min(kernels.width)),
                    );
                    let tile = Tile {
                        panel,
                        panel_stride,
                        panel_gap: kernels.width * panels.rows,
                        ..tile(part.start)
                    };
                    // Each sweep asks for its own part of the source of the next slab.
                    let source = next.wrapping_add((part.start - first) * matrix.col_stride);
                    // SAFETY: the caller's promise, and the panel has the rows of this pass.
                    unsafe {
                        self.sweep(tile, part.len(), Ahead::of_matrix(source, matrix, depth.len()))
                    };
                }
            });
        }
    }

    /// The columns that each sweep takes.
    #[inline]
    fn spans(&self, cols: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (span, width) = (self.kernels.span(self.left.rows()), self.kernels.width);
        let (mut col, wide) = (cols.start, !self.left.apart);
        std::iter::from_fn(move || {
            let start = col;
            col = cols.end.min(col + if wide && col + span <= cols.end { span } else { width });
            (start < col).then_some(start..col)
        })
    }

    /// The first tile of a sweep from column `col`, still without its panel.
    #[inline]
    fn tile(&self, pass: &DepthPass, index: usize, col: usize, carry: *mut f32) -> Tile<'_> {
        let left = &self.left;
        Tile {
            starts: left.starts[pass.runs.start * left.rows()..].as_ptr(),
            starts_stride: left.rows(),
            runs: pass.runs.len(),
            skip: left.skip + pass.within.start,
            run: pass.within.len(),
            padding: left.padding,
            panel: std::ptr::null(),
            panel_stride: 0,
            panel_gap: 0,
            ahead: std::ptr::null(),
            ahead_step: 0,
            carry,
            resumes: index > 0,
            finishes: index + 1 == self.passes.0,
            places: left.places.as_ptr(),
            target: self.target.at(0, col),
        }
    }

    /// Runs one panel down all the rows, in tiles of nearly equal height.
    ///
    /// # Safety
    /// The tile's operands cover the rows by `cols`, and its panel whole vectors.
    #[inline]
    unsafe fn sweep(&self, mut tile: Tile, cols: usize, ahead: Ahead) {
        let (kernels, rows) = (self.kernels, self.left.rows());
        let tiles = if self.left.apart { rows } else { rows.div_ceil(ROWS) };
        let (short, taller) = if tiles == 1 { (rows, 0) } else { (rows / tiles, rows % tiles) };
        let width = kernels.padded(cols);
        tile.ahead = if ahead.start.is_null() { tile.panel } else { ahead.start }.cast();
        tile.ahead_step = ahead.per_turn;
        let by_rows = kernels.suited_to(&tile, cols, ahead.is_dense);
        let (target, finishes) = (tile.target, tile.finishes);
        // Ragged columns leave their sums in a carry, which has whole vectors.
        let ragged = finishes && cols != width;
        let mut spare = MaybeUninit::<[f32; ROWS * MAX_WIDTH]>::uninit();
        tile.finishes &= !ragged;
        let mut places = self.left.places;
        for index in 0..tiles {
            let (own, below) = places.split_at(short + usize::from(index < taller));
            if ragged && !tile.resumes {
                tile.carry = spare.as_mut_ptr().cast();
            }
            tile.places = own.as_ptr();
            // SAFETY: the caller's promise, and the kernel fills the part of the carry that is read.
            unsafe {
                by_rows[own.len() - 1](&tile);
                if ragged {
                    let sums = std::slice::from_raw_parts(tile.carry, own.len() * width);
                    target.write_rows(sums, width, own, cols);
                } else if finishes {
                    target.finish(own, cols);
                }
            }
            places = below;
            tile.starts = tile.starts.wrapping_add(own.len());
            tile.carry = tile.carry.wrapping_add(own.len() * width);
            tile.ahead = tile.ahead.wrapping_add(ahead.per_tile);
            if index + 1 == ahead.tiles {
                (tile.ahead, tile.ahead_step) = (tile.panel.cast(), 0);
            }
        }
    }
}

/// About how long one core takes over a product.
#[inline]
pub(crate) fn nanos(rows: usize, depth: usize, cols: usize) -> usize {
    (rows + 4).saturating_mul(depth + 8).saturating_mul(cols.max(8)) / 64
}
