//! How a product is shared out.

use std::ops::Range;

use super::block::{MAX_DEPTH, MAX_ROWS, Right, nanos};
use super::{Kernels, Panels, ROWS};
use crate::pool::{self, share};

/// The most values of the left side that one pass reads.
const MAX_BLOCK: usize = 72 << 10;
/// The least work that repays a task of its own.
const TASK_NANOS: usize = 2_000;

/// A product cut into blocks of rows and groups of panels. The cut never changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    rows: usize,
    cols: usize,
    /// Groups are made of this many columns at a time.
    span: usize,
    row_blocks: usize,
    col_groups: usize,
}

impl Grid {
    /// How many tasks even out the threads' finishing times.
    pub(crate) fn tasks_for(nanos: usize) -> usize {
        match pool::threads_for(nanos) {
            1 => 1,
            threads => (nanos / TASK_NANOS).min(16 * threads),
        }
    }

    /// Has at least `wanted` tasks, if there are that many tiles.
    fn new(rows: usize, depth: usize, cols: usize, wanted: usize) -> Grid {
        let whole = Grid { rows, cols, span: cols, row_blocks: 1, col_groups: 1 };
        if wanted == 1 && rows <= MAX_BLOCK / MAX_DEPTH {
            return whole;
        }
        let span = Kernels::active().span(rows);
        let (tiles, spans) = (rows.div_ceil(ROWS), cols.div_ceil(span));
        let tallest = (MAX_BLOCK / depth.clamp(1, MAX_DEPTH)).min(MAX_ROWS) / ROWS;
        // Square tasks read the least. Rows of one pass count for less: the next task finds them.
        let cheaper = if depth > MAX_DEPTH { 1 } else { 4 };
        let square = (wanted * rows / (cheaper * cols)).isqrt().min(wanted);
        let mut row_blocks = square.max(tiles.div_ceil(tallest)).max(wanted.div_ceil(spans));
        if row_blocks > 1 {
            row_blocks = row_blocks.next_multiple_of(2).min(tiles);
        }
        Grid { span, row_blocks, col_groups: wanted.div_ceil(row_blocks).min(spans), ..whole }
    }

    /// The grid for each of `copies` such products, and how long one core takes over them all.
    pub(crate) fn shared(copies: usize, rows: usize, depth: usize, cols: usize) -> (Grid, usize) {
        let nanos = nanos(rows, depth, cols).saturating_mul(copies);
        (Grid::new(rows, depth, cols, Grid::tasks_for(nanos).div_ceil(copies)), nanos)
    }

    /// Whether so many tasks read each weight that it should be packed beforehand.
    #[inline]
    pub(crate) fn repeats_weights(&self) -> bool {
        self.rows > MAX_BLOCK / MAX_DEPTH
    }

    /// The cut in which each task has all the rows, and so packs each of its weights once.
    pub(crate) fn by_columns(self) -> Grid {
        let spans = self.cols.div_ceil(self.span);
        match self.repeats_weights() || spans < self.tasks() {
            true => self,
            false => Grid { row_blocks: 1, col_groups: self.tasks(), ..self },
        }
    }

    /// The cut for a left side that each task must first copy, which therefore few tasks share.
    pub(crate) fn by_rows(self) -> Grid {
        const LEAST_TILES: usize = 7;
        let most = (self.rows / (LEAST_TILES * ROWS)).next_multiple_of(2);
        let row_blocks = self.row_blocks.max(most.min(self.tasks() / 2));
        Grid { row_blocks, col_groups: self.tasks().div_ceil(6 * row_blocks), ..self }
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
        let tiles = share(self.rows.div_ceil(ROWS), self.row_blocks, index / self.col_groups);
        let spans = share(self.cols.div_ceil(self.span), self.col_groups, index % self.col_groups);
        (
            ROWS * tiles.start..self.rows.min(ROWS * tiles.end),
            self.span * spans.start..self.cols.min(self.span * spans.end),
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
