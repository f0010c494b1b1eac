//! The gradients of element-wise mathematics, of distances and of simulated quantisation.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail};

use crate::arguments::{axes, one_value, promoted};
use crate::checks::Checks;
use crate::derivatives::{blocked, derivative, formula, formula_in, lowered_as, product};
use crate::distances::{combined_terms, suits_product};
use crate::idioms::Idioms;
use crate::{Table, op};

const USUAL: [&str; 2] = ["dy", "y"];

pub(crate) const OPERATORS: Table = &[
    op("AbsGrad", |cx| formula_in(cx, TypeSet::NUMBERS, USUAL, abs)).elementwise(),
    op("ReciprocalGrad", |cx| formula_in(cx, TypeSet::NUMBERS, USUAL, reciprocal)).elementwise(),
    op("InvGrad", |cx| formula_in(cx, TypeSet::NUMBERS, ["grad", "x"], reciprocal)).elementwise(),
    op("SqrtGrad", |cx| formula(cx, USUAL, sqrt)).elementwise(),
    op("RsqrtGrad", |cx| formula(cx, USUAL, rsqrt)).elementwise(),
    op("AsinGrad", |cx| derivative(cx, ("Asin", "x"), USUAL)).elementwise(),
    op("AcosGrad", |cx| derivative(cx, ("Acos", "x"), USUAL)).elementwise(),
    op("AtanGrad", |cx| derivative(cx, ("Atan", "x"), USUAL)).elementwise(),
    op("AsinhGrad", |cx| of_inverse(cx, Scalar::Cosh)).elementwise(),
    op("AcoshGrad", |cx| of_inverse(cx, Scalar::Sinh)).elementwise(),
    op("MaximumGrad", |cx| extreme(cx, ["x2", "x1"])),
    op("MinimumGrad", |cx| extreme(cx, ["x1", "x2"])),
    op("ConfusionMulGrad", confusion_mul),
    op("CdistGrad", |cx| formula(cx, ["grad", "x1", "x2", "cdist"], distances)),
    op("ActsULQInputGrad", straight_through).elementwise(),
    op("FakeQuantWithMinMaxArgsGradient", fixed_range).elementwise(),
    op("FakeQuantWithMinMaxVarsGradient", |cx| learnt_range(cx, false)).keeps(&["gradients", "x"]),
    op("FakeQuantWithMinMaxVarsPerChannelGradient", |cx| learnt_range(cx, true))
        .keeps(&["gradients", "x"]),
];

fn abs(cx: &mut Lowering, [gradient, x]: [ValueId; 2]) -> Result<ValueId> {
    let sign = cx.map(Scalar::Sign, [x])?;
    cx.mul(gradient, sign)
}

fn reciprocal(cx: &mut Lowering, [gradient, y]: [ValueId; 2]) -> Result<ValueId> {
    let negated = cx.map(Scalar::Neg, [gradient])?;
    product(cx, [negated, y, y])
}

fn sqrt(cx: &mut Lowering, [gradient, y]: [ValueId; 2]) -> Result<ValueId> {
    let half = cx.map_with(Scalar::Mul, gradient, 0.5)?;
    cx.div(half, y)
}

fn rsqrt(cx: &mut Lowering, [gradient, y]: [ValueId; 2]) -> Result<ValueId> {
    let half = cx.map_with(Scalar::Mul, gradient, -0.5)?;
    product(cx, [half, y, y, y])
}

/// Of an inverse function, from its result and the `slope` of the function that it inverts.
fn of_inverse(cx: &mut Lowering, slope: Scalar) -> Result<Outputs> {
    formula(cx, USUAL, |cx, [gradient, y]| {
        let slope = cx.map(slope, [y])?;
        cx.div(gradient, slope)
    })
}

