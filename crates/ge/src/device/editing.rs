//! The edits that several mends share.

use ge_ir::{Code, Diagnostic, Graph, Inlet, Node, NodeId, Outlet, Result};

/// States the outputs, which new nodes would otherwise change.
pub(super) fn set_outputs(root: &mut Graph) {
    let state = |graph: &mut Graph| {
        if graph.nodes().all(|(_, node)| node.op_type != "NetOutput") {
            graph.outputs = graph.results();
        }
    };
    state(root);
    root.subgraphs.values_mut().for_each(state);
}

/// Adds a built-in operator at the line of `cause`.
pub(super) fn add_builtin(
    graph: &mut Graph,
    op_type: &str,
    stem: &str,
    sources: &[&[Outlet]],
    cause: &Node,
) -> Result<NodeId> {
    let missing = || Diagnostic::new(Code::Internal, format!("{op_type} is not built in"));
    let def = ge_ops::builtin(op_type).ok_or_else(missing)?;
    let mut node = Node::from_def(graph.fresh_name(stem), def, sources, &[]);
    node.source = cause.source.clone();
    graph.add_node(node)
}

pub(super) fn add_unary(
    graph: &mut Graph,
    op_type: &str,
    stem: &str,
    x: Outlet,
    cause: &Node,
) -> Result<NodeId> {
    add_builtin(graph, op_type, stem, &[&[x]], cause)
}

pub(super) fn reconnect(graph: &mut Graph, source: Outlet, inlet: Inlet) -> Result<()> {
    graph.disconnect(inlet);
    graph.connect(source, inlet)
}

/// Gives `new` to the `readers` of `old`, and puts it in its places among the outputs.
pub(super) fn redirect(
    graph: &mut Graph,
    old: Outlet,
    readers: &[Inlet],
    new: Outlet,
) -> Result<()> {
    graph.outputs.iter_mut().filter(|output| **output == old).for_each(|output| *output = new);
    // The latest edge is the cheapest to remove.
    readers.iter().rev().try_for_each(|&inlet| reconnect(graph, new, inlet))
}

/// Makes a node that takes over an access wait for all that the access came after.
pub(super) fn wait_as(graph: &mut Graph, id: NodeId, earlier: &[NodeId]) -> Result<()> {
    for &before in earlier {
        let node = &graph[before];
        let is_start = node.predecessors().next().is_none()
            && (node.is_input() || node.is_constant() || node.is_variable());
        if !is_start
            && graph[id].inputs().iter().all(|x| x.source().is_none_or(|x| x.node != before))
        {
            graph.add_control_edge(before, id)?;
        }
    }
    Ok(())
}
