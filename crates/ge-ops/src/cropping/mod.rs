//! Cuts windows out of images.

pub(crate) mod distorted;

use ge_ir::DataType::Int64;
use ge_ir::{Code, Format, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, ValueId};

use crate::arguments::typed_input;
use crate::boxes::sides;
use crate::checks::Checks;
use crate::colour::channel_axis;
use crate::idioms::Idioms;
use crate::image::{blendable, extents, image_ports};
use crate::layout::Channels;
use crate::operator::Apply;
use crate::quantization::converted;
use crate::random::draws::Draws;
use crate::sampler::{Between, Sampler, counting, for_all_channels, is_on_axis, numbered};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("CropAndResize", crop_and_resize).twin("CropAndResizeD").image(Format::NHWC),
    op("CropAndResizeV2", crop_and_resize).image(Format::NHWC),
    op("ImgCrop", crop).keeps(&["x"]),
    op("ExtractGlimpse", |cx| glimpse(cx, false)).image(Format::NHWC),
    op("ExtractGlimpseV2", |cx| glimpse(cx, true)).with_axes(image_ports(&["input"], Format::NHWC)),
    op("SampleDistortedBoundingBox", |cx| distorted::sample(cx, Draws::seeded)),
    op("SampleDistortedBoundingBoxExt2", |cx| distorted::sample(cx, Draws::seeded)),
];

/// The image of `x` that each of the boxes is in, as `[boxes, 1, 1]`.
fn owners(cx: &mut Lowering, x: ValueId, boxes: ValueId) -> Result<ValueId> {
    let images = typed_input(cx, "box_index", TypeSet::INTEGERS)?;
    let [count, _] = cx.dims(boxes, "boxes")?;
    cx.require_lengths(images, &[count], "box_index")?;
    let images = cx.positions(images, cx.dim(x, 0)?, false)?;
    cx.along(images, 0, 3)
}

/// The `length` coordinates from each of `starts` on, for points `[boxes, rows, columns]`.
fn window_from(cx: &mut Lowering, starts: ValueId, length: &Dim, axis: usize) -> Result<ValueId> {
    let (starts, steps) = (cx.unsqueeze(starts, 1)?, counting(cx, length, cx.data_type(starts))?);
    let at = cx.add(starts, steps)?;
    cx.unsqueeze(at, 2 - axis)
}

/// CropAndResize, of float images and of boxes.
pub(crate) fn resized_crops(
    cx: &mut Lowering,
    [x, boxes]: [ValueId; 2],
    size: &[Dim],
) -> Result<ValueId> {
    let blends = cx.choice("method", &[("bilinear", true), ("nearest", false)])?;
    let (channels, images) = (Channels::of(cx)?, owners(cx, x, boxes)?);
    let (x, count) = (channels.to_back(cx, x)?, cx.dim(boxes, 0)?);
    let (sampler, mut edges) = (Sampler::new(cx, x, None)?, sides(cx, boxes, 1, "boxes")?);
    let boxes_last = sampler.runs_along_points() && cx.is_less(&size[1], count).unwrap_or(false);
    let (box_axis, row_axis) = if boxes_last { (2, 0) } else { (0, 1) };
    for edge in &mut edges {
        *edge = cx.along(*edge, box_axis, 3)?;
    }
    let images = cx.along(images, box_axis, 3)?;
    let (mut at, mut tests, data_type) = (Vec::new(), Vec::new(), cx.data_type(edges[0]));
    for (axis, length) in sampler.lengths.iter().enumerate() {
        let positions = counting(cx, &size[axis], data_type)?;
        let operands = [
            edges[axis],
            edges[axis + 2],
            cx.along(positions, row_axis + axis, 3)?,
            cx.size_scalar(length - 1, data_type)?,
            cx.size_scalar(&size[axis] - 1, data_type)?,
        ];
        let places = cx.compute(operands, |[start, end, i, last, steps]| {
            let step = (end - start) * last / steps.max(1.0);
            (start * last + i * step).kept_if(steps.above(0.0), 0.5 * (start + end) * last)
        })?;
        at.push(places);
        tests.push(is_on_axis(cx, at[axis], length)?);
    }
    let y = if blends {
        let [down, across] = [0, 1].map(|axis| Between::floor_and_ceiling(cx, at[axis]));
        sampler.blend(cx, images, &[down?, across?])?
    } else {
        let nearest = cx.compute_all([at[0], at[1]], |at| at.map(|at| at.round_away()))?;
        sampler.read(cx, images, &nearest)?
    };
    let is_inside = cx.map(Scalar::And, [tests[0], tests[1]])?;
    let outside = cx.optional_attr("extrapolation_value")?.unwrap_or(0.0);
    let y = if boxes_last {
        // On merged axes, so that a gradient is copied into this order once, and not read across it.
        let planes = cx.move_axis(y, 3, 0)?;
        let (flat, is_inside) = (cx.merge_axes(planes, 1..4)?, cx.flatten(is_inside)?);
        let flat = cx.select_or(is_inside, flat, outside)?;
        let planes = cx.reshape(flat, &cx.shape(planes)?)?;
        cx.transpose(planes, &[3, 1, 2, 0])?
    } else {
        let is_inside = for_all_channels(cx, is_inside)?;
        cx.select_or(is_inside, y, outside)?
    };
    channels.restore_from_back(cx, y)
}

fn crop_and_resize(cx: &mut Lowering) -> Result<Outputs> {
    let boxes = cx.input("boxes")?;
    let data_type = match cx.prototype().attr("dtype") {
        Some(_) => cx.type_attr("dtype", TypeSet::NUMBERS)?,
        None => cx.data_type(boxes),
    };
    cx.output_types(&[data_type]);
    let x = cx.ranked_input("x", 4..=4)?;
    let (x, size) = (blendable(cx, x, "x")?, extents::<2>(cx, "crop_size")?);
    let y = resized_crops(cx, [x, boxes], &size)?;
    Ok(converted(cx, y, data_type)?.into())
}

