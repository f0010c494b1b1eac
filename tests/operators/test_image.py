import itertools

import numpy as np

from .arrays import GE_TYPE, f16, f32, floats, i32, ints, sample, u8
from .counterparts import tensorflow, torch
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
    if not op.endswith("D"):
        yield case(row, const(ints([[1, 4]]))).gives(wider.reshape(1, 1, 4, 1))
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


PICTURES = sample((2, 5, 4, 2))
FLAGS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def nchw(x):
    return relaid(x, "NHWC", "NCHW")


@cases("ResizeBicubic", "ResizeArea")
def test_filtered_resizes(op):
    for flags in FLAGS[: 2 if op == "ResizeArea" else 3]:
        for size in (ints([7, 3], i32), ints([1, 6], i32)):
            y = tensorflow(
                f"tf.raw_ops.{op}(images=x, size=size, **{flags})", x=PICTURES, size=size
            )
            yield case(PICTURES, const(size), **flags).gives(y)
    yield case(laid_out(nchw(PICTURES), "NCHW"), const(size), **flags).gives(nchw(y))
    levels = sample((1, 2, 3, 1), u8, 0, 256)
    y = tensorflow(f"tf.raw_ops.{op}(images=x, size=size)", x=levels, size=size)
    yield case(levels, const(size)).gives(y)
    if op == "ResizeBicubic":
        yield case(levels, const(size), dtype=GE_TYPE[u8]).gives(y.round().clip(0, 255).astype(u8))
    yield case("f16[n,h,w,3]", [7, 9]).infers("f32[n,7,9,3]")
    yield case(PICTURES[:, :0], [7, 9]).fails("shape-mismatch", "empty")


@cases("ResizeTrilinear")
def test_resize_trilinear(op):
    x, size = sample((1, 2, 3, 2, 4)), ints([2, 3, 5], i32)
    for aligns in (False, True):
        y = torch(
            "F.interpolate(x, size.tolist(), mode='trilinear', align_corners=a)",
            x=x,
            size=size,
            a=aligns,
        )
        yield case(x, const(size), aligns, not aligns).gives(y)
    last = laid_out(relaid(x, "NCDHW", "NDHWC"), "NDHWC")
    yield case(last, const(size), True).gives(relaid(y, "NCDHW", "NDHWC"))
    asymmetric = {"mode": "linear", "coordinate_transformation_mode": "asymmetric"}
    yield case(x, const(size)).gives(
        onnx_runtime("Resize", x, None, None, ints(y.shape), **asymmetric)
    )
    yield case("f16[n,2,d,h,w]", [2, 3, 5]).infers("f16[n,2,2,3,5]")
    yield case(x, [2, 3]).fails("shape-mismatch", "`size`")


@cases("QuantizedResizeBilinear")
def test_quantized_resize(op):
    size, least, most = ints([3, 6], i32), np.float32(-2), np.float32(2)
    code = "tf.raw_ops.QuantizedResizeBilinear(images=x, size=s, min=a, max=b, align_corners=True)"
    results = tensorflow(code, x=PICTURES, s=size, a=least, b=most)
    yield case(PICTURES, const(size), least, most, True).gives(*results)
    yield case("f32[n,h,w,3]", [3, 6], least, most).infers("f32[n,3,6,3]", "f32[]", "f32[]")
    yield case(PICTURES.astype(i32), [3, 6], least, most).fails("type-mismatch", "`images`")


@cases("KeepRatioResizeBilinear")
def test_keep_ratio_resize(op):
    for limits, size in [((3, 9), [4, 3]), ((8, 7), [7, 6])]:
        code = "tf.raw_ops.ResizeBilinear(images=x, size=size, half_pixel_centers=True)"
        y = tensorflow(code, x=PICTURES, size=size)
        yield case(PICTURES, *limits, half_pixel_centers=True).gives(y)
    yield case("f16[n,480,640,3]", 600, 1024).infers("f32[n,600,800,3]")
    yield case(PICTURES, 0, 5).fails("bad-attribute", "`min_dimension`")


