//! The studies of `ge.debug`, as plain tuples. Each ends with its report as text.

use std::path::PathBuf;

use ge::debug::{Debugger, Origin, Precision, Recording};
use ge_formats::onnx::marks;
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
    let (graph, is_named) = (graph.0.clone(), inputs.hasattr("keys")?);
    let is_fed = |name: &str| is_named && inputs.contains(name).unwrap_or(false);
    let wider = marks::feeding_any(&graph.ir(), is_fed).map_err(ge::Error::from)?;
    let graph = wider.map_or(graph, Into::into);
    let signature = FeedSpecs::of(&graph.ir());
    let values = if is_named {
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
            Debugger::new(&graph, tensors).variables(&variables).interrupted_by(is_interrupted);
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

fn precision(data_type: &Bound<'_, PyAny>) -> Result<Precision> {
    let found = classes::data_type(data_type)?;
    let refusal =
        || Error::invalid(format!("`data_type` must be float16 or bfloat16, got {found}"));
    Precision::of(found).ok_or_else(refusal)
}

#[pyfunction]
fn record(
    graph: &Graph,
    inputs: &Bound<'_, PyAny>,
    variables: Option<&Bound<'_, PyAny>>,
    folder: PathBuf,
    data_type: Option<&Bound<'_, PyAny>>,
) -> Result<()> {
    let precision = data_type.map(precision).transpose()?;
    study(graph, inputs, variables, None, |it| it.record(folder, precision))
}

type ComparedRow = (NodePlace, usize, f64, f64, Vec<usize>, f64, f64, Vec<NodePlace>);
type Compared = (Vec<ComparedRow>, Vec<(String, String)>, String);

/// `tensors` is a path or a mapping.
#[pyfunction]
fn compare(
    graph: &Graph,
    inputs: &Bound<'_, PyAny>,
    variables: Option<&Bound<'_, PyAny>>,
    tensors: &Bound<'_, PyAny>,
) -> Result<Compared> {
    let lend = |(name, value): (String, Bound<'_, PyAny>)| {
        let tensor = crate::feeds::tensor(&value, ge::DataType::Undefined);
        Ok((name.clone(), tensor.map_err(|error| error.within(value.py(), &format!("{name:?}")))?))
    };
    let recording = match tensors.extract::<PathBuf>() {
        Ok(path) => Recording::open(path)?,
        Err(_) if !tensors.hasattr("items")? => {
            return Err(Error::expected("`tensors`", "a folder or a dict", tensors));
        }
        Err(_) => {
            classes::entries("`tensors`", tensors)?.into_iter().map(lend).collect::<Result<_>>()?
        }
    };
    let outcome = study(graph, inputs, variables, None, |it| it.compare(&recording))?;
    let rows = outcome.rows.iter().map(|row| {
        let (index, unrecorded) = (row.position.clone(), row.unrecorded.iter().map(site).collect());
        let node = site(&row.node);
        (node, row.output, row.error, row.growth, index, row.expected, row.found, unrecorded)
    });
    Ok((rows.collect(), outcome.unused.clone(), outcome.to_string()))
}

type Rehearsed<'py> =
    (Vec<(NodePlace, usize, f64, f64, f64)>, Vec<Bound<'py, PyAny>>, Vec<f64>, String);

#[pyfunction]
fn rehearse<'py>(
    graph: &Graph,
    inputs: &Bound<'py, PyAny>,
    variables: Option<&Bound<'py, PyAny>>,
    data_type: &Bound<'py, PyAny>,
) -> Result<Rehearsed<'py>> {
    let precision = precision(data_type)?;
    let outcome = study(graph, inputs, variables, None, |it| it.rehearse(precision))?;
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
    m.add_function(wrap_pyfunction!(rehearse, m)?)?;
    m.add_function(wrap_pyfunction!(record, m)?)?;
    m.add_function(wrap_pyfunction!(compare, m)?)?;
    m.add_function(wrap_pyfunction!(profile, m)?)
}
