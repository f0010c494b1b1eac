//! The operators of object detectors.

use ge_ir::{DataType, Tensor, TypeSet};
use ge_prim::{
    Algorithm, HostCall, Lowering, Outputs, Prim, Real, RegionPooling, Result, RoiAlign, Scalar,
    Selection, Sketch, Span, ValueId,
};

use crate::arguments::{is_given, one_value};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS};

/// On one side of a bin. Detectors take 2.
const MAX_SAMPLES: i64 = 1024;

pub(super) fn non_max_suppression(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["max_boxes_size"])?;
    let centred = cx.int_within("center_point_box", 0..=1)? == 1;
    let (boxes, scores) = (cx.ranked_input("boxes", 3..=3)?, cx.ranked_input("scores", 3..=3)?);
    if let Ok(shape) = cx.shape(scores) {
        cx.require_lengths(boxes, &[shape[0].clone(), shape[2].clone(), 4.into()], "boxes")?;
        cx.require_at_most(&shape[2], i32::MAX, "there are too many boxes")?;
    }
    let wide = [cx.wide_float(boxes, "boxes")?, cx.wide_float(scores, "scores")?];
    let [boxes, scores] = cx.promote(wide)?;
    let mut operands = vec![boxes, scores];
    for (port, data_type) in [
        ("max_output_size", DataType::Int64),
        ("iou_threshold", cx.data_type(scores)),
        ("score_threshold", cx.data_type(scores)),
    ] {
        if is_given(cx, port) {
            let number = one_value(cx, port)?;
            let kind = if data_type.is_float() { TypeSet::FLOATS } else { TypeSet::INTEGERS };
            cx.require_type(number, kind, port)?;
            operands.push(cx.cast(number, data_type)?);
        } else if port != "score_threshold" {
            operands.push(cx.scalar(0.0, data_type)?);
        }
    }
    let rows = Sketch { data_type: DataType::Int64, dims: Some(vec![None, Some(3.into())]) };
    let kept =
        cx.call(HostCall::Select(Selection::Suppress { centred }), &operands, vec![rows])?[0];
    Ok(cx.cast(kept, DataType::Int32)?.into())
}

/// With neither a shift nor a least side. `names` are those of the bins' counts and the samples'.
fn read_bins(cx: &Lowering, names: [&str; 3], pooling: RegionPooling) -> Result<RoiAlign> {
    Ok(RoiAlign {
        bins: [cx.int_within(names[0], STEPS)?, cx.int_within(names[1], STEPS)?],
        // PyTorch exports -1 for 0.
        samples: match cx.attr::<i64>(names[2])? {
            ..0 => 0,
            _ => cx.int_within(names[2], 0..=MAX_SAMPLES)?,
        },
        scale: Real::from(cx.attr::<f64>("spatial_scale")?),
        shifts: false,
        widens: false,
        pooling,
    })
}

fn pool_regions(cx: &mut Lowering, how: RoiAlign, operands: [ValueId; 3]) -> Result<Outputs> {
    let [x, boxes, images] = operands;
    let images = cx.positions(images, cx.dim(x, 0)?, false)?;
    let channels = Channels::of(cx)?;
    let x = channels.to_front(cx, x)?;
    let wide = [cx.widen(x)?, cx.widen(boxes)?];
    let [wide, boxes] = cx.promote(wide)?;
    let y = cx.emit(Prim::Algorithm(Algorithm::RoiAlign(how)), &[wide, boxes, images])?;
    let y = channels.restore(cx, y)?;
    cx.cast_all([y], x)
}

pub(super) fn roi_align(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [("avg", RegionPooling::Mean), ("max", RegionPooling::LargestSample)];
    let pooling = cx.choice("pool_mode", &modes)?;
    let how = read_bins(cx, ["pooled_height", "pooled_width", "sample_num"], pooling)?;
    let includes_end = cx.supported_int("roi_end_mode", 0..=1)? == 1;
    let (x, rois) = (cx.ranked_input("features", 4..=4)?, cx.ranked_input("rois", 2..=2)?);
    cx.require_lengths(rois, &[cx.dim(rois, 0)?, 5.into()], "rois")?;
    let rois = cx.widen(rois)?;
    let (images, mut boxes) = (cx.pick(rois, 1, 0)?, cx.slice(rois, 1, Span::new(1, 4))?);
    if includes_end {
        let ends = cx.constant(Tensor::vector(vec![0f32, 0.0, 1.0, 1.0]));
        let terms = cx.promote([boxes, ends])?;
        boxes = cx.map(Scalar::Add, terms)?;
    }
    let images = cx.cast(images, DataType::Int64)?;
    pool_regions(cx, RoiAlign { widens: !includes_end, ..how }, [x, boxes, images])
}

pub(super) fn onnx_roi_align(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [("avg", RegionPooling::Mean), ("max", RegionPooling::LargestTerm)];
    let pooling = cx.choice("mode", &modes)?;
    let how = read_bins(cx, ["output_height", "output_width", "sampling_ratio"], pooling)?;
    let mappings = [("half_pixel", true), ("output_half_pixel", false)];
    let shifts = cx.choice("coordinate_transformation_mode", &mappings)?;
    let (x, boxes) = (cx.ranked_input("x", 4..=4)?, cx.ranked_input("rois", 2..=2)?);
    let (images, count) = (cx.input("batch_indices")?, cx.dim(boxes, 0)?);
    cx.require_lengths(boxes, &[count.clone(), 4.into()], "rois")?;
    cx.require_lengths(images, &[count], "batch_indices")?;
    pool_regions(cx, RoiAlign { shifts, widens: !shifts, ..how }, [x, boxes, images])
}
