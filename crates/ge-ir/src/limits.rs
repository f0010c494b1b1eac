//! The stated limits. Each is far above real use.

/// The most axes that a tensor may have.
pub const MAX_RANK: usize = 32;
/// The most elements that a tensor may have.
pub const MAX_ELEMENTS: usize = 1 << 40;
/// The most bytes that one tensor may take in memory.
pub const MAX_ALLOCATION: usize = 1 << 36;
/// The deepest that subgraphs, composed operators or messages in a file may nest.
pub const MAX_NESTING: usize = 32;
/// The most members that one dynamic port may have.
pub const MAX_PORTS: usize = 1 << 20;