@cases("SyncResizeBilinearV2")
def test_one_share_of_a_resize(op):
    x, size = sample((1, 3, 6, 2)), ints([4, 10], i32)
    for flags in FLAGS:
        y = tensorflow(f"tf.raw_ops.ResizeBilinear(images=x, size=size, **{flags})", x=x, size=size)
        yield case(x, const(size), **flags).gives(y)
        yield case(x[:, :, 2:], const(size), [3, 6], [4, 5], 2, 5, **flags).gives(y[:, :, 5:])
    yield case("f32[n,3,w,2]", [4, 10], [3, 6], [4, 5]).infers("f32[n,4,5,2]")
    yield case(x, const(size), [3]).fails("shape-mismatch", "`ori_image_size`")


@cases("ScaleAndTranslate")
def test_scale_and_translate(op):
    x, size = sample((1, 9, 4, 2)), ints([4, 7], i32)
    scale, shift = floats([0.45, 1.6]), floats([0.3, -1.2])
    kernels = [
        "lanczos1",
        "lanczos3",
        "lanczos5",
        "gaussian",
        "box",
        "triangle",
        "keyscubic",
        "mitchellcubic",
    ]
    for kernel, antialias in [*((kernel, True) for kernel in kernels), ("lanczos3", False)]:
        y = tensorflow(
            """tf.raw_ops.ScaleAndTranslate(
                images=x, size=size, scale=scale, translation=shift, kernel_type=k, antialias=a)""",
            x=x,
            size=size,
            scale=scale,
            shift=shift,
            k=kernel,
            a=antialias,
        )
        yield case(x, const(size), const(scale), const(shift), kernel, antialias).gives(y)
    yield case("u8[n,h,w,3]", [4, 7], "f32[2]", "f32[2]").infers("f32[n,4,7,3]")
    yield case(x, const(size), scale, shift, "sinc").fails("unsupported", "sinc")
    yield case(x, const(size), -scale, shift).fails_to_run("bad-value", "`scale`")


@cases("ResizeD")
def test_resize_by_attributes(op):
    x = nchw(PICTURES)
    for mode, theirs in [("linear", "bilinear"), ("cubic", "bicubic")]:
        y = torch("F.interpolate(x, (7, 3), mode=mode, align_corners=True)", x=x, mode=theirs)
        aligned = {"mode": mode, "coordinate_transformation_mode": "align_corners"}
        yield case(x, [7, 3], [0.0, 0.0], **aligned).gives(y)
        yield case(PICTURES, [7, 3], **aligned, data_format="NHWC").gives(nhwc(y))
        y = torch("F.interpolate(x, scale_factor=(1.5, 0.7), mode=mode)", x=x, mode=theirs)
        yield case(x, [7, 2], [1.5, 0.7], mode=mode).gives(y)
        yield case(x, [2, 2, 7, 2], [1.0, 1.0, 1.5, 0.7], mode=mode).gives(y)
    rows = x[:, :, :1]
    y = torch("F.interpolate(x[:, :, 0], 9, mode='linear')[:, :, None]", x=rows)
    yield case(rows, [9], mode="linear").gives(y)
    floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    yield case(x, [7, 3], **floor).gives(torch("F.interpolate(x, (7, 3))", x=x))
    yield case("f16[n,3,h,w]", [7, 9]).infers("f16[n,3,7,9]")
    yield case(x, [2, 7, 3]).fails("bad-attribute", "`sizes`")
    yield case(x, [7, 3], [1e-30, 1.0]).fails("bad-value", "`scales`")


