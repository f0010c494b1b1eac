//! Reads the dump.

use bytes::Bytes;
use ge_ir::limits::MAX_PORTS;
use ge_ir::{AttrType, DataType, Graph};
use prost::Message;
use rustc_hash::FxHashMap;

use super::messages::{self as m, Attribute};
use super::{EXACT, INCOMPLETE, SUBGRAPH, TENSOR_PARTS, TYPE_PREFIX};
use crate::PrototypeLookup;
use crate::ir::messages::{
    AttrDef, AttrEntry, GraphDef, ListValue, OpDef, ShapeDef, TensorDef, TensorDescriptor,
    list_type,
};
use crate::ir::{Decoded, GraphReader, assemble, key};
use crate::onnx::proto::attribute_kind as kind;
use crate::protobuf::{Schema, parse_text};

/// `encoded` is known to be well formed, and not to nest too deeply.
pub(crate) fn read_model(encoded: &Bytes, prototypes: PrototypeLookup) -> Decoded<Graph> {
    let model = m::Model::decode(encoded.clone()).map_err(|fault| fault.to_string())?;
    let main = model.graph.ok_or("it holds no graph; it may be truncated")?;
    let spare_ports = MAX_PORTS + encoded.len() / 8;
    let mut reader = OnnxTextReader { prototypes, subgraphs: Vec::new(), spare_ports };
    let main = reader.graph(main)?;
    assemble(main, reader.subgraphs)
}

struct OnnxTextReader<'a> {
    prototypes: PrototypeLookup<'a>,
    subgraphs: Vec<Graph>,
    /// A count of ports costs a file a few bytes, so their total is bounded.
    spare_ports: usize,
}

fn parse_exact<M: Message + Default>(text: &[u8], schema: Schema) -> Decoded<M> {
    parse_text(text, schema).map_err(|fault| format!("in {EXACT}, {fault}"))
}

impl OnnxTextReader<'_> {
    fn graph(&mut self, message: m::Graph) -> Decoded<Graph> {
        let mut reader = GraphReader::new(self.prototypes);
        for (number, encoded) in message.node.into_iter().enumerate() {
            let node = m::Node::decode(encoded).map_err(|fault| fault.to_string())?;
            if node.op_type == SUBGRAPH {
                for graph in node.attribute.into_iter().filter_map(|attribute| attribute.g) {
                    let graph =
                        self.graph(*graph).map_err(|f| format!("subgraph {:?}, {f}", node.name))?;
                    self.subgraphs.push(graph);
                }
            } else {
                let (name, is_bare) = (node.name.clone(), node.attribute.is_empty());
                let mut op = self.op(node).map_err(|f| format!("node {number}, {name:?}: {f}"))?;
                if is_bare || self.lacks_attributes(&op) {
                    let yes = AttrDef { i: Some(1), ..AttrDef::default() };
                    op.attr.push(AttrEntry::new(INCOMPLETE, yes));
                }
                reader.add(op)?;
            }
        }
        let header = match message.doc_string.strip_prefix(EXACT) {
            Some(text) => parse_exact(text.as_bytes(), GraphDef::schema)?,
            None => {
                let output = message.output.iter().map(|node| format!("{}:0", node.name)).collect();
                GraphDef { output, ..GraphDef::default() }
            }
        };
        reader.finish(GraphDef { name: message.name, ..header })
    }

    /// Whether the node lacks a required attribute, or one of the kinds that GE does not write here.
    fn lacks_attributes(&self, op: &OpDef) -> bool {
        use AttrType::{Bytes, ListListInt, ListString, ListType, String, Type};
        let has = |name: &str| op.attr.iter().any(|own| own.key == name);
        // Our own dumps leave nothing out.
        let def = (self.prototypes)(&op.r#type).filter(|_| !has(key::FILLED));
        let Some(def) = def else { return false };
        let mut absent = def.attrs.iter().filter(|attr| !has(&attr.name));
        absent.any(|attr| {
            attr.required
                || matches!(
                    attr.attr_type,
                    String | ListString | Type | ListType | ListListInt | Bytes
                )
        })
    }

    fn op(&mut self, node: m::Node) -> Decoded<OpDef> {
        let r#type = node.op_type.strip_prefix(TYPE_PREFIX).ok_or_else(|| {
            format!(
                "its type {:?} does not start with {TYPE_PREFIX:?}, so this is not a dump of GE's; \
                 an ONNX model is read in its binary form",
                node.op_type
            )
        })?;
        let mut named: FxHashMap<_, _> =
            node.attribute.into_iter().map(|mut a| (std::mem::take(&mut a.name), a)).collect();
        let exact = named.remove(EXACT).map(|exact| parse_exact(&exact.s, OpDef::schema));
        let mut op: OpDef = exact.transpose()?.unwrap_or_default();
        (op.name, op.r#type, op.input) = (node.name, r#type.into(), node.input);
        named.remove("id");
        named.remove("stream_id");

        // A dump of only nodes and edges shows no more outputs than are used.
        let used =
            node.output.iter().filter_map(|name| name.rsplit_once(':')?.1.parse::<i64>().ok());
        let used = used.max().map_or(0, |last| last.saturating_add(1));
        let least = used.max(i64::from(op.r#type != "NetOutput" && op.r#type != "NoOp"));
        for (side, descs, least) in
            [("input", &mut op.input_desc, 0), ("output", &mut op.output_desc, least)]
        {
            let count = named.remove(&format!("{side}_desc_nums")).map_or(least, |count| count.i);
            let count =
                usize::try_from(count).ok().filter(|&n| n <= self.spare_ports.min(MAX_PORTS));
            let count =
                count.ok_or_else(|| format!("it claims more {side}s than the limit allows"))?;
            self.spare_ports -= count;
            descs.resize(count, TensorDescriptor::default());
        }

        let tensors = named.keys().filter_map(|name| name.strip_suffix(TENSOR_PARTS[0]));
        let tensors: Vec<_> = tensors.map(str::to_owned).collect();
        let exact_attrs = std::mem::take(&mut op.attr);
        for name in tensors {
            let [dtype, shape, layout, _, data] =
                TENSOR_PARTS.map(|part| named.remove(&format!("{name}{part}")).unwrap_or_default());
            let shape = Some(ShapeDef { dim: shape.ints });
            let (dtype, layout) = (type_number(&dtype)?, text(&layout));
            let desc =
                Some(TensorDescriptor { dtype, shape, layout, ..TensorDescriptor::default() });
            let t = Some(TensorDef { desc, data: data.s }.into());
            op.attr.push(AttrEntry::new(name, AttrDef { t, ..AttrDef::default() }));
        }
        let is_ours = named.contains_key(key::FILLED);
        for (name, attribute) in named {
            match descriptor_part(&name, &mut op) {
                Some((part, desc)) => describe(desc, part, attribute, is_ours)?,
                None => op.attr.push(AttrEntry::new(name, value(attribute))),
            }
        }
        // Of two entries with one name, the later wins.
        op.attr.extend(exact_attrs);
        for desc in op.input_desc.iter_mut().chain(&mut op.output_desc) {
            desc.attr.reverse();
        }
        Ok(op)
    }
}

/// The part and the descriptor that a name such as `input_desc_shape:0` stands for.
fn descriptor_part<'a>(
    name: &'a str,
    op: &'a mut OpDef,
) -> Option<(&'a str, &'a mut TensorDescriptor)> {
    let (side, rest) = name.split_once("_desc_")?;
    let (part, port) = rest.rsplit_once(':')?;
    let descs = match side {
        "input" => &mut op.input_desc,
        "output" => &mut op.output_desc,
        _ => return None,
    };
    Some((part, descs.get_mut(port.parse::<usize>().ok()?)?))
}

