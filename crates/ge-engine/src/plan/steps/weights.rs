//! Weights in the form that a kernel reads fastest.

use std::any::Any;
use std::hash::Hash;
use std::sync::Arc;

use bytemuck::cast_slice;
use ge_ir::{DataType, Result};
use ge_kernels::gemm::{Unaligned, widen};
use ge_kernels::memory::with_scratch;
use ge_prim::ValueId;

use super::map::element;
use super::tail::is_half;
use crate::plan::schedule::Scheduler;

/// Calls `work` with the bytes of floats as float32.
pub fn with_floats<R>(
    data_type: DataType,
    bytes: &[u8],
    work: impl FnOnce(&[Unaligned]) -> R,
) -> R {
    if !is_half(data_type) {
        return work(bytes.as_chunks().0);
    }
    with_scratch(bytes.len() / 2, |floats: &mut [f32]| {
        widen(element(data_type), bytes, floats);
        work(cast_slice(floats))
    })
}

/// What `prepare` makes of a constant's floats and shape, once for all plans of a graph. `form`
/// holds all else that it depends on. `None` if the value is empty or no constant.
pub fn prepared<T: Any + Send + Sync>(
    s: &Scheduler,
    value: ValueId,
    form: impl Hash,
    prepare: impl FnOnce(&[Unaligned], &[usize]) -> T,
) -> Result<Option<Arc<T>>> {
    if !s.graph.is_constant(value) || s.graph[value].ty.fixed_count() == Some(0) {
        return Ok(None);
    }
    let make = || {
        let tensor = s.constants.evaluate(value)?;
        Ok(with_floats(tensor.data_type(), tensor.bytes(), |values| {
            prepare(values, tensor.shape())
        }))
    };
    s.constants.share(form, &[value], make).map(Some)
}
