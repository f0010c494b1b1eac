"""Numbers, lists and arrays as inputs, and the overloaded operators."""

import operator

import ml_dtypes
import numpy as np
import pytest

from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import Tensor
from support import f32, graph_of, run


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


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "matmul", "lt", "le", "gt", "ge"])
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
