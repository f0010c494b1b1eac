import itertools

import numpy as np

from .arrays import f16, f32, floats, i8, i32, ints, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out
from .peer import relaid


def boxes(count, seed=0):
    starts = sample((count, 2), low=0, high=6, seed=seed)
    return np.hstack([starts, starts + sample((count, 2), low=1, high=6, seed=seed)])


def centres_and_sides(corners, margin=0):
    return (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2] + margin


FOUND, TRUTH, DELTAS = boxes(5), boxes(5, 1), sample((5, 4))
MOMENTS = {"means": [0.1, -0.1, 0.2, 0.0], "stds": [0.5, 0.25, 2.0, 1.0]}


@cases("BoundingBoxEncode")
def test_encode(op):
    (centre, sides), (true_centre, true_sides) = (centres_and_sides(b, 1) for b in (FOUND, TRUTH))
    deltas = np.hstack([(true_centre - centre) / sides, np.log(true_sides / sides)])
    yield case(FOUND, TRUTH).gives(deltas)
    yield case(FOUND, TRUTH, **MOMENTS).gives(floats((deltas - MOMENTS["means"]) / MOMENTS["stds"]))
    yield case("f16[n,4]", "f16[n,4]").infers("f16[n,4]")
    yield case(FOUND, TRUTH, [0.0]).fails("bad-attribute", "`means`")


@cases("BoundingBoxDecode")
def test_decode(op):
    (centre, sides), deltas = (
        centres_and_sides(FOUND, 1),
        DELTAS * MOMENTS["stds"] + MOMENTS["means"],
    )
    centre, sides = centre + sides * deltas[:, :2], sides * np.exp(deltas[:, 2:]).clip(0.25, 4)
    y = np.hstack([centre - sides / 2 + 0.5, centre + sides / 2 - 0.5]).clip(0, [9, 12, 9, 12])
    yield case(FOUND, DELTAS, **MOMENTS, max_shape=[12, 9], wh_ratio_clip=0.25).gives(floats(y))
    yield case("f16[n,4]", "f16[n,4]", max_shape=[12, 9]).infers("f16[n,4]")
    yield case(FOUND[:2], DELTAS, max_shape=[12, 9]).fails("shape-mismatch", "`rois`")


CODER = "torchvision.models.detection._utils.BoxCoder(weights, most).decode_single(deltas, anchors)"


@cases("DecodeBbox")
def test_decode_bbox(op):
    y = torch(CODER, deltas=DELTAS, anchors=FOUND, weights=[1] * 4, most=0.5)
    yield case(DELTAS, FOUND, 0.5).gives(y)
    yield case("f16[n,4]", "f16[n,4]", 4.0).infers("f16[n,4]")
    yield case(DELTAS[:, :3], FOUND[:, :3], 0.5).fails("shape-mismatch", "`box_predictions`")


@cases("DecodeBboxV2")
def test_decode_bbox_v2(op):
    scales = [10.0, 8.0, 2.0, 1.0]
    for most in (0.0, 0.5):
        y = torch(CODER, deltas=DELTAS, anchors=FOUND, weights=scales, most=most or 99)
        yield case(DELTAS, FOUND, scales, most).gives(y)
    yield case(DELTAS.T.copy(), FOUND.T.copy(), scales, most, True).gives(y.T)
    yield case("f32[4,n]", "f32[4,n]", reversed_box=True).infers("f32[4,n]")
    yield case(DELTAS, FOUND, scales[:2]).fails("bad-attribute", "`scales`")


@cases("YoloBoxesEncode")
def test_yolo_encode(op):
    (centre, sides), (true_centre, true_sides) = map(centres_and_sides, (FOUND, TRUTH))
    strides = ints([8, 2, 16, 4, 8], i32)
    moves = ((true_centre - centre) / strides[:, None] + 0.5).clip(1e-6, 1 - 1e-6)
    yield case(FOUND, TRUTH, strides).gives(floats(np.hstack([moves, np.log(true_sides / sides)])))
    yield case("f16[n,4]", "f16[n,4]", "i32[n]").infers("f16[n,4]")
    yield case(FOUND, TRUTH, strides[:3]).fails("shape-mismatch", "`stride`")


