"""Counted loops, scans and recurrent layers, whose body is planned once."""

import operator

import numpy as np
import onnxruntime
import pytest

import ge
import ge.debug
import ge.onnx
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType
from support import f32, graph_of, i32, lists, run
from test_onnx_import import assert_matches_onnx_runtime, floats, load, model

SCAN = """scan (float[3] first, float[n, 3] rows) => (last, sums) {
    last, sums = Scan<num_scan_inputs = 1,
            body = step (float[3] sum, float[3] row) => (next, item) {
        next = Add(sum, row)
        item = Tanh(next)
    }>(first, rows)
}"""
LSTM = """lstm (float[n, 2, 3] x, float[2, 16, 3] w, float[2, 16, 4] r, int32[2] lengths)
        => (y, h, c) {
    y, h, c = LSTM<hidden_size = 4, direction = "bidirectional">(x, w, r, "", lengths)
}"""


def kernels(graph, *feeds):
    return [row.kernel for row in ge.debug.profile(graph, list(feeds)).rows]


def exported(graph, folder):
    ge.onnx.export(graph, folder / "loop.onnx")
    return onnxruntime.InferenceSession(folder / "loop.onnx")


def test_a_scan_is_one_step_at_any_length(tmp_path):
    graph, first = load(model(SCAN)), floats(3)
    assert [name[:4] for name in kernels(graph, first, floats(500, 3))] == ["loop"]
    graph.save_to_air(tmp_path / "scan.air")
    peer = exported(graph, tmp_path)
    for rows in [floats(length, 3) for length in (0, 1, 300)]:
        sums = first + np.cumsum(rows, 0, np.float64)
        for last, stacked in [
            run(ge.load(tmp_path / "scan.air"), first, rows),
            peer.run(None, {"first": first, "rows": rows}),
        ]:
            np.testing.assert_allclose(last, first + rows.sum(0), atol=1e-4)
            np.testing.assert_allclose(
                stacked, np.tanh(sums).astype(np.float32), atol=1e-4, strict=True
            )


def test_a_loop_that_data_ends_stacks_what_it_has():
    text = """halve (int64 most, bool starts, float[2] x) => (last, all) {
        last, all = Loop<body = step (int64 i, bool on, float[2] v)
                => (bool more, float[2] next, float[2] item) {
            half = Constant<value = float {0.5}>()
            next = Mul(v, half)
            top = ReduceMax<keepdims = 0>(next)
            more = Greater(top, half)
            item = Neg(v)
        }>(most, starts, x)
    }"""
    x = f32([9, 40])
    assert_matches_onnx_runtime(
        model(text), [100, True, x], [2, True, x], [0, True, x], [5, False, x]
    )


def test_items_of_different_shapes_are_refused():
    text = """grow (int64 most, float[1] x) => (last, all) {
        last, all = Loop<body = step (int64 i, bool on, v) => (more, next, item) {
            more = Identity(on)
            next = Concat<axis = 0>(v, v)
            item = Identity(v)
        }>(most, "", x)
    }"""
    with pytest.raises(GeError, match="items that a loop stacks must be alike"):
        ge.compile(load(model(text)))(np.int64(3), f32([1]))


