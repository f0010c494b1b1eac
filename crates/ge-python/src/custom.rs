//! Custom operators whose functions are written in Python.

use std::sync::Arc;

use ge::es::{Arguments, GraphBuilder};
use ge::{Code, Diagnostic, Tensor, TensorDesc};
use ge_ir::PortKind;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::builder::Builder;
use crate::classes::Import;
use crate::error::Result;
use crate::operator::Operator;
use crate::tensor_holder::{self, TensorHolder};
use crate::{arrays, attrs, classes, operands, site};

static GRAPH_BUILDER: Import = Import::new("ge.es.graph_builder", "GraphBuilder");

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_function(wrap_pyfunction!(define_composition, m)?)?;
    m.add_function(wrap_pyfunction!(define_gradient, m)?)?;
    m.add_function(wrap_pyfunction!(define_kernel, m)?)
}

/// Each function takes the list of inputs and the list of counts and attributes, and returns a list.
#[pyfunction]
fn define_composition(operator: &Operator, body: Py<PyAny>) -> Result<()> {
    let body = move |builder: &GraphBuilder, arguments: &Arguments<ge::es::TensorHolder>| {
        in_python(|py| {
            let owner =
                GRAPH_BUILDER.get(py)?.call_method1("_wrap", (Builder(builder.clone()),))?;
            let wrap = |t: &ge::es::TensorHolder| {
                Ok(TensorHolder::new(t.clone(), &owner).into_bound_py_any(py)?)
            };
            let (inputs, settings) = (inputs(py, arguments, wrap)?, settings(py, arguments)?);
            tensor_holder::list("the results", &body.bind(py).call1((inputs, settings, &owner))?)
        })
    };
    Ok(ge::es::define_composition(operator.def()?, site::locate, Box::new(body))?)
}

#[pyfunction]
fn define_kernel(operator: &Operator, infer: Py<PyAny>, run: Py<PyAny>) -> Result<()> {
    let infer = move |arguments: &Arguments<TensorDesc>| {
        in_python(|py| {
            let inputs = inputs(py, arguments, |desc| classes::tensor_desc_to_python(py, desc))?;
            let results = infer.bind(py).call1((inputs, settings(py, arguments)?))?;
            classes::items("the results", &results)?.iter().map(classes::tensor_desc).collect()
        })
    };
    let run = move |arguments: &Arguments<Tensor>| {
        in_python(|py| {
            let inputs = inputs(py, arguments, |tensor| arrays::to_array(py, tensor))?;
            let results = run.bind(py).call1((inputs, settings(py, arguments)?))?;
            classes::items("the results", &results)?
                .iter()
                .map(|r| operands::tensor(r, None))
                .collect()
        })
    };
    Ok(ge::es::define_kernel(operator.def()?, Arc::new(infer), Arc::new(run))?)
}

/// The function takes those two lists, and then the outputs and their gradients.
#[pyfunction]
fn define_gradient(operator: &Operator, gradient: Py<PyAny>) -> Result<()> {
    Ok(ge::es::custom_gradient(operator.def()?, move |arguments, outputs, grads| {
        in_python(|py| {
            let builder = Builder(outputs[0].builder().clone());
            let owner = GRAPH_BUILDER.get(py)?.call_method1("_wrap", (builder,))?;
            let wrap = |t: &ge::es::TensorHolder| TensorHolder::new(t.clone(), &owner);
            let inputs = inputs(py, arguments, |t| Ok(wrap(t).into_bound_py_any(py)?))?;
            let [outputs, grads] = [outputs, grads].map(|all| Vec::from_iter(all.iter().map(wrap)));
            let found =
                gradient.bind(py).call1((inputs, settings(py, arguments)?, outputs, grads))?;
            let each = |g: &Bound<'_, PyAny>| {
                (!g.is_none()).then(|| tensor_holder::one("a gradient", g)).transpose()
            };
            classes::items("the gradients", &found)?.iter().map(each).collect()
        })
    })?)
}

/// An exception becomes a diagnostic that keeps it, with its traceback, as the cause.
pub fn in_python<T>(call: impl FnOnce(Python<'_>) -> Result<T>) -> ge::Result<T> {
    crate::gil::attach(|py| {
        call(py).map_err(|error| {
            let exception = PyErr::from(error);
            let is_error = exception.is_instance_of::<pyo3::exceptions::PyException>(py);
            let code = if is_error { Code::Custom } else { Code::Interrupted };
            Diagnostic::new(code, exception.to_string()).with_cause(exception).into()
        })
    })
}

/// For each input of the prototype a value, `None` or a list.
fn inputs<'py, T>(
    py: Python<'py>,
    arguments: &Arguments<T>,
    convert: impl Fn(&T) -> Result<Bound<'py, PyAny>>,
) -> Result<Vec<Option<Bound<'py, PyAny>>>> {
    let input = |port: &ge_ir::PortDef| {
        let members = arguments.dynamic_input(&port.name).iter().map(&convert);
        let mut members = members.collect::<Result<Vec<_>>>()?;
        Ok(match port.kind {
            PortKind::Dynamic => Some(PyList::new(py, members)?.into_any()),
            _ => members.pop(),
        })
    };
    arguments.prototype().inputs.iter().map(input).collect()
}

/// The count of each dynamic output, and then the attributes.
fn settings<'py, T>(
    py: Python<'py>,
    arguments: &Arguments<T>,
) -> Result<Vec<Option<Bound<'py, PyAny>>>> {
    let def = arguments.prototype();
    let dynamic = def.outputs.iter().filter(|port| port.kind == PortKind::Dynamic);
    let counts = dynamic.map(|port| Some((arguments.output_count(&port.name) as i64).into()));
    let values = counts.chain(def.attrs.iter().map(|attr| arguments.attr(&attr.name).cloned()));
    values.map(|value| value.map(|value| attrs::to_python(py, &value)).transpose()).collect()
}
