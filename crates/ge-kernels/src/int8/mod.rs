//! Exact products of 8-bit matrices with zero points. Sums wrap at 32 bits.
//!
//! The left side becomes 32-bit *words*, so that its rows and windows are listed as those of floats
//! are. A word is four unsigned bytes, whose zero points are made up for afterwards, or two 16-bit
//! values less theirs. The weights decide which, when they are packed.

mod addition;
mod pack;
mod rescale;
mod results;
mod tile;
mod words;

use std::ops::Range;

use smallvec::SmallVec;

pub use addition::ByteAddition;
pub use pack::PackedBytes;
pub use rescale::Quantizer;
pub(crate) use rescale::Rescale;
pub use results::{Requantize, Results};
pub(crate) use results::{Sink, to_bytes};
pub(crate) use tile::ByteKernels;
use tile::{ByteKernel, ByteTile};

use crate::gemm::block::Left;
use crate::gemm::{Grid, Matrix, ROWS, with_rows};
use crate::memory::with_scratch;
use crate::pool;
use crate::simd::multiversion;

/// The most words of a row that are summed in one pass.
const MAX_DEPTH: usize = 256;
/// From this many rows, weights are widened to 16 bits once rather than in each tile.
const MANY_ROWS: usize = 3 * ROWS;

/// From this many, a product is shared out by its rows.
const ROWS_TO_CUT: usize = 28 * ROWS;

/// Bytes that stand for their value less a zero point.
#[derive(Clone, Copy, Debug)]
pub struct Quantized<'a> {
    pub values: Matrix<'a, u8>,
    pub signed: bool,
    /// One for all, or else one a row on the left and one a column on the right. Each is a value
    /// of the bytes' type.
    pub zeros: &'a [i32],
}

impl Quantized<'_> {
    #[inline]
    fn zero(&self, index: usize) -> i32 {
        self.zeros[if self.zeros.len() == 1 { 0 } else { index }]
    }

    /// Of a left side.
    fn rows(self, rows: Range<usize>) -> Self {
        let zeros = if self.zeros.len() == 1 { self.zeros } else { &self.zeros[rows.clone()] };
        let data = self.values.data.get(rows.start * self.values.row_stride..).unwrap_or_default();
        Quantized { values: Matrix { data, rows: rows.len(), ..self.values }, zeros, ..self }
    }
}

/// Writes `a b + bias`, whose rows lie one after another.
pub fn matmul(a: Quantized, b: &PackedBytes, bias: Option<&[i32]>, results: Results) {
    assert_eq!(a.values.cols.div_ceil(b.kernels.per_word), b.words);
    if a.values.rows > 0 && b.cols > 0 {
        multiply_rows(a, b, &Sink::new(results, bias, a.values.rows, b.cols));
    }
}

/// The sink has a row of `b`'s columns for each row of `a`.
pub(crate) fn multiply_rows(a: Quantized, b: &PackedBytes, sink: &Sink) {
    let (grid, nanos) = Grid::shared(1, a.values.rows, b.words, b.cols);
    // Tasks that share few rows each make their own words, which stay in their caches.
    let converts_in_tasks = b.kernels.ready_words(a).is_none() && a.values.rows >= ROWS_TO_CUT;
    let grid = if converts_in_tasks { grid.by_rows() } else { grid };
    // `left` starts at the first of the task's rows.
    let work = |(rows, cols): (Range<usize>, _), left: &[f32], stride: usize| {
        with_rows((0..rows.len()).map(|row| left.as_ptr().wrapping_add(row * stride)), |starts| {
            with_rows(rows.clone().map(|row| row * b.cols), |places| {
                let (left, zero) =
                    (Left::whole(starts, places, b.words), |row| a.zero(rows.start + row));
                // SAFETY: each row has that many words, and the tasks' blocks do not overlap.
                unsafe { multiply(left, (a.signed, &zero), b, cols, (sink, 0)) };
            });
        });
    };
    if converts_in_tasks {
        return pool::run(grid.tasks(), nanos, &|task| {
            let own = grid.task(task);
            b.kernels.with_words(a.rows(own.0.clone()), |left, stride| work(own, left, stride));
        });
    }
    b.kernels.with_words(a, |left, stride| {
        pool::run(grid.tasks(), nanos, &|task| {
            let (rows, cols) = grid.task(task);
            work((rows.clone(), cols), &left[rows.start * stride..], stride);
        });
    });
}

