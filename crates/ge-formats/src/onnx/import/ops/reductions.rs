//! Reductions, positions of extremes and top-k.

use ge_ir::{DataType, Outlet, Result};

use crate::onnx::import::call::OnnxNode;

/// The axes of a `Reduce` node. None, or an empty list, means all unless `noop_with_empty_axes`.
fn axes(c: &OnnxNode) -> Result<Outlet> {
    let (x, none_means_none) = (c.input(0)?, c.attr_or("noop_with_empty_axes", false)?);
    let known = match (c.attr::<Vec<i64>>("axes")?, c.optional_value(1)) {
        (None, Some(_)) => c.constant_ints(1),
        (listed, _) => Some(listed.unwrap_or_default()),
    };
    match known {
        Some(axes) if axes.is_empty() && !none_means_none => c.axes_from(x, 0),
        Some(axes) => c.ints(&axes),
        None if none_means_none => c.input(1),
        None => {
            let given = c.flat(c.input(1)?)?;
            let is_empty = ge!(c, Sub(1, ge!(c, Minimum(c.size(given)?, 1))));
            let all_or_none = ge!(c, Range(0, ge!(c, Mul(c.rank(x)?, is_empty)), 1));
            c.concat(vec![given, all_or_none], 0)
        }
    }
}

fn reduce(c: &OnnxNode, op_type: &str, x: Outlet, axes: Outlet) -> Result<Outlet> {
    let attrs = vec![("keep_dims", c.attr_or("keepdims", true)?.into())];
    Ok(c.emit(op_type, vec![x.into(), axes.into()], attrs)?.output(0))
}

fn sum(c: &OnnxNode, x: Outlet) -> Result<Outlet> {
    reduce(c, "ReduceSum", x, axes(c)?)
}

pub fn plain(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    let x = c.input(0)?;
    let op_type = match (op_type, c.known_type(x)) {
        ("ReduceMax", Some(DataType::Bool)) => "ReduceAny",
        ("ReduceMin", Some(DataType::Bool)) => "ReduceAll",
        _ => op_type,
    };
    reduce(c, op_type, x, axes(c)?)
}

pub fn l1(c: &OnnxNode) -> Result<Outlet> {
    sum(c, ge!(c, Abs(c.input(0)?)))
}

pub fn sum_square(c: &OnnxNode) -> Result<Outlet> {
    sum(c, ge!(c, Square(c.input(0)?)))
}

/// The logarithm of a sum of exponentials is taken in one stable step.
pub fn log(c: &OnnxNode) -> Result<Outlet> {
    let x = c.input(0)?;
    let parts = c.producer(x, "ReduceSum").and_then(|sum| {
        let exponents = c.producer(sum.inputs()[0].source()?, "Exp")?.inputs()[0].source()?;
        Some((exponents, sum.inputs()[1].source()?, sum.attr("keep_dims")? == &true.into()))
    });
    match parts {
        Some((exponents, axes, keep)) => {
            Ok(ge!(c, ReduceLogSumExp(exponents, axes), keep_dims = keep))
        }
        None => Ok(ge!(c, Log(x))),
    }
}

pub fn global_max_pool(c: &OnnxNode) -> Result<Outlet> {
    let x = c.input(0)?;
    Ok(ge!(c, ReduceMax(x, c.axes_from(x, 2)?), keep_dims = true))
}

pub fn global_lp_pool(c: &OnnxNode) -> Result<Outlet> {
    Ok(ge!(c, GlobalLpPool(c.input(0)?), p = c.attr_or("p", 2i64)? as f32))
}

/// `ArgMax` or `ArgMin`.
pub fn position(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    let (x, axis) = (c.input(0)?, c.attr_or("axis", 0i64)?);
    let first = |x: Outlet| c.emit(op_type, vec![x.into(), axis.into()], Vec::new());
    let position = if c.attr_or("select_last_index", false)? {
        let from_the_end = first(ge!(c, ReverseV2(x, [axis])))?.output(0);
        ge!(c, Sub(ge!(c, Sub(c.dim(x, axis)?, 1)), from_the_end))
    } else {
        first(x)?.output(0)
    };
    let keep = c.attr_or("keepdims", true)?;
    Ok(if keep { ge!(c, Unsqueeze(position), axes = [axis]) } else { position })
}

pub fn top_k(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let k = c.attr("k")?.map_or_else(|| c.input(1), |k| c.int(k))?;
    let attrs = vec![("dim", c.attr_or("axis", -1i64)?.into())];
    let top =
        c.forward_with("TopKV2", vec![c.input(0)?.into(), c.saturated_int32(k)?.into()], attrs)?;
    Ok(vec![top[0], c.cast(top[1], DataType::Int64)?])
}