def test_a_two_way_layer_runs_and_exports_at_every_length(tmp_path):
    w, r = floats(2, 16, 3), floats(2, 16, 4)
    runs = [[floats(n, 2, 3), w, r, i32([n, (n + 1) // 2])] for n in (1, 2, 7, 40)]
    assert_matches_onnx_runtime(model(LSTM), *runs)
    graph = load(model(LSTM))
    assert len(kernels(graph, *runs[2])) == len(kernels(graph, *runs[3]))
    peer, compiled = exported(graph, tmp_path), ge.compile(graph)
    for feeds in runs:
        theirs = peer.run(None, dict(zip(compiled.input_names, feeds, strict=True)))
        for ours, expected in zip(compiled(*feeds), theirs, strict=True):
            np.testing.assert_allclose(ours, expected, atol=1e-5, strict=True)


def test_a_recurrent_layer_takes_a_very_long_sequence():
    w, r = floats(2, 16, 3), floats(2, 16, 4) / 4
    feeds = {"x": floats(40_000, 2, 3), "w": w, "r": r, "lengths": i32([40_000, 33_000])}
    proto = model(LSTM)
    theirs = onnxruntime.InferenceSession(proto.SerializeToString()).run(None, feeds)
    for ours, expected in zip(ge.compile(load(proto)).run(feeds), theirs, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


def counted(body, *carried):
    """A graph of the limit of a `For` over `body`, which starts with these constants."""
    builder = GraphBuilder("counted")
    limit = builder.create_input(0, shape=[], data_type=DataType.DT_INT32)
    values = [builder.create_const(array) for array in carried]
    step = graph_of(body, 1 + len(carried), "step")
    return builder.build_and_reset(es.For(i32(0), limit, i32(1), values, body=step))


def test_a_counted_loop_writes_rows_and_sees_its_weights():
    def body(i, rows, state, weights):
        state = es.Tanh(state @ weights)
        return [es.TensorScatterUpdate(rows, es.Reshape(i, [1, 1]), state), state, weights]

    rows, state, weights = np.zeros((5, 4), np.float32), floats(1, 4), floats(4, 4)
    graph = counted(body, rows, state, weights)
    assert sum(name.startswith("loop") for name in kernels(graph, i32(5))) == 1
    for passes in range(6):
        for found, expected in zip(run(graph, i32(passes)), [rows, state, weights], strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-6)
        state = np.tanh(state @ weights)
        rows[passes : passes + 1] = state
    for optimize in (False, True):
        with pytest.raises(GeError, match="TensorScatterUpdate"):
            ge.compile(graph, optimize=optimize)(i32(6))


def read(table, i):
    return table[i] if isinstance(table, np.ndarray) else es.Gather(table, i)


def write(table, i, row):
    if isinstance(table, np.ndarray):
        return np.where(np.arange(len(table))[:, None] == i, row, table)
    return es.TensorScatterUpdate(table, es.Reshape(i, [1, 1]), es.Reshape(row, [1, -1]))


# Whether the table can be sliced and stacked, and what gives the next state and table.
TABLE_PASSES = {
    "in place": (True, lambda i, s, t, other: (s + read(t, i), write(t, i, s * read(other, i)))),
    "the counter as data": (True, lambda i, s, t, _: (s + i, write(t, i, s))),
    "an earlier row": (False, lambda i, s, t, _: (t[0], write(t, i, s + read(t, i)))),
    "a written row": (False, lambda i, s, t, _: (read(t := write(t, i, s + 1), i) + t[0], t)),
    "another place": (False, lambda i, s, t, _: (s + read(t, i), write(t, 4 - i, s))),
}


@pytest.mark.parametrize(("is_stacked", "step"), TABLE_PASSES.values(), ids=TABLE_PASSES)
@pytest.mark.parametrize(("start", "limit"), [(0, 5), (0, 4), (1, 5)])
@pytest.mark.parametrize("counter", [np.int32, np.int64])
def test_a_table_with_a_row_for_each_pass(is_stacked, step, start, limit, counter):
    def body(i, state, table, other):
        return [i + 1, *step(i, state, table, other), other]

    def whole(*feeds):
        first = feeds[0].get_owner_builder().create_const(np.array(start, counter))
        cond = graph_of(lambda i, *_: i < limit, 4, "cond")
        state = [first, *(es.Reshape(x, y.shape) for x, y in zip(feeds, given, strict=True))]
        return es.While(state, cond=cond, body=graph_of(body, 4, "body"))[:3]

    given = [np.arange(3), np.arange(15).reshape(5, 3) ** 2, np.arange(15).reshape(5, 3) % 4]
    state, table, other = given = [x.astype(counter) for x in given]
    for i in range(start, limit):
        state, table = step(i, state, table, other)
    graph = graph_of(whole, 3, data_type=counter)
    assert lists(run(graph, *given)) == [limit, state.tolist(), table.tolist()]
    if is_stacked and (start, limit) == (0, 5):
        [name] = [name for name in kernels(graph, *given) if name.startswith("loop")]
        assert name.startswith("loop(") and "gather" not in name and "scatter" not in name


def test_a_fault_in_a_body_that_makes_no_pass_is_no_fault():
    graph = counted(lambda i, x, place: [es.GatherV2(x, place, 0), place], f32([1, 2]), i32([0, 7]))
    assert lists(run(graph, i32(0))) == [[1, 2], [0, 7]]
    with pytest.raises(GeError, match="index-out-of-range"):
        ge.compile(graph)(i32(1))


def test_each_pass_draws_new_numbers():
    def body(i, old, new):
        return [new, es.RandomUniform(es.Shape(old), DataType.DT_FLOAT)]

    old, new = ge.compile(counted(body, f32([0] * 8), f32([0] * 8)))(i32(2))
    assert old.any() and (old != new).any()


@pytest.mark.parametrize("compare", [operator.lt, operator.le])
@pytest.mark.parametrize("step", [1, 3, 100])
def test_a_while_that_counts_makes_the_same_passes(compare, step):
    cond = graph_of(lambda i, limit, total: compare(i, limit), 3, "cond")
    body = graph_of(lambda i, limit, total: [i + step, limit, total + i], 3, "body")
    graph = graph_of(
        lambda *state: es.While(list(state), cond=cond, body=body), 3, data_type=np.int8
    )
    assert any(name.startswith("loop") for name in kernels(graph, *np.int8([0, 9, 0])))
    # In the last, a step of 100 wraps around before it passes the limit.
    for start, limit in [(0, 9), (9, 9), (5, -3), (-128, 0), (0, 110)]:
        i, total = np.int8([start]), np.int8([0])
        while compare(i[0], limit):
            i, total = i + np.int8(step), total + i
        assert lists(run(graph, *np.int8([start, limit, 0]))) == [i[0], limit, total[0]]
