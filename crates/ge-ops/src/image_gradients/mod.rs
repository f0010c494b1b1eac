//! The gradients of resizes, samplers, regions and overlaps. Most are a forward, pulled back.

mod pools;
mod resizes;

use ge_ir::{DataType, Format, TypeSet};
use ge_prim::{Axes, Dim, Image, Lowering, Outputs, Result, ValueId};

use crate::boxes::overlaps::{self, Penalty};
use crate::checks::Checks;
use crate::cropping::resized_crops;
use crate::idioms::Idioms;
use crate::image::tensorflow::Method;
use crate::image::upsample::Upsampling;
use crate::image::{blendable, exactly_blendable, extents, grid, image_ports};
use crate::layout::Channels;
use crate::operator::FORMATTED;
use crate::regions::{aligned, binned};
use crate::{Table, op, patches, warping};

pub(crate) const OPERATORS: Table = &[
    op("ResizeBilinearV2Grad", |cx| resizes::to_original(cx, Method::Linear)).with_axes(ORIGINAL),
    op("ResizeBicubicGrad", |cx| resizes::to_original(cx, Method::Cubic)).with_axes(ORIGINAL),
    op("SyncResizeBilinearV2Grad", resizes::share).with_axes(ORIGINAL),
    op("ScaleAndTranslateGrad", resizes::scale_and_translate).with_axes(ORIGINAL),
    op("ResizeNearestNeighborV2Grad", resizes::nearest)
        .twin("ResizeNearestNeighborV2GradD")
        .with_axes(GRADS),
    op("ResizeGrad", |cx| resizes::onnx(cx, Channels::First)).keeps(&["grads"]),
    op("ResizeGradD", resizes::formatted).formatted_as(Image { ports: &["grads"], ..FORMATTED }),
    op("UpsampleNearest1dGrad", |cx| resizes::upsample(cx, Upsampling::Nearest, 1))
        .with_axes(UPSAMPLED),
    op("UpsampleNearest3dGrad", |cx| resizes::upsample(cx, Upsampling::Nearest, 3))
        .with_axes(UPSAMPLED),
    op("UpsampleTrilinear3dGrad", |cx| resizes::upsample(cx, Upsampling::Linear, 3))
        .with_axes(UPSAMPLED),
    op("GridSampler2DGrad", |cx| grid_sampler(cx, 4))
        .with_axes(image_ports(&["x", "grad"], Format::NCHW)),
    op("GridSampler3DGrad", |cx| grid_sampler(cx, 5))
        .with_axes(image_ports(&["x", "grad"], Format::NCDHW)),
    op("DenseImageWarpGrad", |cx| of_both(cx, ["image", "flow"], warping::carried))
        .with_axes(image_ports(&["image", "flow", "grad", "grad_flow"], Format::NHWC)),
    op("DeformableOffsetsGrad", |cx| of_both(cx, ["x", "offsets"], patches::laid_side_by_side))
        .formatted_as(Image { ports: &["x", "offsets", "grad", "grad_offsets"], ..FORMATTED }),
    op("CropAndResizeGradImage", crops_by_image).with_axes(GRADS),
    op("CropAndResizeGradBoxes", crops_by_boxes)
        .with_axes(image_ports(&["images", "grads"], Format::NHWC)),
    op("FractionalAvgPoolGrad", pools::fractional_mean)
        .with_axes(image_ports(&["out_backprop"], Format::NHWC)),
    op("FractionalMaxPoolGrad", pools::fractional_maximum)
        .with_axes(image_ports(&["orig_input", "orig_output", "out_backprop"], Format::NHWC)),
    op("ROIAlignGrad", aligned::roi_align_gradient)
        .with_axes(image_ports(&["ydiff"], Format::NCHW)),
    op("RoiPoolingGradWithArgMax", pools::region_maximum)
        .with_axes(image_ports(&["x", "grad", "argmax"], Format::NCHW)),
    op("PSROIPoolingGradV2D", binned::position_sensitive_gradient).image(Format::NCHW),
    op("GIoUGrad", |cx| overlap(cx, Penalty::Enclosure)),
    op("DIoUGrad", |cx| overlap(cx, Penalty::Distance)),
    op("CIoUGrad", |cx| overlap(cx, Penalty::DistanceAndAspect)),
];

