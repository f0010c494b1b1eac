//! ONNX import and export.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::{Result, guard};
use crate::graph::Graph;

#[pyfunction]
fn onnx_from_file(py: Python<'_>, path: PathBuf) -> Result<Graph> {
    guard(py, || ge::onnx::load(path)).map(Graph)
}

#[pyfunction]
fn onnx_from_bytes(py: Python<'_>, bytes: PyBackedBytes) -> Result<Graph> {
    guard(py, || ge::onnx::from_bytes(bytes)).map(Graph)
}

#[pyfunction]
fn onnx_export(py: Python<'_>, graph: &Graph, path: PathBuf) -> Result<()> {
    guard(py, || ge::onnx::export(&graph.0, path))
}

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_function(wrap_pyfunction!(onnx_export, m)?)?;
    m.add_function(wrap_pyfunction!(onnx_from_file, m)?)?;
    m.add_function(wrap_pyfunction!(onnx_from_bytes, m)?)
}
