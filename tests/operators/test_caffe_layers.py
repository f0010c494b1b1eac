import numpy as np

from .arrays import extremes, f16, f32, floats, i32, sample
from .counterparts import torch
from .harness import case, cases, laid_out

X = sample((2, 3, 4, 2))


@cases("BNLL", "Threshold")
def test_curves(op):
    for x in (X, extremes(f32), X.astype(f16)):
        if op == "BNLL":
            yield case(x).gives(torch("F.softplus(x)", x=x))
        else:
            yield case(x, 0.5).gives((x > 0.5).astype(x.dtype))
    yield case("f16[n,3]").infers("f16[n,3]")
    yield case(X.astype(i32)).fails("type-mismatch", "`x`")


# The shape of a parameter, the attributes, and the shape in which it broadcasts.
ALIGNMENTS = [
    ((3,), (1, 1, True), (3, 1, 1)),
    ((3, 4), (-3, 2, True), (3, 4, 1)),
    ((4, 2), (2, -1, True), (4, 2)),
    ((1,), (1, 0, True), (1,)),
    ((2, 3), (0, 1, False), (2, 3, 1, 1)),
]


@cases("Bias")
def test_bias(op):
    for shape, attributes, aligned in ALIGNMENTS:
        yield case(X, sample(shape), *attributes).gives(X + sample(shape).reshape(aligned))
    yield case("f16[n,3,4]", "f16[3]").infers("f16[n,3,4]")
    yield case(X, sample((2,))).fails("shape-mismatch", "`bias`")
    yield case(X, sample((2,)), 3, 2).fails("bad-attribute", "`num_axes`")


@cases("Scale")
def test_scale(op):
    code = "torch.addcmul(bias.reshape(aligned), x, scale.reshape(aligned))"
    for shape, attributes, aligned in ALIGNMENTS:
        scale, bias = sample(shape), sample(shape, seed=1)
        expected = torch(code, x=X, scale=scale, bias=bias, aligned=aligned)
        yield case(X, scale, bias, *attributes).gives(expected)
    yield case(X, floats([1, 2, 3])).gives(X * floats([1, 2, 3])[:, None, None])
    yield case("f16[n,3,4]", "f16[3]").infers("f16[n,3,4]")
    yield case(X, sample((2,))).fails("shape-mismatch", "`scale`")


@cases("Eltwise")
def test_eltwise(op):
    a, b, c = members = [sample((4, 3), seed=seed) for seed in range(3)]
    yield case(members).gives(a + b + c)
    yield case(members, coeff=[2.0, -1.0, 0.5]).gives(2 * a - b + c / 2)
    yield case(members, mode=0, coeff=[2.0, -1.0, 0.5]).gives(a * b * c)
    yield case(members, mode=2).gives(np.max(members, 0))
    yield case(["f16[n,3]"] * 2).infers("f16[n,3]")
    yield case(members, coeff=[2.0]).fails("bad-attribute", "`coeff`")
    yield case([a, b[0]]).fails("shape-mismatch", "`x`")


@cases("Reduction")
def test_reduction(op):
    for operation, terms in enumerate(["x.sum", "x.abs().sum", "x.square().sum", "x.mean"], 1):
        yield case(X, operation, -2, 0.5).gives(torch(f"{terms}((2, 3)) / 2", x=X))
    yield case("f16[n,3,4]", axis=1).infers("f16[n]")
    yield case(X, 5).fails("bad-attribute", "`operation`")


@cases("ArgMaxWithK")
def test_arg_max_with_k(op):
    code = "values, indices = torch.topk(x, 2, 2)\nindices.int(), values"
    yield case(X, 2, True, 2).gives(*torch(code, x=X))
    yield case("f16[n,3]", 1).infers("i32[n,1]", "f16[n,1]")
    yield case(X, 2, topk=5).fails("bad-value", "`topk`")
    yield case(X).fails("unsupported", "`axis`")


@cases("MVN")
def test_mean_variance_norm(op):
    for across, axes in [(False, (2, 3)), (True, (1, 2, 3))]:
        centred = X - X.mean(axes, keepdims=True)
        yield case(X, True, across, 0.5).gives(centred / (X.std(axes, keepdims=True) + 0.5))
        yield case(X, False, across).gives(centred)
    yield case(laid_out(X, "NHWC"), False).gives(X - X.mean((1, 2), keepdims=True))
    yield case("f16[n,3,4,4]").infers("f16[n,3,4,4]")
    yield case(floats([1, 2])).fails("shape-mismatch", "`x`")


@cases("Normalize")
def test_normalize(op):
    gain, gains = floats([2]), floats([1, 2, 3])
    code = "F.normalize(x.flatten(1)).reshape(x.shape) * gain"
    yield case(X, gain).gives(torch(code, x=X, gain=gain))
    code = "F.normalize(x) * gains[:, None, None]"
    yield case(X, gains, False, False).gives(torch(code, x=X, gains=gains))
    expected = 2 * X / np.sqrt((X * X).sum(-1, keepdims=True) + 0.5)
    yield case(laid_out(X, "NHWC"), gain, False, eps=0.5).gives(expected)
    yield case("f16[n,3,4,4]", "f16[1]").infers("f16[n,3,4,4]")
    yield case(X, gains).fails("shape-mismatch", "`x2`")
