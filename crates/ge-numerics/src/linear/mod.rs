//! Dense linear algebra on real and complex matrices. Large work is cast as matrix products.

mod banded;
mod elimination;
mod field;
mod householder;
mod matrix;
mod rotations;
mod spectral;
mod square_root;
mod vectors;

use ge_ir::{Code, Diagnostic, Result};
use num_complex::Complex64;

use field::Field;
use matrix::Matrix;
pub use matrix::{Block, Machine, PlainLoops};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    Lower,
    Upper,
}

/// Work on a matrix `a` of `m` by `n`. A solver also takes right-hand sides `b`, and gives `x`.
///
/// Below, `p` is the lesser of `m` and `n`. With `full`, an orthogonal factor is square, and
/// otherwise it has `p` columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixRoutine {
    /// The lower factor, from the lower triangle. It is NaN unless `a` is positive definite.
    Cholesky,
    /// Both factors in one matrix, and then which row of `a` each row is.
    Lu,
    Determinant,
    /// The determinant's sign, and the logarithm of its size.
    LogDeterminant,
    Solve,
    TriangularSolve(Triangle),
    /// `a` holds a triangular matrix's diagonals, from the highest. Those above the main one are
    /// padded at their ends, and those below it at their starts.
    BandedSolve {
        triangle: Triangle,
        adjoint: bool,
    },
    /// `a` holds the three diagonals, padded in the same way. `x` is NaN if a pivot is 0.
    TridiagonalSolve {
        pivoting: bool,
    },
    /// The least `x` of least residual. The rank is judged at a precision of that many bits.
    LeastSquares {
        precision: u32,
    },
    /// `q`, then `r`.
    Qr {
        full: bool,
    },
    /// From the lower triangle of a Hermitian matrix: the rising eigenvalues, then the vectors.
    Eigen {
        vectors: bool,
    },
    /// The falling singular values, then `u` and `v`.
    Svd {
        vectors: bool,
        full: bool,
    },
    /// The principal root. It is NaN where a real matrix has no real one.
    SquareRoot,
}

/// Matrices in row-major order, as `[count, rows, columns, parts]`. A complex number has two parts.
#[derive(Clone, Copy)]
pub struct Matrices<'a> {
    pub numbers: &'a [f64],
    pub shape: &'a [usize],
}

impl<'a> Matrices<'a> {
    /// A single matrix serves for every index.
    fn get<T: Field>(self, index: usize) -> Block<'a, T> {
        let (count, rows, cols) = (self.shape[0], self.shape[1], self.shape[2]);
        let length = rows * cols * self.shape[3];
        let start = if count == 1 { 0 } else { index * length };
        Block::dense(bytemuck::cast_slice(&self.numbers[start..][..length]), rows, cols)
    }
}

impl MatrixRoutine {
    pub fn arity(self) -> usize {
        use MatrixRoutine::*;
        match self {
            Solve | TriangularSolve(_) | BandedSolve { .. } | TridiagonalSolve { .. } => 2,
            LeastSquares { .. } => 2,
            _ => 1,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cholesky => "cholesky",
            Self::Lu => "lu",
            Self::Determinant | Self::LogDeterminant => "determinant",
            Self::LeastSquares { .. } => "leastsquares",
            Self::Qr { .. } => "qr",
            Self::Eigen { .. } => "eigen",
            Self::Svd { .. } => "svd",
            Self::SquareRoot => "squareroot",
            _ => "solve",
        }
    }

    /// Fills `results`, which cannot be empty, with those of the matrices at `index`, one after another.
    pub fn apply(
        self,
        machine: &dyn Machine,
        operands: &[Matrices],
        index: usize,
        results: &mut [f64],
    ) -> Result<()> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        if a.shape[3] == 1 {
            return self.run::<f64>(machine, a.get(index), b.get(index), Results(results));
        }
        let results = Results(bytemuck::cast_slice_mut(results));
        self.run::<Complex64>(machine, a.get(index), b.get(index), results)
    }

    fn run<T: Field>(
        self,
        machine: &dyn Machine,
        a: Block<T>,
        b: Block<T>,
        mut results: Results<T>,
    ) -> Result<()> {
        match self {
            Self::Cholesky => results.put(elimination::cholesky(machine, a)?.whole()),
            Self::Lu => {
                let lu = elimination::Lu::of(machine, a)?.invertible()?;
                results.put(lu.factors.whole());
                results.put_reals(lu.order.iter().map(|&row| row as f64));
            }
            Self::Determinant => results.0[0] = elimination::Lu::of(machine, a)?.determinant(),
            Self::LogDeterminant => {
                let (sign, logarithm) = elimination::Lu::of(machine, a)?.log_determinant();
                results.0.copy_from_slice(&[sign, logarithm.into()]);
            }
            Self::Solve => {
                let lu = elimination::Lu::of(machine, a)?.invertible()?;
                results.put(lu.solve(machine, b)?.whole());
            }
            Self::TriangularSolve(triangle) => {
                let mut x = Matrix::copy_of(b)?;
                elimination::Triangular::new(a, triangle).solve(machine, &mut x)?;
                results.put(x.whole());
            }
            Self::BandedSolve { triangle, adjoint } => {
                results.put(banded::triangular(a, triangle, adjoint, b)?.whole());
            }
            Self::TridiagonalSolve { pivoting } => match banded::tridiagonal(a, pivoting, b)? {
                Some(x) => results.put(x.whole()),
                None => results.give_up(),
            },
            Self::LeastSquares { .. } if !a.is_finite() => results.give_up(),
            Self::LeastSquares { precision } => {
                let tolerance = libm::ldexp(a.rows.min(a.cols) as f64, 1 - precision as i32);
                let x = householder::least_squares(machine, a, b, tolerance)?;
                results.put(x.whole().transposed());
            }
            Self::Qr { full } => {
                let (q, r) = householder::qr(machine, Matrix::copy_of(a.transposed())?)?;
                let count = if full { a.rows } else { a.rows.min(a.cols) };
                results.put(q.first_columns(machine, count)?.whole().transposed());
                results.put(r.block(0..a.cols, 0..count).transposed());
            }
            Self::Eigen { vectors } => spectral::eigen(machine, a, vectors, results)?,
            Self::Svd { vectors, full } => spectral::svd(machine, a, vectors, full, results)?,
            Self::SquareRoot => square_root::principal(machine, a, results)?,
        }
        Ok(())
    }
}

/// What is still to be written.
struct Results<'a, T>(&'a mut [T]);

impl<'a, T: Field> Results<'a, T> {
    fn next(&mut self, count: usize) -> &'a mut [T] {
        self.0.split_off_mut(..count).expect("the shape rule has made room")
    }

    fn put(&mut self, block: Block<T>) {
        block.copy_to(self.next(block.rows * block.cols));
    }

    fn put_reals(&mut self, numbers: impl ExactSizeIterator<Item = f64>) {
        self.next(numbers.len()).iter_mut().zip(numbers).for_each(|(to, x)| *to = x.into());
    }

    fn give_up(self) {
        self.0.fill(T::NAN);
    }
}

fn not_invertible() -> Diagnostic {
    Diagnostic::new(Code::BadValue, "a matrix is not invertible")
}

/// Counts the sweeps of an iteration, which takes two or three for each of `size` values.
struct Patience(usize);

impl Patience {
    fn for_size(size: usize) -> Self {
        Self(40 * size + 100)
    }

    fn spend(&mut self) -> Result<()> {
        let failure = || Diagnostic::new(Code::BadValue, "a factorisation does not converge");
        self.0 = self.0.checked_sub(1).ok_or_else(failure)?;
        Ok(())
    }
}
