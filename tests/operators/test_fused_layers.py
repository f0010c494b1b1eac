import numpy as np

from .arrays import bf16, boolean, f16, f32, i8, i32, ints, sample
from .counterparts import torch
from .harness import case, cases, in_place
from .test_experts import gelu, softmax
from .test_quantization import by_rows, saturated

X1, X2, GAMMA = sample((3, 2, 4)), sample((3, 2, 4), seed=1), sample((4,))
ADD_RMS_NORM = """
    x = x1 + x2
    wide = x.float()
    y = F.rms_norm(wide, gamma.shape, gamma.float(), epsilon)
    rstd = (wide.square().mean(-1, keepdim=True) + epsilon).rsqrt()
"""


def add_rms_norm(results, x1=X1, x2=X2, gamma=GAMMA, **names):
    return torch(f"{ADD_RMS_NORM}    {results}", x1=x1, x2=x2, gamma=gamma, epsilon=0.25, **names)


@cases("InplaceAddRmsNorm")
def test_inplace_add_rms_norm(op):
    yield case(in_place(X1), X2, GAMMA, 0.25).gives(*add_rms_norm("y, rstd, x"))
    yield case("f16[n,4]", "f16[n,4]", "f16[4]").infers("f16[n,4]", "f32[n,1]", "f16[n,4]")
    yield case(X1, X2[:1], GAMMA).fails("shape-mismatch", "`x2`")


@cases("AddRmsNormCast")
def test_add_rms_norm_cast(op):
    for dtype in (f16, bf16):
        given = [x.astype(dtype) for x in (X1, X2, GAMMA)]
        yield case(*given, 0.25).gives(
            *add_rms_norm("y, y.to(x.dtype), rstd, x", *given), atol=2e-3, rtol=1e-2
        )
    yield case("f16[n,4]", "f16[n,4]", "f16[4]").infers(
        "f32[n,4]", "f16[n,4]", "f32[n,1]", "f16[n,4]"
    )
    yield case(X1, X2, GAMMA[1:]).fails("shape-mismatch", "`gamma`")


@cases("AddRmsNormQuant")
def test_add_rms_norm_quant(op):
    scales, zeros = np.array([0.002, 0.03, 0.1, 0.7], f32), ints([3, -2, 0, 90], i32)
    results = "*[q.round().clamp(-128, 127).char() for q in (y / scales + zeros, y / gamma)], x"
    y1, y2, x = add_rms_norm(results, scales=scales, zeros=zeros)
    yield case(X1, X2, GAMMA, scales, GAMMA, zeros, epsilon=0.25).gives(y1, y2, x)
    yield case(X1, X2, GAMMA, GAMMA, epsilon=0.25).gives(y2, y2 * 0, x)
    yield case("f16[n,4]", "f16[n,4]", "f16[4]", scales).infers("i8[n,4]", "i8[n,4]", "f16[n,4]")
    yield case(X1, X2, GAMMA, scales, axis=0).fails("unsupported", "axis")
    yield case(X1, X2, GAMMA, scales, zero_points2=zeros).fails("missing-input", "scales2")


@cases("ScaledMaskedSoftmax")
def test_scaled_masked_softmax(op):
    code = "torch.softmax((x * scale).masked_fill(mask, -10000), -1)"
    x, mask = sample((2, 2, 3, 4)), sample((2, 1, 3, 4), boolean)
    mask[0, 0, 0] = True
    yield case(x, mask, 0.5).gives(torch(code, x=x, mask=mask, scale=0.5))
    causal = np.triu(np.ones((3, 4), boolean), 1)
    yield case(x, mask, 2.0, True).gives(torch(code, x=x, mask=causal, scale=2.0))
    yield case(x.astype(f16)).gives(softmax(x).astype(f16))
    yield case("f16[b,2,n,n]", fixed_triu_mask=True).infers("f16[b,2,n,n]")
    yield case(x, mask[..., :3]).fails("shape-mismatch", "`mask`")


