//! A composed operator passes on the layouts that its body would.

use ge_ir::{Graph, NodeId};

use super::Layouts;
use super::network::{LinkKind, Strength};
use crate::Lower;

/// Bodies are followed no deeper than this, since one may use its own operator.
const DEEPEST: usize = 6;

impl Layouts {
    pub(super) fn link_through_body(&mut self, graph: &Graph, id: NodeId, operators: &dyn Lower) {
        let (node, is_followed) = (&graph[id], self.depth < DEEPEST);
        let body = is_followed.then(|| operators.outline(node)).flatten();
        let (Some(body), Some(outer)) = (body, self.wired(graph, id)) else { return };
        let has_subgraphs = !body.subgraphs.is_empty();
        let mut inner = Self { depth: self.depth + 1, has_subgraphs, ..Self::default() };
        body.nodes().for_each(|(id, _)| inner.wire(&body, id, operators));
        let slot = |outlet: ge_ir::Outlet| {
            Some(inner.wired(&body, outlet.node)?.output(outlet.port as usize))
        };
        let connected = (0..outer.inputs).filter(|&port| node.inputs()[port].source().is_some());
        let reach = |(port, input): (usize, NodeId)| {
            Some((port, inner.network.downstream(slot(input.output(0))?)))
        };
        let reaches: Vec<_> = connected.zip(body.inputs()).filter_map(reach).collect();

        for (port, result) in body.results().into_iter().take(outer.outputs).enumerate() {
            let Some(result) = slot(result) else { continue };
            let label = inner.network.label(result);
            label.into_iter().for_each(|label| self.network.offer(outer.output(port), label));
            if label.is_some_and(|label| label.strength >= Strength::ChosenUpstream) {
                continue;
            }
            let sources = reaches.iter().filter(|(_, reached)| reached.contains(&result));
            let kind =
                if sources.clone().count() == 1 { LinkKind::SameAxes } else { LinkKind::Broadcast };
            for (input, _) in sources {
                self.network.link(outer.input(*input), outer.output(port), kind);
            }
        }
    }
}
