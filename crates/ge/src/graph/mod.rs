//! A finished graph, to inspect and edit.

mod declarations;
mod encoding;
mod node;
mod subgraphs;

use std::fmt;
use std::sync::{Arc, Mutex};

use ge_ir::{AttrValue, NodeId, SmolStr};
use rustc_hash::FxHashSet;

pub use declarations::coerce_attr;
pub(crate) use declarations::{declare_output, set_node_attr};
pub use node::Node;
pub use subgraphs::adopt;
pub(crate) use subgraphs::{closure, detach};

use crate::typed::TypedGraph;
use crate::{Result, invalid, lock, misuse};

/// A graph of operators.
///
/// [`Node`]s and subgraphs taken from it are handles into it, which is why edits take `&self`. A
/// clone is an independent graph, and costs nothing until one of the two is edited.
///
/// ```
/// use ge::es::GraphBuilder;
///
/// let builder = GraphBuilder::new("g");
/// let inputs = builder.create_inputs(2, 0)?;
/// let graph = builder.build_with_outputs([&(&inputs[0] - &inputs[1])?])?;
///
/// // Make it `input_0 - input_0`.
/// let [first, second, difference] = &graph.nodes()[..] else { unreachable!() };
/// graph.remove_data_edge(second, 0, difference, 1)?;
/// graph.add_data_edge(first, 0, difference, 1)?;
/// assert_eq!(first.consumers(0)?.len(), 2);
/// # Ok::<(), ge::Error>(())
/// ```
pub struct Graph {
    store: Arc<Mutex<Store>>,
    /// The subgraph that this is a handle to, if it is not the outermost graph.
    part: Option<GraphPart>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct GraphPart {
    name: SmolStr,
    /// The store's `generation` when the handle was made.
    born: u64,
}

/// A port, by its subgraph, node, side and position.
type PortKey = (Option<SmolStr>, NodeId, node::Side, usize);

#[derive(Default)]
struct Store {
    graph: TypedGraph,
    /// Files hold placeholders on computed nodes, so there only the descriptors listed here count.
    updated_since_load: Option<FxHashSet<PortKey>>,
    /// Rises whenever handles are outdated.
    generation: u64,
    replaced_at: u64,
    subgraphs_removed_at: rustc_hash::FxHashMap<SmolStr, u64>,
}

impl AsMut<TypedGraph> for Store {
    fn as_mut(&mut self) -> &mut TypedGraph {
        &mut self.graph
    }
}

impl Store {
    fn part(&self, part: Option<&GraphPart>) -> Result<&ge_ir::Graph> {
        let Some(GraphPart { name, born }) = part else { return Ok(&self.graph) };
        let removed_at = self.subgraphs_removed_at.get(name).copied().unwrap_or(0);
        let current = *born >= removed_at.max(self.replaced_at);
        let subgraph = self.graph.subgraphs.get(name).filter(|_| current);
        subgraph.ok_or_else(|| misuse(format!("subgraph {name:?} has been removed from its graph")))
    }

    fn part_mut(&mut self, part: Option<&GraphPart>) -> Result<&mut ge_ir::Graph> {
        self.part(part)?;
        let root = self.graph.edit();
        Ok(match part {
            Some(part) => &mut root.subgraphs[&part.name],
            None => root,
        })
    }
}

impl Graph {
    /// An empty graph.
    pub fn new(name: &str) -> Self {
        Self::built(Arc::new(ge_ir::Graph::new(name)))
    }

    pub(crate) fn built(graph: Arc<ge_ir::Graph>) -> Self {
        let store = Store { graph: TypedGraph::new(graph), ..Store::default() };
        Self { store: Arc::new(Mutex::new(store)), part: None }
    }

    /// A snapshot. That of a subgraph holds the subgraphs nested in it.
    #[doc(hidden)]
    pub fn ir(&self) -> Arc<ge_ir::Graph> {
        let store = lock(&self.store);
        match (&self.part, store.part(self.part.as_ref())) {
            (None, _) => store.graph.snapshot(),
            (_, Ok(subgraph)) => Arc::new(detach(&store.graph, subgraph)),
            (Some(part), Err(_)) => Arc::new(ge_ir::Graph::new(part.name.clone())),
        }
    }

    /// Becomes a copy of `other`. Handles to the old nodes and subgraphs fail from then on.
    pub fn replace(&self, other: &Self) -> Result<()> {
        if self.part.is_some() {
            return Err(misuse("a subgraph cannot be replaced in place"));
        }
        let (graph, updated) = (other.ir(), lock(&other.store).updated_since_load.clone());
        let mut store = lock(&self.store);
        store.graph.replace(graph);
        store.updated_since_load = updated;
        store.generation += 1;
        store.replaced_at = store.generation;
        Ok(())
    }

    /// The graph's name.
    pub fn name(&self) -> String {
        match &self.part {
            Some(part) => part.name.to_string(),
            None => lock(&self.store).graph.name.to_string(),
        }
    }

    /// An attribute of the graph.
    pub fn attr(&self, name: &str) -> Option<AttrValue> {
        lock(&self.store).part(self.part.as_ref()).ok()?.attrs.get(name).cloned()
    }

    /// Sets an attribute of the graph.
    pub fn set_attr(&self, name: &str, value: impl Into<AttrValue>) -> Result<()> {
        self.edit(|graph| {
            graph.attrs.set(name, value);
            Ok(())
        })
    }

