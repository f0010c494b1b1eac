//! Matrix products in `f32`.

pub(crate) mod block;
mod pack;
mod tile;

use std::mem::MaybeUninit;
use std::ops::Range;

use block::{Grid, Left, MAX_ROWS, Right};
pub use pack::Packed;
pub(crate) use pack::{Panels, copy_matrix};
pub(crate) use tile::{Kernels, ROWS};

use crate::epilogue::Target;
pub use crate::epilogue::{Activation, Epilogue, Residual};
use crate::memory::with_scratch;
use crate::pool;
use crate::simd::{multiversion, prefetch};

/// A view of a matrix. Strides count values, and may be zero.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T = f32> {
    pub data: &'a [T],
    pub rows: usize,
    pub cols: usize,
    pub row_stride: usize,
    pub col_stride: usize,
}

/// An `f32` at any address, as weights are in a mapped file.
pub type Unaligned = [u8; 4];

impl<'a> Matrix<'a> {
    #[inline]
    pub fn unaligned(self) -> Matrix<'a, Unaligned> {
        let Matrix { data, rows, cols, row_stride, col_stride } = self;
        Matrix { data: bytemuck::cast_slice(data), rows, cols, row_stride, col_stride }
    }
}

impl<'a, T: Copy> Matrix<'a, T> {
    /// Rows stored one after another.
    #[inline]
    pub fn new(data: &'a [T], rows: usize, cols: usize) -> Self {
        Matrix { data, rows, cols, row_stride: cols, col_stride: 1 }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        let Matrix { data, rows, cols, row_stride, col_stride } = self;
        Matrix { data, rows: cols, cols: rows, row_stride: col_stride, col_stride: row_stride }
    }

    #[inline]
    pub(crate) fn part(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let start = rows.start * self.row_stride + cols.start * self.col_stride;
        Matrix { rows: rows.len(), cols: cols.len(), ..self.skip(start) }
    }

    /// The matrix that starts `offset` values further on.
    #[inline]
    pub(crate) fn skip(self, offset: usize) -> Self {
        Matrix { data: self.data.get(offset..).unwrap_or_default(), ..self }
    }

    /// Panics unless the matrix lies within its data, even when moved on by `reach`.
    #[inline]
    pub(crate) fn check(&self, reach: usize) {
        if self.rows > 0 && self.cols > 0 {
            let last = (self.rows - 1) * self.row_stride + (self.cols - 1) * self.col_stride;
            assert!(reach + last < self.data.len(), "a matrix reaches past its data");
        }
    }
}

