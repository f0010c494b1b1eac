import numpy as np

from .arrays import f16, f32, f64, i8, i32, i64, sample, u8
from .harness import case, cases, laid_out
from .peer import onnx_runtime, relaid

X = sample((2, 3, 7, 6))
WINDOW = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 3]}
ONNX_WINDOW = {"kernel_shape": [3, 2], "strides": [2, 3]}


def nhwc(x):
    return relaid(x, "NCHW", "NHWC")


@cases("MaxPool", "AvgPool")
def test_tensorflow_pools(op):
    theirs = {"MaxPool": "MaxPool", "AvgPool": "AveragePool"}[op]
    for padding, auto_pad in [("VALID", "VALID"), ("SAME", "SAME_UPPER")]:
        y = onnx_runtime(theirs, X, kernel_shape=[4, 3], strides=[2, 2], auto_pad=auto_pad)
        yield case(nhwc(X), [1, 4, 3, 1], [1, 2, 2, 1], padding).gives(nhwc(y))
        yield case(X, [1, 1, 4, 3], [1, 1, 2, 2], padding, "NCHW").gives(y)
    window = [1, 1, 4, 3], [1, 1, 2, 2], "SAME", "NCHW"
    yield case(X[:0], *window).gives(y[:0])
    yield case(X.astype(f16), *window).gives(y.astype(f16))
    yield case(X, [1, 1, 1, 1], [1, 1, 4, 4], "SAME", "NCHW").gives(X[:, :, ::4, ::4])
    if op == "MaxPool":
        for dtype in (i8, u8, i64, f64):
            yield case((X * 9 + 20).astype(dtype), *window).gives((y * 9 + 20).astype(dtype))
    yield case("f32[n,8,8,3]", [1, 2, 2, 1], [1, 2, 2, 1], "VALID").infers("f32[n,4,4,3]")
    yield case("f32[n,h,w,3]", [1, 3, 3, 1], [1, 1, 1, 1], "SAME").infers("f32[n,h,w,3]")
    yield case(X, [1, 2, 2, 1], [1, 1, 1, 1], "FULL").fails("unsupported", "FULL")
    yield case(X, [1, 2, 2, 2], [1, 1, 1, 1], "SAME").fails("bad-attribute", "ksize")
    yield case(X, [1, 9, 2, 1], [1, 1, 1, 1], "VALID").fails("shape-mismatch")


@cases("MaxPoolV3")
def test_max_pool_v3(op):
    for ceil in (False, True):
        y = onnx_runtime("MaxPool", X, **ONNX_WINDOW, pads=[1, 0, 0, 1], ceil_mode=ceil)
        yield case(X, **WINDOW, pads=[1, 0, 0, 1], ceil_mode=ceil).gives(y)
    y = onnx_runtime("MaxPool", X, **ONNX_WINDOW)
    yield case(X, **WINDOW, pads=[1, 1, 1, 1], padding_mode="VALID").gives(y)
    yield case(X, **WINDOW, global_pooling=True).gives(X.max((2, 3), keepdims=True))
    yield case(X, **WINDOW, pads=[3, 0, 0, 0]).fails("bad-attribute", "pads")


@cases("AvgPoolV2")
def test_avg_pool_v2(op):
    for ceil in (False, True):
        for exclusive in (False, True):
            theirs = {"ceil_mode": ceil, "count_include_pad": not exclusive}
            y = onnx_runtime("AveragePool", X, **ONNX_WINDOW, pads=[1, 1, 0, 0], **theirs)
            yield case(X, **WINDOW, pads=[1, 0, 1, 0], ceil_mode=ceil, exclusive=exclusive).gives(y)
    y = onnx_runtime("AveragePool", X, **ONNX_WINDOW)
    yield case(X, **WINDOW, divisor_override=2).gives(3 * y)
    yield case(X, **WINDOW, global_pooling=True).gives(X.mean((2, 3), keepdims=True))
    yield case("i32[1,1,4,4]", **WINDOW).fails("type-mismatch")


