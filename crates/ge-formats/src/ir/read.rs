//! Builds a graph from nodes laid out as GE does.

use std::sync::Arc;

use ge_ir::limits::MAX_PORTS;
use ge_ir::marks;
use ge_ir::{
    AttrType, AttrValue, Attrs, DataType, Format, Graph, Node, NodeId, Outlet, Port, Shape,
    SmolStr, Source,
};
use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use super::descriptor::read_descriptor;
use super::messages::{GraphDef, OpDef, TensorDescriptor};
use super::values::{read_attrs, read_tensor};
use super::{Boundary, Decoded, filled, key, ports};
use crate::PrototypeLookup;
use crate::protobuf::{fields_except, stow_unknown};

/// The fields of `OpDef` that a `Node` holds in other ways.
const UNDERSTOOD: &[u32] = &[1, 2, 5, 10, 33, 34, 35];

pub(super) fn read_graph_def(mut message: GraphDef, prototypes: PrototypeLookup) -> Decoded<Graph> {
    let mut reader = GraphReader::new(prototypes);
    for encoded in std::mem::take(&mut message.op) {
        let foreign = fields_except(&encoded, UNDERSTOOD);
        let encoded = stow_unknown(&encoded, OpDef::schema()).map_or(encoded, Into::into);
        let id = reader.add(OpDef::decode(encoded).map_err(|fault| fault.to_string())?)?;
        reader.graph[id].foreign_fields = (!foreign.is_empty()).then(|| Box::new(foreign.into()));
    }
    reader.finish(message)
}

pub(crate) struct GraphReader<'a> {
    graph: Graph,
    prototypes: PrototypeLookup<'a>,
    /// Each edge's consumer, its slot (none for a control edge) and its producer, which may come later.
    edges: Vec<(NodeId, Option<usize>, String)>,
    files: FxHashSet<Arc<str>>,
    /// Copies of built-in prototypes, for the nodes that a program's own definition may claim.
    restated: FxHashMap<SmolStr, Arc<ge_ir::OpDef>>,
}

impl<'a> GraphReader<'a> {
    pub fn new(prototypes: PrototypeLookup<'a>) -> Self {
        let (graph, edges, files, restated) = Default::default();
        Self { graph, prototypes, edges, files, restated }
    }

    pub fn add(&mut self, op: OpDef) -> Decoded<NodeId> {
        let (name, number) = (SmolStr::new(&op.name), self.graph.len());
        self.add_node(op).map_err(|fault| format!("node {number}, {name:?}: {fault}"))
    }

    fn add_node(&mut self, mut op: OpDef) -> Decoded<NodeId> {
        if op.r#type.is_empty() {
            return Err("it has no type".into());
        }
        if self.graph.find(&op.name).is_some() {
            return Err("an earlier node has the same name".into());
        }
        let mut node = Node::new(op.name.as_str(), op.r#type.as_str());
        if !op.attr.iter().any(|entry| entry.key == marks::CUSTOM) {
            node.def = (self.prototypes)(&node.op_type);
        }
        node.subgraphs = op.subgraph_name.iter().map(SmolStr::new).collect();
        if node.is_constant() || node.is_variable() {
            self.drop_hollow_value(&mut op, node.is_variable())?;
        }
        node.attrs = read_attrs(op.attr, self.prototypes)?;
        node.source = self.take_source(&mut node.attrs);
        if node.attrs.remove(key::BUILT_IN).is_none() && ge_ops::yields_to_users(&node.op_type) {
            let restated = self.restated.entry(node.op_type.clone());
            node.def = node
                .def
                .take()
                .map(|def| restated.or_insert_with(|| (*def).clone().into()).clone());
        }

        let (control, mut data): (Vec<_>, Vec<_>) =
            op.input.into_iter().partition(|input| input.ends_with(":-1"));
        let mut inputs = self.ports(op.input_desc, data.len(), "input", &mut node.attrs)?;
        let mut outputs = self.ports(op.output_desc, 0, "output", &mut node.attrs)?;
        data.resize(inputs.len(), String::new());
        let is_ours = restore_ports(inputs.iter_mut().chain(&mut outputs), &mut node.attrs);
        let is_exact = is_ours && inputs.iter().chain(&outputs).all(|port| !port.name.is_empty());
        let def = node.def.clone();
        let def = def.as_deref().filter(|_| !is_exact);
        if let Some(def) = def {
            ports::bind(&mut inputs, &def.inputs);
            ports::bind(&mut outputs, &def.outputs);
        }
        let mut inputs: Vec<_> = inputs.into_iter().zip(data).collect();
        if let Some(def) = def {
            ports::arrange(&mut inputs, &def.inputs);
            retype_attrs(&mut node.attrs, def);
        }
        node.attrs.remove(key::OPTIONAL_INPUTS);
        // A clone has no spare capacity.
        node.attrs = node.attrs.clone();

        let id = NodeId::from_index(self.graph.id_bound());
        for (slot, (port, producer)) in inputs.into_iter().enumerate() {
            node.push_input(port, None);
            if !producer.is_empty() {
                self.edges.push((id, Some(slot), producer));
            }
        }
        self.edges.extend(control.into_iter().map(|producer| (id, None, producer)));
        outputs.into_iter().for_each(|port| node.push_output(port));
        self.graph.add_node(node).map_err(|fault| fault.message.clone())
    }

