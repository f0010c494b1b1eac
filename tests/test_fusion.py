"""The steps that whole models become, whether they were imported or built."""

from collections import Counter

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

import ge
import ge.debug
import ge.onnx
from ge.es import GraphBuilder, custom_op
from ge.es import all as es

ENCODER_LAYER = {
    "3 merged matmuls+bias": 1,
    "attention": 1,
    "matmul+bias+residual": 2,
    "matmul+bias+gelu": 1,
    "layer norm": 2,
}


def steps(graph, feeds):
    return Counter(row.kernel for row in ge.debug.profile(graph, feeds).rows)


def noise(rng, *shape):
    return rng.standard_normal(shape, np.float32) / np.float32(np.sqrt(shape[0]))


def test_minilm_takes_seven_steps_a_layer():
    graph = ge.onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    ids = np.arange(1000, 1008).reshape(2, 4)
    found = steps(graph, [ids, np.ones_like(ids), np.zeros_like(ids)])
    layers = Counter({name: 6 * count for name, count in ENCODER_LAYER.items()})
    embedding = {"index": 3, "gather": 3, "add+add": 1, "layer norm": 1, "cast+sub+mul": 1}
    assert found == layers + Counter(embedding)


def test_a_built_layer_takes_the_same_steps():
    rng, builder = np.random.default_rng(0), GraphBuilder("layer")
    x = builder.create_input(0, shape=[1, "tokens", 32])

    def dense(x, inputs=32, outputs=32):
        return x @ noise(rng, inputs, outputs) + noise(rng, outputs)

    def heads(x, order):
        return es.Transpose(es.Reshape(dense(x), [1, -1, 4, 8]), order)

    def norm(x):
        return es.LayerNorm(x, noise(rng, 32), noise(rng, 32), -1, -1).y

    scores = heads(x, [0, 2, 1, 3]) @ heads(x, [0, 2, 3, 1]) * 0.35
    mixed = es.Transpose(es.SoftmaxV2(scores) @ heads(x, [0, 2, 1, 3]), [0, 2, 1, 3])
    x = norm(x + dense(es.Reshape(mixed, [1, -1, 32])))
    graph = builder.build_and_reset([norm(x + dense(es.Gelu(dense(x, 32, 64)), 64, 32))])

    feed = noise(rng, 1, 9, 32)
    found = steps(graph, [feed])
    assert {name.replace("gelutanh", "gelu"): n for name, n in found.items()} == ENCODER_LAYER
    (expected,) = ge.compile(graph, optimize=False)(feed)
    np.testing.assert_allclose(ge.compile(graph)(feed)[0], expected, atol=1e-5)


def test_the_attention_operator_reads_shared_keys_where_they_lie():
    rng, builder = np.random.default_rng(0), GraphBuilder("grouped")
    q, k, v = (builder.create_input(i, shape=[2, "n", w]) for i, w in enumerate([48, 16, 16]))
    y = es.PromptFlashAttention(q, k, v, num_heads=6, num_key_value_heads=2)
    feeds = [noise(rng, 2, 5, width) for width in (48, 16, 16)]
    found = steps(builder.build_and_reset([y]), feeds)
    assert found["attention"] == 1
    assert "copy" not in found


def test_fused_attention_ignores_a_hidden_key_that_is_nan():
    rng, builder = np.random.default_rng(0), GraphBuilder("hidden")
    q, k, v = (builder.create_input(i) for i in range(3))
    visible = np.arange(5) < 4
    scores = es.SelectV2(visible, es.BatchMatMul(q, k, adj_x2=True), np.float32(-np.inf))
    graph = builder.build_and_reset([es.SoftmaxV2(scores) @ v])
    q, k, v = feeds = [noise(rng, 1, 2, 5, 8) for _ in range(3)]
    k[:, :, 4] = np.nan
    weights = np.exp(q @ k[:, :, :4].swapaxes(2, 3))
    assert steps(graph, feeds)["attention"] == 1
    expected = weights / weights.sum(-1, keepdims=True) @ v[:, :, :4]
    np.testing.assert_allclose(ge.compile(graph)(*feeds)[0], expected, atol=1e-5)


def test_a_product_with_two_readers_is_computed_once():
    rng, builder = np.random.default_rng(0), GraphBuilder("shared")
    product = builder.create_input(0) @ noise(rng, 8, 8)
    found = steps(builder.build_and_reset([product * 2.0, es.Relu(product)]), [noise(rng, 4, 8)])
    assert found == Counter(["matmul", "mul", "max"])


def test_a_composed_operator_takes_the_steps_of_its_body():
    rng = np.random.default_rng(0)
    weights, bias, feed = noise(rng, 8, 8), noise(rng, 8), noise(rng, 4, 8)

    def body(x):
        return es.Relu(x + bias)

    ports = ".INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL())"
    composed = custom_op(f"REG_OP(BiasRelu){ports}.OP_END_FACTORY_REG(BiasRelu)")(body)
    for finish in (body, composed):
        builder = GraphBuilder("dense")
        graph = builder.build_and_reset([finish(builder.create_input(0) @ weights)])
        assert steps(graph, [feed]) == Counter(["matmul+bias+relu"])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
@pytest.mark.parametrize("inner", [(1, 3), (5, 7), (4, 31), (16, 8), (43, 3)])
def test_broadcasts_along_short_rows(inner, dtype):
    rows, columns = inner
    shapes = [(997, rows, columns), (columns,), (rows, 1), (997, 1, 1), (997, 1, columns)]
    feeds = [np.random.default_rng(0).integers(-4, 5, shape).astype(dtype) for shape in shapes]
    builder = GraphBuilder("short_rows")
    inputs = [builder.create_input(k, data_type=dtype, shape=s) for k, s in enumerate(shapes)]

    def formulas(x, by_column, by_row, by_image, by_both):
        return [(x * by_column + by_row) * by_image - by_both, x - by_row]

    for index, output in enumerate(formulas(*inputs)):
        builder.set_graph_output(output, index)
    found = ge.compile(builder.build_and_reset())(*feeds)
    for result, expected in zip(found, formulas(*feeds), strict=True):
        np.testing.assert_array_equal(result, expected)
