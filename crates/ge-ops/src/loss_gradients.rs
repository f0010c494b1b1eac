//! The gradients of losses.

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, ValueId, fail};

use crate::arguments::one_value;
use crate::checks::Checks;
use crate::derivatives::{complement, formula};
use crate::loss::Targets;
use crate::{Table, op};

const LABELLED: [&str; 3] = ["predict", "label", "dout"];
const LOGITS: [&str; 3] = ["predict", "target", "dout"];

pub(crate) const OPERATORS: Table = &[
    op("MseLossGrad", |cx| by_elements(cx, LABELLED, squared_error)).elementwise(),
    op("L1LossGrad", |cx| by_elements(cx, ["predict", "label", "grads"], absolute_error))
        .elementwise(),
    op("SmoothL1LossGrad", |cx| by_elements(cx, LABELLED, smooth_error)).elementwise(),
    op("SmoothL1LossGradV2", |cx| by_elements(cx, LABELLED, smooth_error)).elementwise(),
    op("SoftMarginLossGrad", |cx| by_elements(cx, LABELLED, soft_margin)).elementwise(),
    op("BinaryCrossEntropyGrad", |cx| by_elements(cx, ["x", "y", "grad_output"], cross_entropy))
        .elementwise(),
    op("SigmoidCrossEntropyWithLogitsGrad", |cx| by_elements(cx, LOGITS, logistic)).elementwise(),
    op("SigmoidCrossEntropyWithLogitsGradV2", |cx| by_elements(cx, LOGITS, logistic)).elementwise(),
    op("KlDivLossGrad", |cx| by_elements(cx, ["input", "target", "grad"], divergence))
        .elementwise(),
    op("NLLLossGrad", negative_log_likelihood).keeps(&["x"]),
];

#[derive(Clone, Copy, PartialEq)]
enum Reduced {
    Not,
    Sum,
    Mean,
    /// The sum, divided by the length of the first axis.
    BatchMean,
}

impl Reduced {
    fn read(cx: &Lowering) -> Result<Self> {
        let modes = [
            ("none", Self::Not),
            ("sum", Self::Sum),
            ("mean", Self::Mean),
            ("batchmean", Self::BatchMean),
        ];
        let def = cx.prototype();
        match (def.attr("reduction"), def.attr("log_target")) {
            (None, _) => Ok(Self::Not),
            (_, None) => cx.choice("reduction", &modes[..3]),
            _ => cx.choice("reduction", &modes),
        }
    }
}

/// The derivative of one element's loss, of the prediction and the label.
type Slope = fn(&mut Lowering, ValueId, ValueId) -> Result<ValueId>;

/// Of a loss that is a function of each element, perhaps weighted and reduced. The `ports` hold the
/// predictions, the labels and the gradient of the result.
fn by_elements(cx: &mut Lowering, ports: [&str; 3], slope: Slope) -> Result<Outputs> {
    formula(cx, ports, |cx, [prediction, label, gradient]| {
        let (reduced, shape) = (Reduced::read(cx)?, cx.shape(prediction)?);
        cx.require_broadcast(label, &shape, ports[1])?;
        let slopes = slope(cx, prediction, label)?;
        // A reduced loss may have been given a length of 1, whatever the rank of its operands.
        let is_single = cx.count(gradient)?.is_one();
        let gradient = if is_single { cx.reshape(gradient, &[])? } else { gradient };
        cx.require_broadcast(gradient, &shape, ports[2])?;
        let count = match reduced {
            Reduced::Mean => shape.iter().product(),
            Reduced::BatchMean => shape.first().cloned().unwrap_or(Dim::ONE),
            Reduced::Not | Reduced::Sum => Dim::ONE,
        };
        let count = cx.size_scalar(count, cx.data_type(gradient))?;
        let share = cx.div(gradient, count)?;
        let mut result = cx.mul(slopes, share)?;
        if let Some(weight) = weight(cx, "weight", prediction)? {
            result = cx.mul(result, weight)?;
        }
        cx.broadcast(result, &shape)
    })
}

fn weight(cx: &mut Lowering, port: &str, prediction: ValueId) -> Result<Option<ValueId>> {
    let Some(weight) = cx.optional_input(port)? else { return Ok(None) };
    cx.require_broadcast(weight, &cx.shape(prediction)?, port)?;
    cx.float_like(weight, port, prediction).map(Some)
}

