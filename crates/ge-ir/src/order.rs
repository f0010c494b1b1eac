//! Topological order, and the report of a cycle.

use crate::{Code, Diagnostic, Graph, NodeId, Result};

#[derive(Clone, Copy, PartialEq)]
enum Colour {
    Unseen,
    OnPath,
    Done,
}

impl Graph {
    /// Every node after its predecessors, and otherwise in creation order.
    pub fn topological_order(&self) -> Result<Vec<NodeId>> {
        self.order_from(self.nodes().map(|(id, _)| id))
    }

    /// The `roots` in turn, each preceded by whatever it depends on that has not yet appeared.
    pub fn order_from(&self, roots: impl IntoIterator<Item = NodeId>) -> Result<Vec<NodeId>> {
        let mut marks = vec![Colour::Unseen; self.id_bound()];
        let (mut order, mut path) = (Vec::new(), Vec::new());
        for root in roots {
            if marks[root.index()] == Colour::Unseen {
                marks[root.index()] = Colour::OnPath;
                path.push((root, self[root].predecessors()));
            }
            while let Some((id, predecessors)) = path.last_mut() {
                match predecessors.find(|before| marks[before.index()] != Colour::Done) {
                    None => {
                        marks[id.index()] = Colour::Done;
                        order.push(*id);
                        path.pop();
                    }
                    Some(before) if marks[before.index()] == Colour::OnPath => {
                        return Err(self.cycle(before, path.iter().rev().map(|(id, _)| *id)));
                    }
                    Some(before) => {
                        marks[before.index()] = Colour::OnPath;
                        path.push((before, self[before].predecessors()));
                    }
                }
            }
        }
        Ok(order)
    }

    fn cycle(&self, start: NodeId, onward: impl Iterator<Item = NodeId>) -> Diagnostic {
        const MOST_SHOWN: usize = 20;
        let members = std::iter::once(start).chain(onward.take_while(|&id| id != start));
        let mut names: Vec<_> = members.map(|id| self[id].name.to_string()).collect();
        if names.len() > MOST_SHOWN {
            let hidden = names.split_off(MOST_SHOWN).len();
            names.push(format!("({hidden} more)"));
        }
        let message =
            format!("the graph has a cycle: {} -> {}", names.join(" -> "), self[start].name);
        Diagnostic::new(Code::Cycle, message).at(&self[start])
    }
}

#[cfg(test)]
mod tests {
    use crate::{Graph, Node};

    #[test]
    fn control_edges_reorder_and_a_cycle_is_reported_with_its_path() {
        let mut graph = Graph::new("g");
        let [a, b, c] =
            ["a", "b", "c"].map(|name| graph.add_node(Node::new(name, "NoOp")).unwrap());
        graph.add_control_edge(c, a).unwrap();
        graph.add_control_edge(a, b).unwrap();
        assert_eq!(graph.topological_order().unwrap(), [c, a, b]);
        graph.add_control_edge(b, c).unwrap();
        assert_eq!(
            graph.topological_order().unwrap_err().message,
            "the graph has a cycle: a -> b -> c -> a"
        );
        graph.remove_node(c).unwrap();
        assert_eq!(graph.topological_order().unwrap(), [a, b]);
    }
}
