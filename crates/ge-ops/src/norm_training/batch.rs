//! The forms of a batch norm.

use ge_ir::Code;
use ge_prim::{Lowering, Outputs, Result, Scalar, Statistic, fail};

use crate::arguments::one_value;
use crate::checks::Checks;
use crate::derivatives::{blocked, lowered_as};
use crate::normalization::{Batch, reciprocal_deviation};

pub(super) fn solid(cx: &mut Lowering, planar: &str) -> Result<Outputs> {
    cx.ranked_input("x", 5..=5)?;
    lowered_as(cx, planar, &[])
}

pub(super) fn renamed(cx: &mut Lowering) -> Result<Outputs> {
    let mut inputs = Vec::new();
    for port in ["x", "scale", "offset", "mean", "variance"] {
        inputs.extend(cx.optional_input(&format!("input_{port}"))?.map(|value| (port, value)));
    }
    lowered_as(cx, "BatchNorm", &inputs)
}

pub(super) fn native(cx: &mut Lowering) -> Result<Outputs> {
    const RUNNING: [&str; 2] = ["running_mean", "running_var"];
    let (batch, [x, mean, variance]) = (Batch::read(cx), cx.inputs(["x", RUNNING[0], RUNNING[1]])?);
    let wide = cx.widen(x)?;
    cx.output_types(&[x, mean, variance, wide].map(|like| cx.data_type(like)));
    let (batch, epsilon) = (batch?, cx.attr("epsilon")?);
    let parameters = batch.statistics(cx, ["weight", "bias"])?;
    let (y, used, running) = if cx.attr("is_training")? {
        let y = cx.norm(x, &batch.other_axes, true, epsilon, parameters.map(Some))?;
        let used = [cx.statistic(y, Statistic::Mean)?, cx.statistic(y, Statistic::Variance)?];
        (y, used, batch.updated(cx, RUNNING, used, cx.attr("momentum")?)?)
    } else {
        let given = batch.statistics(cx, RUNNING)?;
        (batch.normalized_with(cx, parameters, given)?, given, [mean, variance])
    };
    let saved = [used[0], reciprocal_deviation(cx, used[1], epsilon)?];
    let saved = batch.vectors(cx, saved)?;
    Ok([y, running[0], running[1], saved[0], saved[1]].into())
}

pub(super) fn caffe(cx: &mut Lowering) -> Result<Outputs> {
    if !cx.attr::<bool>("use_global_stats")? {
        return fail(Code::Unsupported, "`use_global_stats=false` cannot run here");
    }
    cx.require_defaults(&["mode"])?;
    let (batch, weight) = (Batch::read(cx)?, one_value(cx, "momentum")?);
    let weight = cx.float_like(weight, "momentum", batch.wide)?;
    let is_unset = cx.map_with(Scalar::Eq, weight, 0.0)?;
    let mut moments = batch.statistics(cx, ["mean", "variance"])?;
    for moment in &mut moments {
        let average = cx.div(*moment, weight)?;
        *moment = blocked(cx, is_unset, average)?;
    }
    let shape = cx.shape(moments[0])?;
    let [gain, bias] =
        [("scale", 1.0), ("offset", 0.0)].map(|(port, neutral)| match cx.has_input(port) {
            true => batch.statistic(cx, port),
            false => cx.full(neutral, cx.data_type(batch.wide), &shape),
        });
    Ok(batch.normalized_with(cx, [gain?, bias?], moments)?.into())
}

/// Gives the batch's mean and variance, and then again as they were used.
pub(super) fn from_sums(cx: &mut Lowering, is_unbiased: bool) -> Result<Outputs> {
    let batch = Batch::read(cx)?;
    let moments = batch.moments(cx)?;
    let y = batch.normalized(cx, moments)?;
    let [mean, variance] = batch.vectors(cx, moments)?;
    let reported = if is_unbiased { batch.unbiased(cx, variance)? } else { variance };
    Ok([y, mean, reported, mean, variance].into())
}
