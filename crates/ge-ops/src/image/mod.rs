//! Resizing, sampling and detection.

mod detection;
mod grid;
mod resize;

use ge_ir::{Format, Node};
use ge_prim::{Axes, Basis, FromAttr, Image};

use crate::{Table, op};
use grid::grid_sample;
pub(crate) use resize::resampled;
use resize::{resize, tensorflow_resize};

pub(crate) const OPERATORS: Table = &[
    op("ResizeBilinearV2", |cx| tensorflow_resize(cx, true))
        .twin("ResizeBilinearV2D")
        .image(Format::NHWC),
    op("ResizeNearestNeighborV2", |cx| tensorflow_resize(cx, false))
        .twin("ResizeNearestNeighborV2D")
        .image(Format::NHWC),
    op("Resize", resize).keeps(&["x"]),
    op("OnnxResize", resize).keeps(&["x"]),
    op("GridSample", grid_sample).with_axes_of(sampled),
    op("NonMaxSuppressionV6", detection::non_max_suppression),
    op("ROIAlign", detection::roi_align).with_axes(Axes::Image(FEATURES)),
    op("OnnxRoiAlign", detection::onnx_roi_align).image(Format::NCHW),
];

const FEATURES: Image =
    Image { ports: &["features"], own: Format::NCHW, basis: Basis::Convention, filter: None };

fn sampled(node: &Node) -> Axes {
    let (own, basis) = match node.attr("channel_last").and_then(bool::from_attr) {
        Some(true) => (Format::NHWC, Basis::Chosen),
        _ => (Format::NCHW, Basis::Convention),
    };
    Axes::Image(Image { ports: &["x"], own, basis, filter: None })
}
