"""`attr_scope`, `control_dependency_scope` and `name_scope`."""

import asyncio
import threading

import pytest

from ge.es import GraphBuilder, attr_scope, control_dependency_scope, name_scope
from ge.es import all as es
from support import graph_of, lists, names, run


def attrs(builder, key):
    nodes = builder.build_and_reset().get_all_nodes()
    return [node.get_attr(key) if node.has_attr(key) else None for node in nodes]


def test_scopes_reach_inputs_constants_variables_and_implicit_constants():
    b = GraphBuilder()
    first = b.create_scalar_float(0)
    with attr_scope({"tag": [1, 2]}), control_dependency_scope([first]), name_scope("block"):
        _ = b.create_input(0) * 2.0, b.create_variable(0, "v")
    nodes = b.build_and_reset().get_all_nodes()[1:]
    assert names(nodes) == ["block/input_0", "block/Const_1", "block/Mul_2", "block/v"]
    for node in nodes:
        assert (node.get_attr("tag"), names(node.get_in_control_nodes())) == ([1, 2], ["Const_0"])


def test_the_inner_scope_wins_and_an_exception_unwinds():
    b = GraphBuilder()
    with attr_scope({"level": 1}):
        with pytest.raises(KeyError), attr_scope({"level": "two"}):
            b.create_scalar_float(0)
            raise KeyError
        with attr_scope({"other": 0}):
            b.create_scalar_float(0)
    b.create_scalar_float(0)
    assert attrs(b, "level") == ["two", 1, None]


def test_no_scope_sets_a_declared_attribute():
    b = GraphBuilder()
    with attr_scope({"negative_slope": 0.5, "index": 7, "value": 3}):
        y = es.LeakyRelu(b.create_input(0) - 2.0)
    assert lists(run(b.build_and_reset([y]), 1.0)) == [0]


def test_name_scopes_nest():
    with name_scope("a"), name_scope("b/"):
        assert es.Relu(GraphBuilder().create_input(0), node_name="r").name == "a/b/r"


def test_a_subgraph_can_be_built_inside_a_control_scope():
    b = GraphBuilder()
    x = b.create_input(0)
    with control_dependency_scope([x]):
        [y] = es.PartitionedCall([x], f=graph_of(es.Neg, 1))
    graph = b.build_and_reset([y])
    assert [len(node.get_in_control_nodes()) for node in graph.get_all_nodes()] == [0, 1, 0, 0]
    assert lists(run(graph, 2.0)) == [-2]


def test_another_thread_is_outside_the_scope():
    b = GraphBuilder()
    with attr_scope({"owner": "main"}):
        thread = threading.Thread(target=b.create_scalar_float, args=[0])
        thread.start()
        thread.join()
        b.create_scalar_float(0)
    assert attrs(b, "owner") == [None, "main"]


def test_tasks_that_interleave_keep_their_own_scopes():
    b = GraphBuilder()

    async def build(owner):
        with attr_scope({"owner": owner}):
            for _ in range(2):
                await asyncio.sleep(0)
                b.create_scalar_float(0)

    async def both():
        await asyncio.gather(build("a"), build("b"))

    asyncio.run(both())
    assert attrs(b, "owner") == ["a", "b", "a", "b"]


@pytest.mark.parametrize(
    "scope, argument",
    [
        (attr_scope, [("a", 1)]),
        (attr_scope, {1: 1}),
        (attr_scope, {"a": None}),
        (attr_scope, {"a": [1, "b"]}),
        (control_dependency_scope, [1.0]),
        (name_scope, 3),
    ],
)
def test_a_bad_argument_raises_on_entry(scope, argument):
    with pytest.raises(TypeError), scope(argument):
        pytest.fail("the scope was entered")
