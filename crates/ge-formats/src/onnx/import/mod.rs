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
mod survey;
mod tensors;
mod value;
mod walk;

use std::path::Path;

use bytes::Bytes;
use ge_ir::{Code, Diagnostic, Extent, Graph, Result, Shape, TensorDesc};
use prost::Message;

use self::builder::Emitter;
use self::tensors::TensorReader;
use self::value::OnnxValue;
use self::walk::{Importer, Namespace};
use super::proto::{Dimension, ModelProto, ValueInfoProto};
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
    let functions = survey::survey(&model, proto)?;
    let name = if proto.name.is_empty() { "graph" } else { &proto.name };
    let importer =
        Importer { builder: Emitter::new(name), tensors: TensorReader::new(files), functions };

    let mut scope = Namespace::outermost(survey::opset(&model.opset_import)?);
    importer.define_initializers(proto, &mut scope)?;
    for input in &proto.input {
        // An input with an initializer is a weight, which old exporters list among the inputs.
        if !matches!(scope.get(&input.name), Some(OnnxValue::Constant(_))) {
            let desc = declared(input).map_err(|error| about(error, "input", &input.name))?;
            let outlet = importer.builder.parameter(&input.name, desc)?;
            scope.define(&input.name, importer.builder.computed(outlet))?;
        }
    }
    let values = importer.walk_graph(proto, &mut scope)?;
    if values.is_empty() {
        return Err(malformed("the ONNX graph has no outputs"));
    }
    let outputs = proto.output.iter().zip(&values).map(|(output, value)| {
        let named = importer.builder.named_output(&output.name, value);
        named.map_err(|error| about(error, "output", &output.name))
    });
    let outputs = outputs.collect::<Result<_>>()?;
    Ok(importer.builder.finish(outputs))
}

/// The type and shape that a graph declares for one of its values.
fn declared(info: &ValueInfoProto) -> Result<TensorDesc> {
    let value_type = info.value_type.as_ref().ok_or_else(|| malformed("it has no type"))?;
    let Some(tensor) = &value_type.tensor_type else {
        return Err(unsupported("only tensors can be fed, not sequences, optionals or maps"));
    };
    let extent = |dim: &Dimension| match (dim.dim_value, dim.dim_param.as_deref()) {
        (Some(length), _) => Extent::from(length),
        (None, None | Some("" | "?" | "None")) => Extent::Unknown,
        (None, Some(name)) => Extent::from(name),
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
