//! TensorFlow 1 writes a loop as a cycle, in a *frame*. This turns each into a `While`.
//!
//! ```text
//! Enter -> Merge -> Switch -false-> Exit
//!           ^  |      ^  `-true-> body -> NextIteration
//!           |  `-> condition -> LoopCond        |
//!           `-----------------------------------'
//! ```
//!
//! The `Enter` and `Exit` nodes stay, as copies. All that lies between them moves into subgraphs.

mod extraction;
mod outline;

use std::collections::BTreeMap;

use ge_ir::limits::MAX_NESTING;
use ge_ir::{Code, Diagnostic, Graph, Inlet, Node, NodeId, Outlet, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use outline::Outline;

/// Whether the node is of that type, or is its twin for references.
fn is(node: &Node, op_type: &str) -> bool {
    node.op_type.strip_prefix("Ref").unwrap_or(&node.op_type) == op_type
}

fn malformed(node: &Node, problem: &str) -> Diagnostic {
    Diagnostic::new(Code::BadSubgraph, format!("in a loop of Enter and Exit, {problem}")).at(node)
}

fn source(node: &Node, input: usize) -> Option<Outlet> {
    node.inputs().get(input)?.source()
}

/// The edges that close cycles.
fn back_edges(graph: &Graph) -> impl Iterator<Item = (NodeId, Inlet)> {
    let ends = graph.nodes().filter(|(_, node)| is(node, "NextIteration"));
    ends.flat_map(|(id, node)| {
        node.outputs().iter().flat_map(|port| port.consumers()).map(move |&inlet| (id, inlet))
    })
    .filter(|(_, inlet)| is(&graph[inlet.node], "Merge"))
}

/// The graph with a `While` in place of each frame, at every depth; none if it has no frames.
pub fn structure_loops(root: &Graph) -> Result<Option<Graph>> {
    if [root].into_iter().chain(root.subgraphs.values()).all(|g| back_edges(g).next().is_none()) {
        return Ok(None);
    }
    let mut root = root.clone();
    let mut subgraphs = std::mem::take(&mut root.subgraphs);
    let names = subgraphs.keys().chain([&root.name]).map(|name| name.to_string()).collect();
    let mut made = NewSubgraphs { graphs: Vec::new(), names };
    for graph in [&mut root].into_iter().chain(subgraphs.values_mut()) {
        if back_edges(graph).next().is_some() {
            Frames::open(graph)?.structure_all(&mut made)?;
        }
    }
    subgraphs.extend(made.graphs.into_iter().map(|graph| (graph.name.clone(), graph)));
    root.subgraphs = subgraphs;
    Ok(Some(root))
}

struct NewSubgraphs {
    graphs: Vec<Graph>,
    /// Those of all graphs, old and new.
    names: FxHashSet<String>,
}

impl NewSubgraphs {
    fn fresh_name(&mut self, mut name: String) -> String {
        while !self.names.insert(name.clone()) {
            name += &format!("_{}", self.names.len());
        }
        name
    }
}

/// A value that goes round a loop.
struct Carried {
    enter: NodeId,
    merge: NodeId,
    next: NodeId,
}

#[derive(Default)]
struct Frame {
    carried: Vec<Carried>,
    /// The `Enter` nodes whose values every pass sees.
    constants: Vec<NodeId>,
}

/// A graph whose cycles have been cut open, and its frames that are not yet loops.
struct Frames<'a> {
    graph: &'a mut Graph,
    waiting: BTreeMap<String, Frame>,
    /// The frame of each `Enter`, and of each `Merge` and `NextIteration` on a cycle.
    owners: FxHashMap<NodeId, String>,
}

impl<'a> Frames<'a> {
    fn open(graph: &'a mut Graph) -> Result<Self> {
        graph.outputs = graph.results();
        let (mut waiting, mut owners) = (BTreeMap::<_, Frame>::new(), FxHashMap::default());
        let name = |enter: &Node| enter.attrs.string("frame_name").unwrap_or_default().to_owned();
        for (next, inlet) in back_edges(graph).collect::<Vec<_>>() {
            graph.disconnect(inlet);
            let merge = &graph[inlet.node];
            let first = merge.inputs().iter().find_map(|port| port.source());
            let enter = first.filter(|x| merge.inputs().len() == 2 && is(&graph[x.node], "Enter"));
            let Some(Outlet { node: enter, .. }) = enter else {
                return Err(malformed(merge, "a Merge needs one Enter and one NextIteration"));
            };
            let frame = name(&graph[enter]);
            owners.extend([enter, inlet.node, next].map(|id| (id, frame.clone())));
            waiting.entry(frame).or_default().carried.push(Carried {
                enter,
                merge: inlet.node,
                next,
            });
        }
        graph.topological_order()?;
        for (id, enter) in graph.nodes().filter(|(_, node)| is(node, "Enter")) {
            let Some(frame) = waiting.get_mut(&name(enter)) else { continue };
            let mut readers = enter.outputs().iter().flat_map(|port| port.consumers());
            if enter
                .attrs
                .get("is_constant")
                .is_some_and(|x| *x == true.into() || *x == 1i64.into())
            {
                if owners.insert(id, name(enter)).is_some() {
                    return Err(malformed(enter, "the Enter of a Merge cannot be `is_constant`"));
                }
                frame.constants.push(id);
            } else if !readers.all(|inlet| owners.contains_key(&inlet.node)) {
                return Err(malformed(
                    enter,
                    "only a Merge can read an Enter without `is_constant`",
                ));
            }
        }
        Ok(Self { graph, waiting, owners })
    }

    fn structure_all(&mut self, made: &mut NewSubgraphs) -> Result<()> {
        while let Some(name) = self.waiting.keys().next().cloned() {
            self.structure(&name, 0, made)?;
        }
        Ok(())
    }

    /// Makes loops of the frames inside this one, and then of it.
    fn structure(&mut self, name: &str, depth: usize, made: &mut NewSubgraphs) -> Result<()> {
        let Some(frame) = self.waiting.remove(name) else { return Ok(()) };
        if depth >= MAX_NESTING {
            let message = format!("frames nest deeper than the limit of {MAX_NESTING}");
            return Err(Diagnostic::new(Code::Limit, message));
        }
        loop {
            let outline = Outline::of(self.graph, &frame)?;
            let owners = outline.members.iter().filter_map(|id| self.owners.get(id));
            let inner: Vec<_> = owners.filter(|&f| self.waiting.contains_key(f)).cloned().collect();
            if inner.is_empty() {
                return extraction::replace_by_while(self.graph, name, &frame, &outline, made);
            }
            inner.iter().try_for_each(|inner| self.structure(inner, depth + 1, made))?;
        }
    }
}
