"""A graph of operators."""

from ge._native import Graph
from ge.graph.types import DumpFormat

__all__ = ["DumpFormat", "Graph"]
