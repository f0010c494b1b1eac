import itertools

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import SampleDistortedBoundingBox

from .arrays import GE_TYPE, f16, floats, i32, ints, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out
from .peer import relaid

X = sample((2, 5, 7, 2))
# The whole image, inside it, flipped, and over its edges.
BOXES = floats([[0, 0, 1, 1], [0.1, 0.3, 0.7, 0.6], [0.9, 0.8, 0.2, 0.1], [-0.3, 0.4, 0.6, 1.4]])
OWNERS = ints([1, 0, 0, 1], i32)


def nchw(x):
    return relaid(x, "NHWC", "NCHW")


@cases("CropAndResize", "CropAndResizeD", "CropAndResizeV2")
def test_crop_and_resize(op):
    def crops(x, boxes, owners, size, *modes):
        return case(x, boxes, owners, size if op.endswith("D") else const(ints(size, i32)), *modes)

    code = """tf.raw_ops.CropAndResize(
        image=x, boxes=boxes, box_ind=owners, crop_size=size, method=method,
        extrapolation_value=9)"""
    for method, size in itertools.product(["bilinear", "nearest"], [[4, 3], [1, 8]]):
        y = tensorflow(code, x=X, boxes=BOXES, owners=OWNERS, size=size, method=method)
        yield crops(X, BOXES, OWNERS, size, 9.0, method).gives(y)
    yield crops(laid_out(nchw(X), "NCHW"), BOXES, OWNERS, size, 9.0, method).gives(nchw(y))
    yield crops(X, BOXES[:0], OWNERS[:0], size).gives(y[:0])
    if op == "CropAndResizeV2":
        levels = sample(X.shape, u8, 0, 256)
        y = tensorflow(code, x=levels, boxes=BOXES, owners=OWNERS, size=[2, 2], method="nearest")
        yield crops(levels, BOXES, OWNERS, [2, 2], 9.0, "nearest", GE_TYPE[u8]).gives(y.astype(u8))
    yield crops("f16[n,h,w,3]", "f32[b,4]", "i32[b]", [4, 3]).infers("f32[b,4,3,3]")
    yield crops(X, BOXES, OWNERS[1:], size).fails("shape-mismatch", "`box_index`")
    yield crops(X, BOXES, OWNERS + 1, size).fails_to_run("index-out-of-range")


@cases("ImgCrop")
def test_image_crop(op):
    x, boxes, owners = nchw(X), ints([[1, 2, 5, 5], [3, 0, 7, 3]], i32), ints([1, 0], i32)
    code = """torch.stack([
        torchvision.transforms.functional.crop(x[i], top, left, bottom - top, right - left)
        for i, (left, top, right, bottom) in zip(owners, boxes.tolist())])"""
    y = torch(code, x=x, boxes=boxes, owners=owners)
    yield case(x, const(boxes), const(owners)).gives(y)
    yield case(X, boxes, owners, "HWC").gives(relaid(y, "NCHW", "NHWC"))
    yield case("u8[n,3,9,9]", const(boxes), "i32[2]").infers("u8[2,3,3,4]")
    yield case(x, boxes + 1, owners).fails_to_run("bad-value", "`boxes`")
    yield case(x, boxes - np.eye(2, 4, dtype=i32), owners).fails_to_run("bad-value", "`boxes`")


