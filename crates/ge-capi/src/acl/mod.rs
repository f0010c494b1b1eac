//! The part of ACL that loads and runs a built model, on the host's memory.
//!
//! What C holds is a number that is looked up in a table, and is never used again. So a stale or
//! null handle is an error, in whatever order a program ends.

mod data;
mod describing;
mod models;
mod runtime;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ge::Code;

use crate::error::{invalid, logged};
use crate::locked;

/// `aclError`.
#[derive(Clone, Copy, Default)]
#[repr(i32)]
enum AclError {
    #[default]
    None = 0,
    InvalidParam = 100_000,
    InvalidFile = 100_003,
    InvalidModelId = 100_011,
    ParseModel = 100_013,
    InputNotMatch = 100_017,
    OutputNotMatch = 100_018,
    NotDynamic = 100_019,
    BadAlloc = 200_000,
    InvalidDevice = 200_002,
    Internal = 500_000,
    GeFailure = 500_002,
}

struct Failure(AclError, ge::Error);

type Result<T> = std::result::Result<T, Failure>;

impl AclError {
    fn because(self, reason: impl Into<String>) -> Failure {
        Failure(self, invalid(reason))
    }

    /// For `map_err`. Running out of memory has a code of its own.
    fn wrap<E: Into<ge::Error>>(self) -> impl Fn(E) -> Failure {
        move |error| {
            let error = error.into();
            Failure(if error.code() == Some(Code::Limit) { Self::BadAlloc } else { self }, error)
        }
    }
}

impl From<ge::Error> for Failure {
    fn from(error: ge::Error) -> Self {
        Self(AclError::InvalidParam, error)
    }
}

fn attempt<T>(body: impl FnOnce() -> Result<T>) -> std::result::Result<T, AclError> {
    let mut outcome = Err(AclError::Internal);
    logged(|| match body() {
        Ok(value) => {
            outcome = Ok(value);
            Ok(())
        }
        Err(Failure(code, error)) => {
            outcome = Err(code);
            Err(error)
        }
    });
    outcome
}

fn code(body: impl FnOnce() -> Result<()>) -> AclError {
    attempt(body).err().unwrap_or_default()
}

/// The result, or NULL or zero.
fn or_null<T: Default>(body: impl FnOnce() -> Result<T>) -> T {
    attempt(body).unwrap_or_default()
}

/// A pointer to one of ACL's opaque types.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
struct Handle(usize);

struct Table<T> {
    what: &'static str,
    entries: Mutex<BTreeMap<Handle, T>>,
}

impl<T> Table<T> {
    const fn new(what: &'static str) -> Self {
        Self { what, entries: Mutex::new(BTreeMap::new()) }
    }

    fn add(&self, value: T) -> Handle {
        static ISSUED: AtomicUsize = AtomicUsize::new(1);
        // Aligned, as a pointer to anything would be.
        let handle = Handle(ISSUED.fetch_add(1, Relaxed) * 16);
        locked(&self.entries, |entries| entries.insert(handle, value));
        handle
    }

    fn with<R>(&self, handle: Handle, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        locked(&self.entries, |entries| {
            work(entries.get_mut(&handle).ok_or_else(|| self.missing())?)
        })
    }

    fn get(&self, handle: Handle) -> Result<T>
    where
        T: Clone,
    {
        self.with(handle, |value| Ok(value.clone()))
    }

    fn remove(&self, handle: Handle) -> Result<T> {
        locked(&self.entries, |entries| entries.remove(&handle)).ok_or_else(|| self.missing())
    }

    fn missing(&self) -> Failure {
        AclError::InvalidParam.because(format!("the {} is NULL, or has been destroyed", self.what))
    }
}

fn member<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    let missing = || format!("there are {} {what}s, so none at {index}", items.len());
    items.get(index).ok_or_else(|| AclError::InvalidParam.because(missing()))
}

/// Writes a result where the caller points.
fn put<T>(
    place: Option<&mut std::mem::MaybeUninit<T>>,
    value: impl FnOnce() -> Result<T>,
) -> AclError {
    code(|| {
        let place = place.ok_or_else(|| invalid("the pointer for the result is NULL"))?;
        place.write(value()?);
        Ok(())
    })
}
