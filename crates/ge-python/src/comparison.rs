//! `==` and `!=` on tensors.
//!
//! They compare elements, but Python also calls them to find an object in a container, and then
//! asks the result for its truth. A result that was only asked that answers by identity, and takes
//! its node out again as it dies.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ge::es::Tentative;
use pyo3::prelude::*;
use pyo3::{IntoPyObjectExt, intern};

use crate::error::Result;
use crate::operands::{is_array_like, is_untyped};
use crate::tensor_holder::TensorHolder;

/// What makes a tensor fit to be the answer to a search.
pub struct Verdict {
    truth: bool,
    was_asked: AtomicBool,
    nodes: Tentative,
}

impl Verdict {
    pub fn truth(&self) -> bool {
        self.was_asked.store(true, Relaxed);
        self.truth
    }
}

impl Drop for Verdict {
    fn drop(&mut self) {
        if *self.was_asked.get_mut() {
            self.nodes.withdraw();
        }
    }
}

/// A comparison that could add no node, such as one of two builders' tensors. It has a truth, and
/// raises its error where it is used as a tensor.
#[pyclass(frozen, module = "ge._native")]
pub struct RefusedComparison {
    truth: bool,
    error: PyErr,
}

impl RefusedComparison {
    /// Fails if `object` is one.
    pub fn reject(object: &Bound<'_, PyAny>) -> PyResult<()> {
        object
            .cast_exact::<Self>()
            .map_or(Ok(()), |this| Err(this.get().error.clone_ref(this.py())))
    }
}

#[pymethods]
impl RefusedComparison {
    fn __bool__(&self) -> bool {
        self.truth
    }
}

/// The name of the bytecode that the calling frame is at.
fn instruction(py: Python<'_>) -> PyResult<String> {
    let frame = py.import(intern!(py, "sys"))?.call_method0(intern!(py, "_getframe"))?;
    let code = frame.getattr(intern!(py, "f_code"))?.getattr(intern!(py, "co_code"))?;
    let opcode = code.get_item(frame.getattr(intern!(py, "f_lasti"))?)?;
    py.import(intern!(py, "opcode"))?.getattr(intern!(py, "opname"))?.get_item(opcode)?.extract()
}

pub fn compare(
    this: &Bound<'_, TensorHolder>,
    other: &Bound<'_, PyAny>,
    for_equality: bool,
) -> Result<Py<PyAny>> {
    let (py, tensor) = (this.py(), this.get());
    let (instruction, is_tensor) =
        (instruction(py).unwrap_or_default(), other.is_instance_of::<TensorHolder>());
    if instruction == "CONTAINS_OP" || !(is_tensor || is_untyped(other) || is_array_like(other)?) {
        return Ok(py.NotImplemented());
    }
    let add = || tensor.with(if for_equality { "Equal" } else { "NotEqual" }, other);
    // `if x == 0` is a mistake, where `if x == y` asks whether they are one tensor.
    if instruction == "COMPARE_OP" && !is_tensor {
        return Ok(add()?.into_py_any(py)?);
    }
    let truth = this.is(other) == for_equality;
    Ok(match tensor.inner.builder().tentatively(add) {
        (Ok(mut result), nodes) => {
            result.verdict = Some(Box::new(Verdict { truth, was_asked: false.into(), nodes }));
            result.into_py_any(py)?
        }
        (Err(error), _) => RefusedComparison { truth, error: error.into() }.into_py_any(py)?,
    })
}
