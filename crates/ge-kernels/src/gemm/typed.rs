//! Products in float64 and in integers.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::block::nanos;
use super::numbers::{Stored, Sum, by_element, copy_line, line};
use super::{Axis, Grid, Matrix, ROWS};
use crate::ElementType;
use crate::memory::with_scratch;
use crate::pool::{self, Shared, share};
use crate::simd::prefetch;

/// The most rows, depth and columns that a task holds at once.
const BLOCK: [usize; 3] = [20 * ROWS, 256, 256];

/// Fills rows of the left side, over a part of the depth.
pub(crate) type FillLeft<'a, S> = &'a (dyn Fn(Range<usize>, Range<usize>, &mut [S]) + Sync);

/// A product cut into blocks that fit the cache.
pub(crate) struct Blocks {
    sizes: [usize; 2],
    counts: [usize; 2],
    pub nanos: usize,
}

impl Blocks {
    pub(crate) fn new(copies: usize, rows: usize, depth: usize, cols: usize) -> Blocks {
        let nanos = nanos(rows, 2 * depth, cols).saturating_mul(copies);
        let mut counts = [rows.div_ceil(BLOCK[0]), cols.div_ceil(BLOCK[2])];
        while counts[0] * counts[1] * copies < Grid::tasks_for(nanos).min(16) {
            let longer = usize::from(cols / counts[1] > rows / counts[0]);
            if [rows, cols][longer] / counts[longer] < 32 {
                break;
            }
            counts[longer] += 1;
        }
        Blocks { sizes: [rows, cols], counts, nanos }
    }

