//! Which nodes of a graph run, and in what order. Control edges end here.

use std::sync::Arc;

use ge_ir::{Code, Diagnostic, Graph, Node, NodeId, Outlet, Result, require_memory};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Layouts, Lower};

/// For each tensor that can be overwritten, the variable, temporary or `RefData` that holds it.
pub(crate) type Places = FxHashMap<Outlet, NodeId>;

/// The output that replaces the tensor at an input: the one that is named like it.
pub fn overwritten_output(node: &Node, input: usize) -> Option<usize> {
    let input = node.inputs().get(input).filter(|input| !input.name.is_empty())?;
    node.outputs().iter().position(|port| (&port.name, port.member) == (&input.name, input.member))
}

/// Whether the node passes on a variable itself, where other nodes would read its value.
pub fn forwards_reference(node: &Node) -> bool {
    let op_type = node.op_type.as_str();
    matches!(op_type, "RefSwitch" | "RefMerge" | "RefEnter" | "RefExit" | "RefNextIteration")
}

/// Whether the node holds a tensor that can be overwritten, and that lasts for one run.
pub(crate) fn is_temporary(node: &Node) -> bool {
    node.op_type == "TemporaryVariable"
}

/// A `RefMerge` stands for a place only if all its inputs stand for the same one.
fn note_forwarded_place(node: &Node, id: NodeId, places: &mut Places) {
    let (inputs, outputs) = match node.op_type.as_str() {
        "RefMerge" => (node.inputs().len(), 1),
        _ => (1, node.outputs().len()),
    };
    let mut given = node.inputs().iter().take(inputs).map(|port| places.get(&port.source()?));
    if let Some(&place) = given.next().flatten()
        && given.all(|other| other == Some(&place))
    {
        places.extend((0..outputs).map(|port| (id.output(port), place)));
    }
}

/// Whether a reader of the node's outputs may overwrite them.
pub fn is_written(graph: &Graph, node: &Node, operators: &dyn Lower) -> bool {
    node.outputs().iter().flat_map(|port| port.consumers()).any(|inlet| {
        let (reader, input) = (&graph[inlet.node], inlet.port as usize);
        forwards_reference(reader)
            || overwritten_output(reader, input).is_some()
            || operators.may_write(reader, input)
    })
}

/// Records the places of a node's outputs, and says whether it may write to any.
pub(crate) fn note_places(
    node: &Node,
    id: NodeId,
    operators: &dyn Lower,
    places: &mut Places,
) -> bool {
    if node.is_variable() || node.op_type == "RefData" || is_temporary(node) {
        places.insert(id.output(0), id);
        return false;
    } else if forwards_reference(node) {
        note_forwarded_place(node, id, places);
        return false;
    }
    let mut writes = false;
    for (position, input) in node.inputs().iter().enumerate() {
        let Some(&place) = input.source().and_then(|source| places.get(&source)) else { continue };
        let twin = overwritten_output(node, position);
        places.extend(twin.map(|port| (id.output(port), place)));
        writes |= twin.is_some() || operators.may_write(node, position);
    }
    writes
}

/// The tensor that a reader of `outlet` sees: that of its holder, if it is a reference.
pub(crate) fn dereferenced(graph: &Graph, places: &Places, outlet: Outlet) -> Outlet {
    match places.get(&outlet) {
        Some(&place) if forwards_reference(&graph[outlet.node]) || is_temporary(&graph[place]) => {
            place.output(0)
        }
        _ => outlet,
    }
}

pub struct Schedule {
    pub order: Vec<NodeId>,
    pub results: Vec<Outlet>,
    /// Each input's position among the feeds.
    pub feeds: FxHashMap<NodeId, usize>,
    /// By node id: the last position in `order` that depends on the node.
    last_uses: Vec<u32>,
    pub(crate) places: Arc<Places>,
    /// Those of the outermost graph and all its subgraphs.
    pub layouts: Arc<Layouts>,
    /// The last node that asks whether anything has overflowed.
    pub(crate) last_watcher: Option<NodeId>,
    /// The constants, and the nodes that are short recipes over constants alone.
    pub(crate) recipes: Arc<FxHashSet<NodeId>>,
}

impl Schedule {
    /// For an outermost graph: what `results` and the effects need.
    pub fn new(graph: &Graph, results: Vec<Outlet>, operators: &dyn Lower) -> Result<Self> {
        let feeds = graph.inputs().into_iter().zip(0..).collect();
        Self::build([graph; 2], operators, None, results, feeds, false)
    }

    /// For an outermost graph: every node.
    pub(crate) fn of_all_nodes(graph: &Graph, operators: &dyn Lower) -> Result<Self> {
        Self::build([graph; 2], operators, None, graph.results(), FxHashMap::default(), true)
    }

    /// For a graph that is called with that many arguments, which its inputs pick by `index`.
    /// `layouts` are those of `root`, if they have been worked out.
    pub fn of_region(
        root: &Graph,
        graph: &Graph,
        arguments: usize,
        operators: &dyn Lower,
        layouts: Option<&Arc<Layouts>>,
    ) -> Result<Self> {
        let feeds = graph.inputs().into_iter().enumerate().map(|(position, id)| {
            let index = graph[id].attrs.int("index").map_or(position, |index| index as usize);
            if index < arguments {
                return Ok((id, index));
            }
            let message =
                format!("subgraph {:?} reads input {index}, but is given {arguments}", graph.name);
            Err(Diagnostic::new(Code::BadSubgraph, message))
        });
        Self::build(
            [root, graph],
            operators,
            layouts,
            graph.results(),
            feeds.collect::<Result<_>>()?,
            false,
        )
    }

