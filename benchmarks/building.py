"""Building a chain of Adds in Python."""

from collections.abc import Iterator

import onnx_ir
from onnx import TensorProto, helper

from .engines import OURS
from .timing import Result, Settings, race

NODES = 2000


def with_ge(nodes: int = NODES) -> object:
    from ge.es import GraphBuilder
    from ge.es.all import Add

    builder = GraphBuilder("chain")
    x = y = builder.create_input(0)
    for _ in range(nodes):
        y = Add(y, x)
    return builder.build_and_reset([y])


def with_helper() -> object:
    nodes, y = [], "x"
    for index in range(NODES):
        name = f"y{index}"
        nodes.append(helper.make_node("Add", [y, "x"], [name]))
        y = name
    x, result = (helper.make_tensor_value_info(name, TensorProto.FLOAT, []) for name in ("x", y))
    return helper.make_graph(nodes, "chain", [x], [result])


def with_onnx_ir() -> object:
    nodes = []
    x = y = onnx_ir.Value(name="x")
    for _ in range(NODES):
        nodes.append(onnx_ir.Node("", "Add", [y, x]))
        y = nodes[-1].outputs[0]
    return onnx_ir.Graph([x], [y], nodes=nodes, name="chain")


def building(settings: Settings) -> Iterator[Result]:
    calls = {OURS: with_ge, "onnx.helper": with_helper, "onnx-ir": with_onnx_ir}
    with_ge()  # Its first call imports the package.
    yield race("building a chain of Adds, a node", calls, settings, 4, per=NODES)
