//! ONNX models.

mod import;
pub mod proto;
pub mod types;

pub use import::import;
