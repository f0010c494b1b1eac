//! ONNX's attributes for a sliding window.

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Result, Window, fail};

#[derive(Clone, Copy, PartialEq)]
pub enum AutoPad {
    Listed,
    Valid,
    /// An odd cell goes at the end.
    SameUpper,
    SameLower,
}

impl AutoPad {
    pub fn read(cx: &Lowering) -> Result<Self> {
        let modes = [
            ("NOTSET", Self::Listed),
            ("", Self::Listed),
            ("VALID", Self::Valid),
            ("SAME_UPPER", Self::SameUpper),
            ("SAME_LOWER", Self::SameLower),
        ];
        cx.choice("auto_pad", &modes)
    }

    pub fn keeps_size(self) -> bool {
        matches!(self, Self::SameUpper | Self::SameLower)
    }

    /// Shares `total` cells between the two ends of an axis.
    pub fn split(self, cx: &mut Lowering, total: Dim) -> [Dim; 2] {
        let half = cx.floor_div(&total, 2);
        let rest = total - &half;
        if self == Self::SameUpper { [half, rest] } else { [rest, half] }
    }
}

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

/// The cells from a window's first to its last.
pub fn reach(kernel: impl Into<Dim>, dilation: usize) -> Dim {
    (kernel.into() - 1) * dilation + 1
}

/// The window that slides `kernel` over `image`, padded as `auto_pad` says.
pub fn sliding(cx: &mut Lowering, image: &[Dim], kernel: &[Dim]) -> Result<Window> {
    cx.require_equal(kernel.len(), image.len(), "the kernel needs the spatial axes of `x`")?;
    let (mut window, auto_pad) = (listed(cx, image.len())?, AutoPad::read(cx)?);
    for (axis, length) in image.iter().enumerate() {
        if auto_pad == AutoPad::Valid {
            window.pads[axis] = [Dim::ZERO; 2];
        } else if auto_pad.keeps_size() {
            let stride = window.strides[axis];
            let last_start = (cx.ceil_div(length, stride) - 1) * stride;
            let total =
                cx.max(last_start + reach(&kernel[axis], window.dilations[axis]) - length, 0);
            window.pads[axis] = auto_pad.split(cx, total);
        }
    }
    Ok(window)
}
