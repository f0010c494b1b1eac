//! The primitives that compute: maps, reductions, sorting, scattering and matrix products.

use std::cmp::Ordering;

use ge_ir::{Code, Diagnostic, Result, Tensor, try_filled};

use super::movement::element_offsets;
use super::{ResultType, WideNumber, broadcast_offsets, collect, offsets, strides, windows};
use crate::{Prim, Sizes};

pub(super) fn apply<N: WideNumber>(
    prim: &Prim,
    operands: &[&Tensor],
    sizes: &Sizes,
    result: ResultType,
) -> Result<Tensor> {
    let (source, data_type) = (operands[0].shape(), operands[0].data_type());
    let mut x = N::load(operands[0])?;
    let numbers = match prim {
        Prim::Map(scalar) if operands.len() == 1 => {
            x.iter_mut().for_each(|x| *x = x.unary(*scalar, data_type));
            x
        }
        Prim::Map(scalar) => {
            let y = N::load(operands[1])?;
            let pairs = broadcast_offsets(source, result.shape)
                .zip(broadcast_offsets(operands[1].shape(), result.shape));
            collect(result.count, pairs.map(|(i, j)| x[i].binary(*scalar, y[j], data_type)))?
        }
        Prim::Reduce(how, _) => {
            let mut totals = try_filled(N::identity(*how, data_type), result.count)?;
            for (number, i) in x.into_iter().zip(broadcast_offsets(result.shape, source)) {
                totals[i] = totals[i].binary(how.scalar(), number, data_type);
            }
            totals
        }
        Prim::Scan(how, axis) => {
            for lane in lanes(source, *axis) {
                for (before, i) in lane.clone().zip(lane.skip(1)) {
                    x[i] = x[before].binary(how.scalar(), x[i], data_type);
                }
            }
            x
        }
        Prim::ArgReduce { axis, largest, last } => {
            return arg_reduce(&x, source, *axis, (*largest, *last), result);
        }
        Prim::ArgSort { axis, descending } => return arg_sort(&x, *axis, *descending, result),
        Prim::Scatter(axis, combine) => {
            let targets = element_offsets(source, operands[1], *axis, operands[2].shape())?;
            for (i, update) in targets.into_iter().zip(N::load(operands[2])?) {
                x[i] = combine.map_or(update, |how| x[i].binary(how.scalar(), update, data_type));
            }
            x
        }
        Prim::MatMul => {
            matmul((&x, source), (&N::load(operands[1])?, operands[1].shape()), result)?
        }
        Prim::Conv { .. }
        | Prim::ConvTranspose { .. }
        | Prim::ConvFilter { .. }
        | Prim::Pool { .. } => windows::apply(prim, &x, operands, sizes, result)?,
        _ => {
            return Err(Diagnostic::new(Code::Internal, format!("{} is not numeric", prim.name())));
        }
    };
    N::store(result, &mut numbers.into_iter())
}

/// The offsets of each line of elements along an axis.
pub(super) fn lanes(
    shape: &[usize],
    axis: usize,
) -> impl Iterator<Item = impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone> {
    let (length, inner) = (shape[axis], strides(shape)[axis] as usize);
    let count = shape.iter().product::<usize>() / length.max(1);
    (0..count).map(move |lane| {
        (0..length).map(move |i| (lane / inner * length + i) * inner + lane % inner)
    })
}

/// NaN is the greatest.
pub(super) fn order<N: WideNumber>(a: N, b: N) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

fn arg_reduce<N: WideNumber>(
    x: &[N],
    shape: &[usize],
    axis: usize,
    (largest, last): (bool, bool),
    result: ResultType,
) -> Result<Tensor> {
    let extremity =
        |a: N, b: N| if largest || a.is_nan() || b.is_nan() { order(a, b) } else { order(b, a) };
    let positions = lanes(shape, axis).map(|lane| {
        let best = lane.enumerate().reduce(|best, next| match extremity(x[next.1], x[best.1]) {
            Ordering::Greater => next,
            Ordering::Equal if last => next,
            _ => best,
        });
        best.map_or(0, |(position, _)| position as i64)
    });
    Tensor::new(result.shape, collect(result.count, positions)?)
}

fn arg_sort<N: WideNumber>(
    x: &[N],
    axis: usize,
    descending: bool,
    result: ResultType,
) -> Result<Tensor> {
    let mut positions = try_filled(0i64, result.count)?;
    for lane in lanes(result.shape, axis) {
        let mut sorted = collect(lane.len(), lane.clone().map(|i| x[i]).zip(0i64..))?;
        sorted.sort_unstable_by(|a, b| {
            if descending { order(b.0, a.0) } else { order(a.0, b.0) }.then(a.1.cmp(&b.1))
        });
        lane.zip(sorted).for_each(|(i, (_, position))| positions[i] = position);
    }
    Tensor::new(result.shape, positions)
}

fn matmul<N: WideNumber>(
    (a, a_shape): (&[N], &[usize]),
    (b, b_shape): (&[N], &[usize]),
    result: ResultType,
) -> Result<Vec<N>> {
    let mut product = try_filled(N::ZERO, result.count)?;
    let (rows, columns) = result.shape.split_at(result.shape.len() - 1);
    let (depth, columns) = (a_shape[a_shape.len() - 1], columns[0]);
    if result.count == 0 || depth == 0 {
        return Ok(product);
    }
    let left_rows = broadcast_offsets(&a_shape[..a_shape.len() - 1], rows);
    let right_matrices = offsets(
        rows,
        super::stretched(&[&b_shape[..b_shape.len() - 2], &[1]].concat(), rows.len()),
        0,
    );
    for (sums, (row, matrix)) in product.chunks_mut(columns).zip(left_rows.zip(right_matrices)) {
        for (&factor, right) in
            a[row * depth..][..depth].iter().zip(b[matrix * depth * columns..].chunks(columns))
        {
            sums.iter_mut()
                .zip(right)
                .for_each(|(sum, &other)| *sum = sum.add_product(factor, other));
        }
    }
    Ok(product)
}
