import itertools

import numpy as np

from .arrays import f16, f32, f64, floats, i32, ints, sample
from .harness import case, cases, const, laid_out
from .peer import onnx_runtime, relaid

X = sample((2, 7, 9, 11))
# Inside, smaller than a pixel, over an edge, around the image, and outside it.
BOXES = floats([[1, 2, 15, 13], [4, 4, 4.5, 4.3], [-7, 9, 8, 25], [-9, -8, 40, 30], [50, 1, 60, 9]])
OWNERS = ints([1, 0, 0, 1, 1])
CLOSE = {"rtol": 1e-4, "atol": 1e-5}


@cases("NonMaxSuppressionV6")
def test_non_max_suppression(op):
    def as_in_onnx(*operands, **attributes):
        wide = [x.astype(f32) if x.dtype == f16 else x for x in operands]
        kept = onnx_runtime("NonMaxSuppression", *wide, **attributes)
        return case(*operands, **attributes).gives(kept.astype(i32), static=False)

    boxes, scores = sample((2, 70, 4), low=0, high=9), sample((2, 3, 70), i32).astype(f32)
    for centred, most in itertools.product([0, 1], [0, 3, 2**63 - 1]):
        limits = ints([most]), floats([0.3]), floats([2])
        yield as_in_onnx(boxes, scores, *limits, center_point_box=centred)
    yield as_in_onnx(boxes, scores)
    yield as_in_onnx(boxes, scores, ints([50]))
    yield as_in_onnx(boxes.astype(f16), scores.astype(f16), ints([50]), floats([0.5]))
    yield as_in_onnx(boxes[:, :0], scores[..., :0], ints([5]))
    yield case("f32[n,b,4]", "f32[n,80,b]", 10).infers("i32[?,3]")
    yield case(boxes, scores[..., 1:]).fails("shape-mismatch", "`boxes`")
    yield case(boxes, scores, max_boxes_size=5).fails("unsupported", "max_boxes_size")


@cases("OnnxRoiAlign")
def test_onnx_roi_align(op):
    bins = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5}
    mappings = ["half_pixel", "output_half_pixel"]
    for mode, mapping, samples in itertools.product(["avg", "max"], mappings, [0, 2]):
        modes = {"mode": mode, "coordinate_transformation_mode": mapping, "sampling_ratio": samples}
        y = onnx_runtime("RoiAlign", X, BOXES, OWNERS, **modes, **bins)
        yield case(X, BOXES, OWNERS, **modes, **bins).gives(y, **CLOSE)
    y = onnx_runtime("RoiAlign", X, BOXES, OWNERS, **bins)
    yield case(X.astype(f64), BOXES.astype(f64), OWNERS, **bins).gives(y.astype(f64), **CLOSE)
    yield case(X, BOXES[:1, ::-1], OWNERS[:1], **bins).gives(0 * y[:1])
    yield case(X, BOXES[:0], OWNERS[:0], **bins).gives(y[:0])
    yield case("f32[n,8,h,w]", "f32[r,4]", "i64[r]", **bins).infers("f32[r,8,3,2]")
    yield case(X, BOXES, OWNERS + 1).only("named").fails_to_run("index-out-of-range")
    yield case(X, BOXES, OWNERS[1:]).fails("shape-mismatch", "batch_indices")
    yield case(X, BOXES, OWNERS, sampling_ratio=2000).fails("bad-attribute", "sampling_ratio")


@cases("ROIAlign")
def test_roi_align(op):
    rois = np.concatenate([OWNERS[:, None].astype(f32), BOXES], axis=1)
    ours = {"spatial_scale": 0.5, "pooled_height": 3, "pooled_width": 2}

    def theirs(boxes, mapping, samples, rows=3, columns=2):
        modes = {"coordinate_transformation_mode": mapping, "sampling_ratio": samples}
        bins = {"output_height": rows, "output_width": columns, "spatial_scale": 0.5}
        return onnx_runtime("RoiAlign", X, boxes, OWNERS, **modes, **bins)

    for samples in (0, 2):
        y = theirs(BOXES, "output_half_pixel", samples)
        yield case(X, rois, **ours, sample_num=samples, roi_end_mode=0).gives(y, **CLOSE)
    last = laid_out(relaid(X, "NCHW", "NHWC"), "NHWC")
    yield case(last, rois, **ours, roi_end_mode=0).gives(relaid(y, "NCHW", "NHWC"), **CLOSE)
    # One more unit undoes the half pixel that ONNX takes off.
    longer = BOXES + floats([1, 1, 2, 2])
    yield case(X, const(rois), **ours).gives(theirs(longer, "half_pixel", 2), **CLOSE)
    each = theirs(longer, "half_pixel", 1, 6, 4).reshape(5, 7, 3, 2, 2, 2)
    yield case(X, rois, **ours, pool_mode="max").gives(each.max((3, 5)), **CLOSE)
    yield case(X, rois, **ours, roi_end_mode=2).fails("unsupported", "roi_end_mode")
    yield case(X, BOXES, **ours).fails("shape-mismatch", "`rois`")
