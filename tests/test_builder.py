"""`GraphBuilder` and `TensorHolder`: what they make, and every misuse."""

import copy
import gc
import inspect
import pickle
import sys
import weakref

import numpy as np
import pytest

from ge.error import GeError
from ge.es import GraphBuilder, InputType, TensorHolder, parse_prototypes
from ge.es import all as es
from ge.graph import DataType, Format
from support import f32, graph_of, lists, names, run, succeed, this_line


@pytest.fixture
def b():
    return GraphBuilder("g")


def value_of(builder, tensor):
    return builder.build_and_reset().find_node_by_name(tensor.name).get_attr("value").numpy()


def test_names():
    assert (GraphBuilder().name, GraphBuilder(None).name, GraphBuilder("m")._name) == (
        "graph",
        "graph",
        "m",
    )
    b = GraphBuilder()
    x, y = b.create_inputs(2)
    made = [x, y, x + y, b.create_scalar_float(1), es.Relu(x, node_name="Neg_2"), -x]
    assert names(made) == ["input_0", "input_1", "Add_0", "Const_1", "Neg_2", "Neg_3"]


def test_create_input_has_the_signature_of_the_reference():
    parameters = inspect.signature(GraphBuilder.create_input).parameters
    assert {name: p.default for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY} == {
        "name": None,
        "type_str": InputType.DATA,
        "data_type": DataType.DT_FLOAT,
        "format": Format.FORMAT_ND,
        "shape": None,
    }


@pytest.mark.parametrize("kind", InputType)
def test_every_input_type_runs(b, kind):
    x = b.create_input(0, type_str=kind, format=Format.FORMAT_NCHW, shape=[2])
    graph = b.build_and_reset([x * 2])
    node = graph.find_node_by_name("input_0")
    assert (node.type, node.get_attr("index")) == (kind.value, 0)
    assert node.get_output_desc(0).format == Format.FORMAT_NCHW
    assert lists(run(graph, f32([1, 2]))) == [[2, 4]]


def test_an_input_without_a_shape_reports_a_scalar_and_takes_any_shape(b):
    x, y = b.create_inputs(2)
    assert (x.shape, x.data_type, (x + y).shape) == ([], DataType.DT_FLOAT, [-2])
    assert lists(run(b.build_and_reset(), f32([[1, 2]]), f32(3))) == [[[4, 5]]]


@pytest.mark.parametrize(
    "method, arguments, expected",
    [
        ("create_const_int64", [-(2**63)], np.int64(-(2**63))),
        ("create_const_int64", [[1, 2, 3], [1, 3]], np.array([[1, 2, 3]], np.int64)),
        ("create_const_int64", [[]], np.zeros(0, np.int64)),
        ("create_const_int32", [[1, -2]], np.array([1, -2], np.int32)),
        ("create_const_uint32", [7, [2]], np.array([7, 7], np.uint32)),
        ("create_const_uint64", [[2**64 - 1]], np.array([2**64 - 1], np.uint64)),
        ("create_const_float", [[1, 2.5], [2, 1]], f32([[1], [2.5]])),
        ("create_const_float", [np.arange(2.0)], f32([0, 1])),
        ("create_const_float", [float("-inf")], f32(-np.inf)),
        ("create_vector_int64", [(4, np.int32(5))], np.array([4, 5], np.int64)),
        ("create_scalar_int64", [42], np.int64(42)),
        ("create_scalar_int32", [2**31 - 1], np.int32(2**31 - 1)),
        ("create_scalar_uint64", [2**64 - 1], np.uint64(2**64 - 1)),
        ("create_scalar_uint32", [2**32 - 1], np.uint32(2**32 - 1)),
        ("create_scalar_float", [3], f32(3)),
        ("create_const", [np.eye(2, dtype=np.float16)], np.eye(2, dtype=np.float16)),
        ("create_const", [np.array([[1, 2], [3, 4]], ">i2").T], np.array([[1, 3], [2, 4]], "i2")),
        ("create_const", [[True, False]], np.array([True, False])),
    ],
)
def test_constants(b, method, arguments, expected):
    tensor = getattr(b, method)(*arguments)
    assert tensor.shape == list(expected.shape)
    np.testing.assert_array_equal(value_of(b, tensor), expected, strict=True)


