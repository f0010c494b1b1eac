//! Subgraphs, which the outermost graph holds in one flat list under unique names.

use ge_ir::{NodeId, SmolStr, format_smolstr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, GraphPart, Store};
use crate::{Result, invalid, lock, misuse};

/// Copies `subgraph` and those nested in it into `owner`, renamed where names clash.
pub fn adopt(owner: &mut ge_ir::Graph, subgraph: &ge_ir::Graph) -> SmolStr {
    let mut outermost = subgraph.clone();
    let nested = std::mem::take(&mut outermost.subgraphs);
    let first = owner.subgraphs.len();
    let name = insert_renamed(owner, outermost);
    let renamed: FxHashMap<_, _> =
        nested.into_iter().map(|(old, graph)| (old, insert_renamed(owner, graph))).collect();
    for graph in owner.subgraphs[first..].values_mut() {
        for index in 0..graph.id_bound() {
            let Some(node) = graph.node_mut(NodeId::from_index(index)) else { continue };
            for name in &mut node.subgraphs {
                *name = renamed.get(name).unwrap_or(name).clone();
            }
        }
    }
    name
}

fn insert_renamed(owner: &mut ge_ir::Graph, mut graph: ge_ir::Graph) -> SmolStr {
    let (stem, mut number) = (graph.name.clone(), owner.subgraphs.len());
    while graph.name == owner.name || owner.subgraphs.contains_key(&graph.name) {
        graph.name = format_smolstr!("{stem}_{number}");
        number += 1;
    }
    let name = graph.name.clone();
    owner.subgraphs.insert(name.clone(), graph);
    name
}

fn used_by(graph: &ge_ir::Graph) -> impl Iterator<Item = &SmolStr> {
    graph.nodes().flat_map(|(_, node)| &node.subgraphs)
}

/// Those of `names` that exist, and every subgraph nested in them.
pub(crate) fn closure<'a>(
    root: &'a ge_ir::Graph,
    names: impl Iterator<Item = &'a SmolStr>,
) -> Vec<SmolStr> {
    let mut seen = FxHashSet::default();
    let mut is_new = |name: &&'a SmolStr| root.subgraphs.contains_key(*name) && seen.insert(*name);
    let mut found: Vec<_> = names.filter(&mut is_new).collect();
    let mut next = 0;
    while let Some(&name) = found.get(next) {
        found.extend(used_by(&root.subgraphs[name]).filter(&mut is_new));
        next += 1;
    }
    found.into_iter().cloned().collect()
}

/// A subgraph of `root` as a graph of its own.
pub(crate) fn detach(root: &ge_ir::Graph, subgraph: &ge_ir::Graph) -> ge_ir::Graph {
    let mut graph = subgraph.clone();
    for name in closure(root, used_by(subgraph)) {
        graph.subgraphs.insert(name.clone(), root.subgraphs[&name].clone());
    }
    graph
}

impl Store {
    /// Removes subgraphs with those nested in them, but none that something else still uses.
    pub(super) fn drop_subgraphs(&mut self, names: &[SmolStr]) {
        if names.is_empty() {
            return;
        }
        let root = self.graph.edit();
        let mut doomed: FxHashSet<_> = closure(root, names.iter()).into_iter().collect();
        let others = root.subgraphs.values().filter(|graph| !doomed.contains(&graph.name));
        for kept in closure(root, others.chain([&*root]).flat_map(used_by)) {
            doomed.remove(&kept);
        }
        root.subgraphs.retain(|name, _| !doomed.contains(name));
        self.generation += 1;
        self.subgraphs_removed_at.extend(doomed.into_iter().map(|name| (name, self.generation)));
    }
}

impl Graph {
    /// Handles to the subgraphs at every depth. An edit through one changes this graph.
    pub fn subgraphs(&self) -> Vec<Self> {
        let store = lock(&self.store);
        let names = match (&self.part, store.part(self.part.as_ref())) {
            (None, _) => store.graph.subgraphs.keys().cloned().collect(),
            (_, Ok(subgraph)) => closure(&store.graph, used_by(subgraph)),
            (_, Err(_)) => Vec::new(),
        };
        names.into_iter().map(|name| self.part_handle(name, &store)).collect()
    }

    /// A handle to the subgraph called `name`.
    pub fn subgraph(&self, name: &str) -> Option<Self> {
        let store = lock(&self.store);
        store.graph.subgraphs.contains_key(name).then(|| self.part_handle(name.into(), &store))
    }

    /// Adds a copy of `graph` as a subgraph. Nodes that name it, as they did one that was removed, use it.
    pub fn add_subgraph(&self, graph: &Self) -> Result<()> {
        let graph = graph.ir();
        let mut store = lock(&self.store);
        if store.graph.name == graph.name || store.graph.subgraphs.contains_key(&graph.name) {
            let (owner, name) = (&store.graph.name, &graph.name);
            return Err(misuse(format!("graph {owner:?} already uses the name {name:?}")));
        }
        adopt(store.graph.edit(), &graph);
        Ok(())
    }

    /// Removes a subgraph with those nested in it. A node that used it keeps its name, and cannot
    /// run until a subgraph of that name is added.
    pub fn remove_subgraph(&self, name: &str) -> Result<()> {
        let mut store = lock(&self.store);
        if !store.graph.subgraphs.contains_key(name) {
            return Err(invalid(format!("graph {:?} has no subgraph {name:?}", store.graph.name)));
        }
        let removed = store.graph.edit().subgraphs.shift_remove(name).unwrap_or_default();
        store.generation += 1;
        let generation = store.generation;
        store.subgraphs_removed_at.insert(name.into(), generation);
        store.drop_subgraphs(&used_by(&removed).cloned().collect::<Vec<_>>());
        Ok(())
    }

    fn part_handle(&self, name: SmolStr, store: &Store) -> Self {
        Self { store: self.store.clone(), part: Some(GraphPart { name, born: store.generation }) }
    }
}
