"""The values that go into a graph and come out of it."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ge import _native
from ge.graph._dtypes import as_data_type, as_plain_array, has_numpy_type, numpy_type, unpacked
from ge.graph.tensor_desc import Shape, TensorDesc
from ge.graph.types import DataType, Format, Placement

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["Tensor"]


class Tensor:
    """Elements with a type, a shape and a format.

    `data` is copied. A flat list or a number is `DT_FLOAT` unless `data_type` says otherwise. An
    array or a nested list brings its own type and shape, where Python's floats are float32 and its
    integers int64. `file_path` names a file of raw little-endian elements to read instead. With
    neither, the tensor holds zeros. Every `set_` method returns the tensor.
    """

    def __init__(
        self,
        data: ArrayLike | None = None,
        file_path: str | os.PathLike[str] | None = None,
        data_type: DataType | None = None,
        format: Format = Format.FORMAT_ND,
        shape: Iterable[int] | None = None,
        placement: Placement = Placement.PLACEMENT_HOST,
    ) -> None:
        declared = None if data_type is None else as_data_type(data_type)
        dims = None if shape is None else _fixed(shape)
        if data is not None and file_path is not None:
            raise ValueError("give `data` or `file_path`, not both")
        if data is not None:
            array = _from_data(data, declared)
        elif file_path is not None:
            array = _from_file(file_path, declared or DataType.DT_FLOAT, dims)
        else:
            array = np.zeros(dims or (), numpy_type(declared or DataType.DT_FLOAT))
        self._array = array
        self._desc.set_format(format)
        self._placement = Placement(placement)
        self._is_blank = data is None and file_path is None
        if dims is not None:
            self.set_shape(dims)

    @classmethod
    def _wrap(cls, array: NDArray[Any], desc: TensorDesc | None = None) -> Tensor:
        """Takes `array` over without a copy."""
        tensor = cls.__new__(cls)
        tensor._array = array
        if desc is not None:
            tensor._desc = desc
        tensor._placement = Placement.PLACEMENT_HOST
        tensor._is_blank = False
        return tensor

    @classmethod
    def _from_bytes(cls, raw: NDArray[np.uint8], desc: TensorDesc) -> Tensor:
        """Elements of a type that NumPy lacks stay raw, so they can go to another node."""
        if not has_numpy_type(desc.data_type):
            return cls._wrap(raw, desc)
        return cls._wrap(unpacked(raw, desc.data_type, desc.shape).reshape(desc.shape), desc)

    @functools.cached_property
    def _desc(self) -> TensorDesc:
        """Made when first asked for, which for most results of a run is never."""
        return TensorDesc(self._array.shape, data_type=as_data_type(self._array.dtype))

    def _storage(self) -> NDArray[Any]:
        return self._array

    def numpy(self) -> NDArray[Any]:
        """The elements as an array that shares the tensor's memory."""
        if self._array.dtype == np.uint8 and not has_numpy_type(self.data_type):
            raise TypeError(f"NumPy has no type for {self.data_type.name}")
        self._is_blank = False
        return self._array.view()

    def get_data(self) -> Any:
        """The elements as nested lists, or as a number if the shape is `[]`."""
        return self.numpy().tolist()

    def get_shape(self) -> Shape:
        return self._desc.shape

    def set_shape(self, shape: Iterable[int]) -> Tensor:
        """Arranges the same elements under another shape."""
        dims = _fixed(shape)
        if self._is_blank:
            self._array = np.zeros(dims, self._array.dtype)
        elif math.prod(dims) != self._array.size:
            raise ValueError(f"shape {dims} needs {math.prod(dims)} values, got {self._array.size}")
        else:
            self._array = self.numpy().reshape(dims)
        self._desc.set_shape(dims)
        return self

    def get_data_type(self) -> DataType:
        return self._desc.data_type

    def set_data_type(self, data_type: DataType) -> Tensor:
        """Converts the elements, as `numpy.ndarray.astype` does."""
        data_type = as_data_type(data_type)
        elements = self._array if self._is_blank else self.numpy()
        self._array = elements.astype(numpy_type(data_type), copy=False)
        self._desc.set_data_type(data_type)
        return self

    def get_format(self) -> Format:
        return self._desc.format

    def set_format(self, format: Format) -> Tensor:
        """Says what the axes mean. It moves no element."""
        self._desc.set_format(format)
        return self

    def get_tensor_desc(self) -> TensorDesc:
        return TensorDesc(self.shape, self.format, self.data_type)

    @property
    def data(self) -> Any:
        return self.get_data()

    @property
    def shape(self) -> Shape:
        return self.get_shape()

    @property
    def data_type(self) -> DataType:
        return self.get_data_type()

    @property
    def format(self) -> Format:
        return self.get_format()

    @property
    def placement(self) -> Placement:
        return self._placement

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        array = self.numpy()
        converted = array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))
        if copy is False and converted is not array:
            raise ValueError(f"a {array.dtype} tensor cannot be read as {dtype} without a copy")
        return converted

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __repr__(self) -> str:
        elements = np.array2string(self._array, separator=", ", prefix="Tensor(")
        return f"Tensor({elements}, {self.data_type.name}, {self.format.name}, shape={self.shape})"


def _fixed(shape: Iterable[int]) -> Shape:
    dims = Shape(shape)
    if dims.is_unknown_shape():
        raise ValueError(f"a tensor's shape must be fixed, got {dims}")
    return dims


def _from_data(data: Any, data_type: DataType | None) -> NDArray[Any]:
    if hasattr(data, "__array__") or hasattr(data, "__dlpack__"):
        array = as_plain_array(data)
        return array.astype(array.dtype if data_type is None else numpy_type(data_type))
    is_nested = isinstance(data, list | tuple) and len(data) > 0 and np.ndim(data[0]) > 0
    if data_type is None and not is_nested:
        data_type = DataType.DT_FLOAT
    return _native.numbers_to_array(data, data_type)


def _from_file(
    path: str | os.PathLike[str], data_type: DataType, shape: Sequence[int] | None
) -> NDArray[Any]:
    raw, dtype = np.fromfile(path, np.uint8), numpy_type(data_type)
    if raw.size % dtype.itemsize:
        raise ValueError(f"{path} holds {raw.size} bytes, not a whole number of {dtype} elements")
    return unpacked(raw, data_type, shape)
