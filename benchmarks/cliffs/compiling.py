"""Graphs that could take long to build, infer or compile, or be compiled again and again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ge.es import GraphBuilder, TensorHolder
from ge.es import all as es
from ge.graph import Graph

from .. import building
from ..engines import ORACLE, OURS, Feeds, onnx_runtime
from ..feeds import normal
from ..graphs import Writer
from .contest import (
    Contest,
    Row,
    beside_onnx_runtime,
    compiled,
    declare,
    graph_of,
    model_of,
    seeded,
    subgraph,
)


def if_flags(scale: int) -> Contest:
    random, x, w = seeded(), normal(x=(64,)), Writer()
    sets = [
        x | {f"flag{i}": np.array(random.random() < 0.5) for i in range(10 * scale)}
        for _ in range(100)
    ]
    y, *flags = declare(w, sets[0])
    for flag in flags:
        taken, other = Writer(f"{flag}then"), Writer(f"{flag}else")
        then_branch = subgraph(taken, [taken("Add", y, 1.0)])
        else_branch = subgraph(other, [other("Mul", y, 0.5)])
        y = w("If", flag, then_branch=then_branch, else_branch=else_branch)
    return beside_onnx_runtime("ten fed If flags, 100 calls", model_of(w, [y]), *sets)


def _first_result(work: str, graph: Graph, model: bytes, feeds: Feeds) -> Contest:
    calls = {
        OURS: lambda: compiled(graph, *feeds.values())(),
        ORACLE: lambda: onnx_runtime(model, 1)(feeds)(),
    }
    return Contest(f"{work}, to the first result", calls)


def fed_pads(scale: int) -> Contest:
    # Only the first twenty add anything, so that the work grows with the count alone.
    margins = {f"pads{i}": np.array([[0, 1], [1, 0]]) * (i < 20) for i in range(20 * scale)}
    feeds = normal(x=(2, 2)) | margins

    def pad(y: TensorHolder, *paddings: TensorHolder) -> TensorHolder:
        for padding in paddings:
            y = es.Pad(y, padding)
        return y

    w = Writer()
    y, *paddings = declare(w, feeds)
    for padding in paddings:
        y = w("Pad", y, w("Reshape", w("Transpose", padding), [4]))
    graph = graph_of(pad, *feeds.values())
    return _first_result("twenty Pads with fed paddings", graph, model_of(w, [y]), feeds)


def fed_split(scale: int) -> Contest:
    sizes, w = seeded().integers(1, 5, 2000 * scale), Writer()
    feeds = normal(x=(sizes.sum(),)) | {"sizes": sizes}
    graph = graph_of(lambda x, n: es.SplitV(x, n, 0, num_split=len(sizes)), *feeds.values())
    model = model_of(w, w.several("Split", len(sizes), *declare(w, feeds)))
    return _first_result("SplitV with 2,000 fed sizes", graph, model, feeds)


def stacked_weights(scale: int) -> Contest:
    layers, feeds = 50 * scale, normal(x=(1, 128))
    stack = (seeded().standard_normal((layers, 128, 128)) / np.sqrt(128)).astype(np.float16)

    def apply(y: TensorHolder) -> TensorHolder:
        wide = es.Cast(stack, dst_type=np.float32, owner_builder=y.get_owner_builder())
        for weight in es.Unpack(wide, num=layers):
            y = es.MatMul(y, weight)
        return y

    w = Writer()
    (y,) = declare(w, feeds)
    wide = w("Cast", w.exact(stack.reshape(-1, 128)), to=1)
    for weight in w.several("Split", layers, wide):
        y = w("MatMul", y, weight)
    graph = graph_of(apply, *feeds.values())
    return _first_result("Cast then Unpack of 50 stacked weights", graph, model_of(w, [y]), feeds)


def nested_loops(scale: int) -> Contest:
    def nest(depth: int) -> Graph:
        """Each level doubles what its loop carries."""
        b, cond = GraphBuilder(f"body{depth}"), GraphBuilder(f"cond{depth}")
        x = b.create_input(0, shape=[2] if depth == 3 * scale else None)
        if depth:
            test = cond.build_and_reset([es.Size(cond.create_input(0)) < 5])
            (y,) = es.While([es.Slice(x, [0], [1])], cond=test, body=nest(depth - 1))
        return b.build_and_reset([es.ConcatV2([x, y if depth else x], 0)])

    def infer() -> list[NDArray[Any]]:
        nest(3 * scale).check()
        return []

    return Contest("building and checking three nested loops that change shapes", {OURS: infer})


def built_nodes(scale: int) -> Contest:
    def build() -> list[NDArray[Any]]:
        building.with_ge(50_000 * scale)
        return []

    return Contest("building 50,000 nodes", {OURS: build})


ROWS: dict[str, Row] = {
    "if-flags": if_flags,
    "fed-pads": fed_pads,
    "fed-split": fed_split,
    "stacked-weights": stacked_weights,
    "nested-loops": nested_loops,
    "built-nodes": built_nodes,
}
