//! Internal to ge-rs, with no stable interface: optimisation, scheduling and execution.

pub mod collective;
mod driver;
pub mod plan;

use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ge_ir::{Diagnostic, Result};
use ge_kernels::memory::{OutOfMemory, attempt};

pub use driver::{Executable, Hooks, Options, PlanHook, SaveHook, Variables};
pub use ge_kernels::fork;
pub use ge_kernels::pool::{survey, take_offered_tasks};

/// Calls kernels, and reports it if they run out of memory.
#[inline]
fn with_kernels<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    attempt(work).unwrap_or_else(|OutOfMemory(bytes)| Err(Diagnostic::out_of_memory(bytes)))
}

/// What these locks guard is whole between any two statements.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}
