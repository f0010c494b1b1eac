"""`release-0.1/imported.air` is `MODEL` as that release imported and saved it.

It has `Onnx` nodes, and convolutions whose ports state no layout.
"""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import parser

import ge

MODEL = """<ir_version: 10, opset_import: ["": 23]>
imported (float[2, 2, 4, 4] x, float[2, 2, 1, 1] w, float[2, 4, 2] table) => (
    float convolved, float pooled, float norms, float peaks, int64 places,
    float attended, float turned, float gathered, float scattered
) <int64[2, 1] at = {1, -2}, int64[4] sizes = {2, 2, 8, 8}> {
    plain = Conv<kernel_shape = [1, 1]>(x, w)
    local = LRN<size = 3>(plain)
    larger = Resize(local, , , sizes)
    same = Conv<auto_pad = "SAME_LOWER", strides = [2, 2]>(larger, w)
    convolved = ConvTranspose<auto_pad = "VALID", strides = [1, 1]>(same, w)
    pooled = AveragePool<kernel_shape = [3], strides = [2], ceil_mode = 1, pads = [1, 0]>(cube)
    cube = Transpose<perm = [0, 2, 1]>(table)
    norms = LpPool<kernel_shape = [2, 2]>(x)
    peaks, places = MaxPool<kernel_shape = [2, 2], dilations = [2, 1]>(x)
    attended = Attention<is_causal = 1>(x, x, plain)
    turned = RotaryEmbedding<interleaved = 1>(x, table, table)
    gathered = GatherND<batch_dims = 1>(x, at)
    scattered = ScatterND<reduction = "max">(x, at, plain)
}"""


@pytest.mark.parametrize("optimize", [False, True])
def test_it_gives_what_onnx_runtime_does(optimize):
    graph = ge.load(Path(__file__).parent / "release-0.1/imported.air")
    assert sum(node.type.startswith("Onnx") for node in graph.get_all_nodes()) == 9
    model = parser.parse_model(MODEL)
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    peer, rng = onnxruntime.InferenceSession(model.SerializeToString()), np.random.default_rng(0)
    feeds = {x.name: rng.standard_normal(x.shape, np.float32) for x in peer.get_inputs()}
    found = ge.compile(graph, optimize=optimize).run(feeds)
    for got, wanted in zip(found, peer.run(None, feeds), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, strict=True)
