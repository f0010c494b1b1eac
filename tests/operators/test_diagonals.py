import numpy as np

from .arrays import boolean, c64, counting, f32, floats, i8, i32, ints, sample, u64
from .counterparts import tensorflow, torch
from .harness import case, cases, const

X = sample((2, 3, 4))
ALIGNMENTS = ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")


def assist(op, shape):
    """The identity matrices that a `D` twin takes."""
    return [np.broadcast_to(np.eye(*shape[-2:], dtype=f32), shape).copy()] * op.endswith("D")


def bands(op):
    """Pairs of `k` and the attributes, for matrices of three rows and four columns."""
    yield from ((ints(k, i32), {}) for k in (1, [-2], [0, 0], [1, 3], [-2, -1], [-2, 3]))
    if op.endswith("V3"):
        yield from ((ints([-2, 2], i32), {"align": align}) for align in ALIGNMENTS)


def call(op, ports, attributes):
    return f"tf.raw_ops.{op}({ports}, **{attributes})"


def packed(k):
    """Data for those diagonals of `X`."""
    low, high = np.broadcast_to(k, 2).tolist()
    return sample((2, *[high - low + 1] * (low < high), min(3 + min(high, 0), 4 - max(low, 0))))


@cases("Diag", "DiagD")
def test_diag(op):
    unread = assist(op, (3, 3))
    for x in (sample((3,)), sample((2, 3)), floats([np.inf, 1]), floats([])):
        yield case(x, *unread).gives(tensorflow("tf.raw_ops.Diag(diagonal=x)", x=x))
    yield case("f32[n,2]", *unread).infers("f32[n,2,n,2]")
    yield case(floats(1), *unread).fails("shape-mismatch", "`x`")


@cases("DiagPart", "DiagPartD")
def test_diag_part(op):
    unread = assist(op, (3, 3))
    for x in (sample((3, 3)), sample((2, 3, 2, 3))):
        yield case(x, *unread).gives(tensorflow("tf.raw_ops.DiagPart(input=x)", x=x))
    yield case("f32[n,n]", *unread).infers("f32[n]")
    yield case(X, *unread).fails("shape-mismatch", "`x`")
    yield case(X[0], *unread).fails("shape-mismatch", "`x`")


@cases("DiagV2", "DiagFlat")
def test_diag_as_in_pytorch(op):
    code = "torch.diag(x, k)" if op == "DiagV2" else "torch.diagflat(x, k)"
    for x in (sample((3,)), sample((2, 3), i32), sample((2,), boolean), floats([])):
        for k in (0, 1, -3):
            yield case(x, k).gives(torch(code, x=x, k=k))
    yield case("f32[n]").infers("f32[n,n]")
    yield case(floats([1]), -(2**63)).fails("limit")
    if op == "DiagV2":
        yield case(X).fails("shape-mismatch", "`x`")


@cases("MatrixDiag", "MatrixDiagD")
def test_matrix_diag(op):
    x = sample((2, 3))
    y = tensorflow("tf.raw_ops.MatrixDiag(diagonal=x)", x=x)
    yield case(x, *assist(op, y.shape)).gives(y)
    if op == "MatrixDiag":
        yield case("f32[b,n]").infers("f32[b,n,n]")
    else:
        yield case(x, y + 1).gives(x[:, None] * (y + 1))
        yield case("f32[b,n]", "f32[b,n,n]").infers("f32[b,n,n]")
    yield case(floats(1), *assist(op, (1, 1))).fails("shape-mismatch", "`x`")


@cases("MatrixDiagPart", "MatrixDiagPartD")
def test_matrix_diag_part(op):
    for x in (X, sample((4, 2)), sample((2, 0, 3))):
        y = tensorflow("tf.raw_ops.MatrixDiagPart(input=x)", x=x)
        yield case(x, *assist(op, x.shape)).gives(y)
    yield case(*["f32[n,3,4]"] * (1 + op.endswith("D"))).infers("f32[n,3]")
    yield case(X[0, 0], *assist(op, (1, 1))).fails("shape-mismatch", "`x`")


@cases("MatrixSetDiag", "MatrixSetDiagD")
def test_matrix_set_diag(op):
    diagonal, unread = sample((2, 3)), assist(op, X.shape)
    y = tensorflow("tf.raw_ops.MatrixSetDiag(input=x, diagonal=d)", x=X, d=diagonal)
    yield case(X, diagonal, *unread).gives(y)
    yield case("f32[b,n,n]", "f32[b,n]", *unread).infers("f32[b,n,n]")
    yield case(X, sample((2, 4)), *unread).fails("shape-mismatch", "`diagonal`")


