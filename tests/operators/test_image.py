import itertools

import numpy as np

from .arrays import f16, f32, i32, sample, u8
from .harness import case, cases, const, laid_out
from .peer import onnx_runtime, relaid

X = sample((2, 3, 4, 5))


def nhwc(x):
    return relaid(x, "NCHW", "NHWC")


@cases(
    "ResizeBilinearV2", "ResizeBilinearV2D", "ResizeNearestNeighborV2", "ResizeNearestNeighborV2D"
)
def test_tensorflow_resizes(op):
    def resize(x, size, **flags):
        return case(x, size=size if op.endswith("D") else const(np.array(size, i32)), **flags)

    linear = "Bilinear" in op
    for flags, coordinates, rounding in [
        ({}, "asymmetric", "floor"),
        ({"align_corners": True}, "align_corners", "round_prefer_ceil"),
        ({"half_pixel_centers": True}, "half_pixel", "round_prefer_ceil"),
    ]:
        theirs = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
        theirs["mode"] = "linear" if linear else "nearest"
        for size in ([7, 9], [1, 3]):
            y = onnx_runtime("Resize", X, None, None, np.array([2, 3, *size]), **theirs)
            yield resize(nhwc(X), size, **flags).gives(nhwc(y))
        yield resize(laid_out(X, "NCHW"), size, **flags).gives(y)
    row = np.array([10, 255], u8).reshape(1, 1, 2, 1)
    wider = np.array([10, 132.5, 255, 255], f32) if linear else np.array([10, 10, 255, 255], u8)
    yield resize(row.astype(f16) if op == "ResizeBilinearV2D" else row, [1, 4]).gives(
        wider.reshape(1, 1, 4, 1)
    )
    yield resize("f32[n,h,w,3]", [7, 9]).infers("f32[n,7,9,3]")
    both = {"align_corners": True, "half_pixel_centers": True}
    yield resize(X, [7, 9], **both).fails("bad-attribute", "align_corners")
    yield resize(X, [7]).fails("shape-mismatch", "`size`")
    yield resize(X[:, :0], [7, 9]).fails("shape-mismatch", "empty")


@cases("Resize")
def test_resize(op):
    sizes, scales = np.array([2, 3, 7, 3]), np.array([1, 1, 0.6, 1.7], f32)
    for mode, coordinates in itertools.product(
        ["nearest", "linear", "cubic"],
        ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"],
    ):
        modes = {"mode": mode, "coordinate_transformation_mode": coordinates}
        y = onnx_runtime("Resize", X, None, None, sizes, **modes)
        yield case(X, sizes=const(sizes), **modes).only("named", "constant").gives(y)
        y = onnx_runtime("Resize", X, None, scales, **modes)
        yield case(X, scales=const(scales), **modes).only("fixed", "unshaped").gives(y)
    for modes in [
        {"nearest_mode": "floor"},
        {"nearest_mode": "ceil"},
        {"nearest_mode": "round_prefer_ceil"},
        {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    ]:
        y = onnx_runtime("Resize", X, None, None, sizes, **modes)
        yield case(X, const(scales[:0]), const(scales[:0]), const(sizes), **modes).gives(y)
    roi = np.array([0, 0, 0.4, -0.2, 1, 1, 1.2, 0.9], f32)
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    y = onnx_runtime("Resize", X, roi, None, sizes, mode="linear", **crop)
    yield case(X, const(roi), sizes=const(sizes), mode="linear", **crop).gives(y)
    yield case("f32[n,3,4,5]", scales=[1.0, 1.0, 2.0, 0.5]).infers("f32[n,3,8,2]")
    vast = np.full(2, 2**53 + 1)
    yield case(vast, sizes=[4], mode="linear").fails_to_run("bad-value", "2^53")
    # The weights are 0, 1/4, 3/4 and 1, and float32 holds none of the four results.
    large = 2**24 + np.array([1, 9], i32)
    yield case(large, sizes=[4], mode="linear").gives(2**24 + np.array([1, 3, 7, 9], i32))
    yield case(X, sizes=[2, 3, -1, 5]).fails("bad-value", "`sizes`")
    yield case(X).fails("missing-input", "scales")
    yield case(X, scales=[1.0, 1.0, -1.0, 1.0]).fails("bad-value", "scales")
    yield case(X, sizes=const(sizes), mode="area").fails("unsupported", "area")


@cases("GridSample")
def test_grid_sample(op):
    grid = sample((2, 3, 6, 2), low=-2.5, high=2.5)
    names = {"bilinear": "linear", "nearest": "nearest", "bicubic": "cubic"}
    for mode, padding, align in itertools.product(names, ["zeros", "border", "reflection"], [0, 1]):
        theirs = {"mode": names[mode], "padding_mode": padding, "align_corners": align}
        y = onnx_runtime("GridSample", X, grid, **theirs)
        yield case(X, grid, mode, padding, bool(align)).only("named").gives(y, atol=1e-4)
    y = onnx_runtime("GridSample", X, grid / 2)
    yield case(nhwc(X), grid / 2, channel_last=True).gives(nhwc(y))
    yield case(X.astype(f16), grid / 2).gives(y.astype(f16))
    volume, grid = sample((1, 2, 3, 4, 5)), sample((1, 2, 2, 3, 3), low=-1.2, high=1.2)
    yield case(volume, grid).gives(onnx_runtime("GridSample", volume, grid))
    yield case("f32[n,3,h,w]", "f32[n,7,9,2]").infers("f32[n,3,7,9]")
    yield case("f32[n,3,h,w]", "f32[n,7,9,3]").fails("shape-mismatch", "`grid`")
