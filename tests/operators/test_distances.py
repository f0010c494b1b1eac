import numpy as np

from .arrays import f16, f64, floats, i32, sample
from .counterparts import torch
from .harness import case, cases

X, Y = sample((4, 3, 5)), sample((4, 3, 5), seed=1)
ORDERS = (2.0, 0.0, 1.0, 3.0, 0.5, np.inf)


@cases("LpNorm", "LpNormV2")
def test_lp_norm(op):
    code, sparse = "torch.linalg.vector_norm(x, p, axes or None, keep)", np.rint(X)
    orders = {2: 2, 0: 0, 1: 1, 3: 3, -2: -2, 2**31 - 1: np.inf, -(2**31): -np.inf}
    if op == "LpNormV2":
        orders = {float(p): order for p, order in orders.items()} | {0.5: 0.5, np.inf: np.inf}
    for p, order in orders.items():
        for x, axes, keep in [(X, [-1], True), (sparse, [0, 1], False), (X, [], False)]:
            expected = torch(code, x=x, p=order, axes=axes, keep=keep)
            yield case(x, p, axes, keep, 0.0).gives(expected)
    yield case(floats([300, 400], f16)).gives(floats(500, f16))
    yield case(floats([0, 0]), epsilon=0.5).gives(floats(0.5))
    yield case(floats(-3), axes=[0]).gives(floats(3))
    yield case("f16[n,3]", axes=[1]).infers("f16[n]")
    yield case(X, axes=[3]).fails("bad-value", "`axes`")


@cases("Cdist")
def test_cdist(op):
    code, other = "torch.cdist(a, b, p, 'donot_use_mm_for_euclid_dist')", sample((4, 2, 5))
    for p in ORDERS:
        yield case(X, other, p).gives(torch(code, a=X, b=other, p=p))
    # Many pairs, of short and of long rows.
    for length, p in [(2, 2.0), (2, np.inf), (16, 2.0), (16, 3.0)]:
        a, b = sample((2, 9, length)) + 100, sample((15, length)) + 100
        b[0] = a[0, 0]
        expected = np.linalg.norm(a[:, :, None].astype(f64) - b, p, axis=-1).astype(a.dtype)
        yield case(a, b, p).gives(expected, atol=0)
    a, b = sample((50, 3, 2)), sample((2, 2))
    yield case(a, b, 1.0).gives(np.abs(a[:, :, None] - b).sum(-1))
    yield case(X[..., :0], other[..., :0]).gives(np.zeros((4, 3, 2), X.dtype))
    yield case("f16[n,p,5]", "f16[n,r,5]").infers("f16[n,p,r]")
    yield case(X, X[..., :4]).fails("shape-mismatch", "`x2`")
    yield case(X, X, -1.0).fails("bad-attribute", "`p`")


@cases("Pdist")
def test_pdist(op):
    for x in (X[:, 0], sample((18, 2)), X[:1, 0]):
        for p in (2.0, 1.0, np.inf):
            yield case(x, p).gives(torch("F.pdist(x, p)", x=x, p=p))
    yield case("f16[5,n]").infers("f16[10]")
    yield case(X).fails("shape-mismatch", "`x`")


@cases("CosineSimilarity")
def test_cosine_similarity(op):
    code = "F.cosine_similarity(a, b, dim, eps)"
    for a, b, dim, eps in [(X, Y, 1, 1e-8), (X, Y[0, :, :1], -1, 2.0), (X * 0, Y, 0, 1e-8)]:
        yield case(a, b, dim, eps).gives(torch(code, a=a, b=b, dim=dim, eps=eps))
    yield case("f32[n,3]", "f32[n,3]").infers("f32[n]")
    yield case(X, Y, 3).fails("bad-value", "`dim`")


@cases("Dot")
def test_dot(op):
    for dtype in (X.dtype, f16, i32):
        a, b = sample((9,), dtype), sample((9,), dtype, seed=1)
        yield case(a, b).gives(torch("torch.dot(a, b)[None]", a=a, b=b))
    yield case("f16[n]", "f16[n]").infers("f16[1]")
    yield case(a, b[1:]).fails("shape-mismatch", "`input_y`")


@cases("Cross")
def test_cross(op):
    code, whole = "torch.linalg.cross(a, b, dim=dim)", sample((3, 3), i32)
    yield case(X, Y).gives(torch(code, a=X, b=Y, dim=1))
    yield case(whole, whole[:1], -1).gives(torch(code, a=whole, b=whole[:1], dim=-1))
    yield case("f16[n,3]", "f16[n,3]", 1).infers("f16[n,3]")
    yield case(X, Y, 2).fails("shape-mismatch", "`dim`")
    yield case(X[:, 0], Y[:, 0]).fails("shape-mismatch", "length 3")
