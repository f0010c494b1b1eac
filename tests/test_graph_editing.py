"""Walking and editing a `Graph`."""

import copy

import numpy as np
import pytest

from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType, Format, Graph, Tensor, TensorDesc
from support import f32, graph_of, lists, names, run


@pytest.fixture
def graph():
    """`out = relu(x) - y`."""
    b = GraphBuilder("g")
    x, y = b.create_input(0, name="x", shape=[2]), b.create_input(1, name="y", shape=[3, 2])
    return b.build_and_reset([es.Sub(es.Relu(x, node_name="relu"), y, node_name="out")])


@pytest.fixture
def nested():
    """`-x`, two calls deep."""
    inner = graph_of(lambda x: es.Neg(x, node_name="deep"), 1, "inner")
    middle = graph_of(lambda x: es.PartitionedCall([x], f=inner), 1, "middle")
    return graph_of(lambda x: es.PartitionedCall([x], f=middle, node_name="call"), 1, "outer")


def test_an_empty_graph():
    assert (Graph().name, Graph("g").name, Graph().get_all_nodes()) == ("graph", "g", [])


def test_walking(graph):
    x, y, relu, out = graph.get_direct_nodes()
    assert (relu.name, relu.type) == ("relu", "Relu")
    assert (out.get_inputs_size(), out.get_outputs_size()) == (2, 1)
    assert out.get_in_data_nodes_and_port_indexes(0) == (relu, 0)
    assert y.get_out_data_nodes_and_port_indexes(0) == [(out, 1)]
    assert len({x, y, graph.find_node_by_name("x")}) == 2
    assert graph.find_node_by_name("z") is None
    with pytest.raises(ValueError, match='"out" has no input 2: it has 2'):
        out.get_in_data_nodes_and_port_indexes(2)


@pytest.mark.parametrize(
    "value",
    [
        *[-(2**63), 0.1, False, "", b"\0\xff", DataType.DT_BF16, {"a": 1, "b": {"c": [0.5]}}],
        *[[], [1, 2], [0.5], [True], ["a"], [b"a"], [DataType.DT_INT8], [[1], []], [[0.5]]],
        TensorDesc([2, -1], Format.FORMAT_NC, DataType.DT_INT8).set_origin_shape([2]),
    ],
    ids=repr,
)
def test_attributes_keep_their_values_and_types(graph, value):
    node = graph.find_node_by_name("out")
    graph.set_attr("a", value)
    node.set_attr("a", value)
    node.set_input_attr("a", 1, value)
    node.set_output_attr("a", 0, value)
    found = [graph.get_attr("a"), node.get_attr("a")]
    found += [node.get_input_attr("a", 1), node.get_output_attr("a", 0)]
    assert [repr(each) for each in found] == [repr(value)] * 4


def test_a_missing_attribute_raises(graph):
    node = graph.find_node_by_name("out")
    assert not node.has_attr("a")
    for get in (graph.get_attr, node.get_attr, lambda key: node.get_input_attr(key, 0)):
        with pytest.raises(GeError, match='no attribute "a"'):
            get("a")


def test_new_attributes_and_values_are_inferred_again_and_run():
    graph = graph_of(lambda x: es.LeakyRelu(x * 1.0), 1, shape=[])
    _, constant, _, leaky = graph.get_direct_nodes()
    assert leaky.get_output_desc(0).shape == []
    leaky.set_attr("negative_slope", 2)
    constant.set_attr("value", Tensor([1, -1]))
    assert leaky.get_output_desc(0).shape == [2]
    assert lists(run(graph, 3.0)) == [[3, -6]]
    with pytest.raises(TypeError, match="must be Float"):
        leaky.set_attr("negative_slope", "2")


def test_a_rewired_graph_is_inferred_again_and_runs(graph):
    x, y, relu, out = graph.get_direct_nodes()
    assert out.get_output_desc(0) == TensorDesc([3, 2])
    graph.remove_edge(y, 0, out, 1)
    with pytest.raises(GeError, match="missing-input"):
        graph.check()
    graph.add_data_edge(x, 0, out, 1)
    graph.remove_node(y)
    assert out.get_output_desc(0) == out.get_input_desc(1) == TensorDesc([2])
    assert lists(run(graph, f32([-1, 2]))) == [[1, 0]]
    assert relu.get_in_data_nodes_and_port_indexes(0) == (x, 0)


def test_descriptors(graph):
    x, y, _, out = graph.get_direct_nodes()
    for node in (x, y):
        node.set_output_attr("kept", 0, 1)
        node.update_output_desc(0, TensorDesc([-1], data_type=DataType.DT_INT32))
    assert (out.get_output_desc(0).data_type, x.get_output_attr("kept", 0)) == (
        DataType.DT_INT32,
        1,
    )
    assert lists(run(graph, [5], [2])) == [[3]]
    layout = TensorDesc([1], Format.FORMAT_NCHW).set_origin_format(Format.FORMAT_NHWC)
    out.update_input_desc(0, layout)
    assert out.get_input_desc(0) == layout


