//! A graph of the C++ interface. Its nodes and edges are fixed as operators are taken in, but until
//! it is assembled their attributes and descriptors stay the operators' own.

use std::collections::{BTreeMap, BTreeSet};

use ge::{Error, Result};
use ge_ir::{Graph, NodeId, Outlet, Port, SmolStr};

use super::ports::{Place, PortName, Side};
use super::store::{Operator, OperatorId, Store, with_store};
use crate::error::invalid;

#[derive(Default)]
pub struct Draft {
    pub graph: Graph,
    /// A node from a file or from the builder has none.
    pub operators: BTreeMap<NodeId, Operator>,
    nodes: BTreeMap<OperatorId, NodeId>,
    /// In the order that they were given.
    pub inputs: Vec<NodeId>,
    pub has_outputs: bool,
    /// The names that `AddOp` was given.
    recorded: BTreeSet<SmolStr>,
    /// What a call that returns no status has found wrong.
    pub fault: Option<Error>,
    /// Tells the nodes of this graph from those that it had before it started afresh.
    pub edition: u32,
}

impl Draft {
    pub fn new(name: &str) -> Self {
        Self { graph: Graph::new(name), ..Self::default() }
    }

    pub fn restart(&mut self, graph: Graph) {
        let (recorded, edition) = (std::mem::take(&mut self.recorded), self.edition + 1);
        *self = Self { graph, recorded, edition, ..Self::default() };
    }

    pub fn set_inputs(&mut self, inputs: &[&Operator]) -> Result<()> {
        self.restart(Graph::new(self.graph.name.clone()));
        self.inputs = self.take_in(inputs)?;
        Ok(())
    }

    /// No name stands for all of an operator's outputs.
    pub fn set_outputs(&mut self, outputs: &[(&Operator, Option<PortName>)]) -> Result<()> {
        let nodes = self.take_in(&Vec::from_iter(outputs.iter().map(|output| output.0)))?;
        let outlets = with_store(|store| {
            let mut outlets = Vec::new();
            for (&(operator, name), node) in outputs.iter().zip(nodes) {
                let state = &store[operator.id()];
                let places = match name {
                    Some(name) => vec![state.place(Side::Output, name)?],
                    None => state.ports(Side::Output).places().collect(),
                };
                for place in places {
                    outlets.push(self.outlet(store, operator.id(), node, place)?);
                }
            }
            Ok::<_, Error>(outlets)
        })?;
        (self.graph.outputs, self.has_outputs) = (outlets, true);
        Ok(())
    }

    pub fn record(&mut self, operator: &Operator) -> Result<()> {
        operator.with(|state| match self.recorded.insert(state.name.clone()) {
            true => Ok(()),
            false => Err(state.fault("the graph was already given an operator of this name")),
        })
    }

    /// The operators' nodes. Those that are new come with everything that is linked to them.
    pub fn take_in(&mut self, operators: &[&Operator]) -> Result<Vec<NodeId>> {
        let found: Vec<_> = with_store(|store| {
            let ids = self.connected(store, operators.iter().map(|operator| operator.id()));
            ids.into_iter().map(|id| store.hold(id)).collect()
        });
        for operator in &found {
            self.add_alone(operator)?;
        }
        with_store(|store| found.iter().try_for_each(|new| self.connect(store, new.id())))?;
        Ok(operators.iter().map(|operator| self.nodes[&operator.id()]).collect())
    }

    pub fn add_alone(&mut self, operator: &Operator) -> Result<NodeId> {
        let node = operator.with(|state| state.node());
        let id = self.graph.add_node(node.clone()).map_err(|problem| problem.at(&node))?;
        self.nodes.insert(operator.id(), id);
        self.operators.insert(id, operator.clone());
        Ok(id)
    }

    pub fn remove_node(&mut self, id: NodeId) -> Result<()> {
        self.graph.remove_node(id)?;
        self.inputs.retain(|&input| input != id);
        if let Some(operator) = self.operators.remove(&id) {
            self.nodes.remove(&operator.id());
        }
        Ok(())
    }

