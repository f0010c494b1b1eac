//! Writes the dump.

use std::collections::TryReserveError;
use std::io::{self, Write};
use std::ops::Range;

use bytes::Bytes;
use ge_ir::{DataType, Format, Graph, Outlet};
use prost::Message;
use rustc_hash::FxHashSet;

use super::messages::{self as m, Attribute};
use super::{EXACT, SUBGRAPH, TENSOR_PARTS, TYPE_PREFIX, is_reserved};
use crate::ir::messages::{AttrDef, AttrEntry, GraphDef, OpDef, TensorDescriptor};
use crate::ir::{GraphWriter, graph_writers, layout_name};
use crate::onnx::proto::attribute_kind as kind;
use crate::protobuf::{Printer, one_line, try_encode};
use crate::{Detail, WriteOptions};

/// More bytes than a node's attributes commonly take, weights aside.
const LARGE: usize = 1 << 16;

pub(crate) fn write_text(
    main: &Graph,
    options: &WriteOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut printer = Printer::new(out);
    let model = m::Model { ir_version: 6, producer_name: "GE".into(), graph: None };
    printer.fields(&model.encode_to_vec(), m::Model::schema())?;
    let writers = graph_writers(main, options);
    printer.open("graph");
    print_nodes(&writers[0], options.detail, &mut printer)?;
    for writer in &writers[1..] {
        let name = writer.graph.name.to_string();
        let holder = m::Node { name, op_type: SUBGRAPH.into(), ..m::Node::default() };
        printer.open("node");
        printer.fields(&holder.encode_to_vec(), m::Node::schema())?;
        printer.open("attribute");
        printer.fields(&attribute("graph", 0).encode_to_vec(), Attribute::schema())?;
        printer.open("g");
        print_nodes(writer, options.detail, &mut printer)?;
        print_header(writer, &mut printer)?;
        printer.close();
        printer.fields(&attribute("", kind::GRAPH).encode_to_vec(), Attribute::schema())?;
        printer.close();
        printer.close();
    }
    print_header(&writers[0], &mut printer)?;
    printer.close();
    printer.finish()
}

fn print_header(writer: &GraphWriter, printer: &mut Printer) -> io::Result<()> {
    let GraphDef { name, output, attr, .. } = writer.header();
    let exact = GraphDef { attr, ..GraphDef::default() };
    let exact = if writer.sink.is_some() { exact } else { GraphDef { output, ..exact } };
    let text = one_line(&exact.encode_to_vec(), GraphDef::schema())?;
    let info = |outlet| value_info(writer, outlet);
    let mut seen = FxHashSet::default();
    let header = m::Graph {
        node: Vec::new(),
        name,
        doc_string: if text.is_empty() { text } else { format!("{EXACT} {text}") },
        input: writer.graph.inputs().into_iter().map(|id| info(id.output(0))).collect(),
        output: writer.results.iter().filter(|o| seen.insert(o.node)).map(|&o| info(o)).collect(),
    };
    printer.fields(&header.encode_to_vec(), m::Graph::schema())
}

