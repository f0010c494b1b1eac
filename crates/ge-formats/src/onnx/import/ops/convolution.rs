//! Convolutions over one to three axes, as GE's over two or three.

use ge_ir::{DataType, Outlet, Result};

use super::window::{NodeAttrs, Same, Window, entries};
use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::unsupported;

/// A two-dimensional window with explicit padding.
pub struct PlaneWindow(Window);

impl PlaneWindow {
    /// None if the node has any other kind of window.
    pub fn of(c: &OnnxNode, kernel: Option<&[i64]>) -> Result<Option<Self>> {
        let window = Window::of(c, 2)?.filter(|window| window.same.is_none());
        Ok(window.filter(|_| matches!(kernel, Some([_, _]))).map(Self))
    }

    pub fn conv_attrs(&self, c: &OnnxNode) -> Result<NodeAttrs> {
        self.0.conv_attrs(c)
    }
}

/// The spatial lengths of the filter, if they are known. `kernel_shape` may repeat them.
fn kernel(c: &OnnxNode) -> Result<Option<Vec<i64>>> {
    let found = c.known(c.input(1)?).and_then(|desc| desc.shape.lengths());
    let found = found.map(|shape| Vec::from_iter(shape.into_iter().skip(2).map(|n| n as i64)));
    let kernel = match (c.attr::<Vec<i64>>("kernel_shape")?.filter(|list| !list.is_empty()), found)
    {
        (Some(stated), Some(found)) if stated != found => {
            return Err(bad_attribute(format!(
                "`kernel_shape` is {stated:?}, but the filter's is {found:?}"
            )));
        }
        (stated, found) => stated.or(found),
    };
    Ok(kernel.filter(|kernel| kernel.iter().all(|&n| n > 0 && i32::try_from(n).is_ok())))
}

/// The node's window, if GE's convolutions take it, and its [`kernel`].
fn window(c: &OnnxNode) -> Result<(Option<Window>, Option<Vec<i64>>)> {
    let (kernel, [x, filter]) = (kernel(c)?, [c.input(0)?, c.input(1)?]);
    let from_rank = || c.known_rank(filter).or(c.known_rank(x))?.checked_sub(2);
    let count = kernel.as_ref().map(Vec::len).or_else(from_rank);
    Ok((Window::of(c, count.unwrap_or(0))?, kernel))
}

pub fn conv(c: &OnnxNode) -> Result<Outlet> {
    let (x, filter, bias) = (c.input(0)?, c.input(1)?, c.optional(2)?);
    let (Some(mut window), kernel) = window(c)? else {
        return Ok(c.forward_with(
            "OnnxConv",
            vec![x.into(), filter.into(), bias.into()],
            Vec::new(),
        )?[0]);
    };
    if let Some(kernel) = kernel {
        window.settle(c, x, &kernel);
    }
    let window = window.over(2);
    let args = vec![window.raised(c, x)?.into(), window.raised(c, filter)?.into(), bias.into()];
    let op_type = if window.is_solid() { "Conv3D" } else { "Conv2D" };
    window.lowered(c, c.emit(op_type, args, window.conv_attrs(c)?)?.output(0))
}

/// The window of a transposed convolution with its padding listed, and the cells added at its ends.
/// None if that takes lengths that are not known, or would add cells in front.
fn transposed_window(c: &OnnxNode) -> Result<Option<(Window, Vec<i64>)>> {
    let (Some(mut window), kernel) = window(c)? else { return Ok(None) };
    let (x, count, same) = (c.input(0)?, window.axes.len(), window.same.take());
    let Some(mut extras) = entries(c, "output_padding", count, 0)? else { return Ok(None) };
    let wanted = c.attr_or("output_shape", Vec::<i64>::new())?;
    if wanted.is_empty() && same.is_none() {
        return Ok(Some((window, extras)));
    }
    // Some exporters list the batch and the channels too.
    let wanted = &wanted[if wanted.len() == count + 2 { 2 } else { 0 }..];
    let Some(kernel) = kernel.filter(|_| wanted.is_empty() || wanted.len() == count) else {
        return Ok(None);
    };
    for (i, (axis, extra)) in window.axes.iter_mut().zip(&mut extras).enumerate() {
        let overlap = axis.reach(kernel[i]) - axis.stride;
        let excess = match wanted.get(i) {
            None => Some(overlap),
            Some(&wanted) => c.known_length(x, i + 2).and_then(|length| {
                (length as i64).checked_mul(axis.stride)?.checked_add(overlap)?.checked_sub(wanted)
            }),
        };
        let Some(excess) = excess.filter(|&n| i32::try_from(n).is_ok()) else { return Ok(None) };
        // A result longer than the full one grows at its end.
        let cropped = if wanted.is_empty() { excess + *extra } else { (excess + *extra).max(0) };
        let [before, _] = same.unwrap_or(Same::Lower).split(cropped);
        if before < 0 {
            return Ok(None);
        }
        (axis.pads, *extra) = ([before, (excess - before).max(0)], (before - excess).max(0));
    }
    Ok(Some((window, extras)))
}

