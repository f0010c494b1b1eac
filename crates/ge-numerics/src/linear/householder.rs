//! Householder reflections, QR and least squares.
//!
//! A reflection works on columns. So every matrix here holds its columns as rows, where they adjoin.

use std::ops::Range;

use ge_ir::{Result, try_filled};

use super::Triangle;
use super::elimination::Triangular;
use super::field::{Field, divide, dot, hypotenuse, norm, subtract_multiple};
use super::matrix::{Block, Machine, Matrix};
use super::vectors::in_vectors;

/// How many reflections are joined, to be applied by products.
const PANEL: usize = 32;

/// A unitary `Q`, the product of reflections `I - factor v vᴴ`.
pub(super) struct Reflections<T> {
    /// Row `j` is 0 before `j + shift`, and 1 there.
    vectors: Matrix<T>,
    factors: Vec<T>,
    shift: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sense {
    Plain,
    Adjoint,
}

impl<T: Field> Reflections<T> {
    pub fn new(count: usize, length: usize, shift: usize) -> Result<Self> {
        let (vectors, factors) = (Matrix::zeros(count, length)?, try_filled(T::ZERO, count)?);
        Ok(Self { vectors, factors, shift })
    }

    /// The factor of a reflection, and its vector from the 1 on.
    pub fn get(&self, j: usize) -> (T, &[T]) {
        (self.factors[j], &self.vectors[j][j + self.shift..])
    }

    /// Makes reflection `j` the one whose adjoint leaves of `x` only a real first entry, and gives that.
    pub fn aim(&mut self, j: usize, x: impl Iterator<Item = T>) -> f64 {
        let vector = &mut self.vectors[j][j + self.shift..];
        vector.iter_mut().zip(x).for_each(|(to, x)| *to = x);
        let (head, rest) = (std::mem::replace(&mut vector[0], T::ONE), norm(&vector[1..]));
        if rest == 0.0 && head.im() == 0.0 {
            return head.re();
        }
        let length = -hypotenuse(head.size(), rest).copysign(head.re());
        let gap = head - length.into();
        divide(&mut vector[1..], gap);
        self.factors[j] = -gap / length;
        length
    }

    /// Applies one reflection to those of the `columns`.
    pub fn reflect(&self, j: usize, sense: Sense, columns: &mut Matrix<T>, which: Range<usize>) {
        let (factor, vector) = self.get(j);
        let factor = if sense == Sense::Adjoint { factor.conj() } else { factor };
        in_vectors!(for column in which {
            let x = &mut columns[column][j + self.shift..];
            subtract_multiple(x, factor * dot(vector, x), vector);
        });
    }

    /// Multiplies a matrix by one reflection from the right, but for its rows before `top`.
    pub fn reflect_rows(&self, j: usize, columns: &mut Matrix<T>, top: usize, room: &mut [T]) {
        let ((factor, vector), image) = (self.get(j), &mut room[top..]);
        image.fill(T::ZERO);
        let entries = (j + self.shift..columns.rows).zip(vector);
        // Backwards, to start with the columns that the last pass has left in the cache.
        in_vectors!(for (column, &v) in entries.clone().rev() {
            subtract_multiple(image, -v, &columns[column][top..]);
        });
        in_vectors!(for (column, &v) in entries {
            subtract_multiple(&mut columns[column][top..], factor * v.conj(), image);
        });
    }

    /// Applies a run of reflections to the `columns` from `first` on, as `I - V T Vᴴ`.
    fn reflect_by_panel(
        &self,
        machine: &dyn Machine,
        panel: Range<usize>,
        sense: Sense,
        columns: &mut Matrix<T>,
        first: usize,
    ) -> Result<()> {
        let (which, count) = (first..columns.rows, panel.len());
        if count.min(which.len()) < PANEL / 2 {
            for step in 0..count {
                let j = if sense == Sense::Plain { count - 1 - step } else { step };
                self.reflect(panel.start + j, sense, columns, which.clone());
            }
            return Ok(());
        }
        let reach = panel.start + self.shift..columns.cols;
        let vectors = self.vectors.block(panel.clone(), reach.clone());
        let overlaps = vectors.times(machine, vectors.adjoint())?;
        // The transpose of `T`.
        let mut mixing = Matrix::zeros(count, count)?;
        for (j, &factor) in self.factors[panel].iter().enumerate() {
            for i in 0..j {
                let [earlier, own] = mixing.two_rows(i, j);
                subtract_multiple(own, factor * overlaps[j][i], earlier);
            }
            mixing[j][j] = factor;
        }
        let mixing = if sense == Sense::Plain { mixing.whole() } else { mixing.whole().adjoint() };
        let shares = columns.block(which, reach.clone()).times(machine, vectors.adjoint())?;
        let shares = shares.whole().times(machine, mixing)?;
        columns.subtract([first, reach.start], &shares.whole().times(machine, vectors)?);
        Ok(())
    }

