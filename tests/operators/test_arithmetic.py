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
from .counterparts import tensorflow, torch
from .harness import case, cases, const, in_place, modelled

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


A, B, C = (sample((4, 3), seed=seed) for seed in range(3))


@cases("Sxpy")
def test_sxpy(op):
    alpha = floats(1.5)
    yield case(A, B, alpha).gives(torch("torch.sub(a, b, alpha=k.item())", a=A, b=B, k=alpha))
    yield case(A, B[0]).gives(torch("torch.sub(a, b)", a=A, b=B[0]))
    large = ints([2**62 + 1, 3])
    yield case(large, ints([1, 2], i32), ints(2)).gives(large - [2, 4])
    yield case("f16[n,1]", "f32[3]").infers("f32[n,3]")
    yield case(A, B.T).fails("shape-mismatch")


@cases("Xdivy", "Xlogy", "Xlog1py", "MulNoNan")
def test_products_that_a_zero_decides(op):
    positive, code = sample((4, 3), low=0.1), f"tf.raw_ops.{op}(x=x, y=y)"
    yield case(A, positive).gives(tensorflow(code, x=A, y=positive))
    for dtype in (f32, f64, f16):
        x = floats([[0], [2], [-np.inf], [np.nan]], dtype)
        y = floats([0, -1, 3, np.inf, np.nan], dtype)
        yield case(x, y).gives(tensorflow(code, x=x, y=y))
    yield case("f16[n,1]", "f16[3]").infers("f16[n,3]")
    yield case(A, B.T).fails("shape-mismatch")


@cases("LogAddExp")
def test_log_add_exp(op):
    yield case(A, B).gives(torch("torch.logaddexp(a, b)", a=A, b=B))
    yield case(A, B, 2.0).gives(torch("torch.logaddexp2(a, b)", a=A, b=B))
    edges = floats([-np.inf, -1000, 0, 1000, np.inf, np.nan])
    column = edges[:, None]
    yield case(column, edges).gives(torch("torch.logaddexp(a, b)", a=column, b=edges))
    yield case("f16[n,1]", "f16[3]").infers("f16[n,3]")
    yield case(A, B, 0.5).fails("bad-attribute", "`base`")
    yield case(A, B, scale=2.0).fails("unsupported", "scale")


@cases("AccumulateNV2", "MaxN")
def test_members_combined(op):
    if op == "MaxN":
        yield case([A, B[0], C]).gives(np.maximum(np.maximum(A, B[0]), C))
        yield case([ints([2**62 + 1]), ints([2**62])]).gives(ints([2**62 + 1]))
    else:
        yield case([A, B, C]).gives(tensorflow("tf.raw_ops.AddN(inputs=[a, b, c])", a=A, b=B, c=C))
    yield case(["f32[n,3]"] * 2).infers("f32[n,3]")
    yield case([A, B.T]).fails("shape-mismatch")


@cases("FusedMulAdd", "FusedMulAddAdd", "FusedMulAddN")
def test_fused_products(op):
    for dtype in (f32, f16, i32):
        a, b, c = sample((4, 3), dtype), sample((3,), dtype), sample((1,), dtype)
        operands, expected = {
            "FusedMulAdd": ([a, b, c], a * b + c),
            "FusedMulAddAdd": ([a, b, c, b], a * b + c + b),
            "FusedMulAddN": ([a, b, c], a * c + b),
        }[op]
        yield case(*operands).gives(expected)
    yield case("i32[n,3]", *operands[1:]).infers("i32[n,3]")
    yield case(a, b, ints([1, 2], i32), *operands[3:]).fails("shape-mismatch")


@cases("AddMatMatElements")
def test_add_mat_mat_elements(op):
    yield case(in_place(C), A, B, floats([0.5]), floats([3])).gives(C / 2 + 3 * A * B)
    yield case(*["f16[n,3]"] * 3, 0.5, 3.0).infers("f16[n,3]")
    yield case(C, A, B.T, 0.5, 3.0).fails("shape-mismatch")


@cases("MaskedScale")
def test_masked_scale(op):
    mask = sample((4, 3), i8, 0, 2)
    yield case(A, mask, 2.5).gives(A * mask * 2.5)
    yield case("f16[n,3]", "f32[n,3]", 2.0).infers("f16[n,3]")
    yield case(A, mask[0], 2.0).fails("shape-mismatch", "`mask`")


@cases("StrideAdd")
def test_stride_add(op):
    a, b = sample((2, 4, 1, 2, 3)), sample((2, 3, 1, 2, 3))
    yield case(a, b, 2, 1, 2).gives(a[:, 2:] + b[:, 1:])
    yield case("f16[n,4,1,2,16]", "f16[n,3,1,2,16]", 1, 0, 3).infers("f16[n,3,1,2,16]")
    yield case(a, b, 2, 2, 2).fails("bad-value", "`x2_c1_offset`")
