import numpy as np

from .arrays import f16, f32, f64, floats, i32, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, laid_out

# Kinks, and sizes at which a careless formula overflows.
X = floats([[0, -0.0, 0.5, -0.5, 1, -1], [3, -3, 6, 2.2, -2.7, 0.1], [100, -100, 21, -21, 7, -4]])
G = sample(X.shape)

# The call, and the attributes that go with it. The gradient is `g`.
FROM_TENSORFLOW = {
    "ReluGrad": ("ReluGrad(gradients=g, features=x)", {}),
    "Relu6Grad": ("Relu6Grad(gradients=g, features=x)", {}),
    "LeakyReluGrad": (
        "LeakyReluGrad(gradients=g, features=x, alpha=0.25)",
        {"negative_slope": 0.25},
    ),
    "EluGrad": ("EluGrad(gradients=g, outputs=x)", {}),
    "SeluGrad": ("SeluGrad(gradients=g, outputs=x)", {}),
    "SoftplusGrad": ("SoftplusGrad(gradients=g, features=x)", {}),
    "SoftsignGrad": ("SoftsignGrad(gradients=g, features=x)", {}),
}
FROM_TORCH = {
    "ThresholdGradV2D": ("threshold_backward(g, x, 0.5)", {"threshold": 0.5}),
    "HardShrinkGrad": ("hardshrink_backward(g, x, 1)", {"lambd": 1.0}),
    "SoftShrinkGrad": ("softshrink_backward(g, x, 1)", {"lambd": 1.0}),
    "LogSigmoidGrad": ("log_sigmoid_backward(g, x, torch.exp(-x.abs()))", {}),
    "SoftplusV2Grad": ("softplus_backward(g, x, 2, 5)", {"beta": 2.0, "threshold": 5.0}),
    "SiluGrad": ("silu_backward(g, x)", {}),
    "HardSwishGrad": ("hardswish_backward(g, x)", {}),
    "MishGrad": ("mish_backward(g, x)", {}),
    "GeluGradV2": ("gelu_backward(g, x, approximate='tanh')", {"approximate": "tanh"}),
}


def shapes(count=2, **attributes):
    """The rows that every element-wise gradient of that many operands has."""
    yield case(*["f16[n,3]"] * count, **attributes).infers("f16[n,3]")
    yield case(G, *[X.T] * (count - 1), **attributes).fails("shape-mismatch")


@cases(*FROM_TENSORFLOW)
def test_tensorflows_activations(op):
    call, attributes = FROM_TENSORFLOW[op]
    # Elu and Selu are given outputs, and at 0 Selu's slope is a matter of convention.
    x = np.where(X == 0, f32.type(-0.25), X) if op == "SeluGrad" else X
    y = tensorflow(f"tf.raw_ops.{call}", g=G, x=x)
    yield case(G, x, **attributes).gives(y)
    yield case(G.astype(f16), x.astype(f16), **attributes).gives(y.astype(f16))
    yield from shapes(**attributes)


@cases(*FROM_TORCH)
def test_pytorchs_activations(op):
    call, attributes = FROM_TORCH[op]
    for dtype in (f32, f64):
        g, x = G.astype(dtype), X.astype(dtype)
        yield case(g, x, **attributes).gives(torch(f"torch.ops.aten.{call}", g=g, x=x))
    yield from shapes(**attributes)


@cases("ReluGrad", "Relu6Grad", "ThresholdGradV2D")
def test_integers(op):
    g, x = sample((12,), i32), np.arange(-3, 9, dtype=i32)
    attributes = {"threshold": -0.5} if op == "ThresholdGradV2D" else {}
    passes = {"ReluGrad": x > 0, "Relu6Grad": (x > 0) & (x < 6), "ThresholdGradV2D": x > -0.5}
    yield case(g, x, **attributes).gives(g * passes[op])


@cases("HardSigmoidGrad")
def test_hard_sigmoid(op):
    x = X[[0, 2]]
    g = G[1:]
    yield case(g, x).gives(torch("torch.ops.aten.hardsigmoid_backward(g, x)", g=g, x=x))
    yield case(G, X, 0.5, 0.5).gives(np.where(abs(X) < 1, G / 2, f32.type(0)))
    yield from shapes()


@cases("HardtanhGrad")
def test_hardtanh(op):
    y = torch("torch.ops.aten.hardtanh_backward(g, x, -0.5, 3)", g=G, x=X)
    yield case(X, G, -0.5, 3.0).gives(y)
    yield from shapes()


@cases("EluGradV2")
def test_elu(op):
    for is_result in (False, True):
        code = "torch.ops.aten.elu_backward(g, 1.5, 2, 0.5, is_result, x)"
        y = torch(code, g=G, x=X, is_result=is_result)
        yield case(G, X, 1.5, 2.0, 0.5, is_result).gives(y)
    yield from shapes()


@cases("SigmoidGrad", "TanhGrad")
def test_from_the_output(op):
    y = sample(G.shape, low=0, high=1)
    yield case(y, G).gives(tensorflow(f"tf.raw_ops.{op}(y=y, dy=g)", y=y, g=G))
    yield case(y.astype(i32), G.astype(i32)).fails("type-mismatch")
    yield from shapes()


@cases("GeluGrad")
def test_gelu(op):
    yield case(G, X, G).gives(torch("torch.ops.aten.gelu_backward(g, x)", g=G, x=X))
    yield from shapes(3)


