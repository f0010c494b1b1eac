"""Small matrices against their counterparts. Larger ones, which are cut into blocks, and factors
that are not unique, are held to NumPy and to their defining properties."""

import numpy as np

from ge.graph import DataType

from .arrays import COMPLEX, TOLERANCE, c64, c128, f16, f32, f64, floats, i32, i64, sample
from .counterparts import tensorflow, torch
from .harness import case, cases

TYPES = (f32, f64, c64, c128)
DOUBLES = (f64, c128)
LARGE = 70


def adjoint(x):
    return np.conj(np.swapaxes(x, -1, -2))


def regular(shape, dtype=f32):
    """Well-conditioned matrices whose largest entries are off the diagonal."""
    boost = np.roll(np.eye(*shape[-2:]), 1, -1) * 3 * shape[-1] ** 0.5
    return (sample(shape, dtype) + boost).astype(dtype)


def definite(shape, dtype=f32):
    x = sample(shape, dtype)
    return (x @ adjoint(x) + np.eye(shape[-1])).astype(dtype)


def spoiled_above(x):
    return np.where(np.tri(x.shape[-1], dtype=bool), x, 77).astype(x.dtype)


def awkward_matrices():
    """Of low rank, with equal singular values, graded, and at both ends of the range."""
    x, graded = sample((6, 6), f64), 10.0 ** -np.arange(0, 30, 5)
    yield from (np.zeros((3, 3)), np.eye(4), np.ones((5, 5)), np.eye(5, k=1), x[:, :2] @ x[:2])
    yield from (x * graded * graded[:, None], x * 1e200, x * 1e-200)


def assert_close(found, expected, scale=1.0):
    assert found.shape == expected.shape
    assert np.abs(found - expected).max(initial=0) <= TOLERANCE[found.dtype] * scale


def assert_orthonormal(q):
    product = adjoint(q) @ q
    assert_close(product, np.broadcast_to(np.eye(q.shape[-1]), product.shape))


def size(x):
    return np.abs(x).max(initial=0)


def refuses_what_is_not_square(**attributes):
    yield case(sample((2, 3)), **attributes).fails("shape-mismatch", "square")
    yield case("f32[3]", **attributes).fails("shape-mismatch", "rank")
    yield case("i32[3,3]", **attributes).fails("type-mismatch", "floating-point")


@cases("Cholesky")
def test_cholesky(op):
    for dtype in TYPES:
        x = spoiled_above(definite((2, 4, 4), dtype))
        yield case(x).gives(tensorflow("tf.raw_ops.Cholesky(input=x)", x=x))
    for x in (*(definite((LARGE, LARGE), dtype) for dtype in DOUBLES), sample((2, 0, 0))):
        yield case(x).gives(np.linalg.cholesky(x))
    yield case(floats([[4, 0], [2, 10]], f16)).gives(floats([[2, 0], [1, 3]], f16))
    yield case(floats([[1, 2], [2, 1]])).gives(floats([[np.nan, 0], [np.nan, np.nan]]))
    yield case("c64[n,3,3]").infers("c64[n,3,3]")
    yield from refuses_what_is_not_square()


@cases("CholeskyGrad")
def test_cholesky_grad(op):
    for dtype in (f32, f64):
        x = spoiled_above(np.linalg.cholesky(definite((2, 4, 4), dtype)))
        g = sample((2, 4, 4), dtype, seed=1)
        yield case(x, g).gives(tensorflow("tf.raw_ops.CholeskyGrad(l=x, grad=g)", x=x, g=g))
    yield case("f32[n,3,3]", "f32[n,3,3]").infers("f32[n,3,3]")
    yield case("f32[3,3]", "f32[2,2]").fails("shape-mismatch", "`grad`")


