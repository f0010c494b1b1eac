//! Puts nodes after their producers. ONNX asks for that order, but edited models often lack it.

use ge_ir::{Code, Diagnostic, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::onnx::proto::NodeProto;

/// The names that a node reads, with those that its subgraphs take from outside.
fn reads(node: &NodeProto) -> Vec<&str> {
    let mut names: Vec<&str> = node.input.iter().map(String::as_str).collect();
    for graph in node.attribute.iter().filter_map(|attribute| attribute.g.as_deref()) {
        let local: FxHashSet<&str> = (graph.input.iter().map(|input| &*input.name))
            .chain(graph.initializer.iter().map(|tensor| &*tensor.name))
            .chain(graph.node.iter().flat_map(|node| &node.output).map(String::as_str))
            .collect();
        let read = graph.node.iter().flat_map(reads);
        let returned = graph.output.iter().map(|output| &*output.name);
        names.extend(read.chain(returned).filter(|name| !local.contains(name)));
    }
    names
}

/// Nodes that are already in order stay so.
pub fn sorted(nodes: &[NodeProto]) -> Result<Vec<&NodeProto>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Unseen,
        Open,
        Placed,
    }
    let mut producers = FxHashMap::default();
    for (i, node) in nodes.iter().enumerate() {
        producers.extend(node.output.iter().filter(|name| !name.is_empty()).map(|n| (&**n, i)));
    }
    let mut states = vec![Visit::Unseen; nodes.len()];
    let mut order = Vec::with_capacity(nodes.len());
    let mut stack: Vec<_> = (0..nodes.len()).rev().map(|i| (i, false)).collect();
    while let Some((i, ready)) = stack.pop() {
        match (states[i], ready) {
            (_, true) => {
                states[i] = Visit::Placed;
                order.push(&nodes[i]);
            }
            (Visit::Unseen, _) => {
                states[i] = Visit::Open;
                stack.push((i, true));
                let read = reads(&nodes[i]).into_iter();
                stack.extend(read.filter_map(|name| Some((*producers.get(name)?, false))));
            }
            (Visit::Open, _) => {
                let message = format!("{:?} is computed from itself", nodes[i].output[0]);
                return Err(Diagnostic::new(Code::Cycle, message));
            }
            (Visit::Placed, _) => {}
        }
    }
    Ok(order)
}
