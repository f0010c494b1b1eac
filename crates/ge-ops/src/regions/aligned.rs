//! Regions whose bins pool bilinear samples.

use ge_ir::DataType::{Float64, Int64};
use ge_ir::{Code, Tensor, element_count, try_filled};
use ge_prim::term::Formulas;
use ge_prim::{
    Algorithm, Lowering, Outputs, Prim, RegionPooling, Result, RoiAlign, Scalar, ValueId, fail,
};

use super::binned::shaped;
use super::{samples, split_rois};
use crate::boxes::{from_sides, sides};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::image::extents;
use crate::layout::{Channels, STEPS};
use crate::sampler::require_pixels;

const POOLED: [&str; 3] = ["pooled_height", "pooled_width", "sample_num"];
const POOL_MODES: [(&str, RegionPooling); 2] =
    [("avg", RegionPooling::Mean), ("max", RegionPooling::LargestSample)];

/// With neither a shift nor a least side. `names` are those of the bins' counts and the samples'.
fn read_bins(
    cx: &Lowering,
    names: [&str; 3],
    scale: f64,
    pooling: RegionPooling,
) -> Result<RoiAlign> {
    Ok(RoiAlign {
        bins: [cx.int_within(names[0], STEPS)?, cx.int_within(names[1], STEPS)?],
        samples: samples(cx, names[2])?,
        scale: scale.into(),
        shifts: false,
        widens: false,
        pooling,
    })
}

fn pool_regions(cx: &mut Lowering, how: RoiAlign, operands: [ValueId; 3]) -> Result<ValueId> {
    let [x, boxes, images] = operands;
    let images = cx.positions(images, cx.dim(x, 0)?, false)?;
    let channels = Channels::of(cx)?;
    let x = channels.to_front(cx, x)?;
    let wide = [cx.widen(x)?, cx.widen(boxes)?];
    let [wide, boxes] = cx.promote(wide)?;
    let y = cx.emit(Prim::Algorithm(Algorithm::RoiAlign(how)), &[wide, boxes, images])?;
    let y = channels.restore(cx, y)?;
    cx.cast(y, cx.data_type(x))
}

/// The bins of ROIAlign, its boxes, and the number of each one's image.
fn read_regions(cx: &mut Lowering, pooling: RegionPooling) -> Result<(RoiAlign, [ValueId; 2])> {
    let how = read_bins(cx, POOLED, cx.attr("spatial_scale")?, pooling)?;
    let (includes_end, rois) = (cx.supported_int("roi_end_mode", 0..=1)? == 1, cx.input("rois")?);
    let [mut boxes, images] = split_rois(cx, rois, 4)?;
    if includes_end {
        let ends = cx.constant(Tensor::vector(vec![0f32, 0.0, 1.0, 1.0]));
        let terms = cx.promote([boxes, ends])?;
        boxes = cx.map(Scalar::Add, terms)?;
    }
    Ok((RoiAlign { widens: !includes_end, ..how }, [boxes, images]))
}

pub(super) fn roi_align(cx: &mut Lowering) -> Result<Outputs> {
    let (pooling, x) = (cx.choice("pool_mode", &POOL_MODES)?, cx.ranked_input("features", 4..=4)?);
    let (how, [boxes, images]) = read_regions(cx, pooling)?;
    Ok(pool_regions(cx, how, [x, boxes, images])?.into())
}

/// Of the bins' gradients, the boxes, their checked images and the features' shape.
fn spread_over_taps(how: &RoiAlign, operands: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
    let shape = Vec::from_iter(operands[3].words::<i64>().iter().map(|&length| length as usize));
    let (grads, images) = (operands[0].words::<f64>(), operands[2].words::<i64>());
    let ([depth, height, width], [rows, columns]) = ([shape[1], shape[2], shape[3]], how.bins);
    let mut y = try_filled(0.0, element_count(&shape)?)?;
    let boxes = operands[1].to_f64s().filter(|_| !grads.is_empty()).unwrap_or_default();
    let [down, across] = how.taps(&boxes, operands[1].data_type(), [height, width])?;
    for (number, bins) in grads.chunks(rows * columns).enumerate() {
        let (region, channel) = (number / depth, number % depth);
        let plane = &mut y[(images[region] as usize * depth + channel) * height * width..];
        for (i, bins) in bins.chunks(columns).enumerate() {
            let (lines, weights) = down.at(region * rows + i);
            for (j, grad) in bins.iter().enumerate() {
                let (pixels, shares) = across.at(region * columns + j);
                for (line, weight) in lines.iter().zip(weights) {
                    for (pixel, share) in pixels.iter().zip(shares) {
                        plane[line * width + pixel] += grad * weight * share;
                    }
                }
            }
        }
    }
    Ok(vec![Tensor::new(&shape, y)?])
}

