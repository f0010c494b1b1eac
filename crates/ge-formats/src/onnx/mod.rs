//! ONNX models.

mod export;
mod import;
pub mod marks;
pub mod proto;
pub mod types;

pub use export::export;
pub use import::{import, is_model, load};
