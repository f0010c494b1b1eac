//! Finding a node by its name.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::NodeId;

/// Most names are `<Type>_<n>`, with `n` counting up. Those go in a table by `n`, which is filled in
/// order, since a hash table that has outgrown the cache costs a miss for each node.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameIndex {
    by_number: Vec<Option<NodeId>>,
    others: FxHashMap<SmolStr, NodeId>,
    len: usize,
}

fn number_in(name: &str) -> Option<usize> {
    name[name.bytes().rposition(|byte| byte == b'_')? + 1..].parse().ok()
}

impl NameIndex {
    pub fn len(&self) -> usize {
        self.len
    }

    /// `is_named` says whether a node has that name.
    pub fn get(&self, name: &str, is_named: impl FnOnce(NodeId) -> bool) -> Option<NodeId> {
        let numbered = number_in(name).and_then(|number| *self.by_number.get(number)?);
        numbered.filter(|&id| is_named(id)).or_else(|| self.others.get(name).copied())
    }

    /// No node may have the name yet.
    pub fn insert(&mut self, name: &SmolStr, id: NodeId) {
        self.len += 1;
        // The bound keeps the table in proportion to the graph.
        if let Some(number) = number_in(name).filter(|&number| number <= 2 * self.len) {
            self.by_number.resize(self.by_number.len().max(number + 1), None);
            if *self.by_number[number].get_or_insert(id) == id {
                return;
            }
        }
        self.others.insert(name.clone(), id);
    }

    /// Some node must have the name.
    pub fn remove(&mut self, name: &str) {
        self.len -= 1;
        if self.others.remove(name).is_none()
            && let Some(number) = number_in(name)
        {
            self.by_number[number] = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Graph, Node};

    #[test]
    fn names_that_share_a_number_stay_apart() {
        let names = ["Add_0", "Mul_0", "Add_00", "Add_+0", "Add_1", "Add_900", "_", "x", "a/b_1"];
        let mut graph = Graph::new("g");
        let ids = names.map(|name| graph.add_node(Node::new(name, "NoOp")).unwrap());
        assert!(names.iter().all(|&name| graph.add_node(Node::new(name, "NoOp")).is_err()));
        for gone in 0..names.len() {
            for (k, name) in names.iter().enumerate() {
                assert_eq!(graph.find(name), (k >= gone).then_some(ids[k]), "{name}");
            }
            graph.rename_node(ids[gone], "Sub_0").unwrap();
            assert_eq!(graph.find("Sub_0"), Some(ids[gone]));
            graph.remove_node(ids[gone]).unwrap();
            assert_eq!(graph.len(), names.len() - gone - 1);
        }
    }
}