/// The gradient goes to `x1` where the first of `ordered` is at most the second.
fn extreme(cx: &mut Lowering, ordered: [&str; 2]) -> Result<Outputs> {
    let [gradient, low, high] = promoted(cx, ["grads", ordered[0], ordered[1]])?;
    let is_first = cx.map(Scalar::Le, [low, high])?;
    cx.require_lengths(gradient, &cx.shape(is_first)?, "grads")?;
    let mut shares = [cx.select_or(is_first, gradient, 0.0)?, blocked(cx, is_first, gradient)?];
    for (share, x) in shares.iter_mut().zip(cx.inputs(["x1", "x2"])?) {
        *share = cx.summed_to(*share, &cx.shape(x)?)?;
    }
    Ok(shares.into())
}

fn confusion_mul(cx: &mut Lowering) -> Result<Outputs> {
    let [first, shared, last] = promoted(cx, ["input0", "input1", "input2"])?;
    let factors = [cx.widen(shared)?, cx.widen(last)?];
    let terms = product(cx, factors)?;
    let mut axes = axes(cx, "axes", cx.rank(terms)?)?;
    if axes.is_empty() {
        axes.extend(0..cx.rank(terms)?);
    }
    let sums = cx.reduce(Reduction::Sum, terms, &axes)?;
    let sums = if cx.attr("keep_dims")? { sums } else { cx.squeeze(sums, &axes)? };
    let outputs = [cx.mul(first, shared)?, sums];
    cx.cast_all(outputs, first)
}

fn distances(cx: &mut Lowering, [gradient, a, b, distance]: [ValueId; 4]) -> Result<ValueId> {
    let p: f64 = cx.attr("p")?;
    if p.is_nan() || p < 0.0 {
        return fail(Code::BadAttribute, format!("`p` cannot be negative: got {p}"));
    }
    cx.ranked_input("x1", 2..)?;
    let (shape, rank) = (cx.shape(a)?, cx.rank(a)?);
    let (mut of_b, mut pairs) = (shape.clone(), shape.clone());
    of_b[rank - 2] = cx.dim(b, rank - 2)?;
    pairs[rank - 1] = of_b[rank - 2].clone();
    cx.require_lengths(b, &of_b, "x2")?;
    cx.require_lengths(gradient, &pairs, "grad")?;
    cx.require_lengths(distance, &pairs, "cdist")?;
    if p == 0.0 {
        return cx.full(0.0, cx.data_type(a), &shape);
    }
    let (others, mut factors) = (of_b[rank - 2].clone(), gradient);
    if p == 2.0 {
        let (weights, coincide) =
            (cx.div(gradient, distance)?, cx.map_with(Scalar::Eq, distance, 0.0)?);
        factors = blocked(cx, coincide, weights)?;
        if suits_product(cx, a, &shape, &others) {
            return weighted_differences(cx, [a, b, factors]);
        }
    }
    // All as `[.., rows of a, elements, rows of b]`.
    let columns = cx.swap_last_axes(b)?;
    let (a, b) = (cx.unsqueeze(a, rank)?, cx.unsqueeze(columns, rank - 2)?);
    let (gradient, distance) =
        (cx.unsqueeze(factors, rank - 1)?, cx.unsqueeze(distance, rank - 1)?);
    if p == 2.0 {
        return combined_terms(cx, [a, b, gradient], (&shape, others), Reduction::Sum, |cx, x| {
            cx.compute(x, |[a, b, weight]| (a - b) * weight)
        });
    }
    let term = |cx: &mut Lowering, [a, b, gradient, distance]: [ValueId; 4]| {
        let differences = cx.sub(a, b)?;
        let (signed, sizes) =
            (abs(cx, [gradient, differences])?, cx.map(Scalar::Abs, [differences])?);
        if p == 1.0 {
            return Ok(signed);
        } else if p == f64::INFINITY {
            let is_greatest = cx.map(Scalar::Eq, [sizes, distance])?;
            return cx.select_or(is_greatest, signed, 0.0);
        }
        let shares = cx.div(sizes, distance)?;
        let slopes = cx.map_with(Scalar::Pow, shares, p - 1.0)?;
        let (terms, coincide) = (cx.mul(signed, slopes)?, cx.map_with(Scalar::Eq, sizes, 0.0)?);
        blocked(cx, coincide, terms)
    };
    combined_terms(cx, [a, b, gradient, distance], (&shape, others), Reduction::Sum, term)
}

