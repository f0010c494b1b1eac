//! One thread's share of a product, and how a product is shared out.
//!
//! A block of rows stays in the second-level cache while panels pass over it. During each panel the
//! next is prefetched, so cold weights cost no more than warm ones unless there are very few rows.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::Matrix;
use super::pack::{Panels, fill_panel};
use super::tile::{Kernels, MAX_WIDTH, ROWS, Tile, UNROLL, most_ahead};
use crate::epilogue::{Activation, Target};
use crate::memory::with_scratch;
use crate::pool::{self, share};

/// The most rows in a block.
pub(crate) const MAX_ROWS: usize = 240;
/// The most values of a row that are summed in one pass. It fixes the order of the additions.
const MAX_DEPTH: usize = 512;
/// The most values of the left side that one pass reads.
const MAX_BLOCK: usize = 72 << 10;

/// Rows that are each made of `runs` runs of `run` values.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    /// The address of every row's first run, then of every row's second, and so on.
    pub starts: &'a [*const f32],
    pub rows: usize,
    pub runs: usize,
    pub run: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Right<'a> {
    /// With the address of the weights that this thread is likely to want next.
    Panels(Panels<'a>, *const f32),
    Plain(Matrix<'a>),
}

/// The part of the depth that one pass sums: a few whole runs, or a piece of a long one.
struct Pass {
    runs: Range<usize>,
    within: Range<usize>,
}

impl<'a> Left<'a> {
    /// Rows that are in one piece.
    #[inline]
    pub(crate) fn whole(starts: &'a [*const f32], run: usize) -> Self {
        Left { starts, rows: starts.len(), runs: 1, run }
    }

    /// The number of passes, and how many of them share each run.
    #[inline]
    fn passes(&self) -> (usize, usize) {
        if self.run * self.runs <= MAX_DEPTH {
            (1, 1)
        } else if self.run > MAX_DEPTH {
            let pieces = self.run.div_ceil(MAX_DEPTH);
            (pieces * self.runs, pieces)
        } else {
            (self.runs.div_ceil(MAX_DEPTH / self.run), 1)
        }
    }

    #[inline]
    fn pass(&self, index: usize, (passes, pieces): (usize, usize)) -> Pass {
        if passes == 1 {
            Pass { runs: 0..self.runs, within: 0..self.run }
        } else if pieces == 1 {
            Pass { runs: share(self.runs, passes, index), within: 0..self.run }
        } else {
            let lines = share(self.run.div_ceil(16), pieces, index % pieces);
            let within = 16 * lines.start..self.run.min(16 * lines.end);
            Pass { runs: index / pieces..index / pieces + 1, within }
        }
    }

    /// The rows of the right side that a pass meets.
    #[inline]
    fn depth(&self, pass: &Pass) -> Range<usize> {
        let start = pass.runs.start * self.run + pass.within.start;
        start..start + pass.runs.len() * pass.within.len()
    }
}

/// Multiplies `left` by columns `cols` of `right`, which start at a panel's edge. `target` points
/// at the first of the rows, in column zero.
///
/// # Safety
/// Every run of every row is readable, `right` has as many rows as the runs have values, and the
/// target's block is this thread's to write.
pub(crate) unsafe fn multiply(left: Left, right: Right, cols: Range<usize>, target: &Target) {
    let kernels = Kernels::active();
    let passes = left.passes();
    for index in 0..passes.0 {
        let pass = left.pass(index, passes);
        let depth = left.depth(&pass);
        let mut target = *target;
        if index > 0 {
            (target.bias, target.residual) = (std::ptr::null(), target.out);
        }
        if index + 1 < passes.0 {
            target.activation = Activation::None;
        }
        let mut col = cols.start;
        while col < cols.end {
            let end = cols.end.min(col + kernels.width);
            let width = kernels.padded(end - col);
            let tile = |panel: *const f32, panel_stride, ahead: *const f32| Tile {
                starts: left.starts[pass.runs.start * left.rows..].as_ptr(),
                starts_stride: left.rows,
                runs: pass.runs.len(),
                skip: pass.within.start,
                run: pass.within.len(),
                panel,
                panel_stride,
                ahead: ahead.cast(),
                ahead_step: 0,
                target: target.at(0, col),
            };
            // SAFETY: the caller's promise, and each panel below has `depth` rows of `width`.
            let sweep = |tile| unsafe { sweep(kernels, tile, left.rows, end - col) };
            match right {
                Right::Panels(panels, next) => {
                    let at = |col: usize, row: usize| {
                        let width = kernels.padded(kernels.width.min(panels.cols - col));
                        panels.data.as_ptr().wrapping_add(col * panels.rows + row * width)
                    };
                    let ahead = match () {
                        () if end < cols.end => at(end, depth.start),
                        () if index + 1 < passes.0 => at(cols.start, depth.end),
                        () => next,
                    };
                    sweep(tile(at(col, depth.start), width, ahead));
                }
                Right::Plain(matrix) => {
                    let part = matrix.part(depth.clone(), col..end);
                    let in_place = part.col_stride == 1 && width == part.cols;
                    if in_place && (left.rows <= 2 * ROWS || part.row_stride == width) {
                        sweep(tile(part.data.as_ptr(), part.row_stride, std::ptr::null()));
                    } else {
                        with_scratch(part.rows * width, |panel| {
                            fill_panel(part, panel);
                            sweep(tile(panel.as_ptr(), width, std::ptr::null()));
                        });
                    }
                }
            }
            col = end;
        }
    }
}

/// Runs one panel down all the rows, in tiles of nearly equal height.
///
/// # Safety
/// The tile's operands cover `rows` by `cols`, and its panel whole vectors.
#[inline]
unsafe fn sweep(kernels: &Kernels, mut tile: Tile, rows: usize, cols: usize) {
    let tiles = rows.div_ceil(ROWS);
    let (short, taller) = if tiles == 1 { (rows, 0) } else { (rows / tiles, rows % tiles) };
    let mut ahead_per_tile = 0;
    if tile.ahead.is_null() {
        tile.ahead = tile.panel.cast();
    } else {
        let per_turn = size_of::<f32>() * kernels.width * UNROLL;
        tile.ahead_step = per_turn.div_ceil(tiles).min(most_ahead(kernels.lanes));
        ahead_per_tile = tile.ahead_step * tile.runs * (tile.run / UNROLL);
    }
    let by_rows = kernels.suited_to(&tile, cols);
    let (whole, ragged) = (tile.target, cols != kernels.padded(cols));
    // Ragged columns go through a buffer of whole vectors.
    let mut sums = MaybeUninit::<[f32; ROWS * MAX_WIDTH]>::uninit();
    let sums = sums.as_mut_ptr().cast::<f32>();
    if ragged {
        tile.target = Target::plain(sums, kernels.padded(cols));
    }
    let mut row = 0;
    for index in 0..tiles {
        let height = short + usize::from(index < taller);
        let target = whole.at(row * whole.stride, 0);
        // SAFETY: the caller's promise, and the kernel fills the part of `sums` that is read.
        unsafe {
            if ragged {
                by_rows[height - 1](&tile);
                let sums = std::slice::from_raw_parts(sums, height * tile.target.stride);
                target.write_rows(sums, tile.target.stride, height, cols);
            } else {
                (tile.target.out, tile.target.residual) = (target.out, target.residual);
                by_rows[height - 1](&tile);
                whole.activation.finish(target.out, height, cols, whole.stride);
            }
        }
        row += height;
        tile.starts = tile.starts.wrapping_add(height);
        tile.ahead = tile.ahead.wrapping_add(ahead_per_tile);
    }
}

/// About how long one core takes over a product.
#[inline]
pub(crate) fn nanos(rows: usize, depth: usize, cols: usize) -> usize {
    (rows + 4).saturating_mul(depth + 8).saturating_mul(cols) / 64
}

/// A product cut into blocks of rows and groups of panels. The cut never changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    rows: usize,
    cols: usize,
    row_blocks: usize,
    col_groups: usize,
}

