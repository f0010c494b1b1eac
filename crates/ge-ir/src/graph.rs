//! The graph: an arena of nodes, with edges recorded at both ends.

use std::ops::{Index, IndexMut, Range};

use bytes::Bytes;
use indexmap::IndexMap;
use smol_str::{SmolStr, format_smolstr};

use crate::names::NameIndex;
use crate::{Attrs, Code, Diagnostic, Inlet, Node, NodeId, Outlet, Result};

/// Id order is creation order, which need not be topological. A failed edit changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub name: SmolStr,
    pub attrs: Attrs,
    /// The outputs as set. See [`Graph::results`] for what a run returns.
    pub outputs: Vec<Outlet>,
    /// The subgraphs at every depth, by name. Only the outermost graph has any.
    pub subgraphs: IndexMap<SmolStr, Graph>,
    /// Encoded fields of a loaded file that have no meaning here, kept so that saving loses nothing.
    pub foreign_fields: Option<Box<Bytes>>,
    nodes: Vec<Option<Node>>,
    ids: NameIndex,
}

fn misuse(message: String) -> Diagnostic {
    Diagnostic::new(Code::InvalidArgument, message)
}

/// Searches from the end, where the most recent edge is.
fn remove_last<A: smallvec::Array<Item: PartialEq>>(
    list: &mut smallvec::SmallVec<A>,
    item: A::Item,
) -> bool {
    list.iter().rposition(|other| *other == item).map(|i| list.remove(i)).is_some()
}

