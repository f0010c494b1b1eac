//! Exact products of 8-bit matrices with zero points. Sums wrap at 32 bits.
//!
//! The left side becomes 32-bit *words*, so that its rows and windows are listed as those of floats
//! are. With VNNI a word is four unsigned bytes, and the zero points are made up for afterwards.
//! Elsewhere it is two 16-bit values less their zero point: the instruction that multiplies bytes
//! there saturates, and working round that costs as much.

mod pack;
mod results;
mod tile;
mod words;

use std::ops::Range;

pub use pack::PackedBytes;
pub use results::{Requantize, Results};
pub(crate) use results::{Sink, to_bytes};
use tile::{ByteKernels, ByteTile, Form};
pub(crate) use words::{filler, with_words, words_for};

use crate::gemm::block::Left;
use crate::gemm::{Grid, Matrix, ROWS, with_rows};
use crate::memory::with_scratch;
use crate::pool::{self, share};
use crate::simd::multiversion;

/// The most words of a row that are summed in one pass.
const MAX_DEPTH: usize = 256;
/// From this many rows, weights are widened to 16 bits once rather than in each tile.
const MANY_ROWS: usize = 3 * ROWS;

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
}

/// Writes `a b + bias`, whose rows lie one after another.
pub fn matmul(a: Quantized, b: &PackedBytes, bias: Option<&[i32]>, results: Results) {
    let (rows, words) = (a.values.rows, words_for(a.values.cols));
    assert_eq!(words, b.words);
    if rows == 0 || b.cols == 0 {
        return;
    }
    let sink = Sink::new(results, bias, rows, b.cols);
    with_words(a, |left, stride| {
        let (grid, nanos) = Grid::shared(1, rows, words, b.cols);
        pool::run(grid.tasks(), nanos, &|task| {
            let (rows, cols) = grid.task(task);
            with_rows(rows.clone().map(|row| left.as_ptr().wrapping_add(row * stride)), |starts| {
                with_rows(rows.clone().map(|row| row * b.cols), |places| {
                    let (left, zero) =
                        (Left::whole(starts, places, words), |row| a.zero(rows.start + row));
                    // SAFETY: each row has that many words, and the tasks' blocks do not overlap.
                    unsafe { multiply(left, (a.signed, &zero), b, cols, (&sink, 0)) };
                });
            });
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
    let (kernels, rows, passes) = (ByteKernels::active(), left.rows(), left.passes(MAX_DEPTH));
    let (width, tiles) = (kernels.width, rows.div_ceil(ROWS));
    let form = if rows >= MANY_ROWS && !kernels.takes_quads { Form::Wide } else { Form::Packed };
    let widened = if form == Form::Wide { b.words.min(MAX_DEPTH) * width } else { 0 };
    with_scratch(widened + rows * (width + 2), |scratch: &mut [i32]| {
        let (wide, scratch) = scratch.split_at_mut(widened);
        let (sums, by_row) = scratch.split_at_mut(rows * width);
        let by_row: &mut [[i32; 2]] = by_row.as_chunks_mut().0;
        for (row, entry) in by_row.iter_mut().enumerate().filter(|_| kernels.takes_quads) {
            // SAFETY: the caller's promise.
            let total = if b.is_centred { 0 } else { unsafe { words::total(&left, row) } };
            *entry = [zero(row) + if signed { 128 } else { 0 }, total];
        }
        for col in cols.clone().step_by(width) {
            let zeros = &b.zeros[col..col + width];
            for index in 0..passes.0 {
                let pass = left.pass(index, passes);
                let bytes = b.panel(col, left.depth(&pass));
                if form == Form::Wide {
                    pack::widen(bytes, zeros, wide);
                }
                let mut tile = ByteTile {
                    starts: left.starts[pass.runs.start * rows..].as_ptr().cast(),
                    starts_stride: rows,
                    runs: pass.runs.len(),
                    skip: left.skip + pass.within.start,
                    run: pass.within.len(),
                    panel: if form == Form::Wide { wide.as_ptr().cast() } else { bytes.as_ptr() },
                    zeros: zeros.as_ptr(),
                    ahead: bytes.as_ptr_range().end,
                    sums: sums.as_mut_ptr(),
                    resumes: index > 0,
                };
                for own in (0..tiles).map(|index| share(rows, tiles, index).len()) {
                    // SAFETY: the caller's promise, and the panel has the words of this pass.
                    unsafe { kernels.by_rows[form as usize][own - 1](&tile) };
                    tile.starts = tile.starts.wrapping_add(own);
                    tile.sums = tile.sums.wrapping_add(own * width);
                    tile.ahead = tile.ahead.wrapping_add(bytes.len().div_ceil(tiles));
                }
            }
            if kernels.takes_quads {
                subtract_zeros(sums, by_row, &b.sums[col..col + width], zeros);
            }
            let own = first + col..first + cols.end.min(col + width);
            // SAFETY: the caller's promise.
            unsafe { sink.write(sums, width, left.places, own) };
        }
    });
}

multiversion! {
    /// `(a - za) . (b - zb) = a . b - za sum(b - zb) - zb sum(a)`. A row has its `za` and `sum(a)`.
    fn subtract_zeros(_s: S, sums: &mut [i32], by_row: &[[i32; 2]], col_sums: &[i32], col_zeros: &[[i16; 2]]) {
        for (sums, &[zero, total]) in sums.chunks_exact_mut(col_sums.len()).zip(by_row) {
            for ((sum, col_sum), [col_zero, _]) in sums.iter_mut().zip(col_sums).zip(col_zeros) {
                let excess = zero.wrapping_mul(*col_sum).wrapping_add(total.wrapping_mul((*col_zero).into()));
                *sum = sum.wrapping_sub(excess);
            }
        }
    }
}