const GRADS: Axes = image_ports(&["grads"], Format::NHWC);
const ORIGINAL: Axes = image_ports(&["grads", "original_image"], Format::NHWC);
const UPSAMPLED: Axes = image_ports(&["grad_output"], Format::NCHW);

/// The gradients by `operands` of what `forward` makes of them, given its own at that port.
fn pulled_back<const N: usize>(
    cx: &mut Lowering,
    port: &str,
    operands: [ValueId; N],
    forward: impl FnOnce(&mut Lowering, [ValueId; N]) -> Result<ValueId>,
) -> Result<Vec<ValueId>> {
    let (grads, watched) = (cx.input(port)?, operands.map(|operand| cx.watch(operand)));
    let y = forward(cx, watched)?;
    cx.require_lengths(grads, &cx.shape(y)?, port)?;
    cx.pullback(&[y], &[grads], &watched)
}

/// The transpose of a `forward` that is linear in a float tensor of that shape, applied to the input
/// at that port.
fn adjoint(
    cx: &mut Lowering,
    port: &str,
    (data_type, shape): (DataType, &[Dim]),
    forward: impl FnOnce(&mut Lowering, ValueId) -> Result<ValueId>,
) -> Result<Outputs> {
    let grads = cx.input(port)?;
    let wide = exactly_blendable(cx, grads, port)?;
    let x = cx.stand_in(shape, cx.data_type(wide))?;
    let y = pulled_back(cx, port, [x], |cx, [x]| forward(cx, x))?[0];
    Ok(cx.cast(y, data_type)?.into())
}

/// The lengths of the spatial axes of a batch of images.
fn spatial_lengths(cx: &mut Lowering, x: ValueId) -> Result<Vec<Dim>> {
    let (shape, channels) = (cx.shape(x)?, Channels::of(cx)?);
    Ok(channels.spatial_axes(shape.len()).into_iter().map(|axis| shape[axis].clone()).collect())
}

type Binary = fn(&mut Lowering, [ValueId; 2]) -> Result<ValueId>;

fn of_both(cx: &mut Lowering, ports: [&str; 2], forward: Binary) -> Result<Outputs> {
    let operands = cx.inputs(ports)?;
    cx.output_types(&operands.map(|operand| cx.data_type(operand)));
    Ok(pulled_back(cx, "grad", operands, forward)?.into())
}

fn grid_sampler(cx: &mut Lowering, rank: usize) -> Result<Outputs> {
    grid::operands(cx, rank..=rank)?;
    of_both(cx, ["x", "grid"], grid::sampled)
}

fn crops_by_image(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, shape) = (cx.type_attr("T", TypeSet::FLOATS)?, extents::<4>(cx, "image_size")?);
    let (grads, boxes) = (cx.ranked_input("grads", 4..=4)?, cx.input("boxes")?);
    let size = spatial_lengths(cx, grads)?;
    adjoint(cx, "grads", (data_type, &shape), |cx, x| resized_crops(cx, [x, boxes], &size))
}

fn crops_by_boxes(cx: &mut Lowering) -> Result<Outputs> {
    cx.choice("method", &[("bilinear", ())])?;
    let (grads, boxes) = (cx.ranked_input("grads", 4..=4)?, cx.input("boxes")?);
    cx.output_types(&[cx.data_type(boxes)]);
    let x = cx.ranked_input("images", 4..=4)?;
    let (x, size) = (blendable(cx, x, "images")?, spatial_lengths(cx, grads)?);
    Ok(pulled_back(cx, "grads", [boxes], |cx, [boxes]| resized_crops(cx, [x, boxes], &size))?
        .into())
}

fn overlap(cx: &mut Lowering, penalty: Penalty) -> Result<Outputs> {
    let (boxes, mut grads) = (overlaps::operands(cx)?, cx.input("dy")?);
    if !cx.attr::<bool>("is_cross")? {
        grads = cx.flatten(grads)?;
    }
    cx.lower_with(&[("dy", grads)], |cx| {
        let forward = |cx: &mut Lowering, boxes| Ok(overlaps::measured(cx, boxes, penalty)?[0]);
        Ok(pulled_back(cx, "dy", boxes, forward)?.into())
    })
}
