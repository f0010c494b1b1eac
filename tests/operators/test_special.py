import numpy as np

from .arrays import INTEGERS, bf16, c64, extremes, f16, f32, f64, floats, i32, i64, ints, sample, u8
from .counterparts import scipy, tensorflow, torch
from .harness import case, cases

INF, NAN = np.inf, np.nan
SIZES = [1e-300, 1e-9, 0.03, 0.49, 0.999, 1.4, 1.6, 2.5, 3.9, 5.9, 7, 21, 26, 45, 700, 1e5, 1e12]
WHOLE_LINE = [0, *SIZES, *(-size for size in SIZES), INF, -INF, NAN]
TAILS = [1e-300, 1e-20, 1e-5, 0.3, 0.5 + 1e-9, 0.9, 1 - 1e-12, 0, 1, -1, 1.5, NAN]
# For each: an ordinary range, SciPy's function, and where it is hard.
OF_ONE = {
    "Erfc": ((-3, 4), "erfc(x)", WHOLE_LINE),
    "Erfinv": ((-1, 1), "erfinv(x)", [*TAILS, -0.7, -1 + 1e-15]),
    "Ndtri": ((0, 1), "ndtri(x)", TAILS),
    "Lgamma": ((-4, 9), "gammaln(x)", [0, -3, -2.5, -1e-9, 1, 2, *SIZES, INF, NAN]),
    "Digamma": ((-4, 12), "psi(x)", [-3, -2.25, -1e-9, 1.4616321449683, *SIZES, INF, NAN]),
    "BesselI0e": ((-12, 12), "i0e(x)", WHOLE_LINE),
    "BesselI1e": ((-12, 12), "i1e(x)", WHOLE_LINE),
    "Dawsn": ((-8, 8), "dawsn(x)", WHOLE_LINE),
    "Expint": ((-1, 9), "expi(x)", [0, *SIZES, INF, NAN]),
    "Spence": ((-1, 5), "spence(x)", [0, 1, -1, *SIZES, NAN]),
    "FresnelCos": ((-5, 5), "fresnel(x)[1]", [0, *SIZES[:-2], -2, -0.1, INF, -INF, NAN]),
    "FresnelSin": ((-5, 5), "fresnel(x)[0]", [0, *SIZES[:-2], -2, -0.1, INF, -INF, NAN]),
}
RELATIVE = {"rtol": 1e-12, "atol": 0}


@cases(*OF_ONE)
def test_functions_of_one_argument(op):
    (low, high), function, hard = OF_ONE[op]
    for dtype in (f32, f64):
        x = sample((24,), dtype, low, high)
        if op == "Erfinv":
            yield case(x).gives(torch("torch.erfinv(x)", x=x))
        else:
            yield case(x).gives(tensorflow(f"tf.raw_ops.{op}(x=x)", x=x))
    x = floats(hard, f64)
    yield case(x).gives(scipy(f"scipy.special.{function}", x=x), **RELATIVE)
    for dtype in (f16, bf16):
        x = sample((2, 3), dtype, 0.1, 0.9)
        yield case(x).gives(scipy(f"scipy.special.{function}", x=x.astype(f64)).astype(dtype))
    yield case(sample((0, 3))).gives(sample((0, 3)))
    yield case("f32[n,3]").infers("f32[n,3]")
    yield case("f64[*]").infers("f64[*]")
    yield case("i32[2]").fails("type-mismatch", "floating-point")
    yield case(sample((2,), c64)).fails("type-mismatch", "complex64")


def broadcasts_and_refuses(arity):
    others = ["f32[3]"] * (arity - 1)
    yield case("f32[n,1]", *others).infers("f32[n,3]")
    yield case("f32[2]", *others).fails("shape-mismatch", "broadcast")


def around_the_mean():
    """Shapes `a` of every size, and for each an `x` in both tails and near the middle."""
    a = floats([1e-12, 0.01, 0.7, 3, 40, 2e3, 2e5], f64)[:, None]
    return a, np.maximum(a + np.sqrt(a + 1) * floats([-4, -0.5, 0, 0.9, 4], f64), 1e-3)


@cases("Erfc", "Erfinv")
def test_error_functions_keep_their_digits_in_float32(op):
    if op == "Erfc":
        x = floats([*np.linspace(-5, 9, 113) + 0.01, 0, 1e-30, 11, 1e30, INF, -INF, NAN])
    else:
        x = floats([*np.linspace(-1, 1, 41), *1 - 0.5 ** np.arange(1, 25), 1e-30, 1.5, NAN])
    y = scipy(f"scipy.special.{op.lower()}(x)", x=x.astype(f64))
    yield case(x).gives(y.astype(f32), rtol=1e-6, atol=0)