@cases("Lu")
def test_lu(op):
    narrow, wide = {"output_idx_type": DataType.DT_INT32}, {"output_idx_type": DataType.DT_INT64}
    for dtype in TYPES:
        x = regular((2, 4, 4), dtype)
        yield case(x, **narrow).gives(*tensorflow("tuple(tf.raw_ops.Lu(input=x))", x=x))
    for dtype in DOUBLES:
        x = sample((LARGE, LARGE), dtype)

        def factors(lu, p, x=x):
            assert p.dtype == i64 and size(np.tril(lu, -1)) <= 1
            assert_close((np.tril(lu, -1) + np.eye(LARGE)) @ np.triu(lu), x[p])

        yield case(x, **wide).satisfies(factors)
    yield case("f32[n,3,3]", **narrow).infers("f32[n,3,3]", "i32[n,3]")
    yield case("f64[*]", **wide).infers("f64[*]", "i64[*]")
    yield case(floats([[1, 2], [2, 4]]), **narrow).fails_to_run("bad-value", "not invertible")
    yield case(x, output_idx_type=DataType.DT_FLOAT).fails("bad-attribute", "`output_idx_type`")
    yield from refuses_what_is_not_square(**narrow)


def rectangles():
    """With whether the orthogonal factors are to be square."""
    for shape in ((LARGE, 50), (50, LARGE), (1, 1), (3, 0), (0, 2, 2)):
        yield from ((sample(shape, f64), True), (sample(shape, c128), False))
    yield from ((x, False) for x in awkward_matrices())


@cases("Qr")
def test_qr(op):
    for dtype, shape, full in zip(TYPES, [(2, 4, 3), (2, 3, 4)] * 2, (0, 0, 1, 1), strict=True):
        x, full = sample(shape, dtype), bool(full)
        q, r = tensorflow("tuple(tf.raw_ops.Qr(input=x, full_matrices=f))", x=x, f=full)
        yield case(x, full_matrices=full).gives(q, r)
    for x, full in rectangles():

        def factors(q, r, x=x, full=full):
            assert q.shape[-1] == (x.shape[-2] if full else min(x.shape[-2:]))
            assert_orthonormal(q)
            assert_close(q @ r, x, size(x))
            assert not np.tril(r, -1).any()

        yield case(x, full_matrices=full).satisfies(factors)
    yield case("f32[n,5,3]").infers("f32[n,5,3]", "f32[n,3,3]")
    yield case("f32[n,5,3]", full_matrices=True).infers("f32[n,5,5]", "f32[n,5,3]")
    yield case("f32[3]").fails("shape-mismatch", "rank")


@cases("SelfAdjointEig")
def test_self_adjoint_eig(op):
    def decomposes(x, expected):
        def check(values, vectors):
            assert values.dtype == vectors.dtype == x.dtype
            assert_close(values, expected, size(x))
            assert_orthonormal(vectors)
            assert_close(vectors * values[..., None, :] @ adjoint(vectors), x, size(x))

        return check

    for dtype in TYPES:
        whole = definite((2, 4, 4), dtype) - np.eye(4, dtype=dtype) * 5
        x = spoiled_above(whole)
        values, _ = tensorflow("tuple(tf.raw_ops.SelfAdjointEigV2(input=x))", x=x)
        yield case(x).satisfies(decomposes(whole, values))
        values = tensorflow("tf.raw_ops.SelfAdjointEigV2(input=x, compute_v=False)[0]", x=x)
        yield case(x, compute_v=False).gives(values, sample((0,), dtype))
    large = (sample((LARGE, LARGE), dtype) for dtype in DOUBLES)
    for half in (*large, *awkward_matrices(), sample((1, 1)), sample((0, 0))):
        x = half + adjoint(half)
        yield case(x).satisfies(decomposes(x, np.linalg.eigvalsh(x)))
    yield case(floats([[1, 0], [np.nan, 1]])).gives(floats([np.nan] * 2), None)
    yield case("f32[n,3,3]").infers("f32[n,3]", "f32[n,3,3]")
    yield from refuses_what_is_not_square()