    /// A `value` with no data marks a dump without weights, and its descriptor is the node's.
    /// But TensorFlow's variables have a blank one, beside a port that says what they hold.
    fn drop_hollow_value(&self, op: &mut OpDef, is_variable: bool) -> Decoded<()> {
        let Some(index) = op.attr.iter().position(|entry| entry.key == "value") else {
            return Ok(());
        };
        let tensor = op.attr[index].value.as_ref().and_then(|value| value.t.as_deref());
        let Some(tensor) = tensor.filter(|tensor| tensor.data.is_empty()) else { return Ok(()) };
        let value = read_tensor(tensor, self.prototypes)?;
        let mut is_hollow = value.is_none();
        if let (Some(desc), [output]) = (&tensor.desc, &mut op.output_desc[..]) {
            let port = read_descriptor(output.clone(), self.prototypes)?;
            let is_blank =
                desc.shape.as_ref().is_none_or(|shape| matches!(shape.dim[..], [] | [0]));
            if is_variable && is_blank && port.data_type != DataType::Undefined {
                is_hollow = value.is_none_or(|empty| {
                    empty.data_type() != port.data_type || !port.shape.allows(empty.shape())
                });
            } else if is_hollow && desc.dtype != 0 {
                output.dtype = desc.dtype;
                output.shape = Some(desc.shape.clone().unwrap_or_default());
            }
        }
        if is_hollow {
            op.attr.remove(index);
        }
        Ok(())
    }

    fn take_source(&mut self, attrs: &mut Attrs) -> Option<Source> {
        let AttrValue::String(place) = attrs.remove(key::SOURCE)? else { return None };
        let (file, line) = place.rsplit_once(':')?;
        if !self.files.contains(file) {
            self.files.insert(file.into());
        }
        Some(Source { file: self.files.get(file)?.clone(), line: line.parse().ok()? })
    }

