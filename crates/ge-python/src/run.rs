//! `compile`, `CompiledGraph`, and the handle inside a Python `Session`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ge::{CompileOptions, DataType, Tensor};
use ge_engine::Hooks;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::error::{Error, Result, guard};
use crate::feeds::{self, FeedSpecs};
use crate::graph::Graph;
use crate::{arrays, classes, custom, gil};

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_class::<CompiledGraph>()?;
    m.add_class::<Session>()?;
    m.add_function(wrap_pyfunction!(accept_options, m)?)?;
    m.add_function(wrap_pyfunction!(compile, m)?)
}

/// Logs GE's options, none of which means anything without a device.
#[pyfunction]
fn accept_options(options: Option<Object<'_, '_>>) -> Result<()> {
    ge::log::init();
    let Some(options) = options else { return Ok(()) };
    for (key, value) in classes::entries("the options", options)? {
        tracing::info!(target: "ge::options", "option {key}={value} is accepted, and has no effect on a CPU");
    }
    Ok(())
}

/// Compiles a snapshot of `graph`, or raises one `GeError` that lists its problems.
///
/// `threads` caps the threads of a run. With `optimize=False` the plain reference evaluator runs
/// the graph. `outputs` names the tensors to return instead, each as `"node:0"`. The graph has
/// variables of its own unless it is given a `session` to share them with.
#[pyfunction]
#[pyo3(signature = (graph, *, threads=None, optimize=true, outputs=None, session=None))]
fn compile(
    py: Python<'_>,
    graph: &Graph,
    threads: Option<Object<'_, '_>>,
    optimize: bool,
    outputs: Option<Vec<String>>,
    session: Option<Object<'_, '_>>,
) -> Result<CompiledGraph> {
    let mut options = CompileOptions::new().optimize(optimize);
    if let Some(threads) = threads {
        options = options.threads(classes::natural("`threads`", threads)?);
    }
    if let Some(outputs) = outputs {
        options = options.outputs(outputs);
    }
    if let Some(session) = session {
        let handle = session.getattr("_handle").ok().and_then(|h| h.cast_into::<Session>().ok());
        let handle = handle.ok_or_else(|| Error::expected("`session`", "a Session", session))?;
        options = options.session(&handle.get().0);
    }
    guard(py, || options.compile(&graph.0).map(CompiledGraph::from))
}

/// A graph that is ready to run, from any number of threads.
///
/// Call it with arrays, by position in input-index order or by input name. It returns a list of
/// fresh arrays. A number or a list is converted to the input's type; an array must have it.
#[pyclass(frozen, weakref, module = "ge")]
pub struct CompiledGraph {
    pub inner: ge::CompiledGraph,
    pub signature: FeedSpecs,
}

impl From<ge::CompiledGraph> for CompiledGraph {
    fn from(inner: ge::CompiledGraph) -> Self {
        Self { signature: FeedSpecs::of(inner.ir()), inner }
    }
}

impl CompiledGraph {
    /// `named` may also feed inputs that have a default.
    fn execute_named<'py>(
        &self,
        values: feeds::Values<'py>,
        named: Object<'_, 'py>,
    ) -> Result<Bound<'py, PyList>> {
        let py = named.py();
        let refusal = match self.signature.arrange(values.clone(), named) {
            Ok(values) => return self.execute(py, &values),
            Err(refusal) => refusal,
        };
        let optional = self.inner.optional_input_names().iter().map(String::as_str);
        let fed: Vec<_> = optional.filter(|name| named.contains(name).unwrap_or(false)).collect();
        if fed.is_empty() {
            return Err(refusal);
        }
        let wider = Self::from(guard(py, || self.inner.feeding(&fed))?);
        wider.execute(py, &wider.signature.arrange(values, named)?)
    }

    fn execute<'py>(
        &self,
        py: Python<'py>,
        values: &[Bound<'py, PyAny>],
    ) -> Result<Bound<'py, PyList>> {
        let mut feeds = self.signature.feed(values)?;
        let tensors = &mut feeds.tensors[..];
        let results = gil::interruptible(py, |is_interrupted| {
            let is_interrupted = Some(is_interrupted);
            let hooks = Hooks { is_interrupted, copies_shared_tensors: true, ..Hooks::default() };
            self.inner.run_with_hooks(tensors, hooks)
        });
        let results = results.inspect_err(|_| _ = feeds.write_back())?;
        let outputs = PyList::empty(py);
        for result in results {
            outputs.append(arrays::into_array(py, result)?)?;
        }
        feeds.write_back()?;
        Ok(outputs)
    }
}

