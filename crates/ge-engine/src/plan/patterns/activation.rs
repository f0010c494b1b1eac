//! The activations that a kernel can apply to its result.

use ge_kernels::gemm::Activation;
use ge_prim::{Composite, Gate, Prim, Scalar, ValueId};

use crate::plan::analysis::Analysis;

/// The activation whose `f32` result is `root`, and its argument.
pub fn activation(graph: &Analysis, root: ValueId) -> Option<(Activation, ValueId)> {
    let activation = match graph[root].prim {
        _ if !graph.is_f32(root) => return None,
        Prim::Map(Scalar::Sigmoid) => Activation::Sigmoid,
        Prim::Map(Scalar::Tanh) => Activation::Tanh,
        Prim::Composite(Composite::Gated(Gate::Gelu)) => Activation::Gelu,
        Prim::Composite(Composite::Gated(Gate::GeluTanh)) => Activation::GeluTanh,
        Prim::Composite(Composite::Gated(Gate::Silu)) => Activation::Silu,
        Prim::Composite(Composite::Gated(Gate::HardSwish)) => Activation::HardSwish,
        _ => {
            let (x, low, high) = graph.clamped(root)?;
            return Some((Activation::Clamp(low as f32, high as f32), x));
        }
    };
    Some((activation, graph[root].operands[0]))
}
