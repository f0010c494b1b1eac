//! The gradients of activation functions, gates and softmax.

use ge_ir::{Code, DataType, Format, TypeSet};
use ge_prim::{Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail};

use crate::activations::SELU;
use crate::arguments::{axes, promoted};
use crate::checks::Checks;
use crate::derivatives::{
    blocked, complement, derivative, exceeds, formula, formula_in, images, lowered_as, product,
    pulled_back, through_dropout,
};
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::unary::affine;
use crate::{Table, op};

/// TensorFlow's names for the gradient of the result, and for the input.
const FEATURES: [&str; 2] = ["gradients", "features"];

pub(crate) const OPERATORS: Table = &[
    op("ReluGrad", |cx| formula_in(cx, TypeSet::NUMBERS, FEATURES, relu)).elementwise(),
    op("Relu6Grad", |cx| formula_in(cx, TypeSet::NUMBERS, FEATURES, relu6)).elementwise(),
    op("ThresholdGradV2D", |cx| formula_in(cx, TypeSet::NUMBERS, FEATURES, threshold))
        .elementwise(),
    op("HardtanhGrad", |cx| formula(cx, ["grad", "result"], hardtanh)).elementwise(),
    op("HardShrinkGrad", |cx| formula(cx, FEATURES, shrink)).elementwise(),
    op("SoftShrinkGrad", |cx| formula(cx, ["input_grad", "input_x"], shrink)).elementwise(),
    op("LeakyReluGrad", |cx| derivative(cx, ("LeakyRelu", "x"), FEATURES)).elementwise(),
    op("PReluGrad", prelu).with_axes(images(&["features", "grads"], Format::NCHW)),
    op("EluGrad", |cx| elu(cx, ["grads", "activations"], [1.0; 3], true)).elementwise(),
    op("EluGradV2", elu_v2).elementwise(),
    op("SeluGrad", |cx| elu(cx, ["gradients", "outputs"], SELU, true)).elementwise(),
    op("SigmoidGrad", |cx| formula(cx, ["dy", "y"], sigmoid)).elementwise(),
    op("TanhGrad", |cx| formula(cx, ["dy", "y"], tanh)).elementwise(),
    op("LogSigmoidGrad", |cx| derivative(cx, ("LogSigmoid", "x"), ["grads", "features"]))
        .elementwise(),
    op("HardSigmoidGrad", |cx| derivative(cx, ("HardSigmoid", "input_x"), ["grads", "input_x"]))
        .elementwise(),
    op("SoftplusGrad", |cx| derivative(cx, ("Softplus", "x"), FEATURES)).elementwise(),
    op("SoftplusV2Grad", |cx| formula(cx, ["input_gradients", "input_features"], softplus))
        .elementwise(),
    op("SoftsignGrad", |cx| derivative(cx, ("Softsign", "x"), FEATURES)).elementwise(),
    op("SwishGrad", |cx| derivative(cx, ("Swish", "x"), ["grad", "x"])).elementwise(),
    op("SiluGrad", silu).elementwise(),
    op("HardSwishGrad", |cx| derivative(cx, ("HardSwish", "x"), ["grad", "x"])).elementwise(),
    op("MishGrad", |cx| derivative(cx, ("Mish", "x"), ["grad", "x"])).elementwise(),
    op("GeluGrad", |cx| derivative(cx, ("Gelu", "x"), ["dy", "x"])).elementwise(),
    op("GeluGradV2", |cx| derivative(cx, ("GeluV2", "x"), ["dy", "x"])).elementwise(),
    op("FastGeluGrad", |cx| derivative(cx, ("FastGelu", "x"), ["dy", "x"])).elementwise(),
    op("GLUGrad", |cx| gate(cx, "GLU", "y_grad")).elementwise(),
    op("SwiGluGrad", |cx| gate(cx, "SwiGlu", "y_grad")).elementwise(),
    op("GeGluGradV2", |cx| gate(cx, "GeGluV2", "dy")).elementwise(),
    op("SoftmaxGrad", |cx| formula(cx, ["grad_softmax", "softmax"], softmax)).elementwise(),
    op("LogSoftmaxGrad", |cx| formula(cx, ["grad", "x"], log_softmax)).elementwise(),
    op("ConfusionSoftmaxGrad", |cx| formula(cx, ["grad", "x"], centred_by_softmax)).elementwise(),
    op("SoftmaxGradExt", |cx| formula(cx, ["grad", "x1", "x2"], scaled_softmax)).elementwise(),
    op("ScaledMaskedSoftmaxGrad", |cx| formula(cx, ["y_grad", "y"], masked_softmax))
        .keeps(&["y_grad", "y"]),
    op("DropoutWithMulsAndSoftmaxGrad", |cx| {
        formula(cx, ["y_grad", "softmax_output"], dropped_softmax)
    })
    .keeps(&["y_grad", "softmax_output"]),
];