fn crop(cx: &mut Lowering) -> Result<Outputs> {
    let (x, boxes) = (cx.ranked_input("x", 4..=4)?, typed_input(cx, "boxes", TypeSet::INTEGERS)?);
    let (channels, images) = (channel_axis(cx, x, "x")?, owners(cx, x, boxes)?);
    let (x, boxes) = (cx.move_axis(x, channels, 3)?, cx.cast(boxes, Int64)?);
    let (sampler, edges) = (Sampler::new(cx, x, None)?, sides(cx, boxes, 1, "boxes")?);
    let mut at = Vec::new();
    for (axis, length) in sampler.lengths.iter().enumerate() {
        let (start, end, limit) = (edges[1 - axis], edges[3 - axis], cx.index_scalar(length)?);
        let extents = cx.sub(end, start)?;
        let longest = cx.reduce(Reduction::Max, extents, &[0])?;
        let [extent, fits] =
            cx.compute_all([start, end, limit, longest], |[start, end, limit, longest]| {
                let is_inside = start.within(0.0, end) & end.at_most(limit);
                [longest.clamp(0.0, limit), is_inside & (end - start).equals(longest)]
            })?;
        cx.assert(fits, Code::BadValue, "`boxes` must be inside the image, and of one size")?;
        let extent = cx.int(extent)?;
        at.push(window_from(cx, start, &extent, axis)?);
    }
    let y = sampler.read(cx, images, &at)?;
    Ok(cx.move_axis(y, 3, channels)?.into())
}

#[derive(Clone, Copy)]
enum Noise {
    Zero,
    Uniform,
    Gaussian,
}

/// What fills the glimpses of `[n, h, w, c]`, which have that shape, outside the image.
fn noise(cx: &mut Lowering, x: ValueId, shape: &[Dim]) -> Result<ValueId> {
    let unnamed = if cx.attr("uniform_noise")? { Noise::Uniform } else { Noise::Gaussian };
    let kinds = [
        ("zero", Noise::Zero),
        ("uniform", Noise::Uniform),
        ("gaussian", Noise::Gaussian),
        ("", unnamed),
    ];
    let (kind, data_type) = (cx.choice("noise", &kinds)?, cx.data_type(x));
    let range = |cx: &mut Lowering, axes: &[usize]| -> Result<_> {
        Ok([cx.reduce(Reduction::Min, x, axes)?, cx.reduce(Reduction::Max, x, axes)?])
    };
    match kind {
        Noise::Zero => cx.scalar(0.0, data_type),
        Noise::Uniform => {
            let ([least, most], draws) =
                (range(cx, &[1, 2, 3])?, cx.uniform(shape, data_type, None)?);
            cx.compute([least, most, draws], |[least, most, draw]| least + draw * (most - least))
        }
        Noise::Gaussian => {
            let ([least, most], mean) = (range(cx, &[1, 2])?, cx.mean(x, &[1, 2])?);
            let squares = cx.compute([x, mean], |[x, mean]| (x - mean).square())?;
            let (variance, shape) = (cx.mean(squares, &[1, 2])?, cx.sizes(shape, Int64)?);
            let attrs = [("dtype", data_type.into())];
            let draws = cx.apply("RandomStandardNormal", &[("shape", shape)], &attrs)?[0];
            cx.compute(
                [mean, variance, draws, least, most],
                |[mean, variance, draw, least, most]| {
                    (mean + draw * variance.sqrt()).clamp(least, most)
                },
            )
        }
    }
}

fn glimpse(cx: &mut Lowering, is_v2: bool) -> Result<Outputs> {
    let (centred, normalised) = (cx.attr::<bool>("centered")?, cx.attr::<bool>("normalized")?);
    let (channels, port) = (Channels::of(cx)?, cx.image()?.ports[0]);
    let (x, size) = (cx.ranked_input(port, 4..=4)?, extents::<2>(cx, "size")?);
    let (x, offsets) = (channels.to_back(cx, x)?, cx.input("offsets")?);
    let [batch, height, width, depth] = cx.dims(x, port)?;
    cx.require_lengths(offsets, &[batch.clone(), 2.into()], "offsets")?;
    let (offsets, mut at) = (cx.widen(offsets)?, Vec::new());
    for (axis, length) in [height, width].into_iter().enumerate() {
        let [length, side] =
            [&length, &size[axis]].map(|n| cx.size_scalar(n, cx.data_type(offsets)));
        let operands = [cx.pick(offsets, 1, axis)?, length?, side?];
        let starts = cx.compute(operands, |[offset, length, side]| {
            let offset = if normalised { offset * length } else { offset };
            let start = match (centred, is_v2) {
                (false, true) => offset,
                (true, true) if !normalised => offset + length * 0.5,
                (true, _) => offset * 0.5 + length * 0.5 - side * 0.5,
                (false, false) => offset - side * 0.5,
            };
            start.trunc()
        })?;
        at.push(window_from(cx, starts, &size[axis], axis)?);
    }
    let (wide, images) = (cx.widen(x)?, numbered(cx, &batch, 0, 3)?);
    let fill = noise(cx, wide, &[batch, size[0].clone(), size[1].clone(), depth])?;
    let y = Sampler::new(cx, wide, Some(fill))?.read(cx, images, &at)?;
    let y = channels.restore_from_back(cx, y)?;
    cx.cast_all([y], x)
}