def test_a_constant_is_a_copy(b):
    array = f32([1, 2])
    tensor = b.create_const(array, name="w")
    array[:] = 0
    assert (tensor.name, value_of(b, tensor).tolist()) == ("w", [1, 2])


def test_setters_chain_and_a_constant_takes_a_new_shape(b):
    x = b.create_input(0)
    assert x.set_data_type(DataType.DT_INT32).set_format(Format.FORMAT_NC).set_shape([2, "n"]) is x
    assert (x.shape, x.data_type) == ([2, "n"], DataType.DT_INT32)
    column = b.create_const_int32([10, 20]).set_shape([2, 1])
    graph = b.build_and_reset([x + column])
    assert lists(run(graph, [[1], [2]])) == [[[11], [22]]]


def test_a_constant_declared_to_be_what_it_is_not_is_reported(b):
    b.set_graph_output(b.create_const_float([1, 2]).set_data_type(DataType.DT_INT32), 0)
    with pytest.raises(GeError, match="int32"):
        b.build_and_reset().check()


def test_a_declaration_changes_what_was_inferred_before_it(b):
    x = b.create_input(0, shape=[2])
    y = es.Relu(x)
    assert y.shape == [2]
    x.set_shape([5, 3])
    assert y.shape == [5, 3]


def test_attribute_setters(b):
    x = b.create_input(0)
    for kind, value in [("int64", -3), ("string", "é\0"), ("bool", True)]:
        getattr(b, f"set_graph_attr_{kind}")(kind, value)
        getattr(b, f"set_node_attr_{kind}")(x, kind, value)
        getattr(b, f"set_tensor_attr_{kind}")(x, kind, value)
    graph = b.build_and_reset()
    [node] = graph.get_all_nodes()
    for kind, value in [("int64", -3), ("string", "é\0"), ("bool", True)]:
        found = [graph.get_attr(kind), node.get_attr(kind), node.get_output_attr(kind, 0)]
        assert [(type(each), each) for each in found] == [(type(value), value)] * 3


def test_outputs_follow_their_indices(b):
    x = b.create_input(0)
    b.set_graph_output(x + 1, 1)
    b.set_graph_output(x + 2, 0)
    assert lists(run(b.build_and_reset(), 0.0)) == [2, 1]


def test_with_no_output_set_the_unused_results_are_the_outputs(b):
    x = b.create_input(0)
    b.create_scalar_float(9)
    _ = (x + 1) * 2, x - 1
    assert lists(run(b.build_and_reset(), 1.0)) == [4, 0]


def test_a_tensor_keeps_its_builder_alive_and_no_longer():
    builder = GraphBuilder()
    tensor, alive = builder.create_input(0), weakref.ref(builder)
    builder.note = tensor
    del builder
    gc.collect()
    assert tensor._builder is tensor.get_owner_builder() is (tensor + 1)._builder is alive()
    del tensor
    gc.collect()
    assert alive() is None


def test_shapes_and_types_while_building(b):
    x = b.create_input(0, shape=["batch", 4])
    y = x @ np.ones((4, 3), np.float32)
    assert (y.shape, (y > 0).data_type) == (["batch", 3], DataType.DT_BOOL)
    assert repr(y) == f'TensorHolder("{y.name}:0", float32[batch, 3])'


def test_each_node_records_the_line_that_made_it(b):
    first = this_line() + 1
    x = b.create_input(0)
    y = es.Add(x, 1.0)
    _ = y * y
    sources = [node.source for node in b.build_and_reset().get_all_nodes()]
    assert sources == [(__file__, first + step) for step in (0, 1, 1, 2)]


def test_check_lists_every_problem_with_its_line_and_values(b):
    x = b.create_input(0, shape=[2, 8])
    line = this_line() + 1
    wrong = es.BiasAdd(x, b.create_const_float([1, 2, 3]))
    es.Relu(wrong)
    es.Sqrt(b.create_input(1, shape=[3]) + x)
    with pytest.raises(GeError, match="got 3, expected 8"):
        _ = wrong.shape
    with pytest.raises(GeError) as raised:
        b.build_and_reset().check()
    report = str(raised.value)
    assert report.count("error[shape-mismatch]") == report.count("error[") == 2
    for part in [f"test_builder.py:{line}, BiasAdd", "wrong = es.BiasAdd(x,", "float32[2, 8]"]:
        assert part in report


