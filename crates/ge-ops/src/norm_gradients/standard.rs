//! A norm's input with the statistics that its forward pass saved.

use ge_prim::{Dim, Halt, Lowering, Result, Scalar, Standardized, ValueId};

use crate::checks::Checks;
use crate::derivatives::product;
use crate::normalization::{reciprocal_deviation, statistic_shape};

/// The input `port` in the type of `x`, with one value for each line of `x` along the axes.
pub(super) fn statistic(
    cx: &mut Lowering,
    port: &str,
    x: ValueId,
    axes: &[usize],
) -> Result<ValueId> {
    let (given, shape) = (cx.input(port)?, statistic_shape(cx, x, axes)?);
    let (found, wanted) = (cx.count(given)?, shape.iter().product::<Dim>());
    cx.require_equal(found, wanted, &format!("`{port}` needs one value for each normalised part"))?;
    let shaped = cx.reshape(given, &shape)?;
    cx.float_like(shaped, port, x)
}

/// The ports hold the mean, and the reciprocal deviation or, with an `epsilon`, the variance.
pub(super) fn standardized(
    cx: &mut Lowering,
    x: ValueId,
    axes: Vec<usize>,
    ports: [&str; 2],
    epsilon: Option<f64>,
) -> Result<Standardized> {
    let (mean, mut rstd) = (statistic(cx, ports[0], x, &axes)?, statistic(cx, ports[1], x, &axes)?);
    if let Some(epsilon) = epsilon {
        rstd = reciprocal_deviation(cx, rstd, epsilon)?;
    }
    Ok(Standardized { x, mean: Some(mean), rstd, axes })
}

/// The input `port` in the type of `x`, whose shape it must have.
pub(super) fn shaped_like(cx: &mut Lowering, port: &str, x: ValueId) -> Result<ValueId> {
    let given = cx.input(port)?;
    cx.require_lengths(given, &cx.shape(x)?, port)?;
    cx.float_like(given, port, x)
}

/// Whether the input `mean`, of the rank of `x`, has length 1 on that axis. Where `x` has too, either
/// answer gives the same gradients.
pub(super) fn is_averaged(cx: &mut Lowering, x: ValueId, axis: usize) -> Result<bool> {
    let rank = cx.rank(x)?;
    let mean = cx.ranked_input("mean", rank..=rank)?;
    let length = cx.dim(mean, axis)?;
    match cx.is_equal(&length, 1) {
        Err(Halt::Unknown) if length == cx.dim(x, axis)? => Ok(false),
        answer => answer,
    }
}

/// The gradient by the input, for a gain that is the same along each line. The `sums` are those of
/// the gradient of the result over each line: weighted by the standardised values, and plain.
pub(super) fn from_sums(
    cx: &mut Lowering,
    standard: &Standardized,
    [gradient, gain]: [ValueId; 2],
    sums: [ValueId; 2],
) -> Result<ValueId> {
    let shape = cx.shape(standard.x)?;
    let count: Dim = standard.axes.iter().map(|&axis| &shape[axis]).product();
    let count = cx.size_scalar(count, cx.data_type(standard.x))?;
    let [weighted, plain] = sums.map(|sum| cx.map(Scalar::Div, [sum, count]));
    let values = standard.values(cx)?;
    let (along, centred) = (cx.mul(values, weighted?)?, cx.sub(gradient, plain?)?);
    let across = cx.sub(centred, along)?;
    product(cx, [gain, standard.rstd, across])
}
