//! The losses of TensorFlow and of PyTorch.

use ge_ir::DataType::{Float64, Int64};
use ge_ir::{Tensor, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Sketch, Type, ValueId};

use super::lattice::{Cube, IMPOSSIBLE, Lattice};
use super::{is_running, lengths_up_to, per_sample, scores, without_padding};
use crate::arguments::require_within;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for, try_collect};
use crate::sparse::sequences::Sequences;
use crate::sparse::triple::{bad_value, position, wide_integers};

/// The gradient for the logits: each class's probability less its posterior.
fn excess(cx: &mut Lowering, log_probs: ValueId, posteriors: ValueId) -> Result<ValueId> {
    let (chances, posteriors) =
        (cx.map(Scalar::Exp, [log_probs])?, cx.cast(posteriors, cx.data_type(log_probs))?);
    cx.sub(chances, posteriors)
}

#[derive(Clone, Copy)]
struct LabelRules {
    collapses_repeats: bool,
    merges_repeats: bool,
    ignores_long: bool,
}

pub(super) fn of_logits(cx: &mut Lowering) -> Result<Outputs> {
    let (x, (logits, shape)) = (cx.input("inputs")?, scores(cx, "inputs")?);
    let (indices, values) =
        (wide_integers(cx, "labels_indices", 2..=2)?, wide_integers(cx, "labels_values", 1..=1)?);
    cx.require_lengths(indices, &[cx.count(values)?, 2.into()], "labels_indices")?;
    let rules = LabelRules {
        collapses_repeats: cx.attr("preprocess_collapse_repeated")?,
        merges_repeats: cx.attr("ctc_merge_repeated")?,
        ignores_long: cx.attr("ignore_longer_outputs_than_inputs")?,
    };
    let lengths = per_sample(cx, "sequence_length", &shape[1])?;
    let logits = without_padding(cx, logits, lengths)?;
    let (log_probs, steps) = (cx.log_softmax(logits, &[2])?, cx.dim(logits, 0)?);
    let results = [
        Type::new(Float64, &shape[1..2]),
        Type::new(Float64, &cx.shape(logits)?[..]),
        Type::new(Int64, &shape[1..2]),
    ];
    let operands = [log_probs, indices, values, lengths];
    let found = cx.procedure(&operands, results.map(Sketch::from).into(), move |operands| {
        sparse_losses(operands, rules)
    })?;
    let (gradient, counts) = (excess(cx, log_probs, found[1])?, is_running(cx, &steps, found[2])?);
    let gradient = cx.select_or(counts, gradient, 0.0)?;
    let gradient = cx.pad_end(gradient, 0, &shape[0] - steps)?;
    cx.cast_all([found[0], gradient], x)
}

/// The losses, the posteriors, and how many steps of each sample count.
fn sparse_losses(operands: &[Tensor], rules: LabelRules) -> ge_ir::Result<Vec<Tensor>> {
    let scores = Cube::of(&operands[0]);
    let ([time, batch, classes], mut posteriors) =
        (scores.shape, try_filled(0.0, operands[0].len())?);
    let all_labels =
        Sequences::<i64>::of(&operands[1], &operands[2].words(), &[batch], "labels_indices")?;
    let (mut lengths, mut losses) =
        (lengths_up_to(&operands[3], time, "sequence_length")?, try_filled(0.0, batch)?);
    for (sample, steps) in lengths.iter_mut().enumerate() {
        let given = all_labels.at(sample);
        // Labels from the blank on are padding, if no other follows them.
        let end =
            given.iter().rposition(|&label| label < classes as i64 - 1).map_or(0, |last| last + 1);
        let mut labels = try_collect(given[..end].iter().copied())?;
        labels
            .iter()
            .try_for_each(|&label| position(label, classes - 1, "labels_values").map(drop))?;
        if rules.ignores_long && given.len() > *steps {
            *steps = 0;
            continue;
        } else if given.len() > *steps {
            let count = given.len();
            return Err(bad_value(format!(
                "sample {sample} has {count} labels, but `sequence_length` is {steps}"
            )));
        }
        labels.dedup_by(|a, b| rules.collapses_repeats && a == b);
        let lattice =
            Lattice::new(&scores, (sample, *steps), (&labels, classes - 1), rules.merges_repeats)?;
        let width = lattice.classes.len();
        let mut alphas = try_filled(IMPOSSIBLE, ge_ir::element_count(&[*steps, width])?)?;
        lattice.forward(&mut alphas, width);
        let alpha = |step, state| alphas[step * width + state];
        let likelihood = lattice.likelihood(alpha);
        losses[sample] = -likelihood;
        if likelihood != IMPOSSIBLE {
            lattice.add_posteriors(alpha, likelihood, &mut posteriors)?;
        }
    }
    let lengths = try_collect(lengths.into_iter().map(|length| length as i64))?;
    Ok(vec![
        Tensor::vector(losses),
        Tensor::new(&scores.shape, posteriors)?,
        Tensor::vector(lengths),
    ])
}

