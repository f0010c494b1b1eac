//! Sequences and optionals. No run-time value has such a type, so they are taken apart here.

use std::rc::Rc;

use ge_ir::{Code, Diagnostic, Outlet, Result, Tensor};

use super::shapes::split_by;
use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::unsupported;
use crate::onnx::import::value::{OnnxValue, Pieces};

/// The most tensors in a sequence. Each edit copies the list, so this bounds the work.
const MAX_LENGTH: usize = 4096;

fn sequence(items: Vec<OnnxValue>) -> Result<OnnxValue> {
    if items.len() > MAX_LENGTH {
        let message =
            format!("a sequence has {} tensors, and the limit is {MAX_LENGTH}", items.len());
        return Err(Diagnostic::new(Code::Limit, message));
    }
    Ok(OnnxValue::Sequence(items.into()))
}

fn items<'c>(c: &'c OnnxNode) -> Result<&'c [OnnxValue]> {
    match c.value(0)? {
        OnnxValue::Sequence(items) => Ok(items),
        _ => Err(unsupported("input 0 must be a sequence whose length is known before a run")),
    }
}

/// Input `i`, as one of `places` positions in a sequence of `length` tensors. The default is the last.
fn position(c: &OnnxNode, i: usize, length: usize, places: usize) -> Result<usize> {
    let position = match (c.optional_value(i), c.constant_int(i)) {
        (None, _) => places as i64 - 1,
        (_, Some(position)) if position < 0 => position + length as i64,
        (_, Some(position)) => position,
        (_, None) => return Err(unsupported("a position in a sequence must be a constant")),
    };
    usize::try_from(position).ok().filter(|&position| position < places).ok_or_else(|| {
        let message = format!("the position is outside a sequence of {length} tensors");
        Diagnostic::new(Code::IndexOutOfRange, message)
    })
}

/// Input `i`, which must be a tensor: sequences do not nest.
fn element(c: &OnnxNode, i: usize) -> Result<OnnxValue> {
    Ok(c.computed(c.input(i)?))
}

pub fn optional(c: &OnnxNode) -> Result<OnnxValue> {
    c.ignore(&["type"]);
    Ok(c.optional_value(0).cloned().unwrap_or(OnnxValue::Nothing))
}

pub fn empty(c: &OnnxNode) -> Result<OnnxValue> {
    c.ignore(&["dtype"]);
    sequence(Vec::new())
}

pub fn construct(c: &OnnxNode) -> Result<OnnxValue> {
    sequence((0..c.inputs.len()).map(|i| element(c, i)).collect::<Result<_>>()?)
}

pub fn insert(c: &OnnxNode) -> Result<OnnxValue> {
    let mut items = items(c)?.to_vec();
    items.insert(position(c, 2, items.len(), items.len() + 1)?, element(c, 1)?);
    sequence(items)
}

pub fn erase(c: &OnnxNode) -> Result<OnnxValue> {
    let mut items = items(c)?.to_vec();
    items.remove(position(c, 1, items.len(), items.len())?);
    sequence(items)
}

pub fn split(c: &OnnxNode) -> Result<OnnxValue> {
    let (whole, axis) = (element(c, 0)?, c.attr_or("axis", 0i64)?);
    let keep = c.attr_or("keepdims", true)?;
    let length = match (c.optional_value(1), c.constant(1).map(|t| (t.shape(), t.len()))) {
        (None, _) => keep.then_some(1),
        (_, Some(([_], count @ 1..=MAX_LENGTH))) => {
            let parts = split_by(c, c.input(0)?, c.input(1)?, count)?;
            return sequence(parts.into_iter().map(|part| c.computed(part)).collect());
        }
        (_, Some(([], _))) if c.constant_int(1) > Some(0) => c.constant_int(1),
        _ => return Err(unsupported("`split` must be a constant: a list, or one positive length")),
    };
    Ok(OnnxValue::Pieces(Rc::new(Pieces { whole, axis, length })))
}

fn piece_count(c: &OnnxNode, pieces: &Pieces) -> Result<Outlet> {
    let (total, length) =
        (c.dim(c.outlet(&pieces.whole)?, pieces.axis)?, pieces.length.unwrap_or(1));
    Ok(ge!(c, FloorDiv(ge!(c, Add(total, length - 1)), length)))
}

pub fn length(c: &OnnxNode) -> Result<OnnxValue> {
    match c.value(0)? {
        OnnxValue::Pieces(pieces) => Ok(c.computed(piece_count(c, pieces)?)),
        _ => Ok(OnnxValue::constant("length", Tensor::scalar(items(c)?.len() as i64))),
    }
}

pub fn at(c: &OnnxNode) -> Result<OnnxValue> {
    let OnnxValue::Pieces(pieces) = c.value(0)? else {
        let items = items(c)?;
        c.value(1)?;
        return Ok(items[position(c, 1, items.len(), items.len())?].clone());
    };
    let (whole, index) = (c.outlet(&pieces.whole)?, c.scalar(c.input(1)?)?);
    let Some(length) = pieces.length else {
        return Ok(c.computed(c.take(whole, index, pieces.axis)?));
    };
    // Looking the start up refuses a position outside the sequence.
    let starts = ge!(c, Range(0, c.dim(whole, pieces.axis)?, length));
    let start = c.flat(c.take(starts, index, 0)?)?;
    Ok(c.computed(ge!(c, StridedSliceV3(whole, start, ge!(c, Add(start, length)), [pieces.axis]))))
}

pub fn concat(c: &OnnxNode) -> Result<Outlet> {
    let parts = items(c)?.iter().map(|item| c.outlet(item)).collect::<Result<Vec<_>>>()?;
    let (axis, count) = (c.required::<i64>("axis")?, parts.len() as i64);
    if c.attr_or("new_axis", false)? {
        return Ok(ge!(c, Pack(parts), axis = axis, N = count));
    }
    c.concat(parts, axis)
}
