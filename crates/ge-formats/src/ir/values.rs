//! Attribute values, to and from their messages.

use bytes::Bytes;
use ge_ir::{AttrValue, Attrs, DataType, Graph, NamedAttrs, Shape, Tensor};
use prost::Message;

use super::descriptor::{read_descriptor, write_descriptor};
use super::messages::{self as m, AttrDef, AttrEntry, ListValue, list_type};
use super::write::with_foreign_fields;
use super::{Decoded, GraphWriter, assemble, key, read};
use crate::{PrototypeLookup, WriteOptions};

/// Names the group that carries a value with no counterpart here, such as a symbolic expression.
const ENCODED: &str = "_ge_rs_encoded";

pub(super) fn write_attrs(attrs: &Attrs) -> Vec<AttrEntry> {
    attrs.iter().map(|(name, value)| AttrEntry::new(name.as_str(), write_value(value))).collect()
}

fn write_value(value: &AttrValue) -> AttrDef {
    fn each<T, U>(items: &[T], write: impl Fn(&T) -> U) -> Vec<U> {
        items.iter().map(write).collect()
    }
    let text = |text: &String| Bytes::copy_from_slice(text.as_bytes());
    let (mut one, mut list) = (AttrDef::default(), ListValue::default());
    match value {
        AttrValue::Int(value) => one.i = Some(*value),
        AttrValue::Float(value) => one.f = Some(*value),
        AttrValue::Bool(value) => one.b = Some(*value),
        AttrValue::String(value) => one.s = Some(text(value)),
        AttrValue::Type(value) => one.dt = Some(value.api_number()),
        AttrValue::Bytes(value) => one.bt = Some(value.clone()),
        AttrValue::Tensor(value) => one.t = Some(write_tensor(value).into()),
        AttrValue::TensorDesc(value) => one.td = Some(write_descriptor(value).into()),
        AttrValue::Graph(value) => one.g = Some(write_graph(value).into()),
        AttrValue::NamedAttrs(value) => match value.attrs.get(ENCODED) {
            Some(AttrValue::Bytes(kept)) => one = AttrDef::decode(kept.clone()).unwrap_or_default(),
            _ => one.func = Some(write_group(value).into()),
        },
        AttrValue::ListListInt(rows) => {
            let list_list_i = each(rows, |row| m::ListInt { list_i: row.clone() });
            one.list_list_int = Some(m::ListListInt { list_list_i });
        }
        AttrValue::ListListFloat(rows) => {
            let list_list_f = each(rows, |row| m::ListFloat { list_f: row.clone() });
            one.list_list_float = Some(m::ListListFloat { list_list_f });
        }
        AttrValue::ListInt(v) => (list.val_type, list.i) = (list_type::INT, v.clone()),
        AttrValue::ListFloat(v) => (list.val_type, list.f) = (list_type::FLOAT, v.clone()),
        AttrValue::ListBool(v) => (list.val_type, list.b) = (list_type::BOOL, v.clone()),
        AttrValue::ListString(v) => (list.val_type, list.s) = (list_type::STRING, each(v, text)),
        AttrValue::ListBytes(v) => (list.val_type, list.bt) = (list_type::BYTES, v.clone()),
        AttrValue::ListType(v) => {
            (list.val_type, list.dt) = (list_type::DATA_TYPE, each(v, |t| t.api_number()));
        }
        AttrValue::ListTensor(v) => {
            (list.val_type, list.t) = (list_type::TENSOR, each(v, write_tensor))
        }
        AttrValue::ListTensorDesc(v) => {
            (list.val_type, list.td) = (list_type::TENSOR_DESC, each(v, write_descriptor));
        }
        AttrValue::ListGraph(v) => {
            (list.val_type, list.g) = (list_type::GRAPH, each(v, write_graph))
        }
        AttrValue::ListNamedAttrs(v) => {
            (list.val_type, list.na) = (list_type::NAMED_ATTRS, each(v, write_group));
        }
    }
    if list.val_type != 0 {
        one.list = Some(list.into());
    }
    one
}

fn write_tensor(tensor: &Tensor) -> m::TensorDef {
    m::TensorDef { desc: Some(write_descriptor(&tensor.desc())), data: tensor.bytes().clone() }
}

fn write_group(group: &NamedAttrs) -> m::NamedAttrs {
    m::NamedAttrs { name: group.name.to_string(), attr: write_attrs(&group.attrs) }
}

fn write_graph(graph: &Graph) -> m::GraphDef {
    let options = WriteOptions::default();
    let writer = GraphWriter::new(graph, None, &options);
    let encode = |(id, node)| with_foreign_fields(writer.op(id, node).encode_to_vec(), node);
    let mut message = m::GraphDef { op: writer.nodes().map(encode).collect(), ..writer.header() };
    if !graph.subgraphs.is_empty() {
        let subgraphs = AttrValue::ListGraph(graph.subgraphs.values().cloned().collect());
        message.attr.push(AttrEntry::new(key::SUBGRAPHS, write_value(&subgraphs)));
    }
    message
}

pub(super) fn read_attrs(entries: Vec<AttrEntry>, prototypes: PrototypeLookup) -> Decoded<Attrs> {
    let read = |AttrEntry { key, value }| {
        let value = value.unwrap_or_default();
        match read_value(&value, prototypes) {
            Ok(known) => Ok((key, known.unwrap_or_else(|| keep_encoded(&value)))),
            Err(fault) => Err(format!("attribute {key:?}: {fault}")),
        }
    };
    entries.into_iter().map(read).collect()
}

