"""An `If` inside a `While` counts the steps of a Collatz sequence. Each subgraph has a builder."""

from collections.abc import Callable

import ge
from ge.es import GraphBuilder, TensorHolder
from ge.es.all import FloorMod, If, While
from ge.graph import DataType, Graph


def trace(name: str, inputs: int, function: Callable[..., list[TensorHolder]]) -> Graph:
    builder = GraphBuilder(name)
    tensors = [builder.create_input(i, data_type=DataType.DT_INT64) for i in range(inputs)]
    return builder.build_and_reset(function(*tensors))


odd = trace("odd", 1, lambda n: [3 * n + 1])
even = trace("even", 1, lambda n: [n / 2])
unfinished = trace("unfinished", 2, lambda n, steps: [n > 1])
advance = trace("advance", 2, lambda n, steps: [*If(FloorMod(n, 2), [n], 1, odd, even), steps + 1])
graph = trace("collatz", 1, lambda n: While([n, 0], cond=unfinished, body=advance))

last, steps = ge.compile(graph)(27)
assert (last, steps) == (1, 111)
print(graph)
