"""Graphs by number, and the variables that they share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from ge import _native
from ge.graph import Graph, Tensor

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ge.es.tensor_like import TensorLike

__all__ = ["Session"]


class Session:
    """Holds graphs, and the variables that they share by name. It needs no `ge_initialize`.

    Options that only mean something on an NPU are accepted, and logged at info level.
    """

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        _native.accept_options(options)
        self._handle = _native.Session()
        self._graphs: dict[int, _native.CompiledGraph] = {}

    def add_graph(
        self, graph_id: int, graph: Graph, options: Mapping[str, str] | None = None
    ) -> int:
        """Takes a snapshot of `graph` and returns 0. Its problems are raised when it first runs."""
        _native.accept_options(options)
        self._handle.add_graph(graph_id, graph)
        self._graphs[graph_id] = self._handle.graph(graph_id)
        return 0

    def remove_graph(self, graph_id: int) -> int:
        """Forgets a graph and returns 0. Its variables stay."""
        self._handle.remove_graph(graph_id)
        self._graphs.pop(graph_id, None)
        return 0

    def run_graph(self, graph_id: int, inputs: Sequence[TensorLike]) -> list[Tensor]:
        """Runs a graph on a `Tensor` or an array for each input, in index order."""
        if not isinstance(inputs, (list, tuple)):
            raise TypeError(f"`inputs` must be a list, got {type(inputs).__name__}")
        compiled = self._graphs.get(graph_id) or self._handle.graph(graph_id)
        return [Tensor._wrap(array) for array in compiled(*inputs)]

    def get_variables(self, names: Sequence[str] | None = None) -> dict[str, NDArray[Any]]:
        """Copies of these variables or, with no names, of all that have a value."""
        return self._handle.get_variables(names)

    def set_variables(self, mapping: Mapping[str, TensorLike]) -> None:
        """Sets all these variables, or none. Each value must fit its variable's declaration."""
        self._handle.set_variables(mapping)

    def save_variables(self, path: str | PathLike[str]) -> None:
        """Writes every variable that has a value to a safetensors file, in one step."""
        self._handle.save_variables(path)

    def load_variables(self, path: str | PathLike[str]) -> None:
        """Sets all the variables that a safetensors file names, or none.

        Each must be one that a graph of the session has, and fit its declaration.
        """
        self._handle.load_variables(path)

    def on_save(self, callback: Callable[[int, dict[str, NDArray[Any]]], object]) -> None:
        """Calls `callback(graph_id, arrays)` with copies of each `Save`'s tensors, by name.

        That happens at the end of a run that has succeeded. As in GE, an exception does not fail
        the run: it goes to `sys.unraisablehook`, which prints it.
        """
        if not callable(callback):
            raise TypeError(f"`callback` must be callable, got {type(callback).__name__}")
        self._handle.on_save(callback)
