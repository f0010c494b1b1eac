"""What a row measures, and the pieces that rows are made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, helper

import ge
from ge.es import GraphBuilder
from ge.graph import Graph

from ..engines import ENGINES, ORACLE, OURS, Call, Feeds
from ..graphs import Writer


@dataclass
class Contest:
    """Our call and at most one peer's, which must give the same outputs."""

    work: str
    calls: Mapping[str, Call]
    # The figure is the memory that the call leaves held, not its time.
    is_memory: bool = False
    # Gives the outputs to check ours against, where the peer's will not do.
    oracle: Call | None = None


# Given 1 or 10, a row sets up its work at that many times its size.
Row = Callable[[int], Contest]


def graph_of(function: Callable[..., Any], *examples: NDArray[Any]) -> Graph:
    """The graph of `function`, applied to inputs like the examples."""
    builder = GraphBuilder("cliff")
    inputs = [
        builder.create_input(index, data_type=example.dtype, shape=list(example.shape))
        for index, example in enumerate(examples)
    ]
    results = function(*inputs)
    return builder.build_and_reset(results if isinstance(results, list) else [results])


def compiled(graph: Graph, *feeds: NDArray[Any]) -> Call:
    return partial(ge.compile(graph, threads=1), *feeds)


def subgraph(writer: Writer, outputs: Sequence[str]) -> GraphProto:
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    return helper.make_graph(writer.nodes, "cliff", writer.inputs, results, writer.initializers)


def model_of(writer: Writer, outputs: Sequence[str]) -> bytes:
    opsets = [helper.make_opsetid("", 17)]
    model = helper.make_model(subgraph(writer, outputs), ir_version=8, opset_imports=opsets)
    return model.SerializeToString()


def declare(writer: Writer, feeds: Feeds) -> list[str]:
    """Adds an input like each feed."""
    kind = helper.np_dtype_to_tensor_dtype
    return [writer.input(name, x.shape, kind(x.dtype)) for name, x in feeds.items()]


def beside_onnx_runtime(work: str, model: bytes, *sets: Feeds) -> Contest:
    """One call runs the model on each set of feeds in turn."""

    def call(engine: str) -> Call:
        each = list(map(ENGINES[engine](model, 1), sets))
        return each[0] if len(each) == 1 else lambda: [y for call in each for y in call()]

    return Contest(work, {engine: call(engine) for engine in (OURS, ORACLE)})


def seeded() -> np.random.Generator:
    return np.random.default_rng(1)
