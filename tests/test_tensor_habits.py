"""Indexing and Python's operators on tensors, against NumPy, and the errors of everyday slips."""

import operator
import random

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, gradients
from ge.es import all as es
from ge.graph import Format
from support import f32, graph_of, i32, run

CUBE = np.arange(60, dtype=np.float32).reshape(3, 4, 5)


def traced(function, *arrays):
    builder = GraphBuilder("g")
    inputs = [
        builder.create_input(k, shape=list(array.shape), data_type=array.dtype)
        for k, array in enumerate(arrays)
    ]
    return builder.build_and_reset([function(*inputs)])


def computed(graph):
    return [node.type for node in graph.get_all_nodes() if node.type not in ("Data", "Const")]


def random_key(rng):
    def bound():
        return rng.choice([None, rng.randint(-7, 7), 10**30, -(10**30)])

    def entry():
        step = rng.choice([None, 1, 2, -1, -3, 10**30, -(10**30)])
        return rng.choice([rng.randint(-3, 2), slice(bound(), bound(), step)])

    key = [entry() for _ in range(rng.randint(0, 3))]
    for extra in rng.sample([None, None, ...], rng.randint(0, 3)):
        key.insert(rng.randint(0, len(key)), extra)
    return tuple(key)


@pytest.mark.parametrize("shape", [[3, 4, 5], ["a", -1, "c"], None], ids=str)
@pytest.mark.parametrize("cube", [CUBE, CUBE % 3 == 0], ids=["floats", "bools"])
def test_indexing_is_numpy_s(shape, cube):
    rng = random.Random(0)
    keys = [-1, np.int64(1), None, ..., (), np.s_[:, -1], np.s_[::-1], np.s_[..., None, 1::2]]
    keys += [random_key(rng) for _ in range(60)]
    graph = graph_of(lambda x: [x[key] for key in keys], 1, shape=shape, data_type=cube.dtype)
    assert computed(graph) == ["StridedSliceV2" if cube.dtype == bool else "StridedSlice"] * len(
        keys
    )
    for key, result in zip(keys, ge.compile(graph)(cube), strict=True):
        np.testing.assert_array_equal(result, cube[key], strict=True, err_msg=str(key))


def test_indexing_has_a_gradient():
    expected = np.zeros_like(CUBE)
    expected[::-2, -1] = 2 * CUBE[::-2, -1]
    graph = traced(lambda x: gradients([x[::-2, -1, None] ** 2], [x])[0], CUBE)
    np.testing.assert_allclose(run(graph, CUBE)[0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    "use, error, message",
    [
        (lambda x: x[3], IndexError, r"index 3 .* axis 0 of \[3, 4, 5\]"),
        (lambda x: x[None, ..., -6], IndexError, "index -6 .* axis 2"),
        (lambda x: x[0, 0, 0, 0], IndexError, "too many indices"),
        (lambda x: x[..., ...], IndexError, "at most one"),
        (lambda x: x[::0], ValueError, "step"),
        (lambda x: x[[0, 1]], TypeError, "GatherV2"),
        (lambda x: x[x], TypeError, "GatherV2"),
        (lambda x: x[True], TypeError, "mask"),
        (lambda x: x[:1.5], TypeError, "got float"),
        (list, TypeError, "not iterable"),
        (lambda x: pow(x, 2, 3), TypeError, "modulus"),
    ],
)
def test_a_bad_index_raises_and_adds_nothing(use, error, message):
    builder = GraphBuilder("g")
    x = builder.create_input(0, shape=[3, 4, 5])
    with pytest.raises(error, match=message):
        use(x)
    assert len(builder.build_and_reset([x]).get_all_nodes()) == 1


FLOATS = f32([7.5, -7.5, 6, -1]), f32([2, 2, -4, -3])
INTEGERS = i32([7, -7, 6, -1]), i32([2, 2, -4, -3])
COUNTS = i32([7, -7, 6, 0]), i32([2, 0, 3, 1])
BOOLS = np.array([True, True, False, False]), np.array([True, False, True, False])


@pytest.mark.parametrize(
    "function, operands, op_type",
    [
        (operator.pow, (abs(FLOATS[0]), FLOATS[1]), "Pow"),
        (operator.pow, COUNTS, "Pow"),
        (operator.floordiv, FLOATS, "FloorDiv"),
        (operator.floordiv, INTEGERS, "FloorDiv"),
        (operator.mod, FLOATS, "FloorMod"),
        (operator.mod, INTEGERS, "FloorMod"),
        (operator.and_, INTEGERS, "BitwiseAnd"),
        (operator.or_, INTEGERS, "BitwiseOr"),
        (operator.xor, INTEGERS, "BitwiseXor"),
        (operator.lshift, COUNTS, "LeftShift"),
        (operator.rshift, COUNTS, "RightShift"),
        (operator.and_, BOOLS, "LogicalAnd"),
        (operator.or_, BOOLS, "LogicalOr"),
        (operator.xor, BOOLS, "NotEqual"),
    ],
)
def test_an_operator_takes_tensors_numbers_and_arrays_on_either_side(function, operands, op_type):
    a, b = operands
    for graph, feeds, expected in [
        (traced(function, a, b), [a, b], function(a, b)),
        (traced(lambda x: function(x, b[0].item()), a), [a], function(a, b[0])),
        (traced(lambda y: function(a[0].item(), y), b), [b], function(a[0], b)),
        (traced(lambda y: function(a, y), b), [b], function(a, b)),
    ]:
        assert computed(graph) == [op_type]
        types = {node.get_output_desc(0).data_type for node in graph.get_all_nodes()}
        assert len(types) == 1
        np.testing.assert_allclose(run(graph, *feeds)[0], expected, rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    "function, array, op_type",
    [
        (abs, FLOATS[0], "Abs"),
        (abs, INTEGERS[0], "Abs"),
        (abs, np.uint8([0, 200]), "Identity"),
        (abs, np.complex128([3 - 4j]), "ComplexAbs"),
        (operator.invert, INTEGERS[0], "Invert"),
        (operator.invert, BOOLS[0], "LogicalNot"),
    ],
)
def test_an_operator_of_one_tensor(function, array, op_type):
    graph = traced(function, array)
    assert computed(graph) == [op_type]
    np.testing.assert_array_equal(run(graph, array)[0], function(array), strict=True)


def test_masks_combine():
    def mask(x):
        return (x > 3) & ~(x % 2 == 0) | (x == 0)

    np.testing.assert_array_equal(run(traced(mask, CUBE), CUBE)[0], mask(CUBE), strict=True)


@pytest.mark.parametrize(
    "use",
    [
        lambda x, norm: es.Relu(norm),
        lambda x, norm: x * norm,
        lambda x, norm: norm + x,
        lambda x, norm: es.ConcatV2([x, norm], 0),
        lambda x, norm: x.get_owner_builder().build_and_reset([norm]),
    ],
)
def test_several_outputs_as_one_tensor_name_their_fields(use):
    x = GraphBuilder("g").create_input(0, shape=[2, 3])
    with pytest.raises(TypeError, match=r"RmsNorm gives several outputs: take `\.y` or `\.rstd`"):
        use(x, es.RmsNorm(x, [1.0, 1.0, 1.0]))


def test_a_list_of_outputs_as_one_tensor():
    x = GraphBuilder("g").create_input(0, shape=[2, 3])
    with pytest.raises(TypeError, match=r"take one, as in `\[0\]`"):
        es.Relu(es.Split(0, x, num_split=2))


def fault_of(function, *shapes):
    with pytest.raises(GeError) as fault:
        traced(function, *map(f32, map(np.zeros, shapes))).check()
    return str(fault.value)


def convolve(x, w, **attrs):
    return es.Conv2D(x, w, strides=[1] * 4, pads=[0] * 4, **attrs)


def pool(x, **attrs):
    return es.MaxPool(x, ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2], padding="VALID", **attrs)