#[pymethods]
impl CompiledGraph {
    #[pyo3(signature = (*inputs, **named))]
    fn __call__<'py>(
        &self,
        inputs: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> Result<Bound<'py, PyList>> {
        let values = inputs.iter().collect();
        match named {
            Some(named) => self.execute_named(values, named),
            None => self.execute(inputs.py(), &values),
        }
    }

    /// Runs the graph on a mapping from input names to arrays.
    fn run<'py>(&self, mapping: Object<'_, 'py>) -> Result<Bound<'py, PyList>> {
        self.execute_named(Default::default(), mapping)
    }

    /// The names of the input nodes, in index order.
    #[getter]
    fn input_names(&self) -> &[String] {
        self.inner.input_names()
    }

    /// The names of the results, each as `"node:0"`.
    #[getter]
    fn output_names(&self) -> &[String] {
        self.inner.output_names()
    }

    /// Copies of these variables or, with no names, of all that have a value.
    #[pyo3(signature = (names=None))]
    fn get_variables<'py>(
        &self,
        py: Python<'py>,
        names: Option<Vec<String>>,
    ) -> Result<Bound<'py, PyDict>> {
        get_variables(py, &self.inner.session(), names)
    }

    /// Sets all these variables, or none. Each value must fit its variable's declaration.
    fn set_variables(&self, mapping: Object<'_, '_>) -> Result<()> {
        set_variables(&self.inner.session(), mapping)
    }

    /// Writes every variable that has a value to a safetensors file, in one step.
    fn save_variables(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        guard(py, || self.inner.save_variables(path))
    }

    /// Sets all the variables that a safetensors file names, or none.
    fn load_variables(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        guard(py, || self.inner.load_variables(path))
    }

    fn __repr__(&self) -> String {
        let (inputs, outputs) = (self.input_names(), self.output_names());
        format!("CompiledGraph({:?}, {inputs:?} -> {outputs:?})", self.inner.ir().name)
    }
}

fn get_variables<'py>(
    py: Python<'py>,
    session: &ge::Session,
    names: Option<Vec<String>>,
) -> Result<Bound<'py, PyDict>> {
    let names = names.as_ref().map(|names| names.iter().map(String::as_str).collect::<Vec<_>>());
    named_arrays(py, &guard(py, || session.get_variables(names.as_deref()))?)
}

fn named_arrays<'py>(
    py: Python<'py>,
    tensors: &BTreeMap<String, Tensor>,
) -> Result<Bound<'py, PyDict>> {
    let values = PyDict::new(py);
    for (name, tensor) in tensors {
        values.set_item(name, arrays::to_array(py, tensor)?)?;
    }
    Ok(values)
}

fn set_variables(session: &ge::Session, mapping: Object<'_, '_>) -> Result<()> {
    let (py, mut values) = (mapping.py(), BTreeMap::<String, Tensor>::new());
    for (name, value) in classes::entries("the variables", mapping)? {
        let data_type = guard(py, || session.variable_type(&name))?.unwrap_or(DataType::Undefined);
        let tensor = feeds::tensor(&value, data_type);
        let tensor = tensor.map_err(|error| error.within(py, &format!("variable {name:?}")))?;
        values.insert(name, tensor);
    }
    let values: Vec<_> = values.iter().map(|(name, value)| (name.as_str(), value)).collect();
    guard(py, || session.set_variables(&values))
}

#[pyclass(frozen, module = "ge._native")]
pub struct Session(pub ge::Session);

fn graph_id(object: Object<'_, '_>) -> Result<u32> {
    let id = classes::natural("`graph_id`", object)?;
    id.try_into()
        .map_err(|_| Error::invalid(format!("`graph_id` is out of range for uint32: {id}")))
}

#[pymethods]
impl Session {
    #[new]
    fn new() -> Self {
        Self(ge::Session::new())
    }

    fn add_graph(&self, id: Object<'_, '_>, graph: &Graph) -> Result<()> {
        let (py, id) = (id.py(), graph_id(id)?);
        guard(py, || self.0.add_graph(id, &graph.0))
    }

    fn remove_graph(&self, id: Object<'_, '_>) -> Result<()> {
        Ok(self.0.remove_graph(graph_id(id)?)?)
    }

    fn graph(&self, id: Object<'_, '_>) -> Result<CompiledGraph> {
        Ok(self.0.graph(graph_id(id)?)?.into())
    }

    fn get_variables<'py>(
        &self,
        py: Python<'py>,
        names: Option<Vec<String>>,
    ) -> Result<Bound<'py, PyDict>> {
        get_variables(py, &self.0, names)
    }

    fn set_variables(&self, mapping: Object<'_, '_>) -> Result<()> {
        set_variables(&self.0, mapping)
    }

    fn save_variables(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        guard(py, || self.0.save_variables(path))
    }

    fn load_variables(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        guard(py, || self.0.load_variables(path))
    }

    fn on_save(&self, py: Python<'_>, callback: Py<PyAny>) {
        let callback = move |graph_id: u32, tensors: &BTreeMap<String, Tensor>| {
            custom::in_python(|py| {
                let callback = callback.bind(py);
                match callback.call1((graph_id, named_arrays(py, tensors)?)) {
                    // It does not fail the run, but it must be seen.
                    Err(error) if error.is_instance_of::<PyException>(py) => {
                        error.write_unraisable(py, Some(callback));
                        Ok(())
                    }
                    outcome => Ok(outcome.map(drop)?),
                }
            })
        };
        py.detach(|| self.0.on_save(callback));
    }
}
