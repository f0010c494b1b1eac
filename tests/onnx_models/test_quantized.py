"""A small network through each of ONNX Runtime's quantisers, against ONNX Runtime itself."""

import numpy as np
import onnx
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from onnx import numpy_helper, parser
from onnxruntime import quantization

import ge
import ge.debug
import ge.onnx

from .support import Calibration, noise

# The mean is of an odd number of cells: an even one often lands on a tie between two steps.
NETWORK = """<ir_version: 10, opset_import: ["": 17]>
g (float[n, 3, 8, 8] x) => (float[n, 5] scores, float[n, 5] shares) {
    a = Conv<pads = [1, 1, 1, 1]>(x, filter, bias)
    b = LeakyRelu<alpha = 0.1>(a)
    c = Conv<group = 4, pads = [1, 1, 1, 1]>(b, depthwise)
    gate = Sigmoid(c)
    d = Mul(b, gate)
    e = Add(d, a)
    f = Concat<axis = 1>(e, b)
    h = AveragePool<kernel_shape = [3, 3], strides = [2, 2]>(f)
    i = MaxPool<kernel_shape = [2, 2]>(h)
    j = GlobalAveragePool(i)
    k = Flatten(j)
    l = MatMul(k, hidden)
    scores = Gemm<transB = 1>(l, last, offset)
    shares = Softmax(scores)
}"""
WEIGHTS = {
    "filter": (4, 3, 3, 3),
    "bias": (4,),
    "depthwise": (4, 1, 3, 3),
    "hidden": (8, 16),
    "last": (5, 16),
    "offset": (5,),
}


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("form", ["dynamic", "QDQ", "QOperator"])
def test_a_quantized_network(form, per_channel, tmp_path):
    network, path, feeds = (
        parser.parse_model(NETWORK),
        tmp_path / "q.onnx",
        {"x": noise(9, 3, 8, 8)},
    )
    for name, shape in WEIGHTS.items():
        network.graph.initializer.append(numpy_helper.from_array(noise(*shape) / 4, name))
    # Without VNNI, ONNX Runtime's products saturate on weights of full range.
    options = {"per_channel": per_channel, "reduce_range": True}
    if form == "dynamic":
        quantization.quantize_dynamic(network, path, **options)
    else:
        options["quant_format"] = quantization.QuantFormat[form]
        options["activation_type"] = quantization.QuantType.QUInt8
        quantization.quantize_static(network, path, Calibration(feeds), **options)
    assert any("Quantize" in node.op_type for node in onnx.load(path).graph.node)

    # Its rewrites of QDQ round differently from the graph as written.
    literal = onnxruntime.SessionOptions()
    literal.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = onnxruntime.InferenceSession(path, literal).run(None, feeds)
    for optimize in (False, True):
        results = ge.compile(ge.onnx.load(path), optimize=optimize).run(feeds)
        for got, wanted in zip(results, expected, strict=True):
            two_steps = 2.01 * (max(wanted.max(), 0) - min(wanted.min(), 0)) / 255
            np.testing.assert_allclose(got, wanted, atol=max(two_steps, 2.01 / 256), strict=True)


@pytest.mark.full
def test_quantized_kokoro_speaks_as_in_onnx_runtime():
    path = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx")
    feeds = {
        "input_ids": np.array([[0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 0]]),
        "style": noise(1, 256) / 8,
        "speed": np.ones(1, np.float32),
    }
    model, graph, options = onnx.load(path), ge.onnx.load(path), onnxruntime.SessionOptions()
    names = [name for node in model.graph.node for name in node.output if name]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    values = onnxruntime.InferenceSession(model.SerializeToString(), options).run(names, feeds)
    recorded = {k: x for k, x in zip(names, values, strict=True) if isinstance(x, np.ndarray)}

    # One activation that rounds the other way moves every duration, so whole runs are only alike.
    (found,) = ge.compile(graph).run(feeds)
    assert np.isfinite(found).all()
    assert found.size == pytest.approx(recorded["waveform"].size, rel=0.1)
    # Each node is therefore judged on ONNX Runtime's operands, which in an LSTM it quantises.
    rows = ge.debug.compare(graph, feeds, recorded).rows
    assert len(rows) > 3000
    for row in rows:
        assert row.growth < (0.03 if "LSTM" in row.node.type else 1e-5), row