impl Graph {
    pub fn new(name: impl Into<SmolStr>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The number of nodes, leaving out those of subgraphs.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One more than the greatest id ever given out: the length of a side table.
    pub fn id_bound(&self) -> usize {
        self.nodes.len()
    }

    /// The addresses that the nodes have room in, which change as the graph grows.
    pub fn arena(&self) -> Range<usize> {
        let start = self.nodes.as_ptr().addr();
        start..start + self.nodes.capacity() * size_of::<Option<Node>>()
    }

    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id.index())?.as_ref()
    }

    pub fn node_mut(&mut self, id: NodeId) -> Option<&mut Node> {
        self.nodes.get_mut(id.index())?.as_mut()
    }

    /// The nodes in creation order.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.nodes
            .iter()
            .enumerate()
            .filter_map(|(i, node)| Some((NodeId::from_index(i), node.as_ref()?)))
    }

    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.ids.get(name, |id| self[id].name == name)
    }

    /// The tensor called `node:k`, or `node` for its first output.
    pub fn find_tensor(&self, name: &str) -> Result<Outlet> {
        let numbered =
            name.rsplit_once(':').and_then(|(node, k)| Some((self.find(node)?, k.parse().ok()?)));
        let (node, port) = numbered
            .or_else(|| Some((self.find(name)?, 0)))
            .ok_or_else(|| misuse(format!("graph {:?} has no tensor {name:?}", self.name)))?;
        self.check_outlet(Outlet { node, port })?;
        Ok(Outlet { node, port })
    }

    pub fn tensor_name(&self, outlet: Outlet) -> String {
        format!("{}:{}", self[outlet.node].name, outlet.port)
    }

    /// `stem` if no node has that name, otherwise `stem` with a number.
    pub fn fresh_name(&self, stem: &str) -> SmolStr {
        let mut name = SmolStr::new(stem);
        let mut number = self.nodes.len();
        while self.find(&name).is_some() {
            name = format_smolstr!("{stem}_{number}");
            number += 1;
        }
        name
    }

    /// Adds a node with the data edges that its inputs name. Any other edges that it had are dropped.
    pub fn add_node(&mut self, mut node: Node) -> Result<NodeId> {
        node.inputs
            .iter()
            .filter_map(|input| input.source)
            .try_for_each(|source| self.check_outlet(source))?;
        let id = NodeId::from_index(self.nodes.len());
        if self.find(&node.name).is_some() {
            return Err(self.name_clash(&node.name));
        }
        self.ids.insert(&node.name, id);
        node.control_inputs.clear();
        node.control_outputs.clear();
        node.outputs.iter_mut().for_each(|output| output.consumers.clear());
        for (port, input) in node.inputs.iter().enumerate() {
            if let Some(source) = input.source {
                self[source.node].outputs[source.port as usize].consumers.push(id.input(port));
            }
        }
        self.nodes.push(Some(node));
        Ok(id)
    }

    /// Removes a node with its edges, and with its places among the graph's outputs.
    pub fn remove_node(&mut self, id: NodeId) -> Result<Node> {
        self.live(id)?;
        for port in (0..self[id].inputs.len()).rev() {
            self.disconnect(id.input(port));
        }
        while let Some(&before) = self[id].control_inputs.last() {
            self.remove_control_edge(before, id);
        }
        while let Some(&after) = self[id].control_outputs.last() {
            self.remove_control_edge(id, after);
        }
        for port in 0..self[id].outputs.len() {
            for inlet in std::mem::take(&mut self[id].outputs[port].consumers) {
                self[inlet.node].inputs[inlet.port as usize].source = None;
            }
        }
        self.outputs.retain(|outlet| outlet.node != id);
        let node = self.nodes[id.index()].take().unwrap_or_default();
        self.ids.remove(&node.name);
        Ok(node)
    }

    pub fn rename_node(&mut self, id: NodeId, name: impl Into<SmolStr>) -> Result<()> {
        let (old, name) = (self.live(id)?.name.clone(), name.into());
        if self.find(&name).is_some_and(|other| other != id) {
            return Err(self.name_clash(&name));
        }
        self.ids.remove(&old);
        self.ids.insert(&name, id);
        self[id].name = name;
        Ok(())
    }

    /// Adds a data edge into an input that has none.
    pub fn connect(&mut self, source: Outlet, inlet: Inlet) -> Result<()> {
        self.check_outlet(source)?;
        let node = self.live(inlet.node)?;
        let Some(input) = node.inputs.get(inlet.port as usize) else {
            let count = node.inputs.len();
            return Err(misuse(format!(
                "{:?} has no input {}: it has {count}",
                node.name, inlet.port
            )));
        };
        if let Some(taken) = input.source {
            let (port, feeder) = (inlet.port, self.tensor_name(taken));
            return Err(misuse(format!(
                "input {port} of {:?} is already fed by {feeder:?}",
                node.name
            )));
        }
        self[inlet.node].inputs[inlet.port as usize].source = Some(source);
        self[source.node].outputs[source.port as usize].consumers.push(inlet);
        Ok(())
    }

    /// Removes the data edge into an input, and returns where it came from.
    pub fn disconnect(&mut self, inlet: Inlet) -> Option<Outlet> {
        let source =
            self.node_mut(inlet.node)?.inputs.get_mut(inlet.port as usize)?.source.take()?;
        remove_last(&mut self[source.node].outputs[source.port as usize].consumers, inlet);
        Some(source)
    }

    /// Makes `before` run before `after`. An edge is stored once.
    pub fn add_control_edge(&mut self, before: NodeId, after: NodeId) -> Result<()> {
        let (leaving, arriving) =
            (&self.live(before)?.control_outputs, &self.live(after)?.control_inputs);
        // Searching the shorter list keeps a wide fan in or out linear.
        let stored = if leaving.len() < arriving.len() {
            leaving.contains(&after)
        } else {
            arriving.contains(&before)
        };
        if !stored {
            self[before].control_outputs.push(after);
            self[after].control_inputs.push(before);
        }
        Ok(())
    }

    /// Returns whether there was such an edge.
    pub fn remove_control_edge(&mut self, before: NodeId, after: NodeId) -> bool {
        self.node_mut(after).is_some_and(|node| remove_last(&mut node.control_inputs, before))
            && remove_last(&mut self[before].control_outputs, after)
    }

    /// The nodes that a run feeds, by their `index`. Those without one follow, in creation order.
    pub fn inputs(&self) -> Vec<NodeId> {
        let mut inputs: Vec<_> =
            self.nodes().filter(|(_, node)| node.is_input()).map(|(id, _)| id).collect();
        inputs.sort_by_key(|&id| self[id].attrs.int("index").unwrap_or(i64::MAX));
        inputs
    }

    /// What a run returns: the outputs as set, or else the inputs of `NetOutput`, or else the
    /// results of those operators that feed no data edge. Those of a `Save` are what it saves.
    pub fn results(&self) -> Vec<Outlet> {
        if !self.outputs.is_empty() {
            return self.outputs.clone();
        }
        if let Some((_, sink)) = self.nodes().find(|(_, node)| node.op_type == "NetOutput") {
            return sink.inputs.iter().filter_map(|input| input.source).collect();
        }
        self.nodes()
            .filter(|(_, node)| !(node.is_input() || node.is_constant() || node.is_variable()))
            .filter(|(_, node)| node.outputs.iter().all(|output| output.consumers.is_empty()))
            .flat_map(|(id, node)| {
                let saved = if node.op_type == "Save" { &node.inputs[..] } else { &[] };
                let own = (0..node.outputs.len()).map(move |port| id.output(port));
                own.chain(saved.iter().filter_map(|input| input.source))
            })
            .collect()
    }

    /// Fails unless the node exists and has that output.
    pub fn check_outlet(&self, outlet: Outlet) -> Result<()> {
        let node = self.live(outlet.node)?;
        let count = node.outputs.len();
        if outlet.port as usize >= count {
            return Err(misuse(format!(
                "{:?} has no output {}: it has {count}",
                node.name, outlet.port
            )));
        }
        Ok(())
    }

    fn live(&self, id: NodeId) -> Result<&Node> {
        let message = || format!("the node has been removed from graph {:?}", self.name);
        self.node(id).ok_or_else(|| Diagnostic::new(Code::Misuse, message()))
    }

    fn name_clash(&self, name: &str) -> Diagnostic {
        misuse(format!("graph {:?} already has a node named {name:?}", self.name))
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        self.node(id).expect("the id of a live node")
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.node_mut(id).expect("the id of a live node")
    }
}

/// Graphs are equal if their nodes, edges and attributes are, by name. Ids and source lines do not count.
impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        let edges = |graph: &Self, node: &Node| {
            let data: Vec<_> =
                node.inputs.iter().map(|i| i.source.map(|s| graph.tensor_name(s))).collect();
            let mut control: Vec<_> =
                node.control_inputs.iter().map(|&id| graph[id].name.clone()).collect();
            control.sort();
            (data, control)
        };
        let same_node = |a: &Node, b: &Node| {
            (&a.op_type, &a.attrs, &a.subgraphs) == (&b.op_type, &b.attrs, &b.subgraphs)
                && a.inputs.iter().map(|port| &**port).eq(b.inputs.iter().map(|port| &**port))
                && a.outputs.iter().map(|port| &**port).eq(b.outputs.iter().map(|port| &**port))
                && edges(self, a) == edges(other, b)
        };
        let results = |graph: &Self| {
            graph.results().iter().map(|&o| graph.tensor_name(o)).collect::<Vec<_>>()
        };
        (&self.name, &self.attrs, self.len()) == (&other.name, &other.attrs, other.len())
            && self
                .nodes()
                .all(|(_, a)| other.find(&a.name).is_some_and(|b| same_node(a, &other[b])))
            && results(self) == results(other)
            && self.subgraphs == other.subgraphs
    }
}
