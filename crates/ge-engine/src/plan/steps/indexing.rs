//! Checks, positions, gathers and scatters.
//!
//! Positions are checked by a step of their own, so a scatter that has begun to write cannot fail.
#![allow(unsafe_code)]

use bytemuck::{cast_slice, cast_slice_mut};
use ge_ir::{Code, DataType, Diagnostic, Result, SmolStr, Tensor, TypeSet};
use ge_kernels::Stream;
use ge_kernels::indexing::{self as kernel, Destination, Walk};
use ge_prim::{Dim, Prim, Reduction, Type, Value, ValueId};
use smallvec::SmallVec;

use super::map::element;
use super::movement;
use super::reduce::reduction;
use crate::plan::analysis::Analysis;
use crate::plan::frame::BoundView;
use crate::plan::run::aligned;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

pub fn require(s: &mut Scheduler, value: &Value, code: Code, message: SmolStr) -> Result<View> {
    let inputs = vec![s.dense(value.operands[0])?];
    Ok(s.step("check", inputs, &value.ty, move |frame, result| {
        result.fill(1);
        let fails = frame.input(0).values::<u8>().contains(&0);
        if fails { Err(Diagnostic::new(code, message.as_str())) } else { Ok(()) }
    }))
}

fn out_of_range(index: i128, length: i64) -> Diagnostic {
    let message = format!("index {index} is out of range for an axis of length {length}");
    Diagnostic::new(Code::IndexOutOfRange, message)
}

/// Fails unless every position is on an axis of that length.
pub fn check(positions: &[i64], length: i64) -> Result<()> {
    kernel::check(&Stream::dense(cast_slice(positions), size_of::<i64>()), length, false)
        .map_err(|index| out_of_range(index, length))
}

/// Adds a step that looks once at each index, however it is broadcast, and may name one that is out
/// of range.
fn index_step(
    s: &mut Scheduler,
    all: &View,
    length: &Dim,
    result: impl FnOnce(&[Dim]) -> Type,
    kernel: impl Fn(&Stream, i64, &mut [u8]) -> Result<(), i128> + Send + Sync + 'static,
) -> View {
    let mut distinct = all.clone();
    for (dim, stride) in distinct.shape.iter_mut().zip(&all.strides) {
        if *stride == Dim::ZERO {
            *dim = Dim::ONE;
        }
    }

    let (ty, count, length) = (result(&distinct.shape), all.count(), length.clone());
    s.step("index", vec![distinct], &ty, move |frame, result| {
        let length = length.eval(frame.sizes);
        match kernel(&frame.input(0).stream(), length, result) {
            Err(index) if count.eval(frame.sizes) > 0 => Err(out_of_range(index, length)),
            _ => Ok(()),
        }
    })
}

/// Indices that are broadcast give positions that are, so a scatter still sees whole rows.
pub fn index(s: &mut Scheduler, indices: ValueId, length: &Dim, wrap: bool) -> Result<View> {
    let all = s.view(indices)?;
    let (element, ty) = (element(all.data_type), |shape: &[Dim]| Type::new(DataType::Int64, shape));
    let positions = index_step(s, &all, length, ty, move |indices, length, result| {
        kernel::positions(element, indices, length, wrap, cast_slice_mut(result))
    });
    Ok(positions.broadcast(&all.shape))
}

/// As [`index`] of int64 indices, for a gather: they stay as they are, negative ones too.
pub fn checked(s: &mut Scheduler, indices: ValueId, length: &Dim, wrap: bool) -> Result<View> {
    let (all, ty) = (s.view(indices)?, |_: &[Dim]| Type::new(DataType::Bool, []));
    index_step(s, &all, length, ty, move |indices, length, result| {
        result.fill(1);
        kernel::check(indices, length, wrap)
    });
    Ok(all)
}

/// Whether the step that made `positions` has kept them below `length`.
fn are_within(graph: &Analysis, mut positions: ValueId, length: &Dim) -> bool {
    loop {
        let value = &graph[positions];
        match &value.prim {
            Prim::Index { length: checked, .. } => return checked == length,
            Prim::ArgSort { axis, .. } => {
                return graph.shape(value.operands[0])[*axis] == *length;
            }
            Prim::Reshape(_) | Prim::Transpose(_) | Prim::Broadcast(_) | Prim::Slice(_) => {
                positions = value.operands[0];
            }
            _ => return false,
        }
    }
}

