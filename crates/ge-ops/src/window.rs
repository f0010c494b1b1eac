//! The padding and the places of a sliding window, for GE's convolutions and pools and for ONNX's.

use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Prim, Result, ValueId, Window};

use crate::idioms::Idioms;
use crate::sampler::numbered;

/// The modes of GE's operators. Those that come from TensorFlow have only the first two.
pub(crate) const PADDINGS: [(&str, Padding); 3] =
    [("VALID", Padding::Valid), ("SAME", Padding::SameUpper), ("CALCULATED", Padding::Listed)];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Padding {
    /// As the attribute `pads` says.
    Listed,
    Valid,
    /// One window for each stride, with an odd cell at the end.
    SameUpper,
    SameLower,
}

impl Padding {
    /// As ONNX's `auto_pad` says.
    pub fn automatic(cx: &Lowering) -> Result<Self> {
        let modes = [
            ("NOTSET", Self::Listed),
            ("", Self::Listed),
            ("VALID", Self::Valid),
            ("SAME_UPPER", Self::SameUpper),
            ("SAME_LOWER", Self::SameLower),
        ];
        cx.choice("auto_pad", &modes)
    }

    /// As TensorFlow's `padding` says or, where that leaves it to `pads`, as `auto_pad` does.
    pub fn overriding(cx: &Lowering) -> Result<Self> {
        let modes = [
            ("SAME", Self::SameUpper),
            ("VALID", Self::Valid),
            ("EXPLICIT", Self::Listed),
            ("CALCULATED", Self::Listed),
            ("", Self::Listed),
        ];
        if cx.prototype().attr("padding").is_none() {
            return Ok(Self::Listed);
        }
        match cx.choice("padding", &modes)? {
            Self::Listed => Self::automatic(cx),
            chosen => Ok(chosen),
        }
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

    /// Replaces the pads of a window that slides `kernel` over `image`, unless they are listed.
    pub fn apply(self, cx: &mut Lowering, window: &mut Window, image: &[Dim], kernel: &[Dim]) {
        for (axis, length) in image.iter().enumerate() {
            if self == Self::Valid {
                window.pads[axis] = [Dim::ZERO; 2];
            } else if self.keeps_size() {
                let stride = window.strides[axis];
                let last_start = (cx.ceil_div(length, stride) - 1) * stride;
                let needed = last_start + reach(&kernel[axis], window.dilations[axis]);
                let total = cx.max(needed - length, 0);
                window.pads[axis] = self.split(cx, total);
            }
        }
    }

    /// As [`apply`](Self::apply), for a transposed convolution whose result gets `extras` more
    /// cells at its ends. With the size kept, the result has a stride of cells for each pixel.
    pub fn apply_transposed(
        self,
        cx: &mut Lowering,
        window: &mut Window,
        [image, kernel]: [&[Dim]; 2],
        extras: &[usize],
    ) {
        for (axis, length) in image.iter().enumerate() {
            let full = spread(window, axis, length, &kernel[axis]) + extras[axis];
            let [before, after] = match self {
                Self::Listed => window.pads[axis].clone(),
                Self::Valid => [Dim::ZERO; 2],
                _ => self.split(cx, full - length * window.strides[axis]),
            };
            window.pads[axis] = [before, after - extras[axis]];
        }
    }
}

/// Whether a run may slide `window` along the one row of images that are `x`, as a window over one
/// axis. A node that stands for one, with that row squeezed away after it, then fuses with its readers.
pub(crate) fn is_along_a_row(cx: &Lowering, x: ValueId, window: &Window) -> bool {
    let readers = cx.node().outputs().first().map_or(&[][..], |port| port.consumers());
    let is_squeezed = matches!(readers, [only] if cx.graph().node(only.node).is_some_and(|reader| reader.op_type == "Squeeze"));
    let has_one_row = window.pads.len() == 2 && cx.dim(x, 2).is_ok_and(|rows| rows.is_one());
    cx.is_running() && is_squeezed && has_one_row && window.pads[0] == [Dim::ZERO; 2]
}

/// Leaves out the first axis of a window.
pub(crate) fn drop_rows(window: &mut Window) {
    window.strides.remove(0);
    window.dilations.remove(0);
    window.pads.remove(0);
}

/// The cells from a window's first to its last.
pub(crate) fn reach(kernel: impl Into<Dim>, dilation: usize) -> Dim {
    (kernel.into() - 1) * dilation + 1
}

/// The cells that `count` windows cover on one axis.
pub(crate) fn spread(window: &Window, axis: usize, count: &Dim, kernel: &Dim) -> Dim {
    (count - 1) * window.strides[axis] + reach(kernel, window.dilations[axis])
}

/// How many windows fit on one axis.
pub(crate) fn window_count(
    cx: &mut Lowering,
    window: &Window,
    axis: usize,
    length: &Dim,
    kernel: &Dim,
) -> Result<Dim> {
    let ([before, after], reach) = (&window.pads[axis], reach(kernel, window.dilations[axis]));
    let padded = length + before + after;
    cx.require_at_least(kernel, 1, "a window cannot be empty")?;
    cx.require_at_most(&reach, &padded, "the window must fit in the padded input")?;
    Ok(cx.floor_div(padded - reach, window.strides[axis]) + 1)
}

/// The further padding that a last, partial window needs, unless it would start in the padding.
pub(crate) fn overhang(
    cx: &mut Lowering,
    window: &Window,
    axis: usize,
    length: &Dim,
    reach: &Dim,
) -> Dim {
    let ([before, after], stride) = (&window.pads[axis], window.strides[axis]);
    let end = length + before;
    let steps = cx.ceil_div(&end + after - reach, stride);
    let steps_from_data = cx.floor_div(&end - 1, stride);
    let last_start = cx.min(steps, steps_from_data) * stride;
    cx.max(last_start + reach - end - after, 0)
}

/// `x` with these margins on the axes from `first`.
pub(crate) fn padded(
    cx: &mut Lowering,
    x: ValueId,
    first: usize,
    margins: &[[Dim; 2]],
    fill: f64,
) -> Result<ValueId> {
    let mut pads = vec![[Dim::ZERO; 2]; cx.rank(x)?];
    pads[first..][..margins.len()].clone_from_slice(margins);
    let fill = cx.scalar_like(fill, x)?;
    cx.emit(Prim::Pad(pads), &[x, fill])
}

/// In the padded and flattened image: the first cell of each window, and how far from it each cell
/// of the kernel is. Both have an axis for each of the image's.
pub(crate) fn block_pixels(
    cx: &mut Lowering,
    image: &[Dim],
    kernel: &[Dim],
    window: &Window,
) -> Result<[ValueId; 2]> {
    let mut tables = [cx.index_scalar(0)?; 2];
    for (axis, length) in image.iter().enumerate() {
        let count = window_count(cx, window, axis, length, &kernel[axis])?;
        let [before, after] = &window.pads[axis];
        let padded = cx.index_scalar(length + before + after)?;
        let moves = [(&count, window.strides[axis]), (&kernel[axis], window.dilations[axis])];
        for (table, (count, step)) in tables.iter_mut().zip(moves) {
            let operands = [*table, padded, numbered(cx, count, axis, image.len())?];
            *table = cx.compute(operands, |[outer, padded, i]| outer * padded + i * step as f64)?;
        }
    }
    Ok(tables)
}
