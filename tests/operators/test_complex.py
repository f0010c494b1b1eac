"""The operators of complex numbers, and the other operators on them."""

import numpy as np
import pytest

import ge
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType

from .arrays import (
    COMPLEX,
    GE_TYPE,
    boolean,
    c64,
    c128,
    difference,
    extremes,
    f16,
    f32,
    f64,
    i32,
    ints,
    sample,
)
from .counterparts import tensorflow, torch
from .harness import case, cases, const, in_place


def part_type(dtype):
    return np.finfo(dtype).dtype


def joined(real, imaginary, dtype):
    """Unlike arithmetic, this keeps infinities and the signs of zeros."""
    return np.stack(np.broadcast_arrays(real, imaginary), -1).astype(part_type(dtype)).view(dtype)


def grid(sizes, dtype):
    """Each pair of these parts, with both signs."""
    parts = np.array([*sizes, *(-size for size in sizes)])
    return joined(parts[:, None], parts, dtype).ravel()


def far_apart(dtype):
    """Numbers whose squares overflow or vanish, and those beside 0, 1 and the axes."""
    limits = np.finfo(dtype)
    return grid([0.0, float(limits.tiny) * 1e3, 1e-5, 0.6, 0.8, 1, 3, float(limits.max) / 8], dtype)


def to_the_last_places(dtype):
    return {"rtol": 16 * np.finfo(dtype).eps, "atol": np.finfo(dtype).tiny}


@cases("Complex")
def test_complex(op):
    a, b = sample((6,)), sample((6,), seed=1)
    yield case(a, b).gives(tensorflow("tf.raw_ops.Complex(real=a, imag=b)", a=a, b=b))
    x = extremes(f64)
    for given in ({}, {"Tout": int(DataType.DT_COMPLEX128)}):
        yield case(x[:, None], x, **given).gives(joined(x[:, None], x, c128)[..., 0])
    yield case("f32[n,1]", "f32[3]").infers("c64[n,3]")
    yield case("f64[*]", "f64[]").infers("c128[*]")
    yield case(a, b, Tout=17).fails("bad-attribute", "`Tout`")
    yield case("f16[2]", "f16[2]").fails("type-mismatch", "`real`")


@cases("Real", "Imag", "ComplexAbs", "Angle")
def test_real_measures(op):
    port = "x" if op == "ComplexAbs" else "input"
    for dtype in COMPLEX:
        z, part = sample((8,), dtype), part_type(dtype)
        y = tensorflow(f"tf.raw_ops.{op}({port}=z, Tout=tf.{part})", z=z)
        yield case(z, Tout=GE_TYPE[part]).gives(y)
        z = np.append(far_apart(dtype), joined([np.inf, np.nan], [np.nan, 1], dtype))
        y = getattr(np, op.lower().removeprefix("complex"))(z)
        yield case(z).gives(y, **to_the_last_places(dtype))
    x = sample((3,), f16)
    yield case(x).gives(getattr(np, op.lower().removeprefix("complex"))(x))
    yield case("c64[n,2]").infers("f32[n,2]")
    yield case("c128[*]").infers("f64[*]")
    yield case("c64[2]", Tout=DataType.DT_DOUBLE).fails("bad-attribute", "`Tout`")
    yield case("i32[2]").fails("type-mismatch", f"`{port}`")


@cases("AngleV2")
def test_angle(op):
    for x in (sample((8,), c64), extremes(f32), sample((8,), f16), sample((8,), i32)):
        yield case(x).gives(torch("torch.angle(x)", x=x))
    yield case(sample((3,), boolean)).gives(np.zeros(3, f32))
    yield case("c64[n]").infers("f32[n]")


@cases("Conj")
def test_conj(op):
    for dtype in COMPLEX:
        z = sample((8,), dtype)
        yield case(z).gives(tensorflow("tf.raw_ops.Conj(input=z)", z=z))
    yield case(sample((3,))).gives(sample((3,)))
    yield case("c64[n]").infers("c64[n]")


@cases("ConjugateTranspose")
def test_conjugate_transpose(op):
    for dtype in (*COMPLEX, i32):
        z, p = sample((2, 3, 4), dtype), ints([2, 0, 1], i32)
        y = tensorflow("tf.raw_ops.ConjugateTranspose(x=z, perm=p)", z=z, p=p)
        yield case(z, const(p)).gives(y)
    yield case("c64[n,3]", [1, 0]).infers("c64[3,n]")
    yield case("c64[2,3]", [0]).fails("shape-mismatch", "`perm`")


