//! Bounding boxes: making, coding, comparing and drawing them.

mod anchors;
mod coders;
mod drawing;
pub(crate) mod overlaps;

use ge_ir::DataType::Int8;
use ge_prim::term::Formulas;
use ge_prim::{Lowering, Outputs, Result, ValueId};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::image::{IMAGES, extents};
use crate::{Table, op};
use overlaps::{Penalty, penalised};

pub(crate) const OPERATORS: Table = &[
    op("BoundingBoxEncode", coders::encode),
    op("BoundingBoxDecode", coders::decode),
    op("DecodeBbox", coders::decode_plain),
    op("DecodeBboxV2", coders::decode_scaled),
    op("YoloBoxesEncode", coders::encode_yolo),
    op("YoloxBoundingBoxDecode", coders::decode_yolox),
    op("ClipBoxes", clip).twin("ClipBoxesD"),
    op("CheckValid", check_valid),
    op("Iou", overlaps::iou),
    op("GIoU", |cx| penalised(cx, Penalty::Enclosure)),
    op("DIoU", |cx| penalised(cx, Penalty::Distance)),
    op("CIoU", |cx| penalised(cx, Penalty::DistanceAndAspect)),
    op("PriorBox", anchors::prior_boxes),
    op("PriorBoxDV2", |cx| Ok(cx.input("boxes")?.into())),
    op("GridAssignPositive", anchors::assign_positive),
    op("DrawBoundingBoxes", drawing::draw).with_axes(IMAGES),
    op("DrawBoundingBoxesV2", drawing::draw).with_axes(IMAGES),
];

/// The four numbers that boxes have along an axis, which is dropped. 16-bit floats are widened.
pub(crate) fn sides(
    cx: &mut Lowering,
    boxes: ValueId,
    axis: usize,
    port: &str,
) -> Result<[ValueId; 4]> {
    let count = cx.dim(boxes, axis)?;
    cx.require_equal(count, 4, &format!("`{port}` needs four numbers a box"))?;
    let boxes = cx.widen(boxes)?;
    let [a, b, c, d] = [0, 1, 2, 3].map(|side| cx.pick(boxes, axis, side));
    Ok([a?, b?, c?, d?])
}

/// The inverse of [`sides`].
pub(crate) fn from_sides(cx: &mut Lowering, sides: [ValueId; 4], axis: usize) -> Result<ValueId> {
    let parts =
        sides.into_iter().map(|side| cx.unsqueeze(side, axis)).collect::<Result<Vec<_>>>()?;
    cx.concat(&parts, axis)
}

fn clip(cx: &mut Lowering) -> Result<Outputs> {
    let (boxes, [height, width]) = (cx.ranked_input("boxes_input", 1..)?, extents(cx, "img_size")?);
    let count = cx.dim(boxes, cx.rank(boxes)? - 1)?;
    cx.require_equal(count, 4, "`boxes_input` needs four numbers a box")?;
    let limits = cx.sizes(&[width.clone(), height.clone(), width, height], cx.data_type(boxes))?;
    Ok(cx.compute([boxes, limits], |[boxes, limits]| boxes.clamp(0.0, limits))?.into())
}

fn check_valid(cx: &mut Lowering) -> Result<Outputs> {
    let (boxes, facts) = (cx.ranked_input("bbox_tensor", 2..=2)?, cx.input("img_metas")?);
    let [x1, y1, x2, y2] = sides(cx, boxes, 1, "bbox_tensor")?;
    let (count, facts) = (cx.count(facts)?, cx.flatten(facts)?);
    cx.require_at_least(count, 3, "`img_metas` needs a height, a width and a ratio")?;
    let facts = cx.float_like(facts, "img_metas", x1)?;
    let [height, width, ratio] = [0, 1, 2].map(|i| cx.pick(facts, 0, i));
    let operands = [x1, y1, x2, y2, height?, width?, ratio?];
    let is_valid = cx.compute(operands, |[x1, y1, x2, y2, height, width, ratio]| {
        let ends_inside = x2.at_most(width * ratio - 1.0) & y2.at_most(height * ratio - 1.0);
        x1.at_least(0.0) & y1.at_least(0.0) & ends_inside
    })?;
    Ok(cx.cast(is_valid, Int8)?.into())
}
