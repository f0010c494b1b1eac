import numpy as np
import pytest

import ge
import ge.debug
from ge.es import GraphBuilder, control_dependency_scope, custom_kernel
from ge.es import all as es
from ge.graph import DataType
from support import graph_of

from .arrays import f16, floats, i32
from .harness import COVERED, case, cases

COVERED.add("NPUClearFloatStatusV2")
both_ways = pytest.mark.parametrize("optimize", [False, True])
CLEAR = np.zeros(8, np.float32)
HALVES = {"data_type": DataType.DT_FLOAT16}


@cases("NPUAllocFloatStatus", "NPUGetFloatStatusV2")
def test_a_status_starts_clear(op):
    yield case().gives(CLEAR.astype(i32) if op.endswith("V2") else CLEAR)


@cases("NPUClearFloatStatus", "NPUGetFloatStatus")
def test_the_outputs_are_zeros(op):
    yield case(CLEAR + 1).gives(CLEAR)
    yield case("f32[n]").infers("f32[n]")
    yield case(CLEAR.astype(i32)).fails("type-mismatch", "`addr`")


@custom_kernel(
    "REG_OP(Interlude).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
    ".OP_END_FACTORY_REG(Interlude)",
    infer=lambda x: x,
)
def Interlude(x):
    return x


def squared_in_a_loop(x):
    cond = graph_of(lambda n, _: es.Identity(n), 2)
    return es.While([1.0, x], cond=cond, body=graph_of(lambda n, x: [n - 1, x * x], 2))[1]


# Each overflows float16 on 300, and not on 3.
WORK = {
    "plain": lambda x: x * x,
    "downward": lambda x: x * -x,
    "hidden later": lambda x: es.Tanh(x * x),
    "before a cut": lambda x: Interlude(Interlude(es.Tanh(x * x))),
    "after a cut": lambda x: es.Tanh(Interlude(x) * x),
    "in a loop": squared_in_a_loop,
    "beside a mask": lambda x: es.SoftmaxV2(x * x + floats([0, -np.inf], f16)),
}


@both_ways
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("work", WORK)
def test_an_overflow_is_reported(work, version, optimize):
    builder = GraphBuilder()
    x, status = builder.create_input(0, **HALVES), es.NPUAllocFloatStatus(owner_builder=builder)
    with control_dependency_scope([es.NPUClearFloatStatus(status)]):
        y = WORK[work](x)
    with control_dependency_scope([y]):
        if version == 1:
            done = es.NPUGetFloatStatus(status)
        else:
            done = status = es.NPUGetFloatStatusV2(owner_builder=builder)
    with control_dependency_scope([Interlude(done)]):
        graph = builder.build_and_reset([es.ReduceSum(status, [0])])
    compiled = ge.compile(graph, optimize=optimize)
    assert [compiled(floats([first, 1], f16))[0] for first in (3, 300, 3)] == [0, 8, 0]


@both_ways
def test_the_flag_stays_until_it_is_cleared(optimize):
    builder = GraphBuilder()
    x, answers = builder.create_input(0, **HALVES), []
    steps = [lambda: x + x, lambda: x * x, lambda: x - 1]
    steps += [lambda: es.NPUClearFloatStatusV2(owner_builder=builder), lambda: (x - x) / (x - x)]
    for step in steps:
        with control_dependency_scope([step()]):
            answers.append(es.NPUGetFloatStatusV2(owner_builder=builder))
    found = ge.compile(builder.build_and_reset(answers), optimize=optimize)(floats([300], f16))
    assert [status[0] for status in found] == [0, 1, 1, 0, 1]


@both_ways
def test_a_variable_can_hold_the_status_of_work_that_no_edge_orders(optimize):
    builder = GraphBuilder()
    y = es.Exp(builder.create_input(0))
    es.NPUGetFloatStatus(builder.create_variable(0, "status", value=CLEAR))
    compiled = ge.compile(builder.build_and_reset([y]), optimize=optimize)
    for x, total in [(100.0, 8), (1.0, 0), (np.inf, 8)]:
        compiled(x)
        assert compiled.get_variables()["status"].sum() == total


def test_a_graph_that_does_not_ask_tests_nothing():
    builder = GraphBuilder()
    es.NPUClearFloatStatus(es.NPUAllocFloatStatus(owner_builder=builder))
    graph = builder.build_and_reset([es.Tanh(es.Exp(builder.create_input(0)))])
    assert [row.kernel for row in ge.debug.profile(graph, [CLEAR]).rows] == ["exp+tanh"]