    /// One port a descriptor, and `least` in any case, named as the file names them.
    fn ports(
        &self,
        descs: Vec<TensorDescriptor>,
        least: usize,
        side: &str,
        attrs: &mut Attrs,
    ) -> Decoded<Vec<Port>> {
        let count = descs.len().max(least);
        if count > MAX_PORTS {
            return Err(format!("it has {count} {side}s, and the limit is {MAX_PORTS}"));
        }
        let mut ports = Vec::with_capacity(count);
        for desc in descs {
            let port = Port::new(desc.name.as_str());
            let desc = read_descriptor(desc, self.prototypes);
            ports.push(port.with_desc(desc.map_err(|f| format!("{side} {}: {f}", ports.len()))?));
        }
        ports.resize(count, Port::default());
        // GE's files of 2020 have the longer names.
        for stem in ["name_idx", "name"] {
            let names = attrs.remove(&format!("_{side}_{stem}_key"));
            let slots = attrs.remove(&format!("_{side}_{stem}_value"));
            if let (Some(AttrValue::ListString(names)), Some(AttrValue::ListInt(slots))) =
                (names, slots)
            {
                for (name, slot) in names.into_iter().zip(slots) {
                    if let Some(port) = usize::try_from(slot).ok().and_then(|k| ports.get_mut(k)) {
                        port.name = name.into();
                    }
                }
            }
        }
        Ok(ports)
    }

    /// Joins the nodes, and takes the name, attributes and outputs from `header`.
    pub fn finish(self, header: GraphDef) -> Decoded<Graph> {
        let Self { mut graph, prototypes, edges, .. } = self;
        graph.name = header.name.into();
        graph.attrs = read_attrs(header.attr, prototypes)?;
        for (consumer, slot, producer) in edges {
            let joined = match slot {
                Some(slot) => find_output(&graph, &producer).and_then(|source| {
                    graph.connect(source, consumer.input(slot)).map_err(|f| f.message.clone())
                }),
                None => {
                    find_node(&graph, &producer[..producer.len() - ":-1".len()]).and_then(|id| {
                        graph.add_control_edge(id, consumer).map_err(|fault| fault.message.clone())
                    })
                }
            };
            joined.map_err(|fault| {
                format!("node {}, {:?}: {fault}", consumer.index(), graph[consumer].name())
            })?;
        }
        set_outputs(&mut graph, &header.output).map_err(|f| format!("the graph's outputs: {f}"))?;
        Ok(graph)
    }
}

/// Undoes what our writer added to the ports, and says whether the node was written by it.
fn restore_ports<'a>(ports: impl Iterator<Item = &'a mut Port>, attrs: &mut Attrs) -> bool {
    let dynamic = match attrs.remove(key::DYNAMIC_PORTS) {
        Some(AttrValue::ListString(names)) => names,
        _ => Vec::new(),
    };
    let Some(AttrValue::ListInt(flags)) = attrs.remove(key::FILLED) else { return false };
    // No prototype has more, and a file must not make this quadratic.
    let dynamic = &dynamic[..dynamic.len().min(256)];
    for (port, flags) in ports.zip(flags) {
        ports::split_member(port, dynamic.iter().map(String::as_str));
        // Another tool may have added to a descriptor that was only filled in.
        let is_bare = |attrs: &Attrs| attrs.iter().all(|(name, _)| name == key::PARENT_INDEX);
        if flags & filled::ALL != 0 && port.desc.as_ref().is_some_and(|desc| is_bare(&desc.attrs)) {
            port.desc = None;
        }
        if let Some(desc) = &mut port.desc {
            if flags & filled::TYPE != 0 {
                desc.data_type = DataType::Undefined;
            }
            if flags & filled::FORMAT != 0 {
                desc.format = Format::ND;
            }
            if flags & filled::SHAPE != 0 {
                desc.shape = Shape::Omitted;
            }
        }
    }
    true
}

/// Other writers store bools and data types as integers, and give an empty list no type.
fn retype_attrs(attrs: &mut Attrs, def: &ge_ir::OpDef) {
    for declared in &def.attrs {
        let value: AttrValue = match (attrs.get(&declared.name), declared.attr_type) {
            (Some(AttrValue::Int(value)), AttrType::Bool) => (*value != 0).into(),
            (Some(&AttrValue::Int(number)), AttrType::Type) => {
                DataType::from_api_number(number).map_or(number.into(), Into::into)
            }
            (Some(AttrValue::ListInt(values)), wanted) => match (wanted, values.is_empty()) {
                (AttrType::ListBool, _) => {
                    AttrValue::ListBool(values.iter().map(|&v| v != 0).collect())
                }
                (AttrType::ListFloat, true) => AttrValue::ListFloat(Vec::new()),
                (AttrType::ListString, true) => AttrValue::ListString(Vec::new()),
                (AttrType::ListType, true) => AttrValue::ListType(Vec::new()),
                _ => continue,
            },
            _ => continue,
        };
        attrs.set(declared.name.clone(), value);
    }
}

