//! The steps of primitives that no pattern took.

mod attention;
pub(super) mod indexing;
pub(super) mod int8;
pub(super) mod map;
pub(super) mod movement;
pub(super) mod product;
mod reduce;
pub(super) mod reference;
mod repeat;
pub(super) mod rows;
pub(super) mod tail;
mod weights;
pub(super) mod windows;

use ge_ir::{DataType, Result};
use ge_prim::{Composite, Prim, ValueId};

use super::schedule::Scheduler;
use super::view::View;

/// What has no tuned step runs on the reference evaluator.
pub(super) fn primitive(s: &mut Scheduler, id: ValueId) -> Result<View> {
    let value = &s.graph.program[id];
    let operand_type = value.operands.first().map(|&x| s.graph[x].data_type());
    let movable = value.data_type().is_runnable();
    match &value.prim {
        Prim::Reduce(how, axes) if reduce::has_kernel(value.data_type()) => {
            reduce::reduce(s, value, *how, axes)
        }
        Prim::Composite(Composite::Softmax { axes, log }) => rows::softmax(s, id, axes, *log),
        Prim::Composite(Composite::Norm(_)) => rows::norm(s, id, Default::default()),
        Prim::Composite(Composite::Attention(kind)) => attention::attention(s, id, *kind),
        Prim::Loop(work) => repeat::repeat(s, id, work),
        Prim::MatMul => product::step(s, id),
        Prim::Conv { .. } | Prim::ConvTranspose { .. } | Prim::Pool { .. } => {
            windows::step(s, id, &Default::default())
        }
        Prim::Concat(axis) => movement::concat(s, id, *axis),
        Prim::Pad(pads) => movement::pad(s, value, pads),
        Prim::ArgReduce { axis, largest, last } if operand_type == Some(DataType::Float32) => {
            reduce::extreme_position(s, value, *axis, *largest, *last)
        }
        Prim::Sizes(dims) if value.data_type().is_integer() => Ok(indexing::sizes(s, value, dims)),
        Prim::Check(code, message) => indexing::require(s, value, *code, message.clone()),
        Prim::Iota(_) => Ok(indexing::iota(s, value)),
        Prim::Index { length, wrap } if operand_type != Some(DataType::UInt64) => {
            indexing::index(s, value, length.clone(), *wrap)
        }
        Prim::Gather(axis) if movable => indexing::gather(s, value, *axis),
        Prim::GatherElements(axis) if movable => indexing::gather_elements(s, value, *axis),
        Prim::Scatter(axis, None) => indexing::scatter(s, value, *axis),
        _ => reference::step(s, id),
    }
}
