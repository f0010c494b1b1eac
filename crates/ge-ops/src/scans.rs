//! Operators that work their way along an axis.

use ge_ir::{DataType, Tensor, TypeSet, try_filled};
use ge_prim::{Lowering, Outputs, Prim, Reduction, Result, Scalar, Sketch};

use crate::arguments::{axis, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::{INDEX_TYPES, Places};
use crate::procedure::Procedures;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Cummax", |cx| running_extreme(cx, Reduction::Max, "dim", DataType::Int64))
        .keeps(&["x", "indices"]),
    op("Cummin", |cx| running_extreme(cx, Reduction::Min, "axis", DataType::Int32))
        .keeps(&["x", "indices"]),
    op("CumulativeLogsumexp", running_log_sum_exp).twin("CumulativeLogsumexpD").keeps(&["x"]),
    op("IsotonicRegression", isotonic_regression).keeps(&["input", "segments"]),
];

fn running_extreme(
    cx: &mut Lowering,
    how: Reduction,
    name: &str,
    usual: DataType,
) -> Result<Outputs> {
    let (given, index_type) = (cx.input("x")?, cx.described_type(1, INDEX_TYPES, usual));
    cx.output_types(&[cx.data_type(given), index_type]);
    let (shape, x) = (cx.shape(given)?, cx.with_an_axis(given)?);
    let rank = cx.rank(x)?;
    let axis = axis(cx, name, rank)?;
    let extremes = cx.emit(Prim::Scan(how, axis), &[x])?;
    let leads = [cx.map(Scalar::Eq, [x, extremes])?, cx.map(Scalar::Ne, [x, x])?];
    let (leads, counter) = (cx.map(Scalar::Or, leads)?, cx.iota(cx.dim(x, axis)?)?);
    let counter = cx.along(counter, axis, rank)?;
    let leaders = cx.select_or(leads, counter, 0.0)?;
    let positions = cx.emit(Prim::Scan(Reduction::Max, axis), &[leaders])?;
    // Read at its position, a tied extreme passes its gradient to one element.
    let y = cx.emit(Prim::GatherElements(axis), &[x, positions])?;
    let positions = cx.cast(positions, index_type)?;
    Ok([cx.reshape(y, &shape)?, cx.reshape(positions, &shape)?].into())
}

/// The length of the last axis, but 1 if there are no elements.
fn row_length(x: &Tensor) -> usize {
    x.shape().last().map_or(1, |&length| length.max(1))
}

fn running_log_sum_exp(cx: &mut Lowering) -> Result<Outputs> {
    let given = cx.input("x")?;
    let x = cx.with_an_axis(given)?;
    let last = cx.rank(x)? - 1;
    let axis = axis(cx, "axis", last + 1)?;
    let (exclusive, reverse) = (cx.attr("exclusive")?, cx.attr("reverse")?);
    let rows = cx.move_axis(x, axis, last)?;
    let rows = if reverse { cx.reverse(rows, last)? } else { rows };
    let rows = cx.cast(rows, DataType::Float64)?;
    let y = cx.procedure(&[rows], vec![cx.ty(rows).clone().into()], move |rows| {
        Ok(vec![log_sums(&rows[0], exclusive)?])
    })?[0];
    let y = if reverse { cx.reverse(y, last)? } else { y };
    let y = cx.move_axis(y, last, axis)?;
    let y = cx.reshape(y, &cx.shape(given)?)?;
    cx.cast_all([y], given)
}

/// The sum is kept relative to the greatest term so far: against that of the whole row, early
/// terms could underflow.
fn log_sums(x: &Tensor, exclusive: bool) -> ge_ir::Result<Tensor> {
    let (mut y, length) = (try_filled(f64::NEG_INFINITY, x.len())?, row_length(x));
    for (row, results) in x.words::<f64>().chunks(length).zip(y.chunks_mut(length)) {
        let (mut greatest, mut others) = (f64::NEG_INFINITY, 0.0f64);
        for (&term, result) in row.iter().zip(&mut results[usize::from(exclusive)..]) {
            if term > greatest {
                (greatest, others) = (term, (others + 1.0) * (greatest - term).exp());
            } else {
                // Two like infinities have no difference.
                others += if term == greatest { 1.0 } else { (term - greatest).exp() };
            }
            *result = greatest + others.ln_1p();
        }
    }
    Tensor::new(x.shape(), y)
}

fn isotonic_regression(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("output_dtype", TypeSet::FLOATS)?;
    cx.output_types(&[data_type, DataType::Int32]);
    typed_input(cx, "input", TypeSet::NUMBERS)?;
    let x = cx.ranked_input("input", 1..)?;
    let x = cx.cast(x, DataType::Float64)?;
    let fitted = Sketch::from(cx.ty(x).clone());
    let blocks = Sketch { data_type: DataType::Int32, ..fitted.clone() };
    let results = cx.procedure(&[x], vec![fitted, blocks], |x| pool_violators(&x[0]))?;
    Ok([cx.cast(results[0], data_type)?, results[1]].into())
}

/// Merges each block into the one before it while that has the smaller mean.
fn pool_violators(x: &Tensor) -> ge_ir::Result<Vec<Tensor>> {
    #[derive(Clone, Copy, Default)]
    struct Block {
        sum: f64,
        length: usize,
    }
    let mean = |block: Block| block.sum / block.length as f64;
    let (mut fitted, mut numbers) = (try_filled(0.0, x.len())?, try_filled(0i32, x.len())?);
    let (mut blocks, mut at) = (try_filled(Block::default(), row_length(x).min(x.len()))?, 0);
    for row in x.words::<f64>().chunks(row_length(x)) {
        blocks.clear();
        for &sum in row {
            let mut block = Block { sum, length: 1 };
            while let Some(before) = blocks.pop_if(|before| mean(*before) < mean(block)) {
                block = Block { sum: before.sum + block.sum, length: before.length + block.length };
            }
            blocks.push(block);
        }
        for (number, &block) in blocks.iter().enumerate() {
            fitted[at..][..block.length].fill(mean(block));
            numbers[at..][..block.length].fill(number as i32);
            at += block.length;
        }
    }
    Ok(vec![Tensor::new(x.shape(), fitted)?, Tensor::new(x.shape(), numbers)?])
}