/// The second operand, whose elements are in range on that axis of the first.
pub fn positions(s: &mut Scheduler, value: &Value, axis: usize) -> Result<View> {
    let (positions, length) = (value.operands[1], &s.graph.shape(value.operands[0])[axis]);
    if are_within(s.graph, positions, length) {
        s.view(positions)
    } else {
        index(s, positions, length, false)
    }
}

fn walk(x: BoundView) -> Walk {
    Walk { start: x.address, strides: x.strides, jump: 0 }
}

/// Either gather, at `positions`.
pub fn gather(s: &mut Scheduler, id: ValueId, axis: usize, mut positions: View) -> Result<View> {
    let value = &s.graph.program[id];
    if !matches!(value.data_type().bits(), 8 | 16 | 32 | 64 | 128) {
        let message = format!("the elements of {} tensors cannot be moved here", value.data_type());
        return Err(Diagnostic::new(Code::Unsupported, message));
    }
    // The positions get the result's axes, of which `picked` stand for `axis`.
    let (mut name, mut picked) = ("gather elements", 1);
    if let Prim::Gather(_) = value.prim {
        (name, picked) = ("gather", positions.rank());
        positions.shape.resize(value.shape().len() - axis, Dim::ONE);
        positions.strides.resize(value.shape().len() - axis, Dim::ZERO);
    }
    let inputs = vec![s.unaligned_view(value.operands[0])?, positions.broadcast(value.shape())];
    // An image that is padded between convolutions keeps its channels last.
    let wanted = s.wanted_order(id);
    let order = if inputs[0].order() == wanted { wanted } else { row_major(wanted.len()) };
    Ok(s.step_in(&order.clone(), name, inputs, &value.ty, move |frame, result| {
        let (data, positions, to) = (frame.input(0), frame.input(1), frame.result());
        let mut strides = SmallVec::<[isize; 8]>::from(&data.strides[..axis]);
        strides.resize(axis + picked, 0);
        strides.extend_from_slice(&data.strides[axis + 1..]);
        let sizes: SmallVec<[usize; 8]> = order.iter().map(|&axis| to.shape[axis]).collect();
        let [from, picks, target] = [&strides[..], positions.strides, to.strides]
            .map(|strides| order.iter().map(|&axis| strides[axis]).collect::<SmallVec<[_; 8]>>());
        let from = Walk { start: data.address, strides: &from, jump: data.strides[axis] };
        let picks = Walk { strides: &picks, ..walk(positions) };
        let target = Walk { start: result.as_mut_ptr(), strides: &target, ..walk(to) };
        // SAFETY: the positions are in range, and the result is no longer than the data on other axes.
        unsafe { kernel::gather(data.width, &sizes, (from, data.shape[axis]), picks, target) };
        Ok(())
    }))
}

pub fn scatter(
    s: &mut Scheduler,
    value: &Value,
    axis: usize,
    how: Option<Reduction>,
) -> Result<View> {
    let (data, updates) = (s.view(value.operands[0])?, s.view(value.operands[2])?);
    let positions = positions(s, value, axis)?.broadcast(&updates.shape);
    let (how, name) = how.map(reduction).unzip();
    let name = name.map_or("scatter".to_owned(), |name| format!("scatter {name}"));
    let element = element(value.data_type());
    let view = s.step(name, vec![data, positions, updates], &value.ty, move |frame, result| {
        let [data, positions, updates] = [0, 1, 2].map(|number| frame.input(number));
        if data.address != result.as_ptr() {
            // SAFETY: the shapes are the same.
            unsafe { movement::place(data, frame, result, 0) };
        }
        let target = Destination { start: result.as_mut_ptr(), shape: data.shape, axis };
        // SAFETY: the positions are in range, and the updates fit the data on the other axes.
        unsafe {
            kernel::scatter((element, how), updates.shape, walk(updates), walk(positions), target)
        };
        Ok(())
    });
    s.allow_overwriting(0);
    Ok(view)
}

/// The int64 coordinates of the non-zero elements, as `[count, rank]`.
pub fn non_zero(x: &Tensor) -> Result<Tensor> {
    if !TypeSet::REAL.contains(x.data_type()) {
        let message = format!("{} tensors cannot be computed here", x.data_type());
        return Err(Diagnostic::new(Code::Unsupported, message));
    }
    let x = aligned(x.clone())?;
    crate::with_kernels(|| {
        let (count, coordinates) =
            ge_kernels::non_zero::non_zero(element(x.data_type()), x.bytes(), x.shape());
        Tensor::new(&[count, x.shape().len()], coordinates)
    })
}
