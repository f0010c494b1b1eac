"""Build, check, dump, save and run Graph Engine graphs on any CPU."""

import importlib
from typing import TYPE_CHECKING

from ge import distributed, onnx
from ge._native import CompiledGraph, __version__, compile, load

__all__ = ["CompiledGraph", "__version__", "compile", "debug", "distributed", "load", "onnx"]

if TYPE_CHECKING:
    from ge import debug
else:

    def __getattr__(name: str) -> object:
        # Defining the debugger's classes would take a third of the package's import time.
        if name == "debug":
            return importlib.import_module("ge.debug")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
