//! The primitives that only move elements, and so need to know no more than their width.

use ge_ir::{Code, DataType, Diagnostic, Result, Tensor, try_filled};

use super::{ResultType, WideNumber, broadcast_offsets, collect, offsets, strides};
use crate::{Dim, Sizes, Span};

/// The result's bytes, in a buffer that is aligned for any element.
struct ResultBytes<'a> {
    words: Vec<u64>,
    layout: ResultType<'a>,
}

impl<'a> ResultBytes<'a> {
    fn new(layout: ResultType<'a>) -> Result<Self> {
        Ok(Self {
            words: try_filled(0, (layout.count * layout.data_type.size()).div_ceil(8))?,
            layout,
        })
    }

    /// Copies one element for each pair of a target and a source offset.
    fn fill(&mut self, source: &Tensor, moves: &mut dyn Iterator<Item = (usize, usize)>) {
        let (width, source) = (self.layout.data_type.size(), &source.bytes()[..]);
        let target: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words);
        moves.for_each(|(to, from)| {
            target[to * width..][..width].copy_from_slice(&source[from * width..][..width])
        });
    }

    fn finish(self) -> Result<Tensor> {
        let ResultType { data_type, shape, count } = self.layout;
        Tensor::from_bytes(
            data_type,
            shape,
            Tensor::vector(self.words).bytes().slice(..count * data_type.size()),
        )
    }
}

fn pick(
    source: &Tensor,
    offsets: impl Iterator<Item = usize>,
    result: ResultType,
) -> Result<Tensor> {
    let mut buffer = ResultBytes::new(result)?;
    buffer.fill(source, &mut offsets.enumerate());
    buffer.finish()
}

pub(super) fn reinterpret(x: &Tensor, result: ResultType) -> Result<Tensor> {
    let tensor = Tensor::from_bytes(result.data_type, result.shape, x.bytes().clone())?;
    if result.data_type == DataType::Bool && x.data_type() != DataType::Bool {
        return super::cast(&tensor, DataType::Bool);
    }
    Ok(tensor)
}

pub(super) fn unpack(x: &Tensor, packed: DataType, result: ResultType) -> Result<Tensor> {
    Tensor::from_bytes(packed, result.shape, x.bytes().clone())?.unpacked(result.data_type)
}

pub(super) fn transpose(x: &Tensor, order: &[usize], result: ResultType) -> Result<Tensor> {
    let own = strides(x.shape());
    pick(x, offsets(result.shape, order.iter().map(|&axis| own[axis]).collect(), 0), result)
}

pub(super) fn broadcast(x: &Tensor, result: ResultType) -> Result<Tensor> {
    pick(x, broadcast_offsets(x.shape(), result.shape), result)
}

pub(super) fn slice(
    x: &Tensor,
    spans: &[Span],
    sizes: &Sizes,
    result: ResultType,
) -> Result<Tensor> {
    if result.count == 0 {
        return ResultBytes::new(result)?.finish();
    }
    let axes = || spans.iter().zip(strides(x.shape()));
    let start = axes().map(|(span, stride)| span.start.eval(sizes) as isize * stride).sum();
    // A step may be huge where it is never taken.
    let steps = axes().map(|(span, stride)| (span.step as isize).wrapping_mul(stride)).collect();
    pick(x, offsets(result.shape, steps, start), result)
}

pub(super) fn concat(parts: &[&Tensor], axis: usize, result: ResultType) -> Result<Tensor> {
    let (mut buffer, mut start, strides) = (ResultBytes::new(result)?, 0, strides(result.shape));
    for part in parts {
        buffer.fill(part, &mut offsets(part.shape(), strides.clone(), start).zip(0..));
        start += part.shape()[axis] as isize * strides[axis];
    }
    buffer.finish()
}

pub(super) fn pad(
    x: &Tensor,
    fill: &Tensor,
    pads: &[[Dim; 2]],
    sizes: &Sizes,
    result: ResultType,
) -> Result<Tensor> {
    let (mut buffer, strides) = (ResultBytes::new(result)?, strides(result.shape));
    let start = pads
        .iter()
        .zip(&strides)
        .map(|([before, _], stride)| before.eval(sizes) as isize * stride)
        .sum();
    buffer.fill(fill, &mut (0..result.count).map(|i| (i, 0)));
    buffer.fill(x, &mut offsets(x.shape(), strides, start).zip(0..));
    buffer.finish()
}

pub(super) fn select(operands: &[&Tensor], result: ResultType) -> Result<Tensor> {
    let mut buffer = ResultBytes::new(result)?;
    let reads = |operand: usize| broadcast_offsets(operands[operand].shape(), result.shape);
    for (operand, wanted) in [(1, true), (2, false)] {
        let chosen = reads(operand)
            .enumerate()
            .zip(reads(0))
            .filter(|(_, i)| (operands[0].bytes()[*i] != 0) == wanted);
        buffer.fill(operands[operand], &mut chosen.map(|(step, _)| step));
    }
    buffer.finish()
}

fn positions(indices: &Tensor, length: usize, wrap: bool) -> Result<Vec<i64>> {
    let (indices, length) = (i128::load(indices)?, length as i128);
    let least = if wrap { -length } else { 0 };
    if let Some(index) = indices.iter().find(|index| !(least..length).contains(index)) {
        let message = format!("index {index} is out of range for an axis of length {length}");
        return Err(Diagnostic::new(Code::IndexOutOfRange, message));
    }
    collect(indices.len(), indices.iter().map(|index| index.rem_euclid(length) as i64))
}

pub(super) fn index(indices: &Tensor, length: usize, wrap: bool) -> Result<Tensor> {
    Tensor::new(indices.shape(), positions(indices, length, wrap)?)
}

pub(super) fn gather(
    x: &Tensor,
    indices: &Tensor,
    axis: usize,
    result: ResultType,
) -> Result<Tensor> {
    let (length, inner) = (x.shape()[axis], strides(x.shape())[axis] as usize);
    let positions = positions(indices, length, false)?;
    let source = |i: usize| {
        let (outer, position) =
            (i / inner / positions.len(), positions[i / inner % positions.len()]);
        (outer * length + position as usize) * inner + i % inner
    };
    pick(x, (0..result.count).map(source), result)
}

/// For each element of `picked`, its offset in `data` once its place on `axis` is taken from `indices`.
pub(super) fn element_offsets(
    data: &[usize],
    indices: &Tensor,
    axis: usize,
    picked: &[usize],
) -> Result<Vec<usize>> {
    let (positions, mut strides) = (positions(indices, data[axis], false)?, strides(data));
    let step = std::mem::take(&mut strides[axis]) as usize;
    let places = offsets(picked, strides, 0).zip(broadcast_offsets(indices.shape(), picked));
    collect(
        picked.iter().product(),
        places.map(|(offset, i)| offset + positions[i] as usize * step),
    )
}

pub(super) fn gather_elements(
    x: &Tensor,
    indices: &Tensor,
    axis: usize,
    result: ResultType,
) -> Result<Tensor> {
    pick(x, element_offsets(x.shape(), indices, axis, result.shape)?.into_iter(), result)
}
