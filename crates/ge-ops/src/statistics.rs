//! Variances, weighted means and sums of squares. Each computes in at least float32.

use ge_prim::term::{Formulas, Term};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, ValueId};

use crate::arguments::{axes, axes_or_all};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::measures::centred;
use crate::reductions::{keep_or_drop, reduced};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("ReduceStd", |cx| deviation_and_mean(cx, i64::from(cx.attr::<bool>("unbiased")?))),
    op("ReduceStdV2", |cx| deviation_and_mean(cx, cx.attr("correction")?)),
    op("ReduceStdWithMean", deviation_about_mean),
    op("ReduceStdV2Update", variance_about_mean),
    op("ReduceMeanWithCount", mean_with_count).with_axes_of(reduced),
    op("Centralization", centralization).keeps(&["x"]),
    op("SquareSumV1", |cx| Ok(square_sum(cx)?[0].into())).with_axes_of(reduced),
    op("SquareSumV2", square_sum),
    op("SquareSumAll", square_sum_all),
];

/// The input `x`, and the axes `dim` over which its spread is measured.
struct Sample {
    x: ValueId,
    wide: ValueId,
    axes: Vec<usize>,
}

impl Sample {
    fn read(cx: &mut Lowering) -> Result<Self> {
        let x = cx.input("x")?;
        Ok(Self { x, wide: cx.wide_float(x, "x")?, axes: axes_or_all(cx, "dim", cx.rank(x)?)? })
    }

    /// The summed squares of the deviations, over their number less `correction`.
    fn variance(&self, cx: &mut Lowering, mean: ValueId, correction: i64) -> Result<ValueId> {
        let squares = cx.compute([self.wide, mean], |[x, mean]| (x - mean).square())?;
        let (sum, shape) = (cx.reduce(Reduction::Sum, squares, &self.axes)?, cx.shape(self.x)?);
        let count: Dim = self.axes.iter().map(|&axis| &shape[axis]).product();
        let count = cx.size_scalar(count, cx.data_type(sum))?;
        cx.compute([sum, count], |[sum, count]| sum / (count - correction as f64).max(0.0))
    }

    /// The variance about the input `mean`.
    fn given_variance(&self, cx: &mut Lowering) -> Result<ValueId> {
        let mean = cx.input("mean")?;
        cx.require_broadcast(mean, &cx.shape(self.x)?, "mean")?;
        let mean = cx.float_like(mean, "mean", self.wide)?;
        self.variance(cx, mean, if cx.attr("unbiased")? { cx.attr("correction")? } else { 0 })
    }

    fn outputs<const N: usize>(&self, cx: &mut Lowering, mut ys: [ValueId; N]) -> Result<Outputs> {
        if !cx.attr("keepdim")? {
            for y in &mut ys {
                *y = cx.squeeze(*y, &self.axes)?;
            }
        }
        cx.cast_all(ys, self.x)
    }
}

fn deviation([variance]: [Term; 1]) -> Term {
    variance.root_by(Term::sqrt)
}

fn deviation_and_mean(cx: &mut Lowering, correction: i64) -> Result<Outputs> {
    let sample = Sample::read(cx)?;
    let mean = cx.mean(sample.wide, &sample.axes)?;
    let variance = sample.variance(cx, mean, correction)?;
    let y = cx.compute([variance], deviation)?;
    sample.outputs(cx, [y, mean])
}

fn deviation_about_mean(cx: &mut Lowering) -> Result<Outputs> {
    let (sample, epsilon) = (Sample::read(cx)?, cx.attr::<f64>("epsilon")?);
    let variance = sample.given_variance(cx)?;
    let y = if cx.attr("invert")? {
        cx.compute([variance], |[variance]| 1.0 / (variance + epsilon).sqrt())?
    } else {
        cx.compute([variance], deviation)?
    };
    sample.outputs(cx, [y])
}

fn variance_about_mean(cx: &mut Lowering) -> Result<Outputs> {
    let sample = Sample::read(cx)?;
    let variance = sample.given_variance(cx)?;
    let y = if cx.attr("if_std")? { cx.compute([variance], deviation)? } else { variance };
    sample.outputs(cx, [y])
}

fn mean_with_count(cx: &mut Lowering) -> Result<Outputs> {
    let [x, count, total] = cx.inputs(["x", "count", "count_sum"])?;
    let wide = cx.wide_float(x, "x")?;
    let operands =
        [wide, cx.float_like(count, "count", wide)?, cx.float_like(total, "count_sum", wide)?];
    let shares = cx.compute(operands, |[x, count, total]| x * (count / total))?;
    let axes = axes(cx, "axes", cx.rank(shares)?)?;
    let y = cx.reduce(Reduction::Sum, shares, &axes)?;
    let y = keep_or_drop(cx, y, &axes)?;
    cx.cast_all([y], x)
}

fn centralization(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (wide, axes) = (cx.wide_float(x, "x")?, axes(cx, "axes", cx.rank(x)?)?);
    let y = centred(cx, wide, &axes)?;
    cx.cast_all([y], x)
}

/// The sum of the squares, and the squares.
fn square_sum(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (wide, axes) = (cx.wide_float(x, "x")?, axes_or_all(cx, "axis", cx.rank(x)?)?);
    let squares = cx.mul(wide, wide)?;
    let sum = cx.reduce(Reduction::Sum, squares, &axes)?;
    let sum = keep_or_drop(cx, sum, &axes)?;
    cx.cast_all([sum, squares], x)
}

/// Of all the elements of a float, as a scalar of at least 32 bits.
pub(crate) fn sum_of_squares(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let wide = cx.widen(x)?;
    let squares = cx.map(Scalar::Mul, [wide, wide])?;
    cx.reduce_all(Reduction::Sum, squares)
}

fn square_sum_all(cx: &mut Lowering) -> Result<Outputs> {
    let mut sums = cx.inputs(["x1", "x2"])?;
    for x in &mut sums {
        let sum = sum_of_squares(cx, *x)?;
        *x = cx.cast(sum, cx.data_type(*x))?;
    }
    Ok(sums.into())
}