def test_control_edges(graph):
    x, y, _, out = graph.get_direct_nodes()
    graph.add_control_edge(y, x)
    graph.add_control_edge(y, x)
    assert (x.get_in_control_nodes(), y.get_out_control_nodes()) == ([y], [x])
    graph.add_control_edge(out, y)
    with pytest.raises(GeError, match="cycle"):
        graph.check()
    graph.remove_edge(out, -1, y, -1)
    graph.check()


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda g, x, y, out: g.add_data_edge(x, 0, out, 1), "already fed"),
        (lambda g, x, y, out: g.add_data_edge(x, 2**32, out, 1), "no output"),
        (lambda g, x, y, out: g.remove_edge(x, 0, out, 1), "no edge"),
        (lambda g, x, y, out: g.remove_edge(y, -1, out, 1), "negative"),
        (lambda g, x, y, out: g.remove_edge(y, -1, out, -1), "no control edge"),
        (lambda g, x, y, out: g.remove_node(copy.copy(g).get_all_nodes()[0]), "not in graph"),
        (lambda g, x, y, out: g.remove_subgraph("none"), "no subgraph"),
    ],
)
def test_a_bad_edit_changes_nothing(graph, edit, message):
    before, (x, y, _, out) = str(graph), graph.get_direct_nodes()
    with pytest.raises(ValueError, match=message):
        edit(graph, x, y, out)
    assert str(graph) == before


def test_a_handle_to_a_removed_node_raises(graph):
    x, _, relu, out = graph.get_direct_nodes()
    graph.remove_node(relu)
    assert out.get_in_data_nodes_and_port_indexes(0) == (None, -1)
    for use in (lambda: relu.name, lambda: graph.add_control_edge(relu, x), relu.get_inputs_size):
        with pytest.raises(GeError, match="removed"):
            use()


def test_loading_in_place_outdates_the_old_nodes(graph, nested, tmp_path):
    old = [nested.get_all_nodes()[0], nested.find_node_by_name("deep")]
    graph.save_to_air(tmp_path / "g.air")
    nested.load_from_air(tmp_path / "g.air")
    assert (nested.name, nested.find_node_by_name("out").get_output_desc(0).shape) == ("g", [3, 2])
    for node in old:
        with pytest.raises(GeError, match="removed"):
            _ = node.type


def test_a_copy_is_independent(graph):
    other = copy.deepcopy(graph)
    other.remove_node(other.find_node_by_name("out"))
    assert (len(graph.get_all_nodes()), len(other.get_all_nodes())) == (4, 3)


def test_subgraphs_are_listed_at_every_depth_and_stand_alone(nested):
    assert names(nested.get_all_subgraphs()) == ["middle", "inner"]
    assert (len(nested.get_direct_nodes()), len(nested.get_all_nodes())) == (2, 6)
    assert nested.get_subgraph("none") is None
    assert names(nested.get_subgraph("middle").get_all_subgraphs()) == ["inner"]
    assert lists(run(nested.get_subgraph("middle"), 2.0)) == [-2]
    with pytest.raises(ValueError, match="cannot lead from"):
        nested.add_control_edge(nested.find_node_by_name("deep"), nested.find_node_by_name("call"))


def test_an_edit_of_a_subgraph_changes_its_owner_but_not_the_original():
    body = graph_of(lambda x: es.LeakyRelu(x, node_name="act"), 1, "body")
    owner = graph_of(lambda x: es.PartitionedCall([x], f=body), 1)
    owner.get_subgraph("body").find_node_by_name("act").set_attr("negative_slope", 1.0)
    assert lists(run(owner, -2.0) + run(body, -2.0)) == [-2, 0]


def test_a_subgraph_can_be_swapped(nested):
    deep = nested.find_node_by_name("deep")
    with pytest.raises(GeError, match="already uses"):
        nested.add_subgraph(graph_of(es.Abs, 1, "inner"))
    nested.remove_subgraph("inner")
    with pytest.raises(GeError, match="inner"):
        nested.check()
    nested.add_subgraph(graph_of(es.Square, 1, "inner"))
    assert lists(run(nested, 3.0)) == [9]
    with pytest.raises(GeError, match="removed"):
        _ = deep.name


def test_removing_a_node_removes_its_subgraphs(nested):
    nested.remove_node(nested.find_node_by_name("call"))
    assert nested.get_all_subgraphs() == []


def test_a_tensor_attribute_is_a_copy_with_its_format(graph):
    tensor = Tensor(np.eye(2, dtype=np.int8), format=Format.FORMAT_NC)
    graph.set_attr("t", [tensor])
    tensor.numpy()[:] = 7
    [found] = graph.get_attr("t")
    assert (found.data, found.get_tensor_desc()) == ([[1, 0], [0, 1]], tensor.get_tensor_desc())