    /// The position in the node of the port that GE numbers `index`.
    pub fn position(&self, id: NodeId, side: Side, index: i32) -> Result<usize> {
        let (node, ports) = (&self.graph[id], ports_of(&self.graph[id], side));
        let index =
            usize::try_from(index).ok().filter(|&index| index < ports.len()).ok_or_else(|| {
                let side = ["inputs", "outputs"][side as usize];
                invalid(format!("{:?} has {} {side}, so none at {index}", node.name(), ports.len()))
            })?;
        let Some(operator) = self.operators.get(&id) else { return Ok(index) };
        with_store(|store| {
            let place = store[operator.id()].place(side, PortName::Index(index))?;
            self.locate(store, operator.id(), id, side, place)
        })
    }

    /// The inverse of [`position`](Self::position), for an output.
    pub fn output_index(&self, outlet: Outlet) -> Result<usize> {
        let Some(operator) = self.operators.get(&outlet.node) else {
            return Ok(outlet.port as usize);
        };
        let port: &Port = &self.graph[outlet.node].outputs()[outlet.port as usize];
        operator.with(|state| {
            let place = state.place(Side::Output, port.into())?;
            Ok(state.ports(Side::Output).places().take_while(|&other| other != place).count())
        })
    }

    /// In creation order, which is that of accesses to a variable that no edge orders.
    fn connected(
        &self,
        store: &Store,
        starts: impl Iterator<Item = OperatorId>,
    ) -> BTreeSet<OperatorId> {
        let mut found = BTreeSet::new();
        let mut pending: Vec<_> = starts.map(|id| (id, None)).collect();
        while let Some((id, read)) = pending.pop() {
            if found.contains(&id) || self.nodes.contains_key(&id) {
                continue;
            }
            let state = &store[id];
            if read.is_none_or(|read| state.sources().any(|source| source == read)) {
                found.insert(id);
                pending.extend(state.sources().map(|source| (source, None)));
                pending.extend(state.readers.iter().map(|&reader| (reader, Some(id))));
            }
        }
        found
    }

    fn connect(&mut self, store: &Store, id: OperatorId) -> Result<()> {
        let (state, node) = (&store[id], self.nodes[&id]);
        for (position, slot) in state.ports(Side::Input).slots().enumerate() {
            if let Some((source, place)) = slot.link {
                let outlet = self.outlet(store, source, self.nodes[&source], place)?;
                self.graph.connect(outlet, node.input(position))?;
            }
        }
        for source in &state.control_inputs {
            self.graph.add_control_edge(self.nodes[source], node)?;
        }
        Ok(())
    }

    fn outlet(&self, store: &Store, id: OperatorId, node: NodeId, place: Place) -> Result<Outlet> {
        Ok(node.output(self.locate(store, id, node, Side::Output, place)?))
    }

    fn locate(
        &self,
        store: &Store,
        id: OperatorId,
        node: NodeId,
        side: Side,
        place: Place,
    ) -> Result<usize> {
        let (state, node) = (&store[id], &self.graph[node]);
        let name = &state.defs(side)[place.port].name;
        let first = ports_of(node, side).position(|port| port.name == *name);
        let is_there =
            |&at: &usize| ports_of(node, side).nth(at).is_some_and(|port| port.name == *name);
        first.map(|first| first + place.member).filter(is_there).ok_or_else(|| {
            state.fault(format!("the members of `{name}` have changed since they were used"))
        })
    }
}

fn ports_of(node: &ge_ir::Node, side: Side) -> impl ExactSizeIterator<Item = &Port> {
    let count = [node.inputs().len(), node.outputs().len()][side as usize];
    (0..count).map(move |at| match side {
        Side::Input => &*node.inputs()[at],
        Side::Output => &*node.outputs()[at],
    })
}
