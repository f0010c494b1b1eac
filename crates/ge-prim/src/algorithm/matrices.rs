//! The shapes of what the matrix routines give.

use ge_numerics::MatrixRoutine;

use crate::{Dim, Symbols};

/// The shape of each result for one matrix of `[m, n]`, and right-hand sides of `sides` columns.
pub fn matrix_results(
    symbols: &mut Symbols,
    routine: MatrixRoutine,
    [m, n]: [&Dim; 2],
    sides: &Dim,
) -> Vec<Vec<Dim>> {
    use MatrixRoutine::*;
    let least = &symbols.min(m, n);
    let shapes = match routine {
        Cholesky | SquareRoot => vec![vec![n, n]],
        Lu => vec![vec![n, n], vec![n]],
        Determinant => vec![vec![]],
        LogDeterminant => vec![vec![], vec![]],
        Solve | TriangularSolve(_) | BandedSolve { .. } | TridiagonalSolve { .. } => {
            vec![vec![n, sides]]
        }
        LeastSquares { .. } => vec![vec![n, sides]],
        Qr { full: true } => vec![vec![m, m], vec![m, n]],
        Qr { full: false } => vec![vec![m, least], vec![least, n]],
        Eigen { vectors: true } => vec![vec![n], vec![n, n]],
        Eigen { vectors: false } => vec![vec![n]],
        Svd { vectors: false, .. } => vec![vec![least]],
        Svd { full: true, .. } => vec![vec![least], vec![m, m], vec![n, n]],
        Svd { full: false, .. } => vec![vec![least], vec![m, least], vec![n, least]],
    };
    shapes.into_iter().map(|shape| shape.into_iter().cloned().collect()).collect()
}
