//! Plane rotations, and the shifted QR iterations that diagonalise with them.

use ge_ir::{Result, try_filled};

use super::Patience;
use super::field::{Field, hypotenuse, largest};
use super::matrix::{Machine, Matrix};
use super::vectors::in_vectors;

/// How many columns of a basis go through a batch of rotations together, staying in the cache.
const STRIP: usize = 32;
const BATCH: usize = 1 << 14;

#[derive(Clone, Copy)]
struct Rotation {
    cos: f64,
    sin: f64,
}

impl Rotation {
    /// The one that takes `(x, y)` to `(length, 0)`, and that length.
    fn onto_first(x: f64, y: f64) -> (Self, f64) {
        match hypotenuse(x, y) {
            0.0 => (Self { cos: 1.0, sin: 0.0 }, 0.0),
            length => (Self { cos: x / length, sin: y / length }, length),
        }
    }

    #[inline(always)]
    fn of(self, x: f64, y: f64) -> (f64, f64) {
        (self.cos * x + self.sin * y, self.cos * y - self.sin * x)
    }
}

/// Vectors that start as the identity's rows, and are rotated in pairs.
pub(super) struct Basis<'a> {
    machine: &'a dyn Machine,
    /// It is 0 if nobody wants the vectors.
    size: usize,
    /// For each strip of columns, its part of every row.
    strips: Vec<[f64; STRIP]>,
    pending: Vec<([usize; 2], Rotation)>,
}

impl<'a> Basis<'a> {
    pub fn new(machine: &'a dyn Machine, size: usize) -> Result<Self> {
        let mut strips = try_filled([0.0; STRIP], size * size.div_ceil(STRIP))?;
        (0..size).for_each(|i| strips[i / STRIP * size + i][i % STRIP] = 1.0);
        Ok(Self { machine, size, strips, pending: Vec::new() })
    }

    fn rotate(&mut self, rows: [usize; 2], rotation: Rotation) {
        if self.size > STRIP {
            self.pending.push((rows, rotation));
        } else if self.size > 0 {
            rotate_strip(&mut self.strips, rows, rotation, self.size);
        }
        if self.pending.len() == BATCH {
            self.catch_up();
        }
    }

    fn catch_up(&mut self) {
        let (pending, nanos) = (&self.pending, self.pending.len() * self.size / 3);
        if !pending.is_empty() {
            self.machine.for_chunks(
                self.strips.as_flattened_mut(),
                self.size * STRIP,
                nanos,
                &|x| {
                    let strip = x.as_chunks_mut().0;
                    in_vectors!(for &(rows, rotation) in pending {
                        rotate_strip(strip, rows, rotation, STRIP);
                    });
                },
            );
        }
        self.pending.clear();
    }

    /// Puts the vectors, in that order and each times its sign, in a corner of `target`.
    pub fn write<T: Field>(
        mut self,
        order: &[usize],
        sign: impl Fn(usize) -> f64,
        target: &mut Matrix<T>,
    ) {
        self.catch_up();
        for (place, &row) in order.iter().enumerate() {
            let entries = self.strips[row..].iter().step_by(self.size).flatten();
            let (to, sign) = (target[place][..self.size].iter_mut(), sign(row));
            to.zip(entries).for_each(|(to, &x)| *to = (x * sign).into());
        }
    }
}

#[inline(always)]
fn rotate_strip(strip: &mut [[f64; STRIP]], rows: [usize; 2], rotation: Rotation, width: usize) {
    let [x, y] = strip.get_disjoint_mut(rows).expect("the rows differ");
    let [x, y] = [x, y].map(|row| &mut row.as_chunks_mut::<4>().0[..width.div_ceil(4)]);
    for (x, y) in x.iter_mut().zip(y) {
        let turned = [0, 1, 2, 3].map(|i| rotation.of(x[i], y[i]));
        (*x, *y) = (turned.map(|pair| pair.0), turned.map(|pair| pair.1));
    }
}

/// A real matrix of a diagonal and the one above it, which is mirrored if the matrix is symmetric.
pub(super) struct TwoDiagonals {
    pub main: Vec<f64>,
    /// Its last entry is 0.
    pub upper: Vec<f64>,
}

impl TwoDiagonals {
    pub fn zeros(size: usize) -> Result<Self> {
        Ok(Self { main: try_filled(0.0, size)?, upper: try_filled(0.0, size)? })
    }