/// A plain loop over the taps, which is many times faster than a pullback of the samples.
pub(crate) fn roi_align_gradient(cx: &mut Lowering) -> Result<Outputs> {
    let (grads, channels) = (cx.ranked_input("ydiff", 4..=4)?, Channels::of(cx)?);
    let (how, [boxes, images]) = read_regions(cx, RegionPooling::Mean)?;
    let mut shape = extents::<4>(cx, "xdiff_shape")?.to_vec();
    let depth = shape.remove(channels.axis(4));
    let mut pooled = vec![cx.count(images)?, how.bins[0].into(), how.bins[1].into()];
    pooled.insert(channels.axis(4), depth.clone());
    cx.require_lengths(grads, &pooled, "ydiff")?;
    shape.insert(1, depth);
    require_pixels(cx, &shape[2..])?;
    let front = channels.to_front(cx, grads)?;
    let operands = [
        cx.cast(front, Float64)?,
        boxes,
        cx.positions(images, &shape[0], false)?,
        cx.sizes(&shape, Int64)?,
    ];
    let y =
        shaped(cx, &operands, (Float64, &shape), move |operands| spread_over_taps(&how, operands))?;
    let y = channels.restore(cx, y)?;
    cx.cast_all([y], grads)
}

pub(super) fn onnx_roi_align(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [("avg", RegionPooling::Mean), ("max", RegionPooling::LargestTerm)];
    let names = ["output_height", "output_width", "sampling_ratio"];
    let how = read_bins(cx, names, cx.attr("spatial_scale")?, cx.choice("mode", &modes)?)?;
    let mappings = [("half_pixel", true), ("output_half_pixel", false)];
    let shifts = cx.choice("coordinate_transformation_mode", &mappings)?;
    let (x, boxes) = (cx.ranked_input("x", 4..=4)?, cx.ranked_input("rois", 2..=2)?);
    let (images, count) = (cx.input("batch_indices")?, cx.dim(boxes, 0)?);
    cx.require_lengths(boxes, &[count.clone(), 4.into()], "rois")?;
    cx.require_lengths(images, &[count], "batch_indices")?;
    Ok(pool_regions(cx, RoiAlign { shifts, widens: !shifts, ..how }, [x, boxes, images])?.into())
}

pub(super) fn extract(cx: &mut Lowering) -> Result<Outputs> {
    /// A region that lies here takes no samples, and so no time.
    const FAR_OUTSIDE: f64 = -1e9;
    cx.require_absent(&["index"])?;
    let (pooling, shifts) = (cx.choice("pool_mode", &POOL_MODES)?, cx.attr::<bool>("aligned")?);
    let (finest, factor) =
        (cx.int_within("finest_scale", STEPS)?, cx.attr::<f64>("roi_scale_factor")?);
    let (maps, scales) = (cx.dynamic_input("features")?, cx.attr::<Vec<f64>>("spatial_scale")?);
    cx.require_at_least(scales.len(), maps.len(), "`spatial_scale` needs an entry for each level")?;
    let (rois, top) = (cx.input("rois")?, maps.len() as f64 - 1.0);
    let [mut boxes, images] = split_rois(cx, rois, 4)?;
    let corners = sides(cx, boxes, 1, "rois")?;
    let levels = cx.compute(corners, |[x1, y1, x2, y2]| {
        let size = ((x2 - x1) * (y2 - y1)).sqrt() / finest as f64 + 1e-6;
        (size.ln() / std::f64::consts::LN_2).floor().clamp(0.0, top)
    })?;
    if factor > 0.0 {
        let grown = cx.compute_all(corners, |[x1, y1, x2, y2]| {
            [(x1, x2), (y1, y2), (x2, x1), (y2, y1)].map(|(a, b)| (a + b + (a - b) * factor) * 0.5)
        })?;
        boxes = from_sides(cx, grown, 1)?;
    }
    let mut y = None;
    for (level, (&x, scale)) in maps.iter().zip(scales).enumerate() {
        cx.dims::<4>(x, "features")?;
        let how = RoiAlign { shifts, widens: !shifts, ..read_bins(cx, POOLED, scale, pooling)? };
        let is_here = cx.map_with(Scalar::Eq, levels, level as f64)?;
        let (rows, bins) = (cx.along(is_here, 0, 2)?, cx.along(is_here, 0, 4)?);
        let boxes = cx.select_or(rows, boxes, FAR_OUTSIDE)?;
        let pooled = pool_regions(cx, how, [x, boxes, images])?;
        if let Some(others) = y {
            cx.require_shape(pooled, &cx.shape(others)?, "all `features` need the same channels")?;
        }
        y = Some(y.map_or(Ok(pooled), |others| cx.select(bins, pooled, others))?);
    }
    y.map_or_else(|| fail(Code::MissingInput, "`features` cannot be empty"), |y| Ok(y.into()))
}
