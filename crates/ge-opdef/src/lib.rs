//! Internal to ge-rs, with no stable interface: the REG_OP parser, the registry and source generation.

mod additions;
pub mod generate;
mod keywords;
mod parse;
mod print;
mod registry;
mod signature;

pub use additions::grown;
pub use keywords::Language;
pub use print::print;
pub use registry::{Registry, parse_one};
pub use signature::{Counted, Param, ParameterRole, Returns, Signature, counted};
