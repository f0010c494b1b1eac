//! Matrix products. Those in other types than `f32` are in [`typed`].

pub(crate) mod block;
pub(crate) mod dots;
mod grid;
mod narrow;
pub(crate) mod numbers;
mod pack;
mod stored;
mod streams;
mod tile;
pub(crate) mod typed;

use std::mem::MaybeUninit;
use std::ops::Range;

use smallvec::SmallVec;

use block::{Left, MAX_ROWS, Right};
pub(crate) use grid::Grid;
pub use narrow::Narrow;
pub use pack::Packed;
pub(crate) use pack::{Panels, copy_matrix, copy_matrix_to};
pub use stored::{Scaling, Stored};
pub(crate) use tile::{Kernels, ROWS};
pub use typed::batched_typed;

use crate::epilogue::Target;
pub use crate::epilogue::{Activation, Arithmetic, Epilogue, EpilogueTerm, Spread};
use crate::memory::with_scratch;
use crate::pool::{self, share};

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
        self.over(bytemuck::cast_slice(self.data))
    }
}

impl<'a, T: Copy> Matrix<'a, T> {
    /// Rows stored one after another.
    #[inline]
    pub fn new(data: &'a [T], rows: usize, cols: usize) -> Self {
        Matrix { data, rows, cols, row_stride: cols, col_stride: 1 }
    }

