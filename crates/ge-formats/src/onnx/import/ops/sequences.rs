//! The operators of sequences and optionals. What is known while importing adds no node.

use ge_ir::{Code, DataType, Diagnostic, Outlet, Result, Tensor};

use super::shapes::split_by;
use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::sequence::{Packed, Pieces, Sequence};
use crate::onnx::import::value::OnnxValue;
use crate::onnx::import::{malformed, unsupported};

/// The most tensors that are listed while importing. Each edit copies the list, so this bounds the work.
const MOST_LISTED: usize = 4096;

fn listed(c: &OnnxNode, items: Vec<OnnxValue>, data_type: DataType) -> Result<OnnxValue> {
    let (is_long, sequence) = (items.len() > MOST_LISTED, Sequence::Listed(items, data_type));
    Ok(if is_long {
        Packed::of(c, &sequence)?.value(c)
    } else {
        OnnxValue::Sequence(sequence.into())
    })
}

fn given<'c>(c: &'c OnnxNode) -> Result<&'c Sequence> {
    match c.value(0)? {
        OnnxValue::Sequence(sequence) => Ok(sequence),
        _ => Err(malformed("input 0 must be a sequence")),
    }
}

/// Input `i`, as one of `places` positions in a sequence of `length` tensors, unless only a run can
/// tell it. The default is the last.
fn known_position(c: &OnnxNode, i: usize, length: usize, places: usize) -> Result<Option<usize>> {
    let position = match (c.optional_value(i), c.constant_int(i)) {
        (None, _) => places as i64 - 1,
        (_, Some(position)) if position < 0 => position + length as i64,
        (_, Some(position)) => position,
        (_, None) => return Ok(None),
    };
    usize::try_from(position).ok().filter(|&position| position < places).map(Some).ok_or_else(
        || {
            let message = format!("the position is outside a sequence of {length} tensors");
            Diagnostic::new(Code::IndexOutOfRange, message)
        },
    )
}

/// Input `i` as a list of one position, which may be `beyond` the last. The default is the last.
fn position(c: &OnnxNode, i: usize, sequence: Packed, beyond: i64) -> Result<Outlet> {
    let count = sequence.count(c)?;
    let given = c.optional(i)?.map_or_else(|| c.int(-1), |i| c.as_type(i, DataType::Int64))?;
    let position =
        c.flat(ge!(c, SelectV2(ge!(c, Less(given, 0)), ge!(c, Add(given, count)), given)))?;
    let is_early = ge!(c, Less(position, ge!(c, Add(count, beyond))));
    c.checked(position, ge!(c, LogicalAnd(ge!(c, GreaterEqual(position, 0)), is_early)))
}

/// `sequence` with `new` in the place of its tensors from `start` up to `end`.
fn spliced(
    c: &OnnxNode,
    sequence: Packed,
    [start, end]: [Outlet; 2],
    new: &[Packed],
) -> Result<OnnxValue> {
    let before = sequence.range(c, c.ints(&[0])?, start)?;
    let after = sequence.range(c, end, c.ints(&[i64::MAX])?)?;
    Ok(Packed::joined(c, &[&[before], new, &[after]].concat())?.value(c))
}

/// Input `i`, which must be a tensor: sequences do not nest.
fn element(c: &OnnxNode, i: usize) -> Result<OnnxValue> {
    Ok(c.computed(c.input(i)?))
}

fn element_type(c: &OnnxNode, i: usize) -> Result<DataType> {
    Ok(c.known_type(c.input(i)?).unwrap_or(DataType::Float32))
}

pub fn optional(c: &OnnxNode) -> Result<OnnxValue> {
    c.ignore(&["type"]);
    Ok(c.optional_value(0).cloned().unwrap_or(OnnxValue::Nothing))
}

pub fn empty(c: &OnnxNode) -> Result<OnnxValue> {
    listed(c, Vec::new(), c.type_attr("dtype")?.unwrap_or(DataType::Float32))
}

pub fn construct(c: &OnnxNode) -> Result<OnnxValue> {
    let items = (0..c.inputs.len()).map(|i| element(c, i)).collect::<Result<_>>()?;
    listed(c, items, element_type(c, 0)?)
}

pub fn insert(c: &OnnxNode) -> Result<OnnxValue> {
    if let Sequence::Listed(items, data_type) = given(c)?
        && let Some(position) = known_position(c, 2, items.len(), items.len() + 1)?
    {
        let mut items = items.clone();
        items.insert(position, element(c, 1)?);
        return listed(c, items, *data_type);
    }
    let (sequence, new) = (Packed::of(c, given(c)?)?, Packed::single(c, c.input(1)?)?);
    if c.optional_value(2).is_none() {
        return Ok(Packed::joined(c, &[sequence, new])?.value(c));
    }
    spliced(c, sequence, [position(c, 2, sequence, 1)?; 2], &[new])
}

