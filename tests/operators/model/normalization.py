"""The normalisations, with the channels on axis 1."""

import numpy as np

from .precision import in_float64


@in_float64
def BNInfer(x, *statistics, epsilon):
    scale, offset, mean, variance = (v.reshape(-1, *[1] * (x.ndim - 2)) for v in statistics)
    return (x - mean) / np.sqrt(variance + epsilon) * scale + offset


def _row_mean(x):
    return x.sum(-1, keepdims=True) / np.float64(x.shape[-1])


@in_float64
def LayerNormV3(x, gamma, beta, begin_norm_axis, begin_params_axis, epsilon):
    assert begin_norm_axis == begin_params_axis == -1
    rstd = 1 / np.sqrt(_row_mean((x - _row_mean(x)) ** 2) + epsilon)
    return (x - _row_mean(x)) * rstd * gamma + beta, _row_mean(x), rstd


@in_float64
def RmsNorm(x, gamma, epsilon):
    rstd = 1 / np.sqrt(_row_mean(x * x) + epsilon)
    return x * rstd * gamma, rstd


def _moments(x, axes):
    count = np.float64(np.prod([x.shape[axis] for axis in axes]))
    mean = x.sum(axes, keepdims=True) / count
    return mean, ((x - mean) ** 2).sum(axes, keepdims=True) / count


def _channelwise(y, gamma, beta):
    shape = (-1, *[1] * (y.ndim - 2))
    return y * gamma.reshape(shape) + beta.reshape(shape)


@in_float64
def LayerNorm(x, gamma, beta, **options):
    return LayerNormV3(x, gamma, beta, **options)[0], *_moments(x, (-1,))


def LayerNormV4(x, normalized_shape, gamma, beta, epsilon):
    if list(normalized_shape) != [x.shape[-1]]:
        raise ValueError("only the last axis is modelled")
    return LayerNormV3(x, gamma, beta, -1, -1, epsilon)


def AddRmsNorm(x1, x2, gamma, epsilon):
    return *RmsNorm(x1 + x2, gamma, epsilon), x1 + x2


@in_float64
def BatchNorm(x, scale, offset, mean, variance, *, epsilon, data_format, is_training):
    assert data_format == "NCHW" and not is_training
    (y,) = BNInfer(x, scale, offset, mean, variance, epsilon=epsilon)
    return y, mean, variance, mean, variance, np.zeros(1)


@in_float64
def BNTrainingReduce(x):
    return x.sum((0, 2, 3)), (x * x).sum((0, 2, 3))


@in_float64
def InstanceNorm(x, gamma, beta, data_format, epsilon):
    assert data_format == "NCHW"
    mean, variance = _moments(x, (2, 3))
    return _channelwise((x - mean) / np.sqrt(variance + epsilon), gamma, beta), mean, variance


@in_float64
def GroupNorm(x, gamma, beta, num_groups, eps):
    groups = x.reshape(len(x), num_groups, -1)
    mean, variance = _moments(groups, (2,))
    y = ((groups - mean) / np.sqrt(variance + eps)).reshape(x.shape)
    return _channelwise(y, gamma, beta), mean[..., 0], variance[..., 0]


@in_float64
def GroupNormV2(x, gamma, beta, num_groups, eps):
    y, mean, variance = GroupNorm(x, gamma, beta, num_groups=num_groups, eps=eps)
    return y, mean, 1 / np.sqrt(variance + eps)


@in_float64
def L2Normalize(x, axis, eps):
    return x / np.sqrt(np.maximum((x * x).sum(tuple(axis), keepdims=True), eps))


@in_float64
def LRN(x, depth_radius=5, alpha=1.0, beta=0.5):
    channels = np.arange(x.shape[1])
    near = abs(channels[:, None] - channels) <= depth_radius
    return x / (1 + alpha * np.einsum("nchw,cd->ndhw", x * x, near)) ** beta