@cases("MaskedSoftmaxWithRelPosBias")
def test_masked_softmax_with_bias(op):
    x, mask, bias = sample((2, 3, 2, 2, 4)), sample((3, 2, 4)), sample((2, 2, 4))
    y = softmax(0.5 * x + mask[:, None] + bias)
    yield case(x, mask, bias, 0.5).gives(y)
    yield case(x, mask[None, :, None], bias[None, None], 0.5).gives(y)
    yield case(x.reshape(6, 2, 2, 4), mask[:, None], bias, 0.5).gives(y.reshape(6, 2, 2, 4))
    yield case(x, None, bias).gives(softmax(x + bias))
    yield case("f32[n,2,2,4]", mask, bias).infers("f32[n,2,2,4]")
    yield case(x, bias, bias).fails("shape-mismatch", "`atten_mask`")
    yield case(x, mask, mask).fails("shape-mismatch", "`relative_pos_bias`")


@cases("ClippedSwiglu")
def test_clipped_swiglu(op):
    code = """
        from types import SimpleNamespace
        from transformers.models.gpt_oss.modeling_gpt_oss import GptOssExperts
        GptOssExperts._apply_gate(SimpleNamespace(alpha=alpha, limit=limit), x)
    """
    x = sample((3, 4, 6))
    y = torch(code, x=x, alpha=1.5, limit=1.25)
    yield case(x, alpha=1.5, limit=1.25).gives(y)
    yield case(x, ints([1, 2]), 1, 1.5, 1.25).gives(y.reshape(3, 2, 6))
    a, b = x[:, :2], x[:, 2:]
    yield case(x, dim=-2, alpha=1.0, bias=0.5, interleaved=False).gives(
        a / (1 + np.exp(-a)) * (b + 0.5)
    )
    yield case("bf16[n,8]").infers("bf16[n,4]")
    yield case(x, dim=0).fails("shape-mismatch", "even")


@cases("GeluQuant")
def test_gelu_quant(op):
    scale, offset = GAMMA * 90, np.array([2.5], f32)
    yield case(X1, scale, offset).gives(*by_rows(gelu(X1) * scale + offset))
    tanh_form = X1 / 2 * (1 + np.tanh(0.7978845608 * (X1 + 0.044715 * X1**3)))
    yield case(X1, approximate="tanh").gives(*by_rows(tanh_form))
    yield case(X1, scale, offset, quant_mode="static").gives(
        saturated(np.rint(gelu(X1) * scale + offset)), None
    )
    yield case("f16[b,n,8]").infers("i8[b,n,8]", "f32[b,n]")
    yield case(X1, quant_mode="static").fails("missing-input", "input_scale")
    yield case(X1, scale[1:]).fails("shape-mismatch", "input_scale")


@cases("DequantSwigluQuant")
def test_dequant_swiglu_quant(op):
    def gated(gate, rest):
        return (gate / (1 + np.exp(-gate)) * rest).astype(f32)

    x, smoothing, dynamic = sample((5, 8)), sample((3, 4)), {"quant_mode": "dynamic"}
    yield case(x, **dynamic).gives(*by_rows(gated(x[:, 4:], x[:, :4])))
    yield case(x, quant_scale=smoothing[:1], activate_left=True, **dynamic).gives(
        *by_rows(gated(x[:, :4], x[:, 4:]) * smoothing[0])
    )
    sums, bias, owners = sample((5, 8), i32), sample((8,), i32), [0, 0, 2, 2, 2]
    weight_scale, by_row = sample((3, 8)) / 4, sample((5, 1))
    x = (sums + bias) * weight_scale[owners] * by_row
    given = sums, weight_scale, by_row, bias, smoothing
    yield case(*given, group_index=ints([2, 0, 3]), **dynamic).gives(
        *by_rows(gated(x[:, 4:], x[:, :4]) * smoothing[owners])
    )
    yield case("f16[n,8]", **dynamic).infers("i8[n,4]", "f32[n]")
    yield case(*given, group_index=ints([2, -1, 3]), **dynamic).fails_to_run(
        "bad-value", "negative"
    )
    yield case(sums, weight_scale[0]).fails("unsupported", "static")
    yield case(sums, weight_scale[0], swiglu_mode=1, **dynamic).fails("unsupported", "swiglu_mode")
    yield case(sums.astype(i8), weight_scale[0], **dynamic).fails("type-mismatch", "`x`")
