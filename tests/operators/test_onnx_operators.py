"""The project's own operators, against the ONNX operators that they follow."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnx.reference import ReferenceEvaluator

from .arrays import floats, ints, sample
from .harness import Operand, case, cases, const

u8, i8, i32 = np.uint8, np.int8, np.int32


def onnx_results(op_type, operands, outputs=1, *, opset=23, reference=False, **attributes):
    """From ONNX Runtime or, for what it lacks, from ONNX's reference evaluator."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(operands)]
    arrays = [x.array if isinstance(x, Operand) else x for x in operands]
    feeds = {name: np.asarray(x) for name, x in zip(names, arrays, strict=True) if name}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    results = [onnx.ValueInfoProto(name=f"y{i}") for i in range(outputs)]
    node = helper.make_node(op_type, names, [y.name for y in results], **attributes)
    graph = helper.make_graph([node], op_type, inputs, results)
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
    if reference:
        return ReferenceEvaluator(model).run(None, feeds)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)


def as_in_onnx(op, *operands, outputs=1, opset=23, reference=False, **attributes):
    op_type = op.removeprefix("Onnx").removesuffix("WithIndices")
    options = {"opset": opset, "reference": reference, **attributes}
    expected = onnx_results(op_type, operands, outputs, **options)
    return case(*operands, **attributes).gives(*expected, rtol=1e-4, atol=1e-5)


@cases("OnnxConv")
def test_conv(op):
    x, w = sample((2, 4, 9)), const(sample((6, 2, 3)))
    yield as_in_onnx(op, x, w, const(sample((6,))), group=2, pads=[2, 1], dilations=[2])
    for auto_pad in ("VALID", "SAME_UPPER", "SAME_LOWER"):
        operands = sample((1, 2, 6, 5, 4)), const(sample((3, 2, 3, 2, 1)))
        yield as_in_onnx(op, *operands, auto_pad=auto_pad, strides=[2, 1, 2])
    q, k, zero = sample((1, 2, 5, 4), u8), const(sample((3, 2, 2, 2), u8)), np.array(3, u8)
    expected = onnx_results("ConvInteger", [q, k, zero, zero], pads=[1, 0, 0, 1])
    yield case(q, k, None, zero, zero, pads=[1, 0, 0, 1]).gives(*expected)
    yield case("f32[n,2,8]", "f32[5,2,3]", strides=[2]).infers("f32[n,5,3]")
    yield case(x, w).fails("shape-mismatch", "channels")
    yield case(x, w, group=2, strides=[0]).fails("bad-attribute", "`strides`")
    yield case(x, w, group=2, kernel_shape=[2]).fails("shape-mismatch", "`kernel_shape`")


@cases("OnnxConvTranspose")
def test_conv_transpose(op):
    x, w, bias = sample((2, 4, 5)), const(sample((4, 3, 4))), const(sample((6,)))
    yield as_in_onnx(op, x, w, bias, group=2, strides=[3], pads=[2, 1], output_padding=[1])
    for auto_pad in ("SAME_UPPER", "SAME_LOWER"):
        yield as_in_onnx(op, x, w, strides=[3], auto_pad=auto_pad)
    for length in (13, 14, 17):
        yield as_in_onnx(op, x, w, strides=[3], output_shape=[length])
    yield case("f32[n,4,5]", w, strides=[2]).infers("f32[n,3,12]")
    yield case(x, w, auto_pad="SAME").fails("unsupported", "SAME")


WINDOWS = [
    {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 1], "ceil_mode": True},
    {"kernel_shape": [2, 2], "dilations": [2, 1], "strides": [2, 3], "ceil_mode": True},
    {"kernel_shape": [3, 2], "strides": [2, 1], "auto_pad": "SAME_LOWER"},
]


@cases("OnnxMaxPool", "OnnxAveragePool", "OnnxLpPool")
def test_pools(op):
    x = sample((2, 3, 6, 7))
    for window in WINDOWS:
        yield as_in_onnx(op, x, **window)
        if op == "OnnxAveragePool":
            yield as_in_onnx(op, x, count_include_pad=True, **window)
    yield case("f32[n,3,10]", kernel_shape=[3], strides=[2]).infers("f32[n,3,4]")
    yield case(x, kernel_shape=[2]).fails("bad-attribute", "`kernel_shape`")


@cases("OnnxMaxPoolWithIndices")
def test_max_pool_with_indices(op):
    ties = sample((2, 3, 6, 7), i32, -2, 1).astype(np.float32)
    for window in WINDOWS:
        for order in (0, 1):
            yield as_in_onnx(op, ties, outputs=2, storage_order=order, **window)


@cases("OnnxMaxUnpool")
def test_max_unpool(op):
    x, indices, window = sample((1, 2, 2)), ints([[[1, 2], [4, 7]]]), {"kernel_shape": [2]}
    yield as_in_onnx(op, x, indices, strides=[2], **window)
    yield case(x, indices, **window).fails_to_run("index-out-of-range")


