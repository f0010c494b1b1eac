"""Faults that other engines have shipped, each tried across its whole kind."""

import itertools

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder, control_dependency_scope
from ge.es import all as es

from .arrays import (
    ALL_TYPES,
    FLOATS,
    GE_TYPE,
    INTEGERS,
    NUMBERS,
    boolean,
    counting,
    difference,
    extremes,
    f32,
    floats,
    i32,
    sample,
)
from .model import evaluate


@pytest.fixture(params=[False, True], ids=["reference", "optimised"])
def run(request):
    """`run(function, *arrays)` gives the results of the graph that `function` builds on them."""

    def run(function, *arrays, constant=False):
        builder = GraphBuilder("fault")
        operands = [
            builder.create_const(x)
            if constant
            else builder.create_input(
                i, data_type=GE_TYPE[x.dtype.newbyteorder("=")], shape=x.shape
            )
            for i, x in enumerate(arrays)
        ]
        compiled = ge.compile(builder.build_and_reset(function(*operands)), optimize=request.param)
        feeds = [] if constant else arrays
        for result in compiled(*feeds):
            result[...] = 1  # A later run must not see this.
        return compiled(*feeds)

    return run


def assert_same(found, expected):
    for port, (a, b) in enumerate(zip(found, expected, strict=True)):
        assert not (fault := difference(a, np.asarray(b))), f"output {port}: {fault}"


@pytest.mark.parametrize("constant", [False, True])
def test_a_cast_of_a_cast_keeps_what_the_first_one_loses(run, constant):
    def round_trip(x):
        return [es.Cast(es.Cast(x, GE_TYPE[i32]), GE_TYPE[f32])]

    assert_same(run(round_trip, floats([1.7, -1.7]), constant=constant), [floats([1, -1])])
    pairs = [(GE_TYPE[a], GE_TYPE[b]) for a, b in itertools.product(ALL_TYPES, repeat=2)]
    for dtype in NUMBERS:
        x = np.concatenate([extremes(dtype), sample((9,), dtype, -120, 120)])
        found = run(lambda x: [es.Cast(es.Cast(x, a), b) for a, b in pairs], x, constant=constant)
        expected = [evaluate("Cast", *evaluate("Cast", x, a), b)[0] for a, b in pairs]
        assert [difference(*pair, 0, 0) for pair in zip(found, expected, strict=True)] == [
            None
        ] * len(pairs)


def test_every_output_is_an_array_of_its_own(run):
    feed = counting((2, 3))

    def outputs(x):
        constant = x.get_owner_builder().create_const(feed)
        sources = [x, constant, constant + 0.0, x * 1.0, es.Identity(x), es.Neg(-x), es.Abs(x)]
        return [*sources, es.Reshape(x, [2, 3]), *sources]

    results = run(outputs, feed)
    assert_same([feed, *results], [counting((2, 3))] * 16)
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations([feed, *results], 2))


@pytest.mark.parametrize(
    "reader", [lambda y: y * 3.0, lambda y: y + 1.0, lambda y: y / 2.0, lambda y: -y]
)
@pytest.mark.parametrize("weight_is_constant", [False, True])
def test_a_product_with_two_readers_stays_plain_for_the_other(run, reader, weight_is_constant):
    a, b = sample((5, 7)), sample((7, 6))

    def outputs(x, w):
        product = es.MatMul(x, x.get_owner_builder().create_const(b) if weight_is_constant else w)
        return [reader(product), es.Relu(product), product]

    assert_same(run(outputs, a, b), [reader(a @ b), np.maximum(a @ b, 0), a @ b])


@pytest.mark.parametrize("link", ["Identity", "Neg", "ZerosLike", "Shape", "TensorMove"])
@pytest.mark.parametrize(("write", "expected"), [("Assign", 5), ("AssignAdd", 6)])
def test_a_control_edge_through_a_removable_node_orders_a_read(run, link, write, expected):
    def outputs(x):
        builder = x.get_owner_builder()
        v = builder.create_variable(0, "v", value=floats(0))
        es.Assign(v, 1.0)
        early = es.Identity(v)
        written = getattr(es, link)(getattr(es, write)(v, x))
        # The earlier read waits for the write only because of the edge.
        builder.add_control_dependency(early, [written])
        with control_dependency_scope([written]):
            return [early, es.Identity(v)]

    assert_same(run(outputs, floats(5)), [floats(expected)] * 2)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("used", [0, 1, 2])
def test_a_split_with_one_output_used_writes_only_that_part(run, axis, used):
    x = sample((6, 9))

    def outputs(x):
        return [x - 1.0, es.Split(axis, x * 2.0, num_split=3)[used], x + 1.0]

    assert_same(run(outputs, x), [x - 1, np.split(x * 2, 3, axis)[used], x + 1])


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("dtype", [*FLOATS, i32])
def test_sums_of_nothing_are_zeros(run, dtype, constant):
    def outputs(a, b):
        return [es.ReduceSum(b, [0]), es.MatMul(a, b), es.MatMul(a, b) + 1]

    found = run(outputs, np.ones((2, 0), dtype), np.ones((0, 3), dtype), constant=constant)
    assert_same(found, [np.zeros(3, dtype), np.zeros((2, 3), dtype), np.ones((2, 3), dtype)])


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_is_the_same_folded_or_fed(run, dtype):
    ops = [
        "Div",
        "RealDiv",
        "TruncateDiv",
        "FloorDiv",
        "DivNoNan",
        "Mod",
        "TruncateMod",
        "FloorMod",
    ]
    values = extremes(dtype)

    def outputs(dividends, divisor):
        return [getattr(es, op)(dividends, divisor) for op in ops]

    for divisor in map(np.asarray, values):
        expected = [evaluate(op, values, divisor)[0] for op in ops]
        assert_same(run(outputs, values, divisor), expected)
        assert_same(run(outputs, values, divisor, constant=True), expected)
        assert_same(run(lambda x, by=divisor: outputs(x, by), values), expected)


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_survives_in_every_lane_and_in_the_tail(run, dtype):
    def outputs(x):
        pairs = [f(*pair) for f in (es.Maximum, es.Minimum) for pair in ((x, 0.5), (0.5, x))]
        lines = [f(x, [axis]) for f in (es.ReduceMax, es.ReduceMin) for axis in (0, 1)]
        return [es.Relu(x), es.Relu6(x), es.ClipByValue(x, -1.0, 1.0), *pairs, *lines]

    for length in range(1, 71):
        diagonal = np.eye(length, dtype=boolean)
        x = np.where(diagonal, floats(np.nan, dtype), sample((length, length), dtype))
        for port, y in enumerate(run(outputs, x)):
            assert np.all(np.isnan(y) == (diagonal if y.ndim == 2 else True)), (length, port)


def _read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def _unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T,
        lambda x: x[::2, 1::3],
        lambda x: x[::-1, ::-1],
        lambda x: np.broadcast_to(x[0], x.shape),
        lambda x: x.astype(x.dtype.newbyteorder(">")),
        np.asfortranarray,
        _read_only,
        _unaligned,
    ],
)
@pytest.mark.parametrize("constant", [False, True])
def test_any_layout_of_a_feed_gives_what_its_contiguous_copy_gives(run, view, constant):
    for dtype in (*FLOATS[:3], *INTEGERS):
        feed = view(sample((6, 9), dtype))
        plain = np.array(feed.tolist(), dtype)
        found = run(lambda x: [x, x + x, es.ReduceMax(x, [0])], feed, constant=constant)
        assert_same(found, [plain, plain + plain, plain.max(0)])
