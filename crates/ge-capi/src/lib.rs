//! The C library. `include/ge/c_api.h`, `include/ge/class_api.h` and `include/acl` document it.
//!
//! Every `unsafe` here rests on those headers' contract: a pointer is NULL, or is live and points to
//! what its type and its count say.

#![allow(unsafe_code, non_snake_case, reason = "this crate is the door to C")]

mod acl;
mod attr;
mod builder;
mod classes;
mod error;
mod gradients;
mod graph;
mod model;
mod node;
mod pointers;
mod session;
mod tensor;

/// No panic leaves the data behind these locks half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Holds the lock where no other thread can fork, or the child would find it locked for ever.
fn locked<T, R>(mutex: &std::sync::Mutex<T>, work: impl FnOnce(&mut T) -> R) -> R {
    ge_engine::fork::deferred(|| work(&mut lock(mutex)))
}
