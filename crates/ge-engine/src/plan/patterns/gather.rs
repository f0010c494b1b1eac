//! A gather that reads int64 indices where they lie, with no copy of them as positions.

use ge_ir::{DataType, Result};
use ge_prim::{Prim, ValueId};

use super::Fusion;
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::steps::indexing;
use crate::plan::view::View;

struct IndexedGather {
    data: ValueId,
    indices: ValueId,
    axis: usize,
    wrap: bool,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let (Prim::Gather(axis) | Prim::GatherElements(axis)) = graph[root].prim else { return None };
    let [data, positions] = graph[root].operands[..].try_into().ok()?;
    let Prim::Index { ref length, wrap } = graph[positions].prim else { return None };
    let indices = graph[positions].operands[0];
    let suits = graph[indices].data_type() == DataType::Int64
        && *length == graph.shape(data)[axis]
        && graph.uses(positions) == 1
        && !graph.is_constant(positions);
    suits.then(|| Box::new(IndexedGather { data, indices, axis, wrap }) as _)
}

impl Fusion for IndexedGather {
    fn name(&self) -> String {
        "index+gather".to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        vec![self.data, self.indices]
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let graph = s.graph;
        let indices =
            indexing::checked(s, self.indices, &graph.shape(self.data)[self.axis], self.wrap)?;
        indexing::gather(s, root, self.axis, indices)
    }
}
