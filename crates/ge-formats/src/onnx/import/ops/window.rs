//! ONNX's attributes of a sliding window, in the forms that GE's operators take.

use ge_ir::{AttrValue, Outlet, Result};

use crate::onnx::import::call::OnnxNode;

pub type NodeAttrs = Vec<(&'static str, AttrValue)>;

/// No number of a window is larger, so that sums and products of a few do not overflow.
const MOST: i64 = i32::MAX as i64;

#[derive(Clone, Copy, PartialEq)]
pub enum Same {
    /// An odd cell of padding goes at the end.
    Upper,
    Lower,
}

impl Same {
    pub fn name(self) -> &'static str {
        if self == Self::Upper { "SAME_UPPER" } else { "SAME_LOWER" }
    }

    /// Shares `total` cells between the two ends of an axis.
    pub fn split(self, total: i64) -> [i64; 2] {
        let half = total.div_euclid(2);
        if self == Self::Upper { [half, total - half] } else { [total - half, half] }
    }
}

/// One spatial axis of a window.
#[derive(Clone, Copy)]
pub struct WindowAxis {
    pub stride: i64,
    pub dilation: i64,
    pub pads: [i64; 2],
}

impl WindowAxis {
    /// The cells from a window's first to its last.
    pub fn reach(self, kernel: i64) -> i64 {
        (kernel - 1) * self.dilation + 1
    }
}

pub struct Window {
    pub axes: Vec<WindowAxis>,
    /// Padding that is still to be worked out, in the place of the axes' own.
    pub same: Option<Same>,
    /// How many of the first axes were added, with one cell each, to suit a GE operator.
    added: usize,
}

/// A list attribute of `count` numbers, none below `least`, which is also their default.
pub fn entries(c: &OnnxNode, name: &str, count: usize, least: i64) -> Result<Option<Vec<i64>>> {
    let list = c.attr::<Vec<i64>>(name)?.filter(|list| !list.is_empty());
    let list = list.unwrap_or_else(|| vec![least; count]);
    Ok(Some(list)
        .filter(|list| list.len() == count && list.iter().all(|n| (least..=MOST).contains(n))))
}

impl Window {
    /// None unless the node has a valid window over that many axes, and GE has operators for them.
    pub fn of(c: &OnnxNode, count: usize) -> Result<Option<Self>> {
        let (Some(strides), Some(dilations), Some(mut pads), 1..=3) = (
            entries(c, "strides", count, 1)?,
            entries(c, "dilations", count, 1)?,
            entries(c, "pads", 2 * count, 0)?,
            count,
        ) else {
            return Ok(None);
        };
        let mode = c.choice("auto_pad", &["NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"])?;
        if !matches!(mode, "NOTSET" | "") {
            pads.fill(0);
        }
        let same = [Same::Upper, Same::Lower].into_iter().find(|same| same.name() == mode);
        let axis = |i: usize| WindowAxis {
            stride: strides[i],
            dilation: dilations[i],
            pads: [pads[i], pads[count + i]],
        };
        Ok(Some(Self { axes: (0..count).map(axis).collect(), same, added: 0 }))
    }

    /// Lists the padding that keeps the size of `x`, unless it depends on lengths that are not known.
    pub fn settle(&mut self, c: &OnnxNode, x: Outlet, kernel: &[i64]) {
        let Some(same) = self.same else { return };
        let pads = self.axes.iter().zip(kernel).enumerate().map(|(i, (axis, &kernel))| {
            let last = match axis.stride {
                1 => 1,
                stride => (c.known_length(x, i + 2)? as i64 - 1).rem_euclid(stride) + 1,
            };
            Some(same.split((axis.reach(kernel) - last).max(0)))
        });
        if let Some(pads) = pads.collect::<Option<Vec<_>>>() {
            self.axes.iter_mut().zip(pads).for_each(|(axis, pads)| axis.pads = pads);
            self.same = None;
        }
    }

    /// With axes added in front until it has at least `count`.
    pub fn over(mut self, count: usize) -> Self {
        let missing = count.saturating_sub(self.axes.len());
        self.added += missing;
        let still = WindowAxis { stride: 1, dilation: 1, pads: [0; 2] };
        self.axes.splice(0..0, vec![still; missing]);
        self
    }

    pub fn is_solid(&self) -> bool {
        self.axes.len() == 3
    }

    pub fn is_dilated(&self) -> bool {
        self.axes.iter().any(|axis| axis.dilation != 1)
    }

    pub fn is_padded_evenly(&self) -> bool {
        self.same.is_none() && self.axes.iter().all(|axis| axis.pads[0] == axis.pads[1])
    }

    pub fn each(&self, of: fn(&WindowAxis) -> i64) -> Vec<i64> {
        self.axes.iter().map(of).collect()
    }

    fn added_axes(&self) -> Vec<i64> {
        (2..).take(self.added).collect()
    }

    /// An image or a filter, with the added axes.
    pub fn raised(&self, c: &OnnxNode, x: Outlet) -> Result<Outlet> {
        Ok(if self.added == 0 { x } else { ge!(c, Unsqueeze(x), axes = self.added_axes()) })
    }

    /// The inverse of [`raised`](Self::raised).
    pub fn lowered(&self, c: &OnnxNode, y: Outlet) -> Result<Outlet> {
        Ok(if self.added == 0 { y } else { ge!(c, Squeeze(y), axis = self.added_axes()) })
    }

    /// The entries of ONNX's spatial axes, after `neutral` for the batch, the channels and the added axes.
    pub fn for_all_axes(&self, spatial: &[i64], neutral: i64) -> Vec<i64> {
        [&vec![neutral; 2 + self.added], spatial].concat()
    }

    pub fn dilations(&self) -> Vec<i64> {
        [1, 1].into_iter().chain(self.axes.iter().map(|axis| axis.dilation)).collect()
    }

    /// The attributes that convolutions and pools share.
    pub fn attrs(&self) -> NodeAttrs {
        let strides = [1, 1].into_iter().chain(self.axes.iter().map(|axis| axis.stride));
        let pads = self.axes.iter().flat_map(|axis| axis.pads);
        vec![
            ("strides", Vec::from_iter(strides).into()),
            ("pads", Vec::from_iter(pads).into()),
            ("data_format", if self.is_solid() { "NCDHW" } else { "NCHW" }.into()),
        ]
    }

    pub fn conv_attrs(&self, c: &OnnxNode) -> Result<NodeAttrs> {
        let mut attrs = self.attrs();
        attrs.push(("dilations", self.dilations().into()));
        attrs.push(("groups", c.attr_or("group", 1i64)?.into()));
        attrs.extend(self.same.map(|same| ("auto_pad", same.name().into())));
        Ok(attrs)
    }
}
