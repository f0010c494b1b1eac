"""Work on narrow values: what it gives, and the steps that it takes."""

from collections import Counter

import ml_dtypes as ml
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ge
import ge.debug
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType, Format

HALVES = [np.float16, ml.bfloat16]
RANDOM = np.random.default_rng(0)


def whole(*shape, kind=np.int8, most=127):
    return RANDOM.integers(-most - 1, most + 1, shape).astype(kind)


def normal(*shape, kind=np.float32):
    return RANDOM.standard_normal(shape).astype(kind)


def ran(function, *feeds):
    """The plan's result, the reference evaluator's, and the plan's steps."""
    builder = GraphBuilder("narrow")
    declared = [
        builder.create_input(i, data_type=x.dtype, shape=x.shape) for i, x in enumerate(feeds)
    ]
    graph = builder.build_and_reset([function(*declared)])
    results = [ge.compile(graph, optimize=optimize)(*feeds)[0] for optimize in (True, False)]
    return *results, Counter(row.kernel for row in ge.debug.profile(graph, list(feeds)).rows)


def close(found, expected, tolerance):
    found, expected = found.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max(), rtol=0)


@pytest.mark.parametrize("kind", HALVES)
@pytest.mark.parametrize("rows", [1, 5, 40])
def test_a_fused_layer_rounds_after_each_operation(kind, rows):
    x, w = whole(rows, 96, kind=kind, most=40), whole(96, 24, kind=kind, most=40)
    bias, residual = 100 * normal(24, kind=kind), 1000 * normal(rows, 24, kind=kind)
    bias, residual = bias.astype(kind), residual.astype(kind)
    *results, steps = ran(lambda x, r: es.Relu(es.MatMul(x, w) + bias + r), x, residual)
    sums = (x.astype(np.float32) @ w.astype(np.float32)).astype(kind)
    for found in results:
        np.testing.assert_array_equal(found, np.maximum(sums + bias + residual, kind(0)))
    assert set(steps) == {"matmul+bias+residual+relu" if rows > 1 else "matmul+bias+relu", "cast"}


def test_float16_overflows_between_fused_operations():
    x, w = np.full((2, 8), 100, np.float16), np.full((8, 8), 100, np.float16)
    assert np.isinf(ran(lambda x: es.MatMul(x, w) * 0.01, x)[0]).all()
    assert np.isinf(ran(lambda x: x * 1000.0 / 1000.0, x)[0]).all()


def encoder_layer(kind):
    def dense(x, outputs):
        weight = (normal(x.shape[-1], outputs) / 8).astype(kind)
        return es.BatchMatMulV2(x, weight) + normal(outputs, kind=kind)

    def norm(x):
        centred = x - es.ReduceMean(x, [-1], keep_dims=True)
        spread = es.Sqrt(es.ReduceMean(centred * centred, [-1], keep_dims=True) + 1e-3)
        return centred / spread * normal(64, kind=kind) + normal(64, kind=kind)

    def layer(x):
        q, k, v = (
            es.Transpose(es.Reshape(dense(x, 64), [2, 9, 4, 16]), [0, 2, 1, 3]) for _ in "qkv"
        )
        mixed = es.BatchMatMulV2(es.SoftmaxV2(es.BatchMatMulV2(q, k, adj_x2=True) / 16.0), v)
        x = norm(x + dense(es.Reshape(es.Transpose(mixed, [0, 2, 1, 3]), [2, 9, 64]), 64))
        hidden = dense(x, 128)
        return norm(x + dense(hidden * 0.5 * (es.Erf(hidden / 2**0.5) + 1.0), 64))

    return ran(layer, normal(2, 9, 64, kind=kind))


@pytest.mark.parametrize("kind", HALVES)
def test_16_bits_have_the_fusions_of_float32(kind):
    found, reference, steps = encoder_layer(kind)
    close(found, reference, 16 * float(ml.finfo(kind).eps))
    assert steps - Counter(cast=2) == encoder_layer(np.float32)[2]


