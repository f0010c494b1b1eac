//! Activation functions, gates and softmax.

use ge_ir::{Code, DataType, Format};
use ge_prim::term::Formulas;
use ge_prim::{Gate, Lowering, Outputs, Result, Scalar, Span, ValueId, fail};

use crate::arguments::{axes, axis, one_value, promoted};
use crate::checks::Checks;
use crate::formula::formula;
use crate::idioms::Idioms;
use crate::layout::Channels;
use crate::operator::Apply;
use crate::unary::{affine, in_floats, unary};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Relu", relu).elementwise(),
    op("Relu6", |cx| relu6(cx, 1.0)).elementwise(),
    op("Relu6D", |cx| relu6(cx, cx.attr("scale")?)).elementwise(),
    op("LeakyRelu", |cx| in_floats(cx, "x", leaky_relu)).elementwise(),
    op("PRelu", prelu).image(Format::NCHW),
    op("ThresholdedRelu", |cx| in_floats(cx, "x", thresholded_relu)).elementwise(),
    op("ThresholdV2", threshold).twin("ThresholdV2D").elementwise(),
    op("Elu", |cx| in_floats(cx, "x", elu)).elementwise(),
    op("Selu", selu).elementwise(),
    op("Celu", celu_of_three).elementwise(),
    op("CeluV2", |cx| in_floats(cx, "x", celu)).elementwise(),
    op("Shrink", |cx| in_floats(cx, "input_x", shrink)).elementwise(),
    op("HardShrink", hard_shrink).elementwise(),
    op("SoftShrink", soft_shrink).elementwise(),
    op("Sigmoid", |cx| unary(cx, Scalar::Sigmoid)).elementwise(),
    op("LogSigmoid", |cx| in_floats(cx, "x", log_sigmoid)).elementwise(),
    op("HardSigmoid", |cx| in_floats(cx, "input_x", hard_sigmoid)).elementwise(),
    op("Tanh", |cx| unary(cx, Scalar::Tanh)).elementwise(),
    op("Softplus", |cx| in_floats(cx, "x", softplus)).elementwise(),
    op("SoftplusV2", softplus_v2).elementwise(),
    op("Softsign", |cx| in_floats(cx, "x", softsign)).elementwise(),
    op("Swish", |cx| in_floats(cx, "x", |cx, x| swish(cx, x, cx.attr::<f64>("scale")?)))
        .elementwise(),
    op("FastGelu", |cx| in_floats(cx, "x", |cx, x| swish(cx, x, 1.702))).elementwise(),
    op("HardSwish", |cx| in_floats(cx, "x", |cx, x| cx.gated(Gate::HardSwish, x))).elementwise(),
    op("Mish", |cx| in_floats(cx, "x", mish)).elementwise(),
    op("Gelu", |cx| in_floats(cx, "x", |cx, x| cx.gated(Gate::Gelu, x))).elementwise(),
    op("GeluV2", |cx| in_floats(cx, "x", chosen_gelu)).elementwise(),
    op("GLU", |cx| in_floats(cx, "x", glu)).elementwise(),
    op("SwiGlu", |cx| in_floats(cx, "x", swi_glu)).elementwise(),
    op("GeGluV2", ge_glu).keeps(&["x"]),
    op("SoftmaxV2", softmax).elementwise(),
    op("LogSoftmaxV2", |cx| in_floats(cx, "logits", log_softmax)).elementwise(),
    op("SoftmaxV2WithDropOutDoMaskV3D", softmax_with_dropout).keeps(&["x", "y2"]),
    op("AxpyWithSoftmaxAndDropOutDoMask", axpy_softmax_with_dropout),
];

/// `x` limited to a range, at whose ends the slope is 0.
pub(crate) fn clamp(cx: &mut Lowering, x: ValueId, low: f64, high: f64) -> Result<ValueId> {
    let y = cx.steps(x, [(Scalar::Max, low), (Scalar::Min, high)])?;
    cx.differentiated_as(y, |cx| {
        let is_below = cx.map_with(Scalar::Lt, y, high)?;
        let capped = cx.select_or(is_below, x, high)?;
        let floor = cx.scalar_like(low, x)?;
        above(cx, y, low, [capped, floor])
    })
}

