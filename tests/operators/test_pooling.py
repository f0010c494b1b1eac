import numpy as np

from .arrays import f16, f32, f64, i8, i32, i64, ints, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out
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
    yield case(x[0], **pool, dtype=9).gives(y[0], flat[0] % 42)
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


SMALL = sample((2, 2, 5, 4))


@cases("MaxPoolExt2", "MaxPoolV2")
def test_other_forms_of_max_pool(op):
    def pool(x, ksize, strides, *modes):
        lists = [const(ints(v, i32)) if op == "MaxPoolV2" else v for v in (ksize, strides)]
        return case(x, *lists, *modes)

    x, theirs = nhwc(SMALL), {"MaxPoolExt2": "MaxPool"}.get(op, op)
    for padding in ("VALID", "SAME"):
        code = f"tf.raw_ops.{theirs}(input=x, ksize=[1, 3, 2, 1], strides=[1, 2, 3, 1], padding=p)"
        y = tensorflow(code, x=x, p=padding)
        yield pool(x, [1, 3, 2, 1], [1, 2, 3, 1], padding).gives(y)
    yield pool(SMALL, *WINDOW.values(), "SAME", "NCHW").gives(relaid(y, "NHWC", "NCHW"))
    yield pool("f32[n,8,8,3]", [1, 2, 2, 1], [1, 2, 2, 1], "VALID").infers("f32[n,4,4,3]")
    yield pool(x, [2, 3, 2, 1], [1, 2, 3, 1], "SAME").fails("bad-attribute", "`ksize`")


@cases("MaxPoolWithArgmax")
def test_tensorflow_argmax(op):
    x, window = nhwc(SMALL).round(), ([1, 3, 2, 1], [1, 2, 1, 1])
    for padding in ("VALID", "SAME"):
        code = "tf.raw_ops.MaxPoolWithArgmax(input=x, ksize=w[0], strides=w[1], padding=p)"
        y, argmax = tensorflow(code, x=x, w=window, p=padding)
        yield case(x, *window, padding, Targmax=9).gives(y, argmax)
    x, y, argmax = (relaid(array, "NHWC", "NCHW") for array in (x, y, argmax))
    yield case(laid_out(x, "NCHW"), *window, "SAME", Targmax=3).gives(y, argmax.astype(i32))
    yield case("f32[n,8,8,3]", *window, "SAME").infers("f32[n,4,8,3]", "i64[n,4,8,3]")
    yield case(x, *window, "SAME", Targmax=0).fails("bad-attribute", "`Targmax`")


@cases("MaxPoolWithArgmaxV2")
def test_max_pool_with_argmax_v2(op):
    code = "F.max_pool2d_with_indices(x, (3, 2), (2, 3), (1, 0), (1, 2), ceil_mode=True)"
    y, argmax = torch(code, x=SMALL)
    window = {**WINDOW, "pads": [1, 1, 1, 0], "dilation": [1, 1, 1, 2], "ceil_mode": True}
    yield case(SMALL, **window).gives(y, argmax.astype(i32))
    yield case("f16[n,2,5,4]", **window, dtype=9).infers("f16[n,2,3,2]", "i64[n,2,3,2]")
    yield case(SMALL, **window | {"ksize": [1, 3, 2, 1]}).fails("bad-attribute", "`ksize`")


@cases("MaxPool3DWithArgmax", "MaxPool3DWithArgmaxV2")
def test_max_pool_3d_with_argmax(op):
    x, window = sample((1, 2, 3, 4, 5)).round(), ([2, 3, 2], [1, 2, 2], [1, 1, 0])
    wide = {"dtype": 9} if op.endswith("V2") else {"argmax_type": "index_int64"}
    y, argmax = torch("F.max_pool3d_with_indices(x, *w, (1, 1, 2), True)", x=x, w=window)
    yield case(x, *window, [1, 1, 2], True, **wide).gives(y, argmax)
    longer = [1, 2, 3, 2, 1], [1, 1, 2, 2, 1], [1, 1, 1, 1, 0, 0], [1, 1, 1, 2, 1]
    x, y, argmax = (relaid(array, "NCDHW", "NDHWC") for array in (x, y, argmax))
    yield case(x, *longer, True, "NDHWC").gives(y, argmax.astype(i32))
    yield case("f32[n,2,3,4,5]", *window).infers("f32[n,2,4,2,2]", "i32[n,2,4,2,2]")
    yield case(x, *window[:2], [0, 0]).fails("bad-attribute", "`pads`")


@cases("AvgPool1D", "AvgPool1DD")
def test_avg_pool_1d(op):
    def pool(x, *window):
        return case(x, *[np.ones(1, f32)] * (op == "AvgPool1DD"), *window)

    x = sample((2, 3, 8))
    for rounds_up, counts in [(False, False), (True, False), (True, True)]:
        y = torch("F.avg_pool1d(x, 3, 2, 1, up, counts)", x=x, up=rounds_up, counts=counts)
        yield pool(x, 3, 2, [1, 1], rounds_up, counts).gives(y)
    yield pool(x[:, :, None], 3, 2, [1, 1], True, True).gives(y[:, :, None])
    yield pool(ints([[[1, 2, -4, -5]]], i32), 2, 2, [1, 1]).gives(ints([[[1, -1, -5]]], i32))
    yield pool("f16[n,3,8]", 2, 2, [0, 0]).infers("f16[n,3,4]")
    yield pool(x, 2, 2, [0]).fails("bad-attribute", "`pads`")


@cases("AvgPool3DD")
def test_avg_pool_3d_twin(op):
    x, window = (
        sample((1, 2, 3, 4, 5)),
        {"ksize": [2, 3, 2], "strides": [2], "pads": [1, 1, 1, 1, 0, 0]},
    )
    y = torch("F.avg_pool3d(x, (2, 3, 2), 2, (1, 1, 0), True, False)", x=x)
    yield case(x, **window, ceil_mode=True, count_include_pad=False, data_format="NCDHW").gives(y)
    yield case("f32[n,3,4,5,2]", **window).infers("f32[n,2,2,2,2]")
    yield case(x[0], **window).fails("shape-mismatch", "`x`")
