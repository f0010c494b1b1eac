//! Losses.

use std::f64::consts::TAU;

use ge_ir::{Code, DataType, Diagnostic, Tensor, TypeSet, try_filled};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Type, ValueId, fail};

use crate::activations::softplus;
use crate::arguments::{one_value, typed_input};
use crate::arithmetic::xlogy;
use crate::checks::Checks;
use crate::distances::{inner_products, wide_pair};
use crate::idioms::Idioms;
use crate::procedure::Procedures;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MseLoss", |cx| pointwise(cx, ["predict", "label"], |[x, label]| (x - label).square())),
    op("L2Loss", l2_loss),
    op("LpLoss", lp_loss),
    op("SmoothL1Loss", smooth_l1_loss).elementwise(),
    op("SmoothL1LossV2", smooth_l1_loss),
    op("BinaryCrossEntropy", |cx| pointwise(cx, ["x", "y"], binary_cross_entropy)),
    op("SigmoidCrossEntropyWithLogits", sigmoid_cross_entropy).elementwise(),
    op("SigmoidCrossEntropyWithLogitsV2", sigmoid_cross_entropy),
    op("SoftMarginLoss", soft_margin_loss),
    op("PoissonNllLoss", poisson_nll_loss),
    op("KLDiv", |cx| kl_div(cx, false)),
    op("KLDivV2", |cx| kl_div(cx, cx.attr("log_target")?)),
    op("CosineEmbeddingLoss", cosine_embedding_loss),
    op("MultilabelMarginLoss", multilabel_margin_loss),
    op("NLLLoss", nll_loss),
    op("SoftmaxCrossEntropyLoss", softmax_cross_entropy_loss),
    op("SparseSoftmaxCrossEntropyWithLogits", sparse_softmax_cross_entropy),
    op("SoftmaxCrossEntropyWithLogits", softmax_cross_entropy),
];

/// The losses combined as `reduction` says, where a mean divides by `weight`.
fn reduced(cx: &mut Lowering, losses: ValueId, weight: ValueId) -> Result<ValueId> {
    let modes = [("none", [false, false]), ("sum", [true, false]), ("mean", [true, true])];
    let [sums, divides] = cx.choice("reduction", &modes)?;
    let y = if sums { cx.reduce_all(Reduction::Sum, losses)? } else { losses };
    if divides { cx.div(y, weight) } else { Ok(y) }
}

/// As [`reduced`], where each loss has the same weight. Without a `reduction` they stay apart.
fn evenly_reduced(cx: &mut Lowering, losses: ValueId) -> Result<ValueId> {
    if cx.prototype().attr("reduction").is_none() {
        return Ok(losses);
    }
    let count = cx.size_scalar(cx.count(losses)?, cx.data_type(losses))?;
    reduced(cx, losses, count)
}

/// A loss for each element of a prediction and its target, times any `weight`, and then reduced.
fn pointwise(
    cx: &mut Lowering,
    ports: [&str; 2],
    loss: impl FnOnce([Term; 2]) -> Term,
) -> Result<Outputs> {
    let (like, pair) = wide_inputs(cx, ports)?;
    let losses = cx.compute(pair, loss)?;
    weighted_and_reduced(cx, losses, like)
}

/// The prediction as it is, and both it and the target in at least float32.
fn wide_inputs(cx: &mut Lowering, ports: [&str; 2]) -> Result<(ValueId, [ValueId; 2])> {
    let [predict, target] = cx.inputs(ports)?;
    let wide = cx.wide_float(predict, ports[0])?;
    Ok((predict, [wide, cx.float_like(target, ports[1], wide)?]))
}

/// `x` times an optional input, which must broadcast to it.
fn weighted(cx: &mut Lowering, x: ValueId, port: &str) -> Result<ValueId> {
    let Some(weight) = cx.optional_input(port)? else { return Ok(x) };
    cx.require_broadcast(weight, &cx.shape(x)?, port)?;
    let weight = cx.float_like(weight, port, x)?;
    cx.mul(x, weight)
}

fn weighted_and_reduced(cx: &mut Lowering, losses: ValueId, like: ValueId) -> Result<Outputs> {
    let losses = weighted(cx, losses, "weight")?;
    let y = evenly_reduced(cx, losses)?;
    cx.cast_all([y], like)
}

