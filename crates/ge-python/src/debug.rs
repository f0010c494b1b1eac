//! The studies of `ge.debug`, as plain tuples. Each ends with its report as text.

use ge::debug::{Debugger, Origin};
use pyo3::prelude::*;

use crate::arrays::to_array;
use crate::error::{Error, Result};
use crate::feeds::{FeedSpecs, Values};
use crate::graph::Graph;
use crate::{classes, operands};

/// A node's name, type, and file and line.
type NodePlace = (String, String, Option<(String, u32)>);

fn site(node: &Origin) -> NodePlace {
    let source = node.source.as_ref().map(|source| (source.file.to_string(), source.line));
    (node.name.to_string(), node.op_type.to_string(), source)
}

/// `inputs` is a list by position or a mapping by name.
fn study<T: Send>(
    graph: &Graph,
    inputs: &Bound<'_, PyAny>,
    variables: Option<&Bound<'_, PyAny>>,
    threads: Option<usize>,
    work: impl FnOnce(Debugger) -> ge::Result<T> + Send,
) -> Result<T> {
    let signature = FeedSpecs::of(&graph.0.ir());
    let values = if inputs.hasattr("keys")? {
        signature.arrange(Values::new(), inputs)?
    } else if inputs.is_instance_of::<pyo3::types::PyList>()
        || inputs.is_instance_of::<pyo3::types::PyTuple>()
    {
        inputs.try_iter()?.collect::<PyResult<_>>()?
    } else {
        return Err(Error::expected("`inputs`", "a list or a dict", inputs));
    };
    let feeds = signature.feed(&values)?;
    let tensors = &feeds.tensors[..];
    let entries = variables.map(|given| classes::entries("`variables`", given)).transpose()?;
    let held = entries
        .into_iter()
        .flatten()
        .map(|(name, value)| Ok((name, operands::tensor(&value, None)?)));
    let held = held.collect::<Result<Vec<_>>>()?;
    let variables: Vec<_> = held.iter().map(|(name, value)| (name.as_str(), value)).collect();
    crate::gil::interruptible(inputs.py(), |is_interrupted| {
        let debugger =
            Debugger::new(&graph.0, tensors).variables(&variables).interrupted_by(is_interrupted);
        work(threads.into_iter().fold(debugger, Debugger::threads))
    })
}

type Found = (NodePlace, usize, Vec<usize>, f64, usize, String);

#[pyfunction]
fn first_nonfinite(
    graph: &Graph,
    inputs: &Bound<'_, PyAny>,
    variables: Option<&Bound<'_, PyAny>>,
    nan_only: bool,
) -> Result<Option<Found>> {
    let found = study(graph, inputs, variables, None, |it| {
        if nan_only { it.first_nan() } else { it.first_nonfinite() }
    })?;
    Ok(found.map(|it| {
        (site(&it.node), it.output, it.index.clone(), it.value, it.count, it.to_string())
    }))
}

type Rehearsed<'py> =
    (Vec<(NodePlace, usize, f64, f64, f64)>, Vec<Bound<'py, PyAny>>, Vec<f64>, String);

#[pyfunction]
fn rehearse_float16<'py>(
    graph: &Graph,
    inputs: &Bound<'py, PyAny>,
    variables: Option<&Bound<'py, PyAny>>,
) -> Result<Rehearsed<'py>> {
    let outcome = study(graph, inputs, variables, None, |it| it.rehearse_float16())?;
    let rows = outcome
        .rows
        .iter()
        .map(|row| (site(&row.node), row.output, row.error, row.growth, row.largest));
    let outputs = outcome.outputs.iter().map(|output| to_array(inputs.py(), output));
    Ok((
        rows.collect(),
        outputs.collect::<Result<_>>()?,
        outcome.output_errors.clone(),
        outcome.to_string(),
    ))
}

type Profiled = (
    Vec<(String, Vec<NodePlace>, usize, f64, usize)>,
    Vec<((String, u32), f64)>,
    f64,
    String,
    String,
);

#[pyfunction]
fn profile(graph: &Graph, inputs: &Bound<'_, PyAny>, threads: Option<usize>) -> Result<Profiled> {
    let times = study(graph, inputs, None, threads, |it| it.profile())?;
    let rows = times.rows.iter().map(|row| {
        (
            row.kernel.clone(),
            row.nodes.iter().map(site).collect(),
            row.calls,
            row.time.as_secs_f64(),
            row.tasks,
        )
    });
    let lines = times
        .by_line()
        .into_iter()
        .map(|(at, time)| ((at.file.to_string(), at.line), time.as_secs_f64()));
    Ok((
        rows.collect(),
        lines.collect(),
        times.total.as_secs_f64(),
        times.chrome_trace(),
        times.to_string(),
    ))
}

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_function(wrap_pyfunction!(first_nonfinite, m)?)?;
    m.add_function(wrap_pyfunction!(rehearse_float16, m)?)?;
    m.add_function(wrap_pyfunction!(profile, m)?)
}
