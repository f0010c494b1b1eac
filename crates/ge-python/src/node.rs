//! `Node`.

use pyo3::prelude::*;

use crate::attrs;
use crate::classes::{self, Import};
use crate::error::{Result, guard};

static SOURCE: Import = Import::new("ge.graph.node", "Source");

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

/// One operator in a `Graph`. Every method raises `GeError` once the node has been removed.
#[pyclass(frozen, eq, hash, module = "ge.graph.node")]
#[derive(PartialEq, Eq, Hash)]
pub struct Node(pub ge::Node);

fn port(index: Object<'_, '_>) -> Result<usize> {
    classes::natural("a port", index)
}

#[pymethods]
impl Node {
    /// The name, which is unique within the node's graph or subgraph.
    #[getter]
    fn name(&self) -> Result<String> {
        Ok(self.0.name()?)
    }

    /// The operator, such as `Add`.
    #[getter(r#type)]
    fn op_type(&self) -> Result<String> {
        Ok(self.0.op_type()?)
    }

    /// The file and line that made the node, or `None` if they are not known.
    #[getter]
    fn source<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        let Some(source) = self.0.source()? else { return Ok(None) };
        Ok(Some(SOURCE.get(py)?.call1((&*source.file, source.line))?))
    }

    /// The number of inputs, unconnected ones included.
    fn get_inputs_size(&self) -> Result<usize> {
        Ok(self.0.input_count()?)
    }

    /// The number of outputs.
    fn get_outputs_size(&self) -> Result<usize> {
        Ok(self.0.output_count()?)
    }

    /// The node and output that feed an input, or `(None, -1)` if it is unconnected.
    fn get_in_data_nodes_and_port_indexes(
        &self,
        index: Object<'_, '_>,
    ) -> Result<(Option<Self>, i64)> {
        let producer = self.0.producer(port(index)?)?;
        Ok(producer.map_or((None, -1), |(node, output)| (Some(Self(node)), output as i64)))
    }

    /// The nodes and inputs that an output feeds.
    fn get_out_data_nodes_and_port_indexes(
        &self,
        index: Object<'_, '_>,
    ) -> Result<Vec<(Self, usize)>> {
        let consumers = self.0.consumers(port(index)?)?;
        Ok(consumers.into_iter().map(|(node, input)| (Self(node), input)).collect())
    }

    /// The nodes that a control edge makes this one wait for.
    fn get_in_control_nodes(&self) -> Result<Vec<Self>> {
        Ok(self.0.control_inputs()?.into_iter().map(Self).collect())
    }

    /// The nodes that a control edge makes wait for this one.
    fn get_out_control_nodes(&self) -> Result<Vec<Self>> {
        Ok(self.0.control_outputs()?.into_iter().map(Self).collect())
    }

    /// Whether the attribute is set, or has a default in the prototype.
    fn has_attr(&self, key: &str) -> Result<bool> {
        Ok(self.0.attr(key)?.is_some())
    }

    /// An attribute. Raises `GeError` if the node has none of that name.
    fn get_attr<'py>(&self, py: Python<'py>, key: &str) -> Result<Bound<'py, PyAny>> {
        attrs::required(py, self.0.attr(key)?, &self.0, key)
    }

    /// Sets an attribute. One that the prototype declares must have the declared type.
    fn set_attr(&self, key: &str, value: Object<'_, '_>) -> Result<()> {
        Ok(self.0.set_attr(key, attrs::from_python(value, None)?)?)
    }

    /// An attribute of an input's descriptor.
    fn get_input_attr<'py>(&self, name: &str, index: Object<'_, 'py>) -> Result<Bound<'py, PyAny>> {
        let owner = format_args!("input {index} of {:?}", self.0);
        attrs::required(index.py(), self.0.input_attr(name, port(index)?)?, &owner, name)
    }

    /// An attribute of an output's descriptor.
    fn get_output_attr<'py>(
        &self,
        name: &str,
        index: Object<'_, 'py>,
    ) -> Result<Bound<'py, PyAny>> {
        let owner = format_args!("output {index} of {:?}", self.0);
        attrs::required(index.py(), self.0.output_attr(name, port(index)?)?, &owner, name)
    }

    /// Sets an attribute of an input's descriptor.
    fn set_input_attr(
        &self,
        name: &str,
        index: Object<'_, '_>,
        value: Object<'_, '_>,
    ) -> Result<()> {
        Ok(self.0.set_input_attr(name, port(index)?, attrs::from_python(value, None)?)?)
    }

    /// Sets an attribute of an output's descriptor.
    fn set_output_attr(
        &self,
        name: &str,
        index: Object<'_, '_>,
        value: Object<'_, '_>,
    ) -> Result<()> {
        Ok(self.0.set_output_attr(name, port(index)?, attrs::from_python(value, None)?)?)
    }

    /// What is declared of an input, completed from the output that feeds it.
    fn get_input_desc<'py>(&self, index: Object<'_, 'py>) -> Result<Bound<'py, PyAny>> {
        let (py, index) = (index.py(), port(index)?);
        classes::tensor_desc_to_python(py, &guard(py, || self.0.input_desc(index))?)
    }

    /// What is declared of an output, completed by inference as far as that succeeds.
    fn get_output_desc<'py>(&self, index: Object<'_, 'py>) -> Result<Bound<'py, PyAny>> {
        let (py, index) = (index.py(), port(index)?);
        classes::tensor_desc_to_python(py, &guard(py, || self.0.output_desc(index))?)
    }

    /// Declares an input's type, shape and layout.
    fn update_input_desc(&self, index: Object<'_, '_>, desc: Object<'_, '_>) -> Result<()> {
        Ok(self.0.update_input_desc(port(index)?, classes::tensor_desc(desc)?)?)
    }

    /// Declares an output's type, shape and layout.
    fn update_output_desc(&self, index: Object<'_, '_>, desc: Object<'_, '_>) -> Result<()> {
        Ok(self.0.update_output_desc(port(index)?, classes::tensor_desc(desc)?)?)
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}
