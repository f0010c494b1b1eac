//! Connectionist temporal classification: losses, their gradients, and decoders.

mod decoders;
mod lattice;
mod losses;

use ge_ir::DataType::Int64;
use ge_ir::{Code, Diagnostic, Tensor};
use ge_prim::{Dim, Lowering, Result, Scalar, Sketch, Span, ValueId};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, try_collect};
use crate::sparse::triple::wide_integers;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("CTCLoss", losses::of_logits),
    op("CTCLossV2", losses::of_log_probabilities),
    op("CTCLossV2Grad", losses::gradient),
    op("CTCGreedyDecoder", decoders::greedy),
    op("CTCBeamSearchDecoder", decoders::beam_search),
];

/// Scores as `[time, batch, classes]`, in at least float32, and that shape.
fn scores(cx: &mut Lowering, port: &str) -> Result<(ValueId, [Dim; 3])> {
    let x = cx.input(port)?;
    let shape: [Dim; 3] = cx.dims(x, port)?;
    cx.require_at_least(&shape[2], 1, &format!("`{port}` needs a class for the blank"))?;
    Ok((cx.wide_float(x, port)?, shape))
}

/// An integer for each sample, in int64.
fn per_sample(cx: &mut Lowering, port: &str, batch: &Dim) -> Result<ValueId> {
    let lengths = wide_integers(cx, port, 1..=1)?;
    cx.require_lengths(lengths, std::slice::from_ref(batch), port)?;
    Ok(lengths)
}

/// The scores without the last steps, in which no sample of `sequence_length` is running.
fn without_padding(cx: &mut Lowering, scores: ValueId, lengths: ValueId) -> Result<ValueId> {
    let time = cx.dim(scores, 0)?;
    let operands = [lengths, cx.index_scalar(&time)?];
    let longest = cx.procedure(&operands, vec![Sketch::of_rank(Int64, 0)], |operands| {
        let time = operands[1].words::<i64>()[0] as usize;
        let lengths = lengths_up_to(&operands[0], time, "sequence_length")?;
        Ok(vec![Tensor::scalar(lengths.into_iter().max().unwrap_or(0) as i64)])
    })?;
    let longest = cx.int(longest[0])?;
    let longest = cx.min(longest, time);
    let longest = cx.max(longest, 0);
    cx.slice(scores, 0, Span::new(0, longest))
}

/// Whether each step is within its sample's length, as `[time, batch, 1]`.
fn is_running(cx: &mut Lowering, time: &Dim, lengths: ValueId) -> Result<ValueId> {
    let steps = cx.iota(time)?;
    let (steps, lengths) = (cx.along(steps, 0, 3)?, cx.along(lengths, 1, 3)?);
    cx.map(Scalar::Lt, [steps, lengths])
}

/// The elements of an int64 vector, each from 0 to `most`.
fn lengths_up_to(lengths: &Tensor, most: usize, port: &str) -> ge_ir::Result<Vec<usize>> {
    let lengths = lengths.words::<i64>();
    if let Some(bad) = lengths.iter().find(|&&length| length as u64 > most as u64) {
        let message = format!("an entry of `{port}` must be from 0 to {most}: got {bad}");
        return Err(Diagnostic::new(Code::BadValue, message));
    }
    try_collect(lengths.iter().map(|&length| length as usize))
}
