"""The inputs and attributes that later releases of GE add to built-in operators."""

import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder, custom_op
from ge.es import all as es

from .arrays import GE_TYPE, f16, f32, i8, i32, sample
from .grown import assert_gives, run

X, COS, SIN = sample((2, 3, 2, 8)), sample((3, 1, 8), seed=1), sample((3, 1, 8), seed=2)


def test_only_a_call_that_gives_an_addition_builds_the_longer_node(tmp_path):
    builder = GraphBuilder()
    x = builder.create_input(0)
    es.RotaryPositionEmbedding(x, COS, SIN, node_name="plain")
    es.RotaryPositionEmbedding(x, COS, SIN, rotate=np.eye(8, dtype=f32), node_name="grown")
    builder.build_and_reset().save_to_air(str(tmp_path / "both.air"))
    graph = ge.load(tmp_path / "both.air")
    assert [graph.find_node_by_name(n).get_inputs_size() for n in ("plain", "grown")] == [3, 4]
    np.testing.assert_allclose(ge.compile(graph)(X)[1], X * (COS + SIN), atol=1e-6)


def test_a_definition_from_a_function_with_additions_restates_the_plain_operator():
    @custom_op(es.RotaryPositionEmbedding)
    def negated(x, cos, sin, mode=0):
        return -x

    builder = GraphBuilder()
    x = builder.create_input(0)
    outputs = (
        negated(x, COS, SIN),
        es.RotaryPositionEmbedding(x, COS, SIN, rotate=np.eye(8, dtype=f32)),
    )
    own, built_in = ge.compile(builder.build_and_reset(list(outputs)))(X)
    np.testing.assert_array_equal(own, -X)
    np.testing.assert_allclose(built_in, X * (COS + SIN), atol=1e-6)


def turned(x, run):
    """Each pair of neighbouring runs (a, b) becomes (-b, a)."""
    pairs = x.reshape(*x.shape[:-1], -1, 2, run)
    return np.stack([-pairs[..., 1, :], pairs[..., 0, :]], -2).reshape(x.shape)


@pytest.mark.parametrize(
    ("name", "mode", "length"), [("half", 0, 4), ("interleave", 1, 1), ("quarter", 2, 2)]
)
def test_rotary_modes(name, mode, length):
    y = X * COS + turned(X, length) * SIN
    assert_gives([y, -y], "ApplyRotaryPosEmb", X, -X, COS, SIN, layout=3, rotary_mode=name)
    assert_gives(y, "RotaryPositionEmbedding", X, COS, SIN, mode=mode)


def test_other_rotations():
    parted = np.concatenate([X[..., ::2], X[..., 1::2]], -1)
    y = parted * COS + turned(parted, 4) * SIN
    assert_gives(y, "RotaryPositionEmbedding", X, COS, SIN, mode=3)
    matrix = sample((8, 8))
    assert_gives(X * COS + X @ matrix * SIN, "RotaryPositionEmbedding", X, COS, SIN, rotate=matrix)
    head, cos, sin = X[..., :4], COS[..., :4].copy(), SIN[..., :4].copy()
    y = np.concatenate([head * cos + turned(head, 2) * sin, X[..., 4:]], -1)
    assert_gives(y, "ApplyRotaryPosEmb", X, X, cos, sin)
    with pytest.raises(GeError, match='`rotary_mode` cannot be "third"'):
        run("ApplyRotaryPosEmb", X, X, COS, SIN, rotary_mode="third")


@pytest.mark.parametrize("to", [i8, i32, np.dtype(np.int64)])
def test_a_bitcast_that_keeps_the_rank(to):
    x = sample((3, 4), i32)
    assert_gives(x.view(to), "Bitcast", x, GE_TYPE[np.dtype(to)], keep_dim=True)


def test_dynamic_quantization_by_group():
    x, table = sample((5, 4)), sample((3, 4), seed=1)
    smoothed = x * table[[0, 0, 2, 2, 2]]
    scale = np.abs(smoothed).max(1) / 127
    y = np.rint(smoothed / scale[:, None]).astype(i8)
    assert_gives([y, scale], "DynamicQuant", x, table, group_index=np.array([2, 2, 5], i32))
    with pytest.raises(GeError, match=r"unsupported.*`dst_type`"):
        run("DynamicQuant", x, dst_type=34)