    fn build(
        [root, graph]: [&Graph; 2],
        operators: &dyn Lower,
        layouts: Option<&Arc<Layouts>>,
        results: Vec<Outlet>,
        feeds: FxHashMap<NodeId, usize>,
        keeps_all: bool,
    ) -> Result<Self> {
        const BYTES_A_NODE: usize = 128;
        require_memory(graph.id_bound() * BYTES_A_NODE)?;
        results.iter().try_for_each(|&result| graph.check_outlet(result))?;
        let (mut places, mut effects) = (Places::default(), FxHashSet::default());
        for id in graph.topological_order()? {
            let node = &graph[id];
            if note_places(node, id, operators, &mut places)
                || acts(node, operators)
                || subgraphs_act(root, node, operators)
            {
                effects.insert(id);
            }
        }
        let rest = graph.nodes().map(|(id, _)| id).filter(|id| keeps_all || effects.contains(id));
        let mut needed = graph.order_from(results.iter().map(|result| result.node).chain(rest))?;
        needed.sort_unstable();
        let holder = |outlet| dereferenced(graph, &places, outlet).node;
        // Taking the accesses first keeps those that no edge orders in creation order. The rest
        // comes as late as it can, so that little is carried across a cut.
        let is_access = |id: &NodeId| {
            let mut sources = graph[*id].inputs().iter().filter_map(|port| port.source());
            let reads = |source| places.get(&source) == Some(&holder(source));
            effects.contains(id) || !graph[*id].subgraphs.is_empty() || sources.any(reads)
        };
        let roots = needed.iter().copied().filter(is_access).chain(results.iter().map(|r| r.node));
        // Overflow is watched for in all that was made before the question, so none of it may wait.
        let watches = |id: &NodeId| effects.contains(id) && operators.watches_overflow(&graph[*id]);
        let is_watched = needed.iter().any(watches);
        let order = match keeps_all || is_watched {
            true => graph.order_from(needed.iter().copied())?,
            false => graph.order_from(roots)?,
        };
        let mut last_uses = vec![0; graph.id_bound()];
        for (&id, position) in order.iter().zip(0..) {
            let sources = graph[id].inputs().iter().filter_map(|port| port.source());
            let read = sources.filter_map(|source| places.get(&source).copied());
            let used = graph[id].predecessors().chain(read);
            used.for_each(|before| last_uses[before.index()] = position);
        }
        let returned = results.iter().flat_map(|&result| [result.node, holder(result)]);
        returned.for_each(|node| last_uses[node.index()] = u32::MAX);
        let layouts = layouts.cloned().unwrap_or_else(|| Arc::new(Layouts::of(root, operators)));
        let last_watcher = is_watched.then(|| order.iter().copied().rfind(watches)).flatten();
        // Made a second time, a value could raise the flag of overflow again.
        let recipes = recipes(graph, if is_watched { &[] } else { &order }, &effects, operators);
        Ok(Self {
            recipes: Arc::new(recipes),
            order,
            results,
            feeds,
            last_uses,
            places: Arc::new(places),
            layouts,
            last_watcher,
        })
    }

    /// Whether anything from `position` on depends on the node.
    pub fn is_needed(&self, node: NodeId, position: usize) -> bool {
        self.last_uses[node.index()] as usize >= position
    }
}

fn recipes(
    graph: &Graph,
    order: &[NodeId],
    effects: &FxHashSet<NodeId>,
    operators: &dyn Lower,
) -> FxHashSet<NodeId> {
    const MOST_NODES: usize = 24;
    let mut sizes = FxHashMap::<NodeId, usize>::default();
    let sources = |id: NodeId| graph[id].inputs().iter().map(|port| port.source()).enumerate();
    let written = order.iter().flat_map(|&id| {
        let writes = move |&(input, _): &(usize, _)| operators.may_write(&graph[id], input);
        sources(id).filter(writes).filter_map(|(_, source)| Some(source?.node))
    });
    let written: FxHashSet<NodeId> = written.collect();
    for &id in order {
        let parts = sources(id).filter_map(|(_, source)| Some(sizes.get(&source?.node).copied()));
        let size = parts.sum::<Option<usize>>().filter(|&size| size < MOST_NODES);
        let is_pure = !effects.contains(&id) && graph[id].subgraphs.is_empty();
        if let Some(size) = size.filter(|&size| size > 0 || graph[id].is_constant())
            && is_pure
            && !written.contains(&id)
        {
            sizes.insert(id, size + 1);
        }
    }
    sizes.into_keys().collect()
}

/// Whether a node must run for a reason other than its results or a write in place.
fn acts(node: &Node, operators: &dyn Lower) -> bool {
    operators.has_effect(node) || node.outputs().is_empty() && node.op_type != "NetOutput"
}

fn subgraphs_act(root: &Graph, owner: &Node, operators: &dyn Lower) -> bool {
    let (mut waiting, mut seen): (Vec<_>, _) =
        (owner.subgraphs.iter().collect(), FxHashSet::default());
    while let Some(name) = waiting.pop() {
        let Some(graph) = root.subgraphs.get(name).filter(|_| seen.insert(name)) else { continue };
        let mut places = Places::default();
        for id in graph.topological_order().unwrap_or_default() {
            if note_places(&graph[id], id, operators, &mut places) || acts(&graph[id], operators) {
                return true;
            }
            waiting.extend(&graph[id].subgraphs);
        }
    }
    false
}
