import numpy as np
import pytest

import ge
from ge.es import GraphBuilder
from ge.es import all as es

from .arrays import GE_TYPE, f32, floats, i32, ints
from .harness import COVERED, case, cases

# The loops are not in tables, because a spoiled bound could make them run for ever.
COVERED.update(["While", "For", "OnnxLoop"])
X = floats([1, 2, 3])


def subgraph(function, *types):
    builder = GraphBuilder("body")
    inputs = [builder.create_input(i, data_type=GE_TYPE[t]) for i, t in enumerate(types)]
    return builder.build_and_reset(function(*inputs))


def times(factor):
    return subgraph(lambda x: [x * factor], f32)


@pytest.mark.filterwarnings("ignore:.*not a scalar")
@cases("If")
def test_if(op):
    truths = [(np.True_, 2), (np.False_, 3), (floats(0.5), 2), (ints(0), 3)]
    for condition, factor in [*truths, (np.array([False]), 2), (floats([]), 3)]:
        yield case(condition, [X], 1, times(2.0), times(3.0)).gives(X * factor)
    yield case("bool[]", ["f32[n,2]"], 1, times(2.0), times(3.0)).infers("f32[n,2]")


@cases("Case")
def test_case(op):
    for index, factor in [(0, 2), (1, 3), (2, 4), (3, 4), (-1, 4)]:
        yield case(ints(index, i32), [X], 1, [times(n) for n in (2.0, 3.0, 4.0)]).gives(X * factor)
    yield case("i32[]", ["f32[n]"], 1, [times(2.0)]).infers("f32[n]")


@cases("PartitionedCall")
def test_call(op):
    body = subgraph(lambda x, n: [es.ReduceSum(x, [0]), n + 1], f32, i32)
    yield case([X, ints(4, i32)], 2, body).gives(floats(6), ints(5, i32))
    yield case(["f32[n,m]", "i32[]"], 2, body).infers("f32[m]", "i32[]")


@cases("Switch")
def test_switch(op):
    def merged(sides):
        return es.Merge([sides[0] * 2.0, -sides[1]])

    yield case(X, np.False_).then(merged).gives(X * 2, ints(0, i32))
    yield case(X, np.True_).then(merged).gives(-X, ints(1, i32))
    yield case("f32[n]", "bool[]").then(merged).infers("f32[n]", "i32[]")


@cases("Merge")
def test_merge(op):
    yield case([X]).gives(X, ints(0, i32))


@pytest.fixture(params=[False, True], ids=["reference", "optimised"])
def compiled(request):
    return lambda function, *types: ge.compile(subgraph(function, *types), optimize=request.param)


def test_while_tests_first_and_lets_shapes_grow(compiled):
    going = subgraph(lambda n, x: [n > 0], i32, f32)
    body = subgraph(lambda n, x: [n - 1, es.ConcatV2([x, x], 0)], i32, f32)
    loop = compiled(lambda n, x: es.While([n, x], 2, going, body), i32, f32)
    for passes in (0, 1, 3):
        assert loop(ints(passes, i32), X)[1].tolist() == X.tolist() * 2**passes


def test_for_counts_the_distance_in_either_direction(compiled):
    body = subgraph(lambda i, seen: [es.ConcatV2([seen, es.Unsqueeze(i, [0])], 0)], i32, i32)
    loop = compiled(lambda *bounds: es.For(*bounds[:3], [bounds[3]], 1, body), *[i32] * 4)
    for bounds, counters in [
        ((0, 5, 2), [0, 2, 4]),
        ((3, 0, -1), [3, 2, 1]),
        ((2, 2, 1), []),
        ((0, 2, -1), [0, -1]),
    ]:
        assert loop(*(ints(n, i32) for n in bounds), ints([], i32))[0].tolist() == counters