/// One thread's share of a product: `left`, whose bytes had that sign and each row that zero
/// point, times columns `cols`. They start at a panel's edge, and go to the sink from its `first`.
///
/// # Safety
/// Every run of every row is readable, they have as many words as `b`, and those results are this
/// thread's to write.
pub(crate) unsafe fn multiply(
    left: Left,
    (signed, zero): (bool, &dyn Fn(usize) -> i32),
    b: &PackedBytes,
    cols: Range<usize>,
    (sink, first): (&Sink, usize),
) {
    let (kernels, rows, passes) = (b.kernels, left.rows(), left.passes(MAX_DEPTH));
    let (width, takes_quads) = (kernels.width, kernels.per_word == 4);
    let widens = rows >= MANY_ROWS && !takes_quads;
    let by_rows = if widens { kernels.wide } else { kernels.packed };
    // The tiles ask for what follows between them.
    let ahead_step = (2 * kernels.per_word * width).div_ceil(rows.div_ceil(by_rows.len()));
    let widened = if widens { b.words.min(MAX_DEPTH) * width } else { 0 };
    with_scratch(widened + rows * (width + 2) + 2 * b.most_extras, |scratch: &mut [i32]| {
        let (wide, scratch) = scratch.split_at_mut(widened);
        let (sums, scratch) = scratch.split_at_mut(rows * width);
        let (by_row, places) = scratch.as_chunks_mut::<2>().0.split_at_mut(rows);
        let places: &mut [[u32; 2]] = bytemuck::cast_slice_mut(places);
        for (row, entry) in by_row.iter_mut().enumerate().filter(|_| takes_quads) {
            // SAFETY: the caller's promise.
            let total = if b.is_centred { 0 } else { unsafe { words::total(&left, row) } };
            *entry = [zero(row) + if signed { 128 } else { 0 }, total];
        }
        let has_zeros = takes_quads && by_row.iter().any(|entry| *entry != [0; 2]);
        for col in cols.clone().step_by(width) {
            let zeros = &b.zeros[col..col + width];
            let (mut extras, extra_weights) = (SmallVec::<[&[_]; 4]>::new(), b.extra_weights(col));
            let mut free = &mut *places;
            for words in b.extra_words(col) {
                let own;
                (own, free) = free.split_at_mut(words.len());
                for (place, &word) in own.iter_mut().zip(words) {
                    let (run, within) = (word / left.run as u32, word % left.run as u32);
                    *place = [run * rows as u32, left.skip as u32 + within];
                }
                extras.push(own);
            }
            for index in 0..passes.0 {
                let pass = left.pass(index, passes);
                let bytes = b.panel(col, left.depth(&pass));
                if widens {
                    pack::widen(bytes, zeros, wide);
                }
                let tile = ByteTile {
                    starts: left.starts[pass.runs.start * rows..].as_ptr().cast(),
                    starts_stride: rows,
                    runs: pass.runs.len(),
                    skip: left.skip + pass.within.start,
                    run: pass.within.len(),
                    panel: if widens { wide.as_ptr().cast() } else { bytes.as_ptr() },
                    zeros: zeros.as_ptr(),
                    ahead: bytes.as_ptr_range().end,
                    ahead_step,
                    sums: sums.as_mut_ptr(),
                    resumes: index > 0,
                    extras: if index == 0 { &extras } else { &[] },
                    extra_weights: extra_weights.as_ptr(),
                };
                // SAFETY: the caller's promise, and the panel has the words of this pass.
                unsafe { sweep(tile, by_rows, rows, width) };
            }
            if has_zeros {
                subtract_zeros(sums, by_row, &b.sums[col..col + width], zeros);
            }
            let own = first + col..first + cols.end.min(col + width);
            // SAFETY: the caller's promise.
            unsafe { sink.write(sums, width, left.places, own) };
        }
    });
}

impl ByteKernels {
    /// Rows of so many words, one after another, times a panel of pairs that has been widened.
    /// Meanwhile it asks for so many bytes `ahead`.
    pub(crate) fn multiply_wide(
        &self,
        (left, words): (&[i32], usize),
        panel: &[i32],
        sums: &mut [i32],
        ahead: (*const i8, usize),
    ) {
        let rows = left.len() / words;
        assert!(self.per_word == 2 && panel.len() >= words * self.width);
        with_rows(left.chunks_exact(words).map(<[_]>::as_ptr), |starts| {
            let tile = ByteTile {
                starts: starts.as_ptr(),
                starts_stride: rows,
                runs: 1,
                skip: 0,
                run: words,
                panel: panel.as_ptr().cast(),
                zeros: std::ptr::null(),
                ahead: ahead.0,
                ahead_step: (2 * ahead.1).div_ceil(words * rows.div_ceil(self.wide.len())),
                sums: sums[..rows * self.width].as_mut_ptr(),
                resumes: false,
                extras: &[],
                extra_weights: std::ptr::null(),
            };
            // SAFETY: all three were checked to cover the rows.
            unsafe { sweep(tile, self.wide, rows, self.width) };
        });
    }
}

/// Runs one panel down all the rows, in tiles of nearly equal height.
///
/// # Safety
/// The tile's operands cover them.
#[inline]
unsafe fn sweep(mut tile: ByteTile, by_rows: &[ByteKernel], rows: usize, width: usize) {
    let tiles = rows.div_ceil(by_rows.len());
    let (short, taller) = (rows / tiles, rows % tiles);
    for own in (0..tiles).map(|index| short + usize::from(index < taller)) {
        // SAFETY: the caller's promise.
        unsafe { by_rows[own - 1](&tile) };
        tile.starts = tile.starts.wrapping_add(own);
        tile.sums = tile.sums.wrapping_add(own * width);
        tile.ahead = tile.ahead.wrapping_add(tile.ahead_step * tile.runs * tile.run / 2);
    }
}

multiversion! {
    /// `(a - za) . (b - zb) = a . b - za sum(b - zb) - zb sum(a)`. A row has its `za` and `sum(a)`.
    fn subtract_zeros(_s: S, sums: &mut [i32], by_row: &[[i32; 2]], col_sums: &[i32], col_zeros: &[[i16; 2]]) {
        const RUN: usize = 16;
        let width = col_sums.len();
        for first in (0..width).step_by(RUN) {
            let col_sums: [i32; RUN] = std::array::from_fn(|i| col_sums[first + i]);
            let col_zeros: [i32; RUN] = std::array::from_fn(|i| col_zeros[first + i][0].into());
            for (sums, &[zero, total]) in sums.chunks_exact_mut(width).zip(by_row) {
                let sums = &mut sums[first..first + RUN];
                for i in 0..RUN {
                    let excess = zero.wrapping_mul(col_sums[i]).wrapping_add(total.wrapping_mul(col_zeros[i]));
                    sums[i] = sums[i].wrapping_sub(excess);
                }
            }
        }
    }
}
