"""Loops, variables and memory that outlives a call."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ge
from ge.es import GraphBuilder, InputType, TensorHolder
from ge.es import all as es

from ..engines import ENGINES, ORACLE, OURS, Call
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


def scan(scale: int) -> Contest:
    body, w = Writer("body"), Writer()
    state = body("Tanh", body("Add", body.input("state", [256]), body.input("row", [256])))
    step = subgraph(body, [state, body("Identity", state)])
    feeds = normal(start=(256,), rows=(5000 * scale, 256))
    _, states = w.several("Scan", 2, *declare(w, feeds), body=step, num_scan_inputs=1)
    work = "Scan with a stacked output, 5,000 steps"
    return beside_onnx_runtime(work, model_of(w, [states]), feeds)


def while_rows(scale: int) -> Contest:
    """The same work as `scan`, which the peer runs."""
    steps = 5000 * scale
    start, rows = normal(start=(256,), rows=(steps, 256)).values()

    def step(i: TensorHolder, state: TensorHolder, table: TensorHolder) -> list[TensorHolder]:
        state = es.Tanh(state + es.Gather(table, i))
        place, row = es.Reshape(i, [1, 1]), es.Reshape(state, [1, -1])
        return [i + 1, state, es.TensorScatterUpdate(table, place, row)]

    carried = np.array(0), start, rows
    cond, body = graph_of(lambda i, *_: i < steps, *carried), graph_of(step, *carried)
    graph = graph_of(lambda *carried: es.While(list(carried), cond=cond, body=body)[2], *carried)
    calls = {OURS: compiled(graph, *carried), ORACLE: scan(scale).calls[ORACLE]}
    return Contest("While that writes row i, 5,000 steps", calls)


def lstm_lengths(scale: int) -> Contest:
    w = Writer()
    weights = [w.weights(2, 512, 128, fan_in=128) for _ in range(2)]
    x = w.input("x", ["steps", 1, 128])
    y = w("LSTM", x, *weights, hidden_size=128, direction="bidirectional")
    sets = [normal(x=(steps * scale, 1, 128)) for steps in range(10, 50)]
    return beside_onnx_runtime("two-way LSTM, 40 lengths in turn", model_of(w, [y]), *sets)


def scatter_add(scale: int) -> Contest:
    table = np.ones((46_875 * scale, 256), np.float32)
    rows, updates = seeded().integers(len(table), size=32), normal(x=(32, 256))["x"]

    def add(rows: TensorHolder, updates: TensorHolder) -> TensorHolder:
        variable = rows.get_owner_builder().create_variable(0, "table", value=table)
        return es.Gather(es.ScatterAdd(variable, rows, updates), rows)

    def with_numpy() -> list[NDArray[Any]]:
        np.add.at(table, rows, updates)
        return [table[rows]]

    calls = {OURS: compiled(graph_of(add, rows, updates), rows, updates), "NumPy": with_numpy}
    return Contest("ScatterAdd of 32 rows into a 48 MB variable", calls)


def ref_data(scale: int) -> Contest:
    cache = np.zeros((15_625 * scale, 1024), np.float32)
    place, token = np.array([77]), normal(x=(1, 1024))["x"]

    def write(is_fed: bool) -> Call:
        b = GraphBuilder("cache")
        at, row = b.create_input(0, data_type=np.int64), b.create_input(1)
        if is_fed:
            held = b.create_input(2, type_str=InputType.REF_DATA)
        else:
            held = b.create_variable(0, "cache", value=cache)
        graph = b.build_and_reset([es.Gather(es.ScatterUpdate(held, at, row), at)])
        return compiled(graph, place, token, *[cache] * is_fed)

    calls = {OURS: write(True), "ge-rs with a variable": write(False)}
    return Contest("one token written to a 64 MB RefData cache", calls)


def growing_variable(scale: int) -> Contest:
    row, empty = normal(x=(1, 64))["x"], np.zeros((0, 64), np.float32)
    b = GraphBuilder("growing")
    rows = b.create_variable(0, "rows", shape=[-1, 64], value=empty)
    longer = es.ConcatV2([rows, b.create_input(0, shape=[1, 64])], 0)
    total = es.ReduceSum(es.Assign(rows, longer, validate_shape=False), 0)
    append = ge.compile(b.build_and_reset([total]), threads=1)

    def ours() -> list[NDArray[Any]]:
        append.set_variables({"rows": empty})
        return [append(row) for _ in range(200 * scale)][-1]

    def with_numpy() -> list[NDArray[Any]]:
        rows = empty
        return [(rows := np.concatenate([rows, row])).sum(0) for _ in range(200 * scale)][-1:]

    work = "a [-1, 64] variable that grows by a row and is summed, 200 calls"
    return Contest(work, {OURS: ours, "NumPy": with_numpy})


def held_weights(holder: str, scale: int) -> Contest:
    x = normal(x=(32, 768))["x"]
    weights = list(seeded().standard_normal((4 * scale, 768, 768), np.float32) / 28)

    def layers(holder: str) -> Call:
        fed = weights if holder == "feeds" else []

        def apply(y: TensorHolder, *held: Any) -> TensorHolder:
            if holder == "variables":
                create = y.get_owner_builder().create_variable
                held = tuple(create(i, f"w{i}", value=w) for i, w in enumerate(weights))
            for weight in held or weights:
                y = es.Relu(es.MatMul(y, weight, transpose_x2=True))
            return y

        return compiled(graph_of(apply, x, *fed), x, *fed)

    calls = {OURS: layers(holder), "ge-rs with constants": layers("constants")}
    return Contest(f"four layers of 32 x 768 x 768, with weights in {holder}", calls)


def arena(scale: int) -> Contest:
    w = Writer()
    wide = w("Relu", w("MatMul", w.input("x", ["rows", 4]), w.weights(4, 1024)))
    model = model_of(w, [w("MatMul", wide, w.weights(1024, 4))])
    large, small = normal(x=(48_000 * scale, 4)), normal(x=(8, 4))

    def serve(engine: str) -> Call:
        loaded = ENGINES[engine](model, 1)
        calls = [loaded(large), *[loaded(small)] * 1000]
        loaded(small)()
        return lambda: [call() for call in calls][-1]

    work = "memory held after a request that needs 195 MB and 1,000 small ones"
    return Contest(work, {engine: serve(engine) for engine in (OURS, ORACLE)}, is_memory=True)


ROWS: dict[str, Row] = {
    "scan": scan,
    "while-rows": while_rows,
    "lstm-lengths": lstm_lengths,
    "scatter-add": scatter_add,
    "ref-data": ref_data,
    "growing-variable": growing_variable,
    "variable-weights": partial(held_weights, "variables"),
    "fed-weights": partial(held_weights, "feeds"),
    "arena": arena,
}
