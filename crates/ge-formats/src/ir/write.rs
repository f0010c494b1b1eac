//! Lays a graph out as GE does, one node at a time.

use std::io;

use bytes::Bytes;
use ge_ir::{
    AttrValue, Attrs, DataType, Format, Graph, Node, NodeId, Outlet, Port, PortKind, Shape,
    TensorDesc, marks,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::descriptor::write_descriptor;
use super::messages::{GraphDef, OpDef, TensorDescriptor};
use super::values::write_attrs;
use super::{Boundary, filled, key};
use crate::protobuf::{release_unknown, try_encode};
use crate::{Detail, WriteOptions};

/// Writers for the main graph and then for each subgraph.
pub(crate) fn graph_writers<'a>(
    main: &'a Graph,
    options: &'a WriteOptions,
) -> Vec<GraphWriter<'a>> {
    let mut owners = FxHashMap::default();
    for (_, node) in std::iter::once(main).chain(main.subgraphs.values()).flat_map(Graph::nodes) {
        owners.extend(node.subgraphs.iter().map(|name| (name, node)));
    }
    let subgraphs = main.subgraphs.iter().map(|(name, graph)| (graph, owners.get(name).copied()));
    let graphs = std::iter::once((main, None)).chain(subgraphs);
    graphs.map(|(graph, owner)| GraphWriter::new(graph, owner, options)).collect()
}

pub(crate) struct GraphWriter<'a> {
    pub graph: &'a Graph,
    owner: Option<&'a Node>,
    options: &'a WriteOptions<'a>,
    pub results: Vec<Outlet>,
    /// The `NetOutput` that GE expects, where the graph has none.
    pub sink: Option<Node>,
}

impl<'a> GraphWriter<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        owner: Option<&'a Node>,
        options: &'a WriteOptions,
    ) -> Self {
        let results = graph.results();
        let has_sink = graph.nodes().any(|(_, node)| node.op_type == "NetOutput");
        let sink = (!has_sink && !results.is_empty()).then(|| {
            let mut name = "Node_Output".to_owned();
            while graph.find(&name).is_some() {
                name.push('_');
            }
            let mut sink = Node::new(name, "NetOutput");
            sink.attrs.set(key::OUTPUTS_SET, i64::from(!graph.outputs.is_empty()));
            for (member, &result) in results.iter().enumerate() {
                sink.push_input(Port::member_of("input", member), Some(result));
            }
            sink
        });
        Self { graph, owner, options, results, sink }
    }

    /// The graph's message without its nodes.
    pub fn header(&self) -> GraphDef {
        let name = |outlet| self.graph.tensor_name(outlet);
        GraphDef {
            name: self.graph.name.to_string(),
            input: self.graph.inputs().into_iter().map(|id| name(id.output(0))).collect(),
            output: self.results.iter().copied().map(name).collect(),
            op: Vec::new(),
            attr: write_attrs(&self.graph.attrs),
        }
    }

    /// The sink comes last, and has no id.
    pub fn nodes(&self) -> impl Iterator<Item = (Option<NodeId>, &Node)> {
        let sink = self.sink.iter().map(|sink| (None, sink));
        self.graph.nodes().map(|(id, node)| (Some(id), node)).chain(sink)
    }

    pub(super) fn encoded_ops(&self) -> impl Iterator<Item = io::Result<Bytes>> {
        self.nodes().map(|(id, node)| {
            let foreign = node.foreign_fields.as_ref().map_or(0, |fields| fields.len());
            Ok(with_foreign_fields(try_encode(&self.op(id, node), foreign)?, node))
        })
    }

    pub fn op(&self, id: Option<NodeId>, node: &Node) -> OpDef {
        let mut attrs = node.attrs.clone();
        let is_stripped = self.options.detail != Detail::Everything
            && (node.is_constant() || node.is_variable())
            && attrs.remove("value").is_some();
        if is_stripped {
            attrs.remove(marks::NUMBER);
        }
        // Once its axes or sizes are stripped, only a node's descriptors say what they were.
        let is_index = |source: Outlet| {
            let value = self.graph[source.node].attrs.tensor("value");
            value.is_some_and(|it| matches!(it.data_type(), DataType::Int32 | DataType::Int64))
        };
        let loses_indices = self.options.detail != Detail::Everything
            && node.inputs().iter().filter_map(|input| input.source()).any(is_index);
        let own = |port| id.map(|id| self.known(id.output(port)));

        let mut flags = Vec::new();
        let mut input_desc = Vec::new();
        for (slot, input) in node.inputs().iter().enumerate() {
            let mut known = match input.source() {
                Some(source) => Some(self.known(source)),
                None if node.is_input() || node.is_variable() => own(0),
                None => None,
            };
            if let (Some(known), Some(id), Some(layouts), Some(_)) =
                (&mut known, id, self.options.layouts, input.source())
            {
                let rank = known.shape.extents().map(<[_]>::len);
                known.format = layouts.of_input(self.graph, id.input(slot), rank);
            }
            let (mut desc, flag) = fill(input, known);
            if node.op_type == "NetOutput" && self.returns_to_owner() {
                let slot = desc.attrs.int(key::PARENT_INDEX).unwrap_or(slot as i64);
                desc.attrs.set(key::PARENT_INDEX, slot);
            }
            input_desc.push(named(input, &desc));
            let is_kept = loses_indices && input.source().is_some();
            flags.push(if is_kept { flag & filled::FORMAT } else { flag });
        }
        let mut output_desc = Vec::new();
        for (port, output) in node.outputs().iter().enumerate() {
            let (desc, flag) = fill(output, own(port));
            output_desc.push(named(output, &desc));
            // Without its value, the descriptor is all that says what a constant is.
            flags.push(if is_stripped || loses_indices { flag & filled::FORMAT } else { flag });
        }
        attrs.set(key::FILLED, flags);
        self.add_bookkeeping(node, &mut attrs);
        add_name_lists(&input_desc, key::INPUT_NAMES, &mut attrs);
        add_name_lists(&output_desc, key::OUTPUT_NAMES, &mut attrs);

        let data = node.inputs().iter().map(|input| input.source());
        let data = data.map(|source| source.map(|s| self.graph.tensor_name(s)).unwrap_or_default());
        let control =
            node.control_inputs().iter().map(|&id| format!("{}:-1", self.graph[id].name()));
        OpDef {
            name: node.name().to_string(),
            r#type: node.op_type.to_string(),
            input: data.chain(control).collect(),
            attr: write_attrs(&attrs),
            input_desc,
            output_desc,
            subgraph_name: node.subgraphs.iter().map(|name| name.to_string()).collect(),
            ..OpDef::default()
        }
    }

    /// The best that is known of a tensor.
    pub fn known(&self, outlet: Outlet) -> TensorDesc {
        self.options.describe(self.graph, outlet)
    }

    fn returns_to_owner(&self) -> bool {
        self.owner.is_some_and(|owner| {
            !(owner.op_type.ends_with("While") && owner.subgraphs.first() == Some(&self.graph.name))
        })
    }

    fn add_bookkeeping(&self, node: &Node, attrs: &mut Attrs) {
        if (self.options.is_custom)(node) {
            attrs.set(marks::CUSTOM, 1i64);
        } else if ge_ops::yields_to_users(&node.op_type) && ge_ops::is_built_in(node) {
            attrs.set(key::BUILT_IN, 1i64);
        }
        if let Some(source) = &node.source {
            attrs.set(key::SOURCE, format!("{}:{}", source.file, source.line));
        }
        let ports = node.inputs().iter().map(|p| &**p).chain(node.outputs().iter().map(|p| &**p));
        let mut seen = FxHashSet::default();
        let dynamic = ports.filter(|port| port.member.is_some() && seen.insert(&port.name));
        let dynamic: Vec<_> = dynamic.map(|port| port.name.to_string()).collect();
        let declared = node.def.iter().flat_map(|def| &def.inputs);
        let optional = declared.filter(|port| port.kind == PortKind::Optional);
        let optional = optional.map(|port| port.name.to_string()).collect();
        for (key, names) in [(key::DYNAMIC_PORTS, dynamic), (key::OPTIONAL_INPUTS, optional)] {
            if !names.is_empty() {
                attrs.set(key, names);
            }
        }
        let boundary = self.owner.and_then(|owner| Boundary::of(&owner.op_type));
        if let (true, Some(boundary), Some(index)) = (node.is_input(), boundary, attrs.int("index"))
        {
            attrs.set(key::PARENT_INDEX, boundary.owner_input(index));
        }
    }
}

