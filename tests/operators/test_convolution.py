import numpy as np

from .arrays import FLOATS, f16, f32, i8, i32, sample, u8
from .counterparts import torch
from .harness import case, cases, const, laid_out
from .peer import onnx_runtime, relaid

PLAIN = {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}
NCHW = {**PLAIN, "data_format": "NCHW"}


def nhwc(x):
    return relaid(x, "NCHW", "NHWC")


def hwcn(w):
    return relaid(w, "NCHW", "HWCN")


@cases("Conv2D")
def test_conv_2d(op):
    x, w, b = sample((2, 4, 7, 6)), sample((6, 2, 3, 2)), sample((6,))
    y = onnx_runtime("Conv", x, w, b, strides=[2, 1], dilations=[1, 2], pads=[1, 0, 2, 3], group=2)
    shared = {"pads": [1, 2, 0, 3], "groups": 2}
    first = {**shared, "strides": [1, 1, 2, 1], "dilations": [1, 1, 1, 2]}
    last = {**shared, "strides": [1, 2, 1, 1], "dilations": [1, 1, 2, 1]}
    yield case(x, const(w), const(b), **first, data_format="NCHW").gives(y)
    yield case(nhwc(x), const(hwcn(w)), const(b), **last).gives(nhwc(y))
    yield case(laid_out(x, "NCHW"), w, b, **first).gives(y)
    yield case(laid_out(x, "NCHW"), laid_out(hwcn(w), "HWCN"), b, **first).gives(y)
    yield case(nhwc(x), laid_out(nhwc(w), "NHWC"), b, **last).gives(nhwc(y))
    yield case(x[:0], w, b, **first, data_format="NCHW").gives(y[:0])

    x, w = sample((1, 3, 5, 5), i8), sample((2, 3, 2, 2), i8, -2, 3)
    y = onnx_runtime("Conv", x.astype(f32), w.astype(f32))
    for dtype in (*FLOATS, i32):
        yield case(x.astype(dtype), w.astype(dtype), **NCHW).gives(y.astype(dtype))
    w, b = sample((2, 3, 2, 2), i8, -60, 60), sample((2,), i32)
    for dtype in (i8, u8):
        x = sample((1, 3, 5, 5), dtype, -128, 128)
        y = onnx_runtime("Conv", x.astype(f32) - 5, w.astype(f32), pads=[1, 1, 1, 1]).astype(i32)
        quantised = case(x, const(w), b, **NCHW | {"pads": [1, 1, 1, 1]}, offset_x=5)
        yield quantised.gives(y + b[:, None, None])

    x, w = "f32[n,3,8,8]", "f32[4,3,3,3]"
    yield case(x, w, **NCHW).infers("f32[n,4,6,6]")
    yield case("f32[n,3,h,w]", w, **NCHW | {"pads": [1, 1, 1, 1]}).infers("f32[n,4,h,w]")
    yield case(x, "f32[4,2,3,3]", **NCHW).fails("shape-mismatch", "channel")
    yield case(x, "f32[4,3,9,9]", **NCHW).fails("shape-mismatch")
    yield case("f32[3,8,8]", w, **NCHW).fails("shape-mismatch", "`x`")
    yield case(x, w, "f32[3]", **NCHW).fails("shape-mismatch", "`bias`")
    yield case(x, w, offset_w="i8[4]", **NCHW).fails("unsupported", "offset_w")
    yield case(laid_out(x, "NC1HWC0"), w, **NCHW).fails("unsupported", "NC1HWC0")
    for name, value in [
        ("strides", [1, 1]),
        ("strides", [1, 2, 2, 1]),
        ("strides", [1, 1, 0, 1]),
        ("dilations", [1, 1, 2**62, 1]),
        ("pads", [-1, 0, 0, 0]),
        ("groups", 0),
    ]:
        yield case(x, w, **NCHW | {name: value}).fails("bad-attribute", name)


@cases("Conv3D")
def test_conv_3d(op):
    x, w, b = sample((1, 2, 4, 5, 6)), sample((3, 2, 2, 3, 2)), sample((3,))
    y = onnx_runtime("Conv", x, w, b, strides=[1, 2, 3], pads=[1, 0, 2, 0, 1, 1])
    pads = [1, 0, 0, 1, 2, 1]
    yield case(x, w, b, strides=[1, 1, 1, 2, 3], pads=pads, data_format="NCDHW").gives(y)
    x, w = relaid(x, "NCDHW", "NDHWC"), relaid(w, "NCDHW", "DHWCN")
    yield case(x, w, b, strides=[1, 1, 2, 3, 1], pads=pads).gives(relaid(y, "NCDHW", "NDHWC"))
    yield case(x, w, strides=[1] * 5, pads=[0] * 4).fails("bad-attribute", "pads")


@cases("DepthwiseConv2D")
def test_depthwise_conv_2d(op):
    x, w, b = sample((2, 3, 5, 5)), sample((2, 3, 3, 2)), sample((6,))
    y = onnx_runtime("Conv", x, w.swapaxes(0, 1).reshape(6, 1, 3, 2), b, group=3)
    yield case(nhwc(x), const(hwcn(w)), b, **PLAIN).gives(nhwc(y))
    yield case(x, hwcn(w), b, **NCHW).gives(y)
    yield case(x, laid_out(w, "NCHW"), b, **NCHW).gives(y)
    yield case("f32[n,8,8,3]", "f32[3,3,3,2]", **PLAIN).infers("f32[n,6,6,6]")
    yield case("f32[n,8,8,3]", "f32[3,3,4,2]", **PLAIN).fails("shape-mismatch", "channel")


