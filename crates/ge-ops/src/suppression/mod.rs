//! Non-maximum suppression, in all its forms.

mod classes;
mod greedy;

use ge_ir::DataType::{self, Float32, Int32, Int64, UInt8};
use ge_ir::{Code, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{
    Dim, HostCall, Lowering, Outputs, Prim, Result, Selection, Sketch, Span, ValueId, fail,
};

use crate::arguments::{self, one_value};
use crate::boxes::{from_sides, sides};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::Procedures;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("NonMaxSuppression", plain),
    op("NonMaxSuppressionV2", plain),
    op("NonMaxSuppressionV3", plain),
    op("NonMaxSuppressionV4", counted),
    op("NonMaxSuppressionV5", soft),
    op("NonMaxSuppressionV6", onnx).twin("NonMaxSuppressionV7"),
    op("NonMaxSuppressionWithOverlaps", with_overlaps),
    op("SortedNMS", sorted),
    op("NMSWithMask", with_mask),
    op("CombinedNonMaxSuppression", classes::combined),
    op("BatchMultiClassNonMaxSuppression", classes::windowed),
];

/// A number that is an input or an attribute, as a scalar of that type.
fn setting(cx: &mut Lowering, name: &str, data_type: DataType) -> Result<Option<ValueId>> {
    let number = match cx.has_input(name) {
        true => one_value(cx, name)?,
        false if cx.prototype().attr(name).is_none() => return Ok(None),
        false if data_type.is_float() => cx.scalar(cx.attr(name)?, Float32)?,
        false => cx.index_scalar(cx.attr::<i64>(name)?)?,
    };
    let kind = if data_type.is_float() { TypeSet::FLOATS } else { TypeSet::INTEGERS };
    cx.require_type(number, kind, name)?;
    cx.cast(number, data_type).map(Some)
}

fn setting_or(cx: &mut Lowering, name: &str, data_type: DataType, default: f64) -> Result<ValueId> {
    setting(cx, name, data_type)?.map_or_else(|| cx.scalar(default, data_type), Ok)
}

/// TensorFlow's forms refuse a threshold that no overlap could have.
fn require_threshold(cx: &mut Lowering) -> Result<()> {
    let threshold = setting_or(cx, "iou_threshold", Float32, 0.0)?;
    let is_share = cx.compute([threshold], |[threshold]| threshold.within(0.0, 1.0))?;
    cx.assert(is_share, Code::BadValue, "`iou_threshold` must be from 0 to 1")
}

/// Of `[images, n, 4]` and `[images, classes, n]`, and the `most` to keep of each class: rows of
/// image, class and box. The thresholds are the node's.
fn survivors(
    cx: &mut Lowering,
    [boxes, scores]: [ValueId; 2],
    most: ValueId,
    centred: bool,
) -> Result<ValueId> {
    if let Ok(count) = cx.dim(scores, 2) {
        cx.require_at_most(count, i32::MAX, "there are too many boxes")?;
    }
    let wide = [cx.wide_float(boxes, "boxes")?, cx.wide_float(scores, "scores")?];
    let [boxes, scores] = cx.promote(wide)?;
    let data_type = cx.data_type(scores);
    let mut operands = vec![boxes, scores, most, setting_or(cx, "iou_threshold", data_type, 0.0)?];
    if cx.prototype().input("score_threshold").is_some() {
        operands.extend(setting(cx, "score_threshold", data_type)?);
    } else {
        operands.push(setting_or(cx, "score_threshold", data_type, f64::NEG_INFINITY)?);
    }
    let rows = Sketch { data_type: Int64, dims: Some(vec![None, Some(3.into())]) };
    Ok(cx.call(HostCall::Select(Selection::Suppress { centred }), &operands, vec![rows])?[0])
}

/// As [`survivors`], of `[n, 4]` and `[n]`: the numbers of the boxes.
fn survivors_of_one(
    cx: &mut Lowering,
    [boxes, scores]: [ValueId; 2],
    most: ValueId,
) -> Result<ValueId> {
    let count = cx.dim(boxes, 0)?;
    let operands = [cx.unsqueeze(boxes, 0)?, cx.reshape(scores, &[Dim::ONE, Dim::ONE, count])?];
    let rows = survivors(cx, operands, most, false)?;
    cx.pick(rows, 1, 2)
}

fn onnx(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["max_boxes_size"])?;
    let centred = cx.int_within("center_point_box", 0..=1)? == 1;
    let (boxes, scores) = (cx.ranked_input("boxes", 3..=3)?, cx.ranked_input("scores", 3..=3)?);
    if let Ok(shape) = cx.shape(scores) {
        cx.require_lengths(boxes, &[shape[0].clone(), shape[2].clone(), 4.into()], "boxes")?;
    }
    let most = most_to_keep(cx)?;
    let rows = survivors(cx, [boxes, scores], most, centred)?;
    Ok(cx.cast(rows, Int32)?.into())
}

/// The input `boxes`, with any `offset` added to their sides.
fn lengthened_boxes(cx: &mut Lowering) -> Result<ValueId> {
    require_threshold(cx)?;
    let boxes = cx.ranked_input("boxes", 2..=2)?;
    cx.require_lengths(boxes, &[cx.dim(boxes, 0)?, 4.into()], "boxes")?;
    if cx.prototype().attr("offset").is_none() || cx.int_within("offset", 0..=1)? == 0 {
        return Ok(boxes);
    }
    let corners = sides(cx, boxes, 1, "boxes")?;
    let longer = cx.compute_all(corners, |[a, b, c, d]| {
        [a.min(c), b.min(d), a.max(c) + 1.0, b.max(d) + 1.0]
    })?;
    from_sides(cx, longer, 1)
}