    /// Calls `sweep` with the first and last row of the lowest undivided block, until none is left.
    fn diagonalise(&mut self, mut sweep: impl FnMut(&mut Self, usize, usize)) -> Result<()> {
        let size = largest(&self.main).max(largest(&self.upper));
        let scale = libm::ldexp(1.0, libm::frexp(size).1 - 1);
        self.main.iter_mut().chain(&mut self.upper).for_each(|x| *x /= scale);
        let mut patience = Patience::for_size(self.main.len());
        for last in (1..self.main.len()).rev() {
            while !self.splits_after(last - 1) {
                let split = (0..last - 1).rfind(|&row| self.splits_after(row));
                split.iter().for_each(|&row| self.upper[row] = 0.0);
                patience.spend()?;
                sweep(self, split.map_or(0, |row| row + 1), last);
            }
        }
        self.main.iter_mut().for_each(|x| *x *= scale);
        Ok(())
    }

    fn splits_after(&self, row: usize) -> bool {
        let beside = self.main[row].abs() + self.main[row + 1].abs();
        self.upper[row].abs() <= f64::EPSILON * (beside / 2.0 + f64::EPSILON)
    }

    /// Leaves the eigenvalues of a symmetric matrix on the diagonal.
    pub fn find_eigenvalues(&mut self, basis: &mut Basis) -> Result<()> {
        self.diagonalise(|Self { main: d, upper: e }, first, last| {
            let shift = nearer_eigenvalue(d[last - 1], e[last - 1], d[last]);
            let (mut x, mut bulge) = (d[first] - shift, e[first]);
            for k in first..last {
                let (rotation @ Rotation { cos, sin }, length) = Rotation::onto_first(x, bulge);
                if k > first {
                    e[k - 1] = length;
                }
                let change = sin * (d[k + 1] - d[k]) + 2.0 * cos * e[k];
                (d[k], d[k + 1]) = (d[k] + sin * change, d[k + 1] - sin * change);
                e[k] = cos * change - e[k];
                x = e[k];
                if k + 1 < last {
                    (bulge, e[k + 1]) = rotation.of(0.0, e[k + 1]);
                }
                basis.rotate([k, k + 1], rotation);
            }
        })
    }

    /// Leaves the singular values on the diagonal, some of them negated.
    pub fn find_singular_values(&mut self, left: &mut Basis, right: &mut Basis) -> Result<()> {
        self.diagonalise(|Self { main: d, upper: e }, first, last| {
            // A 0 on the diagonal would stop the sweep, so its row is rotated away.
            if let Some(row) = (first..last).rfind(|&row| d[row].abs() <= f64::EPSILON / 4.0) {
                let mut stray = std::mem::take(&mut e[row]);
                d[row] = 0.0;
                for k in row + 1..=last {
                    let rotation;
                    (rotation, d[k]) = Rotation::onto_first(d[k], stray);
                    if k < last {
                        (e[k], stray) = rotation.of(e[k], 0.0);
                    }
                    left.rotate([k, row], rotation);
                }
                return;
            }
            let above = if last - 1 > first { e[last - 2] } else { 0.0 };
            let (a, b, c) = (d[last - 1], e[last - 1], d[last]);
            let shift = nearer_eigenvalue(a * a + above * above, a * b, c * c + b * b);
            let (mut x, mut bulge) = (d[first] * d[first] - shift, d[first] * e[first]);
            for k in first..last {
                let (mut rotation, length) = Rotation::onto_first(x, bulge);
                if k > first {
                    e[k - 1] = length;
                }
                right.rotate([k, k + 1], rotation);
                (x, e[k]) = rotation.of(d[k], e[k]);
                (bulge, d[k + 1]) = rotation.of(0.0, d[k + 1]);
                (rotation, d[k]) = Rotation::onto_first(x, bulge);
                left.rotate([k, k + 1], rotation);
                (e[k], d[k + 1]) = rotation.of(e[k], d[k + 1]);
                x = e[k];
                if k + 1 < last {
                    (bulge, e[k + 1]) = rotation.of(0.0, e[k + 1]);
                }
            }
        })
    }
}

/// Wilkinson's shift: the eigenvalue of `[[a, b], [b, c]]` that is nearer to `c`.
fn nearer_eigenvalue(a: f64, b: f64, c: f64) -> f64 {
    let half_gap = (a - c) / 2.0;
    c - b * (b / (half_gap + hypotenuse(half_gap, b).copysign(half_gap)))
}
