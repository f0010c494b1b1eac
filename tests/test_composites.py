"""Softmax, the norms and attention: their accuracy, their steps and their export."""

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest

import ge
import ge.debug
import ge.onnx
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType
from support import f32, graph_of

EVALUATORS = pytest.mark.parametrize("optimize", [False, True])


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def steps(graph, *feeds):
    return [row.kernel for row in ge.debug.profile(graph, list(feeds)).rows]


def standardized(x, axes, epsilon=1e-5):
    x = x.astype(np.float64)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def log_softmax(x, axis):
    shifted = x.astype(np.float64) - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def layer_norm(x, width, epsilon=1e-5, dtype=np.float32):
    gain, bias = np.ones(width, dtype), np.zeros(width, dtype)
    return es.LayerNormV3(x, gain, bias, begin_norm_axis=-1, begin_params_axis=-1, epsilon=epsilon)


@EVALUATORS
@pytest.mark.parametrize("width", [3, 768, 1001, 70_000])
def test_a_constant_row_normalises_to_zero(optimize, width):
    rows = np.repeat(f32([[123.456], [-0.1], [3e7 + 2], [7.7e-3], [999.999]]), width, 1)
    graph = graph_of(lambda x: list(layer_norm(x, width, 1e-12)), 1)
    y, mean, rstd = ge.compile(graph, optimize=optimize)(rows)
    assert not y.any()
    np.testing.assert_allclose(mean, rows[:, :1], rtol=2e-7)
    np.testing.assert_allclose(rstd, 1e6, rtol=1e-6)


@EVALUATORS
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("side", [5, 150])
def test_an_instance_norm_is_accurate_far_from_zero(optimize, layout, side):
    x, gain, bias = noise(2, 19, side, side) + 1000, noise(19), noise(19)[::-1].copy()
    x[0, 0] = 123.456
    expected = standardized(x, (2, 3), 1e-12) * gain[:, None, None] + bias[:, None, None]
    order = (0, 1, 2, 3) if layout == "NCHW" else (0, 2, 3, 1)
    graph = graph_of(lambda x: es.InstanceNorm(x, gain, bias, layout, 1e-12).y, 1)
    (y,) = ge.compile(graph, optimize=optimize)(x.transpose(order))
    np.testing.assert_allclose(y, expected.transpose(order), atol=1e-5)


@EVALUATORS
@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_keeps_its_smallest_shares(optimize, axis):
    x = np.moveaxis(f32([[0, -75], [0, -87], [-100, 0], [0, -1e9]]), 1, axis)
    graph = graph_of(lambda x: [es.Log(es.SoftmaxV2(x, [axis])), es.LogSoftmaxV2(x, [axis])], 1)
    of_shares, direct = ge.compile(graph, optimize=optimize)(x)
    with np.errstate(divide="ignore"):
        rounded = np.log(np.exp(log_softmax(x, axis)).astype(np.float32))
    np.testing.assert_allclose(of_shares, rounded, rtol=1e-6, atol=1e-30)
    np.testing.assert_allclose(direct, log_softmax(x, axis), rtol=1e-6, atol=1e-30)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_softmax_sums_to_one(axis):
    x = np.moveaxis(np.zeros((2, 3_000_000), np.float32) + f32([[0], [0.1]]), 1, axis).copy()
    x[0, 0] = 1
    (y,) = ge.compile(graph_of(lambda x: es.SoftmaxV2(x, [axis]), 1))(x)
    np.testing.assert_allclose(y, np.exp(log_softmax(x, axis)), rtol=3e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_each_is_one_step(dtype):
    x = noise(6, 40).astype(dtype)
    data_type = ge.graph.Tensor(x).data_type
    for function, name, expected in [
        (lambda x: es.LogSoftmaxV2(x, [-1]), "log softmax", log_softmax(x.astype(float), -1)),
        (lambda x: layer_norm(x, 40, dtype=dtype).y, "layer norm", standardized(x, -1)),
    ]:
        graph = graph_of(function, 1, shape=[6, 40], data_type=data_type)
        assert steps(graph, x) == [name]
        (y,) = ge.compile(graph)(x)
        np.testing.assert_allclose(
            y.astype(float), expected, rtol=ml_dtypes.finfo(dtype).eps, atol=1e-6
        )


def test_a_layer_norm_with_its_statistics_is_one_step():
    x = noise(6, 40)
    imported = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 18]>
        norm (float[n, 40] x, float[40] gain) => (y, mean, rstd) {
            y, mean, rstd = LayerNormalization(x, gain)
        }"""
    )
    for graph, feeds in [
        (graph_of(lambda x: list(layer_norm(x, 40)), 1), [x]),
        (ge.onnx.load(imported.SerializeToString()), [x, np.ones(40, np.float32)]),
    ]:
        assert steps(graph, *feeds) == ["layer norm"]
        y, mean, rstd = ge.compile(graph)(*feeds)
        np.testing.assert_allclose(y, standardized(x, -1), atol=1e-6)
        np.testing.assert_allclose(mean[:, 0], x.mean(-1), atol=1e-6)
        np.testing.assert_allclose(rstd[:, 0], (x.var(-1) + 1e-5) ** -0.5, rtol=1e-6)


@EVALUATORS
def test_an_added_mask_does_not_hide_a_nan_score(optimize):
    def attend(q, k, v, seen, term):
        scores = es.SelectV2(es.Cast(seen, DataType.DT_BOOL), q @ k, -np.inf) + term
        return es.SoftmaxV2(scores, [-1]) @ v

    k, seen, term = noise(4, 3), f32([[1, 1, 1], [1, 1, 0]]), f32([0, 0, -3e38])
    k[0, 2] = np.nan
    (y,) = ge.compile(graph_of(attend, 5), optimize=optimize)(
        noise(2, 4), k, noise(3, 5), seen, term
    )
    assert np.isnan(y).all(axis=1).tolist() == [True, False]


GAIN, BIAS = noise(6), noise(6)[::-1].copy()
ROW = noise(4)


@pytest.mark.parametrize(
    ("function", "node"),
    [
        (lambda x: es.SoftmaxV2(x, [1]), "Softmax"),
        (lambda x: es.LogSoftmaxV2(x, [-1]), "LogSoftmax"),
        (lambda x: list(layer_norm(x, 4)), "LayerNormalization"),
        (lambda x: es.RmsNorm(x, ROW).y, "RMSNormalization"),
        (lambda x: es.InstanceNorm(x, GAIN, BIAS, "NCHW").y, "InstanceNormalization"),
        (lambda x: es.GroupNorm(x, GAIN, BIAS, 3, "NCHW").y, "GroupNormalization"),
        (lambda x: es.BNInfer(x, GAIN, BIAS, BIAS, GAIN**2, 1e-3), "BatchNormalization"),
    ],
)
def test_each_is_exported_as_one_node(function, node, tmp_path):
    builder, x, path = GraphBuilder("one"), noise(2, 6, 3, 4), str(tmp_path / "one.onnx")
    results = function(builder.create_input(0, name="x", shape=["n", 6, "h", 4]))
    graph = builder.build_and_reset(results if isinstance(results, list) else [results])
    ge.onnx.export(graph, path)
    onnx.checker.check_model(path, full_check=True)
    assert [n.op_type for n in onnx.load(path).graph.node if n.op_type != "Identity"] == [node]
    theirs = onnxruntime.InferenceSession(path).run(None, {"x": x})
    for ours, expected in zip(ge.compile(graph)(x), theirs, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)
