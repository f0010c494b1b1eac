//! The padding of a sliding window, for GE's convolutions and pools and for ONNX's.

use ge_prim::{Dim, Lowering, Result, Window};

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

/// The cells from a window's first to its last.
pub(crate) fn reach(kernel: impl Into<Dim>, dilation: usize) -> Dim {
    (kernel.into() - 1) * dilation + 1
}

/// The cells that `count` windows cover on one axis.
pub(crate) fn spread(window: &Window, axis: usize, count: &Dim, kernel: &Dim) -> Dim {
    (count - 1) * window.strides[axis] + reach(kernel, window.dilations[axis])
}
