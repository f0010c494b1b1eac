"""Graphs, their nodes, and the tensors that go in and out."""

from ge.graph.graph import Graph
from ge.graph.node import Node
from ge.graph.tensor import Tensor
from ge.graph.tensor_desc import Shape, TensorDesc
from ge.graph.types import DataType, DumpFormat, Format, Placement

__all__ = [
    "DataType",
    "DumpFormat",
    "Format",
    "Graph",
    "Node",
    "Placement",
    "Shape",
    "Tensor",
    "TensorDesc",
]
