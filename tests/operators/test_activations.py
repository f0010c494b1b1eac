import numpy as np

from .arrays import FLOATS, NUMBERS, bf16, extremes, f16, f32, floats, i32, i64, ints, sample, u8
from .counterparts import torch
from .harness import case, cases, const, modelled
from .model import evaluate
from .test_unary import on_each_element

OPTIONS = {
    "LeakyRelu": {"negative_slope": 0.25},
    "ThresholdedRelu": {"alpha": 0.5},
    "Elu": {"alpha": 0.5, "scale": 2.0, "input_scale": 1.5},
    "CeluV2": {"alpha": 2.0},
    "Shrink": {"lambd": 1.0, "bias": 0.25},
    "HardSigmoid": {"alpha": 0.25, "beta": 0.375},
    "Swish": {"scale": 1.5},
}
PLAIN = """
    Selu Sigmoid LogSigmoid Tanh Softplus Softsign HardSwish Mish FastGelu
"""


@cases(*PLAIN.split(), *OPTIONS)
def test_activations(op):
    yield from on_each_element(op, FLOATS)
    if op in OPTIONS:
        yield from on_each_element(op, FLOATS, **OPTIONS[op])
    if op in ("Selu", "HardSigmoid"):
        yield modelled(op, sample((9,), i32))
    else:
        yield case("i32[2]").fails("type-mismatch")


@cases("Gelu")
def test_gelu(op):
    for dtype in FLOATS:
        yield modelled(op, sample((3, 23), dtype, -6, 6))
        yield modelled(op, extremes(dtype))
    yield case("f16[n,3]").infers("f16[n,3]")
    yield case("i32[2]").fails("type-mismatch")


@cases("Relu", "Relu6")
def test_rectifiers(op):
    yield from on_each_element(op, NUMBERS)


@cases("CeluV2")
def test_celu_divides_by_alpha(op):
    yield case("f32[2]", alpha=0.0).fails("bad-attribute", "`alpha`")


@cases("PRelu")
def test_prelu(op):
    for dtype in FLOATS:
        yield modelled(op, sample((2, 3, 4), dtype), const(sample((3,), dtype)))
    for x, weight in [
        ((2, 3, 3), ()),
        ((2, 3), (1,)),
        ((5,), (5,)),
        ((), (1,)),
        ((2, 3, 4), (3, 1)),
    ]:
        yield modelled(op, sample(x), sample(weight))
    yield case("f32[n,3,h]", "f32[3]").infers("f32[n,3,h]")
    yield case("f32[2,3,4]", "f32[4]").fails("shape-mismatch")
    yield case("f32[2,1]", "f32[2,3]").fails("shape-mismatch")


@cases("GLU", "SwiGlu", "GeGluV2")
def test_gated(op):
    outputs = 2 if op == "GeGluV2" else 1
    for dtype in FLOATS:
        yield modelled(op, sample((3, 8), dtype))
    yield modelled(op, sample((4, 3)), dim=0)
    yield modelled(op, sample((2, 0)))
    yield case("f32[n,8]").infers(*["f32[n,4]"] * outputs)
    yield case("f32[*]").infers(*["f32[*]"] * outputs)
    yield case(sample((2, 3))).fails("shape-mismatch", "even")
    yield case("f32[2,4]", dim=2).fails("bad-value", "`dim`")


@cases("GeGluV2")
def test_ge_glu_options(op):
    yield modelled(op, sample((3, 8)), approximate=0, activate_left=True)
    yield case("f32[4]", approximate=2).fails("bad-attribute", "`approximate`")


@cases("SoftmaxV2", "LogSoftmaxV2")
def test_softmax(op):
    for dtype in FLOATS:
        yield modelled(op, sample((3, 37), dtype))
    for axes in ([0], [1], [0, 2], [-1, -2], []):
        yield modelled(op, sample((2, 3, 4)), axes=axes)
    yield modelled(op, floats([[1000, 1001, -1000], [-np.inf, 0, 0], [0, np.nan, 0]]))
    yield modelled(op, sample((2, 0)))
    yield modelled(op, sample((0, 2)))
    yield case("f32[n,m]").infers("f32[n,m]")
    yield case("f32[*]").infers("f32[*]")
    yield case("f32[2,3]", axes=[2]).fails("bad-value", "`axes`")
    yield case("i32[2,3]").fails("type-mismatch")


