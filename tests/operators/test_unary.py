import numpy as np

from ge.graph import DataType

from .arrays import (
    ALL_TYPES,
    FLOATS,
    GE_TYPE,
    INTEGERS,
    NUMBERS,
    boolean,
    extremes,
    f16,
    f32,
    f64,
    floats,
    i8,
    i16,
    i32,
    i64,
    ints,
    sample,
    u8,
    u32,
)
from .counterparts import tensorflow, torch
from .harness import case, cases, modelled

ONLY_ON_FLOATS = """
    Sqrt Rsqrt Power Exp Expm1 Log1p Erf Floor Ceil Rint Sin Cos Atan Sinh Cosh Asinh Acosh
    Atanh
"""


def on_each_element(op, types, **attributes):
    for dtype in types:
        yield modelled(op, sample((3, 23), dtype), **attributes)
        if dtype != boolean:
            yield modelled(op, extremes(dtype), **attributes)
    yield modelled(op, sample(()), **attributes)
    yield modelled(op, sample((2, 0)), **attributes)
    yield case("f16[n,3]", **attributes).infers("f16[n,3]")
    yield case("f16[*]", **attributes).infers("f16[*]")


@cases(*ONLY_ON_FLOATS.split())
def test_functions_of_floats(op):
    yield from on_each_element(op, FLOATS)
    yield case(ints([1, 2])).fails("type-mismatch", "int64")


@cases("Acosh")
def test_acosh_below_its_domain(op):
    for dtype in FLOATS:
        yield case(floats(-np.geomspace(1, 6e4, 200), dtype)).gives(np.full(200, np.nan, dtype))


@cases("Neg", "Abs", "Sign", "Square", "Trunc", "Round")
def test_functions_of_numbers(op):
    yield from on_each_element(op, NUMBERS)
    yield case("bool[2]").fails("type-mismatch")


@cases("Reciprocal", "Log", "Tan", "Asin", "Acos")
def test_integers_give_float32(op):
    yield from on_each_element(op, FLOATS)
    for dtype in INTEGERS:
        yield modelled(op, sample((9,), dtype))
    yield case("i32[*]").infers("f32[*]")


@cases("ZerosLike", "OnesLike")
def test_filled_like(op):
    yield from on_each_element(op, ALL_TYPES)


@cases("Exp", "Log")
def test_base_scale_and_shift(op):
    for dtype in FLOATS:
        yield modelled(op, sample((9,), dtype, 0, 2), base=2.0, scale=0.5, shift=1.0)
    yield case("f32[2]", base=-2.0).fails("bad-attribute", "`base`")


@cases("Power")
def test_power(op):
    for power in (2.0, 0.5, -1.0, 0.0, 1.5):
        yield modelled(op, sample((9,)), power=power, scale=2.0, shift=0.25)


@cases("Round")
def test_round(op):
    yield case(floats([0.5, 1.5, 2.5, -0.5, -1.5])).gives(floats([0, 2, 2, 0, -2]))
    for decimals in (2, -1):
        yield modelled(op, sample((9,), f64, -99, 99), decimals=decimals)
    yield case(floats([1.5, 3e38]), decimals=400).gives(floats([1.5, 3e38]))
    yield case(floats([1.5, 3e38]), decimals=-400).gives(floats([0, 0]))
    for decimals in (1, -1, -2, -30):
        yield modelled(op, ints([-250, -25, -15, -14, 5, 15, 25, 26, 2**60 + 5]), decimals=decimals)
    yield modelled(op, ints([5, 15, 249], u8), decimals=-1)
    yield modelled(op, ints([-100, 100], i8), decimals=-3)


@cases("NanToNum")
def test_nan_to_num(op):
    yield from on_each_element(op, FLOATS, nan=1.5, posinf=9.0, neginf=-8.0)


@cases("Cast")
def test_cast(op):
    for source in ALL_TYPES:
        x = sample((9,), source) if source == boolean else extremes(source)
        for target in ALL_TYPES:
            yield modelled(op, x, int(GE_TYPE[target]))
    yield case(floats([1.7, -1.7, np.nan]), 3).gives(ints([1, -1, 0], i32))
    yield case(floats([np.inf, -np.inf], f16), 6).gives(ints([32767, -32768], i16))
    yield case("f32[n,2]", DataType.DT_INT64).infers("i64[n,2]")
    yield case("f32[*]", DataType.DT_BOOL).infers("bool[*]")
    yield case("f32[2]", 99).fails("bad-attribute", "99")
    yield case("f32[2]", DataType.DT_COMPLEX32).fails("unsupported", "complex32")


@cases("CastLike")
def test_cast_like(op):
    for target in ALL_TYPES:
        yield modelled(op, extremes(f32), sample((2,), target))
    yield case("f32[n]", "i8[*]").infers("i8[n]")


@cases("Bitcast")
def test_bitcast(op):
    yield case(floats([1]), DataType.DT_UINT32).gives(ints([0x3F800000], u32))
    yield modelled(op, sample((2, 3), i64), DataType.DT_INT16)
    yield modelled(op, sample((), i32), DataType.DT_UINT8)
    yield modelled(op, sample((3, 4), u8), DataType.DT_INT32)
    yield modelled(op, sample((0, 2), f16), DataType.DT_INT32)
    yield modelled(op, sample((3,), boolean), DataType.DT_INT8)
    yield case(ints([0, 1, 2], u8), DataType.DT_BOOL).gives(np.array([False, True, True]))
    yield case("f32[n]", DataType.DT_UINT8).infers("u8[n,4]")
    yield case("f32[*]", DataType.DT_UINT8).infers("u8[*]")
    yield case(sample((2, 3), u8), DataType.DT_INT32).fails("shape-mismatch")
    yield case("u8[]", DataType.DT_INT32).fails("shape-mismatch")


@cases("Inv")
def test_inv(op):
    for x in (sample((4, 3)), extremes(f32), extremes(f16)):
        yield case(x).gives(tensorflow("tf.raw_ops.Inv(x=x)", x=x))
    yield case(np.array([1, -1, 2], i32)).gives(np.array([1, -1, 0], i32))
    yield case("f16[n]").infers("f16[n]")
    yield case(np.array([True])).fails("type-mismatch")


@cases("Fills")
def test_fills(op):
    for dtype in (f32, f16, i64, boolean):
        x = sample((4, 3), dtype)
        yield case(x, -2.5).gives(torch("torch.full_like(x, -2.5)", x=x))
    yield case("i8[n,3]", 1.0).infers("i8[n,3]")


@cases("TensorRedirect")
def test_tensor_redirect(op):
    for dtype in (f32, i64):
        x = sample((4, 3), dtype)
        yield case(x).gives(tensorflow("tf.raw_ops.Identity(input=x)", x=x))
    yield case("i8[n,3]").infers("i8[n,3]")


@cases("AdaCast")
def test_ada_cast(op):
    x = np.array([0, 1, 1023, 65535], np.uint16)
    yield case(x).gives((x / 65535).astype(f16), atol=0)
    yield case(x, 1023).gives((x / 1023).astype(f16), atol=0)
    yield case("u16[n]").infers("f16[n]")
    yield case(x, 0).fails("bad-attribute", "`pixel`")
