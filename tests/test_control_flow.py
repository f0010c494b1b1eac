"""Subgraphs made by a second builder, and `Switch` with `Merge`."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, control_dependency_scope
from ge.es import all as es
from support import f32, graph_of, i32, lists, names, run


def branch(condition, operands, if_true, if_false):
    count = len(operands)
    return es.If(condition, operands, None, graph_of(if_true, count), graph_of(if_false, count))


def loop(operands, condition, step):
    count = len(operands)
    return es.While(operands, None, graph_of(condition, count), graph_of(step, count))


@pytest.mark.parametrize(
    "condition, truth",
    [
        (f32(0.5), True),
        (f32(0), False),
        (f32([0]), True),
        (f32([]), False),
        (np.array(False), False),
    ],
)
def test_truth(condition, truth):
    graph = graph_of(lambda c: branch(c, [3.0], es.Identity, es.Neg), 1, data_type=condition.dtype)
    assert lists(run(graph, condition)) == [3 if truth else -3]


def test_check_warns_of_a_condition_that_is_not_a_scalar():
    graph = graph_of(lambda x: branch(x > 0, [x], es.Identity, es.Neg), 1, shape=[1])
    with pytest.warns(UserWarning, match="scalar"):
        graph.check()


@pytest.mark.parametrize("index, expected", [(0, 11), (1, 12), (2, 13), (3, 13), (-1, 13)])
def test_case_takes_the_last_branch_for_an_index_out_of_range(index, expected):
    branches = [graph_of(lambda x, k=k: x + k, 1, data_type=np.int32) for k in (1, 2, 3)]
    graph = graph_of(lambda i, x: es.Case(i, [x], 1, branches), 2, data_type=np.int32)
    assert lists(run(graph, index, 10)) == [expected]


@pytest.mark.parametrize("bounds", [(0, 5, 1), (1, 8, 3), (5, 0, -2), (3, 3, 1)])
def test_for_counts_as_range_does(bounds):
    body = graph_of(lambda i, digits: digits * 10 + i, 2, data_type=np.int32)
    graph = graph_of(lambda *b: es.For(*b, [i32(0)], body=body), 3, data_type=np.int32)
    assert lists(run(graph, *bounds)) == [int("0" + "".join(map(str, range(*bounds))))]


def test_for_counts_past_the_largest_int64():
    bounds = (2**63 - 1, 2**63 + 4, 2)
    body = graph_of(lambda i, _: i, 2, data_type=np.uint64)
    graph = graph_of(lambda *b: es.For(*b, [b[2]], body=body), 3, data_type=np.uint64)
    assert lists(run(graph, *np.array(bounds, np.uint64))) == [range(*bounds)[-1]]


def collatz_steps(n):
    steps = 0
    while n > 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return steps


def test_an_if_in_a_while_in_a_while_in_a_call():
    def next_term(n, steps):
        return [*branch(es.FloorMod(n, 2), [n], lambda n: n * 3 + 1, lambda n: n / 2), steps + 1]

    def next_start(n, total):
        return [n - 1, loop([n, total], lambda n, _: n > 1, next_term)[1]]

    everything = graph_of(lambda n: loop([n, 0.0], lambda n, _: n > 0, next_start)[1], 1)
    graph = graph_of(lambda n: es.PartitionedCall([n], f=everything), 1)
    graph.check()
    assert len(set(names([graph, *graph.get_all_subgraphs()]))) == 8
    assert lists(run(graph, 9.0)) == [sum(map(collatz_steps, range(1, 10)))]


def test_the_test_of_a_loop_comes_first_and_a_carried_value_may_grow():
    def grow(x):
        return loop([x], lambda x: es.Size(x) < 5, lambda x: es.ConcatV2([x, x + 1], 0))

    graph = graph_of(grow, 1, shape=["n"])
    assert lists(run(graph, f32([0]))) == [[0, 1, 1, 2, 1, 2, 2, 3]]
    assert lists(run(graph, f32([7] * 5))) == [[7] * 5]


def test_inputs_of_a_subgraph_without_a_shape_take_the_owners_types_and_shapes():
    b = GraphBuilder()
    x = b.create_input(0, data_type=np.int64, shape=["n", 2])
    [y] = es.PartitionedCall([x], f=graph_of(lambda x: x + x, 1))
    assert (y.shape, y.data_type) == (x.shape, x.data_type)
    [result] = run(b.build_and_reset(), [[2**60, 1]])
    np.testing.assert_array_equal(result, np.array([[2**61, 2]]), strict=True)


def test_a_branch_that_is_not_taken_does_not_run():
    def guarded(i):
        return branch(i < 2, [i], lambda i: es.Gather(i32([5, 6]), i), es.Neg)

    graph = graph_of(guarded, 1, data_type=np.int32, shape=[])
    assert lists(run(graph, 1) + run(graph, 9)) == [6, -9]


def test_one_graph_serves_as_several_subgraphs():
    double = graph_of(lambda x: x * 2, 1, "g")
    graph = graph_of(
        lambda x: es.If(x, es.If(x, [x], 1, double, double), 1, double, double), 1, "g"
    )
    assert len(set(names([graph, *graph.get_all_subgraphs()]))) == 5
    assert lists(run(graph, 3.0)) == [12]


@pytest.mark.parametrize(
    "build",
    [
        lambda x: branch(x, [x], es.Identity, lambda x: x > 0),
        lambda x: branch(x, [x], lambda x: [x, x], es.Neg),
        lambda x: es.If(x, [x], 2, graph_of(es.Neg, 1), graph_of(es.Neg, 1)),
        lambda x: es.PartitionedCall([x], f=graph_of(es.Add, 2)),
        lambda x: es.PartitionedCall([x], f=graph_of(es.Neg, 1, shape=[3])),
        lambda x: loop([x], es.Identity, lambda x: [x, x]),
        lambda x: loop([x], es.Identity, lambda x: x > 0),
    ],
)
def test_a_subgraph_that_does_not_fit_builds_and_is_reported(build):
    graph = graph_of(build, 1, shape=[])
    with pytest.raises(GeError, match=r"test_control_flow.py:\d+"):
        graph.check()


@pytest.mark.parametrize("x, expected", [(-2.0, [-3, 0]), (2.0, [20, 1])])
def test_switch_and_merge(x, expected):
    def build(x):
        if_false, if_true = es.Switch(x, x > 0)
        return es.Merge([if_false - 1, if_true * 10])

    assert lists(run(graph_of(build, 1), x)) == expected


@pytest.mark.parametrize("optimize", [False, True])
def test_a_dead_control_edge_stops_a_write(optimize):
    b = GraphBuilder()
    x, count = b.create_input(0), b.create_variable(0, "count", value=0)
    if_false, if_true = es.Switch(x, x > 0)
    taken = es.Identity(if_true)
    with control_dependency_scope([taken]):
        es.AssignAdd(count, 1)
    compiled = ge.compile(b.build_and_reset([es.Merge([if_false, taken]).y]), optimize=optimize)
    assert [compiled(x)[0] for x in (1.0, -1.0, 2.0)] == [1, -1, 2]
    assert compiled.get_variables() == {"count": 2}


def test_nested_switches():
    def sign(x):
        not_positive, positive = es.Switch(x, x > 0)
        zero, negative = es.Switch(not_positive, not_positive < 0)
        return es.Merge([es.Merge([zero + 7, negative / -negative]).y, positive / positive]).y

    graph = graph_of(sign, 1)
    assert [run(graph, x)[0] for x in (-4.0, 0.0, 4.0)] == [-1, 7, 1]


@pytest.mark.parametrize("optimize", [False, True])
def test_a_loop_that_writes_in_place_spoils_no_other_holder(optimize):
    """The body writes to and extends tensors that it also hands on, and that others still read."""

    def step(i, table, old, log):
        at = es.Reshape(es.Cast(i, dst_type=3), [1, 1])
        new = es.TensorScatterUpdate(table, at, es.BroadcastTo(i + 1.0, [1, 600]))
        return [i + 1.0, new, table, es.ConcatV2([log, es.ReduceSum(old, [0], keep_dims=True)], 0)]

    def looped(x):
        start = x * 1.0 + 0.5
        cond = graph_of(lambda i, *_: es.Less(i, 5.0), 4)
        zero = es.ReduceMin(x, [0, 1])
        return [*es.While([zero, start, start, start], cond=cond, body=graph_of(step, 4)), start]

    x = np.zeros((5, 600), np.float32)
    table = old = log = x + 0.5
    for i in range(5):
        log, old, table = np.vstack([log, old.sum(0)]), table, table.copy()
        table[i] = i + 1
    results = ge.compile(graph_of(looped, 1), optimize=optimize)(x)
    for found, expected in zip(results, [5, table, old, log, x + 0.5], strict=True):
        np.testing.assert_array_equal(found, expected)
    assert not x.any()
