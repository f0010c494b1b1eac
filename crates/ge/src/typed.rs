//! A graph together with what has been inferred about it so far.

use std::sync::{Arc, Mutex};

use ge_ir::{DataType, NodeId, Outlet, Shape, TensorDesc};

use crate::{Result, lock};

#[derive(Default)]
pub(crate) struct Inference;

/// Snapshots share the graph until it is next written.
#[derive(Default)]
pub(crate) struct TypedGraph {
    graph: Arc<ge_ir::Graph>,
    inference: Option<Box<Inference>>,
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
        &mut self.edit()[id]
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
    ask: impl FnOnce(&mut Inference, &ge_ir::Graph) -> T,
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

impl Inference {
    pub fn desc(&mut self, graph: &ge_ir::Graph, outlet: Outlet) -> Result<TensorDesc> {
        let node = &graph[outlet.node];
        match (
            &node.outputs()[outlet.port as usize].desc,
            node.inputs().first().and_then(|i| i.source()),
        ) {
            (Some(desc), _) => Ok((**desc).clone()),
            (None, Some(source)) => {
                Ok(TensorDesc::new(self.desc(graph, source)?.data_type, Shape::AnyRank))
            }
            _ => Ok(TensorDesc::new(DataType::Undefined, Shape::AnyRank)),
        }
    }

    pub fn verify(&mut self, _graph: &ge_ir::Graph, _id: NodeId) -> Result<()> {
        Ok(())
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