@cases("MatrixDiagPartV2", "MatrixDiagPartV3")
def test_band_of_a_matrix(op):
    for k, attributes in bands(op):
        y = tensorflow(call(op, "input=x, k=k, padding_value=9.0", attributes), x=X, k=k)
        yield case(X, const(k), floats(9), **attributes).gives(y)
    yield case("f32[n,3,4]", [-1, 1], 0.0).infers("f32[n,3,3]")
    for k in ([4], [-3, 0], [1, 0], [0, 0, 0]):
        yield case(X, k, 0.0).fails("shape-mismatch", "`k`")


@cases("MatrixSetDiagV2", "MatrixSetDiagV3")
def test_setting_a_band(op):
    for k, attributes in bands(op):
        band = packed(k)
        y = tensorflow(call(op, "input=x, diagonal=d, k=k", attributes), x=X, d=band, k=k)
        yield case(X, band, const(k), **attributes).gives(y)
    yield case("f32[n,3,4]", "f32[n,3,3]", [-1, 1]).infers("f32[n,3,4]")
    yield case(X, packed(0), [0, 1]).fails("shape-mismatch", "`diagonal`")


@cases("MatrixDiagV2", "MatrixDiagV3")
def test_matrix_of_a_band(op):
    ports = "diagonal=d, k=k, num_rows=rows, num_cols=columns, padding_value=9.0"
    sized = [(*band, 3, 4) for band in bands(op)]
    sized += [(ints([1, 2], i32), {}, *size) for size in [(-1, -1), (5, -1), (-1, 6)]]
    for k, attributes, rows, columns in sized:
        band = packed(k)
        y = tensorflow(call(op, ports, attributes), d=band, k=k, rows=rows, columns=columns)
        yield case(band, const(k), rows, columns, floats(9), **attributes).gives(y)
    yield case("f32[b,n]", 0, -1, -1, 0.0).infers("f32[b,n,n]")
    yield case(packed(0), 0, 2, -1, 0.0).fails("shape-mismatch", "`num_rows`")
    yield case(packed(0), 0, 5, 5, 0.0).fails("shape-mismatch", "band")


@cases("MatrixBandPart")
def test_band_part(op):
    code = "tf.raw_ops.MatrixBandPart(input=x, num_lower=lower, num_upper=upper)"
    for lower, upper in [(1, 0), (-1, 1), (0, -1), (-1, -1)]:
        yield case(X, ints(lower), ints(upper)).gives(
            tensorflow(code, x=X, lower=lower, upper=upper)
        )
    yield case("f32[n,m]", 1, 1).infers("f32[n,m]")
    yield case(X[0, 0], 0, 0).fails("shape-mismatch", "`x`")


@cases("Eye")
def test_eye(op):
    yield case(3).gives(tensorflow("tf.eye(3)"))
    yield case(3, 2, [2, 1], 3).gives(tensorflow("tf.eye(3, 2, [2, 1], tf.int32)"))
    yield case(2, 3, dtype=12).gives(np.eye(2, 3, dtype=bool))
    yield case(0).gives(np.eye(0, dtype=f32))
    yield case(-1).fails("bad-attribute", "`num_rows`")


@cases("FillDiagonal")
def test_fill_diagonal(op):
    for shape, wrap in [((8, 3), True), ((8, 3), False), ((2, 4), True), ((3, 3, 3), False)]:
        x = counting(shape)
        y = torch("x.clone().fill_diagonal_(-2.5, wrap)", x=x, wrap=wrap)
        yield case(x, -2.5, wrap).gives(y)
    yield case(np.zeros((2, 2), i8), 2.5).gives(2 * np.eye(2, dtype=i8))
    yield case("f32[n,m]", 0.0, True).infers("f32[n,m]")
    yield case(X, 0.0).fails("shape-mismatch", "`x`")


@cases("Trace")
def test_trace(op):
    for x in (sample((4, 3)), np.full((3, 4), 100, i8), sample((0, 2)), sample((2, 2), c64)):
        yield case(x).gives(torch("torch.trace(x)", x=x))
    yield case(np.eye(3, dtype=bool)).gives(ints(3))
    yield case(ints([[2**40, 0], [0, 1]], u64)).gives(ints(2**40 + 1, u64))
    yield case("i32[n,m]").infers("i64[]")
    yield case(X).fails("shape-mismatch", "`x`")
