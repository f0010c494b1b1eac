//! `Graph`.

use std::path::PathBuf;

use ge::{Diagnostic, DumpFormat};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyString};

use crate::error::{Error, Result, guard, warn};
use crate::node::Node;
use crate::{attrs, classes};

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_class::<Graph>()?;
    m.add_function(wrap_pyfunction!(load, m)?)
}

/// Reads an `.air` file, a `ge_proto` or `ge_onnx` dump, or an ONNX model. The contents say which.
///
/// The graph does not depend on its files afterwards, unless `mmap` is true: weights in files of
/// their own are then mapped, and nothing may write into those files while the graph is in use.
#[pyfunction]
#[pyo3(signature = (path, *, mmap=false))]
fn load(py: Python<'_>, path: PathBuf, mmap: bool) -> Result<Graph> {
    let files = || ge::files::WeightFiles::beside(&path, mmap);
    let (graph, warnings) = guard(py, || ge::files::load_with_warnings(&path, &files(), true))?;
    warn(py, &warnings)?;
    Ok(Graph(graph))
}

/// PyO3's own conversion panics when memory runs out.
fn text<'py>(
    py: Python<'py>,
    graph: &ge::Graph,
    format: DumpFormat,
) -> Result<Bound<'py, PyString>> {
    let text = guard(py, || graph.dump_to_string(format))?;
    Ok(PyString::from_bytes(py, text.as_bytes())
        .map_err(|_| Diagnostic::out_of_memory(text.len()))?)
}

fn dump_format(number: i64) -> Result<DumpFormat> {
    match number {
        0 => Ok(DumpFormat::Onnx),
        1 => Ok(DumpFormat::Txt),
        2 => Ok(DumpFormat::Readable),
        _ => Err(Error::invalid(format!("{number} is not a DumpFormat"))),
    }
}

/// A graph of operators, to inspect, edit, check, dump, save and run.
#[pyclass(frozen, weakref, module = "ge.graph.graph")]
pub struct Graph(pub ge::Graph);

#[pymethods]
impl Graph {
    #[new]
    #[pyo3(signature = (name=Some("graph")), text_signature = "(name='graph')")]
    fn new(name: Option<&str>) -> Self {
        Self(ge::Graph::new(name.unwrap_or("graph")))
    }

    /// The graph's name.
    #[getter]
    fn name(&self) -> String {
        self.0.name()
    }

    /// The nodes in creation order, followed by those of the subgraphs at every depth.
    fn get_all_nodes(&self) -> Vec<Node> {
        self.0.all_nodes().into_iter().map(Node).collect()
    }

    /// The nodes in creation order, without those of subgraphs.
    fn get_direct_nodes(&self) -> Vec<Node> {
        self.0.nodes().into_iter().map(Node).collect()
    }

    /// The node of that name, here or failing that in a subgraph, or `None`.
    fn find_node_by_name(&self, name: &str) -> Option<Node> {
        self.0.find_node(name).map(Node)
    }

