"""TensorFlow 1's control flow: loops that are cycles, and references to variables."""

import numpy as np
import onnxruntime
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, control_dependency_scope
from ge.es import all as es
from ge.graph import DataType
from support import f32, i32, lists


@pytest.fixture(params=[False, True], ids=["reference", "optimized"])
def compile_(request):
    return lambda graph: ge.compile(graph, optimize=request.param)


class Loops:
    """Writes loops as TensorFlow does. The edges that close them are added to the built graph."""

    def __init__(self):
        self.builder, self.back_edges = GraphBuilder(), []

    def integer(self, index):
        return self.builder.create_input(index, data_type=DataType.DT_INT32, shape=[])

    def loop(self, frame, first, condition, body, references=()):
        """`references` are the positions of the values that are variables themselves."""

        def op(name, position):
            return getattr(es, "Ref" * (position in references) + name)

        entered = [op("Enter", i)(x, frame, False) for i, x in enumerate(first)]
        names = [f"{frame}/merge_{i}" for i in range(len(first))]
        merged = [op("Merge", i)([x, x], node_name=names[i]).y for i, x in enumerate(entered)]
        goes_on = es.LoopCond(condition(*merged))
        sides = [op("Switch", i)(x, goes_on) for i, x in enumerate(merged)]
        for i, y in enumerate(body(*[side.output_true for side in sides])):
            op("NextIteration", i)(y, node_name=f"{frame}/next_{i}")
            self.back_edges.append((f"{frame}/next_{i}", names[i]))
        return [op("Exit", i)(side.output_false) for i, side in enumerate(sides)]

    def graph(self, outputs):
        graph = self.builder.build_and_reset(outputs)
        for names in self.back_edges:
            source, merge = map(graph.find_node_by_name, names)
            graph.remove_edge(*merge.get_in_data_nodes_and_port_indexes(1), merge, 1)
            graph.add_data_edge(source, 0, merge, 1)
        return graph


def power():
    loops = Loops()
    n, x = loops.integer(0), loops.builder.create_input(1, shape=["n"])
    limit, factor = es.Enter(n, "power", True), es.Enter(x, "power", True)
    results = loops.loop(
        "power",
        [i32(0) + n * 0, es.OnesLike(x)],
        lambda i, _: i < limit * 2,
        lambda i, y: [i + 2, y * es.Abs(factor)],
    )
    return loops.graph(results)


def test_a_loop_tests_first_and_sees_its_constants_in_every_pass(compile_):
    graph = power()
    graph.check()
    compiled = compile_(graph)
    for n in (0, 1, 5):
        assert lists(compiled(n, f32([-2, 3]))) == [2 * n, [2**n, 3**n]]


