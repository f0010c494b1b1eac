//! ONNX models as graphs of GE operators.

use std::path::Path;

use crate::{Graph, Result};

/// Imports a model's file. Weights in other files are mapped, and only from inside its folder.
///
/// One error lists all the operators that cannot be imported.
pub fn load(path: impl AsRef<Path>) -> Result<Graph> {
    Ok(ge_formats::onnx::load(path.as_ref())?.into())
}

/// Imports a model from the contents of its file. The graph keeps them as its weights, uncopied.
pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Graph> {
    Ok(ge_formats::onnx::import(bytes::Bytes::from_owner(bytes), None)?.into())
}
