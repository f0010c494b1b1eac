import numpy as np

from .arrays import f16, f32, floats, i32, ints, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out
from .peer import relaid

X = sample((2, 5, 4, 2))


def nchw(x):
    return relaid(x, "NHWC", "NCHW")


def nhwc(x):
    return relaid(x, "NCHW", "NHWC")


@cases("ExtractImagePatches")
def test_image_patches(op):
    window = {"ksizes": [1, 2, 3, 1], "strides": [1, 1, 2, 1], "rates": [1, 2, 1, 1]}
    for x, padding in [(sample(X.shape, u8), "VALID"), (X, "SAME")]:
        code = f"tf.raw_ops.ExtractImagePatches(images=x, padding=p, **{window})"
        y = tensorflow(code, x=x, p=padding)
        yield case(x, **window, padding=padding).gives(y)
    first = [1, 1, 2, 3], [1, 1, 1, 2], [1, 1, 2, 1]
    yield case(laid_out(nchw(X), "NCHW"), *first, "SAME").gives(nchw(y))
    yield case("f32[n,5,4,3]", **window, padding="SAME").infers("f32[n,5,2,18]")
    yield case(X[:, :2], **window, padding="VALID").fails("shape-mismatch", "window")


@cases("ExtractVolumePatches")
def test_volume_patches(op):
    x, window = sample((1, 3, 3, 4, 2)), {"ksizes": [1, 2, 1, 3, 1], "strides": [1, 2, 1, 2, 1]}
    for padding in ("VALID", "SAME"):
        y = tensorflow(
            f"tf.raw_ops.ExtractVolumePatches(input=x, padding=p, **{window})", x=x, p=padding
        )
        yield case(x, **window, padding=padding).gives(y)
    yield case("f32[n,3,3,4,2]", **window, padding="SAME").infers("f32[n,2,3,2,12]")
    yield case(X, **window, padding="SAME").fails("shape-mismatch", "`x`")


@cases("Col2im", "Col2ImV2")
def test_col2im(op):
    def fold(x, size):
        kernel = const(ints([2, 3], i32)) if op == "Col2ImV2" else [2, 3]
        return case(x, const(ints(size, i32)), kernel, [2, 1], [1, 0], [1, 2])

    x = sample((2, 12, 6) if op == "Col2ImV2" else (2, 2, 6, 6))
    y = torch("F.fold(x.flatten(1, -2), (3, 5), (2, 3), (2, 1), (1, 0), (1, 2))", x=x)
    yield fold(x, [3, 5]).gives(y)
    yield fold(x.astype(f16), [3, 5]).gives(y.astype(f16))
    yield fold("f32[n,12,6]" if op == "Col2ImV2" else "f32[n,2,6,6]", [3, 5]).infers("f32[n,2,3,5]")
    yield fold(x, [4, 5]).fails("shape-mismatch", "block")


@cases("Dilation2D", "Dilation2DBackpropInput", "Dilation2DBackpropFilter")
def test_dilation(op):
    window = {"strides": [1, 1, 2, 1], "rates": [1, 2, 1, 1]}
    is_gradient = op != "Dilation2D"
    for x, padding, size in [(sample(X.shape, i32), "VALID", (3, 1)), (X, "SAME", (5, 2))]:
        taps, grads = sample((2, 3, 2), x.dtype), [sample((2, *size, 2), x.dtype)] * is_gradient
        more = "out_backprop=g[0], " * is_gradient
        code = f"tf.raw_ops.{op}(input=x, filter=taps, {more}padding=p, **{window})"
        y = tensorflow(code, x=x, taps=taps, g=grads, p=padding)
        yield case(x, taps, *grads, **window, padding_mode=padding).gives(y)
    listed = {"padding_mode": "CALCULATED", "pads": [1, 1, 0, 0], "ceil_mode": True}
    yield case(X, taps, *grads, **window, **listed).gives(y)
    first = nchw(X), taps.transpose(2, 0, 1).copy(), *map(nchw, grads), [1, 1, 1, 2], [1, 1, 2, 1]
    yield case(*first, data_format="NCHW").gives(nchw(y) if y.ndim == 4 else y.transpose(2, 0, 1))
    shapes = {"Dilation2D": "f32[n,5,2,2]", "Dilation2DBackpropInput": "f32[n,5,4,2]"}
    named = "f32[n,5,4,2]", taps, *["f32[n,5,2,2]"] * is_gradient
    yield case(*named, **window).infers(shapes.get(op, "f32[2,3,2]"))
    yield case(X, taps[..., :1], *grads, **window).fails("shape-mismatch", "`filter`")


# torchvision interleaves each tap's y and x, and takes the masks apart.
DEFORM = """
across, down, masks = offsets.chunk(3, 1)
moves = torch.stack([down, across], 2).flatten(1, 2)
y = torchvision.ops.deform_conv2d(x, moves, w, b, (2, 1), (1, 0), (1, 2), masks)
"""
DEFORMED, OFFSETS = sample((2, 4, 3, 4)), sample((2, 24, 2, 2))
WINDOW = {
    "strides": [1, 1, 2, 1],
    "pads": [1, 1, 0, 0],
    "dilations": [1, 1, 1, 2],
    "deformable_groups": 2,
}
WINDOW_LAST = WINDOW | {"strides": [1, 2, 1, 1], "dilations": [1, 1, 2, 1]}


@cases("DeformableConv2D")
def test_deformable_conv_2d(op):
    w, b = sample((4, 2, 2, 2)), sample((4,))
    y = torch(DEFORM + "y", x=DEFORMED, offsets=OFFSETS, w=w, b=b)
    yield case(DEFORMED, w, OFFSETS, b, **WINDOW, groups=2).gives(y)
    last = laid_out(nhwc(DEFORMED), "NHWC"), relaid(w, "NCHW", "HWCN"), nhwc(OFFSETS)
    yield case(*last, b, **WINDOW_LAST, groups=2).gives(nhwc(y))
    yield case("f16[n,4,3,4]", "f16[6,4,2,2]", "f16[n,24,2,2]", **WINDOW).infers("f16[n,6,2,2]")
    yield case(DEFORMED, w, OFFSETS[:, :16], **WINDOW, groups=2).fails(
        "shape-mismatch", "`offsets`"
    )
    unmasked = case(DEFORMED, w, OFFSETS, **WINDOW, groups=2, modulated=False)
    yield unmasked.fails("unsupported", "modulated")


@cases("DeformableOffsets")
def test_deformable_offsets(op):
    # A filter that gives each tap of each channel an output of its own.
    each_tap = np.eye(16, dtype=f32).reshape(16, 4, 2, 2)
    y = torch(DEFORM + "F.pixel_shuffle(y, 2)", x=DEFORMED, offsets=OFFSETS, w=each_tap, b=None)
    yield case(DEFORMED, OFFSETS, ksize=[2, 2], **WINDOW).gives(y)
    last = dict(ksize=[2, 2], **WINDOW_LAST, data_format="NHWC")
    yield case(nhwc(DEFORMED), nhwc(OFFSETS), **last).gives(nhwc(y))
    far = np.broadcast_to(floats([np.inf, 0, 1]).repeat(8)[:, None, None], OFFSETS.shape).copy()
    yield case(DEFORMED, far, ksize=[2, 2], **WINDOW).gives(np.zeros_like(y))
    yield case("f32[n,4,3,4]", "f32[n,24,2,2]", ksize=[2, 2], **WINDOW).infers("f32[n,4,4,4]")
    yield case(DEFORMED[:, :3], OFFSETS, ksize=[2, 2], **WINDOW).fails("shape-mismatch", "groups")