fn describe(
    desc: &mut TensorDescriptor,
    part: &str,
    attribute: Attribute,
    is_ours: bool,
) -> Decoded<()> {
    let mut keep = |key: &str, attribute| desc.attr.push(AttrEntry::new(key, value(attribute)));
    match part {
        "dtype" => desc.dtype = type_number(&attribute)?,
        "layout" => desc.layout = text(&attribute),
        // GE writes a scalar's shape and an omitted one alike.
        "shape" if !attribute.ints.is_empty() => {
            desc.shape = Some(ShapeDef { dim: attribute.ints })
        }
        "origin_shape" if !is_ours && !attribute.ints.is_empty() => keep("origin_shape", attribute),
        "origin_layout" if !is_ours => keep("origin_format", attribute),
        _ => part.strip_prefix("attr_").into_iter().for_each(|key| keep(key, attribute.clone())),
    }
    Ok(())
}

fn text(attribute: &Attribute) -> String {
    String::from_utf8_lossy(&attribute.s).into_owned()
}

fn type_number(attribute: &Attribute) -> Decoded<i32> {
    let name = text(attribute);
    match DataType::from_name(&name.to_ascii_uppercase()) {
        Some(data_type) => Ok(data_type.ir_number()),
        None if matches!(&*name, "" | "UNDEFINED" | "RESERVED") => Ok(0),
        None => Err(format!("{name:?} is not a data type")),
    }
}

fn value(attribute: Attribute) -> AttrDef {
    let (mut one, mut list) = (AttrDef::default(), ListValue::default());
    match attribute.r#type {
        kind::INT => one.i = Some(attribute.i),
        kind::FLOAT => one.f = Some(attribute.f),
        kind::STRING => one.s = Some(attribute.s),
        kind::INTS => (list.val_type, list.i) = (list_type::INT, attribute.ints),
        kind::FLOATS => (list.val_type, list.f) = (list_type::FLOAT, attribute.floats),
        kind::STRINGS => (list.val_type, list.s) = (list_type::STRING, attribute.strings),
        _ => {}
    }
    AttrDef { list: (list.val_type != 0).then(|| list.into()), ..one }
}
