"""One compiled graph serves every run: guards reuse a plan where they can, and only there."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as op
from ge.graph import DataType
from support import f32, graph_of, i32, lists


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


@pytest.mark.parametrize("weights", ["constant", "variable", "input"])
@pytest.mark.parametrize("dtype", [np.float16, np.int8])
def test_a_new_routing_to_experts_compiles_nothing(compilations, dtype, weights):
    random, builder = np.random.default_rng(0), GraphBuilder()
    x, w = (random.integers(-3, 4, shape).astype(dtype) for shape in [(5, 40), (3, 40, 24)])
    by_row, data_type = np.arange(5, dtype=np.float32), ge.graph.Tensor(x).data_type
    counts = builder.create_input(0, data_type=DataType.DT_INT64)
    held = {
        "constant": lambda: w,
        "variable": lambda: builder.create_variable(0, "w", value=w),
        "input": lambda: builder.create_input(1, data_type=data_type),
    }[weights]()
    scale, per_token = ([np.ones((3, 24), np.float32)], by_row) if dtype == np.int8 else ([], None)
    lists = [x], [held], [], scale, [], [], []
    op.GroupedMatmul(*lists, counts, 1, 3, group_list_type=1, per_token_scale=per_token)
    grouped = ge.compile(builder.build_and_reset())
    for routing in [[0, 5, 0], [2, 2, 1], [1, 0, 4], [0, 1, 4], [5, 0, 0]]:
        (y,) = grouped(routing, *[w] * (weights == "input"))
        expected = np.einsum("rk,rkn->rn", x.astype(int), w.repeat(routing, 0))
        np.testing.assert_array_equal(y, expected * (by_row[:, None] if scale else 1))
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


def flagged(kind, flags, x):
    for bit, flag in enumerate(flags):
        if kind == "Switch":
            no, yes = op.Switch(x, flag)
            x = op.Merge([no * 1.0, yes + float(2**bit)])[0]
        else:
            add = graph_of(lambda x, bit=bit: x + float(2**bit), 1)
            (x,) = op.If(flag, [x], 1, add, graph_of(op.Identity, 1))
    return x


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("kind", ["If", "Switch", "call"])
def test_fed_flags_compile_in_proportion_to_their_number(kind, optimize, compilations):
    builder = GraphBuilder("flags")
    x = builder.create_input(0)
    flags = [builder.create_input(1 + i, data_type=DataType.DT_BOOL, shape=[]) for i in range(10)]
    if kind == "call":
        inner = graph_of(lambda x, *flags: flagged("If", flags, x), 11)
        (y,) = op.PartitionedCall([x, *flags], 1, inner)
    else:
        y = flagged(kind, flags, x)
    compiled = ge.compile(builder.build_and_reset([y]), optimize=optimize)
    for number in np.random.default_rng(0).integers(0, 1024, 200).tolist():
        assert compiled(0.0, *[bool(number >> bit & 1) for bit in range(10)])[0] == number
    assert compilations() <= 26


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("shape", [[-1, 64], ["n", 64], None])
def test_a_variable_that_grows_compiles_no_more(shape, optimize, compilations):
    builder = GraphBuilder("history")
    rows = builder.create_input(0, shape=["n", 64])
    start = np.zeros((1, 64), np.float32)
    history = builder.create_variable(0, "history", value=start, shape=shape)
    grown = op.Assign(history, op.ConcatV2([history, rows], 0), validate_shape=False)
    append = ge.compile(builder.build_and_reset([op.Shape(grown)]), optimize=optimize)
    for n in range(1, 100):
        assert append(np.full((1, 64), n, np.float32))[0].tolist() == [n + 1, 64]
    np.testing.assert_array_equal(append.get_variables()["history"].T, [range(100)] * 64)
    assert compilations() <= 2


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(("rank", "count"), [(4, 20), (14, 2)])
def test_a_chain_of_fed_paddings(rank, count, optimize, compilations):
    builder = GraphBuilder("pads")
    y = builder.create_input(0, shape=[-1] * rank)
    for i in range(count):
        y = op.Pad(y, builder.create_input(1 + i, data_type=DataType.DT_INT32, shape=[rank, 2]))
    compiled = ge.compile(builder.build_and_reset([op.Reshape(y + 1.0, [-1])]), optimize=optimize)
    x, rng = f32([1, 2, 3, 4]).reshape([1] * (rank - 2) + [2, 2]), np.random.default_rng(0)
    for _ in range(3):
        pads = (rng.random((count, rank, 2)) < 0.1).astype(np.int32)
        np.testing.assert_array_equal(compiled(x, *pads)[0], np.pad(x, pads.sum(0)).ravel() + 1)
    assert compilations() <= 3


@pytest.mark.parametrize("has_open_size", [False, True])
def test_thousands_of_fed_sizes_of_parts(has_open_size):
    count = 2000
    builder = GraphBuilder("parts")
    x, sizes = builder.create_input(0), builder.create_input(1, data_type=DataType.DT_INT32)
    split = ge.compile(builder.build_and_reset(op.SplitV(x, sizes, 0, count, num_split=count)))
    for seed in range(2):
        lengths = np.random.default_rng(seed).integers(1, 4, count).astype(np.int32)
        data = np.arange(lengths.sum(), dtype=np.float32)
        expected = np.split(data, lengths.cumsum()[:-1])
        lengths[700] = -1 if has_open_size else lengths[700]
        assert lists(split(data, lengths)) == lists(expected)


def test_a_stack_of_weights_is_cast_once(monkeypatch, capfd):
    stack = np.random.default_rng(0).integers(-1, 2, (12, 16, 16)).astype(np.float16)

    def layers(x):
        weights = op.Cast(x.get_owner_builder().create_const(stack), dst_type=DataType.DT_FLOAT)
        return [x @ weight for weight in op.Unpack(weights * 2.0, num=12, axis=0)]

    monkeypatch.setenv("ASCEND_GLOBAL_LOG_LEVEL", "0")
    results = ge.compile(graph_of(layers, 1))(np.eye(16, dtype=np.float32))
    monkeypatch.undo()
    np.testing.assert_array_equal(results, stack * 2)
    assert capfd.readouterr().err.count("folding cast") == 1
    ge.compile(graph_of(lambda x: x, 1))


def test_nested_loops_that_change_shapes_are_inferred_at_any_depth():
    def grow(x):
        return op.ConcatV2([x, x], 0)

    def looped(inner):
        # Each level starts its own tensor, whose shape the pass then changes.
        def body(x):
            seed = x.get_owner_builder().create_const(np.ones((1, 3), np.float32))
            return op.ConcatV2([x, inner(seed)], 0)

        cond, step = graph_of(lambda x: op.Less(op.Size(x), 0), 1), graph_of(body, 1)
        return lambda x: op.While([x], cond=cond, body=step)[0]

    # Two attempts at each level would be far past the limit on the nodes of subgraphs.
    for _ in range(30):
        grow = looped(grow)
    builder = GraphBuilder("deep")
    assert list(grow(builder.create_input(0, shape=[2, 3])).shape) == [-1, 3]