ANYWHERE = {
    "Neg": np.negative,
    "Abs": np.abs,
    "Sqrt": np.sqrt,
    "Log": np.log,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Sign": lambda z: np.where(z == 0, 0, z / np.abs(z)),
}
GROWING = {
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Square": np.square,
    "Sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "Log1p": lambda z: 2 * np.arctanh(z / (2 + z)),
    "Reciprocal": np.reciprocal,
    "Rsqrt": lambda z: 1 / np.sqrt(z),
    "Round": np.round,
    "ZerosLike": np.zeros_like,
    "OnesLike": np.ones_like,
}


@cases(*ANYWHERE, *GROWING)
def test_functions(op):
    function = (ANYWHERE | GROWING)[op]
    for dtype in COMPLEX:
        hard = far_apart(dtype) if op in ANYWHERE else grid([1e-9, 1e-3, 0.7, 3, 30], dtype)
        for z in (sample((2, 9), dtype), hard):
            y = function(z.astype(c128)).astype(part_type(dtype) if op == "Abs" else dtype)
            exactly = to_the_last_places(dtype) | ({"atol": 1e-15} if op == "Log1p" else {})
            yield case(z).gives(y, **exactly)
    yield case("c64[n,2]").infers("f32[n,2]" if op == "Abs" else "c64[n,2]")
    yield case("c128[*]").infers("f64[*]" if op == "Abs" else "c128[*]")


ARITHMETIC = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "RealDiv": np.divide,
    "Pow": np.power,
    "Equal": np.equal,
    "NotEqual": np.not_equal,
    "SquaredDifference": lambda a, b: (a - b) * np.conj(a - b),
}


@cases(*ARITHMETIC)
def test_arithmetic(op):
    function = ARITHMETIC[op]
    for dtype in COMPLEX:
        a, b = sample((2, 3), dtype), sample((2, 3), dtype, seed=1)
        b[0] = a[0, 0], a[0, 1].real, a[0, 2].imag * 1j
        for left, right in ((a, b), (a[:, :1], b[0]), (a, b.real.astype(f64)), (a[:0], b[0, 0])):
            yield case(left, right).gives(function(left, right))
        if op == "Div":
            z = far_apart(dtype)
            z = z[z != 0]
            yield case(z, z).gives(np.ones_like(z))
            yield case(z[-3:], dtype.type(0)).gives(z[-3:] / 0)
        if op == "Pow":
            yield case(dtype.type(0), np.array([0, 2, 1 + 1j], dtype)).gives(ints([1, 0, 0], dtype))
    yield case("c64[2,3]", "c64[2]").fails("shape-mismatch", "[2, 3] and [2]")


@cases("Maximum", "Less", "FloorDiv", "Mod")
def test_there_is_no_order(op):
    yield case(sample((2,), c64), sample((2,), c64)).fails("type-mismatch", "complex64")


@cases("Cast")
def test_cast(op):
    z = np.array([0, 1j, -2.5 + 1j], c128)
    for dtype in (c64, f32, f64, i32, boolean):
        y = z.astype(dtype) if dtype in (c64, boolean) else z.real.astype(dtype)
        yield case(z, int(GE_TYPE[dtype])).gives(y)
        yield case(y, int(GE_TYPE[c128])).gives(y.astype(c128))
    yield case("f32[*]", int(GE_TYPE[c64])).infers("c64[*]")


@cases("Bitcast")
def test_bitcast(op):
    z = sample((3, 2), c128)
    for dtype in (f64, c64, i32):
        narrow = z[..., None].view(dtype)
        yield case(z, GE_TYPE[dtype]).gives(narrow)
        yield case(narrow, GE_TYPE[c128]).gives(z)


@cases("ReduceSum", "ReduceMean", "ReduceProd", "EuclideanNorm")
def test_reductions(op):
    def norm(z, axes):
        return np.sqrt((z * z.conj()).real.sum(axes)).astype(z.dtype)

    function = {"ReduceSum": np.sum, "ReduceMean": np.mean, "ReduceProd": np.prod}.get(op, norm)
    for dtype in COMPLEX:
        for shape, axes in (((3, 11), (1,)), ((2, 1, 3), (0, 1, 2)), ((8, 0), (0,))):
            z = sample(shape, dtype)
            yield case(z, const(ints(axes))).gives(function(z, axes))
    if op == "ReduceProd":
        yield case(sample((0,), c64), const(ints([0]))).gives(c64.type(1))
    yield case("c64[n,m]", [1]).infers("c64[n]")


