"""Variables, `RefData`, and the order of reads and writes."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, InputType, control_dependency_scope
from ge.es import all as es
from ge.graph import Tensor
from ge.session import Session
from support import f32, graph_of, lists


@pytest.fixture(params=[False, True], ids=["reference", "optimized"])
def compile_(request):
    return lambda graph, **options: ge.compile(graph, optimize=request.param, **options)


def counter(step=1):
    b = GraphBuilder()
    return b.build_and_reset([es.AssignAdd(b.create_variable(0, "n", value=0), step)])


def test_a_variable_lasts_across_runs_and_each_compile_has_its_own(compile_):
    first, second = compile_(counter()), compile_(counter())
    assert lists(first() + first() + second() + first()) == [1, 2, 1, 3]


def test_graphs_of_one_session_share_variables_by_name(compile_):
    session = Session()
    session.add_graph(0, counter(10))
    shared = compile_(counter(), session=session)
    session.run_graph(0, [])
    assert lists(shared()) == [11]
    session.remove_graph(0)
    assert session.get_variables() == shared.get_variables(["n"]) == {"n": 11}


def test_one_graph_initialises_a_variable_that_another_reads(compile_):
    def build(use):
        b = GraphBuilder()
        return b.build_and_reset([use(b.create_variable(0, "v"))])

    session = Session()
    read = compile_(build(es.Neg), session=session)
    with pytest.raises(GeError, match='"v" is read before'):
        read()
    compile_(build(lambda v: es.Assign(v, np.array([1, 2], np.int16))), session=session)()
    np.testing.assert_array_equal(read()[0], np.array([-1, -2], np.int16), strict=True)


def test_variables_are_set_and_got_as_copies(compile_):
    b = GraphBuilder()
    v = b.create_variable(0, "v", shape=[2], data_type=np.float64)
    compiled, value = compile_(b.build_and_reset([es.AssignSub(v, [1, 1])])), np.array([5.0, 7.0])
    compiled.set_variables({"v": value})
    held = compiled.get_variables()["v"]
    assert lists([*compiled(), value, held]) == [[4, 6], [5, 7], [5, 7]]
    compiled.set_variables({"v": [0, 1]})
    for wrong, error in [
        ({"v": f32([1, 2])}, GeError),
        ({"v": [1]}, GeError),
        ({"w": 1}, ValueError),
    ]:
        with pytest.raises(error):
            compiled.set_variables(wrong)
    assert lists(compiled()) == [[-1, 0]]


def test_a_variable_keeps_a_copy_of_a_feed_and_results_keep_their_values(compile_):
    b = GraphBuilder()
    v = b.create_variable(0, "v", value=np.zeros(5000, np.float32))
    before = es.Identity(v)
    compiled = compile_(b.build_and_reset([before, es.Assign(v, b.create_input(0))]))
    feed = np.ones(5000, np.float32)
    first = compiled(feed)
    feed[:] = 2
    assert [set(array.tolist()) for array in first + compiled(feed)] == [{0}, {1}, {1}, {2}]


def test_accesses_go_in_creation_order_unless_an_edge_says_otherwise(compile_):
    def build(reverse):
        b = GraphBuilder()
        v = b.create_variable(0, "v", value=1.0)
        read, write = v * 10, es.Assign(v, 2)
        if reverse:
            b.add_control_dependency(read, [write])
        return compile_(b.build_and_reset([read]))

    in_order = build(False)
    assert lists(in_order() + in_order() + build(True)()) == [10, 20, 20]


def test_a_read_under_a_control_edge_from_an_identity_sees_the_write(compile_):
    b = GraphBuilder()
    v = b.create_variable(0, "v")
    with control_dependency_scope([es.Identity(es.Assign(v, 5))]):
        read = es.Identity(v)
    assert lists(compile_(b.build_and_reset([read]))()) == [5]


def test_a_loop_body_updates_a_variable(compile_):
    def step(i):
        es.AssignAdd(i.get_owner_builder().create_variable(0, "total", value=0.0), i)
        return i + 1

    cond, body = graph_of(lambda i: i < 4, 1), graph_of(step, 1)
    compiled = compile_(graph_of(lambda i: es.While([i], cond=cond, body=body), 1))
    assert lists(compiled(1.0)) == [4]
    assert compiled.get_variables() == {"total": 6}


@pytest.fixture
def accumulate(compile_):
    """`total += x`, which also returns the total from before."""
    b = GraphBuilder()
    total, x = b.create_input(0, name="total", type_str=InputType.REF_DATA), b.create_input(1)
    return compile_(b.build_and_reset([es.Identity(total), es.AssignAdd(total, x)]))


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
def test_ref_data_is_written_in_place(accumulate, wrap):
    total, x = wrap(f32([1, 2])), f32([10, 20])
    first = accumulate(total, x)
    accumulate(total, x)
    assert lists([*first, np.asarray(total), x]) == [[1, 2], [11, 22], [21, 42], [10, 20]]


def test_ref_data_that_cannot_be_written_in_place_is_refused(accumulate):
    memory, frozen = f32([1, 2, 3, 4]), np.broadcast_to(f32([1, 2]), 2)
    for total, x, reason in [
        (frozen, memory[:2], "writable"),
        (memory[::2], frozen, "contiguous"),
        (frozen.astype(">f4"), frozen, "native-endian"),
        ([1, 2], frozen, "an array"),
        (memory, memory, "fed once"),
        (memory[:2], memory[1:3], "fed once"),
    ]:
        with pytest.raises(GeError, match=f'RefData "total".*{reason}'):
            accumulate(total, x)
    accumulate(memory[:2], memory[2:])
    assert memory.tolist() == [4, 6, 3, 4]


def test_two_ref_data_can_swap(compile_):
    def swap(a, b):
        old_a, old_b = es.TensorMove(a), es.TensorMove(b)
        return [es.Assign(a, old_b), es.Assign(b, old_a)]

    a, b = f32([1, 2]), f32([3, 4])
    compile_(graph_of(swap, 2, type_str=InputType.REF_DATA))(a, b)
    assert lists([a, b]) == [[3, 4], [1, 2]]


@pytest.mark.parametrize("kind", [InputType.DATA, InputType.AIPP_DATA, InputType.ANY_DATA])
def test_the_feed_of_any_other_input_never_changes(compile_, kind):
    x = f32([1, 2])
    scatter = graph_of(lambda x: es.ScatterUpdate(x, [0], [9]), 1, type_str=kind)
    assert lists([*compile_(scatter)(x), x]) == [[9, 2], [1, 2]]


@pytest.mark.parametrize("in_a_variable", [False, True])
def test_two_updates_through_one_write_s_result_both_count(in_a_variable):
    builder = GraphBuilder("updates")
    place = builder.create_input(0, type_str=InputType.REF_DATA, shape=[1])
    if in_a_variable:
        place = builder.create_variable(0, "total", shape=[1])
    reference = es.Assign(place, f32([1]))
    es.AssignAdd(reference, f32([10]))
    graph = builder.build_and_reset([reference, es.AssignAdd(reference, f32([100]))])
    for optimize in (False, True):
        assert lists(ge.compile(graph, optimize=optimize)(f32([0]))) == [[1], [111]]
