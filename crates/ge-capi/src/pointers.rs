//! Arguments from C, which only their caller can vouch for, and results that are lent to it.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;

use ge::Result;

use crate::error::{invalid, null_handle};

pub fn required<T>(handle: Option<T>, name: &str) -> Result<T> {
    handle.ok_or_else(|| null_handle(name))
}

/// A `const char*`.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// For C to read, during a call that `text` outlives.
    pub fn lent(text: &CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn optional(&self, name: &str) -> Result<Option<&str>> {
        // SAFETY: the caller passes NULL, or characters that end in a zero.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_str());
        text.transpose().map_err(|_| invalid(format!("`{name}` is not UTF-8 text")))
    }

    pub fn get(&self, name: &str) -> Result<&str> {
        self.optional(name)?.ok_or_else(|| invalid(format!("`{name}` is NULL")))
    }

    pub fn path(&self) -> Result<PathBuf> {
        self.get("path").map(PathBuf::from)
    }
}

/// The start of an array, whose count is passed beside it.
#[repr(transparent)]
pub struct CArray<T>(*const T);

impl<T> CArray<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// `count` is the one that the caller gave for this array.
    pub fn get(&self, count: usize, name: &str) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        if self.0.is_null()
            || !self.0.is_aligned()
            || count > ge_ir::limits::MAX_ALLOCATION / size_of::<T>()
        {
            return Err(invalid(format!(
                "`{name}` cannot be an array of {count} items at {:?}",
                self.0
            )));
        }
        // SAFETY: the caller passes `count` items.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// For a `void*`, whose type the caller states beside it.
    pub fn of<U>(&self) -> CArray<U> {
        CArray(self.0.cast())
    }

    pub fn as_text(&self) -> Text {
        Text(self.0.cast())
    }
}

/// A struct of an array and its count, such as `GeInts`.
#[repr(C)]
pub struct CountedArray<T> {
    items: CArray<T>,
    count: usize,
}

impl<T> CountedArray<T> {
    /// For C to read, during a call that `items` outlive.
    pub fn lent(items: &[T]) -> Self {
        Self { items: CArray(items.as_ptr()), count: items.len() }
    }

    pub fn get(&self, name: &str) -> Result<&[T]> {
        self.items.get(self.count, name)
    }
}

/// `GeSink`.
#[repr(C)]
pub struct Sink {
    receive: Option<extern "C" fn(*mut c_void, *const c_void, usize)>,
    context: *mut c_void,
}

impl Sink {
    pub fn send<T>(&self, items: &[T]) {
        if let Some(receive) = self.receive {
            receive(self.context, items.as_ptr().cast(), items.len());
        }
    }

    /// The receiver destroys it.
    pub fn give<T>(&self, object: T) {
        if let Some(receive) = self.receive {
            receive(self.context, Box::into_raw(Box::new(object)).cast(), 1);
        }
    }
}
