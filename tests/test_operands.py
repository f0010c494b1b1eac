"""Numbers, lists and arrays as inputs, and the overloaded operators."""

import operator
import pickle

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DumpFormat, Tensor
from support import f32, graph_of, i32, lists, names, run


def constants(build, data_type):
    """The types of the constants that `build` makes, beside an input of `data_type`."""
    graph = graph_of(build, 1, data_type=data_type, shape=[2])
    nodes = [node for node in graph.get_all_nodes() if node.type == "Const"]
    return [node.get_attr("value").numpy().dtype.name for node in nodes]


@pytest.mark.parametrize(
    "data_type, build, expected",
    [
        (np.float16, lambda x: x * 2.0, ["float16"]),
        (np.float16, lambda x: 1 - es.Relu(x), ["float16"]),
        (np.float16, lambda x: x / np.sqrt(64), ["float16"]),
        (ml_dtypes.bfloat16, lambda x: x + [1, 2], ["bfloat16"]),  # noqa: RUF005
        (np.float64, lambda x: x > 0.1, ["float64"]),
        (np.float64, lambda x: es.Pow(x, 2), ["float64"]),
        (np.uint8, lambda x: x + 255, ["uint8"]),
        (np.int32, lambda x: x * True, ["int32"]),
        (np.int32, lambda x: x * 0.5, ["float32"]),
        (np.bool_, lambda x: x * 0.5, ["float32"]),
        (np.bool_, lambda x: x + 2, ["int64"]),
        (np.float16, lambda x: es.ClipByValue(x, 0, 6), ["float16", "float16"]),
        (np.float16, lambda x: es.SelectV2([True, False], x, 0), ["bool", "float16"]),
        (np.bool_, lambda x: es.SelectV2(x, 1, 0.5), ["float32", "float32"]),
        (np.int16, lambda x: es.ConcatV2([x, [1]], 0), ["int16", "int64"]),
        (np.float16, lambda x: x + f32([1, 2]), ["float32"]),
        (np.float16, lambda x: x + np.int8(1), ["int8"]),
        (np.float16, lambda x: x + Tensor([1, 2]), ["float32"]),
        (np.int8, lambda x: es.ReduceSum(x, []), ["int64"]),
        (np.int8, lambda x: es.Reshape(x, [1000, -1]), ["int64"]),
        (np.int8, lambda x: es.TopKV2(x, 1).values, ["int32"]),
        (np.int32, lambda x: es.Fill(x, 1.5), ["float32"]),
        (np.float16, lambda x: es.IdentityN([x, 1]), ["int64"]),
    ],
)
def test_the_type_of_a_constant(data_type, build, expected):
    assert constants(build, data_type) == expected


def test_an_assigned_number_takes_the_type_of_the_variable():
    def build(x):
        return es.Assign(x.get_owner_builder().create_variable(0, "v", data_type=np.int16), 5)

    assert constants(build, np.float32) == ["int16"]


@pytest.mark.parametrize("data_type, number", [(np.uint8, 256), (np.uint8, -1), (np.int32, 2**31)])
def test_an_integer_that_does_not_fit_raises(data_type, number):
    with pytest.raises(ValueError, match=f"`x2` of Add: {number} is out of range"):
        constants(lambda x: x + number, data_type)


