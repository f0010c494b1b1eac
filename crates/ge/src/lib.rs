//! Build, check, dump, save and run Graph Engine graphs on any CPU.

pub mod debug;
#[doc(hidden)]
pub mod dump;
pub mod es;
#[doc(hidden)]
pub mod files;
mod graph;
#[doc(hidden)]
pub mod log;
pub mod onnx;
#[doc(hidden)]
pub mod operators;
mod run;
#[doc(hidden)]
pub mod tools;
mod typed;

pub use dump::DumpFormat;
pub use files::load;
pub use ge_ir::{
    AttrType, AttrValue, Attrs, Code, DataType, Diagnostic, Element, Extent, Format, NamedAttrs,
    OpDef, Severity, Shape, Source, Tensor, TensorDesc, bf16, f16,
};
pub use graph::{Graph, Node};
pub use run::{CompileOptions, CompiledGraph, Session, compile};

/// Every problem that one call found. Its `Display` form is the report for people.
pub type Error = ge_ir::Diagnostics;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

fn invalid(message: impl Into<String>) -> Error {
    Diagnostic::new(Code::InvalidArgument, message).into()
}

fn wrong_type(message: impl Into<String>) -> Error {
    Diagnostic::new(Code::WrongArgumentType, message).into()
}

fn misuse(message: impl Into<String>) -> Error {
    Diagnostic::new(Code::Misuse, message).into()
}

/// Every edit checks before it writes, so the data behind a poisoned lock is whole.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
