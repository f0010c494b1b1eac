//! Triangular systems, and the LU and Cholesky factors. Each halves its work until it is narrow, and
//! joins the halves by a product.

use std::ops::Range;

use ge_ir::{Result, try_filled};

use super::field::{Field, divide, dot, subtract_multiple};
use super::matrix::{Block, Machine, Matrix};
use super::vectors::in_vectors;
use super::{Triangle, not_invertible};

const NARROW: usize = 16;

fn halves(range: &Range<usize>) -> [Range<usize>; 2] {
    let middle = range.start + (range.len() / 2).next_multiple_of(NARROW / 2);
    [range.start..middle, middle..range.end]
}

/// One triangle of a square block. The other is never read.
pub(super) struct Triangular<'a, T> {
    block: Block<'a, T>,
    triangle: Triangle,
    has_unit_diagonal: bool,
}

impl<'a, T: Field> Triangular<'a, T> {
    pub fn new(block: Block<'a, T>, triangle: Triangle) -> Self {
        Self { block, triangle, has_unit_diagonal: false }
    }

    fn unit_lower(block: Block<'a, T>) -> Self {
        Self { block, triangle: Triangle::Lower, has_unit_diagonal: true }
    }

    /// Turns right-hand sides into the solution.
    pub fn solve(&self, machine: &dyn Machine, x: &mut Matrix<T>) -> Result<()> {
        self.solve_rows(machine, x, 0..x.rows)
    }

    fn solve_rows(
        &self,
        machine: &dyn Machine,
        x: &mut Matrix<T>,
        rows: Range<usize>,
    ) -> Result<()> {
        let is_lower = self.triangle == Triangle::Lower;
        if rows.len() > NARROW {
            let [top, bottom] = halves(&rows);
            let (first, second) = if is_lower { (top, bottom) } else { (bottom, top) };
            self.solve_rows(machine, x, first.clone())?;
            let coupling = self.block.part(second.clone(), first.clone());
            x.subtract([second.start, 0], &coupling.times(machine, x.block(first, 0..x.cols))?);
            return self.solve_rows(machine, x, second);
        }
        in_vectors!(for step in 0..rows.len() {
            let row = if is_lower { rows.start + step } else { rows.end - 1 - step };
            for solved in if is_lower { rows.start..row } else { row + 1..rows.end } {
                let [target, known] = x.two_rows(row, solved);
                subtract_multiple(target, self.block.at(row, solved), known);
            }
            if !self.has_unit_diagonal {
                divide(&mut x[row], self.block.at(row, row));
            }
        });
        Ok(())
    }
}

/// Gaussian elimination with partial pivoting.
pub(super) struct Lu<T> {
    pub factors: Matrix<T>,
    /// Which row of the matrix each row of the factors is.
    pub order: Vec<usize>,
    is_odd: bool,
}

impl<T: Field> Lu<T> {
    pub fn of(machine: &dyn Machine, a: Block<T>) -> Result<Self> {
        let mut order = try_filled(0, a.rows)?;
        order.iter_mut().enumerate().for_each(|(row, place)| *place = row);
        let mut lu = Self { factors: Matrix::copy_of(a)?, order, is_odd: false };
        lu.eliminate(machine, 0..a.cols)?;
        Ok(lu)
    }

    fn eliminate(&mut self, machine: &dyn Machine, cols: Range<usize>) -> Result<()> {
        if cols.len() <= NARROW {
            cols.clone().for_each(|col| self.eliminate_column(col, cols.end));
            return Ok(());
        }
        let [left, right] = halves(&cols);
        self.eliminate(machine, left.clone())?;
        let a = &mut self.factors;
        let mut upper = Matrix::copy_of(a.block(left.clone(), right.clone()))?;
        Triangular::unit_lower(a.block(left.clone(), left.clone())).solve(machine, &mut upper)?;
        for (k, row) in left.clone().enumerate() {
            a[row][right.clone()].copy_from_slice(&upper[k]);
        }
        let update = a.block(right.start..a.rows, left).times(machine, upper.whole())?;
        a.subtract([right.start; 2], &update);
        self.eliminate(machine, right)
    }