fn squared_error(cx: &mut Lowering, prediction: ValueId, label: ValueId) -> Result<ValueId> {
    let error = cx.sub(prediction, label)?;
    cx.map_with(Scalar::Mul, error, 2.0)
}

fn absolute_error(cx: &mut Lowering, prediction: ValueId, label: ValueId) -> Result<ValueId> {
    let error = cx.sub(prediction, label)?;
    cx.map(Scalar::Sign, [error])
}

fn smooth_error(cx: &mut Lowering, prediction: ValueId, label: ValueId) -> Result<ValueId> {
    let width: f64 = cx.attr("sigma")?;
    if width == 0.0 {
        return absolute_error(cx, prediction, label);
    } else if width.is_nan() || width < 0.0 {
        return fail(Code::BadAttribute, format!("`sigma` cannot be negative: got {width}"));
    }
    let error = cx.sub(prediction, label)?;
    cx.steps(error, [(Scalar::Div, width), (Scalar::Max, -1.0), (Scalar::Min, 1.0)])
}

fn soft_margin(cx: &mut Lowering, prediction: ValueId, label: ValueId) -> Result<ValueId> {
    let opposite = cx.map(Scalar::Neg, [label])?;
    let miss = cx.mul(opposite, prediction)?;
    let share = cx.map(Scalar::Sigmoid, [miss])?;
    cx.mul(opposite, share)
}

fn cross_entropy(cx: &mut Lowering, probability: ValueId, label: ValueId) -> Result<ValueId> {
    /// PyTorch's floor, a float32 whatever the type.
    const LEAST_VARIANCE: f32 = 1e-12;
    let rest = complement(cx, probability)?;
    let variance = cx.mul(rest, probability)?;
    let variance = cx.map_with(Scalar::Max, variance, LEAST_VARIANCE.into())?;
    let error = cx.sub(probability, label)?;
    cx.div(error, variance)
}

fn logistic(cx: &mut Lowering, logit: ValueId, label: ValueId) -> Result<ValueId> {
    let probability = cx.map(Scalar::Sigmoid, [logit])?;
    let Some(weight) = weight(cx, "pos_weight", logit)? else { return cx.sub(probability, label) };
    let (positive, negative) = (cx.mul(weight, label)?, complement(cx, label)?);
    let both = cx.add(positive, negative)?;
    let expected = cx.mul(both, probability)?;
    cx.sub(expected, positive)
}

fn divergence(cx: &mut Lowering, _: ValueId, target: ValueId) -> Result<ValueId> {
    let target = if cx.attr("log_target")? { cx.map(Scalar::Exp, [target])? } else { target };
    cx.map(Scalar::Neg, [target])
}

fn negative_log_likelihood(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..)?;
    cx.output_types(&[cx.data_type(x)]);
    let (wide, reduced) = (cx.wide_float(x, "x")?, Reduced::read(cx)?);
    let Targets { axis, positions, counts, weights } = Targets::read(cx, wide)?;
    let gradient = match reduced {
        Reduced::Not if axis > 0 => cx.input("y_grad")?,
        _ => one_value(cx, "y_grad")?,
    };
    cx.require_broadcast(gradient, &cx.shape(positions)?, "y_grad")?;
    let mut gradient = cx.float_like(gradient, "y_grad", wide)?;
    if reduced == Reduced::Mean {
        let total = one_value(cx, "total_weight")?;
        let total = cx.float_like(total, "total_weight", wide)?;
        gradient = cx.div(gradient, total)?;
    }
    let negated = cx.map(Scalar::Neg, [gradient])?;
    let shares = cx.mul(negated, weights)?;
    let shares = cx.select_or(counts, shares, 0.0)?;
    let shares = cx.cast(shares, cx.data_type(x))?;
    let zeros = cx.full(0.0, cx.data_type(x), &cx.shape(x)?)?;
    let operands = [zeros, cx.unsqueeze(positions, axis)?, cx.unsqueeze(shares, axis)?];
    Ok(cx.emit(Prim::Scatter(axis, None), &operands)?.into())
}