@cases("Cumsum", "Cumprod")
def test_scans(op):
    function = getattr(np, op.lower())
    for dtype, axis in zip(COMPLEX, (0, 1), strict=True):
        z = sample((5, 12), dtype)
        yield case(z, const(ints(axis))).gives(function(z, axis))
    y = function(np.insert(z[:0:-1], 0, op == "Cumprod", 0), 0)[::-1]
    yield case(z, const(ints(0)), exclusive=True, reverse=True).gives(y)
    yield case("c64[n,m]", 1).infers("c64[n,m]")


@cases("BatchMatMul")
def test_products(op):
    for dtype in COMPLEX:
        a, b = sample((2, 9, 7), dtype), sample((7, 20), dtype)
        yield case(a, const(b)).gives(a @ b)
        yield case(a, a, adj_x1=True).gives(a.conj().swapaxes(1, 2) @ a)


Z, ROWS = sample((4, 3), c128), ints([3, 0, 3])
NEW = sample((3, 3), c128, seed=1)
PICKS = ints([[3, 0, 1], [3, 2, 1]])


def scattered(combine):
    y = Z.copy()
    combine.at(y, (PICKS, np.arange(3)), NEW[:2])
    return y


MOVEMENTS = {
    "Reshape": ((Z, const(ints([2, 6]))), Z.reshape(2, 6)),
    "Transpose": ((Z, const(ints([1, 0]))), Z.T),
    "BroadcastTo": ((Z[:, :1], const(ints([2, 4, 3]))), np.broadcast_to(Z[:, :1], (2, 4, 3))),
    "Tile": ((Z, const(ints([1, 2]))), np.tile(Z, (1, 2))),
    "ReverseV2": ((Z, const(ints([1]))), Z[:, ::-1]),
    "Slice": ((Z, const(ints([1, 1])), const(ints([2, 2]))), Z[1:3, 1:]),
    "ConcatV2": (([Z, NEW], const(ints(0))), np.concatenate([Z, NEW])),
    "PadV2": (
        (Z, const(ints([[1, 1], [1, 1]])), NEW[0, 0]),
        np.pad(Z, 1, constant_values=NEW[0, 0]),
    ),
    "Fill": ((const(ints([2])), Z[0, 0]), np.full(2, Z[0, 0])),
    "Trace": ((Z,), np.trace(Z)),
    "InplaceSub": ((Z, ints([0]), NEW[:1]), np.stack([Z[0] - NEW[0], *Z[1:]])),
    "UnsortedSegmentSum": ((Z, ints([0, 1, 0, 1]), const(ints(2))), Z[:2] + Z[2:]),
    "UnsortedSegmentProd": ((Z, ints([0, 1, 0, 1]), const(ints(2))), Z[:2] * Z[2:]),
    "Tril": ((Z,), np.tril(Z)),
    "SelectV2": ((Z.real > 0, Z, NEW[0]), np.where(Z.real > 0, Z, NEW[0])),
    "GatherV2": ((Z, ROWS, const(ints(0))), Z[ROWS]),
    "GatherElements": ((Z, PICKS), np.take_along_axis(Z, PICKS, 0)),
    "ScatterNdUpdate": ((in_place(Z), ints([[1]]), NEW[:1]), np.stack([Z[0], NEW[0], *Z[2:]])),
}


@cases(*MOVEMENTS)
def test_movements(op):
    operands, y = MOVEMENTS[op]
    yield case(*operands).gives(y)


@cases("ScatterElements")
def test_scatters_that_combine(op):
    for reduction, combine in (("add", np.add), ("mul", np.multiply)):
        yield case(Z, PICKS, NEW[:2], reduction=reduction).gives(scattered(combine))


