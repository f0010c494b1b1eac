//! Internal to ge-rs, with no stable interface: GE's file formats, and ONNX import and export.

pub mod onnx;
