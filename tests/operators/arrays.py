"""Element types, seeded sample arrays, and the comparison of results."""

import zlib

import ml_dtypes
import numpy as np

from ge.graph import DataType

f16, bf16, f32, f64 = map(np.dtype, (np.float16, ml_dtypes.bfloat16, np.float32, np.float64))
i8, i16, i32, i64 = map(np.dtype, (np.int8, np.int16, np.int32, np.int64))
u8, u16, u32, u64 = map(np.dtype, (np.uint8, np.uint16, np.uint32, np.uint64))
c64, c128 = map(np.dtype, (np.complex64, np.complex128))
boolean = np.dtype(np.bool_)
f4, f8, f8_wide, power = map(
    np.dtype,
    (
        ml_dtypes.float4_e2m1fn,
        ml_dtypes.float8_e4m3fn,
        ml_dtypes.float8_e5m2,
        ml_dtypes.float8_e8m0fnu,
    ),
)

FLOATS = (f32, f64, f16, bf16)
SIGNED = (i8, i16, i32, i64)
UNSIGNED = (u8, u16, u32, u64)
INTEGERS = SIGNED + UNSIGNED
NUMBERS = FLOATS + INTEGERS
ALL_TYPES = (*NUMBERS, boolean)
COMPLEX = (c64, c128)
SMALL_FLOATS = (f4, f8, f8_wide, power)
# Their prototypes list only floats, although they could take any number.
_ONLY_FLOATS_LISTED = ("Permute", "ReduceSumD", "ReduceMeanD", "ArgMaxD", "ArgMinD")

_SHORT = "f32 f64 f16 bf16 i8 i16 i32 i64 u8 u16 u32 u64 bool c64 c128 f4 e4m3 e5m2 e8m0"
_GE = """FLOAT DOUBLE FLOAT16 BF16 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 BOOL
COMPLEX64 COMPLEX128 FLOAT4_E2M1 FLOAT8_E4M3FN FLOAT8_E5M2 FLOAT8_E8M0"""
_NAMED = ALL_TYPES + COMPLEX + SMALL_FLOATS
SHORT_NAME = dict(zip(_NAMED, _SHORT.split(), strict=True))
GE_TYPE = {t: DataType[f"DT_{name}"] for t, name in zip(_NAMED, _GE.split(), strict=True)}
NUMPY_TYPE = {ge_type: t for t, ge_type in GE_TYPE.items()}
TOLERANCE = {f64: 1e-11, f32: 2e-5, f16: 4e-3, bf16: 3e-2, c128: 1e-11, c64: 2e-5}


def sample(shape, dtype=f32, low=None, high=None, seed=0):
    """Seeded values from `low` up to `high`: by default -2 to 2, or -9 to 10 for integers."""
    dtype = np.dtype(dtype)
    rng = np.random.default_rng(zlib.crc32(repr((shape, low, high, seed)).encode()))
    if dtype == boolean:
        return np.asarray(rng.random(shape) < 0.5)
    if dtype in COMPLEX:
        real, imaginary = (sample(shape, f64, low, high, (seed, part)) for part in (0, 1))
        values = real + 1j * imaginary
    elif dtype in FLOATS + SMALL_FLOATS:
        values = rng.uniform(-2 if low is None else low, 2 if high is None else high, shape)
    else:
        low = max(-9 if low is None else int(np.ceil(low)), np.iinfo(dtype).min)
        values = rng.integers(low, 10 if high is None else int(np.ceil(high)), shape)
    return np.asarray(values).astype(dtype)


def types_of(op, types):
    return FLOATS if op in _ONLY_FLOATS_LISTED else types


def counting(shape, dtype=f32):
    """0, 1, 2, ... in the given shape."""
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def describe(array):
    values = f" {array.tolist()}" if array.size <= 12 else ""
    return f"{SHORT_NAME.get(array.dtype, array.dtype)}{list(array.shape)}{values}"


def difference(found, expected, rtol=None, atol=None):
    """How `found` differs from `expected`, or None. Integers and bools must match exactly."""
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return f"got {describe(found)}, expected {describe(expected)}"
    if found.tobytes() == expected.tobytes():
        return None
    if expected.dtype in TOLERANCE:
        default, wide = TOLERANCE[expected.dtype], c128 if expected.dtype in COMPLEX else f64
        rtol, atol = (default if given is None else given for given in (rtol, atol))
        with np.errstate(invalid="ignore", over="ignore"):
            same = np.isclose(found.astype(wide), expected.astype(wide), rtol, atol, True)
    elif expected.dtype in SMALL_FLOATS:
        same = np.isclose(found.astype(f64), expected.astype(f64), 0, 0, True)
    else:
        same = found == expected
    if np.all(same):
        return None
    at = tuple(map(int, np.argwhere(~np.asarray(same))[0]))
    wrong = np.size(same) - np.count_nonzero(same)
    return f"{wrong} of {found.size} differ; at {at} got {found[at]}, expected {expected[at]}"


def ints(values, dtype=i64):
    return np.array(values, dtype)


def floats(values, dtype=f32):
    return np.array(values, f64).astype(dtype)


def extremes(dtype):
    """The values of a type at which operators tend to go wrong."""
    if dtype in FLOATS:
        return floats([0, -0.0, 1, -1, 0.5, -2.5, 7, -100, 100, np.inf, -np.inf, np.nan], dtype)
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    small = [value for value in (-7, -2, -1, 0, 1, 2, 7) if value >= least]
    return np.array([least, *small, most - 1, most], dtype)
