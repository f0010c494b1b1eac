//! The algorithms: each as plainly as its proper order of cost allows.

mod fourier;
mod sampling;
mod selection;

use std::cmp::Ordering;

use ge_ir::{DataType, Result, Tensor, try_filled};
use ge_numerics::{Matrices, MatrixRoutine, PlainLoops};

use super::numeric::{lanes, order};
use super::windows::for_each_tap;
use super::{ResultType, WideNumber, collect};
use crate::{Algorithm, Sizes, Window};
pub use selection::select;

pub(super) fn apply(
    algorithm: &Algorithm,
    operands: &[&Tensor],
    sizes: &Sizes,
    result: ResultType,
) -> Result<Tensor> {
    let (x, is_float) = (operands[0], operands[0].data_type().is_float());
    let numbers = match algorithm {
        _ if result.count == 0 => Vec::new(),
        Algorithm::TopK { axis, descending, .. } => {
            let run = if is_float { top_k::<f64> } else { top_k::<i128> };
            return run(x, *axis, *descending, result);
        }
        Algorithm::ArgPool { kernel, window } => {
            let run = if is_float { arg_pool::<f64> } else { arg_pool::<i128> };
            return run(x, kernel, window, sizes, result);
        }
        Algorithm::Fourier { length, inverse, one_sided } => {
            fourier::whole(x, length.length(sizes), *inverse, *one_sided, result)?
        }
        Algorithm::ShortFourier { hop, .. } => {
            fourier::framed(x, operands[1], hop.length(sizes), result)?
        }
        Algorithm::Resample(how) => return sampling::resample(x, how, result),
        Algorithm::GridSample(how) => sampling::grid(x, operands[1], *how, result)?,
        Algorithm::RoiAlign(how) => sampling::regions(operands, how, result)?,
        Algorithm::Matrix(routine) => matrices(*routine, operands, result)?,
        Algorithm::Special(function) => {
            let (arguments, mut y) = (loaded(operands)?, try_filled(0.0, result.count)?);
            function.apply(&arguments.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut y);
            y
        }
    };
    f64::store(result, &mut numbers.into_iter())
}

fn loaded(operands: &[&Tensor]) -> Result<Vec<Vec<f64>>> {
    operands.iter().map(|operand| f64::load(operand)).collect()
}

fn matrices(routine: MatrixRoutine, operands: &[&Tensor], result: ResultType) -> Result<Vec<f64>> {
    let (numbers, mut y) = (loaded(operands)?, try_filled(0.0, result.count)?);
    let shapes = operands.iter().map(|operand| operand.shape());
    let operands: Vec<_> =
        numbers.iter().zip(shapes).map(|(numbers, shape)| Matrices { numbers, shape }).collect();
    for (index, y) in y.chunks_mut(result.count / result.shape[0]).enumerate() {
        routine.apply(&PlainLoops, &operands, index, y)?;
    }
    Ok(y)
}

/// What makes one operation on doubles give the result that it has in this float type.
fn rounding(data_type: DataType) -> fn(f64) -> f64 {
    if data_type == DataType::Float32 { |x| f64::from(x as f32) } else { |x| x }
}

fn top_k<N: WideNumber>(
    x: &Tensor,
    axis: usize,
    descending: bool,
    result: ResultType,
) -> Result<Tensor> {
    let (numbers, mut positions) = (N::load(x)?, try_filled(0i64, result.count)?);
    let ranking = |a: &(N, i64), b: &(N, i64)| {
        if descending { order(b.0, a.0) } else { order(a.0, b.0) }.then(a.1.cmp(&b.1))
    };
    for (from, to) in lanes(x.shape(), axis).zip(lanes(result.shape, axis)) {
        let mut entries = collect(from.len(), from.map(|i| numbers[i]).zip(0i64..))?;
        entries.select_nth_unstable_by(to.len() - 1, ranking);
        entries[..to.len()].sort_unstable_by(ranking);
        to.zip(entries).for_each(|(i, (_, position))| positions[i] = position);
    }
    Tensor::new(result.shape, positions)
}

fn arg_pool<N: WideNumber>(
    x: &Tensor,
    kernel: &[usize],
    window: &Window,
    sizes: &Sizes,
    result: ResultType,
) -> Result<Tensor> {
    let (numbers, mut positions) = (N::load(x)?, try_filled(-1i64, result.count)?);
    let (image, windows) = (&x.shape()[2..], &result.shape[2..]);
    let [pixels, places] = [image, windows].map(|shape| shape.iter().product::<usize>());
    for_each_tap((image, kernel, windows), window, sizes, |_, pairs| {
        for (best, x) in positions.chunks_mut(places).zip(numbers.chunks(pixels.max(1))) {
            for &(w, i) in pairs {
                if best[w] < 0 || order(x[i], x[best[w] as usize]) == Ordering::Greater {
                    best[w] = i as i64;
                }
            }
        }
    })?;
    Tensor::new(result.shape, positions)
}
