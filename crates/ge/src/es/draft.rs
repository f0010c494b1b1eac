//! The graph that a builder holds: the one place where nodes are named, stamped and added.

use std::collections::BTreeMap;

use ge_ir::{Code, DataType, Diagnostic, Node, NodeId, Outlet, Shape, SmolStr};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Site;
use crate::typed::TypedGraph;
use crate::{Result, misuse};

/// How many nodes the early search for a cycle may visit for each node or edge in the graph.
const SEARCH_BUDGET: usize = 64;

#[derive(Default)]
pub(super) struct Draft {
    pub graph: TypedGraph,
    pub serial: u64,
    pub built: bool,
    /// Whether some tensor's type is decided only outside this graph, by an owner or a session.
    pub has_open_types: bool,
    pub inputs: BTreeMap<usize, NodeId>,
    pub outputs: BTreeMap<usize, Outlet>,
    /// The `n` of the next `<Type>_<n>`.
    pub next_number: usize,
    /// Until a control edge points at an older node, creation order is a topological order.
    has_backward_edge: bool,
    searched: usize,
    control_edges: usize,
}

impl AsMut<TypedGraph> for Draft {
    fn as_mut(&mut self) -> &mut TypedGraph {
        &mut self.graph
    }
}

/// What a draft held before a call that may yet fail.
pub(super) struct Checkpoint {
    nodes: usize,
    subgraphs: usize,
    next_number: usize,
}

impl Draft {
    pub fn require_open(&self) -> Result<()> {
        if self.built {
            return Err(misuse(format!(
                "builder {:?} has already built its graph: make a new GraphBuilder",
                self.graph.name
            )));
        }
        Ok(())
    }

    /// The name that was asked for, or the next free `<Type>_<n>`, under the open name scopes.
    pub fn name(&mut self, asked: Option<SmolStr>, op_type: &str, site: &Site) -> SmolStr {
        if let Some(name) = asked {
            return site.qualify(name);
        }
        loop {
            let name = site.qualify(numbered(op_type, self.next_number));
            self.next_number += 1;
            if self.graph.find(&name).is_none() {
                return name;
            }
        }
    }

    /// Adds a node with its source line and with whatever the open scopes give it.
    pub fn insert(&mut self, mut node: Node, site: &Site) -> Result<NodeId> {
        if node.name().is_empty() {
            return Err(crate::invalid("a node's name cannot be empty"));
        }
        node.source.clone_from(&site.source);
        if let [output] = node.outputs()
            && let Some(desc) = &output.desc
        {
            self.has_open_types |= node.is_input() && desc.shape == Shape::Omitted
                || node.is_variable() && desc.data_type == DataType::Undefined;
        }
        let graph = self.graph.grow();
        let Some(scope) = &site.scope else { return add_node(graph, node) };
        for (name, value) in scope.attrs.iter() {
            let declared = node.def.as_ref().is_some_and(|def| def.attr(name).is_some());
            if !declared && !node.attrs.contains(name) {
                node.attrs.set(name.clone(), value.clone());
            }
        }
        let id = add_node(graph, node)?;
        for &(_, before) in scope.dependencies.iter().filter(|(of, _)| *of == self.serial) {
            graph.add_control_edge(before, id)?;
        }
        Ok(id)
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let (nodes, subgraphs) = (self.graph.id_bound(), self.graph.subgraphs.len());
        Checkpoint { nodes, subgraphs, next_number: self.next_number }
    }

    /// Takes out what was added between two checkpoints.
    pub fn roll_back(&mut self, from: &Checkpoint, to: &Checkpoint) {
        for id in (from.nodes..to.nodes).rev().map(NodeId::from_index) {
            self.graph.forget(id);
            self.graph.grow().remove_node(id).ok();
        }
        let graph = self.graph.grow();
        graph.subgraphs.drain(from.subgraphs..to.subgraphs.min(graph.subgraphs.len()));
        self.next_number = self.next_number.min(from.next_number);
    }