@cases("OnnxCol2Im")
def test_col2im(op):
    x, image, block = sample((2, 12, 12)), const(ints([5, 6])), const(ints([2, 3]))
    yield as_in_onnx(op, x, image, block, strides=[2, 1], pads=[1, 0, 0, 2], dilations=[1, 2])
    yield case(x, image, block).fails("shape-mismatch", "one column a block")


@cases("OnnxCausalConvWithState")
def test_causal_conv(op):
    x, w, past = sample((2, 3, 2)), const(sample((3, 1, 3))), sample((2, 3, 4))
    options = {"outputs": 2, "opset": 29, "reference": True}
    yield as_in_onnx(op, x, w, const(sample((3,))), past, dilation=2, activation="silu", **options)
    yield as_in_onnx(op, x, w, **options)
    yield case(x, w, None, past).fails("shape-mismatch", "`past_state`")


@cases("OnnxQuantizeLinear")
def test_quantize(op):
    x, half = floats([[0.25, 0.75, -0.25, 900], [-900, 1.25, 3, 4]]), const(floats(0.5))
    yield as_in_onnx(op, x, half)
    yield as_in_onnx(op, x, floats([0.5, 2]), ints([-3, 5], i8), axis=0)
    yield as_in_onnx(op, x, floats([[0.5, 2], [1, 3]]), sample((2, 2), u8), block_size=3)
    yield case("f32[*]", half, "i8[]").infers("i8[*]")
    yield case(x, floats([1, 2])).fails("shape-mismatch", "`scale`")


@cases("OnnxDequantizeLinear")
def test_dequantize(op):
    x = sample((2, 4), i8)
    yield as_in_onnx(op, x, floats(0.5))
    yield as_in_onnx(op, x, floats([0.5, 2]), ints([-128, 5], i8), axis=-2)
    yield as_in_onnx(op, x, floats([[0.5, 2], [1, 3]]), sample((2, 2), i8), block_size=2)
    yield case(x, floats(1), ints(0, u8)).fails("type-mismatch", "`zero_point`")


@cases("OnnxDynamicQuantizeLinear")
def test_dynamic_quantize(op):
    for x in (sample((3, 7)), floats([1, 2, 6]), floats([-1, -3])):
        yield as_in_onnx(op, x, outputs=3)
    yield case(floats([0, 0])).gives(ints([0, 0], u8), None, ints(0, u8))
    yield case("f32[n,4]").infers("u8[n,4]", "f32[]", "u8[]")


@cases("OnnxMatMulInteger")
def test_mat_mul_integer(op):
    a, b = sample((2, 3, 40), u8, 0, 255), sample((40, 5), i8, -128, 127)
    rows, columns = sample((3,), u8), sample((5,), i8)
    yield case(a, const(b)).gives(a.astype(i32) @ b)
    expected = (a.astype(i32) - rows[:, None]) @ (b.astype(i32) - columns)
    yield case(a, const(b), rows, const(columns)).gives(expected)
    yield case(a[0, 0], b, ints(7, u8)).gives((a[0, 0].astype(i32) - 7) @ b)
    yield case(sample((2, 40)), b).fails("type-mismatch", "`a`")


@cases("OnnxGatherND")
def test_gather_nd(op):
    x = sample((2, 3, 4))
    yield as_in_onnx(op, x, ints([[[1], [-1]], [[0], [2]]]), batch_dims=1)
    yield as_in_onnx(op, x, ints([[1, -2], [0, 3]]), batch_dims=1)
    yield case(x, ints([[3], [0]]), batch_dims=1).fails_to_run("index-out-of-range")


@cases("OnnxScatterND")
def test_scatter_nd(op):
    x, indices = sample((2, 3, 4)), ints([[1, -1], [0, 0], [1, 2]])
    for reduction in ("add", "mul", "max", "min"):
        yield as_in_onnx(op, x, indices, sample((3, 4)), reduction=reduction)
    yield case(x, indices, sample((2, 4))).fails("shape-mismatch", "`updates`")


@cases("OnnxAttention")
def test_attention(op):
    q, k, v = sample((2, 4, 3, 8)), sample((2, 2, 3, 8)), sample((2, 2, 3, 6))
    past = sample((2, 2, 2, 8), seed=1), sample((2, 2, 2, 6), seed=1)
    mask = np.array([[1, 1, 0, 1, 1], [0, 0, 0, 0, 0], [1, 0, 1, 1, 1]], bool)
    options = {"outputs": 4, "opset": 25, "reference": True}
    yield as_in_onnx(op, q, k, v, mask, *past, is_causal=True, qk_matmul_output_mode=3, **options)
    capped = {"softcap": 2.0, "scale": 0.5, "qk_matmul_output_mode": 2}
    yield as_in_onnx(op, q, k, v, sample((3, 5)), *past, **capped, **options)
    yield as_in_onnx(op, q, k, v, None, *past, left_window_size=1, **options)
    flat = "f32[b,n,32]", "f32[b,m,16]", "f32[b,m,12]"
    yield case(*flat, q_num_heads=4, kv_num_heads=2).then(lambda r: r.y).infers("f32[b,n,24]")
    yield case(*flat).fails("shape-mismatch", "`q_num_heads`")


