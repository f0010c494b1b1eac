import ml_dtypes
import numpy as np

from .arrays import bf16, f16, f32, i8, i32, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out
from .peer import onnx_runtime

SUMS, SCALES = sample((2, 3, 2, 3), i32, -900, 900), np.array([0.5, 0.125, 3], f32)
PACKED = SCALES.view(np.uint32).astype(np.uint64) | np.uint64(1 << 46)


def saturated(x):
    return np.clip(x, -128, 127).astype(i8)


@cases("AscendQuant")
def test_ascend_quant(op):
    x = np.array([-300, -1.25, -0.75, -0.1, 0.25, 0.75, 1.4, 63.5, np.inf], f32)
    for mode in ("Round", "Floor", "Ceil", "Trunc"):
        rounded = getattr(np, mode.lower())(2 * x + 1)
        yield case(x, 2.0, 1.0, round_mode=mode).gives(saturated(rounded))
    yield case(x.astype(f16), 2.0, 0.0, sqrt_mode=True).gives(saturated(np.round(4 * x)))
    yield case(x, 2.0, 1.0, round_mode="Up").fails("unsupported", "Up")
    yield case(x, 2.0, 1.0, dst_type=34).fails("unsupported", "hifloat8")


@cases("AscendAntiQuant")
def test_ascend_anti_quant(op):
    x = np.array([-128, 0, 127], i8)
    yield case(x, 0.5, 3.0).gives((x.astype(f32) + 3) * 0.5)
    yield case(x, 0.5, 3.0, dtype=1, sqrt_mode=True).gives((x.astype(f16) + 3) / 4)
    yield case(x, 0.5, 3.0, dtype=3).fails("bad-attribute", "dtype")


@cases("AscendDequant")
def test_ascend_dequant(op):
    x = SUMS.astype(f32)
    yield case(SUMS, PACKED).gives(x * SCALES)
    yield case(laid_out(SUMS, "NCHW"), SCALES.astype(f16)).gives(x * SCALES[:, None, None])
    yield case(SUMS, PACKED[:1], True, True, 1).gives((x / 4).clip(0).astype(f16))
    yield case(SUMS, PACKED[:2]).fails("shape-mismatch", "`deq_scale`")


@cases("AscendRequant")
def test_ascend_requant(op):
    y = saturated(np.round(SUMS * SCALES))
    yield case(SUMS, PACKED).gives(y)
    yield case(SUMS, PACKED, relu_flag=True).gives(y.clip(0))


@cases("Quantize")
def test_quantize(op):
    x = sample((2, 3, 4), low=-60, high=60)
    for name, dtype in [("torch.qint8", i8), ("torch.quint8", u8)]:
        zeros = sample((3,), dtype)
        yield case(x, SCALES, zeros, dtype=name).gives(
            onnx_runtime("QuantizeLinear", x, SCALES, zeros)
        )
    shared = onnx_runtime("QuantizeLinear", x, SCALES[:1].repeat(3), zeros)
    yield case(x, SCALES[:1], zeros, dtype=name).gives(shared)
    x, extremes = np.array([-1e12, 1.25, 1e12], f32), np.array([-(2**31), 2, 2**31 - 1], i32)
    yield case(x, SCALES[:1], dtype="torch.qint32").gives(extremes)
    yield case(x, SCALES, dtype="torch.qint8", axis=3).fails("bad-value", "axis")
    yield case(x, SCALES, dtype="int7").fails("unsupported", "int7")


@cases("DynamicQuant")
def test_dynamic_quant(op):
    x = np.array([[1, -4, 3], [0, 0, 0]], f16)
    yield case(x).gives(np.array([[32, -127, 95], [0, 0, 0]], i8), np.array([4 / 127, 0], f32))
    yield case(x[:1], SCALES.astype(f16)).gives(np.array([[7, -7, 127]], i8), np.float32([9 / 127]))
    yield case("f16[b,n,8]").infers("i8[b,n,8]", "f32[b,n]")
    yield case("f16[]").fails("shape-mismatch")


