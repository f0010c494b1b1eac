//! Operators that run subgraphs, and assertions.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Axes, Lowering, Outputs, Region, Result, Scalar, ValueId, fail};

use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("If", if_else).with_axes(Axes::Passed { skipped: 1 }),
    op("Case", case).with_axes(Axes::Passed { skipped: 1 }),
    op("While", while_loop).with_axes(Axes::Carried { skipped: 0, counters: 0 }),
    op("For", for_loop).with_axes(Axes::Carried { skipped: 3, counters: 1 }),
    op("PartitionedCall", partitioned_call).with_axes(Axes::Passed { skipped: 0 }),
    op("OnnxLoop", stacking_loop),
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

fn assert(cx: &mut Lowering) -> Result<Outputs> {
    let condition = cx.input("input_condition")?;
    cx.require_type(condition, TypeSet::BOOL, "input_condition")?;
    cx.assert(condition, Code::AssertionFailed, "the asserted condition is false")?;
    Ok(Outputs::default())
}