/// What PyTorch's loss and its gradient both read.
struct Batch {
    /// The scores, the targets, and the lengths of each.
    operands: [ValueId; 4],
    shape: [Dim; 3],
    blank: usize,
    zeroes_infinity: bool,
}

impl Batch {
    fn read(cx: &mut Lowering) -> Result<Self> {
        // The losses stay apart in every case, since the gradient takes one number for each.
        cx.choice("reduction", &[("none", ()), ("mean", ()), ("sum", ())])?;
        let ((log_probs, shape), targets) =
            (scores(cx, "log_probs")?, wide_integers(cx, "targets", 1..=2)?);
        let blank = cx.attr::<usize>("blank")?;
        require_within(cx, "`blank`", &blank.into(), &(&shape[2] - 1))?;
        if let [rows, _] = &cx.shape(targets)?[..] {
            cx.require_equal(rows, &shape[1], "`targets` needs a row for each sample")?;
        }
        let [steps, counts] =
            ["input_lengths", "target_lengths"].map(|port| per_sample(cx, port, &shape[1]));
        let operands = [log_probs, targets, steps?, counts?];
        Ok(Self { operands, shape, blank, zeroes_infinity: cx.attr("zero_infinity")? })
    }
}

/// The lattice of each sample, and the most states that one may have.
fn lattices<'a>(
    scores: &'a Cube,
    operands: &[Tensor],
    blank: usize,
) -> ge_ir::Result<(Vec<Lattice<'a>>, usize)> {
    let ([time, batch, classes], targets) = (scores.shape, operands[1].words::<i64>());
    let padded_width = operands[1].shape().get(1).copied();
    let steps = lengths_up_to(&operands[2], time, "input_lengths")?;
    let counts =
        lengths_up_to(&operands[3], padded_width.unwrap_or(targets.len()), "target_lengths")?;
    let total = counts.iter().copied().fold(0, usize::saturating_add);
    if padded_width.is_none() && total != targets.len() {
        let found = targets.len();
        return Err(bad_value(format!(
            "`target_lengths` adds up to {total}, but `targets` has {found} labels"
        )));
    }
    let (mut lattices, mut start) = (room_for(&[batch])?, 0);
    for (sample, &count) in counts.iter().enumerate() {
        let labels = &targets[start..start + count];
        labels.iter().try_for_each(|&label| position(label, classes, "targets").map(drop))?;
        lattices.push(Lattice::new(scores, (sample, steps[sample]), (labels, blank), true)?);
        start += padded_width.unwrap_or(count);
    }
    Ok((lattices, 2 * padded_width.or(counts.into_iter().max()).unwrap_or(0) + 1))
}

