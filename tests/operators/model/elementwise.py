"""Arithmetic, unary, logic and activation operators. Floats are computed in float64."""

import functools
import math
import operator

import numpy as np

from ..arrays import FLOATS, NUMPY_TYPE, bf16, boolean, f16, f32, f64


def common_type(*operands):
    """PyTorch's promotion: a float beats any integer, and is never widened by one."""
    types = {x.dtype for x in operands}
    floats = types.intersection(FLOATS)
    if not floats:
        return np.result_type(*types)
    if {f16, bf16} <= floats:
        floats.add(f32)
    return max(floats, key=lambda t: t.itemsize)


def convert(x, dtype):
    x = np.asarray(x)
    if x.dtype not in FLOATS or dtype in FLOATS or dtype == boolean:
        return x.astype(dtype)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    saturate = lambda v: 0 if math.isnan(v) else int(min(max(v, least), most))  # noqa: E731
    return np.array([saturate(v) for v in x.astype(f64).ravel().tolist()], dtype).reshape(x.shape)


def _exactly(function, dtype, *operands):
    """Applies `function` to Python integers, and wraps the results into `dtype`."""
    arrays = np.broadcast_arrays(*operands)
    values = [function(*row) for row in zip(*(x.ravel().tolist() for x in arrays), strict=True)]
    if dtype == boolean:
        return np.array(values, bool).reshape(arrays[0].shape)
    return np.array([v % 2**64 for v in values], np.uint64).astype(dtype).reshape(arrays[0].shape)


def _arithmetic(on_floats, on_integers=None):
    def apply(*operands):
        dtype = common_type(*operands)
        operands = [x.astype(dtype) for x in operands]
        if dtype in FLOATS:
            return np.asarray(on_floats(*(x.astype(f64) for x in operands))).astype(dtype)
        return _exactly(on_integers or on_floats, dtype, *operands)

    return apply


def _real(function):
    """A function of floats. Integers give float32."""

    def apply(x, **attributes):
        result = np.asarray(function(x.astype(f64), **attributes))
        return result.astype(x.dtype if x.dtype in FLOATS else f32)

    return apply


def _keeping_type(function):
    return lambda x, **attributes: convert(function(x.astype(f64), **attributes), x.dtype)


def _truncated(a, b):
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _integer_power(a, b):
    return pow(a, b, 2**64) if b >= 0 else (a ** (b % 2) if abs(a) == 1 else 0)


