import numpy as np

from .arrays import f16, floats, i32, i64, ints, sample
from .counterparts import torch
from .harness import case, cases, const

X, Y, Z = (
    [sample((4, 3), low=0.1, high=0.9, seed=seed), sample((2,), f16, 0.1, 0.9, seed)]
    for seed in range(3)
)
SIGNED = [sample((4, 3)) * 2, floats([-2.5, -0.5, 0.5, 1.5], f16)]
NUMBER, NUMBERS = floats([0.75]), floats([0.5, 1.25])
SHAPES = ["f32[n,3]", "f16[2]"]
UNARY = (
    "ACos ASin ATan Abs Cos Cosh Erf Erfc Exp Expm1 Log Log10 Log1p Log2 Sigmoid Sin Sinh Tan Tanh"
)
BINARY = ["Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "Pow"]


def function(op):
    name = op.removeprefix("Foreach").removesuffix("List").removesuffix("Scalar")
    return f"torch._foreach_{name.lower()}"


@cases(*(f"Foreach{name}" for name in UNARY.split()))
def test_functions(op):
    x = SIGNED if op == "ForeachAbs" else X
    yield case(x).gives(*torch(f"{function(op)}(x)", x=x))
    yield case(SHAPES).infers(*SHAPES)
    yield case([np.array([True])]).fails("type-mismatch")


@cases(*(f"Foreach{name}List" for name in BINARY))
def test_pairs(op):
    alpha = [NUMBER] * (op in ("ForeachAddList", "ForeachSubList"))
    code = f"{function(op)}(x, y{', alpha=0.75' * len(alpha)})"
    yield case(X, Y, *alpha).gives(*torch(code, x=X, y=Y))
    yield case(SHAPES, SHAPES, *alpha).infers(*SHAPES)
    yield case(X, Y[:1], *alpha).fails("shape-mismatch", "`x2`")


WITH_NUMBERS = {
    **{f"Foreach{name}{form}": [X] for name in BINARY for form in ("Scalar", "ScalarList")},
    **{f"ForeachLerp{form}": [X, Y] for form in ("Scalar", "List")},
    **{
        f"Foreach{name}{form}": [X, Y, Z]
        for name in ("Addcmul", "Addcdiv")
        for form in ("Scalar", "ScalarList", "List")
    },
}


@cases(*WITH_NUMBERS)
def test_members_and_numbers(op):
    lists, has_each = WITH_NUMBERS[op], op.endswith("List")
    numbers, plain = (NUMBERS, NUMBERS.tolist()) if has_each else (NUMBER, NUMBER.item())
    code = f"{function(op)}(*lists, numbers)"
    yield case(*lists, numbers).gives(*torch(code, lists=lists, numbers=plain))
    yield case(*[SHAPES] * len(lists), numbers).infers(*SHAPES)
    yield case(*lists, floats([1, 2, 3])).fails("shape-mismatch", "one ")


@cases("ForeachMulScalar", "ForeachDivScalar")
def test_integers(op):
    whole = ints([2**24 + 1, -7], i32)
    if op == "ForeachMulScalar":
        yield case([whole], ints(3, i64)).gives(whole * 3)
        yield case([whole], floats(1.5)).gives((whole * 1.5).astype(i32))
    else:
        yield case([whole], ints(2, i32)).gives(floats(whole / 2))


@cases("ForeachPowScalarAndTensor")
def test_a_number_as_the_base(op):
    yield case(NUMBER, SIGNED).gives(*torch("torch._foreach_pow(0.75, x)", x=SIGNED))
    yield case(NUMBER, SHAPES).infers(*SHAPES)
    yield case(NUMBERS, X).fails("shape-mismatch", "`scalar`")


@cases("ForeachNorm")
def test_norm(op):
    for p in (2.0, 1.0, 3.0, np.inf):
        expected = torch("torch._foreach_norm(x, p)", x=SIGNED, p=p)
        yield case(SIGNED, const(floats([p]))).gives(*expected)
    yield case(SIGNED, const(ints(2))).gives(*torch("torch._foreach_norm(x, 2)", x=SIGNED))
    yield case(SHAPES, const(NUMBER)).infers("f32[]", "f16[]")
    yield case(X, const(floats(np.nan))).fails("bad-value", "`scalar`")


@cases("ForeachRoundOffNumber")
def test_rounding(op):
    for mode, name in {2: "floor", 3: "ceil", 4: "round", 5: "trunc", 7: "frac"}.items():
        expected = torch(f"torch._foreach_{name}(x)", x=SIGNED)
        yield case(SIGNED, const(ints([mode], np.int8))).gives(*expected)
    yield case(SHAPES, 2).infers(*SHAPES)
    yield case(X, 6).fails("unsupported", "`roundMode`")
