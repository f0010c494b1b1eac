//! `Unique`, whose last two outputs GE has in the other order.

use ge_ir::{Outlet, Result};

use crate::onnx::import::call::OnnxNode;

pub fn unique(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let (x, axis) = match c.attr::<i64>("axis")? {
        Some(axis) => (c.input(0)?, axis),
        None => (c.flat(c.input(0)?)?, 0),
    };
    let sorted = c.attr_or("sorted", true)?;
    let found = ge!(c, UniqueWithCountsExt2(x, [axis]), sorted = sorted, return_inverse = true);
    Ok([0, 1, 3, 2].map(|port| found.node.output(port)).into())
}