def test_strict_raises_on_the_line_and_takes_the_node_back():
    b = GraphBuilder("g", strict=True)
    x = b.create_input(0, shape=[2])
    with pytest.raises(GeError, match="shape-mismatch"):
        x + f32([1, 2, 3])
    y = x + f32([1, 2])
    graph = b.build_and_reset()
    assert names(graph.get_all_nodes()) == ["input_0", "Const_0", y.name]
    assert lists(run(graph, f32([1, 1]))) == [[2, 3]]


def test_an_operator_that_cannot_run_builds_and_is_named(b):
    ops = parse_prototypes(
        "REG_OP(Mystery).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
        ".OP_END_FACTORY_REG(Mystery)"
    )
    y = ops.Mystery(b.create_input(0)) * 2.0
    assert (y.shape, y.data_type) == ([-2], DataType.DT_UNDEFINED)
    with pytest.raises(GeError, match="Mystery cannot run here"):
        b.build_and_reset().check()


def foreign():
    return GraphBuilder("other").create_input(0)


def identity():
    return graph_of(es.Identity, 1)


MISUSES = [
    (lambda b, x: b.create_input(0), ValueError, 'index 0 is already taken by "x"'),
    (lambda b, x: b.create_input(-1), ValueError, "negative"),
    (lambda b, x: b.create_input("1"), TypeError, "`index` must be an integer"),
    (lambda b, x: b.create_input(2**70), ValueError, "out of range"),
    (lambda b, x: b.create_input(1, name="x"), ValueError, 'a node named "x"'),
    (lambda b, x: b.create_input(1, name=""), ValueError, "empty"),
    (lambda b, x: b.create_input(1, name=3), TypeError, "name"),
    (lambda b, x: b.create_input(1, type_str="Data"), TypeError, "InputType"),
    (lambda b, x: b.create_input(1, data_type="float"), TypeError, "DataType"),
    (lambda b, x: b.create_input(1, data_type=5), ValueError, "DataType"),
    (lambda b, x: b.create_input(1, format=99), ValueError, "Format"),
    (lambda b, x: b.create_input(1, shape=[2, -3]), ValueError, "-3"),
    (lambda b, x: b.create_input(1, shape=[2.0]), TypeError, "dimension"),
    (lambda b, x: b.create_input(1, shape=3), TypeError, "list"),
    (lambda b, x: b.create_input(1, shape=[1] * 33), ValueError, "limit is 32"),
    (lambda b, x: b.create_input(1, shape=[2**40, 2**40]), GeError, "limit"),
    (lambda b, x: b.create_inputs(0), ValueError, "got 0"),
    (lambda b, x: b.create_inputs(-1), ValueError, "negative"),
    (lambda b, x: b.create_inputs(1.5), TypeError, "`num`"),
    (lambda b, x: b.create_inputs(2), ValueError, "already taken"),
    (lambda b, x: b.create_const_int64([1, 2, 3], [2, 2]), ValueError, "4 values, got 3"),
    (lambda b, x: b.create_const_float([1.0], [2]), ValueError, "2 values, got 1"),
    (lambda b, x: b.create_const_float([1.0], [-1]), ValueError, "fixed"),
    (lambda b, x: b.create_const_float(0.0, [2**39]), GeError, "cannot allocate"),
    (lambda b, x: b.create_const_float([[1.0], [2.0, 3.0]]), ValueError, "differ"),
    (lambda b, x: b.create_const_float([1.0, [2.0]]), ValueError, "differ"),
    (lambda b, x: b.create_const_float("1"), TypeError, "got str"),
    (lambda b, x: b.create_const_float(1e39), ValueError, "out of range for float32"),
    (lambda b, x: b.create_const_int64([1.0]), TypeError, "float"),
    (lambda b, x: b.create_const_int64(2**63), ValueError, "out of range for int64"),
    (lambda b, x: b.create_const_int32([0, 2**31]), ValueError, "out of range for int32"),
    (lambda b, x: b.create_const_uint32([-1]), ValueError, "out of range for uint32"),
    (lambda b, x: b.create_const(np.array(["a"])), TypeError, "no DataType"),
    (lambda b, x: b.create_vector_int64(3), TypeError, "flat list"),
    (lambda b, x: b.create_scalar_float([1.0]), TypeError, "a number"),
    (lambda b, x: b.create_scalar_int64(None), TypeError, "NoneType"),
    (lambda b, x: b.create_scalar_uint64(-1), ValueError, "out of range"),
    (lambda b, x: b.create_scalar_uint64(2**200), ValueError, "out of range"),
    (lambda b, x: b.create_scalar_uint32(-1), ValueError, "0 to 4294967295"),
    (lambda b, x: b.create_scalar_uint32(2**32), ValueError, "0 to 4294967295"),
    (lambda b, x: b.create_variable(0, "x"), ValueError, "already has"),
    (lambda b, x: b.create_variable(0, "v", value=f32([1]), shape=[2]), ValueError, "declared"),
    (lambda b, x: b.set_graph_output(1.0, 0), TypeError, "TensorHolder"),
    (lambda b, x: b.set_graph_output(x, -1), ValueError, "negative"),
    (lambda b, x: b.set_graph_output(foreign(), 0), ValueError, "another builder"),
    (lambda b, x: b.set_graph_attr_int64("a", "1"), TypeError, "integer"),
    (lambda b, x: b.set_graph_attr_int64("a", 2**63), ValueError, "out of range"),
    (lambda b, x: b.set_graph_attr_string("a", 1), TypeError, "string"),
    (lambda b, x: b.set_node_attr_bool(x, "a", 1), TypeError, "bool"),
    (lambda b, x: b.set_node_attr_string(x, "index", "0"), TypeError, "must be Int"),
    (lambda b, x: b.set_tensor_attr_int64(foreign(), "a", 1), ValueError, "another builder"),
    (lambda b, x: b.add_control_dependency(x, [foreign()]), ValueError, "another builder"),
    (lambda b, x: b.add_control_dependency(x, x), TypeError, "list"),
    (lambda b, x: b.add_control_dependency(x, [x]), GeError, "cycle: x -> x"),
    (lambda b, x: b.build_and_reset([foreign()]), ValueError, "another builder"),
    (lambda b, x: b.build_and_reset(x), TypeError, "list"),
    (lambda b, x: copy.copy(b), GeError, "cannot be copied"),
    (lambda b, x: copy.deepcopy(b), GeError, "cannot be copied"),
    (lambda b, x: pickle.dumps(b), GeError, "cannot be copied"),
    (lambda b, x: TensorHolder(), TypeError, "cannot create"),
    (lambda b, x: bool(x), TypeError, "no value"),
    (lambda b, x: x + foreign(), ValueError, "pass it as an input"),
    (lambda b, x: x + "1", TypeError, "got str"),
    (lambda b, x: x.add(None), TypeError, "NoneType"),
    (lambda b, x: x * [x, x], TypeError, "Pack"),
    (lambda b, x: x.set_shape([-5]), ValueError, "-5"),
    (lambda b, x: es.Add(x, None), TypeError, "needs its input `x2`"),
    (lambda b, x: es.Add(1, 2), ValueError, "owner_builder"),
    (lambda b, x: es.Add(x, 1, owner_builder="b"), TypeError, "GraphBuilder"),
    (lambda b, x: es.Add(x, 1, owner_builder=GraphBuilder()), ValueError, "another builder"),
    (lambda b, x: es.Add(x, 1, node_name="x"), ValueError, "already has"),
    (lambda b, x: es.LeakyRelu(x, "steep"), TypeError, "`negative_slope` of LeakyRelu"),
    (lambda b, x: es.Cast(x, None), TypeError, "needs its attribute `dst_type`"),
    (lambda b, x: es.ConcatV2(x, 0), TypeError, "`x` of ConcatV2.*list"),
    (lambda b, x: es.ConcatV2([x, x], 0, N=3), ValueError, "`N` is 3, but `x` has 2"),
    (lambda b, x: es.Split(0, x, 2, num_split=3), ValueError, "`y_num` is 2, but `num_split`"),
    (lambda b, x: es.Split(0, x), ValueError, "needs `y_num`"),
    (lambda b, x: es.Split(0, x, 2**40), ValueError, "limit"),
    (lambda b, x: es.If(True, [x], 1, identity()), TypeError, "subgraph `else_branch`"),
    (lambda b, x: es.If(True, [x], 1, identity(), b), TypeError, "must be a Graph"),
    (lambda b, x: es.If(True, [x], 1, identity(), identity(), node_name="x"), ValueError, "has"),
]


