//! Turns nodes into slots and links: a slot for each port, and one for the axes that ports share.

use ge_ir::{Format, Graph, Node, NodeId, Port};

use super::axes::{Axes, Basis, Image, PortNames};
use super::network::{Label, LinkKind, SlotId, Strength};
use super::{Layouts, Wired};
use crate::Lower;

/// The layout that a port or a constant declares.
pub(super) fn declared(node: &Node, port: &Port) -> Option<Format> {
    let stored = || node.attrs.tensor("value").map(|value| value.format());
    let stored = (node.is_constant() || node.is_variable()).then(stored).flatten();
    [Some(port.format()), stored].into_iter().flatten().find(|format| format.is_label())
}

/// Whether the node is sure to give a scalar or a vector. Files label those too, to no purpose.
fn gives_no_image(node: &Node) -> bool {
    let declared = || Some(node.outputs().first()?.desc.as_ref()?.shape.extents()?.len());
    let rank = || declared().or_else(|| Some(node.attrs.tensor("value")?.shape().len()));
    (node.is_input() || node.is_constant() || node.is_variable()) && rank().is_some_and(|r| r < 2)
}

pub(super) fn shares_input(names: PortNames, port: &Port) -> bool {
    names.is_empty() || names.contains(&port.name.as_str())
}

pub(super) fn shares_output(names: PortNames, node: &Node, port: &Port) -> bool {
    port.name == node.outputs()[0].name || names.contains(&port.name.as_str())
}

impl Layouts {
    /// Adds a node of the outermost graph, with its subgraphs at every depth.
    pub(super) fn wire(&mut self, root: &Graph, id: NodeId, operators: &dyn Lower) {
        let (mut nodes, mut next) = (vec![(root, id)], 0);
        self.add_slots(root, id, operators);
        while let Some(&(graph, id)) = nodes.get(next) {
            next += 1;
            for subgraph in graph[id].subgraphs.iter().filter_map(|name| root.subgraphs.get(name)) {
                for (inner, _) in subgraph.nodes() {
                    if self.wired(subgraph, inner).is_some() {
                        break;
                    }
                    self.add_slots(subgraph, inner, operators);
                    nodes.push((subgraph, inner));
                }
            }
        }
        for (graph, id) in nodes {
            self.link_ports(root, graph, id);
            self.link_through_body(graph, id, operators);
        }
        self.network.spread();
    }

    /// Makes the node's slots, labels them, and joins them to those of the nodes that have slots.
    fn add_slots(&mut self, graph: &Graph, id: NodeId, operators: &dyn Lower) {
        let (node, site) = (&graph[id], self.site(graph, id));
        let (inputs, outputs) = (node.inputs().len(), node.outputs().len());
        let shared = self.network.add(1 + inputs + outputs);
        let axes = operators.axes(node);
        let gives_filter = matches!(axes, Axes::Image(Image { filter: Some(_), .. }))
            && outputs > 0
            && operators.prototype(node).is_some_and(|def| def.input("filter").is_none());
        let filter = node.inputs().iter().position(|port| port.name == "filter");
        let filter = filter.or(gives_filter.then_some(inputs));
        let wired = Wired { shared, inputs, outputs, filter, axes };
        self.nodes.insert(site.clone(), wired);
        self.order.push((shared, site.clone()));

        for (i, port) in node.inputs().iter().enumerate() {
            self.declare(wired.input(i), declared(node, port));
            if let Some(source) = port.source() {
                self.link_edge(graph, source, id.input(i));
            }
        }
        for (i, port) in node.outputs().iter().enumerate() {
            self.declare(wired.output(i), declared(node, port));
            for &inlet in port.consumers() {
                self.link_edge(graph, id.output(i), inlet);
            }
        }
        if node.is_variable() && outputs > 0 {
            let namesake = self.variables.get(node.name()).and_then(|site| self.nodes.get(site));
            match namesake.map(|first| first.output(0)).filter(|&slot| slot != wired.output(0)) {
                Some(first) => {
                    self.network.link(first, wired.output(0), LinkKind::SameAxes);
                    self.network.link(wired.output(0), first, LinkKind::SameAxes);
                }
                None => _ = self.variables.insert(node.name().clone(), site),
            }
        }
    }

    fn declare(&mut self, slot: SlotId, format: Option<Format>) {
        if let Some(format) = format.filter(|format| format.is_label()) {
            self.network.offer(slot, Label::new(format, Strength::Declared));
        }
    }