@cases("MaxPool3D", "AvgPool3D")
def test_pools_in_three_dimensions(op):
    x = sample((1, 2, 5, 4, 6))
    theirs = {"kernel_shape": [2, 2, 3], "strides": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1]}
    ours = {"ksize": [1, 1, 2, 2, 3], "strides": [1, 1, 2, 1, 2], "pads": [1, 0, 0, 1, 1, 1]}
    if op == "MaxPool3D":
        y = onnx_runtime("MaxPool", x, **theirs, dilations=[1, 2, 1], ceil_mode=1)
        ours |= {"dilation": [1, 1, 1, 2, 1], "ceil_mode": 1, "padding": "CALCULATED"}
    else:
        y = onnx_runtime("AveragePool", x, **theirs, count_include_pad=1)
        short = ours | {"ksize": [2, 2, 3], "strides": [2, 1, 2]}
        yield case(relaid(x, "NCDHW", "NDHWC"), **short).gives(relaid(y, "NCDHW", "NDHWC"))
        yield case("f32[n,4,4,4,c]", [2], [2], [0] * 6).infers("f32[n,2,2,2,c]")
    yield case(x, **ours, data_format="NCDHW").gives(y)
    yield case(X, **ours, data_format="NCDHW").fails("shape-mismatch", "`x`")


@cases("MaxPoolWithArgmaxV1")
def test_max_pool_with_argmax(op):
    ours = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 3, 1], "pads": [1, 1, 1, 1]}
    ties = sample(X.shape, i32, 0, 3).astype(f32)
    for x, ceil, dilations in [(X, False, [1, 1]), (ties, True, [2, 1])]:
        theirs = {**ONNX_WINDOW, "pads": [1, 1, 1, 1], "dilations": dilations, "ceil_mode": ceil}
        y, flat = onnx_runtime("MaxPool", x, outputs=2, **theirs)
        pool = {**ours, "dilation": [1, *dilations, 1], "ceil_mode": ceil}
        yield case(x, **pool).gives(y, (flat % 42).astype(i32))
    yield case(x, **pool, dtype=9).gives(y, flat % 42)
    lowest = np.full((1, 1, 1, 1), -np.inf, f32)
    yield case(lowest, **ours).gives(lowest, np.zeros((1, 1, 1, 1), i32))
    yield case(X, **ours, dtype=0).fails("bad-attribute", "dtype")


@cases("Pooling")
def test_caffe_pooling(op):
    window = {"window": [3, 3], "stride": [2, 2], "pad": [1, 1, 1, 1]}
    theirs = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
    yield case(X, **window).gives(onnx_runtime("MaxPool", X, **theirs, ceil_mode=1))
    yield case(X, **window, ceil_mode=1).gives(onnx_runtime("MaxPool", X, **theirs))
    mean = onnx_runtime("AveragePool", X, **theirs, ceil_mode=1, count_include_pad=1)
    yield case(X, **window, mode=1).gives(mean)
    yield case(X, mode=1, global_pooling=True).gives(X.mean((2, 3), keepdims=True))
    yield case(X, mode=2).fails("bad-attribute", "mode")


@cases("AdaptiveAvgPool2d")
def test_adaptive_avg_pool_2d(op):
    def shrink(x, axis, count):
        length = x.shape[axis]
        spans = [range(i * length // count, -(-(i + 1) * length // count)) for i in range(count)]
        return np.stack([x.take(span, axis).mean(axis) for span in spans], axis)

    for size in ([1, 1], [7, 3], [3, 4], [9, 5]):
        y = shrink(shrink(X, 2, size[0]), 3, size[1])
        yield case(X, size).gives(y)
    yield case(X[0], size).gives(y[0])
    yield case(laid_out(nhwc(X), "NHWC"), size).gives(nhwc(y))
    x = np.array([[np.inf, 1, 2, 3, 5]], f32)
    yield case(x, [1, 2]).gives(np.array([[np.inf, 10 / 3]], f32))
    yield case("f32[n,c,h,w]", [2, 3]).infers("f32[n,c,2,3]")
    yield case(X, [2]).fails("bad-attribute", "output_size")
    yield case(X[..., :0], [1, 3]).fails("shape-mismatch", "needs a pixel")


@cases("GlobalAveragePool")
def test_global_average_pool(op):
    yield case(X).gives(X.mean((2, 3), keepdims=True))
    yield case(np.full((1, 1, 4096), 100, f16)).gives(np.full((1, 1, 1), 100, f16))
    yield case("f32[n,c,h,w,d]").infers("f32[n,c,1,1,1]")
    yield case("f32[3]").fails("shape-mismatch")
