//! `If`, `Loop` and `Scan`. What a subgraph reads from outside becomes an input of its owner.

use ge_ir::{Extent, Outlet, Result, Tensor};

use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::{declared, malformed, unsupported};
use crate::onnx::proto::{GraphProto, ValueInfoProto};

pub fn branch(c: &OnnxNode) -> Result<Vec<Outlet>> {
    // GE takes any tensor with elements to be true, unless it is a scalar.
    let condition = c.scalar(c.input(0)?)?;
    let mut then = c.subgraph(0, &[], |_| c.inline(c.required("then_branch")?, &[]))?;
    let other = c.subgraph(0, &then.captures, |_| c.inline(c.required("else_branch")?, &[]))?;
    then.pad_inputs(other.captures.len())?;
    let (count, other_count) = (then.graph.outputs.len(), other.graph.outputs.len());
    if count != other_count || count == 0 {
        return Err(malformed(format!("its branches have {count} and {other_count} outputs")));
    }
    let branches = [("then_branch", then.graph), ("else_branch", other.graph)];
    c.emit_owner("If", vec![condition.into(), other.captures.into()], branches, count)
}

/// A stack of no items, if the body declares their type. A length that it leaves open is 0.
fn declared_stack(output: &ValueInfoProto) -> Option<Tensor> {
    let desc = declared(output).ok()?;
    let lengths = desc.shape.extents().unwrap_or_default().iter().map(Extent::fixed);
    let shape: Vec<_> = [0].into_iter().chain(lengths.map(|length| length.unwrap_or(0))).collect();
    Tensor::from_bytes(desc.data_type, &shape, Vec::new().into()).ok()
}

/// An `OnnxLoop` whose body is `step`, of the counter and `state`. The first of the state ends it.
fn emit_loop(
    c: &OnnxNode,
    (limit, state): (Outlet, Vec<Outlet>),
    stacked: &[ValueInfoProto],
    step: impl FnOnce(Outlet, &[Outlet]) -> Result<Vec<Outlet>>,
) -> Result<Vec<Outlet>> {
    let body = c.subgraph(1 + state.len(), &[], |inputs| step(inputs[0], &inputs[1..]))?;
    let empty: Option<Vec<_>> = stacked.iter().map(declared_stack).collect();
    let empty = empty.into_iter().flatten().map(|stack| c.literal(stack));
    let lists = [state[1..].to_vec(), body.captures, empty.collect::<Result<_>>()?];
    let args = [limit.into(), state[0].into()].into_iter().chain(lists.map(Into::into)).collect();
    let results = body.graph.outputs.len() - 1;
    c.emit_owner("OnnxLoop", args, [("body", body.graph)], results)
}

fn outputs_after(body: &GraphProto, count: usize) -> Result<&[ValueInfoProto]> {
    let has = body.output.len();
    let too_few = || malformed(format!("its body has {has} outputs, and needs at least {count}"));
    body.output.get(count..).ok_or_else(too_few)
}

pub fn counted_loop(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let body = c.required("body")?;
    let limit = c.optional(0)?.map_or_else(|| c.int(i64::MAX), |limit| c.scalar(limit))?;
    let going = c.optional(1)?.map_or_else(|| c.bool(true), |going| c.scalar(going))?;
    let state = [vec![going], c.inputs_from(2)?].concat();
    let stacked = outputs_after(body, state.len())?;
    emit_loop(c, (limit, state), stacked, |counter, state| {
        let mut results = c.inline(body, &[&[counter], state].concat())?;
        results[0] = c.scalar(results[0])?;
        Ok(results)
    })
}

/// Moves the first axis of `x` to `axis`.
fn first_axis_to(c: &OnnxNode, x: Outlet, axis: i64) -> Result<Outlet> {
    let rank = c.rank(x)?;
    let after = if axis < 0 { ge!(c, Add(rank, axis + 1)) } else { c.int(axis.saturating_add(1))? };
    let parts = vec![ge!(c, Range(1, after, 1)), c.ints(&[0])?, ge!(c, Range(after, rank, 1))];
    Ok(ge!(c, Transpose(x, c.concat(parts, 0)?)))
}

/// An attribute with one entry for each of `count` tensors, which are zeros by default.
fn per_tensor(c: &OnnxNode, name: &str, count: usize) -> Result<Vec<i64>> {
    let entries = c.attr_or(name, vec![0; count])?;
    if entries.len() != count {
        return Err(bad_attribute(format!("`{name}` needs {count} entries, got {entries:?}")));
    }
    Ok(entries)
}

pub fn scan(c: &OnnxNode) -> Result<Vec<Outlet>> {
    if c.opset >= 9 {
        return scan_over(c, c.variadic()?, "scan_input_directions");
    }
    // In opset 8 every tensor has a batch axis first.
    if c.optional_value(0).is_some() {
        return Err(unsupported("`sequence_lens` is not supported"));
    }
    let start = (c.dim(c.input(1)?, 0)?, vec![c.bool(true)?]);
    let batches: Vec<_> = c.inputs_from(1)?.into_iter().map(|x| c.computed(x)).collect();
    emit_loop(c, start, &[], |counter, state| {
        let inputs =
            batches.iter().map(|x| c.take(c.outlet(x)?, counter, 0)).collect::<Result<_>>()?;
        Ok([state, &scan_over(c, inputs, "directions")?].concat())
    })
}

fn scan_over(c: &OnnxNode, mut state: Vec<Outlet>, directions: &str) -> Result<Vec<Outlet>> {
    let body: &GraphProto = c.required("body")?;
    let (count, most) = (c.required::<i64>("num_scan_inputs")?, state.len());
    if !(1..=most as i64).contains(&count) {
        return Err(bad_attribute(format!("`num_scan_inputs` must be 1 to {most}, got {count}")));
    }
    let mut scanned = state.split_off(most - count as usize);
    let axes = per_tensor(c, "scan_input_axes", scanned.len())?;
    let directions = per_tensor(c, directions, scanned.len())?;
    for ((x, &axis), direction) in scanned.iter_mut().zip(&axes).zip(directions) {
        if direction != 0 {
            *x = ge!(c, ReverseV2(*x, [axis]));
        }
    }
    let (limit, carried) = (c.dim(scanned[0], axes[0])?, state.len());
    let scanned: Vec<_> = scanned.into_iter().map(|x| c.computed(x)).collect();
    state.insert(0, c.bool(true)?);
    let stacked = outputs_after(body, carried)?;
    let mut results = emit_loop(c, (limit, state), stacked, |counter, state| {
        let mut arguments = state[1..].to_vec();
        for (x, &axis) in scanned.iter().zip(&axes) {
            arguments.push(c.take(c.outlet(x)?, counter, axis)?);
        }
        Ok([vec![state[0]], c.inline(body, &arguments)?].concat())
    })?;
    let stacks = &mut results[carried..];
    let axes = per_tensor(c, "scan_output_axes", stacks.len())?;
    let directions = per_tensor(c, "scan_output_directions", stacks.len())?;
    for ((stack, axis), direction) in stacks.iter_mut().zip(axes).zip(directions) {
        if direction != 0 {
            *stack = ge!(c, ReverseV2(*stack, [0]));
        }
        if axis != 0 {
            *stack = first_axis_to(c, *stack, axis)?;
        }
    }
    Ok(results)
}
