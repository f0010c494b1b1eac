//! Internal to ge-rs, with no stable interface: the extension module of the Python package.

mod arrays;
mod attrs;
mod builder;
mod classes;
mod comparison;
mod custom;
mod debug;
mod distributed;
mod dlpack;
mod error;
mod feeds;
mod gil;
mod gradients;
mod graph;
mod indexing;
mod language;
mod node;
mod onnx;
mod operands;
mod operator;
mod run;
mod site;
mod tensor_holder;

// Its symbols are exported from here, so that `ge toolkit` can make the C library of this one.
use ge_capi as _;
use pyo3::prelude::*;

#[pymodule]
fn _native(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add("__version__", env!("CARGO_PKG_VERSION"))?;
    m.add_class::<builder::Builder>()?;
    m.add_class::<node::Node>()?;
    m.add_class::<operator::Operator>()?;
    m.add_class::<tensor_holder::TensorHolder>()?;
    custom::register(m)?;
    distributed::register(m)?;
    debug::register(m)?;
    dlpack::register(m)?;
    gradients::register(m)?;
    graph::register(m)?;
    language::register(m)?;
    onnx::register(m)?;
    operands::register(m)?;
    run::register(m)?;
    site::register(m)?;
    // PyO3 lists every name as exported, but the package chooses what is.
    m.delattr("__all__")
}
