//! The right side of a product as panels: a few vectors wide, with their rows one after another.

use std::ops::Range;

use super::block::Right;
use super::{Kernels, Matrix, NARROW, Unaligned};
use crate::memory::WeightMemory;
use crate::pool;
use crate::simd::{MAX_LANES, multiversion, prefetch};

/// How many columns are packed together: whole panels, and several cache lines of each row.
pub(super) const SLAB: usize = 64;

/// A lasting right side, laid out once for the active instruction set. One of very few columns
/// is kept column by column, since panels would be mostly padding.
pub struct Packed {
    block: WeightMemory,
    rows: usize,
    cols: usize,
}

impl Packed {
    pub fn new(matrix: Matrix) -> Packed {
        Packed::side_by_side(&[matrix.unaligned()])
    }

    /// Packs the matrix whose columns are those of each part in turn.
    pub fn side_by_side(parts: &[Matrix<Unaligned>]) -> Packed {
        let rows = parts.first().map_or(0, |part| part.rows);
        parts.iter().for_each(|part| part.check(0));
        assert!(parts.iter().all(|part| part.rows == rows));
        let cols = parts.iter().map(|part| part.cols).sum();
        let (whole, length) = match cols <= NARROW {
            true => (1, rows * cols),
            false => (Kernels::active().width, Panels::length(rows, cols)),
        };
        let mut block = WeightMemory::zeroed::<f32>(length);
        let panels = &mut block.values_mut()[..length];
        pool::for_chunks(panels, rows * whole, length, |index, panel: &mut [f32]| {
            let (first, width) = (index * whole, panel.len() / rows);
            let mut start = 0;
            for part in parts {
                let shared = first.max(start)..(first + width).min(start + part.cols);
                if !shared.is_empty() {
                    let source = part.part(0..rows, shared.start - start..shared.end - start);
                    copy_matrix(source, &mut panel[shared.start - first..], width);
                }
                start += part.cols;
            }
        });
        Packed { block, rows, cols }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    #[inline]
    pub(super) fn right(&self) -> Right<'_> {
        let (data, rows, cols) = (self.block.values(), self.rows, self.cols);
        match cols <= NARROW {
            true => Right::Plain(Matrix::new(data, cols, rows).transposed()),
            false => Right::Panels(Panels { data, rows, cols }, std::ptr::null()),
        }
    }
}

impl std::fmt::Debug for Packed {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Packed[{}, {}]", self.rows, self.cols)
    }
}

/// A packed matrix in borrowed memory. The last panel is padded to whole vectors only.
#[derive(Clone, Copy)]
pub(crate) struct Panels<'a> {
    pub data: &'a [f32],
    pub rows: usize,
    pub cols: usize,
}

impl<'a> Panels<'a> {
    pub(crate) fn length(rows: usize, cols: usize) -> usize {
        rows * Kernels::active().padded(cols)
    }

    /// The columns of each panel.
    pub(crate) fn columns(cols: usize) -> impl Iterator<Item = Range<usize>> {
        let width = Kernels::active().width;
        (0..cols).step_by(width).map(move |col| col..cols.min(col + width))
    }

    /// Packs on the pool.
    pub(super) fn fill_shared(matrix: Matrix, data: &'a mut [f32]) -> Panels<'a> {
        let Matrix { rows, cols, .. } = matrix;
        pool::for_chunks(data, rows * SLAB, rows * cols / 2, |slab, data| {
            Panels::fill(matrix.part(0..rows, slab * SLAB..cols.min((slab + 1) * SLAB)), data);
        });
        Panels { data, rows, cols }
    }

    /// Packs on this thread.
    pub(crate) fn fill(matrix: Matrix, data: &'a mut [f32]) -> Panels<'a> {
        let Matrix { rows, cols, .. } = matrix;
        // The source is read in its own order: by panels, or a few rows of all panels at a time.
        let at_once = if matrix.col_stride == 1 { 16 } else { rows.max(1) };
        for first in (0..rows).step_by(at_once) {
            for cols in Panels::columns(cols) {
                let start = cols.start * rows + first * Kernels::active().padded(cols.len());
                fill_panel(matrix.part(first..rows.min(first + at_once), cols), &mut data[start..]);
            }
        }
        Panels { data, rows, cols }
    }
}

/// Copies at most a panel's columns, padding them with zeros: stale values could be slow subnormals.
pub(super) fn fill_panel(matrix: Matrix, panel: &mut [f32]) {
    let width = Kernels::active().padded(matrix.cols);
    if width != matrix.cols {
        panel[..matrix.rows * width].fill(0.0);
    }
    copy_matrix(matrix.unaligned(), panel, width);
}

/// Copies `from` into rows that are `stride` apart.
#[inline]
pub(crate) fn copy_matrix(from: Matrix<Unaligned>, to: &mut [f32], stride: usize) {
    assert!(from.rows == 0 || from.cols == 0 || (from.rows - 1) * stride + from.cols <= to.len());
    copy_rows(from, to.as_mut_ptr(), stride);
}

/// [`copy_matrix`], where other threads write between the rows.
///
/// # Safety
/// Those rows are this thread's to write.
#[inline]
pub(crate) unsafe fn copy_matrix_to(from: Matrix<Unaligned>, to: *mut f32, stride: usize) {
    copy_rows(from, to, stride);
}

multiversion! {
    fn copy_rows(s: S, from: Matrix<Unaligned>, to: *mut f32, stride: usize) {
        let Matrix { data, rows, cols, row_stride, col_stride } = from;
        if rows == 0 || cols == 0 {
            return;
        }
        from.check(0);
        let from = data.as_ptr().cast::<f32>();
        // SAFETY: every access is to a row and column of the source, which was checked, or of the
        // target, for which both callers answer.
        unsafe {
            if col_stride == 1 {
                for row in 0..rows {
                    for col in (0..cols).step_by(S::LANES) {
                        prefetch(from.wrapping_add((row + 8) * row_stride + col));
                        let x = s.read_some(from.add(row * row_stride + col), cols - col);
                        s.write_some(to.add(row * stride + col), cols - col, x);
                    }
                }
            } else if row_stride == 1 {
                for col in (0..cols).step_by(S::LANES) {
                    for row in (0..rows).step_by(S::LANES) {
                        let mut square = [s.zero(); MAX_LANES];
                        for (i, vector) in square.iter_mut().enumerate().take(S::LANES) {
                            if col + i < cols {
                                let source = from.add((col + i) * col_stride + row);
                                prefetch(source.wrapping_add(S::LANES * col_stride));
                                *vector = s.read_some(source, rows - row);
                            }
                        }
                        s.transpose(&mut square);
                        for (i, &vector) in square.iter().enumerate().take(S::LANES) {
                            if row + i < rows {
                                s.write_some(to.add((row + i) * stride + col), cols - col, vector);
                            }
                        }
                    }
                }
            } else {
                for row in 0..rows {
                    for col in 0..cols {
                        let source = from.add(row * row_stride + col * col_stride);
                        *to.add(row * stride + col) = source.read_unaligned();
                    }
                }
            }
        }
    }
}