fn l2_loss(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let wide = cx.wide_float(x, "x")?;
    let squares = cx.mul(wide, wide)?;
    let sum = cx.reduce_all(Reduction::Sum, squares)?;
    let half = cx.map_with(Scalar::Mul, sum, 0.5)?;
    cx.cast_all([half], x)
}

fn lp_loss(cx: &mut Lowering) -> Result<Outputs> {
    cx.supported_int("p", 1..=1)?;
    pointwise(cx, ["predict", "label"], |[x, label]| (x - label).abs())
}

fn smooth_l1_loss(cx: &mut Lowering) -> Result<Outputs> {
    let sigma = cx.attr::<f64>("sigma")?;
    if sigma < 0.0 {
        return fail(Code::BadAttribute, format!("`sigma` cannot be negative: got {sigma}"));
    }
    pointwise(cx, ["predict", "label"], |[x, label]| {
        let error = x - label;
        let size = error.abs();
        if sigma == 0.0 {
            return size;
        }
        (error.square() * (0.5 / sigma)).kept_if(size.below(sigma), size - 0.5 * sigma)
    })
}

fn binary_cross_entropy([x, y]: [Term; 2]) -> Term {
    const LEAST_LOG: f64 = -100.0;
    (y - 1.0) * (-x).ln_1p().max(LEAST_LOG) - y * x.ln().max(LEAST_LOG)
}

/// Each outcome has a term of its own, so that a small loss is not the difference of large ones.
fn sigmoid_cross_entropy(cx: &mut Lowering) -> Result<Outputs> {
    let (like, pair) = wide_inputs(cx, ["predict", "target"])?;
    let [positive, negative] = cx.compute_all(pair, |[x, target]| {
        [target * (-x).then(softplus), (1.0 - target) * x.then(softplus)]
    })?;
    let positive = weighted(cx, positive, "pos_weight")?;
    let losses = cx.add(positive, negative)?;
    weighted_and_reduced(cx, losses, like)
}

fn soft_margin_loss(cx: &mut Lowering) -> Result<Outputs> {
    let y = pointwise(cx, ["input_x", "input_y"], |[x, y]| (-(x * y)).then(softplus))?[0];
    let is_reduced = !cx.attr::<String>("reduction")?.eq_ignore_ascii_case("none");
    Ok(if is_reduced { cx.flatten(y)? } else { y }.into())
}

fn poisson_nll_loss(cx: &mut Lowering) -> Result<Outputs> {
    let (is_log, is_full) = (cx.attr::<bool>("log_input")?, cx.attr::<bool>("full")?);
    let epsilon = cx.attr::<f64>("eps")?;
    pointwise(cx, ["input_x", "target"], |[x, target]| {
        let loss = if is_log { x.exp() - target * x } else { x - target * (x + epsilon).ln() };
        if !is_full {
            return loss;
        }
        let count = target.max(1.0);
        let stirling = count * count.ln() - count + (count * TAU).ln() * 0.5;
        loss + stirling.replaced_if(target.at_most(1.0), 0.0)
    })
}

fn kl_div(cx: &mut Lowering, is_log: bool) -> Result<Outputs> {
    let (like, pair) = wide_inputs(cx, ["x", "target"])?;
    let terms = cx.compute(pair, |[x, target]| match is_log {
        true => target.exp() * (target - x),
        false => xlogy([target, target]) - target * x.replaced_if(target.equals(0.0), 0.0),
    })?;
    if !cx.attr::<String>("reduction")?.eq_ignore_ascii_case("batchmean") {
        return weighted_and_reduced(cx, terms, like);
    }
    let batch = cx.shape(like)?.first().cloned().unwrap_or(Dim::ONE);
    let (sum, batch) =
        (cx.reduce_all(Reduction::Sum, terms)?, cx.size_scalar(batch, cx.data_type(terms))?);
    let y = cx.div(sum, batch)?;
    cx.cast_all([y], like)
}

