//! Conversions to and from the small classes that are written in Python.

use ge::{DataType, Extent, Format, Shape, Tensor, TensorDesc};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyList, PyString};
use pyo3::{IntoPyObjectExt, intern};

use crate::arrays;
use crate::error::{Error, Result};

/// An attribute of a Python module, imported at its first use.
pub struct Import {
    module: &'static str,
    name: &'static str,
    object: PyOnceLock<Py<PyAny>>,
}

impl Import {
    pub const fn new(module: &'static str, name: &'static str) -> Self {
        Self { module, name, object: PyOnceLock::new() }
    }

    pub fn get<'a, 'py>(&'a self, py: Python<'py>) -> PyResult<&'a Bound<'py, PyAny>> {
        self.object.import(py, self.module, self.name)
    }

    pub fn is_class_of(&self, object: &Bound<'_, PyAny>) -> PyResult<bool> {
        object.is_instance(self.get(object.py())?)
    }
}

pub static DATA_TYPE: Import = Import::new("ge.graph.types", "DataType");
pub static TENSOR: Import = Import::new("ge.graph.tensor", "Tensor");
pub static TENSOR_DESC: Import = Import::new("ge.graph.tensor_desc", "TensorDesc");
static FORMAT: Import = Import::new("ge.graph.types", "Format");
static AS_DATA_TYPE: Import = Import::new("ge.graph._dtypes", "as_data_type");

/// Any integer, which a bool is not.
pub fn integer(what: &str, object: &Bound<'_, PyAny>) -> Result<i64> {
    match object.extract::<i64>() {
        Ok(value) if !object.is_instance_of::<PyBool>() => Ok(value),
        Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
            Err(Error::invalid(format!("{what} is out of range for int64: {object}")))
        }
        _ => Err(Error::expected(what, "an integer", object)),
    }
}

/// An integer that is not negative.
pub fn natural(what: &str, object: &Bound<'_, PyAny>) -> Result<usize> {
    let value = integer(what, object)?;
    usize::try_from(value)
        .map_err(|_| Error::invalid(format!("{what} cannot be negative: {value}")))
}

/// The items of a list, a tuple or any other iterable but text.
pub fn items<'py>(what: &str, object: &Bound<'py, PyAny>) -> Result<Vec<Bound<'py, PyAny>>> {
    let is_text = object.is_instance_of::<PyString>() || object.is_instance_of::<PyBytes>();
    match object.try_iter() {
        Ok(items) if !is_text => Ok(items.collect::<PyResult<_>>()?),
        _ => Err(Error::expected(what, "a list", object)),
    }
}

/// The entries of a mapping whose keys are names.
pub fn entries<'py>(
    what: &str,
    mapping: &Bound<'py, PyAny>,
) -> Result<Vec<(String, Bound<'py, PyAny>)>> {
    let pairs =
        mapping.call_method0("items").map_err(|_| Error::expected(what, "a dict", mapping))?;
    let entry = |pair: PyResult<Bound<'py, PyAny>>| {
        let (key, value): (Bound<'py, PyAny>, _) = pair?.extract()?;
        Ok((key.extract().map_err(|_| Error::expected("a name", "a string", &key))?, value))
    };
    pairs.try_iter()?.map(entry).collect()
}

/// A `DataType`, its number, or a NumPy type.
pub fn data_type(object: &Bound<'_, PyAny>) -> Result<DataType> {
    let number = AS_DATA_TYPE.get(object.py())?.call1((object,))?.extract()?;
    DataType::from_api_number(number).ok_or_else(|| Error::invalid(format!("no type is {number}")))
}

