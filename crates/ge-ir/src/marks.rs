//! Attributes that say what GE's operators have no way to, and that travel in files.

/// On a `Const` made from a number whose neighbour's type was not final: the number, exactly.
pub const NUMBER: &str = "_ge_rs_number";
/// On a node that `gradients` made: the type and the name of the node that it differentiates.
pub const GRADIENT_OF: &str = "_ge_rs_gradient_of";
/// On a loaded node: its meaning is a program's own, even if a built-in operator has its type.
pub const CUSTOM: &str = "_ge_rs_custom";
