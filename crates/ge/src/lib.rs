//! Build, check, dump, save and run Graph Engine graphs on any CPU.
//!
//! ```
//! use ge::Tensor;
//! use ge::es::all::Relu;
//! use ge::es::{GraphBuilder, InputSpec};
//!
//! let builder = GraphBuilder::new("shifted");
//! let x = builder.create_input(0, InputSpec::named("x").shape(["n"]))?;
//! let y = Relu((&x - 2.0)?).build()?;
//! let graph = builder.build_with_outputs([&y])?;
//!
//! let outputs = ge::compile(&graph)?.run(&[Tensor::vector(vec![1f32, 5.0])])?;
//! assert_eq!(outputs, [Tensor::vector(vec![0f32, 3.0])]);
//! # Ok::<(), ge::Error>(())
//! ```
//!
//! [`es`] builds a [`Graph`], [`load`] reads one, and [`compile`] or a [`Session`] runs it.

pub mod debug;
pub mod device;
#[doc(hidden)]
pub mod dump;
pub mod es;
#[doc(hidden)]
pub mod files;
mod graph;
mod layout_hint;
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
pub use files::{load, load_mapped};
pub use ge_ir::{
    AttrType, AttrValue, Attrs, Code, DataType, Diagnostic, Element, Extent, Format, NamedAttrs,
    OpDef, Severity, Shape, Source, Tensor, TensorDesc, bf16, f16,
};
pub use graph::{Graph, Node};
#[doc(hidden)]
pub use graph::{adopt, coerce_attr};
pub use run::{CompileOptions, CompiledGraph, Session, compile};

/// The Rust blocks of the manual run as doctests.
#[cfg(doctest)]
#[allow(rustdoc::invalid_codeblock_attributes, reason = "blocks in other languages have titles")]
mod manual {
    #[doc = include_str!("../../../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../../../docs/custom-operators.md")]
    struct CustomOperators;
}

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