    /// An attribute of the graph. Raises `GeError` if it has none of that name.
    fn get_attr<'py>(&self, py: Python<'py>, key: &str) -> Result<Bound<'py, PyAny>> {
        attrs::required(py, self.0.attr(key), &self.0, key)
    }

    /// Sets an attribute of the graph.
    fn set_attr(&self, key: &str, value: &Bound<'_, PyAny>) -> Result<()> {
        Ok(self.0.set_attr(key, attrs::from_python(value, None)?)?)
    }

    /// Connects an output of `src` to an input of `dst` that has no edge.
    fn add_data_edge(
        &self,
        src: &Node,
        src_port: &Bound<'_, PyAny>,
        dst: &Node,
        dst_port: &Bound<'_, PyAny>,
    ) -> Result<()> {
        let output = classes::natural("`src_port`", src_port)?;
        Ok(self.0.add_data_edge(
            &src.0,
            output,
            &dst.0,
            classes::natural("`dst_port`", dst_port)?,
        )?)
    }

    /// Makes `src` run before `dst`.
    fn add_control_edge(&self, src: &Node, dst: &Node) -> Result<()> {
        Ok(self.0.add_control_edge(&src.0, &dst.0)?)
    }

    /// Removes a data edge or, if both ports are -1, a control edge.
    fn remove_edge(
        &self,
        src: &Node,
        src_port: &Bound<'_, PyAny>,
        dst: &Node,
        dst_port: &Bound<'_, PyAny>,
    ) -> Result<()> {
        if src_port.eq(-1)? && dst_port.eq(-1)? {
            return Ok(self.0.remove_control_edge(&src.0, &dst.0)?);
        }
        let output = classes::natural("`src_port` of a data edge", src_port)?;
        let input = classes::natural("`dst_port` of a data edge", dst_port)?;
        Ok(self.0.remove_data_edge(&src.0, output, &dst.0, input)?)
    }

    /// Removes a node with its edges, its subgraphs and its places among the outputs.
    fn remove_node(&self, node: &Node) -> Result<()> {
        Ok(self.0.remove_node(&node.0)?)
    }

    /// The subgraphs at every depth. An edit of one changes this graph.
    fn get_all_subgraphs(&self) -> Vec<Self> {
        self.0.subgraphs().into_iter().map(Self).collect()
    }

    /// The subgraph of that name, or `None`. An edit of it changes this graph.
    fn get_subgraph(&self, name: &str) -> Option<Self> {
        self.0.subgraph(name).map(Self)
    }

    /// Adds a copy of `graph` as a subgraph. Nodes that used a removed one of its name now use it.
    fn add_subgraph(&self, graph: &Self) -> Result<()> {
        Ok(self.0.add_subgraph(&graph.0)?)
    }

    /// Removes a subgraph, with those nested in it.
    fn remove_subgraph(&self, name: &str) -> Result<()> {
        Ok(self.0.remove_subgraph(name)?)
    }

    /// Raises one `GeError` that lists every problem that would stop the graph from running.
    ///
    /// What is merely suspect, such as a condition that is not a scalar, is a `UserWarning`.
    ///
    /// With `device`, what runs only here is a problem too: promotion, a type outside the list of
    /// GE's prototype, an operator that GE lacks, an assumed layout, and accesses to a variable that
    /// no edge orders. That goes by prototypes, and cannot know what one chip or release takes.
    #[pyo3(signature = (device=false))]
    fn check(&self, py: Python<'_>, device: bool) -> Result<()> {
        warn(py, &guard(py, || if device { self.0.check_for_device() } else { self.0.check() })?)
    }

    /// A copy with the same results, which has the casts, layouts and control edges that a device
    /// needs, and the bodies of composed operators in their place.
    ///
    /// Each problem that could not be mended is a `UserWarning`.
    fn for_device(&self, py: Python<'_>) -> Result<Self> {
        let converted = guard(py, || self.0.for_device())?;
        warn(py, &converted.left).map(|()| Self(converted.graph))
    }

    /// Writes a dump to `DUMP_GRAPH_PATH` or the current folder, and returns its path.
    ///
    /// The file's name ends in `suffix` or, if that is empty, in the graph's name.
    #[pyo3(signature = (format=2, suffix=""))]
    fn dump_to_file(&self, py: Python<'_>, format: i64, suffix: &str) -> Result<PathBuf> {
        let format = dump_format(format)?;
        guard(py, || self.0.dump_to_file(format, suffix))
    }

    /// The text that `dump_to_file` writes.
    #[pyo3(signature = (format=2))]
    fn dump_to_stream<'py>(&self, py: Python<'py>, format: i64) -> Result<Bound<'py, PyString>> {
        text(py, &self.0, dump_format(format)?)
    }

    /// Writes an `.air` file, replacing any old one in one step.
    fn save_to_air(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        guard(py, || self.0.save(path))
    }

    /// Becomes the graph in a file. Nodes taken from it before raise from then on.
    fn load_from_air(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        let loaded = load(py, path, false)?;
        guard(py, || self.0.replace(&loaded.0))
    }

    fn __str__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyString>> {
        text(py, &self.0, DumpFormat::Readable)
    }

    /// The picture that a notebook shows, or `None` for a large graph.
    fn _repr_svg_(&self, py: Python<'_>) -> Result<Option<String>> {
        guard(py, || Ok(ge::tools::svg(&self.0.ir())))
    }

    #[staticmethod]
    fn _decode(py: Python<'_>, bytes: PyBackedBytes) -> Result<Self> {
        guard(py, || ge::Graph::decode(bytes)).map(Self)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let encoded = guard(py, || self.0.encode())?;
        let bytes = PyBytes::new_with(py, encoded.len(), |bytes| {
            bytes.copy_from_slice(&encoded);
            Ok(())
        });
        let bytes = bytes.map_err(|_| Diagnostic::out_of_memory(encoded.len()))?;
        Ok((py.get_type::<Self>().getattr("_decode")?, (bytes,)))
    }

    fn __copy__(&self) -> Self {
        Self(self.0.clone())
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        self.__copy__()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}
