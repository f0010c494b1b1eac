//! `TensorHolder`, and the operators that it overloads.

use std::sync::Arc;

use ge::OpDef;
use ge::es::{Operand, Site};
use pyo3::prelude::*;
use pyo3::types::PyList;
use pyo3::{PyTraverseError, PyVisit};

use crate::comparison::{RefusedComparison, Verdict, compare};
use crate::error::{Error, Result, catch_panic};
use crate::operands::operand;
use crate::{classes, indexing, site};

/// A tensor of a graph that is being built: one output of one node.
///
/// Only a `GraphBuilder` and the operator functions make one, and it keeps its builder alive.
/// Python's arithmetic, bitwise and comparison operators, `abs` and NumPy's basic indexing each add
/// a node. The other operand may be a number, a list or an array. Lists, sets and dictionaries find
/// a tensor by identity.
// As a `mapping` it is not iterated by index, which would add nodes for ever.
#[pyclass(frozen, weakref, mapping, module = "ge.es.tensor_holder")]
pub struct TensorHolder {
    pub inner: ge::es::TensorHolder,
    /// The Python `GraphBuilder`.
    pub owner: Py<PyAny>,
    /// Only of the result of `==` or `!=`.
    pub verdict: Option<Box<Verdict>>,
}

pub fn one(what: &str, object: &Bound<'_, PyAny>) -> Result<ge::es::TensorHolder> {
    RefusedComparison::reject(object)?;
    let holder = object.cast::<TensorHolder>();
    Ok(holder.map_err(|_| Error::expected(what, "a TensorHolder", object))?.get().inner.clone())
}

pub fn list(what: &str, object: &Bound<'_, PyAny>) -> Result<Vec<ge::es::TensorHolder>> {
    let each = format!("each of {what}");
    classes::items(what, object)?.iter().map(|item| one(&each, item)).collect()
}

fn refuse_modulus(modulus: &Bound<'_, PyAny>) -> Result<()> {
    match modulus.is_none() {
        true => Ok(()),
        false => Err(Error::wrong_type("`pow` of a tensor takes no modulus: write `x ** y % m`")),
    }
}

impl TensorHolder {
    pub fn new(inner: ge::es::TensorHolder, owner: &Bound<'_, PyAny>) -> Self {
        Self { inner, owner: owner.clone().unbind(), verdict: None }
    }

    /// The short way to a node on tensors alone, if `def` allows it.
    pub fn add_plain<const N: usize>(
        &self,
        py: Python<'_>,
        def: &Arc<OpDef>,
        inputs: [&ge::es::TensorHolder; N],
        site: fn(Python<'_>) -> Site,
    ) -> Option<Result<Self>> {
        let add = || self.inner.builder().add_plain(def, inputs, || site(py)).transpose();
        let added = catch_panic(add).transpose()?;
        Some(added.map(|tensor| Self::new(tensor, self.owner.bind(py))).map_err(Into::into))
    }

    fn add_node(
        &self,
        py: Python<'_>,
        add: impl FnOnce(&ge::es::TensorHolder) -> ge::Result<ge::es::TensorHolder>,
    ) -> Result<Self> {
        Ok(Self::new(catch_panic(|| add(&self.inner))?, self.owner.bind(py)))
    }

    fn binary(&self, py: Python<'_>, op_type: &str, left: Operand, right: Operand) -> Result<Self> {
        self.add_node(py, |_| ge::es::binary(op_type, left, right))
    }

    /// As [`with`](Self::with), for an operator that the operands' types may change.
    fn before(&self, op_type: &str, right: &Bound<'_, PyAny>) -> Result<Self> {
        self.binary(right.py(), op_type, (&self.inner).into(), operand(right)?)
    }

    pub fn with(&self, op_type: &str, right: &Bound<'_, PyAny>) -> Result<Self> {
        let plain = || {
            let (def, other) =
                (ge::operators::builtin(op_type).ok()?, right.cast_exact::<Self>().ok()?);
            self.add_plain(right.py(), def, [&self.inner, &other.get().inner], site::here)
        };
        plain().unwrap_or_else(|| self.before(op_type, right))
    }

    fn after(&self, op_type: &str, left: &Bound<'_, PyAny>) -> Result<Self> {
        self.binary(left.py(), op_type, operand(left)?, (&self.inner).into())
    }
}

#[pymethods]
impl TensorHolder {
    /// Adds an `Add` node, as `self + other` does.
    fn add(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Add", other)
    }

    /// Adds a `Sub` node, as `self - other` does.
    fn sub(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Sub", other)
    }

    /// Adds a `Mul` node, as `self * other` does.
    fn mul(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Mul", other)
    }

    /// Adds a `Div` node, as `self / other` does. It truncates integers.
    fn div(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Div", other)
    }

    fn __add__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Add", other)
    }