@cases("Svd")
def test_svd(op):
    def decomposes(x, full, expected):
        def check(sigma, u, v):
            (m, n), p = x.shape[-2:], min(x.shape[-2:])
            assert sigma.dtype == u.dtype == v.dtype == x.dtype
            assert (u.shape[-1], v.shape[-1]) == ((m, n) if full else (p, p))
            assert_close(sigma, expected, size(x))
            assert_orthonormal(u)
            assert_orthonormal(v)
            assert_close(u[..., :p] * sigma[..., None, :] @ adjoint(v[..., :p]), x, size(x))

        return check

    for dtype, shape, full in zip(TYPES, [(2, 4, 3), (2, 3, 4)] * 2, (0, 1, 1, 0), strict=True):
        x, full = sample(shape, dtype), bool(full)
        sigma, _, _ = tensorflow("tuple(tf.raw_ops.Svd(input=x, full_matrices=f))", x=x, f=full)
        yield case(x, full_matrices=full).satisfies(decomposes(x, full, sigma))
        sigma = tensorflow("tf.raw_ops.Svd(input=x, compute_uv=False)[0]", x=x)
        yield case(x, compute_uv=False).gives(sigma, *[sample((0,), dtype)] * 2)
    for x, full in rectangles():
        sigma = np.linalg.svd(x, compute_uv=False)
        yield case(x, full_matrices=full).satisfies(decomposes(x, full, sigma))
    yield case(floats([[1, np.inf], [0, 1]])).gives(floats([np.nan] * 2), None, None)
    yield case("f32[n,5,3]").infers("f32[n,3]", "f32[n,5,3]", "f32[n,3,3]")
    yield case("f32[3]").fails("shape-mismatch", "rank")


@cases("MatrixDeterminant")
def test_determinant(op):
    for dtype in TYPES:
        x = sample((3, 4, 4), dtype)
        yield case(x).gives(tensorflow("tf.raw_ops.MatrixDeterminant(input=x)", x=x))
    x = sample((LARGE, LARGE), f64)
    yield case(x).gives(np.linalg.det(x))
    yield case(np.diag([1e300, 1e300, 1e-300, -1e-300])).gives(floats(-1, f64))
    yield case(floats([[1, 2], [2, 4]])).gives(floats(0))
    yield case(sample((2, 0, 0))).gives(floats([1, 1]))
    yield case("f32[n,3,3]").infers("f32[n]")
    yield from refuses_what_is_not_square()


@cases("LogMatrixDeterminant", "Slogdet")
def test_log_determinant(op):
    for dtype in TYPES[: 2 if op == "Slogdet" else 4]:
        x = sample((3, 4, 4), dtype)
        if op == "Slogdet":
            yield case(x).gives(*torch("tuple(torch.linalg.slogdet(x))", x=x))
        else:
            yield case(x).gives(*tensorflow("tuple(tf.raw_ops.LogMatrixDeterminant(input=x))", x=x))
    for x in (sample((LARGE, LARGE), f64) * 1e90, floats([[1, 2], [2, 4]])):
        yield case(x).gives(*np.linalg.slogdet(x))
    yield case("f32[n,3,3]").infers("f32[n]", "f32[n]")
    yield from refuses_what_is_not_square()


@cases("MatrixSquareRoot")
def test_square_root(op):
    for dtype in TYPES:
        x = sample((2, 4, 4), dtype) + np.eye(4, dtype=dtype) * (0 if dtype in COMPLEX else 5)
        yield case(x).gives(tensorflow("tf.raw_ops.MatrixSquareRoot(input=x)", x=x))
    roots = [sample((40, 40), dtype) + np.eye(40) * 14 for dtype in DOUBLES]
    roots += [floats(rows, f64) for rows in ([[1, 1], [0, 1]], [[2, 0], [0, 0]], [[1, -1], [1, 1]])]
    for root in (*roots, np.diag([2j, 1])):
        yield case(root @ root).gives(root)
    cycle = np.roll(np.eye(3), 1, 0)
    yield case(cycle).gives((2 * np.eye(3) + 2 * cycle - cycle.T) / 3)
    yield case(floats([[-1, 0], [0, 1]])).gives(np.full((2, 2), np.nan, f32))
    yield case("f32[n,3,3]").infers("f32[n,3,3]")
    yield from refuses_what_is_not_square()


