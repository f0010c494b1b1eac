//! Finds the user's line, and the scopes that are open in this thread or task.

#![allow(unsafe_code)]

use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use ge::Source;
use ge::es::Site;
use pyo3::prelude::*;
use pyo3::{ffi, intern};
use rustc_hash::FxHashMap;

use crate::classes::Import;
use crate::error::Result;
use crate::{attrs, tensor_holder};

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
    Python::attach(|py| Site { source: user_line(py), scope: open_scope(py) })
}

fn open_scope(py: Python<'_>) -> Option<Arc<ge::es::Scope>> {
    if !SCOPES_IN_USE.load(Ordering::Relaxed) {
        return None;
    }
    let scope = OPEN_SCOPE.get(py).ok()?.call0().ok()?;
    Some(scope.cast_exact::<Scope>().ok()?.get().0.clone())
}

/// The innermost frame that is neither in this package nor in a generated module.
fn user_line(py: Python<'_>) -> Option<Source> {
    // SAFETY: the thread is attached, and the result is null or a borrowed reference to a frame.
    let mut frame = unsafe { Bound::from_borrowed_ptr_or_opt(py, ffi::PyEval_GetFrame().cast()) }?;
    while !frame.is_none() {
        if let Some(file) = user_file(&frame) {
            // SAFETY: `frame` is a frame, because it came from `PyEval_GetFrame` or from `f_back`.
            let line = unsafe { ffi::PyFrame_GetLineNumber(frame.as_ptr().cast()) };
            return Some(Source { file, line: line.max(0) as u32 });
        }
        frame = frame.getattr(intern!(py, "f_back")).ok()?;
    }
    None
}

/// The file of a frame's code, unless that is library code.
fn user_file(frame: &Bound<'_, PyAny>) -> Option<Arc<str>> {
    /// By the address of a code object, which the entry keeps from being reused.
    type Files = FxHashMap<usize, (Py<PyAny>, Option<Arc<str>>)>;
    static FILES: Mutex<Files> = Mutex::new(Files::with_hasher(rustc_hash::FxBuildHasher));
    const MOST_KEPT: usize = 4096;

    let files = || FILES.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: `frame` is a frame, and the result is a new reference that is never null.
    let code = unsafe {
        Bound::from_owned_ptr(frame.py(), ffi::PyFrame_GetCode(frame.as_ptr().cast()).cast())
    };
    let address = code.as_ptr() as usize;
    if let Some((_, file)) = files().get(&address) {
        return file.clone();
    }
    let is_library = is_library(frame).unwrap_or(false);
    let file = code.getattr("co_filename").ok().filter(|_| !is_library);
    let file: Option<Arc<str>> = file.map(|file| file.to_string().into());
    // Dropping a code object may run Python, so it happens with the lock released.
    let _evicted = (files().len() >= MOST_KEPT).then(|| std::mem::take(&mut *files()));
    files().insert(address, (code.unbind(), file.clone()));
    file
}

fn is_library(frame: &Bound<'_, PyAny>) -> PyResult<bool> {
    let globals = frame.getattr("f_globals")?;
    if globals.contains("__ge_generated__")? {
        return Ok(true);
    }
    Ok(globals.get_item("__name__")?.extract::<String>()?.starts_with("ge."))
}
