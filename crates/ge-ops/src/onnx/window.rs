//! ONNX's attributes for a sliding window.

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Result, Window, fail};

use crate::window::Padding;

/// A list of `count` numbers, none below `least`. An empty list stands for `least` throughout.
pub fn entries(cx: &Lowering, name: &str, count: usize, least: usize) -> Result<Vec<usize>> {
    let list: Vec<usize> = cx.attr(name)?;
    if list.is_empty() {
        return Ok(vec![least; count]);
    }
    if list.len() != count || list.iter().any(|entry| !(least..1 << 31).contains(entry)) {
        let message = format!("`{name}` needs {count} entries from {least} to 2^31: got {list:?}");
        return fail(Code::BadAttribute, message);
    }
    Ok(list)
}

/// The attribute `pads`, which lists the befores and then the afters.
pub fn listed_pads(cx: &Lowering, axes: usize) -> Result<Vec<[Dim; 2]>> {
    let pads = entries(cx, "pads", 2 * axes, 0)?;
    Ok((0..axes).map(|axis| [pads[axis].into(), pads[axes + axis].into()]).collect())
}

/// The window as `strides`, `dilations` and `pads` give it.
pub fn listed(cx: &Lowering, axes: usize) -> Result<Window> {
    let (strides, dilations) =
        (entries(cx, "strides", axes, 1)?, entries(cx, "dilations", axes, 1)?);
    Ok(Window { strides, dilations, pads: listed_pads(cx, axes)? })
}

/// The lengths of `[n, c, ..]` after the first two, of which there must be some.
pub fn spatial<'s>(shape: &'s [Dim], port: &str) -> Result<&'s [Dim]> {
    match shape {
        [_, _, rest @ ..] if !rest.is_empty() => Ok(rest),
        _ => {
            fail(Code::ShapeMismatch, format!("`{port}` needs rank 3 or more: got {}", shape.len()))
        }
    }
}

/// The window that slides `kernel` over `image`, padded as `auto_pad` says.
pub fn sliding(cx: &mut Lowering, image: &[Dim], kernel: &[Dim]) -> Result<Window> {
    cx.require_equal(kernel.len(), image.len(), "the kernel needs the spatial axes of `x`")?;
    let mut window = listed(cx, image.len())?;
    Padding::automatic(cx)?.apply(cx, &mut window, image, kernel);
    Ok(window)
}
