import numpy as np
import pytest

import ge
from ge.es import GraphBuilder
from ge.es import all as es

from .arrays import GE_TYPE, f32, floats, i32, ints
from .counterparts import tensorflow
from .harness import COVERED, case, cases

# The loops are not in tables, because a spoiled bound could make them run for ever.
COVERED.update(["While", "StatelessWhile", "_While", "For", "OnnxLoop"])
X = floats([1, 2, 3])


def subgraph(function, *types):
    builder = GraphBuilder("body")
    inputs = [builder.create_input(i, data_type=GE_TYPE[t]) for i, t in enumerate(types)]
    return builder.build_and_reset(function(*inputs))


def times(factor):
    return subgraph(lambda x: [x * factor], f32)


@pytest.mark.filterwarnings("ignore:.*not a scalar")
@cases("If", "StatelessIf", "_If")
def test_if(op):
    truths = [(np.True_, 2), (np.False_, 3), (floats(0.5), 2), (ints(0), 3)]
    for condition, factor in [*truths, (np.array([False]), 2), (floats([]), 3)]:
        yield case(condition, [X], 1, times(2.0), times(3.0)).gives(X * factor)
    yield case(np.True_, [X], 2, times(2.0), times(3.0)).fails("bad-attribute", "2 outputs")
    yield case("bool[]", ["f32[n,2]"], 1, times(2.0), times(3.0)).infers("f32[n,2]")


@cases("Case", "StatelessCase")
def test_case(op):
    for index, factor in [(0, 2), (1, 3), (2, 4), (3, 4), (-1, 4)]:
        yield case(ints(index, i32), [X], 1, [times(n) for n in (2.0, 3.0, 4.0)]).gives(X * factor)
    yield case(floats(0), [X], 1, [times(2.0)]).fails("type-mismatch", "`branch_index`")
    yield case("i32[]", ["f32[n]"], 1, [times(2.0)]).infers("f32[n]")


@cases("PartitionedCall", "StatefulPartitionedCall")
def test_call(op):
    body = subgraph(lambda x, n: [es.ReduceSum(x, [0]), n + 1], f32, i32)
    yield case([X, ints(4, i32)], 2, body).gives(floats(6), ints(5, i32))
    yield case(["f32[n,m]", "i32[]"], 2, body).infers("f32[m]", "i32[]")
    yield case([X], 2, body).fails("bad-subgraph", "reads input 1")


@cases("Switch", "RefSwitch")
def test_switch(op):
    def merged(sides):
        return es.Merge([sides[0] * 2.0, -sides[1]])

    yield case(X, np.False_).then(merged).gives(X * 2, ints(0, i32))
    yield case(X, np.True_).then(merged).gives(-X, ints(1, i32))
    yield case("f32[n]", "bool[]").then(merged).infers("f32[n]", "i32[]")
    yield case(X, ints(1)).fails("type-mismatch", "`pred`")


@cases("Merge", "RefMerge")
def test_merge(op):
    yield case([X]).gives(X, ints(0, i32))
    yield case(["f32[n]"]).infers("f32[n]", "i32[]")


@cases("Enter", "RefEnter", "Exit", "RefExit", "NextIteration", "RefNextIteration")
def test_outside_a_cycle_the_nodes_of_frames_are_copies(op):
    frame = {"frame_name": "frame", "is_constant": False} if op.endswith("Enter") else {}
    yield case(X, **frame).gives(X)
    yield case("i8[n,2]", **frame).infers("i8[n,2]")


@cases("LoopCond")
def test_loop_cond(op):
    yield case(np.True_).gives(tensorflow("tf.raw_ops.LoopCond(input=x)", x=np.True_))
    yield case("bool[]").infers("bool[]")
    yield case(np.array([True])).fails("shape-mismatch", "`x`")
    yield case(ints(1)).fails("type-mismatch", "`x`")


@cases("ToBool")
def test_to_bool(op):
    for x in (floats(0), floats(np.nan), ints(-2), np.array([False]), floats([[]]), floats([0, 0])):
        yield case(x).gives(tensorflow("tf.raw_ops.ToBool(input=x)", x=x))
    yield case("f32[n,2]").infers("bool[]")


@pytest.fixture(params=[False, True], ids=["reference", "optimised"])
def compiled(request):
    return lambda function, *types: ge.compile(subgraph(function, *types), optimize=request.param)


@pytest.mark.parametrize("op", ["While", "StatelessWhile", "_While"])
def test_while_tests_first_and_lets_shapes_grow(compiled, op):
    going = subgraph(lambda n, x: [n > 0], i32, f32)
    body = subgraph(lambda n, x: [n - 1, es.ConcatV2([x, x], 0)], i32, f32)
    loop = compiled(lambda n, x: getattr(es, op)([n, x], None, going, body), i32, f32)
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


@pytest.mark.parametrize("op", ["If", "Case", "While", "PartitionedCall"])
def test_twins_are_saved_and_exported_as_their_operator_is(op, tmp_path):
    going, body = subgraph(lambda x: [es.ReduceSum(x, [0]) < 20.0], f32), times(2.0)
    twins, arguments = {
        "If": (["StatelessIf", "_If"], lambda x: (es.ReduceSum(x, [0]), [x], 1, body, times(3.0))),
        "Case": (["StatelessCase"], lambda x: (es.Size(x), [x], 1, [times(3.0), body])),
        "While": (["StatelessWhile", "_While"], lambda x: ([x], 1, going, body)),
        "PartitionedCall": (["StatefulPartitionedCall"], lambda x: ([x], 1, body)),
    }[op]
    for twin in twins:
        builder = GraphBuilder()
        x = builder.create_input(0, shape=["n"])
        graph = builder.build_and_reset(getattr(es, twin)(*arguments(x)))
        graph.save_to_air(tmp_path / "twin.air")
        ge.onnx.export(graph, tmp_path / "twin.onnx")
        for name in ("twin.air", "twin.onnx"):
            [y] = ge.compile(ge.load(tmp_path / name))(X)
            assert y.tolist() == (X * (4 if op == "While" else 2)).tolist()
