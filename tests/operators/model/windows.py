"""Convolution and pooling in any number of spatial axes, by way of channels-first images."""

import numpy as np

from ..arrays import f64, i32
from .precision import in_float64, mean, per_channel


def _windows(x, size, strides, pads, fill, dilations=None):
    """As [n, c, outputs..., taps...]. `pads` has a pair for each spatial axis."""
    rank, dilations = len(size), dilations or [1] * len(size)
    padded = np.pad(x, [(0, 0), (0, 0), *pads], constant_values=fill)
    spans = [(n - 1) * step + 1 for n, step in zip(size, dilations, strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(padded, spans, range(2, 2 + rank))
    return views[(..., *(slice(None, None, step) for step in (*strides, *dilations)))]


def _pairs(pads):
    """From before, after, before, after, ..."""
    return np.reshape(pads, (-1, 2)).tolist()


def _onnx_pairs(pads):
    return np.reshape(pads, (2, -1)).T.tolist()


def _convolve(x, w, bias, strides, pads, dilations, groups):
    windows, rank = _windows(x, w.shape[2:], strides, pads, 0, dilations), x.ndim - 2
    if x.shape[1] != w.shape[1] * groups or not w.size:
        raise ValueError("the channels differ")
    summed = [1, *range(2 + rank, 2 + 2 * rank)], range(1, 2 + rank)
    pairs = zip(np.split(windows, groups, 1), np.split(w, groups), strict=True)
    y = np.moveaxis(np.concatenate([np.tensordot(*pair, summed) for pair in pairs], -1), -1, 1)
    return y + per_channel(bias, y)


def _spread(x, w, bias, strides, pads, dilations, groups):
    """Each tap adds its share of every pixel to the result."""
    if x.shape[1] != w.shape[0] or not w.size or 0 in x.shape[2:]:
        raise ValueError("the channels differ, or the image is empty")
    reach = (np.array(x.shape[2:]) - 1) * strides + 1
    full = reach + (np.array(w.shape[2:]) - 1) * dilations
    y = np.zeros((len(x), w.shape[1] * groups, *full))
    for tap in np.ndindex(w.shape[2:]):
        pairs = zip(np.split(x, groups, 1), np.split(w[(..., *tap)], groups), strict=True)
        share = np.concatenate([np.einsum("nc...,co->no...", *pair) for pair in pairs], 1)
        first = np.multiply(tap, dilations)
        y[(..., *map(slice, first, first + reach, strides))] += share
    before, after = np.transpose(pads)
    if min(full - before - after) < 1:
        raise ValueError("the pads leave nothing")
    return y[(..., *map(slice, before, full - after))] + per_channel(bias, y)


def _in_layout(kernel):
    """`kernel` with GE's attributes. Beside channels-last data, a filter has its taps first."""

    @in_float64
    def apply(x, w, bias=0, *, strides, pads, dilations, groups=1, data_format):
        if data_format[1] == "C":
            return kernel(x, w, bias, strides[2:], _pairs(pads), dilations[2:], groups)
        x, w = np.moveaxis(x, -1, 1), np.moveaxis(w, (-1, -2), (0, 1))
        y = kernel(x, w, bias, strides[1:-1], _pairs(pads), dilations[1:-1], groups)
        return np.moveaxis(y, 1, -1)

    return apply


Conv2D = Conv3D = _in_layout(_convolve)


def DepthwiseConv2D(x, filter, *bias, data_format, **window):
    assert data_format == "NHWC"
    channels, flat = filter.shape[2], filter.reshape(*filter.shape[:2], 1, -1)
    return Conv2D(x, flat, *bias, groups=channels, data_format=data_format, **window)


def Conv2DTransposeD(*operands, input_size, **window):
    (y,) = _in_layout(_spread)(*operands, **window)
    if any(input_size) and tuple(input_size) != y.shape:
        raise ValueError("the size differs")
    return y


def Conv2DTranspose(input_size, *operands, **window):
    return Conv2DTransposeD(*operands, input_size=input_size, **window)


def Conv2DBackpropInputD(filter, x, **attributes):
    return Conv2DTransposeD(x, filter, **attributes)


def Conv2DBackpropInput(input_size, filter, x, **window):
    return Conv2DTransposeD(x, filter, input_size=input_size, **window)


Conv3DTranspose = Conv2DTranspose


def Deconvolution(*operands, strides, **window):
    return _in_layout(_spread)(*operands, strides=[1, 1, *strides], **window)


def OnnxConv(x, w, bias=0, *, strides, pads, dilations, group, **zero_points):
    integers = x.dtype.kind in "iu"
    left = x.astype(f64) - zero_points.get("x_zero_point", 0)
    right = w.astype(f64) - zero_points.get("filter_zero_point", 0)
    y = _convolve(left, right, f64.type(bias), strides, _onnx_pairs(pads), dilations, group)
    return y.astype(i32 if integers else x.dtype)


@in_float64
def OnnxConvTranspose(x, w, bias=0, *, strides, pads, dilations, group):
    return _spread(x, w, bias, strides, _onnx_pairs(pads), dilations, group)


def _pool(how, x, size, strides, pads):
    """`how` is max, mean, padded mean (which counts the padding) or norm."""
    if 0 in x.shape[2:]:
        raise ValueError("the image is empty")
    taps = tuple(range(-len(size), 0))
    if how == "max":
        return _windows(x, size, strides, pads, -np.inf).max(taps)
    sums = _windows(x * x if how == "norm" else x, size, strides, pads, 0).sum(taps)
    counts = _windows(np.ones_like(x), size, strides, pads, how == "padded mean").sum(taps)
    return np.sqrt(sums) if how == "norm" else sums / counts


@in_float64
def MaxPoolV3(x, ksize, strides, pads, padding="CALCULATED", data_format="NCHW"):
    assert padding == "CALCULATED" and data_format[1] == "C"
    return _pool("max", x, ksize[2:], strides[2:], _pairs(pads))


MaxPool3D = MaxPoolV3


@in_float64
def AvgPoolV2(x, ksize, strides, pads, exclusive):
    return _pool("mean" if exclusive else "padded mean", x, ksize[2:], strides[2:], _pairs(pads))


def AvgPool3D(x, count_include_pad, data_format, **window):
    assert data_format == "NCDHW"
    return AvgPoolV2(x, **window, exclusive=not count_include_pad)


def _tensorflow_pool(how):
    @in_float64
    def apply(x, ksize, strides, padding):
        lengths, size, steps = np.array(x.shape[1:3]), ksize[1:3], strides[1:3]
        lacking = ((-(-lengths // steps) - 1) * steps + size - lengths).clip(0)
        pads = [(n // 2, n - n // 2) for n in lacking * (padding == "SAME")]
        return np.moveaxis(_pool(how, np.moveaxis(x, -1, 1), size, steps, pads), 1, -1)

    return apply


MaxPool, AvgPool = map(_tensorflow_pool, ("max", "mean"))


def _onnx_pool(how):
    return in_float64(
        lambda x, kernel_shape, strides, pads: _pool(
            how, x, kernel_shape, strides, _onnx_pairs(pads)
        )
    )


OnnxMaxPool, OnnxAveragePool, OnnxLpPool = map(_onnx_pool, ("max", "mean", "norm"))


@in_float64
def Pooling(x, mode, window, stride, pad, ceil_mode):
    assert ceil_mode == 1, "which rounds down"
    return _pool("padded mean" if mode else "max", x, window, stride, _pairs(pad))


def MaxPoolWithArgmaxV1(x, ksize, strides, pads):
    window = ksize[1:3], strides[1:3], [(n, n) for n in pads[1:3]]
    largest = _pool("max", x.astype(f64), *window)
    places = np.arange(x.shape[2] * x.shape[3]).reshape(1, 1, *x.shape[2:])
    is_largest = _windows(x.astype(f64), *window, -np.inf) == largest[..., None, None]
    firsts = np.where(is_largest, _windows(places, *window, 0), places.size).min((4, 5))
    return largest.astype(x.dtype), firsts.astype(i32)


@in_float64
def AdaptiveAvgPool2d(x, output_size):
    if 0 in x.shape[-2:]:
        raise ValueError("nothing to average")
    for axis, count in zip((-2, -1), output_size, strict=True):
        length = x.shape[axis]
        spans = [
            np.arange(i * length // count, -(-(i + 1) * length // count)) for i in range(count)
        ]
        x = np.concatenate([mean(x.take(span, axis), axis) for span in spans], axis)
    return x


@in_float64
def GlobalAveragePool(x):
    return mean(x, range(2, x.ndim))
