//! Coming back to Python from work that has released its lock.

use std::cell::Cell;

use ge_engine::fork;
use pyo3::intern;
use pyo3::prelude::*;

use crate::error::{Result, catch_panic};

/// [`Python::attach`]. A thread that forks holds the lock, so it must not wait for this one.
pub fn attach<T>(work: impl FnOnce(Python<'_>) -> T) -> T {
    fork::allowed(|| Python::attach(work))
}

/// Runs `work` with the lock released. It is given a function that runs Python's signal handlers,
/// and says whether one raised.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&dyn Fn() -> bool) -> ge::Result<T> + Send,
) -> Result<T> {
    let (outcome, raised) = py.detach(|| {
        let (raised, gets_signals) = (Cell::new(None), Cell::new(None));
        let check = |py: Python<'_>| {
            if gets_signals.get().is_none() {
                gets_signals.set(Some(is_main_thread(py)?));
            }
            py.check_signals()
        };
        // Other threads would wait for the lock in vain.
        let is_interrupted = || {
            gets_signals.get() != Some(false)
                && attach(check).map_err(|error| raised.set(Some(error))).is_err()
        };
        (catch_panic(|| work(&is_interrupted)), raised.take())
    });
    raised.map_or_else(|| Ok(outcome?), |raised| Err(raised.into()))
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import(intern!(py, "threading"))?;
    threading
        .call_method0("main_thread")?
        .getattr("ident")?
        .eq(threading.call_method0("get_ident")?)
}
