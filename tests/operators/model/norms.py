"""Normalisations, with the channels on axis 1, and losses."""

import numpy as np

from ..arrays import f32, f64
from .precision import in_float64, mean, per_channel


def _standardize(x, axes, epsilon):
    """The result, the mean, the variance and the reciprocal of the deviation."""
    centre = mean(x, axes)
    variance = mean((x - centre) ** 2, axes)
    rstd = 1 / np.sqrt(variance + epsilon)
    return (x - centre) * rstd, centre, variance, rstd


@in_float64
def BNInfer(x, *statistics, epsilon):
    scale, offset, centre, variance = (per_channel(v, x) for v in statistics)
    return (x - centre) / np.sqrt(variance + epsilon) * scale + offset


@in_float64
def BatchNorm(x, scale, offset, epsilon, data_format):
    assert data_format == "NCHW"
    y, centre, variance, _ = _standardize(x, (0, 2, 3), epsilon)
    count = f64.type(x.shape[0] * x.shape[2] * x.shape[3])
    centre, variance = centre.ravel(), variance.ravel()
    y = y * per_channel(scale, x) + per_channel(offset, x)
    return y, centre, variance * count / (count - 1), centre, variance, [0]


@in_float64
def BNTrainingReduce(x):
    return x.sum((0, 2, 3)), (x * x).sum((0, 2, 3))


def _layer_norm(third):
    @in_float64
    def apply(x, gamma, beta, begin_norm_axis, begin_params_axis, epsilon):
        assert begin_norm_axis == begin_params_axis == -1
        parts = _standardize(x, -1, epsilon)
        return parts[0] * gamma + beta, parts[1], parts[third]

    return apply


LayerNorm, LayerNormV3 = _layer_norm(2), _layer_norm(3)


def LayerNormV4(x, normalized_shape, gamma, beta, epsilon):
    if tuple(normalized_shape) != x.shape[-1:]:
        raise ValueError("the shape differs")
    return LayerNormV3(x, gamma, beta, -1, -1, epsilon)


@in_float64
def RmsNorm(x, gamma, epsilon):
    rstd = 1 / np.sqrt(mean(x * x, -1) + epsilon)
    return x * rstd * gamma, rstd


def AddRmsNorm(x1, x2, gamma, epsilon):
    return *RmsNorm(x1 + x2, gamma, epsilon), x1 + x2


def _group_norm(third):
    @in_float64
    def apply(x, gamma, beta, num_groups, eps):
        parts = _standardize(x.reshape(len(x), num_groups, -1), 2, eps)
        y = parts[0].reshape(x.shape) * per_channel(gamma, x) + per_channel(beta, x)
        return y, parts[1][..., 0], parts[third][..., 0]

    return apply


GroupNorm, GroupNormV2 = _group_norm(2), _group_norm(3)


@in_float64
def InstanceNorm(x, gamma, beta, data_format, epsilon):
    assert data_format == "NCHW"
    y, centre, variance, _ = _standardize(x, (2, 3), epsilon)
    return y * per_channel(gamma, x) + per_channel(beta, x), centre, variance


@in_float64
def L2Normalize(x, axis, eps):
    return x / np.sqrt(np.maximum((x * x).sum(tuple(axis), keepdims=True), eps))


@in_float64
def LRN(x, depth_radius=5, bias=1.0, alpha=1.0, beta=0.5):
    channels = np.arange(x.shape[1])
    near = abs(channels[:, None] - channels) <= depth_radius
    return x / (bias + alpha * np.einsum("nc...,cd->nd...", x * x, near)) ** beta


def _reduced(losses, total, reduction):
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / f64.type(total)}[reduction]


@in_float64
def MseLoss(predict, label, reduction):
    squares = (predict - label) ** 2
    return _reduced(squares, squares.size, reduction)


def NLLLoss(x, target, weight, reduction):
    if len(x) != len(target) or x.shape[1] != len(weight):
        raise ValueError("the shapes differ")
    weights = weight.astype(f64)[target]
    losses = -x[np.arange(len(x)), target] * weights
    return _reduced(losses, weights.sum(), reduction).astype(f32), weights.sum().astype(f32)


@in_float64
def SoftmaxCrossEntropyWithLogits(features, labels):
    logs = features - np.logaddexp.reduce(features, -1, keepdims=True)
    return -(labels * logs).sum(-1), np.exp(logs) - labels
