//! Turns errors and panics into a status and a text.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ge::{Code, Diagnostic, Error, Result};

#[derive(Clone, Copy, Default)]
#[repr(i32)]
pub enum Status {
    #[default]
    Ok,
    InvalidArgument,
    InvalidGraph,
    Unsupported,
    FileError,
    Limit,
    Internal,
}

thread_local! {
    static LAST: RefCell<(Status, CString)> = RefCell::default();
}

pub fn invalid(message: impl Into<String>) -> Error {
    Diagnostic::new(Code::InvalidArgument, message).into()
}

/// A C string, in which a zero byte is spelt out.
pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

fn record(error: &Error) -> Status {
    let status = match error.code() {
        Some(Code::InvalidArgument | Code::WrongArgumentType | Code::Misuse | Code::BadFeed) => {
            Status::InvalidArgument
        }
        Some(Code::Unsupported) => Status::Unsupported,
        Some(Code::Io | Code::Parse) => Status::FileError,
        Some(Code::Limit) => Status::Limit,
        Some(Code::Internal) => Status::Internal,
        _ => Status::InvalidGraph,
    };
    let _ = LAST.try_with(|last| last.replace((status, c_text(&error.to_string()))));
    status
}

/// The error for a NULL handle. That is often the result of a failed call, whose reason is kept.
pub fn null_handle(name: &str) -> Error {
    const NOTE: &str = "the failure before this was: ";
    let error = Diagnostic::new(Code::InvalidArgument, format!("`{name}` is NULL"));
    let before =
        LAST.try_with(|last| last.borrow().1.to_string_lossy().into_owned()).unwrap_or_default();
    match before.rsplit(NOTE).next().filter(|root| !root.is_empty()) {
        Some(root) => error.with_note(format!("{NOTE}{root}")).into(),
        None => error.into(),
    }
}

/// A static's destructor may call in after this thread's storage has gone, and the engine needs
/// some. Another thread then does the work.
fn with_storage<T>(body: impl FnOnce() -> T) -> std::thread::Result<T> {
    struct Lent<T>(T);
    // SAFETY: its own thread does nothing until it is back.
    unsafe impl<T> Send for Lent<T> {}
    impl<T, F: FnOnce() -> T> Lent<F> {
        fn call(self) -> Lent<T> {
            Lent(self.0())
        }
    }

    catch_unwind(AssertUnwindSafe(|| {
        if LAST.try_with(|_| ()).is_ok() {
            return body();
        }
        let body = Lent(body);
        let outcome = std::thread::scope(|scope| scope.spawn(|| body.call()).join());
        outcome.unwrap_or_else(|panic| resume_unwind(panic)).0
    }))
}

pub fn attempt<T>(body: impl FnOnce() -> Result<T>) -> Result<T, Status> {
    let outcome = with_storage(body).unwrap_or_else(|panic| {
        let reason =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Diagnostic::new(Code::Internal, reason.unwrap_or("a panic")).into())
    });
    outcome.map_err(|error| record(&error))
}

pub fn status(body: impl FnOnce() -> Result<()>) -> Status {
    attempt(body).err().unwrap_or_default()
}

/// Programs written for GE seldom ask why a call failed, so they are told.
pub fn logged(body: impl FnOnce() -> Result<()>) -> Status {
    status(|| {
        ge::log::show_warnings();
        body().inspect_err(|error| tracing::error!(target: "ge::api", "{error}"))
    })
}

/// For a call that GE lets pass, though it hides a mistake.
pub fn warned(body: impl FnOnce() -> Result<()>) -> Status {
    status(|| body().inspect_err(warn))
}

pub fn warn(problem: &Error) {
    ge::log::show_warnings();
    let text = problem.to_string();
    tracing::warn!(target: "ge::api", "{}", text.split_once("]: ").map_or(&*text, |(_, rest)| rest));
}

/// The result, or NULL or zero.
pub fn or_null<T: Default>(body: impl FnOnce() -> Result<T>) -> T {
    attempt(body).unwrap_or_default()
}

/// A new object for the caller to destroy, or NULL.
pub fn created<T>(body: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
    attempt(body).ok().map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn GeLastStatus() -> Status {
    LAST.try_with(|last| last.borrow().0).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn GeLastError() -> *const c_char {
    LAST.try_with(|last| last.borrow().1.as_ptr()).unwrap_or(c"".as_ptr())
}
