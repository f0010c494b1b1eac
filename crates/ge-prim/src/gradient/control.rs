//! The derivatives of loops and branches, and of operators that are kept whole.

use std::collections::BTreeSet;

use super::is_continuous;
use super::sweep::{Forward, Gradients, Sweep, no_derivative};
use crate::{Block, Halt, Loop, Lowering, Program, Result, Role, Structured, ValueId};

/// Adds the values of a body as they are, and returns its outputs.
pub(super) fn replay(
    cx: &mut Lowering,
    body: &Program,
    arguments: &[ValueId],
) -> Result<Vec<ValueId>> {
    cx.trace.make_room(body.values.len())?;
    let start = cx.trace.program.values.len();
    let outputs = cx.trace.program.append(body, arguments);
    for value in &mut cx.trace.program.values[start..] {
        value.origin = value.origin.take().or_else(|| cx.trace.origin.clone());
    }
    Ok(outputs)
}

/// The arguments of one pass: `varying` for the carried and then the sliced ones.
fn arguments(work: &Loop, operands: &[ValueId], varying: &[ValueId]) -> Vec<ValueId> {
    let mut varying = varying.iter().copied();
    let argument =
        |(&role, &whole)| (role != Role::Whole).then(|| varying.next()).flatten().unwrap_or(whole);
    work.roles.iter().zip(operands).map(argument).collect()
}

/// Runs the loop again to stack the state before each pass, and then undoes the passes from the
/// last. That loop carries the gradient of the state, and the sums for the whole operands.
pub(super) fn repeat(
    cx: &mut Lowering,
    work: &Loop,
    f: &Forward,
    cotangents: &[Option<ValueId>],
) -> Result<Gradients> {
    let (carried, operands) = (work.carried(), f.operands);
    let having = |role: Role| (0..operands.len()).filter(move |&k| work.roles[k] == role);
    let sliced: Vec<_> = having(Role::Sliced).map(|k| operands[k]).collect();
    let mut stacks = Vec::new();
    if carried > 0 {
        let record = |cx: &mut Lowering, state: &[ValueId], items: &[ValueId]| {
            let arguments = arguments(work, operands, &[state, items].concat());
            Ok([&replay(cx, &work.body, &arguments)?[..carried], state].concat())
        };
        let first = &operands[..carried];
        stacks = cx.repeat(work.trips.clone(), first, &sliced, record)?.split_off(carried);
    }
    stacks.extend(sliced);
    let varying = stacks.len();
    let items: Vec<_> = (carried..cotangents.len()).filter(|&k| cotangents[k].is_some()).collect();
    stacks.extend(items.iter().filter_map(|&k| cotangents[k]));
    let stacks = stacks.into_iter().map(|x| cx.reverse(x, 0)).collect::<Result<Vec<_>>>()?;

    let states: Vec<_> =
        (0..carried).filter(|&k| is_continuous(cx.data_type(operands[k]))).collect();
    let wanted = |role| having(role).filter(|&k| f.wanted[k]).collect::<Vec<_>>();
    let (wholes, slices) = (wanted(Role::Whole), wanted(Role::Sliced));
    let order = [&states[..], &wholes, &slices].concat();
    let mut initial = Vec::new();
    for &k in states.iter().chain(&wholes) {
        let last = cotangents.get(k).copied().flatten().filter(|_| k < carried);
        initial.push(cx.or_zeros(last, operands[k])?);
    }
    let results = cx.repeat(work.trips.clone(), &initial, &stacks, |cx, sums, stacked| {
        let arguments = arguments(work, operands, &stacked[..varying]);
        let mut seeds = vec![None; work.body.outputs.len()];
        let given = states.iter().zip(sums).chain(items.iter().zip(&stacked[varying..]));
        given.for_each(|(&k, &g)| seeds[k] = Some(g));
        let wanted = (0..operands.len()).map(|k| order.contains(&k)).collect();
        let pass = Forward { y: f.y, operands: &arguments, wanted };
        let found = pass.through(cx, &seeds, |cx, arguments| replay(cx, &work.body, arguments))?;
        let next = |(place, &k): (usize, &usize)| match (work.roles[k], found[k]) {
            (Role::Whole, g) => cx.plus(g, sums[place]),
            (_, g) => cx.or_zeros(g, arguments[k]),
        };
        order.iter().enumerate().map(next).collect()
    })?;
    let mut found = vec![None; operands.len()];
    for (&k, g) in order.iter().zip(results) {
        found[k] = Some(if work.roles[k] == Role::Sliced { cx.reverse(g, 0)? } else { g });
    }
    Ok(found)
}

/// A branch on the same index, which gives the gradient of each value that any block uses.
///
/// Each new block takes in the values of the one that it differentiates, which are computed again.
/// The cotangents follow the index as operands, since they lie in that range but not in the block.
pub(super) fn branch(
    cx: &mut Lowering,
    sweep: &Sweep,
    blocks: &[Block],
    index: ValueId,
    cotangents: &[Option<ValueId>],
) -> Result<Vec<(ValueId, ValueId)>> {
    if cx.trace.tape.is_none() {
        return Err(Halt::Unknown);
    } else if cx.trace.origin.as_ref().is_some_and(|origin| origin.op_type == "Merge") {
        return no_derivative(cx, "write the choice with If or Case");
    }
    let mut found = Vec::new();
    for block in blocks {
        let seeds = block.results.iter().zip(cotangents).filter_map(|(&y, g)| Some((y, (*g)?)));
        found.push(sweep.across(cx, block.values.clone(), seeds)?);
    }
    let used: BTreeSet<ValueId> =
        found.iter().flat_map(|of_block| of_block.keys().copied()).collect();
    let mut reversed = Vec::new();
    for (block, found) in blocks.iter().zip(found) {
        let results = used.iter().map(|&x| cx.or_zeros(found.get(&x).copied(), x));
        let results = results.collect::<Result<_>>()?;
        let values = block.values.start..cx.trace.program.values.len();
        reversed.push(Block { values, params: Vec::new(), results });
    }
    let operands: Vec<_> =
        [index].into_iter().chain(cotangents.iter().flatten().copied()).collect();
    let types = used.iter().map(|&x| cx.ty(x).clone().into()).collect();
    Ok(used
        .into_iter()
        .zip(cx.structured(Structured::Branch(reversed), &operands, types))
        .collect())
}

pub(super) fn structured(
    cx: &mut Lowering,
    work: &Structured,
    f: &Forward,
    cotangents: &[Option<ValueId>],
) -> Result<Gradients> {
    match work {
        _ if cx.trace.tape.is_none() => Err(Halt::Unknown),
        Structured::Node(node) => {
            let count = node.outputs().len();
            let outputs = (1..=count).map(|k| ValueId::from_index(f.y.index() + k));
            let given = cotangents.iter().flatten().copied();
            let operands: Vec<_> = f.operands.iter().copied().chain(outputs).chain(given).collect();
            let reached = (0..count).map(|k| matches!(cotangents.get(k), Some(Some(_)))).collect();
            let types = f.operands.iter().map(|&x| cx.ty(x).clone().into()).collect();
            let work = Structured::NodeGradient { node: node.clone(), reached };
            Ok(cx.structured(work, &operands, types).into_iter().map(Some).collect())
        }
        Structured::While { .. } | Structured::For { .. } | Structured::Stacking { .. } => {
            let reason = "only a loop that counts up to a limit has one, if it writes no variable, \
                          draws no random numbers, and no size in it depends on the pass";
            no_derivative(cx, reason)
        }
        _ => no_derivative(cx, "it runs outside the program"),
    }
}