@pytest.mark.parametrize(
    "function, shapes",
    [
        (convolve, [(1, 3, 8, 8), (16, 3, 3, 3)]),
        (es.BiasAdd, [(1, 3, 8, 8), (3,)]),
        (pool, [(1, 3, 8, 8)]),
    ],
)
def test_data_in_another_layout_gets_a_hint_that_works(function, shapes):
    hint = 'is read as NHWC, but the node fits NCHW: if so, pass `data_format="NCHW"`'
    assert hint in fault_of(function, *shapes)
    arrays = [f32(np.zeros(shape)) for shape in shapes]
    traced(lambda *inputs: function(*inputs, data_format="NCHW"), *arrays).check()
    with pytest.raises(GeError, match="fits NCHW"):
        ge.compile(graph_of(function, len(shapes)))(*arrays)


def test_a_filter_in_another_layout_gets_a_hint_that_works():
    shapes = (1, 8, 8, 3), (16, 3, 5, 5)
    assert "`set_format(Format.FORMAT_NCHW)` on the tensor at `filter`" in fault_of(
        convolve, *shapes
    )
    arrays = [f32(np.zeros(shape)) for shape in shapes]
    traced(lambda x, w: convolve(x, w.set_format(Format.FORMAT_NCHW)), *arrays).check()


def test_no_layout_is_hinted_that_would_not_help():
    assert "note:" not in fault_of(es.BiasAdd, (1, 3, 8, 8), (5,))


@pytest.mark.parametrize(
    "shapes, message",
    [
        ([(2, 7, 12), (2, 7, 12)], "`key` [2, 7, 12] needs the head size of `query` [2, 5, 32]"),
        ([(3, 7, 32), (3, 7, 32)], "`key` [3, 7, 32] needs the batch size of `query` [2, 5, 32]"),
        (
            [(2, 7, 32), (2, 6, 32)],
            "`value` [2, 6, 32] needs the sequence length of `key` [2, 7, 32]",
        ),
        ([(2, 4, 7, 8), (2, 4, 7, 8)], "axes BSH of `input_layout`: got the shape [2, 4, 7, 8]"),
    ],
)
def test_attention_quotes_the_shapes_that_were_passed(shapes, message):
    def prompt(q, k, v):
        return es.PromptFlashAttention(q, k, v, num_heads=4)

    def fused(q, k, v):
        return es.FusedInferAttentionScore(q, [k], [v], num_heads=4)[0]

    def training(q, k, v):
        return es.FlashAttentionScore(q, k, v, head_num=4, input_layout="BSH").attention_out

    for attention in (prompt, fused):
        assert message in fault_of(attention, (2, 5, 32), *shapes)
    assert str(list(shapes[1])) in fault_of(training, (2, 5, 32), *shapes).splitlines()[0]
