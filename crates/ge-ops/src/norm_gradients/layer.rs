//! The gradients of norms over the last axes.

use ge_prim::{Lowering, Outputs, Result, Scalar, Standardized, ValueId};

use super::standard::{is_averaged, shaped_like, standardized, statistic};
use crate::arguments::lengths;
use crate::checks::Checks;
use crate::derivatives::through_dropout;
use crate::idioms::Idioms;
use crate::normalization::trailing_axes;
use crate::unary::affine;

/// The forms that take a variance are not told the forward's epsilon, and add this.
const EPSILON: f64 = 1e-12;

/// Which input tells the spread of each line.
#[derive(Clone, Copy)]
pub(super) enum Spread {
    Variance,
    Rstd,
}

/// The input `port` in at least float32. That many outputs have its own type, and any others this.
fn wide_input(cx: &mut Lowering, port: &str, narrow: usize) -> Result<ValueId> {
    let x = cx.input(port)?;
    let wide = cx.wide_float(x, port)?;
    let types = [vec![cx.data_type(x); narrow], vec![cx.data_type(wide)]].concat();
    cx.output_types(&types);
    Ok(wide)
}

/// Over the last axes on which `mean` has length 1.
fn standard(cx: &mut Lowering, x: ValueId, spread: Spread) -> Result<Standardized> {
    let rank = cx.rank(x)?;
    let mut first = rank;
    while first > 0 && is_averaged(cx, x, first - 1)? {
        first -= 1;
    }
    let axes = (first..rank).collect();
    match spread {
        Spread::Variance => standardized(cx, x, axes, ["mean", "variance"], Some(EPSILON)),
        Spread::Rstd => standardized(cx, x, axes, ["mean", "rstd"], None),
    }
}

fn gain(cx: &mut Lowering, port: &str, x: ValueId) -> Result<ValueId> {
    let gain = cx.input(port)?;
    cx.require_broadcast(gain, &cx.shape(x)?, port)?;
    cx.float_like(gain, port, x)
}

/// By the input, by `gamma` and by the bias, given `dy`.
fn gradients(cx: &mut Lowering, standard: &Standardized) -> Result<[ValueId; 3]> {
    let (gradient, gain) = (shaped_like(cx, "dy", standard.x)?, gain(cx, "gamma", standard.x)?);
    standard.gradients(cx, gradient, gain)
}

/// As [`gradients`], with the last two in the type of `gamma`. That many outputs have the type of `x`.
fn typed_gradients(cx: &mut Lowering, spread: Spread, like_x: usize) -> Result<[ValueId; 3]> {
    let [x, gamma] = cx.inputs(["x", "gamma"])?;
    let (wide, data_type) = (cx.wide_float(x, "x")?, cx.data_type(gamma));
    let mut types = vec![cx.data_type(x); like_x];
    types.push(data_type);
    cx.output_types(&types);
    let standard = standard(cx, wide, spread)?;
    let [by_input, by_gain, by_bias] = gradients(cx, &standard)?;
    Ok([by_input, cx.cast(by_gain, data_type)?, cx.cast(by_bias, data_type)?])
}

/// `gradient` in the type of the input `port`.
fn rounded(cx: &mut Lowering, gradient: ValueId, port: &str) -> Result<ValueId> {
    let like = cx.input(port)?;
    cx.cast(gradient, cx.data_type(like))
}

pub(super) fn whole(cx: &mut Lowering, spread: Spread) -> Result<Outputs> {
    let [by_input, by_gain, by_bias] = typed_gradients(cx, spread, 1)?;
    Ok([rounded(cx, by_input, "x")?, by_gain, by_bias].into())
}

pub(super) fn with_dropout(cx: &mut Lowering) -> Result<Outputs> {
    let [by_input, by_gain, by_bias] = typed_gradients(cx, Spread::Variance, 2)?;
    let kept = through_dropout(cx, by_input, "keep_prob")?;
    Ok([rounded(cx, by_input, "x")?, rounded(cx, kept, "x")?, by_gain, by_bias].into())
}

pub(super) fn by_input(cx: &mut Lowering, spread: Spread) -> Result<Outputs> {
    let wide = wide_input(cx, "x", 1)?;
    let standard = standard(cx, wide, spread)?;
    let [by_input, ..] = gradients(cx, &standard)?;
    Ok([rounded(cx, by_input, "x")?, standard.values(cx)?].into())
}