pub(super) fn of_log_probabilities(cx: &mut Lowering) -> Result<Outputs> {
    let (x, batch) = (cx.input("log_probs")?, Batch::read(cx)?);
    let Batch { operands, shape: [time, count, _], blank, zeroes_infinity } = batch;
    let states = cx.shape(operands[1])?.get(1).map(|width| width * 2 + 1);
    let alphas =
        Sketch { data_type: Float64, dims: Some(vec![Some(count.clone()), Some(time), states]) };
    let found = cx.procedure(
        &operands,
        vec![Type::new(Float64, [count]).into(), alphas],
        move |operands| {
            let scores = Cube::of(&operands[0]);
            let ([time, batch, _], (lattices, width)) =
                (scores.shape, lattices(&scores, operands, blank)?);
            let mut alphas = try_filled(IMPOSSIBLE, ge_ir::element_count(&[batch, time, width])?)?;
            let losses = try_collect(lattices.iter().enumerate().map(|(sample, lattice)| {
                let own = &mut alphas[sample * time * width..];
                lattice.forward(own, width);
                match lattice.likelihood(|step, state| own[step * width + state]) {
                    IMPOSSIBLE if zeroes_infinity => 0.0,
                    likelihood => -likelihood,
                }
            }))?;
            Ok(vec![Tensor::vector(losses), Tensor::new(&[batch, time, width], alphas)?])
        },
    )?;
    cx.cast_all([found[0], found[1]], x)
}

pub(super) fn gradient(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("log_probs")?;
    cx.output_types(&[cx.data_type(x)]);
    let Batch { operands, shape, blank, zeroes_infinity } = Batch::read(cx)?;
    let [weights, losses, alphas] = cx.inputs(["grad_out", "neg_log_likelihood", "log_alpha"])?;
    cx.require_lengths(weights, &shape[1..2], "grad_out")?;
    cx.require_lengths(losses, &shape[1..2], "neg_log_likelihood")?;
    let [_, _, states] = cx.dims(alphas, "log_alpha")?;
    cx.require_lengths(alphas, &[shape[1].clone(), shape[0].clone(), states], "log_alpha")?;
    let all =
        [&operands[..], &[cx.cast(losses, Float64)?, cx.wide_float(alphas, "log_alpha")?]].concat();
    let results =
        vec![Type::new(Float64, &shape[..]).into(), Type::new(Int64, &shape[1..2]).into()];
    let found = cx.procedure(&all, results, move |operands| {
        dense_posteriors(operands, blank, zeroes_infinity)
    })?;
    let (weights, excess) =
        (cx.float_like(weights, "grad_out", operands[0])?, excess(cx, operands[0], found[0])?);
    let weights = cx.along(weights, 1, 3)?;
    let (gradient, counts) = (cx.mul(excess, weights)?, is_running(cx, &shape[0], found[1])?);
    let gradient = cx.select_or(counts, gradient, 0.0)?;
    cx.cast_all([gradient], x)
}

/// The posteriors, and how many steps of each sample count.
fn dense_posteriors(
    operands: &[Tensor],
    blank: usize,
    zeroes_infinity: bool,
) -> ge_ir::Result<Vec<Tensor>> {
    let (scores, losses, alphas) =
        (Cube::of(&operands[0]), operands[4].words::<f64>(), Cube::of(&operands[5]));
    let (mut posteriors, mut lengths) =
        (try_filled(0.0, operands[0].len())?, room_for(&[losses.len()])?);
    for (sample, lattice) in lattices(&scores, operands, blank)?.0.iter().enumerate() {
        let (found, needed) = (alphas.shape[2], lattice.classes.len());
        if found < needed {
            return Err(bad_value(format!(
                "`log_alpha` has {found} states, and sample {sample} needs {needed}"
            )));
        }
        let alpha = |step, state| alphas.at([sample, step, state]);
        // The loss itself may have been zeroed.
        let is_infinite = lattice.likelihood(alpha) == IMPOSSIBLE;
        lengths.push(if is_infinite && zeroes_infinity { 0 } else { lattice.steps as i64 });
        if is_infinite {
            let starts = (0..lattice.steps).map(|step| scores.place([step, sample, 0]));
            starts.for_each(|start| posteriors[start..][..scores.shape[2]].fill(f64::NAN));
        } else {
            lattice.add_posteriors(alpha, -losses[sample], &mut posteriors)?;
        }
    }
    Ok(vec![Tensor::new(&scores.shape, posteriors)?, Tensor::vector(lengths)])
}
