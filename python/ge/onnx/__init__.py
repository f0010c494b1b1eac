"""ONNX models as graphs of GE operators."""

import importlib
import os
from typing import TYPE_CHECKING

from ge import _native
from ge.graph import Graph

if TYPE_CHECKING:
    from ge.onnx import backend as backend

__all__ = ["export", "load"]


def load(path_or_bytes: str | os.PathLike[str] | bytes | bytearray | memoryview) -> Graph:
    """Imports an ONNX model from its file, or from that file's contents.

    A model whose weights are in other files needs its path, and they must lie in its folder.
    One `GeError` lists all the operators that cannot be imported.
    """
    if isinstance(path_or_bytes, bytes | bytearray | memoryview):
        return _native.onnx_from_bytes(bytes(path_or_bytes))
    return _native.onnx_from_file(os.fspath(path_or_bytes))


def export(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Writes the graph as an ONNX model of opset 19, replacing any old file in one step.

    Every input needs a `shape`, whose lengths may be names or -1. Variables become constants of
    their initial values. What ONNX cannot say, such as a variable update, raises a `GeError` that
    names the node.
    """
    _native.onnx_export(graph, os.fspath(path))


def __getattr__(name: str) -> object:
    # The backend alone needs the `onnx` package, so it is imported at first use.
    if name == "backend":
        return importlib.import_module("ge.onnx.backend")
    raise AttributeError(f"module 'ge.onnx' has no attribute {name!r}")
