//! Matrices, views of their blocks, and their products.

use std::ops::{Index, IndexMut, Range};

use ge_ir::{Result, try_filled};

use super::field::Field;

/// A product of fewer multiplications does not repay a kernel's packing.
const LEAST_PACKED: usize = 1 << 11;

/// Where the bulk of the work is done.
pub trait Machine: Sync {
    /// Fills `product` in row-major order.
    fn multiply(&self, a: Block, b: Block, product: &mut [f64]) {
        multiply_plainly(a, b, product);
    }

    /// Calls `task` on each chunk of `data`. All of them together take one core about `_nanos`.
    fn for_chunks(
        &self,
        data: &mut [f64],
        chunk: usize,
        _nanos: usize,
        task: &(dyn Fn(&mut [f64]) + Sync),
    ) {
        data.chunks_mut(chunk).for_each(task);
    }
}

pub struct PlainLoops;

impl Machine for PlainLoops {}

fn multiply_plainly<T: Field>(a: Block<T>, b: Block<T>, product: &mut [T]) {
    for (i, row) in product.chunks_mut(b.cols.max(1)).enumerate() {
        for (j, sum) in row.iter_mut().enumerate() {
            *sum = (0..a.cols).fold(T::ZERO, |sum, k| sum + a.at(i, k) * b.at(k, j));
        }
    }
}

/// A view of a matrix.
#[derive(Clone, Copy)]
pub struct Block<'a, T = f64> {
    pub data: &'a [T],
    pub rows: usize,
    pub cols: usize,
    pub row_stride: usize,
    pub col_stride: usize,
    is_conjugated: bool,
}

#[expect(private_bounds, reason = "other crates only read the fields")]
impl<'a, T: Field> Block<'a, T> {
    pub(super) fn dense(data: &'a [T], rows: usize, cols: usize) -> Self {
        Self { data, rows, cols, row_stride: cols, col_stride: 1, is_conjugated: false }
    }

    #[inline]
    pub(super) fn at(self, row: usize, col: usize) -> T {
        let x = self.data[row * self.row_stride + col * self.col_stride];
        if self.is_conjugated { x.conj() } else { x }
    }

    pub(super) fn part(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let start = rows.start * self.row_stride + cols.start * self.col_stride;
        let data = self.data.get(start..).unwrap_or_default();
        Self { data, rows: rows.len(), cols: cols.len(), ..self }
    }

    pub(super) fn transposed(self) -> Self {
        let Self { rows, cols, row_stride, col_stride, .. } = self;
        Self { rows: cols, cols: rows, row_stride: col_stride, col_stride: row_stride, ..self }
    }

    pub(super) fn conjugated(self) -> Self {
        Self { is_conjugated: !self.is_conjugated, ..self }
    }

    pub(super) fn adjoint(self) -> Self {
        self.transposed().conjugated()
    }

    pub(super) fn is_finite(self) -> bool {
        (0..self.rows).all(|row| (0..self.cols).all(|col| self.at(row, col).is_finite()))
    }

    /// Writes the block in row-major order, in bands that keep a transposed source in the cache.
    pub(super) fn copy_to(self, to: &mut [T]) {
        let band = if self.col_stride == 1 { self.cols.max(1) } else { 32 };
        for first in (0..self.cols).step_by(band) {
            for (row, to) in to.chunks_exact_mut(self.cols).enumerate() {
                let to = &mut to[first..self.cols.min(first + band)];
                if self.col_stride == 1 && !self.is_conjugated {
                    to.copy_from_slice(&self.data[row * self.row_stride..][..to.len()]);
                } else {
                    to.iter_mut().zip(first..).for_each(|(to, col)| *to = self.at(row, col));
                }
            }
        }
    }

    pub(super) fn times(self, machine: &dyn Machine, other: Block<T>) -> Result<Matrix<T>> {
        let mut product = Matrix::zeros(self.rows, other.cols)?;
        if product.data.len().saturating_mul(self.cols) < LEAST_PACKED {
            multiply_plainly(self, other, &mut product.data);
        } else {
            T::multiply(machine, self, other, &mut product.data)?;
        }
        Ok(product)
    }
}

/// In row-major order. A routine that works on columns holds the transpose, and says so.
pub(super) struct Matrix<T> {
    pub data: Vec<T>,
    pub rows: usize,
    pub cols: usize,
}

impl<T: Field> Matrix<T> {
    pub fn zeros(rows: usize, cols: usize) -> Result<Self> {
        Ok(Self { data: try_filled(T::ZERO, rows.saturating_mul(cols))?, rows, cols })
    }

    pub fn identity(rows: usize, cols: usize) -> Result<Self> {
        let mut matrix = Self::zeros(rows, cols)?;
        (0..rows.min(cols)).for_each(|i| matrix[i][i] = T::ONE);
        Ok(matrix)
    }

    pub fn copy_of(block: Block<T>) -> Result<Self> {
        let mut matrix = Self::zeros(block.rows, block.cols)?;
        block.copy_to(&mut matrix.data);
        Ok(matrix)
    }

    pub fn whole(&self) -> Block<'_, T> {
        Block::dense(&self.data, self.rows, self.cols)
    }

    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Block<'_, T> {
        self.whole().part(rows, cols)
    }

    /// Two different rows.
    #[inline]
    pub fn two_rows(&mut self, a: usize, b: usize) -> [&mut [T]; 2] {
        let (before, after) = self.data.split_at_mut(a.max(b) * self.cols);
        let (early, late) = (&mut before[a.min(b) * self.cols..], &mut after[..self.cols]);
        if a < b { [&mut early[..self.cols], late] } else { [late, &mut early[..self.cols]] }
    }

    pub fn swap_rows(&mut self, a: usize, b: usize) {
        if a != b {
            let [a, b] = self.two_rows(a, b);
            a.swap_with_slice(b);
        }
    }

    /// Subtracts `other` from the block whose first element is at that row and column.
    pub fn subtract(&mut self, [top, left]: [usize; 2], other: &Self) {
        for row in 0..other.rows {
            self[top + row][left..].iter_mut().zip(&other[row]).for_each(|(y, &x)| *y -= x);
        }
    }
}

impl<T> Index<usize> for Matrix<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: usize) -> &[T] {
        &self.data[row * self.cols..][..self.cols]
    }
}

impl<T> IndexMut<usize> for Matrix<T> {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.data[row * self.cols..][..self.cols]
    }
}
