"""The common modes of the neural-network operators, enough for the random graphs."""

import numpy as np

from ..arrays import f32, f64, i8


def _in_float64(function):
    """Computes in float64, and gives every result the type of the first operand."""

    def apply(*operands, **attributes):
        wide = [x.astype(f64) if isinstance(x, np.ndarray) else x for x in operands]
        result = function(*wide, **attributes)
        results = result if isinstance(result, tuple) else [result]
        return [np.asarray(y).astype(operands[0].dtype) for y in results]

    return apply


@_in_float64
def BatchMatMulV2(x1, x2, bias=0, adj_x1=False, adj_x2=False):
    return (x1.swapaxes(-1, -2) if adj_x1 else x1) @ (x2.swapaxes(-1, -2) if adj_x2 else x2) + bias


def MatMul(*operands, transpose_x1=False, transpose_x2=False):
    return BatchMatMulV2(*operands, adj_x1=transpose_x1, adj_x2=transpose_x2)


def Einsum(x, equation):
    return np.einsum(equation, *(member.astype(f64) for member in x)).astype(x[0].dtype)


def _windows(x, size, strides, pads, fill, dilations=(1, 1, 1, 1)):
    """The windows of an NCHW image, as [n, c, rows, columns, window row, window column]."""
    padded = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]], constant_values=fill)
    spans = [(n - 1) * step + 1 for n, step in zip(size, dilations[2:], strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(padded, spans, (2, 3))
    return views[:, :, :: strides[2], :: strides[3], :: dilations[2], :: dilations[3]]


@_in_float64
def Conv2D(x, filter, bias=0, *, strides, pads, dilations, groups, data_format):
    assert data_format == "NCHW"
    windows = _windows(x, filter.shape[2:], strides, pads, 0, dilations)
    pairs = zip(np.split(windows, groups, 1), np.split(filter, groups), strict=True)
    y = np.concatenate([np.einsum("nchwij,ocij->nohw", *pair) for pair in pairs], 1)
    return y + np.reshape(bias, (-1, 1, 1))


@_in_float64
def MaxPoolV3(x, ksize, strides, pads):
    return _windows(x, ksize[2:], strides, pads, -np.inf).max((4, 5))


@_in_float64
def AvgPoolV2(x, ksize, strides, pads, exclusive):
    return np.nanmean(_windows(x, ksize[2:], strides, pads, np.nan if exclusive else 0), (4, 5))


def ResizeNearestNeighborV2(x, size):
    for axis, length in enumerate(size, 1):
        x = x.take(np.arange(length) * x.shape[axis] // length, axis)
    return x


@_in_float64
def BNInfer(x, *statistics, epsilon):
    scale, offset, mean, variance = (v.reshape(-1, *[1] * (x.ndim - 2)) for v in statistics)
    return (x - mean) / np.sqrt(variance + epsilon) * scale + offset


def _row_mean(x):
    return x.sum(-1, keepdims=True) / np.float64(x.shape[-1])


@_in_float64
def LayerNormV3(x, gamma, beta, begin_norm_axis, begin_params_axis, epsilon):
    assert begin_norm_axis == begin_params_axis == -1
    rstd = 1 / np.sqrt(_row_mean((x - _row_mean(x)) ** 2) + epsilon)
    return (x - _row_mean(x)) * rstd * gamma + beta, _row_mean(x), rstd


@_in_float64
def RmsNorm(x, gamma, epsilon):
    rstd = 1 / np.sqrt(_row_mean(x * x) + epsilon)
    return x * rstd * gamma, rstd


@_in_float64
def MseLoss(predict, label, reduction):
    squares = (predict - label) ** 2
    mean = squares.sum() / np.float64(squares.size)
    return {"none": squares, "sum": squares.sum(), "mean": mean}[reduction]


@_in_float64
def RotaryMul(x, r1, r2):
    a, b = np.split(x, 2, -1)
    return x * r1 + np.concatenate([-b, a], -1) * r2


@_in_float64
def PromptFlashAttention(query, key, value, *, num_heads, scale_value, input_layout, sparse_mode):
    assert input_layout == "BNSD" and sparse_mode in (0, 2)
    if not 0 < num_heads == query.shape[1] == key.shape[1] == value.shape[1]:
        raise ValueError("the heads differ")
    weights = np.exp(query @ key.swapaxes(2, 3) * scale_value)
    weights = np.tril(weights) if sparse_mode == 2 else weights
    return weights / weights.sum(-1, keepdims=True) @ value


def AscendQuant(x, scale, offset):
    return np.clip(np.rint(x.astype(f64) * scale + offset), -128, 127).astype(i8)


def AscendAntiQuant(x, scale, offset):
    return ((x.astype(f64) + offset) * scale).astype(f32)


def TransData(src, src_format, dst_format):
    assert (src_format, dst_format) == ("NCHW", "NC1HWC0")
    (n, c, h, w), block = src.shape, 32 if src.itemsize == 1 else 16
    padded = np.pad(src, [(0, 0), (0, -c % block), (0, 0), (0, 0)])
    return padded.reshape(n, -(-c // block), block, h, w).transpose(0, 1, 3, 4, 2)


def HcomAllReduce(x, reduction, group):
    """With a single rank."""
    return x


def Identity(x):
    return x


IdentityN = TensorMove = StopGradient = Identity
MatMulV2, BatchMatMul = MatMul, BatchMatMulV2
