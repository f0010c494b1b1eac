import numpy as np

from .arrays import f16, f32, floats, i32, sample
from .counterparts import tensorflow, torch
from .harness import case, cases

G, Y = sample((3, 4)), sample((3, 4), low=0.1, high=0.9)
SLOPES = {
    "AbsGrad": np.sign,
    "AsinGrad": lambda x: 1 / np.sqrt(1 - x * x),
    "AcosGrad": lambda x: -1 / np.sqrt(1 - x * x),
    "AtanGrad": lambda x: 1 / (1 + x * x),
    "AsinhGrad": lambda y: 1 / np.cosh(y),
    "AcoshGrad": lambda y: 1 / np.sinh(y),
}


@cases(*SLOPES, "InvGrad", "ReciprocalGrad", "SqrtGrad", "RsqrtGrad")
def test_functions(op):
    y = Y * floats([1, -1, 1, 0]) if op in SLOPES else Y
    dx = G * SLOPES[op](y) if op in SLOPES else tensorflow(f"tf.raw_ops.{op}(y=y, dy=g)", y=y, g=G)
    yield case(y, G).gives(dx)
    yield case(y.astype(f16), G.astype(f16)).gives(dx.astype(f16))
    yield case("f32[n,4]", "f32[n,4]").infers("f32[n,4]")
    yield case(y, G.T).fails("shape-mismatch")


@cases("MaximumGrad", "MinimumGrad")
def test_extremes(op):
    for dtype in (f32, i32):
        a, b = (sample(shape, i32, 0, 3).astype(dtype) for shape in [(2, 3, 4), (3, 1)])
        g, is_first = sample((2, 3, 4), dtype), a >= b if op == "MaximumGrad" else a <= b
        yield case(g, a, b).gives(g * is_first, (g * ~is_first).sum((0, 2), dtype)[:, None])
    yield case("f32[n,4]", "f32[n,4]", "f32[4]").infers("f32[n,4]", "f32[4]")
    yield case(g[0], a, b).fails("shape-mismatch", "`grads`")


@cases("ConfusionMulGrad")
def test_confusion_mul(op):
    c = sample((4,))
    yield case(G, Y, c).gives(G * Y, (Y * c).sum())
    yield case(G, Y, c, [-1], True).gives(G * Y, (Y * c).sum(-1, keepdims=True))
    yield case(*["f32[n,4]"] * 3, [1]).infers("f32[n,4]", "f32[n]")
    yield case(G, Y, c, [2]).fails("bad-value", "`axes`")


@cases("CdistGrad")
def test_cdist(op):
    a, b, g = sample((2, 3, 4)), sample((2, 5, 4)), sample((2, 3, 5))
    b[0, 0], b[1, 1, 2] = a[0, 0], a[1, 1, 2]
    for p in (2.0, 1.0, 0.0, 0.5, 3.0, np.inf):
        d = np.linalg.norm(a[:, :, None] - b[:, None], p, axis=-1)
        y = torch("torch.ops.aten._cdist_backward(g, a, b, p, d)", g=g, a=a, b=b, p=p, d=d)
        yield case(g, a, b, d, p).gives(y)
    yield case("f32[n,5]", "f32[n,4]", "f32[5,4]", "f32[n,5]").infers("f32[n,4]")
    yield case(g, a, b, d, -1.0).fails("bad-attribute", "`p`")
    yield case(g, a, a, d).fails("shape-mismatch", "`grad`")


@cases("ActsULQInputGrad")
def test_straight_through(op):
    low, high = sample((3, 4), bool), sample((3, 4), bool, seed=1)
    yield case(G, low, high).gives(G * (low & high))
    yield case(G, low.astype(f32), high.astype(f32)).gives(G * (low & high))
    yield case("f32[n,4]", "bool[n,4]", "bool[n,4]").infers("f32[n,4]")
    yield case(G, low.T, high).fails("shape-mismatch")


@cases("FakeQuantWithMinMaxArgsGradient")
def test_fixed_range(op):
    x = sample((3, 4), seed=1)
    for least, most, bits, narrow in [(-1.1, 0.9, 2, False), (0.5, 1.5, 3, True)]:
        attributes = {"min": least, "max": most, "num_bits": bits, "narrow_range": narrow}
        code = f"tf.raw_ops.{op}(gradients=g, inputs=x, **{attributes})"
        yield case(G, x, **attributes).gives(tensorflow(code, g=G, x=x))
    yield case("f32[n,4]", "f32[n,4]").infers("f32[n,4]")
    yield case(G, x, 1.0, 1.0).fails("bad-attribute", "`min`")
    yield case(G, x, num_bits=1).fails("bad-attribute", "`num_bits`")


@cases("FakeQuantWithMinMaxVarsGradient", "FakeQuantWithMinMaxVarsPerChannelGradient")
def test_learnt_range(op):
    x, ends = sample((3, 4), seed=1), floats([[-1.1, 0, 0.5, -1.5], [0.9, 0, 1.5, -0.5]])
    code = f"tf.raw_ops.{op}(gradients=g, inputs=x, min=a, max=b, num_bits=3, narrow_range=True)"
    for a, b in [ends] if "Channel" in op else ends.T:
        yield case(G, x, a, b, 3, True).gives(*tensorflow(code, g=G, x=x, a=a, b=b))
    end = "f32[4]" if "Channel" in op else "f32[]"
    yield case("f32[n,4]", "f32[n,4]", end, end).infers("f32[n,4]", end, end)
    yield case(G, x, ends[0, :3], b).fails("shape-mismatch", "`min`")