fn value_info(writer: &GraphWriter, outlet: Outlet) -> m::ValueInfo {
    use DataType::*;
    // In the order of ONNX's numbers. GE writes 0 for any other type.
    let numbered = [
        Undefined, Float32, UInt8, Int8, UInt16, Int16, Int32, Int64, Undefined, Bool, Float16,
        Float64, UInt32, UInt64,
    ];
    let desc = writer.known(outlet);
    let dim = desc.shape.dims().into_iter().map(|n| m::Dimension { dim_value: Some(n) }).collect();
    let elem_type = numbered.iter().position(|&known| known == desc.data_type).unwrap_or(0) as i32;
    let tensor_type = Some(m::TensorType { elem_type, shape: Some(m::Shape { dim }) });
    let name = writer.graph[outlet.node].name().to_string();
    m::ValueInfo { name, r#type: Some(m::Type { tensor_type }) }
}

fn print_nodes(writer: &GraphWriter, detail: Detail, printer: &mut Printer) -> io::Result<()> {
    let results: FxHashSet<_> = writer.results.iter().copied().collect();
    let mut attributes = Attributes { list: Vec::new(), encoded: Vec::new(), room: Ok(()), detail };
    for (number, (id, node)) in writer.nodes().enumerate() {
        let mut op = writer.op(id, node);
        let outputs = node.outputs().iter().enumerate().filter_map(|(port, output)| {
            let is_result = id.is_some_and(|id| results.contains(&id.output(port)));
            (is_result || !output.consumers().is_empty()).then(|| format!("{}:{port}", node.name()))
        });
        let control = (!node.control_outputs().is_empty()).then(|| format!("{}:-1", node.name()));
        let message = m::Node {
            input: std::mem::take(&mut op.input),
            output: outputs.chain(control).collect(),
            name: node.name().to_string(),
            op_type: format!("{TYPE_PREFIX}{}", node.op_type),
            attribute: Vec::new(),
        };
        printer.open("node");
        printer.fields(&message.encode_to_vec(), m::Node::schema())?;
        if detail != Detail::NodesOnly {
            attributes.add_all(op, number as i64)?;
            attributes.print_and_clear(printer)?;
        }
        printer.close();
    }
    Ok(())
}

fn attribute(name: impl Into<String>, r#type: i32) -> Attribute {
    Attribute { name: name.into(), r#type, ..Attribute::default() }
}

/// One node's attributes. It has some sixty, so the buffers are kept from node to node.
struct Attributes {
    /// Each attribute's name, and its place in `encoded`.
    list: Vec<(String, Range<usize>)>,
    encoded: Vec<u8>,
    /// Whether there was memory for them all.
    room: Result<(), TryReserveError>,
    detail: Detail,
}

impl Attributes {
    fn add_all(&mut self, op: OpDef, id: i64) -> io::Result<()> {
        let mut exact = OpDef { subgraph_name: op.subgraph_name, ..OpDef::default() };
        // These names lie in wait for the parts of a tensor attribute.
        let tensors = op.attr.iter().filter(|e| e.value.as_ref().is_some_and(|v| v.t.is_some()));
        let parts: FxHashSet<_> = tensors
            .flat_map(|entry| TENSOR_PARTS.map(|part| format!("{}{part}", entry.key)))
            .collect();
        for entry in op.attr {
            let is_free = !is_reserved(&entry.key) && !parts.contains(&entry.key);
            if !(is_free && self.value(entry.key.clone(), &entry)) {
                exact.attr.push(entry);
            }
        }
        exact.input_desc = self.descriptors("input", op.input_desc);
        exact.output_desc = self.descriptors("output", op.output_desc);
        self.int("id".into(), id);
        self.int("stream_id".into(), 0);
        if exact.encoded_len() > 0 {
            self.text(EXACT.into(), one_line(&try_encode(&exact, 0)?, OpDef::schema())?);
        }
        Ok(())
    }

    fn print_and_clear(&mut self, printer: &mut Printer) -> io::Result<()> {
        self.room.clone()?;
        self.list.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (_, place) in self.list.drain(..) {
            printer.message("attribute", &self.encoded[place], Attribute::schema())?;
        }
        self.encoded.clear();
        Ok(())
    }

    fn add(&mut self, attribute: Attribute) {
        let start = self.encoded.len();
        if attribute.s.len() > LARGE {
            // Doubling would take a second tensor's worth of memory.
            if let Err(error) = self.encoded.try_reserve_exact(attribute.s.len() + LARGE) {
                self.room = Err(error);
                return;
            }
        }
        attribute.encode_raw(&mut self.encoded);
        self.list.push((attribute.name, start..self.encoded.len()));
    }

    fn int(&mut self, name: String, i: i64) {
        self.add(Attribute { i, ..attribute(name, kind::INT) });
    }

    fn ints(&mut self, name: String, ints: Vec<i64>) {
        self.add(Attribute { ints, ..attribute(name, kind::INTS) });
    }

    fn text(&mut self, name: String, text: impl Into<Bytes>) {
        self.add(Attribute { s: text.into(), ..attribute(name, kind::STRING) });
    }

    /// Adds what GE would show of a value, and says whether that gives the value back.
    fn value(&mut self, name: String, entry: &AttrEntry) -> bool {
        let has_strings = self.detail == Detail::Everything;
        let Some(value) = &entry.value else { return false };
        match value {
            AttrDef { i: Some(i), .. } => self.int(name, *i),
            AttrDef { f: Some(f), .. } => {
                self.add(Attribute { f: *f, ..attribute(name, kind::FLOAT) });
                return f.to_bits() != (-0.0f32).to_bits();
            }
            AttrDef { b: Some(b), .. } => {
                self.int(name, i64::from(*b));
                return false;
            }
            AttrDef { s: Some(s), .. } if has_strings => self.text(name, s.clone()),
            AttrDef { t: Some(tensor), .. } if name == entry.key => {
                let desc = tensor.desc.clone().unwrap_or_default();
                let [dtype, shape, layout, device, data] =
                    TENSOR_PARTS.map(|p| format!("{name}{p}"));
                self.text(dtype, type_name(desc.dtype));
                self.ints(shape, desc.shape.unwrap_or_default().dim);
                self.text(layout, desc.layout);
                self.text(device, desc.device_type);
                if has_strings {
                    self.text(data, tensor.data.clone());
                }
                return has_strings && desc.attr.is_empty();
            }
            AttrDef { list: Some(list), .. } if !list.i.is_empty() => {
                self.ints(name, list.i.clone())
            }
            AttrDef { list: Some(list), .. } if !list.f.is_empty() => {
                self.add(Attribute { floats: list.f.clone(), ..attribute(name, kind::FLOATS) });
            }
            AttrDef { list: Some(list), .. } if !list.s.is_empty() && has_strings => {
                self.add(Attribute { strings: list.s.clone(), ..attribute(name, kind::STRINGS) });
            }
            AttrDef { list: Some(list), .. } if !list.b.is_empty() => {
                self.ints(name, list.b.iter().map(|&b| b.into()).collect());
                return false;
            }
            _ => return false,
        }
        true
    }

    /// Adds the descriptors of one side, and returns what a reader could not tell from them.
    fn descriptors(&mut self, side: &str, descs: Vec<TensorDescriptor>) -> Vec<TensorDescriptor> {
        self.int(format!("{side}_desc_nums"), descs.len() as i64);
        let mut exact = Vec::new();
        for (port, desc) in descs.into_iter().enumerate() {
            let port = port.to_string();
            let name = |part: &str| [side, "_desc_", part, ":", &port].concat();
            let own = |key: &str| desc.attr.iter().find(|e| e.key == key)?.value.as_ref();
            let own_text = |key: &str| own(key)?.s.clone();
            let dims = desc.shape.clone().map(|shape| shape.dim);
            let origin_dims =
                own("origin_shape").and_then(|value| Some(value.list.as_ref()?.i.clone()));
            self.text(name("dtype"), type_name(desc.dtype));
            self.text(name("layout"), desc.layout.clone());
            self.ints(name("shape"), dims.clone().unwrap_or_default());
            let origin_type = own_text("origin_data_type");
            self.text(name("origin_dtype"), origin_type.unwrap_or(type_name(desc.dtype).into()));
            let origin_layout = own_text("origin_format");
            self.text(
                name("origin_layout"),
                origin_layout.unwrap_or(layout_name(Format::ND).into()),
            );
            self.ints(name("origin_shape"), origin_dims.unwrap_or_default());
            self.text(name("device_type"), desc.device_type.clone());
            self.int(name("size"), desc.size);
            self.int(name("weight_size"), desc.weight_size);
            self.int(name("real_dim_cnt"), desc.real_dim_cnt);
            if side == "input" {
                self.int(name("reuse_input"), desc.reuse_input.into());
                self.int(name("input_tensor"), desc.input_tensor.into());
                self.int(name("output_tensor"), desc.output_tensor.into());
                self.int(name("data_offset"), desc.data_offset);
                self.int(name("cmps_size"), desc.cmps_size);
                self.text(name("cmps_tab"), desc.cmps_tab.clone());
                self.int(name("cmps_tab_offset"), desc.cmps_tab_offset);
            }
            let mut attr = desc.attr.clone();
            attr.retain(|entry| !self.value(name(&format!("attr_{}", entry.key)), entry));
            // An empty shape is a scalar's only if it is repeated here.
            let shape = desc.shape.clone().filter(|shape| shape.dim.is_empty());
            let state =
                TensorDescriptor { name: String::new(), dtype: 0, layout: String::new(), ..desc };
            let device_type =
                if state.device_type == crate::ir::DEVICE { "" } else { &state.device_type };
            exact.push(TensorDescriptor { attr, shape, device_type: device_type.into(), ..state });
        }
        while exact.pop_if(|desc| desc.encoded_len() == 0).is_some() {}
        exact
    }
}

fn type_name(ir_number: i32) -> &'static str {
    DataType::from_ir_number(ir_number).unwrap_or(DataType::Undefined).name()
}