    /// Takes out what was added between two checkpoints, unless anything has come to use it.
    pub fn withdraw(&mut self, from: &Checkpoint, to: &Checkpoint) {
        let is_added = |id: NodeId| (from.nodes..to.nodes).contains(&id.index());
        let is_unused = |node: &Node| {
            let mut readers = node.outputs().iter().flat_map(|output| output.consumers());
            node.control_outputs().is_empty() && readers.all(|inlet| is_added(inlet.node))
        };
        let mut added =
            (from.nodes..to.nodes).filter_map(|i| self.graph.node(NodeId::from_index(i)));
        if !self.built && added.all(is_unused) && !self.outputs.values().any(|y| is_added(y.node)) {
            self.roll_back(from, to);
        }
    }

    /// Adds all the edges, or none if they would close a cycle.
    pub fn add_control_edges(&mut self, sources: &[NodeId], target: NodeId) -> Result<()> {
        self.control_edges += sources.len();
        let backward = sources.iter().any(|&source| source >= target);
        if (backward || self.has_backward_edge)
            && let Some(source) = self.first_reached(target, sources)
        {
            let graph = self.graph.grow();
            graph.add_control_edge(source, target)?;
            let cycle = graph.order_from([target]).err();
            graph.remove_control_edge(source, target);
            let unnamed = || Diagnostic::new(Code::Cycle, "the graph has a cycle");
            return Err(cycle.unwrap_or_else(unnamed).into());
        }
        self.has_backward_edge |= backward;
        let graph = self.graph.grow();
        Ok(sources.iter().try_for_each(|&source| graph.add_control_edge(source, target))?)
    }

    /// The budget keeps building linear. A cycle that it hides is found when the graph is built.
    fn first_reached(&mut self, start: NodeId, goals: &[NodeId]) -> Option<NodeId> {
        let budget = SEARCH_BUDGET * (self.graph.len() + self.control_edges);
        let goals: FxHashSet<_> = goals.iter().copied().collect();
        let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
        while let Some(id) = pending.pop().filter(|_| self.searched < budget) {
            if goals.contains(&id) {
                return Some(id);
            }
            let node = &self.graph[id];
            let readers = node.outputs().iter().flat_map(|output| output.consumers());
            for next in readers.map(|inlet| inlet.node).chain(node.control_outputs().to_vec()) {
                self.searched += 1;
                if seen.insert(next) {
                    pending.push(next);
                }
            }
        }
        None
    }

    /// Closes the draft with these outputs, or with those that were set.
    pub fn finish(&mut self, outputs: Option<Vec<Outlet>>) -> Result<()> {
        self.require_open()?;
        require_no_gap("input", &self.inputs)?;
        let outputs = match outputs {
            Some(outputs) => outputs,
            None => {
                require_no_gap("output", &self.outputs)?;
                self.outputs.values().copied().collect()
            }
        };
        outputs.iter().try_for_each(|&outlet| self.graph.check_outlet(outlet))?;
        if self.has_backward_edge {
            self.graph.topological_order()?;
        }
        self.graph.grow().outputs = outputs;
        self.built = true;
        Ok(())
    }
}

/// Faulting in small pages for a large graph's nodes would be a fifth of the cost of adding them.
fn add_node(graph: &mut ge_ir::Graph, node: Node) -> Result<NodeId> {
    let arena = graph.arena();
    let id = graph.add_node(node)?;
    if graph.arena() != arena {
        ge_kernels::memory::prefer_huge_pages(graph.arena());
    }
    Ok(id)
}

/// `<stem>_<number>`. Going through `format!` would be a tenth of the cost of adding a node.
fn numbered(stem: &str, number: usize) -> SmolStr {
    let mut name = SmallVec::<[u8; 64]>::from_slice(stem.as_bytes());
    name.push(b'_');
    let rests = std::iter::successors(Some(number), |rest| (*rest >= 10).then_some(rest / 10));
    rests.for_each(|rest| name.push(b'0' + (rest % 10) as u8));
    name[stem.len() + 1..].reverse();
    SmolStr::new(std::str::from_utf8(&name).unwrap_or(stem))
}

fn require_no_gap<T>(what: &str, by_index: &BTreeMap<usize, T>) -> Result<()> {
    match by_index.keys().enumerate().find(|(expected, index)| expected != *index) {
        None => Ok(()),
        Some((missing, next)) => Err(misuse(format!(
            "{what} indices must run from 0 without a gap: there is an {what} {next} but no {what} {missing}"
        ))),
    }
}
