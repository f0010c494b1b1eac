import numpy as np

from .arrays import bf16, f16, f32, i8, i32, sample, u8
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
    yield case(x, 2.0, 1.0, dst_type=29).fails("unsupported", "int4")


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
