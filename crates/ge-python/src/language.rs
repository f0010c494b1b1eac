//! Headers as Python source, and the `ge` command.

use std::ffi::OsString;
use std::path::PathBuf;

use ge_opdef::Registry;
use ge_opdef::generate::{Prototypes, python};
use pyo3::prelude::*;

use crate::error::Result;

/// A module's source, and the warnings about its headers.
fn source(registry: &Registry) -> (String, Vec<String>) {
    let warnings = registry.warnings().iter().map(ToString::to_string).collect();
    (python::module(registry, Prototypes::Embedded), warnings)
}

#[pyfunction]
fn source_of_headers(paths: Vec<PathBuf>) -> Result<(String, Vec<String>)> {
    Ok(source(&Registry::salvage(&paths)?))
}

#[pyfunction]
fn source_of_text(text: &str) -> Result<(String, Vec<String>)> {
    Ok(source(&Registry::salvage_text(text)?))
}

#[pyfunction]
fn command_line(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| ge_cli::main(words))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(source_of_headers, module)?)?;
    module.add_function(wrap_pyfunction!(source_of_text, module)?)?;
    module.add_function(wrap_pyfunction!(command_line, module)?)
}