/// An encoded node, with all that its file had and that has no meaning here.
pub(super) fn with_foreign_fields(mut encoded: Vec<u8>, node: &Node) -> Bytes {
    encoded.extend_from_slice(node.foreign_fields.as_deref().map_or(&[][..], |fields| fields));
    release_unknown(&encoded, OpDef::schema()).unwrap_or(encoded).into()
}

/// A port's descriptor with its gaps filled from what is `known`, and the flags that say which were.
fn fill(port: &Port, known: Option<TensorDesc>) -> (TensorDesc, i64) {
    let declared = port.desc.as_deref().cloned();
    let mut flags = if declared.is_none() { filled::ALL } else { 0 };
    let Some(known) = known else {
        let absent = || TensorDesc::default().with_format(Format::RESERVED);
        return (declared.unwrap_or_else(absent), flags);
    };
    let mut desc = declared.unwrap_or_default();
    if desc.data_type == DataType::Undefined {
        // GE takes a port with no type for an absent one, so float32 stands in.
        let is_known = known.data_type != DataType::Undefined;
        desc.data_type = if is_known { known.data_type } else { DataType::Float32 };
        flags |= filled::TYPE;
    }
    if desc.shape == Shape::Omitted && known.shape != Shape::Omitted {
        desc.shape = Shape::from_dims(&known.shape.dims());
        flags |= filled::SHAPE;
    }
    if desc.format == Format::ND && known.format != Format::ND {
        desc.format = known.format;
        flags |= filled::FORMAT;
    }
    (desc, flags)
}

fn named(port: &Port, desc: &TensorDesc) -> TensorDescriptor {
    TensorDescriptor { name: port.full_name().to_string(), ..write_descriptor(desc) }
}

fn add_name_lists(
    descs: &[TensorDescriptor],
    [names_key, slots_key]: [&str; 2],
    attrs: &mut Attrs,
) {
    let slots = descs.iter().zip(0..).filter(|(desc, _)| !desc.name.is_empty());
    let mut slots: Vec<(String, i64)> =
        slots.map(|(desc, slot)| (desc.name.clone(), slot)).collect();
    slots.sort();
    if !slots.is_empty() {
        let (names, slots) = slots.into_iter().unzip();
        attrs.set(names_key, AttrValue::ListString(names));
        attrs.set(slots_key, AttrValue::ListInt(slots));
    }
}
