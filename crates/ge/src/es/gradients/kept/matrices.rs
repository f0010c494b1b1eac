//! The derivatives of inverses, determinants, solvers and spectra.

use ge_prim::Dim;

use super::{ANY, Kept, Results, Rules, Writer, only};
use crate::Result;
use crate::es::TensorHolder;

pub(super) const RULES: Rules = &[
    (&["MatrixInverse"], 0, inverse),
    (&["MatrixDeterminant", "OnnxDet"], 0, |w, k| {
        log_determinant(op!(w, "Mul"(k.g, &k.y[0]))?, w, k)
    }),
    (&["LogMatrixDeterminant", "Slogdet"], 1, |w, k| log_determinant(k.g.clone(), w, k)),
    (&["MatrixSolve"], 0, |w, k| solve(w, k, "MatrixSolve")),
    (&["MatrixTriangularSolve"], 0, triangular_solve),
    (&["Cholesky"], 0, |w, k| {
        let symmetric = k.apply(w, "CholeskyGrad", &[&k.y[0], k.g])?;
        only(folded(w, &symmetric))
    }),
    (&["SelfAdjointEig"], ANY, eigen),
    (&["Svd"], ANY, singular),
    (&["Qr"], ANY, orthogonal),
];

/// The product, with each factor transposed if it turns.
fn product(w: &mut Writer, [a, b]: [&TensorHolder; 2], turns: [bool; 2]) -> Result<TensorHolder> {
    op!(w, "BatchMatMulV2"(a, b; adj_x1 = turns[0], adj_x2 = turns[1]))
}

fn inverse(w: &mut Writer, k: &Kept) -> Result<Results> {
    let (y, adjoint) = (&k.y[0], k.flag("adjoint"));
    let half = product(w, [y, k.g], [!adjoint, adjoint])?;
    only(op!(w, "Neg"(product(w, [&half, y], [false, !adjoint])?)))
}

fn log_determinant(mut g: TensorHolder, w: &mut Writer, k: &Kept) -> Result<Results> {
    for _ in 0..2 {
        g = op!(w, "ExpandDims"(g, Dim::from(-1)))?;
    }
    only(op!(w, "Mul"(g, op!(w, "MatrixInverse"(&k.x[0]; adjoint = true))?)))
}

fn solve(w: &mut Writer, k: &Kept, op_type: &'static str) -> Result<Results> {
    let adjoint = k.flag("adjoint");
    let sides = k.apply_with(w, op_type, &[&k.x[0], k.g], vec![("adjoint", (!adjoint).into())])?;
    let factors = if adjoint { [&k.y[0], &sides] } else { [&sides, &k.y[0]] };
    let matrix = op!(w, "Neg"(product(w, factors, [false, true])?))?;
    Ok(vec![Some(w.unbroadcast(&matrix, &k.x[0])?), Some(w.unbroadcast(&sides, &k.x[1])?)])
}

fn triangular_solve(w: &mut Writer, k: &Kept) -> Result<Results> {
    let mut found = solve(w, k, "MatrixTriangularSolve")?;
    let triangle = if k.flag("lower") { "Tril" } else { "Triu" };
    found[0] = found[0].take().map(|whole| op!(w, triangle(whole))).transpose()?;
    Ok(found)
}

fn transposed(w: &mut Writer, x: &TensorHolder) -> Result<TensorHolder> {
    op!(w, "Einsum"(vec![x.clone()]; equation = "...ij->...ji"))
}

/// The gradient by a symmetric matrix of which only the lower triangle is read.
fn folded(w: &mut Writer, g: &TensorHolder) -> Result<TensorHolder> {
    let above = op!(w, "Tril"(transposed(w, g)?; diagonal = -1i64))?;
    op!(w, "Add"(op!(w, "Tril"(g))?, above))
}

/// A vector as the one row, or the one column, of a matrix.
fn row_and_column(w: &mut Writer, x: &TensorHolder) -> Result<[TensorHolder; 2]> {
    Ok([op!(w, "ExpandDims"(x, Dim::from(-2)))?, op!(w, "ExpandDims"(x, Dim::from(-1)))?])
}

/// `x[i, j] / (values[j] - values[i])`, and 0 where the two are equal.
fn over_gaps(w: &mut Writer, x: TensorHolder, values: &TensorHolder) -> Result<TensorHolder> {
    let [row, column] = row_and_column(w, values)?;
    op!(w, "DivNoNan"(x, op!(w, "Sub"(row, column))?))
}