Add = AddV2 = _arithmetic(operator.add)
Sub = _arithmetic(operator.sub)
Mul = _arithmetic(operator.mul)
Div = _arithmetic(np.divide, _truncated)
FloorDiv = _arithmetic(lambda a, b: np.floor(a / b), lambda a, b: a // b if b else 0)
DivNoNan = _arithmetic(lambda a, b: np.where(b == 0, 0, a / b), _truncated)
Mod = TruncateMod = _arithmetic(np.fmod, lambda a, b: a - b * _truncated(a, b))
FloorMod = _arithmetic(np.mod, lambda a, b: a % b if b else a)
Pow = _arithmetic(np.float_power, _integer_power)
Maximum = _arithmetic(np.maximum, max)
Minimum = _arithmetic(np.minimum, min)
SquaredDifference = _arithmetic(lambda a, b: (a - b) ** 2)
Atan2 = _arithmetic(np.arctan2)
AxpyV2 = _arithmetic(lambda x1, x2, alpha: x1 + alpha * x2)
Addcmul = _arithmetic(lambda x, x1, x2, value: x + value * x1 * x2)
Addcdiv = _arithmetic(
    lambda x, x1, x2, value: x + value * (x1 / x2),
    lambda x, x1, x2, value: x + value * _truncated(x1, x2),
)
Lerp = _arithmetic(lambda start, end, weight: start + weight * (end - start))


def TruncateDiv(x1, x2):
    quotient = Div(x1, x2)
    return np.trunc(quotient) if quotient.dtype in FLOATS else quotient


def RealDiv(x1, x2):
    return Div(x1.astype(f32), x2) if common_type(x1, x2) == boolean else Div(x1, x2)


def AddN(x):
    return _arithmetic(lambda *terms: sum(terms[1:], terms[0]))(*x)


def _with_number(function, number, *operands):
    dtype = common_type(*operands)
    number = float(np.float32(number))
    if dtype in FLOATS or not number.is_integer():
        return convert(function(number, *(x.astype(dtype).astype(f64) for x in operands)), dtype)
    return _exactly(functools.partial(function, int(number)), dtype, *operands)


def Adds(x, value):
    return _with_number(operator.add, value, x)


def Muls(x, value):
    return _with_number(operator.mul, value, x)


def Axpy(x1, x2, alpha):
    return _with_number(lambda alpha, a, b: a + alpha * b, alpha, x1, x2)


def BiasAdd(x, bias, data_format="NHWC"):
    trailing = x.ndim - 2 if data_format.startswith("NC") else 0
    return Add(x, bias.reshape(bias.shape + (1,) * trailing))


def ClipByValue(x, low, high):
    return Minimum(Maximum(x, low), high)


ClipByValueV2 = ClipByValue


def Cast(x, dst_type):
    return convert(x, NUMPY_TYPE[dst_type])


def CastLike(x, target):
    return convert(x, target.dtype)


def Bitcast(x, type):
    dtype = NUMPY_TYPE[type]
    shape = x.shape[:-1] if dtype.itemsize > x.itemsize else x.shape
    if dtype.itemsize < x.itemsize:
        shape = (*shape, x.itemsize // dtype.itemsize)
    return np.frombuffer(x.tobytes(), dtype).reshape(shape)


ZerosLike, OnesLike = np.zeros_like, np.ones_like
Neg = _arithmetic(operator.neg)
Abs = _arithmetic(abs)
Sign = _arithmetic(np.sign, lambda x: (x > 0) - (x < 0))
Square = _arithmetic(lambda x: x * x)
Trunc = _arithmetic(np.trunc, int)
_erf = np.vectorize(math.erf, otypes=[f64])
Reciprocal, Sqrt, Expm1, Log1p, Erf = map(_real, (np.reciprocal, np.sqrt, np.expm1, np.log1p, _erf))
Floor, Ceil, Rint = map(_real, (np.floor, np.ceil, np.rint))
Sin, Cos, Tan, Sinh, Cosh, Tanh = map(_real, (np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh))
Asin, Acos, Atan = map(_real, (np.arcsin, np.arccos, np.arctan))
Asinh, Acosh, Atanh = map(_real, (np.arcsinh, np.arccosh, np.arctanh))
Rsqrt = _real(lambda x: 1 / np.sqrt(x))
Power = _real(lambda x, power=1.0, scale=1.0, shift=0.0: np.power(scale * x + shift, power))


@_real
def Exp(x, base=-1.0, scale=1.0, shift=0.0):
    return np.power(math.e if base == -1 else base, scale * x + shift)


@_real
def Log(x, base=-1.0, scale=1.0, shift=0.0):
    return np.log(scale * x + shift if shift else scale * x) / (1 if base == -1 else np.log(base))


def Round(x, decimals=0):
    if x.dtype not in FLOATS:
        return _exactly(lambda value: round(value, decimals), x.dtype, x)
    return np.round(x.astype(f64), decimals).astype(x.dtype)


@_real
def NanToNum(x, nan, posinf, neginf):
    return np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)


def _promoted(function):
    return lambda *operands: function(*(x.astype(common_type(*operands)) for x in operands))


Equal, NotEqual, Less = map(_promoted, (np.equal, np.not_equal, np.less))
LessEqual, Greater, GreaterEqual = map(_promoted, (np.less_equal, np.greater, np.greater_equal))
IsNan, IsInf, IsFinite = np.isnan, np.isinf, np.isfinite
LogicalAnd, LogicalOr, LogicalNot = np.logical_and, np.logical_or, np.logical_not
BitwiseAnd, BitwiseOr, BitwiseXor = map(_promoted, (np.bitwise_and, np.bitwise_or, np.bitwise_xor))
Invert = np.invert
LeftShift = _arithmetic(lambda x, count: x << (count if 0 <= count < 64 else 64))
RightShift = _arithmetic(lambda x, count: x >> (count if 0 <= count < 64 else 64))


def IsPosInf(x):
    return x.astype(f64) == np.inf


def IsNegInf(x):
    return x.astype(f64) == -np.inf


def SelectV2(condition, then, otherwise):
    return _promoted(functools.partial(np.where, condition))(then, otherwise)


def Select(condition, x1, x2):
    return SelectV2(condition.reshape(condition.shape + (1,) * (x1.ndim - condition.ndim)), x1, x2)


def MaskedFill(x, mask, value):
    return np.where(mask, convert(value, x.dtype), x)


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _gelu(x, approximate=False):
    inner = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    return x * (1 + (inner if approximate else _erf(x / math.sqrt(2)))) / 2


def _elu(x, alpha=1.0, scale=1.0, input_scale=1.0):
    return scale * np.where(x > 0, x, alpha * np.expm1(input_scale * x))


_SIXTH = float(np.float32(0.16666666))
Relu = _arithmetic(lambda x: np.maximum(x, 0), lambda x: max(x, 0))
Relu6 = _arithmetic(lambda x: np.clip(x, 0, 6), lambda x: min(max(x, 0), 6))
LeakyRelu = _real(lambda x, negative_slope=0.0: np.where(x > 0, x, negative_slope * x))
ThresholdedRelu = _real(lambda x, alpha=1.0: np.where(x > alpha, x, 0))
Elu = _real(_elu)
Selu = _keeping_type(lambda x: _elu(x, 1.6732632423543772, 1.0507009873554805))
CeluV2 = _real(lambda x, alpha=1.0: _elu(x, alpha, 1, 1 / alpha))
Sigmoid = _real(_sigmoid)
Softplus = _real(lambda x: np.logaddexp(0, x))
LogSigmoid = _real(lambda x: -np.logaddexp(0, -x))
Softsign = _real(lambda x: x / (1 + abs(x)))
Swish = _real(lambda x, scale=1.0: x * _sigmoid(scale * x))
FastGelu = _real(lambda x: x * _sigmoid(1.702 * x))
HardSigmoid = _real(lambda x, alpha=_SIXTH, beta=0.5: np.clip(alpha * x + beta, 0, 1))
HardSwish = _real(lambda x: x * np.clip(x + 3, 0, 6) / 6)
Mish = _real(lambda x: x * np.tanh(np.logaddexp(0, x)))
Gelu = _real(_gelu)


@_real
def Shrink(x, lambd=0.5, bias=0.0):
    return np.where(x < -lambd, x + bias, np.where(x > lambd, x - bias, 0))


def PRelu(x, weight):
    if weight.ndim == 1:
        weight = weight.reshape(weight.shape + (1,) * max(x.ndim - 2, 0))
    return np.where(x > 0, x, Mul(x, weight)).reshape(x.shape)


@_real
def GLU(x, dim=-1):
    a, b = np.split(x, 2, dim)
    return a * _sigmoid(b)


@_real
def SwiGlu(x, dim=-1):
    a, b = np.split(x, 2, dim)
    return a * _sigmoid(a) * b


def GeGluV2(x, dim=-1, approximate=1, activate_left=False):
    plain, gated = np.split(x.astype(f64), 2, dim)[:: -1 if activate_left else 1]
    gated = _gelu(gated, approximate)
    return (plain * gated).astype(x.dtype), gated.astype(x.dtype)


def _log_softmax(x, axes=(-1,)):
    shifted = x - x.max(tuple(axes), keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(tuple(axes), keepdims=True))


LogSoftmaxV2 = _real(_log_softmax)


def SoftmaxV2(x, axes=(-1,), half_to_float=False):
    dtype = f32 if half_to_float and x.itemsize == 2 else x.dtype
    return np.exp(_log_softmax(x.astype(f64), axes)).astype(dtype)
