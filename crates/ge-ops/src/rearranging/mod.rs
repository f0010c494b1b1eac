//! Operators that put a tensor's elements in another order.

pub(crate) mod blocks;
pub(crate) mod orders;