@cases("MatrixInverse")
def test_inverse(op):
    for dtype, flag in zip(TYPES, (False, True, True, False), strict=True):
        x = regular((2, 4, 4), dtype)
        y = tensorflow("tf.raw_ops.MatrixInverse(input=x, adjoint=a)", x=x, a=flag)
        yield case(x, adjoint=flag).gives(y)
    for x in (*(regular((LARGE, LARGE), dtype) for dtype in DOUBLES), sample((0, 3, 3))):
        yield case(x).gives(np.linalg.inv(x))
    yield case("c64[n,3,3]").infers("c64[n,3,3]")
    yield case(floats([[1, 2], [2, 4]])).fails_to_run("bad-value", "not invertible")
    yield from refuses_what_is_not_square()


@cases("Pinverse")
def test_pseudo_inverse(op):
    for x, rcond in ((regular((2, 5, 3)), 1e-15), (sample((2, 3, 5), f64), 0.5)):
        yield case(x, rcond=rcond).gives(torch("torch.linalg.pinv(x, rcond=r)", x=x, r=rcond))
    for x in (np.ones((4, 3)), np.zeros((2, 3)), sample((LARGE, 40), f64)):
        yield case(x).gives(np.linalg.pinv(x))
    yield case("f32[n,5,3]").infers("f32[n,3,5]")
    yield case("f32[3]").fails("shape-mismatch", "rank")


def solves_systems():
    yield case("f32[n,3,3]", "f32[n,3,2]").infers("f32[n,3,2]")
    yield case("f32[3,3]", "f32[4,2]").fails("shape-mismatch", "`rhs`")
    yield case("f32[2,3,3]", "f32[4,3,2]").fails("shape-mismatch", "broadcast")


@cases("MatrixSolve")
def test_solve(op):
    for dtype, flag in zip(TYPES, (False, True, True, False), strict=True):
        a, b = regular((2, 4, 4), dtype), sample((2, 4, 3), dtype)
        y = tensorflow("tf.raw_ops.MatrixSolve(matrix=a, rhs=b, adjoint=f)", a=a, b=b, f=flag)
        yield case(a, b, adjoint=flag).gives(y)
    for shapes in (((LARGE, LARGE), (2, LARGE, 1)), ((2, 1, 3, 3), (4, 3, 2))):
        a, b = regular(shapes[0], f64), sample(shapes[1], c128)
        yield case(a, b).gives(np.linalg.solve(a, b))
    yield case(np.zeros((2, 2)), np.ones((2, 1))).fails_to_run("bad-value", "not invertible")
    yield from solves_systems()


BOTH_FLAGS = [(True, False), (False, False), (True, True), (False, True)]


@cases("MatrixTriangularSolve")
def test_triangular_solve(op):
    call = "tf.raw_ops.MatrixTriangularSolve(matrix=a, rhs=b, lower=lower, adjoint=flag)"
    for dtype, (lower, flag) in zip(TYPES, BOTH_FLAGS, strict=True):
        a, b = definite((2, 4, 4), dtype) + sample((4, 4), dtype) / 4, sample((2, 4, 3), dtype)
        y = tensorflow(call, a=a, b=b, lower=lower, flag=flag)
        yield case(a, b, lower=lower, adjoint=flag).gives(y)
    a, b = definite((LARGE, LARGE), c128), sample((2, LARGE, 20), c128)
    yield case(a, b, lower=False).gives(np.linalg.solve(np.triu(a), b))
    yield from solves_systems()


