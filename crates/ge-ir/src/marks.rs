//! Attributes that say what GE's operators have no way to, and that travel in files.

/// On a `Const` made from a number whose neighbour's type was not final: the number, exactly.
pub const NUMBER: &str = "_ge_rs_number";
/// On a loaded node: its meaning is a program's own, even if a built-in operator has its type.
pub const CUSTOM: &str = "_ge_rs_custom";
