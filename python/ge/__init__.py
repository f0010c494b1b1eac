"""Build, check, dump, save and run Graph Engine graphs on any CPU."""

from ge import distributed
from ge._native import CompiledGraph, __version__, compile, load

__all__ = ["CompiledGraph", "__version__", "compile", "distributed", "load"]