pub fn conv_transpose(c: &OnnxNode) -> Result<Outlet> {
    let Some((window, extras)) = transposed_window(c)? else {
        return Ok(c.forward("OnnxConvTranspose")?[0]);
    };
    let window = window.over(2);
    let mut attrs = window.conv_attrs(c)?;
    attrs.push(("output_padding", window.for_all_axes(&extras, 0).into()));
    let [x, filter] = [window.raised(c, c.input(0)?)?, window.raised(c, c.input(1)?)?];
    let args =
        vec![vec![0; window.axes.len() + 2].into(), x.into(), filter.into(), c.optional(2)?.into()];
    let op_type = if window.is_solid() { "Conv3DTranspose" } else { "Conv2DTranspose" };
    window.lowered(c, c.emit(op_type, args, attrs)?.output(0))
}

/// ONNX pairs each tap's offsets, down and then across. GE takes all those across, then all those
/// down, then the masks.
pub fn deformable(c: &OnnxNode) -> Result<Outlet> {
    let kernel = kernel(c)?.unwrap_or(vec![0; 2]);
    let Some(window) = PlaneWindow::of(c, Some(&kernel))? else {
        return Err(unsupported("its window must be a valid one over two axes"));
    };
    let offsets = c.input(2)?;
    let every_other = |first: i64| -> Result<Outlet> {
        Ok(ge!(c, StridedSliceV3(offsets, [first], [i64::MAX], [1], [2])))
    };
    let (down, across) = (every_other(0)?, every_other(1)?);
    let masks = c.optional(4)?.map_or_else(|| Ok(ge!(c, OnesLike(down))), Ok)?;
    let moves = c.concat(vec![across, down, masks], 1)?;
    let mut attrs = window.conv_attrs(c)?;
    attrs.push(("deformable_groups", c.attr_or("offset_group", 1i64)?.into()));
    let args = vec![c.input(0)?.into(), c.input(1)?.into(), moves.into(), c.optional(3)?.into()];
    Ok(c.emit("DeformableConv2D", args, attrs)?.output(0))
}

/// GE's takes floats, over two axes that are padded alike at both ends.
pub fn columns_to_image(c: &OnnxNode) -> Result<Outlet> {
    let (x, image, block) = (c.input(0)?, c.input(1)?, c.input(2)?);
    let is_float = c.known_type(x).is_some_and(DataType::is_float);
    let window = Window::of(c, 2)?.filter(|_| is_float && c.known_length(image, 0) == Some(2));
    let Some(window) = window.filter(Window::is_padded_evenly) else {
        let sums = |x: Outlet| {
            Ok(c.forward_with("OnnxCol2Im", [x, image, block].map(Into::into).into(), Vec::new())?
                [0])
        };
        return if c.known_type(x) == Some(DataType::Bool) {
            c.as_floats(x, sums)
        } else {
            sums(x)
        };
    };
    Ok(ge!(
        c,
        Col2ImV2(x, c.saturated_int32(image)?, c.saturated_int32(block)?),
        dilation = window.each(|axis| axis.dilation),
        padding = window.each(|axis| axis.pads[0]),
        stride = window.each(|axis| axis.stride),
    ))
}