pub fn erase(c: &OnnxNode) -> Result<OnnxValue> {
    if let Sequence::Listed(items, data_type) = given(c)?
        && let Some(position) = known_position(c, 1, items.len(), items.len())?
    {
        let mut items = items.clone();
        items.remove(position);
        return listed(c, items, *data_type);
    }
    let sequence = Packed::of(c, given(c)?)?;
    let start = position(c, 1, sequence, 0)?;
    spliced(c, sequence, [start, ge!(c, Add(start, 1))], &[])
}

pub fn split(c: &OnnxNode) -> Result<OnnxValue> {
    let (x, axis, keep) = (c.input(0)?, c.attr_or("axis", 0i64)?, c.attr_or("keepdims", true)?);
    let pieces = |lengths: Option<Outlet>| {
        let (whole, lengths) = (c.computed(x), lengths.map(|lengths| c.computed(lengths)));
        Ok(OnnxValue::Sequence(Sequence::Pieces(Pieces { whole, axis, lengths }).into()))
    };
    let Some(split) = c.optional(1)? else {
        return pieces(if keep { Some(ge!(c, Fill(c.dim(x, [axis])?, 1))) } else { None });
    };
    let split = c.as_type(split, DataType::Int64)?;
    match (c.known_rank(split), c.known_length(split, 0)) {
        (Some(1), Some(count @ 1..=MOST_LISTED)) => {
            let parts = split_by(c, x, split, count)?.into_iter().map(|part| c.computed(part));
            listed(c, parts.collect(), element_type(c, 0)?)
        }
        (Some(1), _) => {
            let is_all = ge!(c, Equal(ge!(c, ReduceSum(ge!(c, Abs(split)), [0])), c.dim(x, axis)?));
            let fits = ge!(c, LogicalAnd(is_all, ge!(c, GreaterEqual(split, 0))));
            pieces(Some(c.checked(split, fits)?))
        }
        (Some(0), _) => {
            let (total, length) = (c.dim(x, axis)?, c.checked(split, ge!(c, Greater(split, 0)))?);
            pieces(Some(ge!(c, Minimum(ge!(c, Range(total, 0, ge!(c, Neg(length)))), length))))
        }
        _ => Err(unsupported("`split` must be known to be a list, or one length")),
    }
}

pub fn length(c: &OnnxNode) -> Result<OnnxValue> {
    Ok(c.computed(match given(c)? {
        Sequence::Listed(items, _) => {
            return Ok(OnnxValue::constant("length", Tensor::scalar(items.len() as i64)));
        }
        Sequence::Pieces(Pieces { lengths: Some(lengths), .. }) => c.size(c.outlet(lengths)?)?,
        Sequence::Pieces(Pieces { whole, axis, .. }) => c.dim(c.outlet(whole)?, *axis)?,
        packed => Packed::of(c, packed)?.count(c)?,
    }))
}

fn piece(c: &OnnxNode, pieces: &Pieces) -> Result<Outlet> {
    let (whole, index) = (c.outlet(&pieces.whole)?, c.scalar(c.input(1)?)?);
    let Some(lengths) = &pieces.lengths else { return c.take(whole, index, pieces.axis) };
    // Looking the bounds up refuses a position outside the sequence.
    let (lengths, index) = (c.outlet(lengths)?, c.flat(index)?);
    let end = c.take(ge!(c, Cumsum(lengths, 0)), index, 0)?;
    let start = ge!(c, Sub(end, c.take(lengths, index, 0)?));
    Ok(ge!(c, StridedSliceV3(whole, start, end, [pieces.axis])))
}

pub fn at(c: &OnnxNode) -> Result<OnnxValue> {
    c.value(1)?;
    match given(c)? {
        Sequence::Pieces(pieces) => return Ok(c.computed(piece(c, pieces)?)),
        Sequence::Listed(items, _) => {
            if let Some(position) = known_position(c, 1, items.len(), items.len())? {
                return Ok(items[position].clone());
            }
        }
        Sequence::Packed(..) => {}
    }
    let sequence = Packed::of(c, given(c)?)?;
    let start = position(c, 1, sequence, 0)?;
    Ok(c.computed(sequence.range(c, start, ge!(c, Add(start, 1)))?.only(c)?))
}

pub fn concat(c: &OnnxNode) -> Result<Outlet> {
    let (axis, is_new) = (c.required::<i64>("axis")?, c.attr_or("new_axis", false)?);
    match given(c)? {
        Sequence::Listed(items, _) => {
            let parts = items.iter().map(|item| c.outlet(item)).collect::<Result<Vec<_>>>()?;
            let count = parts.len() as i64;
            if is_new {
                Ok(ge!(c, Pack(parts), axis = axis, N = count))
            } else {
                c.concat(parts, axis)
            }
        }
        Sequence::Pieces(cut) if cut.axis == axis && cut.lengths.is_none() == is_new => {
            c.outlet(&cut.whole)
        }
        other => Packed::of(c, other)?.concat(c, axis, is_new),
    }
}