/// For each row of `a`, the weighted sum of its differences from the rows of `b`. It is computed in
/// float64, so that what cancels is beyond the precision of float32.
fn weighted_differences(cx: &mut Lowering, operands: [ValueId; 3]) -> Result<ValueId> {
    let [a, b, weights] = operands.map(|x| cx.cast(x, DataType::Float64));
    let (weights, last) = (weights?, cx.rank(operands[2])? - 1);
    let parts = [a?, cx.reduce(Reduction::Sum, weights, &[last])?, cx.matmul(weights, b?)?];
    let sums = cx.compute(parts, |[a, total, blend]| a * total - blend)?;
    cx.cast(sums, DataType::Float32)
}

fn straight_through(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["y_grad"], |cx, [gradient]| {
        ["clamp_min_mask", "clamp_max_mask"].into_iter().try_fold(gradient, |gradient, port| {
            let mask = cx.input(port)?;
            let mask = cx.cast(mask, cx.data_type(gradient))?;
            cx.mul(gradient, mask)
        })
    })
}

/// Whether `x` is within the range that `forward` quantises to, below it, and above it. The ends
/// of the range, which have that shape, are what it makes of the infinities.
fn beyond_range(
    cx: &mut Lowering,
    forward: &str,
    x: ValueId,
    shape: &[Dim],
) -> Result<[ValueId; 3]> {
    let [least, most] = [f64::NEG_INFINITY, f64::INFINITY].map(|far| {
        let far = cx.full(far, cx.data_type(x), shape)?;
        lowered_as(cx, forward, &[("x", far)])
    });
    let (least, most) = (least?[0], most?[0]);
    let within = [cx.map(Scalar::Le, [least, x])?, cx.map(Scalar::Le, [x, most])?];
    Ok([
        cx.map(Scalar::And, within)?,
        cx.map(Scalar::Lt, [x, least])?,
        cx.map(Scalar::Lt, [most, x])?,
    ])
}

fn fixed_range(cx: &mut Lowering) -> Result<Outputs> {
    formula(cx, ["gradients", "x"], |cx, [gradient, x]| {
        let [is_within, ..] = beyond_range(cx, "FakeQuantWithMinMaxArgs", x, &[])?;
        cx.select_or(is_within, gradient, 0.0)
    })
}

fn learnt_range(cx: &mut Lowering, per_channel: bool) -> Result<Outputs> {
    let [given, x] = promoted(cx, ["gradients", "x"])?;
    let (gradient, x) = (cx.wide_float(given, "gradients")?, cx.widen(x)?);
    cx.require_lengths(gradient, &cx.shape(x)?, "gradients")?;
    let (forward, shape) = match per_channel {
        true => ("FakeQuantWithMinMaxVarsPerChannel", vec![cx.dim(x, cx.axis(-1, cx.rank(x)?)?)?]),
        false => ("FakeQuantWithMinMaxVars", Vec::new()),
    };
    let [least, most] = ["min", "max"].map(|port| {
        let end = if per_channel { cx.input(port)? } else { one_value(cx, port)? };
        cx.require_lengths(end, &shape, port)?;
        cx.float_like(end, port, x)
    });
    let (least, most) = (least?, most?);
    // TensorFlow takes a range from 0 to 0 as not yet set, and passes the whole gradient.
    let ends = [cx.map_with(Scalar::Eq, least, 0.0)?, cx.map_with(Scalar::Eq, most, 0.0)?];
    let is_unset = cx.map(Scalar::And, ends)?;
    let [is_within, is_below, is_above] = beyond_range(cx, forward, x, &shape)?;
    let passes = cx.map(Scalar::Or, [is_within, is_unset])?;
    let mut outputs = [cx.select_or(passes, gradient, 0.0)?, is_below, is_above];
    for output in &mut outputs[1..] {
        let clipped = cx.select_or(*output, gradient, 0.0)?;
        let sums = cx.summed_to(clipped, &shape)?;
        *output = blocked(cx, is_unset, sums)?;
    }
    cx.cast_all(outputs, given)
}
