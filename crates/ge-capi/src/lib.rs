//! The C library. `include/ge/c_api.h` documents it.
//!
//! Every `unsafe` here rests on that header's contract: a pointer is NULL, or is live and points to
//! what its type and its count say.

#![allow(unsafe_code, non_snake_case, reason = "this crate is the door to C")]

mod attr;
mod builder;
mod error;
mod gradients;
mod graph;
mod node;
mod pointers;
mod session;
mod tensor;

/// No panic leaves the data behind these locks half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