impl Grid {
    pub(crate) fn new(rows: usize, depth: usize, cols: usize, threads: usize) -> Grid {
        if threads == 1 && rows <= MAX_BLOCK / MAX_DEPTH {
            return Grid { rows, cols, row_blocks: 1, col_groups: 1 };
        }
        let panels = cols.div_ceil(Kernels::active().width);
        let tallest = (MAX_BLOCK / depth.clamp(1, MAX_DEPTH)).min(MAX_ROWS) / ROWS;
        let tiles = rows.div_ceil(ROWS);
        let mut row_blocks = tiles.div_ceil(tallest);
        if threads == 1 {
            return Grid { rows, cols, row_blocks, col_groups: 1 };
        }
        // Threads keep to their own rows if there are enough: the next step finds them in cache.
        if tiles >= 16 * threads {
            row_blocks = row_blocks.next_multiple_of(threads);
        }
        // Groups are small enough to even out the threads' finishing times, and large enough to
        // reuse the rows of a pass.
        let least = if depth > MAX_DEPTH { 128 } else { 64 };
        let wanted = (16 * threads).div_ceil(row_blocks).min(cols.div_ceil(least));
        let divides = |groups: &usize| (groups * row_blocks).is_multiple_of(threads);
        let col_groups = (wanted..=panels).find(divides).unwrap_or(panels);
        if panels * row_blocks < 8 * threads {
            let even = |blocks: &usize| (blocks * col_groups).is_multiple_of(threads);
            let equal_groups = panels.is_multiple_of(col_groups) && even(&row_blocks);
            if !equal_groups {
                row_blocks = row_blocks.next_multiple_of(threads).min(tiles);
            }
        }
        Grid { rows, cols, row_blocks, col_groups }
    }