@cases("SwishGrad")
def test_swish(op):
    yield case(G, X, X).gives(torch("torch.ops.aten.silu_backward(g, x)", g=G, x=X))
    yield case(G, X, X, 0.5).gives(torch("torch.ops.aten.silu_backward(g, x / 2)", g=G, x=X))
    yield from shapes(3)


@cases("FastGeluGrad")
def test_fast_gelu(op):
    share = 1 / (1 + np.exp(-1.702 * X.astype(f64)))
    yield case(G, X).gives((G * share * (1 + 1.702 * X * (1 - share))).astype(f32))
    yield from shapes()


@cases("PReluGrad")
def test_prelu(op):
    x, g = sample((2, 3, 2, 2)), sample((2, 3, 2, 2), seed=1)
    x[0, 0, 0] = 0
    code = "torch.autograd.grad(F.prelu(x.requires_grad_(), w.requires_grad_()), (x, w), g)"
    for w in (sample((1,)), sample((3,))):
        dx, dw = torch(code, x=x, w=w, g=g)
        yield case(g, x, w).gives(dx, dw)
    yield case(g, x, w.reshape(1, 3, 1, 1)).gives(dx, dw.reshape(1, 3, 1, 1))
    last = [laid_out(a.transpose(0, 2, 3, 1), "NHWC") for a in (g, x)]
    yield case(*last, w).gives(dx.transpose(0, 2, 3, 1), dw)
    yield case("f32[n,3,4]", "f32[n,3,4]", "f32[3]").infers("f32[n,3,4]", "f32[3]")
    yield case(g, x, sample((5,))).fails("shape-mismatch")


@cases("GLUGrad", "SwiGluGrad", "GeGluGradV2")
def test_gates(op):
    x, g = sample((3, 4, 2)), sample((3, 2, 2), seed=1)
    forward, more, attributes = {
        "GLUGrad": ("F.glu(x, 1)", [], {}),
        "SwiGluGrad": ("F.silu(a) * b", [], {}),
        "GeGluGradV2": ("F.gelu(a) * b", [g], {"approximate": 0, "activate_left": True}),
    }[op]
    code = f"a, b = x.requires_grad_().chunk(2, 1); torch.autograd.grad({forward}, x, g)"
    yield case(g, x, *more, dim=1, **attributes).gives(torch(code, x=x, g=g))
    yield case("f32[n,4]", "f32[n,8]", *["f32[n,4]"] * len(more)).infers("f32[n,8]")
    yield case(x, x, *more, dim=1).fails("shape-mismatch", "has the wrong shape")


def softmax(shape, axis=-1):
    weights = np.exp(sample(shape))
    return weights / weights.sum(axis, keepdims=True), sample(shape, seed=1)


def through_softmax(g, y, axis=-1):
    return torch("torch.ops.aten._softmax_backward_data(g, y, a, y.dtype)", g=g, y=y, a=axis)


@cases("SoftmaxGrad")
def test_softmax(op):
    for axis in (-1, 1):
        y, g = softmax((2, 3, 11), axis)
        yield case(y, g, [axis]).gives(through_softmax(g, y, axis))
    yield case(y, g, [0, 2]).gives(y * (g - (g * y).sum((0, 2), keepdims=True)))
    yield case(y, g, [3]).fails("bad-value", "`axes`")
    yield from shapes()


@cases("LogSoftmaxGrad")
def test_log_softmax(op):
    for axis in (-1, 1):
        y, g = softmax((2, 3, 11), axis)
        y = np.log(y)
        code = "torch.ops.aten._log_softmax_backward_data(g, y, a, y.dtype)"
        yield case(g, y, [axis]).gives(torch(code, g=g, y=y, a=axis))
    yield from shapes()


@cases("ConfusionSoftmaxGrad")
def test_confusion_softmax(op):
    y, g = softmax((3, 5))
    yield case(g, y).gives(g - (g * y).sum(-1, keepdims=True))
    yield from shapes()


@cases("SoftmaxGradExt")
def test_softmax_ext(op):
    (y, g), factor = softmax((2, 3, 4), 1), sample((4,))
    yield case(g, y, factor, 1, True).gives(through_softmax(g, y, 1) * factor)
    yield case(g, y, factor).fails("unsupported", "`keep_dims")
    yield from shapes(3, keep_dims=True)


@cases("ScaledMaskedSoftmaxGrad")
def test_scaled_masked_softmax(op):
    (y, g), mask = softmax((2, 4, 4)), sample((4, 4), bool)
    plain = through_softmax(g, y)
    yield case(g, y, scale=0.5).gives(plain / 2)
    yield case(g, y, mask).gives(plain * ~mask)
    yield case(g, y, fixed_triu_mask=True).gives(np.tril(plain))
    yield from shapes()


@cases("DropoutWithMulsAndSoftmaxGrad")
def test_dropout_after_softmax(op):
    (y, g), mask = softmax((3, 8)), sample((128,), u8, 0, 2)
    kept = g * mask[:24].reshape(3, 8) * 2
    yield case(g, mask, y, 0.5, 0.25).gives(through_softmax(kept, y) / 4)
    yield case("f16[n,8]", "u8[m]", "f16[n,8]", 0.5, 1.0).infers("f16[n,8]")
    yield case(g, mask[:8], y, 0.5, 1.0).fails("shape-mismatch", "`mask`")