    /// The same sizes and strides in other data.
    #[inline]
    pub fn over<U>(self, data: &[U]) -> Matrix<'_, U> {
        let Matrix { rows, cols, row_stride, col_stride, .. } = self;
        Matrix { data, rows, cols, row_stride, col_stride }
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
    Narrow(&'a Narrow),
    /// It is widened a panel at a time.
    Stored(&'a Stored<'a>),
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
        let mut steps: SmallVec<[_; 8]> = batch.chain([(row_stride, rows)]).collect();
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

/// [`matmul`] at each index of `axes`, whose strides are those of `a`, `b` and `out`. Any `b` but a
/// plain one is the same throughout.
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
        Rhs::Narrow(b) => (b.rows(), b.cols()),
        Rhs::Stored(b) => (b.values.rows, b.values.cols),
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

    let mut right = match b {
        Rhs::Packed(b) => b.right(),
        Rhs::Plain(b) => Right::Plain(b),
        Rhs::Narrow(b) if count == 1 && a.rows <= narrow::MAX_ROWS => {
            // SAFETY: every operand was checked.
            return unsafe { b.multiply(a, &target) };
        }
        Rhs::Narrow(b) => Right::Narrow(b),
        Rhs::Stored(b) => Right::Narrow(b),
    };
    let (mut a, mut target, mut cols) = (a, target, cols);
    let mut axes: SmallVec<[Axis<3>; 4]> = axes.into();
    if !matches!(b, Rhs::Plain(_)) {
        axes.iter_mut().for_each(|axis| axis.strides[1] = 0);
    }
    // A transposed matrix times a vector is the vector times the matrix, which needs no copy.
    if let Right::Plain(b) = right
        && (cols, out_stride, a.row_stride) == (1, 1, 1)
        && a.col_stride > 1
        && !epilogue.terms.iter().any(|term| matches!(term.spread(), Some(Spread::Columns(_))))
    {
        (right, cols, target.stride) = (Right::Plain(a.transposed()), a.rows, a.rows);
        a = b.transposed();
        axes.iter_mut().for_each(|axis| axis.strides.swap(0, 1));
    }
    // SAFETY: every operand was checked.
    unsafe {
        match right {
            Right::Plain(b)
                if count == 1 && (depth >= DEEP.max(a.rows * cols) || is_streamed(a, b)) =>
            {
                by_depth(a, b, &target);
            }
            _ => by_blocks(&axes, a, right, cols, &target),
        }
    }
}

/// Up to this many rows, attention does not pack its keys and values.
pub(crate) const DOT_ROWS: usize = 3;
/// Up to this many rows, a right side is not worth packing for one product.
const FEW_ROWS: usize = 3 * ROWS;
/// Up to this many columns, a panel would be mostly padding.
const NARROW: usize = 6;
/// From this depth, a product with few results is shared out along its depth.
const DEEP: usize = 8 << 10;

/// Whether vectors should run along the depth, which must then repay adding up their lanes.
pub(crate) fn is_narrow(depth: usize, cols: usize) -> bool {
    cols <= NARROW && depth >= 16 * cols
}

/// Shares out blocks of the results.
///
/// # Safety
/// At each index of `axes`, both sides lie within their data and the results within the target.
unsafe fn by_blocks(axes: &[Axis<3>], a: Matrix, right: Right, cols: usize, target: &Target) {
    let (count, depth) = (Axis::count(axes), a.cols);
    let (grid, nanos) = Grid::shared(count, a.rows, depth, cols);
    if let Right::Plain(b) = right
        && count == 1
        && cols > NARROW
        && grid.repeats_weights()
    {
        return with_scratch(Panels::length(depth, cols), |room| {
            let right = Right::Panels(Panels::fill_shared(b, room), std::ptr::null());
            // SAFETY: the same product.
            unsafe { by_blocks(axes, a, right, cols, target) }
        });
    }
    let grid = match right {
        Right::Plain(_) | Right::Narrow(_) => grid.by_columns(),
        Right::Panels(..) if needs_copy(a) => grid.by_rows(),
        Right::Panels(..) => grid,
    };
    pool::run(count * grid.tasks(), nanos, &|task| {
        let (item, task) =
            if count == 1 { (0, task) } else { (task / grid.tasks(), task % grid.tasks()) };
        let [in_a, in_b, in_out] = Axis::offsets(axes, item);
        let (rows, cols) = grid.task(task);
        let right = match right {
            Right::Panels(panels, _) => grid.right(panels, &rows, &cols),
            Right::Plain(b) => Right::Plain(b.skip(in_b)),
            Right::Narrow(_) => right,
        };
        let target = target.at(in_out + rows.start * target.stride, 0);
        // Decided for the whole product, since it sums in another order.
        let few = a.rows <= FEW_ROWS;
        // SAFETY: the caller's promise, and the tasks' blocks do not overlap.
        unsafe { serial(a.skip(in_a).part(rows, 0..depth), right, cols, few, &target) };
    });
}

/// Whether the values in a row of the left side do not adjoin.
#[inline]
fn needs_copy(a: Matrix) -> bool {
    a.col_stride != 1 && a.cols > 1
}

fn is_streamed(a: Matrix, b: Matrix) -> bool {
    a.rows <= streams::MAX_ROWS && b.col_stride == 1 && b.cols >= 256 && b.rows >= 128
}

/// Shares out pieces of the depth, and adds their products up.
///
/// # Safety
/// As for [`by_blocks`].
unsafe fn by_depth(a: Matrix, b: Matrix, target: &Target) {
    let (depth, results, streamed) = (a.cols, a.rows * b.cols, is_streamed(a, b));
    let pieces = if streamed { depth.div_ceil(1024) } else { depth.div_ceil(DEEP).min(256) };
    let pieces = pieces.max(16).min(depth / 32);
    with_scratch(pieces * results, |sums: &mut [f32]| {
        pool::for_chunks(sums, results, block::nanos(a.rows, depth, b.cols), |index, sums| {
            let piece = share(depth, pieces, index);
            let (a, b) = (a.part(0..a.rows, piece.clone()), b.part(piece, 0..b.cols));
            if streamed {
                return streams::multiply(a, b, sums);
            }
            let target = Target::plain(sums.as_mut_ptr(), b.cols);
            // SAFETY: parts of both sides, and room for all their results.
            pool::with_threads(1, || unsafe {
                by_blocks(&[], a, Right::Plain(b), b.cols, &target)
            });
        });
        // In pairs, so that the error does not grow with the count.
        let mut sums = sums;
        while sums.len() > results {
            let (kept, added) = sums.split_at_mut((sums.len() / results).div_ceil(2) * results);
            kept.iter_mut().zip(added).for_each(|(sum, part)| *sum += *part);
            sums = kept;
        }
        for (row, sums) in sums.chunks_exact(b.cols).enumerate() {
            // SAFETY: the caller's promise.
            unsafe { target.write_rows(sums, 0, &[row * target.stride], b.cols) };
        }
    });
}

/// Multiplies at most [`MAX_ROWS`] rows of a matrix on this thread. If the whole product has `few`
/// rows, a plain right side is read where it lies.
///
/// # Safety
/// Both sides lie within their data and agree in depth, and the target's block is this thread's.
pub(crate) unsafe fn serial(
    a: Matrix,
    right: Right,
    cols: Range<usize>,
    few: bool,
    target: &Target,
) {
    if needs_copy(a) {
        // An odd number of cache lines, so that the rows fall in different sets.
        let row_stride = if a.cols < 64 { a.cols } else { a.cols.next_multiple_of(32) + 16 };
        return with_scratch(a.rows * row_stride, |copy| {
            copy_matrix(a.unaligned(), copy, row_stride);
            let a = Matrix { row_stride, ..Matrix::new(copy, a.rows, a.cols) };
            // SAFETY: the same product.
            unsafe { serial(a, right, cols, few, target) }
        });
    }
    let starts = (0..a.rows).map(|row| a.data.as_ptr().wrapping_add(row * a.row_stride));
    with_rows(starts, |starts| {
        with_rows((0..a.rows).map(|row| row * target.stride), |places| {
            let left = Left::whole(starts, places, a.cols);
            // SAFETY: the caller's promise.
            unsafe {
                match right {
                    Right::Plain(b)
                        if b.row_stride == 1
                            && b.rows >= 16
                            && (few || is_narrow(b.rows, b.cols)) =>
                    {
                        dots::multiply(left, b, cols, target);
                    }
                    _ => block::multiply(left, right, cols, few, target),
                }
            }
        });
    });
}

/// Lists something for each of at most [`MAX_ROWS`] rows, on the stack.
#[inline]
pub(crate) fn with_rows<T: Copy>(rows: impl Iterator<Item = T>, work: impl FnOnce(&[T])) {
    let mut list = [MaybeUninit::uninit(); MAX_ROWS];
    let mut count = 0;
    for row in rows {
        list[count].write(row);
        count += 1;
    }
    // SAFETY: the first `count` were written.
    work(unsafe { std::slice::from_raw_parts(list.as_ptr().cast(), count) });
}
