"""A run that fails changes no variable and no `RefData`, though both are written in place."""

import os
import signal
import threading

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, InputType, control_dependency_scope, custom_kernel
from ge.es import all as es
from ge.graph import DataType
from support import f32, graph_of, i32

pytestmark = pytest.mark.parametrize("optimize", [False, True], ids=["reference", "optimized"])

SHAPE = (2, 3, 40, 8)
START = np.arange(np.prod(SHAPE), dtype=np.float32).reshape(SHAPE)


@custom_kernel(
    "REG_OP(Fussy).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
    ".OP_END_FACTORY_REG(Fussy)",
    infer=lambda x: x,
)
def Fussy(x):
    if x == 1:
        raise ValueError("no")
    if x == 2:
        raise KeyboardInterrupt
    return x


def changed(change):
    def apply(old):
        new = old.copy()
        change(new)
        return new

    return apply


def token(cache, one):
    return es.Scatter(
        cache, i32([5, 7]), es.BroadcastTo(one, [2, 3, 1, 8]), reduce="update", axis=2
    )


def set_token(cache):
    cache[0, :, 5] = cache[1, :, 7] = 1


def elements(cache, one):
    return es.ScatterNdUpdate(cache, i32([[0, 1, 2, 3], [1, 2, 39, 7]]), es.BroadcastTo(one, [2]))


def set_elements(cache):
    cache[0, 1, 2, 3] = cache[1, 2, 39, 7] = 1


def corner(cache, one):
    picks = np.full((1, 2, 1, 3), 4, np.int32)
    updates = es.BroadcastTo(one, list(picks.shape))
    return es.Assign(cache, es.ScatterElements(cache, picks, updates, axis=2))


def pure_then_cleared(cache, one):
    pure = es.TensorScatterUpdate(cache, i32([[1, 2, 3]]), es.BroadcastTo(one, [1, 8]))
    es.Assign(cache, es.BroadcastTo(one, list(SHAPE)))
    return pure


WRITES = {
    "token": (token, changed(set_token)),
    "twice": (lambda cache, one: token(token(cache, one + one), one), changed(set_token)),
    "across a cut": (
        lambda cache, one: token(
            cache, Fussy(es.ReduceMin(token(cache, one + one), [0, 1, 2, 3]) * 0) + one
        ),
        changed(set_token),
    ),
    "elements": (elements, changed(set_elements)),
    "corner": (corner, changed(lambda cache: cache[:1, :2, 4, :3].fill(1))),
    "all rows": (
        lambda cache, one: es.ScatterAdd(cache, i32([1, 0]), es.BroadcastTo(one, list(SHAPE))),
        lambda old: old + 1,
    ),
    "gathered rows": (
        lambda cache, one: es.ScatterAdd(
            cache, i32([1]), es.GatherV2(es.BroadcastTo(one, list(SHAPE)), i32([0]), 0)
        ),
        lambda old: old + f32([0, 1]).reshape(2, 1, 1, 1),
    ),
    "whole": (es.AssignAdd, lambda old: old + 1),
    "pure": (pure_then_cleared, np.ones_like),
}

# Each fails if `fault` is 1, and not if it is 0.
FAILURES = {
    "index": lambda fault, late: es.GatherV2(es.Reshape(late, [1]), fault, 0),
    "assert": lambda fault, late: es.Assert(es.Less(es.Cast(fault, dst_type=0), late), []),
    "memory": lambda fault, late: es.Fill(es.Reshape(fault * 2**17 + 1, [1]) * i32([1, 4]), late),
    "kernel": lambda fault, late: Fussy(es.Cast(fault, dst_type=0) * late),
    "shape": lambda fault, late: es.Reshape(Fussy(late * 0), es.Reshape(fault + 1, [1])),
}


@pytest.mark.parametrize("is_variable", [True, False], ids=["variable", "RefData"])
@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("write", WRITES)
def test_a_failure_undoes_every_write(write, failure, is_variable, optimize):
    b = GraphBuilder()
    one, fault = b.create_input(0), b.create_input(1, data_type=DataType.DT_INT32)
    if is_variable:
        cache = b.create_variable(0, "cache", value=START)
    else:
        cache = b.create_input(2, type_str=InputType.REF_DATA)
    count = es.AssignAdd(b.create_variable(1, "count", value=0), 1)
    written = WRITES[write][0](cache, one)
    late = es.Maximum(es.Minimum(es.ReduceMax(written, [0, 1, 2, 3]), 1.0), 1.0)
    with control_dependency_scope([count]):
        last = FAILURES[failure](fault, late)
    results = [written] if write == "pure" else [late]
    graph = b.build_and_reset(results if failure == "assert" else [*results, last])
    compiled, array = ge.compile(graph, optimize=optimize), START.copy()
    rest = [] if is_variable else [array]

    def check(expected, runs):
        held = compiled.get_variables()
        np.testing.assert_array_equal(held.get("cache", array), expected)
        assert held["count"] == runs

    for runs in range(2):
        with pytest.raises(GeError):
            compiled(1.0, 1, *rest)
        check(START, runs)
        compiled(1.0, 0, *rest)
        check(WRITES[write][1](START), runs + 1)
        # The variable now has memory of its own, which the next run may write in place.
        array[...] = START
        compiled.set_variables({"cache": START} if is_variable else {})


