import numpy as np

from .arrays import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    bf16,
    boolean,
    extremes,
    f16,
    f32,
    f64,
    floats,
    i8,
    i32,
    i64,
    ints,
    sample,
    u8,
)
from .harness import case, cases, const, modelled

BROADCASTS = [
    ((), ()),
    ((3,), ()),
    ((2, 1, 3), (4, 1)),
    ((0, 3), (3,)),
    ((1,), (0,)),
    ((70,), (1,)),
]
OF_MINUS_SEVEN_AND_TWO = {
    "Add": (-5, -5),
    "AddV2": (-5, -5),
    "Sub": (-9, -9),
    "Mul": (-14, -14),
    "Div": (-3.5, -3),
    "RealDiv": (-3.5, -3),
    "DivNoNan": (-3.5, -3),
    "TruncateDiv": (-3, -3),
    "FloorDiv": (-4, -4),
    "Mod": (-1, -1),
    "TruncateMod": (-1, -1),
    "FloorMod": (1, 1),
    "Pow": (49, 49),
    "Maximum": (2, 2),
    "Minimum": (-7, -7),
    "SquaredDifference": (81, 81),
}


def broadcasting(op, result="f32"):
    for left, right in BROADCASTS:
        yield modelled(op, sample(left), sample(right, seed=1))
    yield case("f32[n,1,3]", "f32[m,1]").infers(f"{result}[n,m,3]")
    yield case("f32[n,3]", "f32[n,3]").infers(f"{result}[n,3]")
    yield case("f32[*]", "f32[3]").infers(f"{result}[*]")
    yield case(sample((2, 3)), sample((4,))).fails("shape-mismatch")


@cases(*OF_MINUS_SEVEN_AND_TWO)
def test_binary(op):
    on_floats, on_integers = OF_MINUS_SEVEN_AND_TWO[op]
    yield case(floats(-7), floats(2)).gives(floats(on_floats))
    yield case(ints(-7, i32), ints(2, i32)).gives(ints(on_integers, i32))
    yield from broadcasting(op)
    for dtype in NUMBERS:
        yield modelled(op, extremes(dtype)[:, None], extremes(dtype))
    for left, right in [(i64, f32), (f16, bf16), (u8, i8), (f16, i32), (boolean, i32), (f32, f64)]:
        yield modelled(op, sample((5,), left, 1, 4), sample((5,), right, 1, 4, seed=1))
    yield case("u64[2]", "i8[2]").fails("type-mismatch")


@cases("Add", "Sub", "Mul", "RealDiv", "Maximum", "Minimum")
def test_binary_on_bools(op):
    yield modelled(op, np.array([[False], [True]]), np.array([False, True]))


@cases("Pow")
def test_constant_exponents(op):
    for exponent in (0, 1, 2, 3, 4, 0.5, -0.5, -1, -2, 1.5):
        yield modelled(op, extremes(f32), const(floats(exponent)))
    yield modelled(op, sample((3,)), const(floats([[2.0]])))


@cases("Atan2")
def test_atan2(op):
    yield from broadcasting(op)
    for dtype in FLOATS:
        yield modelled(op, extremes(dtype)[:, None], extremes(dtype))
    yield case("i32[2]", "i32[2]").fails("type-mismatch")


@cases("AddN")
def test_add_n(op):
    for dtype in NUMBERS:
        yield modelled(op, [sample(shape, dtype) for shape in [(2, 3), (3,), (2, 1)]])
    yield modelled(op, [sample((2,))])
    yield case(["f32[n,3]", "f32[n,3]"]).infers("f32[n,3]")
    yield case(["f32[2]", "f32[3]"]).fails("shape-mismatch")


@cases("Adds", "Muls")
def test_with_a_number(op):
    for dtype in NUMBERS:
        yield modelled(op, sample((2, 3), dtype), 3.0)
        yield modelled(op, sample((2, 3), dtype), -1.5)
    yield modelled(op, ints([2**60 + 1]), -3.0)
    yield case("f16[*]", 2.0).infers("f16[*]")


@cases("Axpy")
def test_axpy(op):
    yield case(floats([1, 2]), floats([10, 20]), 2.0).gives(floats([21, 42]))
    for dtype in NUMBERS:
        for alpha in (2.0, -0.5):
            yield modelled(op, sample((2, 3), dtype), sample((3,), dtype), alpha)
    yield case("f32[n,1]", "f32[4]", 2.0).infers("f32[n,4]")


@cases("AxpyV2", "Lerp", "ClipByValue", "ClipByValueV2")
def test_ternary(op):
    for dtype in FLOATS if op == "Lerp" else NUMBERS:
        yield modelled(op, sample((2, 3), dtype), sample((3,), dtype), sample((1,), dtype))
    yield modelled(op, extremes(f32), floats(-1), floats(2))
    yield modelled(op, sample((0, 2)), floats(-1), floats(2))
    yield case("f32[n,3]", "f32[]", "f32[3]").infers("f32[n,3]")
    yield case("f32[2]", "f32[]", "f32[3]").fails("shape-mismatch")


@cases("Addcmul", "Addcdiv")
def test_scaled_products(op):
    for dtype in NUMBERS:
        operands = sample((2, 3), dtype), sample((3,), dtype), sample((2, 1), dtype, 1, 3)
        yield modelled(op, *operands, sample((1,), dtype, 1, 3))
    yield case("f32[n,3]", "f32[3]", "f32[3]", "f32[]").infers("f32[n,3]")


@cases("BiasAdd")
def test_bias_add(op):
    x, bias = floats([[[[1, 2]], [[3, 4]]]]), floats([10, 20])
    yield case(x, bias).gives(floats([[[[11, 22]], [[13, 24]]]]))
    yield case(x, bias, data_format="NCHW").gives(floats([[[[11, 12]], [[23, 24]]]]))
    for dtype in FLOATS + INTEGERS:
        yield modelled(op, sample((2, 3), dtype), sample((3,), dtype))
    yield modelled(op, sample((1, 3, 2, 2, 2)), sample((3,)), data_format="NCDHW")
    yield case("f32[n,8]", "f32[8]").infers("f32[n,8]")
    yield case("f32[*]", "f32[8]").infers("f32[*]")
    yield case("f32[n,8]", "f32[3]").fails("shape-mismatch", "one value per channel")
    yield case("f32[n,8]", "f32[1,8]").fails("shape-mismatch")
    yield case("f32[]", "f32[1]").fails("shape-mismatch")
    yield case(x, bias, data_format="CHWN").fails("unsupported", "CHWN")