    /// As [`new`](Self::new), with as many threads as `copies` such products are worth.
    pub(crate) fn shared(copies: usize, rows: usize, depth: usize, cols: usize) -> (Grid, usize) {
        let nanos = nanos(rows, depth, cols).saturating_mul(copies);
        let threads = pool::threads_for(nanos);
        let each = if copies >= 4 * threads { 1 } else { threads };
        (Grid::new(rows, depth, cols, each), nanos)
    }

    #[inline]
    pub(crate) fn tasks(&self) -> usize {
        self.row_blocks * self.col_groups
    }

    /// The rows and columns of a task.
    #[inline]
    pub(crate) fn task(&self, index: usize) -> (Range<usize>, Range<usize>) {
        if self.tasks() == 1 {
            return (0..self.rows, 0..self.cols);
        }
        let width = Kernels::active().width;
        let tiles = share(self.rows.div_ceil(ROWS), self.row_blocks, index / self.col_groups);
        let panels = share(self.cols.div_ceil(width), self.col_groups, index % self.col_groups);
        (
            ROWS * tiles.start..self.rows.min(ROWS * tiles.end),
            width * panels.start..self.cols.min(width * panels.end),
        )
    }

    /// `panels` for a task, with what the following task reads first.
    #[inline]
    pub(crate) fn right<'a>(
        &self,
        panels: Panels<'a>,
        rows: &Range<usize>,
        cols: &Range<usize>,
    ) -> Right<'a> {
        // Small weights stay in cache, and what lies after them is not the next layer's.
        if panels.rows * panels.cols < 32 << 10 {
            return Right::Panels(panels, std::ptr::null());
        }
        let wraps = cols.end == self.cols && rows.end < self.rows;
        let next = if wraps { 0 } else { Panels::length(panels.rows, cols.end) };
        Right::Panels(panels, panels.data.as_ptr().wrapping_add(next))
    }
}