@cases("YoloxBoundingBoxDecode")
def test_yolox_decode(op):
    deltas = sample((2, 5, 4))
    centre, half = (
        deltas[..., :2] * FOUND[:, 2:] + FOUND[:, :2],
        np.exp(deltas[..., 2:]) * FOUND[:, 2:] / 2,
    )
    yield case(FOUND, deltas).gives(np.concatenate([centre - half, centre + half], axis=2))
    yield case("f32[n,4]", "f32[b,n,4]").infers("f32[b,n,4]")
    yield case(FOUND[:3], deltas).fails("shape-mismatch", "`priors`")


@cases("ClipBoxes", "ClipBoxesD")
def test_clip(op):
    x, size = FOUND - 2, [4, 6] if op.endswith("D") else const(ints([4, 6], i32))
    yield case(x, size).gives(torch("torchvision.ops.clip_boxes_to_image(x, (4, 6))", x=x))
    yield case("f16[n,4]", size).infers("f16[n,4]")
    yield case(x[:, :3], size).fails("shape-mismatch", "`boxes_input`")


@cases("CheckValid")
def test_check_valid(op):
    corners = floats([[0, 0, 11, 7], [-1, 0, 3, 3], [0, -1, 3, 3], [0, 0, 11.5, 7], [0, 0, 3, 8]])
    yield case(corners, floats([4, 6, 2, 99])).gives(ints([1, 0, 0, 0, 0], i8))
    yield case("f16[n,4]", "f16[3]").infers("i8[n]")
    yield case(corners, floats([4, 6])).fails("shape-mismatch", "`img_metas`")


@cases("Iou")
def test_iou(op):
    truth, longer = TRUTH[:3], floats([0, 0, 1, 1])
    y = torch("torchvision.ops.box_iou(truth, found)", found=FOUND, truth=truth)
    yield case(FOUND, truth, eps=0.0).gives(y)
    yield case(FOUND[:3], truth, eps=0.0, aligned=True).gives(y.diagonal()[:, None])
    y = torch("torchvision.ops.box_iou(truth, found)", found=FOUND + longer, truth=truth + longer)
    yield case(FOUND, truth).gives(y)
    area, true_area = (centres_and_sides(b, 1)[1].prod(1) for b in (FOUND, truth))
    shared = y * (area + true_area[:, None]) / (1 + y)
    yield case(FOUND, truth, "iof").gives(shared / true_area[:, None])
    yield case("f16[n,4]", "f16[m,4]").infers("f16[m,n]")
    yield case(FOUND, truth, aligned=True).fails("shape-mismatch", "`gtboxes`")


@cases("GIoU", "DIoU", "CIoU")
def test_overlaps_with_penalties(op):
    theirs = {"GIoU": "generalized", "DIoU": "distance", "CIoU": "complete"}[op]
    y = torch(f"torchvision.ops.{theirs}_box_iou(truth, found)", found=FOUND, truth=TRUTH)
    found, truth = (np.hstack(centres_and_sides(b)).T.copy() for b in (FOUND, TRUTH))
    tilts = np.arctan(truth[2] / truth[3])[:, None] - np.arctan(found[2] / found[3])
    crossed = [y, tilts] if op == "CIoU" else [y]
    yield case(FOUND.T.copy(), TRUTH.T.copy()).gives(*crossed)
    yield case(found, truth, True, False).gives(*(result.diagonal()[None] for result in crossed))
    if op == "GIoU":
        yield case(FOUND, TRUTH[:3]).gives(y[:3])
    yield case("f16[4,n]", "f16[4,n]", is_cross=False).infers(*["f16[1,n]"] * len(crossed))
    yield case(found, truth, mode="iof").fails("unsupported", "iof")