@pytest.mark.parametrize("misuse, error, message", MISUSES)
def test_misuse_raises_at_once_and_changes_nothing(b, misuse, error, message):
    x = b.create_input(0, name="x", shape=[2])
    with pytest.raises(error, match=message):
        misuse(b, x)
    graph = b.build_and_reset([x + b.create_input(1)])
    assert names(graph.get_all_nodes()) == ["x", "input_1", "Add_0"]
    assert lists(run(graph, f32([1, 2]), 1.0)) == [[2, 3]]


@pytest.mark.parametrize(
    "change",
    [
        lambda b, x: b.create_input(1),
        lambda b, x: b.create_inputs(1, 1),
        lambda b, x: b.create_const_float(1.0),
        lambda b, x: b.create_variable(0, "v"),
        lambda b, x: b.set_graph_output(x, 0),
        lambda b, x: b.set_graph_attr_bool("a", True),
        lambda b, x: b.set_node_attr_int64(x, "a", 1),
        lambda b, x: b.set_tensor_attr_string(x, "a", ""),
        lambda b, x: b.add_control_dependency(x, []),
        lambda b, x: b.build_and_reset(),
        lambda b, x: x.set_shape([1]),
        lambda b, x: x + 1,
        lambda b, x: es.NoOp(owner_builder=b),
    ],
)
def test_a_built_builder_takes_no_changes(b, change):
    x = b.create_input(0, shape=[2])
    graph = b.build_and_reset([x])
    with pytest.raises(GeError, match="already built"):
        change(b, x)
    assert (names(graph.get_all_nodes()), x.name, x.shape) == (["input_0"], "input_0", [2])