@cases("ExtractGlimpse", "ExtractGlimpseV2")
def test_glimpse(op):
    size = ints([3, 4], i32)
    for centred, normalised in itertools.product([False, True], repeat=2):
        offsets = floats([[0.3, 0.75], [-0.5, 0.1]]) * (1 if normalised else 4)
        modes = {
            "centered": centred,
            "normalized": normalised,
            "uniform_noise": False,
            "noise": "zero",
        }
        code = f"tf.raw_ops.{op}(input=x, size=size, offsets=offsets, **{modes})"
        y = tensorflow(code, x=X, size=size, offsets=offsets)
        yield case(X, const(size), offsets, **modes).gives(y)
    yield case(laid_out(nchw(X).astype(f16), "NCHW"), const(size), offsets, **modes).gives(
        nchw(y).astype(f16)
    )

    def is_noise(spread):
        def check(y):
            np.testing.assert_array_equal(y[:, 20:25, 20:27], X)
            assert X.min() <= y.min() and y.max() <= X.max()
            np.testing.assert_allclose(y.std((1, 2)), spread, rtol=0.2)

        return check

    middle = np.zeros((2, 2), np.float32)
    yield case(X, [45, 47], middle).satisfies(is_noise(4 / 12**0.5))
    yield case(X, [45, 47], middle, noise="gaussian").satisfies(is_noise(X.std((1, 2))))
    yield case("f32[n,h,w,3]", [3, 4], "f32[n,2]").infers("f32[n,3,4,3]")
    yield case(X, [3, 4], offsets[:1]).fails("shape-mismatch", "`offsets`")


@cases("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxExt2")
def test_distorted_box(op):
    def draw(objects, enough, **attributes):
        if op.endswith("Ext2"):
            return case(size, objects, np.float32(enough), **attributes)
        return case(size, objects, min_object_covered=enough, **attributes)

    def check(begin, sides, box):
        (top, left, _), (rows, columns, _) = begin, sides
        assert (begin[2], sides[2]) == (0, -1)
        assert 0.2 <= rows * columns / 2400 <= 0.5 and 1.45 <= columns / rows <= 2.05
        assert top <= 16 and left <= 24 and top + rows >= 24 and left + columns >= 30
        corners = np.array([[[top, left, top + rows, left + columns]]])
        np.testing.assert_allclose(box, corners / [40, 60, 40, 60], rtol=1e-6)

    size, objects = ints([40, 60, 3], i32), floats([[[0.4, 0.4, 0.6, 0.5]]])
    ranges = {"aspect_ratio_range": [1.5, 2.0], "area_range": [0.2, 0.5]}
    yield draw(objects, 1.0, **ranges, seed=5).satisfies(check)
    # No window so small covers the whole image, so that is the answer.
    theirs = "SampleDistortedBoundingBoxV2" if op.endswith("Ext2") else op
    whole = tensorflow(
        f"""tf.raw_ops.{theirs}(image_size=size, bounding_boxes=objects, min_object_covered=0.9,
            use_image_if_no_bounding_boxes=True, seed=1, **{ranges})""",
        size=size,
        objects=objects[:, :0],
    )
    yield draw(objects[:, :0], 0.9, **ranges, use_image_if_no_bounding_boxes=True).gives(*whole)
    yield draw("f32[1,n,4]", 0.1).infers("i32[3]", "i32[3]", "f32[1,1,4]")
    yield draw(objects[:, :0], 0.1).fails_to_run("bad-value", "`bounding_boxes`")
    yield draw(objects, 0.1, area_range=[0.5, 2.0]).fails("bad-attribute", "`area_range`")


def test_distorted_boxes_are_distributed_as_in_tensorflow():
    size, objects = ints([40, 60, 3], i32), floats([[[0.1, 0.1, 0.4, 0.3]]])
    means, deviations = tensorflow(
        """
        draw = tf.raw_ops.SampleDistortedBoundingBox
        boxes = [draw(image_size=size, bounding_boxes=objects, seed=1)[2] for _ in range(2000)]
        np.mean(boxes, (0, 1, 2)), np.std(boxes, (0, 1, 2))
        """,
        size=size,
        objects=objects,
    )
    builder = GraphBuilder("distorted")
    drawn = SampleDistortedBoundingBox(builder.create_const(size), objects, seed=1)
    compiled = ge.compile(builder.build_and_reset([drawn.bboxes]))
    boxes = [compiled()[0][0, 0] for _ in range(1000)]
    np.testing.assert_allclose(np.mean(boxes, 0), means, atol=0.03)
    np.testing.assert_allclose(np.std(boxes, 0), deviations, atol=0.02)
