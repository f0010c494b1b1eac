//! Operators that read or write some of a tensor's positions.

pub(crate) mod gathering;
pub(crate) mod overwriting;
pub(crate) mod padding;
pub(crate) mod scattering;
pub(crate) mod slicing;
pub(crate) mod unique;
