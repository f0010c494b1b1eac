//! Reads an ONNX model as a graph of GE operators.
//!
//! [`survey`] refuses a model with unknown operators before any work is done. [`walk`] then visits
//! the nodes, inlining functions, and [`ops`] says what each becomes.

#[macro_use]
mod builder;
mod call;
mod idioms;
mod ops;
mod order;
mod sequence;
mod survey;
mod tensors;
mod value;
mod walk;

use std::path::Path;
use std::rc::Rc;

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Extent, Graph, Result, Shape, TensorDesc};
use prost::Message;

use self::builder::Emitter;
pub(super) use self::builder::prototype;
use self::tensors::TensorReader;
use self::value::{Defaulted, OnnxValue};
use self::walk::{Importer, Namespace};
use super::marks::{self, SharedName};
use super::proto::{Dimension, GraphProto, ModelProto, ValueInfoProto};
use super::types::data_type;
use crate::WeightFiles;

/// Whether a file starts as an ONNX model does, with its IR version. No GE format starts so.
pub fn is_model(file: &[u8]) -> bool {
    const VERSION_KEY: u8 = 1 << 3;
    file.first() == Some(&VERSION_KEY)
}

pub fn load(path: &Path) -> Result<Graph> {
    import(crate::disk::read(path)?, &WeightFiles::beside(path, false)).map_err(|mut error| {
        error.message = format!("{}: {}", path.display(), error.message);
        error
    })
}

/// Imports a serialised model. The graph's weights are views of `bytes` and of its external `files`.
pub fn import(bytes: Bytes, files: &WeightFiles) -> Result<Graph> {
    let model = ModelProto::decode(bytes.clone()).map_err(|error| {
        let text = error.to_string();
        let cause = text.rsplit(": ").next().unwrap_or_default();
        let cause = crate::protobuf::locate_fault(&bytes, &[]).unwrap_or(cause.into());
        malformed(format!("this is not an ONNX model, or it is damaged or cut short: {cause}"))
    })?;
    let proto = model.graph.as_ref().ok_or_else(|| malformed("the ONNX model has no graph"))?;
    let (graph, is_wrong) = convert(&model, proto, files, true)?;
    if is_wrong && !SharedName::all_in(&graph).is_empty() {
        // The fault may be only that axes of one name cannot have one length.
        if let Ok((parted, false)) = convert(&model, proto, files, false) {
            return Ok(parted);
        }
    }
    Ok(graph)
}

/// The graph, and whether one of its outputs is wrong whatever is fed. Unless axes `share_names`,
/// only the first of each name keeps it.
fn convert(
    model: &ModelProto,
    proto: &GraphProto,
    files: &WeightFiles,
    share_names: bool,
) -> Result<(Graph, bool)> {
    let functions = survey::survey(model, proto)?;
    let name = if proto.name.is_empty() { "graph" } else { &proto.name };
    let importer =
        Importer { builder: Emitter::new(name), tensors: TensorReader::new(files), functions };
    let builder = &importer.builder;

    let mut scope = Namespace::outermost(survey::opset(&model.opset_import)?);
    importer.define_initializers(proto, &mut scope)?;
    let defaulted = define_inputs(builder, proto, &mut scope, share_names)?;
    let values = importer.walk_graph(proto, &mut scope)?;
    if values.is_empty() {
        return Err(malformed("the ONNX graph has no outputs"));
    }
    let outputs = proto.output.iter().zip(&values).map(|(output, value)| {
        let named = builder.named_output(&output.name, value);
        named.map_err(|error| about(error, "output", &output.name))
    });
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    let is_wrong = outputs.iter().any(|&output| builder.is_wrong(output));
    // Sequences, and what else is no tensor, cannot be asked for.
    let names = proto.node.iter().flat_map(|node| &node.output);
    let tensors = names.filter_map(|name| Some((name, builder.outlet(scope.get(name)?).ok()?)));
    let tensors: Vec<_> = tensors.collect();

    let mut graph = importer.builder.finish(outputs);
    for (name, outlet) in tensors {
        if graph.find_tensor(name).ok() != Some(outlet) {
            marks::name_tensor(&mut graph, outlet, name);
        }
    }
    for id in graph.inputs() {
        graph[id].attrs.set(marks::LOOSE_NAMES, true);
    }
    for Defaulted { input, tensor, is_relied_on } in defaulted.iter().map(|input| &**input) {
        marks::make_default(&mut graph, input.node, tensor.clone(), !is_relied_on.get())?;
    }
    Ok((graph, is_wrong))
}

/// Adds the graph's inputs, and last those that have an initializer, which it returns.
fn define_inputs<'a>(
    builder: &Emitter,
    proto: &'a GraphProto,
    scope: &mut Namespace<'a>,
    share_names: bool,
) -> Result<Vec<Rc<Defaulted>>> {
    let (optional, required): (Vec<_>, Vec<_>) =
        proto.input.iter().partition(|input| scope.get(&input.name).is_some());
    let mut seen = rustc_hash::FxHashSet::default();
    for input in required {
        let mut desc = declared(input).map_err(|error| about(error, "input", &input.name))?;
        if let (Shape::Ranked(extents), false) = (&mut desc.shape, share_names) {
            let repeats = |extent: &&mut Extent| matches!(extent, Extent::Named(name) if !seen.insert(name.clone()));
            extents.iter_mut().filter(repeats).for_each(|extent| *extent = Extent::Unknown);
        }
        scope.define(&input.name, builder.computed(builder.parameter(&input.name, desc)?))?;
    }
    let mut defaulted = Vec::new();
    for input in optional {
        let Some(OnnxValue::Constant(constant)) = scope.get(&input.name) else { continue };
        let tensor = constant.tensor.clone();
        let fits = |desc: &TensorDesc| {
            desc.data_type == tensor.data_type() && desc.shape.allows(tensor.shape())
        };
        let desc = declared(input).ok().filter(fits).unwrap_or_else(|| tensor.desc());
        let outlet = builder.parameter(&input.name, desc)?;
        let value = Rc::new(Defaulted { input: outlet, tensor, is_relied_on: false.into() });
        scope.redefine(&input.name, OnnxValue::Defaulted(value.clone()));
        defaulted.push(value);
    }
    Ok(defaulted)
}

/// The type and shape that a graph declares for one of its values.
fn declared(info: &ValueInfoProto) -> Result<TensorDesc> {
    let value_type = info.value_type.as_ref().ok_or_else(|| malformed("it has no type"))?;
    let Some(tensor) = &value_type.tensor_type else {
        return Err(unsupported("only tensors can be fed, not sequences, optionals or maps"));
    };
    let extent = |dim: &Dimension| match (dim.dim_value, dim.dim_param.as_deref()) {
        (Some(length), _) => Extent::from(length),
        (None, Some(name)) if name != "None" && name.contains(char::is_alphabetic) => {
            Extent::from(name)
        }
        // Such as "?", "*" and "-1", which say only that the length is open.
        (None, _) => Extent::Unknown,
    };
    let shape = match &tensor.shape {
        Some(shape) => Shape::Ranked(shape.dim.iter().map(extent).collect()),
        None => Shape::AnyRank,
    };
    Ok(TensorDesc::new(data_type(tensor.elem_type.into())?, shape))
}

fn about(mut error: Diagnostic, kind: &str, name: &str) -> Diagnostic {
    error.message = format!("{kind} {name:?}: {}", error.message);
    error
}

fn malformed(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Parse, message)
}

fn unsupported(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Unsupported, message)
}