fn cosine_embedding_loss(cx: &mut Lowering) -> Result<Outputs> {
    const EPSILON: f64 = 1e-12;
    cx.output_types(&[DataType::Float32]);
    let (x1, x2) = (cx.ranked_input("x1", 2..)?, cx.ranked_input("x2", 2..)?);
    let (margin, least) = (cx.attr::<f64>("margin")?, cx.scalar(0.0, DataType::Float32)?);
    let [x1, x2, _] = cx.promote([x1, x2, least])?;
    let pair = wide_pair(cx, [x1, x2])?;
    let ([ab, aa, bb], target) = (inner_products(cx, pair, &[1])?, cx.input("target")?);
    cx.require_broadcast(target, &cx.shape(ab)?, "target")?;
    let target = cx.cast(target, cx.data_type(ab))?;
    let losses = cx.compute([ab, aa, bb, target], |[ab, aa, bb, target]| {
        let cosine = ab / (aa + EPSILON).sqrt() / (bb + EPSILON).sqrt();
        let unlike = (cosine - margin).max(0.0).kept_if(target.equals(-1.0), 0.0);
        (1.0 - cosine).kept_if(target.equals(1.0), unlike)
    })?;
    weighted_and_reduced(cx, losses, least)
}

fn multilabel_margin_loss(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..=2)?;
    cx.output_types(&[cx.data_type(x), DataType::Int32]);
    let (target, shape) = (typed_input(cx, "target", TypeSet::INTEGERS)?, cx.shape(x)?);
    cx.require_lengths(target, &shape, "target")?;
    cx.require_at_least(&shape[shape.len() - 1], 1, "`x` needs a class")?;
    let operands = [cx.cast(x, DataType::Float64)?, cx.cast(target, DataType::Int64)?];
    let results = [(DataType::Float64, &shape[..shape.len() - 1]), (DataType::Int32, &shape[..])];
    let results = results.map(|(data_type, shape)| Type::new(data_type, shape).into());
    let found = cx.procedure(&operands, results.into(), |given| margins(&given[0], &given[1]))?;
    let y = evenly_reduced(cx, found[0])?;
    Ok([cx.cast(y, cx.data_type(x))?, found[1]].into())
}

/// Each row's multi-label hinge loss, and the marks of the classes that its targets list.
fn margins(x: &Tensor, targets: &Tensor) -> ge_ir::Result<Vec<Tensor>> {
    let (batch, classes) = (&x.shape()[..x.shape().len() - 1], x.shape()[x.shape().len() - 1]);
    let (mut losses, mut marks) = (try_filled(0.0, x.len() / classes)?, try_filled(0i32, x.len())?);
    let (scores, targets) = (x.words::<f64>(), targets.words::<i64>());
    let rows = scores.chunks(classes).zip(targets.chunks(classes)).zip(marks.chunks_mut(classes));
    for (((scores, targets), marks), loss) in rows.zip(&mut losses) {
        let listed = targets.iter().take_while(|&&class| class != -1);
        for &class in listed.clone() {
            let mark = usize::try_from(class).ok().and_then(|class| marks.get_mut(class));
            *mark.ok_or_else(|| {
                let message = format!("`target` lists class {class}, and `x` has {classes}");
                Diagnostic::new(Code::IndexOutOfRange, message)
            })? = 1;
        }
        for &class in listed {
            let others = scores.iter().zip(&*marks).filter(|&(_, &mark)| mark == 0);
            let hinges = others.map(|(other, _)| 1.0 - scores[class as usize] + other);
            *loss += hinges.map(|hinge| if hinge < 0.0 { 0.0 } else { hinge }).sum::<f64>();
        }
        *loss /= classes as f64;
    }
    Ok(vec![Tensor::new(batch, losses)?, Tensor::new(x.shape(), marks)?])
}

/// The negated elements of `logs` at positions on an axis, which is dropped.
fn surprise(cx: &mut Lowering, logs: ValueId, classes: ValueId, axis: usize) -> Result<ValueId> {
    let positions = cx.unsqueeze(classes, axis)?;
    let picked = cx.emit(Prim::GatherElements(axis), &[logs, positions])?;
    let picked = cx.squeeze(picked, &[axis])?;
    cx.map(Scalar::Neg, [picked])
}

/// The classes that the input `target` picks among the scores of each sample.
pub(crate) struct Targets {
    /// Of the classes.
    pub axis: usize,
    pub positions: ValueId,
    /// Whether a sample is not ignored.
    pub counts: ValueId,
    pub weights: ValueId,
}

impl Targets {
    pub fn read(cx: &mut Lowering, scores: ValueId) -> Result<Self> {
        Self::at_ports(cx, scores, ["target", "weight"])
    }

