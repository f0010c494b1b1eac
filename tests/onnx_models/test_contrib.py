"""The operators that ONNX Runtime's tools write, against ONNX Runtime."""

import ml_dtypes as ml
import numpy as np
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import ge
import ge.debug
import ge.onnx

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def whole(*shape, kind=np.uint8, least=0, most=255):
    return RANDOM.integers(least, most + 1, shape).astype(kind)


def i32(values):
    return np.array(values, np.int32)


def agree(op, inputs, outputs=1, fed=(0,), tolerance=2e-5, domain="com.microsoft", **attributes):
    """`outputs` is a count, or a flag for each. The inputs that are `fed` have no fixed batch."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    wanted = [1] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{i}" if flag else "" for i, flag in enumerate(wanted)]
    given = {name: x for name, x in zip(names, inputs, strict=True) if name}
    feeds = {name: x for name, x in given.items() if int(name[1:]) in fed}
    declared = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), [None, *x.shape[1:]][: x.ndim]
        )
        for name, x in feeds.items()
    ]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain=domain, **attributes)],
        op,
        declared,
        [helper.make_empty_tensor_value_info(name) for name in results if name],
        [numpy_helper.from_array(x, name) for name, x in given.items() if name not in feeds],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, ir_version=10, opset_imports=opsets).SerializeToString()
    literal = onnxruntime.SessionOptions()
    literal.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = onnxruntime.InferenceSession(model, literal).run(None, feeds)
    imported = ge.onnx.load(model)
    assert not [node.type for node in imported.get_all_nodes() if node.type.startswith("Onnx")]
    for optimize in (False, True):
        for found, right in zip(
            ge.compile(imported, optimize=optimize).run(feeds), expected, strict=True
        ):
            np.testing.assert_allclose(
                found, right, atol=tolerance * np.abs(right).max(), strict=True
            )
    return [row.kernel for row in ge.debug.profile(imported, feeds).rows]


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("depth", [96, 80])
@pytest.mark.parametrize("zeros", [None, "packed", "floats"])
def test_mat_mul_n_bits(bits, depth, zeros):
    if (zeros, bits) in [("floats", 8), ("floats", 2)]:
        pytest.skip("ONNX Runtime has no kernel for it")
    points = {None: None, "packed": whole(21, -(-3 * bits // 8)), "floats": 7 + normal(21, 3)}[
        zeros
    ]
    inputs = [normal(2, 3, depth), whole(21, 3, 4 * bits), normal(63), points, None, normal(21)]
    assert agree("MatMulNBits", inputs, K=depth, N=21, bits=bits, block_size=32) == ["matmul+bias"]


def test_mat_mul_n_bits_in_float16():
    inputs = [normal(3, 64).astype(np.float16), whole(16, 2, 16), normal(16, 2).astype(np.float16)]
    agree("MatMulNBits", inputs, tolerance=2e-3, K=64, N=16, bits=4, block_size=32)


@pytest.mark.parametrize("kind", [ml.int4, ml.uint4])
@pytest.mark.parametrize("axes", [(0, 1), (1, 1), (1, 0)])
def test_gather_block_quantized(kind, axes):
    counts = (40, 3) if axes[1] else (3, 40)
    table, zeros = (whole(*shape, kind=kind, most=7) for shape in [(40, 40), counts])
    inputs = [table, np.array([[3, -1], [17, 0]]), normal(*counts), zeros]
    for given in (inputs, inputs[:3]):
        agree(
            "GatherBlockQuantized",
            given,
            fed=[1],
            gather_axis=axes[0],
            quantize_axis=axes[1],
            block_size=16,
        )


@pytest.mark.parametrize("bits", [4, 8])
def test_gather_from_bytes(bits):
    inputs = [whole(9, 6 * bits), np.array([[3, 8]]), normal(9, 3), whole(9, -(-3 * bits // 8))]
    for given in (inputs, inputs[:3]):
        agree("GatherBlockQuantized", given, fed=[1], bits=bits, block_size=16)


@pytest.mark.parametrize("axis", [0, 1])
def test_blocked_dequantize_linear(axis):
    counts = (4, 64) if axis == 0 else (64, 4)
    inputs = [
        whole(64, 64, kind=ml.int4, least=-8, most=7),
        normal(*counts),
        whole(*counts, kind=ml.int4, most=3),
    ]
    agree("DequantizeLinear", inputs, fed=[], domain="", axis=axis, block_size=16)


def turns(width):
    angles = normal(32, width // 2)
    return [np.cos(angles), np.sin(angles)]


@pytest.mark.parametrize(("new", "past"), [(5, 0), (1, 7), (3, 4)])
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1, "scale": 0.2},
        {"local_window_size": 2, "softcap": 1.5},
        {"smooth_softmax": 1},
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_group_query_attention(new, past, more, packed):
    batch = 1 if min(new - 1, past) else 2
    sides = [normal(batch, new, 32 * heads) for heads in (6, 2, 2)]
    inputs = [np.concatenate(sides, -1), None, None] if packed else sides
    inputs += [normal(batch, 2, past, 32), normal(batch, 2, past, 32)]
    inputs += [i32([past + new - 1] * batch), i32(past + new)]
    inputs += turns(16 if packed else 32) if "do_rotary" in more else []
    steps = agree("GroupQueryAttention", inputs, 3, range(7), num_heads=6, kv_num_heads=2, **more)
    assert "attention" in steps or "softcap" in more or "smooth_softmax" in more


def test_group_query_attention_on_sequences_of_two_lengths():
    inputs = [normal(2, 1, 64), normal(2, 1, 32), normal(2, 1, 32)]
    past = [normal(2, 2, 8, 16) * (np.arange(8) < [[[2]], [[6]]])[..., None] for _ in "kv"]
    inputs += [*past, i32([2, 6]), i32(7), *turns(16), None, normal(2, 4, 1, 7), normal(4)]
    agree("GroupQueryAttention", inputs, 3, range(7), num_heads=4, kv_num_heads=2, do_rotary=1)


MASKS = [
    None,
    i32([5, 3]),
    i32([5, 4, 0, 2]),
    i32([[1, 1, 1, 1, 0], [1, 0, 1, 1, 1]]),
    i32(np.tri(5)[None].repeat(2, 0)),
]


@pytest.mark.parametrize("mask", MASKS)
def test_attention(mask):
    inputs = [normal(2, 5, 12), normal(12, 40) / 3, normal(40), mask, None, normal(1, 2, 5, 5)]
    assert "attention" in agree(
        "Attention", inputs, fed=[0, 3], num_heads=2, qkv_hidden_sizes=[16, 16, 8]
    )


def test_attention_with_a_past():
    inputs = [normal(2, 3, 12), normal(12, 36) / 3, normal(36), None, normal(2, 2, 3, 4, 4)]
    agree("Attention", inputs, 2, num_heads=3, unidirectional=1, scale=0.3)


def test_quantized_attention():
    inputs = [whole(2, 5, 12), whole(12, 36, kind=np.int8, least=-60, most=60), normal(36)]
    inputs += [np.float32(0.01), np.float32(0.01), MASKS[1], np.uint8(120), np.int8(0)]
    agree("QAttention", inputs, num_heads=3)


@pytest.mark.parametrize("mask", [MASKS[0], MASKS[1], MASKS[3]])
def test_multi_head_attention(mask):
    inputs = [
        normal(2, 3, 16),
        normal(2, 5, 16),
        normal(2, 5, 8),
        normal(40),
        mask,
        normal(2, 1, 3, 5),
    ]
    assert "attention" in agree("MultiHeadAttention", inputs, fed=range(3), num_heads=2)
    by_head = [normal(2, 3, 16), normal(2, 2, 5, 8), normal(2, 2, 5, 8), None, mask]
    agree("MultiHeadAttention", by_head, fed=range(3), num_heads=2)
    cached = [
        *(normal(2, 2, 16) for _ in "qkv"),
        None,
        mask,
        None,
        normal(2, 2, 3, 8),
        normal(2, 2, 3, 8),
    ]
    agree("MultiHeadAttention", cached, 3, fed=range(3), num_heads=2, unidirectional=1)


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("positions", [np.array([4]), np.array([[0, 5, 2], [9, 1, 1]])])
def test_rotary_embedding(interleaved, positions):
    for x in (normal(2, 3, 32), normal(2, 4, 3, 8)):
        agree("RotaryEmbedding", [x, positions, *turns(8)], interleaved=interleaved)
        partly = {"num_heads": 4, "rotary_embedding_dim": 4}
        agree("RotaryEmbedding", [x, positions, *turns(4)], interleaved=interleaved, **partly)


def test_norms():
    x, skip, gain, shift, bias = normal(2, 3, 8), normal(2, 3, 8), normal(8), normal(8), normal(8)
    agree("SkipLayerNormalization", [x, skip, gain, shift, bias], [1, 0, 0, 1], epsilon=0.1)
    agree("SkipLayerNormalization", [x, skip[0], gain])
    agree("SkipSimplifiedLayerNormalization", [x, skip, gain, bias], [1, 0, 0, 1], epsilon=0.1)
    agree("SimplifiedLayerNormalization", [x, gain], 2, domain="", epsilon=0.1)
    ids, tables = whole(2, 3, kind=np.int32, most=4), [normal(5, 8), normal(6, 8), normal(2, 8)]
    mask = i32([[1, 1, 0], [1, 0, 0]])
    agree("EmbedLayerNormalization", [ids, ids % 2, *tables, gain, shift, mask], 3, epsilon=0.1)
    agree(
        "EmbedLayerNormalization",
        [ids, None, *tables[:2], None, gain, shift, None, ids[:, ::-1]],
        2,
    )


def test_activations():
    x, bias = normal(2, 3, 8), normal(8)
    for op, inputs in [
        ("Gelu", [x]),
        ("BiasGelu", [x, bias]),
        ("FastGelu", [x]),
        ("FastGelu", [x, bias]),
        ("QuickGelu", [x]),
    ]:
        agree(op, inputs)


def test_fused_products():
    agree("FusedMatMul", [normal(2, 4, 3), normal(2, 5, 4)], alpha=0.5, transA=1, transB=1)
    agree("FusedMatMul", [normal(3, 2, 4), normal(5, 2, 4)], transBatchA=1, transBatchB=1, transB=1)
    agree(
        "FusedGemm",
        [normal(3, 4), normal(5, 4), normal(5)],
        transB=1,
        activation="LeakyRelu",
        activation_alpha=0.2,
    )
    image, weights = normal(2, 4, 6, 6), normal(4, 2, 3, 3)
    for name, given in [
        ("Relu", {}),
        ("Clip", {"activation_params": [-1.0, 2.0]}),
        ("HardSigmoid", {"activation_params": [0.3, 0.4]}),
    ]:
        agree(
            "FusedConv",
            [image, weights, normal(4), image],
            group=2,
            pads=[1] * 4,
            activation=name,
            **given,
        )


def test_quantized_products():
    weights, scales, zeros = whole(8, 5, most=120), normal(5) / 50, whole(5, most=120)
    agree("DynamicQuantizeMatMul", [normal(2, 3, 8), weights, scales, zeros, normal(5)])
    agree(
        "MatMulIntegerToFloat",
        [whole(3, 8), weights, np.float32(0.1), scales, np.uint8(9), zeros, normal(5)],
    )


@pytest.mark.parametrize("shape", [(2,), (2, 24)])
def test_dynamic_quantize_lstm(shape):
    """ONNX Runtime also quantises the data and the state, to within 0.4% of their range."""
    weights = [whole(2, inputs, 24, kind=np.int8, least=-60, most=60) for inputs in (5, 6)]
    scaling = [np.abs(normal(*shape)) / 200, np.zeros(shape, np.int8)]
    inputs = [normal(4, 2, 5), *weights, normal(2, 48), None, None, None, None, *scaling, *scaling]
    agree(
        "DynamicQuantizeLSTM", inputs, 3, tolerance=2e-2, hidden_size=6, direction="bidirectional"
    )


def test_a_mode_that_is_not_known_is_named():
    with pytest.raises(ge.error.GeError, match="g_idx"):
        inputs = [normal(1, 32), whole(4, 1, 16), normal(4), None, np.zeros(32, np.int32)]
        agree("MatMulNBits", inputs, K=32, N=4, bits=4, block_size=32)