def test_gaps_in_indices_are_refused_and_can_be_mended(b):
    y = b.create_input(1)
    with pytest.raises(GeError, match="an input 1 but no input 0"):
        b.build_and_reset()
    x = b.create_input(0)
    b.set_graph_output(x - y, 1)
    with pytest.raises(GeError, match="an output 1 but no output 0"):
        b.build_and_reset()
    b.set_graph_output(y, 0)
    assert lists(run(b.build_and_reset(), 5.0, 2.0)) == [2, 3]


def test_a_cycle_is_refused_with_its_path_and_none_of_its_edges_stay(b):
    x, other = b.create_inputs(2)
    y = es.Neg(es.Relu(x))
    with pytest.raises(GeError, match="input_0 -> Relu_0 -> Neg_1 -> input_0"):
        b.add_control_dependency(x, [other, y])
    b.add_control_dependency(x, [other, other])
    with pytest.raises(GeError, match="cycle"):
        b.add_control_dependency(other, [y])
    graph = b.build_and_reset()
    assert names(graph.find_node_by_name("input_0").get_in_control_nodes()) == ["input_1"]


def test_an_operator_without_outputs_serves_only_for_control_edges(b):
    x, marker = b.create_input(0), es.NoOp(owner_builder=b)
    b.add_control_dependency(x, [marker])
    for use in (lambda: x + marker, lambda: b.set_graph_output(marker, 0)):
        with pytest.raises(ValueError, match="no output"):
            use()
    assert lists(run(b.build_and_reset([x]), 1.0)) == [1]


def test_counts_are_derived(b):
    x = b.create_input(0, shape=[2, 6])
    assert len(es.Split(1, x, 3)) == len(es.Split(1, x, num_split=3)) == 3
    assert len(es.Unpack(x)) == len(es.SplitV(x, [2, 4], 1)) == len(es.IdentityN([x, x])) == 2
    assert len(es.PartitionedCall([x], f=graph_of(lambda y: [y, -y, y], 1))) == 3
    joined, (values, indices) = es.ConcatV2([x, x, x], 0), es.TopKV2(x, 2)
    assert (values.shape, indices.data_type) == ([2, 2], DataType.DT_INT32)
    assert b.build_and_reset().find_node_by_name(joined.name).get_attr("N") == 3


def test_only_the_families_in_use_are_imported(tmp_path):
    program = "import sys; from ge.es.all import Relu; print(*sys.modules)"
    modules = succeed([sys.executable, "-c", program], tmp_path).split()
    assert [name for name in modules if "._families." in name] == ["ge.es._families.activations"]