    fn at_ports(
        cx: &mut Lowering,
        scores: ValueId,
        [target_port, weight_port]: [&str; 2],
    ) -> Result<Self> {
        let (target, mut shape) = (cx.input(target_port)?, cx.shape(scores)?);
        let axis = usize::from(shape.len() > 1);
        let classes = shape.remove(axis);
        cx.require_type(target, TypeSet::INTEGERS, target_port)?;
        let target = if axis == 0 { one_value(cx, target_port)? } else { target };
        cx.require_lengths(target, &shape, target_port)?;

        let target = cx.cast(target, DataType::Int64)?;
        let ignored = cx.index_scalar(cx.attr::<i64>("ignore_index")?)?;
        let counts = cx.map(Scalar::Ne, [target, ignored])?;
        let target = cx.select_or(counts, target, 0.0)?;
        let positions = cx.positions(target, &classes, false)?;
        let weights = match cx.optional_input(weight_port)? {
            Some(weight) => {
                cx.require_lengths(weight, &[classes], weight_port)?;
                let weight = cx.float_like(weight, weight_port, scores)?;
                cx.emit(Prim::Gather(0), &[weight, positions])?
            }
            None => cx.scalar_like(1.0, scores)?,
        };
        Ok(Self { axis, positions, counts, weights })
    }
}

/// The reduced loss of wide log-probabilities, and the summed weights of the targets that count.
fn negative_likelihood(cx: &mut Lowering, logs: ValueId, ports: [&str; 2]) -> Result<[ValueId; 2]> {
    let Targets { axis, positions, counts, weights } = Targets::at_ports(cx, logs, ports)?;
    let losses = surprise(cx, logs, positions, axis)?;
    let losses = cx.mul(losses, weights)?;
    let (losses, weights) =
        (cx.select_or(counts, losses, 0.0)?, cx.select_or(counts, weights, 0.0)?);
    let weight = cx.reduce_all(Reduction::Sum, weights)?;
    Ok([reduced(cx, losses, weight)?, weight])
}

fn nll_loss(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..)?;
    let logs = cx.wide_float(x, "x")?;
    let outputs = negative_likelihood(cx, logs, ["target", "weight"])?;
    cx.cast_all(outputs, x)
}

fn softmax_cross_entropy_loss(cx: &mut Lowering) -> Result<Outputs> {
    let scores = cx.ranked_input("scores", 2..)?;
    let wide = cx.wide_float(scores, "scores")?;
    let logs = cx.log_softmax(wide, &[1])?;
    let [loss, _] = negative_likelihood(cx, logs, ["labels", "weights"])?;
    cx.cast_all([loss, logs], scores)
}

fn sparse_softmax_cross_entropy(cx: &mut Lowering) -> Result<Outputs> {
    let (features, labels) = (cx.input("features")?, typed_input(cx, "labels", TypeSet::INTEGERS)?);
    let (x, [batch, classes]) =
        (cx.wide_float(features, "features")?, cx.dims(features, "features")?);
    cx.require_lengths(labels, &[batch], "labels")?;
    let (labels, logs) = (cx.positions(labels, &classes, false)?, cx.log_softmax(x, &[1])?);
    let loss = surprise(cx, logs, labels, 1)?;
    let operands = [logs, cx.unsqueeze(labels, 1)?, cx.iota(classes)?];
    let backprop = cx.compute(operands, |[logs, label, class]| {
        let shares = logs.exp();
        shares.replaced_if(class.equals(label), shares - 1.0)
    })?;
    cx.cast_all([loss, backprop], features)
}

fn softmax_cross_entropy(cx: &mut Lowering) -> Result<Outputs> {
    let (features, labels) = (cx.ranked_input("features", 1..)?, cx.input("labels")?);
    let (x, last) = (cx.wide_float(features, "features")?, [cx.rank(features)? - 1]);
    cx.require_broadcast(labels, &cx.shape(x)?, "labels")?;
    let labels = cx.float_like(labels, "labels", x)?;
    let (log_shares, shares) = (cx.log_softmax(x, &last)?, cx.softmax(x, &last)?);
    let surprises = cx.map(Scalar::Neg, [log_shares])?;
    let terms = cx.mul(labels, surprises)?;
    let loss = cx.reduce(Reduction::Sum, terms, &last)?;
    let outputs = [cx.squeeze(loss, &last)?, cx.sub(shares, labels)?];
    cx.cast_all(outputs, features)
}