    fn link_edge(&mut self, graph: &Graph, source: ge_ir::Outlet, inlet: ge_ir::Inlet) {
        let (Some(from), Some(to)) =
            (self.wired(graph, source.node), self.wired(graph, inlet.node))
        else {
            return;
        };
        let (output, input) = (source.port as usize, inlet.port as usize);
        // PyTorch's graphs label a norm's vectors as they do its image.
        let is_parameter = matches!(to.axes, Axes::Image(image) if to.filter != Some(input)
            && !shares_input(image.ports, &graph[inlet.node].inputs()[input]));
        if !is_parameter && !gives_no_image(&graph[source.node]) && output < from.outputs {
            self.network.link(from.output(output), to.input(input), LinkKind::SameAxes);
        }
    }

    fn link_ports(&mut self, root: &Graph, graph: &Graph, id: NodeId) {
        let Some(wired) = self.wired(graph, id) else { return };
        match wired.axes {
            Axes::Changed => {}
            Axes::Kept(names) => self.share(graph, id, wired, names, LinkKind::SameAxes),
            Axes::Broadcast(names) => self.share(graph, id, wired, names, LinkKind::Broadcast),
            Axes::Image(Image { ports, own, basis, .. }) => {
                let strength = match basis {
                    Basis::Chosen => Some(Strength::Chosen),
                    Basis::Default => Some(Strength::OwnDefault),
                    Basis::Convention => None,
                };
                if let Some(strength) = strength.filter(|_| own.is_label()) {
                    self.network.offer(wired.shared, Label::new(own, strength));
                }
                self.network.relabelled.push(wired.shared);
                self.share(graph, id, wired, ports, LinkKind::SameAxes);
            }
            Axes::Paired => {
                for i in 0..wired.inputs.min(wired.outputs) {
                    self.network.link(wired.input(i), wired.output(i), LinkKind::SameAxes);
                }
            }
            Axes::Repacked { from, to } => {
                if wired.inputs > 0 && from.is_label() {
                    self.network.offer(wired.input(0), Label::new(from, Strength::Chosen));
                }
                self.declare(wired.output(0), Some(to).filter(|_| wired.outputs > 0));
            }
            Axes::Passed { skipped } => self.pass(root, &graph[id], wired, skipped, None),
            Axes::Carried { skipped, counters } => {
                self.pass(root, &graph[id], wired, skipped, Some(counters));
            }
        }
    }

    fn share(&mut self, graph: &Graph, id: NodeId, wired: Wired, names: PortNames, kind: LinkKind) {
        let node = &graph[id];
        let may_be_image = |port: &ge_ir::InputPort| {
            port.source().is_some_and(|source| !gives_no_image(&graph[source.node]))
        };
        let inputs = node.inputs().iter().enumerate();
        let inputs = inputs.filter(|(_, port)| shares_input(names, port) && may_be_image(port));
        // Beside scalars and vectors alone, an operand has every axis of the result.
        let kind = if inputs.clone().count() == 1 { LinkKind::SameAxes } else { kind };
        for (i, _) in inputs {
            self.network.link(wired.input(i), wired.shared, kind);
        }
        if matches!(wired.axes, Axes::Image(image) if image.gives_vectors) {
            return;
        }
        for (i, port) in node.outputs().iter().enumerate() {
            if shares_output(names, node, port) && !wired.gives_filter() {
                self.network.link(wired.shared, wired.output(i), LinkKind::SameAxes);
            }
        }
    }

    /// Joins an owner to its subgraphs. Only a loop has `counters`.
    fn pass(
        &mut self,
        root: &Graph,
        owner: &Node,
        wired: Wired,
        skipped: usize,
        counters: Option<usize>,
    ) {
        let passed = wired.inputs.saturating_sub(skipped);
        let is_loop = counters.is_some();
        for i in (0..passed.min(wired.outputs)).filter(|_| is_loop) {
            self.network.link(wired.input(skipped + i), wired.output(i), LinkKind::SameAxes);
        }
        for (number, name) in owner.subgraphs.iter().enumerate() {
            let Some(graph) = root.subgraphs.get(name) else { continue };
            for (position, id) in graph.inputs().into_iter().enumerate() {
                let index = graph[id].attrs.int("index").map_or(position, |index| index as usize);
                let index = index.checked_sub(counters.unwrap_or(0)).filter(|&i| i < passed);
                let inner = self.wired(graph, id).filter(|inner| inner.outputs > 0);
                let (Some(i), Some(inner)) = (index, inner) else { continue };
                // A loop's output stands for all that its variable ever holds.
                let is_carried = is_loop && i < wired.outputs;
                let outer = if is_carried { wired.output(i) } else { wired.input(skipped + i) };
                self.network.link(outer, inner.output(0), LinkKind::SameAxes);
            }
            if is_loop && number + 1 < owner.subgraphs.len() {
                continue;
            }
            for (i, result) in graph.results().into_iter().take(wired.outputs).enumerate() {
                let port = result.port as usize;
                if let Some(inner) = self.wired(graph, result.node).filter(|w| port < w.outputs) {
                    self.network.link(inner.output(port), wired.output(i), LinkKind::SameAxes);
                }
            }
        }
    }
}