@cases("BandedTriangularSolve")
def test_banded_solve(op):
    call = "tf.raw_ops.BandedTriangularSolve(matrix=a, rhs=b, lower=lower, adjoint=flag)"
    for dtype, (lower, flag) in zip(TYPES, BOTH_FLAGS, strict=True):
        a, b = sample((2, 3, 5), dtype, 1, 2), sample((2, 5, 2), dtype)
        y = tensorflow(call, a=a, b=b, lower=lower, flag=flag)
        yield case(a, b, lower=lower, adjoint=flag).gives(y)
    yield case(floats([[2, 1, 4], [9, 1, 2]]), floats([2, 3, 8])).gives(floats([1, 2, 1]))
    yield case("f32[n,2,5]", "f32[n,5,3]").infers("f32[n,5,3]")
    yield case("f32[2,5]", "f32[4,1]").fails("shape-mismatch", "`rhs`")
    yield case(floats([[1, 0]]), floats([1, 1])).fails_to_run("bad-value", "not invertible")


@cases("TridiagonalSolve")
def test_tridiagonal_solve(op):
    call = "tf.raw_ops.TridiagonalSolve(diagonals=a, rhs=b, partial_pivoting=p)"
    for dtype, pivoting in zip(TYPES, (True, False, True, True), strict=True):
        a, b = sample((2, 3, 6), dtype), sample((2, 6, 2), dtype)
        y = tensorflow(call, a=a, b=b, p=pivoting)
        yield case(a, b, partial_pivoting=pivoting).gives(y)
    a, b = floats([[1, np.nan], [0, 0], [np.nan, 2]]), floats([[3], [4]])
    yield case(a, b).gives(floats([[2], [3]]))
    yield case(a, b, partial_pivoting=False).gives(b * np.nan)
    yield case("f32[n,3,5]", "f32[n,5,2]").infers("f32[n,5,2]")
    yield case("f32[2,5]", "f32[5,1]").fails("shape-mismatch", "`diagonals`")


@cases("MatrixSolveLs")
def test_least_squares(op):
    call = "tf.raw_ops.MatrixSolveLs(matrix=a, rhs=b, l2_regularizer=l2, fast=fast)"
    l2 = floats(0.25, f64)
    for fast in (True, False):
        for dtype, (m, n) in zip(TYPES, [(5, 3), (3, 5), (3, 5), (5, 3)], strict=True):
            a, b = regular((2, m, n), dtype), sample((2, m, 2), dtype)
            yield case(a, b, l2, fast=fast).gives(tensorflow(call, a=a, b=b, l2=l2, fast=fast))
    for dtype in DOUBLES:
        a, b = sample((LARGE, 40), dtype) @ sample((40, 60), dtype), sample((LARGE, 20), dtype)
        yield case(a, b, l2, fast=False).gives(np.linalg.lstsq(a, b, 1e-10)[0])
    yield case(np.zeros((3, 2)), np.ones((3, 1)), l2, fast=False).gives(np.zeros((2, 1)))
    yield case("f32[n,5,3]", "f32[n,5,2]", 0.0).infers("f32[n,3,2]")
    yield case("f32[5,3]", "f32[3,2]", 0.0).fails("shape-mismatch", "`rhs`")
    yield case("f32[5,3]", "f32[5,2]", sample((), i32)).fails("type-mismatch", "`l2`")


@cases("Ger")
def test_ger(op):
    for dtype in (f32, f16):
        a, b = sample((5,), dtype), sample((3,), dtype)
        yield case(a, b).gives(torch("torch.outer(a, b)", a=a, b=b))
    yield case("f32[n]", "f32[3]").infers("f32[n,3]")
    yield case("f32[2]", "f32[2,2]").fails("shape-mismatch", "`x2`")
