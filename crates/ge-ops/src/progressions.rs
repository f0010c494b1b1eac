//! Evenly spaced numbers.

use ge_ir::{DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, ValueId};

use crate::arguments::{one_value, require_not_negative, size, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("LinSpace", lin_space).twin("LinSpaceD"),
    op("LogSpaceD", log_space),
    op("RangeD", range),
    op("ContinuationIndicator", continuation),
];

/// The points numbered `steps`, of `count` from `start` to `stop`, in float64.
fn spaced(cx: &mut Lowering, steps: ValueId, ends: [ValueId; 2], count: &Dim) -> Result<ValueId> {
    let [steps, start, stop] = [steps, ends[0], ends[1]].map(|x| cx.cast(x, DataType::Float64));
    let (steps, start, stop, gaps) = (steps?, start?, stop?, cx.max(count - 1, 1));
    let distance = cx.sub(stop, start)?;
    let gap = cx.map_size(Scalar::Div, distance, &gaps)?;
    let offsets = cx.mul(steps, gap)?;
    let (points, is_last) = (cx.add(start, offsets)?, cx.map_size(Scalar::Eq, steps, gaps)?);
    cx.select(is_last, stop, points)
}

fn lin_space(cx: &mut Lowering) -> Result<Outputs> {
    let mut end = |port| typed_input(cx, port, TypeSet::NUMBERS).and_then(|_| one_value(cx, port));
    let ends = [end("start")?, end("stop")?];
    let [common, _] = cx.promote(ends)?;
    let data_type =
        Some(cx.data_type(common)).filter(|t| t.is_float()).unwrap_or(DataType::Float32);
    cx.output_types(&[data_type]);
    let count = size(cx, "num")?;
    require_not_negative(cx, "`num`", &count)?;
    let steps = match cx.optional_input("assist")? {
        Some(assist) => {
            cx.require_lengths(assist, std::slice::from_ref(&count), "assist").map(|()| assist)?
        }
        None => cx.iota(&count)?,
    };
    let points = spaced(cx, steps, ends, &count)?;
    Ok(cx.cast(points, data_type)?.into())
}

fn log_space(cx: &mut Lowering) -> Result<Outputs> {
    let (assist, count) = (cx.input("assist")?, Dim::from(cx.attr::<usize>("steps")?));
    cx.require_lengths(assist, std::slice::from_ref(&count), "assist")?;
    let mut number = |name| cx.scalar(cx.attr(name)?, DataType::Float64);
    let (ends, base) = ([number("start")?, number("end")?], number("base")?);
    let steps = cx.iota(&count)?;
    let exponents = spaced(cx, steps, ends, &count)?;
    let powers = cx.map(Scalar::Pow, [base, exponents])?;
    cx.cast_all([powers], assist)
}

fn range(cx: &mut Lowering) -> Result<Outputs> {
    let x = typed_input(cx, "x", TypeSet::NUMBERS)?;
    let steps = cx.cast(x, DataType::Float64)?;
    let y =
        cx.steps(steps, [(Scalar::Mul, cx.attr("delta")?), (Scalar::Add, cx.attr("start")?)])?;
    cx.cast_all([y], x)
}

fn continuation(cx: &mut Lowering) -> Result<Outputs> {
    let shape = [cx.attr::<usize>("time_step")?, cx.attr("batch_size")?].map(Dim::from);
    let times = cx.iota(&shape[0])?;
    let continues = cx.map_with(Scalar::Min, times, 1.0)?;
    let continues = cx.cast(continues, DataType::Float32)?;
    let column = cx.unsqueeze(continues, 1)?;
    Ok(cx.broadcast(column, &shape)?.into())
}
