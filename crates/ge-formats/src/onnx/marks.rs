//! What an imported graph remembers of its model, in attributes that travel in GE's files.

use ge_ir::{
    AttrValue, Code, Diagnostic, Extent, Graph, Node, NodeId, Outlet, Result, Shape, SmolStr,
    TensorDesc,
};
use rustc_hash::FxHashMap;

use super::import::prototype;

/// The further names of a node's outputs, each as `port:name`.
const TENSOR_NAMES: &str = "_ge_rs_tensor_names";
/// On a `Const` that is the default of an input: that input's descriptor, or `false` if other nodes
/// were chosen by its value.
const DEFAULT_OF: &str = "_ge_rs_default_of";
/// On an input: its axes may differ from others of the same name.
pub(super) const LOOSE_NAMES: &str = "_ge_rs_loose_names";

/// Lets [`find_tensors`] find `outlet` by that name.
pub(super) fn name_tensor(graph: &mut Graph, outlet: Outlet, name: &str) {
    let attrs = &mut graph[outlet.node].attrs;
    let mut names = match attrs.remove(TENSOR_NAMES) {
        Some(AttrValue::ListString(names)) => names,
        _ => Vec::new(),
    };
    names.push(format!("{}:{name}", outlet.port));
    attrs.set(TENSOR_NAMES, names);
}

/// The tensors of those names: the ones that they had in ONNX, or else `node:k` or `node`.
pub fn find_tensors(graph: &Graph, names: &[String]) -> Result<Vec<Outlet>> {
    let mut marked = FxHashMap::default();
    for (id, node) in graph.nodes() {
        let Some(AttrValue::ListString(entries)) = node.attrs.get(TENSOR_NAMES) else { continue };
        for (port, name) in entries.iter().filter_map(|entry| entry.split_once(':')) {
            let port = port.parse().ok().filter(|&port| port < node.outputs().len());
            marked.extend(port.map(|port| (name, id.output(port))));
        }
    }
    let find =
        |name: &String| marked.get(&**name).map_or_else(|| graph.find_tensor(name), |&x| Ok(x));
    names.iter().map(find).collect()
}

/// Puts a node of that type, which has one output and needs no input, in the place of `old`.
fn replace(graph: &mut Graph, old: NodeId, op_type: &str) -> Result<NodeId> {
    let name = graph[old].name().clone();
    let mut node = Node::from_def(graph.fresh_name(&name), prototype(op_type)?, &[], &[]);
    node.attrs = std::mem::take(&mut graph[old].attrs);
    let new = graph.add_node(node)?;
    let readers = graph[old].outputs().iter().flat_map(|port| port.consumers());
    for inlet in readers.rev().copied().collect::<Vec<_>>() {
        graph.disconnect(inlet);
        graph.connect(new.output(0), inlet)?;
    }
    graph.outputs.iter_mut().filter(|output| output.node == old).for_each(|x| x.node = new);
    graph.remove_node(old)?;
    graph.rename_node(new, name)?;
    Ok(new)
}

fn declared(node: &Node) -> Option<&TensorDesc> {
    node.outputs().first()?.desc.as_deref()
}

/// Turns an input into the constant `value`, which [`feeding`] turns back if it `can_be_fed`.
pub(super) fn make_default(
    graph: &mut Graph,
    input: NodeId,
    value: ge_ir::Tensor,
    can_be_fed: bool,
) -> Result<()> {
    let desc = declared(&graph[input]).filter(|_| can_be_fed).cloned();
    let id = replace(graph, input, "Const")?;
    let attrs = &mut graph[id].attrs;
    attrs.remove("index");
    attrs.remove(LOOSE_NAMES);
    attrs.set("value", value);
    attrs.set(DEFAULT_OF, desc.map_or(false.into(), |desc| AttrValue::TensorDesc(desc.into())));
    Ok(())
}

/// The names of the inputs that have a default, and so are constants until they are fed.
pub fn optional_inputs(graph: &Graph) -> impl Iterator<Item = &SmolStr> {
    graph.nodes().filter(|(_, node)| node.attrs.contains(DEFAULT_OF)).map(|(_, node)| node.name())
}

/// The graph with those of its [`optional_inputs`] after its other inputs.
pub fn feeding(graph: &Graph, names: &[&str]) -> Result<Graph> {
    let mut graph = graph.clone();
    for (index, name) in (graph.inputs().len() as i64..).zip(names) {
        let refuse = |why: &str| Err(Diagnostic::new(Code::BadFeed, format!("{name:?} {why}")));
        let (id, desc) = match graph.find(name).map(|id| (id, graph[id].attrs.get(DEFAULT_OF))) {
            Some((id, Some(AttrValue::TensorDesc(desc)))) => (id, TensorDesc::clone(desc)),
            Some((_, Some(_))) => {
                return refuse("cannot be fed: its default was needed to import the model");
            }
            _ => return refuse("is not an input that has a default"),
        };
        let id = replace(&mut graph, id, "Data")?;
        let node = &mut graph[id];
        node.attrs.remove("value");
        node.attrs.remove(DEFAULT_OF);
        node.attrs.set("index", index);
        node.attrs.set(LOOSE_NAMES, true);
        if let Some(port) = node.output_mut(0) {
            *port.desc_mut() = desc;
        }
    }
    Ok(graph)
}

/// The same with each optional input that `is_fed`, unless none is.
pub fn feeding_any(graph: &Graph, is_fed: impl Fn(&str) -> bool) -> Result<Option<Graph>> {
    let fed = optional_inputs(graph).map(SmolStr::as_str).filter(|name| is_fed(name));
    let fed: Vec<&str> = fed.collect();
    (!fed.is_empty()).then(|| feeding(graph, &fed)).transpose()
}

/// Axes of inputs that share a name, which ONNX does not hold a run to.
pub struct SharedName {
    name: SmolStr,
    /// Each as the position of an input, and its axis.
    pub axes: Vec<(usize, usize)>,
}

impl SharedName {
    pub fn all_in(graph: &Graph) -> Vec<Self> {
        let mut found = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (position, id) in graph.inputs().into_iter().enumerate() {
            let desc = declared(&graph[id]).filter(|_| graph[id].attrs.contains(LOOSE_NAMES));
            let extents = desc.and_then(|desc| desc.shape.extents()).unwrap_or_default();
            for (axis, extent) in extents.iter().enumerate() {
                if let Extent::Named(name) = extent {
                    found.entry(name.clone()).or_default().push((position, axis));
                }
            }
        }
        let shared = found.into_iter().filter(|(_, axes)| axes.len() > 1);
        shared.map(|(name, axes)| Self { name, axes }).collect()
    }

    /// Leaves the name to the first of its axes.
    pub fn part(&self, graph: &mut Graph) {
        let inputs = graph.inputs();
        for &(position, axis) in &self.axes[1..] {
            let port = graph[inputs[position]].output_mut(0);
            if let Some(Shape::Ranked(extents)) = port.map(|port| &mut port.desc_mut().shape) {
                extents[axis] = Extent::Unknown;
            }
        }
        tracing::debug!("the axes named {:?} have different lengths", self.name);
    }
}