def test_grouped_products():
    def check(expected, x, w, bias=(), scale=(), antiquant=(), **keywords):
        lists = [x], [w], list(bias), list(scale), [], list(antiquant), []
        given = {"y_num": 1, "split_item": 3, "group_type": 0, "group_list_type": 1}
        assert_gives(expected, "GroupedMatmul", *lists, np.array([2, 0, 3]), **given | keywords)

    def product(x, w):
        return np.einsum("rk,rkn->rn", x, w[group])

    x, w, group = sample((5, 4)), sample((3, 4, 2)), [0, 0, 2, 2, 2]
    y = product(x, w)
    tanh_gelu = y / 2 * (1 + np.tanh(0.7978845608 * (y + 0.044715 * y**3)))
    sigmoids = {4: y / (1 + np.exp(-1.702 * y)), 5: y / (1 + np.exp(-y))}
    for act_type, expected in {0: y, 1: np.maximum(y, 0), 2: tanh_gelu, **sigmoids}.items():
        check(expected, x, w, act_type=act_type)

    a, b, runs = sample((5, 4), i8), sample((3, 4, 2), i8), sample((3, 2, 2))
    check(product(x, b * runs.repeat(2, 1)), x, b, antiquant=[runs])
    sums, scale, by_row = product(a.astype(i32), b), sample((3, 2)), sample((5,))
    whole, fraction = sample((3, 2), i32), sample((3, 2), seed=1)
    y = (sums + whole[group]) * scale[group] * by_row[:, None]
    check(y.astype(f32), a, b, [whole], [scale], per_token_scale=by_row, dtype=3)
    packed = scale.view(np.uint32).astype(np.uint64)
    check((sums * scale[group] + fraction[group]).astype(f16), a, b, [fraction], [packed])


IMAGE, FILTER = sample((1, 2, 6, 5)), sample((3, 2, 3, 2))
WINDOW = {"strides": [1, 1, 2, 2], "pads": [-1] * 4, "data_format": "NCHW"}


@pytest.mark.parametrize(
    ("attrs", "pads"),
    [
        ({"padding": "SAME"}, [(0, 1), (0, 1)]),
        ({"padding": "VALID"}, [(0, 0), (0, 0)]),
        ({"auto_pad": "SAME_UPPER"}, [(0, 1), (0, 1)]),
        ({"auto_pad": "SAME_LOWER"}, [(1, 0), (1, 0)]),
        ({"padding": "EXPLICIT", "pads": [2, 0, 0, 1]}, [(2, 0), (0, 1)]),
    ],
)
def test_a_convolutions_padding(attrs, pads):
    padded = np.pad(IMAGE, [(0, 0), (0, 0), *pads])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), (2, 3))[:, :, ::2, ::2]
    y = np.einsum("ncijhw,ochw->noij", windows, FILTER)
    assert_gives(y, "Conv2D", IMAGE, FILTER, **WINDOW | attrs)

    spread = np.zeros_like(padded)
    for i, j in np.ndindex(y.shape[2:]):
        spread[0, :, 2 * i : 2 * i + 3, 2 * j : 2 * j + 2] += np.tensordot(y[0, :, i, j], FILTER, 1)
    (top, _), (left, _) = pads
    back = spread[..., top : top + 6, left : left + 5]
    assert_gives(back, "Conv2DBackpropInput", list(IMAGE.shape), FILTER, y, **WINDOW | attrs)


def test_same_padding_multiplies_the_size_of_a_transposed_convolution():
    x, ones = sample((1, 1, 3, 2)), np.ones((1, 1, 2, 2), f32)
    y = x.repeat(2, 2).repeat(2, 3)
    assert_gives(y, "Conv2DTranspose", [0] * 4, x, ones, padding="SAME", **WINDOW)
    with pytest.raises(GeError, match='`padding` cannot be "FULL"'):
        run("Conv2D", IMAGE, FILTER, padding="FULL", **WINDOW)
