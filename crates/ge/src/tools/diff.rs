//! What changed between two graphs. Nodes and subgraphs are matched by name.

use std::collections::BTreeSet;

use ge_formats::readable::{Name, short_value, tensor_name};
use ge_ir::{AttrValue, Attrs, Graph, Node, Port, Shape, SmolStr};

/// One property, before and after. None stands for its absence.
#[derive(Debug, PartialEq)]
pub struct Change {
    pub what: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Whether it is only a compiler's record: a descriptor that binds nothing, or a private attribute.
    pub is_detail: bool,
}

/// The differences within the main graph, or within one subgraph.
#[derive(Debug, Default)]
pub struct Difference {
    pub subgraph: Option<SmolStr>,
    /// Names and types.
    pub removed: Vec<(SmolStr, SmolStr)>,
    pub added: Vec<(SmolStr, SmolStr)>,
    pub changed: Vec<(SmolStr, Vec<Change>)>,
    /// Of the graph's own name, attributes and outputs.
    pub own: Vec<Change>,
}

/// Empty if the graphs are alike. Source lines and a compiler's private state do not count.
pub fn diff(before: &Graph, after: &Graph) -> Vec<Difference> {
    let mut differences = vec![diff_graph(before, after)];
    for name in before.subgraphs.keys().chain(after.subgraphs.keys()).collect::<BTreeSet<_>>() {
        let empty = Graph::new(name.clone());
        let [old, new] = [before, after].map(|graph| graph.subgraphs.get(name).unwrap_or(&empty));
        differences.push(Difference { subgraph: Some(name.clone()), ..diff_graph(old, new) });
    }
    differences.retain(|d| d.removed.len() + d.added.len() + d.changed.len() + d.own.len() > 0);
    differences
}

fn diff_graph(before: &Graph, after: &Graph) -> Difference {
    let only_in = |one: &Graph, other: &Graph| {
        let alone = one.nodes().filter(|(_, node)| other.find(node.name()).is_none());
        alone.map(|(_, node)| (node.name().clone(), node.op_type.clone())).collect()
    };
    let changed = after.nodes().filter_map(|(_, new)| {
        let changes = diff_node([before, after], [&before[before.find(new.name())?], new]);
        (!changes.is_empty()).then(|| (new.name().clone(), changes))
    });
    let mut own = Changes::default();
    own.compare("name", [before, after].map(|graph| Some(format!("{:?}", graph.name))));
    own.compare(
        "outputs",
        [before, after].map(|g| list(g.results().iter().map(|&o| tensor_name(g, o)))),
    );
    own.attrs("", [&before.attrs, &after.attrs]);
    let (removed, added) = (only_in(before, after), only_in(after, before));
    Difference { subgraph: None, removed, added, changed: changed.collect(), own: own.0 }
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    Some(items.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

fn diff_node(graphs: [&Graph; 2], nodes: [&Node; 2]) -> Vec<Change> {
    let mut changes = Changes::default();
    changes.compare("type", nodes.map(|node| Some(Name(&node.op_type).to_string())));
    for k in 0..nodes[0].inputs().len().max(nodes[1].inputs().len()) {
        let inputs = nodes.map(|node| node.inputs().get(k));
        let sources = [0, 1].map(|i| Some(tensor_name(graphs[i], inputs[i]?.source()?)));
        changes.compare(&format!("input {k}"), sources);
        changes.ports(
            &format!("input {k}"),
            inputs.map(|input| input.map(|input| &**input)),
            false,
        );
    }
    changes.compare("outputs", nodes.map(|node| Some(node.outputs().len().to_string())));
    let binds =
        nodes.iter().any(|node| node.is_input() || node.is_constant() || node.is_variable());
    for k in 0..nodes[0].outputs().len().min(nodes[1].outputs().len()) {
        changes.ports(&format!("output {k}"), nodes.map(|node| Some(&*node.outputs()[k])), binds);
    }
    let control = |i: usize| {
        let names =
            nodes[i].control_inputs().iter().map(|&id| format!("%{}", Name(graphs[i][id].name())));
        list(names.collect::<BTreeSet<_>>().into_iter())
    };
    changes.compare("control inputs", [0, 1].map(control));
    changes.compare(
        "subgraphs",
        nodes.map(|n| list(n.subgraphs.iter().map(|g| format!("@{}", Name(g))))),
    );
    changes.attrs("", nodes.map(|node| &node.attrs));
    changes.0
}

#[derive(Default)]
struct Changes(Vec<Change>);

impl Changes {
    fn compare(&mut self, what: &str, [before, after]: [Option<String>; 2]) {
        if before != after {
            self.0.push(Change { what: what.to_owned(), before, after, is_detail: false });
        }
    }

    /// `binds` says that the type and the shape are declarations, and not results of inference.
    fn ports(&mut self, what: &str, ports: [Option<&Port>; 2], binds: bool) {
        let first = self.0.len();
        let blank = ge_ir::TensorDesc::default();
        let descs = ports.map(|port| port.and_then(|port| port.desc.as_deref()).unwrap_or(&blank));
        let text =
            |desc: &ge_ir::TensorDesc| format!("{desc} {}", desc.format).escape_debug().to_string();
        self.compare(
            &format!("{what} descriptor"),
            descs.map(|desc| (*desc != blank).then(|| text(desc))),
        );
        self.compare(
            &format!("{what} origin shape"),
            descs.map(|d| d.origin_shape.as_ref().map(Shape::to_string)),
        );
        self.compare(
            &format!("{what} origin format"),
            descs.map(|d| Some(d.origin_format?.to_string())),
        );
        self.attrs(&format!("{what} "), descs.map(|desc| &desc.attrs));
        let [old, new] = descs.map(|desc| (desc.data_type, &desc.shape, desc.format));
        let declarations = usize::from(binds && old != new);
        self.0.iter_mut().skip(first + declarations).for_each(|change| change.is_detail = true);
    }

    fn attrs(&mut self, owner: &str, attrs: [&Attrs; 2]) {
        let names = attrs.into_iter().flat_map(Attrs::iter).map(|(name, _)| name);
        for name in names.filter(|name| !name.starts_with("_ge_rs_")).collect::<BTreeSet<_>>() {
            let values = attrs.map(|attrs| attrs.get(name));
            if !is_same(values) {
                let [before, mut after] = values.map(|value| value.map(short_value));
                if before == after {
                    after = after.map(|text| format!("{text} with other contents"));
                }
                self.0.push(Change {
                    what: format!("{owner}attribute {}", Name(name)),
                    before,
                    after,
                    is_detail: is_bookkeeping(name),
                });
            }
        }
    }
}

fn is_bookkeeping(attribute: &str) -> bool {
    attribute.starts_with('_') || attribute == "is_input_const"
}

/// Equality under which NaN is NaN.
fn is_same(values: [Option<&AttrValue>; 2]) -> bool {
    use AttrValue::{Float, ListFloat, ListListFloat};
    match values {
        [Some(a @ (Float(_) | ListFloat(_) | ListListFloat(_))), Some(b)] => {
            format!("{a:?}") == format!("{b:?}")
        }
        [a, b] => a == b,
    }
}
