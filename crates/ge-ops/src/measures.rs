//! Reductions that are a formula around a sum. Each computes in at least float32, and rounds once.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::Scalar::{Abs, Add, Eq, Exp, Log, Log1p, Lt, Pow, Sqrt, Sub};
use ge_prim::{Lowering, Outputs, Reduction, Result, ValueId, fail};

use crate::arguments::{axes, axes_or_all, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::reductions::{keep_or_drop, reduced};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("EuclideanNorm", |cx| measure(cx, euclidean_norm)).with_axes_of(reduced),
    op("EuclideanNormD", |cx| measure_over(cx, axes_or_all, euclidean_norm)).with_axes_of(reduced),
    op("ReduceNansum", |cx| measure(cx, sum_of_numbers)).with_axes_of(reduced),
    op("ReduceLogSum", |cx| measure(cx, log_sum)).with_axes_of(reduced),
    op("ReduceLogSumExp", |cx| measure(cx, log_sum_exp)).with_axes_of(reduced),
    op("MVNV2", mean_variance_norm).keeps(&["x"]),
];

type Measure = fn(&mut Lowering, ValueId, &[usize]) -> Result<ValueId>;
type ReadAxes = fn(&mut Lowering, &str, usize) -> Result<Vec<usize>>;

fn measure(cx: &mut Lowering, formula: Measure) -> Result<Outputs> {
    measure_over(cx, axes, formula)
}

fn measure_over(cx: &mut Lowering, axes: ReadAxes, formula: Measure) -> Result<Outputs> {
    let x = typed_input(cx, "x", TypeSet::NUMBERS_OR_COMPLEX)?;
    let axes = axes(cx, "axes", cx.rank(x)?)?;
    let is_integer = cx.data_type(x).is_integer();
    let wide = if is_integer { cx.cast(x, DataType::Float64)? } else { cx.widen(x)? };
    let y = formula(cx, wide, &axes)?;
    let y = keep_or_drop(cx, y, &axes)?;
    cx.cast_all([y], x)
}

fn euclidean_norm(cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<ValueId> {
    let mirrored = cx.conjugate(x)?;
    let squares = cx.mul(x, mirrored)?;
    let squares = cx.real_part(squares)?;
    let sum = cx.reduce(Reduction::Sum, squares, axes)?;
    cx.map(Sqrt, [sum])
}

fn sum_of_numbers(cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<ValueId> {
    let is_number = cx.map(Eq, [x, x])?;
    let numbers = cx.select_or(is_number, x, 0.0)?;
    cx.reduce(Reduction::Sum, numbers, axes)
}

fn log_sum(cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<ValueId> {
    let sum = cx.reduce(Reduction::Sum, x, axes)?;
    cx.map(Log, [sum])
}

/// It neither overflows nor loses small terms beside the largest.
fn log_sum_exp(cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<ValueId> {
    let largest = cx.reduce(Reduction::Max, x, axes)?;
    let size = cx.map(Abs, [largest])?;
    let is_finite = cx.map_with(Lt, size, f64::INFINITY)?;
    let shift = cx.select_or(is_finite, largest, 0.0)?;
    let (is_peak, below, zero) =
        (cx.map(Eq, [x, shift])?, cx.sub(x, shift)?, cx.scalar_like(0.0, x)?);
    let terms = cx.map(Exp, [below])?;
    let parts = [cx.select(is_peak, zero, terms)?, cx.cast(is_peak, cx.data_type(x))?];
    let [others, peaks] = parts.map(|part| cx.reduce(Reduction::Sum, part, axes));
    let ties = cx.map_with(Sub, peaks?, 1.0)?;
    let excess = cx.add(others?, ties)?;
    let gain = cx.map(Log1p, [excess])?;
    cx.add(gain, shift)
}

/// `sum(|x| ^ p) ^ (1 / p)` of a wide float, where `sum` says over what.
pub(crate) fn p_norm(
    cx: &mut Lowering,
    x: ValueId,
    p: f64,
    sum: impl FnOnce(&mut Lowering, ValueId) -> Result<ValueId>,
) -> Result<ValueId> {
    if !(p > 0.0 && p.is_finite()) {
        return fail(Code::BadAttribute, format!("`p` must be positive: got {p}"));
    }
    let sizes = cx.map(Abs, [x])?;
    let powers = cx.map_with(Pow, sizes, p)?;
    let sums = sum(cx, powers)?;
    cx.map_with(Pow, sums, p.recip())
}

/// A wide float less its mean over the axes.
pub(crate) fn centred(cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<ValueId> {
    let mean = cx.mean(x, axes)?;
    cx.sub(x, mean)
}

/// The same, divided by the sum of its standard deviation and the attribute `eps`.
pub(crate) fn standardized(cx: &mut Lowering, x: ValueId, axes: &[usize]) -> Result<ValueId> {
    let deviation = centred(cx, x, axes)?;
    let squares = cx.mul(deviation, deviation)?;
    let variance = cx.mean(squares, axes)?;
    let spread = cx.map(Sqrt, [variance])?;
    let spread = cx.map_with(Add, spread, cx.attr("eps")?)?;
    cx.div(deviation, spread)
}

fn mean_variance_norm(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (wide, axes) = (cx.wide_float(x, "x")?, axes_or_all(cx, "axes", cx.rank(x)?)?);
    let y = standardized(cx, wide, &axes)?;
    cx.cast_all([y], x)
}
