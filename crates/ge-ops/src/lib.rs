//! Internal to ge-rs, with no stable interface: the built-in prototypes and their lowerings.

mod registry;

pub use registry::registry;
