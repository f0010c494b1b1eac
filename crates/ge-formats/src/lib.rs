//! Internal to ge-rs, with no stable interface: GE's file formats, and ONNX import and export.

pub mod checkpoint;
pub mod disk;
mod ir;
mod load;
pub mod npy;
pub mod om;
pub mod onnx;
mod onnx_text;
mod protobuf;
pub mod readable;
mod save;
mod torchair;
mod weights;

pub use load::{PrototypeLookup, ReadOptions, load, load_with_warnings, read};
pub use onnx_text::INCOMPLETE;
pub use save::{Detail, FileFormat, InferredTypes, WriteOptions, save, write};
pub use weights::{WeightFiles, embed_files, embed_readable_files};

/// On a custom operator's node: what its definition says of it on a device.
pub const SAVED_DEFINITION: &str = "_ge_rs_definition";
