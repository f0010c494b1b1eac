//! Sizes, checks, positions, gathers and scatters.
#![allow(unsafe_code)]

use bytemuck::cast_slice_mut;
use ge_ir::{Code, DataType, Diagnostic, Result, SmolStr};
use ge_kernels::Element;
use ge_kernels::copy::{self, Indexed};
use ge_prim::{Dim, Type, Value};

use super::{map, movement};
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

/// Fails unless every index is in `least..length`.
pub fn check(indices: &[i64], least: i64, length: i64) -> Result<()> {
    let Some(index) = indices.iter().find(|index| !(least..length).contains(index)) else {
        return Ok(());
    };
    let message = format!("index {index} is out of range for an axis of length {length}");
    Err(Diagnostic::new(Code::IndexOutOfRange, message))
}

pub fn iota(s: &mut Scheduler, value: &Value) -> View {
    s.step("iota", Vec::new(), &value.ty, |_, result| {
        cast_slice_mut(result).iter_mut().zip(0i64..).for_each(|(y, position)| *y = position);
        Ok(())
    })
}

pub fn sizes(s: &mut Scheduler, value: &Value, dims: &[Dim]) -> View {
    let (dims, width) = (dims.to_vec(), value.data_type().size());
    s.step("sizes", Vec::new(), &value.ty, move |frame, result| {
        for (element, dim) in result.chunks_exact_mut(width).zip(&dims) {
            element.copy_from_slice(&dim.eval(frame.sizes).to_le_bytes()[..width]);
        }
        Ok(())
    })
}

pub fn require(s: &mut Scheduler, value: &Value, code: Code, message: SmolStr) -> Result<View> {
    let inputs = vec![s.dense(value.operands[0])?];
    Ok(s.step("check", inputs, &value.ty, move |frame, result| {
        result.fill(1);
        let fails = frame.input(0).values::<u8>().contains(&0);
        if fails { Err(Diagnostic::new(code, message.as_str())) } else { Ok(()) }
    }))
}

pub fn index(s: &mut Scheduler, value: &Value, length: Dim, wrap: bool) -> Result<View> {
    let mut indices = s.dense(value.operands[0])?;
    if indices.data_type != DataType::Int64 {
        let (ty, order) = (Type::new(DataType::Int64, value.shape()), row_major(indices.rank()));
        indices =
            map::step(s, "cast", vec![indices], &ty, &order, |b| b.cast(b.input(0), Element::I64));
    }
    Ok(s.step("index", vec![indices], &value.ty, move |frame, result| {
        let (indices, length) = (frame.input(0).values(), length.eval(frame.sizes));
        check(indices, if wrap { -length } else { 0 }, length)?;
        for (position, &index) in cast_slice_mut::<_, i64>(result).iter_mut().zip(indices) {
            *position = if index < 0 { index + length } else { index };
        }
        Ok(())
    }))
}

pub fn gather(s: &mut Scheduler, value: &Value, axis: usize) -> Result<View> {
    let table = s.unaligned_view(value.operands[0])?;
    let order = row_major(table.rank());
    let inputs = vec![s.dense_in(table, &order)?, s.dense(value.operands[1])?];
    Ok(s.step("gather", inputs, &value.ty, move |frame, result| {
        let (table, positions) = (frame.input(0), frame.input(1).values());
        check(positions, 0, table.shape[axis] as i64)?;
        let row: usize = table.shape[axis + 1..].iter().product();
        let sizes = [table.shape[..axis].iter().product(), table.shape[axis], row * table.width];
        // SAFETY: the table is dense, the positions were checked, and the result has a row for each.
        unsafe { copy::gather(sizes, table.address, positions, result.as_mut_ptr()) };
        Ok(())
    }))
}

pub fn gather_elements(s: &mut Scheduler, value: &Value, axis: usize) -> Result<View> {
    let inputs = vec![s.view(value.operands[0])?, s.dense(value.operands[1])?];
    Ok(s.step("gather elements", inputs, &value.ty, move |frame, result| {
        let (data, positions) = (frame.input(0), frame.input(1));
        check(positions.values(), 0, data.shape[axis] as i64)?;
        let (from, to) =
            ((data.address, data.strides), (result.as_mut_ptr(), frame.result().strides));
        let picks = (positions.values(), positions.strides);
        // SAFETY: the positions were checked, and are no longer than the data on the other axes.
        unsafe {
            copy::indexed(data.width, positions.shape, Indexed::Source(axis), picks, from, to)
        };
        Ok(())
    }))
}

pub fn scatter(s: &mut Scheduler, value: &Value, axis: usize) -> Result<View> {
    let (data, updates) = (s.view(value.operands[0])?, s.view(value.operands[2])?);
    let positions = s.dense(value.operands[1])?.broadcast(&updates.shape);
    let view =
        s.step("scatter", vec![data, positions, updates], &value.ty, move |frame, result| {
            let [data, positions, updates] = [0, 1, 2].map(|number| frame.input(number));
            check(positions.values(), 0, data.shape[axis] as i64)?;
            if data.address != result.as_ptr() {
                // SAFETY: the shapes are the same.
                unsafe { movement::place(data, frame, result, 0) };
            }
            let (from, to) =
                ((updates.address, updates.strides), (result.as_mut_ptr(), frame.result().strides));
            let picks = (positions.values(), positions.strides);
            // SAFETY: the positions were checked, and the updates fit the data on the other axes.
            unsafe {
                copy::indexed(data.width, updates.shape, Indexed::Target(axis), picks, from, to)
            };
            Ok(())
        });
    s.allow_overwriting(0);
    Ok(view)
}