fn keep_encoded(value: &AttrDef) -> AttrValue {
    let attrs = [(ENCODED, Bytes::from(value.encode_to_vec()).into())].into_iter().collect();
    NamedAttrs { name: ENCODED.into(), attrs }.into()
}

fn text(bytes: &Bytes) -> Option<String> {
    str::from_utf8(bytes).ok().map(str::to_owned)
}

/// None for a value that has no counterpart here.
fn read_value(value: &AttrDef, prototypes: PrototypeLookup) -> Decoded<Option<AttrValue>> {
    Ok(match value {
        AttrDef { i: Some(value), .. } => Some((*value).into()),
        AttrDef { f: Some(value), .. } => Some((*value).into()),
        AttrDef { b: Some(value), .. } => Some((*value).into()),
        AttrDef { s: Some(value), .. } => text(value).map(Into::into),
        AttrDef { bt: Some(value), .. } => Some(value.clone().into()),
        AttrDef { dt: Some(number), .. } => DataType::from_api_number(*number).map(Into::into),
        AttrDef { list: Some(list), .. } => read_list(list, prototypes)?,
        AttrDef { t: Some(tensor), .. } => read_tensor(tensor, prototypes)?.map(Into::into),
        AttrDef { td: Some(desc), .. } => {
            Some(Box::new(read_descriptor((**desc).clone(), prototypes)?).into())
        }
        AttrDef { g: Some(graph), .. } => Some(Box::new(read_graph(graph, prototypes)?).into()),
        AttrDef { func: Some(group), .. } => Some(read_group(group, prototypes)?.into()),
        AttrDef { list_list_int: Some(rows), .. } => Some(AttrValue::ListListInt(
            rows.list_list_i.iter().map(|r| r.list_i.clone()).collect(),
        )),
        AttrDef { list_list_float: Some(rows), .. } => Some(AttrValue::ListListFloat(
            rows.list_list_f.iter().map(|row| row.list_f.clone()).collect(),
        )),
        _ => None,
    })
}

fn read_list(list: &ListValue, prototypes: PrototypeLookup) -> Decoded<Option<AttrValue>> {
    fn each<T, U>(items: &[T], read: impl Fn(&T) -> Decoded<U>) -> Decoded<Vec<U>> {
        items.iter().map(read).collect()
    }
    fn all<T>(items: impl IntoIterator<Item = Option<T>>) -> Option<AttrValue>
    where
        Vec<T>: Into<AttrValue>,
    {
        items.into_iter().collect::<Option<Vec<T>>>().map(Into::into)
    }
    let ListValue { s, i, f, b, bt, td, t, g, na, dt, val_type, unknown_fields } = list;
    if !unknown_fields.is_empty() {
        return Ok(None);
    }
    // In the order of `val_type`, which GE and torchair often leave out.
    let lengths = [
        s.len(),
        i.len(),
        f.len(),
        b.len(),
        bt.len(),
        td.len(),
        t.len(),
        g.len(),
        na.len(),
        dt.len(),
    ];
    let filled = lengths.iter().position(|&length| length > 0).map(|index| index as i32 + 1);
    Ok(match filled.unwrap_or(*val_type) {
        0 | list_type::INT => Some(i.clone().into()),
        list_type::STRING => all(s.iter().map(text)),
        list_type::FLOAT => Some(f.clone().into()),
        list_type::BOOL => Some(b.clone().into()),
        list_type::BYTES => Some(bt.clone().into()),
        list_type::DATA_TYPE => all(dt.iter().map(|&number| DataType::from_api_number(number))),
        list_type::TENSOR => all(each(t, |tensor| read_tensor(tensor, prototypes))?),
        list_type::TENSOR_DESC => {
            Some(each(td, |d| read_descriptor(d.clone(), prototypes))?.into())
        }
        list_type::GRAPH => Some(each(g, |graph| read_graph(graph, prototypes))?.into()),
        list_type::NAMED_ATTRS => Some(each(na, |group| read_group(group, prototypes))?.into()),
        _ => None,
    })
}

/// None for a tensor that has a descriptor but no elements.
pub(super) fn read_tensor(
    tensor: &m::TensorDef,
    prototypes: PrototypeLookup,
) -> Decoded<Option<Tensor>> {
    let desc = read_descriptor(tensor.desc.clone().unwrap_or_default(), prototypes)?;
    let lengths =
        if desc.shape == Shape::Omitted { Some(Vec::new()) } else { desc.shape.lengths() };
    if tensor.data.is_empty() && !lengths.as_ref().is_some_and(|lengths| lengths.contains(&0)) {
        return Ok(None);
    }
    let lengths =
        lengths.ok_or_else(|| format!("a tensor cannot have the shape {}", desc.shape))?;
    let tensor = Tensor::from_bytes(desc.data_type, &lengths, tensor.data.clone());
    Ok(Some(tensor.map_err(|fault| fault.message.clone())?.with_format(desc.format)))
}

fn read_group(group: &m::NamedAttrs, prototypes: PrototypeLookup) -> Decoded<NamedAttrs> {
    let attrs = read_attrs(group.attr.clone(), prototypes)?;
    Ok(NamedAttrs { name: group.name.as_str().into(), attrs })
}

fn read_graph(message: &m::GraphDef, prototypes: PrototypeLookup) -> Decoded<Graph> {
    let mut graph = read::read_graph_def(message.clone(), prototypes)?;
    match graph.attrs.remove(key::SUBGRAPHS) {
        Some(AttrValue::ListGraph(subgraphs)) => assemble(graph, subgraphs),
        _ => Ok(graph),
    }
}