@cases("SparseReduceSum", "SparseTensorDenseMatMul")
def test_sparse_matrices(op):
    kept = np.where(Z.real > 0, Z, 0)
    triple = np.argwhere(kept), kept[kept != 0], const(ints(Z.shape))
    if op == "SparseReduceSum":
        yield case(*triple, const(ints([0], i32))).gives(kept.sum(0))
    else:
        yield case(*triple, NEW, adjoint_b=True).gives(kept @ NEW.conj().T)
        yield case(*triple, Z, adjoint_a=True).gives(kept.conj().T @ Z)


@cases("Where", "Unique")
def test_searches(op):
    z = np.array([1j, 0, 1, 1j], c64)
    expected = [ints([[0], [2], [3]])] if op == "Where" else [z[:3], ints([0, 1, 2, 0], i32)]
    yield case(z).gives(*expected, static=False)


def assert_runs(graph, feeds, expected):
    for optimize in (False, True):
        results = ge.compile(graph, optimize=optimize)(*feeds)
        assert not any(difference(y, np.asarray(x)) for y, x in zip(results, expected, strict=True))


def test_numbers_take_the_width_of_their_neighbour():
    builder, types = GraphBuilder("numbers"), (f32, f64, c64, c128)
    inputs = [builder.create_input(i, data_type=GE_TYPE[t], shape=[3]) for i, t in enumerate(types)]
    feeds = [sample((3,), dtype) for dtype in types]
    graph = builder.build_and_reset([(x * (0.1 + 0.3j) + 2) / 0.7 for x in inputs])
    assert_runs(graph, feeds, [(x * (0.1 + 0.3j) + 2) / 0.7 for x in feeds])
    with pytest.raises(TypeError, match="real"):
        ge.compile(graph)([1j, 0, 0], *feeds[1:])


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("counted", [True, False])
def test_a_loop_carries_complex_numbers(dtype, counted):
    def with_inputs(name):
        builder = GraphBuilder(name)
        return builder, builder.create_inputs(3)

    test, (count, _, _) = with_inputs("test")
    body, (count_in, z, c) = with_inputs("body")
    goes_on = count < 4 if counted else count * count < 16
    graphs = test.build_and_reset([goes_on]), body.build_and_reset([count_in + 1, z * z + c, c])
    builder, start = GraphBuilder("mandelbrot"), sample((40, 30), dtype, -0.5, 0.5)
    c = builder.create_input(0, data_type=GE_TYPE[dtype], shape=["n", 30])
    _, z, _ = es.While([builder.create_const(ints(0)), es.Conj(c), c], 3, *graphs)
    expected = start.conj()
    for _ in range(4):
        expected = expected * expected + start
    assert_runs(builder.build_and_reset([z]), [start], [expected])


@pytest.mark.parametrize("suffix", ["air", "txt", "pbtxt"])
def test_constants_and_variables_survive_a_file(suffix, tmp_path):
    builder, weights = GraphBuilder("saved"), sample((40, 40), c64)
    state = builder.create_variable(0, "state", value=Z)
    x = builder.create_input(0, data_type=GE_TYPE[c64], shape=[40])
    graph = builder.build_and_reset([x @ weights, es.AssignAdd(state, Z * 1j)])
    path = tmp_path / f"saved.{suffix}"
    if suffix == "air":
        graph.save_to_air(path)
    else:
        kind = ge.graph.DumpFormat.kTxt if suffix == "txt" else ge.graph.DumpFormat.kOnnx
        path.write_text(graph.dump_to_stream(kind))
    assert_runs(ge.load(path), [weights[0]], [weights[0] @ weights, Z + Z * 1j])


def test_a_graph_that_is_complex_only_inside_exports(tmp_path):
    builder, x = GraphBuilder("spectrum"), sample((3, 16))
    signal = builder.create_input(0, shape=["n", 16])
    graph = builder.build_and_reset([es.ComplexAbs(es.RFFT(signal, [16]) * (1 + 2j))])
    ge.onnx.export(graph, tmp_path / "spectrum.onnx")
    expected = np.abs(np.fft.rfft(x) * (1 + 2j)).astype(f32)
    assert_runs(ge.load(tmp_path / "spectrum.onnx"), [x], [expected])


def test_the_search_for_nan_sees_both_parts():
    builder = GraphBuilder("nan")
    x = builder.create_input(0, shape=[3])
    graph = builder.build_and_reset([es.Log(x * 1j)])
    found = ge.debug.first_nonfinite(graph, [np.array([1, 2, 0], f32)])
    assert "Log" in str(found) and "[2] (1 of 3" in str(found)