/// The right side of a product.
#[derive(Clone, Copy, Debug)]
pub enum Rhs<'a> {
    Packed(&'a Packed),
    Plain(Matrix<'a>),
}

/// One axis of a batch: its size, and the step that each of `N` operands takes along it.
#[derive(Clone, Copy, Debug)]
pub struct Axis<const N: usize> {
    pub size: usize,
    pub strides: [usize; N],
}

impl<const N: usize> Axis<N> {
    #[inline]
    pub(crate) fn count(axes: &[Self]) -> usize {
        axes.iter().map(|axis| axis.size).product()
    }

    /// Where each operand of the `index`-th item starts.
    #[inline]
    pub(crate) fn offsets(axes: &[Self], mut index: usize) -> [usize; N] {
        let mut offsets = [0; N];
        for axis in axes.iter().rev() {
            for (offset, stride) in offsets.iter_mut().zip(axis.strides) {
                *offset += index % axis.size * stride;
            }
            index /= axis.size;
        }
        offsets
    }

    /// Panics if two results would share an address. The result is the last operand.
    pub(crate) fn check_distinct(axes: &[Self], rows: usize, row_stride: usize, cols: usize) {
        let batch = axes.iter().map(|axis| (axis.strides[N - 1], axis.size));
        let mut steps: smallvec::SmallVec<[_; 8]> = batch.chain([(row_stride, rows)]).collect();
        steps.sort_unstable();
        let mut extent = cols;
        for (stride, size) in steps {
            assert!(size == 1 || stride >= extent, "results overlap");
            extent += (size - 1) * stride;
        }
    }
}

/// Writes `epilogue(a b)` to the rows of `out`, which are `out_stride` apart.
pub fn matmul(a: Matrix, b: Rhs, epilogue: &Epilogue, out: &mut [f32], out_stride: usize) {
    batched(&[], a, b, epilogue, out, out_stride);
}

/// [`matmul`] at each index of `axes`, whose strides are those of `a`, `b` and `out`. A packed `b`
/// is the same throughout.
pub fn batched(
    axes: &[Axis<3>],
    a: Matrix,
    b: Rhs,
    epilogue: &Epilogue,
    out: &mut [f32],
    out_stride: usize,
) {
    let (depth, cols) = match b {
        Rhs::Packed(b) => (b.rows(), b.cols()),
        Rhs::Plain(b) => (b.rows, b.cols),
    };
    assert_eq!(a.cols, depth);
    let count = Axis::count(axes);
    if count == 0 || a.rows == 0 || cols == 0 {
        return;
    }
    let reach = Axis::offsets(axes, count - 1);
    a.check(reach[0]);
    if let Rhs::Plain(b) = b {
        b.check(reach[1]);
    }
    if count > 1 || out_stride < cols {
        Axis::check_distinct(axes, a.rows, out_stride, cols);
    }
    let extent = reach[2] + (a.rows - 1) * out_stride + cols;
    let target = Target::new(epilogue, out, out_stride, cols, extent);

    let (grid, nanos) = Grid::shared(count, a.rows, depth, cols);
    pool::run(count * grid.tasks(), nanos, &|task| {
        let (item, task) =
            if count == 1 { (0, task) } else { (task / grid.tasks(), task % grid.tasks()) };
        let [in_a, in_b, in_out] = Axis::offsets(axes, item);
        let (rows, cols) = grid.task(task);
        let right = match b {
            Rhs::Packed(b) => grid.right(b.panels(), &rows, &cols),
            Rhs::Plain(b) => Right::Plain(b.skip(in_b)),
        };
        let target = target.at(in_out + rows.start * out_stride, 0);
        // Decided for the whole product, since it sums in another order.
        let by_dots = a.rows <= DOT_ROWS;
        // SAFETY: every operand was checked, and the tasks' blocks do not overlap.
        unsafe { serial(a.skip(in_a).part(rows, 0..depth), right, cols, by_dots, &target) };
    });
}

/// Up to this many rows, a transposed right side is not worth packing.
pub(crate) const DOT_ROWS: usize = 3;

/// [`block::multiply`] for at most [`MAX_ROWS`] rows of a matrix.
///
/// # Safety
/// Both sides lie within their data and agree in depth, and the target's block is this thread's.
pub(crate) unsafe fn serial(
    a: Matrix,
    right: Right,
    cols: Range<usize>,
    by_dots: bool,
    target: &Target,
) {
    if a.col_stride != 1 && a.cols > 1 {
        return with_scratch(a.rows * a.cols, |copy| {
            copy_matrix(a.unaligned(), copy, a.cols);
            // SAFETY: the same product.
            unsafe { serial(Matrix::new(copy, a.rows, a.cols), right, cols, by_dots, target) }
        });
    }
    if let Right::Plain(b) = right
        && by_dots
        && b.row_stride == 1
        && b.rows >= 16
    {
        return with_scratch(a.rows * cols.len(), |sums| {
            dots(a, b.part(0..b.rows, cols.clone()), sums);
            // SAFETY: the caller's promise.
            unsafe { target.at(0, cols.start).write_rows(sums, cols.len(), a.rows, cols.len()) }
        });
    }
    with_rows(
        (0..a.rows).map(|row| a.data.as_ptr().wrapping_add(row * a.row_stride)),
        // SAFETY: the caller's promise.
        |rows| unsafe { block::multiply(Left::whole(rows, a.cols), right, cols, target) },
    );
}

/// Lists at most [`MAX_ROWS`] addresses on the stack.
#[inline]
pub(crate) fn with_rows(rows: impl Iterator<Item = *const f32>, work: impl FnOnce(&[*const f32])) {
    let mut list = [MaybeUninit::uninit(); MAX_ROWS];
    let mut count = 0;
    for row in rows {
        list[count].write(row);
        count += 1;
    }
    // SAFETY: the first `count` were written.
    work(unsafe { std::slice::from_raw_parts(list.as_ptr().cast(), count) });
}

multiversion! {
    /// The product of rows and columns that are both contiguous.
    fn dots(s: S, a: Matrix, b: Matrix, sums: &mut [f32]) {
        let depth = a.cols;
        let whole = depth - depth % S::LANES;
        for first in (0..b.cols).step_by(4) {
            let column = |i: usize| &b.data[(first + i).min(b.cols - 1) * b.col_stride..][..depth];
            let columns = [column(0), column(1), column(2), column(3)];
            for row in 0..a.rows {
                let x = &a.data[row * a.row_stride..][..depth];
                let mut four = [s.zero(); 4];
                for k in (0..whole).step_by(S::LANES) {
                    for (sum, column) in four.iter_mut().zip(columns) {
                        prefetch(column.as_ptr().wrapping_add(4 * b.col_stride + k));
                        // SAFETY: a whole vector lies at `k` in both.
                        let (x, y) = unsafe { (s.read(x.as_ptr().add(k)), s.read(column.as_ptr().add(k))) };
                        *sum = s.mul_add(x, y, *sum);
                    }
                }
                for (i, (mut sum, column)) in four.into_iter().zip(columns).enumerate() {
                    if whole < depth {
                        sum = s.mul_add(s.load_up_to(&x[whole..]), s.load_up_to(&column[whole..]), sum);
                    }
                    if first + i < b.cols {
                        sums[row * b.cols + first + i] = s.sum_lanes(sum);
                    }
                }
            }
        }
    }
}
