//! Internal to ge-rs, with no stable interface: data types, tensors, graphs and diagnostics.

mod attr;
mod data_type;
mod diagnostic;
mod format;
mod graph;
mod headroom;
pub mod limits;
pub mod mapping;
pub mod marks;
mod names;
mod node;
mod opdef;
mod order;
pub mod packing;
mod shape;
mod storage;
mod tensor;

pub use attr::{AttrType, AttrValue, Attrs, NamedAttrs};
pub use data_type::{DataType, TypeSet};
pub use diagnostic::{Code, Diagnostic, Diagnostics, Operand, Origin, Result, Severity, Source};
pub use format::Format;
pub use graph::Graph;
pub use half::{bf16, f16};
pub use headroom::{Headroom, require_memory};
pub use node::{Inlet, InputPort, Node, NodeId, Outlet, OutputPort, Port};
pub use opdef::{AttrDef, OpDef, PortDef, PortKind, SubgraphDef, TypeSymbol};
pub use shape::{Extent, Shape, TensorDesc};
pub use smol_str::{SmolStr, format_smolstr};
pub use storage::Storage;
pub use tensor::{Element, Tensor, element_count, try_filled};
