//! The whole file: a `ModelDef`, as bytes or as text.

use std::io::{self, Write};

use bytes::Bytes;
use ge_ir::{AttrValue, Attrs, Graph};
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::messages::{ForeignFields, GraphDef, ModelDef, OpDef};
use super::read::read_graph_def;
use super::values::write_attrs;
use super::{Decoded, GraphWriter, assemble, graph_writers};
use crate::disk::InMemory;
use crate::protobuf::{Printer, fields_except};
use crate::{PrototypeLookup, WriteOptions};

const MODEL_GRAPH: u32 = 7;
const GRAPH_OP: u32 = 6;

/// `encoded` is known to be well formed, and not to nest too deeply.
pub(crate) fn read_model(encoded: &Bytes, prototypes: PrototypeLookup) -> Decoded<Graph> {
    let model = ModelDef::decode(encoded.clone()).map_err(|fault| fault.to_string())?;
    let (main, subgraphs) = model
        .graph
        .split_first()
        .ok_or("it holds no graph; it may be truncated, or not a graph file")?;
    let main = read_with(main, Some(fields_except(encoded, &[MODEL_GRAPH]).into()), prototypes)?;
    let subgraphs = subgraphs.iter().zip(1..).map(|(graph, number)| {
        read_graph(graph, prototypes).map_err(|fault| format!("graph {number}, {fault}"))
    });
    assemble(main, subgraphs.collect::<Decoded<_>>()?)
}

/// Reads one `GraphDef`.
pub(crate) fn read_graph(encoded: &Bytes, prototypes: PrototypeLookup) -> Decoded<Graph> {
    read_with(encoded, None, prototypes)
}

fn read_with(
    encoded: &Bytes,
    of_model: Option<Bytes>,
    prototypes: PrototypeLookup,
) -> Decoded<Graph> {
    let message = GraphDef::decode(encoded.clone()).map_err(|fault| fault.to_string())?;
    let mut graph = read_graph_def(message, prototypes)?;
    let of_graph = fields_except(encoded, &[1, 4, 5, GRAPH_OP, 11]).into();
    graph.foreign_fields =
        Some(Box::new(ForeignFields { of_graph, of_model }.encode_to_vec().into()));
    Ok(graph)
}

fn foreign_fields(graph: &Graph) -> ForeignFields {
    let encoded = graph.foreign_fields.as_deref().cloned().unwrap_or_default();
    ForeignFields::decode(encoded).unwrap_or_default()
}

/// The model's fields before and after its graphs.
fn model_fields(main: &Graph) -> [Vec<u8>; 2] {
    let fields = foreign_fields(main).of_model.unwrap_or_else(|| {
        let counters = [
            "memory_size",
            "p2p_memory_size",
            "stream_num",
            "event_num",
            "label_num",
            "weight_size",
        ];
        let mut attrs: Attrs = counters.into_iter().map(|name| (name, AttrValue::Int(0))).collect();
        attrs.set("target_type", "MINI");
        let (name, attr) = (main.name.to_string(), write_attrs(&attrs));
        ModelDef { name, attr, ..ModelDef::default() }.encode_to_vec().into()
    });
    let model = ModelDef::decode(fields.clone()).unwrap_or_default();
    [ModelDef { attr: Vec::new(), ..model }.encode_to_vec(), fields_except(&fields, &[1, 2, 3])]
}

/// A graph's fields before and after its nodes.
fn graph_fields(writer: &GraphWriter) -> [Vec<u8>; 2] {
    let mut header = writer.header();
    let attr = std::mem::take(&mut header.attr);
    let mut after = GraphDef { attr, ..GraphDef::default() }.encode_to_vec();
    after.extend_from_slice(&foreign_fields(writer.graph).of_graph);
    [header.encode_to_vec(), after]
}

/// The key and length of a field whose contents follow.
fn field_head(number: u32, length: usize, out: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(length as u64, out);
}

/// A graph's message, in pieces: its length must be written before it. Small nodes share a piece,
/// since keeping a block for each scatters the heap. Large ones are not copied.
fn graph_pieces(writer: &GraphWriter) -> io::Result<Vec<Bytes>> {
    const PIECE: usize = 1 << 16;
    let [mut open, after] = graph_fields(writer);
    let mut pieces = Vec::new();
    for op in writer.encoded_ops() {
        let op = op?;
        field_head(GRAPH_OP, op.len(), &mut open);
        if open.len() + op.len() < PIECE {
            open.extend_from_slice(&op);
        } else {
            let mut piece = InMemory::default();
            piece.write_all(&open)?;
            pieces.extend([piece.0.into(), op]);
            open.clear();
        }
    }
    pieces.extend([open.into(), after.into()]);
    Ok(pieces)
}

pub(crate) fn write_binary(
    main: &Graph,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let length = |pieces: &[Bytes]| pieces.iter().map(Bytes::len).sum::<usize>();
    let [before, after] = model_fields(main);
    let mut file = vec![before.into()];
    for writer in graph_writers(main, options) {
        let (mut head, mut graph) = (Vec::new(), graph_pieces(&writer)?);
        field_head(MODEL_GRAPH, length(&graph), &mut head);
        file.push(head.into());
        file.append(&mut graph);
    }
    file.push(after.into());
    if length(&file) > i32::MAX as usize {
        return Err(io::Error::other("the graph takes more than protobuf's limit of 2 GiB"));
    }
    file.iter().try_for_each(|piece| out.write_all(piece))
}

pub(crate) fn write_text(
    main: &Graph,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut printer = Printer::new(out);
    let [before, after] = model_fields(main);
    printer.fields(&before, ModelDef::schema())?;
    for writer in graph_writers(main, options) {
        let [before, after] = graph_fields(&writer);
        printer.open("graph");
        printer.fields(&before, GraphDef::schema())?;
        writer.encoded_ops().try_for_each(|op| printer.message("op", &op?, OpDef::schema()))?;
        printer.fields(&after, GraphDef::schema())?;
        printer.close();
    }
    printer.fields(&after, ModelDef::schema())?;
    printer.finish()
}
