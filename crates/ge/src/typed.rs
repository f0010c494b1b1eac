//! A graph together with what has been inferred about it so far.

use std::sync::{Arc, Mutex};

use ge_ir::{Code, DataType, NodeId, Outlet, Shape, TensorDesc};
use ge_prim::Inferred;

use crate::operators::Operators;
use crate::{Result, lock};

#[derive(Default)]
pub(crate) struct GraphInference(ge_prim::Inference);

/// Snapshots share the graph until it is next written.
#[derive(Default)]
pub(crate) struct TypedGraph {
    graph: Arc<ge_ir::Graph>,
    inference: Option<Box<GraphInference>>,
    /// Counts the edits that outdate what was inferred.
    edition: u64,
}

impl TypedGraph {
    pub fn new(graph: Arc<ge_ir::Graph>) -> Self {
        Self { graph, ..Self::default() }
    }

    pub fn snapshot(&self) -> Arc<ge_ir::Graph> {
        self.graph.clone()
    }

    /// For additions, which leave the types of existing tensors as they are.
    pub fn grow(&mut self) -> &mut ge_ir::Graph {
        Arc::make_mut(&mut self.graph)
    }

    pub fn replace(&mut self, graph: Arc<ge_ir::Graph>) {
        *self = Self { graph, inference: None, edition: self.edition + 1 };
    }

    /// For any change.
    pub fn edit(&mut self) -> &mut ge_ir::Graph {
        self.inference = None;
        self.edition += 1;
        self.grow()
    }

    /// For a change to one node's attributes or descriptors.
    pub fn edit_node(&mut self, id: NodeId) -> &mut ge_ir::Node {
        self.forget(id);
        &mut self.grow()[id]
    }

    /// Call this before a node changes or is removed.
    pub fn forget(&mut self, id: NodeId) {
        self.edition += 1;
        if let Some(inference) = &mut self.inference {
            inference.0.forget(&self.graph, id);
        }
    }
}

impl std::ops::Deref for TypedGraph {
    type Target = ge_ir::Graph;

    fn deref(&self) -> &ge_ir::Graph {
        &self.graph
    }
}

/// Inference may call a custom operator, which is the user's code, so no lock is held meanwhile.
pub(crate) fn infer<Owner: AsMut<TypedGraph>, T>(
    owner: &Mutex<Owner>,
    ask: impl FnOnce(&mut GraphInference, &ge_ir::Graph) -> T,
) -> T {
    let (graph, inference, edition) = {
        let mut owner = lock(owner);
        let typed = owner.as_mut();
        (typed.snapshot(), typed.inference.take(), typed.edition)
    };
    let mut inference = inference.unwrap_or_default();
    let answer = ask(&mut inference, &graph);
    let mut owner = lock(owner);
    if owner.as_mut().edition == edition {
        owner.as_mut().inference = Some(inference);
    }
    answer
}

impl GraphInference {
    /// An operator that cannot run here is not at fault: nothing is known of its results.
    pub fn desc(&mut self, graph: &ge_ir::Graph, outlet: Outlet) -> Result<TensorDesc> {
        match self.0.infer(graph, &Operators, outlet) {
            Inferred::Known(desc) => Ok(desc),
            Inferred::Unknown(data_type) => Ok(TensorDesc::new(data_type, Shape::AnyRank)),
            Inferred::Failed(problem) if problem.code == Code::Unsupported => {
                Ok(TensorDesc::new(DataType::Undefined, Shape::AnyRank))
            }
            Inferred::Failed(problem) => Err(problem.into()),
        }
    }

    pub fn layouts(&mut self, root: &ge_ir::Graph) -> &ge_prim::Layouts {
        self.0.layouts(root, &Operators)
    }

    /// Fails with the errors of one node and its subgraphs.
    pub fn verify(&mut self, graph: &ge_ir::Graph, id: NodeId) -> Result<()> {
        self.0.problems(graph, &Operators, id).into_result().map(drop)
    }
}

/// `inferred`, under whatever a port declares. The layout and attributes are always the port's.
pub(crate) fn overlay(declared: Option<&TensorDesc>, inferred: TensorDesc) -> TensorDesc {
    let Some(mut desc) = declared.cloned() else { return inferred };
    if desc.data_type == DataType::Undefined {
        desc.data_type = inferred.data_type;
    }
    if desc.shape == Shape::Omitted {
        desc.shape = inferred.shape;
    }
    desc
}
