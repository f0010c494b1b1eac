//! Systems whose matrices are given by their diagonals.

use ge_ir::{Result, try_filled};

use super::field::{Field, divide, subtract_multiple};
use super::matrix::{Block, Matrix};
use super::{Triangle, not_invertible};

pub(super) fn triangular<T: Field>(
    bands: Block<T>,
    triangle: Triangle,
    adjoint: bool,
    b: Block<T>,
) -> Result<Matrix<T>> {
    let stored = |row: usize, col: usize| match triangle {
        Triangle::Lower => bands.at(row - col, row),
        Triangle::Upper => bands.at(bands.rows - 1 - (col - row), row),
    };
    let entry = |row, col| if adjoint { stored(col, row).conj() } else { stored(row, col) };
    let (mut x, is_lower) = (Matrix::copy_of(b)?, (triangle == Triangle::Lower) != adjoint);
    for step in 0..b.rows {
        let row = if is_lower { step } else { b.rows - 1 - step };
        for distance in 1..bands.rows.min(step + 1) {
            let solved = if is_lower { row - distance } else { row + distance };
            let [target, known] = x.two_rows(row, solved);
            subtract_multiple(target, entry(row, solved), known);
        }
        if entry(row, row) == T::ZERO {
            return Err(not_invertible());
        }
        divide(&mut x[row], entry(row, row));
    }
    Ok(x)
}

/// None if a pivot is 0.
pub(super) fn tridiagonal<T: Field>(
    diagonals: Block<T>,
    pivoting: bool,
    b: Block<T>,
) -> Result<Option<Matrix<T>>> {
    // Each row of the upper factor, from its diagonal on. An exchange of rows fills the third place.
    let (mut x, mut upper) = (Matrix::copy_of(b)?, try_filled([T::ZERO; 3], b.rows)?);
    let mut current = [diagonals.at(1, 0), diagonals.at(0, 0), T::ZERO];
    for row in 1..b.rows {
        let mut next = [2, 1, 0].map(|diagonal| diagonals.at(diagonal, row));
        if pivoting && next[0].size() > current[0].size() {
            std::mem::swap(&mut current, &mut next);
            x.swap_rows(row - 1, row);
        }
        let (factor, [known, target]) = (next[0].over(current[0]), x.two_rows(row - 1, row));
        subtract_multiple(target, factor, known);
        upper[row - 1] = current;
        current = [next[1] - factor * current[1], next[2] - factor * current[2], T::ZERO];
    }
    upper[b.rows - 1] = current;
    for (row, entries) in upper.iter().enumerate().rev() {
        if entries[0] == T::ZERO {
            return Ok(None);
        }
        for (solved, &entry) in (row + 1..b.rows).zip(&entries[1..]) {
            let [target, known] = x.two_rows(row, solved);
            subtract_multiple(target, entry, known);
        }
        divide(&mut x[row], entries[0]);
    }
    Ok(Some(x))
}
