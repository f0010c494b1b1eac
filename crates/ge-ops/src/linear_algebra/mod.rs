//! Factorisations, determinants and linear systems. All compute in float64 or complex128.

mod batches;
mod solvers;

use ge_ir::{DataType, TypeSet};
use ge_prim::MatrixRoutine::{self, *};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, Triangle, ValueId};

use crate::arguments::promoted;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, op};
use batches::{adjoint, diagonal_test, matrices, rounded, run, square};

pub(crate) const OPERATORS: Table = &[
    op("Cholesky", |cx| of_square(cx, "x", Cholesky)),
    op("CholeskyGrad", cholesky_grad),
    op("Lu", lu),
    op("Qr", qr),
    op("SelfAdjointEig", eigen),
    op("Svd", svd),
    op("MatrixDeterminant", determinant),
    op("LogMatrixDeterminant", |cx| of_square(cx, "x", LogDeterminant)),
    op("Slogdet", |cx| of_square(cx, "x", LogDeterminant)),
    op("MatrixSquareRoot", |cx| of_square(cx, "input", SquareRoot)),
    op("MatrixInverse", solvers::inverse),
    op("Pinverse", pseudo_inverse),
    op("MatrixSolve", solvers::general),
    op("MatrixSolveLs", solvers::least_squares),
    op("MatrixTriangularSolve", solvers::triangular),
    op("BandedTriangularSolve", solvers::banded),
    op("TridiagonalSolve", solvers::tridiagonal),
    op("Ger", outer_product),
];

fn of_square(cx: &mut Lowering, port: &str, routine: MatrixRoutine) -> Result<Outputs> {
    let x = square(cx, port)?;
    let results = run(cx, routine, &[x])?;
    rounded(cx, results, x)
}

pub(crate) fn determinant(cx: &mut Lowering) -> Result<Outputs> {
    of_square(cx, "x", Determinant)
}

fn lu(cx: &mut Lowering) -> Result<Outputs> {
    let indices = TypeSet::of(&[DataType::Int32, DataType::Int64]);
    let (x, index_type) = (cx.input("input")?, cx.type_attr("output_idx_type", indices)?);
    cx.output_types(&[cx.data_type(x), index_type]);
    let x = square(cx, "input")?;
    let results = run(cx, Lu, &[x])?;
    let order = cx.real_part(results[1])?;
    Ok([cx.cast(results[0], cx.data_type(x))?, cx.cast(order, index_type)?].into())
}

fn qr(cx: &mut Lowering) -> Result<Outputs> {
    let (x, full) = (matrices(cx, "x")?, cx.attr("full_matrices")?);
    let results = run(cx, Qr { full }, &[x])?;
    rounded(cx, results, x)
}

/// Outputs that were not asked for are empty vectors.
fn with_empty_rest(cx: &mut Lowering, routine: MatrixRoutine, x: ValueId) -> Result<Outputs> {
    let mut results = run(cx, routine, &[x])?;
    results.resize(cx.prototype().outputs.len(), cx.full(0.0, cx.data_type(x), &[Dim::ZERO])?);
    rounded(cx, results, x)
}

fn eigen(cx: &mut Lowering) -> Result<Outputs> {
    let (x, vectors) = (square(cx, "x")?, cx.attr("compute_v")?);
    with_empty_rest(cx, Eigen { vectors }, x)
}

fn svd(cx: &mut Lowering) -> Result<Outputs> {
    let (vectors, full) = (cx.attr("compute_uv")?, cx.attr("full_matrices")?);
    let x = matrices(cx, "x")?;
    with_empty_rest(cx, Svd { vectors, full }, x)
}

fn pseudo_inverse(cx: &mut Lowering) -> Result<Outputs> {
    let x = matrices(cx, "x")?;
    let (results, last) = (run(cx, Svd { vectors: true, full: false }, &[x])?, cx.rank(x)? - 1);
    let values = cx.unsqueeze(results[0], last - 1)?;
    let largest = cx.reduce(Reduction::Max, values, &[last])?;
    let least = cx.map_with(Scalar::Mul, largest, cx.attr::<f64>("rcond")?.max(0.0))?;
    let (counts, scaled) = (cx.map(Scalar::Lt, [least, values])?, cx.div(results[2], values)?);
    let (scaled, back) = (cx.select_or(counts, scaled, 0.0)?, adjoint(cx, results[1])?);
    let y = cx.matmul(scaled, back)?;
    cx.cast_all([y], x)
}

/// With `P` the lower triangle of `Lᵀ G`, of which the diagonal is halved, it is the symmetric part
/// of `L⁻ᵀ P L⁻¹`.
fn cholesky_grad(cx: &mut Lowering) -> Result<Outputs> {
    let [x, grad] = promoted(cx, ["x", "grad"])?;
    square(cx, "x")?;
    cx.require_lengths(grad, &cx.shape(x)?, "grad")?;
    let is_lower = diagonal_test(cx, x, Scalar::Le)?;
    let (lower, grad) = (cx.select_or(is_lower, x, 0.0)?, cx.select_or(is_lower, grad, 0.0)?);
    let (lower, grad) = (cx.widen(lower)?, cx.widen(grad)?);
    let upper = cx.swap_last_axes(lower)?;
    let product = cx.matmul(upper, grad)?;
    // `P + Pᵀ` is the product's lower triangle, mirrored.
    let mirrored = cx.swap_last_axes(product)?;
    let symmetric = cx.select(is_lower, product, mirrored)?;
    let half_solved = run(cx, TriangularSolve(Triangle::Upper), &[upper, symmetric])?[0];
    let half_solved = cx.swap_last_axes(half_solved)?;
    let solved = run(cx, TriangularSolve(Triangle::Upper), &[upper, half_solved])?[0];
    let mirrored = cx.swap_last_axes(solved)?;
    let sum = cx.add(solved, mirrored)?;
    let y = cx.map_with(Scalar::Mul, sum, 0.25)?;
    cx.cast_all([y], x)
}

fn outer_product(cx: &mut Lowering) -> Result<Outputs> {
    let [column, row] = promoted(cx, ["x1", "x2"])?;
    for port in ["x1", "x2"] {
        cx.ranked_input(port, 1..=1)?;
    }
    let column = cx.unsqueeze(column, 1)?;
    Ok(cx.mul(column, row)?.into())
}