@cases("Upsample")
def test_darknet_upsample(op):
    x = nchw(PICTURES)[:, :, :2]
    y = torch("F.interpolate(x, scale_factor=(2, 3)) * 0.5", x=x)
    yield case(x, 0.5, 2, 3).gives(y)
    yield case(laid_out(nhwc(x), "NHWC"), 0.5, 2, 3).gives(nhwc(y))
    yield case("f16[n,3,4,5]").infers("f16[n,3,8,10]")
    yield case(x, stride_h=0).fails("bad-attribute", "`stride_h`")


@cases("UpsampleNearest1d")
def test_upsample_nearest_1d(op):
    # With the last two, exact arithmetic on the attributes would pick other pixels.
    for width, length, scales in [(4, 9, []), (26, 22, []), (11, 18, [1.7])]:
        x = sample((2, 1, width))
        y = torch(
            "torch.ops.aten.upsample_nearest1d(x, [n], *scales)", x=x, n=length, scales=scales
        )
        yield case(x, [length], scales).gives(y)
    yield case("f32[n,3,w]", [9]).infers("f32[n,3,9]")
    yield case(x, [9, 9]).fails("bad-attribute", "`output_size`")


@cases("UpsampleNearest3d", "UpsampleTrilinear3d")
def test_upsample_3d(op):
    x, scales = sample((1, 2, 2, 3, 4)), [1.5, 1.7, 0.6]
    for flags in [{}] if "Nearest" in op else [{"align_corners": False}, {"align_corners": True}]:
        mode = f"mode='{'trilinear' if flags else 'nearest'}', **{flags}"
        yield case(x, [3, 2, 5], **flags).gives(torch(f"F.interpolate(x, (3, 2, 5), {mode})", x=x))
        y = torch(f"F.interpolate(x, scale_factor=scales, {mode})", x=x, scales=scales)
        yield case(x, scales=scales, **flags).gives(y)
    yield case(x.astype(f16), scales=scales, **flags).gives(y.astype(f16))
    yield case("f32[n,3,2,4,6]", scales=[2.0, 0.5, 1.5]).infers("f32[n,3,4,2,9]")
    yield case(x).fails("bad-attribute", "`output_size`")


@cases("GridSampler2D", "GridSampler3D")
def test_grid_samplers(op):
    axes = int(op[-2])
    x, grid = sample((2, 2, 2, 3, 4)[: axes + 2]), sample((*(2, 2, 3, 2)[: axes + 1], axes))
    modes = ["bilinear", "nearest", "bicubic"][: 5 - axes]
    for mode, padding in itertools.product(modes, ["zeros", "border", "reflection"]):
        aligns = padding == "border"
        y = torch("F.grid_sample(x, grid, *modes)", x=x, grid=grid, modes=(mode, padding, aligns))
        yield case(x, grid, mode, padding, align_corners=aligns).only("named").gives(y, atol=1e-4)
    if axes == 3:
        last = case(relaid(x, "NCDHW", "NDHWC"), grid, mode, padding, "NDHWC")
        yield last.gives(relaid(y, "NCDHW", "NDHWC"))
        yield case("f32[n,3,d,h,w]", "f32[n,5,7,9,3]").infers("f32[n,3,5,7,9]")
    else:
        yield case("f32[n,3,h,w]", "f32[n,7,9,2]").infers("f32[n,3,7,9]")
    yield case(x[0], grid[0]).fails("shape-mismatch", "`x`")


@cases("AffineGrid")
def test_affine_grid(op):
    for size, aligns in [([2, 1, 3, 4], False), ([2, 1, 2, 2, 3], True)]:
        theta = sample((2, len(size) - 2, len(size) - 1))
        y = torch("F.affine_grid(theta, size, aligns)", theta=theta, size=size, aligns=aligns)
        yield case(theta, const(ints(size, i32)), aligns).gives(y)
    yield case("f16[2,2,3]", [2, 1, 3, 4]).infers("f16[2,3,4,2]")
    yield case(theta, [2, 1, 3, 4]).fails("shape-mismatch", "`theta`")
