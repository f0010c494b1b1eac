//! Cutting out a part of a graph.

use ge_formats::Detail;
use ge_ir::{Graph, Node, NodeId, Outlet, TensorDesc};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::with_options;
use crate::{Result, invalid};

/// The nodes on the paths from the tensors `from` to the tensors `to`, with the constants that they
/// use. Any other tensor that they use becomes an input, as do those in `from`. Without `from` the
/// part starts at the graph's inputs, and without `to` it ends at its outputs.
pub fn cut(graph: &Graph, from: &[String], to: &[String]) -> Result<Graph> {
    let (starts, mut ends) = (tensors(graph, from)?, tensors(graph, to)?);
    let order = graph.topological_order()?;
    let is_start: FxHashSet<_> = starts.iter().copied().collect();
    let (mut is_after, mut is_fixed) =
        (vec![from.is_empty(); graph.id_bound()], vec![false; graph.id_bound()]);
    for &id in &order {
        let sources = || graph[id].inputs().iter().filter_map(|input| input.source());
        is_after[id.index()] |= sources().any(|source| is_start.contains(&source))
            || graph[id].predecessors().any(|before| is_after[before.index()]);
        is_fixed[id.index()] = !graph[id].is_input()
            && sources().all(|source| is_fixed[source.node.index()] && !is_start.contains(&source));
    }
    let is_reached = |end: &Outlet| is_after[end.node.index()] || is_start.contains(end);
    if to.is_empty() {
        ends = graph.results().into_iter().filter(is_reached).collect();
    }
    if ends.is_empty() || !ends.iter().all(is_reached) {
        let end = ends.iter().find(|end| !is_reached(end));
        let end = end.map_or("an output".into(), |&end| format!("{:?}", graph.tensor_name(end)));
        return Err(invalid(format!("no path leads from {from:?} to {end}")));
    }

    let is_inside = |source: Outlet| {
        (is_after[source.node.index()] || is_fixed[source.node.index()])
            && !is_start.contains(&source)
    };
    let (mut is_kept, mut entries) = (vec![false; graph.id_bound()], FxHashSet::default());
    let mut need = |source: Outlet, is_kept: &mut [bool]| match is_inside(source) {
        true => is_kept[source.node.index()] = true,
        false => drop(entries.insert(source)),
    };
    ends.iter().for_each(|&end| need(end, &mut is_kept));
    for &id in order.iter().rev() {
        if is_kept[id.index()] {
            graph[id]
                .inputs()
                .iter()
                .filter_map(|i| i.source())
                .for_each(|s| need(s, &mut is_kept));
            for before in graph[id].control_inputs() {
                is_kept[before.index()] |= is_after[before.index()];
            }
        }
    }
    let named: Vec<_> = starts.into_iter().filter(|start| entries.remove(start)).collect();
    let mut others = Vec::from_iter(entries);
    others.sort();
    copy_part(graph, &is_kept, &[named, others].concat(), &ends)
}

/// Each name is `node:k`, or `node` for all of its outputs.
fn tensors(graph: &Graph, names: &[String]) -> Result<Vec<Outlet>> {
    let mut outlets = Vec::new();
    for name in names {
        match graph.find(name) {
            Some(id) if graph[id].op_type == "NetOutput" => outlets.extend(graph.results()),
            Some(id) if graph[id].outputs().len() > 1 => {
                outlets.extend((0..graph[id].outputs().len()).map(|port| id.output(port)));
            }
            _ => outlets
                .extend(ge_formats::onnx::marks::find_tensors(graph, std::slice::from_ref(name))?),
        }
    }
    Ok(outlets)
}

fn copy_part(
    graph: &Graph,
    is_kept: &[bool],
    entries: &[Outlet],
    ends: &[Outlet],
) -> Result<Graph> {
    let mut part = Graph::new(graph.name.clone());
    part.attrs = graph.attrs.clone();
    let mut fed = FxHashMap::default();
    let descs: Vec<_> = with_options(graph, Detail::Everything, |options| {
        entries.iter().map(|&entry| options.describe(graph, entry)).collect()
    });
    for ((index, &entry), desc) in (0i64..).zip(entries).zip(descs) {
        let node = &graph[entry.node];
        let is_free = node.outputs().len() == 1 && !is_kept[entry.node.index()];
        let name = if is_free {
            node.name().clone()
        } else {
            graph.fresh_name(&format!("{}_{}", node.name(), entry.port))
        };
        let def = ge_ops::builtin("Data").expect("Data is built in");
        let mut input = Node::from_def(name, def, &[], &[]);
        input.attrs.set("index", index);
        input.source = node.source.clone();
        let format = node.outputs()[entry.port as usize].format();
        if let Some(output) = input.output_mut(0) {
            *output.desc_mut() = TensorDesc::new(desc.data_type, desc.shape).with_format(format);
        }
        fed.insert(entry, part.add_node(input)?.output(0));
    }

    let kept = || graph.nodes().filter(|(id, _)| is_kept[id.index()]);
    let mut copies: FxHashMap<NodeId, NodeId> = FxHashMap::default();
    for (id, node) in kept() {
        copies.insert(id, part.add_node(unwired(node, node.name().clone()))?);
    }
    let moved = |old: Outlet| {
        fed.get(&old).copied().unwrap_or_else(|| copies[&old.node].output(old.port as usize))
    };
    for (id, node) in kept() {
        for (port, input) in node.inputs().iter().enumerate() {
            if let Some(source) = input.source() {
                part.connect(moved(source), copies[&id].input(port))?;
            }
        }
        for &before in node.control_inputs().iter().filter_map(|before| copies.get(before)) {
            part.add_control_edge(before, copies[&id])?;
        }
    }
    let inputs = graph.inputs().into_iter().filter_map(|id| copies.get(&id));
    for (index, &id) in (entries.len() as i64..).zip(inputs) {
        part[id].attrs.set("index", index);
    }
    part.outputs = ends.iter().copied().map(moved).collect();
    Ok(crate::graph::detach(graph, &part))
}

/// A copy of the node under that name, with no edges.
pub(crate) fn unwired(node: &Node, name: ge_ir::SmolStr) -> Node {
    let mut copy = Node::new(name, node.op_type.clone());
    (copy.def, copy.attrs, copy.source) =
        (node.def.clone(), node.attrs.clone(), node.source.clone());
    copy.subgraphs = node.subgraphs.clone();
    node.inputs().iter().for_each(|input| copy.push_input((**input).clone(), None));
    node.outputs().iter().for_each(|output| copy.push_output((**output).clone()));
    copy
}