@cases("Igamma", "Igammac")
def test_incomplete_gamma(op):
    for dtype in (f32, f64):
        a, x = sample((20,), dtype, 0.1, 12), sample((20,), dtype, 0, 15, seed=1)
        yield case(a, x).gives(tensorflow(f"tf.raw_ops.{op}(a=a, x=x)", a=a, x=x))
    function = {"Igamma": "gammainc", "Igammac": "gammaincc"}[op]
    edges = floats([2, 2, INF, -1, 2, NAN, 5], f64), floats([0, INF, 2, 1, -1, 1, 600], f64)
    for a, x in (around_the_mean(), edges):
        y = scipy(f"scipy.special.{function}(a, x)", a=a, x=x)
        yield case(a, x).gives(y, rtol=1e-10, atol=0)
    yield from broadcasts_and_refuses(2)


@cases("IgammaGradA")
def test_incomplete_gamma_slope(op):
    for dtype in (f32, f64):
        a, x = sample((20,), dtype, 0.1, 12), sample((20,), dtype, 0, 15, seed=1)
        yield case(a, x).gives(tensorflow("tf.raw_ops.IgammaGradA(a=a, x=x)", a=a, x=x))
    a, x = (array[1:] for array in around_the_mean())
    difference = """
        P, step = scipy.special.gammainc, 1e-4 * np.minimum(a, np.sqrt(a))
        (P(a + step, x) - P(a - step, x)) / (2 * step)
    """
    yield case(a, x).gives(scipy(difference, a=a, x=x), rtol=1e-5, atol=0)
    yield case(floats([2, -1, 2]), floats([0, 1, -1])).gives(floats([0, NAN, NAN]))
    yield from broadcasts_and_refuses(2)


@cases("Betainc")
def test_incomplete_beta(op):
    for dtype in (f32, f64):
        a, b = (sample((20,), dtype, 0.1, 9, seed) for seed in (0, 1))
        x = sample((20,), dtype, 0, 1)
        yield case(a, b, x).gives(tensorflow("tf.raw_ops.Betainc(a=a, b=b, x=x)", a=a, b=b, x=x))
    a, b = floats([[1e-3], [2], [500], [1e6]], f64)[:, None], floats([[0.5], [30], [2e6]], f64)
    mean = a / (a + b)
    x = np.clip(mean + np.sqrt(mean * (1 - mean) / (a + b)) * floats([-3, 0.1, 2], f64), 1e-9, 1)
    y = scipy("scipy.special.betainc(a, b, x)", a=a, b=b, x=x)
    yield case(a, b, x).gives(y, rtol=1e-10, atol=0)
    a, b, x = floats([2, 2, 0, 2, 1e20]), floats([3, 3, 1, 3, 1e20]), floats([0, 1, 0.5, 2, 0.5])
    yield case(a, b, x).gives(floats([0, 1, NAN, NAN, 0.5]))
    yield from broadcasts_and_refuses(3)


@cases("Zeta")
def test_zeta(op):
    for dtype in (f32, f64):
        x, q = sample((20,), dtype, 1.1, 9), sample((20,), dtype, 0.2, 20)
        yield case(x, q).gives(tensorflow("tf.raw_ops.Zeta(x=x, q=q)", x=x, q=q))
    x, q = floats([1, 0.5, 2, 3, 2.5, 3, 4]), floats([2, 2, -3, -3, -0.5, -2.25, -0.75])
    yield case(x, q).gives(tensorflow("tf.raw_ops.Zeta(x=x, q=q)", x=x, q=q))
    x, q = floats([[1 + 1e-9], [2], [30], [90]], f64), floats([1e-3, 1, 9.5, 80, 1e3], f64)
    yield case(x, q).gives(scipy("scipy.special.zeta(x, q)", x=x, q=q), **RELATIVE)
    yield from broadcasts_and_refuses(2)


@cases("NextAfter")
def test_next_after(op):
    a, b = sample((12,)), sample((12,), seed=1)
    y = tensorflow("tf.raw_ops.NextAfter(x1=a, x2=b)", a=a, b=b)
    yield case(a, b).gives(y, rtol=0, atol=0)
    for dtype in (f16, f32, f64):
        x = extremes(dtype)
        yield case(x[:, None], x).gives(np.nextafter(x[:, None], x), rtol=0, atol=0)
    yield from broadcasts_and_refuses(2)


@cases("PopulationCount")
def test_population_count(op):
    for x in (sample((12,), i32), *map(extremes, INTEGERS)):
        yield case(x).gives(tensorflow("tf.raw_ops.PopulationCount(x=x)", x=x))
    yield case("i64[n]").infers("u8[n]")
    yield case("f32[2]").fails("type-mismatch", "`x`")


@cases("Gcd")
def test_gcd(op):
    for dtype in (i32, i64, u8):
        a, b = sample((16,), dtype, -99, 99), sample((16,), dtype, -99, 99, seed=1)
        yield case(a, b).gives(torch("torch.gcd(a, b)", a=a, b=b))
    a, b = ints([[0], [-(2**63)], [3 * 2**60 + 3]]), ints([6, 2**60 + 1])
    yield case(a, b).gives(np.gcd(a, b))
    a, b = ints([2**64 - 1, 0], np.uint64), ints([2**32 + 1, 0], np.uint64)
    yield case(a, b).gives(b)
    yield case("i32[n,1]", "i32[3]").infers("i32[n,3]")
    yield case("f32[2]", "i32[2]").fails("type-mismatch", "`x1`")
