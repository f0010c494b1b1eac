//! torchair's `.pbtxt`: GE's nodes dressed as a TensorFlow graph, for viewers.
//!
//! Each attribute is a string that holds IR text. Those named `[i]port` and `[o]port` are descriptors.

use bytes::Bytes;
use ge_ir::Graph;
use prost::Message;

use crate::PrototypeLookup;
use crate::ir::messages::{AttrDef, AttrEntry, GraphDef, OpDef, TensorDescriptor};
use crate::ir::{Decoded, GraphReader, assemble, key};
use crate::protobuf::{Typed, messages, parse_text};

messages! {
    Dressed {
        1 node: Vec<Bytes>, (bytes = "bytes", repeated) as Node::KIND;
    }

    Node {
        1 name: String, (string);
        2 op: String, (string);
        3 input: Vec<String>, (string, repeated);
        5 attr: Vec<Entry>, (message, repeated);
    }

    Entry {
        1 key: String, (string);
        2 value: Option<Text>, (message, optional);
    }

    Text {
        2 s: Option<Bytes>, (bytes = "bytes", optional);
    }
}

/// `encoded` is known to be well formed.
pub(crate) fn read_graph(encoded: &Bytes, prototypes: PrototypeLookup) -> Decoded<Graph> {
    let dressed = Dressed::decode(encoded.clone()).map_err(|fault| fault.to_string())?;
    let mut reader = GraphReader::new(prototypes);
    for (number, encoded) in dressed.node.into_iter().enumerate() {
        let node = Node::decode(encoded).map_err(|fault| fault.to_string())?;
        let name = node.name.clone();
        reader.add(undress(node).map_err(|fault| format!("node {number}, {name:?}: {fault}"))?)?;
    }
    let header = GraphDef { name: "graph".into(), ..GraphDef::default() };
    let mut graph = assemble(reader.finish(header)?, Vec::new())?;
    super::spell_out(&mut graph, prototypes);
    Ok(graph)
}

fn undress(node: Node) -> Decoded<OpDef> {
    let mut op = OpDef { name: node.name, r#type: node.op, input: node.input, ..OpDef::default() };
    for Entry { key, value } in node.attr {
        let text = value.and_then(|value| value.s).ok_or_else(|| {
            format!(
                "its attribute {key:?} is not text, so this is TensorFlow's graph, not torchair's"
            )
        })?;
        let inside = |fault| format!("in its attribute {key:?}, {fault}");
        let descriptor = || parse_text(&text, TensorDescriptor::schema).map_err(inside);
        match key.get(..3) {
            Some("[i]") => op.input_desc.push(descriptor()?),
            Some("[o]") => op.output_desc.push(descriptor()?),
            _ => {
                let value = parse_text(&text, AttrDef::schema).map_err(inside)?;
                op.attr.push(AttrEntry::new(key, value));
            }
        }
    }
    sort_by_slot(&mut op.input_desc, &op.attr, key::INPUT_NAMES);
    sort_by_slot(&mut op.output_desc, &op.attr, key::OUTPUT_NAMES);
    Ok(op)
}

/// torchair writes ports in order, but a tool that saves the file again sorts them by name.
fn sort_by_slot(ports: &mut [TensorDescriptor], attrs: &[AttrEntry], lists: [&str; 2]) {
    let list = |name| attrs.iter().find(|entry| entry.key == name)?.value.as_ref()?.list.as_ref();
    if let [Some(names), Some(slots)] = lists.map(list) {
        let slots: rustc_hash::FxHashMap<&[u8], i64> =
            names.s.iter().map(|name| &name[..]).zip(slots.i.iter().copied()).collect();
        if slots.len() == ports.len() {
            ports.sort_by_key(|port| slots.get(port.name.as_bytes()).copied());
        }
    }
}
