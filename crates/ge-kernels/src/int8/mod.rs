//! Exact products of 8-bit matrices with zero points. Sums wrap at 32 bits.

mod pack;
mod tile;

use std::ops::Range;

pub use pack::PackedBytes;
use tile::{ByteKernels, ByteTile, MAX_ROWS, MAX_WIDTH, Sums};

use crate::epilogue::{Epilogue, Target};
use crate::gemm::block::nanos;
use crate::gemm::{Grid, Matrix};
use crate::memory::{filled, with_scratch};
use crate::pool::{self, Shared, share};
use crate::simd::{MAX_LANES, multiversion};

/// The most bytes of the left side that a task reads.
const MAX_BLOCK: usize = 256 << 10;

/// Bytes that stand for their value less a zero point.
#[derive(Clone, Copy, Debug)]
pub struct Quantized<'a> {
    pub values: Matrix<'a, u8>,
    pub signed: bool,
    /// One for all, or else one a row on the left and one a column on the right.
    pub zeros: &'a [i32],
}

impl Quantized<'_> {
    #[inline]
    fn zero(&self, index: usize) -> i32 {
        self.zeros[if self.zeros.len() == 1 { 0 } else { index }]
    }
}

/// Writes `a b` to `out`, whose rows lie one after another.
pub fn matmul(a: Quantized, b: &PackedBytes, out: &mut [i32]) {
    let out = Shared::new(out);
    products(a, b, &|sums, rows, cols| {
        for (sums, row) in sums.iter().zip(rows) {
            // SAFETY: each tile is given once.
            let out = unsafe { out.range(row * b.cols + cols.start..row * b.cols + cols.end) };
            out.copy_from_slice(&sums[..cols.len()]);
        }
    });
}

/// Writes `epilogue(a b)` to `out`, with the sums as floats.
pub fn matmul_scaled(a: Quantized, b: &PackedBytes, epilogue: &Epilogue, out: &mut [f32]) {
    let target = Target::new(epilogue, out, b.cols, b.cols, a.values.rows * b.cols);
    products(a, b, &|sums, rows, cols| {
        let target = target.at(rows.start * b.cols, cols.start);
        let places = std::array::from_fn(|row| row.min(rows.len() - 1) * b.cols);
        write_floats(sums, &places, rows.len(), cols.len(), &target);
        // SAFETY: each tile is given once, and the target covers them all.
        unsafe { target.finish(&places[..rows.len()], cols.len()) };
    });
}

type Finish<'a> = &'a (dyn Fn(&Sums, Range<usize>, Range<usize>) + Sync);

/// Calls `finish` with the sums of each tile of the product.
fn products(a: Quantized, b: &PackedBytes, finish: Finish) {
    let Matrix { data, rows, cols: depth, row_stride, col_stride } = a.values;
    assert_eq!(depth, b.rows);
    a.values.check(0);
    let quads = depth.div_ceil(4);
    if a.signed || col_stride != 1 || depth != 4 * quads {
        let flip = if a.signed { 0x80 } else { 0 };
        let mut zeros = filled(i32::from(flip), a.zeros.len());
        zeros.iter_mut().zip(a.zeros).for_each(|(flip, zero)| *flip = zero.wrapping_add(*flip));
        return with_scratch(rows * 4 * quads, |copy: &mut [u8]| {
            pool::for_chunks(copy, 4 * quads, rows * depth / 2, |row, copy| {
                for (col, value) in copy[..depth].iter_mut().enumerate() {
                    *value = data[row * row_stride + col * col_stride] ^ flip;
                }
            });
            let values = Matrix { row_stride: 4 * quads, ..Matrix::new(copy, rows, depth) };
            unsigned_products(Quantized { values, signed: false, zeros: &zeros }, b, finish);
        });
    }
    unsigned_products(a, b, finish);
}

