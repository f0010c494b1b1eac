//! Eigenvalues of Hermitian matrices, and singular values. Reflections bring a matrix to two real
//! diagonals, and rotations finish.

use ge_ir::{Result, try_filled};

use super::Results;
use super::field::{Field, dot, subtract_multiple};
use super::householder::Reflections;
use super::matrix::{Block, Machine, Matrix};
use super::rotations::{Basis, TwoDiagonals};
use super::vectors::in_vectors;

/// The positions of the values, by rising `key`.
fn ranking(values: &[f64], key: fn(f64) -> f64) -> Result<Vec<usize>> {
    let mut order = try_filled(0, values.len())?;
    order.iter_mut().enumerate().for_each(|(position, place)| *place = position);
    order.sort_unstable_by(|&a, &b| key(values[a]).total_cmp(&key(values[b])).then(a.cmp(&b)));
    Ok(order)
}

fn is_finite(form: &TwoDiagonals) -> bool {
    form.main.iter().chain(&form.upper).all(|x| x.is_finite())
}

/// `Q` and `Qᴴ A Q`, from the lower triangle.
fn tridiagonal<T: Field>(a: Block<T>) -> Result<(Reflections<T>, TwoDiagonals)> {
    let (size, mut columns) = (a.rows, Matrix::copy_of(a.transposed())?);
    let (mut q, mut form) = (Reflections::new(size - 1, size, 1)?, TwoDiagonals::zeros(size)?);
    let mut room = try_filled(T::ZERO, size)?;
    for j in 0..size - 1 {
        form.upper[j] = q.aim(j, columns[j][j + 1..].iter().copied());
        let ((factor, v), w) = (q.get(j), &mut room[j + 1..]);
        w.fill(T::ZERO);
        in_vectors!(for (k, column) in (j + 1..size).enumerate() {
            let (diagonal, below) = (columns[column][column].re(), &columns[column][column + 1..]);
            w[k] += v[k] * diagonal + dot(below, &v[k + 1..]);
            subtract_multiple(&mut w[k + 1..], -v[k], below);
        });
        w.iter_mut().for_each(|w| *w *= factor);
        subtract_multiple(w, factor * dot(w, v) * 0.5, v);
        in_vectors!(for (k, column) in (j + 1..size).enumerate() {
            let (by_v, by_w) = (w[k].conj(), v[k].conj());
            for ((x, &v), &w) in columns[column][column..].iter_mut().zip(&v[k..]).zip(&w[k..]) {
                *x -= v * by_v + w * by_w;
            }
        });
    }
    form.main.iter_mut().enumerate().for_each(|(j, x)| *x = columns[j][j].re());
    Ok((q, form))
}

pub(super) fn eigen<T: Field>(
    machine: &dyn Machine,
    a: Block<T>,
    vectors: bool,
    mut results: Results<T>,
) -> Result<()> {
    let (q, mut form) = tridiagonal(a)?;
    if !is_finite(&form) {
        results.give_up();
        return Ok(());
    }
    let mut basis = Basis::new(machine, if vectors { a.rows } else { 0 })?;
    form.find_eigenvalues(&mut basis)?;
    let order = ranking(&form.main, |x| x)?;
    results.put_reals(order.iter().map(|&j| form.main[j]));
    if vectors {
        let mut columns = Matrix::zeros(a.rows, a.rows)?;
        basis.write(&order, |_| 1.0, &mut columns);
        q.apply(machine, &mut columns)?;
        results.put(columns.whole().transposed());
    }
    Ok(())
}

/// `[Q, P]` and `Qᴴ A P`, of a matrix that is no wider than it is tall.
fn bidiagonal<T: Field>(a: Block<T>) -> Result<([Reflections<T>; 2], TwoDiagonals)> {
    let (mut columns, mut room) = (Matrix::copy_of(a.transposed())?, try_filled(T::ZERO, a.rows)?);
    let mut left = Reflections::new(a.cols, a.rows, 0)?;
    let mut right = Reflections::new(a.cols.saturating_sub(1), a.cols, 1)?;
    let mut form = TwoDiagonals::zeros(a.cols)?;
    for j in 0..a.cols {
        left.clear_column(j, &mut columns, a.cols);
        form.main[j] = columns[j][j].re();
        if j + 1 < a.cols {
            form.upper[j] = right.aim(j, (j + 1..a.cols).map(|column| columns[column][j].conj()));
            right.reflect_rows(j, &mut columns, j + 1, &mut room);
        }
    }
    Ok(([left, right], form))
}

pub(super) fn svd<T: Field>(
    machine: &dyn Machine,
    a: Block<T>,
    vectors: bool,
    full: bool,
    mut results: Results<T>,
) -> Result<()> {
    let is_wide = a.cols > a.rows;
    let a = if is_wide { a.adjoint() } else { a };
    let ([q, p], mut form) = bidiagonal(a)?;
    if !is_finite(&form) {
        results.give_up();
        return Ok(());
    }
    let size = if vectors { a.cols } else { 0 };
    let (mut left, mut right) = (Basis::new(machine, size)?, Basis::new(machine, size)?);
    form.find_singular_values(&mut left, &mut right)?;
    let order = ranking(&form.main, |x| -x.abs())?;
    results.put_reals(order.iter().map(|&j| form.main[j].abs()));
    if vectors {
        let mut u = Matrix::identity(if full { a.rows } else { a.cols }, a.rows)?;
        let mut v = Matrix::zeros(a.cols, a.cols)?;
        left.write(&order, |j| form.main[j].signum(), &mut u);
        right.write(&order, |_| 1.0, &mut v);
        q.apply(machine, &mut u)?;
        p.apply(machine, &mut v)?;
        for columns in if is_wide { [v, u] } else { [u, v] } {
            results.put(columns.whole().transposed());
        }
    }
    Ok(())
}
