"""One compiled graph serves every run: guards reuse a plan where they can, and only there."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as op
from ge.graph import DataType
from support import f32, graph_of, i32


@pytest.fixture
def compilations(monkeypatch, capfd):
    """Counts the segments that have been compiled since it was last called."""
    monkeypatch.setenv("ASCEND_GLOBAL_LOG_LEVEL", "0")
    yield lambda: capfd.readouterr().err.count(":compiling ")
    monkeypatch.undo()
    ge.compile(graph_of(lambda x: x, 1))


def test_a_new_length_compiles_nothing(compilations):
    def pairs(x):
        rows = op.GatherV2(op.Shape(x), [0], 0)
        return op.ReduceSum(op.Reshape(x, op.ConcatV2([rows, i32([-1, 2])], 0)), [2])

    summed = ge.compile(graph_of(pairs, 1))
    for rows, columns in [(3, 4), (5, 4), (2, 10), (64, 6)]:
        x = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)
        np.testing.assert_array_equal(summed(x)[0], x.reshape(rows, -1, 2).sum(2))
    assert compilations() == 1


def test_a_fed_size_compiles_nothing(compilations):
    builder = GraphBuilder("head")
    x = builder.create_input(0)
    count = builder.create_input(1, data_type=DataType.DT_INT32, shape=[1])
    head = ge.compile(builder.build_and_reset([op.Slice(x, [0], count + 1)]))
    for n in (1, 4, 2):
        np.testing.assert_array_equal(
            head(np.arange(9, dtype=np.float32), i32([n]))[0], range(n + 1)
        )
    assert compilations() == 1


def test_each_way_of_broadcasting_gets_a_variant_and_keeps_it(compilations):
    add = ge.compile(graph_of(lambda a, b: a + b, 2))
    for _ in range(2):
        for left, right in [((3,), (3,)), ((3,), (1,)), ((1,), (3,)), ((2, 1), (3,)), ((), ())]:
            a, b = (np.arange(np.prod(s), dtype=np.float32).reshape(s) + 1 for s in (left, right))
            np.testing.assert_array_equal(add(a, b)[0], a + b, strict=True)
        with pytest.raises(GeError, match=r"\[2\] and \[3\] do not broadcast"):
            add(f32([1, 2]), f32([1, 2, 3]))
    assert compilations() == 5


def test_more_variants_than_are_kept_still_give_right_answers():
    builder = GraphBuilder("axes")
    x, axes = builder.create_input(0), builder.create_input(1, data_type=DataType.DT_INT32)
    total = ge.compile(builder.build_and_reset([op.ReduceSum(x, axes)]))
    data = np.arange(2**7, dtype=np.float32).reshape([2] * 7)
    for first, second in 2 * [(a, b) for a in range(7) for b in range(7) if a != b]:
        np.testing.assert_array_equal(
            total(data, i32([first, second]))[0], data.sum((first, second))
        )


@pytest.mark.parametrize("optimize", [False, True])
def test_a_size_computed_from_data_follows_the_data(optimize):
    def ones(x):
        return op.Fill(op.Cast(op.ReduceMax(x, [0], keep_dims=True), dst_type=3), 1.0), x * 2.0

    compiled = ge.compile(graph_of(ones, 1), optimize=optimize)
    for x in (f32([1, 3]), f32([5, 2, 0]), f32([0])):
        filled, doubled = compiled(x)
        assert (filled.tolist(), doubled.tolist()) == ([1] * int(x.max()), (x * 2).tolist())


@pytest.mark.parametrize("optimize", [False, True])
def test_arithmetic_on_sizes_wraps_like_any_other(optimize):
    def halve_product(x):
        return op.FloorDiv(op.Shape(x) * 2**30, 2)

    compiled = ge.compile(graph_of(halve_product, 1), optimize=optimize)
    for length in (1, 3, 1, 6):
        expected = i32([length]) * np.int32(2**30) // 2
        np.testing.assert_array_equal(compiled(np.zeros(length, np.float32))[0], expected)
