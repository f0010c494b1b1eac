"""The smallest graphs of the faults that the generator has found."""

import numpy as np
import pytest

import ge
from ge.es import all as es
from operators.arrays import f32, floats, i32, ints
from support import graph_of, run

from .judge import Judge
from .program import RUNS, Input, Program, Ref, Step


def program(*calls):
    """Steps with one result each, numbered from 0. The last is the output."""
    steps = (Step(op, tuple(rest), results=(Ref(i),)) for i, (op, *rest) in enumerate(calls))
    return Program(tuple(steps), (Ref(len(calls) - 1),))


def fed(array):
    return "Data", Input(array.dtype, array.shape, (array,) * RUNS)


ADD_ONE = program(("Data", Input(i32, None)), ("Data", Input(f32, None)), ("Adds", Ref(1), 1.0))
CASES = {
    "a For that steps upward, away from its limit": program(
        fed(floats(0)), ("For", 1, -2, 2, [Ref(0)], 1, ADD_ONE)
    ),
    "a For that steps downward, away from its limit": program(
        fed(floats(0)), ("For", -1, 3, -1, [Ref(0)], 1, ADD_ONE)
    ),
    "a running product across an empty axis": program(
        fed(np.ones((0, 4, 1), f32)), ("Cumprod", Ref(0), 1)
    ),
    "a running product of what a loop returns": program(
        fed(floats([2, 3])), ("For", 1, 3, 1, [Ref(0)], 1, ADD_ONE), ("Cumprod", Ref(1), -1)
    ),
    "an open end beside an int32 begin": program(
        fed(floats([1, 2, 3])), fed(ints([1], i32)), ("StridedSliceV3", Ref(0), Ref(1), [2**63 - 1])
    ),
    "an open size of zero, divided by itself": program(
        ("Data", Input(f32, (-1,), (floats([]),) * RUNS)),
        ("Shape", Ref(0)),
        ("Div", Ref(1), Ref(1)),
    ),
    "a local norm of an empty image": program(
        fed(np.ones((3, 2, 0, 0), f32)), ("LRN", Ref(0), 1, 1.0, 0.25, 0.75)
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_every_way_of_running_agrees(name, tmp_path):
    judge = Judge(tmp_path)
    assert judge.fault(CASES[name], [{}] * RUNS) is None
    assert judge.tally["ONNX Runtime: agreed"] == 1


def test_a_loaded_empty_constant_reaches_a_selection(tmp_path):
    def suppress(scores):
        return es.NonMaxSuppressionV6(np.zeros((2, 0, 4), np.float32), scores, np.array([5]))

    graph_of(suppress, 1).save_to_air(tmp_path / "empty.air")
    (rows,) = run(ge.load(tmp_path / "empty.air"), np.zeros((2, 3, 0), np.float32))
    assert rows.shape == (0, 3)
