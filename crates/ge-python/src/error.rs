//! Diagnostics as Python exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ge::{Code, Diagnostic};
use pyo3::exceptions::{PyException, PyKeyboardInterrupt, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

pyo3::import_exception!(ge.error, GeError);

pub type Result<T> = std::result::Result<T, Error>;

/// Either side's error, so that `?` takes both.
pub struct Error(PyErr);

impl Error {
    pub fn wrong_type(message: impl Into<String>) -> Self {
        Self(PyTypeError::new_err(message.into()))
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self(PyValueError::new_err(message.into()))
    }

    /// A `TypeError` that reads "`what` must be `wanted`, got" the type of `found`.
    pub fn expected(what: &str, wanted: &str, found: &Bound<'_, PyAny>) -> Self {
        if let Some(advice) = advice_on_outputs(found) {
            return Self::wrong_type(format!("{what} must be {wanted}, but {advice}"));
        }
        let found = found.get_type().name().map_or_else(|_| "?".into(), |name| name.to_string());
        Self::wrong_type(format!("{what} must be {wanted}, got {found}"))
    }

    /// Puts `context` before the message of a `TypeError` or `ValueError`.
    #[must_use]
    pub fn within(self, py: Python<'_>, context: &str) -> Self {
        let message = format!("{context}: {}", self.0.value(py));
        if self.0.is_instance_of::<PyTypeError>(py) {
            Self::wrong_type(message)
        } else if self.0.is_instance_of::<PyValueError>(py) {
            Self::invalid(message)
        } else {
            self
        }
    }
}

/// What to do about the result of an operator with several outputs, if `object` is one.
pub fn advice_on_outputs(object: &Bound<'_, PyAny>) -> Option<String> {
    let class = object.cast::<PyTuple>().ok()?.get_type().name().ok()?.to_string();
    let op_type = class.strip_suffix("Output")?;
    let fields: Vec<String> = object.getattr("_fields").ok()?.extract().ok()?;
    let fields = Vec::from_iter(fields.iter().map(|field| format!("`.{field}`")));
    Some(format!("{op_type} gives several outputs: take {}", fields.join(" or ")))
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<std::convert::Infallible> for Error {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        ge::Error::from(problem).into()
    }
}

impl From<ge::Error> for Error {
    fn from(error: ge::Error) -> Self {
        crate::gil::attach(|py| {
            let mut causes = error.0.iter().filter_map(|problem| problem.cause.as_deref());
            let cause = causes.find_map(|c| c.downcast_ref::<PyErr>()).map(|c| c.clone_ref(py));
            let exception = match (&error.0[..], cause) {
                // An interrupt or an exit passes through a run as itself.
                (_, Some(cause)) if !cause.is_instance_of::<PyException>(py) => cause,
                ([only], cause) if only.code == Code::Interrupted => {
                    cause.unwrap_or_else(|| PyKeyboardInterrupt::new_err(()))
                }
                ([only], None) if only.origin.is_none() && only.code == Code::InvalidArgument => {
                    PyValueError::new_err(only.message.clone())
                }
                ([only], None) if only.origin.is_none() && only.code == Code::WrongArgumentType => {
                    PyTypeError::new_err(only.message.clone())
                }
                (_, cause) => {
                    let exception = GeError::new_err(error.to_string());
                    exception.set_cause(py, cause);
                    exception
                }
            };
            Self(exception)
        })
    }
}

/// Issues each as a `UserWarning`.
pub fn warn(py: Python<'_>, warnings: &[Diagnostic]) -> Result<()> {
    for warning in warnings {
        py.import("warnings")?.call_method1("warn", (warning.to_string(),))?;
    }
    Ok(())
}

/// Runs `work` with the GIL released. A panic in it becomes a `GeError`.
pub fn guard<T: Send>(py: Python<'_>, work: impl FnOnce() -> ge::Result<T> + Send) -> Result<T> {
    py.detach(|| catch_panic(work)).map_err(Into::into)
}

/// Runs `work`, and reports a panic in it as a fault of ge-rs.
pub fn catch_panic<T>(work: impl FnOnce() -> ge::Result<T>) -> ge::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Diagnostic::new(Code::Internal, format!("a fault in ge-rs itself: {text}")).into())
    })
}
