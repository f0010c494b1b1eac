"""GE's data types as NumPy's."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ge.graph._dlpack import as_array
from ge.graph.types import DataType

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

_NUMPY_NAMES = {
    DataType.DT_FLOAT: "float32",
    DataType.DT_FLOAT16: "float16",
    DataType.DT_DOUBLE: "float64",
    DataType.DT_INT8: "int8",
    DataType.DT_INT16: "int16",
    DataType.DT_INT32: "int32",
    DataType.DT_INT64: "int64",
    DataType.DT_UINT8: "uint8",
    DataType.DT_UINT16: "uint16",
    DataType.DT_UINT32: "uint32",
    DataType.DT_UINT64: "uint64",
    DataType.DT_BOOL: "bool",
    DataType.DT_COMPLEX64: "complex64",
    DataType.DT_COMPLEX128: "complex128",
}
_ML_DTYPES_NAMES = {
    DataType.DT_BF16: "bfloat16",
    DataType.DT_FLOAT8_E5M2: "float8_e5m2",
    DataType.DT_FLOAT8_E4M3FN: "float8_e4m3fn",
    DataType.DT_FLOAT8_E8M0: "float8_e8m0fnu",
    DataType.DT_FLOAT8_E4M3FNUZ: "float8_e4m3fnuz",
    DataType.DT_FLOAT8_E5M2FNUZ: "float8_e5m2fnuz",
    DataType.DT_FLOAT4_E2M1: "float4_e2m1fn",
    DataType.DT_INT4: "int4",
    DataType.DT_UINT4: "uint4",
    DataType.DT_INT2: "int2",
    DataType.DT_UINT2: "uint2",
}
_PACKED_BITS = {
    DataType.DT_FLOAT4_E2M1: 4,
    DataType.DT_INT4: 4,
    DataType.DT_UINT4: 4,
    DataType.DT_INT2: 2,
    DataType.DT_UINT2: 2,
}
_BY_NAME = {name: data_type for data_type, name in (_NUMPY_NAMES | _ML_DTYPES_NAMES).items()}


def has_numpy_type(data_type: DataType) -> bool:
    return data_type in _NUMPY_NAMES or data_type in _ML_DTYPES_NAMES


def numpy_type(data_type: int) -> np.dtype[Any]:
    data_type = DataType(data_type)
    if data_type in _NUMPY_NAMES:
        return np.dtype(_NUMPY_NAMES[data_type])
    if data_type not in _ML_DTYPES_NAMES:
        raise TypeError(f"NumPy has no type for {data_type.name}")
    import ml_dtypes  # Few programs need it, and it is slow to import.

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _ML_DTYPES_NAMES[data_type]))
    return dtype


def unpacked(
    raw: NDArray[np.uint8], data_type: DataType, shape: Sequence[int] | None
) -> NDArray[Any]:
    """The elements in stored bytes, which may share them. `shape` says if the last has room."""
    if bits := _PACKED_BITS.get(data_type):
        shifts = np.arange(0, 8, bits, dtype=np.uint8)
        raw = (raw[:, np.newaxis] >> shifts).ravel() & np.uint8((1 << bits) - 1)
        if shape is not None and 0 < raw.size - math.prod(shape) < 8 // bits:
            raw = raw[: math.prod(shape)]
    return raw.view(numpy_type(data_type))


def as_data_type(value: object) -> DataType:
    """Takes a `DataType`, its number, or a NumPy type."""
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return DataType(int(value))
    if isinstance(value, type) and issubclass(value, np.generic):
        value = np.dtype(value)
    if not isinstance(value, np.dtype):
        raise TypeError(f"a data type must be a DataType or a NumPy type, got {value!r}")
    if value.name not in _BY_NAME:
        raise TypeError(f"no DataType matches NumPy's {value}")
    return _BY_NAME[value.name]


def as_plain_array(value: Any) -> NDArray[Any]:
    """`value` as a dense, row-major, aligned and native-endian array, copied only if need be."""
    array = as_array(value)
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
