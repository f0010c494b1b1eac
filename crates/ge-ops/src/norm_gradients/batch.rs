//! The gradients of batch norms, whole and in parts.

use ge_prim::{Dim, Lowering, Outputs, Result, Standardized, ValueId};

use super::standard::{from_sums, shaped_like, standardized};
use crate::arguments::promoted;
use crate::checks::Checks;
use crate::derivatives::{formula, product};
use crate::idioms::Idioms;
use crate::normalization::{Batch, reciprocal_deviation};

/// The gradients by the input, by the gain and by the bias. The ports hold the gradient of the
/// result and the gain. Outside training the statistics do not depend on the input.
fn gradients(
    cx: &mut Lowering,
    batch: &Batch,
    standard: &Standardized,
    ports: [&str; 2],
) -> Result<[ValueId; 3]> {
    let (gradient, gain) = (shaped_like(cx, ports[0], batch.wide)?, batch.statistic(cx, ports[1])?);
    let [by_input, by_gain, by_bias] = if cx.attr("is_training")? {
        standard.gradients(cx, gradient, gain)?
    } else {
        let [by_gain, by_bias] = standard.sums(cx, gradient, &cx.shape(gain)?)?;
        [product(cx, [gain, standard.rstd, gradient])?, by_gain, by_bias]
    };
    Ok([cx.cast(by_input, cx.data_type(batch.x))?, cx.flatten(by_gain)?, cx.flatten(by_bias)?])
}

fn with_variance(cx: &mut Lowering, batch: &Batch, ports: [&str; 2]) -> Result<Standardized> {
    standardized(cx, batch.wide, batch.other_axes.clone(), ports, Some(cx.attr("epsilon")?))
}

pub(super) fn fused(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let standard = with_variance(cx, &batch, ["reserve_space_1", "reserve_space_2"])?;
    let [by_input, by_gain, by_bias] = gradients(cx, &batch, &standard, ["y_backprop", "scale"])?;
    let nothing = cx.full(0.0, cx.data_type(batch.wide), &[Dim::ZERO])?;
    Ok([by_input, by_gain, by_bias, nothing, nothing].into())
}

pub(super) fn native(cx: &mut Lowering) -> Result<Outputs> {
    let (batch, [x, weight]) = (Batch::read(cx), cx.inputs(["x", "weight"])?);
    let data_type = cx.data_type(weight);
    cx.output_types(&[cx.data_type(x), data_type]);
    let batch = batch?;
    let standard = if cx.attr("is_training")? {
        standardized(cx, batch.wide, batch.other_axes.clone(), ["save_mean", "save_rstd"], None)?
    } else {
        with_variance(cx, &batch, ["running_mean", "running_var"])?
    };
    let [by_input, by_gain, by_bias] = gradients(cx, &batch, &standard, ["dy", "weight"])?;
    Ok([by_input, cx.cast(by_gain, data_type)?, cx.cast(by_bias, data_type)?].into())
}

const SAVED: [&str; 2] = ["batch_mean", "batch_variance"];

pub(super) fn by_parameters(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read_for_statistics(cx)?;
    let (standard, gradient) =
        (with_variance(cx, &batch, SAVED)?, shaped_like(cx, "grads", batch.wide)?);
    let sums = standard.sums(cx, gradient, &cx.shape(standard.rstd)?)?;
    Ok(batch.vectors(cx, sums)?.into())
}

pub(super) fn by_input(cx: &mut Lowering) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let (standard, gradient) =
        (with_variance(cx, &batch, SAVED)?, shaped_like(cx, "grads", batch.wide)?);
    let (gain, sums) =
        (batch.statistic(cx, "scale")?, batch.statistics(cx, ["diff_scale", "diff_offset"])?);
    let by_input = from_sums(cx, &standard, [gradient, gain], sums)?;
    cx.cast_all([by_input], batch.x)
}

pub(super) fn frozen(cx: &mut Lowering) -> Result<Outputs> {
    let gradient = cx.ranked_input("grads", 2..)?;
    cx.lower_with(&[("x", gradient)], |cx| {
        let batch = Batch::read(cx)?;
        let [gain, variance] = batch.statistics(cx, ["scale", "batch_variance"])?;
        let rstd = reciprocal_deviation(cx, variance, cx.attr("epsilon")?)?;
        let by_input = product(cx, [gain, rstd, batch.wide])?;
        cx.cast_all([by_input], gradient)
    })
}

pub(super) fn synchronized_sums(cx: &mut Lowering) -> Result<Outputs> {
    let given = promoted(cx, ["sum_dy", "sum_dy_dx_pad", "mean", "invert_std"])?;
    let [plain, weighted, mean, rstd] = given.map(|value| cx.widen(value));
    let shift = cx.mul(mean?, plain?)?;
    let centred = cx.sub(weighted?, shift)?;
    let outputs = [centred, cx.mul(centred, rstd?)?];
    cx.cast_all(outputs, given[0])
}

pub(super) fn synchronized_elements(cx: &mut Lowering) -> Result<Outputs> {
    let ports = ["grad_output", "save_input", "mean", "invstd", "weight", "mean_dy", "mean_dy_xmu"];
    let first = cx.input(ports[0])?;
    let wide = formula(cx, ports, |cx, [gradient, x, mean, rstd, gain, plain, weighted]| {
        let deviation = cx.sub(x, mean)?;
        let along = product(cx, [rstd, rstd, weighted, deviation])?;
        let centred = cx.sub(gradient, plain)?;
        let across = cx.sub(centred, along)?;
        product(cx, [rstd, gain, across])
    });
    cx.output_types(&[cx.data_type(first)]);
    cx.cast_all([wide?[0]], first)
}
