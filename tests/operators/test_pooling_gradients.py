import numpy as np

from . import grown
from .arrays import f16, f32, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const

WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
# Few values, so that windows have ties.
X, G = sample((2, 5, 4, 3), i32, 0, 5).astype(f32), sample((2, 3, 4, 3))
DX = sample(X.shape, seed=1)


def first(x):
    return np.ascontiguousarray(np.moveaxis(x, -1, 1))


def pooled(x, window=WINDOW, rank=""):
    return tensorflow(f"tf.raw_ops.MaxPool{rank}(input=x, **{window})", x=x)


@cases("MaxPoolGrad", "MaxPoolGradGrad")
def test_max_pool(op):
    y, g = pooled(X), G if op == "MaxPoolGrad" else DX
    code = f"tf.raw_ops.{op}(orig_input=x, orig_output=y, grad=g, **{WINDOW})"
    expected = tensorflow(code, x=X, y=y, g=g)
    yield case(X, y, g, **WINDOW).gives(expected)
    moved = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 1], "data_format": "NCHW"}
    yield case(first(X), first(y), first(g), **WINDOW | moved).gives(first(expected))
    whole = (g * 100).astype(i32)
    expected = tensorflow(code, x=X, y=y, g=whole.astype(f32)).astype(i32)
    yield case(X.astype(i32), y.astype(i32), whole, **WINDOW).gives(expected)
    shapes = ["f16[n,3,4,3]", "f16[n,5,4,3]"][:: 1 if op == "MaxPoolGrad" else -1]
    yield case("f16[n,5,4,3]", "f16[n,3,4,3]", shapes[0], **WINDOW).infers(shapes[1])
    yield case(X, y, g[:, 1:], **WINDOW).fails("shape-mismatch", "`grad`")


@cases("MaxPoolGradWithArgmax", "MaxPoolGradGradWithArgmax")
def test_given_argmax(op):
    x, g = sample(X.shape), G if op == "MaxPoolGradWithArgmax" else DX
    argmax = tensorflow(f"tf.raw_ops.MaxPoolWithArgmax(input=x, **{WINDOW}).argmax", x=x)
    if op == "MaxPoolGradWithArgmax":
        code = f"tf.raw_ops.{op}(input=x, grad=g, argmax=argmax, **{WINDOW})"
    else:
        # TensorFlow has that operator only for its GPUs.
        code = "tf.gather(tf.reshape(g, (len(g), -1)), argmax, batch_dims=1)"
    yield case(x, g, argmax, **WINDOW).gives(tensorflow(code, x=x, g=g, argmax=argmax))
    shapes = ["f32[n,3,4,3]", "f32[n,5,4,3]"][:: 1 if g is G else -1]
    yield case("f32[n,5,4,3]", shapes[0], "i32[n,3,4,3]", **WINDOW).infers(shapes[1])
    yield case(x, g, argmax + 60, **WINDOW).fails_to_run("index-out-of-range")
    yield case(x, g, argmax[:1], **WINDOW).fails("shape-mismatch", "`argmax`")


def through_maxima(x, g, *window):
    code = """
        _, places = torch.ops.aten.max_pool2d_with_indices(x, *window)
        torch.ops.aten.max_pool2d_with_indices_backward(g, x, *window, places)
    """
    return torch(code, x=x, g=g, window=window)


@cases("MaxPoolV3Grad")
def test_max_pool_v3(op):
    x, g = first(X), sample((2, 3, 3, 2))
    window = {"ksize": [1, 1, 3, 3], "strides": [1, 1, 2, 2], "pads": [1, 1, 0, 0]}
    expected = through_maxima(x, g, (3, 3), (2, 2), (1, 0), (1, 1), True)
    yield case(x, g, g, **window, ceil_mode=True).gives(expected)
    one = sample((2, 3, 1, 1))
    expected = through_maxima(x, one, (5, 4), (1, 1), (0, 0), (1, 1), False)
    yield case(x, one, one, **window, global_pooling=True).gives(expected)
    yield case("f32[n,3,5,4]", *["f32[n,3,3,1]"] * 2, **window).infers("f32[n,3,5,4]")
    yield case(x, g, g, **window).fails("shape-mismatch", "`grad`")


@cases("MaxPoolGradWithArgmaxV1", "MaxPoolGradWithArgmaxV2")
def test_pytorchs_max_pool(op):
    pairs = {"ksize": (3, 2), "strides": (2, 2), "pads": (1, 0), "dilation": (1, 2)}
    window = {k: [1, *v, 1] if op.endswith("V1") else [1, 1, *v] for k, v in pairs.items()}
    x, g, mask = first(X), sample((2, 3, 3, 2)), np.zeros(4, np.uint16)
    expected = through_maxima(x, g, *pairs.values(), True)
    yield case(x, g, mask, **window, ceil_mode=True).gives(expected)
    yield case(x[0], g[0], mask, **window, ceil_mode=True).gives(expected[0])
    yield case("f32[n,3,5,4]", "f32[n,3,3,1]", "u16[4]", **window).infers("f32[n,3,5,4]")
    yield case(x, g, mask, **window).fails("shape-mismatch", "`grad`")


