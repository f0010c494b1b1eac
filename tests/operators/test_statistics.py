import numpy as np

from .arrays import f16, floats, sample
from .counterparts import torch
from .harness import case, cases

X = sample((4, 3, 2))


@cases("ReduceStd", "ReduceStdV2")
def test_deviation_and_mean(op):
    code = "torch.std_mean(x, dim or None, correction=correction, keepdim=keep)"
    for x, dim, correction, keep in [(X, [1], 0, True), (X, [], 1, False), (X + 300, [0], 1, True)]:
        expected = torch(code, x=x, dim=dim, correction=correction, keep=keep)
        setting = bool(correction) if op == "ReduceStd" else correction
        yield case(x, dim, setting, keep).gives(*expected, rtol=1e-4)
    yield case(floats([[1]]), [1]).gives(floats([np.nan]), floats([1]))
    yield case(floats([300, -300, 0], f16)).gives(floats(300, f16), floats(0, f16))
    yield case("f16[n,3]", [1]).infers("f16[n]", "f16[n]")
    yield case(X, [3]).fails("bad-value", "`dim`")


@cases("ReduceStdWithMean", "ReduceStdV2Update")
def test_spread_about_a_mean(op):
    mean = np.broadcast_to(X.mean(1, keepdims=True), X.shape).copy()
    name = "std" if op == "ReduceStdWithMean" else "var"
    code = f"torch.{name}(x, 1, correction=correction, keepdim=True)"
    for unbiased in (True, False):
        expected = torch(code, x=X, correction=2 * unbiased)
        yield case(X, mean, [1], unbiased=unbiased, keepdim=True, correction=2).gives(expected)
    if op == "ReduceStdWithMean":
        inverse = torch("torch.rsqrt(x.var(1) + 0.5)", x=X)
        yield case(X, mean, [1], invert=True, epsilon=0.5).gives(inverse)
    else:
        yield case(X, mean, [1], if_std=True).gives(torch("torch.std(x, 1)", x=X))
    yield case("f16[n,3]", "f16[n,3]", [1]).infers("f16[n]")
    yield case(X, mean.T, [1]).fails("shape-mismatch", "`mean`")


@cases("ReduceMeanWithCount")
def test_mean_with_count(op):
    means, counts = X[..., 0], floats([[1], [2], [3], [4]])
    expected = np.average(means, 0, counts[:, 0], keepdims=True)
    yield case(means, counts, floats(10), [0], True).gives(expected)
    yield case("f16[8,n]", "f16[8,1]", "f16[]", [0]).infers("f16[n]")
    yield case(means, counts, floats(10), [2]).fails("bad-value", "`axes`")


@cases("Centralization")
def test_centralization(op):
    yield case(X, [1, 2]).gives(torch("x - torch.mean(x, (1, 2), True)", x=X))
    yield case("f16[n,3]").infers("f16[n,3]")
    yield case(X, [3]).fails("bad-value", "`axes`")


@cases("SquareSumV1", "SquareSumV2")
def test_square_sum(op):
    has_squares = op == "SquareSumV2"
    yield case(X, [0, -1], True).gives((X * X).sum((0, 2), keepdims=True), *[X * X] * has_squares)
    yield case(X, []).gives((X * X).sum(), *[X * X] * has_squares)
    yield case("f16[n,3]", [1]).infers("f16[n]", *["f16[n,3]"] * has_squares)
    yield case(X, [3]).fails("bad-value", "`axis`")


@cases("SquareSumAll")
def test_square_sum_all(op):
    yield case(X, X[0]).gives((X * X).sum(), (X[0] ** 2).sum())
    yield case("f32[n,3]", "f32[n,3]").infers("f32[]", "f32[]")
    yield case(X, np.arange(3)).fails("type-mismatch", "`x2`")
