//! What each node is given and gives, noted while the graph is inferred.

use std::sync::{Arc, Mutex};

use ge_ir::{Code, DataType, Graph, Node, NodeId, OpDef, Outlet, Tensor, TensorDesc};
use ge_prim::{Axes, Lower, Lowering, Outputs, Region, fail};
use rustc_hash::FxHashMap;

use super::saved;
use crate::lock;
use crate::operators::{self, Operators};

/// A node, and the position among [`parts`] of the graph that it is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub part: usize,
    pub id: NodeId,
}

/// The outermost graph, and then its subgraphs.
pub(super) fn parts(root: &Graph) -> impl Iterator<Item = &Graph> {
    std::iter::once(root).chain(root.subgraphs.values())
}

pub(super) fn sites(root: &Graph) -> impl Iterator<Item = (Site, &Node)> {
    let graphs = parts(root).enumerate();
    graphs.flat_map(|(part, graph)| graph.nodes().map(move |(id, node)| (Site { part, id }, node)))
}

impl Site {
    pub fn graph(self, root: &Graph) -> &Graph {
        self.part.checked_sub(1).map_or(root, |index| &root.subgraphs[index])
    }

    pub fn graph_mut(self, root: &mut Graph) -> &mut Graph {
        match self.part.checked_sub(1) {
            Some(index) => &mut root.subgraphs[index],
            None => root,
        }
    }

    /// None inside the body of a composed operator.
    fn of(root: &Graph, cx: &Lowering) -> Option<Self> {
        let graph = cx.graph();
        let subgraph = root.subgraphs.get_full(&graph.name);
        let subgraph = subgraph.filter(|&(.., found)| std::ptr::eq(found, graph));
        let part = if std::ptr::eq(root, graph) { 0 } else { subgraph?.0 + 1 };
        Some(Self { part, id: graph.find(cx.node().name())? })
    }
}

/// The tensor at a connected input.
pub(super) struct Given {
    pub port: usize,
    pub source: Outlet,
    /// With the layout in which the node reads it. The type is `Undefined` if it is not known.
    pub desc: TensorDesc,
    pub constant: Option<Tensor>,
    /// Whether it stands for a variable or a `RefData`, so that it matters when it is read.
    pub is_reference: bool,
}

#[derive(Default)]
pub(super) struct Seen {
    pub inputs: Vec<Given>,
    /// Empty if the node's lowering did not come to an end.
    pub outputs: Vec<DataType>,
    /// What a composed operator builds for these inputs.
    pub body: Option<Arc<Graph>>,
    /// Whether it is in a subgraph whose callers give it different types.
    pub varies: bool,
}

impl Seen {
    fn of(cx: &mut Lowering, lowered: &ge_prim::Result<Outputs>) -> Self {
        let values = cx.all_inputs().unwrap_or_default();
        let layouts = cx.input_layouts(&values);
        let ports = cx.node().inputs().iter().enumerate();
        let connected = ports.filter_map(|(port, input)| Some((port, input.source()?)));
        let inputs = connected.enumerate().map(|(k, (port, source))| {
            let desc = match values.get(k) {
                Some(&value) => cx.desc(value).with_format(layouts[k]),
                None => TensorDesc { data_type: cx.data_type_at(source), ..TensorDesc::default() },
            };
            let constant = values.get(k).and_then(|&value| cx.as_constant(value)).cloned();
            Given { port, source, desc, constant, is_reference: cx.is_writable(source) }
        });
        let inputs = inputs.collect();
        let outputs = lowered.iter().flat_map(|all| all.iter()).map(|&y| cx.data_type(y)).collect();
        Self { inputs, outputs, ..Self::default() }
    }

    /// Keeps only what also held when the node was `earlier` lowered.
    fn reconcile(&mut self, earlier: &Self) {
        self.varies = earlier.varies;
        for (now, before) in self.inputs.iter_mut().zip(&earlier.inputs) {
            self.varies |= now.desc.data_type != before.desc.data_type;
            now.constant.take_if(|constant| before.constant.as_ref() != Some(constant));
        }
        self.body.take_if(|_| self.varies);
    }

    pub fn input(&self, port: usize) -> Option<&Given> {
        let found = self.inputs.binary_search_by_key(&port, |given| given.port);
        found.ok().map(|k| &self.inputs[k])
    }
}

/// It lacks the nodes that need no lowering, and those of a branch that is never taken.
pub(super) struct Survey(FxHashMap<Site, Seen>);

impl Survey {
    pub fn of(root: &Graph) -> Self {
        let all = Mutex::new(FxHashMap::<Site, Seen>::default());
        let lower = |cx: &mut Lowering| {
            let saved = saved::body_for(cx);
            let lowered = match &saved {
                Some(body) => cx.all_inputs().and_then(|operands| {
                    Ok(cx.invoke(&Region::Body(body.clone()), &operands)?.into())
                }),
                None if Operators.prototype(cx.node()).is_some() => Operators.lower(cx),
                None => fail(Code::Unsupported, "it has only a prototype"),
            };
            if let Some(site) = Site::of(root, cx) {
                let mut seen = Seen::of(cx, &lowered);
                seen.body = saved.or_else(|| operators::body_of(cx));
                let mut all = lock(&all);
                all.get(&site).into_iter().for_each(|earlier| seen.reconcile(earlier));
                all.insert(site, seen);
            }
            lowered
        };
        let faults = ge_prim::check(root, &Altered { lower: &lower, axes: |axes| axes }, None);
        let mut all = std::mem::take(&mut *lock(&all));
        // Bodies that nest without end are not to be followed.
        if faults.0.iter().any(|fault| fault.code == Code::Limit) {
            all.values_mut().for_each(|seen| seen.body = None);
        }
        Self(all)
    }

    pub fn get(&self, site: Site) -> Option<&Seen> {
        self.0.get(&site)
    }
}

/// [`Operators`] with another lowering or other axes, and with the nodes that have only a prototype
/// or a saved body.
pub(super) struct Altered<'a> {
    pub lower: &'a (dyn Fn(&mut Lowering) -> ge_prim::Result<Outputs> + Sync),
    pub axes: fn(Axes) -> Axes,
}

impl Lower for Altered<'_> {
    fn prototype(&self, node: &Node) -> Option<Arc<OpDef>> {
        let saved = || saved::has_body(node).then(|| operators::any_ports_of(node).into());
        Operators.prototype(node).or_else(|| node.def.clone()).or_else(saved)
    }

    fn lower(&self, cx: &mut Lowering) -> ge_prim::Result<Outputs> {
        (self.lower)(cx)
    }

    fn outline(&self, node: &Node) -> Option<Arc<Graph>> {
        Operators.outline(node).or_else(|| saved::outline(node))
    }

    fn has_effect(&self, node: &Node) -> bool {
        Operators.has_effect(node)
    }

    fn may_write(&self, node: &Node, input: usize) -> bool {
        Operators.may_write(node, input)
    }

    fn watches_overflow(&self, node: &Node) -> bool {
        Operators.watches_overflow(node)
    }

    fn takes_codes(&self, node: &Node) -> bool {
        Operators.takes_codes(node)
    }

    fn axes(&self, node: &Node) -> Axes {
        if saved::has_body(node) { Axes::Changed } else { (self.axes)(Operators.axes(node)) }
    }
}
