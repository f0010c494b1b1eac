//! Instance and group norms, with their statistics as a step of their own.

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Standardized, Statistic, ValueId, fail};

use crate::checks::Checks;
use crate::layout::Channels;
use crate::normalization::{in_groups, moments, reciprocal_deviation, statistic_shape};

/// The input `x` in at least float32, and its channel axis. That many outputs have its own type.
fn image(cx: &mut Lowering, narrow: usize) -> Result<(ValueId, Channels)> {
    let x = cx.ranked_input("x", 2..)?;
    let wide = cx.wide_float(x, "x")?;
    let types = [cx.data_type(x), cx.data_type(wide)];
    cx.output_types(&types[1 - narrow..]);
    Ok((wide, Channels::of(cx)?))
}

fn sums_over(cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<Outputs> {
    let squares = cx.mul(x, x)?;
    Ok([cx.reduce(Reduction::Sum, x, axes)?, cx.reduce(Reduction::Sum, squares, axes)?].into())
}

pub(super) fn sums(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = image(cx, 0)?;
    sums_over(cx, x, &channels.spatial_axes(cx.rank(x)?))
}

pub(super) fn group_sums(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = image(cx, 0)?;
    let (x, axes) = in_groups(cx, x, channels.axis(cx.rank(x)?))?;
    sums_over(cx, x, &axes)
}

/// `x` normalised by that mean and variance, with a gain and a bias where they are given.
fn by_moments(
    cx: &mut Lowering,
    (x, axes): (ValueId, Vec<usize>),
    [mean, variance]: [ValueId; 2],
    [gain, bias]: [Option<ValueId>; 2],
) -> Result<ValueId> {
    let rstd = reciprocal_deviation(cx, variance, cx.attr("epsilon")?)?;
    let rstd = gain.map_or(Ok(rstd), |gain| cx.mul(rstd, gain))?;
    let y = Standardized { x, mean: Some(mean), rstd, axes }.values(cx)?;
    bias.map_or(Ok(y), |bias| cx.add(y, bias))
}

fn outputs(cx: &mut Lowering, y: ValueId, [mean, variance]: [ValueId; 2]) -> Result<Outputs> {
    let x = cx.input("x")?;
    let y = cx.reshape(y, &cx.shape(x)?)?;
    Ok([cx.cast(y, cx.data_type(x))?, mean, variance].into())
}

pub(super) fn normalize(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = image(cx, 1)?;
    let axes = channels.spatial_axes(cx.rank(x)?);
    let shape = statistic_shape(cx, x, &axes)?;
    let [gain, bias, mean, variance] = ["gamma", "beta", "mean", "variance"].map(|port| {
        let Some(given) = cx.optional_input(port)? else { return Ok(None) };
        cx.require_broadcast(given, &shape, port)?;
        let given = cx.float_like(given, port, x)?;
        cx.broadcast(given, &shape).map(Some)
    });
    let parameters = [gain?, bias?];
    let (y, moments) = match (mean?, variance?) {
        (Some(mean), Some(variance)) => {
            (by_moments(cx, (x, axes), [mean, variance], parameters)?, [mean, variance])
        }
        (None, None) => {
            let y = cx.norm(x, &axes, true, cx.attr("epsilon")?, parameters)?;
            (y, [cx.statistic(y, Statistic::Mean)?, cx.statistic(y, Statistic::Variance)?])
        }
        _ => return fail(Code::MissingInput, "`mean` and `variance` must be given together"),
    };
    outputs(cx, y, moments)
}

pub(super) fn normalize_groups(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = image(cx, 1)?;
    let axis = channels.axis(cx.rank(x)?);
    let (x, axes) = in_groups(cx, x, axis)?;
    let (whole, shape) = (cx.shape(x)?, statistic_shape(cx, x, &axes)?);
    let [sum, square_sum] = ["sum", "square_sum"].map(|port| {
        let given = cx.input(port)?;
        cx.require_lengths(given, &shape, port)?;
        cx.float_like(given, port, x)
    });
    let count = axes.iter().map(|&axis| &whole[axis]).product::<Dim>();
    let count = cx.size_scalar(count, cx.data_type(x))?;
    let moments = moments(cx, [sum?, square_sum?], count)?;
    let [gain, bias] = ["scale", "offset"].map(|port| {
        let Some(given) = cx.optional_input(port)? else { return Ok(None) };
        let (count, rule) = (cx.count(given)?, format!("`{port}` needs one value per group"));
        cx.require_equal(count, &whole[axis], &rule)?;
        let given = cx.float_like(given, port, x)?;
        cx.along(given, axis, whole.len()).map(Some)
    });
    let y = by_moments(cx, (x, axes), moments, [gain?, bias?])?;
    outputs(cx, y, moments)
}
