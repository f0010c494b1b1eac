//! Resizing images, and sampling them on a grid.

pub(crate) mod filters;
pub(crate) mod grid;
pub(crate) mod resize;
pub(crate) mod tensorflow;
pub(crate) mod upsample;

use ge_ir::{Code, DataType, Format, Node, TypeSet};
use ge_prim::{
    Algorithm, Axes, Basis, Dim, FromAttr, Image, Lowering, Mapping, PortNames, Prim, Resampling,
    Result, Scalar, Stretch, ValueId,
};

use crate::{Table, arguments, op};
use tensorflow::{Method, resize_to_size};
use upsample::{Upsampling, upsample};

pub(crate) const OPERATORS: Table = &[
    op("ResizeBilinearV2", |cx| resize_to_size(cx, Method::Linear))
        .twin("ResizeBilinearV2D")
        .image(Format::NHWC),
    op("ResizeNearestNeighborV2", |cx| resize_to_size(cx, Method::Nearest))
        .twin("ResizeNearestNeighborV2D")
        .image(Format::NHWC),
    op("ResizeBicubic", |cx| resize_to_size(cx, Method::Cubic)).with_axes(IMAGES),
    op("ResizeArea", |cx| resize_to_size(cx, Method::Area)).with_axes(IMAGES),
    op("ResizeTrilinear", tensorflow::trilinear).image(Format::NCDHW),
    op("QuantizedResizeBilinear", tensorflow::quantized).with_axes(IMAGES),
    op("KeepRatioResizeBilinear", tensorflow::keeping_ratio).with_axes(IMAGES),
    op("SyncResizeBilinearV2", tensorflow::share).image(Format::NHWC),
    op("ScaleAndTranslate", filters::scale_and_translate).with_axes(IMAGES),
    op("Resize", resize::resize).keeps(&["x"]),
    op("OnnxResize", resize::resize).keeps(&["x"]),
    op("ResizeD", resize::resize_by_attributes).formatted(),
    op("Upsample", upsample::darknet).image(Format::NCHW),
    op("UpsampleNearest1d", |cx| upsample(cx, Upsampling::Nearest, 1)).image(Format::NCHW),
    op("UpsampleNearest3d", |cx| upsample(cx, Upsampling::Nearest, 3)).image(Format::NCDHW),
    op("UpsampleTrilinear3d", |cx| upsample(cx, Upsampling::Linear, 3)).image(Format::NCDHW),
    op("GridSample", |cx| grid::grid_sample(cx, 3..=5)).with_axes_of(sampled),
    op("GridSampler2D", |cx| grid::grid_sample(cx, 4..=4)).image(Format::NCHW),
    op("GridSampler3D", |cx| grid::grid_sample(cx, 5..=5)).formatted(),
    op("AffineGrid", grid::affine_grid),
];

/// TensorFlow's usual port and layout.
pub(crate) const IMAGES: Axes = image_ports(&["images"], Format::NHWC);

/// These ports have a channel axis, and are in the layout `own` unless a label reaches them.
pub(crate) const fn image_ports(ports: PortNames, own: Format) -> Axes {
    Axes::Image(Image { ports, own, basis: Basis::Convention, ..crate::operator::FORMATTED })
}

fn sampled(node: &Node) -> Axes {
    let (own, basis) = match node.attr("channel_last").and_then(bool::from_attr) {
        Some(true) => (Format::NHWC, Basis::Chosen),
        _ => (Format::NCHW, Basis::Convention),
    };
    Axes::Image(Image { own, basis, ..crate::operator::FORMATTED })
}

/// Leaves out the stretches that change nothing.
pub(crate) fn resampled(cx: &mut Lowering, x: ValueId, mut how: Resampling) -> Result<ValueId> {
    let shape = cx.shape(x)?;
    how.stretches.retain(|Stretch { axis, length, scale, mapping }| {
        let crops =
            matches!(mapping, Mapping::Crop(start, end) if (start.get(), end.get()) != (0.0, 1.0));
        let is_unscaled = !crops && scale.is_none_or(|scale| scale.get() == 1.0);
        !(is_unscaled && cx.is_equal(&shape[*axis], length).unwrap_or(false))
    });
    if how.stretches.is_empty() {
        return Ok(x);
    }
    how.stretches.sort_unstable_by_key(|stretch| stretch.axis);
    cx.emit(Prim::Algorithm(Algorithm::Resample(how)), &[x])
}

/// `x` in a float type in which it can be interpolated.
pub(crate) fn blendable(cx: &mut Lowering, x: ValueId, port: &str) -> Result<ValueId> {
    let found = cx.require_type(x, TypeSet::NUMBERS, port)?;
    let needs_double = found == DataType::Float64 || found.is_integer() && found.bits() >= 32;
    cx.cast(x, if needs_double { DataType::Float64 } else { DataType::Float32 })
}

/// As [`blendable`], for a result in the type of `x`. A run fails on an integer that would be rounded.
pub(crate) fn exactly_blendable(cx: &mut Lowering, x: ValueId, port: &str) -> Result<ValueId> {
    let (wide, found) = (blendable(cx, x, port)?, cx.data_type(x));
    if cx.is_running() && found.is_integer() && found.bits() == 64 {
        let size = cx.map(Scalar::Abs, [wide])?;
        let fits = cx.map_with(Scalar::Lt, size, 2f64.powi(f64::MANTISSA_DIGITS as i32))?;
        cx.assert(fits, Code::BadValue, "integers of 2^53 or more cannot be interpolated exactly")?;
    }
    Ok(wide)
}

/// An input or attribute that lists exactly `N` lengths.
pub(crate) fn extents<const N: usize>(cx: &mut Lowering, name: &str) -> Result<[Dim; N]> {
    let lengths = arguments::lengths(cx, name)?;
    cx.require_equal(lengths.len(), N, &format!("`{name}` has the wrong number of entries"))?;
    Ok(std::array::from_fn(|i| lengths[i].clone()))
}
