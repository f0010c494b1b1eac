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
    let (mut starts, ends, axes) =
        (bound("starts", 1)?, bound("ends", 2)?, c.list_operand("axes", 3)?);
    let (x, steps) = (c.input(0)?, c.optional(4)?);
    let all_from =
        |i, least| c.constant_ints(i).is_some_and(|list| list.iter().all(|&n| n >= least));
    if steps.is_some() && !all_from(4, 0) && !all_from(1, -1) {
        // Going backwards from before the first element, ONNX takes that one, and NumPy none.
        let sliced = axes.map_or_else(|| Ok(ge!(c, Range(0, c.size(starts)?, 1))), Ok)?;
        let first = ge!(c, Neg(c.dim(x, sliced)?));
        starts = ge!(c, Maximum(starts, c.typed_like(first, starts)?));
    }
    Ok(ge!(c, StridedSliceV3(x, starts, ends, axes, steps)))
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

/// The position on each of the `batch_dims` goes in front of the coordinates.
pub fn gather_nd(c: &OnnxNode) -> Result<Outlet> {
    let (x, mut indices, shared) = (c.input(0)?, c.input(1)?, c.attr_or("batch_dims", 0i64)?);
    if shared != 0 {
        let rank = c
            .known_rank(indices)
            .map(|rank| rank as i64)
            .filter(|&rank| (0..rank).contains(&shared));
        let Some(rank) = rank else { return Ok(c.forward("OnnxGatherND")?[0]) };
        let column =
            c.concat(vec![c.dim(indices, Vec::from_iter(0..rank - 1))?, c.ints(&[1])?], 0)?;
        let positions = (0..shared).map(|axis| {
            let others = Vec::from_iter((0..rank).filter(|&other| other != axis));
            let counter = ge!(c, Unsqueeze(ge!(c, Range(0, c.dim(x, axis)?, 1))), axes = others);
            Ok(ge!(c, BroadcastTo(counter, column)))
        });
        let columns = positions.chain([c.as_type(indices, DataType::Int64)]);
        indices = c.concat(columns.collect::<Result<_>>()?, -1)?;
    }
    Ok(ge!(c, GatherNd(x, indices), negative_index_support = true))
}

pub fn scatter_nd(c: &OnnxNode) -> Result<Vec<Outlet>> {
    c.forward(match c.attr_or("reduction", "none")? {
        "none" => "TensorScatterUpdate",
        "add" => "TensorScatterAdd",
        "max" => "TensorScatterMax",
        "min" => "TensorScatterMin",
        _ => "OnnxScatterND",
    })
}

/// An odd cell is added, or cropped, at the end.
pub fn center_crop_pad(c: &OnnxNode) -> Result<Outlet> {
    let (x, wanted) = (c.input(0)?, c.as_type(c.input(1)?, DataType::Int64)?);
    let axes =
        c.attr::<Vec<i64>>("axes")?.map_or_else(|| c.axes_from(x, 0), |axes| c.ints(&axes))?;
    let growth = ge!(c, Sub(wanted, c.dim(x, axes)?));
    let before = ge!(c, TruncateDiv(growth, 2));
    let pads = c.concat(vec![before, ge!(c, Sub(growth, before))], 0)?;
    Ok(ge!(c, PadV3(x, per_side(c, x, axes, pads, 0.0)?), paddings_contiguous = false))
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

/// The diagonal that each element of the matrices of `x` is on, counted from the main one upward.
fn diagonals(c: &OnnxNode, x: Outlet) -> Result<Outlet> {
    let rows = ge!(c, Unsqueeze(ge!(c, Range(0, c.dim(x, -2)?, 1))), axes = [1]);
    Ok(ge!(c, Sub(ge!(c, Range(0, c.dim(x, -1)?, 1)), rows)))
}

pub fn trilu(c: &OnnxNode) -> Result<Outlet> {
    let (x, upper) = (c.input(0)?, c.attr_or("upper", true)?);
    match c.optional_value(1).map_or(Some(0), |_| c.constant_int(1)) {
        Some(k) if upper => Ok(ge!(c, Triu(x), diagonal = k)),
        Some(k) => Ok(ge!(c, Tril(x), diagonal = k)),
        None => {
            let (own, k) = (diagonals(c, x)?, c.scalar(c.input(1)?)?);
            let (low, high) = if upper { (k, own) } else { (own, k) };
            c.select(ge!(c, LessEqual(low, high)), x, c.like(x, 0.0)?)
        }
    }
}

pub fn eye_like(c: &OnnxNode) -> Result<Outlet> {
    let x = c.input(0)?;
    let ones = ge!(c, Equal(diagonals(c, x)?, c.attr_or("k", 0i64)?));
    c.type_attr("dtype")?.map_or_else(|| c.typed_like(ones, x), |to| c.as_type(ones, to))
}