    /// Multiplies each of the `columns` by `Q`.
    pub fn apply(&self, machine: &dyn Machine, columns: &mut Matrix<T>) -> Result<()> {
        let apply = |panel| self.reflect_by_panel(machine, panel, Sense::Plain, columns, 0);
        panels(self.factors.len()).rev().try_for_each(apply)
    }

    pub fn first_columns(&self, machine: &dyn Machine, count: usize) -> Result<Matrix<T>> {
        let mut columns = Matrix::identity(count, self.vectors.cols)?;
        for panel in panels(self.factors.len()).rev() {
            // Earlier columns are still 0 wherever this panel acts.
            let first = panel.start;
            self.reflect_by_panel(machine, panel, Sense::Plain, &mut columns, first)?;
        }
        Ok(columns)
    }

    /// Clears a column below the diagonal, and reflects the later columns up to `end`.
    pub fn clear_column(&mut self, j: usize, columns: &mut Matrix<T>, end: usize) {
        let below = &mut columns[j][j + self.shift..];
        let length = self.aim(j, below.iter().copied());
        below.fill(T::ZERO);
        below[0] = length.into();
        self.reflect(j, Sense::Adjoint, columns, j + 1..end);
    }
}

fn panels(count: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    (0..count).step_by(PANEL).map(move |start| start..count.min(start + PANEL))
}

/// `Q`, and the columns of `R`.
pub(super) fn qr<T: Field>(
    machine: &dyn Machine,
    mut columns: Matrix<T>,
) -> Result<(Reflections<T>, Matrix<T>)> {
    let count = columns.rows.min(columns.cols);
    let mut q = Reflections::new(count, columns.cols, 0)?;
    for panel in panels(count) {
        let end = panel.end;
        panel.clone().for_each(|j| q.clear_column(j, &mut columns, end));
        q.reflect_by_panel(machine, panel, Sense::Adjoint, &mut columns, end)?;
    }
    Ok((q, columns))
}

/// The columns of the solution, by a complete orthogonal decomposition. What is left of a column
/// counts as 0 unless it exceeds `tolerance` times the longest.
pub(super) fn least_squares<T: Field>(
    machine: &dyn Machine,
    a: Block<T>,
    b: Block<T>,
    tolerance: f64,
) -> Result<Matrix<T>> {
    let mut columns = Matrix::copy_of(a.transposed())?;
    let mut sides = Matrix::copy_of(b.transposed())?;
    let mut q = Reflections::new(a.rows.min(a.cols), a.rows, 0)?;
    let (mut swaps, mut negligible) = (Vec::new(), 0.0);
    for j in 0..a.rows.min(a.cols) {
        // The last reflection is applied here, while each column is in the cache.
        let lengths = (j..a.cols).map(|column| {
            if j > 0 {
                q.reflect(j - 1, Sense::Adjoint, &mut columns, column..column + 1);
            }
            (column, norm(&columns[column][j..]))
        });
        let (best, length) = lengths.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        negligible = f64::max(negligible, length * tolerance);
        if length <= negligible {
            break;
        }
        columns.swap_rows(j, best);
        swaps.push(best);
        q.clear_column(j, &mut columns, if j + 1 < a.rows { j + 1 } else { a.cols });
    }
    let rank = swaps.len();
    for panel in panels(rank) {
        q.reflect_by_panel(machine, panel, Sense::Adjoint, &mut sides, 0)?;
    }
    let mut weights = Matrix::copy_of(sides.block(0..b.cols, 0..rank).transposed())?;
    let r = columns.block(0..a.cols, 0..rank).transposed();
    let mut x = if rank == a.cols {
        Triangular::new(r, Triangle::Upper).solve(machine, &mut weights)?;
        Matrix::copy_of(weights.whole().transposed())?
    } else {
        shortest_solution(machine, r, weights)?
    };
    for side in 0..b.cols {
        swaps.iter().enumerate().rev().for_each(|(j, &best)| x[side].swap(j, best));
    }
    Ok(x)
}

/// Its columns, for a matrix of independent rows. It lies in their span.
fn shortest_solution<T: Field>(
    machine: &dyn Machine,
    a: Block<T>,
    mut b: Matrix<T>,
) -> Result<Matrix<T>> {
    let (span, triangle) = qr(machine, Matrix::copy_of(a.conjugated())?)?;
    let lower = triangle.block(0..a.rows, 0..a.rows).conjugated();
    Triangular::new(lower, Triangle::Lower).solve(machine, &mut b)?;
    let mut x = Matrix::zeros(b.cols, a.cols)?;
    for side in 0..b.cols {
        b.block(0..a.rows, side..side + 1).transposed().copy_to(&mut x[side][..a.rows]);
    }
    span.apply(machine, &mut x).map(|()| x)
}
