//! Which layout each tensor is in.
//!
//! A layout is declared on a port, or given by an operator's attribute. It spreads in both
//! directions through the operators that keep their axes, into and out of subgraphs, and among the
//! variables of one name. Where two meet, the [stronger](Strength) holds.

mod axes;
mod composed;
mod network;
mod wiring;

use ge_ir::{Code, Diagnostic, Format, Graph, Inlet, Node, NodeId, Outlet, SmolStr};
use rustc_hash::FxHashMap;

pub use axes::{Axes, Basis, Image, PortNames};
use network::{Label, Network, NetworkCheckpoint, SlotId, Strength};

use crate::Lower;

/// A node, and the subgraph that it is in.
type NodeSite = (Option<SmolStr>, NodeId);

/// A node's slots: the one for the axes that its ports share, then its inputs', then its outputs'.
#[derive(Clone, Copy)]
struct Wired {
    shared: SlotId,
    inputs: usize,
    outputs: usize,
    /// Among the inputs and then the outputs.
    filter: Option<usize>,
    axes: Axes,
}

impl Wired {
    fn input(self, port: usize) -> SlotId {
        self.shared.after(1 + port)
    }

    fn output(self, port: usize) -> SlotId {
        self.input(self.inputs + port)
    }

    fn gives_filter(self) -> bool {
        self.filter == Some(self.inputs)
    }
}

/// The labels that decide what an operator with a channel axis computes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    data: Option<Label>,
    filter: Option<Label>,
}

impl Reading {
    /// Whether [`data`](Self::data) needs the rank.
    pub fn is_doubtful(self) -> bool {
        self.data.is_some_and(|label| label.is_doubtful)
    }

    pub fn data(self, image: Image, rank: Option<usize>) -> ge_ir::Result<Format> {
        let fits = |label: &Label| !label.is_doubtful || rank.is_none_or(|r| label.format.fits(r));
        match self.data.filter(fits) {
            Some(Label { rival: Some(_), .. }) if image.basis == Basis::Chosen => Ok(image.own),
            label => Ok(undisputed(label, "the data")?.unwrap_or(image.own)),
        }
    }

    pub fn filter(self, image: Image, data: Format) -> ge_ir::Result<Format> {
        let usual = || image.filter.map_or(Format::ND, |beside| beside(data));
        Ok(undisputed(self.filter, "`filter`")?.unwrap_or_else(usual))
    }

    fn filter_of_rank(self, image: Image, rank: Option<usize>) -> Option<Format> {
        self.filter(image, self.data(image, rank).ok()?).ok()
    }

    fn outcome(self, image: Image) -> [Option<Format>; 3] {
        let data = self.data(image, None).ok();
        let filter = data.and_then(|data| self.filter(image, data).ok());
        [data, self.data(image, Some(0)).ok().filter(|_| self.is_doubtful()), filter]
    }
}

fn undisputed(label: Option<Label>, subject: &str) -> ge_ir::Result<Option<Format>> {
    match label {
        Some(Label { format, rival: Some(rival), strength, .. })
            if strength > Strength::OwnDefault =>
        {
            let message = format!("the layouts {format} and {rival} both reach {subject}");
            let problem = Diagnostic::new(Code::BadValue, message);
            Err(problem.with_note("set the format of the tensor that this node reads"))
        }
        _ => Ok(label.filter(|label| label.rival.is_none()).map(|label| label.format)),
    }
}

/// The layouts of a graph and its subgraphs. It follows a graph that grows.
#[derive(Default)]
pub struct Layouts {
    network: Network,
    nodes: FxHashMap<NodeSite, Wired>,
    /// Each node's first slot, in rising order.
    order: Vec<(SlotId, NodeSite)>,
    /// The first variable of each name.
    variables: FxHashMap<SmolStr, NodeSite>,
    has_subgraphs: bool,
    /// Before each id of the outermost graph: the network, and the length of `order`.
    checkpoints: Vec<(NetworkCheckpoint, usize)>,
    /// How many nodes, from the first, have nothing to do with layouts. Most graphs need no network.
    plain: usize,
    outcomes: FxHashMap<NodeSite, [Option<Format>; 3]>,
    /// How many composed operators this graph is the body within.
    depth: usize,
}

impl Layouts {
    pub fn of(root: &Graph, operators: &dyn Lower) -> Self {
        let mut layouts = Self::default();
        layouts.follow(root, operators);
        layouts
    }

