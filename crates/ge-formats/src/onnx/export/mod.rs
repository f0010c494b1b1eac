//! ONNX export. It starts from the primitives, so it covers every operator that has a lowering.

mod algorithms;
mod builder;
mod composites;
mod control;
mod placement;
mod primitives;
mod resampling;
mod scalars;
mod sizes;
mod windows;

use std::path::Path;

use ge_ir::{Code, Diagnostic, Diagnostics, Extent, Graph, Result};
use ge_prim::{Lower, Lowered, Program, Symbol, ValueId};
use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use self::builder::{OnnxWriter, Wire, value_info};
use self::placement::Placement;
use super::proto::{Dimension, GraphProto, ModelProto, OperatorSetIdProto, StringStringEntryProto};
use crate::weights::{LEAST_EXTERNAL, WeightFolder};

/// A model takes a later opset only if it needs an operator of one.
const LEAST_OPSET: i64 = 19;

struct Exporter<'a> {
    program: &'a Program,
    placement: &'a Placement<'a>,
    out: OnnxWriter,
    /// The tensors of each value that has been written: one for each result of its primitive.
    wires: Vec<Vec<Wire>>,
    /// The symbols computed so far, one map for each enclosing scope.
    symbols: Vec<FxHashMap<Symbol, Wire>>,
}

fn refusal(message: impl AsRef<str>) -> Diagnostic {
    Diagnostic::new(Code::Unsupported, format!("cannot export to ONNX: {}", message.as_ref()))
}

/// Replaces `path` in one step. Past `most_inline` bytes, the weights go to files beside it.
pub fn export(
    graph: &Graph,
    operators: &dyn Lower,
    path: &Path,
    most_inline: usize,
) -> Result<(), Diagnostics> {
    let (mut main, opset) = main_graph(graph, operators)?;
    let mut folder = WeightFolder::beside(path);
    if main.encoded_len() > most_inline {
        for tensor in &mut main.initializer {
            if let Some(bytes) = tensor.raw_data.take_if(|bytes| bytes.len() >= LEAST_EXTERNAL) {
                let place =
                    StringStringEntryProto { key: "location".into(), value: folder.add(&bytes)? };
                (tensor.external_data, tensor.data_location) = (vec![place], 1);
            }
        }
    }
    let model = ModelProto {
        // The version of the format that came with the opset.
        ir_version: (opset - 1) / 2,
        producer_name: "ge-rs".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: Some(main),
        opset_import: vec![OperatorSetIdProto { domain: String::new(), version: opset }],
        ..ModelProto::default()
    };
    let (length, mut encoded) = (model.encoded_len(), Vec::new());
    if length > i32::MAX as usize {
        return Err(refusal("the graph takes more than protobuf's limit of 2 GiB").into());
    }
    encoded.try_reserve_exact(length).map_err(|_| Diagnostic::out_of_memory(length))?;
    model.encode_raw(&mut encoded);
    Ok(folder.save(|out| out.write_all(&encoded))?)
}

fn main_graph(graph: &Graph, operators: &dyn Lower) -> Result<(GraphProto, i64), Diagnostics> {
    let Lowered { program, checks, first_writer } = ge_prim::lower_graph(graph, operators)?;
    if let Some(writer) = first_writer {
        let message = format!("{} writes in place, and an ONNX model has no state", writer.op_type);
        return Err(refusal(message).at_origin(Some(&writer)).into());
    }
    let mut origins = checks.iter().filter_map(|&check| program[check].origin.as_deref());
    if let Some(origin) = origins.find(|origin| origin.op_type == "Assert") {
        return Err(refusal("ONNX has no Assert").at_origin(Some(origin)).into());
    }
    let (input_names, output_names) = boundary_names(graph);
    let describe = |name: &str, value: ValueId, advice: &str| {
        let desc = program.desc(value);
        let dimension = |extent: &Extent| Dimension {
            dim_value: extent.fixed().map(|length| length as i64),
            dim_param: matches!(extent, Extent::Named(_)).then(|| extent.to_string()),
        };
        let shape = desc.shape.extents().map(|extents| extents.iter().map(dimension).collect());
        let info = match shape {
            Some(_) => value_info(name, desc.data_type, shape),
            None => Err(refusal(format!("a model must state the rank of {name:?}: {advice}"))),
        };
        info.map_err(|fault| fault.at_origin(program[value].origin.as_deref()))
    };
    let advice = "give it a `shape`, with a name or -1 for each length that varies";
    let input = input_names.iter().zip(&program.inputs).map(|(name, &v)| describe(name, v, advice));
    let input = input.collect::<Result<_>>()?;

    let placement = Placement::new(&program)?;
    let opset =
        program.values.iter().filter_map(composites::least_opset).max().unwrap_or(LEAST_OPSET);
    let mut exporter = Exporter {
        program: &program,
        placement: &placement,
        out: OnnxWriter::new(input_names.iter().chain(&output_names)),
        wires: vec![Vec::new(); program.values.len()],
        symbols: vec![FxHashMap::default()],
    };
    for (name, &value) in input_names.iter().zip(&program.inputs) {
        exporter.wires[value.index()] = vec![Wire::new(name, program[value].data_type())];
    }
    exporter.values(placement.outermost())?;
    let mut output = Vec::new();
    for (name, &value) in output_names.iter().zip(&program.outputs) {
        output.push(describe(name, value, "it depends on the values of a run")?);
        exporter.out.identity(&exporter.wires[value.index()][0], name);
    }
    let name = if graph.name.is_empty() { "graph" } else { &graph.name }.to_owned();
    Ok((GraphProto { name, input, output, ..exporter.out.finish() }, opset))
}

/// An input or a node's only output is named after the node, and any other output `node:k`.
fn boundary_names(graph: &Graph) -> (Vec<String>, Vec<String>) {
    let mut taken = FxHashSet::from_iter([String::new()]);
    let mut claim = |mut name: String| {
        let length = name.len();
        while !taken.insert(name.clone()) {
            name = format!("{}_{}", &name[..length], taken.len() + name.len());
        }
        name
    };
    let inputs = graph.inputs().into_iter().map(|id| claim(graph[id].name().to_string())).collect();
    let output = |result: ge_ir::Outlet| match &graph[result.node] {
        node if node.outputs().len() == 1 && !node.is_input() => claim(node.name().to_string()),
        _ => claim(graph.tensor_name(result)),
    };
    (inputs, graph.results().into_iter().map(output).collect())
}

impl Exporter<'_> {
    fn values(&mut self, values: &[ValueId]) -> Result<()> {
        for &id in values {
            let value = &self.program[id];
            if let Some(origin) = &value.origin {
                self.out.stem = origin.name.clone();
            }
            let written = self.value(id).map_err(|fault| fault.at_origin(value.origin.as_deref()));
            self.wires[id.index()] = written?;
        }
        Ok(())
    }

    fn wire(&self, value: ValueId) -> Wire {
        self.wires[value.index()][0].clone()
    }
}
