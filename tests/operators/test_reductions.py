import numpy as np

from ge.graph import DataType

from .arrays import (
    ALL_TYPES,
    NUMBERS,
    boolean,
    extremes,
    f16,
    f32,
    floats,
    i8,
    i32,
    ints,
    sample,
    types_of,
)
from .counterparts import tensorflow, torch
from .harness import case, cases, const, modelled
from .test_shapes import listing

TIES = floats([[2, 7, 7, -1, -1], [np.nan, 1, np.nan, 0, -0.0]])


def with_twins(*ops):
    return [name for op in ops for name in (op, f"{op}D")]


@cases(
    *with_twins(*(f"Reduce{name}" for name in ["Sum", "Mean", "Prod", "Max", "Min", "All", "Any"]))
)
def test_reductions(op):
    logical = op.startswith(("ReduceAll", "ReduceAny"))
    usual, name = (boolean, "bool") if logical else (f32, "f32")
    types = ALL_TYPES if op.startswith(("ReduceMax", "ReduceMin")) else NUMBERS
    for dtype in [boolean] if logical else types_of(op, types):
        yield modelled(op, sample((3, 5), dtype), [1])
        yield modelled(op, sample((0, 3), dtype), [0])
    for axes in ([0], [-1], [0, 2], [2, 1, 0], []):
        for keep_dims in (False, True):
            yield modelled(op, sample((2, 3, 4), usual), listing(op, axes), keep_dims=keep_dims)
    yield modelled(op, sample((0, 3), usual), [1])
    yield modelled(op, sample((), usual), listing(op, []))
    yield case(f"{name}[n,m,3]", [1]).infers(f"{name}[n,3]")
    yield case(f"{name}[n,m]", [1], keep_dims=True).infers(f"{name}[n,1]")
    yield case(f"{name}[*]", [1]).infers(f"{name}[*]")
    yield case(sample((2, 3), usual), [2]).fails("bad-value", "`axes`")
    yield case(sample((2, 3), usual), [1, -1]).fails("bad-value", "`axes`")
    yield case("f32[2]", [0]).fails("type-mismatch") if logical else modelled(op, TIES, [1])


@cases("ReduceMean", "ReduceMeanD")
def test_mean(op):
    for noop in (False, True):
        yield modelled(op, sample((2, 3)), listing(op, []), noop_with_empty_axes=noop)
    if op == "ReduceMean":
        yield case(ints([100, 100, 101], i8), [0]).gives(ints(100, i8))
        yield case(ints([-7, 0]), [0]).gives(ints(-3))
    yield case(np.full(70000, 3, f16), [0]).gives(floats(3, f16))


@cases("ReduceSum")
def test_halves_accumulate_in_float32(op):
    yield case(np.ones(4096, f16), 0).gives(floats(4096, f16))


@cases("ArgMaxV2", "ArgMaxD", "ArgMin", "ArgMinD", "ArgMaxWithValue", "ArgMinWithValue")
def test_positions(op):
    for dtype in types_of(op, NUMBERS):
        yield modelled(op, sample((3, 37), dtype), 1)
        yield modelled(op, extremes(dtype), 0)
    for axis in (0, -1):
        yield modelled(op, TIES, axis)
    yield modelled(op, sample((0, 3)), 1)
    yield case(sample((0, 3)), 0).fails("shape-mismatch", "empty")
    yield case(TIES, 2).fails("bad-value", "`dimension`")
    if op.endswith("WithValue"):
        yield modelled(op, TIES, 1, keep_dims=True)
        yield case("f16[n,m]", 1).infers("i32[n]", "f16[n]")
        yield case("f16[*]", 1).infers("i32[*]", "f16[*]")
    else:
        yield modelled(op, TIES, 1, dtype=DataType.DT_INT32)
        yield case("f16[n,m]", 1).infers("i64[n]")
        yield case("f16[*]", 1).infers("i64[*]")
        yield case(TIES, 1, dtype=DataType.DT_FLOAT).fails("bad-attribute", "`dtype`")


