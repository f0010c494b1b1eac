//! Putting the bodies of composed operators in their place.

use std::sync::Arc;

use ge_ir::{Graph, Node, NodeId, Outlet, Result};
use ge_prim::{Schedule, overwritten_output};
use rustc_hash::FxHashMap;

use super::editing::{add_builtin, add_unary, redirect, wait_as};
use super::layouts;
use super::standing::Standing;
use super::survey::{Seen, Site, Survey, sites};
use crate::graph::{adopt, detach};
use crate::operators::Operators;
use crate::tools::unwired;

fn composed<'a>(
    root: &Graph,
    survey: &'a Survey,
) -> impl Iterator<Item = (Site, &'a Seen, &'a Arc<Graph>)> {
    sites(root).filter_map(|(site, node)| {
        let seen = survey.get(site)?;
        let body = seen.body.as_ref()?;
        matches!(Standing::of(node), Standing::Composed).then_some((site, seen, body))
    })
}

pub(super) fn has_work(root: &Graph, survey: &Survey) -> bool {
    composed(root, survey).next().is_some()
}

/// Inlines one level, and returns how many nodes that was.
pub(super) fn inline_all(root: &mut Graph, survey: &Survey) -> Result<usize> {
    let all: Vec<_> = composed(root, survey).collect();
    for &(site, seen, body) in &all {
        // Once it is inlined, the labels around it would reach further.
        let mut body = Graph::clone(body);
        let inner = Survey::of(&body);
        layouts::declare(&mut body, &inner, true);
        let mut order = Schedule::new(&body, body.results(), &Operators)?.order;
        order.retain(|&id| !body[id].is_input() && body[id].op_type != "NetOutput");
        for &id in &order {
            let subgraphs = body[id].subgraphs.iter().filter_map(|name| body.subgraphs.get(name));
            let adopted = subgraphs.map(|graph| adopt(root, &detach(&body, graph))).collect();
            body[id].subgraphs = adopted;
        }
        inline(site.graph_mut(root), site.id, seen, &body, &order)?;
    }
    Ok(all.len())
}

/// `order` lists the nodes of the body that run, without its inputs.
fn inline(
    graph: &mut Graph,
    id: NodeId,
    seen: &Seen,
    body: &Graph,
    order: &[NodeId],
) -> Result<()> {
    let call = graph[id].clone();
    let operands = call.inputs().iter().filter_map(|input| input.source());
    let arguments: FxHashMap<_, _> = body.inputs().into_iter().zip(operands).collect();
    let has_state = seen.inputs.iter().any(|given| given.is_reference)
        || sites(body).any(|(_, node)| node.is_variable());
    let earlier: Vec<_> =
        if has_state { call.predecessors().collect() } else { call.control_inputs().to_vec() };

    let mut copies = FxHashMap::<NodeId, NodeId>::default();
    let moved = |copies: &FxHashMap<NodeId, NodeId>, old: Outlet| match arguments.get(&old.node) {
        Some(&argument) => argument,
        None => copies[&old.node].output(old.port as usize),
    };
    let mut last = Vec::new();
    for &old in order {
        let node = &body[old];
        if node.is_variable() {
            copies.insert(old, variable(graph, node)?);
            continue;
        }
        let name = graph.fresh_name(&format!("{}/{}", call.name(), node.name()));
        let new = graph.add_node(unwired(node, name))?;
        for (port, input) in node.inputs().iter().enumerate() {
            if let Some(source) = input.source() {
                graph.connect(moved(&copies, source), new.input(port))?;
            }
        }
        for before in node.control_inputs().iter().filter_map(|before| copies.get(before)) {
            graph.add_control_edge(*before, new)?;
        }
        if node.predecessors().all(|before| body[before].is_input() || body[before].is_variable()) {
            wait_as(graph, new, &earlier)?;
        }
        copies.insert(old, new);
        last.push(new);
    }
    last.retain(|&id| graph[id].outputs().iter().all(|port| port.consumers().is_empty()));

    let mut results: Vec<_> = body.results().into_iter().map(|old| moved(&copies, old)).collect();
    for given in seen.inputs.iter().filter(|given| given.is_reference) {
        let Some(port) = overwritten_output(&call, given.port) else { continue };
        let Some(target) = call.inputs()[given.port].source() else { continue };
        let stem = format!("{}/assign", call.name());
        let assign = add_builtin(graph, "Assign", &stem, &[&[target], &[results[port]]], &call)?;
        wait_as(graph, assign, &[&earlier[..], &last].concat())?;
        results[port] = assign.output(0);
    }
    hand_over(graph, id, &results, &[earlier, last].concat())
}

/// A variable is known by its name, so the body's is the graph's own if that has one.
fn variable(graph: &mut Graph, node: &Node) -> Result<NodeId> {
    match graph.find(node.name()) {
        Some(id) if graph[id].is_variable() => return Ok(id),
        Some(id) => graph.rename_node(id, graph.fresh_name(node.name()))?,
        None => {}
    }
    graph.add_node(unwired(node, node.name().clone()))
}

/// Replaces a call by a copy of each result, made once the nodes `awaited` have run. The first
/// takes the call's name.
fn hand_over(graph: &mut Graph, id: NodeId, results: &[Outlet], awaited: &[NodeId]) -> Result<()> {
    let call = graph[id].clone();
    let mut ends = Vec::new();
    for (port, &result) in results.iter().enumerate() {
        let stem = format!("{}/{}", call.name(), call.outputs()[port].full_name());
        let end = add_unary(graph, "Identity", &stem, result, &call)?;
        if let Some(own) = graph[end].output_mut(0) {
            own.desc.clone_from(&call.outputs()[port].desc);
        }
        redirect(graph, id.output(port), call.outputs()[port].consumers(), end.output(0))?;
        ends.push(end);
    }
    if ends.is_empty() {
        ends.push(add_builtin(graph, "NoOp", call.name(), &[], &call)?);
    }
    for &end in &ends {
        wait_as(graph, end, awaited)?;
        call.control_outputs().iter().try_for_each(|&after| graph.add_control_edge(end, after))?;
    }
    graph.remove_node(id)?;
    graph.rename_node(ends[0], call.name().clone())
}
