//! Copies, concatenation, padding and reinterpretation.
#![allow(unsafe_code)]

use ge_ir::{DataType, Result, packing};
use ge_kernels::ElementType;
use ge_kernels::copy::{several, strided};
use ge_prim::{Dim, Type, Value, ValueId};
use smallvec::SmallVec;

use super::map;
use crate::plan::Provenance;
use crate::plan::frame::{BoundView, Frame};
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

/// Copies `from` into the step's result, starting `offset` elements into it.
///
/// # Safety
/// From there, the result is at least as long as `from` on every axis.
pub unsafe fn place(from: BoundView, frame: &Frame, result: &mut [u8], offset: usize) {
    let to = result.as_mut_ptr().wrapping_add(offset * from.width);
    // SAFETY: the input is a view of another buffer, and the rest is the caller's promise.
    unsafe {
        strided(from.width, from.shape, (from.address, from.strides), (to, frame.result().strides))
    }
}

pub fn copy(s: &mut Scheduler, view: View, order: &[usize]) -> View {
    let ty = Type::new(view.data_type, &view.shape[..]);
    s.step_in(order, "copy", vec![view], &ty, |frame, result| {
        // SAFETY: the shapes are the same.
        unsafe { place(frame.input(0), frame, result, 0) };
        Ok(())
    })
}

pub fn concat(s: &mut Scheduler, id: ValueId, axis: usize) -> Result<View> {
    let value = &s.graph.program[id];
    let parts: Vec<View> = value.operands.iter().map(|&x| s.view(x)).collect::<Result<_>>()?;
    let mut order = parts[0].order();
    if !parts.iter().all(|part| part.is_dense_in(&order)) {
        order = s.wanted_order(id);
    }
    Ok(s.step_in(&order, "concat", parts, &value.ty, move |frame, result| {
        let (whole, bytes, to) = (frame.result(), result.len(), result.as_mut_ptr());
        let (mut starts, mut end, mut longest) = (SmallVec::<[usize; 16]>::new(), 0, 0);
        for part in frame.inputs() {
            starts.push(end * whole.stride(axis) * whole.width);
            (end, longest) = (end + part.shape[axis], longest.max(part.shape[axis]));
        }
        // SAFETY: the parts' lengths add up to the result's and the other axes agree, so each has a
        // place of its own.
        unsafe {
            several(starts.len(), [bytes, bytes / end * longest], &|number| {
                let (part, to) = (frame.input(number), to.wrapping_add(starts[number]));
                // The result may be the first part, grown where it lies.
                if number > 0 || part.address != to {
                    strided(
                        part.width,
                        part.shape,
                        (part.address, part.strides),
                        (to, whole.strides),
                    );
                }
            });
        }
        Ok(())
    }))
}

pub fn pad(s: &mut Scheduler, value: &Value, pads: &[[Dim; 2]]) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let filler = s.view(value.operands[1])?.broadcast(value.shape());
    let before: Vec<Dim> = pads.iter().map(|[before, _]| before.clone()).collect();
    Ok(s.step_in(&x.order(), "pad", vec![x, filler], &value.ty, move |frame, result| {
        let (x, filler, padded) = (frame.input(0), frame.input(1), frame.result());
        // Each axis in turn fills its two margins, within the inner part of the axes before it.
        let (mut shape, mut offset) = (SmallVec::<[usize; 6]>::from(padded.shape), 0);
        for (axis, before) in before.iter().enumerate() {
            let (before, stride) = (before.length(frame.sizes), padded.stride(axis));
            let end = before + x.shape[axis];
            for (start, length) in [(0, before), (end, padded.shape[axis] - end)] {
                shape[axis] = length;
                // SAFETY: the margin lies inside the result, and the filler's strides are zero.
                unsafe {
                    place(
                        BoundView { shape: &shape, ..filler },
                        frame,
                        result,
                        offset + start * stride,
                    )
                };
            }
            shape[axis] = x.shape[axis];
            offset += before * stride;
        }
        // SAFETY: this is what the margins leave.
        unsafe { place(x, frame, result, offset) };
        Ok(())
    }))
}

/// Between types of one width, and between complex numbers and their parts, only the view changes.
pub fn bitcast(s: &mut Scheduler, value: &Value) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let data_type = match value.data_type() {
        DataType::Bool => DataType::UInt8,
        other => other,
    };
    // Only a step's result is sure to be aligned for a wider type.
    let is_fresh = matches!(s.source(&x), Provenance::Step(_)) && s.is_whole(&x);
    let view = if x.data_type.size() == data_type.size() {
        View { data_type, ..x }
    } else if x.data_type.is_complex() && x.data_type.size() > data_type.size() {
        x.split_into(data_type)
    } else if data_type.is_complex() && is_fresh && x.is_row_major() {
        View::dense(x.buffer, data_type, value.shape(), &row_major(value.shape().len()))
    } else {
        s.step("bitcast", vec![x], &Type::new(data_type, value.shape()), |frame, result| {
            let x = frame.input(0);
            let stride = |axis: usize| x.shape[axis + 1..].iter().product::<usize>() as isize;
            let strides: SmallVec<[isize; 6]> = (0..x.shape.len()).map(stride).collect();
            // SAFETY: the result has as many bytes as `x`, and starts on a cache line.
            unsafe {
                strided(x.width, x.shape, (x.address, x.strides), (result.as_mut_ptr(), &strides))
            };
            Ok(())
        })
    };
    if data_type == value.data_type() {
        return Ok(view);
    }
    let order = view.order();
    Ok(map::step(s, "cast", vec![view], &value.ty, &order, |b| {
        b.cast(b.input(0), ElementType::Bool)
    }))
}

pub fn unpack(s: &mut Scheduler, value: &Value, packed: DataType) -> Result<View> {
    const CHUNK: usize = 64 << 10;
    let (x, bits, signed) =
        (s.dense(value.operands[0])?, packed.bits(), packed.code() == DataType::Int8);
    let stored = x.data_type.bits();
    Ok(s.step("unpack", vec![x], &value.ty, move |frame, result| {
        let from = frame.input(0).packed(stored);
        ge_kernels::pool::for_chunks(result, CHUNK, from.len() / 4, |index, to| {
            packing::unpack(bits, signed, &from[index * CHUNK * bits / 8..], to);
        });
        Ok(())
    }))
}

/// The result takes the start of a buffer that has a byte for each element.
pub fn pack(s: &mut Scheduler, value: &Value, packed: DataType) -> Result<View> {
    let x = s.dense(value.operands[0])?;
    Ok(s.step("pack", vec![x], &value.ty, move |frame, result| {
        packing::pack(packed.bits(), frame.input(0).values(), result);
        Ok(())
    }))
}
