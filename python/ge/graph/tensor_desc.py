"""Descriptions of tensors."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable

from ge.graph.types import DataType, Format

__all__ = ["Shape", "TensorDesc"]

_UNKNOWN_RANK = -2


class Shape(list[int]):
    """A list of dimensions: -1 is an unknown dimension, `[-2]` an unknown rank."""

    def __init__(self, dims: Iterable[int] | None = None) -> None:
        super().__init__(() if dims is None else map(operator.index, dims))
        if self != [_UNKNOWN_RANK] and any(dim < -1 for dim in self):
            raise ValueError(f"a shape holds sizes or -1, or is [-2] as a whole: got {self}")

    def get_shape_size(self) -> int:
        """The number of elements, or -1 if it is unknown."""
        return -1 if self.is_unknown_shape() else math.prod(self)

    def is_unknown_shape(self) -> bool:
        """Whether the rank or any dimension is unknown."""
        return any(dim < 0 for dim in self)


class TensorDesc:
    """A tensor's shape, format and data type.

    The origin shape and format are the user's view of a tensor that is stored in another layout.
    They follow `shape` and `format` until they are set. Every `set_` method returns the descriptor.
    """

    def __init__(
        self,
        shape: Iterable[int] | None = None,
        format: Format = Format.FORMAT_ND,
        data_type: DataType = DataType.DT_FLOAT,
    ) -> None:
        self._shape = Shape(shape)
        self._format = Format(format)
        self._data_type = DataType(data_type)
        self._origin_shape: Shape | None = None
        self._origin_format: Format | None = None

    def get_shape(self) -> Shape:
        return Shape(self._shape)

    def set_shape(self, shape: Iterable[int]) -> TensorDesc:
        self._shape = Shape(shape)
        return self

    def get_origin_shape(self) -> Shape:
        return Shape(self._shape if self._origin_shape is None else self._origin_shape)

    def set_origin_shape(self, shape: Iterable[int]) -> TensorDesc:
        self._origin_shape = Shape(shape)
        return self

    def get_format(self) -> Format:
        return self._format

    def set_format(self, format: Format) -> TensorDesc:
        self._format = Format(format)
        return self

    def get_origin_format(self) -> Format:
        return self._format if self._origin_format is None else self._origin_format

    def set_origin_format(self, format: Format) -> TensorDesc:
        self._origin_format = Format(format)
        return self

    def get_data_type(self) -> DataType:
        return self._data_type

    def set_data_type(self, data_type: DataType) -> TensorDesc:
        self._data_type = DataType(data_type)
        return self

    @property
    def shape(self) -> Shape:
        return self.get_shape()

    @property
    def origin_shape(self) -> Shape:
        return self.get_origin_shape()

    @property
    def format(self) -> Format:
        return self._format

    @property
    def origin_format(self) -> Format:
        return self.get_origin_format()

    @property
    def data_type(self) -> DataType:
        return self._data_type

    def _fields(self) -> tuple[object, ...]:
        return self._shape, self._format, self._data_type, self.origin_shape, self.origin_format

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TensorDesc):
            return NotImplemented
        return self._fields() == other._fields()

    def __repr__(self) -> str:
        return f"TensorDesc({self._shape}, {self._format.name}, {self._data_type.name})"