@cases("OnnxRotaryEmbedding")
def test_rotary_embedding(op):
    tables, positions = (sample((9, 2)), sample((9, 2), seed=1)), ints([[0, 4, 8], [1, 2, 3]])
    yield as_in_onnx(op, sample((2, 5, 3, 4)), *tables, positions)
    options = {"num_heads": 2, "rotary_embedding_dim": 4, "interleaved": True}
    yield as_in_onnx(op, sample((2, 3, 12)), *tables, positions, **options)
    yield case(sample((2, 5, 3, 4)), *tables, positions + 1).fails_to_run("index-out-of-range")


@cases("OnnxRNN")
def test_rnn(op):
    weights = const(sample((2, 3, 4))), const(sample((2, 3, 3))), const(sample((2, 6)))
    operands = sample((5, 2, 4)), *weights, ints([5, 3], i32), sample((2, 2, 3))
    yield as_in_onnx(op, *operands, outputs=2, hidden_size=3, direction="bidirectional")


@cases("OnnxResize")
def test_resize(op):
    x = sample((1, 2, 11, 8))
    for mode in ("linear", "cubic"):
        options = {"mode": mode, "antialias": True, "axes": [3, 2], "reference": True}
        yield as_in_onnx(op, x, None, None, const(ints([13, 3])), exclude_outside=1, **options)
        yield as_in_onnx(op, x, None, const(floats([0.5, 0.75])), **options)
    for policy in ("not_larger", "not_smaller"):
        options = {"keep_aspect_ratio_policy": policy, "axes": [2, 3], "reference": True}
        yield as_in_onnx(op, x, None, None, const(ints([5, 6])), mode="linear", **options)
        negative = case(x, sizes=const(ints([5, -1])), keep_aspect_ratio_policy=policy, axes=[2, 3])
        yield negative.fails("bad-value", "`sizes`")
    yield case(x, None, None, const(ints([5, 6])), axes=[1]).fails("shape-mismatch", "`sizes`")


@cases("OnnxAffineGrid")
def test_affine_grid(op):
    yield as_in_onnx(op, sample((2, 2, 3)), const(ints([2, 3, 4, 5])))
    yield as_in_onnx(op, sample((1, 3, 4)), const(ints([1, 3, 2, 4, 3])), align_corners=True)
    yield case(sample((2, 3, 4)), const(ints([2, 3, 4, 5]))).fails("shape-mismatch", "`theta`")


@cases("OnnxDet")
def test_det(op):
    for x in (sample((2, 3, 5, 5)), floats([[0, 1], [2, 0]]), floats([[0, 1], [0, 2]])):
        yield case(x).gives(np.asarray(np.linalg.det(x)), rtol=1e-4)
    yield case(sample((2, 3))).fails("shape-mismatch", "square")


@cases("OnnxLogCumSumExp")
def test_log_cum_sum_exp(op):
    for x in (sample((3, 11)) * 500, floats([[-np.inf, -np.inf, 1, np.inf, np.inf, 2]])):
        yield case(x, axis=-1).gives(np.logaddexp.accumulate(x, axis=-1), rtol=1e-5)


@cases("OnnxDFT")
def test_dft(op):
    def parts(z):
        return np.stack([z.real, z.imag], axis=-1).astype(np.float32)

    x, axis, close = sample((2, 6, 3, 2)), const(ints(1)), {"rtol": 1e-4, "atol": 1e-5}
    z = x[..., 0] + 1j * x[..., 1]
    yield case(x, axis).gives(parts(np.fft.fft(z, axis=1)), **close)
    for n in (5, 8):
        length = const(ints(n))
        yield case(x, axis, length, inverse=True).gives(parts(np.fft.ifft(z, n, 1)), **close)
        real = parts(np.fft.rfft(z.real, n, 1))
        yield case(x[..., :1], axis, length, onesided=True).gives(real, **close)
        back = parts(np.fft.irfft(z, n, 1))[..., :1]
        yield case(x, axis, length, onesided=True, inverse=True).gives(back, **close)
    yield case(x, const(ints(-1))).fails("shape-mismatch", "last axis")


@cases("OnnxLinearAttention")
def test_linear_attention(op):
    heads = {"q_num_heads": 4, "kv_num_heads": 2}
    qkv = sample((2, 5, 12)), sample((2, 5, 6)) / 2, sample((2, 5, 8))
    past, decay, beta = sample((2, 2, 3, 4)), sample((2, 5, 6), high=0), sample((2, 5, 2), low=0)
    for rule, rest in [
        ("linear", []),
        ("gated", [past, decay]),
        ("delta", [None, None, beta[..., :1]]),
        ("gated_delta", [past, decay[..., :2], beta]),
    ]:
        options = {"update_rule": rule, **heads}
        newest = {"opset": onnx.defs.onnx_opset_version(), "reference": True}
        y, state = onnx_results("LinearAttention", [*qkv, *rest], 2, **newest, **options)
        yield case(*qkv, *rest, **options).gives(y, state, None, rtol=1e-4, atol=1e-4)
    yield case(*qkv, **heads).fails("missing-input", "decay")
    yield case(*qkv, q_num_heads=3, kv_num_heads=2).fails("bad-attribute", "groups")
