// Bounding boxes: anchors, coders, overlaps and outlines.

/**
 * The changes that take each `anchor_box` to its `ground_truth_box`, less `means` and over `stds`:
 * the centre's move as a share of each side, then the logarithm of each side's growth. A box is
 * (x1, y1, x2, y2) and includes both ends, so its width is `x2 - x1 + 1`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(BoundingBoxEncode)
    .INPUT(anchor_box, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(ground_truth_box, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(delats, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(means, ListFloat, {0.0, 0.0, 0.0, 0.0})
    .ATTR(stds, ListFloat, {1.0, 1.0, 1.0, 1.0})
    .OP_END_FACTORY_REG(BoundingBoxEncode)

/**
 * The inverse of BoundingBoxEncode. No side grows or shrinks by more than the ratio
 * `wh_ratio_clip`, and the corners are kept from 0 to `max_shape`, which is (height, width).
 * It rests on its description alone, which its tests write out.
 */
REG_OP(BoundingBoxDecode)
    .INPUT(rois, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(deltas, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(means, ListFloat, {0.0, 0.0, 0.0, 0.0})
    .ATTR(stds, ListFloat, {1.0, 1.0, 1.0, 1.0})
    .REQUIRED_ATTR(max_shape, ListInt)
    .ATTR(wh_ratio_clip, Float, 0.016)
    .OP_END_FACTORY_REG(BoundingBoxDecode)

/**
 * Applies (dx, dy, dw, dh) to `anchors` (x1, y1, x2, y2): the centre moves by a share of each side,
 * and a side is multiplied by the exponential of its number, which is at most `decode_clip`.
 * Checked against PyTorch.
 */
REG_OP(DecodeBbox)
    .INPUT(box_predictions, TensorType({DT_FLOAT16}))
    .INPUT(anchors, TensorType({DT_FLOAT16}))
    .OUTPUT(decoded_boxes, TensorType({DT_FLOAT16}))
    .REQUIRED_ATTR(decode_clip, Float)
    .OP_END_FACTORY_REG(DecodeBbox)

/**
 * As DecodeBbox, of `boxes` divided by `scales`. A `decode_clip` of 0 sets no limit, and with
 * `reversed_box` the boxes are columns.
 * Checked against PyTorch.
 */
REG_OP(DecodeBboxV2)
    .INPUT(boxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(anchors, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(scales, ListFloat, {1.0, 1.0, 1.0, 1.0})
    .ATTR(decode_clip, Float, 0.0)
    .ATTR(reversed_box, Bool, false)
    .OP_END_FACTORY_REG(DecodeBboxV2)

/**
 * For boxes (x1, y1, x2, y2) in pairs: the centre's move over `stride`, plus a half and kept
 * strictly between 0 and 1, then the logarithm of each side's growth. Both values of
 * `performance_mode` give the same result.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(YoloBoxesEncode)
    .INPUT(anchor_boxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(gt_bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(stride, TensorType({DT_INT32}))
    .OUTPUT(encoded_bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(performance_mode, String, "high_precision")
    .OP_END_FACTORY_REG(YoloBoxesEncode)

/**
 * The corners of boxes whose centre is `(dx, dy) * stride + place` and whose sides are `exp(dw, dh)
 * * stride`. A row of `priors` is the place and then the stride, each x first.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(YoloxBoundingBoxDecode)
    .INPUT(priors, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(decoded_bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(YoloxBoundingBoxDecode)

/**
 * Keeps boxes (x1, y1, x2, y2) from 0 to `img_size`, which is (height, width).
 * Checked against PyTorch.
 */
REG_OP(ClipBoxes)
    .INPUT(boxes_input, TensorType({DT_FLOAT16}))
    .INPUT(img_size, TensorType({DT_INT32}))
    .OUTPUT(boxes_output, TensorType({DT_FLOAT16}))
    .OP_END_FACTORY_REG(ClipBoxes)

/**
 * ClipBoxes with `img_size` as an attribute.
 * Checked against PyTorch.
 */
REG_OP(ClipBoxesD)
    .INPUT(boxes_input, TensorType({DT_FLOAT16}))
    .OUTPUT(boxes_output, TensorType({DT_FLOAT16}))
    .REQUIRED_ATTR(img_size, ListInt)
    .OP_END_FACTORY_REG(ClipBoxesD)

/**
 * An int8 vector with 1 for each box (x1, y1, x2, y2) whose corners are all pixels of the scaled
 * image. `img_metas` starts with its height, its width and the scale.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(CheckValid)
    .INPUT(bbox_tensor, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(img_metas, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(valid_tensor, TensorType({DT_INT8}))
    .OP_END_FACTORY_REG(CheckValid)

/**
 * The area that two boxes (x1, y1, x2, y2) share, over their union or, with `mode` iof, over the
 * area of the one in `gtboxes`. `eps` is added to every side. The result is `[gtboxes, bboxes]` or,
 * with `aligned`, a column for boxes in pairs.
 * Checked against PyTorch.
 */
REG_OP(Iou)
    .INPUT(bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(gtboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(overlap, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(mode, String, "iou")
    .ATTR(eps, Float, 1.0)
    .ATTR(aligned, Bool, false)
    .OP_END_FACTORY_REG(Iou)

/**
 * Intersection over union, less the share of the enclosing box that neither box covers. Boxes are
 * columns if their first axis has length 4, and otherwise rows; with `trans` they are a centre and
 * sides, not corners. The result is `[gtboxes, bboxes]` with `is_cross`, and otherwise a row for
 * boxes in pairs. `mode` must be iou.
 * Checked against PyTorch.
 */
REG_OP(GIoU)
    .INPUT(bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(gtboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(overlap, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(trans, Bool, false)
    .ATTR(is_cross, Bool, true)
    .ATTR(mode, String, "iou")
    .OP_END_FACTORY_REG(GIoU)

/**
 * As GIoU for boxes that are columns, with another penalty: the squared distance between the
 * centres over the squared diagonal of the enclosing box.
 * Checked against PyTorch.
 */
REG_OP(DIoU)
    .INPUT(bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(gtboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(overlap, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(trans, Bool, false)
    .ATTR(is_cross, Bool, true)
    .ATTR(mode, String, "iou")
    .OP_END_FACTORY_REG(DIoU)

/**
 * DIoU less `v^2 / (1 - IoU + v)`, where `v = (2 atan_sub / pi)^2`. `atan_sub` is `atan(width /
 * height)` of the box in `gtboxes` minus that of the other, whatever `atan_sub_flag` says.
 * Checked against PyTorch.
 */
REG_OP(CIoU)
    .INPUT(bboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(gtboxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(overlap, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(atan_sub, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(trans, Bool, false)
    .ATTR(is_cross, Bool, true)
    .ATTR(mode, String, "iou")
    .ATTR(atan_sub_flag, Bool, false)
    .OP_END_FACTORY_REG(CIoU)

/**
 * The anchors of Caffe's SSD for each cell of the NCHW `x`, as corners over the size of `img`. For
 * each `min_size` there is a square, a square of its geometric mean with `max_size`, and a box of
 * its area for each `aspect_ratio` and, with `flip`, its inverse. Sizes and steps of 0 follow from
 * the inputs' shapes. The result is `[1, 2, 4 * boxes]`: the corners, and then `variance` repeated.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(PriorBox)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(img, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(min_size, ListFloat)
    .REQUIRED_ATTR(max_size, ListFloat)
    .REQUIRED_ATTR(aspect_ratio, ListFloat)
    .ATTR(img_h, Int, 0)
    .ATTR(img_w, Int, 0)
    .ATTR(step_h, Float, 0.0)
    .ATTR(step_w, Float, 0.0)
    .ATTR(flip, Bool, true)
    .ATTR(clip, Bool, false)
    .ATTR(offset, Float, 0.5)
    .ATTR(variance, ListFloat, {0.1})
    .OP_END_FACTORY_REG(PriorBox)

/**
 * Gives `boxes`, the result of PriorBox as a compiler has worked it out. Nothing else is read.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(PriorBoxDV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(img, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(boxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(min_size, ListFloat)
    .REQUIRED_ATTR(max_size, ListFloat)
    .ATTR(img_h, Int, 0)
    .ATTR(img_w, Int, 0)
    .ATTR(step_h, Float, 0.0)
    .ATTR(step_w, Float, 0.0)
    .ATTR(flip, Bool, true)
    .ATTR(clip, Bool, false)
    .ATTR(offset, Float, 0.5)
    .ATTR(variance, ListFloat, {0.1})
    .OP_END_FACTORY_REG(PriorBoxDV2)

/**
 * Numbers the object, from 1, that each flagged box answers for; other boxes keep
 * `assigned_gt_inds`. A box takes its `argmax_overlaps` if its best overlap is above `pos_iou_thr`.
 * Then each of the first `num_gts` objects whose best overlap is above `min_pos_iou` claims its
 * best box or, with `gt_max_assign_all`, all that tie.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(GridAssignPositive)
    .INPUT(assigned_gt_inds, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(overlaps, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(box_responsible_flags, TensorType({DT_UINT8}))
    .INPUT(max_overlaps, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(argmax_overlaps, TensorType({DT_INT32}))
    .INPUT(gt_max_overlaps, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(gt_argmax_overlaps, TensorType({DT_INT32}))
    .INPUT(num_gts, TensorType({DT_INT32}))
    .OUTPUT(assigned_gt_inds_pos, TensorType({DT_FLOAT, DT_FLOAT16}))
    .REQUIRED_ATTR(pos_iou_thr, Float)
    .REQUIRED_ATTR(min_pos_iou, Float)
    .REQUIRED_ATTR(gt_max_assign_all, Bool)
    .OP_END_FACTORY_REG(GridAssignPositive)

/**
 * Draws outlines one pixel wide on NHWC images of 1, 3 or 4 channels, in TensorFlow's ten colours
 * by turns. `boxes` is `[n, count, 4]`, each (y1, x1, y2, x2) from 0 to 1.
 * Checked against TensorFlow.
 */
REG_OP(DrawBoundingBoxes)
    .INPUT(images, TensorType({DT_FLOAT}))
    .INPUT(boxes, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(DrawBoundingBoxes)

/**
 * DrawBoundingBoxes in the rows of `colors`, unless there are none.
 * Checked against TensorFlow.
 */
REG_OP(DrawBoundingBoxesV2)
    .INPUT(images, TensorType({DT_FLOAT}))
    .INPUT(boxes, TensorType({DT_FLOAT}))
    .INPUT(colors, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(DrawBoundingBoxesV2)