    pub(crate) fn count(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    /// The rows and columns of a block. It may be empty.
    pub(crate) fn block(&self, index: usize) -> [Range<usize>; 2] {
        let cut = |axis: usize, unit: usize, index: usize| {
            let units = share(self.sizes[axis].div_ceil(unit), self.counts[axis], index);
            self.sizes[axis].min(unit * units.start)..self.sizes[axis].min(unit * units.end)
        };
        [cut(0, ROWS, index / self.counts[1]), cut(1, 16, index % self.counts[1])]
    }
}

/// Multiplies `rows` of a left side by `b`, and hands over the sums with the length of their rows.
pub(crate) fn multiply<T: Stored>(
    rows: Range<usize>,
    fill: FillLeft<T::Sum>,
    b: Matrix<T>,
    finish: impl FnOnce(&[T::Sum], usize),
) {
    let (width, most) = (T::Sum::width(), b.rows.min(BLOCK[1]));
    let (height, stride) = (rows.len().next_multiple_of(ROWS), b.cols.next_multiple_of(width));
    with_scratch(height * (stride + most) + most * width, |scratch: &mut [T::Sum]| {
        let (sums, scratch) = scratch.split_at_mut(height * stride);
        let (panel, a) = scratch.split_at_mut(most * width);
        sums.fill(Zeroable::zeroed());
        for first in (0..b.rows).step_by(BLOCK[1]).take_while(|_| height > 0) {
            let depth = first..b.rows.min(first + BLOCK[1]);
            let a = &mut a[..height * depth.len()];
            let (own, below) = a.split_at_mut(rows.len() * depth.len());
            fill(rows.clone(), depth.clone(), own);
            below.fill(Zeroable::zeroed());
            for col in (0..b.cols).step_by(width) {
                let part = b.part(depth.clone(), col..b.cols.min(col + width));
                if part.cols < width {
                    panel.fill(Zeroable::zeroed());
                }
                for (k, row) in panel.chunks_exact_mut(width).take(part.rows).enumerate() {
                    let values = &part.data[k * part.row_stride..];
                    prefetch(values.as_ptr().wrapping_add(width * part.col_stride));
                    copy_line(values, part.col_stride, &mut row[..part.cols]);
                }
                T::Sum::add_tiles(a, depth.len(), panel, &mut sums[col..], stride);
            }
        }
        finish(sums, stride);
    });
}

/// [`batched`](super::batched) on the bytes of float64 or integer matrices, whose strides count
/// elements. The rows of each result adjoin.
pub fn batched_typed(
    element: ElementType,
    axes: &[Axis<3>],
    a: Matrix<u8>,
    b: Matrix<u8>,
    out: &mut [u8],
) {
    by_element!(element, batched(axes, a, b, out));
}

fn batched<T: Stored>(axes: &[Axis<3>], a: Matrix<u8>, b: Matrix<u8>, out: &mut [u8]) {
    assert_eq!(a.cols, b.rows);
    let count = Axis::count(axes);
    if a.cols == 0 || out.is_empty() {
        return out.fill(0);
    }
    let [a, b] = [a, b].map(|matrix| matrix.over::<T>(cast_slice(matrix.data)));
    Axis::check_distinct(axes, a.rows, b.cols, b.cols);
    let out = Shared::new(cast_slice_mut::<u8, T>(out));
    if a.rows.min(b.cols) <= 2 {
        // With the thin side on the left, the other is read once.
        let turned = b.cols < a.rows;
        let (steps, long) = if turned { ([1, b.cols], a.rows) } else { ([b.cols, 1], b.cols) };
        let nanos = (count * a.rows * b.cols).saturating_mul(a.cols) / 4;
        let parts = Grid::tasks_for(nanos).div_ceil(count).min(long);
        return pool::run(count * parts, nanos, &|task| {
            let [in_a, in_b, in_out] = Axis::offsets(axes, task / parts);
            let (a, b, own) = (a.skip(in_a), b.skip(in_b), share(long, parts, task % parts));
            let (thin, wide) = if turned { (b.transposed(), a.transposed()) } else { (a, b) };
            by_lines(thin, wide.part(0..wide.rows, own.clone()), |row, col, sum| {
                let at = in_out + row * steps[0] + (own.start + col) * steps[1];
                // SAFETY: each result is one task's.
                unsafe { out.range(at..at + 1)[0] = T::narrow(sum) };
            });
        });
    }
    let blocks = Blocks::new(count, a.rows, a.cols, b.cols);
    pool::run(count * blocks.count(), blocks.nanos, &|task| {
        let [in_a, in_b, in_out] = Axis::offsets(axes, task / blocks.count());
        let [rows, cols] = blocks.block(task % blocks.count());
        let fill = |rows: Range<usize>, depth: Range<usize>, to: &mut [T::Sum]| {
            for (row, to) in rows.zip(to.chunks_exact_mut(depth.len())) {
                let start = in_a + row * a.row_stride + depth.start * a.col_stride;
                copy_line(&a.data[start..], a.col_stride, to);
            }
        };
        multiply(
            rows.clone(),
            &fill,
            b.skip(in_b).part(0..b.rows, cols.clone()),
            |sums, stride| {
                for (index, row) in rows.enumerate() {
                    let start = in_out + row * b.cols;
                    // SAFETY: each block is one task's.
                    narrow(&sums[index * stride..], unsafe {
                        out.range(start + cols.start..start + cols.end)
                    });
                }
            },
        );
    });
}

#[inline]
pub(crate) fn narrow<T: Stored>(sums: &[T::Sum], to: &mut [T]) {
    to.iter_mut().zip(sums).for_each(|(to, &sum)| *to = T::narrow(sum));
}

/// The product of a few rows, which packs nothing. `write` takes each row, column and sum.
fn by_lines<T: Stored>(a: Matrix<T>, b: Matrix<T>, write: impl Fn(usize, usize, T::Sum)) {
    const LONGEST: usize = 2048;
    let by_dots = b.cols < 8 || b.row_stride < b.col_stride;
    let (cols, longest) = (b.cols.min(LONGEST), if by_dots { b.rows } else { b.cols }.min(LONGEST));
    with_scratch(cols + 2 * longest, |scratch: &mut [T::Sum]| {
        let (sums, rooms) = scratch.split_at_mut(cols);
        let (for_a, for_b) = rooms.split_at_mut(longest);
        for first in (0..b.cols).step_by(LONGEST) {
            let b = b.part(0..b.rows, first..b.cols.min(first + LONGEST));
            for row in 0..a.rows {
                let (x, sums) = (&a.data[row * a.row_stride..], &mut sums[..b.cols]);
                sums.fill(Zeroable::zeroed());
                for k in (0..b.rows).step_by(if by_dots { LONGEST } else { 1 }) {
                    let (x, y) = (&x[k * a.col_stride..], &b.data[k * b.row_stride..]);
                    if !by_dots {
                        let y = line(y, b.col_stride, &mut for_b[..b.cols]);
                        T::Sum::add_products(&[x[0].widen()], y, sums);
                        continue;
                    }
                    let count = LONGEST.min(b.rows - k);
                    let x = line(x, a.col_stride, &mut for_a[..count]);
                    for (col, sum) in sums.iter_mut().enumerate() {
                        let y = line(&y[col * b.col_stride..], b.row_stride, &mut for_b[..count]);
                        T::Sum::add_dot(x, y, sum);
                    }
                }
                sums.iter().enumerate().for_each(|(col, &sum)| write(row, first + col, sum));
            }
        }
    });
}