    fn __sub__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Sub", other)
    }

    fn __mul__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Mul", other)
    }

    fn __truediv__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Div", other)
    }

    fn __matmul__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("BatchMatMulV2", other)
    }

    fn __radd__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("Add", other)
    }

    fn __rsub__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("Sub", other)
    }

    fn __rmul__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("Mul", other)
    }

    fn __rtruediv__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("Div", other)
    }

    fn __rmatmul__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("BatchMatMulV2", other)
    }

    fn __floordiv__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("FloorDiv", other)
    }

    fn __rfloordiv__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("FloorDiv", other)
    }

    fn __mod__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("FloorMod", other)
    }

    fn __rmod__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("FloorMod", other)
    }

    fn __and__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.before("BitwiseAnd", other)
    }

    fn __rand__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("BitwiseAnd", other)
    }

    fn __or__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.before("BitwiseOr", other)
    }

    fn __ror__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("BitwiseOr", other)
    }

    fn __xor__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.before("BitwiseXor", other)
    }

    fn __rxor__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("BitwiseXor", other)
    }

    fn __lshift__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("LeftShift", other)
    }

    fn __rlshift__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("LeftShift", other)
    }

    fn __rshift__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("RightShift", other)
    }

    fn __rrshift__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.after("RightShift", other)
    }

    fn __pow__(&self, other: &Bound<'_, PyAny>, modulus: &Bound<'_, PyAny>) -> Result<Self> {
        refuse_modulus(modulus)?;
        self.with("Pow", other)
    }

    fn __rpow__(&self, other: &Bound<'_, PyAny>, modulus: &Bound<'_, PyAny>) -> Result<Self> {
        refuse_modulus(modulus)?;
        self.after("Pow", other)
    }

    fn __eq__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> Result<Py<PyAny>> {
        compare(this, other, true)
    }

    fn __ne__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> Result<Py<PyAny>> {
        compare(this, other, false)
    }

    fn __lt__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Less", other)
    }

    fn __le__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("LessEqual", other)
    }

    fn __gt__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("Greater", other)
    }

    fn __ge__(&self, other: &Bound<'_, PyAny>) -> Result<Self> {
        self.with("GreaterEqual", other)
    }

    fn __neg__(&self, py: Python<'_>) -> Result<Self> {
        self.add_node(py, |x| -x)
    }

    fn __pos__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __abs__(&self, py: Python<'_>) -> Result<Self> {
        self.add_node(py, |x| x.abs())
    }

    fn __invert__(&self, py: Python<'_>) -> Result<Self> {
        self.add_node(py, |x| !x)
    }

    fn __getitem__(&self, key: &Bound<'_, PyAny>) -> Result<Self> {
        Ok(Self::new(indexing::indexed(&self.inner, key)?, self.owner.bind(key.py())))
    }

    /// Makes `array * tensor` one node, not one for each element.
    #[classattr]
    fn __array_ufunc__() {}

    fn __bool__(&self) -> Result<bool> {
        if let Some(verdict) = &self.verdict {
            return Ok(verdict.truth());
        }
        Err(Error::wrong_type(
            "a TensorHolder has no value while the graph is being built: \
                 branch with `If` or `SelectV2`, and test for absence with `is None`",
        ))
    }

    fn __hash__(&self) -> usize {
        std::ptr::from_ref(self).addr() / align_of::<Self>()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.inner)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> std::result::Result<(), PyTraverseError> {
        visit.call(&self.owner)
    }

    /// The name of the node that produces this tensor.
    #[getter]
    fn name(&self) -> String {
        self.inner.name()
    }

    /// The declared or inferred dimensions: each a size, a name or -1, or `[-2]` for an unknown rank.
    ///
    /// Raises `GeError` if this node, or one before it, is at fault.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyList>> {
        classes::shape_to_python(py, &catch_panic(|| self.inner.shape())?)
    }

    /// The declared or inferred type, or `DT_UNDEFINED` if it cannot be told.
    #[getter]
    fn data_type<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        classes::data_type_to_python(py, catch_panic(|| self.inner.data_type())?)
    }

    #[getter]
    fn _builder(&self, py: Python<'_>) -> Py<PyAny> {
        self.owner.clone_ref(py)
    }

    #[getter]
    fn _handle(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    /// The `GraphBuilder` that made this tensor.
    fn get_owner_builder(&self, py: Python<'_>) -> Py<PyAny> {
        self.owner.clone_ref(py)
    }

    /// Declares the type, and returns this tensor. It converts nothing: `Cast` does.
    fn set_data_type<'py>(
        this: Bound<'py, Self>,
        data_type: &Bound<'py, PyAny>,
    ) -> Result<Bound<'py, Self>> {
        this.get().inner.set_data_type(classes::data_type(data_type)?)?;
        Ok(this)
    }

    /// Declares the layout, which convolution and pooling read, and returns this tensor.
    fn set_format<'py>(
        this: Bound<'py, Self>,
        format: &Bound<'py, PyAny>,
    ) -> Result<Bound<'py, Self>> {
        this.get().inner.set_format(classes::format(format)?)?;
        Ok(this)
    }

    /// Declares the shape, and returns this tensor. A constant with that many elements takes it on.
    fn set_shape<'py>(
        this: Bound<'py, Self>,
        shape: &Bound<'py, PyAny>,
    ) -> Result<Bound<'py, Self>> {
        this.get().inner.set_shape(classes::shape(shape)?)?;
        Ok(this)
    }
}
