//! Python values as the inputs of operators, and as tensors.

use ge::es::{Literal, Number, Operand};
use ge::{DataType, Tensor};
use ge_ir::limits::MAX_RANK;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyList, PyRange, PyTuple};

use crate::comparison::RefusedComparison;
use crate::error::{Error, Result, advice_on_outputs};
use crate::tensor_holder::TensorHolder;
use crate::{arrays, classes};

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_function(wrap_pyfunction!(numbers_to_array, m)?)
}

/// A number or nested list as an array, of the type given or else of bool, int64, float32 or complex64.
#[pyfunction]
fn numbers_to_array<'py>(
    numbers: &Bound<'py, PyAny>,
    data_type: Option<&Bound<'py, PyAny>>,
) -> Result<Bound<'py, PyAny>> {
    let data_type = data_type.map(classes::data_type).transpose()?;
    arrays::to_array(numbers.py(), &tensor(numbers, data_type)?)
}

pub fn is_list(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyList>()
        || object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PyRange>()
}

/// Whether `object` is a number or a list, which has no type of its own.
pub fn is_untyped(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyFloat>()
        || object.is_instance_of::<PyInt>()
        || object.is_instance_of::<PyComplex>()
        || is_list(object)
}

pub fn is_array_like(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = object.py();
    Ok(object.hasattr(intern!(py, "__array__"))? || object.hasattr(intern!(py, "__dlpack__"))?)
}

pub fn operand(object: &Bound<'_, PyAny>) -> Result<Operand> {
    if let Ok(holder) = object.cast_exact::<TensorHolder>() {
        Ok((&holder.get().inner).into())
    } else if is_untyped(object) {
        Ok(literal(object)?.into())
    } else if is_array_like(object)? {
        Ok(tensor(object, None)?.into())
    } else {
        RefusedComparison::reject(object)?;
        Err(Error::expected("an input", "a TensorHolder, a number, a list or an array", object))
    }
}

/// A copy of a `Tensor` or an array, which keeps its type, or numbers converted to `data_type`.
pub fn tensor(object: &Bound<'_, PyAny>, data_type: Option<DataType>) -> Result<Tensor> {
    if is_untyped(object) {
        let literal = literal(object)?;
        Ok(literal.to_tensor(data_type.unwrap_or_else(|| literal.natural_type()))?)
    } else if classes::TENSOR.is_class_of(object)? {
        classes::tensor(object)
    } else if is_array_like(object)? {
        arrays::to_tensor(object)
    } else {
        Err(Error::expected("a tensor", "an array, a Tensor, a number or a list", object))
    }
}

/// A number, or evenly nested lists of numbers.
pub fn literal(object: &Bound<'_, PyAny>) -> Result<Literal> {
    let mut literal = Literal { shape: Vec::new(), numbers: Vec::new() };
    gather(object, 0, &mut literal)?;
    Ok(literal)
}

fn gather(object: &Bound<'_, PyAny>, depth: usize, literal: &mut Literal) -> Result<()> {
    let ragged = || Error::invalid("the nested lists differ in length or depth");
    if let Some(number) = number(object)? {
        if depth != literal.shape.len() {
            return Err(ragged());
        }
        literal.numbers.push(number);
    } else if let Some(advice) = advice_on_outputs(object) {
        return Err(Error::wrong_type(advice));
    } else if is_list(object) {
        let length = object.len()?;
        if depth == MAX_RANK {
            return Err(Error::invalid(format!("lists are nested past the limit of {MAX_RANK}")));
        } else if depth == literal.shape.len() && literal.numbers.is_empty() {
            literal.shape.push(length);
            let count = ge_ir::element_count(&literal.shape)?;
            let out_of_memory = |_| ge::Diagnostic::out_of_memory(count * size_of::<Number>());
            literal.numbers.try_reserve_exact(count).map_err(out_of_memory)?;
        } else if literal.shape.get(depth) != Some(&length) {
            return Err(ragged());
        }
        for item in object.try_iter()? {
            gather(&item?, depth + 1, literal)?;
        }
    } else if object.is_instance_of::<TensorHolder>() {
        return Err(Error::wrong_type(match depth {
            0 => "a TensorHolder has no value while the graph is being built",
            _ => {
                "this is a list of tensors, where one is needed: take one, as in `[0]`, \
                  or stack them with `Pack`"
            }
        }));
    } else {
        match object.call_method0(intern!(object.py(), "tolist")) {
            Ok(plain) if is_untyped(&plain) => gather(&plain, depth, literal)?,
            _ => return Err(Error::expected("a value", "a number or a list of numbers", object)),
        }
    }
    Ok(())
}

fn number(object: &Bound<'_, PyAny>) -> Result<Option<Number>> {
    Ok(if let Ok(float) = object.cast::<PyFloat>() {
        Some(Number::Float(float.value()))
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Some(Number::Bool(flag.is_true()))
    } else if object.is_instance_of::<PyInt>() {
        let wide = object.extract::<i64>().map(i128::from).or_else(|_| object.extract());
        Some(Number::Int(
            wide.map_err(|_| Error::invalid("an integer is out of range for every type"))?,
        ))
    } else if let Ok(complex) = object.cast::<PyComplex>() {
        Some(Number::Complex([complex.real(), complex.imag()]))
    } else {
        None
    })
}
