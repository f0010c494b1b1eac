"""Build, check, dump, save and run Graph Engine graphs on any CPU."""

from ge._native import __version__, load

__all__ = ["__version__", "load"]
