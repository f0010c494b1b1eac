"""Matrix products, and the operators that pass values on."""

import numpy as np

from ..arrays import f64
from .precision import in_float64


@in_float64
def BatchMatMulV2(x1, x2, bias=0, adj_x1=False, adj_x2=False):
    return (x1.swapaxes(-1, -2) if adj_x1 else x1) @ (x2.swapaxes(-1, -2) if adj_x2 else x2) + bias


def MatMul(*operands, transpose_x1=False, transpose_x2=False):
    return BatchMatMulV2(*operands, adj_x1=transpose_x1, adj_x2=transpose_x2)


MatMulV2, BatchMatMul = MatMul, BatchMatMulV2


@in_float64
def GEMM(a, b, c, alpha, beta):
    return alpha * a @ b + beta * c


@in_float64
def FullyConnection(x, w, b, num_output):
    return x.reshape(len(x), np.prod(x.shape[1:])) @ w.reshape(num_output, -1).T + b


def Einsum(x, equation):
    return np.einsum(equation, *(member.astype(f64) for member in x)).astype(x[0].dtype)


@in_float64
def OnnxDet(x):
    return np.linalg.det(x)


def TransData(src, src_format, dst_format):
    assert (src_format, dst_format) == ("NCHW", "NC1HWC0")
    (n, c, h, w), block = src.shape, 32 if src.itemsize == 1 else 16
    padded = np.pad(src, [(0, 0), (0, -c % block), (0, 0), (0, 0)])
    return padded.reshape(n, -(-c // block), block, h, w).transpose(0, 1, 3, 4, 2)


def Identity(x, **_group_of_one_rank):
    return x


IdentityN = TensorMove = StopGradient = Identity
HcomAllReduce = HcomAllGather = HcomAllToAll = HcomBroadcast = HcomReduceScatter = Identity