fn sum(w: &mut Writer, terms: Vec<TensorHolder>) -> Result<TensorHolder> {
    op!(w, "AddN"(terms))
}

/// `left middle right'`
fn between(w: &mut Writer, [left, middle, right]: [&TensorHolder; 3]) -> Result<TensorHolder> {
    let half = product(w, [left, middle], [false, false])?;
    product(w, [&half, right], [false, true])
}

fn eigen(w: &mut Writer, k: &Kept) -> Result<Results> {
    let vectors = ops!(w, "SelfAdjointEig"(&k.x[0]; compute_v = true))?.swap_remove(1);
    let mut terms = Vec::from_iter(k.grads[0].map(|g| op!(w, "MatrixDiag"(g))).transpose()?);
    if let Some(g) = k.grads[1].filter(|_| k.flag("compute_v")) {
        let turns = product(w, [&vectors, g], [true, false])?;
        terms.push(over_gaps(w, turns, &k.y[0])?);
    }
    let middle = sum(w, terms)?;
    let whole = between(w, [&vectors, &middle, &vectors])?;
    only(folded(w, &whole))
}

fn singular(w: &mut Writer, k: &Kept) -> Result<Results> {
    let sides = [k.grads[1], k.grads[2]].map(|g| g.filter(|_| k.flag("compute_uv")));
    if k.flag("full_matrices") && sides.iter().any(Option::is_some) {
        return w.refuse("with `full_matrices`, only its values have one");
    }
    let factors = ops!(w, "Svd"(&k.x[0]; compute_uv = true))?;
    let (values, bases) = (&factors[0], [&factors[1], &factors[2]]);
    let ([row, column], squares) = (row_and_column(w, values)?, op!(w, "Square"(values))?);
    let mut middle = Vec::from_iter(k.grads[0].map(|g| op!(w, "MatrixDiag"(g))).transpose()?);
    let mut terms = Vec::new();
    for (side, g) in sides.into_iter().enumerate() {
        let Some(g) = g else { continue };
        let turns = product(w, [bases[side], g], [true, false])?;
        let skew = op!(w, "Sub"(&turns, transposed(w, &turns)?))?;
        middle.push(op!(w, "Mul"(over_gaps(w, skew, &squares)?, [&row, &column][side]))?);
        // What a taller basis turns out of its own span.
        let outside = op!(w, "Sub"(g, product(w, [bases[side], &turns], [false, false])?))?;
        let (outside, mut pair) = (op!(w, "Div"(outside, &row))?, bases);
        pair[side] = &outside;
        terms.push(product(w, pair, [false, true])?);
    }
    let middle = sum(w, middle)?;
    terms.push(between(w, [bases[0], &middle, bases[1]])?);
    only(sum(w, terms))
}

/// With `m = r dr' - dq' q`, it is `(dq + q sym(m)) / r'`, where `sym` mirrors the lower triangle.
fn orthogonal(w: &mut Writer, k: &Kept) -> Result<Results> {
    let (q, r) = (&k.y[0], &k.y[1]);
    let extents = r.shape()?.extents().unwrap_or_default().to_vec();
    if !matches!(&extents[..], [.., rows, columns] if rows == columns && *rows != ge_ir::Extent::Unknown)
    {
        return w.refuse("it has one only where `r` is known to be square");
    }
    let [dq, dr] =
        [0, 1].map(|n| k.grads[n].map_or_else(|| op!(w, "ZerosLike"(&k.y[n])), |g| Ok(g.clone())));
    let (dq, dr) = (dq?, dr?);
    let m =
        op!(w, "Sub"(product(w, [r, &dr], [false, true])?, product(w, [&dq, q], [true, false])?))?;
    let below = op!(w, "Tril"(&m; diagonal = -1i64))?;
    let mirrored = op!(w, "Add"(op!(w, "Tril"(m))?, transposed(w, &below)?))?;
    let sides = op!(w, "Add"(dq, product(w, [q, &mirrored], [false, false])?))?;
    let solved = op!(w, "MatrixTriangularSolve"(r, transposed(w, &sides)?; lower = false))?;
    only(transposed(w, &solved))
}