@cases(*with_twins("Cumsum", "Cumprod"))
def test_running_totals(op):
    for dtype in NUMBERS:
        yield modelled(op, sample((2, 5), dtype), -1)
    for exclusive in (False, True):
        for reverse in (False, True):
            for x in (sample((3, 4, 2)), sample((2, 0)), floats([[1, np.inf, 0, 2]])):
                yield modelled(op, x, 1, exclusive=exclusive, reverse=reverse)
    yield case("f32[n,m]", 0, exclusive=True, reverse=True).infers("f32[n,m]")
    yield case(floats(3), 0).gives(floats(3))
    yield case(floats(3), -1, exclusive=True).gives(floats(op.startswith("Cumprod")))
    yield case(floats(3), 1).fails("bad-value", "`axis`")


@cases("Sort")
def test_sort(op):
    for descending in (False, True):
        for dtype in NUMBERS:
            yield modelled(op, extremes(dtype), descending=descending)
        for axis in (0, 1):
            yield modelled(op, TIES, axis=axis, descending=descending)
    yield modelled(op, sample((2, 0)))
    yield case("f32[n,m]").infers("f32[n,m]", "i32[n,m]")
    yield case("f16[*]").infers("f16[*]", "i32[*]")
    yield case(TIES, axis=2).fails("bad-value", "`axis`")


@cases("TopK", "TopKV2")
def test_top_k(op):
    for dtype in NUMBERS:
        yield modelled(op, sample((2, 9), dtype), 3)
    for k in (0, 2, 5):
        for largest in (True, False):
            yield modelled(op, TIES, const(ints([k], np.int32)), largest=largest)
    yield modelled(op, TIES, 1, dim=0)
    yield case("f32[n,9]", 2).infers("f32[n,2]", "i32[n,2]")
    yield case(TIES, 6).fails("bad-value", "`k`")
    yield case(TIES, -1).fails("bad-value", "`k`")


THREE, FIRST = floats(3), ints(0, i32)
OF_A_SCALAR = {
    **dict.fromkeys(["ReduceSum", "ReduceMean", "ReduceProd", "ReduceMax", "ReduceMin"], (THREE,)),
    **dict.fromkeys(["ArgMaxV2", "ArgMin"], (ints(0),)),
    **dict.fromkeys(["ArgMaxWithValue", "ArgMinWithValue"], (FIRST, THREE)),
    "Sort": (THREE, FIRST),
    "TopKV2": (THREE, FIRST),
}


@cases(*OF_A_SCALAR)
def test_a_scalar_has_the_axes_0_and_minus_1(op):
    def along(axis):
        return case(THREE, 1, dim=axis) if op == "TopKV2" else case(THREE, axis)

    for axis in (0, -1):
        yield along(axis).gives(*OF_A_SCALAR[op])
    yield along(1).fails("bad-value", "axis 1")


@cases("ReduceMeanWithCast")
def test_mean_with_cast(op):
    x, code = sample((4, 3), i32), "torch.mean(x, 1, True, dtype=torch.float32)"
    yield case(x, [1], True, dtype=DataType.DT_FLOAT).gives(torch(code, x=x))
    y = sample((4, 3))
    yield case(y, ints([]), noop_with_empty_axes=False).gives(torch("torch.mean(x)", x=y))
    yield case(y, const(ints([]))).gives(y)
    yield case("f16[n,3]", [1], dtype=DataType.DT_FLOAT).infers("f32[n]")
    yield case(y, [1], dtype=DataType.DT_BOOL).fails("bad-attribute", "`dtype`")


@cases("EuclideanNormD")
def test_euclidean_norm_d(op):
    x, code = sample((4, 3, 2)), "tf.raw_ops.EuclideanNorm(input=x, axis=axes, keep_dims=keep)"
    yield case(x, [1], True).gives(tensorflow(code, x=x, axes=[1], keep=True))
    yield case(x).gives(tensorflow(code, x=x, axes=[0, 1, 2], keep=False))
    yield case("f16[n,3]", [1]).infers("f16[n]")
    yield case(x, [3]).fails("bad-value", "`axes`")


@cases("ReduceNansum")
def test_nansum(op):
    for keep in (False, True):
        yield case(TIES, [1], keep).gives(torch("torch.nansum(x, 1, keep)", x=TIES, keep=keep))
    yield case("f16[n,3]", [1]).infers("f16[n]")
    yield case(TIES, [2]).fails("bad-value", "`axes`")
