import itertools

import numpy as np

from .arrays import GE_TYPE, f16, f32, floats, i32, ints, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, const
from .peer import onnx_runtime


def crowded(*shape):
    """Boxes within 0 to 10 that overlap often."""
    starts = sample((*shape, 2), low=0, high=4)
    return np.concatenate([starts, starts + sample((*shape, 2), low=2, high=6)], axis=-1)


BOXES, SCORES = crowded(16), sample((16,), low=0, high=1)
MOST, OVERLAP, LEAST = np.int32(6), np.float32(0.3), np.float32(0.2)


@cases("NonMaxSuppressionV6", "NonMaxSuppressionV7")
def test_onnx_forms(op):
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


@cases("NonMaxSuppression", "NonMaxSuppressionV2")
def test_plain_forms(op):
    def as_in_tensorflow(boxes, scores, most, overlap):
        overlap = np.float32(overlap) if op.endswith("V2") else overlap
        code = f"tf.raw_ops.{op}(boxes=b, scores=s, max_output_size=most, iou_threshold=overlap)"
        kept = tensorflow(code, b=boxes, s=scores, most=most, overlap=overlap)
        return case(boxes, scores, const(most), overlap).gives(kept, static=False)

    yield as_in_tensorflow(BOXES, SCORES, MOST, 0.3)
    yield as_in_tensorflow(BOXES[:, [2, 1, 0, 3]], SCORES.round(), np.int32(99), 0.5)
    yield as_in_tensorflow(BOXES[:4], floats([1, -np.inf, np.nan, 2]), MOST, 1.0)
    yield as_in_tensorflow(BOXES[:0], SCORES[:0], MOST, 0.5)
    yield case("f32[n,4]", "f32[n]", 5, 0.5).infers("i32[?]")
    yield case(BOXES, SCORES[1:], MOST, 0.5).fails("shape-mismatch", "`scores`")
    yield case(BOXES, SCORES, MOST, 1.5).fails_to_run("bad-value", "`iou_threshold`")


@cases("NonMaxSuppressionV3", "SortedNMS")
def test_score_threshold_and_offset(op):
    def suppress(boxes, **attributes):
        order = np.argsort(-SCORES).astype(i32)
        scores = [SCORES[order], order] if op == "SortedNMS" else [SCORES]
        return case(boxes, *scores, const(MOST), OVERLAP, LEAST, **attributes)

    code = """tf.raw_ops.NonMaxSuppressionV3(
        boxes=b, scores=s, max_output_size=most, iou_threshold=overlap, score_threshold=least)"""
    limits = {"s": SCORES, "most": MOST, "overlap": OVERLAP, "least": LEAST}
    yield suppress(BOXES).gives(tensorflow(code, b=BOXES, **limits), static=False)
    kept = tensorflow(code, b=BOXES + floats([0, 0, 1, 1]), **limits)
    yield suppress(BOXES[:, [2, 1, 0, 3]], offset=1).gives(kept, static=False)
    yield suppress("f32[n,4]").infers("i32[?]")
    yield suppress(BOXES, offset=2).fails("bad-attribute", "`offset`")


@cases("NonMaxSuppressionV4", "NonMaxSuppressionV5")
def test_counted_and_soft_forms(op):
    is_soft = op.endswith("V5")
    typed = {"T": GE_TYPE[f32]} if is_soft else {}
    for pads, sigma in itertools.product([False, True], [0, 0.4] if is_soft else [0]):
        most, sigmas = np.int32(12), [np.float32(sigma)] * is_soft
        results = tensorflow(
            f"""tf.raw_ops.{op}(
                boxes=b, scores=s, max_output_size=most, iou_threshold=overlap,
                score_threshold=least, pad_to_max_output_size=pads,
                {"soft_nms_sigma=sigma" * is_soft})""",
            b=BOXES,
            s=SCORES,
            most=most,
            overlap=OVERLAP,
            least=LEAST,
            pads=pads,
            sigma=np.float32(sigma),
        )
        limits = const(most), OVERLAP, LEAST, *sigmas
        yield case(BOXES, SCORES, *limits, pads, **typed).gives(*results, static=pads)
    scores = ["f32[12]"] * is_soft
    yield case("f32[n,4]", "f32[n]", *limits, True, **typed).infers("i32[12]", *scores, "i32[]")
    yield case(BOXES[:, :3], SCORES, *limits, **typed).fails("shape-mismatch", "`boxes`")
    if is_soft:
        negative = case(BOXES, SCORES, MOST, OVERLAP, LEAST, np.float32(-1), **typed)
        yield negative.fails_to_run("bad-value", "`soft_nms_sigma`")


