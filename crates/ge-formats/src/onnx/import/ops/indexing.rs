//! Slices, padding, gathers and scatters.

use ge_ir::{DataType, Outlet, Result};

use crate::onnx::import::call::OnnxNode;

/// One entry an axis of `x`: `values` at `axes`, and `elsewhere` at the rest.
pub fn per_axis(
    c: &OnnxNode,
    x: Outlet,
    axes: Outlet,
    values: Outlet,
    elsewhere: f64,
) -> Result<Outlet> {
    let blank = ge!(c, Fill(c.shape(c.shape(x)?)?, c.like(values, elsewhere)?));
    Ok(ge!(c, ScatterElements(blank, axes, values)))
}

/// As [`per_axis`], for a list of starts followed by a list of ends.
pub fn per_side(
    c: &OnnxNode,
    x: Outlet,
    axes: Outlet,
    values: Outlet,
    ends: f64,
) -> Result<Outlet> {
    let sides = ge!(c, Reshape(values, [2, -1]));
    let starts = per_axis(c, x, axes, c.take(sides, 0, 0)?, 0.0)?;
    c.concat(vec![starts, per_axis(c, x, axes, c.take(sides, 1, 0)?, ends)?], 0)
}

pub fn slice(c: &OnnxNode) -> Result<Outlet> {
    let bound = |name, i| c.list_operand(name, i)?.map_or_else(|| c.input(i), Ok);
    let (starts, ends, axes) = (bound("starts", 1)?, bound("ends", 2)?, c.list_operand("axes", 3)?);
    Ok(ge!(c, StridedSliceV3(c.input(0)?, starts, ends, axes, c.optional(4)?)))
}

pub fn pad(c: &OnnxNode) -> Result<Outlet> {
    let mut x = c.input(0)?;
    let mut pads = c.list_operand("pads", 1)?.map_or_else(|| c.input(1), Ok)?;
    if let Some(axes) = c.optional(3)? {
        pads = per_side(c, x, axes, pads, 0.0)?;
    }
    let value = match c.attr::<f32>("value")? {
        Some(number) => Some(c.like(x, number.into())?),
        None => c.optional(2)?,
    };
    let mode = match c.choice("mode", &["constant", "reflect", "edge", "wrap"])? {
        "wrap" => "circular",
        mode => mode,
    };
    if mode != "constant" && c.constant_ints(1).is_none_or(|pads| pads.iter().any(|&n| n < 0)) {
        // What a negative amount crops is gone before the other side copies from it.
        x = ge!(c, PadV3(x, ge!(c, Minimum(pads, 0))), paddings_contiguous = false);
        pads = ge!(c, Maximum(pads, 0));
    }
    Ok(ge!(c, PadV3(x, pads, value), mode = mode, paddings_contiguous = false))
}

pub fn gather_elements(c: &OnnxNode) -> Result<Outlet> {
    Ok(ge!(c, GatherElements(c.input(0)?, c.input(1)?), dim = c.attr_or("axis", 0i64)?))
}

pub fn gather_nd(c: &OnnxNode) -> Result<Vec<Outlet>> {
    if c.attr_or("batch_dims", 0i64)? != 0 {
        return c.forward("OnnxGatherND");
    }
    Ok(vec![ge!(c, GatherNd(c.input(0)?, c.input(1)?), negative_index_support = true)])
}

pub fn scatter_nd(c: &OnnxNode) -> Result<Vec<Outlet>> {
    c.forward(match c.attr_or("reduction", "none")? {
        "none" => "TensorScatterUpdate",
        "add" => "TensorScatterAdd",
        _ => "OnnxScatterND",
    })
}

pub fn reverse_sequence(c: &OnnxNode) -> Result<Outlet> {
    let (time, batch) = (c.attr_or("time_axis", 0i64)?, c.attr_or("batch_axis", 1i64)?);
    Ok(ge!(c, ReverseSequence(c.input(0)?, c.input(1)?), seq_dim = time, batch_dim = batch))
}

pub fn compress(c: &OnnxNode) -> Result<Outlet> {
    let kept = ge!(c, Squeeze(ge!(c, NonZero(c.input(1)?))), axis = [1]);
    match c.attr("axis")? {
        Some(axis) => c.take(c.input(0)?, kept, axis),
        None => c.take(c.flat(c.input(0)?)?, kept, 0),
    }
}

pub fn one_hot(c: &OnnxNode) -> Result<Outlet> {
    let indices = c.cast(c.input(0)?, DataType::Int64)?;
    let depth = c.scalar(c.cast(c.input(1)?, DataType::Int64)?)?;
    let from_the_end = ge!(c, Add(indices, depth));
    let indices = ge!(c, SelectV2(ge!(c, Less(indices, 0)), from_the_end, indices));
    let (off, on) = (c.take(c.input(2)?, 0, 0)?, c.take(c.input(2)?, 1, 0)?);
    Ok(ge!(c, OneHot(indices, depth, on, off), axis = c.attr_or("axis", -1i64)?))
}

pub fn trilu(c: &OnnxNode) -> Result<Outlet> {
    let (x, upper) = (c.input(0)?, c.attr_or("upper", true)?);
    match c.optional_value(1).map_or(Some(0), |_| c.constant_int(1)) {
        Some(k) if upper => Ok(ge!(c, Triu(x), diagonal = k)),
        Some(k) => Ok(ge!(c, Tril(x), diagonal = k)),
        None => Ok(ge!(c, OnnxTrilu(x, c.input(1)?), upper = upper)),
    }
}
