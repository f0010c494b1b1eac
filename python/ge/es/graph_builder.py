"""The Eager-Style graph builder."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NoReturn, SupportsIndex

import numpy as np

from ge import _native
from ge.error import GeError
from ge.es._scopes import attr_scope, control_dependency_scope, name_scope
from ge.es.tensor_holder import TensorHolder
from ge.es.tensor_like import TensorLike
from ge.graph import DataType, Format, Graph

__all__ = [
    "GraphBuilder",
    "InputType",
    "TensorHolder",
    "attr_scope",
    "control_dependency_scope",
    "name_scope",
]


class InputType(Enum):
    """The operator behind a graph input."""

    DATA = "Data"
    """An ordinary input, whose feed never changes."""
    REF_DATA = "RefData"
    """An input whose feed in-place operators overwrite."""
    AIPP_DATA = "AippData"
    """Behaves as `DATA`: no image preprocessing is applied."""
    ANY_DATA = "AnyData"
    """Behaves as `DATA`."""


class GraphBuilder:
    """Builds one graph, called `name`, from inputs, constants and calls of operator functions.

    Building is permissive: a graph that cannot run still builds, and `Graph.check` says what is
    wrong with it. With `strict`, the line that makes a faulty node raises instead. Misuse of the
    builder itself always raises at once, and a call that raises changes nothing.
    """

    def __init__(self, name: str | None = None, *, strict: bool = False) -> None:
        self._name = "graph" if name is None else _string("name", name)
        self._handle = _native.Builder(self._name, bool(strict))

    @classmethod
    def _wrap(cls, handle: _native.Builder) -> GraphBuilder:
        builder = cls.__new__(cls)
        builder._name, builder._handle = handle.name, handle
        return builder

    @property
    def name(self) -> str:
        """The name of the graph."""
        return self._name

    def create_input(
        self,
        index: int,
        *,
        name: str | None = None,
        type_str: InputType | None = InputType.DATA,
        data_type: DataType | None = DataType.DT_FLOAT,
        format: Format | None = Format.FORMAT_ND,
        shape: Sequence[int | str] | None = None,
    ) -> TensorHolder:
        """Adds the input at position `index`, called `input_{index}` unless it is given a `name`.

        Indices must run from 0 without a gap. A dimension is a size, -1 for any size, or a name
        that stands for one size throughout the inputs. Without a `shape` the input reports `[]`
        and takes a feed of any shape.
        """
        if not isinstance(type_str, InputType | None):
            raise TypeError(f"`type_str` must be an InputType, got {type_str!r}")
        return self._handle.create_input(
            self,
            index,
            name,
            (type_str or InputType.DATA).value,
            DataType.DT_FLOAT if data_type is None else data_type,
            Format.FORMAT_ND if format is None else format,
            shape,
        )

    def create_inputs(self, num: int, start_index: int = 0) -> list[TensorHolder]:
        """Adds `num` float32 inputs without a shape, from position `start_index` on."""
        return self._handle.create_inputs(self, num, start_index)

    def create_const(self, array: TensorLike, *, name: str | None = None) -> TensorHolder:
        """Adds a copy of `array` as a constant of the same type and shape."""
        return self._handle.create_const(self, array, name)

    def create_const_int64(
        self, value: int | Sequence[int], shape: Sequence[int] | None = None
    ) -> TensorHolder:
        """Adds an int64 constant. A list must fit `shape`, and a number fills it."""
        return self._handle.create_numbers(self, value, DataType.DT_INT64, shape, None)

    def create_const_float(
        self, value: float | Sequence[float], shape: Sequence[int] | None = None
    ) -> TensorHolder:
        """Adds a float32 constant. A list must fit `shape`, and a number fills it."""
        return self._handle.create_numbers(self, value, DataType.DT_FLOAT, shape, None)

    def create_const_uint64(
        self, value: int | Sequence[int], shape: Sequence[int] | None = None
    ) -> TensorHolder:
        """Adds a uint64 constant. A list must fit `shape`, and a number fills it."""
        return self._handle.create_numbers(self, value, DataType.DT_UINT64, shape, None)

    def create_const_int32(
        self, value: int | Sequence[int], shape: Sequence[int] | None = None
    ) -> TensorHolder:
        """Adds an int32 constant. A list must fit `shape`, and a number fills it."""
        return self._handle.create_numbers(self, value, DataType.DT_INT32, shape, None)

    def create_const_uint32(
        self, value: int | Sequence[int], shape: Sequence[int] | None = None
    ) -> TensorHolder:
        """Adds a uint32 constant. A list must fit `shape`, and a number fills it."""
        return self._handle.create_numbers(self, value, DataType.DT_UINT32, shape, None)

    def create_vector_int64(self, value: Sequence[int]) -> TensorHolder:
        """Adds an int64 constant of shape `[len(value)]`."""
        return self._handle.create_numbers(self, value, DataType.DT_INT64, None, 1)

    def create_scalar_int64(self, value: int) -> TensorHolder:
        """Adds an int64 constant of shape `[]`."""
        return self._handle.create_numbers(self, value, DataType.DT_INT64, None, 0)

    def create_scalar_float(self, value: float) -> TensorHolder:
        """Adds a float32 constant of shape `[]`."""
        return self._handle.create_numbers(self, value, DataType.DT_FLOAT, None, 0)

    def create_scalar_uint64(self, value: int) -> TensorHolder:
        """Adds a uint64 constant of shape `[]`."""
        return self._handle.create_numbers(self, value, DataType.DT_UINT64, None, 0)

    def create_scalar_int32(self, value: int) -> TensorHolder:
        """Adds an int32 constant of shape `[]`."""
        return self._handle.create_numbers(self, value, DataType.DT_INT32, None, 0)

    def create_scalar_uint32(self, value: int) -> TensorHolder:
        """Adds a uint32 constant of shape `[]`."""
        return self._handle.create_numbers(self, value, DataType.DT_UINT32, None, 0)

    def create_variable(
        self,
        index: int,
        name: str,
        *,
        value: TensorLike | None = None,
        shape: Sequence[int | str] | None = None,
        data_type: DataType | None = None,
    ) -> TensorHolder:
        """Adds a variable. A session finds it by `name`, so it lasts across runs and graphs.

        It starts as `value`; without one, reading it before the first write raises. What `value`,
        `shape` and `data_type` leave open, it takes from its first `Assign`.
        """
        return self._handle.create_variable(self, index, name, value, shape, data_type)

    def set_graph_output(self, tensor: TensorHolder, output_index: int) -> None:
        """Makes `tensor` the output at `output_index`. Indices must run from 0 without a gap."""
        self._handle.set_graph_output(tensor, output_index)

    def set_graph_attr_int64(self, attr_name: str, value: int) -> None:
        """Sets an integer attribute of the graph."""
        self._handle.set_graph_attr(attr_name, _integer("value", value))

    def set_graph_attr_string(self, attr_name: str, value: str) -> None:
        """Sets a string attribute of the graph."""
        self._handle.set_graph_attr(attr_name, _string("value", value))

    def set_graph_attr_bool(self, attr_name: str, value: bool) -> None:
        """Sets a bool attribute of the graph."""
        self._handle.set_graph_attr(attr_name, _bool("value", value))

    def set_tensor_attr_int64(self, tensor: TensorHolder, attr_name: str, value: int) -> None:
        """Sets an integer attribute of the descriptor of `tensor`."""
        self._handle.set_tensor_attr(tensor, attr_name, _integer("value", value))

    def set_tensor_attr_string(self, tensor: TensorHolder, attr_name: str, value: str) -> None:
        """Sets a string attribute of the descriptor of `tensor`."""
        self._handle.set_tensor_attr(tensor, attr_name, _string("value", value))

    def set_tensor_attr_bool(self, tensor: TensorHolder, attr_name: str, value: bool) -> None:
        """Sets a bool attribute of the descriptor of `tensor`."""
        self._handle.set_tensor_attr(tensor, attr_name, _bool("value", value))

    def set_node_attr_int64(self, tensor: TensorHolder, attr_name: str, value: int) -> None:
        """Sets an integer attribute of the node that produces `tensor`."""
        self._handle.set_node_attr(tensor, attr_name, _integer("value", value))

    def set_node_attr_string(self, tensor: TensorHolder, attr_name: str, value: str) -> None:
        """Sets a string attribute of the node that produces `tensor`."""
        self._handle.set_node_attr(tensor, attr_name, _string("value", value))

    def set_node_attr_bool(self, tensor: TensorHolder, attr_name: str, value: bool) -> None:
        """Sets a bool attribute of the node that produces `tensor`."""
        self._handle.set_node_attr(tensor, attr_name, _bool("value", value))

    def add_control_dependency(
        self, dst_tensor: TensorHolder, src_tensors: Iterable[TensorHolder]
    ) -> None:
        """Makes the node of `dst_tensor` run after those of `src_tensors`. A cycle is refused."""
        self._handle.add_control_dependency(dst_tensor, src_tensors)

    def build_and_reset(self, outputs: Iterable[TensorHolder] | None = None) -> Graph:
        """Returns the graph, after which the builder takes no more changes.

        `outputs` takes the place of any that were set. With none at all, the outputs are the
        results of the operators that feed no data edge, in creation order.
        """
        return self._handle.build(outputs)

    def __reduce_ex__(self, protocol: SupportsIndex) -> NoReturn:
        raise GeError("a GraphBuilder cannot be copied or pickled: build the Graph and copy that")

    def __repr__(self) -> str:
        return f"GraphBuilder({self._name!r})"


def _integer(what: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise TypeError(f"`{what}` must be an integer, got {type(value).__name__}")
    return int(operator.index(value))


def _string(what: str, value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"`{what}` must be a string, got {type(value).__name__}")
    return value


def _bool(what: str, value: bool) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"`{what}` must be a bool, got {type(value).__name__}")
    return bool(value)