/// `max(x, 0)`, whose slope at 0 is 0. The gradient reads the result, so `x` need not be kept.
pub(crate) fn rectified(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let zero = cx.scalar_like(0.0, x)?;
    let y = cx.map(Scalar::Max, [x, zero])?;
    cx.differentiated_as(y, |cx| above(cx, y, 0.0, [x, zero]))
}

/// `yes` where `x` is above `threshold`, and otherwise `no`.
fn above(
    cx: &mut Lowering,
    x: ValueId,
    threshold: f64,
    [yes, no]: [ValueId; 2],
) -> Result<ValueId> {
    let threshold = cx.scalar_like(threshold, x)?;
    let is_above = cx.map(Scalar::Lt, [threshold, x])?;
    cx.select(is_above, yes, no)
}

fn relu(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(rectified(cx, x)?.into())
}

fn relu6(cx: &mut Lowering, scale: f64) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(clamp(cx, x, 0.0, 6.0 * scale)?.into())
}

fn leaky_relu(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let leak = cx.map_with(Scalar::Mul, x, cx.attr::<f64>("negative_slope")?)?;
    above(cx, x, 0.0, [x, leak])
}

fn prelu(cx: &mut Lowering) -> Result<Outputs> {
    let [x, mut weight] = promoted(cx, ["x", "weight"])?;
    let shape = cx.shape(x)?;
    if cx.rank(weight)? == 1 {
        weight = match shape.len() {
            0 => cx.reshape(weight, &[])?,
            rank => {
                let axis = Channels::of(cx)?.axis(rank).min(rank - 1);
                cx.along(weight, axis, rank)?
            }
        };
    }
    let weight = cx.broadcast(weight, &shape)?;
    let leak = cx.mul(x, weight)?;
    Ok(above(cx, x, 0.0, [x, leak])?.into())
}

fn thresholded_relu(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let zero = cx.scalar_like(0.0, x)?;
    above(cx, x, cx.attr::<f64>("alpha")?, [x, zero])
}

/// `threshold` and `value` are inputs or, in the twin, attributes.
fn threshold(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let [threshold, value] = ["threshold", "value"].map(|name| {
        if cx.has_input(name) {
            return one_value(cx, name);
        }
        cx.scalar(cx.optional_attr(name)?.unwrap_or(0.0), DataType::Float32)
    });
    // An integer is at most a fraction if it is at most that fraction's floor.
    let (mut threshold, data_type) = (threshold?, cx.data_type(x));
    if !data_type.is_float() && cx.data_type(threshold).is_float() {
        threshold = cx.map(Scalar::Floor, [threshold])?;
    }
    let compared = if data_type.is_float() { data_type } else { DataType::Int64 };
    let operands =
        [x, cx.cast(x, compared)?, cx.cast(threshold, compared)?, cx.cast(value?, data_type)?];
    Ok(cx
        .compute(operands, |[x, level, limit, value]| x.replaced_if(level.at_most(limit), value))?
        .into())
}

fn exponential_unit(cx: &mut Lowering, x: ValueId, constants: [f64; 3]) -> Result<ValueId> {
    let [alpha, scale, input_scale] = constants;
    let exponent = affine(cx, x, input_scale, 0.0)?;
    let curve = cx.map(Scalar::Expm1, [exponent])?;
    let curve = affine(cx, curve, alpha, 0.0)?;
    let unit = above(cx, x, 0.0, [x, curve])?;
    affine(cx, unit, scale, 0.0)
}

fn elu(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let constants =
        [cx.attr::<f64>("alpha")?, cx.attr::<f64>("scale")?, cx.attr::<f64>("input_scale")?];
    exponential_unit(cx, x, constants)
}

/// The `alpha`, `scale` and `input_scale` that make an Elu a Selu.
pub(crate) const SELU: [f64; 3] = [1.673_263_242_354_377_2, 1.050_700_987_355_480_5, 1.0];

fn selu(cx: &mut Lowering) -> Result<Outputs> {
    let (x, one) = (cx.input("x")?, cx.scalar(1.0, DataType::Float32)?);
    let [wide, _] = cx.promote([x, one])?;
    let y = exponential_unit(cx, wide, SELU)?;
    Ok(cx.cast(y, cx.data_type(x))?.into())
}

