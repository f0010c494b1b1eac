//! Linear systems.

use ge_ir::{DataType, TypeSet};
use ge_prim::MatrixRoutine::{self, *};
use ge_prim::{Lowering, Outputs, Result, Scalar, Triangle, ValueId};

use super::batches::{adjoint, diagonal_test, doubled, matrices, run, split_shape, square};
use crate::arguments::{one_value, promoted};
use crate::idioms::Idioms;

/// The coefficients and `rhs` in one type. That axis of the matrices counts the equations.
fn system(cx: &mut Lowering, port: &str, equations: usize) -> Result<[ValueId; 2]> {
    let [a, b] = promoted(cx, [port, "rhs"])?;
    matrices(cx, port)?;
    matrices(cx, "rhs")?;
    let ((_, sides), (_, [rows, _])) = (split_shape(cx, a)?, split_shape(cx, b)?);
    cx.require_equal(rows, &sides[equations], "`rhs` needs one row for each equation")?;
    Ok([a, b])
}

fn solution(cx: &mut Lowering, routine: MatrixRoutine, [a, b]: [ValueId; 2]) -> Result<Outputs> {
    let x = run(cx, routine, &[a, b])?[0];
    cx.cast_all([x], a)
}

fn adjoint_if_asked(cx: &mut Lowering, a: ValueId) -> Result<ValueId> {
    if cx.attr("adjoint")? { adjoint(cx, a) } else { Ok(a) }
}

fn triangle(is_lower: bool) -> Triangle {
    if is_lower { Triangle::Lower } else { Triangle::Upper }
}

pub fn inverse(cx: &mut Lowering) -> Result<Outputs> {
    let x = square(cx, "x")?;
    let (a, is_diagonal) = (adjoint_if_asked(cx, x)?, diagonal_test(cx, x, Scalar::Eq)?);
    let identity = cx.cast(is_diagonal, cx.data_type(x))?;
    solution(cx, Solve, [a, identity])
}

pub fn general(cx: &mut Lowering) -> Result<Outputs> {
    let [a, b] = system(cx, "matrix", 0)?;
    square(cx, "matrix")?;
    let a = adjoint_if_asked(cx, a)?;
    solution(cx, Solve, [a, b])
}

pub fn triangular(cx: &mut Lowering) -> Result<Outputs> {
    let [a, b] = system(cx, "matrix", 0)?;
    square(cx, "matrix")?;
    let is_lower = cx.attr::<bool>("lower")? != cx.attr::<bool>("adjoint")?;
    let a = adjoint_if_asked(cx, a)?;
    solution(cx, TriangularSolve(triangle(is_lower)), [a, b])
}

pub fn banded(cx: &mut Lowering) -> Result<Outputs> {
    let [bands, rhs] = promoted(cx, ["bands", "rhs"])?;
    matrices(cx, "bands")?;
    let last = cx.rank(bands)? - 1;
    if cx.rank(rhs)? == last {
        let columns = cx.unsqueeze(rhs, last)?;
        let x = cx.lower_with(&[("rhs", columns)], banded)?[0];
        return Ok(cx.squeeze(x, &[last])?.into());
    }
    let (_, [count, _]) = split_shape(cx, bands)?;
    cx.require_at_least(count, 1, "`bands` needs the main diagonal")?;
    let (triangle, adjoint) = (triangle(cx.attr("lower")?), cx.attr("adjoint")?);
    let operands = system(cx, "bands", 1)?;
    solution(cx, BandedSolve { triangle, adjoint }, operands)
}

pub fn tridiagonal(cx: &mut Lowering) -> Result<Outputs> {
    let (operands, pivoting) = (system(cx, "diagonals", 1)?, cx.attr("partial_pivoting")?);
    let (_, [count, _]) = split_shape(cx, operands[0])?;
    cx.require_equal(count, 3, "`diagonals` needs a row for each of three diagonals")?;
    solution(cx, TridiagonalSolve { pivoting }, operands)
}

pub fn least_squares(cx: &mut Lowering) -> Result<Outputs> {
    let ([matrix, rhs], penalty) = (system(cx, "matrix", 0)?, one_value(cx, "l2")?);
    cx.require_type(penalty, TypeSet::FLOATS, "l2")?;
    if !cx.attr("fast")? {
        let is_double = cx.data_type(matrix).part() == DataType::Float64;
        let precision = if is_double { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        return solution(cx, LeastSquares { precision }, [matrix, rhs]);
    }
    let (a, b) = (doubled(cx, matrix)?, doubled(cx, rhs)?);
    let (back, (_, [rows, columns])) = (adjoint(cx, a)?, split_shape(cx, a)?);
    let is_tall = cx.is_at_most(columns, rows).unwrap_or(true);
    let gram = if is_tall { cx.matmul(back, a)? } else { cx.matmul(a, back)? };
    let (is_diagonal, penalty) =
        (diagonal_test(cx, gram, Scalar::Eq)?, cx.cast(penalty, cx.data_type(a))?);
    let ridge = cx.select_or(is_diagonal, penalty, 0.0)?;
    let (gram, sides) = (cx.add(gram, ridge)?, if is_tall { cx.matmul(back, b)? } else { b });
    let solved = run(cx, Solve, &[gram, sides])?[0];
    let x = if is_tall { solved } else { cx.matmul(back, solved)? };
    cx.cast_all([x], matrix)
}
