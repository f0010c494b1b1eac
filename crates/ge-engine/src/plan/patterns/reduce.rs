//! A reduction that widens its operand as it reads it, as the mean of integers or of 16-bit floats does.

use ge_ir::Result;
use ge_prim::{Prim, Reduction, Scalar, ValueId};

use super::Fusion;
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::steps::reduce;
use crate::plan::view::View;

struct WideningReduction {
    source: ValueId,
    how: Reduction,
    axes: Vec<usize>,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let Prim::Reduce(how, axes) = &graph[root].prim else { return None };
    let wide = graph[root].data_type();
    let source = graph.unary(graph[root].operands[0], Scalar::Cast(wide))?;
    let fused = || WideningReduction { source, how: *how, axes: axes.clone() };
    (graph[source].data_type().size() <= wide.size()).then(|| Box::new(fused()) as _)
}

impl Fusion for WideningReduction {
    fn name(&self) -> String {
        "cast+reduce".to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        vec![self.source]
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        reduce::reduce(s, &s.graph.program[root], self.source, self.how, &self.axes)
    }
}