fn celu(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    match cx.attr::<f64>("alpha")? {
        0.0 => fail(Code::BadAttribute, "`alpha` cannot be 0"),
        alpha => exponential_unit(cx, x, [alpha, 1.0, alpha.recip()]),
    }
}

fn celu_of_three(cx: &mut Lowering) -> Result<Outputs> {
    let [depth, width, slope] = ["alpha1", "alpha2", "alpha3"].map(|name| cx.attr::<f64>(name));
    let (depth, width, slope) = (depth?, width?, slope?);
    if width == 0.0 {
        return fail(Code::BadAttribute, "`alpha2` cannot be 0");
    }
    formula(cx, ["x"], |[x]| {
        let is_positive = x.above(0.0);
        (x * slope).kept_if(is_positive, (x.replaced_if(is_positive, 0.0) / width).exp_m1() * depth)
    })
}

fn hard_shrink(cx: &mut Lowering) -> Result<Outputs> {
    let limit = cx.attr::<f64>("lambd")?;
    formula(cx, ["input_x"], |[x]| x.replaced_if(x.abs().at_most(limit), 0.0))
}

fn soft_shrink(cx: &mut Lowering) -> Result<Outputs> {
    let limit = cx.attr::<f64>("lambd")?;
    if limit < 0.0 {
        return fail(Code::BadAttribute, format!("`lambd` cannot be negative: got {limit}"));
    }
    formula(cx, ["input_x"], |[x]| (x - x.sign() * limit).replaced_if(x.abs().at_most(limit), 0.0))
}

fn shrink(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (threshold, bias) = (cx.attr::<f64>("lambd")?, cx.attr::<f64>("bias")?);
    let (lowered, raised) = (affine(cx, x, 1.0, -bias)?, affine(cx, x, 1.0, bias)?);
    let zero = cx.scalar_like(0.0, x)?;
    let upper = above(cx, x, threshold, [lowered, zero])?;
    let is_below = cx.map_with(Scalar::Lt, x, -threshold)?;
    cx.select(is_below, raised, upper)
}

/// As `max(x, 0) + log1p(exp(-|x|))`, which cannot overflow.
pub(crate) fn softplus(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let steps = [Scalar::Abs, Scalar::Neg, Scalar::Exp, Scalar::Log1p];
    let excess = steps.into_iter().try_fold(x, |x, step| cx.map(step, [x]))?;
    let ramp = cx.map_with(Scalar::Max, x, 0.0)?;
    let y = cx.add(ramp, excess)?;
    // The kinks of the two terms cancel only in the first derivative. Each of these sides is smooth.
    cx.differentiated_as(y, |cx| {
        let [rest, lower] = [&steps[1..], &steps[2..]]
            .map(|steps| steps.iter().try_fold(x, |x, &step| cx.map(step, [x])));
        let upper = cx.add(x, rest?)?;
        above(cx, x, 0.0, [upper, lower?])
    })
}

fn softplus_v2(cx: &mut Lowering) -> Result<Outputs> {
    let (beta, threshold) = (cx.attr::<f64>("beta")?, cx.attr::<f64>("threshold")?);
    formula(cx, ["x"], |[x]| {
        let scaled = x * beta;
        x.kept_if(scaled.above(threshold), scaled.then(softplus) / beta)
    })
}

fn log_sigmoid(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let negated = cx.map(Scalar::Neg, [x])?;
    let loss = softplus(cx, negated)?;
    cx.map(Scalar::Neg, [loss])
}

fn hard_sigmoid(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let line = affine(cx, x, cx.attr::<f64>("alpha")?, cx.attr::<f64>("beta")?)?;
    let y = cx.steps(line, [(Scalar::Max, 0.0), (Scalar::Min, 1.0)])?;
    // The usual `alpha` is a little less than 1/6, but the kinks are meant to be at -3 and 3.
    cx.differentiated_as(y, |cx| clamp(cx, line, 1e-7, 1.0 - 1e-7))
}

fn softsign(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let magnitude = cx.map(Scalar::Abs, [x])?;
    let divisor = cx.map_with(Scalar::Add, magnitude, 1.0)?;
    cx.div(x, divisor)
}

