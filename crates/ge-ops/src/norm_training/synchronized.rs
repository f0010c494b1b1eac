//! The statistics of a batch that is spread over devices, from those gathered along axis 0.

use ge_ir::TypeSet;
use ge_prim::{Lowering, Outputs, Reduction, Result, Scalar, ValueId};

use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::derivatives::formula;
use crate::idioms::Idioms;
use crate::normalization::{blended, moments, reciprocal_deviation, unbiased};

pub(super) fn running_mean(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["running_mean", "mean"], |cx, [old, new]| {
        blended(cx, [old, new], cx.attr("momentum")?)
    })
}

fn over_devices(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let sums = cx.reduce(Reduction::Sum, x, &[0])?;
    cx.squeeze(sums, &[0])
}

/// The input `port`, moved toward `new` by `momentum`, in its own type and shape.
fn running(cx: &mut Lowering, port: &str, new: ValueId) -> Result<ValueId> {
    let old = cx.input(port)?;
    let (found, wanted) = (cx.count(old)?, cx.count(new)?);
    cx.require_equal(found, wanted, &format!("`{port}` needs one value per channel"))?;
    let pair = [cx.float_like(old, port, new)?, cx.reshape(new, &cx.shape(old)?)?];
    let moved = blended(cx, pair, cx.attr("momentum")?)?;
    cx.cast(moved, cx.data_type(old))
}

pub(super) fn from_sums(cx: &mut Lowering) -> Result<Outputs> {
    let (given, [mean, variance]) =
        (cx.ranked_input("total_sum", 2..=2)?, cx.inputs(["mean", "variance"])?);
    cx.output_types(&[given, given, mean, variance].map(|like| cx.data_type(like)));
    let (sums, shape) = (cx.wide_float(given, "total_sum")?, cx.shape(given)?);
    let (squares, counts) =
        (cx.input("total_square_sum")?, typed_input(cx, "sample_count", TypeSet::INTEGERS)?);
    cx.require_lengths(squares, &shape, "total_square_sum")?;
    cx.require_lengths(counts, &shape[..1], "sample_count")?;
    let [sums, squares, count] = [sums, squares, counts].map(|x| {
        let x = cx.cast(x, cx.data_type(sums))?;
        over_devices(cx, x)
    });
    let count = count?;
    let [mean, variance] = moments(cx, [sums?, squares?], count)?;
    let rstd = reciprocal_deviation(cx, variance, cx.attr("eps")?)?;
    let (used, sample) = (cx.cast_all([mean, rstd], given)?, unbiased(cx, variance, count)?);
    Ok([used[0], used[1], running(cx, "mean", mean)?, running(cx, "variance", sample)?].into())
}

pub(super) fn from_moments(cx: &mut Lowering) -> Result<Outputs> {
    let (given, old) = (cx.ranked_input("mean_all", 2..=2)?, cx.input("running_var")?);
    cx.output_types(&[given, old].map(|like| cx.data_type(like)));
    let (means, shape) = (cx.wide_float(given, "mean_all")?, cx.shape(given)?);
    let epsilon = cx.attr("epsilon")?;
    let ports = ["invert_std_all", "count_all", "mean_broadcast", "count_sum"];
    let [rstds, counts, mean, count] = ports.map(|port| {
        let operand = cx.input(port)?;
        cx.require_broadcast(operand, &shape, port)?;
        let operand = cx.float_like(operand, port, means)?;
        cx.broadcast(operand, &shape)
    });
    let (within, offsets) =
        (cx.steps(rstds?, [(Scalar::Pow, -2.0), (Scalar::Sub, epsilon)])?, cx.sub(means, mean?)?);
    let between = cx.mul(offsets, offsets)?;
    let spreads = cx.add(within, between)?;
    let weighted = cx.mul(spreads, counts?)?;
    cx.require_at_least(&shape[0], 1, "`mean_all` needs a row for at least one device")?;
    let (total, count) = (over_devices(cx, weighted)?, cx.pick(count?, 0, 0)?);
    let variance = cx.div(total, count)?;
    let (rstd, sample) =
        (reciprocal_deviation(cx, variance, epsilon)?, unbiased(cx, variance, count)?);
    Ok([cx.cast(rstd, cx.data_type(given))?, running(cx, "running_var", sample)?].into())
}