    /// The nodes in creation order, without those of subgraphs.
    pub fn nodes(&self) -> Vec<Node> {
        let store = lock(&self.store);
        let nodes = store.part(self.part.as_ref()).into_iter().flat_map(ge_ir::Graph::nodes);
        nodes.map(|(id, _)| Node::new(self.handle(), id, store.generation)).collect()
    }

    /// The nodes, followed by those of the subgraphs at every depth.
    pub fn all_nodes(&self) -> Vec<Node> {
        let mut nodes = self.nodes();
        nodes.extend(self.subgraphs().iter().flat_map(Self::nodes));
        nodes
    }

    /// The node called `name`, here or failing that in a subgraph.
    pub fn find_node(&self, name: &str) -> Option<Node> {
        let find = |graph: &Self| {
            let store = lock(&graph.store);
            let id = store.part(graph.part.as_ref()).ok()?.find(name)?;
            Some(Node::new(graph.handle(), id, store.generation))
        };
        find(self).or_else(|| self.subgraphs().iter().find_map(find))
    }

    /// Connects an output of `source` to an input of `target` that has no edge.
    pub fn add_data_edge(
        &self,
        source: &Node,
        output: usize,
        target: &Node,
        input: usize,
    ) -> Result<()> {
        source.require_port(node::Side::Output, output)?;
        target.require_port(node::Side::Input, input)?;
        self.edit_edge(source, target, |graph, source, target| {
            Ok(graph.connect(source.output(output), target.input(input))?)
        })
    }

    /// Makes `source` run before `target`.
    pub fn add_control_edge(&self, source: &Node, target: &Node) -> Result<()> {
        self.edit_edge(source, target, |graph, source, target| {
            Ok(graph.add_control_edge(source, target)?)
        })
    }

    /// Removes a data edge, which must be there.
    pub fn remove_data_edge(
        &self,
        source: &Node,
        output: usize,
        target: &Node,
        input: usize,
    ) -> Result<()> {
        source.require_port(node::Side::Output, output)?;
        target.require_port(node::Side::Input, input)?;
        self.edit_edge(source, target, |graph, source, target| {
            if graph[target].inputs()[input].source() != Some(source.output(output)) {
                let (from, to) = (graph.tensor_name(source.output(output)), graph[target].name());
                return Err(invalid(format!(
                    "no edge leads from {from:?} to input {input} of {to:?}"
                )));
            }
            graph.disconnect(target.input(input));
            Ok(())
        })
    }

    /// Removes a control edge, which must be there.
    pub fn remove_control_edge(&self, source: &Node, target: &Node) -> Result<()> {
        self.edit_edge(source, target, |graph, source, target| {
            if !graph.remove_control_edge(source, target) {
                let (from, to) = (graph[source].name(), graph[target].name());
                return Err(invalid(format!("no control edge leads from {from:?} to {to:?}")));
            }
            Ok(())
        })
    }

    /// Removes a node with its edges, its subgraphs and its places among the outputs.
    pub fn remove_node(&self, node: &Node) -> Result<()> {
        let (graph, id) = self.locate(node)?;
        let removed = graph.edit(|graph| Ok(graph.remove_node(id)?))?;
        lock(&self.store).drop_subgraphs(&removed.subgraphs);
        Ok(())
    }

    pub(crate) fn was_loaded(&self) -> bool {
        lock(&self.store).updated_since_load.is_some()
    }

    fn handle(&self) -> Self {
        Self { store: self.store.clone(), part: self.part.clone() }
    }

    fn part_name(&self) -> Option<&SmolStr> {
        self.part.as_ref().map(|part| &part.name)
    }

    fn edit<T>(&self, change: impl FnOnce(&mut ge_ir::Graph) -> Result<T>) -> Result<T> {
        change(lock(&self.store).part_mut(self.part.as_ref())?)
    }

    /// The graph or subgraph that `node` is in, and its id there.
    fn locate<'a>(&self, node: &'a Node) -> Result<(&'a Self, NodeId)> {
        let (graph, id) = node.place()?;
        if !Arc::ptr_eq(&graph.store, &self.store) {
            return Err(invalid(format!(
                "node {:?} is not in graph {:?}",
                node.name()?,
                self.name()
            )));
        }
        Ok((graph, id))
    }

    fn edit_edge(
        &self,
        source: &Node,
        target: &Node,
        change: impl FnOnce(&mut ge_ir::Graph, NodeId, NodeId) -> Result<()>,
    ) -> Result<()> {
        let ((graph, from), (other, to)) = (self.locate(source)?, self.locate(target)?);
        if graph.part_name() != other.part_name() {
            let (from, to) = (graph.name(), other.name());
            return Err(invalid(format!("an edge cannot lead from graph {from:?} into {to:?}")));
        }
        graph.edit(|graph| change(graph, from, to))
    }
}

/// A graph that was read from a file or converted.
#[doc(hidden)]
impl From<ge_ir::Graph> for Graph {
    fn from(graph: ge_ir::Graph) -> Self {
        let graph = Self::built(Arc::new(graph));
        lock(&graph.store).updated_since_load = Some(FxHashSet::default());
        graph
    }
}

impl Clone for Graph {
    fn clone(&self) -> Self {
        let copy = Self::built(self.ir());
        lock(&copy.store).updated_since_load = lock(&self.store).updated_since_load.clone();
        copy
    }
}

/// Graphs are equal if their nodes, edges and attributes are, by name.
impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        self.ir() == other.ir()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = lock(&self.store).part(self.part.as_ref()).map_or(0, ge_ir::Graph::len);
        write!(f, "Graph({:?}, {count} nodes)", self.name())
    }
}
