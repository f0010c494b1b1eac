//! Internal to ge-rs, with no stable interface: the REG_OP parser, the registry and source generation.

mod keywords;
mod parse;
mod registry;
mod signature;

pub use keywords::Language;
pub use registry::{Registry, parse_one};
pub use signature::{Counted, Param, Returns, Role, Signature, counted};