def test_a_list_that_holds_itself_raises():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="limit"):
        GraphBuilder().create_input(0) + endless


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "matmul", "lt", "le", "gt", "ge", "eq", "ne"]
)
def test_overloaded_operators_match_numpy_on_either_side(name):
    apply, x, array = getattr(operator, name), f32([[1, 2], [3, 4]]), f32([[4, 2], [1, 8]])
    graph = graph_of(lambda t: [apply(t, array), apply(array, t)], 1)
    assert len(graph.get_all_nodes()) == 5
    for found, expected in zip(run(graph, x), [apply(x, array), apply(array, x)], strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_methods_and_signs_build_their_operators():
    graph = graph_of(lambda x: [x.add(x), x.sub(x), x.mul(x), x.div(x), x / x, -x], 1)
    types = [node.type for node in graph.get_all_nodes()[1:]]
    assert types == ["Add", "Sub", "Mul", "Div", "Div", "Neg"]


@pytest.mark.parametrize("left, right", [((3,), (3,)), ((2, 3), (3,)), ((3,), (4, 3, 2))])
def test_matmul_takes_vectors(left, right):
    a, b = (np.arange(np.prod(shape), dtype=np.float32).reshape(shape) for shape in (left, right))
    np.testing.assert_array_equal(run(graph_of(operator.matmul, 2), a, b)[0], a @ b, strict=True)


def test_tensors_of_two_types_are_promoted_and_division_truncates_integers():
    b = GraphBuilder()
    whole, real = b.create_const_int64([-7, 7]), b.create_const_float(0.5)
    mixed, halved = run(b.build_and_reset([whole + real, whole / 2]))
    np.testing.assert_array_equal(mixed, f32([-6.5, 7.5]), strict=True)
    np.testing.assert_array_equal(halved, np.array([-3, 3]), strict=True)


def test_equality_compares_elements():
    def build(x, ids):
        return [es.MaskedFill(x, ids == 0, -9.0), 0 != ids, x == ids, x != x, ids == [0, 1]]  # noqa: SIM300

    found = lists(run(graph_of(build, 2), f32([5, 2]), f32([0, 2])))
    assert found == [[-9, 2], [False, True], [False, True], [False, False], [True, False]]


def test_containers_find_a_tensor_by_identity_and_add_no_node():
    builder, other = GraphBuilder(), GraphBuilder().create_input(0)
    x, y = builder.create_inputs(2)
    items = [0, None, "x", f32([1, 2]), [1, "a"], other, y, x]

    def search():
        assert x in items and x not in items[:-1] and items.index(x) == 7 and items.count(y) == 1
        assert {x: 1, y: 2}[y] == 2 and len({x, y, x}) == 2 and [x] != [y]
        assert x == x and x != y and x != other and x != None  # noqa: E711

    search()
    graph = builder.build_and_reset([x + y])
    search()
    assert names(graph.get_all_nodes()) == ["input_0", "input_1", "Add_0"]


def test_a_comparison_that_is_misused_raises():
    x, other = GraphBuilder().create_input(0), GraphBuilder().create_input(0)
    with pytest.raises(TypeError, match="no value"):
        bool(x == 0)
    with pytest.raises(ValueError, match="another builder"):
        es.MaskedFill(x, x == other, 0.0)


def called(function, depth=1):
    """A graph that passes its input down through `depth` subgraphs, which declare nothing."""
    graph = graph_of(function, 1)
    for _ in range(depth - 1):
        graph = graph_of(lambda x, inner=graph: es.PartitionedCall([x], 1, inner), 1)
    return graph


def branching(inner, data_type):
    return graph_of(lambda x: es.If(True, [x], 1, inner, inner), 1, data_type=data_type, shape=[])


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda x: x + 1, np.int64(16777217), np.int64(16777218)),
        (lambda x: x / 2, np.int32(7), np.int32(3)),
        (lambda x: 7 / es.Abs(x * 2 - 4), np.int32(3), np.int32(3)),
        (lambda x: x + (2**64 - 2), np.uint64(1), np.uint64(2**64 - 1)),
        (lambda x: x * 0.1, np.float64(3), np.float64(3) * 0.1),
        (lambda x: x * 2.0, np.float16(3), np.float16(6)),
        (lambda x: x * 0.5, np.int32(3), np.float32(1.5)),
        (lambda x: x == 2**53 + 1, np.int64(2**53), np.False_),
        (lambda x: es.ClipByValue(x, 0, 6), np.int8(9), np.int8(6)),
        (lambda x: es.SelectV2(x > 0, x, -1), np.int16(0), np.int16(-1)),
        (lambda x: es.Cast(x, dst_type=0) / 2, np.int32(7), np.float32(3.5)),
    ],
)
def test_a_number_in_a_subgraph_takes_the_type_from_the_owner(function, x, expected, depth):
    (found,) = run(branching(called(function, depth), x.dtype.type), np.array(x))
    np.testing.assert_array_equal(found, expected, strict=True)


def test_a_number_in_a_subgraph_survives_files_and_serves_several_types(tmp_path):
    def reloaded(graph):
        graph.save_to_air(tmp_path / "air")
        for form in (DumpFormat.kTxt, DumpFormat.kOnnx):
            (tmp_path / form.name).write_text(graph.dump_to_stream(form))
        return [pickle.loads(pickle.dumps(graph)), *map(ge.load, tmp_path.iterdir())]

    for inner in reloaded(called(lambda x: x + 16777217)):
        for data_type in (np.int32, np.float64):
            for graph in reloaded(branching(inner, data_type)):
                (found,) = run(graph, np.array(2, data_type))
                np.testing.assert_array_equal(found, data_type(16777219), strict=True)


def test_a_loop_counts_in_the_type_of_its_counter():
    cond, body = called(lambda i: i < 2**24 + 3), called(lambda i: i + 1)
    graph = graph_of(lambda i: es.While([i], cond=cond, body=body), 1, data_type=np.int32)
    np.testing.assert_array_equal(run(graph, i32(2**24))[0], i32(2**24 + 3), strict=True)


def test_a_number_that_does_not_fit_the_owners_type_is_refused_at_its_line():
    with pytest.raises(GeError, match=r"(?s)300 is out of range for uint8.*test_operands.py"):
        branching(called(lambda x: x + 300), np.uint8).check()


def test_an_edited_number_keeps_its_new_value():
    inner = called(lambda x: x + 1)
    inner.get_all_nodes()[1].set_attr("value", Tensor(i32(5)))
    assert lists(run(branching(inner, np.int32), i32(1))) == [6]