/// The scores at that port, one for each of the rows.
fn scores_for(cx: &mut Lowering, rows: ValueId, port: &str) -> Result<ValueId> {
    let scores = cx.input(port)?;
    cx.require_lengths(scores, &[cx.dim(rows, 0)?], port).map(|()| scores)
}

fn most_to_keep(cx: &mut Lowering) -> Result<ValueId> {
    setting_or(cx, "max_output_size", Int64, 0.0)
}

fn plain(cx: &mut Lowering) -> Result<Outputs> {
    let boxes = lengthened_boxes(cx)?;
    let (scores, most) = (scores_for(cx, boxes, "scores")?, most_to_keep(cx)?);
    let kept = survivors_of_one(cx, [boxes, scores], most)?;
    Ok(cx.cast(kept, Int32)?.into())
}

/// The vectors, padded if the node asks for that, and then their length before it.
fn with_count(cx: &mut Lowering, vectors: &[ValueId]) -> Result<Outputs> {
    let (count, mut results) = (cx.count(vectors[0])?, vectors.to_vec());
    if cx.attr("pad_to_max_output_size")? {
        let most = arguments::size(cx, "max_output_size")?;
        arguments::require_not_negative(cx, "`max_output_size`", &most)?;
        for vector in &mut results {
            let missing = &most - cx.count(*vector)?;
            *vector = cx.pad_end(*vector, 0, missing)?;
        }
    }
    results.push(cx.size_scalar(count, Int32)?);
    Ok(results.into())
}

fn counted(cx: &mut Lowering) -> Result<Outputs> {
    let kept = plain(cx)?;
    with_count(cx, &kept)
}

fn soft(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("T", TypeSet::FLOATS)?;
    cx.output_types(&[Int32, data_type, Int32]);
    let boxes = lengthened_boxes(cx)?;
    let sigma = setting_or(cx, "soft_nms_sigma", Float32, 0.0)?;
    let is_allowed = cx.compute([sigma], |[sigma]| sigma.at_least(0.0))?;
    cx.assert(is_allowed, Code::BadValue, "`soft_nms_sigma` cannot be negative")?;
    let operands = [greedy_operands(cx, boxes, "iou_threshold")?.as_slice(), &[sigma]].concat();
    let found = cx.procedure(&operands, greedy::results(), greedy::of_boxes)?;
    let vectors = [cx.cast(found[0], Int32)?, cx.cast(found[1], data_type)?];
    with_count(cx, &vectors)
}

fn greedy_operands(cx: &mut Lowering, rows: ValueId, threshold: &str) -> Result<[ValueId; 5]> {
    let (scores, count) = (scores_for(cx, rows, "scores")?, cx.dim(rows, 0)?);
    cx.require_at_most(count, i32::MAX, "there are too many boxes")?;
    Ok([
        cx.cast(rows, Float32)?,
        cx.cast(scores, Float32)?,
        most_to_keep(cx)?,
        setting_or(cx, "score_threshold", Float32, 0.0)?,
        setting_or(cx, threshold, Float32, 0.0)?,
    ])
}

fn with_overlaps(cx: &mut Lowering) -> Result<Outputs> {
    let overlaps = cx.input("overlaps")?;
    let [rows, columns] = cx.dims(overlaps, "overlaps")?;
    cx.require_equal(columns, rows, "`overlaps` must be square")?;
    let operands = greedy_operands(cx, overlaps, "overlap_threshold")?;
    let kept = cx.procedure(&operands, greedy::results(), greedy::of_overlaps)?[0];
    Ok(cx.cast(kept, Int32)?.into())
}

fn sorted(cx: &mut Lowering) -> Result<Outputs> {
    let (boxes, order) = (lengthened_boxes(cx)?, cx.ranked_input("input_indices", 1..=1)?);
    let (scores, most) = (scores_for(cx, order, "sorted_scores")?, most_to_keep(cx)?);
    let boxes = cx.gather(boxes, order, 0, false)?;
    let kept = survivors_of_one(cx, [boxes, scores], most)?;
    let kept = cx.emit(Prim::Gather(0), &[order, kept])?;
    Ok(cx.cast(kept, Int32)?.into())
}

fn with_mask(cx: &mut Lowering) -> Result<Outputs> {
    let rows = cx.input("box_scores")?;
    let [count, width] = cx.dims(rows, "box_scores")?;
    if !cx.is_equal(&width, 5).unwrap_or(true) && !cx.is_equal(&width, 8).unwrap_or(true) {
        let message = format!("`box_scores` must have 5 or 8 columns: got {}", cx.show(&width));
        return fail(Code::ShapeMismatch, message);
    }
    // Equal scores leave the boxes in their order.
    let shape = [count.clone()];
    let operands = [cx.slice(rows, 1, Span::new(0, 4))?, cx.full(0.0, Float32, &shape)?];
    let (most, numbers) = (cx.index_scalar(&count)?, cx.iota(count)?);
    let kept = survivors_of_one(cx, operands, most)?;
    let mask = marked(cx, kept, &shape)?;
    Ok([cx.slice(rows, 1, Span::new(0, 5))?, cx.cast(numbers, Int32)?, cx.cast(mask, UInt8)?]
        .into())
}

/// Bools of that shape, which are true at these flat positions.
fn marked(cx: &mut Lowering, positions: ValueId, shape: &[Dim]) -> Result<ValueId> {
    let blank = cx.full(0.0, DataType::Bool, &[shape.iter().product()])?;
    let marks = cx.full(1.0, DataType::Bool, &cx.shape(positions)?)?;
    let flat = cx.emit(Prim::Scatter(0, None), &[blank, positions, marks])?;
    cx.reshape(flat, shape)
}