fn relu(cx: &mut Lowering, [gradient, x]: [ValueId; 2]) -> Result<ValueId> {
    let is_active = exceeds(cx, x, 0.0)?;
    cx.select_or(is_active, gradient, 0.0)
}

fn relu6(cx: &mut Lowering, [gradient, x]: [ValueId; 2]) -> Result<ValueId> {
    let (gradient, is_below) = (relu(cx, [gradient, x])?, cx.map_with(Scalar::Lt, x, 6.0)?);
    cx.select_or(is_below, gradient, 0.0)
}

fn threshold(cx: &mut Lowering, [gradient, x]: [ValueId; 2]) -> Result<ValueId> {
    let x = if cx.data_type(x).is_float() { x } else { cx.cast(x, DataType::Float64)? };
    let is_off = cx.map_with(Scalar::Le, x, cx.attr("threshold")?)?;
    blocked(cx, is_off, gradient)
}

fn hardtanh(cx: &mut Lowering, [gradient, x]: [ValueId; 2]) -> Result<ValueId> {
    let most = cx.scalar_like(cx.attr("max_val")?, x)?;
    let ends = [cx.map_with(Scalar::Le, x, cx.attr("min_val")?)?, cx.map(Scalar::Le, [most, x])?];
    let is_clamped = cx.map(Scalar::Or, ends)?;
    blocked(cx, is_clamped, gradient)
}

fn shrink(cx: &mut Lowering, [gradient, x]: [ValueId; 2]) -> Result<ValueId> {
    let size = cx.map(Scalar::Abs, [x])?;
    let is_small = cx.map_with(Scalar::Le, size, cx.attr("lambd")?)?;
    blocked(cx, is_small, gradient)
}

fn prelu(cx: &mut Lowering) -> Result<Outputs> {
    let given = promoted(cx, ["grads", "features", "weights"])?;
    let [gradient, x, weights] = given.map(|value| cx.wide_float(value, "features"));
    let (gradient, x, weights) = (gradient?, cx.watch(x?), cx.watch(weights?));
    cx.require_lengths(gradient, &cx.shape(x)?, "grads")?;
    let y = lowered_as(cx, "PRelu", &[("x", x), ("weight", weights)])?[0];
    let gradients = cx.pullback(&[y], &[gradient], &[x, weights])?;
    cx.output_types(&[cx.data_type(given[0])]);
    cx.cast_all([gradients[0], gradients[1]], given[0])
}

/// The second port holds the unit's result if `is_result`, and otherwise its input.
fn elu(
    cx: &mut Lowering,
    ports: [&str; 2],
    [alpha, scale, input_scale]: [f64; 3],
    is_result: bool,
) -> Result<Outputs> {
    formula(cx, ports, |cx, [gradient, x]| {
        let curve = if is_result {
            affine(cx, x, 1.0, alpha * scale)?
        } else {
            let exponent = affine(cx, x, input_scale, 0.0)?;
            let growth = cx.map(Scalar::Exp, [exponent])?;
            affine(cx, growth, alpha * scale, 0.0)?
        };
        let (curve, line) = (affine(cx, curve, input_scale, 0.0)?, cx.scalar_like(scale, x)?);
        let is_curved = cx.map_with(Scalar::Le, x, 0.0)?;
        let slope = cx.select(is_curved, curve, line)?;
        cx.mul(gradient, slope)
    })
}

fn elu_v2(cx: &mut Lowering) -> Result<Outputs> {
    let constants = [cx.attr("alpha")?, cx.attr("scale")?, cx.attr("input_scale")?];
    elu(cx, ["grads", "activations"], constants, cx.attr("is_result")?)
}

fn sigmoid(cx: &mut Lowering, [gradient, y]: [ValueId; 2]) -> Result<ValueId> {
    let rest = complement(cx, y)?;
    product(cx, [rest, y, gradient])
}

fn tanh(cx: &mut Lowering, [gradient, y]: [ValueId; 2]) -> Result<ValueId> {
    let square = cx.mul(y, y)?;
    let slope = complement(cx, square)?;
    cx.mul(slope, gradient)
}

