//! Losses.

use ge_ir::{DataType, TypeSet};
use ge_prim::{Lowering, Outputs, Prim, Reduction, Result, Scalar, ValueId};

use crate::arguments::one_value;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MseLoss", mse_loss),
    op("NLLLoss", nll_loss),
    op("SoftmaxCrossEntropyWithLogits", softmax_cross_entropy),
];

fn total(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let axes: Vec<_> = (0..cx.rank(x)?).collect();
    let sum = cx.reduce(Reduction::Sum, x, &axes)?;
    cx.reshape(sum, &[])
}

/// The losses combined as `reduction` says, where a mean divides by `weight`.
fn reduced(cx: &mut Lowering, losses: ValueId, weight: ValueId) -> Result<ValueId> {
    let modes = [("none", [false, false]), ("sum", [true, false]), ("mean", [true, true])];
    let [sums, divides] = cx.choice("reduction", &modes)?;
    let y = if sums { total(cx, losses)? } else { losses };
    if divides { cx.div(y, weight) } else { Ok(y) }
}

fn mse_loss(cx: &mut Lowering) -> Result<Outputs> {
    let (predict, label) = (cx.input("predict")?, cx.input("label")?);
    let wide = cx.wide_float(predict, "predict")?;
    let label = cx.float_like(label, "label", wide)?;
    let errors = cx.sub(wide, label)?;
    let squares = cx.mul(errors, errors)?;
    let count = cx.size_scalar(cx.count(squares)?, cx.data_type(squares))?;
    let y = reduced(cx, squares, count)?;
    Ok(cx.cast(y, cx.data_type(predict))?.into())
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
        let (target, mut shape) = (cx.input("target")?, cx.shape(scores)?);
        let axis = usize::from(shape.len() > 1);
        let classes = shape.remove(axis);
        cx.require_type(target, TypeSet::INTEGERS, "target")?;
        let target = if axis == 0 { one_value(cx, "target")? } else { target };
        cx.require_lengths(target, &shape, "target")?;

        let target = cx.cast(target, DataType::Int64)?;
        let ignored = cx.index_scalar(cx.attr::<i64>("ignore_index")?)?;
        let counts = cx.map(Scalar::Ne, [target, ignored])?;
        let target = cx.select_or(counts, target, 0.0)?;
        let positions = cx.positions(target, &classes, false)?;
        let weights = match cx.optional_input("weight")? {
            Some(weight) => {
                cx.require_lengths(weight, &[classes], "weight")?;
                let weight = cx.float_like(weight, "weight", scores)?;
                cx.emit(Prim::Gather(0), &[weight, positions])?
            }
            None => cx.scalar_like(1.0, scores)?,
        };
        Ok(Self { axis, positions, counts, weights })
    }
}

fn nll_loss(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 1..)?;
    let wide = cx.wide_float(x, "x")?;
    let Targets { axis, positions, counts, weights } = Targets::read(cx, wide)?;
    let positions = cx.unsqueeze(positions, axis)?;
    let picked = cx.emit(Prim::GatherElements(axis), &[wide, positions])?;
    let picked = cx.squeeze(picked, &[axis])?;
    let negated = cx.map(Scalar::Neg, [picked])?;
    let losses = cx.mul(negated, weights)?;
    let (losses, weights) =
        (cx.select_or(counts, losses, 0.0)?, cx.select_or(counts, weights, 0.0)?);
    let weight = total(cx, weights)?;
    let y = reduced(cx, losses, weight)?;
    cx.cast_all([y, weight], x)
}

fn softmax_cross_entropy(cx: &mut Lowering) -> Result<Outputs> {
    let (features, labels) = (cx.ranked_input("features", 1..)?, cx.input("labels")?);
    let (x, last) = (cx.wide_float(features, "features")?, [cx.rank(features)? - 1]);
    cx.require_broadcast(labels, &cx.shape(x)?, "labels")?;
    let labels = cx.float_like(labels, "labels", x)?;
    let (log_shares, shares) = (cx.log_softmax(x, &last)?, cx.softmax(x, &last)?);
    let surprise = cx.map(Scalar::Neg, [log_shares])?;
    let terms = cx.mul(labels, surprise)?;
    let loss = cx.reduce(Reduction::Sum, terms, &last)?;
    let outputs = [cx.squeeze(loss, &last)?, cx.sub(shares, labels)?];
    cx.cast_all(outputs, features)
}
