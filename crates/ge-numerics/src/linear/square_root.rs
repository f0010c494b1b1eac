//! The square root of a matrix, from that of its complex Schur form.

use ge_ir::{Result, try_filled};
use num_complex::Complex64;

use super::field::{Field, hypotenuse, largest, norm, subtract_multiple};
use super::householder::Reflections;
use super::matrix::{Block, Machine, Matrix};
use super::vectors::in_vectors;
use super::{Patience, Results};

/// Beside entries of about 1, an imaginary part this small is the root of a rounding error.
const ROUNDING: f64 = 1e-6;

pub(super) fn principal<T: Field>(
    machine: &dyn Machine,
    a: Block<T>,
    results: Results<T>,
) -> Result<()> {
    if !a.is_finite() {
        results.give_up();
        return Ok(());
    }
    let mut columns = Matrix::copy_of(a.transposed())?;
    let scale = libm::ldexp(1.0, (libm::frexp(largest(&columns.data)).1 - 1) / 2);
    columns.data.iter_mut().for_each(|x| *x = *x / scale / scale);
    let (mut q, mut room) =
        (Reflections::new(a.rows - 1, a.rows, 1)?, try_filled(T::ZERO, a.rows)?);
    for j in 0..a.rows - 1 {
        q.clear_column(j, &mut columns, a.rows);
        q.reflect_rows(j, &mut columns, 0, &mut room);
    }
    let mut form = widened(columns.whole().transposed())?;
    let mut basis = widened(q.first_columns(machine, a.rows)?.whole())?;
    triangulate(&mut form, &mut basis)?;
    take_root(&mut form);
    let half = basis.whole().transposed().times(machine, form.whole())?;
    let root = half.whole().times(machine, basis.whole().conjugated())?;
    let negligible = ROUNDING * largest(&root.data);
    for (to, &z) in results.0.iter_mut().zip(&root.data) {
        let Some(entry) = T::narrowed(z, negligible) else {
            results.give_up();
            break;
        };
        *to = entry * scale;
    }
    Ok(())
}

fn widened<T: Field>(block: Block<T>) -> Result<Matrix<Complex64>> {
    let mut matrix = Matrix::zeros(block.rows, block.cols)?;
    for row in 0..block.rows {
        matrix[row].iter_mut().enumerate().for_each(|(col, z)| *z = block.at(row, col).into());
    }
    Ok(matrix)
}

/// The unitary `[[cos, sin], [-conj(sin), cos]]`.
#[derive(Clone, Copy)]
struct Rotation {
    cos: f64,
    sin: Complex64,
}

impl Rotation {
    /// The one that takes `y` to 0.
    fn onto_first(x: Complex64, y: Complex64) -> Self {
        let (size, length) = (x.size(), hypotenuse(x.size(), y.size()));
        match size {
            0.0 => Self { cos: 0.0, sin: Complex64::ONE },
            _ => Self { cos: size / length, sin: x / size * y.conj() / length },
        }
    }

    fn conjugated(self) -> Self {
        Self { sin: self.sin.conj(), ..self }
    }

    #[inline(always)]
    fn of(self, x: Complex64, y: Complex64) -> (Complex64, Complex64) {
        (x * self.cos + self.sin * y, y * self.cos - self.sin.conj() * x)
    }

    /// Mixes a row with the next, from that column on.
    fn mix_rows(self, matrix: &mut Matrix<Complex64>, row: usize, first: usize) {
        let [x, y] = matrix.two_rows(row, row + 1);
        in_vectors!(for (x, y) in x[first..].iter_mut().zip(&mut y[first..]) {
            (*x, *y) = self.of(*x, *y);
        });
    }
}

/// Makes a Hessenberg matrix triangular by shifted QR sweeps. The `basis` holds columns as rows.
fn triangulate(h: &mut Matrix<Complex64>, basis: &mut Matrix<Complex64>) -> Result<()> {
    /// How many rows take their turns at a sweep's rotations, so that none waits for its last.
    const BAND: usize = 8;
    let (mut patience, floor) = (Patience::for_size(h.rows), f64::EPSILON * norm(&h.data));
    let mut rotations = try_filled(Rotation { cos: 1.0, sin: Complex64::ZERO }, h.rows)?;
    for last in (1..h.rows).rev() {
        for sweeps in 1.. {
            let splits_before = |&row: &usize| {
                let beside = h[row - 1][row - 1].l1_norm() + h[row][row].l1_norm();
                h[row][row - 1].l1_norm() <= f64::EPSILON * beside.max(floor)
            };
            let first = (1..=last).rfind(splits_before).unwrap_or(0);
            if first > 0 {
                h[first][first - 1] = Complex64::ZERO;
            }
            if first == last {
                break;
            }
            patience.spend()?;
            // An odd shift now and then breaks a cycle.
            let shift = match sweeps % 10 {
                0 => h[last][last] + Complex64::new(0.75, 0.4) * h[last][last - 1].size(),
                _ => nearer_eigenvalue(h, last),
            };
            (first..=last).for_each(|k| h[k][k] -= shift);
            for (k, kept) in (first..last).zip(&mut rotations[first..]) {
                let rotation = Rotation::onto_first(h[k][k], h[k + 1][k]);
                rotation.mix_rows(h, k, k);
                h[k + 1][k] = Complex64::ZERO;
                *kept = rotation.conjugated();
                kept.mix_rows(basis, k, 0);
            }
            let size = h.cols;
            for (band, rows) in h.data[..(last + 1) * size].chunks_mut(BAND * size).enumerate() {
                let start = first.max((band * BAND).saturating_sub(1));
                for (k, rotation) in (start..last).zip(&rotations[start..]) {
                    for row in rows.chunks_exact_mut(size) {
                        (row[k], row[k + 1]) = rotation.of(row[k], row[k + 1]);
                    }
                }
            }
            (first..=last).for_each(|k| h[k][k] += shift);
        }
    }
    Ok(())
}

/// The eigenvalue of the 2 by 2 block that ends at `last` which is nearer to its last entry.
fn nearer_eigenvalue(h: &Matrix<Complex64>, last: usize) -> Complex64 {
    let (corner, coupling) = (h[last][last], h[last - 1][last] * h[last][last - 1]);
    let half_gap = (h[last - 1][last - 1] - corner) / 2.0;
    let root = scalar_root(half_gap * half_gap + coupling);
    let divisor = if (half_gap * root.conj()).re < 0.0 { half_gap - root } else { half_gap + root };
    if divisor == Complex64::ZERO { corner } else { corner - coupling.over(divisor) }
}

/// A negative number has the root above the axis, whichever side rounding has left it on.
fn scalar_root(z: Complex64) -> Complex64 {
    let large = ((z.size() + z.re.abs()) / 2.0).sqrt();
    let small = if large == 0.0 { 0.0 } else { z.im / (2.0 * large) };
    match z.re < 0.0 {
        false => Complex64::new(large, small),
        true if z.im < 1e-13 * z.re => Complex64::new(-small, -large),
        true => Complex64::new(small, large),
    }
}

/// Replaces an upper triangle by its root, from the last row up.
fn take_root(t: &mut Matrix<Complex64>) {
    for i in (0..t.rows).rev() {
        t[i][i] = scalar_root(t[i][i]);
        for j in i + 1..t.rows {
            let [own, later] = t.two_rows(i, j);
            if own[j] != Complex64::ZERO {
                own[j] = own[j].over(own[i] + later[j]);
                let entry = own[j];
                subtract_multiple(&mut own[j + 1..], entry, &later[j + 1..]);
            }
        }
    }
}