fn find_node(graph: &Graph, name: &str) -> Decoded<NodeId> {
    graph.find(name).ok_or_else(|| format!("graph {:?} has no node {name:?}", graph.name))
}

fn find_output(graph: &Graph, tensor: &str) -> Decoded<Outlet> {
    let parts = tensor.rsplit_once(':').and_then(|(node, port)| Some((node, port.parse().ok()?)));
    let (node, port) = parts.ok_or_else(|| format!("{tensor:?} is not of the form \"node:0\""))?;
    let outlet = Outlet { node: find_node(graph, node)?, port };
    graph.check_outlet(outlet).map_err(|fault| fault.message.clone())?;
    Ok(outlet)
}

fn set_outputs(graph: &mut Graph, listed: &[String]) -> Decoded<()> {
    let sink = graph.nodes().find(|(_, node)| node.op_type == "NetOutput");
    let Some((id, sink)) = sink else {
        graph.outputs =
            listed.iter().map(|name| find_output(graph, name)).collect::<Decoded<_>>()?;
        return Ok(());
    };
    let sunk = graph.results();
    if let Some(were_set) = sink.attrs.int(key::OUTPUTS_SET) {
        // Our writer added the node, so it goes again; whatever read from it would be left hanging.
        if !sink.outputs().is_empty() {
            return Err(format!("{:?} is a NetOutput, yet has outputs of its own", sink.name()));
        }
        graph.remove_node(id).map_err(|fault| fault.message.clone())?;
        if were_set != 0 || graph.results() != sunk {
            graph.outputs = sunk;
        }
        return Ok(());
    }
    // Where a file has both, GE's list may be stale or have its repeats merged: the node is right.
    let slot = |input: &ge_ir::InputPort| input.desc.as_ref()?.attrs.int(key::PARENT_INDEX);
    let slotted = sink.inputs().iter().map(|input| slot(input).zip(input.source()));
    if let Some(mut slotted) = slotted.collect::<Option<Vec<_>>>()
        && !slotted.is_sorted_by_key(|(slot, _)| *slot)
    {
        slotted.sort_by_key(|(slot, _)| *slot);
        graph.outputs = slotted.into_iter().map(|(_, source)| source).collect();
    }
    Ok(())
}

/// Puts the subgraphs of every depth into the main graph.
pub(crate) fn assemble(mut main: Graph, subgraphs: Vec<Graph>) -> Decoded<Graph> {
    let mut boundaries = FxHashMap::default();
    let names: FxHashSet<_> = subgraphs.iter().map(|graph| &graph.name).collect();
    for (_, owner) in std::iter::once(&main).chain(&subgraphs).flat_map(Graph::nodes) {
        for name in owner.subgraphs.iter().filter(|name| !name.is_empty()) {
            if !names.contains(name) {
                return Err(format!(
                    "node {:?} needs the subgraph {name:?}, which the file lacks; it may be truncated",
                    owner.name()
                ));
            }
            boundaries
                .extend(Boundary::of(&owner.op_type).map(|boundary| (name.clone(), boundary)));
        }
    }
    for mut graph in subgraphs {
        if let Some(boundary) = boundaries.get(&graph.name) {
            for id in graph.inputs() {
                if let Some(AttrValue::Int(slot)) = graph[id].attrs.remove(key::PARENT_INDEX) {
                    graph[id].attrs.set("index", boundary.index(slot));
                }
            }
        }
        if let Some(twin) = main.subgraphs.insert(graph.name.clone(), graph) {
            return Err(format!("two subgraphs are named {:?}", twin.name));
        }
    }
    Ok(main)
}
