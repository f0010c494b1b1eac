"""Products, losses, attention and the operators that pass data on, in their common modes."""

import numpy as np

from ..arrays import f64
from .precision import in_float64


@in_float64
def BatchMatMulV2(x1, x2, bias=0, adj_x1=False, adj_x2=False):
    return (x1.swapaxes(-1, -2) if adj_x1 else x1) @ (x2.swapaxes(-1, -2) if adj_x2 else x2) + bias


def MatMul(*operands, transpose_x1=False, transpose_x2=False):
    return BatchMatMulV2(*operands, adj_x1=transpose_x1, adj_x2=transpose_x2)


def Einsum(x, equation):
    return np.einsum(equation, *(member.astype(f64) for member in x)).astype(x[0].dtype)


@in_float64
def MseLoss(predict, label, reduction):
    squares = (predict - label) ** 2
    mean = squares.sum() / np.float64(squares.size)
    return {"none": squares, "sum": squares.sum(), "mean": mean}[reduction]


@in_float64
def RotaryMul(x, r1, r2):
    a, b = np.split(x, 2, -1)
    return x * r1 + np.concatenate([-b, a], -1) * r2


@in_float64
def PromptFlashAttention(query, key, value, *, num_heads, scale_value, input_layout, sparse_mode):
    assert input_layout == "BNSD" and sparse_mode in (0, 2)
    if not 0 < num_heads == query.shape[1] == key.shape[1] == value.shape[1]:
        raise ValueError("the heads differ")
    weights = np.exp(query @ key.swapaxes(2, 3) * scale_value)
    weights = np.tril(weights) if sparse_mode == 2 else weights
    return weights / weights.sum(-1, keepdims=True) @ value


def TransData(src, src_format, dst_format):
    assert (src_format, dst_format) == ("NCHW", "NC1HWC0")
    (n, c, h, w), block = src.shape, 32 if src.itemsize == 1 else 16
    padded = np.pad(src, [(0, 0), (0, -c % block), (0, 0), (0, 0)])
    return padded.reshape(n, -(-c // block), block, h, w).transpose(0, 1, 3, 4, 2)


def HcomAllReduce(x, reduction, group):
    """With a single rank."""
    return x


def HcomAllGather(x, **_single_rank):
    return x


def HcomBroadcast(x, **_single_rank):
    return list(x)


@in_float64
def GEMM(a, b, c, alpha, beta):
    return alpha * (a @ b) + beta * c


@in_float64
def FullyConnection(x, w, b, num_output):
    return x.reshape(len(x), w.shape[1]) @ w.reshape(num_output, -1).T + b


@in_float64
def OnnxDet(x):
    return np.linalg.det(x)


@in_float64
def OnnxLogCumSumExp(x, axis):
    return np.logaddexp.accumulate(x, axis)


@in_float64
def SwiGlu(x, dim):
    a, b = np.split(x, 2, dim)
    return a / (1 + np.exp(-a)) * b


@in_float64
def SoftmaxCrossEntropyWithLogits(features, labels):
    logs = features - np.logaddexp.reduce(features, 1, keepdims=True)
    return -(labels * logs).sum(1), np.exp(logs) - labels


@in_float64
def NLLLoss(x, target, weight, reduction):
    classes = target.astype(int)
    weights = weight[classes]
    losses = -np.take_along_axis(x, classes[:, None], 1)[:, 0] * weights
    reduced = {"none": losses, "sum": losses.sum(), "mean": losses.sum() / weights.sum()}
    return reduced[reduction], weights.sum()


def IncreFlashAttention(query, key, value, *, num_key_value_heads, **options):
    if query.shape[2] != 1:
        raise ValueError("it takes one query position")
    repeats = options["num_heads"] // num_key_value_heads
    shared = (cache.repeat(repeats, 1) for (cache,) in (key, value))
    return PromptFlashAttention(query, *shared, **options, sparse_mode=0)


def Identity(x):
    return x


IdentityN = TensorMove = StopGradient = Identity
MatMulV2, BatchMatMul = MatMul, BatchMatMulV2
HcomAllToAll = HcomReduceScatter = HcomAllGather
RotaryPositionEmbedding = RotaryMul
