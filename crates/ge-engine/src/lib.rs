//! Internal to ge-rs, with no stable interface: optimisation, scheduling and execution.

pub mod collective;
mod driver;
pub mod plan;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use driver::{Executable, Hooks, Options, PlanHook, Variables};

/// What these locks guard is whole between any two statements.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