@cases("MaxPool3DGrad", "MaxPool3DGradGrad")
def test_max_pool_3d(op):
    window = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 1, 2, 2, 1]}
    x = sample((2, 3, 3, 4, 2))
    y = pooled(x, window | {"padding": "SAME"}, "3D")
    g = sample((y if op == "MaxPool3DGrad" else x).shape, seed=1)
    code = f"tf.raw_ops.{op}(orig_input=x, orig_output=y, grad=g, padding='SAME', **{window})"
    expected = tensorflow(code, x=x, y=y, g=g)
    window["pads"] = [0, 1, 0, 1, 0, 0]
    yield case(x, y, g, **window).gives(expected)
    image, windows = "f16[n,3,3,4,2]", "f16[n,3,2,2,2]"
    if op == "MaxPool3DGrad":
        yield case(x, y, g, **window, padding="CALCULATED").gives(expected)
        yield case(image, windows, windows, **window).infers("f32[n,3,3,4,2]")
    else:
        yield case(image, windows, image, **window).infers(windows)
    yield case(x, y, g[:1], **window).fails("shape-mismatch", "`grads`")


def mean_case(op, shape, g, **attributes):
    if not op.endswith("D"):
        return case(const(ints(shape, i32)), g, **attributes)
    unread = [np.ones(1, f32)] * 2 if op == "AvgPoolGradD" else []
    return case(g, *unread, orig_input_shape=list(shape), **attributes)


@cases("AvgPoolGrad", "AvgPoolGradD")
def test_avg_pool(op):
    code = f"tf.raw_ops.AvgPoolGrad(orig_input_shape=shape, grad=g, **{WINDOW})"
    expected = tensorflow(code, shape=X.shape, g=G)
    yield mean_case(op, X.shape, G, **WINDOW).gives(expected)
    yield mean_case(op, X.shape, G.astype(f16), **WINDOW).gives(expected.astype(f16))
    yield mean_case(op, X.shape, "f32[n,3,4,3]", **WINDOW).infers("f32[2,5,4,3]")
    yield mean_case(op, X.shape, DX, **WINDOW).fails("shape-mismatch", "`input_grad`")


@cases("AvgPoolV2Grad", "AvgPoolV2GradD")
def test_avg_pool_v2(op):
    x, g = first(X), sample((2, 3, 3, 2))
    window = {"ksize": [1, 1, 3, 3], "strides": [1, 1, 2, 2], "pads": [1, 1, 0, 0]}
    code = "torch.ops.aten.avg_pool2d_backward(g, x, (3, 3), (2, 2), (1, 0), True, counts, None)"
    for counts in (False, True):
        expected = torch(code, g=g, x=x, counts=counts)
        yield mean_case(op, x.shape, g, **window, ceil_mode=True, exclusive=not counts).gives(
            expected
        )
    one = sample((2, 3, 1, 1))
    yield mean_case(op, x.shape, one, **window, global_pooling=True).gives(x * 0 + one / 20)
    yield mean_case(op, x.shape, "f32[n,3,3,1]", **window).infers("f32[2,3,5,4]")
    yield mean_case(op, x.shape[1:], g, **window).fails("shape-mismatch", "`orig_input_shape`")


def test_a_later_releases_divisor_replaces_the_count():
    g, side = sample((1, 2, 2, 2)), [1, 1, 2, 2]
    expected, shape = g.repeat(2, 2).repeat(2, 3) / 8, ints([1, 2, 4, 4], i32)
    grown.assert_gives(expected, "AvgPoolV2Grad", shape, g, side, side, divisor_override=8)


@cases("AvgPool3DGrad", "AvgPool3DGradD")
def test_avg_pool_3d(op):
    x, g = sample((2, 2, 3, 4, 3)), sample((2, 2, 2, 3, 2))
    window = {"ksize": [1, 1, 2, 3, 2], "strides": [1, 1, 1, 2, 2], "pads": [0, 0, 1, 1, 0, 0]}
    window |= {"ceil_mode": True, "data_format": "NCDHW"}
    code = "torch.ops.aten.avg_pool3d_backward(g, x, (2, 3, 2), (1, 2, 2), (0, 1, 0), True, *how)"
    for counts, divisor in [(True, None), (False, None), (True, 5)]:
        expected = torch(code, g=g, x=x, how=(counts, divisor))
        how = {"count_include_pad": counts, "divisor_override": divisor or 0}
        yield mean_case(op, x.shape, g, **window, **how).gives(expected)
    yield mean_case(op, x.shape, "f32[n,2,2,3,2]", **window).infers("f32[2,2,3,4,3]")
    yield mean_case(op, x.shape, x, **window).fails("shape-mismatch", "`grads`")


@cases("AdaptiveAvgPool2dGrad")
def test_adaptive_avg_pool(op):
    x = first(X)
    for bins in [(3, 3), (1, 1), (7, 2)]:
        g = sample((2, 3, *bins))
        expected = torch("torch.ops.aten._adaptive_avg_pool2d_backward(g, x)", g=g, x=x)
        yield case(g, list(x.shape)).gives(expected)
    yield case("f32[n,3,2,2]", [2, 3, 5, 4]).infers("f32[2,3,5,4]")
    yield case(g, [2, 4, 5, 4]).fails("shape-mismatch", "`input_grad`")
