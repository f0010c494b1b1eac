"""Build, check, dump, save and run Graph Engine graphs on any CPU."""

from ge import debug, distributed, onnx
from ge._native import CompiledGraph, __version__, compile, load

__all__ = ["CompiledGraph", "__version__", "compile", "debug", "distributed", "load", "onnx"]
