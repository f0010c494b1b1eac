//! Tensors as batches of matrices in their last two axes.

use ge_ir::{DataType, TypeSet};
use ge_prim::{
    Algorithm, Dim, Lowering, MatrixRoutine, Outputs, Prim, Result, Scalar, Span, ValueId,
    matrix_results,
};

use crate::checks::Checks;
use crate::idioms::Idioms;

pub fn matrices(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let x = cx.ranked_input(port, 2..)?;
    cx.require_type(x, TypeSet::FLOATS_OR_COMPLEX, port).map(|_| x)
}

/// The leading axes, and the rows and columns.
pub fn split_shape(cx: &Lowering, x: ValueId) -> Result<(Vec<Dim>, [Dim; 2])> {
    let mut batch = cx.shape(x)?;
    let sides = batch.split_off(cx.axis(-2, batch.len())?);
    Ok((batch, [sides[0].clone(), sides[1].clone()]))
}

pub fn square(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let x = matrices(cx, port)?;
    let (_, [rows, columns]) = split_shape(cx, x)?;
    cx.require_equal(columns, rows, &format!("the matrices of `{port}` must be square"))?;
    Ok(x)
}

pub fn adjoint(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let mirrored = cx.conjugate(x)?;
    cx.swap_last_axes(mirrored)
}

/// How each column's number compares with each row's, in square matrices like `x`.
pub fn diagonal_test(cx: &mut Lowering, x: ValueId, comparison: Scalar) -> Result<ValueId> {
    let (_, [size, _]) = split_shape(cx, x)?;
    let columns = cx.iota(size)?;
    let rows = cx.unsqueeze(columns, 1)?;
    cx.map(comparison, [columns, rows])
}

/// `x` in float64 or complex128.
pub fn doubled(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    cx.cast(x, if cx.data_type(x).is_complex() { DataType::Complex128 } else { DataType::Float64 })
}

pub fn rounded(cx: &mut Lowering, results: Vec<ValueId>, like: ValueId) -> Result<Outputs> {
    let results = results.into_iter().map(|y| cx.cast(y, cx.data_type(like)));
    Ok(results.collect::<Result<Vec<_>>>()?.into())
}

/// A routine's results in double precision. The leading axes of the operands broadcast.
pub fn run(
    cx: &mut Lowering,
    routine: MatrixRoutine,
    operands: &[ValueId],
) -> Result<Vec<ValueId>> {
    let (first, [rows, columns]) = split_shape(cx, operands[0])?;
    let (last, [_, sides]) = split_shape(cx, operands[operands.len() - 1])?;
    let batch = cx.broadcast_shapes(&first, &last)?;
    let is_complex = cx.data_type(operands[0]).is_complex();
    let parts = Dim::from(1 + i64::from(is_complex));
    let mut stacks = Vec::new();
    for &operand in operands {
        let (x, (own, size)) = (doubled(cx, operand)?, split_shape(cx, operand)?);
        let is_shared = stacks.len() + 1 < operands.len() && own.iter().all(Dim::is_one);
        let leading = if is_shared { &own } else { &batch };
        let x = cx.broadcast(x, &[leading, &size[..]].concat())?;
        let x = if is_complex { cx.as_pairs(x)? } else { x };
        let [rows, columns] = size;
        stacks.push(cx.reshape(x, &[leading.iter().product(), rows, columns, parts.clone()])?);
    }
    let packed = cx.emit(Prim::Algorithm(Algorithm::Matrix(routine)), &stacks)?;
    let (mut start, mut results) = (Dim::ZERO, Vec::new());
    for shape in matrix_results(cx, routine, [&rows, &columns], &sides) {
        let length: Dim = shape.iter().product();
        let own = cx.slice(packed, 1, Span::new(&start, &length))?;
        let shape = batch.iter().cloned().chain(shape).chain(is_complex.then(|| parts.clone()));
        let y = cx.reshape(own, &shape.collect::<Vec<_>>())?;
        results.push(if is_complex { cx.pairs_as_complex(y)? } else { y });
        start = start + length;
    }
    Ok(results)
}