@cases("QuantBatchMatmulV3")
def test_quant_batch_matmul(op):
    a, b, bias = sample((2, 4, 5), i8), sample((5, 3), i8), sample((3,), i32)
    sums, rows = a.astype(i32) @ b, sample((4,))
    yield case(a, const(b), PACKED, bias=bias, dtype=1).gives(((sums + bias) * SCALES).astype(f16))
    yield case(a, b.T, SCALES, SCALES, dtype=2, transpose_x2=True).gives(
        saturated(np.round(sums * SCALES + SCALES))
    )
    yield case(a, b, SCALES[:1], bias=bias.astype(bf16), pertoken_scale=rows, dtype=27).gives(
        (sums * 0.5 * rows[:, None] + bias).astype(bf16)
    )
    yield case(a, b, SCALES[:2], dtype=1).fails("shape-mismatch", "`scale`")
    yield case(a.astype(f32), b, SCALES, dtype=1).fails("type-mismatch", "`x1`")


def by_rows(x):
    """Symmetric quantisation with a scale for each row."""
    scale = np.abs(x).max(-1) / 127
    return np.rint(x / scale[..., None]).astype(i8), scale.astype(f32)


ROWS, BYTES = sample((5, 3)), sample((5, 3), i8, -128, 128)


@cases("AscendQuantV2")
def test_ascend_quant_v2(op):
    code = "torch.quantize_per_channel(x, 1 / scale, zeros, axis, torch.qint8).int_repr()"
    scale, zeros = np.array([128, 16, 0.5], f32), np.array([3, -100, 0], i32)
    y = torch(code, x=ROWS, scale=scale, zeros=zeros, axis=1)
    yield case(ROWS, scale, zeros.astype(f32)).gives(y)
    yield case(ROWS.T.copy(), scale, zeros.astype(f32), axis=-2).gives(y.T)
    yield case(ROWS, SCALES[2:], None, True, "floor").gives(np.floor(ROWS * 9).astype(i8))
    yield case("f16[n,3]", "f16[3]").infers("i8[n,3]")
    yield case(ROWS, scale, dst_type=34).fails("unsupported", "hifloat8")
    yield case(ROWS, scale[1:]).fails("shape-mismatch", "`scale`")


@cases("AscendAntiQuantV2")
def test_ascend_anti_quant_v2(op):
    code = """
        x = torch._make_per_channel_quantized_tensor(x, scale.double(), -offset.long(), 1)
        torch.dequantize(x).half()
    """
    offset = np.array([3, -100, 0], f32)
    yield case(BYTES, SCALES, offset).gives(torch(code, x=BYTES, scale=SCALES, offset=offset))
    yield case(BYTES, SCALES[:1], None, 27, True).gives((BYTES / 4).astype(bf16))
    yield case("i8[n,3]", SCALES).infers("f16[n,3]")
    yield case(BYTES, SCALES, dst_type=3).fails("bad-attribute", "dst_type")


@cases("Dequantize")
def test_dequantize(op):
    code = """
        x = tf.bitcast(x, tf.as_dtype("q" + x.dtype.name))
        tf.raw_ops.Dequantize(input=x, min_range=low, max_range=high, mode=mode)
    """
    for x in (BYTES, BYTES.view(u8), BYTES.astype(np.int16) * 200):
        for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED"):
            for low, high in np.array([[-1.5, 6], [-3, 0.7]], f32):
                y = tensorflow(code, x=x, low=low, high=high, mode=mode)
                yield case(x, low, high, mode).gives(y)
    yield case(BYTES, high, high, "MIN_FIRST").gives(np.full(BYTES.shape, high))
    yield case("u8[n]", "f32[]", "f32[1]").infers("f32[n]")
    yield case(BYTES, SCALES, high).fails("shape-mismatch", "min_range")
    yield case(BYTES, low, high, "MAX").fails("unsupported", "MAX")


