//! What GE's operator classes, and the graphs and sessions made of them, do.
//!
//! `include/ge/class_api.h` documents the calls, which are all in `door`.

pub mod assembly;
mod descriptor;
mod door;
pub mod draft;
mod inference;
mod operator;
mod ports;
mod prototypes;
mod session;
mod store;

pub use descriptor::dims_of;
pub use door::{Options, SharedDraft, options};
pub use inference::inferred;
