//! Python values as attributes, and attributes as Python values.

use bytes::Bytes;
use ge::{AttrType, AttrValue, Code, Diagnostic, NamedAttrs};
use ge_ir::limits::MAX_NESTING;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use pyo3::{IntoPyObjectExt, intern};

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::{classes, operands};

/// The attribute that `object` spells. The declared type decides only what the value leaves open.
pub fn from_python(object: &Bound<'_, PyAny>, declared: Option<AttrType>) -> Result<AttrValue> {
    convert(object, declared, 0)
}

/// The entries of a mapping from names to values.
pub fn entries(mapping: &Bound<'_, PyAny>, depth: usize) -> Result<Vec<(String, AttrValue)>> {
    let entries = classes::entries("attributes", mapping)?.into_iter();
    entries.map(|(name, value)| Ok((name, convert(&value, None, depth)?))).collect()
}

fn convert(
    object: &Bound<'_, PyAny>,
    declared: Option<AttrType>,
    depth: usize,
) -> Result<AttrValue> {
    let py = object.py();
    if depth > MAX_NESTING {
        return Err(Error::invalid(format!("the value is nested past the limit of {MAX_NESTING}")));
    }
    Ok(if declared == Some(AttrType::Tensor) {
        operands::tensor(object, None)?.into()
    } else if let Ok(flag) = object.cast::<PyBool>() {
        flag.is_true().into()
    } else if let Ok(float) = object.cast::<PyFloat>() {
        (float.value() as f32).into()
    } else if let Ok(text) = object.cast::<PyString>() {
        text.to_str()?.into()
    } else if object.is_instance_of::<PyInt>() {
        if !object.is_exact_instance_of::<PyInt>() && classes::DATA_TYPE.is_class_of(object)? {
            classes::data_type(object)?.into()
        } else {
            classes::integer("the value", object)?.into()
        }
    } else if operands::is_list(object) {
        let member = (declared == Some(AttrType::ListTensor)).then_some(AttrType::Tensor);
        let members = object.try_iter()?.map(|item| convert(&item?, member, depth + 1));
        list(members.collect::<Result<_>>()?)?
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Bytes::copy_from_slice(bytes.as_bytes()).into()
    } else if object.is_instance_of::<PyDict>() {
        let attrs = entries(object, depth + 1)?.into_iter().collect();
        NamedAttrs { name: Default::default(), attrs }.into()
    } else if let Ok(graph) = object.cast::<Graph>() {
        Box::new((*graph.get().0.ir()).clone()).into()
    } else if classes::TENSOR_DESC.is_class_of(object)? {
        Box::new(classes::tensor_desc(object)?).into()
    } else if classes::TENSOR.is_class_of(object)? {
        classes::tensor(object)?.into()
    } else if declared.is_none() && object.is_instance_of::<numpy::PyUntypedArray>() {
        operands::tensor(object, None)?.into()
    } else if let Ok(plain) = object.call_method0(intern!(py, "tolist")) {
        convert(&plain, declared, depth + 1)?
    } else if let (false, Ok(data_type)) = (object.is_none(), classes::data_type(object)) {
        data_type.into()
    } else {
        let wanted = "a number, a string, bytes, a DataType, a Tensor, a dict or a list of them";
        return Err(Error::expected("the value", wanted, object));
    })
}

/// Members of one kind as a list of that kind. Integers among floats become floats.
fn list(members: Vec<AttrValue>) -> Result<AttrValue> {
    macro_rules! first_that_fits {
        ($($list:ident { $($member:pat => $value:expr),+ })*) => {$(
            let values = members.iter().map(|member| match member {
                $($member => Some($value),)+
                _ => None,
            });
            if let Some(values) = values.collect() {
                return Ok(AttrValue::$list(values));
            }
        )*};
    }
    use AttrValue as A;
    first_that_fits! {
        ListInt { A::Int(x) => *x }
        ListFloat { A::Float(x) => *x, A::Int(x) => *x as f32 }
        ListBool { A::Bool(x) => *x }
        ListString { A::String(x) => x.clone() }
        ListType { A::Type(x) => *x }
        ListBytes { A::Bytes(x) => x.clone() }
        ListTensor { A::Tensor(x) => x.clone() }
        ListTensorDesc { A::TensorDesc(x) => (**x).clone() }
        ListGraph { A::Graph(x) => (**x).clone() }
        ListNamedAttrs { A::NamedAttrs(x) => x.clone() }
        ListListInt { A::ListInt(x) => x.clone() }
        ListListFloat {
            A::ListFloat(x) => x.clone(),
            A::ListInt(x) => x.iter().map(|&x| x as f32).collect()
        }
    }
    Err(Error::wrong_type("the members of a list must be of one kind"))
}

/// The value of the attribute `name`, which `owner` must have.
pub fn required<'py>(
    py: Python<'py>,
    value: Option<AttrValue>,
    owner: &dyn std::fmt::Debug,
    name: &str,
) -> Result<Bound<'py, PyAny>> {
    let missing =
        || Diagnostic::new(Code::BadAttribute, format!("{owner:?} has no attribute {name:?}"));
    to_python(py, &value.ok_or_else(missing)?)
}

pub fn to_python<'py>(py: Python<'py>, value: &AttrValue) -> Result<Bound<'py, PyAny>> {
    let each = |members: &mut dyn Iterator<Item = AttrValue>| {
        let members = members.map(|member| to_python(py, &member)).collect::<Result<Vec<_>>>()?;
        Ok::<_, Error>(PyList::new(py, members)?.into_any())
    };
    macro_rules! each {
        ($values:expr $(, $wrap:path)?) => {
            each(&mut $values.iter().cloned()$(.map($wrap))?.map(AttrValue::from))?
        };
    }
    Ok(match value {
        AttrValue::Int(value) => value.into_bound_py_any(py)?,
        // The shortest decimal that rounds to it, so that 0.1 comes back as 0.1.
        AttrValue::Float(value) => {
            value.to_string().parse().unwrap_or(f64::from(*value)).into_bound_py_any(py)?
        }
        AttrValue::Bool(value) => value.into_bound_py_any(py)?,
        AttrValue::String(text) => text.into_bound_py_any(py)?,
        AttrValue::Type(data_type) => classes::data_type_to_python(py, *data_type)?,
        AttrValue::Bytes(bytes) => PyBytes::new(py, bytes).into_any(),
        AttrValue::Tensor(tensor) => classes::tensor_to_python(py, tensor)?,
        AttrValue::TensorDesc(desc) => classes::tensor_desc_to_python(py, desc)?,
        AttrValue::Graph(graph) => Graph((**graph).clone().into()).into_bound_py_any(py)?,
        AttrValue::NamedAttrs(group) => {
            let dict = PyDict::new(py);
            for (name, value) in group.attrs.iter() {
                dict.set_item(name.as_str(), to_python(py, value)?)?;
            }
            dict.into_any()
        }
        AttrValue::ListInt(values) => each!(values),
        AttrValue::ListFloat(values) => each!(values),
        AttrValue::ListBool(values) => each!(values),
        AttrValue::ListString(values) => each!(values),
        AttrValue::ListType(values) => each!(values),
        AttrValue::ListBytes(values) => each!(values),
        AttrValue::ListTensor(values) => each!(values),
        AttrValue::ListTensorDesc(values) => each!(values, Box::new),
        AttrValue::ListGraph(values) => each!(values, Box::new),
        AttrValue::ListNamedAttrs(values) => each!(values),
        AttrValue::ListListInt(values) => each!(values),
        AttrValue::ListListFloat(values) => each!(values),
    })
}
