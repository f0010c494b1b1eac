//! The handle inside a Python `GraphBuilder`, which passes itself as `owner`.

use ge::es::{GraphBuilder, InputSpec, InputType, VariableSpec};
use ge::{DataType, Shape, TensorDesc};
use pyo3::prelude::*;

use crate::error::{Error, Result, catch_panic, guard};
use crate::graph::Graph;
use crate::tensor_holder::{self, TensorHolder};
use crate::{attrs, classes, operands, site};

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

#[pyclass(frozen, module = "ge._native")]
pub struct Builder(pub GraphBuilder);

fn optional_shape(shape: Option<Object<'_, '_>>) -> Result<Shape> {
    Ok(shape.map(classes::shape).transpose()?.unwrap_or_default())
}

#[pymethods]
impl Builder {
    #[new]
    fn new(name: &str, strict: bool) -> Self {
        let builder = GraphBuilder::with_locator(name, site::locate);
        Self(if strict { builder.strict() } else { builder })
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[expect(clippy::too_many_arguments, reason = "they are those of `create_input`")]
    fn create_input(
        &self,
        owner: Object<'_, '_>,
        index: Object<'_, '_>,
        name: Option<&str>,
        op_type: &str,
        data_type: Object<'_, '_>,
        format: Object<'_, '_>,
        shape: Option<Object<'_, '_>>,
    ) -> Result<TensorHolder> {
        let input_type = InputType::of_operator(op_type)?;
        let desc = TensorDesc::new(classes::data_type(data_type)?, optional_shape(shape)?);
        let spec = InputSpec::from(desc).format(classes::format(format)?).input_type(input_type);
        let spec = name.into_iter().fold(spec, InputSpec::name);
        let input = self.0.create_input(classes::natural("`index`", index)?, spec)?;
        Ok(TensorHolder::new(input, owner))
    }

    fn create_inputs(
        &self,
        owner: Object<'_, '_>,
        num: Object<'_, '_>,
        start_index: Object<'_, '_>,
    ) -> Result<Vec<TensorHolder>> {
        let first = classes::natural("`start_index`", start_index)?;
        let inputs = self.0.create_inputs(classes::natural("`num`", num)?, first)?;
        Ok(inputs.into_iter().map(|input| TensorHolder::new(input, owner)).collect())
    }

    fn create_const(
        &self,
        owner: Object<'_, '_>,
        array: Object<'_, '_>,
        name: Option<&str>,
    ) -> Result<TensorHolder> {
        let value = operands::tensor(array, None)?;
        Ok(TensorHolder::new(self.0.create_named_const(value, name)?, owner))
    }

    /// A constant of `data_type`, from numbers that are nested `rank` deep if that is given.
    fn create_numbers(
        &self,
        owner: Object<'_, '_>,
        value: Object<'_, '_>,
        data_type: Object<'_, '_>,
        shape: Option<Object<'_, '_>>,
        rank: Option<usize>,
    ) -> Result<TensorHolder> {
        let (mut literal, data_type) = (operands::literal(value)?, classes::data_type(data_type)?);
        if let Some(rank) = rank.filter(|&rank| rank != literal.shape.len()) {
            let wanted = if rank == 0 { "a number" } else { "a flat list" };
            return Err(Error::expected("`value`", wanted, value));
        }
        if data_type.is_integer() && literal.natural_type().is_float() {
            return Err(Error::wrong_type(format!("an {data_type} constant cannot hold a float")));
        }
        if let Some(shape) = shape {
            let unfit = || Error::invalid(format!("a constant's shape must be fixed, got {shape}"));
            literal = literal.with_shape(&classes::shape(shape)?.lengths().ok_or_else(unfit)?)?;
        }
        Ok(TensorHolder::new(self.0.create_const(literal.to_tensor(data_type)?)?, owner))
    }

    fn create_variable(
        &self,
        owner: Object<'_, '_>,
        index: Object<'_, '_>,
        name: &str,
        value: Option<Object<'_, '_>>,
        shape: Option<Object<'_, '_>>,
        data_type: Option<Object<'_, '_>>,
    ) -> Result<TensorHolder> {
        let (shape, declared) =
            (optional_shape(shape)?, data_type.map(classes::data_type).transpose()?);
        let value = match (value, shape.lengths()) {
            (Some(value), Some(lengths)) if operands::is_untyped(value) => {
                let literal = operands::literal(value)?.with_shape(&lengths)?;
                Some(literal.to_tensor(declared.unwrap_or_else(|| literal.natural_type()))?)
            }
            _ => value.map(|value| operands::tensor(value, declared)).transpose()?,
        };
        let desc = TensorDesc::new(declared.unwrap_or(DataType::Undefined), shape);
        let spec = value.into_iter().fold(VariableSpec::from(desc), VariableSpec::value);
        let index = classes::natural("`index`", index)?;
        Ok(TensorHolder::new(catch_panic(|| self.0.create_variable(index, name, spec))?, owner))
    }

    fn set_graph_output(&self, tensor: Object<'_, '_>, index: Object<'_, '_>) -> Result<()> {
        let tensor = tensor_holder::one("`tensor`", tensor)?;
        Ok(self.0.set_graph_output(&tensor, classes::natural("`output_index`", index)?)?)
    }

    fn set_graph_attr(&self, name: &str, value: Object<'_, '_>) -> Result<()> {
        Ok(self.0.set_graph_attr(name, attrs::from_python(value, None)?)?)
    }

    fn set_node_attr(
        &self,
        tensor: Object<'_, '_>,
        name: &str,
        value: Object<'_, '_>,
    ) -> Result<()> {
        let tensor = tensor_holder::one("`tensor`", tensor)?;
        Ok(self.0.set_node_attr(&tensor, name, attrs::from_python(value, None)?)?)
    }

    fn set_tensor_attr(
        &self,
        tensor: Object<'_, '_>,
        name: &str,
        value: Object<'_, '_>,
    ) -> Result<()> {
        let tensor = tensor_holder::one("`tensor`", tensor)?;
        Ok(self.0.set_tensor_attr(&tensor, name, attrs::from_python(value, None)?)?)
    }

    fn add_control_dependency(
        &self,
        target: Object<'_, '_>,
        sources: Object<'_, '_>,
    ) -> Result<()> {
        let target = tensor_holder::one("`dst_tensor`", target)?;
        Ok(self
            .0
            .add_control_dependency(&target, &tensor_holder::list("`src_tensors`", sources)?)?)
    }

    fn build(&self, py: Python<'_>, outputs: Option<Object<'_, '_>>) -> Result<Graph> {
        let outputs =
            outputs.map(|outputs| tensor_holder::list("`outputs`", outputs)).transpose()?;
        let graph = guard(py, || match &outputs {
            Some(outputs) if !outputs.is_empty() => self.0.build_with_outputs(outputs),
            _ => self.0.build_and_reset(),
        });
        graph.map(Graph)
    }
}
