//! Finds the user's line, and the scopes that are open in this thread or task.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ge::Source;
use ge::es::Site;
use pyo3::prelude::*;
use pyo3::{ffi, intern};
use rustc_hash::FxHashMap;

use crate::classes::Import;
use crate::error::Result;
use crate::{attrs, tensor_holder};

static FRAME: Import = Import::new("types", "FrameType");
static GET_FRAME: Import = Import::new("sys", "_getframe");
static OPEN_SCOPE: Import = Import::new("ge.es._scopes", "open_scope");
/// Until a program opens a scope, none is looked for.
static SCOPES_IN_USE: AtomicBool = AtomicBool::new(false);

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_class::<Scope>()
}

/// What all the scopes that are open add to a new node.
#[pyclass(frozen, module = "ge._native")]
struct Scope(Arc<ge::es::Scope>);

impl Scope {
    fn narrowed(&self, narrow: impl FnOnce(ge::es::Scope) -> ge::es::Scope) -> Self {
        SCOPES_IN_USE.store(true, Ordering::Relaxed);
        Self(Arc::new(narrow((*self.0).clone())))
    }
}

#[pymethods]
impl Scope {
    #[new]
    fn new() -> Self {
        Self(Arc::default())
    }

    fn with_attrs(&self, attrs: &Bound<'_, PyAny>) -> Result<Self> {
        let attrs = attrs::entries(attrs, 0)?;
        Ok(self.narrowed(|scope| scope.with_attrs(attrs)))
    }

    fn with_dependencies(&self, tensors: &Bound<'_, PyAny>) -> Result<Self> {
        let tensors = tensor_holder::list("the dependencies", tensors)?;
        Ok(self.narrowed(|scope| scope.with_dependencies(&tensors)))
    }

    fn with_prefix(&self, prefix: &str) -> Self {
        self.narrowed(|scope| scope.with_prefix(prefix))
    }
}

/// The [`Locator`](ge::es::Locator) of every builder that Python makes.
pub fn locate(_: &'static Location<'static>) -> Site {
    crate::gil::attach(here)
}

/// The site of the Python code that is running.
pub fn here(py: Python<'_>) -> Site {
    // SAFETY: the thread is attached, and the result is null or a borrowed reference to a frame.
    let frame = unsafe { Bound::from_borrowed_ptr_or_opt(py, ffi::PyEval_GetFrame().cast()) };
    Site { source: frame.and_then(user_line), scope: open_scope(py) }
}

/// As [`here`] from inside a generated function, for whose own frame it makes no object.
pub fn of_caller(py: Python<'_>) -> Site {
    let frame = GET_FRAME.get(py).and_then(|get_frame| get_frame.call1((1,))).ok();
    let frame = frame.filter(|frame| FRAME.is_class_of(frame).unwrap_or(false));
    Site { source: frame.and_then(user_line), scope: open_scope(py) }
}

fn open_scope(py: Python<'_>) -> Option<Arc<ge::es::Scope>> {
    if !SCOPES_IN_USE.load(Ordering::Relaxed) {
        return None;
    }
    let scope = OPEN_SCOPE.get(py).ok()?.call0().ok()?;
    Some(scope.cast_exact::<Scope>().ok()?.get().0.clone())
}

/// The innermost line, from `frame` outwards, that is neither in this package nor generated.
fn user_line(mut frame: Bound<'_, PyAny>) -> Option<Source> {
    while !frame.is_none() {
        if let Some(source) = line_of(&frame) {
            return Some(source);
        }
        frame = frame.getattr(intern!(frame.py(), "f_back")).ok()?;
    }
    None
}

/// By the address of a code object, which the entry keeps from being reused, and an offset in it.
type KnownLines = FxHashMap<(usize, i64), (Py<PyAny>, Option<Source>)>;

thread_local! {
    /// Python finds a line by reading its code's table from the start, so the answers are kept.
    static LINES: RefCell<KnownLines> = RefCell::default();
}

/// The line that a frame is at, unless it is library code.
fn line_of(frame: &Bound<'_, PyAny>) -> Option<Source> {
    const MOST_KEPT: usize = 4096;
    let py = frame.py();
    // SAFETY: every caller passes a frame, and the result is a new reference that is never null.
    let code =
        unsafe { Bound::from_owned_ptr(py, ffi::PyFrame_GetCode(frame.as_ptr().cast()).cast()) };
    let key = (code.as_ptr().addr(), frame.getattr(intern!(py, "f_lasti")).ok()?.extract().ok()?);
    if let Some(source) = LINES.with_borrow(|lines| lines.get(&key).map(|(_, at)| at.clone())) {
        return source;
    }
    let file = code.getattr(intern!(py, "co_filename")).ok()?.to_string().into();
    let line = frame.getattr(intern!(py, "f_lineno")).ok()?.extract().unwrap_or(0);
    let source = (!is_library(frame).unwrap_or(false)).then_some(Source { file, line });
    // Dropping a code object may run Python, so it happens once the table is no longer borrowed.
    let _evicted = LINES.with_borrow_mut(|lines| {
        let evicted = (lines.len() >= MOST_KEPT).then(|| std::mem::take(lines));
        lines.insert(key, (code.unbind(), source.clone()));
        evicted
    });
    source
}

fn is_library(frame: &Bound<'_, PyAny>) -> PyResult<bool> {
    let globals = frame.getattr("f_globals")?;
    if globals.contains("__ge_generated__")? {
        return Ok(true);
    }
    Ok(globals.get_item("__name__")?.extract::<String>()?.starts_with("ge."))
}