@cases("PriorBox")
def test_prior_boxes(op):
    def anchors(sizes, steps, extents, offset):
        cells = itertools.product(range(2), range(3), np.array(sizes))
        centred = [((np.array([j, i]) + offset) * steps, size / 2) for i, j, size in cells]
        return np.ravel([[(at - half) / extents, (at + half) / extents] for at, half in centred])

    x, image, root = sample((1, 1, 2, 3)), sample((1, 1, 8, 9)), 2**0.5
    corners = anchors([[2, 2], [4, 4], [2 * root, root], [root, 2 * root]], [3, 4], [9, 8], 0.5)
    y = floats([[corners, np.full(96, 0.1)]])
    yield case(x, image, [2.0], [8.0], [1.0, 2.0, 0.5]).gives(y)
    corners = anchors([[2, 2], [4, 1], [6, 6], [12, 3]], [5, 2], [12, 10], 0.25).clip(0, 1)
    variance = [0.1, 0.1, 0.2, 0.2]
    stated = case(x, image, [2.0, 6.0], [], [4.0], 10, 12, 2.0, 5.0, False, True, 0.25, variance)
    yield stated.gives(floats([[corners, variance * 24]]))
    yield case("f16[n,8,2,3]", "f16[n,3,h,w]", [2.0], [], []).infers("f16[1,2,24]")
    yield case(x, image, [2.0], [4.0, 8.0], []).fails("bad-attribute", "`max_size`")


@cases("PriorBoxDV2")
def test_prior_boxes_from_a_compiler(op):
    x, anchors = sample((1, 1, 2, 3)), sample((1, 2, 24))
    yield case(x, x, anchors, [2.0], []).gives(anchors)
    yield case(x, x, "f16[1,2,n]", [2.0], []).infers("f16[1,2,n]")
    yield case(x, x, anchors.astype(i32), [2.0], []).fails("type-mismatch", "`boxes`")


@cases("GridAssignPositive")
def test_grid_assign_positive(op):
    overlaps = floats(
        [[0.4, 0.4, 0.1, 0.4, 0], [0.1, 0.2, 0.6, 0.9, 0], [0, 0, 0, 0.2, 0.1], [0, 0, 0, 0, 0.45]]
    )
    start, flags = floats([-1, 0, -1, 0, -1]), ints([1, 1, 1, 0, 1], u8)
    best = [
        f(overlaps, axis).astype(t) for axis in (0, 1) for f, t in [(np.max, f32), (np.argmax, i32)]
    ]
    operands = start, overlaps, flags, *best
    yield case(*operands, np.int32(3), 0.5, 0.3, True).gives(floats([1, 1, 2, 0, -1]))
    yield case(*operands, np.int32(4), 0.5, 0.3, False).gives(floats([1, 0, 2, 0, 4]))
    named = "f16[n]", "f16[k,n]", "u8[n]", "f16[n]", "i32[n]", "f16[k]", "i32[k]", "i32[]"
    yield case(*named, 0.5, 0.3, True).infers("f16[n]")
    shorter = case(start[1:], *operands[1:], np.int32(3), 0.5, 0.3, True)
    yield shorter.fails("shape-mismatch", "`assigned_gt_inds`")


@cases("DrawBoundingBoxes", "DrawBoundingBoxesV2")
def test_draw(op):
    has_colours = op.endswith("V2")
    edges = np.concatenate(
        [sample((2, 12, 2), low=-0.4, high=0.8), sample((2, 12, 2), low=0.3, high=1.4)], 2
    )
    code = f"tf.raw_ops.{op}(images=x, boxes=edges, {'colors=colours[0]' * has_colours})"
    for depth, count in [(1, 2), (4, 0), (3, 5)]:
        x, colours = np.full((2, 7, 9, depth), 0.25, f32), [sample((count, 4))] * has_colours
        y = tensorflow(code, x=x, edges=edges, colours=colours)
        yield case(x, edges, *colours).gives(y)
    first = laid_out(relaid(x, "NHWC", "NCHW").astype(f16), "NCHW")
    yield case(first, edges, *colours).gives(relaid(y, "NHWC", "NCHW").astype(f16))
    yield case(x, edges[:, :0], *colours).gives(x)
    yield case("f32[n,h,w,3]", "f32[n,b,4]", *colours).infers("f32[n,h,w,3]")
    yield case(x[..., :2], edges, *colours).fails("shape-mismatch", "channels")
