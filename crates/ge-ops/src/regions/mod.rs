//! Pools regions of interest of feature maps.

pub(crate) mod aligned;
pub(crate) mod binned;
mod rotated;

use ge_ir::DataType::Int64;
use ge_ir::Format;
use ge_prim::{Axes, Lowering, Result, Span, ValueId};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::image::image_ports;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("ROIAlign", aligned::roi_align).with_axes(FEATURES),
    op("OnnxRoiAlign", aligned::onnx_roi_align).image(Format::NCHW),
    op("RoiExtractor", aligned::extract).with_axes(FEATURES),
    op("RoiAlignRotated", rotated::align).image(Format::NCHW),
    op("ROIPooling", binned::fast_rcnn).image(Format::NCHW),
    op("RoiPoolingWithArgMax", binned::with_argmax).image(Format::NCHW),
    op("PSROIPoolingV2", binned::position_sensitive).image(Format::NCHW),
];

const FEATURES: Axes = image_ports(&["features"], Format::NCHW);
/// On one side of a bin. Detectors take 2.
const MAX_SAMPLES: i64 = 1024;

/// Calls a function with the elements of a float32 or float64 tensor as its first argument.
macro_rules! with_floats {
    ($x:expr, $function:ident($($argument:expr),*)) => {
        match $x.data_type() {
            ge_ir::DataType::Float64 => $function(&$x.words::<f64>(), $($argument),*),
            _ => $function(&$x.words::<f32>(), $($argument),*),
        }
    };
}
use with_floats;

/// Rows of an image's number and `width` more: those others, and the numbers in int64.
pub(crate) fn split_rois(cx: &mut Lowering, rois: ValueId, width: usize) -> Result<[ValueId; 2]> {
    let [count, _] = cx.dims(rois, "rois")?;
    cx.require_lengths(rois, &[count, (width + 1).into()], "rois")?;
    let rois = cx.widen(rois)?;
    let images = cx.pick(rois, 1, 0)?;
    Ok([cx.slice(rois, 1, Span::new(1, width))?, cx.cast(images, Int64)?])
}

/// The samples on a bin's side, or 0 for one a pixel.
fn samples(cx: &Lowering, name: &str) -> Result<usize> {
    // PyTorch exports -1 for 0.
    if cx.attr::<i64>(name)? < 0 { Ok(0) } else { cx.int_within(name, 0..=MAX_SAMPLES) }
}
