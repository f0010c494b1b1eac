"""Optimisers and other writes that end a run: one pass, in place, and all or nothing."""

import numpy as np
import pytest

import ge
import ge.debug
from ge.error import GeError
from ge.es import GraphBuilder, InputType
from ge.es import all as es
from ge.graph import DataType
from support import f32, graph_of, i32

SHAPE = (300, 101)
both_ways = pytest.mark.parametrize("optimize", [False, True])


def noise(seed, dtype=np.float32):
    return np.random.default_rng(seed).uniform(0.5, 1.5, SHAPE).astype(dtype)


def adam(var, m, v, grad):
    return es.ApplyAdam(var, m, v, 0.5, 0.75, 0.125, 0.5, 0.75, 0.25, grad)


def adadelta(var, accum, accum_update, grad):
    return es.ApplyAdadelta(var, accum, accum_update, 0.125, 0.5, 0.25, grad)


def ftrl(var, accum, linear, grad):
    return es.ApplyFtrlV2(var, accum, linear, grad, 0.125, 0.25, 0.5, 0.125, -0.5)


def sgd(var, accum, stat, grad):
    return es.SGD(var, grad, 0.125, accum, 0.5, stat, weight_decay=0.25)


def by_hand(var, m, v, grad):
    m, v = es.Assign(m, m * 0.5 + grad), es.Assign(v, v * 0.5 + grad * grad)
    return es.AssignSub(var, m / es.Sqrt(v))


def on_variables(step, dtype=np.float32):
    b = GraphBuilder()
    state = [b.create_variable(k, f"s{k}", value=noise(k, dtype)) for k in range(3)]
    return b.build_and_reset([step(*state, b.create_input(0, data_type=state[0].data_type))])


@pytest.mark.parametrize(
    ("step", "dtype"),
    [(step, np.float32) for step in (adam, adadelta, ftrl, sgd, by_hand)] + [(adam, np.float16)],
)
def test_a_step_is_one_pass(step, dtype):
    graph, grad = on_variables(step, dtype), noise(9, dtype)
    assert len(ge.debug.profile(graph, [grad]).rows) == 1
    tuned, plain = ge.compile(graph), ge.compile(graph, optimize=False)
    for _ in range(3):
        results = tuned(grad), plain(grad)
    close = {"rtol": 1e-2, "atol": 1e-2} if dtype == np.float16 else {"rtol": 1e-4, "atol": 1e-5}
    np.testing.assert_allclose(*results, **close)
    for name, expected in plain.get_variables().items():
        np.testing.assert_allclose(tuned.get_variables()[name], expected, **close)


def test_results_and_copies_of_variables_keep_their_values():
    compiled, grad = ge.compile(on_variables(adam)), noise(9)
    held = [(*compiled(grad), compiled.get_variables()["s1"]) for _ in range(3)]
    copies = np.copy(held)
    compiled(grad)
    np.testing.assert_array_equal(held, copies)
    assert not np.array_equal(held[1], held[2])


@both_ways
@pytest.mark.parametrize("step", [adam, ftrl, by_hand])
def test_a_failure_after_a_step_changes_nothing(step, optimize):
    b = GraphBuilder()
    state = [b.create_variable(0, "var", value=noise(0)), b.create_variable(1, "m", value=noise(1))]
    state.append(b.create_input(0, type_str=InputType.REF_DATA))
    grad, row = b.create_input(1), b.create_input(2, data_type=DataType.DT_INT32)
    step(*state, grad)
    compiled = ge.compile(b.build_and_reset([es.GatherV2(grad, row, 0)]), optimize=optimize)
    v = noise(2)
    for _ in range(3):
        before = [*compiled.get_variables().values(), v.copy()]
        with pytest.raises(GeError, match="out of range"):
            compiled(v, noise(9), SHAPE[0])
        np.testing.assert_array_equal([*compiled.get_variables().values(), v], before)
        compiled(v, noise(9), 0)
        assert not np.array_equal(v, before[-1])


def top(x):
    return x[:1] if isinstance(x, np.ndarray) else es.Slice(x, [0, 0], [1, -1])


# Each gives the next `a` and `b` and a result, on tensors and on arrays alike.
TANGLES = {
    "crossed": lambda a, b, turn: (a + b, a - b, b * 3),
    "turned": lambda a, b, turn: (turn(a) + a, turn(b) * 2, a * 3),
    "old value returned": lambda a, b, turn: (a + 1, b + 1, turn(a)),
    "first row spread": lambda a, b, turn: (a + top(a), b - top(a), b * 3),
    "one value for both": lambda a, b, turn: (a + b, a + b, a + b),
    "old value unread": lambda a, b, turn: (b * 2, b + 1, b * 3),
}


@pytest.mark.parametrize("holder", ["variable", "RefData"])
@pytest.mark.parametrize("tangle", TANGLES)
def test_a_write_in_place_spares_what_is_still_to_be_read(tangle, holder):
    builder, state = GraphBuilder(), [noise(k)[:101] for k in range(2)]
    a, b = (
        builder.create_variable(k, "ab"[k], value=x)
        if holder == "variable"
        else builder.create_input(k, type_str=InputType.REF_DATA, shape=[101, 101])
        for k, x in enumerate(state)
    )
    *written, result = TANGLES[tangle](a, b, lambda x: es.Transpose(x, [1, 0]))
    for place, value in zip((a, b), written, strict=True):
        es.Assign(place, value)
    compiled = ge.compile(builder.build_and_reset([result]))
    feeds = [x.copy() for x in state] * (holder == "RefData")
    for _ in range(4):
        *state, expected = TANGLES[tangle](*state, np.transpose)
        np.testing.assert_array_equal(compiled(*feeds)[0], expected)
        np.testing.assert_array_equal(feeds or [*compiled.get_variables().values()], state)


@both_ways
def test_a_failure_undoes_a_sparse_step(optimize):
    def step(var, accum, rows):
        es.SparseApplyAdagrad(var, accum, 0.5, f32([[1, 2]] * 2), i32([1, 1]))
        return es.GatherV2(var, es.Cast(rows, dst_type=DataType.DT_INT32), 0)

    compiled = ge.compile(graph_of(step, 3, type_str=InputType.REF_DATA), optimize=optimize)
    state = [np.ones((600, 2), np.float32) for _ in range(2)]
    with pytest.raises(GeError, match="out of range"):
        compiled(*state, f32([600]))
    assert np.all(np.equal(state, 1))
    compiled(*state, f32([0]))
    assert state[1][:3].tolist() == [[1, 1], [3, 9], [1, 1]]
