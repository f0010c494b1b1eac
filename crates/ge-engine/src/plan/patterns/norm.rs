//! A norm with the activation after it.

use ge_ir::Result;
use ge_kernels::gemm::Activation;
use ge_prim::{Composite, Prim, ValueId};

use super::Fusion;
use super::activation::activation;
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::steps::rows;
use crate::plan::view::View;

struct ActivatedNorm {
    norm: ValueId,
    operands: Vec<ValueId>,
    activation: Activation,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let (activation, x) = activation(graph, root)?;
    let norm = graph.reshaped(x, 0).unwrap_or(x);
    let is_norm = matches!(graph[norm].prim, Prim::Composite(Composite::Norm(_)));
    let fused = || ActivatedNorm { norm, operands: graph[norm].operands.to_vec(), activation };
    (is_norm && !graph.is_constant(norm)).then(|| Box::new(fused()) as _)
}

impl Fusion for ActivatedNorm {
    fn name(&self) -> String {
        format!("norm{}", super::activation_suffix(self.activation))
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.operands.clone()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let normalised = rows::norm(s, self.norm, self.activation)?;
        s.reshape(normalised, s.graph.shape(root))
    }
}