@cases(
    "Conv2DTranspose",
    "Conv2DTransposeD",
    "Conv2DBackpropInput",
    "Conv2DBackpropInputD",
)
def test_transposed_convolutions(op):
    def transposed(size, x, w, **keywords):
        operands = (w, x) if "Backprop" in op else (x, w)
        if op.endswith("D"):
            return case(*operands, input_size=list(size), **keywords)
        return case(const(np.array(size, i32)), *operands, **keywords)

    x, w, b = sample((2, 4, 3, 4)), sample((4, 3, 3, 2)), sample((6,))
    theirs = {"strides": [2, 3], "dilations": [1, 2], "pads": [1, 0, 0, 2], "group": 2}
    shared = {"pads": [1, 0, 0, 2], "groups": 2}
    first = {**shared, "strides": [1, 1, 2, 3], "dilations": [1, 1, 1, 2], "data_format": "NCHW"}
    last = {**shared, "strides": [1, 2, 3, 1], "dilations": [1, 1, 2, 1]}
    for extra in ([0, 0], [1, 2]):
        y = onnx_runtime("ConvTranspose", x, w, output_padding=extra, **theirs)
        yield transposed(y.shape, x, w, **first).gives(y)
        yield transposed(nhwc(y).shape, nhwc(x), hwcn(w), **last).gives(nhwc(y))
    if "Transpose" in op:
        derived = transposed([0] * 4, x, w, bias=b, output_padding=[0, 0, 1, 2], **first)
        yield derived.gives(y + b[:, None, None])
    yield transposed((2, 6, 99, 12), x, w, **first).fails("shape-mismatch", "input_size")
    yield transposed((2, 5, 7, 12), x, w, **first).fails("shape-mismatch", "input_size")
    yield transposed((2, 6, 7), x, w, **first).fails("shape-mismatch", "input_size")


@cases("Conv3DTranspose")
def test_conv_3d_transpose(op):
    x, w = sample((1, 2, 2, 3, 2)), sample((2, 3, 2, 2, 3))
    y = onnx_runtime("ConvTranspose", x, w, strides=[2, 1, 2], pads=[0, 1, 0, 0, 0, 1])
    attributes = {"strides": [1, 1, 2, 1, 2], "pads": [0, 0, 1, 0, 0, 1], "data_format": "NCDHW"}
    yield case(const(np.array(y.shape)), x, w, **attributes).gives(y)
    yield case([0] * 5, "f32[n,2,2,3,2]", "f32[2,3,2,2,3]", **attributes).infers("f32[n,3,4,3,4]")


@cases("Deconvolution")
def test_deconvolution(op):
    x, w, b = sample((1, 2, 3, 4)), sample((2, 3, 3, 3)), sample((3,))
    y = onnx_runtime("ConvTranspose", x, w, b, strides=[2, 3], pads=[1, 0, 1, 2])
    yield case(x, w, b, strides=[2, 3], pads=[1, 1, 0, 2]).gives(y)
    yield case(x, w, pads=[9, 9, 0, 0]).fails("shape-mismatch")


@cases("Conv3DTransposeD")
def test_conv_3d_transpose_twin(op):
    x, w, b = sample((1, 2, 2, 3, 2)), sample((2, 2, 2, 2, 3)), sample((4,))
    y = torch("F.conv_transpose3d(x, w, b, (2, 1, 2), (0, 1, 1), (1, 0, 0), 2)", x=x, w=w, b=b)
    window = {
        "strides": [1, 1, 2, 1, 2],
        "pads": [0, 0, 1, 1, 1, 1],
        "groups": 2,
        "data_format": "NCDHW",
    }
    yield case(x, w, b, input_size=list(y.shape), **window).gives(y)
    derived = dict(input_size=[0] * 5, output_padding=[0, 0, 1, 0, 0], **window)
    yield case(x, w, b, **derived).gives(y)
    yield case("f32[n,2,2,3,2]", w, **derived).infers("f32[n,4,5,2,3]")
    yield case(x, w, input_size=[1, 4, 9, 2, 3], **window).fails("shape-mismatch", "`input_size`")


@cases("QuantConv2D")
def test_quant_conv_2d(op):
    x, w, b = sample((2, 3, 4, 4), i8), sample((2, 3, 2, 2), i8), sample((2,), i32)
    scale = sample((2,), low=0.01, high=0.1)
    packed = scale.view(np.uint32).astype(np.uint64) | np.uint64(1 << 46)
    sums = onnx_runtime("ConvInteger", x, w, pads=[1, 0, 0, 1]) + b[:, None, None]
    y, window = (
        (sums * scale[:, None, None]).astype(f16),
        {**PLAIN, "pads": [1, 0, 0, 1], "dtype": 1},
    )
    yield case(x, w, packed, b, **window, data_format="NCHW").gives(y)
    yield case(nhwc(x), hwcn(w), packed, b, **window).gives(nhwc(y))
    yield case("i8[n,4,4,3]", hwcn(w), packed, **window).infers("f16[n,4,4,2]")
    yield case(nhwc(x).astype(f32), hwcn(w), packed, **window).fails("type-mismatch", "`x`")