pub(crate) fn swish(cx: &mut Lowering, x: ValueId, scale: f64) -> Result<ValueId> {
    if scale == 1.0 {
        return cx.gated(Gate::Silu, x);
    }
    let scaled = affine(cx, x, scale, 0.0)?;
    let gate = cx.map(Scalar::Sigmoid, [scaled])?;
    cx.mul(x, gate)
}

fn mish(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let soft = softplus(cx, x)?;
    let gate = cx.map(Scalar::Tanh, [soft])?;
    cx.mul(x, gate)
}

pub(crate) fn gelu(cx: &mut Lowering, x: ValueId, tanh_form: bool) -> Result<ValueId> {
    cx.gated(if tanh_form { Gate::GeluTanh } else { Gate::Gelu }, x)
}

fn chosen_gelu(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    cx.gated(cx.choice("approximate", &[("none", Gate::Gelu), ("tanh", Gate::GeluTanh)])?, x)
}

fn halves(cx: &mut Lowering, x: ValueId) -> Result<[ValueId; 2]> {
    let axis = axis(cx, "dim", cx.rank(x)?)?;
    let length = cx.dim(x, axis)?;
    let half = cx.require_multiple(length, 2, "`x` needs an even length along `dim`")?;
    Ok([cx.slice(x, axis, Span::new(0, &half))?, cx.slice(x, axis, Span::new(&half, &half))?])
}

fn glu(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let [a, b] = halves(cx, x)?;
    let gate = cx.map(Scalar::Sigmoid, [b])?;
    cx.mul(a, gate)
}

fn swi_glu(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let [a, b] = halves(cx, x)?;
    let gate = swish(cx, a, 1.0)?;
    cx.mul(gate, b)
}

fn ge_glu(cx: &mut Lowering) -> Result<Outputs> {
    let (x, approximate) = (cx.input("x")?, cx.attr::<i64>("approximate")?);
    if !(0..=1).contains(&approximate) {
        return fail(
            Code::BadAttribute,
            format!("`approximate` must be 0 or 1: got {approximate}"),
        );
    }
    let wide = cx.widen(x)?;
    let [a, b] = halves(cx, wide)?;
    let (plain, activated) = if cx.attr("activate_left")? { (b, a) } else { (a, b) };
    let gate = gelu(cx, activated, approximate == 1)?;
    let (y, data_type) = (cx.mul(plain, gate)?, cx.data_type(x));
    Ok([cx.cast(y, data_type)?, cx.cast(gate, data_type)?].into())
}

fn softmax(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let x = if cx.attr("half_to_float")? { cx.widen(x)? } else { x };
    cx.output_types(&[cx.data_type(x)]);
    let axes = axes(cx, "axes", cx.rank(x)?)?;
    Ok(cx.softmax(x, &axes)?.into())
}

fn log_softmax(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let axes = axes(cx, "axes", cx.rank(x)?)?;
    cx.log_softmax(x, &axes)
}

/// The softmax of `scores`, and the same after a dropout, in the type of `like`.
fn softmax_and_dropout(
    cx: &mut Lowering,
    scores: ValueId,
    [axes_name, keep_prob]: [&str; 2],
    like: ValueId,
) -> Result<Outputs> {
    let axes = axes(cx, axes_name, cx.rank(scores)?)?;
    let inputs = [("x", cx.softmax(scores, &axes)?), ("mask", cx.input("mask")?)];
    let keep_prob = cx.attr::<f64>(keep_prob)? as f32;
    let dropped = cx.apply("DropOutDoMaskV3D", &inputs, &[("keep_prob", keep_prob.into())])?;
    cx.cast_all([inputs[0].1, dropped[0]], like)
}

fn softmax_with_dropout(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let scores = cx.wide_float(x, "x")?;
    softmax_and_dropout(cx, scores, ["axes", "keep_prob"], x)
}

fn axpy_softmax_with_dropout(cx: &mut Lowering) -> Result<Outputs> {
    let ([x1, x2], alpha) = (promoted(cx, ["x1", "x2"])?, cx.attr::<f64>("alpha")?);
    let wide = [cx.widen(x1)?, cx.widen(x2)?];
    let scores = cx.compute(wide, |[x1, x2]| x1 + x2 * alpha)?;
    softmax_and_dropout(cx, scores, ["axis", "input_keep_prob"], x1)
}
