//! `If`, `Loop` and `Scan`. What a subgraph reads from outside becomes an input of its owner.

use ge_ir::{DataType, Outlet, Result, Shape, TensorDesc};

use super::passes::Passes;
use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::sequence::{ItemRank, Packed};
use crate::onnx::import::value::OnnxValue;
use crate::onnx::import::{declared, malformed, unsupported};
use crate::onnx::proto::{GraphProto, ValueInfoProto};

/// How values cross the edge of a subgraph: each as a tensor, or as a packed sequence of that rank.
#[derive(Clone, Default)]
struct Crossing(Vec<Option<ItemRank>>);

impl Crossing {
    fn of(c: &OnnxNode, values: &[OnnxValue]) -> Result<(Self, Vec<Outlet>)> {
        let (mut forms, mut tensors) = (Vec::new(), Vec::new());
        for value in values {
            if let OnnxValue::Sequence(sequence) = value {
                let packed = Packed::of(c, sequence)?;
                forms.push(Some(packed.rank));
                tensors.extend(packed.tensors());
            } else {
                forms.push(None);
                tensors.push(c.outlet(value)?);
            }
        }
        Ok((Self(forms), tensors))
    }

    /// Makes it cover `values` too, and returns their tensors.
    fn admit(&mut self, c: &OnnxNode, values: &[OnnxValue]) -> Result<Vec<Outlet>> {
        let (Self(others), tensors) = Self::of(c, values)?;
        if self.0.len() != others.len() {
            return Err(malformed(format!(
                "its branches have {} and {} outputs",
                self.0.len(),
                others.len()
            )));
        }
        for (position, (form, other)) in self.0.iter_mut().zip(others).enumerate() {
            if form.is_some() != other.is_some() {
                return Err(malformed(format!("value {position} is both a tensor and a sequence")));
            }
            *form = form.zip(other).map(|(rank, other)| rank.or(other));
        }
        Ok(tensors)
    }

    /// The values that `tensors` hold. Any further tensors stand for themselves.
    fn values(&self, c: &OnnxNode, mut tensors: &[Outlet]) -> Vec<OnnxValue> {
        let (mut forms, mut values) = (self.0.iter(), Vec::new());
        while let Some((&first, rest)) = tensors.split_first() {
            let (value, rest) = match (forms.next(), tensors.split_first_chunk()) {
                (Some(&Some(rank)), Some((&parts, rest))) => {
                    (Packed::new(parts, rank).value(c), rest)
                }
                _ => (c.computed(first), rest),
            };
            values.push(value);
            tensors = rest;
        }
        values
    }
}

pub fn branch(c: &OnnxNode) -> Result<Vec<OnnxValue>> {
    // GE takes any tensor with elements to be true, unless it is a scalar.
    let (condition, mut crossing) = (c.scalar(c.input(0)?)?, Crossing::default());
    let mut then = c.subgraph(Vec::new(), &[], |_| {
        let tensors;
        (crossing, tensors) = Crossing::of(c, &c.inline(c.required("then_branch")?, Vec::new())?)?;
        Ok(tensors)
    })?;
    let other = c.subgraph(Vec::new(), &then.captures, |_| {
        crossing.admit(c, &c.inline(c.required("else_branch")?, Vec::new())?)
    })?;
    then.pad_inputs(other.captures.len())?;
    let count = then.graph.outputs.len();
    if count == 0 {
        return Err(malformed("its branches have no outputs"));
    }
    let branches = [("then_branch", then.graph), ("else_branch", other.graph)];
    let results =
        c.emit_owner("If", vec![condition.into(), other.captures.into()], branches, count)?;
    Ok(crossing.values(c, &results))
}

fn outputs_after(body: &GraphProto, count: usize) -> Result<&[ValueInfoProto]> {
    let has = body.output.len();
    let too_few = || malformed(format!("its body has {has} outputs, and needs at least {count}"));
    body.output.get(count..).ok_or_else(too_few)
}

