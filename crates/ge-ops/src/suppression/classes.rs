//! Suppression within each class, of which each image then keeps its best.

use ge_ir::DataType::{Int32, Int64};
use ge_ir::{Code, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{Algorithm, Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, ValueId, fail};

use super::{marked, require_threshold, survivors};
use crate::arguments::{require_not_negative, size, typed_input};
use crate::boxes::{from_sides, sides};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::sampler::numbered;

/// Boxes `[images, n, classes or 1, 4]` and scores `[images, n, classes]`.
fn read(cx: &mut Lowering) -> Result<[ValueId; 2]> {
    require_threshold(cx)?;
    let [boxes, scores] = cx.inputs(["boxes", "scores"])?;
    cx.output_types(&[cx.data_type(boxes), cx.data_type(scores), cx.data_type(scores), Int32]);
    let ([images, count, classes], [_, _, sets, _]) =
        (cx.dims(scores, "scores")?, cx.dims(boxes, "boxes")?);
    cx.require_at_least(&classes, 1, "`scores` needs a class")?;
    let sets = if cx.is_equal(&sets, 1).unwrap_or(true) { sets } else { classes };
    cx.require_lengths(boxes, &[images, count, sets, 4.into()], "boxes")?;
    Ok([boxes, scores])
}

fn limit(cx: &mut Lowering, name: &str) -> Result<Dim> {
    let limit = size(cx, name)?;
    require_not_negative(cx, &format!("`{name}`"), &limit).map(|()| limit)
}

/// The `total` best boxes of each image, their scores and classes, and how many are not padding.
fn best(
    cx: &mut Lowering,
    [boxes, scores]: [ValueId; 2],
    each: Dim,
    total: Dim,
) -> Result<[ValueId; 4]> {
    let ([images, count, classes], sets) = (cx.dims(scores, "scores")?, cx.dim(boxes, 2)?);
    let (boxes, scores) = (cx.transpose(boxes, &[0, 2, 1, 3])?, cx.transpose(scores, &[0, 2, 1])?);
    // The classes that share a set of boxes are suppressed together.
    let sharing = cx.floor_div(&classes, &sets);
    let grouped = [
        cx.merge_axes(boxes, 0..2)?,
        cx.reshape(scores, &[&images * &sets, sharing.clone(), count.clone()])?,
    ];
    let most = cx.index_scalar(each)?;
    let rows = survivors(cx, grouped, most, false)?;
    let [set, class, number] = [0, 1, 2].map(|column| cx.pick(rows, 1, column));
    let (sharing, length) = (cx.index_scalar(sharing)?, cx.max(&count, 1));
    let length = cx.index_scalar(length)?;
    let kept = cx
        .compute([set?, class?, number?, sharing, length], |[set, class, number, sharing, n]| {
            (set * sharing + class) * n + number
        })?;

    // A score that was kept is above the threshold, and so above minus infinity.
    let (candidates, scores) = (&classes * &count, cx.merge_axes(scores, 1..3)?);
    let is_kept = marked(cx, kept, &[images, candidates.clone()])?;
    let scores = cx.select_or(is_kept, scores, f64::NEG_INFINITY)?;
    let taken = cx.min(&total, candidates);
    let top = Algorithm::TopK { axis: 1, count: taken.clone(), descending: true };
    let places = cx.emit(Prim::Algorithm(top), &[scores])?;
    let scores = cx.emit(Prim::GatherElements(1), &[scores, places])?;
    let [is_real, classes, rows] =
        cx.compute_all([scores, places, sharing, length], |[score, place, sharing, n]| {
            let class = place / n;
            [score.above(f64::NEG_INFINITY), class, class / sharing * n + (place - class * n)]
        })?;
    let (rows, shape) = (cx.unsqueeze(rows, 2)?, [cx.shape(rows)?, vec![4.into()]].concat());
    let operands = [cx.merge_axes(boxes, 1..3)?, cx.broadcast(rows, &shape)?];
    let boxes = cx.emit(Prim::GatherElements(1), &operands)?;

    let classes = cx.cast(classes, cx.data_type(scores))?;
    let [boxes, scores, classes] =
        [(boxes, cx.unsqueeze(is_real, 2)?), (scores, is_real), (classes, is_real)].map(
            |(y, is_real)| {
                let y = cx.select_or(is_real, y, 0.0)?;
                cx.pad_end(y, 1, &total - &taken)
            },
        );
    let ones = cx.cast(is_real, Int32)?;
    let counts = cx.reduce(Reduction::Sum, ones, &[1])?;
    Ok([boxes?, scores?, classes?, cx.squeeze(counts, &[1])?])
}

pub(super) fn combined(cx: &mut Lowering) -> Result<Outputs> {
    let operands = read(cx)?;
    let (each, mut total) = (limit(cx, "max_output_size_per_class")?, limit(cx, "max_total_size")?);
    if cx.attr("pad_per_class")? {
        let (classes, each) = (cx.dim(operands[1], 2)?, cx.min(&each, i32::MAX));
        total = cx.min(total, each * classes);
    }
    let mut results = best(cx, operands, each, total)?;
    if cx.attr("clip_boxes")? {
        results[0] = cx.steps(results[0], [(Scalar::Max, 0.0), (Scalar::Min, 1.0)])?;
    }
    Ok(results.into())
}

/// The boxes inside each image's window, and which of them still have an area.
fn clipped(cx: &mut Lowering, boxes: ValueId, window: ValueId) -> Result<[ValueId; 2]> {
    let (rescales, images) = (cx.attr::<bool>("change_coordinate_frame")?, cx.dim(boxes, 0)?);
    cx.require_lengths(window, &[images.clone(), 4.into()], "clip_window")?;
    let corners = sides(cx, boxes, 3, "boxes")?;
    let window = cx.float_like(window, "clip_window", corners[0])?;
    let window = cx.reshape(window, &[images, Dim::ONE, Dim::ONE, 4.into()])?;
    let edges = sides(cx, window, 3, "clip_window")?;
    let [first, second] = [0, 1].map(|i| {
        cx.compute_all(
            [corners[i], corners[i + 2], edges[i], edges[i + 2]],
            |[start, end, low, high]| {
                let ends = [start, end].map(|at| at.clamp(low, high));
                let [start, end] =
                    if rescales { ends.map(|at| (at - low) / (high - low)) } else { ends };
                [start, end, ends[1] - ends[0]]
            },
        )
    });
    let ([a, c, height], [b, d, width]) = (first?, second?);
    let has_area = cx.compute([height, width], |[height, width]| (height * width).above(0.0))?;
    Ok([from_sides(cx, [a, b, c, d], 3)?, has_area])
}

pub(super) fn windowed(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["transpose_box", "image_size"])?;
    let [mut boxes, mut scores] = read(cx)?;
    let (data_type, [images, count, _]) = (cx.data_type(boxes), cx.dims(scores, "scores")?);
    if let Some(window) = cx.optional_input("clip_window")? {
        let [inside, has_area] = clipped(cx, boxes, window)?;
        (boxes, scores) = (inside, cx.select_or(has_area, scores, f64::NEG_INFINITY)?);
    } else if cx.attr("change_coordinate_frame")? {
        return fail(Code::MissingInput, "`change_coordinate_frame` needs a `clip_window`");
    }
    if cx.has_input("num_valid_boxes") {
        let counts = typed_input(cx, "num_valid_boxes", TypeSet::INTEGERS)?;
        cx.require_lengths(counts, &[images], "num_valid_boxes")?;
        let counts = cx.cast(counts, Int64)?;
        let operands = [numbered(cx, &count, 1, 3)?, cx.along(counts, 0, 3)?];
        let is_valid = cx.map(Scalar::Lt, operands)?;
        scores = cx.select_or(is_valid, scores, f64::NEG_INFINITY)?;
    }
    let (each, total) = (limit(cx, "max_size_per_class")?, limit(cx, "max_total_size")?);
    let mut results = best(cx, [boxes, scores], each, total)?;
    results[0] = cx.cast(results[0], data_type)?;
    Ok(results.into())
}
