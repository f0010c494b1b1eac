//! Resizing, and sampling on grids.

use ge_ir::{DataType, Outlet, Result, Tensor};

use crate::onnx::import::call::{OnnxNode, bad_attribute};

pub fn affine_grid(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let size = c.as_type(c.input(1)?, DataType::Int32)?;
    c.forward_with("AffineGrid", vec![c.input(0)?.into(), size.into()], Vec::new())
}

pub fn grid_sample(c: &OnnxNode) -> Result<Outlet> {
    let mode = match c.attr_or("mode", "linear")? {
        "linear" => "bilinear",
        "cubic" => "bicubic",
        mode => mode,
    };
    let x = c.input(0)?;
    c.as_floats(x, |floats| {
        let args = c.joined([floats, c.input(1)?])?.map(Into::into).into();
        let sampled =
            c.forward_with("GridSample", args, vec![("interpolation_mode", mode.into())])?;
        c.typed_like(sampled[0], floats)
    })
}

pub fn resize(c: &OnnxNode) -> Result<Vec<Outlet>> {
    if c.opset < 11 {
        return upsample(c);
    }
    let policy = c.attr_or("keep_aspect_ratio_policy", "stretch")?;
    let blurs = c.attr_or("antialias", false)? && c.attr_or("mode", "nearest")? != "nearest";
    if blurs || policy != "stretch" {
        return c.forward("OnnxResize");
    }
    let Some(axes) = c.attr::<Vec<i64>>("axes")?.filter(|axes| !axes.is_empty()) else {
        return c.forward("Resize");
    };
    match lists_for_all_axes(c, &axes)? {
        Some(lists) => {
            let args = [Some(c.input(0)?)].into_iter().chain(lists).map(Into::into);
            c.forward_with("Resize", args.collect(), Vec::new())
        }
        None => c.forward("OnnxResize"),
    }
}

/// `roi`, `scales` and `sizes`, which cover only `axes`, with entries that leave the others as they
/// are. None unless the rank, and the lengths of those lists, are known.
fn lists_for_all_axes(c: &OnnxNode, axes: &[i64]) -> Result<Option<[Option<Outlet>; 3]>> {
    let x = c.input(0)?;
    let Some(rank) = c.known_rank(x).map(|rank| rank as i64) else { return Ok(None) };
    let entry = |axis: i64| axes.iter().position(|&listed| listed == axis || listed == axis - rank);
    if (0..rank).filter_map(entry).count() != axes.len() {
        return Err(bad_attribute(format!(
            "`axes` must name different axes of {rank}: got {axes:?}"
        )));
    }
    let mut lists = [None; 3];
    for (i, whole) in lists.iter_mut().enumerate() {
        let Some(list) = c.optional(i + 1)? else { continue };
        let sides = if i == 0 { 2 } else { 1 };
        match c.known_length(list, 0) {
            Some(0) => continue,
            Some(length) if length == sides * axes.len() => {}
            _ => return Ok(None),
        }
        let places = (0..sides).flat_map(|side| (0..rank).map(move |axis| (side, axis)));
        let entries = places.map(|(side, axis)| match (entry(axis), i) {
            (Some(k), _) => c.take(list, [(side * axes.len() + k) as i64], 0),
            (None, 0) => c.flat(c.like(list, side as f64)?),
            (None, 1) => c.flat(c.like(list, 1.0)?),
            (None, _) => c.dim(x, [axis]),
        });
        *whole = Some(c.concat(entries.collect::<Result<_>>()?, 0)?);
    }
    Ok(Some(lists))
}

/// `Upsample`, and `Resize` before opset 11, whose nearest pixel is the next one when it shrinks.
pub fn upsample(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let scaled = |x: Outlet, scales: Outlet, rounding: &str| {
        let mapping = ("coordinate_transformation_mode", "asymmetric".into());
        let attrs = vec![mapping, ("nearest_mode", rounding.into())];
        c.forward_with("Resize", vec![x.into(), None.into(), scales.into()], attrs)
    };
    let listed = c.attr::<Vec<f32>>("scales")?.map(Tensor::vector);
    let known = listed.as_ref().or_else(|| c.settled(1)).and_then(Tensor::to_f64s);
    let (x, scales) = (c.input(0)?, listed.map_or_else(|| c.input(1), |list| c.literal(list))?);
    if known.is_some_and(|scales| scales.iter().all(|&scale| scale >= 1.0)) {
        return scaled(x, scales, "floor");
    }
    let one = c.like(scales, 1.0)?;
    let shrunk = scaled(x, ge!(c, Minimum(scales, one)), "ceil")?[0];
    scaled(shrunk, ge!(c, Maximum(scales, one)), "floor")
}
