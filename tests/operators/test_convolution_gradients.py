import numpy as np

from ge.graph import Format

from .arrays import f16, f32, f64, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out


def sized(op, shape):
    """The arguments, by position and by name, that give the shape of the result."""
    name = "filter_size" if "Filter" in op else "input_size"
    return ([], {name: list(shape)}) if op.endswith("D") else ([const(ints(shape, i32))], {})


def filter_case(op, x, shape, g, **attributes):
    size, named = sized(op, shape)
    return case(x, *size, g, **named, **attributes)


def input_case(op, shape, w, g, **attributes):
    size, named = sized(op, shape)
    return case(*size, w, g, **named, **attributes)


def last(x):
    return np.ascontiguousarray(np.moveaxis(x, 1, -1))


@cases("Conv2DBackpropFilter", "Conv2DBackpropFilterD")
def test_planar_filter(op):
    shape, code = (
        (6, 2, 3, 2),
        "torch.nn.grad.conv2d_weight(x, shape, g, (2, 1), (1, 0), (1, 2), 2)",
    )
    window = {"pads": [1, 1, 0, 0], "groups": 2}
    first = window | {"strides": [1, 1, 2, 1], "dilations": [1, 1, 1, 2], "data_format": "NCHW"}
    for dtype in (f64, f32):
        x, g = sample((2, 4, 6, 5), dtype), sample((2, 6, 3, 3), dtype)
        y = torch(code, x=x, shape=shape, g=g)
        yield filter_case(op, x, shape, g, **first).gives(y)
    yield filter_case(op, x.astype(f16), shape, g.astype(f16), **first).gives(y, atol=2e-2)
    yield filter_case(op, x[:0], shape, g[:0], **first).gives(y * 0)
    window |= {"strides": [1, 2, 1, 1], "dilations": [1, 1, 2, 1]}
    yield filter_case(op, last(x), (3, 2, 2, 6), last(g), **window).gives(y.transpose(2, 3, 1, 0))
    labelled = filter_case(op, laid_out(last(x), "NHWC"), shape, last(g), **window)
    yield labelled.then(lambda y: y.set_format(Format.FORMAT_NCHW)).gives(y)
    yield filter_case(op, "f16[n,4,6,5]", shape, "f16[n,6,3,3]", **first).infers("f32[6,2,3,2]")
    yield filter_case(op, x, shape, g[:, :, :2], **first).fails("shape-mismatch", "`out_backprop`")
    yield filter_case(op, x, shape[1:], g, **first).fails("shape-mismatch", "`filter_size`")


SOLID = {
    "strides": [1, 1, 1, 2, 1],
    "pads": [0, 0, 1, 1, 1, 1],
    "dilations": [1, 1, 2, 1, 1],
    "groups": 2,
    "data_format": "NCDHW",
}
X, W, G = sample((2, 4, 3, 4, 2)), sample((2, 2, 2, 3, 3)), sample((2, 2, 1, 2, 2))


@cases("Conv3DBackpropFilter", "Conv3DBackpropFilterD")
def test_solid_filter(op):
    code = "torch.nn.grad.conv3d_weight(x, shape, g, (1, 2, 1), (0, 1, 1), (2, 1, 1), 2)"
    yield filter_case(op, X, W.shape, G, **SOLID).gives(torch(code, x=X, shape=W.shape, g=G))
    named = filter_case(op, "f32[n,4,3,4,2]", W.shape, "f32[n,2,1,2,2]", **SOLID)
    yield named.infers("f32[2,2,2,3,3]")
    yield filter_case(op, X[0], W.shape, G, **SOLID).fails("shape-mismatch", "`x`")


@cases("Conv3DBackpropInput", "Conv3DBackpropInputD")
def test_solid_input(op):
    code = "torch.nn.grad.conv3d_input(shape, w, g, (1, 2, 1), (0, 1, 1), (2, 1, 1), 2)"
    yield input_case(op, X.shape, W, G, **SOLID).gives(torch(code, shape=X.shape, w=W, g=G))
    named = input_case(op, X.shape, "f32[2,2,2,3,3]", "f32[n,2,1,2,2]", **SOLID)
    yield named.infers("f32[2,4,3,4,2]")
    yield input_case(op, (2, 4, 3, 9, 2), W, G, **SOLID).fails("shape-mismatch", "`out_backprop`")


DEPTHWISE = {"strides": [1, 2, 2, 1], "pads": [0, 1, 1, 1]}
SAME = "strides=[1, 2, 2, 1], padding='SAME'"


@cases("DepthwiseConv2DBackpropFilter", "DepthwiseConv2DBackpropFilterD")
def test_depthwise_filter(op):
    for multiplier in (1, 2):
        x, g, shape = sample((2, 4, 5, 3)), sample((2, 2, 3, 3 * multiplier)), (3, 3, 3, multiplier)
        call = (
            f"DepthwiseConv2dNativeBackpropFilter(input=x, filter_sizes=s, out_backprop=g, {SAME})"
        )
        y = tensorflow(f"tf.raw_ops.{call}", x=x, s=shape, g=g)
        yield filter_case(op, x, shape, g, **DEPTHWISE).gives(y)
    yield filter_case(op, "f16[n,4,5,3]", shape, "f16[n,2,3,6]", **DEPTHWISE).infers("f32[3,3,3,2]")
    yield filter_case(op, x, (3, 3, 2, 3), g, **DEPTHWISE).fails("shape-mismatch", "channels")


@cases("DepthwiseConv2DBackpropInput", "DepthwiseConv2DBackpropInputD")
def test_depthwise_input(op):
    for multiplier in (1, 2):
        w, g, shape = sample((3, 3, 3, multiplier)), sample((2, 2, 3, 3 * multiplier)), (2, 4, 5, 3)
        call = (
            f"DepthwiseConv2dNativeBackpropInput(input_sizes=s, filter=w, out_backprop=g, {SAME})"
        )
        y = tensorflow(f"tf.raw_ops.{call}", s=shape, w=w, g=g)
        yield input_case(op, shape, w, g, **DEPTHWISE).gives(y)
    yield input_case(op, shape, "f16[3,3,3,2]", "f16[n,2,3,6]", **DEPTHWISE).infers("f16[2,4,5,3]")
    yield input_case(op, shape[1:], w, g, **DEPTHWISE).fails("shape-mismatch", "`input_size`")


@cases("BiasAddGrad")
def test_bias(op):
    x = sample((2, 3, 4, 5))
    for layout in ("NHWC", "NCHW"):
        y = tensorflow("tf.raw_ops.BiasAddGrad(out_backprop=x, data_format=f)", x=x, f=layout)
        yield case(x, layout).gives(y)
    yield case("f32[n,7]").infers("f32[7]")
    yield case(x[0, 0, 0]).fails("shape-mismatch", "`x`")
