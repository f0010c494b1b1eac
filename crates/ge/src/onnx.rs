//! ONNX models as graphs of GE operators.

use std::path::Path;

use ge_formats::WeightFiles;

use crate::{Graph, Result};

/// Imports a model's file. Weights in other files are read only from inside its folder.
///
/// One error lists all the operators that cannot be imported.
pub fn load(path: impl AsRef<Path>) -> Result<Graph> {
    Ok(ge_formats::onnx::load(path.as_ref())?.into())
}

/// Imports a model from the contents of its file. The graph keeps them as its weights, uncopied.
pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Graph> {
    Ok(ge_formats::onnx::import(bytes::Bytes::from_owner(bytes), &WeightFiles::default())?.into())
}

/// Writes the graph as an ONNX model of opset 19, replacing any old file in one step.
///
/// Variables become constants of their initial values. What ONNX cannot say, such as a variable
/// update, is refused with the node's name. Weights past 2 GiB go to the folder `<path>.weights`.
pub fn export(graph: &Graph, path: impl AsRef<Path>) -> Result<()> {
    let most_inline = ge_formats::WriteOptions::default().most_inline;
    let graph = crate::run::structured(graph.ir())?;
    ge_formats::onnx::export(&graph, &crate::operators::Operators, path.as_ref(), most_inline)
}
