//! `Unique`, by sorting.

use ge_ir::{DataType, Outlet, Result};

use super::control_flow::repeat;
use crate::onnx::import::call::Call;

/// The positions that sort a vector. Equal elements keep their order.
fn sorting(c: &Call, keys: Outlet) -> Result<Outlet> {
    c.cast(ge!(c, Sort(keys), stable = true).node.output(1), DataType::Int64)
}

/// The slices of `x` along `axis` as the rows of a matrix, and the order that sorts those rows.
fn sorted_rows(c: &Call, x: Outlet, axis: i64) -> Result<(Outlet, Outlet)> {
    let axes = c.axes_from(x, 0)?;
    let first = c.take(axes, [axis], 0)?;
    let before = ge!(c, StridedSliceV3(axes, [0], first));
    let after = ge!(c, StridedSliceV3(axes, ge!(c, Add(first, 1)), [i64::MAX]));
    let rows = ge!(c, Flatten(ge!(c, Transpose(x, c.concat(vec![first, before, after], 0)?))));
    let (held, unsorted) = (c.computed(rows), ge!(c, Range(0, c.dim(rows, 0)?, 1)));
    // Sorting by each column from the last to the first leaves the rows in dictionary order.
    let last = repeat(c, c.dim(rows, 1)?, vec![c.bool(true)?, unsorted], |pass, carried| {
        let column = c.take(c.outlet(&held)?, ge!(c, Sub(-1, pass)), 1)?;
        Ok(vec![carried[0], c.take(carried[1], sorting(c, c.take(column, carried[1], 0)?)?, 0)?])
    })?;
    Ok((rows, last[1]))
}

pub fn unique(c: &Call) -> Result<Vec<Outlet>> {
    let (x, axis, (rows, order)) = match c.attr::<i64>("axis")? {
        Some(axis) => (c.input(0)?, axis, sorted_rows(c, c.input(0)?, axis)?),
        None => {
            let x = c.flat(c.input(0)?)?;
            (x, 0, (ge!(c, Unsqueeze(x), axes = [1]), sorting(c, x)?))
        }
    };
    let (rows, numbers) = (c.take(rows, order, 0)?, ge!(c, Range(0, c.size(order)?, 1)));
    let previous = c.take(rows, ge!(c, Sub(numbers, 1)), 0)?;
    let differs = ge!(c, ReduceAny(ge!(c, NotEqual(rows, previous)), [1]));
    let is_new = ge!(c, LogicalOr(differs, ge!(c, Equal(numbers, 0))));
    let mut firsts = c.take(order, ge!(c, Squeeze(ge!(c, NonZero(is_new))), axis = [1]), 0)?;
    let groups = ge!(c, Sub(ge!(c, Cumsum(c.cast(is_new, DataType::Int64)?, 0)), 1));
    let mut inverse = ge!(c, ScatterElements(groups, order, groups));
    if !c.attr_or("sorted", true)? {
        let by_appearance = sorting(c, firsts)?;
        firsts = c.take(firsts, by_appearance, 0)?;
        inverse = c.take(sorting(c, by_appearance)?, inverse, 0)?;
    }
    let (zeros, ones) = (ge!(c, ZerosLike(firsts)), ge!(c, OnesLike(inverse)));
    let counts = ge!(c, ScatterElements(zeros, inverse, ones), reduction = "add");
    Ok(vec![c.take(x, firsts, axis)?, firsts, inverse, counts])
}