    /// Takes in the new nodes, and says whether that changes what an older one computes.
    pub(crate) fn follow(&mut self, root: &Graph, operators: &dyn Lower) -> bool {
        let node = |index| root.node(NodeId::from_index(index));
        while self.plain < root.id_bound()
            && node(self.plain).is_none_or(|n| is_plain(n, operators))
        {
            self.plain += 1;
        }
        self.has_subgraphs = !root.subgraphs.is_empty();
        if self.plain < root.id_bound() {
            for index in self.checkpoints.len()..root.id_bound() {
                self.checkpoints.push((self.network.checkpoint(), self.order.len()));
                if node(index).is_some() {
                    self.wire(root, NodeId::from_index(index), operators);
                }
            }
        }
        let mut is_revised = false;
        for slot in std::mem::take(&mut self.network.relabelled) {
            let holder = self.order.partition_point(|(first, _)| *first <= slot).checked_sub(1);
            let Some((_, site)) = holder.map(|holder| &self.order[holder]) else { continue };
            let wired = self.nodes[site];
            if let Axes::Image(image) = wired.axes {
                let outcome = self.reading_of(wired).outcome(image);
                let old = self.outcomes.insert(site.clone(), outcome);
                is_revised |= old.is_some_and(|old| old != outcome);
            }
        }
        is_revised
    }

    /// Call this before a node of the outermost graph changes or is removed.
    pub(crate) fn forget(&mut self, id: NodeId) {
        self.plain = self.plain.min(id.index());
        self.outcomes.remove(&(None, id));
        let Some(&(checkpoint, nodes)) = self.checkpoints.get(id.index()) else { return };
        self.checkpoints.truncate(id.index());
        self.network.restore(checkpoint);
        for (_, site) in self.order.drain(nodes..) {
            self.nodes.remove(&site);
        }
    }

    /// The layout in which a node reads a tensor of that rank, or `ND`.
    pub fn of_input(&self, graph: &Graph, inlet: Inlet, rank: Option<usize>) -> Format {
        let (node, port) = (&graph[inlet.node], inlet.port as usize);
        let Some(wired) = self.wired(graph, inlet.node) else { return Format::ND };
        let reading = self.reading_of(wired);
        let format = match wired.axes {
            Axes::Image(image) if wired.filter == Some(port) => reading.filter_of_rank(image, rank),
            Axes::Image(image) if wiring::shares_input(image.ports, &node.inputs()[port]) => {
                reading.data(image, rank).ok()
            }
            _ => self.shown(wired.input(port), rank),
        };
        for_rank(format, rank)
    }

    /// The layout in which a node gives a tensor of that rank, or `ND`.
    pub fn of_output(&self, graph: &Graph, outlet: Outlet, rank: Option<usize>) -> Format {
        let (node, port) = (&graph[outlet.node], outlet.port as usize);
        let Some(wired) = self.wired(graph, outlet.node) else { return Format::ND };
        let format = match wired.axes {
            Axes::Image(image) if wired.gives_filter() => {
                self.reading_of(wired).filter_of_rank(image, rank)
            }
            Axes::Image(image)
                if wiring::shares_output(image.ports, node, &node.outputs()[port]) =>
            {
                self.reading_of(wired).data(image, rank).ok()
            }
            _ => self.shown(wired.output(port), rank),
        };
        for_rank(format, rank)
    }

    pub(crate) fn reading(&self, graph: &Graph, id: NodeId) -> Reading {
        self.wired(graph, id).map(|wired| self.reading_of(wired)).unwrap_or_default()
    }

    fn reading_of(&self, wired: Wired) -> Reading {
        // An image's layout says nothing of a filter that is made from it, unless it was declared.
        let filter = wired.filter.and_then(|port| self.network.label(wired.input(port)));
        let filter = filter.filter(|label| label.is_declared);
        Reading { data: self.network.label(wired.shared), filter }
    }

    fn shown(&self, slot: SlotId, rank: Option<usize>) -> Option<Format> {
        let label = self.network.label(slot).filter(|label| label.rival.is_none())?;
        (!label.is_doubtful || label.format.fits(rank?)).then_some(label.format)
    }

    fn site(&self, graph: &Graph, id: NodeId) -> NodeSite {
        // Only the outermost graph holds subgraphs.
        let is_subgraph = self.has_subgraphs && graph.subgraphs.is_empty();
        (is_subgraph.then(|| graph.name.clone()), id)
    }

    fn wired(&self, graph: &Graph, id: NodeId) -> Option<Wired> {
        self.nodes.get(&self.site(graph, id)).copied()
    }
}

fn for_rank(format: Option<Format>, rank: Option<usize>) -> Format {
    let fitted = |format: Format| rank.map_or(Some(format), |rank| format.with_rank(rank));
    format.and_then(fitted).unwrap_or(Format::ND)
}

fn is_plain(node: &Node, operators: &dyn Lower) -> bool {
    let mut ports = node.inputs().iter().map(|p| &**p).chain(node.outputs().iter().map(|p| &**p));
    node.subgraphs.is_empty()
        && ports.all(|port| wiring::declared(node, port).is_none())
        && !matches!(operators.axes(node), Axes::Image(_) | Axes::Repacked { .. })
}