@pytest.mark.parametrize("kind", [np.int8, ml.int4])
@pytest.mark.parametrize("group", [0, 32, 48, 20])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("fed", [False, True])
def test_quantized_weights_are_never_widened(kind, group, transposed, fed):
    depth, cols = 160, 37
    groups = -(-depth // group) if group else 1
    w, scales = whole(depth, cols, kind=kind, most=7), normal(groups, cols) / 8
    for rows, offsets in [
        (1, whole(groups, cols, kind=np.float32, most=3)),
        (20, normal(groups, cols)),
    ]:
        x, owners = normal(rows, depth), np.arange(depth) // (group or depth)
        expected = x @ ((w.astype(np.float32) + offsets[owners]) * scales[owners])
        stored = [np.ascontiguousarray(a.T if transposed else a) for a in (w, scales, offsets)]

        def product(x, *given, stored=stored):
            return es.WeightQuantBatchMatmulV2(
                x, *given or stored, transpose_weight=transposed, antiquant_group_size=group
            )

        *results, steps = ran(product, x, *(stored if fed else []))
        for found in results:
            close(found, expected, 1e-5)
        assert set(steps) <= ({"matmul", "unpack", "neg", "pad", "copy"} if fed else {"matmul"})


@pytest.mark.parametrize(
    "kind", [ml.float8_e4m3fn, ml.float8_e5m2, ml.float8_e4m3fnuz, ml.float4_e2m1fn]
)
@pytest.mark.parametrize("group", [0, 32, 20])
@pytest.mark.parametrize("rows", [1, 20])
def test_weights_of_small_floats(kind, group, rows):
    depth, cols = 160, 37
    w = (normal(depth, cols) * np.exp(2 * normal(depth, cols))).clip(-6, 6).astype(kind)
    x, scales = normal(rows, depth), normal(depth // (group or depth), 1, cols)
    wide = (w.astype(np.float32).reshape(len(scales), -1, cols) * scales).reshape(depth, cols)

    def product(x):
        values = es.Cast(x.get_owner_builder().create_const(w), dst_type=DataType.DT_FLOAT)
        return x @ es.Reshape(es.Reshape(values, [len(scales), -1, cols]) * scales, [depth, cols])

    *results, steps = ran(product, x)
    for found in results:
        close(found, x @ wide, 1e-5)
    assert set(steps) == {"matmul"}


def test_a_weight_that_two_segments_share_stays_narrow():
    table, x = normal(300, 40, kind=ml.bfloat16), normal(5, 300)
    tokens = np.array([7, 2, 7, 299, 2])

    def tied(tokens, x):
        weight = es.Cast(x.get_owner_builder().create_const(table), dst_type=DataType.DT_FLOAT)
        # Data decides how many rows there are, so a segment ends here.
        kept = es.Unique(es.ArgMaxV2(es.Gather(weight, tokens) @ es.Transpose(weight, [1, 0]), 1)).y
        return es.Gather(weight, kept)

    *results, steps = ran(tied, tokens, x)
    for found in results:
        np.testing.assert_array_equal(found, table[[7, 2, 299]].astype(np.float32))
    # Each gather is of 16-bit rows, which are then cast.
    assert steps["cast"] == 2


def test_a_weight_packed_for_a_device_is_read():
    x, w, scales = normal(3, 48), whole(48, 64), normal(64)
    blocked = np.ascontiguousarray(w.reshape(3, 16, 2, 32).transpose(2, 0, 1, 3))

    def ragged(x):
        packed = es.TransData(x.get_owner_builder().create_const(w[:41, :50]), "ND", "FRACTAL_NZ")
        return es.WeightQuantBatchMatmulV2(x, packed, scales[:50])

    close(ran(ragged, x[:, :41])[0], x[:, :41] @ (w * scales)[:41, :50], 1e-5)

    def product(x):
        packed = es.TransData(x.get_owner_builder().create_const(w), "ND", "FRACTAL_NZ")
        return es.WeightQuantBatchMatmulV2(x, packed, scales)

    def stored(x):
        weight = x.get_owner_builder().create_const(blocked).set_format(Format.FORMAT_FRACTAL_NZ)
        return es.WeightQuantBatchMatmulV2(x, weight, scales)

    for function in (product, stored):
        *results, steps = ran(function, x)
        for found in results:
            close(found, x @ (w * scales), 1e-5)
        assert set(steps) == {"matmul"}


def test_int4_in_grouped_and_integer_products():
    x, w, scales = normal(5, 32), whole(2, 32, 16, kind=ml.int4, most=7), normal(2, 16)
    floats = w.astype(np.float32) * scales[:, None]

    def grouped(x):
        return es.GroupedMatmul([x], [w], [], [], [], [scales], [], [2, 5], split_item=3, y_num=1)[
            0
        ]

    for found in ran(grouped, x)[:2]:
        close(found, np.concatenate([x[:2] @ floats[0], x[2:] @ floats[1]]), 1e-5)
    left = whole(5, 32, kind=ml.int4, most=7)
    *results, steps = ran(lambda x: es.QuantBatchMatmulV3(x, w[0], scales[0], dtype=0), left)
    for found in results:
        close(found, left.astype(np.float32) @ floats[0], 1e-6)
    assert set(steps) == {"unpack", "int8 matmul+scale"}


def test_dynamic_quantization_to_int4():
    x = normal(3, 8)
    for found in ran(lambda x: es.DynamicQuant(x, dst_type=DataType.DT_INT4).y, x)[:2]:
        expected = np.rint(x / (np.abs(x).max(-1, keepdims=True) / 7))
        np.testing.assert_array_equal(found, expected.astype(ml.int4), strict=True)


@pytest.mark.parametrize("kind", [np.float32, np.float16, ml.bfloat16, np.int8])
@pytest.mark.parametrize("layout", ["whole", "pages", "pages by head"])
@pytest.mark.parametrize("queries", [1, 11])
def test_attention_reads_a_cache_where_it_lies(kind, layout, queries):
    q, scales = normal(2, queries, 4, 16), np.abs(normal(2, 2, 16)) / 64
    pages = [
        whole(40, 16, 2, 16) if kind == np.int8 else normal(40, 16, 2, 16, kind=kind) for _ in "kv"
    ]
    table = RANDOM.permutation(40)[:38].reshape(2, 19).astype(np.int32)
    caches = [x[table].reshape(2, 304, 2, 16) for x in pages]
    k, v = (
        x.astype(np.float32) * (s if kind == np.int8 else 1)
        for x, s in zip(caches, scales, strict=True)
    )
    weights = np.exp(np.einsum("bqhd,bkhd->bhqk", q, k.repeat(2, 2)) / 4)
    expected = np.einsum(
        "bhqk,bkhd->bqhd", weights / weights.sum(-1, keepdims=True), v.repeat(2, 2)
    )
    if layout != "whole":
        caches = [
            x.reshape(40, 16, 32) if layout == "pages" else x.swapaxes(1, 2).copy() for x in pages
        ]

    def attend(q, k, v, table):
        more = {} if layout == "whole" else {"block_table": table, "block_size": 16}
        more |= {"antiquant_scale": scales} if kind == np.int8 else {}
        return es.FusedInferAttentionScore(
            q, [k], [v], num_heads=4, num_key_value_heads=2, scale=0.25, input_layout="BSND", **more
        ).attention_out

    *results, steps = ran(attend, q, *caches, table)
    for found in results:
        close(found, expected, 1e-5)
    assert steps - Counter(index=1, copy=1) == {"attention": 1}


@pytest.mark.parametrize("groups", [1, 2, 32])
def test_a_chain_of_ge_runs_on_bytes(groups):
    x, w = whole(2, 9, 7, 32), whole(3, 3, 32 // groups, 32)
    bias, scales = whole(32, kind=np.int32, most=999), np.full(32, 2.0**-9, np.float32)

    def layer(x):
        sums = es.Conv2D(x, w, bias, strides=[1] * 4, pads=[1] * 4, groups=groups, offset_x=5)
        return es.AscendQuant(es.AscendDequant(sums, scales, relu_flag=True, dtype=1), 0.75, -9.0)

    padded = np.pad(x.astype(np.int64) - 5, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = sliding_window_view(padded, (3, 3), (1, 2)).reshape(2, 9, 7, groups, -1, 3, 3)
    sums = np.einsum("nhwgcij,ijcgo->nhwgo", windows, w.reshape(3, 3, -1, groups, 32 // groups))
    floats = ((sums.reshape(x.shape) + bias) * scales).clip(0).astype(np.float16).astype(np.float32)
    *results, steps = ran(layer, x)
    for found in results:
        np.testing.assert_array_equal(found, np.rint(floats * 0.75 - 9).clip(-128, 127))
    assert list(steps) == ["int8 conv+scale+relu+quantize"]


@pytest.mark.parametrize("kind", [np.int8, np.uint8])
@pytest.mark.parametrize("clamps", [False, True])
def test_a_quantised_addition_is_one_pass_over_bytes(kind, clamps):
    a, b = whole(37, 301).view(kind), whole(301, 37).view(kind)

    def add(a, b):
        a, b = (es.Cast(x, DataType.DT_FLOAT) for x in (a, es.Transpose(b, [1, 0])))
        total = (a - 3.0) * 0.15 + (b - 100.0) * 0.07
        steps = es.Round((es.Relu(total) if clamps else total) / 0.3) + 11.0
        return es.Cast(steps, DataType.DT_INT8)

    total = (a.astype(np.float32) - 3) * 0.15 + (b.T.astype(np.float32) - 100) * 0.07
    *results, steps = ran(add, a, b)
    for found in results:
        expected = np.rint((total.clip(0) if clamps else total) / 0.3) + 11
        np.testing.assert_array_equal(found, expected.clip(-128, 127))
    assert set(steps) == {"copy", "int8 add" + "+relu" * clamps}


@pytest.mark.parametrize("kind", [np.int8, np.uint8])
@pytest.mark.parametrize(
    "result", [DataType.DT_INT8, DataType.DT_FLOAT16, DataType.DT_FLOAT, DataType.DT_DOUBLE]
)
def test_a_long_formula_of_bytes_gives_the_same_at_any_size(kind, result):
    def activation(x, scale):
        y = (es.Cast(x, DataType.DT_FLOAT) - 3.0) * scale
        return es.Cast(es.Round(es.Tanh(y) * y / 0.07), result)

    x, scale = whole(257, 130).view(kind), np.float32([0.03])
    large, few = ran(activation, x, scale)[0], ran(activation, x[:9], scale)[0]
    y = (x - 3.0) * scale[0]
    np.testing.assert_allclose(large, np.tanh(y) * y / 0.07, atol=0.501)
    np.testing.assert_array_equal(large[:9], few)


def test_a_tiny_filter_runs_on_bytes():
    x, w = whole(1, 5, 5, 4), whole(1, 1, 4, 3)
    *results, steps = ran(lambda x: es.Conv2D(x, w, strides=[1] * 4, pads=[0] * 4), x)
    for found in results:
        np.testing.assert_array_equal(found, x.astype(np.int32) @ w[0, 0])
    assert "int8 conv" in steps


@pytest.mark.parametrize("length", [0, 1])
def test_an_operand_of_open_length_does_not_widen_a_product(length):
    builder, x, w = GraphBuilder("open"), whole(1, 5), whole(5, 1)
    bias = builder.create_input(0, shape=["n"], data_type=DataType.DT_INT32)
    scales = builder.create_input(1, shape=["n"])
    y = es.QuantBatchMatmulV3(x, w, np.float32([0.25]), None, bias, scales, dtype=1)
    assert y.shape == [1, 1]
    feeds = np.full(length, 8, np.int32), np.full(length, 0.5, np.float32)
    expected = (x.astype(np.int32) @ w + 8 * length) * 0.25 * 0.5**length
    (found,) = ge.compile(builder.build_and_reset([y]))(*feeds)
    np.testing.assert_array_equal(found, expected.astype(np.float16), strict=True)