def filling_loop(rows):
    """Writes pass `i` to row `i % 50` of a variable, and fails in the pass that is fed."""

    def step(i, stop):
        table = i.get_owner_builder().create_variable(0, "table", value=rows)
        row = es.BroadcastTo(es.Cast(i, dst_type=0), [1, 16])
        es.ScatterUpdate(table, es.Reshape(es.FloorMod(i, 50), [1]), row)
        es.Assert(es.NotEqual(i, stop), [])
        return [i + 1, stop]

    typed = {"data_type": DataType.DT_INT32, "shape": []}
    cond, body = graph_of(lambda i, _: es.Less(i, 300), 2, **typed), graph_of(step, 2, **typed)
    return graph_of(lambda *state: es.While(list(state), cond=cond, body=body), 2, **typed)


@pytest.mark.parametrize("stop", [0, 3, 299])
def test_a_failure_undoes_the_earlier_passes_of_a_loop(stop, optimize):
    rows = -np.arange(50 * 16, dtype=np.float32).reshape(50, 16)
    compiled = ge.compile(filling_loop(rows), optimize=optimize)
    compiled.set_variables({"table": rows})
    with pytest.raises(GeError, match="asserted"):
        compiled(0, stop)
    np.testing.assert_array_equal(compiled.get_variables()["table"], rows)
    compiled(0, -1)
    assert compiled.get_variables()["table"][:, 0].tolist() == list(range(250, 300))


def test_ctrl_c_undoes_the_writes(optimize):
    rows = np.zeros((50, 16), np.float32)
    compiled = ge.compile(filling_loop(rows), optimize=optimize)
    compiled.set_variables({"table": rows})
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        compiled(-(2**31), 300)
    np.testing.assert_array_equal(compiled.get_variables()["table"], rows)


def test_a_first_value_is_taken_back(optimize):
    b = GraphBuilder()
    graph = b.build_and_reset([Fussy(es.Assign(b.create_variable(0, "v"), b.create_input(0)))])
    compiled = ge.compile(graph, optimize=optimize)
    with pytest.raises(KeyboardInterrupt):
        compiled(2.0)
    assert compiled.get_variables() == {}


def test_a_run_that_is_asked_for_its_variables_gives_those_from_before(optimize):
    seen = []

    @custom_kernel(
        "REG_OP(Peek).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
        ".OP_END_FACTORY_REG(Peek)",
        infer=lambda x: x,
    )
    def Peek(x):
        seen.append(compiled.get_variables()["v"][:2].tolist())
        return x

    b = GraphBuilder()
    v = b.create_variable(0, "v", value=np.zeros(1000, np.float32))
    total = es.ReduceSum(es.ScatterUpdate(v, [1], b.create_input(0)), [0])
    compiled = ge.compile(b.build_and_reset([Peek(total)]), optimize=optimize)
    assert [compiled(f32([n]))[0] for n in (1, 2, 3)] == [1, 2, 3]
    assert seen == [[0, 0], [0, 1], [0, 2]]


@pytest.mark.parametrize("seed", range(40))
def test_scatters_of_any_shape_are_undone(seed, optimize):
    rng = np.random.default_rng(seed)
    shape = rng.permutation([40, *rng.integers(1, 7, rng.integers(0, 4))]).tolist()
    start = rng.integers(0, 50, shape).astype(rng.choice(["f2", "f4", "f8", "i1", "i8"]))
    b = GraphBuilder()
    cache = b.create_input(0, type_str=InputType.REF_DATA, data_type=start.dtype)
    value, expected = cache, start.copy()
    for _ in range(rng.integers(1, 4)):
        axis = int(rng.integers(len(shape)))
        lengths = [int(rng.choice([1, n, rng.integers(1, min(n, 4) + 1)])) for n in shape]
        lengths[axis] = 1
        picks = rng.integers(0, shape[axis], [rng.choice([1, n]) for n in lengths])
        updates = rng.integers(50, 100, lengths).astype(start.dtype)
        spread = es.BroadcastTo(b.create_const(picks), lengths)
        value = es.ScatterElements(value, spread, updates, axis=axis)
        places = list(np.indices(lengths))
        places[axis] = np.broadcast_to(picks, lengths)
        expected[tuple(places)] = updates
    flat = es.Reshape(es.Assign(cache, value), [-1])
    late = es.Cast(es.GatherV2(flat, 0, 0) * 0, dst_type=DataType.DT_INT32)
    picked = es.GatherV2(flat, late + b.create_input(1, data_type=DataType.DT_INT32), 0)
    compiled, array = ge.compile(b.build_and_reset([picked]), optimize=optimize), start.copy()
    with pytest.raises(GeError, match="out of range"):
        compiled(array, start.size)
    np.testing.assert_array_equal(array, start)
    compiled(array, 0)
    np.testing.assert_array_equal(array, expected)


@pytest.mark.parametrize("holder", ["variable", "RefData"])
@pytest.mark.parametrize("write", [es.ScatterUpdate, es.ScatterNdUpdate])
def test_a_bad_index_fails_though_its_write_is_overwritten(optimize, holder, write):
    b = GraphBuilder()
    at, feeds = b.create_input(0, data_type=DataType.DT_INT32), []
    if holder == "variable":
        table = b.create_variable(0, "table", value=np.zeros((3, 2), np.float32))
    else:
        table = b.create_input(1, type_str=InputType.REF_DATA)
        feeds = [np.zeros((3, 2), np.float32)]
    indices = at if write is es.ScatterUpdate else es.Reshape(at, [1, 1])
    with control_dependency_scope([write(table, indices, np.ones((1, 2), np.float32))]):
        reset = es.Assign(table, np.full((3, 2), 7, np.float32))
    compiled = ge.compile(b.build_and_reset([reset]), optimize=optimize)
    assert (compiled(i32([2]), *feeds)[0] == 7).all()
    with pytest.raises(GeError, match="index 3"):
        compiled(i32([3]), *feeds)