fn softplus(cx: &mut Lowering, [gradient, x]: [ValueId; 2]) -> Result<ValueId> {
    let scaled = affine(cx, x, cx.attr("beta")?, 0.0)?;
    let (is_linear, slope) =
        (exceeds(cx, scaled, cx.attr("threshold")?)?, cx.map(Scalar::Sigmoid, [scaled])?);
    let curved = cx.mul(gradient, slope)?;
    cx.select(is_linear, gradient, curved)
}

fn silu(cx: &mut Lowering) -> Result<Outputs> {
    let [gradient, x] = promoted(cx, ["dy", "x"])?;
    cx.apply("SwishGrad", &[("grad", gradient), ("x", x)], &[])
}

/// Of a gate that multiplies the halves of `x`.
fn gate(cx: &mut Lowering, forward: &str, port: &str) -> Result<Outputs> {
    formula(cx, [port, "x"], |cx, [gradient, x]| {
        pulled_back(cx, x, (port, gradient), |cx, x| Ok(lowered_as(cx, forward, &[("x", x)])?[0]))
    })
}

/// The gradient less its mean under the weights `y`.
fn centred(cx: &mut Lowering, [gradient, y]: [ValueId; 2], axes: &[usize]) -> Result<ValueId> {
    cx.require_shape(gradient, &cx.shape(y)?, "the gradient needs the shape of the softmax")?;
    let terms = cx.mul(gradient, y)?;
    let mean = cx.reduce(Reduction::Sum, terms, axes)?;
    cx.sub(gradient, mean)
}

fn through_softmax(cx: &mut Lowering, pair: [ValueId; 2], axes: &[usize]) -> Result<ValueId> {
    let centred = centred(cx, pair, axes)?;
    cx.mul(centred, pair[1])
}

fn softmax(cx: &mut Lowering, pair: [ValueId; 2]) -> Result<ValueId> {
    let axes = axes(cx, "axes", cx.rank(pair[1])?)?;
    through_softmax(cx, pair, &axes)
}

fn log_softmax(cx: &mut Lowering, [gradient, y]: [ValueId; 2]) -> Result<ValueId> {
    let axes = axes(cx, "axis", cx.rank(y)?)?;
    cx.require_lengths(gradient, &cx.shape(y)?, "grad")?;
    let (shares, total) = (cx.map(Scalar::Exp, [y])?, cx.reduce(Reduction::Sum, gradient, &axes)?);
    let spread = cx.mul(shares, total)?;
    cx.sub(gradient, spread)
}

fn centred_by_softmax(cx: &mut Lowering, pair: [ValueId; 2]) -> Result<ValueId> {
    centred(cx, pair, &[cx.axis(-1, cx.rank(pair[1])?)?])
}

fn scaled_softmax(cx: &mut Lowering, [gradient, y, factor]: [ValueId; 3]) -> Result<ValueId> {
    let (shape, axes) = (cx.shape(y)?, axes(cx, "axes", cx.rank(y)?)?);
    if !cx.attr::<bool>("keep_dims")? && axes != [0] {
        return fail(Code::Unsupported, "`keep_dims=false` cannot run here unless `axes` is 0");
    }
    cx.require_broadcast(factor, &shape, "x2")?;
    let plain = through_softmax(cx, [gradient, y], &axes)?;
    cx.mul(plain, factor)
}

fn masked_softmax(cx: &mut Lowering, pair: [ValueId; 2]) -> Result<ValueId> {
    let shape = cx.shape(pair[1])?;
    let last = cx.axis(-1, shape.len())?;
    let plain = through_softmax(cx, pair, &[last])?;
    let scaled = affine(cx, plain, cx.attr("scale")?, 0.0)?;
    let is_hidden = if cx.attr("fixed_triu_mask")? {
        let (rows, columns) = (cx.iota(&shape[cx.axis(-2, shape.len())?])?, cx.iota(&shape[last])?);
        let rows = cx.unsqueeze(rows, 1)?;
        cx.map(Scalar::Lt, [rows, columns])?
    } else if let Some(mask) = cx.optional_input("mask")? {
        cx.require_type(mask, TypeSet::BOOL, "mask")?;
        cx.require_broadcast(mask, &shape, "mask")?;
        mask
    } else {
        return Ok(scaled);
    };
    blocked(cx, is_hidden, scaled)
}

fn dropped_softmax(cx: &mut Lowering, [gradient, y]: [ValueId; 2]) -> Result<ValueId> {
    let kept = through_dropout(cx, gradient, "input_keep_prob")?;
    let plain = softmax(cx, [kept, y])?;
    affine(cx, plain, cx.attr("alpha")?, 0.0)
}