@cases("NonMaxSuppressionWithOverlaps")
def test_with_overlaps(op):
    overlaps, scores, limit = sample((8, 8), low=0, high=1), SCORES[:8], np.float32(0.7)
    kept = tensorflow(
        """tf.raw_ops.NonMaxSuppressionWithOverlaps(
            overlaps=o, scores=s, max_output_size=most, overlap_threshold=t,
            score_threshold=least)""",
        o=overlaps,
        s=scores,
        most=MOST,
        t=limit,
        least=LEAST,
    )
    yield case(overlaps, scores, MOST, limit, LEAST).gives(kept, static=False)
    yield case("f32[n,n]", "f32[n]", 5, 0.5, 0.0).infers("i32[?]")
    yield case(overlaps[1:], scores, MOST, limit, LEAST).fails("shape-mismatch", "square")


@cases("NMSWithMask")
def test_with_mask(op):
    rows = np.concatenate([BOXES, SCORES[:, None], np.zeros((16, 3), f32)], axis=1)
    mask = torch(
        """
        kept = torchvision.ops.nms(rows[:, :4], -torch.arange(len(rows)).float(), 0.4)
        torch.zeros(len(rows), dtype=torch.uint8).index_fill(0, kept, 1)
        """,
        rows=rows,
    )
    assert mask.dtype == u8 and 0 < mask.sum() < 16
    yield case(rows, 0.4).gives(rows[:, :5], np.arange(16, dtype=i32), mask)
    yield case(rows[:, :5], 0.4).gives(rows[:, :5], np.arange(16, dtype=i32), mask)
    yield case("f16[n,8]").infers("f16[n,5]", "i32[n]", "u8[n]")
    yield case(rows[:, :6]).fails("shape-mismatch", "`box_scores`")


COMBINED = """tf.raw_ops.CombinedNonMaxSuppression(
    boxes=b, scores=s, max_output_size_per_class=each, max_total_size=total, iou_threshold=0.3,
    score_threshold=0.2, pad_per_class=pads, clip_boxes=clips)"""


@cases("CombinedNonMaxSuppression")
def test_combined(op):
    scores = sample((2, 5, 3), low=0, high=1)
    for sets, each, total, pads in [(1, 2, 4, False), (3, 3, 20, False), (1, 2, 20, True)]:
        boxes, clips = crowded(2, 5, sets) / 7, sets == 1
        results = tensorflow(
            COMBINED, b=boxes, s=scores, each=each, total=total, pads=pads, clips=clips
        )
        limits = const(np.int32(each)), const(np.int32(total)), OVERLAP, LEAST
        yield case(boxes, scores, *limits, pads, clips).gives(*results)
    blank = np.zeros((2, 20), f32)
    nothing = np.zeros((2, 20, 4), f32), blank, blank, ints([0, 0], i32)
    yield case(boxes[:, :0], scores[:, :0], *limits).gives(*nothing)
    inferred = "f32[b,20,4]", "f32[b,20]", "f32[b,20]", "i32[b]"
    yield case("f32[b,n,1,4]", "f32[b,n,3]", *limits).infers(*inferred)
    yield case(crowded(2, 5, 2), scores, *limits).fails("shape-mismatch", "`boxes`")


@cases("BatchMultiClassNonMaxSuppression")
def test_batch_multi_class(op):
    boxes, scores = crowded(2, 6, 1), sample((2, 6, 3), low=0, high=1)
    ours = {
        "score_threshold": 0.2,
        "iou_threshold": 0.3,
        "max_size_per_class": 2,
        "max_total_size": 5,
    }
    theirs = {"each": 2, "total": 5, "pads": False, "clips": False}
    yield case(boxes, scores, **ours).gives(*tensorflow(COMBINED, b=boxes, s=scores, **theirs))

    window, counts = floats([[1, 2, 6, 7], [0, 0, 2.5, 9]]), ints([4, 6], i32)
    low, high = (np.tile(half, 2)[:, None, None] for half in np.split(window, 2, axis=1))
    inside = np.clip(boxes, low, high)
    is_left = (inside[..., 2:] > inside[..., :2]).all(-1) & (np.arange(6) < counts[:, None])[
        ..., None
    ]
    for rescales, seen in [(False, inside), (True, (inside - low) / (high - low))]:
        results = tensorflow(COMBINED, b=seen, s=scores * is_left, **theirs)
        framed = case(boxes, scores, window, counts, **ours, change_coordinate_frame=rescales)
        yield framed.gives(*results)
    inferred = "f16[b,5,4]", "f16[b,5]", "f16[b,5]", "i32[b]"
    yield case("f16[b,n,3,4]", "f16[b,n,3]", **ours).infers(*inferred)
    yield case(boxes, scores, **ours, transpose_box=True).fails("unsupported", "transpose_box")
    yield case(boxes, scores, **ours, change_coordinate_frame=True).fails("missing-input", "window")
