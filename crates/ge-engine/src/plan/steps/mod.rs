//! The steps of primitives that no pattern took.

mod algorithms;
pub(super) mod attention;
mod generate;
pub(super) mod indexing;
pub(super) mod int8;
pub(super) mod map;
pub(super) mod movement;
mod numerics;
pub(super) mod product;
pub(super) mod reduce;
mod repeat;
mod resample;
pub(super) mod rows;
mod strands;
pub(super) mod tail;
mod weights;
pub(super) mod windows;

use ge_ir::{Code, Diagnostic, Result};
use ge_prim::{Composite, Prim, ValueId};

use super::schedule::Scheduler;
use super::view::View;
pub(crate) use indexing::non_zero;

pub(super) fn primitive(s: &mut Scheduler, id: ValueId) -> Result<View> {
    let value = &s.graph.program[id];
    match &value.prim {
        Prim::Sizes(dims) => Ok(generate::sizes(s, value, dims)),
        Prim::Iota(_) => Ok(generate::iota(s, value)),
        Prim::Random { .. } => generate::random(s, value),
        Prim::Reduce(how, axes) => reduce::reduce(s, value, value.operands[0], *how, axes),
        Prim::ArgReduce { axis, largest, last } => {
            reduce::extreme_position(s, value, *axis, *largest, *last)
        }
        Prim::Scan(how, axis) => reduce::scan(s, value, *how, *axis),
        Prim::ArgSort { axis, descending } => reduce::arg_sort(s, value, *axis, *descending),
        Prim::Algorithm(algorithm) => algorithms::algorithm(s, value, algorithm),
        Prim::Concat(axis) => movement::concat(s, id, *axis),
        Prim::Pad(pads) => movement::pad(s, value, pads),
        Prim::Bitcast(_) => movement::bitcast(s, value),
        Prim::Unpack(packed) => movement::unpack(s, value, *packed),
        Prim::Pack(packed) => movement::pack(s, value, *packed),
        Prim::Check(code, message) => indexing::require(s, value, *code, message.clone()),
        Prim::Index { length, wrap } => indexing::index(s, value.operands[0], length, *wrap),
        Prim::Gather(axis) | Prim::GatherElements(axis) => {
            let positions = indexing::positions(s, value, *axis)?;
            indexing::gather(s, id, *axis, positions)
        }
        Prim::Scatter(axis, how) => indexing::scatter(s, value, *axis, *how),
        Prim::Composite(Composite::Softmax { axes, log }) => rows::softmax(s, id, axes, *log),
        Prim::Composite(Composite::Norm(_)) => rows::norm(s, id, Default::default()),
        Prim::Composite(Composite::NormGradient(kind)) => rows::norm_gradient(s, id, kind),
        Prim::Composite(Composite::Attention(kind)) => {
            attention::attention(s, id, *kind, &[None, None])
        }
        Prim::Loop(work) => repeat::repeat(s, id, work),
        Prim::MatMul => product::step(s, id),
        Prim::Conv { .. } | Prim::ConvTranspose { .. } | Prim::Pool { .. } => {
            windows::step(s, id, &Default::default())
        }
        Prim::ConvFilter { window, groups, .. } => {
            windows::filter_gradient(s, value, window.clone(), *groups)
        }
        // Views and constants need no step, maps are always fused, and other composites are inlined.
        Prim::Input(_)
        | Prim::Const(_)
        | Prim::Result(_)
        | Prim::Reshape(_)
        | Prim::Transpose(_)
        | Prim::Broadcast(_)
        | Prim::Slice(_)
        | Prim::Map(_)
        | Prim::Composite(
            Composite::Gated(_)
            | Composite::Rounded(_)
            | Composite::Dequantize
            | Composite::Quantize(_)
            | Composite::GroupNorm { .. }
            | Composite::BatchNorm { .. },
        )
        | Prim::StopGradient
        | Prim::Unknown
        | Prim::Param
        | Prim::Structured(_) => Err(Diagnostic::new(
            Code::Internal,
            format!("{} is no step of a plan", value.prim.name()),
        )),
    }
}