    /// Clears what is below the diagonal, and updates the later columns up to `end`.
    fn eliminate_column(&mut self, col: usize, end: usize) {
        let a = &mut self.factors;
        let (mut best, mut most) = (col, a[col][col].size());
        for row in col + 1..a.rows {
            let size = a[row][col].size();
            if size > most || size.is_nan() {
                (best, most) = (row, size);
            }
        }
        if most == 0.0 {
            return;
        }
        a.swap_rows(col, best);
        self.order.swap(col, best);
        self.is_odd ^= best != col;
        for row in col + 1..a.rows {
            let [pivot, target] = a.two_rows(col, row);
            let factor = target[col].over(pivot[col]);
            target[col] = factor;
            subtract_multiple(&mut target[col + 1..end], factor, &pivot[col + 1..end]);
        }
    }

    fn pivots(&self) -> impl Iterator<Item = T> {
        (0..self.factors.rows).map(|i| self.factors[i][i])
    }

    pub fn invertible(self) -> Result<Self> {
        if self.pivots().any(|pivot| pivot == T::ZERO) { Err(not_invertible()) } else { Ok(self) }
    }

    /// The determinant as a moderate number, and the power of two that it leaves out.
    fn scaled_determinant(&self) -> (T, i32) {
        let (mut product, mut exponent) = (if self.is_odd { -T::ONE } else { T::ONE }, 0);
        let mut moderate = |x: T| {
            if (1e-100..1e100).contains(&x.l1_norm()) {
                return x;
            }
            let shift = libm::frexp(x.size()).1;
            exponent += shift;
            times_power_of_two(x, -shift)
        };
        for pivot in self.pivots() {
            let pivot = moderate(pivot);
            product = moderate(product * pivot);
        }
        (product, exponent)
    }

    pub fn determinant(&self) -> T {
        let (product, exponent) = self.scaled_determinant();
        times_power_of_two(product, exponent)
    }

    pub fn log_determinant(&self) -> (T, f64) {
        let (product, exponent) = self.scaled_determinant();
        let size = product.size();
        let sign = match size {
            0.0 => T::ZERO,
            f64::INFINITY if product.im() == 0.0 => product.re().signum().into(),
            _ => product / size,
        };
        (sign, size.ln() + f64::from(exponent) * std::f64::consts::LN_2)
    }

    pub fn solve(&self, machine: &dyn Machine, b: Block<T>) -> Result<Matrix<T>> {
        let mut x = Matrix::zeros(b.rows, b.cols)?;
        for (row, &source) in self.order.iter().enumerate() {
            b.part(source..source + 1, 0..b.cols).copy_to(&mut x[row]);
        }
        Triangular::unit_lower(self.factors.whole()).solve(machine, &mut x)?;
        Triangular::new(self.factors.whole(), Triangle::Upper).solve(machine, &mut x)?;
        Ok(x)
    }
}

fn times_power_of_two<T: Field>(x: T, exponent: i32) -> T {
    let mut result = [x];
    for part in bytemuck::cast_slice_mut::<T, f64>(&mut result) {
        *part = libm::ldexp(*part, exponent);
    }
    result[0]
}

pub(super) fn cholesky<T: Field>(machine: &dyn Machine, a: Block<T>) -> Result<Matrix<T>> {
    let mut lower = Matrix::copy_of(a)?;
    let is_definite = factor_columns(machine, &mut lower, 0..a.cols)?;
    for row in 0..a.rows {
        lower[row][row + 1..].fill(T::ZERO);
        if !is_definite {
            lower[row][..=row].fill(T::NAN);
        }
    }
    Ok(lower)
}

/// Says whether every pivot was positive.
fn factor_columns<T: Field>(
    machine: &dyn Machine,
    a: &mut Matrix<T>,
    cols: Range<usize>,
) -> Result<bool> {
    if cols.len() > NARROW {
        let [left, right] = halves(&cols);
        if !factor_columns(machine, a, left.clone())? {
            return Ok(false);
        }
        let below = a.block(right.start..a.rows, left.clone());
        let update = below.times(machine, a.block(right.clone(), left).adjoint())?;
        a.subtract([right.start; 2], &update);
        return factor_columns(machine, a, right);
    }
    for col in cols.clone() {
        let done = &a[col][cols.start..col];
        let pivot = (a[col][col] - dot(done, done)).re();
        if pivot <= 0.0 || pivot.is_nan() {
            return Ok(false);
        }
        let root = pivot.sqrt();
        a[col][col] = root.into();
        for row in col + 1..a.rows {
            let [own, target] = a.two_rows(col, row);
            target[col] = (target[col] - dot(&own[cols.start..col], &target[cols.start..])) / root;
        }
    }
    Ok(true)
}