/// The sums of `dy`, weighted by the standardised `values` and plain, in the shape `shape_gamma`.
fn parameter_sums(cx: &mut Lowering, values: ValueId) -> Result<Outputs> {
    let (gradient, shape) = (shaped_like(cx, "dy", values)?, lengths(cx, "shape_gamma")?);
    let gain = cx.full(1.0, cx.data_type(values), &shape)?;
    cx.require_broadcast(gain, &cx.shape(values)?, "shape_gamma")?;
    let terms = cx.mul(gradient, values)?;
    let sums = [cx.summed_to(terms, &shape)?, cx.summed_to(gradient, &shape)?];
    let like = cx.input("dy")?;
    cx.cast_all(sums, like)
}

pub(super) fn by_parameters(cx: &mut Lowering) -> Result<Outputs> {
    wide_input(cx, "dy", 2)?;
    let x = cx.input("x")?;
    let wide = cx.wide_float(x, "x")?;
    let values = standard(cx, wide, Spread::Variance)?.values(cx)?;
    parameter_sums(cx, values)
}

pub(super) fn by_parameters_v2(cx: &mut Lowering) -> Result<Outputs> {
    let gradient = wide_input(cx, "dy", 2)?;
    let values = shaped_like(cx, "res_for_gamma", gradient)?;
    parameter_sums(cx, values)
}

pub(super) fn of_sum(cx: &mut Lowering) -> Result<Outputs> {
    let first = wide_input(cx, "x1", 1)?;
    let second = shaped_like(cx, "x2", first)?;
    let x = cx.add(first, second)?;
    let standard = standard(cx, x, Spread::Rstd)?;
    let [mut by_input, by_gain, by_bias] = gradients(cx, &standard)?;
    if cx.has_input("dsum") {
        let direct = shaped_like(cx, "dsum", x)?;
        by_input = cx.add(by_input, direct)?;
    }
    Ok([rounded(cx, by_input, "x1")?, by_gain, by_bias].into())
}

pub(super) fn deep(cx: &mut Lowering) -> Result<Outputs> {
    let (x, alpha) = (wide_input(cx, "x", 2)?, cx.attr("alpha")?);
    let (scaled, branch) = (affine(cx, x, alpha, 0.0)?, shaped_like(cx, "gx", x)?);
    let sum = cx.add(scaled, branch)?;
    let standard = standard(cx, sum, Spread::Rstd)?;
    let [by_sum, by_gain, by_bias] = gradients(cx, &standard)?;
    let by_input = affine(cx, by_sum, alpha, 0.0)?;
    Ok([rounded(cx, by_input, "x")?, rounded(cx, by_sum, "x")?, by_bias, by_gain].into())
}

pub(super) fn adaptive(cx: &mut Lowering) -> Result<Outputs> {
    let x = wide_input(cx, "x", 1)?;
    let (standard, gradient) = (standard(cx, x, Spread::Rstd)?, shaped_like(cx, "dy", x)?);
    let scale = gain(cx, "scale", x)?;
    let (gain, shape) = (cx.map_with(Scalar::Add, scale, 1.0)?, cx.shape(scale)?);
    let [by_input, _, by_shift] = standard.gradients(cx, gradient, gain)?;
    let values = shaped_like(cx, "ln_res", x)?;
    let terms = cx.mul(gradient, values)?;
    Ok([rounded(cx, by_input, "x")?, by_shift, cx.summed_to(terms, &shape)?].into())
}

pub(super) fn root_mean_square(cx: &mut Lowering) -> Result<Outputs> {
    let (x, gamma) = (wide_input(cx, "x", 1)?, cx.input("gamma")?);
    let axes: Vec<_> = (trailing_axes(cx, x, &cx.shape(gamma)?, "gamma")?..cx.rank(x)?).collect();
    let standard = Standardized { x, mean: None, rstd: statistic(cx, "rstd", x, &axes)?, axes };
    let [by_input, by_gain, _] = gradients(cx, &standard)?;
    Ok([rounded(cx, by_input, "x")?, by_gain].into())
}
