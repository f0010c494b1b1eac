import numpy as np

from .arrays import (
    ALL_TYPES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    boolean,
    extremes,
    f16,
    f32,
    floats,
    i32,
    i64,
    ints,
    sample,
)
from .counterparts import tensorflow, torch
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


A, B = sample((8, 3)), sample((8, 3), seed=1)


@cases("ApproximateEqual")
def test_approximate_equal(op):
    code = "tf.raw_ops.ApproximateEqual(x=x, y=y, tolerance=1.0)"
    for x, y in [(A, B), (extremes(f32), extremes(f32)), (floats([0, 0]), floats([1, 0.99]))]:
        yield case(x, y, 1.0).gives(tensorflow(code, x=x, y=y))
    yield case(ints([2**62, -(2**63)]), ints([2**62 + 1, 2**63 - 1])).gives(np.zeros(2, bool))
    yield case("f16[n]", "f16[n]").infers("bool[n]")
    yield case(A, B.T).fails("shape-mismatch")


@cases("IsClose")
def test_is_close(op):
    code, edges = "torch.isclose(x, y, 0.5, 0.25, nan)", extremes(f32)
    pairs = [(A, B), (edges[:, None], edges), (sample((9,), i32), sample((9,), i32, seed=1))]
    for x, y in [*pairs, (BOTH[:, None], BOTH)]:
        for nan in (False, True):
            yield case(x, y, 0.5, 0.25, nan).gives(torch(code, x=x, y=y, nan=nan))
    yield case("f16[n,1]", "f16[3]").infers("bool[n,3]")
    yield case(A, B.T).fails("shape-mismatch")


@cases("DataCompare")
def test_data_compare(op):
    for x, y in [(A, B), (sample((9,), i32), sample((9,), i32, seed=1))]:
        yield case(x, y, 0.25, 0.5).gives(floats(np.sum(abs(x - y) > 0.25 + 0.5 * abs(y))))
    yield case("f16[n]", "f16[n]").infers("f32[]")
    yield case(A, B.T).fails("shape-mismatch")


@cases("TensorEqual")
def test_tensor_equal(op):
    nan = floats([np.nan])
    for x, y in [(A, A), (A, B), (A[:0], B[:0]), (A[:1], A[0]), (A, A.T), (nan, nan), (BOTH, BOTH)]:
        yield case(x, y).gives(torch("torch.equal(x, y)", x=x, y=y))
    yield case("f32[n]", "f32[m]").infers("bool[]")


@cases("RnnGenMask")
def test_rnn_gen_mask(op):
    lengths, code = ints([2, 0, 5, 3], i32), "tf.sequence_mask(lengths, 4, tf.float16)"
    spread = f"tf.tile(tf.transpose({code})[..., None], [1, 1, 2])"
    yield case(lengths, 4, 2).gives(tensorflow(spread, lengths=lengths).astype(f16))
    yield case("i32[n]", 4, 2).infers("f16[4,n,2]")
    yield case(lengths, -1, 2).fails("bad-value", "`num_step`")
