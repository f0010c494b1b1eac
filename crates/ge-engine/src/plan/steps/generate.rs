//! Steps that read no tensor's elements: sizes, counting numbers and random ones.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::generate;
use ge_prim::{Dim, Value};

use super::map::element;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

pub fn iota(s: &mut Scheduler, value: &Value) -> View {
    s.step("iota", Vec::new(), &value.ty, |_, result| {
        generate::iota(cast_slice_mut(result));
        Ok(())
    })
}

pub fn sizes(s: &mut Scheduler, value: &Value, dims: &[Dim]) -> View {
    let (dims, data_type) = (dims.to_vec(), value.data_type());
    s.step("sizes", Vec::new(), &value.ty, move |frame, result| {
        for (element, dim) in result.chunks_exact_mut(data_type.size()).zip(&dims) {
            let size = dim.eval(frame.sizes);
            let size = if data_type == DataType::Bool { i64::from(size != 0) } else { size };
            element.copy_from_slice(&size.to_le_bytes()[..data_type.size()]);
        }
        Ok(())
    })
}

pub fn random(s: &mut Scheduler, value: &Value) -> Result<View> {
    let (key, element) = (s.dense(value.operands[0])?, element(value.data_type()));
    Ok(s.step("random", vec![key], &value.ty, move |frame, result| {
        generate::uniform(element, frame.input(0).values()[0], result);
        Ok(())
    }))
}