/// The rows of `a` are contiguous, and readable up to a whole group of four.
fn unsigned_products(a: Quantized, b: &PackedBytes, finish: Finish) {
    let Matrix { data, rows, cols: depth, row_stride, .. } = a.values;
    let ByteKernels { width, by_rows, .. } = ByteKernels::active();
    let (quads, tiles, panels) = (depth.div_ceil(4), rows.div_ceil(by_rows.len()), b.panels.len());
    let nanos = nanos(rows, depth, b.cols) / 2;
    let for_threads = Grid::tasks_for(nanos).div_ceil(panels.max(1));
    let blocks = (rows * depth).div_ceil(MAX_BLOCK).max(for_threads).min(tiles);
    with_scratch(if b.zeros.is_empty() { 0 } else { rows }, |row_sums: &mut [i32]| {
        pool::for_chunks(row_sums, 1, rows * depth / 8, |row, sum| {
            let values = (0..depth).map(|col| i32::from(data[row * row_stride + col]));
            sum[0] = values.fold(0, i32::wrapping_add);
        });
        pool::run(blocks * panels, nanos, &|task| {
            let (panel, first) = (&b.panels[task % panels], task % panels * width);
            let cols = first..b.cols.min(first + width);
            let weights = b.block.values::<i32>().as_ptr().wrapping_add(first * quads);
            let mut sums = [[0; MAX_WIDTH]; MAX_ROWS];
            for (index, tile) in share(tiles, blocks, task / panels).enumerate() {
                let own = share(rows, tiles, tile);
                // The first tiles fetch the next panel between them.
                let ahead = if 16 * index < width { (width + 16 * index) * quads } else { 0 };
                let tile = ByteTile {
                    left: data.as_ptr().wrapping_add(own.start * row_stride),
                    left_stride: row_stride,
                    panel: weights,
                    quads,
                    extra_panel: panel.extra.values().as_ptr(),
                    extra_quads: &panel.extra_quads,
                    ahead: weights.wrapping_add(ahead),
                };
                // SAFETY: `a` was checked, and the panels are whole and aligned.
                unsafe { by_rows[own.len() - 1](&tile, &mut sums) };
                let zeros = b.zeros.get(cols.clone()).unwrap_or_default();
                subtract_zeros(&mut sums, own.clone(), &a, &panel.sums[..width], zeros, row_sums);
                finish(&sums, own, cols.clone());
            }
        });
    });
}

multiversion! {
    /// `(a - za) . (b - zb) = a . b - za sum(b - zb) - zb sum(a)`.
    fn subtract_zeros(_s: S, sums: &mut Sums, rows: Range<usize>, a: &Quantized, col_sums: &[i32], col_zeros: &[i32], row_sums: &[i32]) {
        for (sums, row) in sums.iter_mut().zip(rows) {
            let zero = a.zero(row);
            for (sum, col_sum) in sums.iter_mut().zip(col_sums) {
                *sum = sum.wrapping_sub(zero.wrapping_mul(*col_sum));
            }
            for (sum, col_zero) in sums.iter_mut().zip(col_zeros) {
                *sum = sum.wrapping_sub(col_zero.wrapping_mul(row_sums[row]));
            }
        }
    }
}

multiversion! {
    fn write_floats(s: S, sums: &Sums, places: &[usize; MAX_ROWS], rows: usize, cols: usize, target: &Target) {
        // The tile below comes next.
        target.at(rows * target.stride, 0).prefetch(places, cols);
        for col in (0..cols).step_by(S::LANES) {
            let mut column = [[s.zero()]; MAX_ROWS];
            for (vector, values) in column.iter_mut().zip(sums) {
                let mut floats = [0.0; MAX_LANES];
                for (float, &sum) in floats.iter_mut().zip(&values[col..col + S::LANES]) {
                    *float = sum as f32;
                }
                *vector = [s.load(&floats)];
            }
            // SAFETY: the one caller's target covers this tile.
            unsafe { target.write(s, (places, rows), (col, cols - col), column) };
        }
    }
}