pub fn data_type_to_python(py: Python<'_>, data_type: DataType) -> Result<Bound<'_, PyAny>> {
    Ok(DATA_TYPE.get(py)?.call1((data_type.api_number(),))?)
}

pub fn format(object: &Bound<'_, PyAny>) -> Result<Format> {
    let number = integer("a format", object)?;
    Ok(Format(FORMAT.get(object.py())?.call1((number,))?.extract()?))
}

fn format_to_python(py: Python<'_>, format: Format) -> Result<Bound<'_, PyAny>> {
    let known = if format.name().is_some() { format.primary() } else { Format::RESERVED };
    Ok(FORMAT.get(py)?.call1((known.0,))?)
}

/// A list of sizes, names and -1, or `[-2]`.
pub fn shape(object: &Bound<'_, PyAny>) -> Result<Shape> {
    let dims = items("a shape", object)?;
    if matches!(&dims[..], [only] if only.extract::<i64>().is_ok_and(|dim| dim == -2)) {
        return Ok(Shape::AnyRank);
    }
    let extent = |dim: &Bound<'_, PyAny>| match dim.cast::<PyString>() {
        Ok(name) if !name.is_empty()? => Ok(Extent::from(name.to_str()?)),
        _ => match integer("a dimension", dim)? {
            length @ -1.. => Ok(length.into()),
            _ => Err(Error::invalid(format!(
                "a shape holds sizes, names or -1, or is [-2] as a whole: got {object}"
            ))),
        },
    };
    Ok(Shape::Ranked(dims.iter().map(extent).collect::<Result<_>>()?))
}

/// As GE's form, but a named dimension keeps its name.
pub fn shape_to_python<'py>(py: Python<'py>, shape: &Shape) -> Result<Bound<'py, PyList>> {
    let Some(extents) = shape.extents() else { return Ok(PyList::new(py, shape.dims())?) };
    let dims = extents.iter().map(|extent| match extent {
        Extent::Fixed(length) => length.into_py_any(py),
        Extent::Named(name) => name.as_str().into_py_any(py),
        Extent::Unknown => (-1).into_py_any(py),
    });
    Ok(PyList::new(py, dims.collect::<PyResult<Vec<_>>>()?)?)
}

pub fn tensor_desc(object: &Bound<'_, PyAny>) -> Result<TensorDesc> {
    if !TENSOR_DESC.is_class_of(object)? {
        return Err(Error::expected("a descriptor", "a TensorDesc", object));
    }
    let optional = |name| object.getattr(name).map(|value| (!value.is_none()).then_some(value));
    Ok(TensorDesc {
        data_type: data_type(&object.getattr("_data_type")?)?,
        shape: shape(&object.getattr("_shape")?)?,
        format: format(&object.getattr("_format")?)?,
        origin_shape: optional("_origin_shape")?.as_ref().map(shape).transpose()?,
        origin_format: optional("_origin_format")?.as_ref().map(format).transpose()?,
        ..TensorDesc::default()
    })
}

pub fn tensor_desc_to_python<'py>(py: Python<'py>, desc: &TensorDesc) -> Result<Bound<'py, PyAny>> {
    let (format, data_type) = (format_to_python(py, desc.format)?, desc.data_type.api_number());
    let object = TENSOR_DESC.get(py)?.call1((desc.shape.dims(), format, data_type))?;
    if let Some(shape) = &desc.origin_shape {
        object.call_method1("set_origin_shape", (shape.dims(),))?;
    }
    if let Some(format) = desc.origin_format {
        object.call_method1("set_origin_format", (format_to_python(py, format)?,))?;
    }
    Ok(object)
}

/// A copy of a Python `Tensor`.
pub fn tensor(object: &Bound<'_, PyAny>) -> Result<Tensor> {
    let py = object.py();
    let desc = tensor_desc(&object.call_method0(intern!(py, "get_tensor_desc"))?)?;
    let bytes = arrays::to_tensor(&object.call_method0(intern!(py, "_storage"))?)?.bytes().clone();
    let shape = desc.shape.lengths().unwrap_or_default();
    Ok(Tensor::from_bytes(desc.data_type, &shape, bytes)?.with_format(desc.format))
}

pub fn tensor_to_python<'py>(py: Python<'py>, tensor: &Tensor) -> Result<Bound<'py, PyAny>> {
    let bytes =
        Tensor::from_bytes(DataType::UInt8, &[tensor.bytes().len()], tensor.bytes().clone())?;
    let arguments = (arrays::to_array(py, &bytes)?, tensor_desc_to_python(py, &tensor.desc())?);
    Ok(TENSOR.get(py)?.call_method1("_from_bytes", arguments)?)
}