def test_a_loop_is_saved_as_its_cycle_and_exported_as_a_loop(tmp_path):
    power().save_to_air(tmp_path / "power.air")
    loaded = ge.load(tmp_path / "power.air")
    assert "NextIteration" in str(loaded) and "While" not in str(loaded)
    assert lists(ge.compile(loaded)(3, f32([2]))) == [6, [8]]
    ge.onnx.export(loaded, tmp_path / "power.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "power.onnx")
    feeds = dict(zip([x.name for x in session.get_inputs()], [i32(3), f32([2])], strict=True))
    assert lists(session.run(None, feeds)) == [6, [8]]


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a")])
def test_loops_nest_and_hold_branches(compile_, names):
    loops, (outer, inner) = Loops(), names
    n = loops.integer(0)

    def add_if_odd(j, total):
        even, odd = es.Switch(total, es.FloorMod(j, 2) > 0)
        return [j + 1, es.Merge([es.Identity(even), odd + j]).y]

    def add_odd_numbers_below(i, total):
        limit = es.Enter(i, inner, True)
        first = [loops.builder.create_const(i32(0)), total]
        return [i + 1, loops.loop(inner, first, lambda j, _: j < limit, add_if_odd)[1]]

    _, total = loops.loop(outer, [n * 0, n * 0], lambda i, _: i < n, add_odd_numbers_below)
    assert lists(compile_(loops.graph([total]))(7)) == [sum(sum(range(1, i, 2)) for i in range(7))]


@pytest.mark.parametrize("is_carried", [False, True])
def test_a_loop_writes_a_variable_through_a_reference(compile_, is_carried):
    loops = Loops()
    n, v = loops.integer(0), loops.builder.create_variable(0, "v", value=i32(100))

    def body(i, *carried):
        written = es.AssignAdd(carried[0] if is_carried else es.RefEnter(v, "sum", True), i)
        with control_dependency_scope([written]):
            return [i - 1, written][: 1 + is_carried]

    exits = loops.loop("sum", [n, v][: 1 + is_carried], lambda i, *_: i > 0, body, [1])
    with control_dependency_scope(exits):
        doubled = es.Assign(exits[1] if is_carried else v, es.Identity(v) * 2)
    compiled = compile_(loops.graph([doubled]))
    assert lists(compiled(4) + compiled(0)) == [220, 440]


def test_a_loop_on_the_dead_side_of_a_switch_does_not_run(compile_):
    loops = Loops()
    n = loops.integer(0)
    skipped, taken = es.Switch(n, n > 0)
    [end] = loops.loop("down", [taken], lambda i: es.NotEqual(i, 0), lambda i: [i - 1])
    compiled = compile_(loops.graph([es.Merge([skipped, end]).y]))
    assert lists(compiled(-3) + compiled(3)) == [-3, 0]


def test_malformed_loops_are_refused():
    def graph(condition, body, output=lambda exits, seen: exits):
        loops, seen = Loops(), []
        exits = loops.loop(
            "f", [loops.integer(0)], lambda i: condition(i, seen), lambda i: [body(i, seen)]
        )
        return loops.graph(output(exits, seen))

    def halved(i, seen):
        seen.append(i / 2)
        return seen[0] > 0

    for text, faulty in [
        ("cannot share a result", graph(halved, lambda i, seen: i - seen[0])),
        ("only by an Exit", graph(halved, lambda i, _: i - 1, lambda _, seen: seen)),
        (
            "without `is_constant`",
            graph(
                halved,
                lambda i, _: i - es.Enter(1, "f", False, owner_builder=i.get_owner_builder()),
            ),
        ),
    ]:
        with pytest.raises(GeError, match=text):
            faulty.check()


def test_a_reference_lets_the_live_side_of_a_switch_write_a_variable(compile_):
    b = GraphBuilder()
    v = b.create_variable(0, "v")
    unset, held = es.RefSwitch(v, es.IsVariableInitialized(v))
    es.AssignAdd(held, f32([1]))
    either = es.RefMerge([es.Assign(unset, f32([10])), es.AssignAdd(held, f32([2]))]).y
    compiled = compile_(b.build_and_reset([es.AssignSub(either, f32([0.5]))]))
    assert lists(compiled() + compiled()) == [[9.5], [12]]
    assert compiled.get_variables()["v"] == 12


def test_a_merge_of_two_variables_cannot_be_written():
    b = GraphBuilder()
    either = es.RefMerge([b.create_variable(i, name, value=1) for i, name in enumerate("uv")]).y
    with pytest.raises(GeError, match="must be a variable"):
        b.build_and_reset([es.Assign(either, 2)]).check()


def test_a_control_trigger_outlives_dead_inputs(compile_):
    b = GraphBuilder()
    x = b.create_input(0)
    with control_dependency_scope([es.Identity(es.Switch(x, x > 0.0).output_true)]):
        trigger = es.ControlTrigger(owner_builder=b)
    with control_dependency_scope([trigger]):
        y = -x
    assert lists(compile_(b.build_and_reset([y]))(np.float32(-1))) == [1]
