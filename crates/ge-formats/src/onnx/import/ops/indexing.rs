//! Slices, padding, gathers and scatters.

use ge_ir::{DataType, Outlet, Result};

use crate::onnx::import::call::Call;
use crate::onnx::import::value::Arg;

/// One entry an axis of `x`: `values` at `axes`, and `elsewhere` at the rest.
pub fn per_axis(
    c: &Call,
    x: Outlet,
    axes: Outlet,
    values: Outlet,
    elsewhere: f64,
) -> Result<Outlet> {
    let blank = ge!(c, Fill(c.shape(c.shape(x)?)?, c.like(values, elsewhere)?));
    Ok(ge!(c, ScatterElements(blank, axes, values)))
}

/// As [`per_axis`], for a list of starts followed by a list of ends.
pub fn per_side(c: &Call, x: Outlet, axes: Outlet, values: Outlet, ends: f64) -> Result<Outlet> {
    let sides = ge!(c, Reshape(values, [2, -1]));
    let starts = per_axis(c, x, axes, c.take(sides, 0, 0)?, 0.0)?;
    c.concat(vec![starts, per_axis(c, x, axes, c.take(sides, 1, 0)?, ends)?], 0)
}

pub fn slice(c: &Call) -> Result<Outlet> {
    let bound = |name, i| c.list_operand(name, i)?.map_or_else(|| c.input(i), Ok);
    let (starts, ends, axes) = (bound("starts", 1)?, bound("ends", 2)?, c.list_operand("axes", 3)?);
    Ok(ge!(c, StridedSliceV3(c.input(0)?, starts, ends, axes, c.optional(4)?)))
}

