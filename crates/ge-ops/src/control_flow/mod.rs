//! Operators that run subgraphs, the parts of TensorFlow 1's loops, and assertions.

mod frames;

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Axes, Lowering, Outputs, Region, Result, Scalar, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::operator::Operator;
use crate::{Table, op};
pub use frames::structure_loops;

const IF: Operator = op("If", if_else).with_axes(Axes::Passed { skipped: 1 });
const WHILE: Operator =
    op("While", while_loop).with_axes(Axes::Carried { skipped: 0, counters: 0 });

pub(crate) const OPERATORS: Table = &[
    IF.twin("StatelessIf"),
    IF.twin("_If"),
    op("Case", case).twin("StatelessCase").with_axes(Axes::Passed { skipped: 1 }),
    WHILE.twin("StatelessWhile"),
    WHILE.twin("_While"),
    op("For", for_loop).with_axes(Axes::Carried { skipped: 3, counters: 1 }),
    op("PartitionedCall", partitioned_call)
        .twin("StatefulPartitionedCall")
        .with_axes(Axes::Passed { skipped: 0 }),
    op("OnnxLoop", stacking_loop),
    op("Enter", forward).twin("RefEnter").keeps(&["x"]),
    op("Exit", forward).twin("RefExit").keeps(&["x"]),
    op("NextIteration", forward).twin("RefNextIteration").keeps(&["x"]),
    op("LoopCond", loop_condition),
    op("ControlTrigger", |_| Ok(Outputs::default())),
    op("ToBool", to_bool),
    op("Assert", assert),
];

fn regions<const N: usize>(cx: &mut Lowering) -> Result<[Region; N]> {
    // The outputs' types come from the subgraphs alone.
    cx.output_types(&[DataType::Undefined]);
    cx.regions().try_into().or_else(|found: Vec<_>| {
        fail(Code::BadSubgraph, format!("the node needs {N} subgraphs: it has {}", found.len()))
    })
}

fn integer_scalar(cx: &mut Lowering, port: &str) -> Result<ValueId> {
    let value = cx.input(port)?;
    cx.require_type(value, TypeSet::INTEGERS, port)?;
    cx.reshape(value, &[])
}

fn if_else(cx: &mut Lowering) -> Result<Outputs> {
    let [then_branch, else_branch] = regions(cx)?;
    let (condition, arguments) = (cx.input("cond")?, cx.dynamic_input("input")?);
    let is_true = cx.truth(condition)?;
    let index = cx.cast(is_true, DataType::Int64)?;
    Ok(cx.branch(index, &[else_branch, then_branch], &arguments)?.into())
}

fn case(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[DataType::Undefined]);
    let branches = cx.regions();
    let Some(last) = branches.len().checked_sub(1) else {
        return fail(Code::BadSubgraph, "Case needs at least one branch");
    };
    let (index, arguments) = (integer_scalar(cx, "branch_index")?, cx.dynamic_input("input")?);
    let (index, last) = (cx.cast(index, DataType::Int64)?, cx.size_scalar(last, DataType::Int64)?);
    let (is_negative, capped) =
        (cx.map_with(Scalar::Lt, index, 0.0)?, cx.map(Scalar::Min, [index, last])?);
    let index = cx.select(is_negative, last, capped)?;
    Ok(cx.branch(index, &branches, &arguments)?.into())
}

fn while_loop(cx: &mut Lowering) -> Result<Outputs> {
    let [condition, body] = regions(cx)?;
    let carried = cx.dynamic_input("input")?;
    Ok(cx.repeat_while(&condition, &body, &carried)?.into())
}

fn for_loop(cx: &mut Lowering) -> Result<Outputs> {
    let [body] = regions(cx)?;
    let range =
        [integer_scalar(cx, "start")?, integer_scalar(cx, "limit")?, integer_scalar(cx, "delta")?];
    let (range, carried) = (cx.promote(range)?, cx.dynamic_input("input")?);
    Ok(cx.repeat_for(range, &body, &carried)?.into())
}

fn stacking_loop(cx: &mut Lowering) -> Result<Outputs> {
    let [body] = regions(cx)?;
    let (limit, condition) = (integer_scalar(cx, "limit")?, cx.input("cond")?);
    cx.require_type(condition, TypeSet::BOOL, "cond")?;
    let state = [vec![cx.reshape(condition, &[])?], cx.dynamic_input("carried")?].concat();
    let (whole, empty) = (cx.dynamic_input("whole")?, cx.dynamic_input("empty")?);
    let limit = cx.cast(limit, DataType::Int64)?;
    Ok(cx.repeat_stacking(limit, &body, [&state, &whole], empty)?.split_off(1).into())
}

fn partitioned_call(cx: &mut Lowering) -> Result<Outputs> {
    let [function] = regions(cx)?;
    let arguments = cx.dynamic_input("args")?;
    Ok(cx.invoke(&function, &arguments)?.into())
}

/// By the time that they are lowered, [`structure_loops`] has done the work of a frame's nodes.
fn forward(cx: &mut Lowering) -> Result<Outputs> {
    Ok(cx.forwarded("x")?.into())
}

fn loop_condition(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[DataType::Bool]);
    let x = cx.ranked_input("x", 0..=0)?;
    cx.require_type(x, TypeSet::BOOL, "x")?;
    Ok(x.into())
}

fn to_bool(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("input")?;
    // Here a tensor that is no scalar deserves no warning.
    let x = if cx.rank(x).unwrap_or(0) > 0 { cx.index_scalar(cx.count(x)?)? } else { x };
    Ok(cx.truth(x)?.into())
}

fn assert(cx: &mut Lowering) -> Result<Outputs> {
    let condition = cx.input("input_condition")?;
    cx.require_type(condition, TypeSet::BOOL, "input_condition")?;
    cx.assert(condition, Code::AssertionFailed, "the asserted condition is false")?;
    Ok(Outputs::default())
}