@cases("DynamicQuantV2")
def test_dynamic_quant_v2(op):
    table, totals = sample((3, 3)), np.array([2, 2, 5], i32)
    x = ROWS * table[[0, 0, 2, 2, 2]]
    scale = np.ptp(x, 1) / 255
    offset = 127 - x.max(1) / scale
    y = np.rint(x / scale[:, None] + offset[:, None]).astype(i8)
    yield case(ROWS, table, totals).gives(y, scale, offset)
    yield case(ROWS, table, totals[None]).gives(y, scale, offset)
    yield case(ROWS, table[0], is_symmetrical=True).gives(*by_rows(ROWS * table[0]), scale * 0)

    def restores_constant_rows(y, scale, offset):
        np.testing.assert_allclose((y - offset[:, None]) * scale[:, None], constant, atol=1e-5)

    constant = np.array([[0, 0], [3, 3], [-2, -2]], f32)
    yield case(constant).satisfies(restores_constant_rows)
    yield case("f16[b,n,8]").infers("i8[b,n,8]", "f32[b,n]", "f32[b,n]")
    yield case(ROWS, table, totals[::-1].copy()).fails_to_run("bad-value", "cannot fall")
    yield case(ROWS, dst_type=34).fails("unsupported", "hifloat8")
    yield case(ROWS, quant_mode="perchannel").fails("unsupported", "quant_mode")


@cases("QuantBatchMatmulV4")
def test_quant_batch_matmul_v4(op):
    a, b, bias, by_row = sample((2, 4, 5), i8), sample((5, 3), i8), sample((3,), i32), sample((4,))
    sums = a.astype(i32) @ b
    y = (sums + bias) * SCALES * by_row[:, None]
    yield case(a, b.T.copy(), bias, by_row, PACKED, dtype=1, transpose_x2=True).gives(y.astype(f16))
    yield case(a, b, SCALES, None, SCALES, dtype=0).gives((sums * SCALES + SCALES).astype(f32))
    yield case(a, b, x2_scale=SCALES[2:], x2_offset=SCALES, dtype=2).gives(
        saturated(np.rint(sums * 3 + SCALES))
    )
    yield case("i8[n,5]", b, x2_scale=SCALES, dtype=27).infers("bf16[n,3]")
    yield case(a, b, x2_scale=SCALES, dtype=1, group_size=32).fails("unsupported", "group_size")
    yield case(a, b, x2_scale=SCALES, y_scale=PACKED, dtype=1).fails("unsupported", "y_scale")


@cases("QuantMatmulReduceSum")
def test_quant_matmul_reduce_sum(op):
    a, b, by_row, dims = sample((2, 4, 5), i8), sample((2, 5, 3), i8), sample((2, 4)), np.array([0])
    y = (a.astype(i32) @ b * by_row[..., None] * SCALES).sum(0)
    yield case(a, b, const(dims), None, by_row, SCALES, dtype=27).gives(y.astype(bf16))
    yield case(a, b, const(dims), None, by_row, SCALES, dtype=0, keep_dims=True).gives(
        y[None].astype(f32)
    )
    yield case("i8[2,n,5]", b, const(dims), None, "f32[2,n]", SCALES, dtype=27).infers("bf16[n,3]")
    yield case(a, b, const(dims + 1), None, by_row, SCALES, dtype=27).fails("unsupported", "dims")