@cases("SoftmaxV2")
def test_half_to_float(op):
    for dtype in (f16, bf16):
        yield modelled(op, sample((2, 5), dtype), half_to_float=True)
    yield case("f16[*]", half_to_float=True).infers("f32[*]")


@cases("GeluV2")
def test_gelu_in_either_form(op):
    x = sample((3, 23), np.float64, -6, 6)
    yield case(x).gives(*evaluate("Gelu", x))
    curve = np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))
    yield case(x, "tanh").gives(x / 2 * (1 + curve))
    yield case(x, "sigmoid").fails("unsupported", "`approximate`")


# The attributes, and PyTorch's function of `x`.
CURVES = {
    "Relu6D": ({"scale": 0.25}, "torch.clamp(x, 0, 1.5)"),
    "ThresholdV2D": ({"threshold": 0.5, "value": -3.0}, "F.threshold(x, 0.5, -3.0)"),
    "Celu": ({"alpha1": 2.0, "alpha2": 2.0}, "F.celu(x, 2.0)"),
    "HardShrink": ({"lambd": 1.0}, "F.hardshrink(x, 1.0)"),
    "SoftShrink": ({"lambd": 1.0}, "F.softshrink(x, 1.0)"),
    "SoftplusV2": ({"beta": 2.0, "threshold": 1.5}, "F.softplus(x, 2.0, 1.5)"),
}


@cases(*CURVES)
def test_curves_of_pytorch(op):
    attributes, code = CURVES[op]
    for x in (sample((8, 3)), extremes(f32), sample((8,), f16)):
        yield case(x, **attributes).gives(torch(code, x=x))
    yield case("f16[n,3]", **attributes).infers("f16[n,3]")
    if op == "Celu":
        yield case(floats([-2, 2]), 3.0, 4.0, 5.0).gives(floats([3 * np.expm1(-0.5), 10]))
        yield case(x, alpha2=0.0).fails("bad-attribute", "`alpha2`")
    if op in ("HardShrink", "SoftShrink", "SoftplusV2"):
        yield case(sample((2,), i32)).fails("type-mismatch")


@cases("ThresholdV2")
def test_threshold_v2(op):
    for x in (sample((8, 3)), extremes(f32), sample((8,), i64)):
        threshold, value = floats([1], x.dtype), floats(-3, x.dtype)
        yield case(x, threshold, value).gives(torch("F.threshold(x, 1, -3)", x=x))
    yield case(ints([-2, -1, 1], i32), floats(-1.5)).gives(ints([0, -1, 1], i32))
    yield case("f16[n,3]", 1.0).infers("f16[n,3]")
    yield case(x, ints([1, 2])).fails("shape-mismatch", "`threshold`")


@cases("SoftmaxV2", "LogSoftmaxV2")
def test_softmax_of_a_scalar(op):
    for axis in (0, -1):
        yield case(floats(3), [axis]).gives(floats(op == "SoftmaxV2"))
    yield case(floats(3), [1]).fails("bad-value", "`axes`")


@cases("SoftmaxV2WithDropOutDoMaskV3D", "AxpyWithSoftmaxAndDropOutDoMask")
def test_softmax_with_dropout(op):
    x, other, mask = sample((4, 3, 2)), sample((4, 3, 2), seed=1), sample((4, 3, 2), u8, 0, 2)
    code = "y = torch.softmax({}, 1)\ny, y * mask / 0.75"
    if op.startswith("Axpy"):
        expected = torch(code.format("x + 0.5 * other"), x=x, other=other, mask=mask)
        yield case(x, other, mask, 0.5, 0.75, [1]).gives(*expected)
        yield case(*["f16[n,8]"] * 2, "u8[n,8]", 0.5, 0.75).infers(*["f16[n,8]"] * 2)
        yield case(x, other, mask, 0.5, 0.75, [3]).fails("bad-value", "`axis`")
    else:
        yield case(x, mask, 0.75, [1]).gives(*torch(code.format("x"), x=x, mask=mask))
        yield case("f16[n,8]", "u8[n,8]", 0.75).infers(*["f16[n,8]"] * 2)
        yield case(x, mask[0], 0.75).fails("shape-mismatch", "`mask`")