pub fn pad(c: &Call) -> Result<Outlet> {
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

pub fn center_crop_pad(c: &Call) -> Result<Outlet> {
    let (x, wanted) = (c.input(0)?, c.cast(c.input(1)?, DataType::Int64)?);
    let axes = c.attr::<Vec<i64>>("axes")?.map_or_else(|| c.axes_from(x, 0), |a| c.ints(&a))?;
    let growth = per_axis(c, x, axes, ge!(c, Sub(wanted, c.dim(x, axes)?)), 0.0)?;
    let before = ge!(c, TruncateDiv(growth, 2));
    let pads = c.concat(vec![before, ge!(c, Sub(growth, before))], 0)?;
    Ok(ge!(c, PadV3(x, pads), paddings_contiguous = false))
}

pub fn gather_elements(c: &Call) -> Result<Outlet> {
    Ok(ge!(c, GatherElements(c.input(0)?, c.input(1)?), dim = c.attr_or("axis", 0i64)?))
}

pub fn gather_nd(c: &Call) -> Result<Vec<Outlet>> {
    if c.attr_or("batch_dims", 0i64)? != 0 {
        return c.forward("OnnxGatherND");
    }
    Ok(vec![ge!(c, GatherNd(c.input(0)?, c.input(1)?), negative_index_support = true)])
}

pub fn scatter_nd(c: &Call) -> Result<Vec<Outlet>> {
    c.forward(match c.attr_or("reduction", "none")? {
        "none" => "TensorScatterUpdate",
        "add" => "TensorScatterAdd",
        _ => "OnnxScatterND",
    })
}

/// `vector`, shaped to broadcast along `axis` of `x`.
fn along(c: &Call, x: Outlet, vector: Outlet, axis: i64) -> Result<Outlet> {
    Ok(ge!(c, Reshape(vector, per_axis(c, x, c.ints(&[axis])?, c.shape(vector)?, 1.0)?)))
}

fn positions_on(c: &Call, x: Outlet, axis: i64) -> Result<Outlet> {
    along(c, x, ge!(c, Range(0, c.dim(x, axis)?, 1)), axis)
}

pub fn reverse_sequence(c: &Call) -> Result<Outlet> {
    let (x, time) = (c.input(0)?, c.attr_or("time_axis", 0i64)?);
    let lengths = along(c, x, c.input(1)?, c.attr_or("batch_axis", 1)?)?;
    let steps = positions_on(c, x, time)?;
    let mirrored = ge!(c, Sub(ge!(c, Sub(lengths, 1)), steps));
    let sources = ge!(c, SelectV2(ge!(c, Less(steps, lengths)), mirrored, steps));
    Ok(ge!(c, GatherElements(x, ge!(c, BroadcastTo(sources, c.shape(x)?))), dim = time))
}

pub fn tensor_scatter(c: &Call) -> Result<Outlet> {
    let (cache, update, axis) = (c.input(0)?, c.input(1)?, c.attr_or("axis", -2i64)?);
    let mut positions = positions_on(c, update, axis)?;
    if let Some(starts) = c.optional(2)? {
        positions = ge!(c, Add(positions, along(c, update, starts, 0)?));
    }
    if c.choice("mode", &["linear", "circular"])? == "circular" {
        positions = ge!(c, FloorMod(positions, c.dim(cache, axis)?));
    }
    let positions = ge!(c, BroadcastTo(positions, c.shape(update)?));
    Ok(ge!(c, ScatterElements(cache, positions, update), axis = axis))
}

pub fn compress(c: &Call) -> Result<Outlet> {
    let kept = ge!(c, Squeeze(ge!(c, NonZero(c.input(1)?))), axis = [1]);
    match c.attr("axis")? {
        Some(axis) => c.take(c.input(0)?, kept, axis),
        None => c.take(c.flat(c.input(0)?)?, kept, 0),
    }
}

pub fn one_hot(c: &Call) -> Result<Outlet> {
    let indices = c.cast(c.input(0)?, DataType::Int64)?;
    let depth = c.scalar(c.cast(c.input(1)?, DataType::Int64)?)?;
    let from_the_end = ge!(c, Add(indices, depth));
    let indices = ge!(c, SelectV2(ge!(c, Less(indices, 0)), from_the_end, indices));
    let (off, on) = (c.take(c.input(2)?, 0, 0)?, c.take(c.input(2)?, 1, 0)?);
    Ok(ge!(c, OneHot(indices, depth, on, off), axis = c.attr_or("axis", -1i64)?))
}

/// Compares the diagonal that each element of a matrix of `x` lies on with `k`.
fn compare_diagonals(c: &Call, comparison: &str, x: Outlet, k: impl Into<Arg>) -> Result<Outlet> {
    let count = |axis: i64| -> Result<Outlet> { Ok(ge!(c, Range(0, c.dim(x, axis)?, 1))) };
    let diagonals = ge!(c, Sub(count(-1)?, ge!(c, Unsqueeze(count(-2)?), axes = [1])));
    Ok(c.emit(comparison, vec![diagonals.into(), k.into()], Vec::new())?.output(0))
}

pub fn trilu(c: &Call) -> Result<Outlet> {
    let (x, upper) = (c.input(0)?, c.attr_or("upper", true)?);
    match c.optional_value(1).map_or(Some(0), |_| c.constant_int(1)) {
        Some(k) if upper => Ok(ge!(c, Triu(x), diagonal = k)),
        Some(k) => Ok(ge!(c, Tril(x), diagonal = k)),
        None => {
            let comparison = if upper { "GreaterEqual" } else { "LessEqual" };
            let kept = compare_diagonals(c, comparison, x, c.scalar(c.input(1)?)?)?;
            Ok(ge!(c, SelectV2(kept, x, c.like(x, 0.0)?)))
        }
    }
}

pub fn eye_like(c: &Call) -> Result<Outlet> {
    let x = c.input(0)?;
    let ones = compare_diagonals(c, "Equal", x, c.attr_or("k", 0i64)?)?;
    match c.type_attr("dtype")? {
        Some(data_type) => c.cast(ones, data_type),
        None => Ok(ge!(c, CastLike(ones, x))),
    }
}