/// What holds in every pass of a value that starts as `x`: its type, and its rank if `input` declares it.
fn carried(c: &OnnxNode, x: Outlet, input: Option<&ValueInfoProto>) -> (Outlet, TensorDesc) {
    let stated = match input {
        Some(input) => declared(input).ok().and_then(|desc| desc.shape.extents().map(<[_]>::len)),
        // The tensors of a packed sequence are vectors.
        None => Some(1),
    };
    let rank = c.known_rank(x).filter(|&rank| stated == Some(rank));
    let shape = rank.map_or(Shape::AnyRank, |rank| Shape::from_dims(&vec![-1; rank]));
    (x, TensorDesc::new(c.known_type(x).unwrap_or(DataType::Undefined), shape))
}

pub fn counted_loop(c: &OnnxNode) -> Result<Vec<OnnxValue>> {
    let body: &GraphProto = c.required("body")?;
    let limit = c.optional(0)?.map_or_else(|| c.int(i64::MAX), |limit| c.scalar(limit))?;
    let starts = if c.constant_int(1) == Some(1) { None } else { c.optional(1)? };
    let starts = starts.map(|starts| c.scalar(starts)).transpose()?;
    let first = (2..c.inputs.len()).map(|i| c.value(i).cloned()).collect::<Result<Vec<_>>>()?;
    let (stacked, (mut crossing, tensors)) =
        (outputs_after(body, 1 + first.len())?, Crossing::of(c, &first)?);
    let inputs = crossing.0.iter().enumerate().flat_map(|(k, form)| match form {
        Some(_) => vec![None; Packed::TENSORS],
        None => vec![body.input.get(2 + k)],
    });
    let carried = tensors.into_iter().zip(inputs).map(|(x, input)| carried(c, x, input)).collect();
    let results = Passes { limit, starts, carried }.emit(c, stacked, |own, state| {
        let arguments = [own.map(|x| c.computed(x)).to_vec(), crossing.values(c, state)].concat();
        let results = c.inline(body, arguments)?;
        let goes_on = c.outlet(&results[0])?;
        let stays_true = c.before_casts(goes_on, DataType::Bool) == own[1] || c.is_true(goes_on);
        let goes_on = if stays_true { None } else { Some(c.scalar(goes_on)?) };
        let (next, items) = results[1..].split_at(first.len());
        let next = crossing.admit(c, next)?.into_iter().map(Ok);
        Ok((goes_on, next.chain(items.iter().map(|item| c.outlet(item))).collect::<Result<_>>()?))
    })?;
    Ok(crossing.values(c, &results))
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
    let passes = Passes { limit: c.dim(c.input(1)?, 0)?, starts: None, carried: Vec::new() };
    let batches: Vec<_> = c.inputs_from(1)?.into_iter().map(|x| c.computed(x)).collect();
    passes.emit(c, &[], |[counter, _], _| {
        let inputs =
            batches.iter().map(|x| c.take(c.outlet(x)?, counter, 0)).collect::<Result<_>>()?;
        Ok((None, scan_over(c, inputs, "directions")?))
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
    let stacked = outputs_after(body, carried)?;
    // The state of a `Scan` keeps its shapes.
    let state = state.into_iter().map(|x| (x, c.description(x))).collect();
    let passes = Passes { limit, starts: None, carried: state };
    let mut results = passes.emit(c, stacked, |[counter, _], state| {
        let mut arguments = state.to_vec();
        for (x, &axis) in scanned.iter().zip(&axes) {
            arguments.push(c.take(c.outlet(x)?, counter, axis)?);
        }
        let results = c.inline(body, arguments.into_iter().map(|x| c.computed(x)).collect())?;
        Ok((None, results.iter().map(|value| c.outlet(value)).collect::<Result<_>>()?))
    })?;
    let stacks = &mut results[carried..];
    let axes = per_tensor(c, "scan_output_axes", stacks.len())?;
    let directions = per_tensor(c, "scan_output_directions", stacks.len())?;
    for ((stack, axis), direction) in stacks.iter_mut().zip(axes).zip(directions) {
        if direction != 0 {
            *stack = ge!(c, ReverseV2(*stack, [0]));
        }
        if axis != 0 {
            *stack = c.first_axis_to(*stack, axis)?;
        }
    }
    Ok(results)
}
