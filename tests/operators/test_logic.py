import numpy as np

from .arrays import ALL_TYPES, FLOATS, INTEGERS, NUMBERS, boolean, extremes, floats, i64, sample
from .harness import case, cases, modelled
from .test_arithmetic import broadcasting

BOTH = np.array([False, True])


@cases("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual")
def test_comparisons(op):
    yield from broadcasting(op, "bool")
    for dtype in NUMBERS:
        yield modelled(op, extremes(dtype)[:, None], extremes(dtype))
    yield modelled(op, BOTH[:, None], BOTH)
    yield modelled(op, sample((9,), i64), floats(0.5))


@cases("IsNan", "IsInf", "IsPosInf", "IsNegInf", "IsFinite")
def test_classes_of_floats(op):
    for dtype in FLOATS:
        yield modelled(op, extremes(dtype))
    yield case("f32[n]").infers("bool[n]")
    yield case("f32[*]").infers("bool[*]")
    yield case("i32[2]").fails("type-mismatch")


@cases("LogicalAnd", "LogicalOr", "BitwiseAnd", "BitwiseOr", "BitwiseXor")
def test_connectives(op):
    yield modelled(op, BOTH[:, None], BOTH)
    yield case("bool[n,1]", "bool[3]").infers("bool[n,3]")
    yield case("f32[2]", "f32[2]").fails("type-mismatch")


@cases("BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift")
def test_bits(op):
    for dtype in INTEGERS:
        width = np.array([dtype.itemsize * 8 - 1, dtype.itemsize * 8], dtype)
        yield modelled(op, extremes(dtype)[:, None], np.concatenate([extremes(dtype), width]))
    yield case("i32[*]", "i32[]").infers("i32[*]")
    yield case("f32[2]", "f32[2]").fails("type-mismatch")


@cases("LogicalNot", "Invert")
def test_negation(op):
    yield modelled(op, BOTH)
    for dtype in INTEGERS if op == "Invert" else ():
        yield modelled(op, extremes(dtype))
    yield case("bool[n]").infers("bool[n]")
    yield case("f32[2]").fails("type-mismatch")


@cases("Select", "SelectV2")
def test_selection(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((3, 3), boolean), *sample((2, 3, 3), dtype))
    for shape in [(), (3,)]:
        yield modelled(op, sample(shape, boolean), *sample((2, 3, 3)))
    yield case("bool[n]", "f32[n]", "f32[n]").infers("f32[n]")
    yield case("bool[*]", "f16[*]", "f16[*]").infers("f16[*]")
    yield case("bool[2]", "f32[3]", "f32[3]").fails("shape-mismatch")
    yield case("f32[2]", "f32[2]", "f32[2]").fails("type-mismatch", "`condition`")


@cases("Select")
def test_select_does_not_broadcast(op):
    x = floats([[1, 2], [3, 4]])
    yield case(BOTH, x, -x).gives(floats([[-1, -2], [3, 4]]))
    yield case("bool[2]", "f32[2]", "f32[1]").fails("shape-mismatch")
    yield case("bool[2,1]", "f32[2,3]", "f32[2,3]").fails("shape-mismatch")


@cases("SelectV2")
def test_select_v2_broadcasts_and_promotes(op):
    yield modelled(op, sample((2, 1, 1), boolean), sample((3, 1)), sample((4,), i64))


@cases("MaskedFill")
def test_masked_fill(op):
    for dtype in ALL_TYPES:
        yield modelled(op, sample((2, 3), dtype), sample((3,), boolean), sample((), dtype))
    yield modelled(op, sample((3,), FLOATS[2]), sample((2, 3), boolean), floats(-np.inf))
    yield case("f32[n,3]", "bool[3]", "f32[]").infers("f32[n,3]")
    yield case("f32[3]", "i32[3]", "f32[]").fails("type-mismatch", "`mask`")
