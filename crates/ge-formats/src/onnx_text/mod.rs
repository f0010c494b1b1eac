//! `ge_onnx_*.pbtxt`: GE's nodes dressed as an ONNX model, for viewers.
//!
//! Both ways go through the IR's messages. GE's form drops or blurs some attributes, so each node
//! also carries those in [`EXACT`], as IR text.

mod messages;
mod read;
mod write;

pub(crate) use messages::Model;
pub(crate) use read::read_model;
pub(crate) use write::write_text;

/// Marks a loaded node that may have had attributes which its dump left out.
pub const INCOMPLETE: &str = "_ge_rs_incomplete";
/// Names a node's attribute, and starts a graph's `doc_string`.
const EXACT: &str = "_ge_rs_exact";
const TYPE_PREFIX: &str = "ge:";
/// The type of the node that holds a subgraph.
const SUBGRAPH: &str = "subgraph";
/// Follow the name of a tensor attribute, one for each of its parts.
const TENSOR_PARTS: [&str; 5] =
    ["_desc_dtype", "_desc_shape", "_desc_layout", "_desc_device_type", "_data"];

/// Whether a reader would take an attribute of this name for part of the dump's own layout.
fn is_reserved(name: &str) -> bool {
    matches!(name, "id" | "stream_id" | EXACT)
        || name.starts_with("input_desc_")
        || name.starts_with("output_desc_")
        || name.ends_with(TENSOR_PARTS[0])
}
