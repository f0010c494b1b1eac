"""Convolution and pooling, with the channels first and any number of spatial axes.

GE lists `pads` axis by axis, while ONNX lists all the befores and then all the afters.
"""

import numpy as np

from .precision import in_float64


def _ge_pairs(pads):
    return list(zip(pads[::2], pads[1::2], strict=True))


def _onnx_pairs(pads):
    return list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True))


def _windows(x, size, strides, pairs, fill, dilations=None):
    """The windows as [n, c, *positions, cell]."""
    dilations = dilations or [1] * len(size)
    padded = np.pad(x, [(0, 0), (0, 0), *pairs], constant_values=fill)
    spans = [(n - 1) * step + 1 for n, step in zip(size, dilations, strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(padded, spans, tuple(range(2, x.ndim)))
    views = views[(..., *(slice(None, None, step) for step in (*strides, *dilations)))]
    return views.reshape(*views.shape[: x.ndim], np.prod(size))


def _mean_of_cells(windows):
    """Padding that is NaN does not count."""
    return np.nansum(windows, -1) / (~np.isnan(windows)).sum(-1)


def _biased(y, bias):
    return y + np.reshape(bias, (-1, *[1] * (y.ndim - 2)))


def _convolve(x, filter, bias, strides, pairs, dilations, groups):
    windows = _windows(x, filter.shape[2:], strides, pairs, 0, dilations)
    filter = filter.reshape(*filter.shape[:2], windows.shape[-1])
    parts = zip(np.split(windows, groups, 1), np.split(filter, groups), strict=True)
    y = np.concatenate([np.tensordot(*part, ([1, -1], [1, 2])) for part in parts], -1)
    return _biased(np.moveaxis(y, -1, 1), bias)


def _spread(x, filter, bias, strides, pairs):
    """A transposed convolution: each cell of `x` adds a copy of the filter to the result."""
    if 0 in x.shape[2:]:
        raise ValueError("an empty image has no cell to spread")
    spans = (np.array(x.shape[2:]) - 1) * strides + 1
    y = np.zeros((len(x), filter.shape[1], *(spans + filter.shape[2:] - 1)))
    for cell in np.ndindex(filter.shape[2:]):
        reached = map(slice, cell, cell + spans, strides)
        y[(..., *reached)] += np.moveaxis(np.tensordot(x, filter[(..., *cell)], (1, 0)), -1, 1)
    y = y[(..., *(slice(before, -after or None) for before, after in pairs))]
    if 0 in y.shape[2:]:
        raise ValueError("the padding leaves nothing")
    return _biased(y, bias)


@in_float64
def Conv2D(x, filter, bias=0, *, strides, pads, dilations, groups, data_format):
    assert data_format in ("NCHW", "NCDHW")
    return _convolve(x, filter, bias, strides[2:], _ge_pairs(pads), dilations[2:], groups)


def DepthwiseConv2D(x, filter, *bias, **options):
    height, width, channels, multiplier = filter.shape
    filter = filter.transpose(2, 3, 0, 1).reshape(channels * multiplier, 1, height, width)
    return Conv2D(x, filter, *bias, **options, groups=channels)


@in_float64
def OnnxConv(x, filter, bias=0, *, strides, pads):
    return _convolve(x, filter, bias, strides, _onnx_pairs(pads), None, 1)


@in_float64
def OnnxConvTranspose(x, filter, bias=0, *, strides, pads):
    return _spread(x, filter, bias, strides, _onnx_pairs(pads))


@in_float64
def Deconvolution(x, filter, bias=0, *, strides, pads):
    return _spread(x, filter, bias, strides, _ge_pairs(pads))


def Conv2DTransposeD(x, filter, *, input_size, strides, pads, data_format):
    assert data_format in ("NCHW", "NCDHW")
    (y,) = Deconvolution(x, filter, strides=strides[2:], pads=pads)
    if any(input_size) and list(input_size) != list(y.shape):
        raise ValueError("only the smallest result is modelled")
    return y


def Conv2DTranspose(input_size, x, filter, **options):
    return Conv2DTransposeD(x, filter, input_size=input_size, **options)


def Conv2DBackpropInputD(filter, out_backprop, **options):
    return Conv2DTransposeD(out_backprop, filter, **options)


def Conv2DBackpropInput(input_size, filter, out_backprop, **options):
    return Conv2DTranspose(input_size, out_backprop, filter, **options)


@in_float64
def MaxPoolV3(x, ksize, strides, pads):
    return _windows(x, ksize[2:], strides[2:], _ge_pairs(pads), -np.inf).max(-1)


@in_float64
def AvgPoolV2(x, ksize, strides, pads, exclusive):
    fill = np.nan if exclusive else 0
    return _mean_of_cells(_windows(x, ksize[2:], strides[2:], _ge_pairs(pads), fill))


def _implied_pads(x, ksize, strides, padding):
    extents, size, steps = (np.array(values[2:]) for values in (x.shape, ksize, strides))
    totals = ((-(-extents // steps) - 1) * steps + size - extents).clip(0) * (padding == "SAME")
    return [side for total in totals for side in (total // 2, total - total // 2)]


def MaxPool(x, ksize, strides, padding, data_format):
    assert data_format in ("NCHW", "NCDHW")
    return MaxPoolV3(x, ksize, strides, _implied_pads(x, ksize, strides, padding))


def AvgPool(x, ksize, strides, padding, data_format):
    assert data_format == "NCHW"
    return AvgPoolV2(x, ksize, strides, _implied_pads(x, ksize, strides, padding), True)


def AvgPool3D(x, ksize, strides, pads, count_include_pad, data_format):
    assert data_format == "NCDHW"
    return AvgPoolV2(x, ksize, strides, pads, not count_include_pad)


@in_float64
def OnnxMaxPool(x, kernel_shape, strides, pads):
    return _windows(x, kernel_shape, strides, _onnx_pairs(pads), -np.inf).max(-1)


@in_float64
def OnnxAveragePool(x, kernel_shape, strides, pads):
    return _mean_of_cells(_windows(x, kernel_shape, strides, _onnx_pairs(pads), np.nan))


@in_float64
def GlobalAveragePool(x):
    return x.sum(tuple(range(2, x.ndim)), keepdims=True) / np.prod(x.shape[2:])


@in_float64
def AdaptiveAvgPool2d(x, output_size):
    for axis, count in enumerate(output_size, 2):
        extent = x.shape[axis]
        spans = [range(i * extent // count, -(-(i + 1) * extent // count)) for i in range(count)]
        x = np.stack([x.take(span, axis).sum(axis) / len(span) for span in spans], axis)
    return x


Conv3D, Conv3DTranspose, MaxPool3D = Conv2D, Conv2DTranspose, MaxPool