@cases("WeightQuantBatchMatmulV2")
def test_weight_quant_batch_matmul(op):
    x, w, offset, bias = sample((4, 5)), sample((3, 5), i8), sample((3,)), sample((1, 3))
    code = "torch.ops.aten._weight_int8pack_mm(x, w, scale.flatten())"
    wide, deep, column = sample((4, 32), bf16), sample((3, 32), i8), SCALES[:, None].astype(bf16)
    yield case(wide, deep, column, transpose_weight=True).gives(
        torch(code, x=wide, w=deep, scale=column)
    )
    w, absent = w.T.copy(), np.zeros(0, f32)
    y = x @ ((w + offset) * SCALES) + bias
    yield case(x.T.copy(), w, SCALES, offset, bias=bias, transpose_x=True).gives(y)
    yield (
        case(x, w, SCALES[:1], absent, absent, absent, absent)
        .only("fixed", "constant")
        .gives(x @ w / 2)
    )
    yield case(x, w, SCALES, offset, PACKED, offset, bias).gives(
        saturated(np.rint(y * SCALES + offset))
    )
    runs = sample((3, 3))
    each = runs.repeat(2, 0)[:5]
    yield case(x, w, runs, -runs, antiquant_group_size=2).gives(x @ ((w - each) * each))
    yield case(x, w.T.copy(), runs.T.copy(), transpose_weight=True, antiquant_group_size=2).gives(
        x @ (w * each)
    )
    yield case("f16[n,5]", w, "f16[3]").infers("f16[n,3]")
    yield case(x, w, runs, antiquant_group_size=4).fails("shape-mismatch", "antiquant_scale")
    yield case(x, w, runs).fails("shape-mismatch", "antiquant_scale")
    yield case(x, w, SCALES, quant_offset=offset).fails("missing-input", "quant_scale")


def microscaled(x, axis, kind, block=32):
    """The elements, the paired scales, and the numbers that they stand for."""
    rows, top = np.moveaxis(x.astype(f32), axis, -1), float(ml_dtypes.finfo(kind).max)
    length = rows.shape[-1]
    peaks = np.maximum.reduceat(np.abs(rows), np.arange(0, length, block), -1)
    powers = np.floor(np.log2(peaks)) - np.floor(np.log2(top))
    scales = np.exp2(powers).repeat(block, -1)[..., :length]
    elements = (rows / scales).clip(-top, top).astype(kind)
    codes = np.pad(powers + 127, [(0, 0)] * (x.ndim - 1) + [(0, powers.shape[-1] % 2)])
    paired = np.moveaxis(codes.astype(u8).reshape(*codes.shape[:-1], -1, 2), -2, axis % x.ndim)
    back = [np.moveaxis(y, -1, axis) for y in (elements, elements.astype(f32) * scales)]
    return back[0], paired.view(ml_dtypes.float8_e8m0fnu), back[1].astype(f32)


WIDE = sample((3, 70), f32, -50, 50).astype(f16)


@cases("QuantMax")
def test_quant_max(op):
    x = np.array([[-3.3, 0.02], [500, 7]], f32)
    y = (2 * x).clip(-448, 448).astype(ml_dtypes.float8_e4m3fn)
    yield case(x, np.array([2], f32), dst_type=36).gives(y, np.array([500], f32))
    yield case(x, np.array([2], f32), dst_type=34).fails("unsupported", "hifloat8")


@cases("DynamicMxQuant")
def test_dynamic_mx_quant(op):
    yield case(WIDE).gives(*microscaled(WIDE, -1, ml_dtypes.float4_e2m1fn)[:2])
    expected = microscaled(WIDE, 0, ml_dtypes.float8_e5m2, 2)[:2]
    yield case(WIDE, axis=0, dst_type=35, blocksize=2).gives(*expected)
    yield case(WIDE, scale_alg=2).fails("unsupported", "scale_alg")


@cases("DynamicMxQuantWithDualAxis")
def test_dynamic_mx_quant_with_dual_axis(op):
    both = [microscaled(WIDE, axis, ml_dtypes.float8_e4m3fn)[:2] for axis in (1, 0)]
    yield case(WIDE, dst_type=36).gives(*both[0], *both[1])
    yield case(WIDE, round_mode="floor").fails("unsupported", "floor")


@cases("AntiMxQuant")
def test_anti_mx_quant(op):
    for axis, kind in [(-1, ml_dtypes.float4_e2m1fn), (0, ml_dtypes.float8_e4m3fn)]:
        x, scales, numbers = microscaled(WIDE, axis, kind)
        yield case(x, scales, axis=axis, dst_type=0).gives(numbers)
    yield case(x, scales).fails("shape-mismatch", "`mxscale`")
