"""Conversions to and from 8-bit integers, and their products."""

import numpy as np

from ..arrays import f32, f64, i8, i32


def _saturated(x, dtype):
    return np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def AscendQuant(x, scale, offset):
    return _saturated(np.rint(x.astype(f64) * scale + offset), i8)


def AscendAntiQuant(x, scale, offset):
    return ((x.astype(f64) + offset) * scale).astype(f32)


def AscendDequant(x, deq_scale, relu_flag):
    return (x * deq_scale.astype(f64)).clip(0 if relu_flag else -np.inf).astype(f32)


def AscendRequant(x, req_scale, relu_flag):
    scale = req_scale.astype(np.uint32).view(f32)
    return _saturated(np.rint(AscendDequant(x, scale, relu_flag)), i8)


def OnnxQuantizeLinear(x, scale, zero_point):
    return _saturated(np.rint(x.astype(f64) / scale) + zero_point, zero_point.dtype)


def Quantize(x, scales, zero_points, dtype):
    assert dtype == ("torch.qint8" if zero_points.dtype == i8 else "torch.quint8")
    return OnnxQuantizeLinear(x, scales.reshape(()), zero_points.reshape(()))


def OnnxDequantizeLinear(x, scale, zero_point):
    return ((x.astype(f64) - zero_point) * scale).astype(scale.dtype)


def OnnxMatMulInteger(a, b, a_zero_point, b_zero_point):
    return (a.astype(i32) - a_zero_point) @ (b.astype(i32) - b_zero_point)


def QuantBatchMatmulV3(x1, x2, scale, bias, dtype):
    assert dtype == 1, "float16"
    bias = np.broadcast_to(bias, x2.shape[-1:])
    return ((x1.astype(i32) @ x2 + bias) * scale.astype(f64)).astype(np.float16)
