from .arrays import floats, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases

X = sample((8, 3), low=-3, high=3)
# About zero, above it and below it.
RANGES = [(-1.25, 2.0), (0.5, 2.5), (-2.25, -0.25)]
WIDTHS = [(8, False), (3, True), (16, False)]


def counterpart(op):
    settings = "min=low, max=high, num_bits=bits, narrow_range=narrow"
    return f"tf.raw_ops.{op}(inputs=x, {settings})"


@cases("FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars")
def test_one_range(op):
    has_inputs = op.endswith("Vars")
    for ends in RANGES + [(0, 0)] * has_inputs:
        low, high = map(floats, ends) if has_inputs else ends
        for bits, narrow in WIDTHS:
            expected = tensorflow(
                counterpart(op), x=X, low=low, high=high, bits=bits, narrow=narrow
            )
            yield case(X, low, high, bits, narrow).gives(expected, atol=1e-4)
    yield case("f32[n,3]", -1.0, 1.0).infers("f32[n,3]")
    yield case(X, -1.0, 1.0, 17).fails("bad-attribute", "`num_bits`")
    if not has_inputs:
        yield case(X, 1.0, 1.0).fails("bad-attribute", "`min`")


@cases("FakeQuantWithMinMaxVarsPerChannel")
def test_a_range_for_each_channel(op):
    low, high = floats(RANGES).T
    for bits, narrow in WIDTHS:
        expected = tensorflow(counterpart(op), x=X, low=low, high=high, bits=bits, narrow=narrow)
        yield case(X, low, high, bits, narrow).gives(expected, atol=1e-4)
    yield case("f32[n,3]", "f32[3]", "f32[3]").infers("f32[n,3]")
    yield case(X, low, high[1:]).fails("shape-mismatch", "`max`")


@cases("FakeQuantAffineCachemask")
def test_affine_with_mask(op):
    code = "torch.ops.aten.fake_quantize_per_channel_affine_cachemask(x, scale, zero, axis, -4, 3)"
    scale, zero = floats([0.25, 0.5, 1]), ints([0, -2, 1], i32)
    for x, axis in [(X, 1), (floats([[0.125, 0.375], [0.75, 9], [-2.5, 2.5]]), 0)]:
        expected = torch(code, x=x, scale=scale, zero=zero, axis=axis)
        yield case(x, scale, zero, axis, -4, 3).gives(*expected)
    yield case("f16[n,3]", "f16[1]", "i32[1]", 1, 0, 255).infers("f16[n,3]", "bool[n,3]")
    yield case(X, scale, zero, 0, -4, 3).fails("shape-mismatch", "`scale`")
    yield case(X, scale, zero, 1, 4, 3).fails("bad-attribute", "`quant_min`")
